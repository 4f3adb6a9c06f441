/* A real backend on a fake driver, below the loader. */
#ifndef POLYFAT_TESTS_BACKENDS_RIG_H
#define POLYFAT_TESTS_BACKENDS_RIG_H

#include "backends/cuda/cuda.h"
#include "backends/hip/hip.h"
#include "tests/fakes/fake.h"
#include "tests/support/support.h"

typedef struct test_rig {
    fake_kind kind;
    bool is_cuda;
    fake_driver *fake;
    const pf_driver *backend;
    const pf_device_ops *ops;
    pfat_runtime_options settings;
    pf_driver_facts facts;
    void *driver;

    /* From rig_open_device. */
    void *device;
    void *stream;

    /* From rig_open_kernel. */
    void *module;
    void *kernel;
    pfat_kernel_info kernel_info;
} test_rig;

/* Loads and resets the fake, and opens nothing. */
void rig_prepare(test_rig *rig, fake_kind kind);
pfat_status rig_open_driver(test_rig *rig);

/* Opens the driver too, unless it is open. */
void rig_open_device(test_rig *rig, int ordinal);

/* Loads a module that has the kernel "scale" and the global "table". */
void rig_open_kernel(test_rig *rig);

/* Closes all that is open, without checking the fake. */
void rig_release(test_rig *rig);

/* The same, and then the fake must be clean. */
void rig_close(test_rig *rig);

/* A cmocka test of `body(test_rig *)` on a prepared fake. The rig is closed after it. */
typedef struct rig_case {
    void (*body)(test_rig *rig);
    fake_kind kind;
} rig_case;

void rig_run_case(void **state);

#define ON_FAKE(body, kind)                                                                                  \
    {                                                                                                        \
        #body " on " #kind, rig_run_case, NULL, NULL, &(rig_case) {                                          \
            body, kind                                                                                       \
        }                                                                                                    \
    }
#define ON_EACH_VENDOR(body) ON_FAKE(body, FAKE_CUDA), ON_FAKE(body, FAKE_HIP)
#define ON_EACH_FAKE(body) ON_EACH_VENDOR(body), ON_FAKE(body, FAKE_OLD_CUDA), ON_FAKE(body, FAKE_OLD_HIP)

#endif
