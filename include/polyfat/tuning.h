/* What `polyfat tune` found, which a .pfat keeps with the winner's image. polyfat.h includes it.
 *
 * A device prefers the image that was tuned for its model. Its macros may differ from one machine to the
 * next, so a program takes the launch shape from the kernel:
 *
 *     pfat_tuning tuning = PFAT_SIZED(pfat_tuning);
 *     pfat_launch_config config = pfat_cover(n, 256);
 *     if (pfat_kernel_tuning(kernel, &tuning) == PFAT_OK)
 *         config = pfat_cover(n, tuning.block[0]);
 */
#ifndef POLYFAT_TUNING_H
#define POLYFAT_TUNING_H

#include <polyfat.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One kernel's winner on one model. The strings last as long as the kernel or the fatbin that gave them. */
typedef struct pfat_tuning {
    size_t struct_size;
    const char *model;   /* the `name` in the device's info */
    const char *kernel;  /* its symbol */
    const char *defines; /* the macros of its build, a line for each: "TILE=32\nUNROLL=4\n" */
    uint32_t grid[3];    /* for the sizes that it was tuned on */
    uint32_t block[3];
    uint32_t cluster[3];
    uint32_t shared_bytes;
    uint64_t launch_flags; /* PFAT_LAUNCH_* */
    uint64_t run_ns;       /* its median time */
} pfat_tuning;

/* The tuning of the image that the kernel came from, or PFAT_ERROR_NOT_FOUND. It is another model's where the
 * device had no better image, and its shape is then still the one that the code needs. */
PFAT_API pfat_status pfat_kernel_tuning(const pfat_kernel *kernel, pfat_tuning *tuning);

/* The value of one of its macros, such as a tile's size, from which a grid for other sizes follows.
 * PFAT_ERROR_NOT_FOUND if there is no such macro, and PFAT_ERROR_FORMAT if it is no whole number. */
PFAT_API pfat_status pfat_tuning_value(const pfat_tuning *tuning, const char *name, int64_t *out_value);

/* The launch that was timed. */
static inline pfat_launch_config pfat_tuned_config(const pfat_tuning *tuning) {
    const pfat_launch_config config = {sizeof config,
                                       {tuning->grid[0], tuning->grid[1], tuning->grid[2]},
                                       {tuning->block[0], tuning->block[1], tuning->block[2]},
                                       {tuning->cluster[0], tuning->cluster[1], tuning->cluster[2]},
                                       tuning->shared_bytes,
                                       tuning->launch_flags};
    return config;
}

/* An image's tunings, numbered from 0. PFAT_ERROR_NOT_FOUND past the last. */
PFAT_API pfat_status pfat_fatbin_image_tuning(const pfat_fatbin *fatbin, size_t image, size_t index,
                                              pfat_tuning *tuning);

/* Gives an image a tuning, in place of any for the same model and kernel. This is an edit. Together, an
 * image's tunings take at most PFAT_MAX_TEXT_SIZE bytes. */
PFAT_API pfat_status pfat_fatbin_add_tuning(pfat_fatbin *fatbin, size_t image, const pfat_tuning *tuning);

#ifdef __cplusplus
}
#endif

#endif
