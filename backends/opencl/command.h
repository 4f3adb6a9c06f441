/* The work that a stream can do. Each piece is a value, which is either enqueued or kept in a graph. */
#ifndef POLYFAT_BACKENDS_OPENCL_COMMAND_H
#define POLYFAT_BACKENDS_OPENCL_COMMAND_H

#include "backends/opencl/stream.h"

typedef struct pf_cl_copy {
    pf_copy_kind kind;
    pfat_ptr to, from;
    size_t to_pitch, from_pitch;
    size_t row_bytes, rows;
} pf_cl_copy;

typedef struct pf_cl_fill {
    pfat_ptr to;
    uint32_t value;
    size_t width, count;
} pf_cl_fill;

typedef struct pf_cl_callback {
    void (*function)(void *user);
    void *user;
} pf_cl_callback;

typedef struct pf_cl_command {
    enum {
        PF_CL_LAUNCH,
        PF_CL_COPY,
        PF_CL_FILL,
        PF_CL_CALLBACK
    } type;
    pf_cl_kernel *kernel;
    union {
        pf_launch launch;
        pf_cl_copy copy;
        pf_cl_fill fill;
        pf_cl_callback callback;
    };
} pf_cl_command;

/* ---- command.c ---- */

pfat_status pf_cl_launch(void *handle, void *kernel, void *queue, const pf_launch *launch);
pfat_status pf_cl_copy_1d(void *handle, void *queue, pf_copy_kind kind, pfat_ptr to, pfat_ptr from,
                          size_t size);
pfat_status pf_cl_copy_2d(void *handle, void *queue, pf_copy_kind kind, pfat_ptr to, size_t to_pitch,
                          pfat_ptr from, size_t from_pitch, size_t row_bytes, size_t rows);
pfat_status pf_cl_fill_memory(void *handle, void *queue, pfat_ptr to, uint32_t value, size_t width,
                              size_t count);
pfat_status pf_cl_stream_callback(void *handle, void *queue, void (*function)(void *), void *user);

/* Enqueues the commands, or records them if the stream is being captured. */
pfat_status pf_cl_submit(pf_cl_device *device, const void *queue, const pf_cl_command *commands,
                         size_t count);

/* ---- graph.c ---- */

pfat_status pf_cl_capture_begin(void *handle, void *queue);
pfat_status pf_cl_capture_end(void *handle, void *queue, void **out_graph);
bool pf_cl_is_capturing(void *handle, void *queue);
pfat_status pf_cl_graph_launch(void *handle, void *graph, void *queue);
void pf_cl_graph_destroy(void *handle, void *graph); /* takes NULL too */

/* Keeps a copy of the command, with its arguments. */
pfat_status pf_cl_graph_append(pf_cl_graph *graph, const pf_cl_command *command);

#endif
