#include "tools/polyfat/targets.h"

#include "common/host_target.h"
#include "fatbin/select/compilers.h"
#include "tools/polyfat/values.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

enum {
    FIRST_HIP_WITH_LINKER = 6040,
    LARGEST_VERSION_PART = 99
};

static pfat_status add_targets(invocation *call, const char *text, target_list *targets);

static pfat_status add_target(invocation *call, const char *text, size_t length, target_list *targets) {
    char spelling[2 * PFAT_TARGET_SIZE];
    char name[PFAT_TARGET_SIZE];
    snprintf(spelling, sizeof spelling, "%.*s", (int)length, text);
    if (strcasecmp(spelling, "cpu") == 0)
        return add_targets(call, PF_CPU_TARGETS(","), targets);
    PF_TRY(parse_target(call, spelling, name));
    for (size_t i = 0; i < targets->count; i++)
        if (strcmp(targets->names[i], name) == 0)
            return PFAT_OK;
    if (targets->count == MAX_TARGETS)
        return usage_error(call, "there are more than %d targets", MAX_TARGETS);
    memcpy(targets->names[targets->count++], name, sizeof name);
    return PFAT_OK;
}

static pfat_status add_targets(invocation *call, const char *text, target_list *targets) {
    for (const char *comma = strchr(text, ','); comma; text = comma + 1, comma = strchr(text, ','))
        PF_TRY(add_target(call, text, (size_t)(comma - text), targets));
    return add_target(call, text, strlen(text), targets);
}

/* "12", "12.6" or "6.4.3", whose last part makes no difference. */
static bool parse_version(const char *text, uint32_t *out_version) {
    uint64_t parts[3] = {0};
    for (size_t i = 0; i < 3; i++, text++) {
        if (!take_number(&text, &parts[i]))
            return false;
        if (*text != '.')
            break;
    }
    *out_version = (uint32_t)((1000 * parts[0]) + (10 * parts[1]));
    return !*text && text[-1] != '.' && parts[0] > 0 && parts[0] <= LARGEST_VERSION_PART &&
           parts[1] <= LARGEST_VERSION_PART;
}

pfat_status read_targets(invocation *call, const char *option, bool also_operands, target_list *targets) {
    *targets = (target_list){0};
    size_t operands = 0;
    for (const argument *given = call->arguments; given < call->arguments + call->count; given++)
        if (is_option(given, option) || (also_operands && !given->option && operands++ > 0))
            PF_TRY(add_targets(call, given->value, targets));

    const char *driver = option_value(call, "driver");
    if (driver && targets->count == 0)
        return usage_error(call, "--driver describes the device of --for, which is missing");
    if (driver && !parse_version(driver, &targets->driver_version))
        return usage_error(call, "--driver takes a CUDA or ROCm version, such as 12.6, not '%s'", driver);
    return PFAT_OK;
}

pfat_profile driver_profile(const char *target, uint32_t version) {
    pfat_profile profile = {.struct_size = sizeof profile, .target = target, .driver_version = version};
    for (size_t i = 0; i < PF_COMPILER_COUNT; i++)
        profile.compilers |= pf_compiler_list[i].driver ? pf_compiler_list[i].id : 0;
    profile.compilers &= ~(uint32_t)PFAT_COMPILER_POCL; /* PoCL is installed apart from the cpu driver */
    if (version && version < FIRST_HIP_WITH_LINKER)
        profile.compilers &= ~(uint32_t)PFAT_COMPILER_HIP_LINK;
    return profile;
}

pfat_profile described_profile(const target_list *targets, size_t index) {
    return driver_profile(targets->names[index], targets->driver_version);
}

uint32_t lowering_compilers(void) {
    uint32_t compilers = 0;
    for (size_t i = 0; i < PF_COMPILER_COUNT; i++)
        if (!pf_compiler_list[i].driver && pf_compiler_list[i].takes & 1U << PF_TARGET_SPIRV64)
            compilers |= pf_compiler_list[i].id;
    return compilers;
}

pfat_status read_described_devices(invocation *call, const pfat_fatbin *fatbin, bool also_operands,
                                   target_list *targets) {
    PF_TRY(read_targets(call, "for", also_operands, targets));
    /* Selection refuses a target that no device has. Asking it now keeps a report from stopping half-way. */
    for (size_t i = 0; i < targets->count && pfat_fatbin_unit_count(fatbin) > 0; i++) {
        const pfat_profile profile = described_profile(targets, i);
        pfat_selection *selection = NULL;
        const pfat_status status = pfat_fatbin_select(fatbin, 0, &profile, &selection);
        pfat_selection_release(selection);
        call->misused |= status == PFAT_ERROR_INVALID_ARGUMENT;
        PF_TRY(status);
    }
    return PFAT_OK;
}
