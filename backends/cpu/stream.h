/* A stream is a queue of commands, and a thread that runs them. */
#ifndef POLYFAT_BACKENDS_CPU_STREAM_H
#define POLYFAT_BACKENDS_CPU_STREAM_H

#include "backends/cpu/device.h"
#include "common/util.h"

/* The first member of each kind of command, which is one allocation. A graph runs its commands many times,
 * perhaps in several streams at once, so running does not change one. Neither function is called with the
 * lock held. */
typedef struct pf_cpu_command {
    STAILQ_ENTRY(pf_cpu_command) link;
    void (*run)(pf_cpu_device *device, const struct pf_cpu_command *command); /* may be NULL */
    void (*release)(struct pf_cpu_command *command); /* of what it holds; may be NULL */
} pf_cpu_command;

typedef STAILQ_HEAD(pf_cpu_commands, pf_cpu_command) pf_cpu_commands;

/* Its commands are in the order in which they were captured, which honours every wait between its streams. */
typedef struct pf_cpu_graph {
    pf_refs refs;
    uint64_t capture; /* its number */
    pf_cpu_commands commands;
} pf_cpu_graph;

typedef struct pf_cpu_stream {
    LIST_ENTRY(pf_cpu_stream) link;
    pf_cpu_device *device;
    pf_cpu_commands queue;
    uint64_t submitted;
    uint64_t finished;
    uint64_t due;            /* what was submitted when the device was last synchronised */
    uint64_t awaited;        /* the lowest count of finished commands that someone waits for, or zero */
    pf_cpu_graph *capturing; /* where commands go instead of the queue */
    pthread_cond_t work;
    pthread_t thread;
    bool started;
    bool closing;
} pf_cpu_stream;

/* Takes the command, even when it fails. */
pfat_status pf_cpu_submit(pf_cpu_stream *stream, pf_cpu_command *command);

/* Once the device is lost, no command runs. */
void pf_cpu_run_command(pf_cpu_device *device, const pf_cpu_command *command);
void pf_cpu_free_command(pf_cpu_command *command);

#endif
