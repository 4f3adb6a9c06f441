/* The primitives of portable SPIR-V. Include polyfat/kernel.h, not this file.
 *
 * LLVM turns calls to OpenCL C's built-in functions into SPIR-V instructions. It knows them by their mangled
 * names, so labels let us declare them without taking those names from the user. */
#ifndef POLYFAT_KERNEL_SPIRV_H
#define POLYFAT_KERNEL_SPIRV_H

namespace pfat_detail {
namespace opencl {

typedef unsigned ballot_bits __attribute__((ext_vector_type(4)));
enum scope : int {
    everywhere = 0,
    device = 1,
    workgroup = 2,
    subgroup = 3
};
constexpr int order_shared_and_global =
    0x8 /* AcquireRelease */ | 0x100 /* Workgroup */ | 0x200 /* CrossWorkgroup */;

__device__ __attribute__((const)) size_t local_id(unsigned axis) __asm("_Z12get_local_idj");
__device__ __attribute__((const)) size_t group_id(unsigned axis) __asm("_Z12get_group_idj");
__device__ __attribute__((const)) size_t local_size(unsigned axis) __asm("_Z14get_local_sizej");
__device__ __attribute__((const)) size_t group_count(unsigned axis) __asm("_Z14get_num_groupsj");
__device__ __attribute__((const)) unsigned subgroup_size() __asm("_Z22get_max_sub_group_sizev");
__device__ __attribute__((const)) unsigned subgroup_lane() __asm("_Z22get_sub_group_local_idv");
__device__ int shuffle(int value, unsigned lane) __asm("_Z17sub_group_shuffleij");
__device__ ballot_bits ballot(int predicate) __asm("_Z16sub_group_balloti");
__device__ void barrier(scope waits, scope sees, int semantics) __asm("_Z22__spirv_ControlBarrieriii");
__device__ void fence(scope sees, int semantics) __asm("_Z21__spirv_MemoryBarrierii");

} // namespace opencl

PFAT_DEVICE_INLINE unsigned thread_index(int axis) {
    return (unsigned)opencl::local_id((unsigned)axis);
}

PFAT_DEVICE_INLINE unsigned block_index(int axis) {
    return (unsigned)opencl::group_id((unsigned)axis);
}

PFAT_DEVICE_INLINE unsigned block_size(int axis) {
    return (unsigned)opencl::local_size((unsigned)axis);
}

PFAT_DEVICE_INLINE unsigned grid_size(int axis) {
    return (unsigned)opencl::group_count((unsigned)axis);
}

PFAT_DEVICE_INLINE int warp_size() {
    return (int)opencl::subgroup_size();
}

PFAT_DEVICE_INLINE int lane_id() {
    return (int)opencl::subgroup_lane();
}

/* PoCL's votes have bits for lanes that a block's last warp lacks. */
PFAT_DEVICE_INLINE uint64_t votes(bool predicate) {
    const unsigned rank =
        (thread_index(2) * block_size(1) + thread_index(1)) * block_size(0) + thread_index(0);
    const unsigned lanes = block_size(0) * block_size(1) * block_size(2) - (rank - opencl::subgroup_lane());
    const opencl::ballot_bits bits = opencl::ballot(predicate);
    return ((uint64_t)bits.y << 32 | bits.x) & (lanes < 64 ? (1ULL << lanes) - 1 : ~0ULL);
}

__device__ __attribute__((const)) float fast_exp2(float) __asm("_Z11native_exp2f");
__device__ __attribute__((const)) float fast_log2(float) __asm("_Z11native_log2f");
__device__ __attribute__((const)) float fast_sin(float) __asm("_Z10native_sinf");
__device__ __attribute__((const)) float fast_cos(float) __asm("_Z10native_cosf");
__device__ __attribute__((const)) float fast_rsqrt(float) __asm("_Z12native_rsqrtf");
__device__ __attribute__((const)) float fast_divide(float, float) __asm("_Z13native_divideff");

} // namespace pfat_detail

PFAT_DEVICE_INLINE void __syncthreads() {
    using namespace pfat_detail::opencl;
    barrier(workgroup, workgroup, order_shared_and_global);
}

/* LLVM's own fence instruction would come out naming no memory, and so would order nothing. */
PFAT_DEVICE_INLINE void __threadfence_block() {
    using namespace pfat_detail::opencl;
    fence(workgroup, order_shared_and_global);
}

PFAT_DEVICE_INLINE void __threadfence() {
    using namespace pfat_detail::opencl;
    fence(device, order_shared_and_global);
}

PFAT_INTRINSIC void __threadfence_system() {
    using namespace pfat_detail::opencl;
    fence(everywhere, order_shared_and_global);
}

#include "counting_barrier.h"

/* What SPIR-V cannot say exactly stays a function with a known name. An OpenCL driver runs its body, and
 * polyfat-lower replaces the body where the device has a better one. */
#define PFAT_REPLACEABLE extern "C" inline __device__ __attribute__((noinline))

PFAT_REPLACEABLE int __pfat_shuffle(unsigned, int value, int lane) {
    return pfat_detail::opencl::shuffle(value, (unsigned)lane);
}

PFAT_REPLACEABLE unsigned __pfat_ballot(unsigned mask, int predicate) {
    return (unsigned)pfat_detail::votes(predicate) & mask;
}

PFAT_REPLACEABLE unsigned __pfat_active_mask() {
    return (unsigned)pfat_detail::votes(true);
}

PFAT_REPLACEABLE void __pfat_warp_barrier(unsigned) {
    using namespace pfat_detail::opencl;
    barrier(subgroup, subgroup, order_shared_and_global);
}

PFAT_REPLACEABLE int __pfat_barrier_count(int predicate) {
    return pfat_detail::count_in_shared_memory(predicate);
}

PFAT_REPLACEABLE void __pfat_yield() {
    __threadfence_block();
}

/* OpenCL has neither, so only polyfat-lower defines these. */
extern "C" __device__ void __pfat_grid_barrier();
extern "C" __device__ unsigned long long __pfat_clock();

#include "lowered.h"

#ifndef PFAT_CUDA_DIALECT /* The portable dialect ignores masks, so OpenCL's own functions serve. */
namespace pfat_detail {

PFAT_DEVICE_INLINE int read_lane(lane_mask, int value, int lane) {
    return opencl::shuffle(value, (unsigned)lane);
}

PFAT_DEVICE_INLINE lane_mask ballot(lane_mask, bool predicate) {
    return votes(predicate);
}

PFAT_DEVICE_INLINE void warp_barrier(lane_mask) {
    opencl::barrier(opencl::subgroup, opencl::subgroup, opencl::order_shared_and_global);
}

} // namespace pfat_detail
#endif

#endif
