/* Judging and ranking the images of a unit. */
#include "fatbin/select/select.h"

#include "common/sized.h"
#include "fatbin/fatbin.h"
#include "fatbin/images/images.h"
#include "fatbin/tuning.h"
#include "fatbin/util/damage.h"

#include <elf.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct pfat_selection {
    size_t count;
    pf_verdict verdicts[];
};

#define WRITE_REASON(judged, format)                                                                         \
    do {                                                                                                     \
        va_list args;                                                                                        \
        va_start(args, format);                                                                              \
        (void)vsnprintf((judged)->verdict->reason, PF_REASON_SIZE, format, args);                            \
        va_end(args);                                                                                        \
    } while (0)

void pf_accept(const pf_case *judged, pf_tier tier, const char *format, ...) {
    judged->verdict->choice.fits = true;
    judged->verdict->tier = tier;
    WRITE_REASON(judged, format);
}

void pf_reject(const pf_case *judged, const char *format, ...) {
    *judged->verdict = (pf_verdict){0};
    WRITE_REASON(judged, format);
}

void pf_reject_for_compiler(const pf_case *judged, const char *format, ...) {
    *judged->verdict = (pf_verdict){.choice.lacks_compiler = true};
    WRITE_REASON(judged, format);
}

uint32_t pf_chain_for(const pf_case *judged, uint32_t usable) {
    return pf_find_chain(judged->image.class, judged->device.class, usable);
}

pf_version_text pf_version_text_of(uint32_t version) {
    pf_version_text result;
    (void)snprintf(result.text, sizeof result.text, "%u.%u", version / 1000, version % 1000 / 10);
    return result;
}

static bool judge_for_opencl(const pf_case *judged) {
    const uint32_t newest = judged->profile->driver_version;
    const pf_version_text version = pf_version_text_of(judged->facts->version);
    if (judged->image.class != PF_TARGET_SPIRV64)
        return false;
    const uint32_t chain = pf_chain_for(judged, judged->profile->compilers);
    if (!chain) {
        pf_reject_for_compiler(judged, "SPIR-V needs an OpenCL driver that compiles it; install one");
    } else if (newest && judged->facts->version > newest) {
        pf_reject_for_compiler(judged,
                               "it is SPIR-V %s, and the device takes up to %s; build it for that "
                               "version, or upgrade the OpenCL driver",
                               version.text, pf_version_text_of(newest).text);
    } else {
        pf_accept(judged, PF_TIER_PORTABLE, "portable SPIR-V %s, compiled by the OpenCL driver",
                  version.text);
        judged->verdict->choice.compilers = chain;
        pf_target_format(&judged->device, judged->verdict->build_target);
    }
    return true;
}

/* A row for each class of target. Only those that a device can have name a judge. */
static const struct {
    pfat_image_kind kind;
    const char *owner;
    bool (*judge)(const pf_case *judged);
} classes[] = {
    [PF_TARGET_UNKNOWN] = {PFAT_IMAGE_ANY, "an unknown device", NULL},
    [PF_TARGET_SM] = {PFAT_IMAGE_CUBIN, "an NVIDIA GPU", pf_judge_for_nvidia},
    [PF_TARGET_COMPUTE] = {PFAT_IMAGE_PTX, "an NVIDIA GPU", NULL},
    [PF_TARGET_LTO] = {PFAT_IMAGE_LTOIR, "an NVIDIA GPU", NULL},
    [PF_TARGET_GFX] = {PFAT_IMAGE_HSACO, "an AMD GPU", pf_judge_for_amd},
    [PF_TARGET_AMDGCNSPIRV] = {PFAT_IMAGE_SPIRV, "an AMD GPU", NULL},
    [PF_TARGET_SPIRV64] = {PFAT_IMAGE_SPIRV, "an OpenCL device", judge_for_opencl},
    [PF_TARGET_HOST] = {PFAT_IMAGE_HOST, "a CPU", pf_judge_for_host},
};

static void judge_fit(const pf_case *judged) {
    const pf_target_class image = judged->image.class;
    const pf_target_class device = judged->device.class;
    /* Only a linker can decode the LTO-IR that nvcc stores, and that is where it goes. */
    if (pf_facts_kind(judged->facts) != classes[image].kind ||
        (judged->facts->flags & PFAT_IMAGE_OPAQUE && image != PF_TARGET_LTO))
        pf_reject(judged, "polyfat carries this kind of image but cannot run it");
    else if (judged->facts->flags & PFAT_IMAGE_RELOCATABLE && !pf_target_is_nvidia(&judged->image))
        pf_reject(judged, "it is relocatable code, which needs a device link; build its sources with "
                          "'polyfat build --link', or without -fgpu-rdc");
    else if (!classes[device].judge(judged))
        pf_reject(judged, "it is for %s, and this is %s", classes[image].owner, classes[device].owner);
}

static bool is_forced_image(const char *forced, const pf_record *record) {
    pf_target target;
    char usual[PFAT_TARGET_SIZE] = "";
    if (pf_target_try_parse(forced, &target))
        pf_target_format(&target, usual);
    return strcmp(usual, record->facts.target) == 0 || pf_slice_is(record->label, forced);
}

static pfat_status read_head(const pf_record *record, uint8_t head[PF_CUBIN_HEAD_SIZE], size_t size) {
    if (!record->prefix && record->payload.codec != PF_CODEC_LZMA2)
        return pf_block_peek(&record->payload, head, size);
    pf_contents contents;
    PF_TRY(pf_record_read(record, false, &contents));
    memcpy(head, contents.bytes.data, pf_min(size, contents.bytes.size));
    pf_contents_free(&contents);
    return PFAT_OK;
}

/* An NVIDIA fatbin does not say which cubins are relocatable or which toolkit built them, and a .pfat need
 * not say the latter. So a cubin that fits is judged again, by its own header. Damage is left for the reader
 * to report. */
static pfat_status judge_by_header(pf_case judged, const pf_record *record) {
    enum {
        NEWEST_TOOLKIT = 13000
    };
    const uint32_t driver = judged.profile->driver_version;
    if (record->checked && (record->facts.cuda_major || !driver || driver >= NEWEST_TOOLKIT))
        return PFAT_OK;
    uint8_t head[PF_CUBIN_HEAD_SIZE] = {0};
    const size_t size =
        pf_min(sizeof head, record->payload.part_size ? record->payload.part_size : record->payload.size);
    const pfat_status status = read_head(record, head, size);
    if (status != PFAT_OK)
        return pf_blames_input(status) ? PFAT_OK : status;
    pf_facts facts = record->facts;
    facts.cuda_major = pf_cubin_cuda_major((pf_slice){head, size});
    facts.flags |= pf_u16(head + offsetof(Elf64_Ehdr, e_type)) == ET_REL ? PFAT_IMAGE_RELOCATABLE : 0;
    judged.facts = &facts;
    *judged.verdict = (pf_verdict){0};
    judge_fit(&judged);
    return PFAT_OK;
}

static void judge_tuning(pf_verdict *verdict, const pf_record *record, const char *model) {
    pfat_tuning tuning;
    if (!verdict->choice.fits || !pf_tunings_find(record->tunings, NULL, model, &tuning))
        return;
    const size_t length = strlen(verdict->reason);
    const bool ours = model && strcmp(tuning.model, model) == 0;
    const char *whose = ours ? "this model" : "another model";
    verdict->tuned = ours ? PF_TUNED_FOR_MODEL : PF_TUNED_FOR_ANOTHER;
    (void)snprintf(verdict->reason + length, PF_REASON_SIZE - length, ", tuned for %s (%s)",
                   model ? whose : "one model, which prefers it", tuning.model);
}

static pfat_status judge(pf_case *judged, const pf_record *record) {
    const pfat_profile *profile = judged->profile;
    judged->facts = &record->facts;
    pf_target_try_parse(record->facts.target, &judged->image);
    if (profile->force_kind != PFAT_IMAGE_ANY && profile->force_kind != pf_facts_kind(&record->facts))
        pf_reject(judged, "only images of kind \"%s\" were asked for; drop that option to consider it",
                  pfat_image_kind_name(profile->force_kind));
    else if (profile->force_image && *profile->force_image && !is_forced_image(profile->force_image, record))
        pf_reject(judged, "only the image \"%.100s\" was asked for; drop that option to consider it",
                  profile->force_image);
    else
        judge_fit(judged);
    if (judged->verdict->choice.fits && record->facts.kind == PFAT_IMAGE_CUBIN)
        PF_TRY(judge_by_header(*judged, record));
    judge_tuning(judged->verdict, record, profile->model);
    return PFAT_OK;
}

static int compare_verdicts(const void *left, const void *right) {
    const pf_verdict *a = left;
    const pf_verdict *b = right;
    if (a->choice.fits != b->choice.fits)
        return a->choice.fits ? -1 : 1;
    if (a->tier != b->tier && (a->tuned == PF_TUNED_FOR_MODEL) == (b->tuned == PF_TUNED_FOR_MODEL))
        return a->tier < b->tier ? -1 : 1;
    if (a->tuned != b->tuned)
        return a->tuned < b->tuned ? -1 : 1;
    if (a->merit != b->merit)
        return a->merit > b->merit ? -1 : 1;
    const int order = (a->choice.image > b->choice.image) - (a->choice.image < b->choice.image);
    return a->last_wins_ties ? -order : order;
}

/* An image that was never meant for the device has no remedy of its own, and needs none if another fits. */
static void add_general_remedy(char reason[PF_REASON_SIZE], const char *device) {
    const size_t length = strlen(reason);
    if (!strstr(reason, "; "))
        (void)snprintf(reason + length, PF_REASON_SIZE - length, "; add an image for %s", device);
}

static void rank(pfat_selection *selection, const char *device) {
    qsort(selection->verdicts, selection->count, sizeof(pf_verdict), compare_verdicts);
    for (size_t i = 0; i < selection->count; i++) {
        pf_verdict *verdict = &selection->verdicts[i];
        verdict->choice.struct_size = sizeof verdict->choice;
        verdict->choice.build_target = verdict->build_target;
        verdict->choice.reason = verdict->reason;
        verdict->choice.flags =
            verdict->choice.fits && verdict->tier == PF_TIER_RELOCATABLE ? PFAT_CHOICE_LINKS : 0;
        if (!selection->verdicts[0].choice.fits)
            add_general_remedy(verdict->reason, device);
    }
}

static pfat_status parse_device(const char *spelling, pf_case *judged) {
    pf_target *device = &judged->device;
    PF_TRY(pf_target_parse(spelling, device));
    if (!classes[device->class].judge || pf_target_is_generic(device))
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT,
                       "%s is a target for code, not a device; name one like sm_89, gfx1100 or "
                       "gfx90a:sramecc+:xnack-, x86_64-v3, or spirv64 for OpenCL",
                       spelling);
    device->suffix = 0;
    pf_target_format(device, judged->device_name);
    return PFAT_OK;
}

pfat_status pfat_fatbin_select(const pfat_fatbin *fatbin, size_t unit, const pfat_profile *profile,
                               pfat_selection **out_selection) {
    PF_REQUIRE(out_selection);
    *out_selection = NULL;
    PF_REQUIRE(fatbin);
    PF_REQUIRE(profile);
    pfat_profile device;
    PF_TRY(PF_READ_SIZED(&device, profile));
    PF_REQUIRE(device.target);
    PF_TRY(pf_check_unit_number(fatbin, unit));
    pf_case judged = {.profile = &device};
    PF_TRY(parse_device(device.target, &judged));

    const pf_unit *images = &fatbin->units[unit];
    pfat_selection *selection = calloc(1, sizeof *selection + images->count * sizeof(pf_verdict));
    if (!selection)
        return pf_out_of_memory();
    for (; selection->count < images->count; selection->count++) {
        judged.verdict = &selection->verdicts[selection->count];
        const pfat_status status = judge(&judged, images->records[selection->count]);
        if (status != PFAT_OK) {
            free(selection);
            return status;
        }
        judged.verdict->choice.image = images->first + selection->count;
    }
    rank(selection, judged.device_name);
    *out_selection = selection;
    return PFAT_OK;
}

const pfat_choice *pfat_selection_choice(const pfat_selection *selection, size_t position) {
    return selection && position < selection->count ? &selection->verdicts[position].choice : NULL;
}

void pfat_selection_release(pfat_selection *selection) {
    free(selection);
}
