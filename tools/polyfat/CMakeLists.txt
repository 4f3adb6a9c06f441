# What `build` and `pack` need is in polyfat-cli-core, which tools/polyfat-pack builds.
set(commands add cache compile devices explain export extract kernels list prune remove run tune verify)
list(TRANSFORM commands REPLACE "^.+$" "commands/\\0.c")
set(harness arg_check array buffers difference element expression kernel_args launch measure npy run_report trace
            trial trial_plan worker)
list(TRANSFORM harness REPLACE "^.+$" "harness/\\0.c")
set(tuner builds chart report search sweep tuned_file)
list(TRANSFORM tuner REPLACE "^.+$" "tune/\\0.c")
add_executable(polyfat-cli main.c machine.c precompile.c ${harness} ${tuner}
                           ${commands})
set_target_properties(polyfat-cli PROPERTIES OUTPUT_NAME polyfat)
target_link_libraries(polyfat-cli PRIVATE polyfat-cli-core)
if(TARGET polyfat-gemm)
  target_sources(polyfat-cli PRIVATE commands/gemm.c)
  target_compile_definitions(polyfat-cli PRIVATE POLYFAT_HAS_GEMM)
  target_link_libraries(polyfat-cli PRIVATE polyfat-gemm-check polyfat::gemm_static)
endif()
# The archive is preferred, so that a packaged command needs no more of its host than the library does.
find_library(POLYFAT_JANSSON NAMES libjansson.a jansson)
find_path(POLYFAT_JANSSON_INCLUDE jansson.h)
mark_as_advanced(POLYFAT_JANSSON POLYFAT_JANSSON_INCLUDE)
if(POLYFAT_JANSSON AND POLYFAT_JANSSON_INCLUDE)
  target_sources(polyfat-cli PRIVATE commands/compare.c)
  target_compile_definitions(polyfat-cli PRIVATE POLYFAT_HAS_COMPARE)
  target_include_directories(polyfat-cli SYSTEM PRIVATE ${POLYFAT_JANSSON_INCLUDE})
  target_link_libraries(polyfat-cli PRIVATE ${POLYFAT_JANSSON})
else()
  message(STATUS "polyfat compare is left out: it needs Jansson (libjansson-dev)")
endif()
target_link_libraries(polyfat-cli PRIVATE polyfat::static)

find_program(POLYFAT_AWK NAMES awk mawk gawk REQUIRED)
set(manual ${PROJECT_SOURCE_DIR}/docs/command.md ${PROJECT_SOURCE_DIR}/docs/environment.md)
set(man_page ${PROJECT_BINARY_DIR}/share/man/man1/polyfat.1)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/man/man1)
add_custom_command(OUTPUT ${man_page}
  COMMAND ${POLYFAT_AWK} -v version=${PROJECT_VERSION} -v out=${man_page} -f ${CMAKE_CURRENT_SOURCE_DIR}/man.awk ${manual}
  DEPENDS man.awk ${manual}
  VERBATIM)
add_custom_target(polyfat-man DEPENDS ${man_page})
add_dependencies(polyfat-cli polyfat-man)
