/* The runtime: options, logging, the list of devices, the cache, and compiling ahead of time.
 *
 * A runtime holds all of polyfat's state, so two plugins with a runtime each never meet. A program that is
 * content with the defaults needs none: pfat_device_open makes a private one.
 */
#ifndef POLYFAT_RUNTIME_H
#define POLYFAT_RUNTIME_H

#include <polyfat.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum pfat_log_level {
    PFAT_LOG_DEFAULT = 0, /* POLYFAT_LOG; else warnings with a callback, and nothing without */
    PFAT_LOG_OFF = 1,
    PFAT_LOG_ERROR = 2,
    PFAT_LOG_WARNING = 3,
    PFAT_LOG_INFO = 4,
    PFAT_LOG_DEBUG = 5
} pfat_log_level;

/* One finished step. The strings last for the call only. */
typedef struct pfat_trace_event {
    size_t struct_size;
    const char *step;    /* "decode", "cache", "compile", "driver" or "launch" */
    const char *subject; /* the unit; for a launch, the kernel */
    const char *device;  /* its id; "" when compiling with no device */
    uint64_t start_ns;   /* CLOCK_MONOTONIC */
    uint64_t duration_ns;
} pfat_trace_event;

typedef enum pfat_switch {
    PFAT_SWITCH_DEFAULT = 0,
    PFAT_SWITCH_ON = 1,
    PFAT_SWITCH_OFF = 2
} pfat_switch;

/* An option that is set wins over the environment variable named beside it. Strings are copied. */
typedef struct pfat_runtime_options {
    size_t struct_size;

    /* Called on a thread that is inside polyfat, or on one of an eager load's, perhaps on several at once.
     * They must not call polyfat. With no `log`, messages go to stderr. */
    void (*log)(void *user, pfat_log_level level, const char *message);
    void (*trace)(void *user, const pfat_trace_event *event);
    void *user;
    pfat_log_level log_level; /* POLYFAT_LOG: off, error, warning, info or debug */

    pfat_switch cache;                /* POLYFAT_CACHE_DISABLE=1 */
    const char *cache_dir;            /* POLYFAT_CACHE_DIR; default: polyfat in the XDG cache directory */
    const char *cache_read_only_dirs; /* POLYFAT_CACHE_READ_ONLY_DIRS, with colons between; searched first */
    uint64_t cache_max_size;          /* POLYFAT_CACHE_MAX_SIZE, in bytes or with K, M or G; default 2 GiB */
    uint32_t cache_wait_ms;           /* POLYFAT_CACHE_WAIT_MS, for another's compile; default 10 minutes */

    uint32_t lower_timeout_ms; /* POLYFAT_LOWER_TIMEOUT_MS; default 2 minutes */
    const char *lower_program; /* POLYFAT_LOWER: the path of polyfat-lower */

    const char *backends; /* POLYFAT_BACKENDS: those to use, such as "cuda,hip"; default: all */

    /* A library named here is the only one tried. */
    const char *cuda_library;      /* POLYFAT_CUDA_LIBRARY */
    const char *nvjitlink_library; /* POLYFAT_NVJITLINK_LIBRARY */
    const char *hip_library;       /* POLYFAT_HIP_LIBRARY */
    const char *opencl_library;    /* POLYFAT_OPENCL_LIBRARY */
} pfat_runtime_options;

/* Loads no driver: each is loaded when its devices are first wanted. */
PFAT_API pfat_status pfat_runtime_create(const pfat_runtime_options *options, pfat_runtime **out_runtime);
PFAT_API void pfat_runtime_retain(pfat_runtime *runtime);
PFAT_API void pfat_runtime_release(pfat_runtime *runtime);

/* ---- Listing devices ---- */

/* Loads every driver, and creates no context. Devices are numbered best first. Having none is no error. */
PFAT_API pfat_status pfat_runtime_device_count(pfat_runtime *runtime, size_t *out_count);
PFAT_API pfat_status pfat_runtime_device_info(pfat_runtime *runtime, size_t index, pfat_device_info *info);

/* The strings last as long as the runtime, and none is NULL. */
typedef struct pfat_backend_info {
    size_t struct_size;
    const char *name;
    const char *library; /* the file in use, or "" */
    const char *message; /* what was tried and why it failed, and any device that was left out */
    size_t device_count;
    pfat_status status;
    uint32_t reserved;
} pfat_backend_info;

PFAT_API size_t pfat_backend_count(void);
PFAT_API pfat_status pfat_runtime_backend_info(pfat_runtime *runtime, size_t index, pfat_backend_info *info);

/* ---- Compiling with no device ---- */

/* Describes a device that need not be present: the given target, the newest driver, and the compilers that
 * run here without a GPU. The profile borrows `target`. */
PFAT_API pfat_status pfat_runtime_profile(pfat_runtime *runtime, const char *target, pfat_profile *profile);

typedef struct pfat_compile_result {
    size_t struct_size;
    pfat_bytes code;    /* a cubin or an AMD code object; the caller frees it */
    pfat_bytes log;     /* what the compilers said; the caller frees it */
    size_t image;       /* the image that it came from */
    uint32_t compilers; /* zero if the unit already has native code, which is then what `code` holds */
    bool cache_hit;
    uint8_t reserved[3];
} pfat_compile_result;

/* Does for one unit what a load on such a device would, up to the driver, through the cache. */
PFAT_API pfat_status pfat_runtime_compile(pfat_runtime *runtime, pfat_fatbin *fatbin, size_t unit,
                                          const pfat_profile *profile, pfat_compile_result *result);

/* ---- The cache ---- */

typedef struct pfat_cache_info {
    size_t struct_size;
    const char *dir;     /* lasts as long as the runtime; "" if there is none */
    const char *problem; /* why the cache is not in use, or "" */
    uint64_t entries;
    uint64_t bytes;
    uint64_t max_size;
} pfat_cache_info;

PFAT_API pfat_status pfat_cache_get_info(pfat_runtime *runtime, pfat_cache_info *info);

/* Removes the entries of the writable folder, and nothing else in it. */
PFAT_API pfat_status pfat_cache_clear(pfat_runtime *runtime);

#ifdef __cplusplus
}
#endif

#endif
