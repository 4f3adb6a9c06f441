find_path(POLYFAT_HIP_ROOT include/hip/hip_runtime_api.h HINTS ENV ROCM_PATH PATHS /opt/rocm /usr
          DOC "HIP's headers, for the tests")
find_library(POLYFAT_REAL_HIP amdhip64 HINTS ${POLYFAT_HIP_ROOT}/lib DOC "A real HIP runtime, for the tests")
find_file(POLYFAT_CUDA_STUB libcuda.so PATHS ${POLYFAT_CUDA_ROOT} PATH_SUFFIXES lib64/stubs lib/stubs NO_DEFAULT_PATH)

add_library(test_rig STATIC rig.c)
target_link_libraries(test_rig PUBLIC test_fakes polyfat::static)

foreach(topic calls compilers drivers)
  polyfat_add_test(gpu-${topic} SOURCES ${topic}.c LIBRARIES test_rig)
endforeach()
polyfat_add_test(gpu-vendors SOURCES vendors.c LIBRARIES test_rig)
target_compile_definitions(test-gpu-vendors PRIVATE
  REAL_HIP="$<$<BOOL:${POLYFAT_REAL_HIP}>:${POLYFAT_REAL_HIP}>"
  CUDA_STUB="$<$<BOOL:${POLYFAT_CUDA_STUB}>:${POLYFAT_CUDA_STUB}>")

polyfat_add_fatbin(backends-kernels SOURCES scale.cu SKIP_UNAVAILABLE
                   TARGETS sm_80 sm_90 compute_80 gfx942 gfx1030 gfx1100 gfx10-3-generic amdgcnspirv)
polyfat_add_test(gpu-scenarios SOURCES scenarios.c LIBRARIES polyfat::static test_fakes DEPENDS backends-kernels)
set_tests_properties(gpu-scenarios PROPERTIES LABELS threads)

# Only C++ can take a function's type apart.
include(CheckLanguage)
check_language(CXX)
if(NOT CMAKE_CXX_COMPILER)
  polyfat_skip_test(gpu-declarations "there is no C++ compiler")
elseif(NOT POLYFAT_SANITIZE)
  enable_language(CXX)
  polyfat_add_test(gpu-declarations SOURCES declarations.cpp)
  target_compile_features(test-gpu-declarations PRIVATE cxx_std_17)
  foreach(root IN ITEMS ${POLYFAT_HIP_ROOT} ${POLYFAT_CUDA_ROOT})
    if(root)
      target_include_directories(test-gpu-declarations SYSTEM PRIVATE ${root}/include)
    endif()
  endforeach()
endif()
