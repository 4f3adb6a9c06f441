# The CPU suites of polyfat-bench, for the targets that this machine's architecture has.
polyfat_buildable_targets(cpu_targets TARGETS spirv64 ${POLYFAT_NATIVE_CPU_TARGETS})
if(cpu_targets STREQUAL "spirv64;${POLYFAT_NATIVE_CPU_TARGETS}")
  polyfat_embed(polyfat-bench NAME cpu_fatbin SOURCES cpu_kernels.cu TARGETS ${cpu_targets})
  target_sources(polyfat-bench PRIVATE cpu.c)
  target_compile_definitions(polyfat-bench PRIVATE HAVE_CPU_FATBIN)
endif()

find_path(POLYFAT_CBLAS_INCLUDE cblas.h PATH_SUFFIXES openblas)
find_path(POLYFAT_DNNL_INCLUDE dnnl.h)
find_library(POLYFAT_OPENBLAS openblas)
find_library(POLYFAT_DNNL dnnl)
# A program of its own, since OpenBLAS starts threads as it loads.
if(TARGET polyfat-gemm AND POLYFAT_CBLAS_INCLUDE AND POLYFAT_DNNL_INCLUDE AND POLYFAT_OPENBLAS AND POLYFAT_DNNL)
  add_executable(polyfat-bench-cpu-gemm cpu_gemm.c bench.c)
  target_include_directories(polyfat-bench-cpu-gemm SYSTEM PRIVATE ${POLYFAT_CBLAS_INCLUDE} ${POLYFAT_DNNL_INCLUDE})
  target_link_libraries(polyfat-bench-cpu-gemm PRIVATE polyfat-tool-support polyfat::gemm_static ${POLYFAT_OPENBLAS}
                        ${POLYFAT_DNNL} m)
endif()
