// The command line, and the program that it names.
#include "cli.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    STEPS = 256,
    SHAPE,
    REAL,
    DEVICE,
    TARGET,
    SCHEDULE,
    THREADS,
    STRICT,
    FLUSH,
    SEED,
    STOP_AT_NONFINITE,
    JSON,
    SOURCE,
    THEN,
    BOUNDARY,
    REQUESTS,
    SECONDS
};
enum { MOST_PROGRAM_BYTES = 1 << 20 };

static const struct option long_options[] = {
    {"steps", required_argument, NULL, STEPS},
    {"shape", required_argument, NULL, SHAPE},
    {"real", required_argument, NULL, REAL},
    {"device", required_argument, NULL, DEVICE},
    {"target", required_argument, NULL, TARGET},
    {"schedule", required_argument, NULL, SCHEDULE},
    {"threads", required_argument, NULL, THREADS},
    {"strict", no_argument, NULL, STRICT},
    {"flush", no_argument, NULL, FLUSH},
    {"seed", required_argument, NULL, SEED},
    {"stop-at-nonfinite", no_argument, NULL, STOP_AT_NONFINITE},
    {"output", required_argument, NULL, 'o'},
    {"json", no_argument, NULL, JSON},
    {"source", no_argument, NULL, SOURCE},
    {"then", required_argument, NULL, THEN},
    {"boundary", required_argument, NULL, BOUNDARY},
    {"requests", required_argument, NULL, REQUESTS},
    {"seconds", required_argument, NULL, SECONDS},
    {"help", no_argument, NULL, 'h'},
    {0},
};

static int commands_taking(int option) {
    switch (option) {
    case JSON:
    case 'h': return COMMAND_RUN | COMMAND_APPLY | COMMAND_EXPLAIN | COMMAND_DEVICES | COMMAND_SOAK;
    case DEVICE:
    case THREADS: return COMMAND_RUN | COMMAND_APPLY | COMMAND_EXPLAIN | COMMAND_SOAK;
    case REQUESTS:
    case SECONDS: return COMMAND_SOAK;
    case TARGET:
    case SOURCE: return COMMAND_EXPLAIN;
    case THEN:
    case BOUNDARY: return COMMAND_APPLY;
    case STOP_AT_NONFINITE: return COMMAND_RUN;
    case SHAPE: return COMMAND_RUN | COMMAND_EXPLAIN;
    case 'o': return COMMAND_RUN | COMMAND_APPLY;
    default: return COMMAND_RUN | COMMAND_APPLY | COMMAND_EXPLAIN;
    }
}

// Takes 1e6 too. Returns the end of the number, or NULL.
static const char *read_count(const char *text, uint64_t most, uint64_t *count) {
    char *end;
    errno = 0;
    *count = strtoull(text, &end, 10);
    if (*text < '0' || *text > '9' || errno) return NULL;
    if ((*end | 32) == 'e' && end[1] >= '0' && end[1] <= '9')
        for (long zeros = strtol(end + 1, &end, 10); zeros > 0 && *count; zeros--)
            if (__builtin_mul_overflow(*count, 10, count)) return NULL;
    return *count <= most ? end : NULL;
}

static exit_status parse_count(const char *option, uint64_t least, uint64_t most, uint64_t *count) {
    const char *end = read_count(optarg, most, count);
    if (end && !*end && *count >= least) return EXIT_OK;
    return REFUSE("%s takes a whole number from %llu to %llu, not `%s`", option, (unsigned long long)least,
                  (unsigned long long)most, optarg);
}

static exit_status parse_shape(gstep_options *run) {
    const char *rest = optarg;
    for (run->axes = 0; run->axes < GSTEP_MAX_AXES; rest++) {
        uint64_t size;
        if (!(rest = read_count(rest, INT64_MAX, &size))) break;
        run->shape[run->axes++] = (int64_t)size;
        if (!*rest) return EXIT_OK;
        if (!strchr("xX,", *rest)) break;
    }
    return REFUSE("--shape takes one to three sizes, such as 256x512, not `%s`", optarg);
}

static exit_status apply_option(int option, struct options *options) {
    gstep_options *run = &options->run;
    uint64_t count = 0;
    switch (option) {
    case STEPS:
        TRY(parse_count("--steps", 0, INT64_MAX / 2, &count));
        options->steps = (int64_t)count;
        break;
    case THREADS:
        TRY(parse_count("--threads", 1, 4096, &count));
        run->threads = (int)count;
        break;
    case REQUESTS:
        TRY(parse_count("--requests", 1, INT64_C(1) << 48, &count));
        options->requests = (int64_t)count;
        break;
    case SECONDS:
        TRY(parse_count("--seconds", 1, INT32_MAX, &count));
        options->seconds = (int64_t)count;
        break;
    case SEED: return parse_count("--seed", 0, UINT64_MAX, &run->seed);
    case SHAPE: return parse_shape(run);
    case REAL:
        run->real = !strcasecmp(optarg, "f32") ? GSTEP_F32 : !strcasecmp(optarg, "f64") ? GSTEP_F64 : GSTEP_REAL;
        return run->real ? EXIT_OK : REFUSE("--real takes f32 or f64, not `%s`", optarg);
    case DEVICE:
    case TARGET: options->device = options->devices.at[options->devices.count++] = optarg; break;
    case SCHEDULE: run->schedule = optarg; break;
    case STRICT: run->strict = true; break;
    case FLUSH: run->flush = true; break;
    case STOP_AT_NONFINITE: run->stop_at_nonfinite = true; break;
    case JSON: options->json = true; break;
    case SOURCE: options->source = true; break;
    case THEN: options->links.at[options->links.count++] = optarg; break;
    case BOUNDARY: options->boundary = optarg; break;
    case 'o': options->outputs.at[options->outputs.count++] = optarg; break;
    default: options->help = true;
    }
    return EXIT_OK;
}

exit_status parse_options(enum command command, int count, char **arguments, struct options *options) {
    *options = (struct options){.steps = -1,
                                .outputs.at = calloc((size_t)count, sizeof(char *)),
                                .links.at = calloc((size_t)count, sizeof(char *)),
                                .devices.at = calloc((size_t)count, sizeof(char *))};
    if (!options->outputs.at || !options->links.at || !options->devices.at) return FAIL("out of memory");
    for (int option, index = -1; (option = getopt_long(count, arguments, ":ho:", long_options, &index)) != -1;
         index = -1) {
        if (option == ':') return REFUSE("%s needs a value", arguments[optind - 1]);
        if (option == '?' && optopt && command == COMMAND_APPLY)
            return REFUSE("there is no option -%c; put an expression that starts with `-` in parentheses", optopt);
        if (option == '?')
            return REFUSE("cannot read the option `%s`; `gridstep --help` lists the options", arguments[optind - 1]);
        if (!(commands_taking(option) & command))
            return REFUSE("`%s` has no option --%s", arguments[0], index < 0 ? "output" : long_options[index].name);
        TRY(apply_option(option, options));
    }
    if (options->help) return EXIT_OK;
    if (command == COMMAND_APPLY) {
        if (optind == count) return REFUSE("`apply` needs an expression, as in `gridstep apply '(x + 3)**2' x=v.npy`");
        options->subject = arguments[optind++];
    } else if (command & (COMMAND_RUN | COMMAND_EXPLAIN)) {
        if (optind == count)
            return REFUSE("`%s` needs a program, as in `gridstep %s heat2d.gstep --shape 256x256 --steps 100`",
                          arguments[0], arguments[0]);
        if (options->steps < 0) return REFUSE("`%s` needs the number of steps, as in --steps 100", arguments[0]);
        options->subject = arguments[optind++];
    }
    options->inputs = (struct words){arguments + optind, count - optind};
    if (!(command & (COMMAND_RUN | COMMAND_APPLY)) && options->inputs.count)
        return REFUSE("`%s` does not take `%s`", arguments[0], options->inputs.at[0]);
    return EXIT_OK;
}

void options_free(struct options *options) {
    free(options->outputs.at);
    free(options->links.at);
    free(options->devices.at);
}

static exit_status parse_file(FILE *file, const char *path, char *text, gstep_program **program) {
    size_t length = fread(text, 1, MOST_PROGRAM_BYTES + 1, file);
    if (ferror(file)) return REFUSE("cannot read %s: %s", path, strerror(errno));
    text[length] = '\0';
    if (strlen(text) < length) return REFUSE("%s is not UTF-8 text; name a program first, and save it as UTF-8", path);
    return check(gstep_program_parse(text, path, program));
}

exit_status load_program(const char *path, gstep_program **program) {
    FILE *file = fopen(path, "rb");
    if (!file) return REFUSE("cannot read %s: %s", path, strerror(errno));
    char *text = malloc(MOST_PROGRAM_BYTES + 2);
    exit_status status = text ? parse_file(file, path, text, program) : FAIL("out of memory");
    free(text);
    fclose(file);
    return status;
}

const gstep_symbol *find_symbol(const gstep_program *program, const char *name, size_t length) {
    const gstep_symbol *symbol;
    for (int i = 0; (symbol = gstep_program_symbol(program, i)); i++)
        if (strlen(symbol->name) == length && !strncmp(symbol->name, name, length)) break;
    return symbol;
}
