/* A child process that runs kernels, so that one that crashes or hangs does not take the command with it. A
 * driver does not survive a fork, so the command must have opened none. There is one worker at a time. */
#ifndef POLYFAT_TOOLS_HARNESS_WORKER_H
#define POLYFAT_TOOLS_HARNESS_WORKER_H

#include "tools/polyfat/command.h"

#include <polyfat.h>

#include <sys/types.h>

typedef struct worker {
    invocation *call;
    double timeout_s; /* for one launch; zero for none */
    bool timed_out;   /* why the latest worker_receive failed */
    pid_t child;      /* zero if there is none */
    int channel;
} worker;

/* If it fails, the command gets its status and message from the next worker_receive. */
typedef pfat_status worker_task(worker *self, pfat_runtime *runtime, void *context);

/* The task sees the command's memory as it is now. With --in-process it runs to its end here instead. Stop
 * the worker even if this fails. */
pfat_status worker_start(worker *self, worker_task *task, void *context);

/* Gives the bytes of the next worker_send. A crash, or a launch past the time limit, is
 * PFAT_ERROR_DEVICE_LOST. */
pfat_status worker_receive(worker *self, pf_buffer *out);

/* The same for a struct, which is left alone if it fails. */
pfat_status worker_receive_struct(worker *self, void *out, size_t size);

/* Kills it if it still runs, and waits until it is gone. */
void worker_stop(worker *self);

/* ---- Within a task ---- */

pfat_status worker_send(worker *self, const void *bytes, size_t size);

/* Makes a worker_receive fail with this status and the present message. Gives the status. */
pfat_status worker_send_failure(worker *self, pfat_status status);

/* Starts the time limit afresh, and ends it. Outside a worker they do nothing. */
void watch_launch(void);
void end_watch(void);

#endif
