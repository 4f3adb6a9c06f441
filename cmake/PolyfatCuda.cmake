# Rules that run `polyfat cc` on the .cu files of a whole CUDA program. docs/porting.md is the manual.
#
#   polyfat_add_cuda_sources(<target> SOURCES <file>... [TARGETS <gpu>...] [OPTIONS <nvcc flag>...] [RDC])
#
# The files get the target's include folders and definitions, and the build type's flags for C++.

cmake_policy(PUSH)
cmake_policy(VERSION 3.21)

# Adds the rule that makes `object`, and appends that to the caller's `objects`. The other arguments are for `polyfat cc`.
function(_polyfat_cc object inputs)
    get_filename_component(folder "${object}" DIRECTORY)
    get_filename_component(name "${object}" NAME)
    if(_polyfat_images_from) # see _polyfat_compile
        file(RELATIVE_PATH object "${CMAKE_BINARY_DIR}" "${object}")
        set_source_files_properties("${_polyfat_images_from}/${object}" PROPERTIES GENERATED ON)
        set(objects ${objects} "${_polyfat_images_from}/${object}" PARENT_SCOPE)
        return()
    endif()
    _polyfat_toolchain_flags(toolchain_flags depends clang)
    if(TARGET polyfat-lower)
        list(APPEND depends polyfat-lower)
    endif()
    set(depfile "")
    if("-MD" IN_LIST ARGN)
        set(depfile DEPFILE "${folder}/${name}.d")
        list(APPEND ARGN -MF "${folder}/${name}.d")
    endif()
    add_custom_command(OUTPUT "${object}"
        COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}"
        COMMAND polyfat::pack --cc ${toolchain_flags} ${ARGN} ${inputs} -o "${object}"
        DEPENDS ${inputs} ${depends}
        ${depfile}
        COMMENT "Compiling ${name}"
        COMMAND_EXPAND_LISTS VERBATIM)
    set(objects ${objects} "${object}" PARENT_SCOPE)
endfunction()

function(_polyfat_cc_flags out target)
    set(flags -Xcompiler -fPIC)
    set(properties INCLUDE_DIRECTORIES COMPILE_DEFINITIONS)
    set(prefixes -I -D)
    foreach(property prefix IN ZIP_LISTS properties prefixes)
        set(values "$<FILTER:$<TARGET_PROPERTY:${target},${property}>,EXCLUDE,^$|/polyfat/cuda$>")
        list(APPEND flags "$<$<BOOL:${values}>:${prefix}$<JOIN:${values},$<SEMICOLON>${prefix}>>")
    endforeach()
    foreach(config IN LISTS CMAKE_CONFIGURATION_TYPES CMAKE_BUILD_TYPE)
        string(TOUPPER "${config}" upper)
        string(REPLACE "," "\\$<COMMA>" host_flags "${CMAKE_CXX_FLAGS_${upper}}")
        list(APPEND flags "$<$<CONFIG:${config}>:-Xcompiler=${host_flags}>")
    endforeach()
    set(${out} "${flags}" PARENT_SCOPE)
endfunction()

function(polyfat_add_cuda_sources target)
    cmake_parse_arguments(PARSE_ARGV 1 arg "RDC" "" "SOURCES;TARGETS;OPTIONS")
    if(NOT TARGET "${target}" OR NOT arg_SOURCES OR arg_UNPARSED_ARGUMENTS)
        message(FATAL_ERROR "polyfat_add_cuda_sources takes a target that exists, and then SOURCES, TARGETS, OPTIONS "
            "or RDC.")
    elseif(NOT CMAKE_CXX_COMPILER_LOADED OR NOT TARGET polyfat::cudart)
        message(FATAL_ERROR "polyfat_add_cuda_sources needs CXX among the project's languages, and a polyfat that "
            "was built with a C++ compiler.")
    endif()
    _polyfat_cc_flags(flags ${target})
    list(TRANSFORM arg_TARGETS PREPEND --for=)
    list(APPEND flags ${arg_TARGETS} ${arg_OPTIONS})
    if(arg_RDC)
        list(APPEND flags -rdc=true)
    endif()

    set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}.objects")
    if(CMAKE_CONFIGURATION_TYPES)
        string(APPEND folder "/$<CONFIG>")
    endif()
    set(objects "")
    foreach(source IN LISTS arg_SOURCES)
        get_filename_component(path "${source}" ABSOLUTE)
        file(RELATIVE_PATH name "${CMAKE_CURRENT_SOURCE_DIR}" "${path}")
        string(REPLACE "../" "__/" name "${name}")
        _polyfat_cc("${folder}/${name}.o" "${path}" ${flags} -x cu -c -MD)
    endforeach()
    if(arg_RDC)
        _polyfat_cc("${folder}/linked.o" "${objects}" ${flags} -dlink)
    endif()
    target_sources(${target} PRIVATE ${objects})

    # Set as properties, so that the project may use either form of target_link_libraries.
    get_target_property(type ${target} TYPE)
    set(runtime polyfat::cudart_static)
    if(type MATCHES "SHARED|MODULE")
        set(runtime polyfat::cudart)
    elseif(NOT type STREQUAL "EXECUTABLE")
        set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES ${runtime})
    endif()
    set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ${runtime})
    set_property(TARGET ${target} PROPERTY LINKER_LANGUAGE CXX)
endfunction()

cmake_policy(POP)
