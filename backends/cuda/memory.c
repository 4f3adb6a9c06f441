/* CUDA's 2-D copies, copies between devices and tensor maps. */
#include "backends/cuda/cuda.h"

#include "common/util.h"

#include <inttypes.h>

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

/* The four sizes that a field of the descriptor may have, and CUDA's numbers for them. */
typedef struct size_choices {
    const char *field;
    unsigned bytes[4];
    int code[4];
} size_choices;

static const size_choices element_types = {
    "element_bytes",
    {1, 2, 4, 8},
    {PF_CU_TENSOR_MAP_DATA_TYPE_UINT8, PF_CU_TENSOR_MAP_DATA_TYPE_UINT16, PF_CU_TENSOR_MAP_DATA_TYPE_UINT32,
     PF_CU_TENSOR_MAP_DATA_TYPE_UINT64}};
static const size_choices swizzles = {"swizzle_bytes",
                                      {0, 32, 64, 128},
                                      {PF_CU_TENSOR_MAP_SWIZZLE_NONE, PF_CU_TENSOR_MAP_SWIZZLE_32B,
                                       PF_CU_TENSOR_MAP_SWIZZLE_64B, PF_CU_TENSOR_MAP_SWIZZLE_128B}};
static const size_choices promotions = {
    "l2_promotion_bytes",
    {0, 64, 128, 256},
    {PF_CU_TENSOR_MAP_L2_PROMOTION_NONE, PF_CU_TENSOR_MAP_L2_PROMOTION_L2_64B,
     PF_CU_TENSOR_MAP_L2_PROMOTION_L2_128B, PF_CU_TENSOR_MAP_L2_PROMOTION_L2_256B}};

static pfat_status choose(const size_choices *choices, uint64_t bytes, int *out_code) {
    for (size_t i = 0; i < PF_COUNT(choices->bytes); i++)
        if (choices->bytes[i] == bytes) {
            *out_code = choices->code[i];
            return PFAT_OK;
        }
    return pf_fail(PFAT_ERROR_INVALID_ARGUMENT,
                   "a tensor map's %s is %" PRIu64 ": it must be %u, %u, %u or %u", choices->field, bytes,
                   choices->bytes[0], choices->bytes[1], choices->bytes[2], choices->bytes[3]);
}

pfat_status pf_cuda_tensor_map_encode(void *device, const pfat_tensor_map_desc *desc,
                                      pfat_tensor_map *out_map) {
    static const uint32_t unit_steps[] = {1, 1, 1, 1, 1};
    const pf_cuda_api *api = pf_cuda(device);
    int type = 0;
    int swizzle = 0;
    int promotion = 0;
    PF_TRY(choose(&element_types, desc->element_bytes, &type));
    PF_TRY(choose(&swizzles, desc->swizzle_bytes, &swizzle));
    PF_TRY(choose(&promotions, desc->l2_promotion_bytes, &promotion));
    int result;
    PF_GPU_RUN(result, device,
               api->tensor_map_encode(out_map, type, desc->rank, desc->address, desc->extent,
                                      desc->stride + 1, desc->box, unit_steps,
                                      PF_CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle, promotion,
                                      PF_CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
    if (result == PF_GPU_INVALID_VALUE)
        return pf_fail(
            PFAT_ERROR_INVALID_ARGUMENT,
            "the driver refused the tensor map. The address, the strides and the bytes in a row of "
            "the box must be multiples of 16; that row must fit in the swizzle; each side of the box "
            "must be 1 to 256, and each extent 1 to 2^32");
    return pf_gpu_status(pf_gpu_driver_of(device), (const void *)&api->tensor_map_encode, result);
}
