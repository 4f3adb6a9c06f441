/* What the host passes to the kernels. Shared by C and device code, so it has fixed-width fields only. */
#ifndef PF_GEMM_ARGS_H
#define PF_GEMM_ARGS_H

#include <stdint.h>

/* The numbers of pfat_gemm_type, which device code cannot include. */
enum {
    PF_GEMM_INT32 = 0,
    PF_GEMM_FP32 = 1,
    PF_GEMM_FP16 = 2,
    PF_GEMM_BF16 = 3,
    PF_GEMM_INT8 = 4
};

/* A tiled kernel is `extern "C" __global__ void NAME(pf_gemm_args args)`, launched with one block per tile
 * on a one-dimensional grid, in whatever order it likes. M and N are at least 1; K may be 0, and need not
 * be a multiple of anything. Bytes between the end of a row and the next row hold anything, and the last
 * row may end with its allocation. */
typedef struct pf_gemm_args {
    uint64_t a, b, d;
    int64_t lda, ldb, ldd;                           /* in elements */
    uint64_t scale_a, scale_b, bias, zero_a, colsum; /* 0 when absent */
    int32_t m, n, k;
    int32_t d_type;
    int32_t scale_a_step, scale_b_step, zero_a_step; /* 1 for a vector, 0 for a single value */
    int32_t b_is_kn;                                 /* only set for kernels that take any layout */
} pf_gemm_args;

/* Copies a matrix of bytes into rows that are aligned to 16 bytes. rows and columns describe the result. */
typedef struct pf_gemm_pack_args {
    uint64_t from, to;
    int64_t from_stride, to_stride;
    int32_t rows, columns;
    int32_t transposes;
    uint32_t blocks; /* one for each tile; 0 if this operand is not packed */
} pf_gemm_pack_args;

enum {
    PF_GEMM_PACK_THREADS = 256,
    PF_GEMM_PACK_TILE_ROWS = 32,     /* a block copies this many rows... */
    PF_GEMM_PACK_TILE_COLUMNS = 512, /* ...by this many bytes */
    PF_GEMM_TRANSPOSE_TILE = 128,    /* or it transposes a square of this side */
    PF_GEMM_SUM_COLUMNS = 32         /* a block of column_sums makes this many sums */
};

#endif
