/* What the files of the CUDA backend share. */
#ifndef POLYFAT_BACKENDS_CUDA_CUDA_H
#define POLYFAT_BACKENDS_CUDA_CUDA_H

#include "backends/cuda/api.h"
#include "backends/gpu/gpu.h"
#include "compilers/compiler.h"

extern const pf_driver pf_cuda_driver;
extern const pf_compiler pf_cuda_compiler;

static inline const pf_cuda_api *pf_cuda(const void *device) {
    return (const pf_cuda_api *)pf_gpu(device);
}

/* As the `compile` of a pf_compiler. */
pfat_status pf_cuda_link(const void *device, const pf_compile_job *job, pf_buffer *code, pf_buffer *log);

/* The entries of pf_device_ops that are CUDA's own. */
pfat_status pf_cuda_kernel_open(void *device, void *module, const pfat_signature *signature,
                                pfat_kernel_info *info, void **out_kernel);
pfat_status pf_cuda_kernel_set_attribute(void *device, void *kernel, pfat_kernel_attribute attribute,
                                         int value);
pfat_status pf_cuda_kernel_occupancy(void *device, void *kernel, const pf_launch *shape,
                                     uint32_t *out_resident_blocks);
pfat_status pf_cuda_launch(void *device, void *kernel, void *stream, const pf_launch *launch);
pfat_status pf_cuda_copy_rectangle(void *device, void *stream, pf_copy_kind kind, pfat_ptr to,
                                   size_t to_pitch, pfat_ptr from, size_t from_pitch, size_t row_bytes,
                                   size_t rows);
pfat_status pf_cuda_copy_peer(void *device, void *stream, pfat_ptr to, void *from_device, pfat_ptr from,
                              size_t size);
pfat_status pf_cuda_tensor_map_encode(void *device, const pfat_tensor_map_desc *desc,
                                      pfat_tensor_map *out_map);

#endif
