/* Calls each installed library. It is compiled as C11 and as C++17. */
#include <nvFatbin.h>
#include <polyfat.h>
#include <polyfat/gemm.h>

int main(void) {
    size_t size = 0;
    const void *bytes = pfat_gemm_fatbin(&size);
    pfat_fatbin *fatbin = NULL;
    pfat_open_options options = PFAT_SIZED(pfat_open_options);
    nvFatbinHandle handle = NULL;
    const bool works =
        pfat_version() == PFAT_VERSION && pfat_fatbin_open(bytes, size, &options, &fatbin) == PFAT_OK &&
        nvFatbinCreate(&handle, NULL, 0) == NVFATBIN_SUCCESS && nvFatbinDestroy(&handle) == NVFATBIN_SUCCESS;
    pfat_fatbin_release(fatbin);
    return !works;
}
