/* A plugin host that takes up a new version of its kernel while its threads go on launching.
 *
 *     cp gain2.pfat plugin.pfat; hot_reload plugin.pfat      and in another terminal:
 *     cp gain3.pfat plugin.pfat
 *
 * A file that does not load, or whose kernel has another signature, leaves the old version running. Ctrl-C
 * ends it. */
#include "../check.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <time.h>

enum {
    WORKERS = 4,
    INPUT = 100
};

typedef struct plugin_host {
    pfat_device *device;
    pthread_mutex_t lock; /* held only to retain or replace `current`, never across a launch or a load */
    pfat_kernel *current;
    atomic_int last_result;
} plugin_host;

static atomic_bool stopping;

static void stop(int signal_number) {
    (void)signal_number;
    stopping = true;
}

static void sleep_ms(long ms) {
    nanosleep(&(struct timespec){.tv_nsec = ms * 1000000}, NULL);
}

static pfat_kernel *retain_current(plugin_host *host) {
    pthread_mutex_lock(&host->lock);
    pfat_kernel *kernel = host->current;
    pfat_kernel_retain(kernel);
    pthread_mutex_unlock(&host->lock);
    return kernel;
}

static pfat_status launch(pfat_kernel *kernel, pfat_stream *stream, int threads, pfat_ptr out) {
    return PFAT_LAUNCH(kernel, stream, pfat_cover(threads, 1), out, (int)INPUT);
}

static void *work(void *argument) {
    plugin_host *host = argument;
    pfat_stream *stream = NULL;
    pfat_ptr out = 0;
    check(pfat_stream_create(host->device, &stream));
    check(pfat_alloc(host->device, sizeof(int), &out));
    while (!stopping) {
        pfat_kernel *kernel = retain_current(host);
        check(launch(kernel, stream, 1, out));
        pfat_kernel_release(kernel); /* safe at once: a module is unloaded only after its queued work */

        int result = 0;
        check(pfat_download(stream, &result, out, sizeof result));
        check(pfat_sync(stream));
        if (atomic_exchange(&host->last_result, result) != result)
            printf("process(%d) = %d\n", INPUT, result);
        sleep_ms(5);
    }
    check(pfat_free(host->device, out));
    pfat_stream_release(stream);
    return NULL;
}

static pfat_status reload(plugin_host *host, const char *path) {
    pfat_module *module = NULL;
    pfat_kernel *fresh = NULL;
    pfat_status status = pfat_module_load_file(host->device, path, NULL, &module);
    if (status == PFAT_OK)
        status = pfat_module_kernel(module, "process", &fresh);
    pfat_module_release(module); /* the kernel keeps it */
    if (status == PFAT_OK)
        status = pfat_kernel_expect(fresh, "i32*, i32");
    if (status == PFAT_OK) /* an empty grid runs nothing, but shows whether the kernel takes our block */
        status = launch(fresh, pfat_device_stream(host->device), 0, 0);
    if (status != PFAT_OK) {
        pfat_kernel_release(fresh);
        return status;
    }

    pthread_mutex_lock(&host->lock);
    pfat_kernel *old = host->current;
    host->current = fresh;
    pthread_mutex_unlock(&host->lock);
    pfat_kernel_release(old);
    return PFAT_OK;
}

static bool has_changed(const char *path, struct stat *seen) {
    const struct stat before = *seen;
    return stat(path, seen) == 0 &&
           (seen->st_ctim.tv_sec != before.st_ctim.tv_sec ||
            seen->st_ctim.tv_nsec != before.st_ctim.tv_nsec || seen->st_size != before.st_size);
}

int main(int argc, char **argv) {
    if (argc < 2 || argc > 3) {
        fprintf(stderr, "usage: hot_reload PLUGIN.pfat [DEVICE]\n");
        return 2;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    const char *path = argv[1];
    plugin_host host = {.lock = PTHREAD_MUTEX_INITIALIZER};
    struct stat seen = {0};
    has_changed(path, &seen);
    check(pfat_device_open(NULL, argc > 2 ? argv[2] : "best", NULL, &host.device));
    check(reload(&host, path));

    signal(SIGINT, stop);
    signal(SIGTERM, stop);
    pthread_t workers[WORKERS];
    for (int i = 0; i < WORKERS; i++)
        if (pthread_create(&workers[i], NULL, work, &host) != 0)
            return 1;
    while (!stopping) {
        if (has_changed(path, &seen) && reload(&host, path) != PFAT_OK)
            printf("keeping the old version: %s\n", pfat_last_error());
        check(pfat_device_collect(host.device)); /* unloads the versions that no thread holds any more */
        sleep_ms(50);
    }
    for (int i = 0; i < WORKERS; i++)
        pthread_join(workers[i], NULL);
    pfat_kernel_release(host.current);
    pfat_device_release(host.device);
    return 0;
}
