/* The INT8 matrix product (libpolyfat-gemm), with the epilogue that quantised inference needs:
 *
 *     acc[m,n] = sum over k of A[m,k] * B[n,k]
 *     D[m,n]   = activation(sa[m] * sb[n] * (acc[m,n] - za[m] * colsum[n]) + bias[n]) + residual[m,n]
 *
 * A holds signed bytes, or floats that are quantised on the way. B holds signed bytes, or weights of 4 bits.
 * Every part of the second line is optional. The simplest use:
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

typedef enum pfat_gemm_input {
    PFAT_GEMM_A_INT8 = 0,
    PFAT_GEMM_A_FP32 = 1,
    PFAT_GEMM_A_FP16 = 2,
    PFAT_GEMM_A_BF16 = 3
} pfat_gemm_input;

typedef enum pfat_gemm_activation {
    PFAT_GEMM_NO_ACTIVATION = 0,
    PFAT_GEMM_RELU = 1,
    PFAT_GEMM_GELU = 2,      /* x times the normal distribution function */
    PFAT_GEMM_GELU_TANH = 3, /* its usual approximation by tanh */
    PFAT_GEMM_SILU = 4
} pfat_gemm_activation;

typedef enum pfat_gemm_layout {
    PFAT_GEMM_B_NK = 0,  /* N rows of K bytes, as a linear layer stores its weights: the fast layout */
    PFAT_GEMM_B_KN = 1,  /* K rows of N bytes */
    PFAT_GEMM_B_INT4 = 2 /* from pfat_gemm_pack_int4, at a multiple of 16; ldb is 0 */
} pfat_gemm_layout;

/* Bits of pfat_gemm_desc.flags. */
enum {
    PFAT_GEMM_SCALE_A_PER_ROW = 1 << 0,    /* scale_a has M values, not one */
    PFAT_GEMM_SCALE_B_PER_COLUMN = 1 << 1, /* scale_b has N values, not one */
    PFAT_GEMM_ZERO_A_PER_ROW = 1 << 2,     /* zero_a has M values, not one */
    /* Where the device allows, a kernel sets itself up and warms the L2 cache while the stream's previous
     * kernel ends; it still reads and writes in stream order. This turns that off, for profiling. */
    PFAT_GEMM_NO_OVERLAP = 1 << 3,
    PFAT_GEMM_BIAS_AS_D = 1 << 4 /* bias has d_type, which is one of the floats */
};

/* One product, or a batch. Zero is every field's default. Matrices are row-major, in device memory. */
typedef struct pfat_gemm_desc {
    size_t struct_size;
    int64_t m, n, k; /* each below 2^31 - 1024. M or N of 0 does nothing; K of 0 gives sums of 0 */

    pfat_ptr a;            /* M x K, aligned to its element */
    pfat_ptr b;            /* N x K or K x N, at any address */
    pfat_ptr d;            /* M x N, aligned to its element, and overlapping no input */
    int64_t lda, ldb, ldd; /* elements from one row to the next; 0 means the row's own length */
    pfat_gemm_layout b_layout;
    pfat_gemm_type d_type;
    uint64_t flags;

    /* With t = acc - za * colsum in wrapping int32, the result is fma(float(t) * sb, sa, bias) in float32,
     * then the activation, then the residual, converted to d_type. Each step rounds to nearest even; integers
     * saturate, and NaN gives 0. Int32 output stays in integers unless a scale, a bias, GELU or SiLU needs
     * floats. */
    pfat_ptr scale_a; /* float */
    pfat_ptr scale_b; /* float */
    pfat_ptr bias;    /* N floats */
    pfat_ptr zero_a;  /* int32: the zero point of A, which needs colsum */
    pfat_ptr colsum;  /* N int32, from pfat_gemm_column_sums */

    /* Scratch memory of pfat_gemm_plan.workspace_size bytes, with any contents. Calls that may run at the
     * same time need one each. With A and B of bytes, a call without one gives the same result through a
     * slower kernel. */
    pfat_ptr workspace;
    uint64_t workspace_size;

    const char
        *kernel; /* a name or an instruction from pfat_gemm_kernel_at to force; NULL chooses by shape */

    /* Floats are quantised by row, exactly as pfat_gemm_quantize does it. That gives sa, so scale_a and
     * zero_a must be 0. */
    pfat_gemm_input a_type;
    pfat_gemm_activation activation;
    pfat_ptr residual; /* M x N of d_type; it may be D itself, with the same strides */
    int64_t ldr;

    /* How many products of this shape; 0 means 1. Each one's matrices lie a stride, in elements, after those
     * of the one before, and its vectors directly after. A stride_a or stride_b of 0 shares that operand and
     * its vectors: scale_a and zero_a with A; scale_b, bias and colsum with B. Single values serve all. */
    int64_t batch;
    int64_t stride_a, stride_b, stride_d, stride_r;

    /* For the experts of a layer: `batch` int32 counts, read by the device when the product runs. Product i
     * takes the next group_rows[i] of the M rows of A, D, the residual and A's vectors, and its own B. Only
     * stride_b is set. Rows that are left over stay untouched; a count below 0 is 0, and rows past M are
     * dropped. */
    pfat_ptr group_rows;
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
    uint64_t workspace_size; /* 0 unless an operand is converted or repacked, or K is split across the chip */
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
    const char *instruction; /* what multiplies: "wgmma", "mma.sync", "mfma", "wmma", "simd" or "dp4a" */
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

/* Enqueues colsum[n] = sum over k of B[n,k], from desc's n, k, b, ldb, b_layout, batch and stride_b into
 * desc's colsum. */
PFAT_API pfat_status pfat_gemm_column_sums(pfat_gemm *gemm, pfat_stream *stream, const pfat_gemm_desc *desc);

/* Rows of floats, and where their bytes and scales go. Nothing may overlap. */
typedef struct pfat_gemm_quantize_desc {
    size_t struct_size;
    int64_t rows, columns;
    pfat_ptr from;          /* aligned to its element */
    pfat_ptr to;            /* at any address */
    pfat_ptr scales;        /* a float for each row */
    int64_t ld_from, ld_to; /* elements from one row to the next; 0 means the row's own length */
    pfat_gemm_input type;   /* of `from`: one of the floats */
    uint32_t reserved;      /* zero */
} pfat_gemm_quantize_desc;

/* Enqueues, for each row with the largest magnitude L (taken as at least 2^-96): scale = L / 127 and
 * byte = x * (127 / L). Both quotients are float32, and the exact product is rounded to the nearest integer,
 * ties to even. A row with an infinity or a NaN gets zeros and a scale of NaN. The first call loads the
 * kernel, even for no rows; later ones can be captured in a graph. */
PFAT_API pfat_status pfat_gemm_quantize(pfat_gemm *gemm, pfat_stream *stream,
                                        const pfat_gemm_quantize_desc *desc);

/* Weights of 4 bits. Along K, each group of this many has 16 evenly spaced int8 levels of its own. */
#define PFAT_GEMM_INT4_GROUP 128

typedef struct pfat_gemm_int4_desc {
    size_t struct_size;
    int64_t n, k;
    pfat_ptr bytes;  /* N x K int8, at any address */
    int64_t ld;      /* of `bytes`; 0 means K */
    pfat_ptr packed; /* pfat_gemm_int4_size bytes, at a multiple of 16 */
} pfat_gemm_int4_desc;

/* A multiple of 16, so matrices can follow each other; 0 for sizes that a product would refuse. */
PFAT_API uint64_t pfat_gemm_int4_size(int64_t n, int64_t k);

/* Enqueues the packing. A group that lies on 16 evenly spaced levels is kept exactly; any other is rounded to
 * levels that span it. The format is the same on every device and in every release, so it can be stored. */
PFAT_API pfat_status pfat_gemm_pack_int4(pfat_gemm *gemm, pfat_stream *stream,
                                         const pfat_gemm_int4_desc *desc);

/* The other way: the bytes that a product with these weights multiplies by. */
PFAT_API pfat_status pfat_gemm_unpack_int4(pfat_gemm *gemm, pfat_stream *stream,
                                           const pfat_gemm_int4_desc *desc);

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
