pkg_check_modules(CJSON IMPORTED_TARGET libcjson)
if(NOT CJSON_FOUND)
  polyfat_skip_test(cli "it needs cJSON (libcjson-dev)")
  return()
endif()

add_library(test_shell STATIC shell.c)
target_link_libraries(test_shell PUBLIC test_support PkgConfig::CJSON)

polyfat_add_test(cli SOURCES main.c editing.c inspecting.c running.c support.c usage.c
                 LIBRARIES test_shell polyfat-tool-support polyfat::static
                 DEPENDS polyfat-cli polyfat-pack test_fakes)
