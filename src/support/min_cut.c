// By the largest flow, along shortest paths (Edmonds and Karp, 1972).
#include "support/min_cut.h"

#include "support/integers.h"

#include <string.h>

void network_connect(struct network *network, int from, int to, int cost) {
    PUSH(network->arena, network->edges, (struct edge){from, to, cost});
    PUSH(network->arena, network->edges, (struct edge){to, from, 0});
}

struct search {
    int *first_edge, *next_edge; // Each vertex's edges as a linked list, counted from 1.
    int *arrival, *queue;        // The edge by which each vertex was reached.
    bool *is_reached;
};

static bool reach_sink(const struct network *network, const struct search *search) {
    memset(search->is_reached, 0, sizeof(bool) * (size_t)network->vertices);
    search->is_reached[search->queue[0] = SOURCE] = true;
    for (int head = 0, tail = 1; head < tail; head++) {
        for (int link = search->first_edge[search->queue[head]]; link; link = search->next_edge[link - 1]) {
            const struct edge *edge = &network->edges.at[link - 1];
            if (!edge->room || search->is_reached[edge->to]) continue;
            search->is_reached[search->queue[tail++] = edge->to] = true;
            search->arrival[edge->to] = link - 1;
        }
    }
    return search->is_reached[SINK];
}

const bool *network_cut(struct network *network) {
    struct arena *arena = network->arena;
    struct edge *edges = network->edges.at;
    const struct search search = {NEW(arena, int, network->vertices), NEW(arena, int, network->edges.count),
                                  NEW(arena, int, network->vertices), NEW(arena, int, network->vertices),
                                  NEW(arena, bool, network->vertices)};
    if (arena->failed) return nullptr;
    for (int i = 0; i < network->edges.count; i++) {
        search.next_edge[i] = search.first_edge[edges[i].from];
        search.first_edge[edges[i].from] = i + 1;
    }
    while (reach_sink(network, &search)) {
        int flow = UNCUTTABLE;
        for (int at = SINK; at != SOURCE; at = edges[search.arrival[at]].from)
            flow = min_int(flow, edges[search.arrival[at]].room);
        for (int at = SINK; at != SOURCE; at = edges[search.arrival[at]].from)
            edges[search.arrival[at]].room -= flow, edges[search.arrival[at] ^ 1].room += flow;
    }
    return search.is_reached;
}
