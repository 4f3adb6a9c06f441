/* The drivers' own linkers, which are how their JIT compilers hand out code. */
#include "backends/gpu/gpu.h"

/* Gives the vendor's code, and the slot of the call that it came from. */
static int run_link(const pf_gpu_api *api, const pf_gpu_link_job *job, pf_buffer *code,
                    const void **out_slot) {
    void *link = NULL;
    void *built = NULL; /* the link's */
    size_t size = 0;
    int result = api->link_create(job->option_count, job->options, job->values, &link);
    if (result != PF_GPU_SUCCESS)
        return result;
    *out_slot = (const void *)&api->link_add;
    for (size_t i = 0; i < job->work->input_count && result == PF_GPU_SUCCESS; i++) {
        const pf_compile_input *input = &job->work->inputs[i];
        const size_t with_nul = input->size + (input->kind == PFAT_IMAGE_PTX);
        const char *name = input->kind == PFAT_IMAGE_SPIRV ? "image.spv" : "image";
        result =
            api->link_add(link, job->input_type(input->kind), input->bytes, with_nul, name, 0, NULL, NULL);
    }
    if (result == PF_GPU_SUCCESS) {
        *out_slot = (const void *)&api->link_complete;
        result = api->link_complete(link, &built, &size);
    }
    if (result == PF_GPU_SUCCESS)
        pf_buffer_append(code, built, size);
    (void)api->link_destroy(link);
    return result;
}

pfat_status pf_gpu_link(const void *device, const pf_gpu_link_job *job, pf_buffer *code) {
    const void *slot = (const void *)&pf_gpu(device)->link_create;
    int result;
    PF_GPU_RUN(result, device, run_link(pf_gpu(device), job, code, &slot));
    PF_TRY(pf_gpu_code_status(pf_gpu_driver_of(device), slot, result, PFAT_ERROR_COMPILE));
    return pf_buffer_status(code);
}
