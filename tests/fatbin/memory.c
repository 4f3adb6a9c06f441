/* Each allocation fails in turn, those within libelf and the codecs too where their static libraries exist.
 */
#include "tests/fatbin/helpers.h"
#include "tests/loader/heap.h"

typedef struct scene {
    pfat_bytes input;
    pfat_fatbin *fatbin;
    pfat_fatbin *sum;
    pfat_selection *selection;
    pfat_bytes bytes;
} scene;

static pfat_status read_everything(scene *now) {
    const pfat_profile profile = {.struct_size = sizeof profile, .target = "sm_90"};
    const size_t last = pfat_fatbin_image_count(now->fatbin) - 1;
    const pfat_signature *const *kernels = NULL;
    size_t count = 0;
    pfat_status found = PFAT_OK;
    PF_TRY(pfat_fatbin_select(now->fatbin, 0, &profile, &now->selection));
    PF_TRY(pfat_fatbin_find_kernel(now->fatbin, "mixed", &last, 1, &found));
    PF_TRY(found == PFAT_ERROR_NOT_FOUND ? PFAT_OK : found);
    PF_TRY(pfat_fatbin_image_kernels(now->fatbin, 0, &kernels, &count));
    return pfat_fatbin_verify(now->fatbin, NULL);
}

static pfat_status open_and_read(scene *now) {
    PF_TRY(
        pfat_fatbin_open(now->input.data, now->input.size, OPENING(.flags = PFAT_OPEN_DEEP), &now->fatbin));
    return read_everything(now);
}

static pfat_write_options writing;

static pfat_status add_and_write(scene *now) {
    PF_TRY(pfat_fatbin_create(&now->sum));
    const pfat_status status = add_bytes(now->sum, now->input, ADDING(.label = "label"));
    require(status == PFAT_OK || pfat_fatbin_unit_count(now->sum) == 0);
    PF_TRY(status);
    return pfat_fatbin_write(now->sum, &writing, &now->bytes);
}

/* A failure may go unnoticed, as when a block cannot shrink, but then the result must be the same. */
static void fail_each_allocation(pfat_status (*work)(scene *), pfat_bytes input) {
    size_t right_size = 0;
    for (long failing = 0;; failing++) {
        scene now = {.input = input};
        heap_watch *heap = heap_watch_start();
        heap->fail_countdown = failing;
        const pfat_status status = work(&now);
        const bool reached = failing == 0 || heap->fail_countdown == 0;
        heap->fail_countdown = 0;
        right_size = failing ? right_size : now.bytes.size;
        const bool right =
            status == PFAT_OK ? now.bytes.size == right_size : failing && status == PFAT_ERROR_OUT_OF_MEMORY;
        pfat_bytes_free(&now.bytes);
        pfat_selection_release(now.selection);
        pfat_fatbin_release(now.fatbin);
        pfat_fatbin_release(now.sum);
        if (!right || heap->live)
            fail_test("allocation %ld: \"%s\", %ld blocks leaked: %s", failing, pfat_status_name(status),
                      heap->live, pfat_last_error());
        if (!reached)
            return;
    }
}

static void reading_survives(void **state) {
    (void)state;
    static const char *const files[] = {"sm_100f.cubin", "shapes.ptx",   "gfx942.hsaco",
                                        "spirv64.spv",   "speed.fatbin", "v3.bundle",
                                        "two.offload",   "cuda.archive", "version1.pfat"};
    for (size_t i = 0; i < PF_COUNT(files); i++)
        fail_each_allocation(open_and_read, fixture(files[i]));
}

static void writing_survives(void **state) {
    (void)state;
    const pfat_bytes input = fixture("version1.pfat");
    const pfat_write_options ways[] = {
        *WRITING(.compression = PFAT_COMPRESS_BEST), *WRITING(.flags = PFAT_WRITE_KEEP_ENCODING),
        *WRITING(.format = PFAT_FORMAT_NVFATBIN),
        *WRITING(.format = PFAT_FORMAT_BUNDLE, .compression = PFAT_COMPRESS_FAST)};
    for (size_t i = 0; i < PF_COUNT(ways); i++) {
        writing = ways[i];
        writing.threads = 1;
        fail_each_allocation(add_and_write, input);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(reading_survives),
                                       cmocka_unit_test(writing_survives)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
