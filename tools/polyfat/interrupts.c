#include "tools/polyfat/interrupts.h"

#include "common/program.h"
#include "common/util.h"

#include <signal.h>

static volatile sig_atomic_t deferred_signal;

void handle_interrupts(void (*handler)(int)) {
    static const int interrupts[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < PF_COUNT(interrupts); i++)
        if (signal(interrupts[i], handler) == SIG_IGN)
            (void)signal(interrupts[i], SIG_IGN);
}

static void defer_signal(int number) {
    deferred_signal = number;
    /* NOLINTNEXTLINE(bugprone-signal-handler,cert-msc54-cpp,cert-sig30-c): it only sets a flag */
    pf_programs_cancel();
}

void defer_interrupts(void) {
    handle_interrupts(defer_signal);
}

void resume_interrupts(void) {
    handle_interrupts(SIG_DFL);
    if (deferred_signal)
        (void)raise(deferred_signal);
}
