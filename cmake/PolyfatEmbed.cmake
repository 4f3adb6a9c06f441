# Compiles kernels for many GPUs and packs them into one fatbin. docs/kernels.md is the manual.
#
#   polyfat_embed(<target> NAME <symbol> <contents>)    links it in; "<symbol>.h" declares <symbol>, <symbol>_size
#   polyfat_add_fatbin(<name> [OUTPUT <file>] <contents>)    makes a side file, by default <name>.pfat
#   polyfat_buildable_targets(<variable> [REQUIRE_NVCC] [TARGETS <gpu>...])    keeps what has a compiler here
#
#   <contents>:  [COMPRESS none|fast|default|best] [SKIP_UNAVAILABLE] <inputs> [UNIT <unit> <inputs>]...
#   <inputs>:    [SOURCES <file>...] [IMAGES <file>...] [TARGETS <gpu>...] [DEFINES <name[=value]>...]
#                [INCLUDE_DIRECTORIES <folder>...] [NVCC_OPTIONS <flag>...] [CLANG_OPTIONS <flag>...]
#                [DEPENDS <file or target>...]
#
# Before the first UNIT, each file belongs to the unit named after it, and the settings hold for all units. A
# UNIT's TARGETS replace those; its other settings are added. A unit named again gains more alternatives.

if(CMAKE_VERSION VERSION_LESS 3.21)
    message(FATAL_ERROR "polyfat: compiling kernels needs CMake 3.21 or later, and this is ${CMAKE_VERSION}.")
endif()
cmake_policy(PUSH)
cmake_policy(VERSION 3.21)

include("${CMAKE_CURRENT_LIST_DIR}/PolyfatEmbedCompilers.cmake")

# Native code for common GPUs, then the forms that cover the others and those still to come.
function(_polyfat_default_targets out)
    if(POLYFAT_DEFAULT_TARGETS)
        set(${out} ${POLYFAT_DEFAULT_TARGETS} PARENT_SCOPE)
    else()
        set(${out} sm_75 sm_80 sm_90 sm_100 sm_120 compute_75 gfx90a gfx942 gfx950 gfx1030 gfx1100 gfx1201
            gfx10-3-generic gfx11-generic gfx12-generic spirv64 PARENT_SCOPE)
    endif()
endfunction()

function(polyfat_buildable_targets out)
    cmake_parse_arguments(PARSE_ARGV 1 arg "REQUIRE_NVCC" "" "TARGETS")
    if(arg_UNPARSED_ARGUMENTS)
        message(FATAL_ERROR "polyfat_buildable_targets: put TARGETS before '${arg_UNPARSED_ARGUMENTS}'.")
    endif()
    if(NOT arg_TARGETS AND NOT arg_KEYWORDS_MISSING_VALUES)
        _polyfat_default_targets(arg_TARGETS)
    endif()
    set(buildable "")
    foreach(spelling IN LISTS arg_TARGETS)
        _polyfat_canonical_target(target "${spelling}")
        _polyfat_obstacle(obstacle ${target} ${arg_REQUIRE_NVCC})
        get_property(reported GLOBAL PROPERTY _polyfat_skipped_targets)
        if(NOT obstacle)
            list(APPEND buildable ${target})
        elseif(NOT target IN_LIST reported)
            message(STATUS "polyfat: skipping kernels for ${target}: ${obstacle}")
            set_property(GLOBAL APPEND PROPERTY _polyfat_skipped_targets ${target})
        endif()
    endforeach()
    list(REMOVE_DUPLICATES buildable)
    set(${out} "${buildable}" PARENT_SCOPE)
endfunction()

# The functions from here to _polyfat_add_rules read that function's variables `name`, `folder` and `all_*`.

# The targets for one source: those asked for, which must have a compiler, or else the defaults that have one.
function(_polyfat_targets_for out source)
    set(spellings ${ARGN})
    if(NOT spellings)
        _polyfat_default_targets(spellings)
    endif()
    set(targets "")
    foreach(spelling IN LISTS spellings)
        _polyfat_canonical_target(target "${spelling}")
        list(APPEND targets ${target})
    endforeach()
    list(REMOVE_DUPLICATES targets)
    if(source MATCHES "\\.cl$")
        if(ARGN AND NOT "spirv64" IN_LIST targets)
            message(FATAL_ERROR "polyfat: ${source} is OpenCL C, which compiles only for spirv64. "
                "Add spirv64 to the TARGETS of '${name}'.")
        endif()
        set(targets spirv64)
    endif()

    if(all_SKIP_UNAVAILABLE OR NOT ARGN)
        polyfat_buildable_targets(targets TARGETS ${targets})
        if(NOT targets AND NOT all_SKIP_UNAVAILABLE)
            message(FATAL_ERROR "polyfat: no compiler was found for ${source}. "
                "Install clang-22 and lld-22, or the CUDA toolkit.")
        endif()
    endif()
    foreach(target IN LISTS targets)
        _polyfat_obstacle(obstacle ${target} FALSE)
        if(obstacle)
            message(FATAL_ERROR "polyfat: cannot compile '${name}' for ${target}: ${obstacle}. "
                "To build without it, take it out of TARGETS or add SKIP_UNAVAILABLE.")
        endif()
    endforeach()
    set(${out} "${targets}" PARENT_SCOPE)
endfunction()

# Adds the compile rules of one group of <inputs>, parsed into `group_*`. Appends to the caller's `images`, and
# to its `inputs`, the packer's arguments. With an empty `unit`, each file names its own.
function(_polyfat_add_group unit)
    set(flags ${all_DEFINES} ${group_DEFINES})
    list(TRANSFORM flags PREPEND -D)
    foreach(directory IN LISTS group_INCLUDE_DIRECTORIES all_INCLUDE_DIRECTORIES)
        if(NOT directory MATCHES "^\\$<")
            get_filename_component(directory "${directory}" ABSOLUTE)
        endif()
        list(APPEND flags "-I${directory}")
    endforeach()
    if(NOT group_TARGETS)
        set(group_TARGETS ${all_TARGETS})
    endif()

    foreach(file IN LISTS group_SOURCES group_IMAGES)
        set(file_unit "${unit}")
        if(unit STREQUAL "")
            get_filename_component(file_unit "${file}" NAME_WE)
        endif()
        get_filename_component(path "${file}" ABSOLUTE)
        if(file IN_LIST group_IMAGES)
            list(APPEND inputs --unit "${file_unit}" "${path}")
            list(APPEND images "${path}")
            continue()
        elseif(NOT file MATCHES "\\.(cu|hip|cl)$")
            message(FATAL_ERROR "polyfat: the source ${file} of '${name}' is not a .cu, .hip or .cl file. "
                "Compiled code goes under IMAGES.")
        endif()
        _polyfat_targets_for(targets "${file}" ${group_TARGETS})
        foreach(target IN LISTS targets)
            if("${file_unit}/${target}" IN_LIST compiled)
                message(FATAL_ERROR "polyfat: '${name}' would compile its unit '${file_unit}' twice for ${target}. "
                    "Give ${file} a UNIT of its own.")
            endif()
            list(APPEND compiled "${file_unit}/${target}")
            _polyfat_compile(image "${path}" ${target} "${folder}/${file_unit}" FLAGS ${flags}
                NVCC_OPTIONS ${all_NVCC_OPTIONS} ${group_NVCC_OPTIONS}
                CLANG_OPTIONS ${all_CLANG_OPTIONS} ${group_CLANG_OPTIONS}
                DEPENDS ${all_DEPENDS} ${group_DEPENDS})
            list(APPEND inputs --unit "${file_unit}" "${image}")
            list(APPEND images "${image}")
        endforeach()
    endforeach()
    foreach(result inputs images compiled)
        set(${result} "${${result}}" PARENT_SCOPE)
    endforeach()
endfunction()

# Moves the arguments before the first UNIT out of the list named `from`, and drops that keyword.
function(_polyfat_take_group out from)
    list(FIND ${from} UNIT length)
    list(SUBLIST ${from} 0 ${length} group)
    set(later "")
    if(NOT length EQUAL -1)
        set(later "${${from}}")
        foreach(taken RANGE ${length})
            list(POP_FRONT later)
        endforeach()
        if("${later}" STREQUAL "")
            message(FATAL_ERROR "polyfat: the last UNIT of '${name}' has no name.")
        endif()
    endif()
    set(${out} "${group}" PARENT_SCOPE)
    set(${from} "${later}" PARENT_SCOPE)
endfunction()

function(_polyfat_reject_unparsed)
    if(ARGC GREATER 0)
        message(FATAL_ERROR "polyfat: '${ARGV0}' is not expected there in the arguments for '${name}'. "
            "Check the keyword's spelling, and put options of the whole fatbin before the first UNIT.")
    endif()
endfunction()

# Adds the custom target `name`, which makes the fatbin `output` from <contents>, working in `folder`.
function(_polyfat_add_rules name folder output)
    set(keywords SOURCES IMAGES TARGETS DEFINES INCLUDE_DIRECTORIES NVCC_OPTIONS CLANG_OPTIONS DEPENDS)
    set(rest "${ARGN}")
    foreach(result inputs images compiled)
        set(${result} "")
    endforeach()

    _polyfat_take_group(arguments rest)
    cmake_parse_arguments(all "SKIP_UNAVAILABLE" "COMPRESS" "${keywords}" ${arguments})
    _polyfat_reject_unparsed(${all_UNPARSED_ARGUMENTS})
    if(NOT DEFINED all_COMPRESS)
        set(all_COMPRESS default)
    elseif(NOT all_COMPRESS MATCHES "^(none|fast|default|best)$")
        message(FATAL_ERROR "polyfat: COMPRESS takes none, fast, default or best, not '${all_COMPRESS}'.")
    endif()
    cmake_parse_arguments(group "" "" "${keywords}" SOURCES ${all_SOURCES} IMAGES ${all_IMAGES})
    _polyfat_add_group("")

    while(NOT rest STREQUAL "")
        _polyfat_take_group(arguments rest)
        list(POP_FRONT arguments unit)
        cmake_parse_arguments(group "SKIP_UNAVAILABLE" "COMPRESS" "${keywords}" ${arguments})
        if(NOT unit MATCHES "^[A-Za-z0-9_][A-Za-z0-9_.+-]*$" OR NOT (group_SOURCES OR group_IMAGES))
            message(FATAL_ERROR "polyfat: UNIT '${unit}' of '${name}' needs a plain name, then SOURCES or IMAGES.")
        elseif(group_SKIP_UNAVAILABLE OR DEFINED group_COMPRESS)
            message(FATAL_ERROR "polyfat: in '${name}', put COMPRESS and SKIP_UNAVAILABLE before the first UNIT.")
        endif()
        _polyfat_reject_unparsed(${group_UNPARSED_ARGUMENTS})
        _polyfat_add_group("${unit}")
    endwhile()

    if(NOT images)
        message(FATAL_ERROR "polyfat: '${name}' would be empty. Give it IMAGES, or SOURCES and a compiler for at "
            "least one of its TARGETS (polyfat_buildable_targets tells which have one).")
    endif()
    get_filename_component(output_folder "${output}" DIRECTORY)
    get_filename_component(output_name "${output}" NAME)
    add_custom_command(OUTPUT "${output}"
        COMMAND "${CMAKE_COMMAND}" -E make_directory "${output_folder}"
        COMMAND polyfat::pack --quiet -o "${output}" --compress ${all_COMPRESS} ${inputs}
        DEPENDS ${images} "$<TARGET_FILE:polyfat::pack>"
        COMMENT "Packing ${output_name}"
        VERBATIM)
    add_custom_target(${name} DEPENDS "${output}")
    set_target_properties(${name} PROPERTIES POLYFAT_FILE "${output}" POLYFAT_IMAGES "${images}")
endfunction()

function(polyfat_add_fatbin name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "OUTPUT" "")
    if(NOT arg_OUTPUT)
        set(arg_OUTPUT "${name}.pfat")
    endif()
    get_filename_component(output "${arg_OUTPUT}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
    _polyfat_add_rules(${name} "${CMAKE_CURRENT_BINARY_DIR}/${name}.images" "${output}" ${arg_UNPARSED_ARGUMENTS})
    set_target_properties(${name} PROPERTIES EXCLUDE_FROM_ALL FALSE)
endfunction()

# Writes the header that declares `symbol`, and the source that defines it by having the assembler read `fatbin`.
function(_polyfat_write_stub header source symbol fatbin)
    file(CONFIGURE OUTPUT "${header}" @ONLY CONTENT [[
/* Made by polyfat_embed(). */
#pragma once
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif
extern __attribute__((visibility("hidden"))) const unsigned char @symbol@[];
extern __attribute__((visibility("hidden"))) const size_t @symbol@_size;
#ifdef __cplusplus
}
#endif
]])
    # Escaped once for the assembler and once for C.
    foreach(reader assembler compiler)
        string(REGEX REPLACE "([\"\\])" "\\\\\\1" fatbin "${fatbin}")
    endforeach()
    file(CONFIGURE OUTPUT "${source}" @ONLY CONTENT [[
/* Made by polyfat_embed(). */
__asm__(".globl @symbol@, @symbol@_size\n"
        ".hidden @symbol@, @symbol@_size\n"
        ".type @symbol@, %object\n"
        ".type @symbol@_size, %object\n"
        ".pushsection .polyfat.@symbol@, \"a\"\n" /* where `polyfat list` looks, so it holds nothing else */
        ".balign 64\n"
        "@symbol@: .incbin \"@fatbin@\"\n"
        ".L@symbol@_end: .size @symbol@, . - @symbol@\n"
        ".popsection\n"
        ".pushsection .rodata\n"
        ".balign 8\n"
        "@symbol@_size: .dc.a .L@symbol@_end - @symbol@\n"
        ".size @symbol@_size, . - @symbol@_size\n"
        ".popsection");
]])
endfunction()

function(polyfat_embed target)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "NAME" "")
    if(NOT TARGET "${target}")
        message(FATAL_ERROR "polyfat_embed: '${target}' is not a target. Call add_executable or add_library first.")
    elseif(NOT "${arg_NAME}" MATCHES "^[A-Za-z_][A-Za-z0-9_]*$")
        message(FATAL_ERROR "polyfat_embed: NAME must be a C identifier, as in NAME kernels, not '${arg_NAME}'.")
    endif()
    set(name "${target}_${arg_NAME}_fatbin")
    set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}.images")
    set(fatbin "${folder}/${arg_NAME}.pfat")
    _polyfat_add_rules(${name} "${folder}" "${fatbin}" ${arg_UNPARSED_ARGUMENTS})

    if(CMAKE_C_COMPILER_LOADED)
        set(stub "${folder}/${arg_NAME}.c")
    else()
        set(stub "${folder}/${arg_NAME}.cpp")
    endif()
    _polyfat_write_stub("${folder}/include/${arg_NAME}.h" "${stub}" ${arg_NAME} "${fatbin}")
    target_sources(${target} PRIVATE "${stub}")
    target_include_directories(${target} PRIVATE "${folder}/include")
    # Link-time optimisation does not see symbols that are defined in assembly.
    set_source_files_properties("${stub}" TARGET_DIRECTORY ${target} PROPERTIES
        OBJECT_DEPENDS "${fatbin}" COMPILE_OPTIONS "-fno-lto;-w"
        SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON SKIP_LINTING ON)
    add_dependencies(${target} ${name})
endfunction()

cmake_policy(POP)
