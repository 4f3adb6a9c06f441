polyfat_add_test(fault SOURCES fault.c LIBRARIES test_devices polyfat::polyfat)

polyfat_buildable_targets(targets TARGETS sm_90 compute_75 gfx90a gfx942 gfx1100 gfx1201 gfx10-3-generic spirv64
                          ${POLYFAT_NATIVE_CPU_TARGETS})
if(NOT targets)
  polyfat_skip_test(conformance "there is no compiler for its kernels")
  return()
endif()
polyfat_add_test(conformance SOURCES main.c hopper.c launches.c memory.c modules.c streams.c
                 LIBRARIES test_devices polyfat::polyfat)
polyfat_test_on_pocl(conformance)

polyfat_buildable_targets(hopper_targets REQUIRE_NVCC TARGETS compute_90)
if(hopper_targets)
  set(hopper_unit UNIT hopper SOURCES hopper.cu TARGETS ${hopper_targets})
  target_compile_definitions(test-conformance PRIVATE HAVE_HOPPER_KERNELS)
endif()
polyfat_embed(test-conformance NAME conformance_kernels SOURCES basic.cu other.cu TARGETS ${targets} ${hopper_unit})
