/* Our declarations of the vendors' calls, constants and structs, against their own headers. */
#include "backends/cuda/api.h"
#include "backends/hip/api.h"
#include "compilers/nvjitlink/api.h"
#include "compilers/nvrtc/api.h"

#include <type_traits>

#include "tests/backends/vendor_headers.h"

#include <csetjmp>
#include <cstdarg>
extern "C" {
#include <cmocka.h>
}

namespace {

template <typename T, typename = void> constexpr size_t size_if_known = 0;
template <typename T>
constexpr size_t size_if_known<T, std::enable_if_t<std::is_object_v<T>, decltype(void(sizeof(T)))>> =
    sizeof(T);

/* Passed in the same way, and pointing to things of the same size where both say what they point to. */
template <typename Ours, typename Theirs> constexpr bool same_type() {
    if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>) {
        using OurTarget = std::remove_pointer_t<Ours>;
        using TheirTarget = std::remove_pointer_t<Theirs>;
        if constexpr (size_if_known<OurTarget> != 0 && size_if_known<TheirTarget> != 0)
            return same_type<OurTarget, TheirTarget>();
        else
            return std::is_function_v<OurTarget> == std::is_function_v<TheirTarget>;
    } else {
        return size_if_known<Ours> == size_if_known<Theirs> &&
               std::is_floating_point_v<Ours> == std::is_floating_point_v<Theirs>;
    }
}

template <typename OurResult, typename... Ours, typename TheirResult, typename... Theirs>
constexpr bool same_call(OurResult (*)(Ours...), TheirResult (*)(Theirs...)) {
    if constexpr (sizeof...(Ours) == sizeof...(Theirs))
        return same_type<OurResult, TheirResult>() && (same_type<Ours, Theirs>() && ...);
    else
        return false;
}

template <typename Ours, typename Theirs> constexpr bool matches = same_call(Ours{}, Theirs{});

void expect(bool same, const char *name) {
    if (!same)
        fail_msg("%s differs from the vendor's header", name);
}

/* Each test names the vendor's table `api`. */
#define CALL(need, slot, name) expect(matches<decltype(api{}.slot), decltype(&(name))>, #name);
#define CONSTANT(name, value) expect(static_cast<int>(name) == (value), #name);
#define CUDA_CONSTANT(name, value, cuda, hip) CONSTANT(cuda, value)
#define HIP_CONSTANT(name, value, cuda, hip) CONSTANT(hip, value)
#define FIELD(ours, our_field, theirs, their_field)                                                          \
    expect(offsetof(ours, our_field) == offsetof(theirs, their_field), #theirs "." #their_field)
#define STRUCT(ours, theirs)                                                                                 \
    expect(sizeof(ours) == sizeof(theirs) && alignof(ours) == alignof(theirs), #theirs)

void comparison_notices_differences(void **) {
    assert_true((matches<int (*)(void **, uint64_t), int (*)(struct unknown **, void *)>));
    assert_false((matches<int (*)(int), int (*)(int, int)>));
    assert_false((matches<int (*)(int), int (*)(size_t)>));
    assert_false((matches<int (*)(int *), int (*)(size_t *)>));
    assert_false((matches<int (*)(int *), int (*)(float *)>));
    assert_false((matches<int (*)(), const char *(*)()>));
}

void cuda_matches_its_header(void **) {
#if CUDA_VERSION >= 13000
    using api = pf_cuda_api;
    PF_CUDA_SYMBOLS(CALL)
    expect(matches<decltype(api{}.gpu.prefetch), PFN_cuMemPrefetchAsync_v8000>, "cuMemPrefetchAsync");
    CONSTANT(CU_LIMIT_STACK_SIZE, PFAT_LIMIT_STACK)
    CONSTANT(CU_LIMIT_PRINTF_FIFO_SIZE, PFAT_LIMIT_PRINTF)
    CONSTANT(CU_LIMIT_MALLOC_HEAP_SIZE, PFAT_LIMIT_HEAP)
    PF_CUDA_CONSTANTS(CONSTANT)
    PF_GPU_CONSTANTS(CUDA_CONSTANT)
    STRUCT(pf_cuda_launch_attribute, CUlaunchAttribute);
    FIELD(pf_cuda_launch_attribute, value[0], CUlaunchAttribute, value.clusterDim.x);
    FIELD(pf_cuda_launch_attribute, value[2], CUlaunchAttribute, value.clusterDim.z);
    STRUCT(pf_cuda_launch_config, CUlaunchConfig);
    FIELD(pf_cuda_launch_config, grid, CUlaunchConfig, gridDimX);
    FIELD(pf_cuda_launch_config, block, CUlaunchConfig, blockDimX);
    FIELD(pf_cuda_launch_config, shared_bytes, CUlaunchConfig, sharedMemBytes);
    FIELD(pf_cuda_launch_config, stream, CUlaunchConfig, hStream);
    FIELD(pf_cuda_launch_config, attributes, CUlaunchConfig, attrs);
    FIELD(pf_cuda_launch_config, attribute_count, CUlaunchConfig, numAttrs);
    STRUCT(pf_cuda_copy_2d, CUDA_MEMCPY2D);
    FIELD(pf_cuda_copy_2d, from.memory_type, CUDA_MEMCPY2D, srcMemoryType);
    FIELD(pf_cuda_copy_2d, from.host, CUDA_MEMCPY2D, srcHost);
    FIELD(pf_cuda_copy_2d, from.device, CUDA_MEMCPY2D, srcDevice);
    FIELD(pf_cuda_copy_2d, from.pitch, CUDA_MEMCPY2D, srcPitch);
    FIELD(pf_cuda_copy_2d, to.memory_type, CUDA_MEMCPY2D, dstMemoryType);
    FIELD(pf_cuda_copy_2d, to.host, CUDA_MEMCPY2D, dstHost);
    FIELD(pf_cuda_copy_2d, to.device, CUDA_MEMCPY2D, dstDevice);
    FIELD(pf_cuda_copy_2d, to.pitch, CUDA_MEMCPY2D, dstPitch);
    FIELD(pf_cuda_copy_2d, row_bytes, CUDA_MEMCPY2D, WidthInBytes);
    FIELD(pf_cuda_copy_2d, rows, CUDA_MEMCPY2D, Height);
#else
    print_message("skipped: there is no cuda.h of CUDA 13 or later\n");
    skip();
#endif
}

void nvjitlink_matches_its_header(void **) {
#ifdef HAS_NVJITLINK
    using api = pf_nvjitlink_api;
    PF_NVJITLINK_SYMBOLS(CALL)
    PF_NVJITLINK_CONSTANTS(CONSTANT)
#else
    print_message("skipped: there is no nvJitLink.h\n");
    skip();
#endif
}

void nvrtc_matches_its_header(void **) {
#ifdef HAS_NVRTC
    using api = pf_nvrtc_api;
    PF_NVRTC_SYMBOLS(CALL)
#else
    print_message("skipped: there is no nvrtc.h\n");
    skip();
#endif
}

/* A header can vouch only for what its own release has. */
void hip_matches_its_header(void **) {
#if HIP_VERSION >= 50200000
    using api = pf_hip_api;
    print_message("against HIP %d.%d\n", HIP_VERSION_MAJOR, HIP_VERSION_MINOR);
    PF_HIP_5_2_SYMBOLS(CALL)
    PF_HIP_CONSTANTS(CONSTANT)
    PF_GPU_CONSTANTS(HIP_CONSTANT)
#if HIP_VERSION >= 50700000
    PF_HIP_5_7_SYMBOLS(CALL)
#endif
#if HIP_VERSION >= 60000000
    PF_HIP_6_0_SYMBOLS(CALL)
    STRUCT(pf_hip_properties, hipDeviceProp_t);
    FIELD(pf_hip_properties, target, hipDeviceProp_t, gcnArchName);
#else
    PF_HIP_BEFORE_6_SYMBOLS(CALL)
    STRUCT(pf_hip_5_properties, hipDeviceProp_t);
    FIELD(pf_hip_5_properties, target, hipDeviceProp_t, gcnArchName);
#endif
#if HIP_VERSION >= 60400000
    PF_HIP_6_4_SYMBOLS(CALL)
    PF_HIP_6_4_CONSTANTS(CONSTANT)
#endif
#else
    print_message("skipped: there is no hip_runtime_api.h of HIP 5.2 or later\n");
    skip();
#endif
}

} // namespace

int main() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(comparison_notices_differences), cmocka_unit_test(cuda_matches_its_header),
        cmocka_unit_test(nvjitlink_matches_its_header),   cmocka_unit_test(nvrtc_matches_its_header),
        cmocka_unit_test(hip_matches_its_header),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
