/* What the C library's assert() calls in a kernel, and __trap(). Include polyfat/kernel.h, not this file. */
#ifndef POLYFAT_KERNEL_ASSERT_H
#define POLYFAT_KERNEL_ASSERT_H

#include "assert_report.h"

struct pfat_assert_state {
    pfat_assert_report *report; /* null unless polyfat loaded the module on a GPU */
    unsigned claimed, written;
};

/* A template, so that only a module that asserts has it. */
template <int> __device__ pfat_assert_state pfat_assert_channel;

namespace pfat_detail {

template <int size> PFAT_DEVICE_INLINE void copy_text(volatile char (&to)[size], const char *from) {
#pragma unroll 1
    for (int i = 0; i < size - 1 && from[i]; i++)
        to[i] = from[i];
}

/* The first thread to fail writes the report. The others wait for it, since any of them ends the kernel.
 * Returns whether there is a report. */
template <int instance>
static __device__ __noinline__ bool report_assertion(const char *expression, const char *file, unsigned line,
                                                     const char *function) {
    volatile pfat_assert_state &channel = pfat_assert_channel<instance>;
    volatile pfat_assert_report *const report = channel.report;
    if (!report)
        return false;
    if (atomicExch(&pfat_assert_channel<instance>.claimed, 1U) == 0) {
        copy_text(report->expression, expression);
        copy_text(report->file, file);
        copy_text(report->function, function);
        report->line = line;
        report->block[0] = blockIdx.x;
        report->block[1] = blockIdx.y;
        report->block[2] = blockIdx.z;
        report->thread[0] = threadIdx.x;
        report->thread[1] = threadIdx.y;
        report->thread[2] = threadIdx.z;
        __threadfence_system();
        report->complete = 1;
        __threadfence_system();
        channel.written = 1;
    }
    while (!channel.written) {
    }
    return true;
}

} // namespace pfat_detail

#if defined(__NVCC__) || defined(__CUDACC_RTC__)

#if defined(__CUDA_ARCH__) && !defined(NDEBUG)
#ifdef __CUDACC_RTC__
#define __assertfail(expression, file, line, function, unit)                                                 \
    (pfat_detail::report_assertion<0>(expression, file, line, function),                                     \
     __assertfail(expression, file, line, function, unit))
#else
#include <assert.h> /* before the macro, which would garble its declarations */

#pragma nv_exec_check_disable
template <int instance>
static __host__ __device__ __forceinline__ void pfat_assert_fail(const char *expression, const char *file,
                                                                 unsigned line, const char *function) {
    pfat_detail::report_assertion<instance>(expression, file, line, function);
    __assert_fail(expression, file, line, function);
}
#define __assert_fail pfat_assert_fail<0>
#endif
#endif

#else

#if PFAT_TARGET_SPIRV
/* OpenCL cannot end a kernel. */
PFAT_REPLACEABLE void __assertfail(const char *, const char *, unsigned, const char *, size_t) {
    __threadfence();
}
#elif !PFAT_TARGET_AMD
extern "C" __device__ void __assertfail(const char *expression, const char *file, unsigned line,
                                        const char *function, size_t character_size);
#endif

template <int instance = 0>
PFAT_DEVICE_INLINE void __assert_fail(const char *expression, const char *file, unsigned line,
                                      const char *function) {
#if PFAT_TARGET_AMD /* On a trap, HIP ends the process. */
    if (pfat_detail::report_assertion<instance>(expression, file, line, function))
        __builtin_amdgcn_endpgm();
    __builtin_trap();
#else
    if constexpr (!PFAT_TARGET_CPU)
        pfat_detail::report_assertion<instance>(expression, file, line, function);
    __assertfail(expression, file, line, function, 1);
#endif
}

template <int instance = 0>
PFAT_DEVICE_INLINE void __trap([[maybe_unused]] const char *file = __builtin_FILE(),
                               [[maybe_unused]] unsigned line = __builtin_LINE(),
                               [[maybe_unused]] const char *function = __builtin_FUNCTION()) {
#if PFAT_TARGET_NVIDIA
    __builtin_trap();
#else
    __assert_fail<instance>("__trap()", file, line, function);
#endif
}

#endif
#endif
