/* Opening a driver and its devices, and the calls on a whole device. */
#include "backends/gpu/gpu.h"

#include "common/library.h"

#include <stdio.h>
#include <stdlib.h>

static pfat_status initialise(pf_gpu_driver *driver, int *out_count) {
    const pf_gpu_vendor *vendor = driver->vendor;
    const pf_gpu_api *api = &driver->api;
    const char *missing = pf_symbols_bind(driver->library, vendor->symbols, &driver->api);
    if (missing)
        return pf_fail(PFAT_ERROR_NO_DRIVER,
                       "it has no %s, so it is too old or is no %s. Install %s or later", missing,
                       vendor->title, vendor->oldest);
    PF_TRY(PF_GPU_CALL(driver, api->init, 0));
    PF_TRY(PF_GPU_CALL(driver, api->version, &driver->version));
    PF_TRY(PF_GPU_CALL(driver, api->device_count, out_count));
    return *out_count > 0 ? PFAT_OK : pf_gpu_fail(driver, (const void *)&api->device_count, PF_GPU_NO_DEVICE);
}

pfat_status pf_gpu_open(const pf_gpu_vendor *vendor, void *library, pf_driver_facts *facts,
                        void **out_driver) {
    (void)snprintf(facts->library, sizeof facts->library, "%s", pf_library_path(library));
    pf_gpu_driver *driver = calloc(1, offsetof(pf_gpu_driver, api) + vendor->api_size);
    if (!driver)
        return pf_out_of_memory();
    driver->vendor = vendor;
    driver->library = library;
    pfat_status status = initialise(driver, &facts->device_count);
    if (status == PFAT_OK) {
        *out_driver = driver;
        return PFAT_OK;
    }
    free(driver);
    facts->device_count = 0;
    if (status != PFAT_ERROR_NO_DEVICE && status != PFAT_ERROR_FORKED && status != PFAT_ERROR_SHUT_DOWN)
        status = PFAT_ERROR_NO_DRIVER;
    return pf_fail_within(status, "%s", facts->library);
}

void pf_gpu_close(void *driver) {
    free(driver);
}

static pfat_status start_device(pf_gpu_device *device, int ordinal) {
    const pf_gpu_driver *driver = device->driver;
    PF_TRY(PF_GPU_CALL(driver, driver->api.device_get, &device->handle, ordinal));
    PF_TRY(pf_gpu_read_limits(driver, device->handle, &device->limits));
    if (driver->vendor->retain)
        PF_TRY(driver->vendor->retain(device));
    return pf_gpu_stream_create(device, &device->probe);
}

pfat_status pf_gpu_device_open(void *driver, int ordinal, void **out_device) {
    pf_gpu_device *device = calloc(1, sizeof *device);
    if (!device)
        return pf_out_of_memory();
    device->driver = driver;
    const pfat_status status = start_device(device, ordinal);
    if (status == PFAT_OK)
        *out_device = device;
    else
        pf_gpu_device_close(device);
    return status;
}

void pf_gpu_device_close(void *device) {
    pf_gpu_device *self = device;
    if (self->probe)
        pf_gpu_quietly(self, pf_gpu(self)->stream_destroy, self->probe);
    if (self->assertion)
        pf_gpu_quietly(self, pf_gpu(self)->host_free, self->assertion);
    if (self->context)
        self->driver->vendor->release(self);
    free(self);
}

pfat_status pf_gpu_sync(void *device) {
    int result;
    PF_GPU_RUN(result, device, pf_gpu(device)->sync());
    return pf_gpu_unless_asserted(
        device, pf_gpu_status(pf_gpu_driver_of(device), (const void *)&pf_gpu(device)->sync, result));
}

pfat_status pf_gpu_check(void *device) {
    const pf_gpu_device *self = device;
    int result;
    PF_GPU_RUN(result, self, pf_gpu(self)->stream_query(self->probe));
    /* HIP puts markers of its own in an idle stream. */
    if (result == PF_GPU_NOT_READY)
        result = PF_GPU_SUCCESS;
    return pf_gpu_unless_asserted(
        self, pf_gpu_status(self->driver, (const void *)&pf_gpu(self)->stream_query, result));
}

pfat_status pf_gpu_get_limit(void *device, pfat_limit limit, size_t *out_bytes) {
    if (limit >= pf_gpu_driver_of(device)->vendor->limit_count || !pf_gpu(device)->set_limit)
        return PFAT_OK;
    PF_GPU_RETURN(device, pf_gpu(device)->get_limit, out_bytes, (int)limit);
}

pfat_status pf_gpu_set_limit(void *device, pfat_limit limit, size_t bytes) {
    PF_GPU_RETURN(device, pf_gpu(device)->set_limit, (int)limit, bytes);
}
