/* AMD's devices, and the calls in which HIP differs from CUDA. */
#include "backends/hip/hip.h"

#include "common/prefix.h"
#include "common/util.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SYMBOL(need, slot, name) PF_SYMBOL(pf_hip_api, need, slot, name)
static const pf_symbol symbols[] = {PF_HIP_SYMBOLS(SYMBOL){0}};

#define NO_GPU                                                                                               \
    "the runtime sees no AMD GPU. If there is one, check HIP_VISIBLE_DEVICES, ROCR_VISIBLE_DEVICES and "     \
    "access to /dev/kfd (the render group)"
#define BAD_CODE                                                                                             \
    "the runtime cannot load this code object. Update ROCm, or pack one for the device's own target"

static const pf_gpu_meaning meanings[] = {
    {PF_GPU_NO_DEVICE, PFAT_ERROR_NO_DEVICE, NO_GPU},
    {PF_GPU_INVALID_DEVICE, PFAT_ERROR_NO_DEVICE, NO_GPU}, /* ROCm 5's word for none */
    {PF_GPU_NOT_INITIALIZED, PFAT_ERROR_DRIVER,
     "the runtime could not start. Check that rocminfo works, and that ROCm matches the amdgpu module"},
    {PF_hipErrorInsufficientDriver, PFAT_ERROR_NO_DRIVER,
     "the amdgpu module is too old for this ROCm. Update it"},
    {PF_hipErrorInvalidConfiguration, PFAT_ERROR_LAUNCH, "the grid or the block is too large for the device"},
    {PF_hipErrorInvalidPitchValue, PFAT_ERROR_INVALID_ARGUMENT,
     "a pitch must be at least the bytes in a row"},
    {PF_hipErrorInvalidDevicePointer, PFAT_ERROR_INVALID_ARGUMENT,
     "the address is not in the device's memory"},
    {PF_GPU_CONTEXT_DESTROYED, PFAT_ERROR_INVALID_ARGUMENT, "the stream has been destroyed, or is not HIP's"},
    {PF_hipErrorInvalidKernelFile, PFAT_ERROR_IMAGE_REJECTED, BAD_CODE},
    {PF_hipErrorSharedObjectInitFailed, PFAT_ERROR_IMAGE_REJECTED, BAD_CODE},
    {0},
};

static const char *error_name(const pf_gpu_driver *driver, int code) {
    return ((const pf_hip_api *)&driver->api)->error_name(code);
}

static int enter(const pf_gpu_device *device, pf_gpu_scope *scope) {
    const int result = pf_hip(device)->current_device(&scope->previous_device);
    if (result != PF_GPU_SUCCESS)
        return result;
    scope->host_has_error = pf_hip(device)->peek_last_error() != PF_GPU_SUCCESS;
    scope->switched = scope->previous_device != device->handle;
    return scope->switched ? pf_hip(device)->set_device(device->handle) : PF_GPU_SUCCESS;
}

/* HIP remembers a thread's last error, where the host's own checks would find ours. From ROCm 7 it
 * stays until it is read, and one that the host has yet to read must not be cleared. */
static void leave(const pf_gpu_device *device, const pf_gpu_scope *scope, int result) {
    if (result != PF_GPU_SUCCESS && !scope->host_has_error)
        (void)pf_hip(device)->take_last_error();
    if (scope->switched)
        (void)pf_hip(device)->set_device(scope->previous_device);
}

static const pf_gpu_vendor amd = {
    .title = "HIP runtime",
    .oldest = "ROCm 5.7",
    .api_size = sizeof(pf_hip_api),
    .symbols = symbols,
    .meanings = meanings,
    .attributes =
        {
            .max_block_threads = PF_hipDeviceAttributeMaxThreadsPerBlock,
            .max_block = {PF_hipDeviceAttributeMaxBlockDimX, PF_hipDeviceAttributeMaxBlockDimY,
                          PF_hipDeviceAttributeMaxBlockDimZ},
            .max_grid = {PF_hipDeviceAttributeMaxGridDimX, PF_hipDeviceAttributeMaxGridDimY,
                         PF_hipDeviceAttributeMaxGridDimZ},
            .max_shared_bytes = PF_hipDeviceAttributeMaxSharedMemoryPerBlock,
            .warp_size = PF_hipDeviceAttributeWarpSize,
            .compute_units = PF_hipDeviceAttributeMultiprocessorCount,
            .l2_bytes = PF_hipDeviceAttributeL2CacheSize,
            .integrated = PF_hipDeviceAttributeIntegrated,
            .mapped_memory = PF_hipDeviceAttributeCanMapHostMemory,
            .managed_memory = PF_hipDeviceAttributeManagedMemory,
            .memory_pools = PF_hipDeviceAttributeMemoryPoolsSupported,
            .cooperative_launch = PF_hipDeviceAttributeCooperativeLaunch,
            .memory_clock_khz = PF_hipDeviceAttributeMemoryClockRate,
            .memory_bus_bits = PF_hipDeviceAttributeMemoryBusWidth,
            .clock_khz = PF_hipDeviceAttributeClockRate,
            .unit_threads = PF_hipDeviceAttributeMaxThreadsPerMultiProcessor,
            .unit_shared_bytes = PF_hipDeviceAttributeMaxSharedMemoryPerMultiprocessor,
            .unit_registers = PF_hipDeviceAttributeMaxRegistersPerBlock,
            .pci_domain = PF_hipDeviceAttributePciDomainID,
            .pci_bus = PF_hipDeviceAttributePciBusId,
            .pci_device = PF_hipDeviceAttributePciDeviceId,
            .concurrent_managed_access = PF_hipDeviceAttributeConcurrentManagedAccess,
        },
    .graphs_must_finish = true, /* ROCm 5.7 frees a graph's nodes at once */
    .error_name = error_name,
    .limit_count = PFAT_LIMIT_STACK + 1, /* its printf has no buffer to fill, and its kernels have no heap */
    .enter = enter,
    .leave = leave,
};

static pfat_status open_driver(const pfat_runtime_options *settings, pf_driver_facts *facts,
                               void **out_driver) {
    void *library = NULL;
    PF_TRY(pf_hip_find_library(settings->hip_library, &library));
    return pf_gpu_open(&amd, library, facts, out_driver);
}

static pfat_status copy_target(const char *reported, size_t capacity, char *out_target) {
    const size_t length = strnlen(reported, capacity);
    if (strncmp(reported, "gfx", 3) != 0 || length >= PFAT_TARGET_SIZE)
        return pf_fail(PFAT_ERROR_UNSUPPORTED,
                       "the runtime gives the target as \"%.*s\", which is no AMD GPU's. Update ROCm",
                       (int)length, reported);
    memcpy(out_target, reported, length + 1);
    return PFAT_OK;
}

static pfat_status read_target(const pf_gpu_driver *driver, int handle, char *out_target) {
    const pf_hip_api *api = (const pf_hip_api *)&driver->api;
    if (api->properties) {
        pf_hip_properties properties = {0};
        PF_TRY(PF_GPU_CALL(driver, api->properties, &properties, handle));
        return copy_target(properties.target, sizeof properties.target, out_target);
    }
    if (!api->old_properties)
        return pf_fail(PFAT_ERROR_UNSUPPORTED, "this HIP runtime has no hipGetDeviceProperties that polyfat "
                                               "knows. Update polyfat");
    pf_hip_5_properties properties = {0};
    PF_TRY(PF_GPU_CALL(driver, api->old_properties, &properties, handle));
    return copy_target(properties.target, sizeof properties.target, out_target);
}

/* HIP says which devices are integrated only from 6.2. These are the APUs that older releases know. */
static bool is_old_apu(const char *target) {
    static const char *const apus[] = {"gfx902",  "gfx909",  "gfx90c",  "gfx1013", "gfx1033",
                                       "gfx1035", "gfx1036", "gfx1103", "gfx115"};
    for (size_t i = 0; i < PF_COUNT(apus); i++)
        if (pf_starts_with(target, apus[i]))
            return true;
    return false;
}

static pfat_status describe(void *opened, int ordinal, pfat_device_info *info) {
    const pf_gpu_driver *driver = opened;
    int handle = 0;
    PF_TRY(pf_gpu_describe(driver, ordinal, info, &handle));
    PF_TRY(read_target(driver, handle, info->target));
    if (!info->name[0]) /* libdrm's list of names is missing, or older than the card */
        (void)snprintf(info->name, sizeof info->name, "AMD %.*s", (int)strcspn(info->target, ":"),
                       info->target);
    if (is_old_apu(info->target))
        info->type = PFAT_DEVICE_INTEGRATED_GPU;
    info->capabilities |= PFAT_CAN_REGISTER_MEMORY;
    info->driver_version = pf_hip_version(driver);
    /* The runtime has applied the override already: the target may not be what the hardware is. */
    const char *override = getenv("HSA_OVERRIDE_GFX_VERSION");
    const bool overridden = override && *override;
    (void)snprintf(info->driver, sizeof info->driver, "HIP %u.%u%s%.16s", info->driver_version / 1000,
                   info->driver_version % 1000 / 10, overridden ? ", HSA_OVERRIDE_GFX_VERSION=" : "",
                   overridden ? override : "");
    return PFAT_OK;
}

static pfat_status launch_kernel(void *device, void *kernel, void *stream, const pf_launch *launch) {
    /* A dispatch packet counts threads in 32 bits, and older runtimes let the product wrap. */
    for (int axis = 0; axis < 3; axis++)
        if ((uint64_t)launch->grid[axis] * launch->block[axis] > UINT32_MAX)
            return pf_fail(PFAT_ERROR_LAUNCH,
                           "%" PRIu32 " blocks of %" PRIu32 " threads along %c pass HIP's limit of 2^32 - 1 "
                           "threads. Use fewer blocks, each doing more",
                           launch->grid[axis], launch->block[axis], "xyz"[axis]);
    /* The runtime would run it at once, and leave it out of the graph. */
    if ((launch->flags & PFAT_LAUNCH_COOPERATIVE) && pf_gpu_is_capturing(device, stream))
        return pf_fail(PFAT_ERROR_UNSUPPORTED,
                       "HIP cannot capture a cooperative launch. Launch it outside the graph");
    return pf_gpu_launch(device, kernel, stream, launch);
}

/* Not the call that takes a struct, whose numbers for host and device memory changed in ROCm 6. */
static pfat_status copy_rectangle(void *device, void *stream, pf_copy_kind kind, pfat_ptr to, size_t to_pitch,
                                  pfat_ptr from, size_t from_pitch, size_t row_bytes, size_t rows) {
    static const int directions[] = {
        [PF_COPY_TO_DEVICE] = PF_hipMemcpyHostToDevice,
        [PF_COPY_TO_HOST] = PF_hipMemcpyDeviceToHost,
        [PF_COPY_ON_DEVICE] = PF_hipMemcpyDeviceToDevice,
    };
    if (to_pitch > PF_GPU_MAX_PITCH || from_pitch > PF_GPU_MAX_PITCH)
        return pf_gpu_copy_rows(device, stream, kind, to, to_pitch, from, from_pitch, row_bytes, rows);
    PF_GPU_RETURN(device, pf_hip(device)->copy_2d, to, to_pitch, from, from_pitch, row_bytes, rows,
                  directions[kind], stream);
}

/* HIP finds each address's device itself. hipMemcpyPeerAsync does no more, and escapes a capture. */
static pfat_status copy_peer(void *device, void *stream, pfat_ptr to, void *from_device, pfat_ptr from,
                             size_t size) {
    (void)from_device;
    return pf_gpu_copy(device, stream, PF_COPY_ON_DEVICE, to, from, size);
}

static pfat_status find_owner(void *device, void *stream, int *out_owner) {
    PF_GPU_RETURN(device, pf_hip(device)->stream_device, stream, out_owner);
}

static pfat_status check_stream(void *device, void *stream) {
    const int handle = ((const pf_gpu_device *)device)->handle;
    int owner = handle;
    if (pf_hip(device)->stream_device)
        PF_TRY(find_owner(device, stream, &owner));
    return owner == handle ? PFAT_OK : pf_gpu_foreign_stream();
}

/* hipDeviceSynchronize spoils every capture in the process, on any device. hipFree waits for the device's
 * streams just the same, and spoils none. */
static pfat_status sync_device(void *device) {
    pfat_ptr byte = 0;
    (void)pf_gpu_alloc(device, 1, false, &byte);
    if (!byte)
        return pf_gpu_sync(device);
    PF_TRY(pf_gpu_free(device, byte));
    return pf_gpu_check(device);
}

static const pf_device_ops ops = {
    PF_GPU_OPS,
    .sync = sync_device,
    .proxy_record = pf_gpu_proxy_record,
    .proxy_destroy = pf_gpu_proxy_destroy,
    .kernel_open = pf_gpu_kernel_open,
    .kernel_occupancy = pf_gpu_kernel_occupancy,
    .launch = launch_kernel,
    .copy_2d = copy_rectangle,
    .copy_peer = copy_peer,
    .stream_check = check_stream,
};

const pf_driver pf_hip_driver = {
    .name = "hip",
    .open = open_driver,
    .close = pf_gpu_close,
    .describe = describe,
    .device_open = pf_gpu_device_open,
    .ops = &ops,
};
