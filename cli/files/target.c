#include "files/format.h"

exit_status target_plan(struct target *target, const struct format *format, const char *path,
                        const struct style *style) {
    *target = (struct target){.format = format, .style = style, .step = NO_STEP, .shown = empty_range()};
    if (!format->write && !format->add) return format_refuse_lacking(format, path);
    return draft_plan(&target->draft, path);
}

exit_status target_check(const struct target *target) {
    return target->format->check ? target->format->check(target) : EXIT_OK;
}

exit_status target_write(struct target *target) {
    if (target->format->add) return target->format->add(target);
    TRY(draft_open(&target->draft));
    TRY(target->format->write(target));
    return draft_close(&target->draft);
}

void target_close(struct target *target) {
    if (target->series) target->format->abandon(target);
    target->series = nullptr;
    draft_discard(&target->draft);
}

exit_status target_put(void *target, const void *bytes, size_t count) {
    return draft_put(&((struct target *)target)->draft, bytes, count);
}
