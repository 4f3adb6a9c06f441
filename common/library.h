/* Opening vendors' libraries. They are never unloaded: their threads and exit handlers outlive any caller. */
#ifndef POLYFAT_COMMON_LIBRARY_H
#define POLYFAT_COMMON_LIBRARY_H

#include "common/buffer.h"

/* Opens a soname or a path. On failure gives NULL, and adds a line with the reason to `attempts`. */
void *pf_library_open(const char *name, pf_buffer *attempts);

/* Gives a library that the process has already loaded, or NULL. */
void *pf_library_loaded(const char *name);

/* Whether the file name in this path or soname starts with `prefix`. */
bool pf_library_is_named(const char *path, const char *prefix);

/* Gives the first library in the process whose file name starts with `prefix`, or NULL. */
void *pf_library_loaded_like(const char *prefix);

/* Stores a symbol's address, or NULL, in the function pointer at `slot`. Says whether it exists. */
bool pf_library_bind(void *library, const char *symbol, void *slot);

/* The file that a library came from. Never NULL. */
const char *pf_library_path(void *library);

/* Whether a read-only segment of the library has this text. Segments over 64 MiB are passed over. */
bool pf_library_has_text(void *library, const char *text);

/* Text that names the build of a loaded library, and is the same for every copy of it. */
enum {
    PF_BUILD_ID_SIZE = 96
};
void pf_library_build(void *library, char out_build[PF_BUILD_ID_SIZE]);

/* Counts the threads inside a library that keeps locks of its own. A child that was forked while one was
 * inside would wait for those locks for ever, so it is refused. Declare it static. */
typedef _Atomic uint64_t pf_library_guard;
pfat_status pf_library_enter(pf_library_guard *guard, const char *name);
void pf_library_leave(pf_library_guard *guard);

#endif
