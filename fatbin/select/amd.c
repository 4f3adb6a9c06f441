/* Which code objects and SPIR-V run on an AMD GPU. */
#include "common/prefix.h"
#include "fatbin/amd_processors.h"
#include "fatbin/select/select.h"

#include <string.h>

/* The first versions of HIP that load these. */
enum {
    HIP_WITH_VERSION_6 = 6030,
    HIP_WITH_GENERIC_TARGETS = 6040
};

/* A real device always says how its features are set. One that is only described may leave them out, and is
 * taken to have the settings that GPUs ship with. gfx125x cannot turn xnack off, so it never mentions it. */
static pf_target with_usual_features(pf_target device) {
    if (device.xnack == PF_FEATURE_ANY)
        device.xnack = pf_starts_with(device.processor, "gfx125") ? PF_FEATURE_ON : PF_FEATURE_OFF;
    if (device.sramecc == PF_FEATURE_ANY)
        device.sramecc = PF_FEATURE_ON;
    return device;
}

static bool check_feature(const pf_case *judged, const char *name, pf_feature code, pf_feature device,
                          pf_feature as_given) {
    static const char *const states[] = {[PF_FEATURE_OFF] = "off", [PF_FEATURE_ON] = "on"};
    if (code == PF_FEATURE_ANY || code == device)
        return true;
    pf_reject(judged, "it needs %s %s, and the GPU %s it %s; add %s:%s%c, or %s with no %s setting", name,
              states[code], as_given == PF_FEATURE_ANY ? "is assumed to have" : "has", states[device],
              judged->image.processor, name, device == PF_FEATURE_ON ? '+' : '-', judged->image.processor,
              name);
    return false;
}

static bool check_processor(const pf_case *judged) {
    const char *code = judged->image.processor;
    const char *device = judged->device.processor;
    const pf_amd_processor *known = pf_amd_processor_named(device);
    const char *generic = known && known->generic ? known->generic : "";
    if (strcmp(code, device) == 0 || strcmp(code, generic) == 0)
        return true;
    pf_reject(judged, "%s code %s %s; add %s%s%s", code,
              pf_target_is_generic(&judged->image) ? "does not cover"
                                                   : "runs only on that processor, and this is",
              device, device, *generic ? " or " : "", generic);
    return false;
}

static bool check_runtime(const pf_case *judged, bool generic) {
    const uint32_t hip = judged->profile->driver_version;
    const uint32_t version = judged->facts->version;
    const uint32_t needed = generic ? HIP_WITH_GENERIC_TARGETS : version >= 6 ? HIP_WITH_VERSION_6 : 0;
    if (version < 3)
        pf_reject(judged, "code object version %u is too old to describe its kernels; build it again",
                  version);
    else if (generic && judged->facts->generic_version < 1)
        pf_reject(judged, "its generic version is 0, and ROCm takes only 1 and later; build it again");
    else if (hip && hip < needed)
        pf_reject(judged,
                  "%s needs ROCm %s, and this is %s; upgrade ROCm, or add %s built with "
                  "-mcode-object-version=5",
                  generic ? "generic code" : "a code object of version 6 or later",
                  pf_version_text_of(needed).text, pf_version_text_of(hip).text, judged->device.processor);
    else
        return true;
    return false;
}

static void judge_code_object(const pf_case *judged) {
    const pf_target *code = &judged->image;
    const pf_target device = with_usual_features(judged->device);
    const bool generic = pf_target_is_generic(code);
    if (!check_processor(judged) ||
        !check_feature(judged, "xnack", code->xnack, device.xnack, judged->device.xnack) ||
        !check_feature(judged, "sramecc", code->sramecc, device.sramecc, judged->device.sramecc) ||
        !check_runtime(judged, generic))
        return;
    if (generic)
        pf_accept(judged, PF_TIER_GENERIC, "generic code for the family of %s", device.processor);
    else
        pf_accept(judged, PF_TIER_NATIVE, "native code for this GPU");
    judged->verdict->merit = (uint64_t)(code->xnack != PF_FEATURE_ANY) + (code->sramecc != PF_FEATURE_ANY);
}

static void judge_spirv(const pf_case *judged) {
    const bool portable = judged->image.class == PF_TARGET_SPIRV64;
    const uint32_t chain = pf_chain_for(judged, judged->profile->compilers);
    if (!chain) {
        pf_reject_for_compiler(
            judged, "%s; install it, or add %s",
            portable ? "portable SPIR-V needs the polyfat-lower program to run on an AMD GPU"
                     : "amdgcnspirv needs the hipLink compiler of ROCm 6.4 or later, built with SPIR-V",
            judged->device.processor);
        return;
    }
    pf_accept(judged, portable ? PF_TIER_PORTABLE : PF_TIER_VENDOR_IR, "%s SPIR-V, compiled for %s by %s",
              portable ? "portable" : "AMD's", judged->device_name, pf_chain_end(chain)->title);
    judged->verdict->choice.compilers = chain;
    pf_target_format(&judged->device, judged->verdict->build_target);
}

bool pf_judge_for_amd(const pf_case *judged) {
    if (judged->image.class == PF_TARGET_GFX)
        judge_code_object(judged);
    else if (judged->image.class == PF_TARGET_AMDGCNSPIRV || judged->image.class == PF_TARGET_SPIRV64)
        judge_spirv(judged);
    else
        return false;
    return true;
}
