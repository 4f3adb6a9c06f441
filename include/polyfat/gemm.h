/* The INT8 matrix product (libpolyfat-gemm), with the epilogue that quantised inference needs:
 *
 *     acc[m,n] = sum over k of A[m,k] * B[n,k]
 *     D[m,n]   = sa[m] * sb[n] * (acc[m,n] - za[m] * colsum[n]) + bias[n]
 *
 * A and B hold signed bytes, and every part of the second line is optional. The simplest use:
 *
 *     pfat_gemm *gemm;
 *     pfat_gemm_desc desc = {.struct_size = sizeof desc, .m = m, .n = n, .k = k, .a = a, .b = b, .d = d};
 *     if (pfat_gemm_create(device, NULL, &gemm) || pfat_gemm_i8(gemm, stream, &desc))
 *         fprintf(stderr, "%s\n", pfat_last_error());
 *
 * Results are the same, bit for bit, from run to run and from kernel to kernel. */
#ifndef POLYFAT_GEMM_H
#define POLYFAT_GEMM_H

#include <polyfat.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The largest K at which no input can overflow the int32 sum. Past it, sums wrap modulo 2^32. */
#define PFAT_GEMM_MAX_EXACT_K 131071

/* Owns the loaded kernels of one device. Any number of threads and streams may share one. */
typedef struct pfat_gemm pfat_gemm;

typedef enum pfat_gemm_type {
    PFAT_GEMM_INT32 = 0,
    PFAT_GEMM_FP32 = 1,
    PFAT_GEMM_FP16 = 2,
    PFAT_GEMM_BF16 = 3,
    PFAT_GEMM_INT8 = 4 /* saturated */
} pfat_gemm_type;

typedef enum pfat_gemm_layout {
    PFAT_GEMM_B_NK = 0, /* N rows of K bytes, as a linear layer stores its weights: the fast layout */
    PFAT_GEMM_B_KN = 1  /* K rows of N bytes */
} pfat_gemm_layout;

/* Bits of pfat_gemm_desc.flags. */
enum {
    PFAT_GEMM_SCALE_A_PER_ROW = 1 << 0,    /* scale_a has M values, not one */
    PFAT_GEMM_SCALE_B_PER_COLUMN = 1 << 1, /* scale_b has N values, not one */
    PFAT_GEMM_ZERO_A_PER_ROW = 1 << 2,     /* zero_a has M values, not one */
    /* Where the device allows, a kernel sets itself up and warms the L2 cache while the stream's previous
     * kernel ends; it still reads and writes in stream order. This turns that off, for profiling. */
    PFAT_GEMM_NO_OVERLAP = 1 << 3
};

/* One product. Zero is every field's default. Matrices are row-major, in device memory. */
typedef struct pfat_gemm_desc {
    size_t struct_size;
    int64_t m, n, k; /* each below 2^31 - 1024. M or N of 0 does nothing; K of 0 gives sums of 0 */

    pfat_ptr a;            /* M x K, at any address */
    pfat_ptr b;            /* N x K or K x N, at any address */
    pfat_ptr d;            /* M x N, aligned to its element, and overlapping no input */
    int64_t lda, ldb, ldd; /* elements from one row to the next; 0 means the row's own length */
    pfat_gemm_layout b_layout;
    pfat_gemm_type d_type;
    uint64_t flags;

    /* With t = acc - za * colsum in wrapping int32, the result is fma(float(t) * sb, sa, bias) in float32,
     * then converted to d_type. Each step rounds to nearest even; integers saturate, and NaN gives 0.
     * Int32 output with no scale and no bias is t itself. */
    pfat_ptr scale_a; /* float */
    pfat_ptr scale_b; /* float */
    pfat_ptr bias;    /* N floats */
    pfat_ptr zero_a;  /* int32: the zero point of A, which needs colsum */
    pfat_ptr colsum;  /* N int32, from pfat_gemm_column_sums */

    /* Scratch memory of pfat_gemm_plan.workspace_size bytes, with any contents. Calls that may run at the
     * same time need one each. A call without one gives the same result through a slower kernel. */
    pfat_ptr workspace;
    uint64_t workspace_size;

    const char *kernel; /* a name from pfat_gemm_kernel_at to force; NULL chooses by shape */
} pfat_gemm_desc;

/* Bits of pfat_gemm_options.flags. */
enum {
    PFAT_GEMM_FORCE_JIT = 1 << 0 /* ignore native code: compile PTX or SPIR-V, through the cache */
};

typedef struct pfat_gemm_options {
    size_t struct_size;
    uint64_t flags;
} pfat_gemm_options;

/* How a product will run. Its pointers stay valid until the handle is released. */
typedef struct pfat_gemm_plan {
    size_t struct_size;
    uint64_t workspace_size; /* 0 unless an operand is repacked: K x N, or not aligned to 16 bytes */
    const char *kernel;      /* what runs, given that workspace; "none" for an empty product */
    const char *kernel_without_workspace; /* "none" too if the forced kernel needs one */
    pfat_module *module; /* with unit, what pfat_module_report needs to tell the image of kernel */
    size_t unit;
    uint64_t k_splits; /* how many blocks share each sum */
} pfat_gemm_plan;

/* The strings are static. */
typedef struct pfat_gemm_kernel_info {
    size_t struct_size;
    const char *name;        /* such as "wgmma_128x256" */
    const char *instruction; /* what multiplies: "wgmma", "mma.sync", "mfma", "wmma" or "dp4a" */
    uint32_t tile_m, tile_n; /* the part of D that a block computes at a time */
} pfat_gemm_kernel_info;

/* Makes a handle, which retains the device. No kernel is loaded yet. options may be NULL. */
PFAT_API pfat_status pfat_gemm_create(pfat_device *device, const pfat_gemm_options *options,
                                      pfat_gemm **out_gemm);
PFAT_API void pfat_gemm_retain(pfat_gemm *gemm);
/* Work that is already enqueued still finishes. NULL is ignored. */
PFAT_API void pfat_gemm_release(pfat_gemm *gemm);

/* Checks desc, loads what it needs, and reports the plan (out_plan may be NULL). Addresses count only by
 * their alignment, and may still be 0, which stands for a fresh allocation. */
PFAT_API pfat_status pfat_gemm_prepare(pfat_gemm *gemm, const pfat_gemm_desc *desc, pfat_gemm_plan *out_plan);

/* Enqueues the product on stream, loading its kernel first if need be. After pfat_gemm_prepare it does not
 * allocate, load, lock or synchronise, so it can be captured in a graph. */
PFAT_API pfat_status pfat_gemm_i8(pfat_gemm *gemm, pfat_stream *stream, const pfat_gemm_desc *desc);

/* Enqueues colsum[n] = sum over k of B[n,k], from desc's n, k, b, ldb and b_layout into desc's colsum. */
PFAT_API pfat_status pfat_gemm_column_sums(pfat_gemm *gemm, pfat_stream *stream, const pfat_gemm_desc *desc);

/* The kernels that this handle can run on its device, fastest family first. */
PFAT_API size_t pfat_gemm_kernel_count(const pfat_gemm *gemm);
PFAT_API pfat_status pfat_gemm_kernel_at(const pfat_gemm *gemm, size_t index,
                                         pfat_gemm_kernel_info *out_info);

/* The bytes in one element of type, or 0 if there is no such type. */
PFAT_API size_t pfat_gemm_type_size(pfat_gemm_type type);

/* The embedded fatbin, which lives as long as the library: for listing it, or warming a cache with it. */
PFAT_API const void *pfat_gemm_fatbin(size_t *out_size);

#ifdef __cplusplus
}
#endif

#endif
