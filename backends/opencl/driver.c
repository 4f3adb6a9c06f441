/* The OpenCL backend's table: listing the devices of every driver, and opening one. */
#include "backends/opencl/command.h"
#include "backends/opencl/libraries.h"
#include "common/library.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_PLATFORMS = 16,
    MAX_DEVICES = 32
};

typedef struct cl_driver {
    pf_cl_listing devices[MAX_DEVICES];
    int count;
    bool named; /* the user chose the library */
} cl_driver;

static const char remedy[] =
    "Install a driver that takes SPIR-V, or name its library in POLYFAT_OPENCL_LIBRARY";

static void list_platform(cl_driver *driver, void *library, cl_platform_id platform) {
    pf_cl_listing listing = {.library = library, .platform = platform};
    cl_device_id ids[MAX_DEVICES];
    cl_uint count = 0;
    if (!pf_cl_api_bind(library, platform, &listing.api) ||
        listing.api.clGetDeviceIDs(platform,
                                   CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR,
                                   MAX_DEVICES, ids, &count) != CL_SUCCESS)
        return;
    for (cl_uint i = 0; i < count && driver->count < MAX_DEVICES; i++) {
        listing.id = ids[i];
        driver->devices[driver->count++] = listing;
    }
}

/* The library is a driver, or else an ICD loader that the user has named. Says whether it has a platform. */
static bool list_library(cl_driver *driver, void *library) {
    cl_int (*get_platforms)(cl_uint, cl_platform_id *, cl_uint *) = NULL;
    void *address = pf_cl_library_extension(library, "clIcdGetPlatformIDsKHR");
    memcpy((void *)&get_platforms, (const void *)&address, sizeof address);
    if (!get_platforms && !pf_library_bind(library, "clGetPlatformIDs", (void *)&get_platforms))
        return false;
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    if (get_platforms(MAX_PLATFORMS, platforms, &count) != CL_SUCCESS)
        return false;
    for (cl_uint i = 0; i < count && i < MAX_PLATFORMS; i++)
        list_platform(driver, library, platforms[i]);
    return count > 0;
}

static pfat_status list_devices(cl_driver *driver, pf_cl_libraries *libraries, pf_driver_facts *facts) {
    bool has_platform = false;
    for (size_t i = 0; i < libraries->count; i++) {
        const char *path = pf_library_path(libraries->handles[i]);
        const int before = driver->count;
        const bool is_driver = list_library(driver, libraries->handles[i]);
        has_platform = has_platform || is_driver;
        const size_t used = strlen(facts->library);
        if (driver->count > before)
            snprintf(facts->library + used, sizeof facts->library - used, "%s%s", used ? ", " : "", path);
        else if (is_driver && strstr(path, "libpocl"))
            pf_buffer_printf(
                &libraries->attempts,
                "\n  %s: no device; PoCL needs a cache folder that it can write (POCL_CACHE_DIR)", path);
        else
            pf_buffer_printf(&libraries->attempts, "\n  %s: no OpenCL %s", path,
                             is_driver ? "device" : "platform");
    }
    facts->device_count = driver->count;
    if (driver->count > 0)
        return PFAT_OK;
    return pf_fail(has_platform ? PFAT_ERROR_NO_DEVICE : PFAT_ERROR_NO_DRIVER,
                   "no OpenCL %s was found:%s\n%s", has_platform ? "device" : "driver",
                   pf_buffer_text(&libraries->attempts), remedy);
}

static pfat_status open_driver(const pfat_runtime_options *settings, pf_driver_facts *facts,
                               void **out_driver) {
    cl_driver *driver = calloc(1, sizeof *driver);
    if (!driver)
        return pf_out_of_memory();
    driver->named = settings->opencl_library != NULL;
    facts->library[0] = '\0';
    pf_cl_libraries libraries;
    pf_cl_libraries_open(settings->opencl_library, settings->backends != NULL, &libraries);
    const pfat_status status = list_devices(driver, &libraries, facts);
    pf_buffer_free(&libraries.attempts);
    if (status == PFAT_OK)
        *out_driver = driver;
    else
        free(driver);
    return status;
}

static pfat_status describe(void *handle, int ordinal, pfat_device_info *info) {
    const cl_driver *driver = handle;
    pf_cl_traits traits;
    PF_TRY(pf_cl_traits_read(&driver->devices[ordinal], &traits));
    /* UUIDs cannot be relied on to pair these with their own backends' devices: Mesa's and HIP's differ. */
    if (!driver->named && traits.info.type != PFAT_DEVICE_CPU &&
        (traits.vendor_id == PF_CL_VENDOR_NVIDIA || traits.vendor_id == PF_CL_VENDOR_AMD))
        return pf_fail(
            PFAT_ERROR_UNSUPPORTED,
            "%s is left to the %s backend; to use it through OpenCL, set POLYFAT_OPENCL_LIBRARY=%s",
            traits.info.name, traits.vendor_id == PF_CL_VENDOR_NVIDIA ? "cuda" : "hip",
            pf_library_path(driver->devices[ordinal].library));
    traits.info.struct_size = info->struct_size;
    memcpy(traits.info.id, info->id, sizeof info->id);
    memcpy(traits.info.backend, info->backend, sizeof info->backend);
    *info = traits.info;
    return PFAT_OK;
}

static pfat_status create_context(const pf_cl_listing *listing, pf_cl_device *device) {
    PF_TRY(pf_cl_traits_read(listing, &device->traits));
    device->api = listing->api;
    device->id = listing->id;
    const intptr_t properties[] = {CL_CONTEXT_PLATFORM, (intptr_t)listing->platform, 0};
    cl_int code = CL_SUCCESS;
    device->context = device->api.clCreateContext(properties, 1, &device->id, NULL, NULL, &code);
    return pf_cl_check(code, "creating an OpenCL context");
}

static pfat_status open_device(void *handle, int ordinal, void **out_device) {
    const cl_driver *driver = handle;
    pf_cl_device *device = calloc(1, sizeof *device);
    if (!device)
        return pf_out_of_memory();
    const pfat_status status = create_context(&driver->devices[ordinal], device);
    if (status != PFAT_OK) {
        free(device);
        return status;
    }
    pthread_mutex_init(&device->lock, NULL);
    *out_device = device;
    return PFAT_OK;
}

static void close_device(void *handle) {
    pf_cl_device *device = handle;
    while (device->streams)
        pf_cl_stream_destroy(device, device->streams->queue);
    pf_cl_free_all(device);
    (void)device->api.clReleaseContext(device->context);
    pthread_mutex_destroy(&device->lock);
    free(device);
}

static const pf_device_ops ops = {
    .takes_local_params = true,
    .close = close_device,
    .sync = pf_cl_device_sync,
    .check = pf_cl_device_check,
    .module_load = pf_cl_module_load,
    .module_unload = pf_cl_module_unload,
    .kernel_open = pf_cl_kernel_open,
    .kernel_close = pf_cl_kernel_release,
    .launch = pf_cl_launch,
    .alloc = pf_cl_alloc,
    .free = pf_cl_free,
    .stream_alloc = pf_cl_stream_alloc,
    .stream_free = pf_cl_stream_free,
    .host_alloc = pf_cl_host_alloc,
    .host_free = pf_cl_host_free,
    .host_register = pf_cl_host_register,
    .host_unregister = pf_cl_host_unregister,
    .host_address = pf_cl_host_address,
    .copy = pf_cl_copy_1d,
    .copy_2d = pf_cl_copy_2d,
    .fill = pf_cl_fill_memory,
    .stream_create = pf_cl_stream_create,
    .stream_destroy = pf_cl_stream_destroy,
    .stream_check = pf_cl_stream_adopt,
    .stream_sync = pf_cl_stream_sync,
    .stream_query = pf_cl_stream_query,
    .stream_wait = pf_cl_stream_wait,
    .stream_callback = pf_cl_stream_callback,
    .event_create = pf_cl_event_create,
    .event_destroy = pf_cl_event_destroy,
    .event_record = pf_cl_event_record,
    .event_sync = pf_cl_event_sync,
    .event_query = pf_cl_event_query,
    .event_elapsed = pf_cl_event_elapsed,
    .capture_begin = pf_cl_capture_begin,
    .capture_end = pf_cl_capture_end,
    .is_capturing = pf_cl_is_capturing,
    .graph_launch = pf_cl_graph_launch,
    .graph_destroy = pf_cl_graph_destroy,
};

const pf_driver pf_opencl_driver = {
    .name = "opencl",
    .open = open_driver,
    .close = free,
    .describe = describe,
    .device_open = open_device,
    .ops = &ops,
};
