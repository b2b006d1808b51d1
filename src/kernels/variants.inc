if (SPECIALISED && inner_rows && (inner_columns || !EDGE_COLUMNS)) {
    const int edge = 0;
    $body
} else if (SPECIALISED && inner_rows) {
    const int edge = EDGE_X;
    $body
} else {
    const int edge = SPECIALISED || !inner_rows ? ANY_EDGE : inner_columns ? 0 : EDGE_X;
    $body
}
