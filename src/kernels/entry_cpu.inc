static void grid_start(struct grid_worker *grid_) {
    $kernel(grid_$arguments);
#if GRID_SYNCS
    grid_->has_left = 1;
    grid_wait(grid_);
#endif
}

// Runs the worker up to its next sync, or its end.
__attribute__((visibility("default"))) void gridstep_worker(struct grid_worker *grid_) {
#if GRID_SYNCS
    if (!grid_->paused_at) {
        void **grid_frame = grid_->paused_at = (void **)grid_->stack_top - GRID_FRAME_WORDS;
        __builtin_memset(grid_frame, 0, sizeof(void *) * GRID_FRAME_WORDS);
        grid_frame[GRID_RETURN_WORD] = (void *)grid_start;
    }
    grid_switch(&grid_->resumed_from, grid_->paused_at, grid_);
#else
    grid_start(grid_);
#endif
}
