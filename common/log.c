#include "common/log.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

const char *pf_log_level_name(pfat_log_level level) {
    static const char *const names[] = {"default", "off", "error", "warning", "info", "debug"};
    return names[level];
}

void pf_log(const pfat_runtime_options *settings, pfat_log_level level, const char *format, ...) {
    if (level > settings->log_level)
        return;
    const int saved_errno = errno;
    char text[PF_MESSAGE_SIZE];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(text, sizeof text, format, args);
    va_end(args);
    if (settings->log)
        settings->log(settings->user, level, text);
    else
        (void)fprintf(stderr, "polyfat: %s: %s\n", pf_log_level_name(level), text);
    errno = saved_errno;
}
