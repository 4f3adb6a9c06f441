#!/usr/bin/env bash
# Which sources each dialect takes, and what it says of the others.
# shellcheck source=tests/dialect/common.sh
source "$(dirname "$0")/common.sh"

cpu=$(uname -m)

# Usage: refused FEATURE TARGETS SOURCE    The feature is on the source's second line.
refused() {
    printf '__global__ void child() {}\n%s\n' "$3" >k.cu
    for target in $2; do
        ! build_for "$target" || fail_log "$target took: $3"
        expect_log "$1"
        expect_log "k.cu:2"
    done
}

accepted() {
    build_for "$@" || fail_log "building for $*:"$'\n'"$(cat k.cu)"
}

refused "inline PTX" "gfx942 spirv64 $cpu" '__global__ void k(int *x) { asm("mov.u32 %0, %%laneid;" : "=r"(*x)); }'
accepted compute_75
refused "inline PTX" "gfx1100 spirv64 $cpu" '__global__ void k(float *x) { asm("tanh.approx.f32 %0, %0;" : "+f"(*x)); }'
refused "textures" "gfx942 compute_75" '__global__ void k(float *x, cudaTextureObject_t t) { *x = tex2D<float>(t, 0, 0); }'
refused "wmma" gfx942 '#include <mma.h>'
refused "cuRAND" gfx942 '#include <curand_kernel.h>'
refused "Thrust" gfx942 '#include <thrust/sort.h>'
refused "CUB" gfx942 '#include <cub/cub.cuh>'
refused "clusters" gfx942 '__global__ void __cluster_dims__(2) k() {}'
refused "dynamic parallelism" "gfx942 spirv64 compute_75 $cpu" '__global__ void k() { child<<<1, 1>>>(); }'
refused "malloc" "gfx942 spirv64" '__global__ void k(void **x) { *x = malloc(4); }'
refused "128 bit" spirv64 '__global__ void k(long *x) { *x = (__int128)x[1] * x[2] % x[3]; }'
refused "must be a literal" spirv64 '__global__ void k(const char *format) { printf(format, 1); }'

# libclc stands in for a vendor's library.
echo '__global__ void k(float *x) { *x = sinf(*x); }' >k.cu
for target in gfx942 compute_75; do
    ! POLYFAT_ROCM_BITCODE_DIR=OFF POLYFAT_LIBDEVICE=OFF POLYFAT_LIBCLC_DIR=OFF build_for $target ||
        fail "a sine was built for $target with no library"
    expect_log "no math library was found"
    POLYFAT_ROCM_BITCODE_DIR=OFF POLYFAT_LIBDEVICE=OFF accepted $target
done
! grep -q '\.extern' image || fail "the PTX imports a function"

# A toolkit's headers lose, even from a folder that the program names.
mkdir toolkit
echo '#error the wrong one' | tee toolkit/cuda_runtime.h >toolkit/cuda_fp16.h
cat >k.cu <<'END'
#include <cuda_runtime.h>
#include <cuda_fp16.h>
static_assert(__CUDA_ARCH__ == LEVEL && warpSize == 32);
__device__ int missing(int x) { if (x) return x; }
__global__ void k(int *x) { register int2 pair = {threadIdx.x, missing(*x)}; asm volatile("" ::: "memory"); *x = pair.x; }
END
for target in gfx942 spirv64 "$cpu"; do
    accepted "$target" -I toolkit -D LEVEL=750
done
accepted gfx1100 -D PFAT_CUDA_ARCH=860 -D LEVEL=860
accepted compute_80 -D PFAT_CUDA_ARCH=860 -D LEVEL=800

# The portable dialect has the same functions, keeps CUDA's macros to NVIDIA, and lets a program keep its own
# versions of CUDA's functions.
cat >k.cu <<'END'
#if defined(__CUDACC__) || defined(__CUDA_ARCH__)
#error this is not NVIDIA
#endif
#include <algorithm>
#include <assert.h>
#include <cooperative_groups/reduce.h>
#include <cuda_bf16.h>
#include <cuda_runtime.h>
static_assert(sizeof(__ballot_sync(0, 0)) == 8);
__device__ unsigned __brev(unsigned x) { return x; }
__device__ float erfcf(float x) { return x; }
__global__ void k(double *x, size_t n) {
    extern __shared__ half tile[];
    namespace cg = cooperative_groups;
    assert(n > 0);
    printf("%f\n", cg::reduce(cg::tiled_partition<16>(cg::this_thread_block()), *x, cg::plus<double>()));
    *x = sin(*x) + __brev(min(n, 1)) + erfcf(tile[0]);
}
END
for target in gfx942 gfx11-generic spirv64 "$cpu"; do
    accepted "$target" --dialect portable
done
