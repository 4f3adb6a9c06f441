/* The calls that only the fake HIP runtime has. */
#include "tests/fakes/core.h"

static _Thread_local int current;

int current_device(void) {
    return current;
}

void set_current_device(int ordinal) {
    current = ordinal < 0 ? 0 : ordinal;
}

EXPORTED const char *hipGetErrorName(int code) {
    return code == OUT_OF_MEMORY ? "hipErrorOutOfMemory" : "hipErrorUnknown";
}

EXPORTED int hipGetLastError(void) {
    return take_last_error();
}

EXPORTED int hipPeekAtLastError(void) {
    return peek_last_error();
}

EXPORTED int hipGetDevice(int *out_device) {
    BEGIN(INFALLIBLE);
    *out_device = current;
    return SUCCESS;
}

EXPORTED int hipSetDevice(int device) {
    BEGIN(INFALLIBLE);
    if (device < 0 || device >= fake_state.device_count)
        return misuse(INVALID_DEVICE, "there is no such device");
    current = device;
    return SUCCESS;
}

EXPORTED int hipStreamGetDevice(void *stream, int *out_device) {
    BEGIN(ON_DEVICE);
    const object *queue = stream ? lookup(FAKE_STREAM, stream) : find(FAKE_STREAM, NULL);
    if (!queue)
        return failure(709);
    *out_device = queue->device;
    return SUCCESS;
}

/* Every other byte is written too, so that too small a buffer or the wrong offset shows. */
static int write_properties(char *properties, size_t size, size_t target_offset, int device) {
    if (check_device(device))
        return check_device(device);
    memset(properties, '?', size);
    memcpy(properties + target_offset, fake_state.devices[device].target, PFAT_TARGET_SIZE);
    return SUCCESS;
}

EXPORTED int hipGetDeviceProperties(void *out_properties, int device) {
    BEGIN(ANYWHERE);
    return write_properties(out_properties, 792, 396, device);
}

#if FAKE_VERSION >= 60000000
EXPORTED int hipGetDevicePropertiesR0600(void *out_properties, int device) {
    BEGIN(ANYWHERE);
    return write_properties(out_properties, 1472, 1160, device);
}
#endif

EXPORTED int hipMemcpy2DAsync(pfat_ptr to, size_t to_pitch, pfat_ptr from, size_t from_pitch,
                              size_t row_bytes, size_t rows, int kind, void *stream) {
    BEGIN(ON_DEVICE);
    enum {
        TO_DEVICE = 1,
        FROM_DEVICE = 2
    };
    if (kind < 1 || kind > (TO_DEVICE | FROM_DEVICE))
        return misuse(INVALID_VALUE, "the direction is unknown");
    return copy_rectangle(to, to_pitch, kind & TO_DEVICE, from, from_pitch, kind & FROM_DEVICE, row_bytes,
                          rows, stream);
}
