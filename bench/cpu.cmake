# The CPU suites of polyfat-bench, for the targets that this machine's architecture has.
polyfat_buildable_targets(cpu_targets TARGETS spirv64 ${POLYFAT_NATIVE_CPU_TARGETS})
if(cpu_targets STREQUAL "spirv64;${POLYFAT_NATIVE_CPU_TARGETS}")
  polyfat_embed(polyfat-bench NAME cpu_fatbin SOURCES cpu_kernels.cu TARGETS ${cpu_targets})
  target_sources(polyfat-bench PRIVATE cpu.c)
  target_compile_definitions(polyfat-bench PRIVATE HAVE_CPU_FATBIN)
endif()
