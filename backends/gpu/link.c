/* The drivers' own linkers, which are how their JIT compilers hand out code. */
#include "backends/gpu/gpu.h"

static pfat_status create(void *device, unsigned count, int *options, void **values, void **out_link) {
    PF_GPU_RETURN(device, pf_gpu(device)->link_create, count, options, values, out_link);
}

static pfat_status add(void *device, void *link, const pf_gpu_input *input) {
    PF_GPU_RETURN(device, pf_gpu(device)->link_add, link, input->type, input->data, input->size, input->name,
                  0, NULL, NULL);
}

static pfat_status complete(void *device, void *link, void **out_code, size_t *out_size) {
    PF_GPU_RETURN(device, pf_gpu(device)->link_complete, link, out_code, out_size);
}

static pfat_status build(void *device, void *link, const pf_gpu_input *input, pf_buffer *code) {
    void *built = NULL; /* the link's */
    size_t size = 0;
    PF_TRY(add(device, link, input));
    PF_TRY(complete(device, link, &built, &size));
    pf_buffer_append(code, built, size);
    return pf_buffer_status(code);
}

pfat_status pf_gpu_link(void *device, const pf_gpu_input *input, unsigned count, int *options, void **values,
                        pf_buffer *code) {
    void *link = NULL;
    pfat_status status = create(device, count, options, values, &link);
    if (status == PFAT_OK) {
        status = build(device, link, input, code);
        pf_gpu_quietly(device, pf_gpu(device)->link_destroy, link);
    }
    return pf_gpu_blame_code(status, PFAT_ERROR_COMPILE);
}

void pf_gpu_close_compiler(void *device) {
    (void)device;
}
