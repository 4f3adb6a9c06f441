/* CUDA's 2-D copies, copies between devices and tensor maps. */
#include "backends/cuda/cuda.h"

static pf_cuda_copy_side copy_side(bool on_host, pfat_ptr address, size_t pitch) {
    if (on_host)
        return (pf_cuda_copy_side){.memory_type = PF_CU_MEMORYTYPE_HOST, .host = address, .pitch = pitch};
    return (pf_cuda_copy_side){.memory_type = PF_CU_MEMORYTYPE_DEVICE, .device = address, .pitch = pitch};
}

pfat_status pf_cuda_copy_rectangle(void *device, void *stream, pf_copy_kind kind, pfat_ptr to,
                                   size_t to_pitch, pfat_ptr from, size_t from_pitch, size_t row_bytes,
                                   size_t rows) {
    if (to_pitch > PF_GPU_MAX_PITCH || from_pitch > PF_GPU_MAX_PITCH)
        return pf_gpu_copy_rows(device, stream, kind, to, to_pitch, from, from_pitch, row_bytes, rows);
    const pf_cuda_copy_2d copy = {
        .from = copy_side(kind == PF_COPY_TO_DEVICE, from, from_pitch),
        .to = copy_side(kind == PF_COPY_TO_HOST, to, to_pitch),
        .row_bytes = row_bytes,
        .rows = rows,
    };
    PF_GPU_RETURN(device, pf_cuda(device)->copy_2d, &copy, stream);
}

pfat_status pf_cuda_copy_peer(void *device, void *stream, pfat_ptr to, void *from_device, pfat_ptr from,
                              size_t size) {
    const pf_gpu_device *target = device;
    const pf_gpu_device *source = from_device;
    PF_GPU_RETURN(device, pf_cuda(device)->copy_peer, to, target->context, from, source->context, size,
                  stream);
}

/* Picks from four codes: for anything less than `smallest` bytes, for that size, for twice it, and for more.
 */
static int code_for(uint64_t bytes, uint64_t smallest, const int codes[4]) {
    int step = 0;
    while (step < 3 && smallest << step <= bytes)
        step++;
    return codes[step];
}

pfat_status pf_cuda_tensor_map_encode(void *device, const pfat_tensor_map_desc *desc,
                                      pfat_tensor_map *out_map) {
    static const int types[] = {PF_CU_TENSOR_MAP_DATA_TYPE_UINT8, PF_CU_TENSOR_MAP_DATA_TYPE_UINT16,
                                PF_CU_TENSOR_MAP_DATA_TYPE_UINT32, PF_CU_TENSOR_MAP_DATA_TYPE_UINT64};
    static const int swizzles[] = {PF_CU_TENSOR_MAP_SWIZZLE_NONE, PF_CU_TENSOR_MAP_SWIZZLE_32B,
                                   PF_CU_TENSOR_MAP_SWIZZLE_64B, PF_CU_TENSOR_MAP_SWIZZLE_128B};
    static const int promotions[] = {PF_CU_TENSOR_MAP_L2_PROMOTION_NONE, PF_CU_TENSOR_MAP_L2_PROMOTION_L2_64B,
                                     PF_CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
                                     PF_CU_TENSOR_MAP_L2_PROMOTION_L2_256B};
    static const uint32_t unit_steps[] = {1, 1, 1, 1, 1};
    PF_GPU_RETURN(device, pf_cuda(device)->tensor_map_encode, out_map,
                  code_for(desc->element_bytes, 2, types), desc->rank, desc->address, desc->extent,
                  desc->stride + 1, desc->box, unit_steps, PF_CU_TENSOR_MAP_INTERLEAVE_NONE,
                  code_for(desc->swizzle_bytes, 32, swizzles),
                  code_for(desc->l2_promotion_bytes, 64, promotions), PF_CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
}
