/* Which cubins and PTX run on an NVIDIA GPU, and which compiler takes the PTX. */
#include "common/util.h"
#include "fatbin/select/select.h"

#include <stdio.h>

typedef struct release {
    uint32_t cuda;
    uint32_t ptx; /* the newest that it compiles */
    uint32_t driver;
} release;

/* From the release history in NVIDIA's PTX ISA manual. */
static const release releases[] = {
    {10020, 6050, 440}, {11000, 7000, 445}, {11010, 7010, 455}, {11020, 7020, 460}, {11030, 7030, 465},
    {11040, 7040, 470}, {11050, 7050, 495}, {11060, 7060, 510}, {11070, 7070, 515}, {11080, 7080, 520},
    {12000, 8000, 525}, {12010, 8010, 530}, {12020, 8020, 535}, {12030, 8030, 545}, {12040, 8040, 550},
    {12050, 8050, 555}, {12060, 8050, 560}, {12070, 8060, 565}, {12080, 8070, 570}, {12090, 8080, 575},
    {13000, 9000, 580}, {13010, 9010, 590}, {13020, 9020, 595}, {13030, 9030, 610}, {13040, 9040, 615},
};

static const release *const newest_release = &releases[PF_COUNT(releases) - 1];

/* A release past the table is given the benefit of the doubt: if it refuses, the next image is tried. */
static uint32_t newest_ptx(uint32_t cuda) {
    if (cuda == 0 || cuda > newest_release->cuda)
        return UINT32_MAX;
    uint32_t ptx = 0;
    for (size_t i = 0; i < PF_COUNT(releases) && releases[i].cuda <= cuda; i++)
        ptx = releases[i].ptx;
    return ptx;
}

/* Whether a release of CUDA can build for a GPU. */
static bool knows_gpu(uint32_t cuda, uint32_t sm) {
    static const struct {
        uint32_t sm;
        uint32_t since;
    } first_releases[] = {{88, 13000},  {100, 12080}, {101, 12080}, {103, 12090},
                          {107, 13040}, {110, 13000}, {120, 12080}, {121, 12090}};
    if (cuda >= 13000 && (sm < 75 || sm == 101))
        return false;
    for (size_t i = 0; cuda && i < PF_COUNT(first_releases); i++)
        if (first_releases[i].sm == sm)
            return cuda >= first_releases[i].since;
    return true;
}

/* CUDA 13 renamed sm_101 to sm_110. It is one chip, outside the 10.x family. */
static uint32_t chip_of(uint32_t sm) {
    return sm == 101 ? 110 : sm;
}

static bool is_tegra(uint32_t chip) {
    return chip == 32 || chip == 53 || chip == 62 || chip == 72 || chip == 87 || chip == 110;
}

static uint64_t nearness(const pf_target *image) {
    const uint32_t sm = image->suffix || image->class == PF_TARGET_SM ? chip_of(image->sm) : image->sm;
    return 4 * sm + (image->suffix == 'a' ? 2 : image->suffix == 'f');
}

/* The rules for cubins, and for PTX with a suffix. Rejects the image if they fail. */
static bool check_family(const pf_case *judged) {
    const uint32_t code = chip_of(judged->image.sm);
    const uint32_t device = chip_of(judged->device.sm);
    const uint32_t sm = judged->device.sm;
    const char *renamed = device != sm ? ", which CUDA 13 renamed 11.0" : "";
    if (judged->image.suffix == 'a' && code != device)
        pf_reject(judged,
                  "%s code runs only on compute capability %u.%u, and this is %u.%u; add sm_%u, or PTX "
                  "with no suffix",
                  judged->facts->target, code / 10, code % 10, sm / 10, sm % 10, sm);
    else if (code / 10 != device / 10 || code > device)
        pf_reject(judged,
                  "%s code runs only on compute capability %u.%u and later %u.x, and this is %u.%u%s; add "
                  "sm_%u, or PTX for compute_%u or lower",
                  judged->facts->target, code / 10, code % 10, code / 10, sm / 10, sm % 10, renamed, sm, sm);
    else
        return true;
    return false;
}

/* A stand-alone compiler's cubins load only in a driver of its own major version or later. */
static bool nvjitlink_serves(const pf_case *judged) {
    const pfat_profile *profile = judged->profile;
    return profile->compilers & PFAT_COMPILER_NVJITLINK &&
           (!profile->driver_version ||
            profile->nvjitlink_version / 1000 <= profile->driver_version / 1000) &&
           knows_gpu(profile->nvjitlink_version, judged->device.sm);
}

/* The first chain whose PTX compiler takes this version of PTX, or zero. */
static uint32_t chain_for(const pf_case *judged, uint32_t ptx) {
    const pfat_profile *profile = judged->profile;
    uint32_t usable = profile->compilers;
    if (ptx > newest_ptx(profile->driver_version))
        usable &= ~(uint32_t)PFAT_COMPILER_CUDA_DRIVER;
    if (!nvjitlink_serves(judged) || ptx > newest_ptx(profile->nvjitlink_version))
        usable &= ~(uint32_t)PFAT_COMPILER_NVJITLINK;
    return pf_chain_for(judged, usable);
}

static void describe_nvjitlink(const pf_case *judged, char *text, size_t size) {
    const pfat_profile *profile = judged->profile;
    const uint32_t cuda = profile->nvjitlink_version;
    const pf_version_text version = pf_version_text_of(cuda);
    if (!(profile->compilers & PFAT_COMPILER_NVJITLINK))
        (void)snprintf(text, size, "nvJitLink is not installed");
    else if (!knows_gpu(cuda, judged->device.sm))
        (void)snprintf(text, size, "nvJitLink %s cannot build for %s", version.text, judged->device_name);
    else if (!nvjitlink_serves(judged))
        (void)snprintf(text, size, "the code of nvJitLink %s needs a CUDA %u driver", version.text,
                       cuda / 1000);
    else
        (void)snprintf(text, size, "nvJitLink %s takes PTX up to %s", version.text,
                       pf_version_text_of(newest_ptx(cuda)).text);
}

/* How well each form of relocatable code serves. LTO-IR is optimised across the units, and a cubin needs no
 * compile. */
enum {
    LINK_PTX,
    LINK_CUBIN,
    LINK_LTO
};

static void set_build_target(const pf_case *judged) {
    pf_target build = judged->device;
    build.suffix = judged->image.suffix == 'a' ? 'a' : 0;
    pf_target_format(&build, judged->verdict->build_target);
}

static void accept_for_link(const pf_case *judged, const char *what, uint64_t form) {
    const uint32_t chain = chain_for(judged, form == LINK_PTX ? judged->facts->version : 0);
    if (!chain) {
        char nvjitlink[128];
        describe_nvjitlink(judged, nvjitlink, sizeof nvjitlink);
        pf_reject_for_compiler(judged,
                               "it is %s, which needs a device link, and %s; install an nvJitLink that suits "
                               "the driver, or link it first",
                               what, nvjitlink);
        return;
    }
    set_build_target(judged);
    pf_accept(judged, PF_TIER_RELOCATABLE, "%s, linked for %s by %s", what, judged->verdict->build_target,
              pf_chain_end(chain)->title);
    judged->verdict->choice.compilers = chain;
    judged->verdict->merit = form << 32 | nearness(&judged->image);
}

static void judge_cubin(const pf_case *judged) {
    if (!check_family(judged))
        return;
    const uint32_t code = chip_of(judged->image.sm);
    const uint32_t device = chip_of(judged->device.sm);
    const uint32_t cuda = judged->profile->driver_version;
    const bool orin_takes_desktop_code = device == 87 && (cuda == 0 || cuda >= 13020);
    if (code != device && (is_tegra(code) || is_tegra(device)) && !orin_takes_desktop_code) {
        pf_reject(judged, "Tegra and desktop GPUs share no cubins%s; add %s, or PTX",
                  device == 87 ? " before CUDA 13.2" : "", judged->device_name);
        return;
    }
    const uint32_t needed = judged->facts->cuda_major;
    if (cuda && needed > cuda / 1000) {
        pf_reject(judged,
                  "it was built with CUDA %u, whose cubins need a CUDA %u driver, and this is %s; upgrade "
                  "the driver, or add PTX or a cubin from CUDA %u",
                  needed, needed, pf_version_text_of(cuda).text, cuda / 1000);
        return;
    }
    if (judged->facts->flags & PFAT_IMAGE_RELOCATABLE) {
        accept_for_link(judged, "relocatable code", LINK_CUBIN);
        return;
    }
    if (code == device)
        pf_accept(judged, PF_TIER_NATIVE, "native code for this GPU");
    else
        pf_accept(judged, PF_TIER_NATIVE, "native code for an earlier GPU of the same major version");
    judged->verdict->merit = nearness(&judged->image);
}

/* An nvJitLink of a later major version than the driver is no remedy: the driver would refuse its cubins. */
static void describe_remedy(uint32_t ptx, uint32_t cuda, char *text, size_t size) {
    const release *needed = releases;
    while (needed < newest_release && needed->ptx < ptx)
        needed++;
    const char *what = cuda && needed->cuda / 1000 > cuda / 1000 ? "a driver" : "a driver or nvJitLink";
    if (needed->ptx < ptx)
        (void)snprintf(text, size, "%s later than CUDA %s", what, pf_version_text_of(needed->cuda).text);
    else
        (void)snprintf(text, size, "%s for CUDA %s (driver r%u) or later", what,
                       pf_version_text_of(needed->cuda).text, needed->driver);
}

static void reject_uncompilable(const pf_case *judged, const char *what, uint32_t ptx) {
    const uint32_t cuda = judged->profile->driver_version;
    char driver[96] = "no CUDA driver can compile it";
    char nvjitlink[128];
    char remedy[96];
    if (judged->profile->compilers & PFAT_COMPILER_CUDA_DRIVER)
        (void)snprintf(driver, sizeof driver, "the CUDA %s driver takes PTX up to %s",
                       pf_version_text_of(cuda).text, pf_version_text_of(newest_ptx(cuda)).text);
    describe_nvjitlink(judged, nvjitlink, sizeof nvjitlink);
    describe_remedy(ptx, cuda, remedy, sizeof remedy);
    pf_reject_for_compiler(judged, "%s, but %s, and %s; install %s, or add a cubin for %s or older PTX", what,
                           driver, nvjitlink, remedy, judged->device_name);
}

/* The rules for PTX and LTO-IR. Rejects the image if they fail. */
static bool check_virtual_target(const pf_case *judged) {
    if (judged->image.suffix)
        return check_family(judged);
    if (judged->image.sm > judged->device.sm)
        pf_reject(judged, "%s is for a later GPU than this %s; add %s, or PTX for compute_%u or lower",
                  judged->facts->target, judged->device_name, judged->device_name, judged->device.sm);
    return judged->image.sm <= judged->device.sm;
}

static void judge_lto(const pf_case *judged) {
    if (check_virtual_target(judged))
        accept_for_link(judged, "LTO-IR", LINK_LTO);
}

static void judge_ptx(const pf_case *judged) {
    if (!check_virtual_target(judged))
        return;
    const uint32_t ptx = judged->facts->version;
    const uint32_t chain = chain_for(judged, ptx);
    if (!chain) {
        char what[48];
        (void)snprintf(what, sizeof what, "it is PTX %s", pf_version_text_of(ptx).text);
        reject_uncompilable(judged, what, ptx);
        return;
    }
    if (judged->facts->flags & PFAT_IMAGE_RELOCATABLE) {
        accept_for_link(judged, "relocatable PTX", LINK_PTX);
        return;
    }
    pf_verdict *verdict = judged->verdict;
    set_build_target(judged);
    pf_accept(judged, PF_TIER_VENDOR_IR, "PTX %s, compiled for %s by %s", pf_version_text_of(ptx).text,
              verdict->build_target, pf_chain_end(chain)->title);
    verdict->choice.compilers = chain;
    verdict->merit = (2 * nearness(&judged->image) + (chain == PFAT_COMPILER_CUDA_DRIVER)) << 32 | ptx;
    verdict->last_wins_ties = true;
}

static void judge_portable(const pf_case *judged) {
    const pfat_profile *profile = judged->profile;
    const uint32_t chain = chain_for(judged, releases[0].ptx);
    if (!(profile->compilers & PFAT_COMPILER_LOWER_PTX)) {
        pf_reject_for_compiler(judged,
                               "portable SPIR-V needs the polyfat-lower program to run on an NVIDIA GPU; "
                               "install it, or add %s or PTX",
                               judged->device_name);
        return;
    }
    if (!chain) {
        reject_uncompilable(judged, "polyfat-lower would turn it into PTX", releases[0].ptx);
        return;
    }
    pf_verdict *verdict = judged->verdict;
    const uint32_t cuda =
        chain & PFAT_COMPILER_NVJITLINK ? profile->nvjitlink_version : profile->driver_version;
    pf_accept(judged, PF_TIER_PORTABLE,
              "portable SPIR-V, lowered to PTX by polyfat-lower and compiled for %s by %s",
              judged->device_name, pf_chain_end(chain)->title);
    verdict->choice.compilers = chain;
    verdict->choice.ptx_version = (uint32_t)pf_min(newest_ptx(cuda), newest_release->ptx);
    pf_target_format(&judged->device, verdict->build_target);
}

bool pf_judge_for_nvidia(const pf_case *judged) {
    if (judged->image.class == PF_TARGET_SM)
        judge_cubin(judged);
    else if (judged->image.class == PF_TARGET_COMPUTE)
        judge_ptx(judged);
    else if (judged->image.class == PF_TARGET_LTO)
        judge_lto(judged);
    else if (judged->image.class == PF_TARGET_SPIRV64)
        judge_portable(judged);
    else
        return false;
    return true;
}
