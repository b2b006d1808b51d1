// Any bytes are either refused as a checkpoint of the program that they hold, or give a state that can be read.
#include "run/checkpoint.h"
#include "sample.h"

#ifdef HAVE_MINIZIP
// Checksums would keep changed bytes from all that lies behind them.
// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names.
int __real_unzCloseCurrentFile(void *archive);
int __wrap_unzCloseCurrentFile(void *archive) { return __real_unzCloseCurrentFile(archive), 0; }
// NOLINTEND(bugprone-reserved-identifier)
#endif

static void resume(const char *path, const char *program_path) {
    struct state state = {};
    exit_status status = state_open(&state, program_path);
    if (!status) status = check(gstep_device_open("reference", &state.device));
    if (!status) status = checkpoint_restore(&(struct options){program_path, .resume = path, .steps = -1}, &state);
    if (!status) status = check(gstep_simulation_run(state.simulation, 0, nullptr));
    for (int i = 0; i < state.symbol_count && !status; i++) {
        struct result result;
        struct range range = empty_range();
        if (!state_take(&state, gstep_program_symbol(state.program, i), &result)) range_extend(&range, &result);
        result_free(&result);
    }
    state_close(&state);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static char text[1 << 16];
    struct sample checkpoint = sample_create(data, size);
    struct source source;
    if (!source_open_as(&npz_format, "f", checkpoint.path, PROGRAM_MEMBER, &(struct wish){}, &source) &&
        source.count < sizeof text && !source_read(&source, GSTEP_U8, text)) {
        struct sample program = sample_create(text, source.count);
        resume(checkpoint.path, program.path);
        close(program.file);
    }
    source_close(&source);
    close(checkpoint.file);
    return 0;
}
