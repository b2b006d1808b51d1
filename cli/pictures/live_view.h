// A field drawn in the terminal, over its previous frame.
#pragma once
#include "files/result.h"

struct live_view {
    const struct style *style;
    struct range shown;
    int lines;      // Of the frame that is on the screen.
    int complaints; // When it was drawn. After a new one, the next frame starts below it.
};

bool has_terminal(void); // On the standard error, and one that can move its cursor.
void terminal_size(int *columns, int *rows);
exit_status live_view_check(const struct result *result);
exit_status live_view_draw(struct live_view *view, const struct result *result, int64_t step);
