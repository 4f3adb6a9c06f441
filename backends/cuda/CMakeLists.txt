# The copy of nvJitLink that the build was configured with is looked for last at run time.
set(nvjitlink_dir "")
if(POLYFAT_CUDA_ROOT)
  set(nvjitlink_dir ${POLYFAT_CUDA_ROOT}/lib)
endif()

target_sources(polyfat_runtime PRIVATE driver.c jit.c kernel.c memory.c nvjitlink.c ptx.c)
target_compile_definitions(polyfat_runtime PRIVATE PF_NVJITLINK_DIR="${nvjitlink_dir}")
