polyfat_buildable_targets(cpu_targets TARGETS ${POLYFAT_NATIVE_CPU_TARGETS})
if(NOT TARGET polyfat-cudart OR NOT cpu_targets)
  polyfat_skip_test(cudart "it needs a C++ compiler, clang 22 and polyfat-lower")
  return()
endif()
enable_language(CXX)

list(GET cpu_targets 0 cpu_target)
polyfat_buildable_targets(targets TARGETS ${cpu_target} compute_75 gfx942)
polyfat_add_test(cudart SOURCES main.cpp LIBRARIES Threads::Threads)
polyfat_add_cuda_sources(test-cudart SOURCES graphs.cu kernels.cu memory.cu streams.cu TARGETS ${targets})

polyfat_add_script_test(cc cc.sh LABELS plain)
