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

/* Input past these limits gives PFAT_ERROR_LIMIT, before memory is allocated for it. */
#define PFAT_MAX_IMAGE_SIZE (UINT64_C(1) << 31)  /* one decoded image */
#define PFAT_MAX_STREAM_SIZE (UINT64_C(1) << 33) /* what is held whole: a pipe, compressed bundles */
#define PFAT_MAX_IMAGES (UINT64_C(1) << 20)      /* in one fatbin */
#define PFAT_MAX_NESTING 8                       /* containers within containers */
#define PFAT_MAX_TEXT_SIZE 65535 /* a unit's name, a label, compiler options, a list of types */

/* These numbers never change. Later releases may add others. */
typedef enum pfat_format {
    PFAT_FORMAT_PFAT = 0,
    PFAT_FORMAT_NVFATBIN = 1,
    PFAT_FORMAT_BUNDLE = 2,  /* a clang offload bundle, plain or compressed */
    PFAT_FORMAT_OFFLOAD = 3, /* an LLVM offload binary; this and the following are only read */
    PFAT_FORMAT_HOST = 4,    /* an executable, shared library or object file */
    PFAT_FORMAT_ARCHIVE = 5, /* a static library */
    PFAT_FORMAT_IMAGE = 6    /* one bare image, in the unit "default" */
} pfat_format;

/* "pfat", "nvfatbin", "bundle", "offload", "host", "archive" or "image"; NULL for any other number. */
PFAT_API const char *pfat_format_name(pfat_format format);

/* Reports long work, on the calling thread. `done` never falls, and reaches `total` on success. */
typedef void pfat_progress_callback(void *context, uint64_t done, uint64_t total);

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

enum {
    PFAT_IMAGE_RELOCATABLE = 1 << 0, /* it needs a device link, so it is chosen last */
    PFAT_IMAGE_OPAQUE = 1 << 1       /* its bytes are carried as the vendor stored them, undecoded */
};

typedef struct pfat_image_info {
    size_t struct_size;
    size_t unit;
    pfat_image_kind kind;
    uint32_t version;    /* PTX and SPIR-V: 1000 * major + 10 * minor; AMD: the code object version */
    const char *target;  /* "sm_90a", "compute_80", "gfx942:xnack-", "amdgcnspirv", "spirv64" */
    const char *label;   /* "" if there is none */
    const char *options; /* for the JIT compiler; "" if there are none */
    uint64_t size;       /* as its container lists it, which in a vendor's may count some padding */
    uint64_t stored_size;
    uint32_t flags;       /* PFAT_IMAGE_RELOCATABLE, PFAT_IMAGE_OPAQUE */
    uint32_t nvidia_kind; /* the kind of its entry in an NVIDIA fatbin; zero if it cannot go in one */
} pfat_image_info;

/* What the fatbin was opened from. A new one is PFAT_FORMAT_PFAT. */
PFAT_API pfat_format pfat_fatbin_format(const pfat_fatbin *fatbin);

/* "cubin", "ptx", "hsaco", "spirv", "ltoir", "host" or "other". */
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

typedef struct pfat_verify_options {
    size_t struct_size;
    pfat_progress_callback *progress;
    void *context;
} pfat_verify_options;

/* Checks everything: each checksum, each image's structure, and that the index agrees with the images. */
PFAT_API pfat_status pfat_fatbin_verify(pfat_fatbin *fatbin, const pfat_verify_options *options);

/* ---- Editing ----
 *
 * Any fatbin can be edited, however it was opened; its file changes only when it is saved. A failed edit
 * changes nothing. A unit exists as long as it has images. */

PFAT_API pfat_status pfat_fatbin_create(pfat_fatbin **out_fatbin);

/* Two images are duplicates if they have the same unit, kind, target, label and PTX version. Adding one is
 * PFAT_ERROR_EXISTS unless a flag says what to do. Duplicates within an added container are kept. */
enum {
    PFAT_ADD_REPLACE = 1 << 0,        /* take the place of the duplicates */
    PFAT_ADD_KEEP_DUPLICATE = 1 << 1, /* go beside them */
    PFAT_ADD_MERGE_UNITS = 1 << 2     /* put all of a container's images in `unit` */
};

typedef struct pfat_add_options {
    size_t struct_size;
    uint64_t flags;       /* PFAT_ADD_* */
    const char *unit;     /* NULL: "default" */
    const char *target;   /* checked against the image's own; needed only for LTO-IR. "90a" will do */
    const char *label;    /* tells apart images that are otherwise alike; NVIDIA's "identifier" */
    const char *options;  /* for the JIT compiler, such as "-maxrregcount=128" */
    pfat_image_kind kind; /* checked against the image's own; PFAT_IMAGE_OTHER takes any bytes */
    uint32_t nvidia_kind; /* its entry kind in an NVIDIA fatbin: for PFAT_IMAGE_OTHER, or relocatable PTX */
    /* Declarations such as "scale(f32*, f32, i32)", for kernels whose image has no types. */
    const char *types;
} pfat_add_options;

/* Checks and copies a bare image, or adds a whole container as pfat_fatbin_add_fatbin does. A stated target
 * or kind that disagrees with an image is PFAT_ERROR_INVALID_ARGUMENT. */
PFAT_API pfat_status pfat_fatbin_add(pfat_fatbin *fatbin, const void *bytes, size_t size,
                                     const pfat_add_options *options);

/* Adds every image of `other`. Nothing is decoded until it is needed, and `other` may be released at once,
 * though bytes that it borrowed must outlive `fatbin` too.
 *
 * A bare image goes into `unit`. A .pfat's units keep their names, and join units of the same name. Each
 * unit of a vendor's container stays a unit of its own: it is named "UNIT", or "UNIT.N" if there are several,
 * or by a free name if `unit` is NULL. A label or options that are given replace the images' own. */
PFAT_API pfat_status pfat_fatbin_add_fatbin(pfat_fatbin *fatbin, pfat_fatbin *other,
                                            const pfat_add_options *options);

/* Removes the images for a target from one unit, or from all if `unit` is NULL. An AMD processor without
 * features also matches its xnack and sramecc forms. PFAT_ERROR_NOT_FOUND if there are none. `out_removed`
 * may be NULL. */
PFAT_API pfat_status pfat_fatbin_remove_target(pfat_fatbin *fatbin, const char *unit, const char *target,
                                               size_t *out_removed);

/* Removes images by number, given in any order. */
PFAT_API pfat_status pfat_fatbin_remove_images(pfat_fatbin *fatbin, const size_t *images, size_t count);

/* ---- Writing ---- */

typedef enum pfat_compression {
    PFAT_COMPRESS_DEFAULT = 0, /* a bundle stays plain, since older HIP runtimes take no other */
    PFAT_COMPRESS_NONE = 1,
    PFAT_COMPRESS_FAST = 2, /* in an NVIDIA fatbin: LZ4, which drivers before CUDA 12.4 take too */
    PFAT_COMPRESS_BEST = 3  /* slow to write, slower to decode; a .pfat stores how siblings differ */
} pfat_compression;

enum {
    /* Images that come from a .pfat keep their stored bytes, so only new ones are compressed. */
    PFAT_WRITE_KEEP_ENCODING = 1 << 0,

    /* For PFAT_FORMAT_NVFATBIN. All but the first only set a flag in each entry. */
    PFAT_WRITE_NVIDIA_RAW_CUBINS = 1 << 8,
    PFAT_WRITE_NVIDIA_DEBUG = 1 << 9,
    PFAT_WRITE_NVIDIA_32_BIT = 1 << 10,
    PFAT_WRITE_NVIDIA_CUDA = 1 << 11,
    PFAT_WRITE_NVIDIA_OPENCL = 1 << 12,
    PFAT_WRITE_NVIDIA_WINDOWS = 1 << 13,
    PFAT_WRITE_NVIDIA_MAC = 1 << 14
};

/* A vendor's container takes the images that pfat_fatbin_can_write allows and leaves out the rest; it is
 * PFAT_ERROR_NO_IMAGE if that leaves out all. It holds one unit, so several units are written back to back,
 * as in a host library. polyfat reads them all, but a driver loads only the first. */
typedef struct pfat_write_options {
    size_t struct_size;
    uint64_t flags; /* PFAT_WRITE_* */
    pfat_format format;
    pfat_compression compression;
    const char *unit; /* write only this unit; NULL: all */
    size_t threads;   /* zero: one for each core. The bytes do not depend on it */
    pfat_progress_callback *progress;
    void *context;
} pfat_write_options;

/* Whether a format has a place for an image. */
PFAT_API bool pfat_fatbin_can_write(const pfat_fatbin *fatbin, size_t image, pfat_format format);

/* Gives the size and the bytes. The same images and options always give the same bytes. */
PFAT_API pfat_status pfat_fatbin_write(pfat_fatbin *fatbin, const pfat_write_options *options,
                                       pfat_bytes *out_bytes);

/* Writes the same bytes to a file, a few images at a time, and replaces it atomically. It may be the file
 * that the fatbin was opened from. A symbolic link is followed, even to a file that is not there yet. */
PFAT_API pfat_status pfat_fatbin_save(pfat_fatbin *fatbin, const char *path,
                                      const pfat_write_options *options);

/* ---- Choosing an image ---- */

/* The compilers that can turn an image into a device's own code. */
enum {
    PFAT_COMPILER_CUDA_DRIVER = 1 << 0, /* PTX or relocatable code to cubin */
    PFAT_COMPILER_NVJITLINK = 1 << 1,   /* the same and LTO-IR, with no GPU */
    PFAT_COMPILER_HIP_LINK = 1 << 2,    /* amdgcnspirv to a code object */
    PFAT_COMPILER_OPENCL = 1 << 3,      /* spirv64 to the device's binary */
    PFAT_COMPILER_LOWER_PTX = 1 << 4,   /* spirv64 to PTX, by polyfat-lower */
    PFAT_COMPILER_LOWER_HSACO = 1 << 5, /* spirv64 to a code object, by polyfat-lower */
    PFAT_COMPILER_LOWER_HOST = 1 << 6,  /* spirv64 to a host image, by polyfat-lower */
    PFAT_COMPILER_POCL = 1 << 7         /* spirv64 on the CPU, by PoCL, where there is no polyfat-lower */
};

/* In the report of a module that was made from source. */
enum {
    PFAT_COMPILER_NVCC = 1 << 16,
    PFAT_COMPILER_CLANG = 1 << 17,
    PFAT_COMPILER_NVRTC = 1 << 18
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
    const char *model;          /* the device's name, for preferring an image tuned for it; may be NULL */
} pfat_profile;

enum {
    PFAT_CHOICE_LINKS = 1 << 0 /* it is linked with the other units whose best choice is such */
};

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
    uint64_t flags; /* PFAT_CHOICE_* */
} pfat_choice;

typedef struct pfat_selection pfat_selection;

/* Judges every image of a unit, and succeeds even when nothing fits. Reads no payload, except the start of
 * a cubin that fits where its container does not say whether it is relocatable, or which driver it needs. */
PFAT_API pfat_status pfat_fatbin_select(const pfat_fatbin *fatbin, size_t unit, const pfat_profile *profile,
                                        pfat_selection **out_selection);

/* The verdict at a position: those that fit come first, best first. NULL past the last. */
PFAT_API const pfat_choice *pfat_selection_choice(const pfat_selection *selection, size_t position);
PFAT_API void pfat_selection_release(pfat_selection *selection);

/* Writes the usual spelling of a target: "9.0", "SM_90" and "h100" give "sm_90". */
#define PFAT_TARGET_SIZE 64
PFAT_API pfat_status pfat_target_normalize(const char *spelling, char out_target[PFAT_TARGET_SIZE]);

#ifdef __cplusplus
}
#endif

#endif
