#!/usr/bin/env bash
# Mistakes and missing compilers: what PolyfatEmbed.cmake and polyfat/kernel.h say about them.
# shellcheck source=tests/embed/common.sh
source "$(dirname "$0")/common.sh"

echo 'extern "C" __global__ void k(int *x) { *x = 1; }' >"$project/k.cu"
echo 'kernel void k(global int *x) { *x = 1; }' >"$project/k.cl"

# Usage: refused CALL MESSAGE [CMAKE OPTION]...
refused() {
    write_project NONE "add_custom_target(app)"$'\n'"$1"
    ! configure "${@:3}" || fail_log "this was accepted: $1"
    expect_log "$2"
}

refused 'polyfat_embed(nothing NAME k SOURCES k.cu)' "'nothing' is not a target"
refused 'polyfat_embed(app SOURCES k.cu)' "NAME must be a C identifier"
refused 'polyfat_embed(app NAME my-kernels SOURCES k.cu)' "not 'my-kernels'"
refused 'polyfat_add_fatbin(f)' "'f' would be empty"
refused 'polyfat_add_fatbin(f SOURCE k.cu)' "'SOURCE' is not expected"
refused 'polyfat_add_fatbin(f SOURCES k.cubin)' "Compiled code goes under IMAGES"
refused 'polyfat_add_fatbin(f SOURCES k.cu COMPRESS most)' "not 'most'"
refused 'polyfat_add_fatbin(f SOURCES k.cu TARGETS hopper)' "'hopper' is not a target"
refused 'polyfat_add_fatbin(f SOURCES k.cu TARGETS gfx999)' "does not know it"
refused 'polyfat_add_fatbin(f SOURCES k.cl TARGETS gfx942)' "compiles only for spirv64"
refused 'polyfat_add_fatbin(f SOURCES k.cu k.cl TARGETS spirv64)' "unit 'k' twice for spirv64"
refused 'polyfat_add_fatbin(f SOURCES k.cu UNIT)' "has no name"
refused 'polyfat_add_fatbin(f UNIT SOURCES k.cu)' "needs a plain name"
refused 'polyfat_add_fatbin(f UNIT u SOURCES k.cu SKIP_UNAVAILABLE)' "before the first UNIT"

refused 'polyfat_add_fatbin(f SOURCES k.cu TARGETS 9.0)' "for sm_90: nvcc was not found" -DPOLYFAT_NVCC=OFF
refused 'polyfat_add_fatbin(f SOURCES k.cu TARGETS sm_90)' "does not run" -DPOLYFAT_NVCC="$scratch/absent"
refused 'polyfat_add_fatbin(f SOURCES k.cu TARGETS gfx942)' "install clang-22" -DPOLYFAT_CLANG=OFF
refused 'polyfat_add_fatbin(f SOURCES k.cu)' "no compiler was found" -DPOLYFAT_CLANG=OFF -DPOLYFAT_NVCC=OFF
printf '#!/bin/sh\necho 14.0.6\n' >"$scratch/old-clang"
chmod +x "$scratch/old-clang"
refused 'polyfat_add_fatbin(f SOURCES k.cu TARGETS spirv64)' "not clang 22 or later" -DPOLYFAT_CLANG="$scratch/old-clang"

# Like any other setting, LINK before the first UNIT holds for the later units.
echo 'extern "C" __global__ void other(int *x) { *x = 2; }' >"$project/other.cu"
refused 'polyfat_add_fatbin(f TARGETS gfx942 UNIT u SOURCES k.cu other.cu)' "unit 'u' twice for gfx942"
write_project NONE 'polyfat_add_fatbin(f TARGETS gfx942 LINK UNIT u SOURCES k.cu other.cu)'
configure || fail_log "LINK before the first UNIT"
run_build || fail_log "linking a unit's sources"
expect_output other "$build_dir/bin/polyfat" kernels "$build/f.pfat"

# Without nvcc the default targets still cover NVIDIA, through clang's PTX.
write_project NONE 'polyfat_add_fatbin(f SOURCES k.cu)'
configure -DPOLYFAT_NVCC=OFF || fail_log "the default targets without nvcc"
expect_log "skipping kernels for sm_90: nvcc was not found"
run_build || fail_log "building the default targets"
for target in compute_75 gfx942 gfx12-generic spirv64; do
    grep -qa $target "$build/f.pfat" || fail_log "the default targets lack $target"
done

# Usage: compile TARGET BODY
compile() {
    printf '#include <math.h>\nextern "C" __global__ void k(double *x) { %s }\n' "$2" >"$project/$1.cu"
    write_project NONE "polyfat_add_fatbin(f SOURCES $1.cu TARGETS $1)"
    configure || fail_log "configuring for $1"
    run_build
}

# This project has no polyfat-lower, so clang writes its SPIR-V.
dynamic='extern __shared__ double s[]; s[threadIdx.x] = *x; __syncthreads(); *x = s[1];'
compile gfx942 "$dynamic" || fail_log "extern __shared__ for AMD"
! compile spirv64 "$dynamic" || fail_log "extern __shared__ was accepted for SPIR-V"
expect_log "cannot be declared both 'extern' and"

compile spirv64 'long long s = 0, n = *x; for (long long j = 0; j < n; j++) s += j; *x = s;' ||
    fail_log "a sum whose closed form takes 65 bits"

compile spirv64 '*x = sin(*x);' || fail_log "a double sine for SPIR-V"
compile gfx1100 '*x = sin(*x);' || fail_log "a double sine for AMD"
