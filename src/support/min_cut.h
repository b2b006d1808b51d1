// The cheapest set of edges whose removal parts a network's source from its sink.
#pragma once
#include "support/arena.h"

enum { SOURCE, SINK, FIRST_VERTEX, UNCUTTABLE = 1 << 30 };

struct edge {
    int from, to, room;
};

// Edges come in pairs: each is followed by its reverse.
struct network {
    struct arena *arena;
    int vertices;
    LIST(struct edge) edges;
};

void network_connect(struct network *network, int from, int to, int cost);
// For each vertex, whether it stays with the source. No path to the sink may be all uncuttable. Null if memory ran out.
const bool *network_cut(struct network *network);
