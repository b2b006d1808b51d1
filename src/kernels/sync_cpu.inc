// On the CPU, a worker at a sync hands its thread back to the host, which resumes it once all have done so.

// Saves the registers that calls preserve, stores the stack pointer in *from, and goes on from `to`. A fresh stack
// holds GRID_FRAME_WORDS, of which GRID_RETURN_WORD is the function to start, and that gets the worker.
void grid_switch(void **from, void *to, struct grid_worker *worker);
#if defined __x86_64__
enum { GRID_FRAME_WORDS = 8, GRID_RETURN_WORD = 6 };
__asm__(".pushsection .text\n.type grid_switch, @function\ngrid_switch:\n"
        "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "mov %rsp, (%rdi); mov %rsi, %rsp; mov %rdx, %rdi\n"
        "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "ret\n.popsection");
#else
enum { GRID_FRAME_WORDS = 20, GRID_RETURN_WORD = 11 };
#define GRID_REGISTERS(verb)                                                                       \
    verb " x19, x20, [sp]\n" verb " x21, x22, [sp, 16]\n" verb " x23, x24, [sp, 32]\n"              \
    verb " x25, x26, [sp, 48]\n" verb " x27, x28, [sp, 64]\n" verb " x29, x30, [sp, 80]\n"          \
    verb " d8, d9, [sp, 96]\n" verb " d10, d11, [sp, 112]\n" verb " d12, d13, [sp, 128]\n"          \
    verb " d14, d15, [sp, 144]\n"
__asm__(".pushsection .text\n.balign 4\n.type grid_switch, %function\ngrid_switch:\n"
        "sub sp, sp, 160\n" GRID_REGISTERS("stp")
        "mov x9, sp\n str x9, [x0]\n mov sp, x1\n mov x0, x2\n"
        GRID_REGISTERS("ldp") "add sp, sp, 160\n"
        "ret\n.popsection");
#endif

GRID_FUNCTION void grid_wait(struct grid_worker *worker) {
    grid_switch(&worker->paused_at, worker->resumed_from, worker);
}

// Every worker combines all the partials, in the same order.
#define GRID_REDUCTION(name, T, combine)                                              \
    GRID_FUNCTION T GRID_NAME(name, T)(struct grid_worker *worker, T value) {         \
        const struct grid_worker *all = worker - worker->index;                       \
        int turn = worker->reductions ^= 1;                                           \
        *(T *)&worker->partials[turn] = value;                                        \
        grid_wait(worker);                                                            \
        value = *(const T *)&all[0].partials[turn];                                   \
        for (long i = 1; i < worker->count; i++)                                      \
            value = combine(value, *(const T *)&all[i].partials[turn]);               \
        return value;                                                                 \
    }
