// Every few steps, a warp looks whether its cells still change.
UNROLL_BY(1) for (int k = 0; k < depth;) {
    bool changed = false;
    $look
    if (WARP_ALL(!changed)) break;
    k++;
    UNROLL_BY($unroll) for (const int next_look = least(k + STEPS_BETWEEN_LOOKS, depth); k < next_look; k++) {
        $step
    }
}
