const struct tile tile = find_tile(CONTEXT, $argument, number);
const index_t z = tile.first[Z] + member / (TEAM_Y * TEAM_X) * PATCH_Z;
const index_t y = tile.first[Y] + member / TEAM_X % TEAM_Y * PATCH_Y;
const index_t x = tile.first[X] + member % TEAM_X * PATCH_X;
