target_sources(
  polyfat_runtime
  PRIVATE build.c copy.c device.c device_open.c discovery.c event.c fork_guard.c graph.c jit.c kernel.c launch.c
          lookup.c memory.c module.c plan.c runtime.c settings.c stream.c tensor_map.c toolset.c unit.c)
