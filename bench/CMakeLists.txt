add_executable(polyfat-bench main.c bench.c cache.c launch.c load.c load_trial.c raw_cuda.c)
target_link_libraries(polyfat-bench PRIVATE polyfat-tool-support polyfat::static m)

polyfat_buildable_targets(ptx TARGETS compute_80)
if(ptx)
  polyfat_embed(polyfat-bench NAME load_kernels SOURCES load_kernels.cu TARGETS ${ptx})
  target_compile_definitions(polyfat-bench PRIVATE HAVE_PTX_KERNELS)
  polyfat_embed(polyfat-bench NAME jit_kernels SOURCES math/kernels.cu TARGETS ${ptx})
  target_sources(polyfat-bench PRIVATE jit.c)
endif()

if(TARGET polyfat-gemm)
  include(gemm.cmake)
endif()

include(cpu.cmake)
add_subdirectory(containers)
add_subdirectory(math)
add_subdirectory(python)

polyfat_buildable_targets(lower_targets TARGETS spirv64 sm_80 sm_90 sm_100 sm_120 gfx942 gfx1100)
if("spirv64" IN_LIST lower_targets)
  polyfat_embed(polyfat-bench NAME lower_fatbin SOURCES lower_kernels.cu TARGETS ${lower_targets})
  target_sources(polyfat-bench PRIVATE lower.c)
  target_compile_definitions(polyfat-bench PRIVATE HAVE_LOWER_FATBIN)
endif()

add_executable(polyfat-bench-tuned tune/launch.c)
target_link_libraries(polyfat-bench-tuned PRIVATE polyfat::static)
