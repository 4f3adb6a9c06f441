/* A trial's memory on the device: each buffer between guards, and what the timed runs need. */
#ifndef POLYFAT_TOOLS_HARNESS_BUFFERS_H
#define POLYFAT_TOOLS_HARNESS_BUFFERS_H

#include "tools/polyfat/harness/kernel_args.h"

typedef struct device_buffer {
    pfat_ptr allocation;
    pfat_ptr address;
    pfat_ptr original; /* a copy of the first contents, if it is to be restored */
    pf_buffer guards;  /* what lies before it, then what lies after it */
} device_buffer;

typedef struct device_buffers {
    const kernel_args *args;
    pfat_stream *stream;
    size_t guard_bytes;   /* on each side */
    device_buffer *items; /* one for each argument, as are the values */
    pfat_arg *values;
    pfat_ptr filler; /* written to push all else out of L2 */
    size_t filler_bytes;
} device_buffers;

/* Allocates and fills them, and sets the values for a launch. Free them even if it fails. */
pfat_status upload_buffers(device_buffers *self);
void free_buffers(device_buffers *self);

/* PFAT_ERROR_CORRUPT if something has written to a guard. */
pfat_status check_guards(const device_buffers *self);

/* Each gives reset_buffers more to do: restore a buffer's first contents, and leave the L2 cache cold. */
pfat_status restore_on_reset(device_buffers *self, size_t position);
pfat_status flush_on_reset(device_buffers *self);
pfat_status reset_buffers(const device_buffers *self);

#endif
