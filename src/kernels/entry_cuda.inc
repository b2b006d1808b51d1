extern "C" __global__ void gridstep($parameters uint64_t *grid_workspace, int grid_scope) {
#if GRID_SYNCS
    grid_worker grid_self = {grid_workspace, grid_scope, 1};
    grid_enter(&grid_self);
    $kernel(&grid_self$arguments);
    grid_leave(&grid_self);
#else
    $kernel(nullptr$arguments);
#endif
}
