# What `cmake --install` puts in place. The installed tree may be moved.
#
# The component `runtime` is the shared libraries, `compilers` is polyfat-lower, and `development` is the rest.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME development)

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/polyfat)
set(generated ${PROJECT_BINARY_DIR}/package)

foreach(library IN LISTS POLYFAT_LIBRARIES)
  if(library MATCHES "compat") # apart, since they have the names of the vendors' own headers
    target_include_directories(${library} INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/polyfat/compat>)
  endif()
endforeach()
install(TARGETS ${POLYFAT_LIBRARIES} polyfat-pack EXPORT polyfat
  LIBRARY COMPONENT runtime NAMELINK_COMPONENT development INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS polyfat-cli)
polyfat_install_compilers()

install(DIRECTORY include/ TYPE INCLUDE)
install(DIRECTORY compat/include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/polyfat/compat)
install(FILES ${PROJECT_BINARY_DIR}/share/man/man1/polyfat.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES README.md CONTRIBUTING.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC PATTERN build EXCLUDE PATTERN __pycache__ EXCLUDE)
# The manual's links to the headers.
file(RELATIVE_PATH doc_to_include ${CMAKE_INSTALL_FULL_DOCDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(MAKE_DIRECTORY ${generated})
file(CREATE_LINK ${doc_to_include} ${generated}/include SYMBOLIC)
install(FILES ${generated}/include TYPE DOC)

# find_package(polyfat)
install(EXPORT polyfat NAMESPACE polyfat:: FILE polyfatTargets.cmake DESTINATION ${package_dir})
configure_file(cmake/polyfatConfig.cmake.in ${generated}/polyfatConfig.cmake @ONLY)
write_basic_package_version_file(${generated}/polyfatConfigVersion.cmake COMPATIBILITY SameMajorVersion)
file(GLOB modules cmake/Polyfat*.cmake)
install(FILES ${modules} ${generated}/polyfatConfig.cmake ${generated}/polyfatConfigVersion.cmake
  DESTINATION ${package_dir})

# pkg-config
file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
get_filename_component(msgpack_file ${POLYFAT_LIBRARY_msgpackc} NAME)

function(install_pkg_config name description requires include_suffix private_libraries)
  if(TARGET ${name})
    configure_file(cmake/polyfat.pc.in ${generated}/${name}.pc @ONLY)
    install(FILES ${generated}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
  endif()
endfunction()

install_pkg_config(polyfat "${PROJECT_DESCRIPTION}" "" ""
  "-lelf -lzstd -llz4 -llzma -lz -lxxhash -lsupc++ -l:${msgpack_file} -lm -lpthread -ldl")
install_pkg_config(polyfat-gemm "The INT8 GEMM of polyfat" polyfat "" "")
install_pkg_config(polyfat-compat "The nvFatbin and hipFatbin calls, on polyfat" polyfat /polyfat/compat "")
install_pkg_config(polyfat-cudart "The CUDA runtime, on polyfat" polyfat /polyfat/cuda -lstdc++)

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Package.cmake)
endif()
