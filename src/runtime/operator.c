// Making and combining operators.
#include "runtime/operator.h"

#include "support/hash.h"
#include "support/integers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct cache_key hash_of(const void *bytes, size_t count) {
    XXH128_hash_t hash = XXH3_128bits(bytes, count);
    return (struct cache_key){hash.high64, hash.low64};
}

// Hands a new operator to the caller, or frees it if making it failed.
static gstep_status hand_over(gstep_operator *op, gstep_status status, gstep_operator **out) {
    if (status) operator_drop(op);
    COUNT_USAGE(operators, !status);
    *out = status ? nullptr : op;
    return status;
}

static gstep_status fill_link(gstep_operator *op, const char *text, const char *boundary,
                              const gstep_argument *parameters, int count) {
    uint64_t float_mode = os_enter_float_mode(false);
    gstep_status status = short_form_parse(&op->arena, text, boundary, parameters, count, &op->link);
    os_leave_float_mode(float_mode);
    TRY(status);
    op->composition = (struct composition){.link = &op->link,
                                           .depth = 1,
                                           .looks_around = op->link.looks_around,
                                           .all_periodic = op->link.is_periodic || !op->link.looks_around};
    op->parameters = malloc(sizeof(word) * ((size_t)count + 1));
    if (!op->parameters) return OUT_OF_MEMORY();
    for (int i = 0; i < count; i++)
        if (parameters[i].type != GSTEP_REAL)
            op->parameters[op->composition.parameter_count++] = argument_value(&parameters[i]);

    struct text structure = {.arena = &op->arena};
    text_format(&structure, "%zu %s %zu %s", strlen(text), text, boundary ? strlen(boundary) : 0,
                boundary ? boundary : "");
    EACH(name, op->link.names) text_format(&structure, " %s %d %d", name->text, name->parameter, name->type);
    op->structure = hash_of(text_string(&structure), structure.length);
    return arena_status(&op->arena);
}

gstep_status gstep_operator_parse(const char *text, const char *boundary, const gstep_argument *parameters,
                                  int parameter_count, gstep_operator **out) {
    REQUIRE(out);
    *out = nullptr;
    REQUIRE(text);
    if (parameter_count > 0) REQUIRE(parameters);
    gstep_operator *op = calloc(1, sizeof *op);
    if (!op) return OUT_OF_MEMORY();
    op->references = 1;
    return hand_over(op, fill_link(op, text, boundary, parameters, max_int(parameter_count, 0)), out);
}

static gstep_status fill_joint(gstep_operator *op, enum joint joint) {
    const struct composition *a = &op->parts[0]->composition, *b = &op->parts[1]->composition;
    op->composition = (struct composition){joint,
                                           nullptr,
                                           {a, b},
                                           1 + max_int(a->depth, b->depth),
                                           a->parameter_count + b->parameter_count,
                                           a->looks_around || b->looks_around,
                                           a->all_periodic && b->all_periodic};
    if (op->composition.depth > MOST_LINK_DEPTH || op->composition.parameter_count > MOST_LINK_PARAMETERS)
        return FAIL(GSTEP_ERROR_SOURCE,
                    "an operator is limited to %d levels and %d parameters; to repeat one, iterate it", MOST_LINK_DEPTH,
                    MOST_LINK_PARAMETERS);
    op->parameters = malloc(sizeof(word) * ((size_t)op->composition.parameter_count + 1));
    if (!op->parameters) return OUT_OF_MEMORY();
    memcpy(op->parameters, op->parts[0]->parameters, sizeof(word) * (size_t)a->parameter_count);
    memcpy(op->parameters + a->parameter_count, op->parts[1]->parameters, sizeof(word) * (size_t)b->parameter_count);
    const struct cache_key structure[] = {op->parts[0]->structure, op->parts[1]->structure, {joint, 0}};
    op->structure = hash_of(structure, sizeof structure);
    return GSTEP_OK;
}

static gstep_status join(gstep_operator *a, enum joint joint, gstep_operator *b, gstep_operator **out) {
    REQUIRE(out);
    *out = nullptr;
    if (!a || !b) return FAIL(GSTEP_ERROR_ARGUMENT, "combining needs two operators, and one is NULL");
    gstep_operator *op = calloc(1, sizeof *op);
    if (!op) return OUT_OF_MEMORY();
    *op = (gstep_operator){.references = 1, .parts = {a, b}};
    retain(&a->references), retain(&b->references);
    return hand_over(op, fill_joint(op, joint), out);
}

gstep_status gstep_operator_compose(gstep_operator *first, gstep_operator *second, gstep_operator **out) {
    return join(first, JOINT_THEN, second, out);
}
gstep_status gstep_operator_add(gstep_operator *a, gstep_operator *b, gstep_operator **out) {
    return join(a, JOINT_ADD, b, out);
}
gstep_status gstep_operator_multiply(gstep_operator *a, gstep_operator *b, gstep_operator **out) {
    return join(a, JOINT_MULTIPLY, b, out);
}

gstep_status gstep_operator_offset(double amount, gstep_operator **out) {
    gstep_argument parameter = gstep_real_argument("amount", amount);
    return gstep_operator_parse("x + amount", nullptr, &parameter, 1, out);
}

gstep_status gstep_operator_power(int exponent, gstep_operator **out) {
    char text[32];
    snprintf(text, sizeof text, "x**%d", exponent);
    return gstep_operator_parse(text, nullptr, nullptr, 0, out);
}

gstep_status gstep_operator_scale(gstep_operator *op, double factor, gstep_operator **out) {
    gstep_argument parameter = gstep_real_argument("factor", factor);
    gstep_operator *scaling;
    if (out) *out = nullptr;
    TRY(gstep_operator_parse("factor*x", nullptr, &parameter, 1, &scaling));
    gstep_status status = join(op, JOINT_THEN, scaling, out);
    gstep_operator_release(scaling);
    return status;
}

const char *gstep_operator_name(const gstep_operator *op, int index) {
    while (op && op->parts[0]) op = op->parts[0];
    return op && index >= 0 && index < op->link.names.count ? op->link.names.at[index].text : nullptr;
}

void operator_drop(gstep_operator *op) {
    if (!op || !is_last_reference(&op->references)) return;
    operator_drop(op->parts[0]), operator_drop(op->parts[1]);
    arena_free(&op->arena);
    free(op->parameters);
    free(op);
}

void gstep_operator_release(gstep_operator *op) {
    COUNT_USAGE(operators, op ? -1 : 0);
    operator_drop(op);
}
