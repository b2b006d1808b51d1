__kernel void gridstep($parameters __global uint64_t *grid_workspace) {
#if GRID_SYNCS
    __local struct grid_group grid_shared;
    struct grid_worker grid_self = {&grid_shared, grid_workspace, 0, 0, 0};
    grid_enter(&grid_self);
    $kernel(&grid_self$arguments);
    grid_leave(&grid_self);
#else
    $kernel(0$arguments);
#endif
}
