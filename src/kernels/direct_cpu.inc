void gridstep_task(const word *restrict a, word *restrict s, char *scratch, i64 task) { pass0(CONTEXT, task); }
