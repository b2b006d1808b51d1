// Copies a task's share of the rows. The gaps between them are never read.
#define COPY_ROWS(T, to_slot, to_pitch, from_slot, from_pitch, first, end)                                             \
    for (i64 rows = SIZE(Z) * SIZE(Y), tasks = s[STATE_TASKS].as_i64, row = task * rows / tasks; row < (task + 1) * rows / tasks; row++) \
        __builtin_memcpy(SLOT(T, to_slot) + row * to_pitch, SLOT(T, from_slot) + row * from_pitch, SIZE(X) * sizeof(T));
