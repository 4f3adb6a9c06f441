# Builds all the examples, as part of polyfat or, with an installed polyfat, on their own.
cmake_minimum_required(VERSION 3.22)
project(polyfat_examples C)

if(NOT TARGET polyfat::polyfat)
  find_package(polyfat REQUIRED)
endif()
if(NOT TARGET polyfat::pack OR NOT EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/../loader/CMakeLists.txt) # scaffolding
  return()
endif()
polyfat_buildable_targets(targets TARGETS compute_75 gfx90a gfx942 gfx10-3-generic gfx11-generic gfx12-generic spirv64)
if(NOT targets)
  message(STATUS "polyfat: skipping the examples: no compiler for their kernels was found")
  return()
endif()
find_package(Threads REQUIRED)

add_subdirectory(quickstart)

foreach(example all_devices hot_reload overlap)
  add_executable(${example} ${example}/main.c)
  target_link_libraries(${example} PRIVATE polyfat::polyfat Threads::Threads)
endforeach()
polyfat_embed(all_devices NAME kernels SOURCES all_devices/saxpy.cu TARGETS ${targets})
polyfat_embed(overlap NAME kernels SOURCES overlap/stir.cu TARGETS ${targets})
foreach(gain 2 3)
  polyfat_add_fatbin(gain${gain} SOURCES hot_reload/gain.cu DEFINES GAIN=${gain} TARGETS ${targets})
endforeach()
