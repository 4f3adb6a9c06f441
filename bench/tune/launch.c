/* Launches the tuned matmul of a file on a device, at a size that it was not tuned on, and checks the result.
 * It knows no tile size of its own.
 *
 * Usage: polyfat-bench-tuned FILE DEVICE */
#include <polyfat.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    N = 384
};

static float a[N][N], b[N][N], c[N][N];

static void check(pfat_status status) {
    if (status != PFAT_OK) {
        fprintf(stderr, "%s\n", pfat_last_error());
        exit(EXIT_FAILURE);
    }
}

static pfat_launch_config tuned_launch(const pfat_kernel *kernel) {
    pfat_tuning tuning = PFAT_SIZED(pfat_tuning);
    int64_t rows = 1;
    int64_t columns = 1;
    check(pfat_kernel_tuning(kernel, &tuning));
    check(pfat_tuning_value(&tuning, "BM", &rows));
    check(pfat_tuning_value(&tuning, "BN", &columns));
    pfat_launch_config config = pfat_tuned_config(&tuning);
    config.grid[0] = (uint32_t)(N / columns);
    config.grid[1] = (uint32_t)(N / rows);
    printf("Tuned for %s: block %ux%u, with\n%s", tuning.model, config.block[0], config.block[1],
           tuning.defines);
    return config;
}

static int count_wrong(void) {
    int wrong = 0;
    for (int i = 0; i < N * N; i++) {
        float sum = 0;
        for (int k = 0; k < N; k++)
            sum += a[i / N][k] * b[k][i % N];
        wrong += sum != c[i / N][i % N];
    }
    return wrong;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fprintf(stderr, "Usage: %s FILE DEVICE\n", argv[0]);
        return 2;
    }
    for (int i = 0; i < N * N; i++) { /* small whole numbers, so that every sum is exact */
        a[i / N][i % N] = (float)(i % 7);
        b[i / N][i % N] = (float)(i % 11);
    }
    pfat_device *device = NULL;
    pfat_module *module = NULL;
    pfat_kernel *kernel = NULL;
    pfat_ptr memory = 0;
    check(pfat_device_open(NULL, argv[2], NULL, &device));
    check(pfat_module_load_file(device, argv[1], NULL, &module));
    check(pfat_module_kernel(module, "matmul", &kernel));
    check(pfat_alloc(device, 3 * sizeof a, &memory));
    pfat_stream *stream = pfat_device_stream(device);
    const pfat_launch_config config = tuned_launch(kernel);
    check(pfat_upload(stream, memory, a, sizeof a));
    check(pfat_upload(stream, memory + sizeof a, b, sizeof b));
    check(PFAT_LAUNCH(kernel, stream, config, memory, memory + sizeof a, memory + (2 * sizeof a), (int)N));
    check(pfat_download(stream, c, memory + (2 * sizeof a), sizeof c));
    check(pfat_sync(stream));
    check(pfat_free(device, memory));
    pfat_kernel_release(kernel);
    pfat_module_release(module);
    pfat_device_release(device);

    const int wrong = count_wrong();
    printf("%d of %d values are wrong\n", wrong, N * N);
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
