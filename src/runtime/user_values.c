// Checks a launch's values against the kernel's parameters, and converts them.
#include "runtime/user_kernel.h"

#include <math.h>
#include <string.h>

static const char *const kind_names[] = {[GSTEP_KIND_UNKNOWN] = "a value",    [GSTEP_KIND_ARRAY] = "an array",
                                         [GSTEP_KIND_INTEGER] = "an integer", [GSTEP_KIND_REAL] = "a real number",
                                         [GSTEP_KIND_BYTES] = "bytes",        [GSTEP_KIND_LOCAL] = "local memory"};

// Of a binary's parameter, little more than the size is known.
static bool takes(const gstep_parameter *parameter, gstep_kind kind) {
    size_t size = parameter->size;
    switch (parameter->kind) {
    case GSTEP_KIND_INTEGER: return kind == GSTEP_KIND_INTEGER || kind == GSTEP_KIND_BYTES;
    case GSTEP_KIND_REAL: return kind == GSTEP_KIND_REAL || kind == GSTEP_KIND_INTEGER || kind == GSTEP_KIND_BYTES;
    case GSTEP_KIND_UNKNOWN:
        if (kind == GSTEP_KIND_ARRAY) return size == sizeof(void *);
        if (kind == GSTEP_KIND_REAL) return (size == 4 || size == 8) && parameter->type != GSTEP_I64;
        return kind == GSTEP_KIND_BYTES || (kind == GSTEP_KIND_INTEGER && size <= 8 && !(size & (size - 1)));
    default: return kind == parameter->kind;
    }
}

static gstep_status pack_array(const gstep_kernel *kernel, const gstep_parameter *parameter, gstep_array *array,
                               uint64_t *place, struct packed_values *out) {
    if (!array) return FAIL(GSTEP_ERROR_ARGUMENT, "its array is NULL");
    if (array->storage.device != kernel->device)
        return FAIL(GSTEP_ERROR_ARGUMENT, "the kernel is on %s, but the array is on %s; copy it over",
                    kernel->device->info.id, array->storage.device->info.id);
    if (parameter->kind == GSTEP_KIND_ARRAY && parameter->type != GSTEP_REAL && parameter->type != array->layout.type)
        return FAIL(GSTEP_ERROR_ARGUMENT, "it takes an array of %s, not of %s; convert it, or change the parameter",
                    gstep_type_name(parameter->type), gstep_type_name(array->layout.type));
    *place = (uintptr_t)array->storage.memory;
    out->uses[out->use_count++] = (struct use){array, parameter->is_const ? ACCESS_READ : ACCESS_WRITE};
    return GSTEP_OK;
}

static gstep_status pack_real(const gstep_parameter *parameter, const gstep_value *value, uint64_t *place) {
    uint64_t float_mode = os_enter_float_mode(false);
    bool is_real = value->kind == GSTEP_KIND_REAL;
    volatile double wide = is_real ? value->real : (double)value->integer; // Converted while the mode holds.
    volatile float narrow = is_real ? (float)wide : (float)value->integer;
    os_leave_float_mode(float_mode);
    *place = parameter->size == 4 ? (word){.as_f32 = narrow}.as_u32 : (word){.as_f64 = wide}.bits;
    if (parameter->size == 8 || isinf(narrow) == isinf(wide)) return GSTEP_OK;
    return FAIL(GSTEP_ERROR_ARGUMENT, "the number is too large for a float; make the parameter a double");
}

// Numbers go in the low bytes of a word. Drivers copy a larger value from where it is.
static gstep_status pack_value(const gstep_kernel *kernel, int index, const gstep_value *value,
                               struct packed_values *out) {
    const gstep_parameter *parameter = &kernel->parameters[index];
    uint64_t *place = out->addresses[index] = &out->numbers[index];
    out->sizes[index] = parameter->size;
    if (value->kind <= GSTEP_KIND_UNKNOWN || value->kind > GSTEP_KIND_LOCAL)
        return FAIL(GSTEP_ERROR_ARGUMENT, "its value has no kind; make it with one such as gstep_real_value()");
    if (!takes(parameter, value->kind) && parameter->kind == GSTEP_KIND_UNKNOWN)
        return FAIL(GSTEP_ERROR_ARGUMENT, "its %zu bytes cannot hold %s; check the order of the values",
                    parameter->size, kind_names[value->kind]);
    if (!takes(parameter, value->kind))
        return FAIL(GSTEP_ERROR_ARGUMENT, "it takes %s, not %s; check the order of the values",
                    kind_names[parameter->kind], kind_names[value->kind]);
    if (value->kind == GSTEP_KIND_ARRAY) return pack_array(kernel, parameter, value->array, place, out);
    if (value->kind == GSTEP_KIND_BYTES || value->kind == GSTEP_KIND_LOCAL) {
        bool is_local = value->kind == GSTEP_KIND_LOCAL;
        if (!value->size || value->size > INT32_MAX || (!is_local && !value->bytes))
            return FAIL(GSTEP_ERROR_ARGUMENT, "its bytes are NULL, or their size of %zu is out of range", value->size);
        if (parameter->size && value->size != parameter->size)
            return FAIL(GSTEP_ERROR_ARGUMENT, "it takes %zu bytes, not %zu; check the type and its padding",
                        parameter->size, value->size);
        out->sizes[index] = value->size;
        if (is_local || value->size > sizeof *place) out->addresses[index] = is_local ? nullptr : (void *)value->bytes;
        if (out->addresses[index] == place) memcpy(place, value->bytes, value->size);
        return GSTEP_OK;
    }
    if (value->kind == GSTEP_KIND_REAL || parameter->kind == GSTEP_KIND_REAL) return pack_real(parameter, value, place);
    *place = (uint64_t)value->integer;
    if (value->integer >= parameter->lowest && value->integer <= parameter->highest) return GSTEP_OK;
    return FAIL(GSTEP_ERROR_ARGUMENT, "it takes %lld to %lld, not %lld; give the parameter another type",
                (long long)parameter->lowest, (long long)parameter->highest, (long long)value->integer);
}

static gstep_status fail_count(const gstep_kernel *kernel, int count) {
    struct arena arena = {};
    struct text names = {.arena = &arena};
    for (int i = 0; i < kernel->parameter_count; i++)
        text_format(&names, "%s%s", i ? ", " : "", *kernel->parameters[i].name ? kernel->parameters[i].name : "?");
    set_last_error("`%s` takes %d value%s, not %d; give one for each of (%s)", kernel->code.name,
                   kernel->parameter_count, kernel->parameter_count == 1 ? "" : "s", count, text_string(&names));
    arena_free(&arena);
    return GSTEP_ERROR_ARGUMENT;
}

gstep_status pack_values(const gstep_kernel *kernel, const gstep_value *values, int count, struct packed_values *out) {
    if (count != kernel->parameter_count) return fail_count(kernel, count);
    if (count && !values) return FAIL(GSTEP_ERROR_ARGUMENT, "the values for `%s` are NULL", kernel->code.name);
    out->use_count = 0;
    for (int i = 0; i < count; i++) {
        const char *name = kernel->parameters[i].name;
        if (pack_value(kernel, i, &values[i], out))
            return FAIL(GSTEP_ERROR_ARGUMENT, "parameter %d%s%s%s of `%s`: %s", i + 1, *name ? " (" : "", name,
                        *name ? ")" : "", kernel->code.name, gstep_last_error());
    }
    return uses_arrange(out->uses, &out->use_count);
}
