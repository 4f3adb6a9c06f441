target_sources(polyfat_runtime PRIVATE
  absence.c build.c collect.c compile.c copy.c device.c device_open.c discovery.c eager.c event.c fork_guard.c
  graph.c jit.c kernel.c launch.c limits.c lookup.c memory.c module.c name_table.c partition.c plan.c
  precompile.c report.c runtime.c settings.c source_cache.c step.c stream.c tensor_map.c toolset.c unit.c)
