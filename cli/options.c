// The command line.
#include "grammar.h"
#include "pictures/colours.h"

#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <stdckdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

constexpr int FIRST_LONG_OPTION = 256; // Above the letters that getopt returns.

// Takes 1e6 too. Returns the end of the number, or null.
static const char *read_count(const char *text, uint64_t most, uint64_t *count) {
    char *end;
    errno = 0;
    *count = strtoull(text, &end, 10);
    if (*text < '0' || *text > '9' || errno) return nullptr;
    if ((*end | 32) == 'e' && end[1] >= '0' && end[1] <= '9')
        for (long zeros = strtol(end + 1, &end, 10); zeros > 0 && *count; zeros--)
            if (ckd_mul(count, *count, 10)) return nullptr;
    return *count <= most ? end : nullptr;
}

static exit_status parse_count(const char *option, uint64_t least, uint64_t most, uint64_t *count) {
    const char *end = read_count(optarg, most, count);
    if (end && !*end && *count >= least) return EXIT_OK;
    return REFUSE("%s takes a whole number from %llu to %llu, not `%s`", option, (unsigned long long)least,
                  (unsigned long long)most, optarg);
}

// Returns how many there are, or 0.
static int read_sizes(uint64_t most, int64_t sizes[GSTEP_MAX_AXES]) {
    const char *rest = optarg;
    for (int axes = 0; axes < GSTEP_MAX_AXES; rest++) {
        uint64_t size;
        if (!(rest = read_count(rest, most, &size))) break;
        sizes[axes++] = (int64_t)size;
        if (!*rest) return axes;
        if (!strchr("xX,", *rest)) break;
    }
    return 0;
}

static exit_status parse_shape(gstep_options *run) {
    run->axes = read_sizes(INT64_MAX, run->shape);
    return run->axes ? EXIT_OK : REFUSE("--shape takes one to three sizes, such as 256x512, not `%s`", optarg);
}

static exit_status parse_cuts(gstep_division *division) {
    int64_t cuts[GSTEP_MAX_AXES] = {};
    if (!read_sizes(INT32_MAX, cuts)) return REFUSE("--cuts takes one to three counts, such as 4x2, not `%s`", optarg);
    for (int i = 0; i < GSTEP_MAX_AXES; i++) division->cuts[i] = (int)cuts[i];
    return EXIT_OK;
}

static exit_status parse_overlap(gstep_overlap *overlap) {
    *overlap = !strcasecmp(optarg, "on")    ? GSTEP_OVERLAP_ON
               : !strcasecmp(optarg, "off") ? GSTEP_OVERLAP_OFF
                                            : GSTEP_OVERLAP_AUTO;
    return *overlap ? EXIT_OK : REFUSE("--overlap takes on or off, not `%s`", optarg);
}

static exit_status parse_amount(const char *option, uint64_t least, uint64_t most, int64_t *amount) {
    uint64_t count;
    TRY(parse_count(option, least, most, &count));
    *amount = (int64_t)count;
    return EXIT_OK;
}

static exit_status parse_interval(struct options *options) {
    char *unit;
    double amount = strtod(optarg, &unit);
    options->checkpoint_steps = 0;
    if (!*unit) return parse_amount("--checkpoint-every", 1, INT64_MAX / 2, &options->checkpoint_steps);
    options->checkpoint_seconds = amount * (!strcmp(unit, "s") + 60 * !strcmp(unit, "m") + 3600 * !strcmp(unit, "h"));
    if (options->checkpoint_seconds > 0) return EXIT_OK;
    return REFUSE("--checkpoint-every takes a number of steps, or a time such as 30s, 10m or 2h, not `%s`", optarg);
}

static exit_status parse_range(struct style *style) {
    char *colon, *end = nullptr;
    style->low = strtod(optarg, &colon);
    if (colon > optarg && *colon == ':') style->high = strtod(colon + 1, &end);
    style->has_range =
        end && end > colon + 1 && !*end && style->low < style->high && isfinite(style->low) && isfinite(style->high);
    return style->has_range ? EXIT_OK : REFUSE("--range takes a low and a high value, such as -1:1, not `%s`", optarg);
}

static exit_status apply_option(enum option_id id, struct options *options) {
    gstep_options *run = &options->run;
    int64_t amount;
    switch (id) {
    case OPTION_STEPS: return parse_amount("--steps", 0, INT64_MAX / 2, &options->steps);
    case OPTION_EVERY: return parse_amount("--every", 1, INT64_MAX / 2, &options->every);
    case OPTION_REQUESTS: return parse_amount("--requests", 1, INT64_C(1) << 48, &options->requests);
    case OPTION_SECONDS: return parse_amount("--seconds", 1, INT32_MAX, &options->seconds);
    case OPTION_THREADS:
        TRY(parse_amount("--threads", 1, 4096, &amount));
        run->threads = (int)amount;
        break;
    case OPTION_HALO_STEPS:
        TRY(parse_amount("--halo-steps", 1, 1000000, &amount));
        options->division.halo_steps = (int)amount;
        break;
    case OPTION_CUTS: return parse_cuts(&options->division);
    case OPTION_OVERLAP: return parse_overlap(&options->division.overlap);
    case OPTION_SEED: options->has_seed = true; return parse_count("--seed", 0, UINT64_MAX, &run->seed);
    case OPTION_SHAPE: return parse_shape(run);
    case OPTION_CHECKPOINT_EVERY: return parse_interval(options);
    case OPTION_RANGE: return parse_range(&options->style);
    case OPTION_CMAP: return find_colour_map(optarg, &options->style.colours);
    case OPTION_REAL:
        run->real = !strcasecmp(optarg, "f32") ? GSTEP_F32 : !strcasecmp(optarg, "f64") ? GSTEP_F64 : GSTEP_REAL;
        return run->real ? EXIT_OK : REFUSE("--real takes f32 or f64, not `%s`", optarg);
    case OPTION_DECIMAL:
        options->decimal_mark = !strcasecmp(optarg, "point") ? '.' : !strcasecmp(optarg, "comma") ? ',' : '\0';
        return options->decimal_mark ? EXIT_OK : REFUSE("--decimal takes point or comma, not `%s`", optarg);
    case OPTION_DEVICE:
    case OPTION_TARGET: options->devices.at[options->devices.count++] = optarg; break;
    case OPTION_THEN: options->links.at[options->links.count++] = optarg; break;
    case OPTION_OUTPUT: options->outputs.at[options->outputs.count++] = optarg; break;
    case OPTION_SCHEDULE: run->schedule = optarg; break;
    case OPTION_BOUNDARY: options->boundary = optarg; break;
    case OPTION_WATCH: options->watched = optarg; break;
    case OPTION_CHECKPOINT: options->checkpoint = optarg; break;
    case OPTION_RESUME: options->resume = optarg; break;
    case OPTION_PIXELS: options->style.as_pixels = true; break;
    case OPTION_STRICT: run->strict = true; break;
    case OPTION_FLUSH: run->flush = true; break;
    case OPTION_STOP_AT_NONFINITE: run->stop_at_nonfinite = true; break;
    case OPTION_JSON: options->json = true; break;
    case OPTION_SOURCE: options->source = true; break;
    default: options->help = true;
    }
    return EXIT_OK;
}

static exit_status refuse_option(const struct command *command, const char *word) {
    if (optopt >= FIRST_LONG_OPTION)
        return REFUSE("--%s takes no value", option_forms[optopt - FIRST_LONG_OPTION].name);
    if (optopt && command->bit == COMMAND_APPLY)
        return REFUSE("there is no option -%c; put an expression that starts with `-` in parentheses", optopt);
    if (optopt) return REFUSE("there is no option -%c; `gridstep %s --help` lists the options", optopt, command->name);
    char typed[64];
    snprintf(typed, sizeof typed, "%.*s", (int)strcspn(word + 2, "="), word + 2);
    struct guess guess = {.typed = typed};
    for (int id = 0; id < OPTION_COUNT; id++)
        if (option_forms[id].commands & command->bit) guess_offer(&guess, option_forms[id].name);
    if (*guess.nearest) return REFUSE("there is no option `--%s`; did you mean `--%s`?", typed, guess.nearest);
    return REFUSE("there is no option `--%s`; `gridstep %s --help` lists the options", typed, command->name);
}

static exit_status read_options(const struct command *command, int count, char **arguments, struct options *options) {
    struct option long_options[OPTION_COUNT + 1] = {{}};
    for (int id = 0; id < OPTION_COUNT; id++)
        long_options[id] =
            (struct option){option_forms[id].name, option_forms[id].value ? required_argument : no_argument, nullptr,
                            FIRST_LONG_OPTION + id};
    for (int found; (found = getopt_long(count, arguments, ":ho:", long_options, nullptr)) != -1;) {
        if (found == ':') return REFUSE("%s needs a value", arguments[optind - 1]);
        if (found == '?') return refuse_option(command, arguments[optind - 1]);
        int id = found == 'o' ? OPTION_OUTPUT : found == 'h' ? OPTION_HELP : found - FIRST_LONG_OPTION;
        if (!(option_forms[id].commands & command->bit))
            return REFUSE("`%s` has no option --%s", command->name, option_forms[id].name);
        TRY(apply_option(id, options));
    }
    return EXIT_OK;
}

static exit_status parse_options(const struct command *command, int count, char **arguments, struct options *options) {
    *options = (struct options){.steps = -1,
                                .outputs.at = calloc((size_t)count, sizeof(char *)),
                                .links.at = calloc((size_t)count, sizeof(char *)),
                                .devices.at = calloc((size_t)count, sizeof(char *))};
    if (!options->outputs.at || !options->links.at || !options->devices.at) return OUT_OF_MEMORY();
    TRY(read_options(command, count, arguments, options));
    if (options->help) return EXIT_OK;
    if (command->bit == COMMAND_APPLY) {
        if (optind == count) return REFUSE("`apply` needs an expression, as in `gridstep apply '(x + 3)**2' x=v.npy`");
        options->subject = arguments[optind++];
    } else if (command->bit & (COMMAND_RUN | COMMAND_EXPLAIN)) {
        if (optind == count)
            return REFUSE("`%s` needs a program, as in `gridstep %s heat2d.gstep --shape 256x256 --steps 100`",
                          command->name, command->name);
        if (options->steps < 0 && !options->resume)
            return REFUSE("`%s` needs the number of steps, as in --steps 100", command->name);
        options->subject = arguments[optind++];
    }
    options->inputs = (struct words){arguments + optind, count - optind};
    if (!(command->bit & (COMMAND_RUN | COMMAND_APPLY | COMMAND_EXAMPLES)) && options->inputs.count)
        return REFUSE("`%s` does not take `%s`", command->name, options->inputs.at[0]);
    return EXIT_OK;
}

exit_status perform_command(const struct command *command, int count, char **arguments) {
    struct options options;
    exit_status status = parse_options(command, count, arguments, &options);
    if (!status && options.help) print_help(command);
    if (!status && !options.help) status = command->perform(&options);
    free(options.outputs.at);
    free(options.links.at);
    free(options.devices.at);
    return status;
}
