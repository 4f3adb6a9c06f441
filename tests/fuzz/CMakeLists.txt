option(POLYFAT_FUZZ "Link the libFuzzer targets; tests/fuzz/run sets the flags that they need" OFF)

add_library(test_exercise STATIC exercise.c reseal.c)
target_link_libraries(test_exercise PUBLIC polyfat::static)

if(POLYFAT_FUZZ)
  add_custom_target(fuzzers)
  foreach(parser target cubin ptx hsaco spirv pfat nvfatbin bundle offload host)
    add_executable(fuzz-${parser} fuzz.c exercise.c reseal.c)
    target_compile_definitions(fuzz-${parser} PRIVATE PARSER="${parser}")
    target_link_libraries(fuzz-${parser} PRIVATE polyfat_pure)
    target_link_options(fuzz-${parser} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers fuzz-${parser})
  endforeach()
else()
  # Every build compiles the target's source, so that it cannot rot.
  add_library(fuzz_source OBJECT fuzz.c)
  target_compile_definitions(fuzz_source PRIVATE PARSER="pfat")
endif()
