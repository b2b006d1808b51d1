// On a GPU, a thread takes a run of RUN cells of a row, and keeps each value of the run in an array.
#define RUN_OF(T, name) T name[RUN]
#define EACH_LANE FOR(lane, 0, RUN)
#define LANE_X (first + lane)
#define AT(run) run[lane]
#define EACH_CELL_OF_RUN EACH_LANE
#define CELL_OF(T, value) value
typedef index_t lane_index;

// COUNT cells that move with the widest loads and stores that their alignment allows.
#define GRAIN_TYPE(T, COUNT) typedef struct ALIGNED(COUNT * sizeof(T) < 16 ? COUNT * sizeof(T) : 16) { T at[COUNT]; } grain
#define LOAD_GRAIN(T, COUNT, to, from)                                                                                 \
    {                                                                                                                  \
        GRAIN_TYPE(T, COUNT);                                                                                          \
        grain cells = *(GLOBAL const grain *)(from);                                                                   \
        FOR(i, 0, COUNT) (to)[i] = cells.at[i];                                                                        \
    }
#define STORE_GRAIN(T, COUNT, to, from)                                                                                \
    {                                                                                                                  \
        GRAIN_TYPE(T, COUNT);                                                                                          \
        grain cells;                                                                                                   \
        FOR(i, 0, COUNT) cells.at[i] = (from)[i];                                                                      \
        *(GLOBAL grain *)(to) = cells;                                                                                 \
    }

// Cells that no other thread needs should not push out of the caches those that are read again.
#if IS_CUDA
#define IS_PASSING(T, view) (OUTGROWS_CACHE && VIEW_IS_READ_ONCE(view) && RUN * sizeof(T) == 16)
#define MOVE_PASSING(call) call
#else
#define IS_PASSING(T, view) false
#define MOVE_PASSING(call)
#endif
#define LOAD_RUN(T, view, to, from)                                                                                    \
    if (IS_PASSING(T, view)) {                                                                                         \
        MOVE_PASSING(const uint4 bits = __ldcs((const uint4 *)(from)); memcpy(to, &bits, sizeof to);)                  \
    } else                                                                                                             \
        LOAD_GRAIN(T, RUN, to, from)
#define STORE_RUN(T, view, to, from)                                                                                   \
    if (IS_PASSING(T, view)) {                                                                                         \
        MOVE_PASSING(uint4 bits; memcpy(&bits, from, sizeof from); __stcs((uint4 *)(to), bits);)                       \
    } else                                                                                                             \
        STORE_GRAIN(T, RUN, to, from)

// Whether the cells beyond a side of a row can be loaded as runs too.
#define CONTINUES_IN_RUNS(view, side) (HAS(GRID_AXES, Z) && (VIEW_RULE(view, X, side) <= RULE_PERIODIC || VIEW_RULE(view, X, side) == RULE_CONSTANT))
// Whether a shift can need cells from the far end of a ragged row, or from their mirror images.
#define FOLDS_RAGGED_END(view, dx) (IS_RAGGED && (dx > 0 ? VIEW_RULE(view, X, 1) != RULE_NONE && VIEW_RULE(view, X, 1) != RULE_CONSTANT : dx < 0 && VIEW_RULE(view, X, 0) == RULE_PERIODIC))

// A `whole` run lies inside its row, gap included. The compiler merges the loads that several shifts of one row have in common.
#define LOAD(T, to, array, view, dz, dy, dx)                                                                           \
    {                                                                                                                  \
        const unsigned_index row = locate_row(CONTEXT, view, z + dz, y + dy);                                          \
        FOR(part, 0, 1 + (dx % RUN != 0)) {                                                                            \
            const int ahead = (dx & -RUN) + part * RUN;                                                                \
            const bool is_wide = whole && !HAS(view, X) && !FOLDS_RAGGED_END(view, dx) &&                              \
                                 (!ahead || CONTINUES_IN_RUNS(view, ahead > 0));                                       \
            T run[RUN];                                                                                                \
            if (is_wide) {                                                                                             \
                const index_t column = ahead ? locate(CONTEXT, view, X, first + ahead) & -RUN : first + VIEW_PAD(view, X); \
                LOAD_RUN(T, view, run, array + (row + column))                                                         \
            }                                                                                                          \
            EACH_LANE if (((lane + dx) & -RUN) == ahead)                                                               \
                to[lane] = is_wide ? run[(lane + dx) & (RUN - 1)] : array[row + locate(CONTEXT, view, X, first + lane + dx)]; \
        }                                                                                                              \
    }

// Threads that need many registers are too few to keep the memory busy with their loads. This asks for the cells that
// they will need in their next round.
#define PREFETCH_RUN(array, view, dz)                                                                                  \
    if (OUTGROWS_CACHE && !IS_DIRECT && BLOCKS_PER_PROCESSOR * THREADS <= 512 && VIEW_SHAPE(view) == SHAPE_GRID) {     \
        const unsigned_index ahead = locate_row(CONTEXT, view, z + dz, y) + first + BLOCKS * THREADS * RUN;            \
        if (ahead < SIZE(Z) * SIZE(Y) * PITCH) PREFETCH(array + ahead);                                                \
    }

#define STORE(T, array, view, from)                                                                                    \
    {                                                                                                                  \
        GLOBAL T *cell = array + ((unsigned_index)locate_row(CONTEXT, view, z, y) + first + VIEW_PAD(view, X));        \
        if (whole) {                                                                                                   \
            STORE_RUN(T, view, cell, from)                                                                             \
        } else {                                                                                                       \
            EACH_LANE if (LANE_X < SIZE(X) + VIEW_PAD(view, X)) cell[lane] = from[lane];                               \
        }                                                                                                              \
    }

#define NOTE_CHANGE(T, before, after)                                                                                  \
    {                                                                                                                  \
        word was = {0}, is = {0};                                                                                      \
        was.as_##T = before, is.as_##T = after;                                                                        \
        changed |= was.bits != is.bits;                                                                                \
    }

// Trades through shared memory. A thread's cells lie in groups of up to 16 bytes, and the same group of the next
// thread follows, so that a warp's accesses are wide and do not conflict.
#define TRADED(T, group, area, cell, thread)                                                                           \
    ((LOCAL T *)(scratch + (area) * THREADS))[((cell) / group * THREADS + (thread)) * group + (cell) % group]
#define ROUND_AREA (turn * ROUND_BYTES)
#define EARLY_AREA (2 * ROUND_BYTES + (row_turn * STEPS + k) * EARLY_BYTES)
#define NEIGHBOUR(distance) (THREAD + (distance) < 0 || THREAD + (distance) >= THREADS ? THREAD : THREAD + (distance))
// Which thread holds cell `i` of an axis, from this one, and where in its patch.
#define HOLDER(i, patch) ((i) < 0 ? ((i) + 1) / patch - 1 : (i) / patch)
#define HELD_AT(i, patch) ((i) - HOLDER(i, patch) * patch)

// Whether the tile holds index `i`, and a read from there at `distance` leaves the patch.
INLINE bool reads_past_patch(const struct tile *tile, int axis, index_t i, int patch, int distance) {
    const int place = (int)((unsigned_index)(i - tile->first[axis]) % patch) + distance;
    return !BRANCHES_AROUND_BARRIERS || (i >= tile->first[axis] && i < tile->end[axis] && (place < 0 || place >= patch));
}

// Stores the cells of a patch's row that the tile owns. If they are staged, neighbouring lanes store neighbouring cells.
#define STORE_ROW(T, to, from, is_owned, tile, x)                                                                      \
    if (STAGED_BYTES) {                                                                                                \
        const int lanes = TEAM_X < 32 ? TEAM_X : 32, lane = THREAD % lanes;                                            \
        LOCAL T *stage = (LOCAL T *)(scratch + STAGE_OFFSET + (THREAD - lane) * STAGED_BYTES);                         \
        WARP_BARRIER();                                                                                                \
        FOR(i, 0, PATCH_X) stage[lane * PATCH_X + i] = (from)[i];                                                      \
        WARP_BARRIER();                                                                                                \
        FOR(i, 0, PATCH_X) {                                                                                           \
            const int along = i * lanes + lane - lane * PATCH_X;                                                       \
            const T cell = stage[i * lanes + lane];                                                                    \
            if (is_owned && owns(&tile, X, x + along)) (to)[along] = cell;                                             \
        }                                                                                                              \
    } else {                                                                                                           \
        FOR(grains, 0, PATCH_X / GRAIN)                                                                                \
        if (is_owned && owns(&tile, X, x + grains * GRAIN))                                                            \
            STORE_GRAIN(T, GRAIN, to + grains * GRAIN, from + grains * GRAIN)                                          \
    }
