#include "tests/spirv/opencl_shim.h"

#include "backends/opencl/api.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))

EXPORTED shim_state opencl_shim;
EXPORTED void *clGetExtensionFunctionAddress(const char *name);

static pf_cl_api pocl;
static void *(*pocl_function)(cl_platform_id, const char *);

static cl_int answer(const void *value, size_t size, void *out, size_t capacity) {
    if (size > capacity)
        return CL_INVALID_VALUE;
    memcpy(out, value, size);
    return CL_SUCCESS;
}

static const char *changed_text(cl_uint query) {
    switch (query) {
    case CL_DEVICE_EXTENSIONS:
        return opencl_shim.extensions;
    case CL_DEVICE_IL_VERSION:
        return opencl_shim.il_version;
    case CL_DRIVER_VERSION:
        return opencl_shim.driver_version;
    default:
        return NULL;
    }
}

static uint64_t changed_number(cl_uint query) {
    switch (query) {
    case CL_DEVICE_SVM_CAPABILITIES:
        return opencl_shim.svm_capabilities;
    case CL_DEVICE_EXECUTION_CAPABILITIES:
        return opencl_shim.execution_capabilities;
    case CL_DEVICE_TYPE:
        return opencl_shim.device_type;
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
        return opencl_shim.largest_allocation;
    case CL_DEVICE_VENDOR_ID:
        return opencl_shim.vendor_id;
    default:
        return 0;
    }
}

static cl_int get_device_info(cl_device_id device, cl_uint query, size_t capacity, void *out,
                              size_t *out_size) {
    const char *text = changed_text(query);
    const uint64_t number = changed_number(query);
    if (text)
        return answer(text, strlen(text) + 1, out, capacity);
    if (number)
        return answer(&number, sizeof number, out, capacity);
    return pocl.clGetDeviceInfo(device, query, capacity, out, out_size);
}

static cl_int set_kernel_exec_info(cl_kernel kernel, cl_uint name, size_t size, const void *value) {
    if (name == CL_KERNEL_EXEC_INFO_SVM_PTRS)
        opencl_shim.pointers_declared = size / sizeof(void *);
    else
        opencl_shim.indirect_permissions++;
    return pocl.clSetKernelExecInfo(kernel, name, size, value);
}

static cl_program create_program_with_il(cl_context context, const void *il, size_t size, cl_int *out_code) {
    opencl_shim.modules_seen++;
    return pocl.clCreateProgramWithIL(context, il, size, out_code);
}

static void *svm_alloc(cl_context context, uint64_t flags, size_t size, cl_uint alignment) {
    enum {
        PAGE = 4096 /* as real drivers align large allocations */
    };
    if (!opencl_shim.largest_allocation)
        return pocl.clSVMAlloc(context, flags, size, alignment);
    return size <= opencl_shim.largest_allocation ? aligned_alloc(PAGE, size) : NULL;
}

static void svm_free(cl_context context, void *memory) {
    if (opencl_shim.largest_allocation)
        free(memory);
    else
        pocl.clSVMFree(context, memory);
}

#define INTERCEPT(function, replacement)                                                                     \
    if (strcmp(name, #function) == 0) {                                                                      \
        pocl.function = (__typeof__(pocl.function))real;                                                     \
        return (void *)(replacement);                                                                        \
    }

static void *function_for_platform(cl_platform_id platform, const char *name) {
    void *real = pocl_function(platform, name);
    INTERCEPT(clGetDeviceInfo, get_device_info)
    INTERCEPT(clSVMAlloc, svm_alloc)
    INTERCEPT(clSVMFree, svm_free)
    INTERCEPT(clSetKernelExecInfo, set_kernel_exec_info)
    INTERCEPT(clCreateProgramWithIL, create_program_with_il)
    return real;
}

void *clGetExtensionFunctionAddress(const char *name) {
    void *library = dlopen(POLYFAT_POCL_LIBRARY, RTLD_NOW | RTLD_NODELETE);
    void *(*find)(const char *) =
        library ? (void *(*)(const char *))dlsym(library, "clGetExtensionFunctionAddress") : NULL;
    void *real = find ? find(name) : NULL;
    if (!real || strcmp(name, "clIcdGetFunctionAddressForPlatformKHR") != 0)
        return real;
    pocl_function = (__typeof__(pocl_function))real;
    return (void *)function_for_platform;
}
