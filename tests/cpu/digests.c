/* Usage: cpu-digests DEVICE FATBIN FIRST COUNT
 * Runs the kernels of generate.py in several shapes, and prints a digest of each one's results. */
#include "common/util.h"

#include <inttypes.h>
#include <polyfat.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    INPUT_WORDS = 256,
    OUTPUT_WORDS = 16 + 2 * 6 * 256
};

static void check(pfat_status status) {
    if (status == PFAT_OK)
        return;
    fprintf(stderr, "%s\n", pfat_last_error());
    exit(EXIT_FAILURE);
}

static uint64_t digest_of(pfat_kernel *kernel, pfat_stream *stream, pfat_ptr in, pfat_ptr out) {
    static const uint32_t blocks[][3] = {{1, 1, 1},   {7, 1, 1},   {32, 1, 1},  {33, 1, 1},
                                         {100, 1, 1}, {128, 1, 1}, {256, 1, 1}, {16, 6, 1},
                                         {32, 3, 2},  {5, 3, 4},   {64, 2, 1}};
    uint64_t digest = 0;
    for (int i = 0; i < (int)PF_COUNT(blocks); i++) {
        const pfat_launch_config config = {.struct_size = sizeof config,
                                           .grid = {3, 2, 1},
                                           .block = {blocks[i][0], blocks[i][1], blocks[i][2]}};
        uint32_t results[OUTPUT_WORDS];
        check(pfat_memset(stream, out, 0, sizeof results));
        check(PFAT_LAUNCH(kernel, stream, config, out, in, i + 1, 7 * i % 12));
        check(pfat_download(stream, results, out, sizeof results));
        check(pfat_sync(stream));
        for (size_t k = 0; k < OUTPUT_WORDS; k++)
            digest = ((digest << 5 | digest >> 59) ^ results[k]) * UINT64_C(0x100000001b3);
    }
    return digest;
}

int main(int argc, char **argv) {
    if (argc != 5) {
        fputs("Usage: cpu-digests DEVICE FATBIN FIRST COUNT\n", stderr);
        return EXIT_FAILURE;
    }
    uint32_t input[INPUT_WORDS];
    for (uint32_t i = 0; i < INPUT_WORDS; i++)
        input[i] = (i + 1) * 2654435761U >> 9;
    pfat_device *device = NULL;
    pfat_module *module = NULL;
    pfat_ptr in = 0;
    pfat_ptr out = 0;
    check(pfat_device_open(NULL, argv[1], NULL, &device));
    check(pfat_module_load_file(device, argv[2], NULL, &module));
    check(pfat_alloc(device, sizeof input, &in));
    check(pfat_alloc(device, OUTPUT_WORDS * sizeof(uint32_t), &out));
    check(pfat_upload(pfat_device_stream(device), in, input, sizeof input));
    const long first = strtol(argv[3], NULL, 10);
    for (long seed = first; seed < first + strtol(argv[4], NULL, 10); seed++) {
        char name[32];
        pfat_kernel *kernel = NULL;
        snprintf(name, sizeof name, "k%ld", seed);
        check(pfat_module_kernel(module, name, &kernel));
        printf("%s %016" PRIx64 "\n", name, digest_of(kernel, pfat_device_stream(device), in, out));
        fflush(stdout);
        pfat_kernel_release(kernel);
    }
    check(pfat_free(device, in));
    check(pfat_free(device, out));
    pfat_module_release(module);
    pfat_device_release(device);
    return EXIT_SUCCESS;
}
