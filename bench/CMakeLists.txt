add_executable(polyfat-bench main.c bench.c launch.c load.c raw_cuda.c)
target_link_libraries(polyfat-bench PRIVATE polyfat-tool-support polyfat::static m)

polyfat_buildable_targets(ptx TARGETS compute_80)
if(ptx)
  polyfat_embed(polyfat-bench NAME load_kernels SOURCES load_kernels.cu TARGETS ${ptx})
  target_compile_definitions(polyfat-bench PRIVATE HAVE_LOAD_KERNELS)
endif()

add_subdirectory(containers)
