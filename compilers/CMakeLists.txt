# The copy of nvJitLink that the build was configured with is looked for last at run time.
set(nvjitlink_dir "")
if(POLYFAT_CUDA_ROOT)
  set(nvjitlink_dir ${POLYFAT_CUDA_ROOT}/lib)
endif()
file(RELATIVE_PATH lib_to_bin ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_BINDIR})

target_sources(polyfat_runtime PRIVATE lower/compiler.c lower/locate.c lower/validate.c nvjitlink/compiler.c
                                       ptx/text.c spirv/screen.c)
target_compile_definitions(polyfat_runtime PRIVATE PF_NVJITLINK_DIR="${nvjitlink_dir}"
                                                   POLYFAT_LIB_TO_BIN="${lib_to_bin}")
