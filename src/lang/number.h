// Numbers of every type, and what each operation makes of them.
#pragma once
#include "gridstep.h"

typedef int64_t i64;
typedef uint64_t u64;
#include "kernels/types.inc"

static inline bool is_float(gstep_type type) { return type == GSTEP_F32 || type == GSTEP_F64; }

word word_from_integer(gstep_type type, int64_t value); // Wraps or rounds.
word word_from_float(gstep_type type, double value);    // Rounds; the type is a float.
int64_t word_integer(gstep_type type, word value);      // The type is not a float.
double word_float(gstep_type type, word value);

word word_load(gstep_type type, const void *array, int64_t index);
void word_store(gstep_type type, void *array, int64_t index, word value);

int64_t integer_lowest(gstep_type type);
int64_t integer_highest(gstep_type type);

int64_t fold_index(int64_t index, int64_t size, enum rule low, enum rule high);

struct node;
// The value of a node that depends on nothing but its arguments.
word evaluate_operation(const struct node *node, const word *arguments);
