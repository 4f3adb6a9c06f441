#include "tests/cli/shell.h"

#include <stdlib.h>

int main(void) {
    setenv("PATH", text_of("%s:%s", build_path("bin"), getenv("PATH")), 1);
    setenv("POLYFAT_BACKENDS", "cuda", 1);
    setenv("POLYFAT_CUDA_LIBRARY", build_path("lib/fakes/cuda/libcuda.so.1"), 1);
    setenv("POLYFAT_HIP_LIBRARY", build_path("lib/fakes/hip/libamdhip64.so.6"), 1);
    setenv("TERM", "xterm", 1);
    unsetenv("POLYFAT_LOG");
    unsetenv("POLYFAT_CACHE_DISABLE");
    const int failures = run_support_tests() + run_usage_tests() + run_inspecting_tests() +
                         run_editing_tests() + run_running_tests();
    return failures != 0;
}
