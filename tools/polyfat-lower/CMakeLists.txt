# polyfat-lower is optional: without what it needs it is skipped. Then no host image can be built, and SPIR-V
# runs on OpenCL devices only.

if(POLYFAT_REUSE_BUILD)
  if(EXISTS ${POLYFAT_REUSE_BUILD}/bin/polyfat-lower)
    file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
    file(CREATE_LINK ${POLYFAT_REUSE_BUILD}/bin/polyfat-lower ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/polyfat-lower SYMBOLIC)
  endif()
  return()
endif()

set(llvm_version 22)
find_program(POLYFAT_LLVM_CONFIG NAMES llvm-config-${llvm_version} llvm-config DOC "llvm-config of LLVM ${llvm_version}")
set(llvm "")
if(POLYFAT_LLVM_CONFIG)
  execute_process(COMMAND ${POLYFAT_LLVM_CONFIG} --version --includedir --libdir --bindir
                  OUTPUT_VARIABLE llvm OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  string(REPLACE "\n" ";" llvm "${llvm}")
endif()
list(POP_FRONT llvm found_version llvm_include llvm_lib llvm_bin)
if(NOT found_version MATCHES "^${llvm_version}\\." OR NOT EXISTS "${llvm_include}/llvm-c/Core.h")
  message(STATUS "polyfat: skipping polyfat-lower: it needs LLVM ${llvm_version}'s headers (llvm-${llvm_version}-dev)")
  return()
endif()

include(CheckLanguage)
check_language(CXX)
find_library(POLYFAT_LLVM_LIBRARY NAMES LLVM-${llvm_version} LLVM PATHS ${llvm_lib} NO_DEFAULT_PATH)
find_path(POLYFAT_LIBCLC_DIR nvptx64--.bc PATHS ${llvm_lib}/clc /usr/lib/clc /usr/lib64/clc /usr/share/clc
          DOC "The folder of libclc's bitcode")
find_program(POLYFAT_LLD NAMES ld.lld-${llvm_version} ld.lld HINTS ${llvm_bin} DOC "Links AMD code objects")
set(needs CMAKE_CXX_COMPILER POLYFAT_LLVM_LIBRARY POLYFAT_LIBCLC_DIR POLYFAT_LLD)
set(names "a C++ compiler" libLLVM libclc ld.lld)
foreach(need name IN ZIP_LISTS needs names)
  if(NOT ${need})
    message(STATUS "polyfat: skipping polyfat-lower: it needs ${name} (run scripts/setup, or set ${need})")
    return()
  endif()
endforeach()
enable_language(CXX)

# It takes the few files that it shares with the library as sources, so that it does not change, and empty every
# user's cache, whenever the library does.
set(shared common/program.c common/search.c compilers/lower/programs.c compilers/ptx/negation.c
           compilers/spirv/screen.c fatbin/images/spirv_words.c common/buffer.c common/error.c
           common/file.c common/host_image.c common/host_target.c common/words.c compilers/locate.c
           compilers/math_libraries.c)
list(TRANSFORM shared PREPEND ${PROJECT_SOURCE_DIR}/)
add_library(polyfat-lower-shared OBJECT ${shared})
set_target_properties(polyfat-lower-shared PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

# Most of a C++ file's time goes to LLVM's headers, so each folder's are compiled together.
set(host_sources arithmetic carried compile import ir_helpers loops math passes primitives regions resumable
                 shared_memory table uniformity waits)
set(spirv_sources arithmetic calls constants function_pointers integers parameters write)
foreach(folder host spirv)
  list(TRANSFORM ${folder}_sources REPLACE ".+" "${folder}/\\0.cpp")
  set_source_files_properties(${${folder}_sources} PROPERTIES UNITY_GROUP ${folder})
endforeach()
set(top_sources address_spaces.cpp llvm_extras.cpp)
set_source_files_properties(${top_sources} PROPERTIES UNITY_GROUP top)
set(cpp_sources ${top_sources} ${host_sources} ${spirv_sources})
add_library(polyfat-lower-lint OBJECT EXCLUDE_FROM_ALL ${cpp_sources}) # each file, for clang-tidy

add_executable(polyfat-lower amdgpu.c builtins.c builtins_conversion.c builtins_grid.c builtins_math.c
               builtins_subgroup.c builtins_synchronisation.c builtins_vector.c codegen.c entry_points.c fail.c ir.c
               linking.c lowering.c main.c math_library.c nvptx.c programs.c replacements.c
               vendor_math.c host/image.c host/vendor.c ${cpp_sources})
set_target_properties(polyfat-lower PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_source_files_properties(amdgpu.c PROPERTIES OBJECT_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/amdgpu.ll)
set_source_files_properties(host/vendor.c PROPERTIES OBJECT_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/host/vendor.ll)
set_source_files_properties(nvptx.c PROPERTIES OBJECT_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/nvptx.ll)
target_compile_definitions(polyfat-lower PRIVATE POLYFAT_LOWER_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_definitions(polyfat-lower PRIVATE POLYFAT_LIBCLC_DIR="${POLYFAT_LIBCLC_DIR}"
                           POLYFAT_LLD="${POLYFAT_LLD}" POLYFAT_LLVM_SPIRV="${POLYFAT_LLVM_SPIRV}")
foreach(target polyfat-lower polyfat-lower-lint)
  target_include_directories(${target} SYSTEM PRIVATE ${llvm_include})
  target_compile_features(${target} PRIVATE cxx_std_17)
  # The C++ files run for a moment, and take three times as long to compile with optimisation.
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-O0;-g0;-fno-exceptions;-fno-rtti>")
endforeach()
# Not through the development package's link, which would hide from dpkg-shlibdeps whose library it is.
file(REAL_PATH ${POLYFAT_LLVM_LIBRARY} llvm_library)
target_link_libraries(polyfat-lower PRIVATE polyfat-lower-shared ${llvm_library} Threads::Threads)
set_target_properties(polyfat-lower PROPERTIES INSTALL_RPATH "" INSTALL_RPATH_USE_LINK_PATH ON)
