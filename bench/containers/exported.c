/* Whether a vendor's own library loads and runs a file that polyfat exported. Nothing of polyfat's loader
 * takes part: the file's bytes go to the driver as they are. */
#include "bench/containers/files.h"
#include "common/file.h"
#include "common/util.h"

#include <stdio.h>
#include <string.h>

enum {
    COUNT = 100,
    BLOCK = 64,
    FACTOR = 3
};

/* CUDA's driver API and HIP have these calls in the same form. */
typedef struct vendor {
    int (*init)(unsigned flags);
    int (*retain_context)(void **context, int device);
    int (*set_context)(void *context);
    int (*load)(void **module, const void *image);
    int (*find)(void **function, void *module, const char *name);
    int (*allocate)(uint64_t *address, size_t size);
    int (*upload)(uint64_t to, const void *from, size_t size);
    int (*download)(void *to, uint64_t from, size_t size);
    int (*launch)(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                  unsigned block_y, unsigned block_z, unsigned shared, void *stream, void **params,
                  void **extra);
} vendor;

#define VENDOR_TRY(call)                                                                                     \
    do {                                                                                                     \
        const int code_ = (call);                                                                            \
        if (code_ != 0)                                                                                      \
            return pf_fail(PFAT_ERROR_DRIVER, "%s gave %d", #call, code_);                                   \
    } while (0)

static pfat_status start(bool is_cuda, const char *library, vendor *api) {
    const wanted_symbol symbols[] = {
        {is_cuda ? "cuInit" : "hipInit", &api->init},
        {is_cuda ? "cuDevicePrimaryCtxRetain" : "hipDevicePrimaryCtxRetain", &api->retain_context},
        {is_cuda ? "cuCtxSetCurrent" : "hipCtxSetCurrent", &api->set_context},
        {is_cuda ? "cuModuleLoadData" : "hipModuleLoadData", &api->load},
        {is_cuda ? "cuModuleGetFunction" : "hipModuleGetFunction", &api->find},
        {is_cuda ? "cuMemAlloc_v2" : "hipMalloc", &api->allocate},
        {is_cuda ? "cuMemcpyHtoD_v2" : "hipMemcpyHtoD", &api->upload},
        {is_cuda ? "cuMemcpyDtoH_v2" : "hipMemcpyDtoH", &api->download},
        {is_cuda ? "cuLaunchKernel" : "hipModuleLaunchKernel", &api->launch},
    };
    PF_TRY(bind_library(library, symbols, PF_COUNT(symbols)));
    void *context = NULL;
    VENDOR_TRY(api->init(0));
    VENDOR_TRY(api->retain_context(&context, 0));
    VENDOR_TRY(api->set_context(context));
    return PFAT_OK;
}

static pfat_status check_scale(const vendor *api, const void *image) {
    float values[COUNT];
    for (int i = 0; i < COUNT; i++)
        values[i] = (float)i;
    void *module = NULL;
    void *kernel = NULL;
    uint64_t address = 0;
    void *params[] = {&address, &(float){FACTOR}, &(int){COUNT}};
    VENDOR_TRY(api->load(&module, image));
    VENDOR_TRY(api->find(&kernel, module, "scale"));
    VENDOR_TRY(api->allocate(&address, sizeof values));
    VENDOR_TRY(api->upload(address, values, sizeof values));
    VENDOR_TRY(api->launch(kernel, (COUNT + BLOCK - 1) / BLOCK, 1, 1, BLOCK, 1, 1, 0, NULL, params, NULL));
    VENDOR_TRY(api->download(values, address, sizeof values));
    for (int i = 0; i < COUNT; i++)
        if (values[i] != (float)(FACTOR * i))
            return pf_fail(PFAT_ERROR_CORRUPT, "element %d is %g, not %d", i, values[i], FACTOR * i);
    return PFAT_OK;
}

pfat_status run_exported(int count, char **words) {
    (void)count;
    vendor api = {0};
    PF_TRY(start(strcmp(words[0], "cuda") == 0, words[1], &api));
    pf_buffer file = {0};
    pfat_status status = pf_read_file(words[2], INT32_MAX, &file);
    if (status == PFAT_OK)
        status = check_scale(&api, file.data);
    pf_buffer_free(&file);
    PF_TRY(status);
    printf("%s: loaded by %s, and exact\n", words[2], words[1]);
    return PFAT_OK;
}
