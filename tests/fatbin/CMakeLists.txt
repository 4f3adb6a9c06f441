add_library(test_fatbin_helpers STATIC helpers.c)
target_link_libraries(test_fatbin_helpers PUBLIC test_support polyfat::static)

foreach(topic images select edit)
  polyfat_add_test(fatbin-${topic} SOURCES ${topic}.c LIBRARIES test_fatbin_helpers test_exercise)
endforeach()
