/* The shape of a launch, from options that may name macros and the block. */
#ifndef POLYFAT_TOOLS_HARNESS_LAUNCH_H
#define POLYFAT_TOOLS_HARNESS_LAUNCH_H

#include "tools/polyfat/command.h"

#include <polyfat.h>

#define LAUNCH_OPTIONS                                                                                       \
    {.name = "threads", .value = "X[xY[xZ]]", .help = "a grid that covers these threads (default: 1)"},      \
        {.name = "grid", .value = "X[xY[xZ]]", .help = "the grid, in blocks"},                               \
        {.name = "block",                                                                                    \
         .value = "X[xY[xZ]]",                                                                               \
         .help = "the block (default: the kernel's own, or up to 256)"},                                     \
        {.name = "cluster", .value = "X[xY[xZ]]", .help = "the cluster, in blocks"},                         \
        {.name = "shared", .value = "BYTES", .help = "dynamic shared memory"},                               \
        {.name = "cooperative", .help = "keep all blocks resident at once"}

typedef struct launch_plan {
    pfat_launch_config config; /* a block or grid of zero is worked out for each kernel */
    int64_t threads[3];        /* what such a grid covers; zeros if nothing was said */
} launch_plan;

/* Refuses options that conflict, and commas that look like a list of sizes to try. */
pfat_status check_launch_options(invocation *call);

/* Evaluates the block, unless it is NULL, and adds block, block.x, block.y and block.z to the names. */
pfat_status read_block(invocation *call, const char *block, pf_words *names, launch_plan *plan);

/* The rest, after read_block. */
pfat_status read_launch(invocation *call, const pf_words *names, launch_plan *plan);

bool same_launch(const launch_plan *a, const launch_plan *b);

/* An option whose value is an expression from 0 to `max`. If it is absent, the result is left alone. */
pfat_status expression_option(invocation *call, const char *name, const pf_words *names, int64_t max,
                              int64_t *value);

/* What was not said comes from the kernel: from its tuning, or the block that it requires. */
pfat_launch_config complete_launch(const launch_plan *plan, const pfat_kernel *kernel,
                                   const pfat_kernel_info *info);

#endif
