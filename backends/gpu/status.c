/* Making a call on a device, and saying what its failure means. */
#include "backends/gpu/gpu.h"

#include "common/util.h"

#define CHECK_ARGUMENTS "check that the addresses, sizes and handles are this device's, and are still alive"

static const pf_gpu_meaning shared_meanings[] = {
    {PF_GPU_INVALID_VALUE, PFAT_ERROR_INVALID_ARGUMENT, CHECK_ARGUMENTS},
    {PF_GPU_INVALID_HANDLE, PFAT_ERROR_INVALID_ARGUMENT, CHECK_ARGUMENTS},
    {PF_GPU_OUT_OF_MEMORY, PFAT_ERROR_OUT_OF_DEVICE_MEMORY,
     "the device is out of memory. Free some, or ask for less"},
    {PF_GPU_NOT_INITIALIZED, PFAT_ERROR_FORKED,
     "this process was forked after init, and a GPU driver does not survive a fork. Fork before any code in "
     "it uses the GPU, or start the child with exec"},
    {PF_GPU_DEINITIALIZED, PFAT_ERROR_SHUT_DOWN,
     "the driver has shut down, as it does while the process exits"},
    {PF_GPU_NO_DEVICE, PFAT_ERROR_NO_DEVICE, "the driver sees no GPU"},
    {PF_GPU_NO_BINARY, PFAT_ERROR_IMAGE_REJECTED,
     "the driver does not run this code on this device. Pack an image for the device's own target"},
    {PF_GPU_INVALID_IMAGE, PFAT_ERROR_IMAGE_REJECTED,
     "the driver cannot read this code. Update the driver, or build the code with an older compiler"},
    {PF_GPU_ECC_UNCORRECTABLE, PFAT_ERROR_DEVICE_LOST,
     "the device's memory is faulty. End the process, and have the device reset"},
    {PF_GPU_ILLEGAL_ADDRESS, PFAT_ERROR_DEVICE_LOST, PF_GPU_AFTER_FAULT},
    {PF_GPU_ASSERT, PFAT_ERROR_DEVICE_LOST, PF_GPU_AFTER_FAULT},
    {PF_GPU_LAUNCH_FAILED, PFAT_ERROR_DEVICE_LOST, PF_GPU_AFTER_FAULT},
    {PF_GPU_LAUNCH_TIMEOUT, PFAT_ERROR_DEVICE_LOST,
     "the display's watchdog stopped a kernel, and the device is unusable until the process ends. Launch "
     "shorter kernels"},
    {PF_GPU_OUT_OF_RESOURCES, PFAT_ERROR_LAUNCH,
     "the block needs more registers or shared memory than the device has. Use a smaller block"},
    {PF_GPU_COOPERATIVE_TOO_LARGE, PFAT_ERROR_LAUNCH,
     "a cooperative grid must be resident all at once. pfat_kernel_occupancy gives the most blocks"},
    {PF_GPU_ALREADY_REGISTERED, PFAT_ERROR_EXISTS, "some of this memory is pinned already"},
    {PF_GPU_NOT_REGISTERED, PFAT_ERROR_INVALID_ARGUMENT, "pass the address that was registered"},
    {PF_GPU_NOT_SUPPORTED, PFAT_ERROR_UNSUPPORTED, "this device or driver cannot do that"},
    {PF_GPU_NOT_READY, PFAT_ERROR_BUSY, "the work has not finished"},
    {PF_GPU_CAPTURE_UNSUPPORTED, PFAT_ERROR_BUSY, "that cannot be done during a capture. End it first"},
    {PF_GPU_CAPTURE_IMPLICIT, PFAT_ERROR_BUSY,
     "the default stream would wait for one that is being captured. Use another stream"},
    {PF_GPU_CAPTURED_EVENT, PFAT_ERROR_INVALID_ARGUMENT,
     "the event was last recorded in a capture. Record it again outside one"},
    {PF_GPU_CAPTURE_INVALIDATED, PFAT_ERROR_DRIVER,
     "an earlier call, such as a wait on the stream, spoiled the capture. End it and capture again"},
    {PF_GPU_CAPTURE_UNJOINED, PFAT_ERROR_INVALID_ARGUMENT,
     "another stream joined the capture. Wait for an event of that stream before ending it"},
    {PF_GPU_CAPTURE_ISOLATION, PFAT_ERROR_INVALID_ARGUMENT,
     "a capture can wait only for events that were recorded inside it"},
    {0},
};

static pf_gpu_meaning meaning_of(const pf_gpu_driver *driver, int code) {
    const pf_gpu_meaning *const lists[] = {driver->vendor->meanings, shared_meanings};
    for (size_t i = 0; i < PF_COUNT(lists); i++)
        for (const pf_gpu_meaning *meaning = lists[i]; meaning->code; meaning++)
            if (meaning->code == code)
                return *meaning;
    return (pf_gpu_meaning){code, PFAT_ERROR_DRIVER,
                            "look the code up in the vendor's manual, and check dmesg"};
}

static pfat_status report(const pf_gpu_driver *driver, const void *slot, pf_gpu_meaning meaning) {
    const char *call = pf_symbol_name(driver->vendor->symbols, &driver->api, slot);
    const char *name = driver->vendor->error_name(driver, meaning.code);
    return pf_fail(meaning.status, "%s gave %s (%d): %s", call, name ? name : "an error", meaning.code,
                   meaning.remedy);
}

pfat_status pf_gpu_fail(const pf_gpu_driver *driver, const void *slot, int result) {
    return report(driver, slot, meaning_of(driver, result));
}

pfat_status pf_gpu_code_status(const pf_gpu_driver *driver, const void *slot, int result,
                               pfat_status refusal) {
    if (result == PF_GPU_SUCCESS)
        return PFAT_OK;
    pf_gpu_meaning meaning = meaning_of(driver, result);
    switch (meaning.status) {
    case PFAT_ERROR_OUT_OF_DEVICE_MEMORY:
    case PFAT_ERROR_BUSY:
    case PFAT_ERROR_DEVICE_LOST:
    case PFAT_ERROR_FORKED:
    case PFAT_ERROR_SHUT_DOWN:
        break;
    case PFAT_ERROR_COMPILE:
    case PFAT_ERROR_IMAGE_REJECTED:
        meaning.status = refusal;
        break;
    default: /* HIP refuses code with "invalid value" or "invalid configuration", whose remedies mislead */
        meaning = (pf_gpu_meaning){result, refusal, "the driver refused the code"};
    }
    return report(driver, slot, meaning);
}

/* While any thread captures in the global mode, as PyTorch does, an allocation or a query on any other thread
 * would spoil that capture, unless the other thread has opted out. */
int pf_gpu_enter(const pf_gpu_device *device, pf_gpu_scope *scope) {
    const int result = device->driver->vendor->enter(device, scope);
    if (result != PF_GPU_SUCCESS)
        return result;
    scope->capture_mode = PF_GPU_CAPTURE_MODE_RELAXED;
    (void)pf_gpu(device)->exchange_capture_mode(&scope->capture_mode);
    return PF_GPU_SUCCESS;
}

int pf_gpu_leave(const pf_gpu_device *device, const pf_gpu_scope *scope, int result) {
    int mode = scope->capture_mode;
    if (mode != PF_GPU_CAPTURE_MODE_RELAXED)
        (void)pf_gpu(device)->exchange_capture_mode(&mode);
    device->driver->vendor->leave(device, scope, result);
    return result;
}

void pf_gpu_quietly(const pf_gpu_device *device, int (*function)(void *), void *handle) {
    pf_gpu_scope scope;
    if (pf_gpu_enter(device, &scope) == PF_GPU_SUCCESS)
        (void)pf_gpu_leave(device, &scope, function(handle));
}
