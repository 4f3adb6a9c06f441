/* What every polyfat header shares: status codes, messages, image kinds and kernel signatures.
 *
 * Conventions of the whole API:
 *  - A call that can fail returns a pfat_status. Zero is success; otherwise pfat_last_error() has the cause
 *    and the remedy, and any handle that the call would have given is NULL.
 *  - A handle given through an out_ parameter is a reference that the caller releases. Releasing NULL does
 *    nothing, and no release changes pfat_last_error().
 *  - Option and info structs start with their size: initialise them with PFAT_SIZED. Zero in a field means
 *    the default, and so does a NULL pointer to options.
 *  - The library never aborts or exits, and prints only when POLYFAT_LOG is set.
 */
#ifndef POLYFAT_BASE_H
#define POLYFAT_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PFAT_VERSION_MAJOR 0
#define PFAT_VERSION_MINOR 2
#define PFAT_VERSION_PATCH 0
#define PFAT_VERSION (PFAT_VERSION_MAJOR * 10000 + PFAT_VERSION_MINOR * 100 + PFAT_VERSION_PATCH)

/* The static libraries hide their symbols, so that each plugin of a host can carry its own copy. */
#ifdef PFAT_BUILD_SHARED
#define PFAT_API __attribute__((visibility("default")))
#else
#define PFAT_API
#endif

/* The initialiser of a sized struct: pfat_device_info info = PFAT_SIZED(pfat_device_info); */
#ifdef __cplusplus
#define PFAT_SIZED(type) (::pfat_sized_<type>())
template <typename Struct> inline Struct pfat_sized_() {
    Struct value{};
    value.struct_size = sizeof value;
    return value;
}
#else
#define PFAT_SIZED(type) {.struct_size = sizeof(type)}
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* These numbers never change. Later releases may add others. */
typedef enum pfat_status {
    PFAT_OK = 0,

    PFAT_ERROR_INVALID_ARGUMENT = 1,
    PFAT_ERROR_OUT_OF_MEMORY = 2, /* on the host */
    PFAT_ERROR_UNSUPPORTED = 3,   /* by this device, driver or format */
    PFAT_ERROR_NOT_FOUND = 4,
    PFAT_ERROR_AMBIGUOUS = 5,
    PFAT_ERROR_EXISTS = 6,
    PFAT_ERROR_BUSY = 7, /* not finished, or not possible during a capture: try again */
    PFAT_ERROR_IO = 8,
    PFAT_ERROR_LIMIT = 9, /* past a documented limit */

    PFAT_ERROR_FORMAT = 20,  /* the bytes are no image or container that polyfat knows */
    PFAT_ERROR_CORRUPT = 21, /* a known format, damaged or cut short */
    PFAT_ERROR_VERSION = 22, /* a known format, newer than this release reads */

    PFAT_ERROR_NO_IMAGE = 40,       /* no image fits the device */
    PFAT_ERROR_COMPILE = 41,        /* a JIT compiler refused the code, failed or is missing */
    PFAT_ERROR_IMAGE_REJECTED = 42, /* the driver refused the image */
    PFAT_ERROR_LAUNCH = 43,         /* the arguments or the shape do not suit the kernel */

    PFAT_ERROR_NO_DRIVER = 60,
    PFAT_ERROR_NO_DEVICE = 61,
    PFAT_ERROR_DRIVER = 62, /* any other failure of the vendor's library */
    PFAT_ERROR_OUT_OF_DEVICE_MEMORY = 63,
    PFAT_ERROR_DEVICE_LOST = 64, /* a kernel faulted or the device went away; it stays unusable */
    PFAT_ERROR_FORKED = 65,      /* the driver was initialised before this process was forked */
    PFAT_ERROR_SHUT_DOWN = 66    /* the driver has shut down, as it does while the process exits */
} pfat_status;

/* PFAT_VERSION of the library in use. */
PFAT_API uint32_t pfat_version(void);

/* A few words for a status, such as "no image". Never NULL. */
PFAT_API const char *pfat_status_name(pfat_status status);

/* The message of this thread's latest failure, valid until its next polyfat call. Never NULL. */
PFAT_API const char *pfat_last_error(void);

/* Sets this thread's message and returns `status`, for libraries layered on polyfat. The arguments may
 * include pfat_last_error(). */
PFAT_API pfat_status pfat_set_error(pfat_status status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Bytes that the library allocated for the caller. A NUL follows them, so text needs no copy. */
typedef struct pfat_bytes {
    void *data;
    size_t size;
} pfat_bytes;

/* Frees the bytes and clears the struct. */
PFAT_API void pfat_bytes_free(pfat_bytes *bytes);

typedef enum pfat_image_kind {
    PFAT_IMAGE_ANY = 0, /* in options: no constraint */
    PFAT_IMAGE_CUBIN = 1,
    PFAT_IMAGE_PTX = 2,
    PFAT_IMAGE_HSACO = 3,
    PFAT_IMAGE_SPIRV = 4,
    PFAT_IMAGE_LTOIR = 5,
    PFAT_IMAGE_OTHER = 6,
    PFAT_IMAGE_HOST = 7 /* code for a CPU */
} pfat_image_kind;

typedef enum pfat_param_kind {
    PFAT_PARAM_UNKNOWN = 0, /* the image does not say whether it is a pointer */
    PFAT_PARAM_POINTER = 1,
    PFAT_PARAM_VALUE = 2,
    PFAT_PARAM_LOCAL = 3 /* a pointer to shared memory, sized at launch */
} pfat_param_kind;

typedef struct pfat_param {
    uint32_t offset;
    uint32_t size;
    pfat_param_kind kind;
    uint32_t reserved; /* the library's own */
} pfat_param;

/* One kernel as one image declares it. The library owns it. */
typedef struct pfat_signature {
    size_t struct_size;
    const char *name;
    const pfat_param *params;
    uint32_t param_count;
    uint32_t required_block[3];   /* zeros: any block size */
    uint32_t required_cluster[3]; /* zeros: any cluster size, or none */
    uint32_t max_block_threads;   /* zero: not declared */
    uint32_t required_warp_size;  /* zero: the device's own */
    uint32_t reserved;
} pfat_signature;

/* A parameter's type: one of these, with PFAT_TYPE_POINTER added for a pointer to it. PFAT_TYPE_POINTER alone
 * points to anything else, or to what is not known. A pointer to a vector such as float4 counts as one to its
 * element, and plain char as I8. These numbers never change. */
typedef uint32_t pfat_type;
enum {
    PFAT_TYPE_UNKNOWN = 0,
    PFAT_TYPE_BOOL = 1,
    PFAT_TYPE_I8 = 2,
    PFAT_TYPE_U8 = 3,
    PFAT_TYPE_I16 = 4,
    PFAT_TYPE_U16 = 5,
    PFAT_TYPE_I32 = 6,
    PFAT_TYPE_U32 = 7,
    PFAT_TYPE_I64 = 8,
    PFAT_TYPE_U64 = 9,
    PFAT_TYPE_F16 = 10,
    PFAT_TYPE_BF16 = 11,
    PFAT_TYPE_F32 = 12,
    PFAT_TYPE_F64 = 13,
    PFAT_TYPE_STRUCT = 14, /* by value only */
    PFAT_TYPE_POINTER = 64
};

/* Gives a type for each of the signature's parameters, from what its build recorded, its image or its mangled
 * name. */
PFAT_API pfat_status pfat_signature_types(const pfat_signature *signature, pfat_type *out_types);

/* "f32", "f32*", "void*", "struct", or "?" for an unknown type; NULL for a number that is no type. */
PFAT_API const char *pfat_type_name(pfat_type type);

#ifdef __cplusplus
}
#endif

#endif
