# Where to look for what polyfat can do without. The defaults are where scripts/setup puts things.

if(DEFINED ENV{POLYFAT_DEPS_DIR})
  set(deps_dir "$ENV{POLYFAT_DEPS_DIR}")
else()
  set(deps_dir "${PROJECT_SOURCE_DIR}/.deps")
endif()

set(POLYFAT_POCL_PREFIX "${deps_dir}/pocl" CACHE PATH "A prefix with PoCL and llvm-spirv")

find_path(POLYFAT_CUDA_ROOT include/cuda.h
  HINTS ${CUDAToolkit_ROOT} ENV CUDA_PATH ENV CUDA_HOME
  PATHS /usr/local/cuda /opt/cuda "${deps_dir}/cuda/nvidia/cu13"
  NO_CMAKE_SYSTEM_PATH NO_SYSTEM_ENVIRONMENT_PATH
  DOC "NVIDIA's headers, ptxas and nvJitLink, for the tests and the benchmark")

find_package(PkgConfig QUIET)
if(POLYFAT_TESTS)
  if(PKG_CONFIG_FOUND)
    pkg_check_modules(POLYFAT_TEST_LIBRARIES QUIET cmocka libcjson)
  endif()
  if(NOT POLYFAT_TEST_LIBRARIES_FOUND)
    message(STATUS "polyfat: skipping the tests: they need pkg-config, cmocka and cJSON (scripts/setup test)")
    set(POLYFAT_TESTS OFF)
  endif()
endif()
