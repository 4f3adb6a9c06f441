polyfat_buildable_targets(targets TARGETS compute_75 ${POLYFAT_NATIVE_CPU_TARGETS})
if(NOT targets MATCHES "x86_64|aarch64")
  polyfat_skip_test(install "there is no clang 22 or no polyfat-lower to compile the kernels")
  return()
endif()

if(POLYFAT_STATIC_DEPENDENCIES)
  polyfat_skip_test(plugins "the dependencies' archives cannot go into a plugin")
else()
  foreach(gain 2 3)
    add_library(plugin${gain} MODULE plugin.c)
    target_link_libraries(plugin${gain} PRIVATE polyfat::static)
    set_target_properties(plugin${gain} PROPERTIES C_VISIBILITY_PRESET default) # as in a careless project
    polyfat_embed(plugin${gain} NAME kernels
      SOURCES ${PROJECT_SOURCE_DIR}/examples/hot_reload/gain.cu DEFINES GAIN=${gain} TARGETS ${targets})
  endforeach()
  polyfat_add_test(plugins SOURCES plugins.c DEPENDS plugin2 plugin3)
endif()

if(POLYFAT_INSTALL)
  foreach(route builders deb tarball git readme versions)
    polyfat_add_script_test(install-${route} ${route}.sh LABELS plain)
  endforeach()
  # Each of these writes the build folder's install manifest.
  set_tests_properties(install-builders install-deb install-tarball install-readme install-versions
    PROPERTIES RESOURCE_LOCK manifest)
endif()
