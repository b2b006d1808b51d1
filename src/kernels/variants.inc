if (BRANCHES_AROUND_BARRIERS && inner_rows && (inner_columns || !EDGE_COLUMNS)) {
    const int edge = 0;
    $body
} else if (BRANCHES_AROUND_BARRIERS && inner_rows) {
    const int edge = EDGE_X;
    $body
} else {
    const int edge = BRANCHES_AROUND_BARRIERS || !inner_rows ? ANY_EDGE : inner_columns ? 0 : EDGE_X;
    $body
}
