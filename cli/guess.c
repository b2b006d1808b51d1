// Suggestions for misspelt names.
#include "cli.h"

#include <ctype.h>
#include <string.h>

constexpr int LONGEST = 48;

static int least(int a, int b) { return a < b ? a : b; }
static bool is_alike(char a, char b) { return tolower((unsigned char)a) == tolower((unsigned char)b); }

// How many letters must be added, dropped, replaced or swapped with the next. Case does not count.
static int edit_distance(const char *a, const char *b) {
    int rows = (int)strnlen(a, LONGEST), columns = (int)strnlen(b, LONGEST), cost[LONGEST + 1][LONGEST + 1] = {{}};
    for (int i = 0; i <= rows; i++)
        for (int j = 0; j <= columns; j++) {
            cost[i][j] = i + j;
            if (!i || !j) continue;
            cost[i][j] =
                least(least(cost[i - 1][j], cost[i][j - 1]) + 1, cost[i - 1][j - 1] + !is_alike(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && is_alike(a[i - 1], b[j - 2]) && is_alike(a[i - 2], b[j - 1]))
                cost[i][j] = least(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    return cost[rows][columns];
}

void guess_offer(struct guess *guess, const char *name) {
    static const char more[] = " ...";
    if (!strstr(guess->offered, more)) {
        bool fits = strlen(guess->offered) + strlen(name) + 2 + sizeof more <= sizeof guess->offered;
        append(guess->offered, sizeof guess->offered, "%s%s", fits && *guess->offered ? ", " : "", fits ? name : more);
    }
    int distance = edit_distance(guess->typed, name), allowed = (int)strnlen(guess->typed, LONGEST) / 3;
    if (distance > allowed || (*guess->nearest && distance >= guess->distance)) return;
    guess->distance = distance;
    snprintf(guess->nearest, sizeof guess->nearest, "%s", name);
}

const char *guess_advice(struct guess *guess, const char *introduction) {
    *guess->advice = '\0';
    if (*guess->nearest)
        append(guess->advice, sizeof guess->advice, "did you mean `%s`?", guess->nearest);
    else
        append(guess->advice, sizeof guess->advice, "%s %s", introduction, *guess->offered ? guess->offered : "none");
    return guess->advice;
}
