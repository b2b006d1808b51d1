// Puts a kernel together: its constants, the dialect, the passes, the control code and the entry point.
#include "emit/emitter.h"

struct dialect {
    const char *prelude, *lanes, *entry, *direct_entry, *copy_rows;
};

static const struct dialect dialects[] = {
    [FAMILY_CPU] = {template_dialect_c, template_vectors, template_main_cpu, template_direct_cpu,
                    template_copy_rows_cpu},
    [FAMILY_CUDA] = {template_dialect_cuda, template_threads, template_main_cuda, template_direct_cuda,
                     template_copy_rows_gpu},
    [FAMILY_OPENCL] = {template_dialect_opencl, template_threads, template_main_opencl, template_direct_opencl,
                       template_copy_rows_gpu},
};

static void emit_pass(struct emitter *e, const struct pass *pass) {
    static void (*const schedules[SCHEDULES])(struct emitter *,
                                              const struct pass *) = {[SCHEDULE_TILES] = emit_tiles,
                                                                      [SCHEDULE_STREAM] = emit_stream,
                                                                      [SCHEDULE_WAVEFRONT] = emit_wavefront,
                                                                      [SCHEDULE_PIPELINE] = emit_pipeline,
                                                                      [SCHEDULE_POINTWISE] = emit_pointwise};
    if (pass->kind == PASS_CELLS || pass->kind == PASS_PADDED) emit_cell_pass(e, pass);
    if (pass_copies(pass)) emit_copying_pass(e, pass);
    if (pass->kind == PASS_ALONG) emit_along_pass(e, pass);
    if (pass->kind != PASS_BLOCKED) return;
    emit_levels(e, pass);
    if (!plan_is_resident(e->plan)) schedules[pass->blocking->shape.schedule](e, pass);
}

static void emit_entry(struct emitter *e) {
    struct text parameters = new_text(e), buffers = new_text(e);
    for (int i = 0; i < e->plan->buffer_count; i++) {
        text_format(&parameters, ", __global char *buffer%d", i);
        text_format(&buffers, "buffer%d + a[BUFFER_ARGUMENT + %d].bits, ", i, i);
    }
    const struct dialect *dialect = &dialects[e->plan->target.family];
    FILL(&e->out, e->plan->is_direct ? dialect->direct_entry : dialect->entry, {"parameters", text_string(&parameters)},
         {"buffers", text_string(&buffers)});
}

// Sizes are not among these, so that one kernel serves many grids.
static void emit_constants(const struct emitter *e, struct text *out) {
    const struct plan *plan = e->plan;
    int grid_axes = 0, periodic_axes = 0;
    for (int axis = 0; axis < AXES; axis++) {
        grid_axes |= (plan->module->extents.at[axis] != nullptr) << axis;
        periodic_axes |= plan->module->periodic[axis] << axis;
    }
    const struct {
        const char *name;
        int64_t value;
    } constants[] = {
        {"IS_DIRECT", plan->is_direct},
        {"SLOTS_MOVE", !plan->is_direct && !plan_is_resident(plan)},
        {"GRID_AXES", grid_axes},
        {"PERIODIC_AXES", periodic_axes},
        {"SHORT_AXES", plan->short_axes},
        {"PAD_Z", plan->pad[AXIS_Z]},
        {"PAD_Y", plan->pad[AXIS_Y]},
        {"PAD_X", plan->pad[AXIS_X]},
        {"OUTSIDE_X", plan->outside_x},
        {"RUN", plan->run},
        {"OUTGROWS_CACHE", plan->footprint > (e->on_cpu ? 0.5 : 2.0) * (double)plan->target.cache_bytes},
        {"VECTOR_BYTES", plan->target.vector_bytes},
        {"HAS_LIBMVEC", plan->target.has_libmvec},
        {"THREADS", e->on_cpu ? 1 : plan->threads},
        {"BLOCKS_PER_PROCESSOR", e->on_cpu ? 1 : plan->blocks_per_processor},
        {"SCRATCH_BYTES", e->on_cpu ? 0 : plan->scratch_bytes},
        {"STATE_WORDS", plan->state_words},
        {"SLOT_WORD", plan->slot_word},
        {"ARGUMENT_WORDS", plan->arguments.count},
        {"ARGUMENTS_BY_VALUE", arguments_fit_parameter(plan)},
        {"BUFFER_ARGUMENT", plan->buffer_argument},
        {"BUFFER_COUNT", plan->buffer_count},
        {"PITCH_ARGUMENT", plan->pitch_argument},
        {"HAS_GHOSTS", plan->copy_in && plan->module->periodic[AXIS_X]},
        {"PARTIALS_ARGUMENT", plan->partials_argument},
        {"MOST_REDUCTIONS", plan->most_reductions},
        {"CONTROL_READS_RESULTS", plan->control_reads_results},
    };
    for (int i = 0; i < COUNT_OF(constants); i++)
        text_line(out, "#define %s %lld", constants[i].name, (long long)constants[i].value);
    if (!plan->target.has_f64) text_line(out, "#define WITHOUT_F64");
    text_line(
        out,
        "typedef long i64;\ntypedef unsigned long u64;\ntypedef %s index_t;\ntypedef unsigned %s unsigned_index;\n",
        plan->wide ? "long" : "int", plan->wide ? "long" : "int");
}

gstep_status emit_kernel(struct plan *plan, struct arena *arena, const char **source) {
    struct emitter e = {
        .plan = plan, .arena = arena, .out = {.arena = arena}, .on_cpu = plan->target.family == FAMILY_CPU};
    EACH(pass, plan->passes) emit_pass(&e, *pass);
    plan->is_direct &= plan->arguments.count <= MOST_DIRECT_ARGUMENTS;
    if (!plan->is_direct && plan->target.family == FAMILY_CUDA) text_line(&e.out, "%s", template_grid_cuda);
    if (plan_is_resident(plan)) {
        emit_resident(&e);
    } else {
        if (!plan->is_direct) emit_control(&e);
        emit_entry(&e);
    }

    const struct dialect *dialect = &dialects[plan->target.family];
    bool packs = false;
    EACH(pass, plan->passes) packs |= (*pass)->blocking && (*pass)->blocking->chain->twins;
    const char *parts[] = {dialect->prelude,
                           template_types,
                           template_shared,
                           template_layout,
                           template_common,
                           dialect->lanes,
                           e.on_cpu ? template_vector_functions : template_quick,
                           e.on_cpu ? template_vector_runs : "",
                           e.on_cpu && plan->main ? template_rows : "",
                           plan->copy_in ? dialect->copy_rows : "",
                           !packs     ? ""
                           : e.on_cpu ? template_packed_rows
                                      : template_packed,
                           text_string(&e.out)};
    struct text whole = new_text(&e);
    emit_constants(&e, &whole);
    for (int i = 0; i < COUNT_OF(parts); i++) text_line(&whole, "%s", parts[i]);
    *source = text_string(&whole);
    TRY(arena_status(arena));
    TRY(arena_status(&plan->arena));
    if (e.uses_f64 && !plan->target.has_f64)
        return FAIL(GSTEP_ERROR_DEVICE,
                    "this device has no f64, which the program needs for a field, a sum, a scalar or a plain float "
                    "that varies by cell; cast with f32(...), or choose another device");
    return GSTEP_OK;
}
