#include "backends/cpu/cpu.h"

#include "backends/cpu/pocl.h"
#include "common/host_abi.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

void pf_cpu_lose(pf_cpu_device *device, const char *fault) {
    pthread_mutex_lock(&device->lock);
    if (!atomic_load(&device->lost)) {
        (void)snprintf(device->fault, sizeof device->fault, "%s", fault);
        atomic_store(&device->lost, true);
        pthread_cond_broadcast(&device->progress); /* no event will be reached now */
    }
    pthread_mutex_unlock(&device->lock);
}

pfat_status pf_cpu_check(void *handle) {
    pf_cpu_device *device = handle;
    return atomic_load(&device->lost) ? pf_fail(PFAT_ERROR_DEVICE_LOST, "%s", device->fault) : PFAT_OK;
}

static uint64_t memory_bytes(void) {
    return (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
}

/* The driver's state is the processor's target. */
static pfat_status open_driver(const pfat_runtime_options *settings, pf_driver_facts *facts,
                               void **out_driver) {
    (void)settings;
    const pf_host_target *target = pf_host_target_here();
    if (!target)
        return pf_fail(PFAT_ERROR_NO_DEVICE,
                       "host images are for x86-64 and 64-bit Arm, and this is neither");
    (void)snprintf(facts->library, sizeof facts->library, "built in");
    facts->device_count = 1;
    *out_driver = (void *)target;
    return PFAT_OK;
}

static void close_driver(void *driver) {
    (void)driver;
}

static void read_name(const pf_host_target *target, pfat_device_info *info) {
    unsigned words[13] = {0};
#ifdef __x86_64__
    for (unsigned *part = words, leaf = 0x80000002; part < words + 12; part += 4, leaf++)
        __get_cpuid(leaf, &part[0], &part[1], &part[2], &part[3]);
#endif
    const char *brand = (const char *)words + strspn((const char *)words, " ");
    size_t length = strlen(brand);
    while (length && brand[length - 1] == ' ')
        length--;
    (void)snprintf(info->name, sizeof info->name, "%.*s%s", (int)length, brand,
                   length ? "" : target->in_words);
}

static pfat_status describe(void *driver, int ordinal, pfat_device_info *info) {
    (void)ordinal;
    const pf_host_target *target = driver;
    cpu_set_t cores;
    const long l2_bytes = sysconf(_SC_LEVEL2_CACHE_SIZE);
    *info = (pfat_device_info){
        .type = PFAT_DEVICE_CPU,
        .capabilities = PFAT_CAN_COOPERATIVE_LAUNCH | PFAT_CAN_GRAPHS | PFAT_CAN_MANAGED_MEMORY |
                        PFAT_CAN_MAPPED_MEMORY | PFAT_CAN_REGISTER_MEMORY | PFAT_CAN_STREAM_ALLOC |
                        PFAT_CAN_GLOBALS | PFAT_CAN_CALLBACKS | PFAT_CAN_OCCUPANCY | PFAT_CAN_FREE_MEMORY |
                        PFAT_CAN_PREFETCH,
        .memory_bytes = memory_bytes(),
        .l2_bytes = l2_bytes > 0 ? (uint64_t)l2_bytes : 0,
        .compute_units = (uint32_t)pf_cpu_cores(&cores),
        .warp_size = PF_HOST_WARP_SIZE,
        .max_block_threads = PF_HOST_MAX_THREADS,
        .max_shared_bytes = PF_HOST_MAX_SHARED_BYTES,
        .max_block = {PF_HOST_MAX_THREADS, PF_HOST_MAX_THREADS, PF_HOST_MAX_THREADS},
        .max_grid = {INT32_MAX, UINT16_MAX, UINT16_MAX},
        .clock_khz = 1000000, /* a kernel's clock() counts nanoseconds */
        .unit_threads = PF_CPU_CORE_THREADS,
        .unit_blocks = PF_CPU_CORE_BLOCKS,
        .unit_shared_bytes = PF_HOST_MAX_SHARED_BYTES,
    };
    read_name(target, info);
    (void)snprintf(info->target, sizeof info->target, "%s", target->name);
    (void)snprintf(info->driver, sizeof info->driver, "polyfat %d.%d", PFAT_VERSION_MAJOR,
                   PFAT_VERSION_MINOR);
    return PFAT_OK;
}

static pfat_status open_device(void *driver, int ordinal, void **out_device) {
    (void)ordinal;
    pf_cpu_device *device = calloc(1, sizeof *device);
    if (!device)
        return pf_out_of_memory();
    device->target = driver;
    device->memory_bytes = memory_bytes();
    pthread_mutex_init(&device->lock, NULL);
    pthread_cond_init(&device->progress, NULL);
    pf_cpu_pool_open(&device->pool);
    *out_device = device;
    return PFAT_OK;
}

static void close_device(void *handle) {
    pf_cpu_device *device = handle;
    pf_cpu_pool_close(&device->pool);
    pf_cpu_free_all(device);
    pthread_cond_destroy(&device->progress);
    pthread_mutex_destroy(&device->lock);
    free(device);
}

static pfat_status get_limit(void *device, pfat_limit limit, size_t *out_bytes) {
    (void)device;
    *out_bytes = limit == PFAT_LIMIT_STACK ? PF_HOST_STACK_BYTES / 2 : SIZE_MAX;
    return PFAT_OK;
}

static const pf_device_ops ops = {
    .close = close_device,
    .sync = pf_cpu_sync,
    .check = pf_cpu_check,
    .get_limit = get_limit,
    .module_load = pf_cpu_module_load,
    .module_unload = pf_cpu_module_unload,
    .module_global = pf_cpu_module_global,
    .kernel_open = pf_cpu_kernel_open,
    .kernel_close = pf_cpu_kernel_close,
    .kernel_occupancy = pf_cpu_kernel_occupancy,
    .launch = pf_cpu_launch,
    .alloc = pf_cpu_alloc,
    .free = pf_cpu_free,
    .stream_alloc = pf_cpu_stream_alloc,
    .stream_free = pf_cpu_stream_free,
    .memory = pf_cpu_memory,
    .host_alloc = pf_cpu_host_alloc,
    .host_free = pf_cpu_host_free,
    .host_register = pf_cpu_host_register,
    .host_unregister = pf_cpu_host_unregister,
    .host_address = pf_cpu_host_address,
    .copy = pf_cpu_copy,
    .copy_2d = pf_cpu_copy_2d,
    .fill = pf_cpu_fill,
    .stream_create = pf_cpu_stream_create,
    .stream_destroy = pf_cpu_stream_destroy,
    .stream_sync = pf_cpu_stream_sync,
    .stream_query = pf_cpu_stream_query,
    .stream_wait = pf_cpu_stream_wait,
    .stream_callback = pf_cpu_stream_callback,
    .event_create = pf_cpu_event_create,
    .event_destroy = pf_cpu_event_destroy,
    .event_record = pf_cpu_event_record,
    .event_sync = pf_cpu_event_sync,
    .event_query = pf_cpu_event_query,
    .event_elapsed = pf_cpu_event_elapsed,
    .capture_begin = pf_cpu_capture_begin,
    .capture_end = pf_cpu_capture_end,
    .is_capturing = pf_cpu_is_capturing,
    .graph_launch = pf_cpu_graph_launch,
    .graph_destroy = pf_cpu_graph_destroy,
};

const pf_driver pf_cpu_driver = {
    .name = "cpu",
    .reopens_after_fork = true,
    .open = open_driver,
    .close = close_driver,
    .describe = describe,
    .device_open = open_device,
    .ops = &ops,
};
