#include "kernels/host/stages.h"

/* Rows in the workspace start on a line of L2. So do the parts of K, which is also a group of 4-bit weights.
 */
enum {
    LINE = 128
};

static int64_t whole_lines(int64_t bytes) {
    return pf_gemm_cover(bytes, LINE) * LINE;
}

static bool is_aligned(pfat_ptr address, int64_t row_stride, int64_t matrix_stride) {
    return (address | (uint64_t)row_stride | (uint64_t)matrix_stride) % 16 == 0;
}

bool pf_gemm_find_passes(const pf_gemm_kernel *kernel, const pf_gemm_args *args, bool may_pack,
                         pf_gemm_passes *out_passes) {
    const pf_gemm_family *family = kernel->family;
    const bool has_floats = args->a_type != PF_GEMM_INT8;
    const bool a_is_awkward = args->k && !has_floats && !is_aligned(args->a, args->lda, args->stride_a);
    const bool b_is_awkward = args->k && (args->b_is_kn || !is_aligned(args->b, args->ldb, args->stride_b));
    const bool packs = may_pack && !family->reads_kn;
    *out_passes = (pf_gemm_passes){.quantizes_a = has_floats && !kernel->quantizes,
                                   .unpacks_b = args->b_is_int4 && !kernel->int4,
                                   .packs_a = packs && a_is_awkward,
                                   .packs_b = packs && b_is_awkward};
    if ((kernel->quantizes && !has_floats) || (kernel->int4 && !args->b_is_int4))
        return false;
    if (packs || family->reads_kn)
        return true;
    return !args->b_is_kn && (family->reads_unaligned || !(a_is_awkward || b_is_awkward));
}

static int32_t part_length(int32_t k, int64_t k_parts) {
    return (int32_t)whole_lines(pf_gemm_cover(k, k_parts));
}

int32_t pf_gemm_whole_parts(int32_t k, int64_t k_parts) {
    return k ? (int32_t)pf_gemm_cover(k, part_length(k, k_parts)) : 1;
}

static pf_gemm_args in_parts(const pf_gemm_args *args, int32_t k_parts, pfat_ptr sums) {
    const int32_t part_k = part_length(args->k, k_parts);
    const int64_t ldd = pf_gemm_cover(args->n, 4) * 4;
    const int64_t packed_part = (int64_t)part_k / PF_GEMM_INT4_GROUP * PF_GEMM_INT4_BLOCK_BYTES;
    return (pf_gemm_args){.m = args->m,
                          .n = args->n,
                          .k = args->k,
                          .batch = k_parts,
                          .a = args->a,
                          .b = args->b,
                          .d = sums,
                          .lda = args->lda,
                          .ldb = args->ldb,
                          .ldd = ldd,
                          .stride_a = part_k,
                          .stride_b =
                              args->b_is_int4 ? packed_part : part_k * (args->b_is_kn ? args->ldb : 1),
                          .stride_d = args->m * ldd,
                          .part_k = part_k,
                          .a_type = args->a_type,
                          .bias_type = PF_GEMM_FP32,
                          .b_is_kn = args->b_is_kn,
                          .b_is_int4 = args->b_is_int4};
}

static pfat_ptr take(pfat_ptr *next, int64_t bytes) {
    const pfat_ptr taken = *next;
    *next += (uint64_t)whole_lines(bytes);
    return taken;
}

pf_gemm_stages pf_gemm_lay_out(const pf_gemm_args *args, pf_gemm_passes passes, int32_t k_parts,
                               pfat_ptr workspace) {
    /* Past address 0, which stands for an absent vector. */
    const pfat_ptr first = workspace ? (workspace + LINE - 1) / LINE * LINE : LINE;
    const int64_t stride = whole_lines(args->k);
    pfat_ptr next = first;
    pf_gemm_args converted = *args;
    if (passes.quantizes_a || passes.packs_a) {
        const int64_t rows = (int64_t)args->m * pf_gemm_matrices(args, args->stride_a);
        converted.a = take(&next, rows * stride);
        converted.a_type = PF_GEMM_INT8;
        converted.lda = stride;
        converted.stride_a = args->stride_a ? args->m * stride : 0;
        if (passes.quantizes_a) {
            converted.scale_a = take(&next, 4 * rows);
            converted.scale_a_step = 1;
        }
    }
    if (passes.unpacks_b || passes.packs_b) {
        converted.b = take(&next, stride * args->n * pf_gemm_matrices(args, args->stride_b));
        converted.ldb = stride;
        converted.stride_b = args->stride_b ? args->n * stride : 0;
        converted.b_is_kn = converted.b_is_int4 = 0;
    }
    pf_gemm_stages stages = {.converted = converted, .kernel = converted};
    if (k_parts > 1) {
        stages.kernel = in_parts(&converted, k_parts, next);
        take(&next, 4 * stages.kernel.stride_d * k_parts);
    }
    stages.workspace_size = next > first ? next - first + LINE : 0;
    return stages;
}

static pfat_ptr advanced(pfat_ptr address, int64_t elements, int32_t type) {
    return address ? address + (uint64_t)elements * pfat_gemm_type_size((pfat_gemm_type)type) : 0;
}

pf_gemm_args pf_gemm_tail_args(const pf_gemm_args *args, int32_t first) {
    pf_gemm_args tail = *args;
    tail.n -= first;
    tail.b = advanced(args->b, first * args->ldb, PF_GEMM_INT8);
    tail.d = advanced(args->d, first, args->d_type);
    tail.residual = advanced(args->residual, first, args->d_type);
    tail.scale_b = advanced(args->scale_b, (int64_t)first * args->scale_b_step, PF_GEMM_FP32);
    tail.bias = advanced(args->bias, first, args->bias_type);
    tail.colsum = advanced(args->colsum, first, PF_GEMM_INT32);
    return tail;
}
