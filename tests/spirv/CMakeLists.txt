polyfat_buildable_targets(portable TARGETS spirv64)
if(NOT portable)
  polyfat_skip_test(spirv "nothing here compiles kernels for spirv64 (install clang-22)")
  return()
endif()

set(cuda_style SOURCES kernels/arguments.cu kernels/arithmetic.cu kernels/cooperation.cu
                       ${PROJECT_SOURCE_DIR}/bench/lower_kernels.cu)
set(gemm UNIT gemm SOURCES ${PROJECT_SOURCE_DIR}/kernels/portable/dp4a.cu DEFINES GEMM_TILE_M=64 GEMM_KERNEL=gemm)
polyfat_add_fatbin(spirv-corpus OUTPUT corpus.pfat TARGETS spirv64 ${cuda_style} kernels/opencl.cl ${gemm})
polyfat_add_fatbin(spirv-small OUTPUT small.pfat TARGETS spirv64 SOURCES kernels/reverse.cu)
polyfat_add_fatbin(spirv-extras OUTPUT extras.pfat TARGETS spirv64 SOURCES kernels/every_builtin.cl
                   refused/builtins.cl refused/image.cl refused/import.cl refused/wide_subgroup.cl
                   UNIT warp_in_branch SOURCES refused/partial_warps.cu DEFINES FORM=1
                   UNIT warp_in_loop SOURCES refused/partial_warps.cu DEFINES FORM=2
                   UNIT warp_for_all SOURCES refused/partial_warps.cu DEFINES FORM=3)
set(corpora spirv-corpus)
polyfat_buildable_targets(native TARGETS compute_75 gfx942 gfx1100)
if(native)
  polyfat_add_fatbin(spirv-corpus-native OUTPUT corpus-native.pfat TARGETS ${native} ${cuda_style} ${gemm})
  list(APPEND corpora spirv-corpus-native)
endif()

add_library(test_spirv STATIC harness.c patch.c reference_arguments.c reference_arithmetic.c reference_cooperation.c
                              reference_matrices.c reference_opencl.c)
target_link_libraries(test_spirv PUBLIC test_support polyfat::static m)

polyfat_add_test(spirv-corpus SOURCES corpus.c LIBRARIES test_devices test_spirv DEPENDS ${corpora})
polyfat_test_on_pocl(spirv-corpus)
polyfat_add_test(spirv-lowering SOURCES lowering.c LIBRARIES test_spirv test_fakes
                 DEPENDS spirv-corpus spirv-extras)
polyfat_add_test(spirv-lower-process SOURCES lower_process.c LIBRARIES test_spirv DEPENDS ${corpora})
set_tests_properties(spirv-lowering PROPERTIES LABELS plain) # nearly all its time is spent in polyfat-lower
set_tests_properties(spirv-lower-process PROPERTIES LABELS threads)
if(TARGET polyfat-lower)
  foreach(test corpus lowering lower-process)
    add_dependencies(test-spirv-${test} polyfat-lower)
  endforeach()
endif()

if(POLYFAT_POCL_LIBRARY)
  add_library(opencl-shim MODULE opencl_shim.c)
  target_compile_definitions(opencl-shim PRIVATE POLYFAT_POCL_LIBRARY="${POLYFAT_POCL_LIBRARY}")
  target_link_libraries(opencl-shim PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(opencl-shim PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/fakes)
  polyfat_add_test(opencl SOURCES opencl.c LIBRARIES test_spirv DEPENDS opencl-shim spirv-corpus spirv-extras spirv-small)
  target_compile_definitions(test-opencl PRIVATE POLYFAT_POCL_LIBRARY="${POLYFAT_POCL_LIBRARY}")
else()
  polyfat_skip_test(opencl "the build has no PoCL (scripts/setup installs it)")
endif()

find_path(POLYFAT_OPENCL_HEADERS CL/cl_icd.h DOC "Khronos's headers, to check our declarations against")
if(POLYFAT_OPENCL_HEADERS)
  add_library(opencl-declarations OBJECT opencl_declarations.c)
  target_include_directories(opencl-declarations SYSTEM PRIVATE ${POLYFAT_OPENCL_HEADERS})
else()
  polyfat_skip_test(opencl-declarations "Khronos's headers are not installed (opencl-c-headers)")
endif()

# Empty libraries with the dependencies of PoCL and of two builds of HIP.
function(add_stub folder name)
  set(target stub-${folder}-${name})
  add_library(${target} SHARED stub.c)
  target_link_options(${target} PRIVATE LINKER:--no-as-needed)
  target_link_libraries(${target} PRIVATE ${ARGN})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SOVERSION 99
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/fakes/stubs/${folder})
  add_dependencies(test-llvm-clash ${target})
endfunction()
polyfat_add_test(llvm-clash SOURCES llvm_clash.c)
add_stub(base LLVM)
add_stub(base clang-cpp)
add_stub(base pocl stub-base-LLVM stub-base-clang-cpp)
add_stub(clashing amd_comgr stub-base-LLVM)
add_stub(clashing amdhip64 stub-clashing-amd_comgr)
add_stub(sharing amd_comgr stub-base-LLVM stub-base-clang-cpp)
add_stub(sharing amdhip64 stub-sharing-amd_comgr)
