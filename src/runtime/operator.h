// Operators, and what is kept between their calls.
#pragma once
#include "lang/short_form.h"
#include "runtime/runtime.h"

constexpr int MOST_OPERANDS = FIRST_NAMED_OPERAND + 62;

struct gstep_operator {
    atomic_int references;
    struct composition composition;
    struct cache_key structure; // Equal for operators that differ only in their parameters' values.
    word *parameters;
    gstep_operator *parts[2];
    struct arena arena;
    struct short_form link;
};

void operator_drop(gstep_operator *op); // A reference that is not a caller's handle.

static inline word argument_value(const gstep_argument *argument) {
    return is_float(argument->type) ? (word){.as_f64 = argument->real} : (word){.as_i64 = argument->integer};
}

// One use of an operator, with its arguments checked.
struct call {
    gstep_operator *op;
    gstep_device *device;
    const gstep_options *options;
    int64_t steps;
    int operand_count;
    struct operand operands[MOST_OPERANDS];
    gstep_array *arrays[MOST_OPERANDS]; // Null for a number, and for an output that is yet to be made.
    word *parameters;
    int parameter_count;
};

// All that is the same for calls of one structure on arrays of the same types and shapes. It never changes.
struct prepared {
    struct module *module;
    struct compilation compilation; // Empty on the reference device.
    struct target target;
    int64_t *extents;
    const struct variable *output;
    word *parameters, *arguments; // Of the first call, whose checks passed. Most later ones have the same.
    uint64_t seed;
};

gstep_status prepared_obtain(const struct call *call, const struct prepared **out);
void prepared_release(const struct prepared *prepared);
// Checks the call's parameters, and evaluates the plan's arguments if there is one.
gstep_status prepared_evaluate(const struct prepared *prepared, const struct call *call, word *arguments);
