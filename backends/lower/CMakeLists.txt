file(RELATIVE_PATH lib_to_bin ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_BINDIR})
target_sources(polyfat_runtime PRIVATE compiler.c locate.c process.c validate.c)
target_compile_definitions(polyfat_runtime PRIVATE POLYFAT_LIB_TO_BIN="${lib_to_bin}")
