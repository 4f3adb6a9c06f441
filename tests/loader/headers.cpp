/* The public headers, and PFAT_LAUNCH, as C++17. */
#include <polyfat.h>
#include <polyfat/gemm.h>

#include <cstdio>
#include <cstring>

int main() {
    auto options = PFAT_SIZED(pfat_runtime_options);
    options.backends = "cuda";
    options.cuda_library = FAKE_CUDA;
    options.cache = PFAT_SWITCH_OFF;
    const char *ptx = ".version 8.0\n.target sm_80\n.address_size 64\n"
                      ".entry k(.param .u64 data, .param .f32 factor) { ret; }\n";
    pfat_runtime *runtime = nullptr;
    pfat_device *device = nullptr;
    pfat_module *module = nullptr;
    pfat_kernel *kernel = nullptr;
    const bool passed =
        !pfat_runtime_create(&options, &runtime) && !pfat_device_open(runtime, "best", nullptr, &device) &&
        !pfat_module_load(device, ptx, std::strlen(ptx), nullptr, &module) &&
        !pfat_module_kernel(module, "k", &kernel) &&
        !PFAT_LAUNCH(kernel, pfat_device_stream(device), pfat_cover(10, 32), pfat_ptr{}, 2.0F) &&
        PFAT_LAUNCH(kernel, pfat_device_stream(device), pfat_cover(10, 32), pfat_ptr{}, 2.0) ==
            PFAT_ERROR_LAUNCH &&
        PFAT_LAUNCH(kernel, pfat_device_stream(device), pfat_cover(10, 32)) == PFAT_ERROR_LAUNCH;
    if (!passed)
        (void)std::fprintf(stderr, "%s\n", pfat_last_error());
    pfat_kernel_release(kernel);
    pfat_module_release(module);
    pfat_device_release(device);
    pfat_runtime_release(runtime);
    return passed ? 0 : 1;
}
