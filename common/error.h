/* Setting this thread's message. A message gives the cause, then the remedy, and has no final newline. */
#ifndef POLYFAT_COMMON_ERROR_H
#define POLYFAT_COMMON_ERROR_H

#include <polyfat/base.h>

#define PF_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* The longest message, with its NUL. A longer one keeps its start and its end. */
enum {
    PF_MESSAGE_SIZE = 4096
};

/* Sets the message and gives `status`. A macro, so that static analysis sees which status is returned. */
#define pf_fail(status, ...) (pfat_set_error(PFAT_OK, __VA_ARGS__), (pfat_status)(status))

#define pf_out_of_memory() pf_fail(PFAT_ERROR_OUT_OF_MEMORY, "out of host memory")

/* Puts "<context>: " before the message of a failure on its way up, and gives `status`. */
#define pf_fail_within(status, ...) (pf_add_context(__VA_ARGS__), (pfat_status)(status))
void pf_add_context(const char *format, ...) PF_PRINTF(1);

/* Fails with "<what>: <errno's text>", as PFAT_ERROR_IO. */
#define pf_fail_errno(...) (pf_set_errno_message(__VA_ARGS__), PFAT_ERROR_IO)
void pf_set_errno_message(const char *format, ...) PF_PRINTF(1);

/* Returns from the calling function if `call` fails. */
#define PF_TRY(call)                                                                                         \
    do {                                                                                                     \
        const pfat_status tried_ = (call);                                                                   \
        if (tried_ != PFAT_OK)                                                                               \
            return tried_;                                                                                   \
    } while (0)

/* Returns from a public function whose pointer argument is NULL. */
#define PF_REQUIRE(pointer)                                                                                  \
    do {                                                                                                     \
        if (!(pointer))                                                                                      \
            return pf_fail(PFAT_ERROR_INVALID_ARGUMENT, "%s: %s is NULL", __func__, #pointer);               \
    } while (0)

/* Keeps the message across clean-up that may fail too. */
typedef struct pf_saved_error {
    char message[PF_MESSAGE_SIZE];
} pf_saved_error;

void pf_save_error(pf_saved_error *saved);
void pf_restore_error(const pf_saved_error *saved);

#endif
