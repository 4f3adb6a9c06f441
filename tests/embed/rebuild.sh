#!/usr/bin/env bash
# What polyfat_embed() puts in a program, and what it rebuilds after each kind of change.
# shellcheck source=tests/embed/common.sh
source "$(dirname "$0")/common.sh"

mkdir "$project/my headers"
echo '#include "name.h"' >"$project/my headers/outer.h"
cat >"$project/tracked.cu" <<'END'
#include "outer.h"
extern "C" __global__ void KERNEL(int *x) { x[threadIdx.x] = 1; }
END
cat >"$project/opencl.cl" <<'END'
#include "outer.h"
kernel void KERNEL(global int *x) { x[get_global_id(0)] = 1; }
END
echo 'extern "C" __global__ void VARIANT(int *x) { *x = SHARED; }' >"$project/template.cu"
cat >"$project/main.c" <<'END'
#include "kernels.h"
#include <stdio.h>
int main(void) { return fwrite(kernels, 1, kernels_size, stdout) != kernels_size; }
END
# shellcheck disable=SC2016 # the variable is CMake's
write_project C '
add_executable(app main.c)
set_target_properties(app PROPERTIES ENABLE_EXPORTS ON INTERPROCEDURAL_OPTIMIZATION ON)
polyfat_embed(app NAME kernels SOURCES tracked.cu opencl.cl IMAGES prebuilt.ptx COMPRESS none
    TARGETS compute_80 gfx90a:xnack- spirv64 INCLUDE_DIRECTORIES "my headers" DEFINES SHARED=3
    UNIT one SOURCES template.cu TARGETS GFX11-generic DEFINES VARIANT=${VARIANT}
    UNIT two SOURCES template.cu TARGETS amdgcnspirv DEFINES VARIANT=variant_two)
polyfat_add_fatbin(side OUTPUT out/side.pfat IMAGES prebuilt.ptx)'

# Usage: expect_rebuild WHY COUNT. That many images are compiled, and the program then holds the fatbin.
expect_rebuild() {
    run_build || fail_log "the build, $1"
    local compiled
    compiled=$(grep -c 'Compiling .* for ' "$log" || true)
    ((compiled == $2)) || fail_log "$compiled images were compiled, not $2, $1"
    "$build/app" >"$scratch/embedded"
    cmp "$scratch/embedded" "$build/app_kernels_fatbin.images/kernels.pfat" || fail_log "a stale fatbin, $1"
}

embedded_has() {
    grep -qa "$1" "$scratch/embedded"
}

# File times may be as coarse as a tick of the kernel's clock.
pause() {
    sleep 0.05
}

check_generator() {
    rm -rf "$build"
    echo '#define KERNEL first_name' >"$project/my headers/name.h"
    printf '.version 7.0\n.target sm_80\n.address_size 64\n.visible .entry prebuilt_kernel() { ret; }\n' \
        >"$project/prebuilt.ptx"
    configure -G "$1" -DVARIANT=variant_one || fail_log "configuring"
    expect_rebuild "at first" 6
    for name in first_name variant_one variant_two prebuilt_kernel gfx90a:xnack- gfx11-generic amdgcnspirv; do
        embedded_has $name || fail_log "$name was not embedded"
    done
    grep -qa prebuilt_kernel "$build/out/side.pfat" || fail_log "the side file was not made"
    [[ $(nm -D "$build/app") != *kernels* ]] || fail_log "the fatbin's symbols are exported"
    expect_output prebuilt "$build_dir/bin/polyfat" list "$build/app"

    expect_rebuild "with nothing changed" 0
    ! log_has Packing || fail_log "it packed again with nothing changed"

    pause
    echo '#define KERNEL second_name' >"$project/my headers/name.h"
    expect_rebuild "after a nested header changed" 4
    embedded_has second_name || fail_log "the header's change is missing"
    ! embedded_has first_name || fail_log "an image is stale"

    pause
    configure -DVARIANT=variant_three || fail_log "configuring again"
    expect_rebuild "after one unit's definitions changed" 1
    embedded_has variant_three || fail_log "the definition's change is missing"

    pause
    sed -i s/prebuilt_kernel/replaced_kernel/ "$project/prebuilt.ptx"
    expect_rebuild "after a prebuilt image changed" 0
    embedded_has replaced_kernel || fail_log "the prebuilt image is stale"

    pause
    touch "$scratch/pack"
    expect_rebuild "after the packer changed" 0
    expect_log "Packing kernels.pfat"
}

check_generator Ninja
command -v make >/dev/null || skip "Ninja passed, but make was not found"
check_generator "Unix Makefiles"
