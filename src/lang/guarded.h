// The language's casts and operators that C leaves undefined for some values, built from nodes that are always
// defined. Every back end then gives the same answers, with no routine of its own.
#pragma once
#include "lang/graph.h"

const struct node *node_cast(struct graph *graph, gstep_type type, const struct node *a);
const struct node *node_floor_divide(struct graph *graph, const struct node *a, const struct node *b);
const struct node *node_modulo(struct graph *graph, const struct node *a, const struct node *b);
const struct node *node_bit_shift(struct graph *graph, enum op op, const struct node *a, const struct node *count);
const struct node *node_abs(struct graph *graph, const struct node *a);
const struct node *node_sign(struct graph *graph, const struct node *a);
