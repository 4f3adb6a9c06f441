/* The libFuzzer target for an image's tunings, as a .pfat stores them. */
#include "fatbin/tuning.h"
#include "tests/fuzz/fuzzer.h"

#include <string.h>

static const char ptx[] = ".version 7.0\n.target sm_75\n.address_size 64\n.entry k() {}\n";

static bool same_tuning(const pfat_tuning *a, const pfat_tuning *b) {
    return strcmp(a->model, b->model) == 0 && strcmp(a->kernel, b->kernel) == 0 &&
           strcmp(a->defines, b->defines) == 0 && memcmp(a->grid, b->grid, sizeof a->grid) == 0 &&
           memcmp(a->block, b->block, sizeof a->block) == 0 &&
           memcmp(a->cluster, b->cluster, sizeof a->cluster) == 0 && a->shared_bytes == b->shared_bytes &&
           a->launch_flags == b->launch_flags && a->run_ns == b->run_ns;
}

/* It is added twice, since the second must replace the first. */
static void require_round_trip(const pfat_tuning *tuning) {
    const pfat_write_options plain = {.struct_size = sizeof plain, .compression = PFAT_COMPRESS_NONE};
    pfat_fatbin *fatbin = NULL;
    pfat_fatbin *reopened = NULL;
    pfat_bytes file = {0};
    pfat_tuning again = PFAT_SIZED(pfat_tuning);
    require(pfat_fatbin_create(&fatbin) == PFAT_OK);
    require(pfat_fatbin_add(fatbin, ptx, strlen(ptx), NULL) == PFAT_OK);
    for (int turn = 0; turn < 2; turn++)
        require(pfat_fatbin_add_tuning(fatbin, 0, tuning) == PFAT_OK);
    require(pfat_fatbin_write(fatbin, &plain, &file) == PFAT_OK);
    require(pfat_fatbin_open(file.data, file.size, NULL, &reopened) == PFAT_OK);
    require(pfat_fatbin_image_tuning(reopened, 0, 0, &again) == PFAT_OK && same_tuning(tuning, &again));
    require(pfat_fatbin_image_tuning(reopened, 0, 1, &again) == PFAT_ERROR_NOT_FOUND);
    pfat_fatbin_release(reopened);
    pfat_fatbin_release(fatbin);
    pfat_bytes_free(&file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const pf_slice tunings = {data, size};
    pfat_tuning tuning;
    int64_t value = 0;
    if (pf_tunings_check(tunings) != PFAT_OK || size == 0)
        return 0;
    require(pf_tunings_find(tunings, NULL, NULL, &tuning));
    if (pf_tunings_find(tunings, "k", "m", &tuning))
        require(strcmp(tuning.kernel, "k") == 0);
    (void)pfat_tuning_value(&tuning, "A", &value);
    require_round_trip(&tuning);
    return 0;
}
