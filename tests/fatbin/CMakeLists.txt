add_library(test_fatbin_helpers STATIC helpers.c)
target_link_libraries(test_fatbin_helpers PUBLIC test_support polyfat::static)

foreach(topic containers damage edit format images scale select tuning types)
  polyfat_add_test(fatbin-${topic} SOURCES ${topic}.c LIBRARIES test_exercise test_fatbin_helpers)
endforeach()
target_link_options(test-fatbin-scale PRIVATE LINKER:--wrap=pread64,--wrap=pf_slice_equal)
set_tests_properties(fatbin-scale PROPERTIES LABELS threads)

# The linker can wrap the allocations of static libraries only.
_polyfat_find_dependencies(test_fatbin_dependencies TRUE no_archives)
if(no_archives)
  _polyfat_find_dependencies(test_fatbin_dependencies FALSE no_libraries)
endif()
polyfat_add_test(fatbin-memory SOURCES memory.c helpers.c ../loader/heap.c $<TARGET_OBJECTS:polyfat_pure>
                 LIBRARIES test_fatbin_dependencies)
target_link_options(test-fatbin-memory PRIVATE
                    LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=strdup,--wrap=strndup,--wrap=free)
