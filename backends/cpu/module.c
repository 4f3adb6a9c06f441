/* Loading a host image. The system's loader would need a file, and a statically linked program lacks it. */
#include "backends/cpu/imports.h"
#include "backends/cpu/pocl.h"
#include "common/file.h"
#include "common/util.h"

#include <dlfcn.h>
#include <link.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct module {
    pf_host_image image;
    uint8_t *base;
    void *library; /* with `file`, if the system's loader has it */
    int file;
    pf_cpu_pocl_module pocl; /* in place of an image */
    pf_cpu_kernel kernels[];
} module;

static pfat_status fail_to_map(const char *step) {
    pf_set_errno_message("cannot %s the host image", step);
    return PFAT_ERROR_OUT_OF_MEMORY;
}

static pfat_status map(module *loaded) {
    const pf_host_image *image = &loaded->image;
    void *base = mmap(NULL, image->span, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (base == MAP_FAILED)
        return fail_to_map("map");
    loaded->base = base;
    for (const Elf64_Phdr *segment = image->segments; segment < image->segments + image->segment_count;
         segment++) {
        uint8_t *start = loaded->base + segment->p_vaddr;
        const size_t before = segment->p_vaddr % PF_HOST_PAGE_SIZE;
        memcpy(start, image->bytes + segment->p_offset, segment->p_filesz);
        if (segment->p_flags & PF_X)
            __builtin___clear_cache((char *)start, (char *)start + segment->p_filesz);
        const int access = PROT_READ | (segment->p_flags & PF_X   ? PROT_EXEC
                                        : segment->p_flags & PF_W ? PROT_WRITE
                                                                  : 0);
        if (mprotect(start - before, before + segment->p_memsz, access) != 0)
            return fail_to_map("protect");
    }
    return PFAT_OK;
}

/* Debuggers and profilers find only what the system's loader has loaded. They open the path themselves, so it
 * has this process's number. The file stays open so that no other image gets the same path. */
static pfat_status map_for_debugger(module *loaded, size_t size) {
    loaded->file = memfd_create("polyfat-kernels", MFD_CLOEXEC);
    if (loaded->file < 0)
        return pf_fail_errno("cannot make a file for the host image");
    PF_TRY(pf_write_all(loaded->file, loaded->image.bytes, size));
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/%d/fd/%d", (int)getpid(), loaded->file);
    loaded->library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    struct link_map *place = NULL;
    if (!loaded->library || dlinfo(loaded->library, RTLD_DI_LINKMAP, (void *)&place) != 0)
        return pf_fail(PFAT_ERROR_IMAGE_REJECTED, "cannot load a host image that was built with -g: %s",
                       dlerror());
    loaded->base = (uint8_t *)place->l_addr;
    return PFAT_OK;
}

static pfat_status relocate(const module *loaded) {
#define ADDRESS(symbol, function) (void (*)(void))(function),
    static void (*const imports[])(void) = {PF_HOST_IMPORTS(ADDRESS)};
#undef ADDRESS
    for (size_t i = 0; i < pf_host_image_relocation_count(&loaded->image); i++) {
        pf_host_relocation relocation;
        PF_TRY(pf_host_image_relocation(&loaded->image, i, &relocation));
        const uint64_t value = relocation.addend + (relocation.import == PF_HOST_NO_IMPORT
                                                        ? (uintptr_t)loaded->base
                                                        : (uintptr_t)imports[relocation.import]);
        memcpy(loaded->base + relocation.address, &value, sizeof value);
    }
    return PFAT_OK;
}

/* `distance` is from the image's table. Zero means that there is none, and gives zero. */
static uintptr_t address_at(const module *loaded, int64_t distance) {
    return distance ? (uintptr_t)loaded->base + loaded->image.table_address + (uint64_t)distance : 0;
}

static pfat_status wrap_pocl(pf_cpu_pocl_module pocl, void **out_module) {
    module *loaded = malloc(sizeof *loaded);
    if (!loaded) {
        pfat_module_release(pocl.module);
        return pf_out_of_memory();
    }
    *loaded = (module){.file = -1, .pocl = pocl};
    *out_module = loaded;
    return PFAT_OK;
}

pfat_status pf_cpu_module_load(void *handle, const void *code, size_t size, void **out_module) {
    const pf_cpu_device *device = handle;
    pf_cpu_pocl_module pocl = {0};
    PF_TRY(pf_cpu_pocl_load(device, code, size, &pocl));
    if (pocl.module)
        return wrap_pocl(pocl, out_module);
    pf_host_image image;
    if (pf_host_image_open(code, size, &image) != PFAT_OK)
        return PFAT_ERROR_IMAGE_REJECTED;
    if (image.target->needs & ~device->target->needs)
        return pf_fail(PFAT_ERROR_IMAGE_REJECTED, "the host image needs %s, and this is %s",
                       image.target->in_words, device->target->name);
    module *loaded = calloc(1, sizeof *loaded + image.table.kernel_count * sizeof(pf_cpu_kernel));
    if (!loaded)
        return pf_out_of_memory();
    loaded->image = image;
    loaded->file = -1;
    pfat_status status =
        image.table.flags & PF_HOST_IMAGE_DEBUG ? map_for_debugger(loaded, size) : map(loaded);
    if (status == PFAT_OK)
        status = relocate(loaded);
    if (status != PFAT_OK) {
        pf_cpu_module_unload(handle, loaded);
        return status;
    }
    for (size_t i = 0; i < image.table.kernel_count; i++) {
        const pf_host_kernel record = pf_host_image_kernel(&image, i);
        loaded->kernels[i] = (pf_cpu_kernel){&loaded->image,
                                             pf_host_image_name(&image, record.name),
                                             record,
                                             (pf_host_loop_form *)address_at(loaded, record.loops),
                                             (pf_host_resumable_form *)address_at(loaded, record.resumable),
                                             NULL};
    }
    *out_module = loaded;
    return PFAT_OK;
}

void pf_cpu_module_unload(void *device, void *handle) {
    (void)device;
    module *loaded = handle;
    if (loaded->library)
        dlclose(loaded->library);
    else if (loaded->base)
        munmap(loaded->base, loaded->image.span);
    if (loaded->file >= 0)
        close(loaded->file);
    pfat_module_release(loaded->pocl.module);
    free(loaded);
}

pfat_status pf_cpu_module_global(void *device, void *handle, const char *name, pfat_ptr *out_address,
                                 size_t *out_size) {
    (void)device;
    const module *loaded = handle;
    for (size_t i = 0; i < loaded->image.table.variable_count; i++) {
        const pf_host_variable variable = pf_host_image_variable(&loaded->image, i);
        if (strcmp(name, pf_host_image_name(&loaded->image, variable.name)) == 0) {
            *out_address = address_at(loaded, variable.address);
            *out_size = variable.size;
            return PFAT_OK;
        }
    }
    return pf_fail(PFAT_ERROR_NOT_FOUND, "there is no variable \"%s\"", name);
}

/* The signature may come from an index, or from the SPIR-V that the image was made of. */
static bool has_signature(const pf_cpu_kernel *kernel, const pfat_signature *signature) {
    if (kernel->record.param_count != signature->param_count)
        return false;
    for (uint32_t i = 0; i < signature->param_count; i++) {
        const pfat_param *param = &signature->params[i];
        if (pf_host_image_param(kernel->image, &kernel->record, i).size !=
            (param->kind == PFAT_PARAM_LOCAL ? sizeof(uint64_t) : param->size))
            return false;
    }
    return true;
}

pfat_status pf_cpu_kernel_open(void *device, void *handle, const pfat_signature *signature,
                               pfat_kernel_info *info, void **out_kernel) {
    (void)device;
    module *loaded = handle;
    if (loaded->pocl.module)
        return pf_cpu_pocl_kernel_open(&loaded->pocl, signature->name, info, out_kernel);
    for (pf_cpu_kernel *kernel = loaded->kernels; kernel < loaded->kernels + loaded->image.table.kernel_count;
         kernel++) {
        if (strcmp(kernel->name, signature->name) != 0 || !has_signature(kernel, signature))
            continue;
        info->warp_size = PF_HOST_WARP_SIZE;
        info->max_block_threads =
            kernel->record.max_threads ? kernel->record.max_threads : PF_HOST_MAX_THREADS;
        info->static_shared_bytes = kernel->record.shared_bytes;
        info->max_dynamic_shared_bytes = PF_HOST_MAX_SHARED_BYTES - kernel->record.shared_bytes;
        info->local_bytes = kernel->record.private_bytes;
        *out_kernel = kernel;
        return PFAT_OK;
    }
    return pf_fail(PFAT_ERROR_IMAGE_REJECTED, "the host image has no kernel \"%s\" with those parameters",
                   signature->name);
}
