// A threaded server on loopback. Each line that a client sends is an expression, a `;` and the numbers `x`; the reply
// is one line. Expressions may read the shared table of square roots, `t`.
//   example_server [PORT]      then, as a client:      t(i32(x)) + 1; 4 9 16
#include <gridstep.h>

#include <arpa/inet.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

constexpr int TABLE_CELLS = 1 << 22;
constexpr int THREADS = 16;
constexpr int IDLE_SECONDS = 30;
constexpr int MOST_LINE = 8192;
constexpr int MOST_TEXT = 256;
constexpr int MOST_NUMBERS = 1024;
constexpr int KNOWN_TEXTS = 32;
constexpr int NEW_TEXTS_PER_MINUTE = 10;

static gstep_device *device;
static gstep_array *table;
static int listener;

// A new expression costs a compilation, so only a few are admitted each minute.
static bool admit(const char *text) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static char known[KNOWN_TEXTS][MOST_TEXT];
    static int next, admitted;
    static time_t minute_began;
    bool is_known = false;
    pthread_mutex_lock(&mutex);
    for (int i = 0; i < KNOWN_TEXTS; i++) is_known |= !strcmp(known[i], text);
    if (time(nullptr) - minute_began >= 60) minute_began = time(nullptr), admitted = 0;
    if (!is_known && admitted < NEW_TEXTS_PER_MINUTE) {
        snprintf(known[next], MOST_TEXT, "%.*s", MOST_TEXT - 1, text);
        next = (next + 1) % KNOWN_TEXTS, admitted++, is_known = true;
    }
    pthread_mutex_unlock(&mutex);
    return is_known;
}

// Replaces the values with op(values). Returns why not, or null.
static const char *evaluate(const char *text, double *values, int count) {
    gstep_operator *op = nullptr;
    gstep_array *x = nullptr;
    gstep_argument shared = gstep_array_argument("t", table);
    gstep_call call = {.arguments = &shared};
    if (gstep_operator_parse(text, "edge", nullptr, 0, &op)) return gstep_last_error();
    for (int i = 1; gstep_operator_name(op, i); i++) call.argument_count |= !strcmp(gstep_operator_name(op, i), "t");
    const char *problem = admit(text) ? nullptr : "too many new expressions; try again in a minute";
    if (!problem && (gstep_array_create(device, &(gstep_layout){GSTEP_F64, 1, {count}}, &x) ||
                     gstep_array_write(x, 0, (size_t)count, values) || gstep_apply(op, x, x, &call) ||
                     gstep_array_read(x, 0, (size_t)count, values)))
        problem = gstep_last_error();
    gstep_array_release(x);
    gstep_operator_release(op);
    return problem;
}

static const char *answer(char *line, double values[MOST_NUMBERS], int *count) {
    char *rest = strchr(line, ';'), *end;
    if (!rest || rest - line >= MOST_TEXT) return "send a short expression, a `;` and numbers";
    *rest++ = '\0';
    for (*count = 0; *count < MOST_NUMBERS; ++*count, rest = end) {
        values[*count] = strtod(rest, &end);
        if (end == rest) break;
    }
    if (!*count || rest[strspn(rest, " \t\r\n")]) return "send 1 to 1024 numbers, with spaces between them";
    return evaluate(line, values, *count);
}

static void converse(FILE *requests, int client) {
    char line[MOST_LINE], reply[32 * MOST_NUMBERS];
    for (bool is_whole = true; is_whole && fgets(line, sizeof line, requests);) {
        double values[MOST_NUMBERS];
        int count = 0, length = 0;
        is_whole = strchr(line, '\n');
        const char *problem = is_whole ? answer(line, values, &count) : "the line is too long, or has no end";
        if (problem) length = snprintf(reply, sizeof reply, "error: %.*s\n", (int)strcspn(problem, "\n"), problem);
        for (int i = 0; i < count && !problem; i++)
            length += snprintf(reply + length, 32, "%.17g%c", values[i], i + 1 < count ? ' ' : '\n');
        if (send(client, reply, (size_t)length, MSG_NOSIGNAL) != length) return;
    }
}

static void *serve(void *) {
    for (;;) {
        int client = accept(listener, nullptr, nullptr);
        if (client < 0) continue;
        struct timeval idle = {.tv_sec = IDLE_SECONDS};
        setsockopt(client, SOL_SOCKET, SO_RCVTIMEO, &idle, sizeof idle);
        setsockopt(client, SOL_SOCKET, SO_SNDTIMEO, &idle, sizeof idle);
        FILE *requests = fdopen(client, "r");
        if (requests) converse(requests, client);
        requests ? fclose(requests) : close(client);
    }
    return nullptr;
}

int main(int count, char **words) {
    static double roots[TABLE_CELLS];
    for (int i = 0; i < TABLE_CELLS; i++) roots[i] = sqrt(i);
    if (gstep_device_open("auto", &device) ||
        gstep_array_create(device, &(gstep_layout){GSTEP_F64, 1, {TABLE_CELLS}}, &table) ||
        gstep_array_write(table, 0, TABLE_CELLS, roots)) {
        fprintf(stderr, "%s\n", gstep_last_error());
        return 1;
    }
    uint16_t port = count > 1 ? (uint16_t)strtol(words[1], nullptr, 10) : 0;
    struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (listener < 0 || bind(listener, (struct sockaddr *)&address, size) || listen(listener, SOMAXCONN) ||
        getsockname(listener, (struct sockaddr *)&address, &size)) {
        perror("cannot listen");
        return 1;
    }
    printf("listening on 127.0.0.1:%d\n", ntohs(address.sin_port));
    fflush(stdout);
    pthread_t thread;
    for (int i = 1; i < THREADS; i++) pthread_create(&thread, nullptr, serve, nullptr);
    serve(nullptr);
}
