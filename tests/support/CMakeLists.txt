pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET GLOBAL cmocka)

add_library(test_support STATIC support.c)
target_link_libraries(test_support PUBLIC PkgConfig::CMOCKA Threads::Threads)
target_compile_definitions(test_support PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# polyfat_add_test(NAME SOURCES ... [LIBRARIES ...] [DEPENDS ...]) makes bin/test-NAME and registers it.
# Without LIBRARIES it links the static library, whose internal functions a test may call.
function(polyfat_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES;DEPENDS")
  if(NOT arg_LIBRARIES)
    set(arg_LIBRARIES polyfat::static)
  endif()
  add_executable(test-${name} ${arg_SOURCES})
  target_link_libraries(test-${name} PRIVATE test_support ${arg_LIBRARIES} m)
  if(arg_DEPENDS)
    add_dependencies(test-${name} ${arg_DEPENDS})
  endif()
  add_test(NAME ${name} COMMAND test-${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300)
endfunction()
