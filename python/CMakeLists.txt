# The Python package. The build folder gets a copy that works in place: PYTHONPATH=build/python. In a wheel the
# package is the install prefix, and pyproject.toml says what is left out.

if(POLYFAT_SANITIZE OR CMAKE_CROSSCOMPILING)
  return()
endif()
find_package(Python 3.11 QUIET COMPONENTS Interpreter Development.Module)
if(SKBUILD AND NOT (Python_FOUND AND TARGET polyfat-gemm))
  message(FATAL_ERROR "polyfat: the Python package needs Python's headers (python3-dev), and a compiler for the "
    "GEMM's kernels. Run scripts/setup, or see docs/install.md.")
elseif(NOT Python_FOUND OR NOT TARGET polyfat-gemm)
  message(STATUS "polyfat: skipping the Python package: it needs the GEMM, and the headers of Python 3.11 or later")
  return()
endif()

set(package ${CMAKE_CURRENT_BINARY_DIR}/polyfat)
add_library(polyfat-python MODULE core/core.c core/devices.c core/dlpack.c core/fatbin.c core/gemm.c core/launch.c
  core/memory.c core/modules.c core/streams.c)
target_compile_definitions(polyfat-python PRIVATE Py_LIMITED_API=0x030B0000)
target_compile_options(polyfat-python PRIVATE -fno-plt) # a launch makes some thirty calls into Python
target_link_libraries(polyfat-python PRIVATE Python::Module polyfat::gemm)
set_target_properties(polyfat-python PROPERTIES OUTPUT_NAME _core PREFIX "" SUFFIX .abi3.so
  LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH "$ORIGIN/lib")

file(MAKE_DIRECTORY ${package})
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/polyfat polyfat/*.py*)
foreach(file IN LISTS files)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/polyfat/${file} ${package}/${file} SYMBOLIC)
endforeach()
file(CREATE_LINK ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${package}/bin SYMBOLIC)

if(SKBUILD)
  install(TARGETS polyfat-python DESTINATION .)
  # A wheel holds a symbolic link as a second copy, so each library is named for its soname.
  set_target_properties(${POLYFAT_LIBRARIES} PROPERTIES VERSION ${PROJECT_VERSION_MAJOR})
endif()
