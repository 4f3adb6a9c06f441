add_library(cache_fixture STATIC fixture.c)
target_link_libraries(cache_fixture PUBLIC test_support polyfat::static)

foreach(topic entries folders size races faults jit)
  polyfat_add_test(cache-${topic} SOURCES ${topic}.c LIBRARIES cache_fixture)
endforeach()
set_tests_properties(cache-races PROPERTIES LABELS threads)
target_link_options(test-cache-faults PRIVATE
  LINKER:--wrap=openat64,--wrap=renameat,--wrap=unlinkat,--wrap=mkdirat,--wrap=write,--wrap=pwrite64,--wrap=fcntl64)
target_link_options(test-cache-size PRIVATE LINKER:--wrap=fstatat64)
