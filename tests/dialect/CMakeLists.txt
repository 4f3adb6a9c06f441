polyfat_add_test(dialect-functions SOURCES functions.c inputs.c LIBRARIES test_devices polyfat::static)
# Its SPIR-V is so large that on a busy machine lowering it passes the default limit.
set_tests_properties(dialect-functions PROPERTIES LABELS plain ENVIRONMENT POLYFAT_LOWER_TIMEOUT_MS=900000)

# dialect_fatbin(<source> <route> <target>...) builds <source>-<route>.pfat, if there is a compiler for it.
function(dialect_fatbin source route)
    set(required "")
    if(route STREQUAL "nvcc")
        set(required REQUIRE_NVCC)
    else()
        set(POLYFAT_NVCC OFF)
    endif()
    polyfat_buildable_targets(targets ${required} TARGETS ${ARGN})
    if(targets AND (TARGET polyfat-lower OR NOT route STREQUAL "spirv"))
        polyfat_add_fatbin(${source}-${route} SOURCES ${source}.cu TARGETS ${targets} DIALECT cuda
            CLANG_OPTIONS -Wall -Wextra -Werror)
        add_dependencies(test-dialect-functions ${source}-${route})
    endif()
endfunction()

set(cpu ${CMAKE_SYSTEM_PROCESSOR}) # the oldest, which has the most in software
dialect_fatbin(functions nvcc compute_90)
dialect_fatbin(functions clang compute_75 gfx942 ${cpu})
dialect_fatbin(functions spirv spirv64)
dialect_fatbin(whole nvcc compute_75)
dialect_fatbin(whole clang compute_75 gfx942 gfx1201 ${POLYFAT_NATIVE_CPU_TARGETS})
dialect_fatbin(whole spirv spirv64)

polyfat_add_script_test(dialect-whole whole.sh LABELS plain)
polyfat_add_script_test(dialect-instructions instructions.sh LABELS plain)
polyfat_add_script_test(dialect-sources sources.sh LABELS plain)
