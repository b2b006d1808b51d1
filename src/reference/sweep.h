// Evaluates one expression in every cell of the grid.
#pragma once
#include "reference/reference.h"

// What a segment has computed so far.
struct results {
    struct reference_run *run;
    const struct walk *walk;
    word *numbers; // By place in the walk, for nodes that are the same in every cell.
    void **arrays; // Likewise, for loads, versions and reductions along axes.
};

static inline bool is_held_in_array(const struct node *node) {
    return is_cellwise(node) && (node->op == OP_LOAD || node->op == OP_VERSION || node->op == OP_REDUCE);
}

word result_number(const struct results *results, const struct node *node);
// The cell's place in an array that has one cell along each of the axes in `reduced`.
int64_t cell_number(const int64_t sizes[AXES], int reduced, const int64_t cell[AXES]);

typedef void cell_visitor(void *context, const int64_t cell[AXES], word value);
// Visits the cells in row-major order.
gstep_status sweep(const struct results *results, const struct node *root, cell_visitor *visit, void *context);
