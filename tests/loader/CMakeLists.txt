add_library(loader_fixture STATIC fixture.c)
target_link_libraries(loader_fixture PUBLIC test_fakes polyfat::static)

foreach(topic checks lifetimes modules parts runtime scale)
  polyfat_add_test(loader-${topic} SOURCES ${topic}.c LIBRARIES loader_fixture)
endforeach()
target_link_options(test-loader-scale PRIVATE LINKER:--wrap=pfat_selection_choice)
set_tests_properties(loader-lifetimes loader-parts PROPERTIES LABELS threads)

polyfat_add_test(loader-leaks SOURCES leaks.c heap.c LIBRARIES loader_fixture)
target_link_options(test-loader-leaks PRIVATE
                    LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=strdup,--wrap=strndup,--wrap=free)

include(CheckLanguage)
check_language(CXX)
if(CMAKE_CXX_COMPILER)
  enable_language(CXX)
  polyfat_add_test(loader-headers SOURCES headers.cpp LIBRARIES polyfat::polyfat DEPENDS fake-cuda)
  target_compile_definitions(test-loader-headers PRIVATE FAKE_CUDA="$<TARGET_FILE:fake-cuda>")
  target_compile_options(test-loader-headers PRIVATE -std=c++17 -Wpedantic)
else()
  polyfat_skip_test(loader-headers "there is no C++ compiler")
endif()
