#include "tools/polyfat/harness/launch.h"

#include "common/util.h"
#include "tools/polyfat/harness/expression.h"

#include <inttypes.h>
#include <string.h>

enum {
    DEFAULT_BLOCK = 256,
    DEFAULT_SIDE = 16,
    LARGEST_BLOCK = 1024
};

/* Commas may separate the sides of one shape, but they look like a list of sizes to try. So they get a
 * warning, and an error in --threads or where the block would be too large. */
pfat_status check_launch_options(invocation *call) {
    static const char *const options[] = {"grid", "block", "cluster", "threads"};
    if (has_option(call, "grid") && has_option(call, "threads"))
        return usage_error(call, "give --grid or --threads, not both");
    for (size_t i = 0; i < PF_COUNT(options); i++) {
        const char *given = option_value(call, options[i]);
        int64_t sides[3];
        if (!given || !strchr(given, ',') || strchr(given, '(') ||
            !evaluate_dimensions(given, &(pf_words){0}, sides))
            continue;
        const bool is_block = strcmp(options[i], "block") == 0;
        const char *sweep = is_block ? ", or try several with 'polyfat tune --sweep block=A,B'" : "";
        if (strcmp(options[i], "threads") == 0 ||
            (is_block && (double)sides[0] * (double)sides[1] * (double)sides[2] > LARGEST_BLOCK))
            return usage_error(call, "--%s takes one shape, and %s is a list; write X, XxY or XxYxZ%s",
                               options[i], given, sweep);
        warn(call, "--%s %s is one shape, %" PRId64 "x%" PRId64 "x%" PRId64 "; write it so%s", options[i],
             given, sides[0], sides[1], sides[2], sweep);
    }
    return PFAT_OK;
}

static pfat_status read_sides(invocation *call, const char *name, const char *given, const pf_words *names,
                              int64_t sides[3]) {
    if (evaluate_dimensions(given, names, sides))
        return PFAT_OK;
    return usage_error(call, "--%s takes up to three positive numbers, such as 64x32x2, not '%s': %s", name,
                       given, pfat_last_error());
}

static pfat_status read_shape(invocation *call, const char *name, const char *given, const pf_words *names,
                              uint32_t shape[3]) {
    int64_t sides[3] = {0};
    if (given)
        PF_TRY(read_sides(call, name, given, names, sides));
    for (size_t axis = 0; axis < 3; axis++) {
        if (sides[axis] > UINT32_MAX)
            return usage_error(call, "--%s %s has a side past 32 bits", name, given);
        shape[axis] = (uint32_t)sides[axis];
    }
    return PFAT_OK;
}

pfat_status read_block(invocation *call, const char *block, pf_words *names, launch_plan *plan) {
    *plan = (launch_plan){.config = PFAT_SIZED(pfat_launch_config)};
    const uint32_t *sides = plan->config.block;
    PF_TRY(read_shape(call, "block", block, names, plan->config.block));
    for (size_t axis = 0; block && axis < 3; axis++)
        pf_words_add(names, "block.%c=%u", "xyz"[axis], sides[axis]);
    if (block)
        pf_words_add(names, "block=%.0f", (double)sides[0] * sides[1] * sides[2]);
    return pf_words_status(names);
}

pfat_status expression_option(invocation *call, const char *name, const pf_words *names, int64_t max,
                              int64_t *value) {
    const char *given = option_value(call, name);
    if (given && evaluate(given, names, value) != PFAT_OK)
        return usage_error(call, "--%s '%s': %s", name, given, pfat_last_error());
    if (given && (*value < 0 || *value > max))
        return usage_error(call, "--%s takes a whole number from 0 to %" PRId64 ", not '%s'", name, max,
                           given);
    return PFAT_OK;
}

pfat_status read_launch(invocation *call, const pf_words *names, launch_plan *plan) {
    pfat_launch_config *config = &plan->config;
    int64_t shared_bytes = 0;
    PF_TRY(read_shape(call, "grid", option_value(call, "grid"), names, config->grid));
    PF_TRY(read_shape(call, "cluster", option_value(call, "cluster"), names, config->cluster));
    if (has_option(call, "threads"))
        PF_TRY(read_sides(call, "threads", option_value(call, "threads"), names, plan->threads));
    PF_TRY(expression_option(call, "shared", names, UINT32_MAX, &shared_bytes));
    config->shared_bytes = (uint32_t)shared_bytes;
    config->flags = has_option(call, "cooperative") ? PFAT_LAUNCH_COOPERATIVE : 0;
    return PFAT_OK;
}

bool same_launch(const launch_plan *a, const launch_plan *b) {
    bool same = a->config.shared_bytes == b->config.shared_bytes && a->config.flags == b->config.flags;
    for (size_t axis = 0; axis < 3; axis++)
        same &= a->threads[axis] == b->threads[axis] && a->config.grid[axis] == b->config.grid[axis] &&
                a->config.block[axis] == b->config.block[axis] &&
                a->config.cluster[axis] == b->config.cluster[axis];
    return same;
}

static uint32_t at_most(int64_t value, uint32_t limit) {
    return value < limit ? (uint32_t)value : limit;
}

static void default_to(uint32_t shape[3], const uint32_t other[3]) {
    if (shape[0] == 0)
        memcpy(shape, other, 3 * sizeof *shape);
}

/* Unless it is told more, it starts one thread: any more could run past the buffers. */
pfat_launch_config complete_launch(const launch_plan *plan, const pfat_kernel *kernel,
                                   const pfat_kernel_info *info) {
    pfat_launch_config config = plan->config;
    pfat_tuning tuning = PFAT_SIZED(pfat_tuning);
    if (pfat_kernel_tuning(kernel, &tuning) == PFAT_OK) {
        default_to(config.block, tuning.block);
        default_to(config.cluster, tuning.cluster);
        if (plan->threads[0] == 0)
            default_to(config.grid, tuning.grid);
        config.shared_bytes = config.shared_bytes ? config.shared_bytes : tuning.shared_bytes;
        config.flags |= tuning.launch_flags;
    }
    default_to(config.block, info->signature->required_block);

    const int64_t *threads = plan->threads[0] ? plan->threads : (const int64_t[]){1, 1, 1};
    const uint32_t usual = at_most(info->max_block_threads, DEFAULT_BLOCK);
    const uint32_t width = at_most(threads[0], threads[1] > 1 ? at_most(usual, DEFAULT_SIDE) : usual);
    default_to(config.block, (uint32_t[]){width, at_most(threads[1], width ? usual / width : 0), 1});
    uint32_t cover[3];
    for (size_t axis = 0; axis < 3; axis++)
        cover[axis] = pfat_cover((uint64_t)threads[axis], config.block[axis]).grid[0];
    default_to(config.grid, cover);
    return config;
}
