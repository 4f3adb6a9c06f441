# Installs polyfat-lower, with those of its tools that scripts/setup fetched: the installed tree must outlive .deps.
# They go into lib/polyfat beside bin, where compilers/locate.h says that they are looked for.

set_property(GLOBAL PROPERTY _polyfat_deps_dir "${deps_dir}")

function(polyfat_install_compilers)
  if(TARGET polyfat-lower)
    install(TARGETS polyfat-lower COMPONENT compilers)
  elseif(EXISTS "${POLYFAT_REUSE_BUILD}/bin/polyfat-lower")
    install(PROGRAMS "${POLYFAT_REUSE_BUILD}/bin/polyfat-lower" TYPE BIN COMPONENT compilers)
  else()
    return()
  endif()
  get_property(deps_dir GLOBAL PROPERTY _polyfat_deps_dir)
  cmake_path(SET folder NORMALIZE "${CMAKE_INSTALL_BINDIR}/../lib/polyfat")

  install(DIRECTORY "${deps_dir}/rocm/lib/amdgcn" "${deps_dir}/rocm/share/doc" DESTINATION "${folder}/rocm"
          COMPONENT compilers OPTIONAL)

  cmake_path(IS_PREFIX deps_dir "${POLYFAT_LLVM_SPIRV}" NORMALIZE translator_was_fetched)
  if(translator_was_fetched AND NOT TARGET polyfat::translator)
    add_executable(polyfat::translator IMPORTED)
    set_target_properties(polyfat::translator PROPERTIES IMPORTED_LOCATION "${POLYFAT_LLVM_SPIRV}")
    install(IMPORTED_RUNTIME_ARTIFACTS polyfat::translator RUNTIME_DEPENDENCY_SET polyfat_translator
            RUNTIME DESTINATION "${folder}/bin" COMPONENT compilers)
    install(RUNTIME_DEPENDENCY_SET polyfat_translator PRE_EXCLUDE_REGEXES "^(ld-linux|lib(c|dl|m|pthread|rt)\\.so)"
            LIBRARY DESTINATION "${folder}/lib" COMPONENT compilers)
  endif()
endfunction()
