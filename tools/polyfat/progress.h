/* A progress bar on stderr. It appears only on a terminal, and only once the work has taken a moment. */
#ifndef POLYFAT_TOOLS_PROGRESS_H
#define POLYFAT_TOOLS_PROGRESS_H

#include "tools/polyfat/command.h"

typedef struct progress_bar {
    const char *activity;
    uint64_t start_ns;
    uint64_t next_draw_ns;
    bool enabled;
    bool visible;
} progress_bar;

/* `activity` is a word such as "Packing". */
progress_bar progress_start(const invocation *call, const char *activity);

/* A pfat_progress_callback, whose context is the bar. */
void progress_update(void *bar, uint64_t done, uint64_t total);

/* Wipes the bar, so that other output can follow. The next update draws it again. */
void progress_clear(progress_bar *bar);

#endif
