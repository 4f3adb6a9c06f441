if(NOT TARGET polyfat-pack)
  return()
endif()

# What `pack` needs is in polyfat-cli-core, which tools/polyfat-pack builds.
set(commands add cache compile devices explain export extract kernels list prune remove run verify)
list(TRANSFORM commands REPLACE "^.+$" "commands/\\0.c")
add_executable(polyfat-cli main.c element.c kernel_args.c machine.c measure.c precompile.c targets.c trial.c
                           ${commands})
set_target_properties(polyfat-cli PROPERTIES OUTPUT_NAME polyfat)
target_link_libraries(polyfat-cli PRIVATE polyfat-cli-core)
if(TARGET polyfat-gemm)
  target_sources(polyfat-cli PRIVATE commands/gemm.c)
  target_compile_definitions(polyfat-cli PRIVATE POLYFAT_HAS_GEMM)
  target_link_libraries(polyfat-cli PRIVATE polyfat-gemm-check polyfat::gemm_static)
endif()
target_link_libraries(polyfat-cli PRIVATE polyfat::static)
