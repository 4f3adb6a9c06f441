file(RELATIVE_PATH lib_to_bin ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_BINDIR})
file(RELATIVE_PATH bin_to_include ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
target_compile_definitions(polyfat_pure PRIVATE PF_LIB_TO_BIN="${lib_to_bin}" PF_BIN_TO_INCLUDE="${bin_to_include}"
                           PF_BIN_TO_LIB="${bin_to_lib}")

# The build folder is laid out as an installation is, so that its programs find the device headers.
if(NOT PROJECT_BINARY_DIR STREQUAL PROJECT_SOURCE_DIR)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include SYMBOLIC)
endif()

target_sources(polyfat_pure PRIVATE
  depfile.c for_device.c locate.c math_libraries.c recipe.c source.c target_groups.c toolchain.c
  toolchain_identity.c toolkit.c type_probe.c
  clang/check.c clang/compile.c clang/dialect.c clang/host.c clang/relocatable.c
  lower/compiler.c lower/programs.c lower/tools.c lower/validate.c
  nvcc/check.c nvcc/compile.c
  nvjitlink/compiler.c nvjitlink/link.c nvjitlink/ptxas.c
  nvrtc/compile.c
  ptx/graph.c ptx/linker.c ptx/log.c ptx/negation.c ptx/options.c ptx/split.c ptx/version.c
  spirv/screen.c spirv/validate.c)
