# gemm_unit(<name> SOURCE <file> [REQUIRE_NVCC] TARGETS <gpu>... [DEFINES <name=value>...]) adds a unit to the
# fatbin, for those of its targets that have a compiler here. GEMM_KERNEL is defined as its name.
function(gemm_unit name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "REQUIRE_NVCC" "SOURCE" "TARGETS;DEFINES")
    if(arg_REQUIRE_NVCC)
        polyfat_buildable_targets(targets REQUIRE_NVCC TARGETS ${arg_TARGETS})
    else()
        polyfat_buildable_targets(targets TARGETS ${arg_TARGETS})
    endif()
    if(targets)
        set_property(DIRECTORY APPEND PROPERTY gemm_units
            UNIT ${name} SOURCES ${arg_SOURCE} TARGETS ${targets} DEFINES GEMM_KERNEL=${name} ${arg_DEFINES})
        set_property(DIRECTORY APPEND PROPERTY gemm_targets ${targets})
    endif()
endfunction()

include(nvidia/units.cmake)
include(amd/units.cmake)
include(portable/units.cmake)

# Wherever there is a product kernel, its helpers are there too.
get_property(helper_targets DIRECTORY PROPERTY gemm_targets)
if(NOT helper_targets)
    message(STATUS "polyfat: skipping the GEMM: no compiler for its kernels was found")
    return()
endif()
list(REMOVE_DUPLICATES helper_targets)
list(REMOVE_ITEM helper_targets sm_90a compute_80)
gemm_unit(pack SOURCE common/pack.cu TARGETS ${helper_targets})
gemm_unit(column_sums SOURCE common/column_sums.cu TARGETS ${helper_targets})

set(sources host/enqueue.c host/gemm.c host/hopper_choose.c host/hopper_plan.c host/route.c host/route_memo.c
    host/table.c host/validate.c ${PROJECT_SOURCE_DIR}/common/sized.c)
get_property(units DIRECTORY PROPERTY gemm_units)
add_library(polyfat_gemm_fatbin OBJECT)
polyfat_embed(polyfat_gemm_fatbin NAME pf_gemm_fatbin ${units})

add_library(polyfat-gemm SHARED ${sources} $<TARGET_OBJECTS:polyfat_gemm_fatbin>)
target_compile_definitions(polyfat-gemm PRIVATE PFAT_BUILD_SHARED)
target_link_libraries(polyfat-gemm PUBLIC polyfat::polyfat)
set_target_properties(polyfat-gemm PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)

add_library(polyfat-gemm_static STATIC ${sources} $<TARGET_OBJECTS:polyfat_gemm_fatbin>)
target_link_libraries(polyfat-gemm_static PUBLIC polyfat::static)
set_target_properties(polyfat-gemm_static PROPERTIES OUTPUT_NAME polyfat-gemm)

foreach(library polyfat-gemm polyfat-gemm_static)
    target_include_directories(${library} PRIVATE $<TARGET_PROPERTY:polyfat_gemm_fatbin,INCLUDE_DIRECTORIES>)
endforeach()
add_library(polyfat::gemm ALIAS polyfat-gemm)
add_library(polyfat::gemm_static ALIAS polyfat-gemm_static)

# The checker, for the command, the tests and the benchmark. They link either of the libraries beside it.
add_library(polyfat-gemm-check OBJECT EXCLUDE_FROM_ALL check/check.c check/reference.c)
target_link_libraries(polyfat-gemm-check PUBLIC m)
