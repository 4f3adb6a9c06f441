# Where to look for what polyfat can do without. The defaults are where scripts/setup puts things.

set(deps_dir "${PROJECT_SOURCE_DIR}/.deps")
foreach(candidate "$ENV{POLYFAT_DEPS_DIR}" "${deps_dir}" "$ENV{XDG_CACHE_HOME}/polyfat-deps"
                  "$ENV{HOME}/.cache/polyfat-deps")
  if(IS_DIRECTORY "${candidate}")
    file(REAL_PATH "${candidate}" deps_dir)
    break()
  endif()
endforeach()

# Look again for what has been deleted since the last run.
foreach(found POLYFAT_POCL_LIBRARY POLYFAT_LLVM_SPIRV POLYFAT_CUDA_ROOT POLYFAT_CLANG POLYFAT_NVCC)
  if(IS_ABSOLUTE "${${found}}" AND NOT EXISTS "${${found}}")
    message(STATUS "polyfat: ${found} names ${${found}}, which does not exist; searching instead")
    unset(${found} CACHE)
  endif()
endforeach()

if(NOT POLYFAT_POCL_PREFIX)
  set(POLYFAT_POCL_PREFIX "${deps_dir}/pocl")
endif()
find_file(POLYFAT_POCL_LIBRARY libpocl.so.2 PATHS ${POLYFAT_POCL_PREFIX} PATH_SUFFIXES lib NO_DEFAULT_PATH
          DOC "The PoCL through which the tests reach the OpenCL driver")
find_program(POLYFAT_LLVM_SPIRV NAMES llvm-spirv-22 llvm-spirv-21 llvm-spirv-20 llvm-spirv-19 llvm-spirv
             HINTS ${deps_dir}/spirv/bin ${POLYFAT_POCL_PREFIX}/bin DOC "The Khronos translator, version 19 to 22")
find_program(POLYFAT_CLANG clang-22 PATHS "${deps_dir}/clang/bin")
find_program(POLYFAT_NVCC nvcc HINTS ${CUDAToolkit_ROOT} ENV CUDA_PATH ENV CUDA_HOME
  PATHS /usr/local/cuda /opt/cuda "${deps_dir}/cuda/nvidia/cu13" PATH_SUFFIXES bin)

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
