include(CheckLanguage)
if(NOT CMAKE_CROSSCOMPILING) # where it would find the host's compiler
  check_language(CXX)
endif()
if(NOT CMAKE_CXX_COMPILER)
  message(STATUS "polyfat: skipping libpolyfat-cudart: it needs a C++ compiler")
  return()
endif()
enable_language(CXX)

set(sources capture.cpp copies.cpp devices.cpp errors.cpp events.cpp executables.cpp fills.cpp graphs.cpp kernels.cpp
            memory.cpp modules.cpp pools.cpp properties.cpp streams.cpp)

# As one object, so that a program which links it statically has all of it. The program exports it, and so
# shares one runtime, with one default stream, with the libraries that it loads.
add_library(polyfat-cudart-objects OBJECT ${sources} host_math.cpp)
set_target_properties(polyfat-cudart-objects PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(host_math.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_library(polyfat-cudart-lint OBJECT EXCLUDE_FROM_ALL ${sources}) # gives clang-tidy a command for each file
set_target_properties(polyfat-cudart-objects polyfat-cudart-lint PROPERTIES
  CXX_STANDARD 17 CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

add_library(polyfat-cudart SHARED $<TARGET_OBJECTS:polyfat-cudart-objects>)
add_library(polyfat-cudart_static STATIC $<TARGET_OBJECTS:polyfat-cudart-objects>)
set_target_properties(polyfat-cudart_static PROPERTIES OUTPUT_NAME polyfat-cudart)
target_link_libraries(polyfat-cudart PRIVATE polyfat::polyfat)
target_link_libraries(polyfat-cudart_static PRIVATE polyfat::static)
target_link_options(polyfat-cudart_static INTERFACE
  "LINKER:--export-dynamic-symbol=cuda*,--export-dynamic-symbol=pfat_cudart_*")
foreach(library polyfat-cudart polyfat-cudart_static)
  target_include_directories(${library} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include/polyfat/cuda>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/polyfat/cuda>)
endforeach()
add_library(polyfat::cudart ALIAS polyfat-cudart)
add_library(polyfat::cudart_static ALIAS polyfat-cudart_static)
