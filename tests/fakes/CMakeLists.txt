# fake_driver(FOLDER FILE VENDOR VERSION) makes lib/fakes/FOLDER/FILE. It has no soname, so that loading it by
# path does not answer a later search for the real one.
function(fake_driver folder file vendor version)
  set(target fake-${folder})
  add_library(${target} MODULE core.c devices.c kernels.c memory.c streams.c ${vendor}.c)
  string(TOUPPER ${vendor} vendor)
  target_compile_definitions(${target} PRIVATE FAKE_IS_${vendor} FAKE_VERSION=${version})
  # GCC 12's leak checker can crash on the thread-local storage that dlopen allocates.
  target_compile_options(${target} PRIVATE -ftls-model=initial-exec)
  target_link_libraries(${target} PRIVATE Threads::Threads)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${file} PREFIX "" SUFFIX "" NO_SONAME ON
                                             LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/fakes/${folder})
  add_dependencies(test_fakes ${target})
endfunction()

add_library(test_fakes STATIC fake.c)
target_link_libraries(test_fakes PUBLIC test_support ${CMAKE_DL_LIBS})

fake_driver(cuda libcuda.so.1 cuda 13000)
fake_driver(old-cuda libcuda.so.1 cuda 11080)
fake_driver(hip libamdhip64.so.6 hip 60443484)
fake_driver(old-hip libamdhip64.so.5 hip 50731921)
fake_driver(new-hip libamdhip64.so.7 hip 70226015)
