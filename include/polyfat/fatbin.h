/* Reading, choosing from, editing and writing fatbins. Nothing here touches a driver.
 *
 * A fatbin is a set of named units; a unit holds the alternative images of one source file. A .pfat file, a
 * vendor's container, a host library with device code and a bare image all open the same way, recognised by
 * content. Images are numbered across the fatbin, and those of a unit are consecutive.
 *
 * Any number of threads may read one fatbin. An edit needs it to itself, renumbers its images and ends the
 * life of the strings and signatures that it gave out.
 */
#ifndef POLYFAT_FATBIN_H
#define POLYFAT_FATBIN_H

#include <polyfat/base.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct pfat_fatbin pfat_fatbin;

/* Stands for "none" where the number of an image or unit is expected. */
#define PFAT_NO_INDEX SIZE_MAX

/* ---- Opening ---- */

enum {
    PFAT_OPEN_BORROW = 1 << 0, /* use the caller's bytes in place: they must outlive the fatbin */
    PFAT_OPEN_DEEP = 1 << 1    /* in host files, also look outside the usual sections */
};

typedef struct pfat_open_options {
    size_t struct_size;
    uint64_t flags; /* PFAT_OPEN_* */
} pfat_open_options;

PFAT_API pfat_status pfat_fatbin_open(const void *bytes, size_t size, const pfat_open_options *options,
                                      pfat_fatbin **out_fatbin);

/* Keeps a descriptor and reads on demand, so a file replaced or cut later gives an error, never a fault.
 * A pipe is read whole. */
PFAT_API pfat_status pfat_fatbin_open_file(const char *path, const pfat_open_options *options,
                                           pfat_fatbin **out_fatbin);

PFAT_API void pfat_fatbin_retain(pfat_fatbin *fatbin);
PFAT_API void pfat_fatbin_release(pfat_fatbin *fatbin);

/* ---- Reading ---- */

typedef struct pfat_unit_info {
    size_t struct_size;
    const char *name; /* unique in the fatbin */
    size_t first_image;
    size_t image_count;
} pfat_unit_info;

typedef struct pfat_image_info {
    size_t struct_size;
    size_t unit;
    pfat_image_kind kind;
    uint32_t version;    /* PTX and SPIR-V: 1000 * major + 10 * minor; AMD: the code object version */
    const char *target;  /* "sm_90a", "compute_80", "gfx942:xnack-", "amdgcnspirv", "spirv64" */
    const char *label;   /* "" if there is none */
    const char *options; /* for the JIT compiler; "" if there are none */
    uint64_t size;
    uint64_t stored_size;
} pfat_image_info;

/* "cubin", "ptx", "hsaco", "spirv", "ltoir" or "other". */
PFAT_API const char *pfat_image_kind_name(pfat_image_kind kind);

PFAT_API size_t pfat_fatbin_unit_count(const pfat_fatbin *fatbin);
PFAT_API size_t pfat_fatbin_image_count(const pfat_fatbin *fatbin);
PFAT_API pfat_status pfat_fatbin_unit_info(const pfat_fatbin *fatbin, size_t unit, pfat_unit_info *info);
PFAT_API pfat_status pfat_fatbin_image_info(const pfat_fatbin *fatbin, size_t image, pfat_image_info *info);

/* Decodes an image and checks it: by checksum in a .pfat, by structure otherwise. */
PFAT_API pfat_status pfat_fatbin_read_image(pfat_fatbin *fatbin, size_t image, pfat_bytes *out_bytes);

/* XXH3-128 of the decoded image. A .pfat has it in its index; other containers decode the image. */
PFAT_API pfat_status pfat_fatbin_image_digest(pfat_fatbin *fatbin, size_t image, uint8_t out_digest[16]);

/* An image's kernels, sorted by name, valid as long as the fatbin. A .pfat decodes no payload for this. */
PFAT_API pfat_status pfat_fatbin_image_kernels(pfat_fatbin *fatbin, size_t image,
                                               const pfat_signature *const **out_kernels, size_t *out_count);

/* Says for each of `count` images whether it defines the kernel: PFAT_OK, PFAT_ERROR_NOT_FOUND, or why the
 * image could not be read. In a .pfat this reads little more than the tables that have the name. */
PFAT_API pfat_status pfat_fatbin_find_kernel(pfat_fatbin *fatbin, const char *name, const size_t *images,
                                             size_t count, pfat_status *out_results);

/* ---- Choosing an image ---- */

/* The compilers that can turn an image into a device's own code. */
enum {
    PFAT_COMPILER_CUDA_DRIVER = 1 << 0, /* PTX to cubin */
    PFAT_COMPILER_NVJITLINK = 1 << 1,   /* PTX to cubin, with no GPU */
    PFAT_COMPILER_HIP_LINK = 1 << 2,    /* amdgcnspirv to a code object */
    PFAT_COMPILER_OPENCL = 1 << 3,      /* spirv64 to the device's binary */
    PFAT_COMPILER_LOWER_PTX = 1 << 4,   /* spirv64 to PTX, by polyfat-lower */
    PFAT_COMPILER_LOWER_HSACO = 1 << 5  /* spirv64 to a code object, by polyfat-lower */
};

/* The name of one PFAT_COMPILER_* bit, such as "nvjitlink"; NULL for any other number. */
PFAT_API const char *pfat_compiler_name(uint32_t compiler);

/* All that selection knows of a device. Versions are 1000 * major + 10 * minor; zero is the newest. */
typedef struct pfat_profile {
    size_t struct_size;
    const char *target;         /* "sm_89", "gfx90a:sramecc+:xnack-"; "spirv64" for an OpenCL device */
    uint32_t driver_version;    /* of CUDA or HIP; for OpenCL, the newest SPIR-V that the device takes */
    uint32_t compilers;         /* PFAT_COMPILER_* that are available */
    uint32_t nvjitlink_version; /* the CUDA version of that library */
    pfat_image_kind force_kind; /* consider only images of this kind */
    const char *force_image;    /* consider only images with this target or label */
} pfat_profile;

/* The verdict on one image. */
typedef struct pfat_choice {
    size_t struct_size;
    size_t image;
    bool fits;
    bool lacks_compiler;      /* it does not fit, but would with a compiler that is absent or too old */
    uint32_t compilers;       /* those that it must go through; zero for native code */
    uint32_t ptx_version;     /* with PFAT_COMPILER_LOWER_PTX: the newest PTX that the next compiler takes */
    const char *build_target; /* what they must build: "sm_90a", "gfx942:sramecc+:xnack-"; else "" */
    const char *reason;
} pfat_choice;

typedef struct pfat_selection pfat_selection;

/* Judges every image of a unit. Reads no payload. Succeeds even when nothing fits. */
PFAT_API pfat_status pfat_fatbin_select(const pfat_fatbin *fatbin, size_t unit, const pfat_profile *profile,
                                        pfat_selection **out_selection);

/* The verdict at a position: those that fit come first, best first. NULL past the last. */
PFAT_API const pfat_choice *pfat_selection_choice(const pfat_selection *selection, size_t position);
PFAT_API void pfat_selection_release(pfat_selection *selection);

/* Writes the usual spelling of a target: "9.0" and "SM_90" give "sm_90". */
#define PFAT_TARGET_SIZE 64
PFAT_API pfat_status pfat_target_normalize(const char *spelling, char out_target[PFAT_TARGET_SIZE]);

#ifdef __cplusplus
}
#endif

#endif
