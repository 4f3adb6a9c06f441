find_file(POLYFAT_POCL_LIBRARY libpocl.so.2 PATHS ${POLYFAT_POCL_PREFIX} PATH_SUFFIXES lib NO_DEFAULT_PATH
          DOC "A PoCL that the library tries before the system's OpenCL drivers")
set(pocl_library "")
if(POLYFAT_POCL_LIBRARY)
  set(pocl_library ${POLYFAT_POCL_LIBRARY})
endif()

target_sources(polyfat_runtime PRIVATE api.c command.c copy_arguments.c driver.c event.c graph.c kernel.c
                                       libraries.c memory.c pin_loads.c program.c stream.c traits.c)
target_compile_definitions(polyfat_runtime PRIVATE POLYFAT_POCL_LIBRARY="${pocl_library}")
