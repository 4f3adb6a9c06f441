# `cmake --build build --target package` makes a tarball and, where there is dpkg, a .deb.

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

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "A C library that ships GPU code for NVIDIA, AMD and OpenCL devices in one
file, and runs it on whichever is present. With the polyfat command, the
headers, and the CMake and pkg-config files.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON) # which also has the package run ldconfig
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "clang-22, lld-22, libclc-22, spirv-tools")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
  "llvm-spirv-19, libelf-dev, libzstd-dev, liblz4-dev, liblzma-dev, zlib1g-dev, libxxhash-dev, libmsgpack-dev, g++")
include(CPack)
