/* Starting a fake driver, and describing its devices. */
#include "tests/fakes/core.h"

#include <stdio.h>

int check_device(int ordinal) {
    if (ordinal < 0 || ordinal >= fake_state.device_count) {
        misuse(INVALID_DEVICE, "there is no such device");
        return INVALID_DEVICE;
    }
    return fake_state.devices[ordinal].broken ? failure(UNKNOWN) : SUCCESS;
}

#define BEGIN_ABOUT(ordinal)                                                                                 \
    BEGIN(ANYWHERE);                                                                                         \
    const int problem = check_device(ordinal);                                                               \
    if (problem)                                                                                             \
    return problem

int target_number(int ordinal) {
    return (int)strtol(fake_state.devices[ordinal].target + strlen(BY_VENDOR("sm_", "gfx")), NULL, 10);
}

int max_shared_bytes(int ordinal) {
    if (BY_VENDOR(false, true))
        return 64 * 1024;
    return (target_number(ordinal) >= 90 ? 227 : 163) * 1024;
}

API(cuInit, hipInit)(unsigned flags) {
    BEGIN(BEFORE_INIT);
    return flags ? misuse(INVALID_VALUE, "the flags must be zero") : start_driver();
}

API(cuDriverGetVersion, hipRuntimeGetVersion)(int *out_version) {
    BEGIN(BEFORE_INIT);
    *out_version = fake_state.version;
    return SUCCESS;
}

API(cuDeviceGetCount, hipGetDeviceCount)(int *out_count) {
    BEGIN(ANYWHERE);
    *out_count = fake_state.device_count;
    return SUCCESS;
}

API(cuDeviceGet, hipDeviceGet)(int *out_device, int ordinal) {
    BEGIN_ABOUT(ordinal);
    *out_device = ordinal;
    return SUCCESS;
}

API(cuDeviceGetName, hipDeviceGetName)(char *out_name, int capacity, int device) {
    BEGIN_ABOUT(device);
    snprintf(out_name, (size_t)capacity, "%s", fake_state.devices[device].name);
    return SUCCESS;
}

API(cuDeviceGetUuid_v2, hipDeviceGetUuid)(void *out_uuid, int device) {
    BEGIN_ABOUT(device);
    memcpy(out_uuid, fake_state.devices[device].uuid, sizeof fake_state.devices[device].uuid);
    return SUCCESS;
}

API(cuDeviceTotalMem_v2, hipDeviceTotalMem)(size_t *out_bytes, int device) {
    BEGIN_ABOUT(device);
    *out_bytes = fake_state.devices[device].memory_bytes;
    return SUCCESS;
}

API(cuDeviceGetAttribute, hipDeviceGetAttribute)(int *out_value, int attribute, int device) {
    BEGIN_ABOUT(device);
    const int number = target_number(device);
    const struct {
        int cuda;
        int hip;
        int value;
    } attributes[] = {
        {1, 56, 1024}, /* threads in a block */
        {2, 26, 1024}, /* the block's sides */
        {3, 27, 1024},
        {4, 28, 64},
        {5, 29, INT32_MAX}, /* the grid's sides */
        {6, 30, 65535},
        {7, 31, 65535},
        {10, 87, BY_VENDOR(32, number >= 1000 ? 32 : 64)}, /* warp size */
        {16, 63, FAKE_COMPUTE_UNITS},
        {18, 16, fake_state.devices[device].integrated && BY_VENDOR(true, fake_state.version >= 60200000)},
        {36, 60, 2000000},                     /* memory clock khz */
        {37, 59, 4096},                        /* memory bus bits */
        {13, 5, 1500000},                      /* clock khz */
        {39, 57, 2048},                        /* unit threads */
        {106, -1, 32},                         /* unit blocks */
        {81, 10002, max_shared_bytes(device)}, /* unit shared bytes */
        {82, 71, 65536},                       /* unit registers */
        {50, 69, 1},                           /* pci domain */
        {33, 67, 16 + device},                 /* pci bus */
        {34, 68, 2},                           /* pci device */
        {89, 9, 1},                            /* concurrent managed access */
        {19, 3, 1},                            /* mapped memory */
        {38, 19, 4 << 20},                     /* L2 */
        {75, -1, number / 10},                 /* compute capability */
        {76, -1, number % 10},
        {83, 24, 1}, /* managed memory */
        {95, 10, 1}, /* cooperative launch */
        {97, 74, max_shared_bytes(device)},
        {99, -1, 1},             /* registering memory */
        {115, 88, 1},            /* memory pools */
        {120, -1, number >= 90}, /* clusters */
    };
    for (size_t i = 0; i < sizeof attributes / sizeof *attributes; i++)
        if (attributes[i].BY_VENDOR(cuda, hip) == attribute) {
            *out_value = attributes[i].value;
            return SUCCESS;
        }
    return failure(INVALID_VALUE);
}
