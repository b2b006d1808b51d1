// Pass $pass: what it does to the run of cells that starts at `first`.
INLINE void run$pass(PARAMETERS, index_t z, index_t y, index_t first, const bool whole, const int edge$parameters) {
    $loads
    $attempts EACH_LANE {
        const lane_index x = LANE_X;
        $body
    }
    $stores
}
