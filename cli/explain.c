// `gridstep explain`
#include "cli.h"

#include <stdlib.h>

static void print_json(const gstep_explanation *explanation, bool with_source) {
    printf("{\"schedule\": \"%s\", \"depth\": %d, \"tiles\": %lld", explanation->schedule, explanation->depth,
           (long long)explanation->tiles);
    if (explanation->spill_bytes >= 0) printf(", \"spill_bytes\": %d", explanation->spill_bytes);
    fputs(", \"plan\": ", stdout);
    print_json_string(explanation->plan);
    if (with_source) fputs(", \"source\": ", stdout), print_json_string(explanation->source);
    puts("}");
}

static void print_text(const gstep_explanation *explanation, bool with_source) {
    if (with_source) puts("/*");
    printf("schedule %s, %d step%s per trip to memory\n%s", explanation->schedule, explanation->depth,
           explanation->depth == 1 ? "" : "s", explanation->plan);
    if (explanation->spill_bytes >= 0) printf("%d bytes of registers spilled\n", explanation->spill_bytes);
    if (with_source) printf("*/\n%s", explanation->source);
}

exit_status explain_command(const struct options *options) {
    if (!options->run.axes) return REFUSE("`explain` needs the grid's shape, as in --shape 256x512");
    char *text;
    gstep_program *program;
    gstep_explanation explanation = {};
    exit_status status = load_program(options->subject, &text, &program);
    if (!status)
        status = check(gstep_explain(program, chosen_device(options), &options->run, options->steps, &explanation));
    if (!status) (options->json ? print_json : print_text)(&explanation, options->source);
    gstep_explanation_free(&explanation);
    gstep_program_release(program);
    free(text);
    return status;
}
