if (inner_rows && (inner_columns || !EDGE_COLUMNS)) {
    const int edge = 0;
    $body
} else if (inner_rows) {
    const int edge = EDGE_X;
    $body
} else {
    const int edge = ANY_EDGE;
    $body
}
