# `cmake --build build --target package` makes a tarball of everything and, where there is dpkg, a .deb of each
# component.

set(CPACK_GENERATOR TGZ)
find_program(POLYFAT_DPKG_SHLIBDEPS dpkg-shlibdeps)
mark_as_advanced(POLYFAT_DPKG_SHLIBDEPS)
if(POLYFAT_DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_VENDOR polyfat)
set(CPACK_PACKAGE_CONTACT "The polyfat project" CACHE STRING "The maintainer named in the .deb")
set(CPACK_PACKAGE_FILE_NAME polyfat-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE zstd)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

set(runtime libpolyfat${PROJECT_VERSION_MAJOR})
set(CPACK_DEBIAN_RUNTIME_PACKAGE_NAME ${runtime})
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_RUNTIME_DESCRIPTION "The shared libraries, which run a fatbin's code on an NVIDIA or AMD GPU, an
OpenCL device or the CPU.")
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SUGGESTS polyfat-compilers)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_REPLACES polyfat) # for upgrades from a single package of that name

# Written here, since CPack's own list would also offer the private libraries of the compilers' package.
list(TRANSFORM POLYFAT_SHARED_LIBRARIES REPLACE ".+" "lib\\0 ${PROJECT_VERSION_MAJOR} ${runtime} (>= ${PROJECT_VERSION})\n"
  OUTPUT_VARIABLE shlibs)
file(WRITE ${generated}/shlibs ${shlibs})
file(WRITE ${generated}/triggers "activate-noawait ldconfig\n")
set(CPACK_DEBIAN_RUNTIME_PACKAGE_CONTROL_EXTRA ${generated}/shlibs ${generated}/triggers)

set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_NAME polyfat)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_DEVELOPMENT_DESCRIPTION "The polyfat command, the headers, the static libraries, the CMake and
pkg-config files, and the manual.")
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_DEPENDS "${runtime} (= ${PROJECT_VERSION}), \
libelf-dev, libzstd-dev, liblz4-dev, liblzma-dev, zlib1g-dev, libxxhash-dev, libmsgpack-dev") # for the static libraries
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_RECOMMENDS "polyfat-compilers, clang-22, g++, spirv-tools")
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_SUGGESTS libomp5)

set(CPACK_DEBIAN_COMPILERS_PACKAGE_NAME polyfat-compilers)
set(CPACK_DEBIAN_COMPILERS_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_COMPILERS_DESCRIPTION "polyfat-lower, which builds code for CPUs and SPIR-V, and compiles SPIR-V
for any device at run time.")
set(CPACK_DEBIAN_COMPILERS_PACKAGE_DEPENDS "lld-22, libclc-22")
set(CPACK_DEBIAN_COMPILERS_PACKAGE_REPLACES polyfat)
if(NOT TARGET polyfat::translator)
  set(CPACK_DEBIAN_COMPILERS_PACKAGE_RECOMMENDS "llvm-spirv-22 | llvm-spirv-21 | llvm-spirv-20 | llvm-spirv-19")
endif()
include(CPack)
