/* The layouts of DLPack 1, as far as polyfat uses them. Distributions' dlpack.h is older than its exchange
 * table. */
#ifndef POLYFAT_PYTHON_DLPACK_H
#define POLYFAT_PYTHON_DLPACK_H

#include "python/core/core.h"

enum {
    DL_MAJOR_VERSION = 1,
    DL_CPU = 1,
    DL_READ_ONLY = 1 << 0
};

typedef struct dl_device {
    int32_t type;
    int32_t id;
} dl_device;

typedef struct dl_tensor {
    void *data;
    dl_device device;
    int32_t rank;
    uint8_t code; /* the kind of number */
    uint8_t bits;
    uint16_t lanes;
    int64_t *shape;
    int64_t *strides; /* in elements; NULL for a contiguous tensor */
    uint64_t byte_offset;
} dl_tensor;

/* In a capsule named "dltensor". */
typedef struct dl_managed {
    dl_tensor tensor;
    void *context;
    void (*deleter)(struct dl_managed *self);
} dl_managed;

/* In a capsule named "dltensor_versioned". */
typedef struct dl_versioned {
    uint32_t major;
    uint32_t minor;
    void *context;
    void (*deleter)(struct dl_versioned *self);
    uint64_t flags;
    dl_tensor tensor;
} dl_versioned;

/* What an array's type offers as __dlpack_c_exchange_api__. Its functions set an exception when they fail. */
typedef struct dl_exchange {
    uint32_t major;
    uint32_t minor;
    const struct dl_exchange *older;
    void (*unused[3])(void);
    int (*borrow)(void *array, dl_tensor *out_tensor); /* may be NULL */
    int (*current_stream)(int32_t device_type, int32_t device_id, void **out_stream);
} dl_exchange;

/* NULL, with no exception, for a type that has no table which can borrow. */
const dl_exchange *exchange_of(PyTypeObject *type);

#endif
