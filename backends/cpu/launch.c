#include "backends/cpu/pocl.h"
#include "backends/cpu/stream.h"

#include <stdlib.h>
#include <string.h>

static uint32_t most_resident(const pf_cpu_device *device, const pf_cpu_kernel *kernel,
                              const pf_launch *shape) {
    const uint32_t shared = kernel->record.shared_bytes + shape->shared_bytes;
    uint32_t blocks = PF_CPU_CORE_THREADS / (shape->block[0] * shape->block[1] * shape->block[2]);
    if (blocks > PF_CPU_CORE_BLOCKS)
        blocks = PF_CPU_CORE_BLOCKS;
    if (shared && blocks > PF_HOST_MAX_SHARED_BYTES / shared)
        blocks = PF_HOST_MAX_SHARED_BYTES / shared;
    return blocks * (uint32_t)device->pool.core_count;
}

pfat_status pf_cpu_kernel_occupancy(void *device, void *kernel, const pf_launch *shape,
                                    uint32_t *out_resident_blocks) {
    *out_resident_blocks = most_resident(device, kernel, shape);
    return PFAT_OK;
}

typedef struct launch_command {
    pf_cpu_command command;
    pf_cpu_grid grid;
    uint8_t room[]; /* for the parameters, wherever they are aligned */
} launch_command;

static void run_launch(pf_cpu_device *device, const pf_cpu_command *command) {
    pf_cpu_run_grid(device, &((const launch_command *)command)->grid);
}

pfat_status pf_cpu_launch(void *device, void *handle, void *stream, const pf_launch *launch) {
    const pf_cpu_kernel *kernel = handle;
    if (kernel->pocl)
        return pf_cpu_pocl_launch(kernel, stream, launch);
    pf_cpu_grid grid = {.kernel = kernel,
                        .block.dynamic_shared_bytes = launch->shared_bytes,
                        .most_resident = most_resident(device, kernel, launch),
                        .cooperative = (launch->flags & PFAT_LAUNCH_COOPERATIVE) != 0};
    if (grid.cooperative &&
        (uint64_t)launch->grid[0] * launch->grid[1] * launch->grid[2] > grid.most_resident)
        return pf_fail(PFAT_ERROR_LAUNCH,
                       "a cooperative launch of this shape can have %u blocks; ask pfat_kernel_occupancy",
                       grid.most_resident);
    launch_command *command = malloc(sizeof *command + PF_HOST_PARAM_ALIGNMENT + kernel->record.param_bytes);
    if (!command)
        return pf_out_of_memory();
    uint8_t *params = command->room + -(uintptr_t)command->room % PF_HOST_PARAM_ALIGNMENT;
    for (size_t i = 0; i < kernel->record.param_count; i++) {
        const pf_host_param param = pf_host_image_param(kernel->image, &kernel->record, i);
        memcpy(params + param.offset, launch->params[i], param.size);
    }
    grid.block.params = params;
    memcpy(grid.block.size, launch->block, sizeof grid.block.size);
    memcpy(grid.block.grid_size, launch->grid, sizeof grid.block.grid_size);
    command->command = (pf_cpu_command){.run = run_launch};
    command->grid = grid;
    return pf_cpu_submit(stream, &command->command);
}
