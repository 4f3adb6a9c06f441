if(NOT TARGET polyfat-gemm)
  return()
endif()

polyfat_add_test(gemm-routes SOURCES routes.c LIBRARIES polyfat::gemm_static)
polyfat_add_test(gemm-reference SOURCES reference.c LIBRARIES polyfat-gemm-check polyfat::gemm_static)
polyfat_add_test(gemm-calls SOURCES calls.c LIBRARIES polyfat::gemm_static test_fakes)
set_tests_properties(gemm-calls PROPERTIES LABELS threads)
polyfat_add_test(gemm-products SOURCES products.c streams.c devices.c LIBRARIES polyfat-gemm-check polyfat::gemm)
