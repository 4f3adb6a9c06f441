/* The text of a failed assertion. A kernel writes it to the host's memory, which a fault leaves readable. */
#include "backends/gpu/gpu.h"

#include <string.h>

static pfat_status create_report(pf_gpu_device *device) {
    void *memory = NULL;
    PF_TRY(pf_gpu_host_alloc(device, sizeof(pfat_assert_report), PFAT_HOST_MAPPED, &memory));
    pfat_assert_report *none = NULL;
    if (!atomic_compare_exchange_strong(&device->assertion, &none, memset(memory, 0, sizeof *none)))
        pf_gpu_quietly(device, pf_gpu(device)->host_free, memory); /* another thread's came first */
    return PFAT_OK;
}

pfat_status pf_gpu_watch_assertions(pf_gpu_device *device, void *module, const void *code, size_t size) {
    static const char symbol[] = PFAT_ASSERT_CHANNEL_SYMBOL;
    pfat_ptr channel = 0;
    size_t channel_size = 0;
    if (!memmem(code, size, symbol, sizeof symbol - 1))
        return PFAT_OK;
    const pfat_status found = pf_gpu_module_global(device, module, symbol, &channel, &channel_size);
    if (found != PFAT_OK || channel_size < sizeof(pfat_ptr))
        return found == PFAT_ERROR_NOT_FOUND ? PFAT_OK : found;
    if (!atomic_load(&device->assertion))
        PF_TRY(create_report(device));
    pfat_ptr report = 0;
    PF_TRY(pf_gpu_host_address(device, atomic_load(&device->assertion), &report));
    PF_TRY(pf_gpu_copy(device, device->probe, PF_COPY_TO_DEVICE, channel, (pfat_ptr)&report, sizeof report));
    return pf_gpu_stream_sync(device, device->probe);
}

pfat_status pf_gpu_unless_asserted(const void *device, pfat_status status) {
    const pfat_assert_report *report = atomic_load(&((pf_gpu_device *)device)->assertion);
    if (!report || !__atomic_load_n(&report->complete, __ATOMIC_ACQUIRE))
        return status;
#define TEXT(field) (int)sizeof report->field, report->field
    return pf_fail(PFAT_ERROR_DEVICE_LOST,
                   "%.*s:%u: %.*s: block [%u,%u,%u], thread [%u,%u,%u]: assertion `%.*s` failed. The device "
                   "is unusable until the process ends",
                   TEXT(file), report->line, TEXT(function), report->block[0], report->block[1],
                   report->block[2], report->thread[0], report->thread[1], report->thread[2],
                   TEXT(expression));
}
