/* What the host passes to the kernels. Shared by C and device code, so it has fixed-width fields only. */
#ifndef PF_GEMM_ARGS_H
#define PF_GEMM_ARGS_H

#include <stdint.h>

/* The numbers of pfat_gemm_type and pfat_gemm_activation, which device code cannot include. */
enum {
    PF_GEMM_INT32 = 0,
    PF_GEMM_FP32 = 1,
    PF_GEMM_FP16 = 2,
    PF_GEMM_BF16 = 3,
    PF_GEMM_INT8 = 4
};

enum {
    PF_GEMM_LINEAR = 0,
    PF_GEMM_RELU = 1,
    PF_GEMM_GELU = 2,
    PF_GEMM_GELU_TANH = 3,
    PF_GEMM_SILU = 4
};

/* Weights of 4 bits lie in blocks of 16 rows by 128 values of K. The blocks of a strip of 16 rows follow each
 * other. A block holds 64 bytes for each row, then a 16-bit scale for each row; docs/gemm.md has the rest. */
enum {
    PF_GEMM_INT4_ROWS = 16,
    PF_GEMM_INT4_GROUP = 128,
    PF_GEMM_INT4_SCALES = PF_GEMM_INT4_ROWS * PF_GEMM_INT4_GROUP / 2, /* their offset in a block */
    PF_GEMM_INT4_BLOCK_BYTES = PF_GEMM_INT4_SCALES + 2 * PF_GEMM_INT4_ROWS
};

/* One product, or a batch of them. M and N are at least 1; K may be 0, and need not be a multiple of
 * anything. Bytes between the end of a row and the next row hold anything, and the last row may end with its
 * allocation. A kernel gets only what its features (host/family.h) allow. */
typedef struct pf_gemm_args {
    int32_t m, n, k;
    int32_t batch; /* at least 1 */
    uint64_t a, b, d, residual;
    int64_t lda, ldb, ldd, ldr;                      /* in elements; for 4 bits, the bytes of a strip */
    int64_t stride_a, stride_b, stride_d, stride_r;  /* elements from one product of the batch to the next */
    uint64_t scale_a, scale_b, bias, zero_a, colsum; /* 0 when absent */
    uint64_t group_rows; /* if set, the products share out the M rows by these counts */
    int32_t part_k;      /* if set, the products are parts of one K, each this long but the last */
    int32_t a_type, d_type, bias_type;
    int32_t activation;
    int32_t scale_a_step, scale_b_step, zero_a_step; /* 1 for a vector, 0 for a single value */
    int32_t b_is_kn, b_is_int4;
} pf_gemm_args;

/* Copies matrices of bytes into rows that are aligned to 16 bytes. rows and columns describe one result, and
 * the results follow each other. */
typedef struct pf_gemm_pack_args {
    uint64_t from, to;
    int64_t from_stride, to_stride;
    int64_t from_matrix_stride;
    int32_t rows, columns;
    int32_t transposes;
    uint32_t matrix_blocks; /* one for each tile of a matrix */
    uint64_t blocks;        /* of all the matrices; 0 if this operand is not packed */
} pf_gemm_pack_args;

/* Quantises matrices of floats, with a block for each row. The results, and their scales, follow each other.
 */
typedef struct pf_gemm_quantize_args {
    uint64_t from, to, scales;
    int64_t from_stride, to_stride, from_matrix_stride; /* in elements */
    int32_t rows, columns;
    int32_t type;
    int32_t reserved;
} pf_gemm_quantize_args;

/* Converts matrices between bytes and 4 bits. The matrices of bytes follow each other. */
typedef struct pf_gemm_int4_args {
    uint64_t bytes, packed;
    int64_t stride;               /* of the rows of bytes */
    int64_t packed_matrix_stride; /* in bytes */
    int32_t rows, columns;
} pf_gemm_int4_args;

/* Adds up `parts` matrices of M x N sums, and applies a product's epilogue. */
typedef struct pf_gemm_reduce_args {
    uint64_t sums;
    int64_t stride; /* of their rows, in elements: a multiple of 4 */
    int32_t parts;
    int32_t lanes; /* threads that share each four sums: a power of two */
} pf_gemm_reduce_args;

enum {
    PF_GEMM_PASS_THREADS = 256,      /* in a block of any pass but the next */
    PF_GEMM_QUANTIZE_THREADS = 512,  /* at most */
    PF_GEMM_PACK_TILE_ROWS = 32,     /* a block of pack copies this many rows... */
    PF_GEMM_PACK_TILE_COLUMNS = 512, /* ...by this many bytes */
    PF_GEMM_TRANSPOSE_TILE = 128,    /* or it transposes a square of this side */
    PF_GEMM_SUM_COLUMNS = 32,        /* a block of column_sums makes this many sums */
    PF_GEMM_UNPACK_GROUPS = 8        /* a block of unpack_int4 takes this many blocks of a strip */
};

#endif
