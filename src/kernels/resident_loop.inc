// While `place` is not 0, the launch is on its way to the loop at which the last one paused.
if (!place || (place >= $first && place <= $last)) {
    $start
    for (;; $counter++) {
        if (place == $first) place = 0;
        if (!place && WARP_ALL(s[STATE_STOPPED].as_b8 || $counter >= $limit)) break;
        if (!place && turns == passes) {
            place = $first;
            goto leave;
        }
        turns += !place;
        $body
    }
    $end
}
