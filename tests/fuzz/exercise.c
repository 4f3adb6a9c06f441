#include "tests/fuzz/exercise.h"

#include <polyfat/fatbin.h>

#include <string.h>

/* A few bytes can honestly describe gigabytes, which would only make the fuzzers slow. */
enum {
    MOST_BYTES = 1 << 21,
    MOST_IMAGES = 64
};

static bool is_small(const pfat_fatbin *fatbin) {
    uint64_t bytes = 0;
    pfat_image_info info = PFAT_SIZED(pfat_image_info);
    for (size_t image = 0; pfat_fatbin_image_info(fatbin, image, &info) == PFAT_OK; image++)
        bytes += info.size;
    return bytes <= MOST_BYTES && pfat_fatbin_image_count(fatbin) <= MOST_IMAGES;
}

static const char *select_all(const pfat_fatbin *fatbin) {
    static const char *const devices[] = {"sm_90", "sm_103", "gfx942:sramecc+:xnack-", "gfx1100", "spirv64"};
    for (size_t i = 0; i < sizeof devices / sizeof *devices; i++) {
        const pfat_profile profile = {.struct_size = sizeof profile,
                                      .target = devices[i],
                                      .driver_version = 12040,
                                      .compilers = UINT32_MAX,
                                      .model = "model"};
        pfat_selection *selection = NULL;
        if (pfat_fatbin_select(fatbin, 0, &profile, &selection) != PFAT_OK)
            return "selection failed";
        const pfat_choice *best = pfat_selection_choice(selection, 0);
        const bool explained = best && *best->reason;
        pfat_selection_release(selection);
        if (!explained)
            return "an image has no reason";
    }
    return NULL;
}

static const char *find_all(pfat_fatbin *fatbin, bool sound) {
    for (size_t image = 0; image < pfat_fatbin_image_count(fatbin); image++) {
        const pfat_signature *const *kernels = NULL;
        size_t count = 0;
        if (pfat_fatbin_image_kernels(fatbin, image, &kernels, &count) != PFAT_OK && sound)
            return "an image that verifies has unreadable kernels";
        for (size_t i = 0; i < count; i++) {
            pfat_status found = PFAT_ERROR_NOT_FOUND;
            const pfat_status status = pfat_fatbin_find_kernel(fatbin, kernels[i]->name, &image, 1, &found);
            if (sound && (status != PFAT_OK || found != PFAT_OK))
                return "a kernel that is listed is not found";
        }
    }
    return NULL;
}

static bool same_images(pfat_fatbin *a, pfat_fatbin *b) {
    bool same = pfat_fatbin_image_count(a) == pfat_fatbin_image_count(b);
    for (size_t image = 0; same && image < pfat_fatbin_image_count(a); image++) {
        uint8_t digests[2][16];
        same = pfat_fatbin_image_digest(a, image, digests[0]) == PFAT_OK &&
               pfat_fatbin_image_digest(b, image, digests[1]) == PFAT_OK &&
               memcmp(digests[0], digests[1], sizeof digests[0]) == 0;
    }
    return same;
}

/* A vendor's format may refuse what a .pfat holds, and need not give back what it took for another kind. */
static const char *write_and_read(pfat_fatbin *fatbin, pfat_format format) {
    const pfat_write_options options = {.struct_size = sizeof options,
                                        .flags = PFAT_WRITE_KEEP_ENCODING,
                                        .format = format,
                                        .compression = PFAT_COMPRESS_NONE,
                                        .threads = 1};
    pfat_bytes written = {0};
    pfat_fatbin *copy = NULL;
    const bool reopened = pfat_fatbin_write(fatbin, &options, &written) == PFAT_OK &&
                          pfat_fatbin_open(written.data, written.size, NULL, &copy) == PFAT_OK;
    const bool kept = format != PFAT_FORMAT_PFAT ||
                      (reopened && pfat_fatbin_verify(copy, NULL) == PFAT_OK && same_images(fatbin, copy));
    pfat_fatbin_release(copy);
    pfat_bytes_free(&written);
    return kept ? NULL : "what verifies did not survive a round trip through a .pfat";
}

static const char *use(pfat_fatbin *fatbin) {
    if (!pfat_fatbin_image_count(fatbin) || !is_small(fatbin))
        return NULL;
    const bool sound = pfat_fatbin_verify(fatbin, NULL) == PFAT_OK;
    const char *problem = select_all(fatbin);
    if (!problem)
        problem = find_all(fatbin, sound);
    for (int format = PFAT_FORMAT_PFAT; sound && !problem && format <= PFAT_FORMAT_BUNDLE; format++)
        problem = write_and_read(fatbin, (pfat_format)format);
    return problem;
}

const char *exercise_fatbin(const uint8_t *bytes, size_t size) {
    const pfat_open_options options = {.struct_size = sizeof options,
                                       .flags = PFAT_OPEN_BORROW | (size % 4 == 1 ? 0 : PFAT_OPEN_DEEP)};
    pfat_fatbin *fatbin = NULL;
    pfat_set_error(PFAT_OK, "%s", "");
    const pfat_status status = pfat_fatbin_open(bytes, size, &options, &fatbin);
    if (status == PFAT_ERROR_OUT_OF_MEMORY || status == PFAT_ERROR_IO)
        return "bad input was blamed on the machine";
    if (status != PFAT_OK)
        return fatbin || !*pfat_last_error() ? "a refusal left a handle, or no message" : NULL;
    const char *problem = use(fatbin);
    pfat_fatbin_release(fatbin);
    return problem;
}

const char *exercise_target(const char *spelling) {
    char usual[PFAT_TARGET_SIZE];
    char again[PFAT_TARGET_SIZE];
    if (pfat_target_normalize(spelling, usual) != PFAT_OK)
        return NULL;
    const bool stable = pfat_target_normalize(usual, again) == PFAT_OK && strcmp(usual, again) == 0;
    return stable ? NULL : "the usual spelling of a target is not its own usual spelling";
}
