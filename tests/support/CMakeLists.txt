pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET GLOBAL cmocka)

add_library(test_support STATIC support.c)
target_link_libraries(test_support PUBLIC PkgConfig::CMOCKA Threads::Threads)
target_compile_definitions(test_support PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# The time limits are only for hangs: the slowest tests take minutes, and several times that on a busy machine.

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
  set_tests_properties(${name} PROPERTIES TIMEOUT 1200)
endfunction()

# polyfat_add_script_test(NAME SCRIPT [LABELS ...]) registers a bash script that sources support.sh.
function(polyfat_add_script_test name script)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "LABELS")
  add_test(NAME ${name} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${PROJECT_BINARY_DIR})
  set_tests_properties(${name} PROPERTIES TIMEOUT 1800 SKIP_RETURN_CODE 77 LABELS "${arg_LABELS}")
endfunction()

# Lets a test that runs on every device see PoCL too, so that it tests the OpenCL driver.
function(polyfat_test_on_pocl name)
  if(POLYFAT_POCL_LIBRARY)
    set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT "OCL_ICD_FILENAMES=${POLYFAT_POCL_LIBRARY}")
  endif()
endfunction()

# Stands in for tests that cannot be built here, so that the run says why.
function(polyfat_skip_test name reason)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E echo "skipped: ${reason}")
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "skipped: ")
endfunction()

# Name it before the polyfat library that the test links.
add_library(test_devices STATIC devices.c)
target_link_libraries(test_devices PUBLIC test_support)
