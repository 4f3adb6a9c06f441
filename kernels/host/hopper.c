/* The Hopper family: what it supports, and its TMA descriptors and launch. */
#include "kernels/host/hopper.h"

#include "common/error.h"
#include "common/util.h"

static bool supports(const pf_gemm_job *job) {
    const pf_gemm_args *args = job->args;
    const pf_gemm_kernel *kernel = job->kernel;
    const bool is_batch = args->batch > 1 || args->group_rows;
    if (kernel->quantizes && !(args->m <= kernel->tile_m && pf_gemm_has_whole_chunks(args) &&
                               pf_hopper_quantized_bytes(job) <= job->machine->shared_bytes * 2 / 3))
        return false;
    /* TMA cannot describe a matrix with no columns. */
    return args->k > 0 &&
           (kernel->general || (!is_batch && (kernel->swapped || !(args->activation || args->residual))));
}

/* A general kernel sees each matrix as one of a stack, even if there is only the one. */
static void stack(pfat_tensor_map_desc *desc, const pf_gemm_job *job, int64_t stride_bytes) {
    desc->rank = job->kernel->general ? 3 : 2;
    desc->extent[2] = stride_bytes ? (uint64_t)job->args->batch : 1;
    desc->stride[2] = stride_bytes ? (uint64_t)stride_bytes : desc->stride[1];
    desc->box[2] = 1;
}

/* One operand, read in boxes of one K step by `box_rows`; then the same for the rows that are left over. The
 * kernel prefetches both, so where it needs only one, the other is a copy. */
static pfat_status map_operand(pfat_device *device, const pf_gemm_job *job, bool is_a, int32_t box_rows,
                               pfat_tensor_map out_maps[2]) {
    const pf_gemm_args *args = job->args;
    const bool is_packed = !is_a && args->b_is_int4;
    const int32_t strip = is_packed ? PF_GEMM_INT4_ROWS : 1;
    const int32_t rows = (int32_t)pf_gemm_cover(is_a ? args->m : args->n, strip);
    box_rows /= strip;
    const int32_t left_over = is_a && args->group_rows ? 0 : rows % box_rows;
    pfat_tensor_map_desc desc = {.struct_size = sizeof desc,
                                 .address = is_a ? args->a : args->b,
                                 .extent = {(uint64_t)args->k, (uint64_t)rows},
                                 .stride = {1, (uint64_t)(is_a ? args->lda : args->ldb)},
                                 .box = {PF_HOPPER_K_STEP, (uint32_t)(left_over ? left_over : box_rows)},
                                 .element_bytes = 1,
                                 .swizzle_bytes = PF_HOPPER_K_STEP,
                                 .l2_promotion_bytes = 128};
    if (is_packed) {
        desc.element_bytes = PF_HOPPER_INT4_ELEMENT;
        desc.extent[0] = (uint64_t)args->ldb / PF_HOPPER_INT4_ELEMENT;
        desc.box[0] = PF_GEMM_INT4_BLOCK_BYTES / PF_HOPPER_INT4_ELEMENT;
        desc.swizzle_bytes = 0;
    }
    stack(&desc, job, args->part_k ? 0 : is_a ? args->stride_a : args->stride_b);
    PF_TRY(pfat_tensor_map_encode(device, &desc, &out_maps[1]));
    out_maps[0] = out_maps[1];
    desc.box[1] = (uint32_t)box_rows;
    return left_over && rows > box_rows ? pfat_tensor_map_encode(device, &desc, &out_maps[0]) : PFAT_OK;
}

static pfat_status map_output(pfat_device *device, const pf_gemm_job *job, pfat_tensor_map *out_map) {
    const pf_gemm_args *args = job->args;
    const uint32_t element = (uint32_t)pfat_gemm_type_size((pfat_gemm_type)args->d_type);
    pfat_tensor_map_desc desc = {.struct_size = sizeof desc,
                                 .address = args->d,
                                 .extent = {(uint64_t)args->n, (uint64_t)args->m},
                                 .stride = {element, (uint64_t)args->ldd * element},
                                 .box = {PF_HOPPER_CHUNK_COLUMNS, PF_HOPPER_CHUNK_ROWS},
                                 .element_bytes = element,
                                 .swizzle_bytes = PF_HOPPER_CHUNK_COLUMNS * element};
    stack(&desc, job, args->stride_d * element);
    return pfat_tensor_map_encode(device, &desc, out_map);
}

static pfat_status launch(const pf_gemm_job *job, const pf_gemm_choice *choice,
                          const pf_gemm_launcher *launcher) {
    pfat_device *device = pfat_stream_device(launcher->stream);
    const pf_gemm_kernel *kernel = job->kernel;
    /* The ring takes all the shared memory that the kernel may have. */
    pfat_kernel_info info = PFAT_SIZED(pfat_kernel_info);
    PF_TRY(pfat_kernel_get_info(launcher->kernel, &info));
    pf_gemm_machine machine = *job->machine;
    machine.shared_bytes = (int32_t)info.max_dynamic_shared_bytes;
    const pf_hopper_launch plan = pf_hopper_plan(&(pf_gemm_job){&machine, kernel, job->args}, choice);
    const pf_hopper_schedule schedule = plan.schedule;

    pfat_tensor_map maps[PF_HOPPER_MAPS] = {0};
    PF_TRY(map_operand(device, job, !kernel->swapped, schedule.tile_height / schedule.cluster_columns,
                       &maps[PF_HOPPER_MAP_ROWS]));
    if (!kernel->quantizes)
        PF_TRY(map_operand(device, job, kernel->swapped,
                           pf_hopper_tile_columns(kernel) / schedule.cluster_rows,
                           &maps[PF_HOPPER_MAP_COLUMNS]));
    if (schedule.tma_columns)
        PF_TRY(map_output(device, job, &maps[PF_HOPPER_MAP_D]));

    const uint32_t cluster = (uint32_t)pf_hopper_cluster_size(&schedule);
    const pfat_launch_config config = {.struct_size = sizeof config,
                                       .grid = {cluster * (uint32_t)schedule.clusters},
                                       .block = {(uint32_t)kernel->threads},
                                       .cluster = {cluster > 1 ? cluster : 0},
                                       .shared_bytes = plan.shared_bytes,
                                       .flags = launcher->flags};
    const pfat_arg values[] = {
        {maps, sizeof maps}, {job->args, sizeof *job->args}, {&schedule, sizeof schedule}};
    return pfat_launch(launcher->kernel, launcher->stream, &config, values, PF_COUNT(values));
}

const pf_gemm_family pf_gemm_wgmma = {"wgmma",
                                      .capabilities = PFAT_CAN_CLUSTERS | PFAT_CAN_TENSOR_MAPS,
                                      .supports = supports,
                                      .list_choices = pf_hopper_list_choices,
                                      .estimate_us = pf_hopper_estimate_us,
                                      .launch = launch,
                                      .whole_waves_n = pf_hopper_whole_waves_n};
