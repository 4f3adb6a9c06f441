/* Finding NVIDIA's driver, its devices and their primary contexts. */
#include "backends/cuda/cuda.h"

#include "common/library.h"
#include "common/process.h"

#include <stdio.h>

#define SYMBOL(need, slot, name) PF_SYMBOL(pf_cuda_api, need, slot, name)
static const pf_symbol symbols[] = {PF_CUDA_SYMBOLS(SYMBOL) PF_CUDA_RENAMED_SYMBOLS(SYMBOL){0}};

#define HARDWARE_FAULT "the hardware failed, and the device is unusable until the process ends. Check dmesg"

static const pf_gpu_meaning meanings[] = {
    {PF_CUDA_ERROR_STUB_LIBRARY, PFAT_ERROR_NO_DRIVER,
     "this is the toolkit's stub, which is only for linking. Take its folder off LD_LIBRARY_PATH, and "
     "install the NVIDIA driver"},
    {PF_GPU_NO_DEVICE, PFAT_ERROR_NO_DEVICE,
     "the driver sees no NVIDIA GPU. If there is one, check CUDA_VISIBLE_DEVICES and access to /dev/nvidia*"},
    {PF_CUDA_ERROR_DEVICE_UNAVAILABLE, PFAT_ERROR_BUSY,
     "another process has the device to itself. Wait for it, or change the compute mode with nvidia-smi"},
    {PF_CUDA_ERROR_SYSTEM_NOT_READY, PFAT_ERROR_NO_DRIVER,
     "the system is not ready. On a machine with NVSwitch, start nvidia-fabricmanager"},
    {PF_CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, PFAT_ERROR_NO_DRIVER,
     "the library and the kernel module are of different releases. Reboot after updating the driver"},
    {PF_CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE, PFAT_ERROR_NO_DRIVER,
     "this GPU cannot use the forward-compatibility library. Take cuda-compat off the library path"},
    {PF_CUDA_ERROR_INVALID_PTX, PFAT_ERROR_COMPILE, "the PTX does not compile"},
    {PF_CUDA_ERROR_UNSUPPORTED_PTX_VERSION, PFAT_ERROR_COMPILE,
     "the PTX is newer than the driver. Update the driver, install nvJitLink, or pack a cubin"},
    {PF_CUDA_ERROR_JIT_COMPILER_NOT_FOUND, PFAT_ERROR_COMPILE,
     "the driver's libnvidia-ptxjitcompiler is missing. Install it or nvJitLink, or pack a cubin"},
    {PF_CUDA_ERROR_JIT_COMPILATION_DISABLED, PFAT_ERROR_COMPILE,
     "the driver's JIT is turned off. Unset CUDA_DISABLE_PTX_JIT, or pack a cubin"},
    {PF_CUDA_ERROR_INVALID_CLUSTER_SIZE, PFAT_ERROR_LAUNCH,
     "the cluster must divide the grid, and have at most 8 blocks unless PFAT_KERNEL_LARGE_CLUSTERS is set"},
    {PF_GPU_CONTEXT_DESTROYED, PFAT_ERROR_DEVICE_LOST,
     "other code in this process has reset the device. Release its handles and open it again"},
    {PF_CUDA_ERROR_HARDWARE_STACK_ERROR, PFAT_ERROR_DEVICE_LOST, PF_GPU_AFTER_FAULT},
    {PF_CUDA_ERROR_ILLEGAL_INSTRUCTION, PFAT_ERROR_DEVICE_LOST, PF_GPU_AFTER_FAULT},
    {PF_CUDA_ERROR_MISALIGNED_ADDRESS, PFAT_ERROR_DEVICE_LOST, PF_GPU_AFTER_FAULT},
    {PF_CUDA_ERROR_INVALID_ADDRESS_SPACE, PFAT_ERROR_DEVICE_LOST, PF_GPU_AFTER_FAULT},
    {PF_CUDA_ERROR_INVALID_PC, PFAT_ERROR_DEVICE_LOST, PF_GPU_AFTER_FAULT},
    {PF_CUDA_ERROR_TENSOR_MEMORY_LEAK, PFAT_ERROR_DEVICE_LOST, PF_GPU_AFTER_FAULT},
    {PF_CUDA_ERROR_NVLINK_UNCORRECTABLE, PFAT_ERROR_DEVICE_LOST, HARDWARE_FAULT},
    {PF_CUDA_ERROR_CONTAINED, PFAT_ERROR_DEVICE_LOST, HARDWARE_FAULT},
    {PF_CUDA_ERROR_EXTERNAL_DEVICE, PFAT_ERROR_DEVICE_LOST, HARDWARE_FAULT},
    {0},
};

static const char *error_name(const pf_gpu_driver *driver, int code) {
    const char *name = NULL;
    return ((const pf_cuda_api *)&driver->api)->error_name(code, &name) == PF_GPU_SUCCESS ? name : NULL;
}

static int enter(const pf_gpu_device *device, pf_gpu_scope *scope) {
    void *current = NULL;
    const int result = pf_cuda(device)->context_current(&current);
    scope->switched = current != device->context;
    if (result != PF_GPU_SUCCESS || !scope->switched)
        return result;
    return pf_cuda(device)->context_push(device->context);
}

static void leave(const pf_gpu_device *device, const pf_gpu_scope *scope, int result) {
    (void)result;
    void *popped = NULL;
    if (scope->switched)
        (void)pf_cuda(device)->context_pop(&popped);
}

static pfat_status retain_context(pf_gpu_device *device) {
    void *context = NULL;
    PF_TRY(PF_GPU_CALL(device->driver, pf_cuda(device)->context_retain, &context, device->handle));
    device->context = context;
    return PFAT_OK;
}

static void release_context(pf_gpu_device *device) {
    (void)pf_cuda(device)->context_release(device->handle);
}

static const pf_gpu_vendor nvidia = {
    .title = "NVIDIA driver",
    .oldest = "driver 470 (CUDA 11.4)",
    .api_size = sizeof(pf_cuda_api),
    .symbols = symbols,
    .meanings = meanings,
    .attributes =
        {
            .max_block_threads = PF_CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
            .max_block = {PF_CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, PF_CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y,
                          PF_CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z},
            .max_grid = {PF_CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, PF_CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y,
                         PF_CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z},
            .max_shared_bytes = PF_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
            .warp_size = PF_CU_DEVICE_ATTRIBUTE_WARP_SIZE,
            .compute_units = PF_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
            .l2_bytes = PF_CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE,
            .integrated = PF_CU_DEVICE_ATTRIBUTE_INTEGRATED,
            .mapped_memory = PF_CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY,
            .managed_memory = PF_CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY,
            .memory_pools = PF_CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED,
            .cooperative_launch = PF_CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH,
            .memory_clock_khz = PF_CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE,
            .memory_bus_bits = PF_CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH,
            .clock_khz = PF_CU_DEVICE_ATTRIBUTE_CLOCK_RATE,
            .unit_threads = PF_CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR,
            .unit_blocks = PF_CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR,
            .unit_shared_bytes = PF_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR,
            .unit_registers = PF_CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR,
            .pci_domain = PF_CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID,
            .pci_bus = PF_CU_DEVICE_ATTRIBUTE_PCI_BUS_ID,
            .pci_device = PF_CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID,
            .concurrent_managed_access = PF_CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS,
        },
    .error_name = error_name,
    .limit_count = PFAT_LIMIT_HEAP + 1,
    .enter = enter,
    .leave = leave,
    .retain = retain_context,
    .release = release_context,
};

/* cuInit gives one code for a fork after init, and for a kernel module that cannot start. */
static pfat_status start_driver(void *library, pf_driver_facts *facts, void **out_driver) {
    const pfat_status status = pf_gpu_open(&nvidia, library, facts, out_driver);
    if (status != PFAT_ERROR_FORKED || pf_process_may_be_a_fork())
        return status;
    return pf_fail(PFAT_ERROR_NO_DRIVER,
                   "%s: cuInit gave an error (%d): the driver could not start. Check dmesg, and try loading "
                   "nvidia_uvm with uvm_disable_hmm=1",
                   facts->library, PF_GPU_NOT_INITIALIZED);
}

/* Never the name without a version, which is the toolkit's stub more often than not. */
static pfat_status open_driver(const pfat_runtime_options *settings, pf_driver_facts *facts,
                               void **out_driver) {
    const char *chosen = settings->cuda_library;
    pf_buffer attempts = {0};
    void *library = pf_library_open(chosen ? chosen : "libcuda.so.1", &attempts);
    const pfat_status status =
        library
            ? start_driver(library, facts, out_driver)
            : pf_fail(PFAT_ERROR_NO_DRIVER, "no NVIDIA driver was found:%s\n%s", pf_buffer_text(&attempts),
                      chosen
                          ? "Correct or unset POLYFAT_CUDA_LIBRARY"
                          : "For an NVIDIA GPU, install its driver, or start the container with --gpus all");
    pf_buffer_free(&attempts);
    return status;
}

static pfat_status add_capabilities(const pf_gpu_driver *driver, int handle, int major,
                                    pfat_device_info *info) {
    enum {
        HOPPER = 9
    };
    const pf_cuda_api *api = (const pf_cuda_api *)&driver->api;
    if (api->launch_with && major >= HOPPER)
        info->capabilities |= PFAT_CAN_EARLY_LAUNCH;
    if (api->tensor_map_encode && major >= HOPPER)
        info->capabilities |= PFAT_CAN_TENSOR_MAPS;
    if (api->launch_with && api->cluster_occupancy)
        PF_TRY(pf_gpu_add_capability(driver, handle, PF_CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH, PFAT_CAN_CLUSTERS,
                                     info));
    return pf_gpu_add_capability(driver, handle, PF_CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED,
                                 PFAT_CAN_REGISTER_MEMORY, info);
}

static pfat_status describe(void *opened, int ordinal, pfat_device_info *info) {
    const pf_gpu_driver *driver = opened;
    int handle = 0;
    int major = 0;
    int minor = 0;
    PF_TRY(pf_gpu_describe(driver, ordinal, info, &handle));
    PF_TRY(PF_GPU_CALL(driver, driver->api.device_attribute, &major,
                       PF_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, handle));
    PF_TRY(PF_GPU_CALL(driver, driver->api.device_attribute, &minor,
                       PF_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, handle));
    (void)snprintf(info->target, sizeof info->target, "sm_%d%d", major, minor);
    (void)snprintf(info->driver, sizeof info->driver, "CUDA %d.%d", driver->version / 1000,
                   driver->version % 1000 / 10);
    info->driver_version = (uint32_t)driver->version;
    /* Memory transfers twice in each cycle of its clock. */
    info->memory_bandwidth = (uint64_t)info->memory_clock_khz * 1000 * 2 * info->memory_bus_bits / 8;
    return add_capabilities(driver, handle, major, info);
}

static pfat_status find_context(void *device, void *stream, void **out_context) {
    PF_GPU_RETURN(device, pf_cuda(device)->stream_context, stream, out_context);
}

static pfat_status check_stream(void *device, void *stream) {
    void *context = NULL;
    PF_TRY(find_context(device, stream, &context));
    return context == ((const pf_gpu_device *)device)->context ? PFAT_OK : pf_gpu_foreign_stream();
}

static const pf_device_ops ops = {
    PF_GPU_OPS,
    .sync = pf_gpu_sync,
    .kernel_open = pf_cuda_kernel_open,
    .kernel_set_attribute = pf_cuda_kernel_set_attribute,
    .kernel_occupancy = pf_cuda_kernel_occupancy,
    .launch = pf_cuda_launch,
    .copy_2d = pf_cuda_copy_rectangle,
    .copy_peer = pf_cuda_copy_peer,
    .tensor_map_encode = pf_cuda_tensor_map_encode,
    .stream_check = check_stream,
};

const pf_driver pf_cuda_driver = {
    .name = "cuda",
    .open = open_driver,
    .close = pf_gpu_close,
    .describe = describe,
    .device_open = pf_gpu_device_open,
    .ops = &ops,
};
