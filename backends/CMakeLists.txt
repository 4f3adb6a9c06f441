target_sources(polyfat_runtime PRIVATE llvm_clash.c registry.c)
foreach(folder gpu cuda hip cpu spirv opencl)
  add_subdirectory(${folder})
endforeach()
