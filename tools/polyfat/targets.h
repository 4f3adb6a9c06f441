/* Lists of targets, and devices that are described by --for rather than present. */
#ifndef POLYFAT_TOOLS_TARGETS_H
#define POLYFAT_TOOLS_TARGETS_H

#include "tools/polyfat/command.h"

#include <polyfat/fatbin.h>

#define OPTION_FOR(is_required)                                                                              \
    {.name = "for",                                                                                          \
     .value = "TARGET",                                                                                      \
     .help = "a device, such as sm_89, rtx4090 or gfx90a:xnack-; may repeat",                                \
     .required = (is_required)}
#define OPTION_DRIVER                                                                                        \
    {.name = "driver", .value = "VERSION", .help = "its CUDA or ROCm version (default: the newest)"}

enum {
    MAX_TARGETS = 64
};

/* In their usual spelling, and each once. */
typedef struct target_list {
    char names[MAX_TARGETS][PFAT_TARGET_SIZE];
    size_t count;
    uint32_t driver_version;
} target_list;

/* The values of an option that may repeat, and may hold several with commas between. With `also_operands`,
 * the operands after the first count too, as in "prune FILE --for sm_80 sm_90". Also reads --driver. */
pfat_status read_targets(invocation *call, const char *option, bool also_operands, target_list *targets);

/* The same for --for, whose targets must be ones that a device can have. */
pfat_status read_described_devices(invocation *call, const pfat_fatbin *fatbin, bool also_operands,
                                   target_list *targets);

/* A described device, with the compilers that come with its driver. It borrows the list's string. */
pfat_profile described_profile(const target_list *targets, size_t index);
pfat_profile driver_profile(const char *target, uint32_t version);

/* The PFAT_COMPILER_* bits of polyfat-lower. */
uint32_t lowering_compilers(void);

#endif
