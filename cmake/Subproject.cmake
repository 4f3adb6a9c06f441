# polyfat within another project, with no install rules of its own. That project's programs must still run once they
# are installed, so its install gains the shared libraries that it has built, and the programs look for them there.

set_property(DIRECTORY PROPERTY EXCLUDE_FROM_ALL TRUE) # build only what the parent project links

# In a file, since CMake's generators do not agree on how to pass a "$" to the linker.
set(linker_options "${PROJECT_BINARY_DIR}/installed-rpath")
file(CONFIGURE OUTPUT "${linker_options}" CONTENT "-rpath '$ORIGIN/@bin_to_lib@:$ORIGIN'\n" @ONLY)
foreach(library IN LISTS POLYFAT_SHARED_LIBRARIES)
  target_link_options(${library} INTERFACE "LINKER:@${linker_options}")
endforeach()

# CMake ignores the install rules of an excluded folder, so these are the top folder's.
function(_polyfat_install_for_parent)
  install(TARGETS ${ARGN} LIBRARY NAMELINK_SKIP OPTIONAL)
  get_property(needs_lower GLOBAL PROPERTY _polyfat_needs_lower_at_run_time)
  if(needs_lower)
    polyfat_install_compilers()
  endif()
endfunction()
cmake_language(EVAL CODE
  "cmake_language(DEFER DIRECTORY [[${CMAKE_SOURCE_DIR}]] CALL _polyfat_install_for_parent ${POLYFAT_SHARED_LIBRARIES})")
