// `gridstep devices`
#include "cli.h"

static void print_json(const gstep_device_info *info) {
    printf("{\"id\": \"%s\", \"available\": %s, \"name\": ", info->id, *info->reason ? "false" : "true");
    print_json_string(info->name);
    printf(", \"free_bytes\": %llu, \"total_bytes\": %llu, \"driver\": ", (unsigned long long)info->free_bytes,
           (unsigned long long)info->total_bytes);
    print_json_string(info->driver);
    fputs(", \"reason\": ", stdout);
    print_json_string(info->reason);
    putchar('}');
}

static void print_text(const gstep_device_info *info) {
    if (*info->reason) {
        printf("%-10s unavailable: %s\n", info->id, info->reason);
        return;
    }
    printf("%-10s %s\n%-10s %.1f of %.1f GiB free", info->id, info->name, "", (double)info->free_bytes / 0x1p30,
           (double)info->total_bytes / 0x1p30);
    printf("%s%s\n", *info->driver ? "; " : "", info->driver);
}

exit_status devices_command(const struct options *options) {
    static gstep_device_info infos[MOST_DEVICES];
    int count = gstep_device_list(infos, MOST_DEVICES);
    for (int i = 0; i < count && i < MOST_DEVICES; i++) {
        if (options->json) fputs(i ? ",\n " : "[", stdout);
        (options->json ? print_json : print_text)(&infos[i]);
    }
    if (options->json) puts("]");
    return EXIT_OK;
}
