# libpolyfat, shared and static, and what all of the project's libraries have in common.

include(${CMAKE_CURRENT_LIST_DIR}/PolyfatDependencies.cmake)
# Distributions' archives are not built for use in a shared library, so libpolyfat.so never takes them.
_polyfat_find_dependencies(polyfat::shared_dependencies OFF problem)
if(NOT problem)
  _polyfat_find_dependencies(polyfat::dependencies ${POLYFAT_STATIC_DEPENDENCIES} problem)
endif()
if(problem)
  message(FATAL_ERROR "${problem}")
endif()
find_package(Threads REQUIRED)

# The folders add their sources to these. polyfat_pure never touches a driver.
add_library(polyfat_pure OBJECT)
add_library(polyfat_runtime OBJECT)
add_library(polyfat_static STATIC $<TARGET_OBJECTS:polyfat_pure> $<TARGET_OBJECTS:polyfat_runtime>)
target_link_libraries(polyfat_static PRIVATE polyfat::dependencies)

# The sources are compiled a second time, because the static library hides even its public functions.
add_library(polyfat SHARED)
target_link_libraries(polyfat PRIVATE polyfat::shared_dependencies)
target_compile_definitions(polyfat PRIVATE PFAT_BUILD_SHARED)
foreach(part polyfat_pure polyfat_runtime)
  target_link_libraries(${part} PUBLIC polyfat::dependencies)
  foreach(property SOURCES COMPILE_DEFINITIONS COMPILE_OPTIONS INCLUDE_DIRECTORIES)
    set_property(TARGET polyfat APPEND PROPERTY ${property} $<TARGET_PROPERTY:${part},${property}>)
  endforeach()
endforeach()

set_target_properties(polyfat_static PROPERTIES OUTPUT_NAME polyfat)
foreach(library polyfat polyfat_static)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
endforeach()
set_target_properties(polyfat PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # or each file is linted twice
add_library(polyfat::polyfat ALIAS polyfat)
add_library(polyfat::static ALIAS polyfat_static)

# Gives each library that was built its public name, version and exports, and lists them in POLYFAT_LIBRARIES.
function(polyfat_finish_libraries)
  set(targets polyfat polyfat_static polyfat-gemm polyfat-gemm_static polyfat-compat polyfat-compat_static
              polyfat-cudart polyfat-cudart_static)
  set(names polyfat static gemm gemm_static compat compat_static cudart cudart_static)
  set(built "")
  foreach(target name IN ZIP_LISTS targets names)
    if(NOT TARGET ${target})
      continue()
    endif()
    list(APPEND built ${target})
    set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
    if(NOT TARGET polyfat::${name})
      add_library(polyfat::${name} ALIAS ${target})
    endif()
    if(NOT name MATCHES "static")
      set(script ${PROJECT_SOURCE_DIR}/cmake/exports/${target}.map)
      set_target_properties(${target} PROPERTIES
        VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${script})
      target_link_options(${target} PRIVATE "LINKER:--version-script=${script}")
    endif()
  endforeach()
  set(POLYFAT_LIBRARIES ${built} PARENT_SCOPE)
  list(FILTER built EXCLUDE REGEX "static")
  set(POLYFAT_SHARED_LIBRARIES ${built} PARENT_SCOPE)
endfunction()
