#include "tools/polyfat/progress.h"

#include "common/util.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    FIRST_DRAW_NS = 250000000,
    REDRAW_NS = 80000000,
    WIDEST_BAR = 40,
    TEXT_COLUMNS = 36 /* all that is beside the bar */
};

progress_bar progress_start(const invocation *call, const char *activity) {
    const char *terminal = getenv("TERM");
    const bool dumb = terminal && strcmp(terminal, "dumb") == 0;
    const uint64_t now = pf_now_ns();
    return (progress_bar){.activity = activity,
                          .start_ns = now,
                          .next_draw_ns = now + FIRST_DRAW_NS,
                          .enabled = isatty(STDERR_FILENO) && !dumb && !has_option(call, "quiet")};
}

/* A line that wraps could not be drawn over. */
static int bar_width(void) {
    struct winsize window = {0};
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) != 0 || window.ws_col == 0)
        return WIDEST_BAR;
    const int room = window.ws_col > TEXT_COLUMNS ? window.ws_col - TEXT_COLUMNS : 0;
    return room < WIDEST_BAR ? room : WIDEST_BAR;
}

void progress_update(void *bar, uint64_t done, uint64_t total) {
    progress_bar *self = bar;
    const uint64_t now = pf_now_ns();
    if (!self->enabled || now < self->next_draw_ns || total == 0)
        return;
    self->next_draw_ns = now + REDRAW_NS;
    self->visible = true;

    const double fraction = (double)done / (double)total;
    const int width = bar_width();
    char cells[WIDEST_BAR + 1] = "";
    for (int i = 0; i < width; i++)
        cells[i] = i < (int)(fraction * width) ? '#' : '.';
    const unsigned seconds = (unsigned)((now - self->start_ns) / 1000000000U);
    (void)fprintf(stderr, "\r%s [%s] %3d%%  %u:%02u\033[K", self->activity, cells, (int)(fraction * 100),
                  seconds / 60, seconds % 60);
}

void progress_clear(progress_bar *bar) {
    if (bar->visible)
        (void)fputs("\r\033[K", stderr);
    bar->visible = false;
}
