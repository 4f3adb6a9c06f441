set(sources builder.c hipfatbin.c nvfatbin.c nvfatbin_options.c relocatable.c)
add_library(polyfat-compat SHARED ${sources})
add_library(polyfat-compat_static STATIC ${sources})
target_link_libraries(polyfat-compat PUBLIC polyfat::polyfat PRIVATE polyfat::shared_dependencies)
target_link_libraries(polyfat-compat_static PUBLIC polyfat::static PRIVATE polyfat::dependencies)
target_compile_definitions(polyfat-compat PRIVATE PFAT_BUILD_SHARED)
set_target_properties(polyfat-compat PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # or each file is linted twice
set_target_properties(polyfat-compat_static PROPERTIES OUTPUT_NAME polyfat-compat)
foreach(library polyfat-compat polyfat-compat_static)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
endforeach()

add_subdirectory(cudart)
