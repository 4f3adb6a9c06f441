polyfat_add_test(nvfatbin SOURCES nvfatbin.c LIBRARIES polyfat-compat ${CMAKE_DL_LIBS})
polyfat_add_test(hipfatbin SOURCES hipfatbin.c LIBRARIES polyfat-compat)
