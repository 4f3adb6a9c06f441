/* Overlaps copies with kernels, and prints the gain: overlap [DEVICE]
 *
 * Each chunk is uploaded, processed and downloaded. On one stream those steps take turns. Dealt out over
 * several, one chunk's upload runs beside another's kernel and a third's download. That takes pinned host
 * memory, and a GPU: on the CPU, the same cores do all three. */
#include "../check.h"
#include "kernels.h"

#include <string.h>
#include <time.h>

enum {
    STREAMS = 4,
    CHUNKS = 32,
    REPEATS = 5
};

typedef struct pipeline {
    pfat_kernel *kernel;
    pfat_stream *streams[STREAMS];
    pfat_ptr buffers[STREAMS];
    uint32_t *input, *output;
    int chunk_count; /* of values in one chunk */
    int rounds;
} pipeline;

static double now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return ((double)now.tv_sec * 1e3) + ((double)now.tv_nsec / 1e6);
}

static void check_samples(const pipeline *self) {
    const size_t count = (size_t)CHUNKS * self->chunk_count;
    for (size_t i = 0; i < count; i += (count / 1024) + 1) {
        uint32_t value = self->input[i];
        for (int round = 0; round < self->rounds; round++)
            value = ((value ^ (value >> 15)) * 2891336453U) + 1;
        if (self->output[i] != value)
            check(pfat_set_error(PFAT_ERROR_DRIVER, "value %zu is wrong", i));
    }
}

static double time_once(const pipeline *self, int stream_count) {
    const size_t bytes = self->chunk_count * sizeof(uint32_t);
    memset(self->output, 0, CHUNKS * bytes);
    const double start = now_ms();
    for (size_t chunk = 0; chunk < CHUNKS; chunk++) {
        pfat_stream *stream = self->streams[chunk % stream_count];
        const pfat_ptr buffer = self->buffers[chunk % stream_count];
        check(pfat_upload(stream, buffer, self->input + (chunk * self->chunk_count), bytes));
        check(PFAT_LAUNCH(self->kernel, stream, pfat_cover(self->chunk_count, 256), buffer, self->chunk_count,
                          self->rounds));
        check(pfat_download(stream, self->output + (chunk * self->chunk_count), buffer, bytes));
    }
    for (int i = 0; i < stream_count; i++)
        check(pfat_sync(self->streams[i]));
    const double elapsed = now_ms() - start;
    check_samples(self);
    return elapsed;
}

static void compare(const pipeline *self) {
    double best[2] = {1e30, 1e30};
    for (int repeat = 0; repeat < 2 * REPEATS; repeat++) {
        const double elapsed = time_once(self, repeat % 2 ? STREAMS : 1);
        if (elapsed < best[repeat % 2])
            best[repeat % 2] = elapsed;
    }
    printf("serial:     %.2f ms\noverlapped: %.2f ms\ngain:       %.2fx\n", best[0], best[1],
           best[0] / best[1]);
}

int main(int argc, char **argv) {
    pfat_device *device = NULL;
    pfat_module *module = NULL;
    pfat_device_info info = PFAT_SIZED(pfat_device_info);
    check(pfat_device_open(NULL, argc > 1 ? argv[1] : "best", NULL, &device));
    check(pfat_device_get_info(device, &info));
    const bool is_cpu = info.type == PFAT_DEVICE_CPU;
    pipeline self = {.chunk_count = is_cpu ? 1 << 14 : 1 << 21, .rounds = is_cpu ? 8 : 512};
    check(pfat_module_load(device, kernels, kernels_size, NULL, &module));
    check(pfat_module_kernel(module, "stir", &self.kernel));

    const size_t bytes = self.chunk_count * sizeof(uint32_t);
    check(pfat_host_alloc(device, CHUNKS * bytes, 0, (void **)&self.input));
    check(pfat_host_alloc(device, CHUNKS * bytes, 0, (void **)&self.output));
    for (int i = 0; i < CHUNKS * self.chunk_count; i++)
        self.input[i] = (uint32_t)i;
    for (int i = 0; i < STREAMS; i++) {
        check(pfat_stream_create(device, &self.streams[i]));
        check(pfat_alloc(device, bytes, &self.buffers[i]));
    }

    printf("%zu MiB each way on %s, %s; the best of %d runs\n", CHUNKS * bytes >> 20, info.id, info.name,
           REPEATS);
    compare(&self);

    for (int i = 0; i < STREAMS; i++) {
        pfat_stream_release(self.streams[i]);
        check(pfat_free(device, self.buffers[i]));
    }
    check(pfat_host_free(device, self.input));
    check(pfat_host_free(device, self.output));
    pfat_kernel_release(self.kernel);
    pfat_module_release(module);
    pfat_device_release(device);
    return 0;
}
