set(POLYFAT_GEMM_TARGETS "" CACHE STRING "Build the GEMM's kernels for these of their targets only; empty for all")

# gemm_unit(<name> SOURCE <file> [REQUIRE_NVCC] TARGETS <gpu>... [DEFINES <name=value>...]) adds a unit to the
# fatbin, for those of its targets that have a compiler here.
function(gemm_unit name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "REQUIRE_NVCC" "SOURCE" "TARGETS;DEFINES")
    if(POLYFAT_GEMM_TARGETS)
        list(JOIN POLYFAT_GEMM_TARGETS "|" wanted)
        string(REPLACE "+" "\\+" wanted "${wanted}")
        list(FILTER arg_TARGETS INCLUDE REGEX "^(${wanted})$")
    endif()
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

# gemm_kernel(<name> FAMILY <family> [VARIANT_OF <name>] SET <field=number>... <the rest as for gemm_unit>) is the
# one place where a kernel is listed. It adds the unit, and its row of pf_gemm_kernels (host/family.h). Each field
# is set in the row, and defined for the source: tile_m as GEMM_TILE_M.
function(gemm_kernel name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "FAMILY;VARIANT_OF;SOURCE" "SET;TARGETS")
    string(TOUPPER "${arg_SET}" defines)
    list(TRANSFORM defines PREPEND GEMM_)
    gemm_unit(${name} ${arg_UNPARSED_ARGUMENTS} SOURCE ${arg_SOURCE} TARGETS ${arg_TARGETS} DEFINES ${defines})
    list(JOIN arg_SET ", ." fields)
    set_property(DIRECTORY APPEND_STRING PROPERTY gemm_rows
        "{\"${name}\", \"${arg_VARIANT_OF}\", &pf_gemm_${arg_FAMILY}, .${fields}},\n")
endfunction()

# In the order of preference.
include(nvidia/units.cmake)
include(amd/units.cmake)
include(cpu/units.cmake)
include(portable/units.cmake)

# Wherever there is a product kernel, the other passes are there too.
get_property(pass_targets DIRECTORY PROPERTY gemm_targets)
if(NOT pass_targets)
    message(STATUS "polyfat: skipping the GEMM: no compiler for its kernels was found")
    return()
endif()
list(REMOVE_DUPLICATES pass_targets)
list(REMOVE_ITEM pass_targets sm_90a compute_80)
list(FILTER pass_targets EXCLUDE REGEX "\\+(vnni|dotprod)$")
foreach(pass column_sums pack pack_int4 quantize reduce unpack_int4)
    gemm_unit(${pass} SOURCE passes/${pass}.cu TARGETS ${pass_targets})
endforeach()

get_property(rows DIRECTORY PROPERTY gemm_rows)
file(CONFIGURE OUTPUT pf_gemm_kernels.inc CONTENT "${rows}")

set(sources host/convert.c host/cpu.c host/enqueue.c host/family.c host/few_rows.c host/gemm.c host/handle.c host/hopper.c
    host/hopper_choose.c host/hopper_estimate.c host/hopper_plan.c host/overlap.c host/passes.c host/route.c
    host/route_memo.c host/stages.c host/tiled.c host/validate.c ${PROJECT_SOURCE_DIR}/common/sized.c)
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
    target_include_directories(${library} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}
        $<TARGET_PROPERTY:polyfat_gemm_fatbin,INCLUDE_DIRECTORIES>)
endforeach()
add_library(polyfat::gemm ALIAS polyfat-gemm)
add_library(polyfat::gemm_static ALIAS polyfat-gemm_static)

# The checker, for the command, the tests and the benchmark. They link the static library beside it.
add_library(polyfat-gemm-check OBJECT EXCLUDE_FROM_ALL check/case.c check/check.c check/operands.c check/reference.c)
target_link_libraries(polyfat-gemm-check PUBLIC m)
