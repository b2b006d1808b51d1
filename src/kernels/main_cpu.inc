// Runs the control code up to the next pass.
void gridstep_advance(const word *restrict a, word *restrict s) {
    char *scratch = 0;
    finish_pass(CONTEXT, s[STATE_PASS].as_i32);
    advance(CONTEXT);
}

void gridstep_task(const word *restrict a, word *restrict s, char *scratch, i64 task) {
    run_pass(CONTEXT, s[STATE_PASS].as_i32, task);
}
