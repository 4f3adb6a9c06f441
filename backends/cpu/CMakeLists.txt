target_sources(polyfat_runtime PRIVATE driver.c event.c graph.c grid.c half.c launch.c memory.c module.c pocl.c pool.c print.c
               scheduler.c stream.c)
