/* A fake driver's modules, launches and linker. */
#include "tests/fakes/core.h"

#include <elf.h>
#include <stdio.h>

enum {
    MACHINE = BY_VENDOR(EM_CUDA, EM_AMDGPU)
};

/* Zero for anything but the vendor's ELF. */
static size_t elf_size(const void *code) {
    if (strncmp(code, ELFMAG, SELFMAG) != 0)
        return 0;
    Elf64_Ehdr header;
    memcpy(&header, code, sizeof header);
    return header.e_machine == MACHINE ? header.e_shoff + (size_t)header.e_shnum * header.e_shentsize : 0;
}

API(cuModuleLoadData, hipModuleLoadData)(void **out_module, const void *code) {
    BEGIN(UNSAFE);
    const size_t size = elf_size(code);
    if (!size)
        return failure(INVALID_IMAGE);
    object *module = create_object(FAKE_MODULE, FAKE_GLOBAL_BYTES);
    module->code = code;
    module->size = size;
    *out_module = module;
    return SUCCESS;
}

API(cuModuleUnload, hipModuleUnload)(void *module) {
    BEGIN(UNSAFE | INFALLIBLE);
    const object *doomed = lookup(FAKE_MODULE, module);
    if (doomed && is_running(doomed))
        misuse(SUCCESS, "the module is still running");
    return destroy_handle(FAKE_MODULE, module);
}

static int check_name(const object *module, const char *name) {
    if (!module)
        return INVALID_HANDLE;
    return memmem(module->code, module->size, name, strlen(name)) ? SUCCESS : failure(NOT_FOUND);
}

API(cuModuleGetGlobal_v2, hipModuleGetGlobal)(pfat_ptr *out_address, size_t *out_size, void *module,
                                              const char *name) {
    BEGIN(ON_DEVICE);
    const object *owner = find(FAKE_MODULE, module);
    const int result = check_name(owner, name);
    if (result)
        return result;
    *out_address = (pfat_ptr)owner->bytes;
    *out_size = FAKE_GLOBAL_BYTES;
    return SUCCESS;
}

API(cuModuleGetFunction, hipModuleGetFunction)(void **out_function, void *module, const char *name) {
    BEGIN(ON_DEVICE);
    object *owner = find(FAKE_MODULE, module);
    const int result = check_name(owner, name);
    if (result)
        return result;
    kernel *made = calloc(1, sizeof *made);
    if (!made)
        abort();
    *made = (kernel){.next = owner->kernels,
                     .module = owner,
                     .max_dynamic_shared = BY_VENDOR(48, 64) * 1024 - FAKE_STATIC_SHARED_BYTES};
    snprintf(made->name, sizeof made->name, "%s", name);
    *out_function = owner->kernels = made;
    return SUCCESS;
}

kernel *find_kernel(const void *handle) {
    for (const object *module = first_object(); module; module = module->next)
        for (kernel *each = module->kernels; each; each = each->next)
            if (each == handle && module->device == current_device())
                return each;
    misuse(INVALID_HANDLE, "the kernel is not loaded on the current device");
    return NULL;
}

API(cuFuncGetAttribute, hipFuncGetAttribute)(int *out_value, int attribute, void *function) {
    BEGIN(ON_DEVICE);
    /* Threads in a block; bytes of shared, constant and local memory; registers. */
    static const int values[] = {1024, FAKE_STATIC_SHARED_BYTES, 0, 8, 32};
    if (!find_kernel(function) || attribute < 0 || attribute >= (int)(sizeof values / sizeof *values))
        return failure(INVALID_VALUE);
    *out_value = values[attribute];
    return SUCCESS;
}

API(cuOccupancyMaxActiveBlocksPerMultiprocessor,
    hipModuleOccupancyMaxActiveBlocksPerMultiprocessor)(int *out_blocks, void *function, int threads,
                                                        size_t shared_bytes) {
    BEGIN(ON_DEVICE);
    if (!find_kernel(function) || threads <= 0)
        return failure(INVALID_VALUE);
    const int by_threads = FAKE_THREADS_PER_UNIT / threads;
    const int by_shared = max_shared_bytes(current_device()) / (int)(shared_bytes + FAKE_STATIC_SHARED_BYTES);
    *out_blocks = by_threads < by_shared ? by_threads : by_shared;
    return SUCCESS;
}

int launch_kernel(void *function, fake_launch launch) {
    const kernel *launched = find_kernel(function);
    if (!launched)
        return INVALID_HANDLE;
    const uint64_t threads = (uint64_t)launch.block[0] * launch.block[1] * launch.block[2];
    const uint64_t blocks = (uint64_t)launch.grid[0] * launch.grid[1] * launch.grid[2];
    if (!threads || threads > 1024 || !blocks || launch.shared_bytes > (uint32_t)launched->max_dynamic_shared)
        return misuse(INVALID_VALUE, "the shape is past the kernel's limits");
    if (launch.cooperative && blocks > FAKE_THREADS_PER_UNIT / threads * FAKE_COMPUTE_UNITS)
        return failure(COOPERATIVE_TOO_LARGE);
    memcpy(launch.kernel, launched->name, sizeof launch.kernel);
    launch.device = current_device();
    return submit(launch.stream,
                  &(work){.kind = WORK_LAUNCH, .module_serial = launched->module->serial, .launch = launch});
}

#define SHAPE_PARAMETERS                                                                                     \
    unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y, unsigned block_z, \
        unsigned shared_bytes, void *stream, void **params
#define SHAPE_FIELDS                                                                                         \
    .grid = {grid_x, grid_y, grid_z}, .block = {block_x, block_y, block_z}, .shared_bytes = shared_bytes,    \
    .stream = stream, .params = params

API(cuLaunchKernel, hipModuleLaunchKernel)(void *function, SHAPE_PARAMETERS, void **extra) {
    const bool takes_the_streams = BY_VENDOR(fake_state.version >= 13000, false) && current_device() < 0;
    BEGIN(takes_the_streams ? ANYWHERE : ON_DEVICE);
    if (extra)
        return misuse(INVALID_VALUE, "both kinds of argument");
    if (!takes_the_streams)
        return launch_kernel(function, (fake_launch){SHAPE_FIELDS});
    const object *owner = find_on(FAKE_STREAM, stream, ANY_DEVICE);
    if (!owner)
        return INVALID_HANDLE;
    set_current_device(owner->device);
    const int fault = fake_state.devices[owner->device].fault;
    const int result = fault ? failure(fault) : launch_kernel(function, (fake_launch){SHAPE_FIELDS});
    set_current_device(-1);
    return result;
}

API(cuLaunchCooperativeKernel, hipModuleLaunchCooperativeKernel)(void *function, SHAPE_PARAMETERS) {
    BEGIN(ON_DEVICE);
    return launch_kernel(function, (fake_launch){SHAPE_FIELDS, .cooperative = true});
}

#if defined(FAKE_IS_CUDA) || FAKE_VERSION >= 60400000

/* Gives the caller's buffer for errors, or NULL. */
static char *note_jit_options(unsigned count, const int *options, void *const *values) {
    enum {
        ERROR_LOG_BUFFER = 5
    };
    memset(fake_state.has_jit_option, 0, sizeof fake_state.has_jit_option);
    memset(fake_state.jit_options, 0, sizeof fake_state.jit_options);
    for (unsigned i = 0; i < count; i++) {
        if (options[i] >= (FAKE_VERSION < 12000 ? 30 : 35) || fake_state.has_jit_option[options[i]]) {
            misuse(INVALID_VALUE, "an option is unknown or repeated");
            continue;
        }
        fake_state.has_jit_option[options[i]] = true;
        fake_state.jit_options[options[i]] = (uintptr_t)values[i];
    }
    return (char *)fake_state.jit_options[ERROR_LOG_BUFFER];
}

static int check_source(const void *source, size_t size, char *error_log) {
    static const char message[] = "fake compiler: refused as asked\n";
    if (!memmem(source, size, FAKE_REFUSE, strlen(FAKE_REFUSE)))
        return SUCCESS;
    if (error_log)
        memcpy(error_log, message, sizeof message);
    return failure(BY_VENDOR(218, INVALID_VALUE));
}

API(cuLinkCreate_v2, hipLinkCreate)(unsigned count, int *options, void **values, void **out_link) {
    BEGIN(ON_DEVICE);
    object *link = create_object(FAKE_LINK, 0);
    link->error_log = note_jit_options(count, options, values);
    *out_link = link;
    return SUCCESS;
}

API(cuLinkAddData_v2, hipLinkAddData)(void *link, int type, const void *data, size_t size, const char *name,
                                      unsigned count, const int *options, void **values) {
    BEGIN(ON_DEVICE);
    object *state = find(FAKE_LINK, link);
    const bool is_cubin = BY_VENDOR(type == 0, false);
    if (!state || (!is_cubin && type != BY_VENDOR(1, 103)) || !name || count || options || values)
        return misuse(INVALID_VALUE, "the arguments are not those of an input in the vendor's forms");
    if (is_cubin ? memcmp(data, ELFMAG, SELFMAG) != 0
                 : BY_VENDOR(((const char *)data)[size - 1] != 0, size % 4 != 0))
        return misuse(INVALID_VALUE, "the input is not of its type");
    const size_t start = state->bytes ? state->size : sizeof(Elf64_Ehdr);
    Elf64_Ehdr header = {.e_machine = MACHINE, .e_shoff = start + size};
    memcpy(header.e_ident, ELFMAG, SELFMAG);
    state->size = header.e_shoff;
    uint8_t *bytes = realloc(state->bytes, state->size);
    if (!bytes)
        abort();
    memcpy(bytes, &header, sizeof header);
    memcpy(bytes + start, data, size);
    state->bytes = bytes;
    return check_source(data, size, state->error_log);
}

API(cuLinkComplete, hipLinkComplete)(void *link, void **out_code, size_t *out_size) {
    BEGIN(ON_DEVICE);
    const object *state = find(FAKE_LINK, link);
    if (!state || !state->bytes)
        return misuse(INVALID_VALUE, "the link has no input");
    *out_code = state->bytes;
    *out_size = state->size;
    return SUCCESS;
}

API(cuLinkDestroy, hipLinkDestroy)(void *link) {
    BEGIN(INFALLIBLE);
    return destroy_handle(FAKE_LINK, link);
}

#endif
