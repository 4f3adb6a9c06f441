if(NOT TARGET test_shell)
  return()
endif()
foreach(topic compare run tune)
  polyfat_add_test(harness-${topic} SOURCES ${topic}.c LIBRARIES test_shell polyfat::static
                   DEPENDS polyfat-cli test_fakes)
endforeach()
