# Rules that run `polyfat build` for each image, and pack the images into one fatbin. docs/building.md is the manual.
#
#   polyfat_embed(<target> NAME <symbol> <contents>)    links it in; "<symbol>.h" declares <symbol>, <symbol>_size
#   polyfat_add_fatbin(<name> [OUTPUT <file>] <contents>)    makes a side file, by default <name>.pfat
#   polyfat_buildable_targets(<variable> [REQUIRE_NVCC] [TARGETS <gpu>...])    keeps what has a compiler here
#
#   <contents>:  [COMPRESS none|fast|default|best] [SKIP_UNAVAILABLE] <inputs> [UNIT <unit> <inputs>]...
#   <inputs>:    [SOURCES <file>...] [IMAGES <file>...] [TARGETS <gpu>...] [DEFINES <name[=value]>...]
#                [INCLUDE_DIRECTORIES <folder>...] [NVCC_OPTIONS <flag>...] [CLANG_OPTIONS <flag>...]
#                [DEPENDS <file or target>...] [DIALECT portable|cuda] [BUILD_OPTIONS <flag>...] [LINK]
#
# Before the first UNIT, each file belongs to the unit named after it, and the settings hold for all units. A
# UNIT's TARGETS replace those; its other settings are added. A unit named again gains more alternatives.

if(CMAKE_VERSION VERSION_LESS 3.21)
    message(FATAL_ERROR "polyfat: compiling kernels needs CMake 3.21 or later, and this is ${CMAKE_VERSION}.")
endif()
cmake_policy(PUSH)
cmake_policy(VERSION 3.21)

include("${CMAKE_CURRENT_LIST_DIR}/PolyfatEmbedTargets.cmake")

# Sets `out` to the flags that tell `polyfat build` where things are, and `out_depends` to the recipe's compiler,
# with the recipe's source where polyfat is being built too. An installed recipe changes only with the headers.
function(_polyfat_toolchain_flags out out_depends recipe)
    _polyfat_programs()
    get_filename_component(top "${CMAKE_CURRENT_FUNCTION_LIST_DIR}" DIRECTORY)
    set(flags --nvcc "${nvcc}" --clang "${clang}" --lower "${lower}")
    if(EXISTS "${top}/include/polyfat/kernel.h")
        list(APPEND flags --headers "${top}/include")
    endif()
    # A launcher for C is borrowed only if it is ccache: others may not understand device compilers.
    if(NOT DEFINED POLYFAT_KERNEL_COMPILER_LAUNCHER AND CMAKE_C_COMPILER_LAUNCHER MATCHES "(^|/)ccache$")
        set(POLYFAT_KERNEL_COMPILER_LAUNCHER "${CMAKE_C_COMPILER_LAUNCHER}")
    endif()
    foreach(word IN LISTS POLYFAT_KERNEL_COMPILER_LAUNCHER)
        list(APPEND flags "--launcher=${word}")
    endforeach()
    set(${out} "${flags}" PARENT_SCOPE)

    set(depends "")
    foreach(file "${${recipe}}" "${top}/compilers/${recipe}/compile.c" "${top}/compilers/${recipe}/dialect.c")
        if(IS_ABSOLUTE "${file}" AND EXISTS "${file}")
            list(APPEND depends "${file}")
        endif()
    endforeach()
    set(${out_depends} "${depends}" PARENT_SCOPE)
endfunction()

# Adds the rule that compiles `sources` for `target`, and sets `out` to the image, named after `stem`.
# Its kernels' parameter types go beside it, in <image>.types.
function(_polyfat_compile out sources target stem flags depends)
    set(extension spv)
    if(target MATCHES "^sm_")
        set(extension cubin)
    elseif(target MATCHES "^compute_")
        set(extension ptx)
    elseif(target MATCHES "^gfx")
        set(extension hsaco)
    elseif(target MATCHES "^(x86_64|aarch64)")
        set(extension host)
    endif()
    string(REPLACE ":" "_" file_target "${target}") # Make cannot have a colon in a name
    set(image "${stem}.${file_target}.${extension}")
    get_filename_component(folder "${stem}" DIRECTORY)
    get_filename_component(unit "${stem}" NAME)
    if(_polyfat_images_from) # POLYFAT_REUSE_BUILD: take the image from that build
        file(RELATIVE_PATH image "${CMAKE_BINARY_DIR}" "${image}")
        set(${out} "${_polyfat_images_from}/${image}" PARENT_SCOPE)
        file(MAKE_DIRECTORY "${folder}")
        return()
    endif()

    _polyfat_probe(target ${target})
    _polyfat_toolchain_flags(toolchain_flags toolchain_depends "${recipe_${target}}")
    if(extension MATCHES "^(host|spv)$" AND TARGET polyfat-lower)
        list(APPEND toolchain_depends polyfat-lower)
    endif()
    add_custom_command(OUTPUT "${image}" "${image}.types"
        COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}"
        COMMAND polyfat::pack --build --quiet --bare --link --unit "${unit}" --for ${target} -o "${image}"
            --types "${image}.types" --depfile "${image}.d" ${toolchain_flags} ${flags} ${sources}
        DEPENDS ${sources} ${toolchain_depends} ${depends}
        DEPFILE "${image}.d"
        COMMENT "Compiling ${unit} for ${target}"
        COMMAND_EXPAND_LISTS VERBATIM)
    set(${out} "${image}" PARENT_SCOPE)
endfunction()

# The functions from here to _polyfat_add_rules read that function's variables `name`, `folder` and `all_*`.

# The targets for one source: those asked for, which must have a compiler, or else the defaults that have one.
function(_polyfat_targets_for out source)
    set(spellings ${ARGN})
    if(NOT spellings)
        _polyfat_default_targets(spellings)
    endif()
    _polyfat_probe(targets ${spellings})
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
    _polyfat_probe(targets ${targets})
    foreach(target IN LISTS targets)
        set(obstacle "${obstacle_${target}}")
        if(obstacle)
            message(FATAL_ERROR "polyfat: cannot compile '${name}' for ${target}: ${obstacle}. "
                "To build without it, take it out of TARGETS or add SKIP_UNAVAILABLE.")
        endif()
    endforeach()
    set(${out} "${targets}" PARENT_SCOPE)
endfunction()

# The flags of `polyfat build` for one group of <inputs>, parsed into `group_*`.
function(_polyfat_group_flags out)
    set(dialects portable ${all_DIALECT} ${group_DIALECT})
    list(POP_BACK dialects dialect)
    if(NOT dialect MATCHES "^(portable|cuda)$")
        message(FATAL_ERROR "polyfat: DIALECT takes portable or cuda, not '${dialect}'.")
    endif()
    set(flags --dialect ${dialect} ${all_BUILD_OPTIONS} ${group_BUILD_OPTIONS})
    set(directories "")
    foreach(directory IN LISTS group_INCLUDE_DIRECTORIES all_INCLUDE_DIRECTORIES)
        if(NOT directory MATCHES "^\\$<")
            get_filename_component(directory "${directory}" ABSOLUTE)
        endif()
        list(APPEND directories "${directory}")
    endforeach()
    # Joined late, since a generator expression may stand for no value, or for several.
    set(defines ${all_DEFINES} ${group_DEFINES})
    set(nvcc_options ${all_NVCC_OPTIONS} ${group_NVCC_OPTIONS})
    set(clang_options ${all_CLANG_OPTIONS} ${group_CLANG_OPTIONS})
    set(lists defines directories nvcc_options clang_options)
    set(prefixes -D -I --nvcc-option= --clang-option=)
    foreach(values prefix IN ZIP_LISTS lists prefixes)
        if("${${values}}" MATCHES "\\$<")
            string(REPLACE ";" "$<SEMICOLON>" joined "$<FILTER:${${values}},EXCLUDE,^$>")
            list(APPEND flags "$<$<BOOL:${joined}>:${prefix}$<JOIN:${joined},$<SEMICOLON>${prefix}>>")
        else()
            list(TRANSFORM ${values} PREPEND ${prefix})
            list(APPEND flags ${${values}})
        endif()
    endforeach()
    set(${out} "${flags}" PARENT_SCOPE)
endfunction()

# Adds the compile rules of one group. Appends to the caller's `images`, and to its `inputs`, the packer's arguments.
# With an empty `unit`, each file names its own; linked sources take the name of the first.
function(_polyfat_add_group unit)
    _polyfat_group_flags(flags)
    set(depends ${all_DEPENDS} ${group_DEPENDS})
    set(linked "")
    while((all_LINK OR group_LINK) AND group_SOURCES MATCHES ";")
        list(POP_BACK group_SOURCES file)
        get_filename_component(path "${file}" ABSOLUTE)
        list(PREPEND linked "${path}")
    endwhile()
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
            _polyfat_compile(image "${path};${linked}" ${target} "${folder}/${file_unit}" "${flags}" "${depends}")
            if(NOT _polyfat_images_from OR EXISTS "${image}.types")
                list(APPEND inputs --types "${image}.types")
            endif()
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
    set(keywords SOURCES IMAGES TARGETS DEFINES INCLUDE_DIRECTORIES NVCC_OPTIONS CLANG_OPTIONS BUILD_OPTIONS DEPENDS)
    set(rest "${ARGN}")
    foreach(result inputs images compiled)
        set(${result} "")
    endforeach()

    _polyfat_take_group(arguments rest)
    cmake_parse_arguments(all "SKIP_UNAVAILABLE;LINK" "COMPRESS;DIALECT" "${keywords}" ${arguments})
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
        cmake_parse_arguments(group "SKIP_UNAVAILABLE;LINK" "COMPRESS;DIALECT" "${keywords}" ${arguments})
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

    # SPIR-V alone reaches the CPU through polyfat-lower, which a static libpolyfat looks for beside its user.
    _polyfat_programs()
    get_target_property(images ${name} POLYFAT_IMAGES)
    get_target_property(type ${target} TYPE)
    if(lower AND images MATCHES "\\.spirv64\\.spv" AND NOT images MATCHES "\\.host(;|$)" AND NOT type MATCHES "STATIC|OBJECT")
        set_property(GLOBAL PROPERTY _polyfat_needs_lower_at_run_time TRUE)
        set(beside "$<TARGET_FILE_DIR:${target}>/polyfat-lower")
        add_custom_command(TARGET ${name} POST_BUILD
            COMMAND "${CMAKE_COMMAND}" -E make_directory "$<TARGET_FILE_DIR:${target}>"
            COMMAND "${CMAKE_COMMAND}" -E "$<IF:$<STREQUAL:${beside},${lower}>,true,create_symlink>" "${lower}" "${beside}"
            VERBATIM)
        if(TARGET polyfat-lower)
            add_dependencies(${name} polyfat-lower)
        endif()
    endif()
endfunction()

cmake_policy(POP)
