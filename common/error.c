#include "common/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A plain array needs no destructor, which a plugin could not leave behind when it is unloaded. */
static _Thread_local char message[PF_MESSAGE_SIZE];

/* The remedy comes last, so a message that is too long loses its middle. */
static void keep_ending(char text[PF_MESSAGE_SIZE], const char *format, va_list args) {
    static const char gap[] = "\n[...]\n";
    enum {
        ENDING_SIZE = PF_MESSAGE_SIZE / 4
    };
    char *whole = NULL;
    const int length = vasprintf(&whole, format, args);
    if (length < 0)
        return;
    char *ending = text + PF_MESSAGE_SIZE - ENDING_SIZE;
    memcpy(ending - (sizeof gap - 1), gap, sizeof gap - 1);
    memcpy(ending, whole + length + 1 - ENDING_SIZE, ENDING_SIZE);
    free(whole);
}

pfat_status pfat_set_error(pfat_status status, const char *format, ...) {
    char text[PF_MESSAGE_SIZE] = ""; /* the arguments may point into `message` */
    va_list args;
    va_start(args, format);
    const int length = format ? vsnprintf(text, sizeof text, format, args) : 0;
    va_end(args);
    if (length >= PF_MESSAGE_SIZE) {
        va_start(args, format);
        keep_ending(text, format, args);
        va_end(args);
    }
    memcpy(message, text, strlen(text) + 1);
    return status;
}

const char *pfat_last_error(void) {
    return message;
}

static void set_with_prefix(const char *rest, const char *format, va_list args) {
    char prefix[PF_MESSAGE_SIZE];
    (void)vsnprintf(prefix, sizeof prefix, format, args);
    pfat_set_error(PFAT_OK, "%s: %s", prefix, rest);
}

void pf_add_context(const char *format, ...) {
    va_list args;
    va_start(args, format);
    set_with_prefix(message, format, args);
    va_end(args);
}

void pf_set_errno_message(const char *format, ...) {
    char scratch[128];
    const int error = errno;
    va_list args;
    va_start(args, format);
    set_with_prefix(strerror_r(error, scratch, sizeof scratch), format, args);
    va_end(args);
    errno = error;
}

void pf_save_error(pf_saved_error *saved) {
    memcpy(saved->message, message, strlen(message) + 1);
}

void pf_restore_error(const pf_saved_error *saved) {
    memcpy(message, saved->message, strlen(saved->message) + 1);
}
