// Whether the levels of pass $pass can skip their tests on the cells from `first` to `last` of an axis.
INLINE bool interior$pass(PARAMETERS, int axis, index_t first, index_t last) {
    const int before[3] = {$before}, after[3] = {$after}; // No cell further outside the grid matters.
    if (!HAS(PERIODIC_AXES, axis)) first = greatest(first, -before[axis]), last = least(last, SIZE(axis) - 1 + after[axis]);
    bool is_interior = true;
    $tests
    return is_interior || first > last;
}

