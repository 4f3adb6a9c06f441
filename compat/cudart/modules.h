/* The fatbins that a program's objects register, and the kernels and variables in them. A fatbin becomes a
 * module of a device when that first uses one of them. */
#ifndef POLYFAT_COMPAT_CUDART_MODULES_H
#define POLYFAT_COMPAT_CUDART_MODULES_H

#include "compat/cudart/devices.h"
#include "compat/cudart/handles.h"

namespace cudart {

struct Kernel {
    Owned<pfat_kernel, pfat_kernel_release> native;
    pfat_kernel_info info = PFAT_SIZED(pfat_kernel_info);
    size_t argument_count = 0;
    bool on_nvidia = false;

    /* What the program has set. */
    std::atomic<int> max_dynamic_shared_bytes{-1};
    std::atomic<int> carveout{cudaSharedmemCarveoutDefault};
};

struct Variable {
    pfat_ptr address;
    size_t size;
};

/* Each takes what stands for it in host code. */
std::shared_ptr<Kernel> kernel_for(Device &device, const void *function);
Variable variable_for(Device &device, const void *symbol);

/* Whether each fatbin so far has an image of a kind that the device takes. */
bool has_code_for(const pfat_device_info &device);

/* 90 for sm_90. Off NVIDIA it is that of __CUDA_ARCH__, so that host code picks kernels which have a body. */
int compute_capability(const Device &device);

/* The variables then start afresh, but for the modules with managed ones, whose addresses the host holds. */
void unload_modules(Device &device);

} // namespace cudart

#endif
