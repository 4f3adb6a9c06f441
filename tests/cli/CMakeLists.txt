pkg_check_modules(CJSON IMPORTED_TARGET libcjson)
if(NOT CJSON_FOUND)
  polyfat_skip_test(cli "it needs cJSON (libcjson-dev)")
  return()
endif()

polyfat_add_test(cli SOURCES main.c shell.c editing.c inspecting.c running.c support.c usage.c
                 LIBRARIES PkgConfig::CJSON polyfat-tool-support polyfat::static
                 DEPENDS polyfat-cli polyfat-pack test_fakes)
