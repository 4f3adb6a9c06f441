# Which compiler builds which target, and with what command. Included by PolyfatEmbed.cmake.

find_program(POLYFAT_NVCC nvcc
    HINTS ${CUDAToolkit_ROOT} ENV CUDA_PATH ENV CUDA_HOME
    PATHS /usr/local/cuda /opt/cuda
    PATH_SUFFIXES bin
    DOC "nvcc, for NVIDIA targets; OFF to do without")
find_program(POLYFAT_CLANG NAMES clang-22 clang-23 clang
    DOC "clang 22 or later, for AMD and SPIR-V targets, and for PTX where there is no nvcc; OFF to do without")

# Sets `out` to what a command prints, or to nothing if it fails. Each command runs once per configure.
function(_polyfat_ask out)
    string(MD5 key "${ARGN}")
    get_property(asked GLOBAL PROPERTY _polyfat_answer_${key} SET)
    if(NOT asked)
        execute_process(COMMAND ${ARGN} RESULT_VARIABLE failed OUTPUT_VARIABLE answer ERROR_VARIABLE answer
            OUTPUT_STRIP_TRAILING_WHITESPACE)
        if(failed)
            set(answer "")
        endif()
        set_property(GLOBAL PROPERTY _polyfat_answer_${key} "${answer}")
    endif()
    get_property(answer GLOBAL PROPERTY _polyfat_answer_${key})
    set(${out} "${answer}" PARENT_SCOPE)
endfunction()

# Turns the usual spellings (SM_90, 9.0, 90a, and CMake's 80-real and 80-virtual) into the canonical one.
function(_polyfat_canonical_target out spelling)
    string(TOLOWER "${spelling}" target)
    if(target MATCHES "^(sm_?)?([0-9]+)\\.?([0-9][af]?)(-real)?$")
        set(target "sm_${CMAKE_MATCH_2}${CMAKE_MATCH_3}")
    elseif(target MATCHES "^([0-9]+[af]?)-virtual$")
        set(target "compute_${CMAKE_MATCH_1}")
    endif()
    if(NOT target MATCHES
       "^((sm|compute)_[0-9]+[af]?|gfx[0-9][0-9a-z-]*(:(xnack|sramecc)[+-])*|amdgcnspirv|spirv64)$")
        message(FATAL_ERROR "polyfat: '${spelling}' is not a target. "
            "Targets look like sm_90a, compute_80, gfx942, gfx90a:xnack-, gfx11-generic, amdgcnspirv or spirv64.")
    endif()
    set(${out} "${target}" PARENT_SCOPE)
endfunction()

# Each of the next three sets `out` to the reason why the target cannot be built, or to nothing if it can.

function(_polyfat_nvcc_obstacle out target)
    set(obstacle "")
    if(NOT POLYFAT_NVCC)
        set(obstacle "nvcc was not found (install the CUDA toolkit, or set POLYFAT_NVCC)")
    else()
        _polyfat_ask(known "${POLYFAT_NVCC}" --list-gpu-code)
        string(REGEX MATCH "_[0-9]+" number "${target}")
        if(NOT known)
            set(obstacle "${POLYFAT_NVCC} does not run (set POLYFAT_NVCC)")
        elseif(NOT "${known}\n" MATCHES "sm${number}\n")
            set(obstacle "${POLYFAT_NVCC} does not know it (set POLYFAT_NVCC to a version that does)")
        endif()
    endif()
    set(${out} "${obstacle}" PARENT_SCOPE)
endfunction()

function(_polyfat_clang_obstacle out target)
    set(remedy "(install clang-22, or set POLYFAT_CLANG)")
    if(NOT POLYFAT_CLANG)
        set(${out} "clang was not found ${remedy}" PARENT_SCOPE)
        return()
    endif()
    _polyfat_ask(version "${POLYFAT_CLANG}" -dumpversion)
    if(NOT version VERSION_GREATER_EQUAL 22)
        set(${out} "${POLYFAT_CLANG} is not clang 22 or later ${remedy}" PARENT_SCOPE)
        return()
    endif()

    if(target MATCHES "^gfx[^:]+")
        set(wanted "${CMAKE_MATCH_0}")
        _polyfat_ask(known "${POLYFAT_CLANG}" --target=amdgcn-amd-amdhsa -nogpulib --print-supported-cpus)
    elseif(target MATCHES "^compute_(.+)")
        set(wanted "sm_${CMAKE_MATCH_1}")
        _polyfat_ask(known "${POLYFAT_CLANG}" --target=nvptx64-nvidia-cuda --print-supported-cpus)
    else()
        set(wanted spirv64)
        _polyfat_ask(known "${POLYFAT_CLANG}" --print-targets)
    endif()

    set(obstacle "")
    if(NOT known MATCHES "[ \t]${wanted}[ \n]")
        set(obstacle "${POLYFAT_CLANG} does not know it (check the name, or set POLYFAT_CLANG)")
    elseif(target MATCHES "^gfx")
        _polyfat_ask(linker "${POLYFAT_CLANG}" -print-prog-name=lld)
        if(NOT EXISTS "${linker}")
            set(obstacle "${POLYFAT_CLANG} has no lld to link it (install lld-22)")
        endif()
    endif()
    set(${out} "${obstacle}" PARENT_SCOPE)
endfunction()

function(_polyfat_obstacle out target require_nvcc)
    if(target MATCHES "^sm_" OR (target MATCHES "^compute_" AND (POLYFAT_NVCC OR require_nvcc)))
        _polyfat_nvcc_obstacle(obstacle ${target})
    else()
        _polyfat_clang_obstacle(obstacle ${target})
        if(obstacle AND target MATCHES "^compute_")
            set(obstacle "nvcc was not found, and ${obstacle}")
        endif()
    endif()
    set(${out} "${obstacle}" PARENT_SCOPE)
endfunction()

# The oldest PTX version that knows the target, so that the oldest drivers take the image.
function(_polyfat_ptx_version out target)
    set(version 90)
    foreach(entry "[5-7][0-9]=65" "80=70" "86=71" "87=74" "89|90=78" "90a=80" "10[01]a?=86" "120a?=87"
                  "(10[013]|12[01])[af]?=88")
        string(REPLACE "=" ";" entry "${entry}")
        list(GET entry 0 pattern)
        if(target MATCHES "^compute_(${pattern})$")
            list(GET entry 1 version)
            break()
        endif()
    endforeach()
    set(${out} ${version} PARENT_SCOPE)
endfunction()

function(_polyfat_kernel_include_flags out)
    get_filename_component(folders "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../include" ABSOLUTE)
    if(NOT EXISTS "${folders}/polyfat/kernel.h") # installed
        set(folders "$<JOIN:$<TARGET_PROPERTY:polyfat::polyfat,INTERFACE_INCLUDE_DIRECTORIES>,$<SEMICOLON>-I>")
    endif()
    set(${out} "-I${folders}" PARENT_SCOPE)
endfunction()

# A launcher for C is borrowed only if it is ccache: others may not understand device compilers.
function(_polyfat_launcher out)
    set(launcher "")
    if(DEFINED POLYFAT_KERNEL_COMPILER_LAUNCHER)
        set(launcher "${POLYFAT_KERNEL_COMPILER_LAUNCHER}")
    elseif(CMAKE_C_COMPILER_LAUNCHER MATCHES "(^|/)ccache$")
        set(launcher "${CMAKE_C_COMPILER_LAUNCHER}")
    endif()
    set(${out} "${launcher}" PARENT_SCOPE)
endfunction()

# What clang needs to turn a .cu file into code for the target (for spirv64, into LLVM bitcode).
# It reads `spirv_safe` from _polyfat_compile.
function(_polyfat_clang_flags out target)
    # A compilation unit's ID is a hash of its path, which would make images differ between build folders.
    set(flags -std=c++17 -O3 --offload-device-only -nogpulib -nogpuinc -fuse-cuid=none -include polyfat/kernel.h)
    if(target MATCHES "^compute_(.+)")
        set(arch sm_${CMAKE_MATCH_1})
        _polyfat_ptx_version(version ${target})
        # With no toolkit in sight, clang asks for no PTX version but ours.
        list(APPEND flags -x cuda --offload-arch=${arch} --cuda-path=/nonexistent --cuda-feature=+ptx${version}
            -ffp-contract=fast-honor-pragmas -S)
    elseif(target STREQUAL "spirv64")
        list(APPEND flags -x hip --offload=spirv64 ${spirv_safe} -emit-llvm -c)
    else()
        list(APPEND flags -x hip --offload-arch=${target} --no-gpu-bundle-output -c)
        if(target STREQUAL "amdgcnspirv")
            list(APPEND flags -use-spirv-backend)
        elseif(target MATCHES "-generic") # needs version 6, which ROCm before 6.3 refuses
            list(APPEND flags -mcode-object-version=6)
        else()
            list(APPEND flags -mcode-object-version=5)
        endif()
    endif()
    set(${out} ${flags} PARENT_SCOPE)
endfunction()

# Adds the rule that compiles `source` for `target`, and sets `out` to the image, named after `stem`.
function(_polyfat_compile out source target stem)
    cmake_parse_arguments(PARSE_ARGV 4 arg "" "" "FLAGS;NVCC_OPTIONS;CLANG_OPTIONS;DEPENDS")
    if(target MATCHES "^sm_")
        set(extension cubin)
    elseif(target MATCHES "^compute_")
        set(extension ptx)
    elseif(target MATCHES "^gfx")
        set(extension hsaco)
    else()
        set(extension spv)
    endif()
    string(REPLACE ":" "_" file_target "${target}") # Make cannot have a colon in a name
    set(image "${stem}.${file_target}.${extension}")
    if(_polyfat_images_from) # a sanitizer build of polyfat itself, whose device code would be no different
        file(RELATIVE_PATH image "${CMAKE_BINARY_DIR}" "${image}")
        set(${out} "${_polyfat_images_from}/${image}" PARENT_SCOPE)
        get_filename_component(folder "${stem}" DIRECTORY)
        file(MAKE_DIRECTORY "${folder}")
        return()
    endif()

    _polyfat_kernel_include_flags(include_flags)
    _polyfat_launcher(launcher)
    string(REGEX REPLACE "([ #])" "\\\\\\1" rule "${image}") # as the depfile must spell it
    set(depfile_flags -MD -MF "${image}.d" -MT "${rule}")
    set(spirv_triple --target=spirv64v1.3-unknown-unknown) # the first version with shuffles
    # Vectorising, and replacing a loop by its closed form, make types and intrinsics that SPIR-V lacks.
    set(spirv_safe -fno-vectorize -fno-slp-vectorize -mllvm -replexitval=never)
    set(compiler "${POLYFAT_CLANG}")
    set(compiled "${image}")
    set(later_steps "")
    if(target MATCHES "^(sm|compute)_" AND POLYFAT_NVCC)
        set(compiler "${POLYFAT_NVCC}")
        # -c changes nothing for nvcc, but tells ccache that this is no link.
        set(flags -x cu -std=c++17 -arch=${target} -c --${extension} -include polyfat/kernel.h ${arg_NVCC_OPTIONS})
    elseif(source MATCHES "\\.cl$")
        set(flags -x cl -cl-std=CL3.0 ${spirv_triple} -O2 ${spirv_safe} -c ${arg_CLANG_OPTIONS})
    else()
        _polyfat_clang_flags(flags ${target})
        list(APPEND flags ${arg_CLANG_OPTIONS})
        # clang ignores -MD for HIP device code. Its front end can still be asked, but behind a launcher's back.
        set(depfile_flags "")
        set(later_steps COMMAND "${compiler}" "${include_flags}" ${arg_FLAGS} ${flags} -w -E "${source}" -o /dev/null
            "-Xclang=-dependency-file" "-Xclang=${image}.d" "-Xclang=-MT" "-Xclang=${rule}" "-Xclang=-sys-header-deps")
        if(target STREQUAL "spirv64") # in one step, clang would want chipStar's tools
            set(compiled "${image}.bc")
            list(APPEND later_steps COMMAND "${compiler}" ${spirv_triple} -Wno-override-module
                -fno-crash-diagnostics -c "${compiled}" -o "${image}")
        endif()
    endif()

    get_filename_component(folder "${stem}" DIRECTORY)
    get_filename_component(unit "${stem}" NAME)
    add_custom_command(OUTPUT "${image}"
        COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}"
        COMMAND ${launcher} "${compiler}" "${include_flags}" ${arg_FLAGS} ${flags} ${depfile_flags}
            "${source}" -o "${compiled}"
        ${later_steps}
        DEPENDS "${source}" "${compiler}" ${arg_DEPENDS}
        DEPFILE "${image}.d"
        COMMENT "Compiling ${unit} for ${target}"
        COMMAND_EXPAND_LISTS VERBATIM)
    set(${out} "${image}" PARENT_SCOPE)
endfunction()
