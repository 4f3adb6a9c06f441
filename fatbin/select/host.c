/* The rules for CPUs. */
#include "common/host_abi.h"
#include "common/host_target.h"
#include "fatbin/select/select.h"

static void judge_image(const pf_case *judged) {
    const pf_host_target *image = pf_host_target_find(judged->image.processor);
    const pf_host_target *device = pf_host_target_find(judged->device.processor);
    if (judged->facts->version > PF_HOST_VERSION) {
        pf_reject(judged, "it is a host image of version %u, and this release runs %d; upgrade polyfat",
                  judged->facts->version, PF_HOST_VERSION);
    } else if (image->needs & ~device->needs) {
        pf_reject(judged, "it needs %s, and this is %s", image->in_words, device->name);
    } else {
        pf_accept(judged, PF_TIER_NATIVE, "native code for %s", image->in_words);
        judged->verdict->merit = (uint64_t)(image - pf_host_targets);
    }
}

static void judge_spirv(const pf_case *judged) {
    const uint32_t chain = pf_chain_for(judged, judged->profile->compilers);
    if (!chain) {
        pf_reject_for_compiler(judged, "portable SPIR-V needs polyfat-lower to reach the CPU; install it, or "
                                       "build with --for cpu");
        return;
    }
    pf_accept(judged, PF_TIER_PORTABLE, "portable SPIR-V, compiled by %s", pf_chain_end(chain)->title);
    judged->verdict->choice.compilers = chain;
    pf_target_format(&judged->device, judged->verdict->build_target);
}

bool pf_judge_for_host(const pf_case *judged) {
    if (judged->image.class == PF_TARGET_HOST)
        judge_image(judged);
    else if (judged->image.class == PF_TARGET_SPIRV64)
        judge_spirv(judged);
    else
        return false;
    return true;
}
