/* One check for each kernel of the corpus, against a result computed on the host. */
#ifndef POLYFAT_TESTS_SPIRV_REFERENCES_H
#define POLYFAT_TESTS_SPIRV_REFERENCES_H

#include "tests/spirv/harness.h"

/* clang-format off */
#define CUDA_STYLE_KERNELS(X) \
    X(saxpy) X(transpose) X(reduce) X(gemm) X(grid_3d) X(by_value) X(private_array) X(generic_calls) \
    X(tables) X(scan) X(dynamic_shared) X(atomics) X(warps) X(integers) X(exact_floats) X(math_library) \
    X(doubles)
/* clang-format on */

#define OPENCL_C_KERNELS(X) X(local_arguments) X(rotate_vectors) X(vector_builtins) X(double_library)

#define DECLARE_CHECK(name) void check_##name(harness *test);
CUDA_STYLE_KERNELS(DECLARE_CHECK)
OPENCL_C_KERNELS(DECLARE_CHECK)
#undef DECLARE_CHECK

#endif
