# math_fatbin(<name> TARGETS <gpu>... [DEFINES <name>...]) builds math.cu, if there is a compiler for it.
function(math_fatbin name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "TARGETS;DEFINES")
    polyfat_buildable_targets(targets TARGETS ${arg_TARGETS})
    if(targets)
        polyfat_add_fatbin(math-${name} SOURCES math.cu TARGETS ${targets} DEFINES ${arg_DEFINES}
            CLANG_OPTIONS -Wall -Wextra -Werror)
        add_dependencies(test-kernel-math math-${name})
    endif()
endfunction()

function(math_fatbin_without_nvcc)
    set(POLYFAT_NVCC OFF)
    math_fatbin(${ARGN})
endfunction()

polyfat_add_test(kernel-math SOURCES math_test.c LIBRARIES test_devices polyfat::static)
set_tests_properties(kernel-math PROPERTIES LABELS plain)
math_fatbin(native TARGETS sm_90 compute_75 gfx90a gfx942 gfx1100 gfx1201)
math_fatbin_without_nvcc(clang-ptx TARGETS compute_75)
math_fatbin(spirv TARGETS spirv64)

polyfat_add_script_test(embed-rebuild rebuild.sh LABELS plain)
polyfat_add_script_test(embed-errors errors.sh LABELS plain)
