/* Kernels and their arguments. */
#include "backends/opencl/device.h"
#include "common/util.h"

#include <stdlib.h>
#include <string.h>

struct pf_cl_kernel {
    pf_refs refs;
    cl_kernel handle;
    uint64_t blocks_declared; /* the device's blocks_changed when its allocations were last declared */
    uint32_t param_count;
    pfat_param params[];
};

static uint32_t kernel_number(const pf_cl_device *device, cl_kernel kernel, cl_uint query) {
    uint64_t value = 0;
    (void)device->api.clGetKernelWorkGroupInfo(kernel, device->id, query, sizeof value, &value, NULL);
    return value < UINT32_MAX ? (uint32_t)value : UINT32_MAX;
}

/* Asked for a block of the usual warp size, since PoCL answers with the block's width whatever the kernel is.
 */
static uint32_t warp_size(const pf_cl_device *device, cl_kernel kernel) {
    const size_t block[3] = {device->traits.info.warp_size, 1, 1};
    size_t size = 0;
    (void)device->api.clGetKernelSubGroupInfo(kernel, device->id, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE,
                                              sizeof block, block, sizeof size, &size, NULL);
    return (uint32_t)(size ? size : block[0]);
}

static void describe(const pf_cl_device *device, cl_kernel kernel, pfat_kernel_info *info) {
    const uint32_t shared = device->traits.info.max_shared_bytes;
    info->warp_size = warp_size(device, kernel);
    info->max_block_threads = kernel_number(device, kernel, CL_KERNEL_WORK_GROUP_SIZE);
    info->static_shared_bytes = kernel_number(device, kernel, CL_KERNEL_LOCAL_MEM_SIZE);
    info->max_dynamic_shared_bytes =
        shared > info->static_shared_bytes ? shared - info->static_shared_bytes : 0;
    info->local_bytes = kernel_number(device, kernel, CL_KERNEL_PRIVATE_MEM_SIZE);
}

/* A pointer inside a struct or a buffer is invisible to the driver, which might leave its memory unmapped. */
static pfat_status allow_indirect_access(const pf_cl_device *device, cl_kernel kernel) {
    static const cl_uint kinds[] = {CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL,
                                    CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL,
                                    CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL};
    const cl_uint yes = 1;
    for (size_t i = 0; device->traits.uses_usm && i < PF_COUNT(kinds); i++)
        PF_TRY(pf_cl_check(device->api.clSetKernelExecInfo(kernel, kinds[i], sizeof yes, &yes),
                           "allowing a kernel indirect access"));
    return PFAT_OK;
}

pfat_status pf_cl_kernel_open(void *handle, void *program, const pfat_signature *signature,
                              pfat_kernel_info *info, void **out_kernel) {
    const pf_cl_device *device = handle;
    pf_cl_kernel *kernel = calloc(1, sizeof *kernel + (signature->param_count * sizeof(pfat_param)));
    if (!kernel)
        return pf_out_of_memory();
    atomic_init(&kernel->refs, 1);
    kernel->param_count = signature->param_count;
    for (uint32_t i = 0; i < signature->param_count; i++)
        kernel->params[i] = signature->params[i];

    cl_int code = CL_SUCCESS;
    kernel->handle = device->api.clCreateKernel(program, signature->name, &code);
    pfat_status status = pf_cl_check(code, "creating a kernel");
    if (status == PFAT_OK)
        status = allow_indirect_access(device, kernel->handle);
    if (status != PFAT_OK) {
        pf_cl_kernel_release(handle, kernel);
        return status;
    }
    describe(device, kernel->handle, info);
    *out_kernel = kernel;
    return PFAT_OK;
}

void pf_cl_kernel_retain(pf_cl_kernel *kernel) {
    pf_retain(&kernel->refs);
}

void pf_cl_kernel_release(void *handle, void *kernel) {
    const pf_cl_device *device = handle;
    pf_cl_kernel *open = kernel;
    if (!pf_release(&open->refs))
        return;
    if (open->handle)
        (void)device->api.clReleaseKernel(open->handle);
    free(open);
}

static size_t argument_size(const pfat_param *param) {
    return param->kind == PFAT_PARAM_LOCAL ? sizeof(uint64_t) : param->size;
}

void **pf_cl_kernel_copy_arguments(const pf_cl_kernel *kernel, void *const *arguments) {
    size_t size = (kernel->param_count + 1) * sizeof(void *);
    for (uint32_t i = 0; i < kernel->param_count; i++)
        size += argument_size(&kernel->params[i]);
    void **copy = (void **)malloc(size);
    if (!copy)
        return NULL;
    char *values = (char *)(copy + kernel->param_count);
    for (uint32_t i = 0; i < kernel->param_count; i++) {
        copy[i] = memcpy(values, arguments[i], argument_size(&kernel->params[i]));
        values += argument_size(&kernel->params[i]);
    }
    return copy;
}

static cl_int set_argument(const pf_cl_device *device, const pf_cl_kernel *kernel, cl_uint index,
                           const void *value) {
    const pf_cl_api *api = &device->api;
    const pfat_param *param = &kernel->params[index];
    if (param->kind != PFAT_PARAM_POINTER && param->kind != PFAT_PARAM_LOCAL)
        return api->clSetKernelArg(kernel->handle, index, param->size, value);
    uint64_t word = 0;
    memcpy(&word, value, sizeof word);
    /* OpenCL refuses a local argument of no bytes. */
    if (param->kind == PFAT_PARAM_LOCAL)
        return api->clSetKernelArg(kernel->handle, index, word ? word : 1, NULL);
    return (device->traits.uses_usm ? api->clSetKernelArgMemPointerINTEL : api->clSetKernelArgSVMPointer)(
        kernel->handle, index, pf_cl_pointer(word));
}

pfat_status pf_cl_kernel_enqueue(pf_cl_device *device, pf_cl_kernel *kernel, cl_command_queue queue,
                                 const pf_launch *launch, cl_event *out_done) {
    for (cl_uint i = 0; i < kernel->param_count; i++) {
        const pfat_status status =
            pf_cl_check(set_argument(device, kernel, i, launch->params[i]), "setting it");
        if (status != PFAT_OK)
            return pf_fail_within(status, "argument %u", i + 1);
    }
    /* SVM has no blanket permission for indirect access: it takes a list. */
    if (!device->traits.uses_usm && kernel->blocks_declared != device->blocks_changed) {
        PF_TRY(pf_cl_declare_allocations(device, kernel->handle));
        kernel->blocks_declared = device->blocks_changed;
    }
    size_t global[3];
    size_t local[3];
    for (size_t axis = 0; axis < 3; axis++) {
        local[axis] = launch->block[axis];
        global[axis] = local[axis] * launch->grid[axis];
    }
    return pf_cl_check(
        device->api.clEnqueueNDRangeKernel(queue, kernel->handle, 3, NULL, global, local, 0, NULL, out_done),
        "launching a kernel");
}
