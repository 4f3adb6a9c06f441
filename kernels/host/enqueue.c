#include "kernels/host/enqueue.h"

#include "common/error.h"
#include "common/util.h"

static pfat_status launch_blocks(pfat_stream *stream, pfat_kernel *kernel, int64_t blocks, int32_t threads,
                                 pfat_arg arg) {
    const pfat_launch_config config = pfat_cover((uint64_t)(blocks * threads), (uint32_t)threads);
    return pfat_launch(kernel, stream, &config, &arg, 1);
}

static pf_gemm_pack_args with_blocks(pf_gemm_pack_args args, bool is_packed) {
    const int64_t down = args.transposes ? PF_GEMM_TRANSPOSE_TILE : PF_GEMM_PACK_TILE_ROWS;
    const int64_t across = args.transposes ? PF_GEMM_TRANSPOSE_TILE : PF_GEMM_PACK_TILE_COLUMNS;
    args.blocks =
        is_packed ? (uint32_t)(pf_gemm_cover(args.rows, down) * pf_gemm_cover(args.columns, across)) : 0;
    return args;
}

static pfat_status pack(pfat_stream *stream, pfat_kernel *kernel, const pf_gemm_route *route,
                        const pf_gemm_args *from, const pf_gemm_args *to) {
    const pf_gemm_pack_args a = with_blocks(
        (pf_gemm_pack_args){from->a, to->a, from->lda, to->lda, from->m, from->k, .transposes = 0},
        route->packs_a);
    const pf_gemm_pack_args b = with_blocks((pf_gemm_pack_args){from->b, to->b, from->ldb, to->ldb, from->n,
                                                                from->k, .transposes = from->b_is_kn},
                                            route->packs_b);
    const uint64_t threads = ((uint64_t)a.blocks + b.blocks) * PF_GEMM_PACK_THREADS;
    const pfat_launch_config config = pfat_cover(threads, PF_GEMM_PACK_THREADS);
    const pfat_arg values[] = {{&a, sizeof a}, {&b, sizeof b}};
    return pfat_launch(kernel, stream, &config, values, PF_COUNT(values));
}

/* One operand of the Hopper kernels, read in boxes of one K step by `box_rows`; then the same for the rows
 * that are left over. Of the two, only those that the kernel will use are made. */
static pfat_status map_operand(pfat_device *device, const pf_gemm_args *args, bool is_a, int32_t box_rows,
                               pfat_tensor_map out_maps[2]) {
    const int32_t rows = is_a ? args->m : args->n;
    pfat_tensor_map_desc desc = {.struct_size = sizeof desc,
                                 .address = is_a ? args->a : args->b,
                                 .extent = {(uint64_t)args->k, (uint64_t)rows},
                                 .stride = {1, (uint64_t)(is_a ? args->lda : args->ldb)},
                                 .box = {PF_HOPPER_K_STEP, (uint32_t)box_rows},
                                 .rank = 2,
                                 .element_bytes = 1,
                                 .swizzle_bytes = PF_HOPPER_K_STEP,
                                 .l2_promotion_bytes = 128};
    if (rows >= box_rows)
        PF_TRY(pfat_tensor_map_encode(device, &desc, &out_maps[0]));
    desc.box[1] = (uint32_t)(rows % box_rows);
    return desc.box[1] ? pfat_tensor_map_encode(device, &desc, &out_maps[1]) : PFAT_OK;
}

static pfat_status map_output(pfat_device *device, const pf_gemm_args *args, pfat_tensor_map *out_map) {
    const uint32_t element = (uint32_t)pfat_gemm_type_size((pfat_gemm_type)args->d_type);
    const pfat_tensor_map_desc desc = {.struct_size = sizeof desc,
                                       .address = args->d,
                                       .extent = {(uint64_t)args->n, (uint64_t)args->m},
                                       .stride = {element, (uint64_t)args->ldd * element},
                                       .box = {PF_HOPPER_CHUNK_COLUMNS, PF_HOPPER_CHUNK_ROWS},
                                       .rank = 2,
                                       .element_bytes = element,
                                       .swizzle_bytes = PF_HOPPER_CHUNK_COLUMNS * element};
    return pfat_tensor_map_encode(device, &desc, out_map);
}

static pfat_status launch_hopper(pfat_stream *stream, pfat_kernel *loaded, const pf_gemm_kernel *kernel,
                                 pf_hopper_launch launch, const pf_gemm_args *args, bool overlap) {
    pfat_device *device = pfat_stream_device(stream);
    pf_hopper_schedule schedule = launch.schedule;
    if (!overlap)
        schedule.prefetch_steps = 0;

    pfat_tensor_map maps[PF_HOPPER_MAPS] = {0};
    PF_TRY(map_operand(device, args, !kernel->swapped, pf_hopper_tile_rows(kernel) / schedule.cluster_columns,
                       &maps[PF_HOPPER_MAP_ROWS]));
    PF_TRY(map_operand(device, args, kernel->swapped, pf_hopper_tile_columns(kernel) / schedule.cluster_rows,
                       &maps[PF_HOPPER_MAP_COLUMNS]));
    if (schedule.tma_columns)
        PF_TRY(map_output(device, args, &maps[PF_HOPPER_MAP_D]));

    const uint32_t cluster = (uint32_t)pf_hopper_cluster_size(&schedule);
    const pfat_launch_config config = {.struct_size = sizeof config,
                                       .grid = {cluster * (uint32_t)schedule.clusters},
                                       .block = {(uint32_t)kernel->threads},
                                       .cluster = {cluster > 1 ? cluster : 0},
                                       .shared_bytes = launch.shared_bytes,
                                       .flags = overlap ? PFAT_LAUNCH_EARLY : 0};
    const pfat_arg values[] = {{maps, sizeof maps}, {args, sizeof *args}, {&schedule, sizeof schedule}};
    return pfat_launch(loaded, stream, &config, values, PF_COUNT(values));
}

static pfat_status enqueue_hopper(pfat_stream *stream, const pf_gemm_machine *machine,
                                  const pf_gemm_route *route, const pf_gemm_loaded *kernels,
                                  const pf_gemm_args *args, bool overlap) {
    pf_gemm_args body = *args;
    if (route->tail_kernel)
        body.n = route->tail_n;
    PF_TRY(launch_hopper(stream, kernels->product, route->kernel,
                         pf_hopper_plan(machine, &body, route->kernel, &route->hopper), &body, overlap));
    if (!route->tail_kernel)
        return PFAT_OK;
    const pf_gemm_args tail = pf_gemm_tail_args(args, route->tail_n);
    return launch_hopper(stream, kernels->tail, route->tail_kernel,
                         pf_hopper_plan(machine, &tail, route->tail_kernel, &route->tail_hopper), &tail,
                         overlap);
}

pfat_status pf_gemm_enqueue(pfat_stream *stream, const pf_gemm_machine *machine, const pf_gemm_route *route,
                            const pf_gemm_loaded *kernels, const pf_gemm_args *args, pfat_ptr workspace,
                            bool overlap) {
    const pf_gemm_args packed = pf_gemm_packed_args(route, args, workspace);
    if (route->workspace_size)
        PF_TRY(pack(stream, kernels->pack, route, args, &packed));
    const pf_gemm_kernel *kernel = route->kernel;
    /* Starting early behind the packing kernel costs a little more than it saves. */
    if (kernel->family->is_hopper)
        return enqueue_hopper(stream, machine, route, kernels, &packed, overlap && !route->workspace_size);
    return launch_blocks(stream, kernels->product,
                         pf_gemm_cover(args->m, kernel->tile_m) * pf_gemm_cover(args->n, kernel->tile_n),
                         kernel->threads, (pfat_arg){&packed, sizeof packed});
}

pfat_status pf_gemm_enqueue_column_sums(pfat_stream *stream, pfat_kernel *kernel, const pf_gemm_args *args) {
    return launch_blocks(stream, kernel, pf_gemm_cover(args->n, PF_GEMM_SUM_COLUMNS), PF_GEMM_PACK_THREADS,
                         (pfat_arg){args, sizeof *args});
}
