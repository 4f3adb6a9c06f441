#include "common/util.h"
#include "compat/builder.h"
#include "compat/exports.h"
#include "compat/nvfatbin_options.h"
#include "compat/relocatable.h"

#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    INTERFACE_MAJOR = 13,
    INTERFACE_MINOR = 2,
    ENTRY_TILE_IR = 0x80
};

/* NOLINTNEXTLINE(bugprone-reserved-identifier): see the header */
struct _nvFatbinHandle {
    pf_builder builder;
};

#define null_pointer() pf_refuse(NVFATBIN_ERROR_NULL_POINTER, "%s: an argument is NULL", __func__)

static nvFatbinResult result_of(pfat_status status) {
    if (status == PFAT_ERROR_LIMIT)
        return NVFATBIN_ERROR_COMPRESSED_SIZE_EXCEEDED;
    return status == PFAT_OK ? NVFATBIN_SUCCESS : NVFATBIN_ERROR_INTERNAL;
}

nvFatbinResult nvFatbinCreate(nvFatbinHandle *out_handle, const char **options, size_t option_count) {
    if (!out_handle || (!options && option_count))
        return null_pointer();
    *out_handle = NULL;
    pf_builder builder = {0};
    if (pf_nvfatbin_options(options, option_count, &builder.options) != PFAT_OK)
        return NVFATBIN_ERROR_UNRECOGNIZED_OPTION;
    if (pfat_fatbin_create(&builder.fatbin) != PFAT_OK)
        return NVFATBIN_ERROR_INTERNAL;
    *out_handle = malloc(sizeof **out_handle);
    if (!*out_handle) {
        pf_builder_free(&builder);
        return pf_refuse(NVFATBIN_ERROR_INTERNAL, "out of host memory");
    }
    (*out_handle)->builder = builder;
    return NVFATBIN_SUCCESS;
}

nvFatbinResult nvFatbinDestroy(nvFatbinHandle *handle) {
    if (!handle || !*handle)
        return null_pointer();
    pf_builder_free(&(*handle)->builder);
    free(*handle);
    *handle = NULL;
    return NVFATBIN_SUCCESS;
}

static nvFatbinResult check_input(nvFatbinHandle handle, const void *code, size_t size) {
    if (!handle || !code)
        return pf_refuse(NVFATBIN_ERROR_NULL_POINTER, "the handle or the code is NULL");
    return size ? NVFATBIN_SUCCESS : pf_refuse(NVFATBIN_ERROR_EMPTY_INPUT, "the code's size is zero");
}

/* One image, and what its caller says of it. */
typedef struct entry {
    const void *code;
    size_t size;
    pfat_add_options options;
    unsigned long sm;
    char target[PFAT_TARGET_SIZE];
} entry;

static nvFatbinResult describe(nvFatbinHandle handle, const char *arch, entry *self) {
    const nvFatbinResult result = check_input(handle, self->code, self->size);
    if (result != NVFATBIN_SUCCESS)
        return result;
    if (!arch)
        return pf_refuse(NVFATBIN_ERROR_NULL_POINTER, "the architecture is NULL");
    char *suffix = NULL;
    self->sm = strtoul(arch, &suffix, 10);
    if (*suffix && (suffix == arch || !strchr("af", *suffix) || suffix[1]))
        return pf_refuse(NVFATBIN_ERROR_INVALID_ARCH, "'%s' is not an architecture; write it like 80 or 90a",
                         arch);
    snprintf(self->target, sizeof self->target, "%lu%s", self->sm, suffix);
    self->options.struct_size = sizeof self->options;
    self->options.flags = PFAT_ADD_KEEP_DUPLICATE;
    self->options.target = self->target;
    return NVFATBIN_SUCCESS;
}

/* NVIDIA's library takes any suffix for a cubin, and any architecture for PTX. A claim that does no harm is
 * let through here too, but the entry gets the image's own target. */
static bool claim_is_harmless(const entry *self, const char *own_target) {
    const unsigned long own_sm = strtoul(own_target + strcspn(own_target, "0123456789"), NULL, 10);
    return self->options.kind == PFAT_IMAGE_PTX ? own_sm <= self->sm : own_sm == self->sm;
}

static nvFatbinResult add_image(nvFatbinHandle handle, entry *self, nvFatbinResult if_invalid,
                                nvFatbinResult if_mismatched) {
    pfat_fatbin *image = NULL;
    const pfat_status status = pfat_fatbin_open(self->code, self->size, NULL, &image);
    if (status != PFAT_OK)
        return status == PFAT_ERROR_OUT_OF_MEMORY ? NVFATBIN_ERROR_INTERNAL : if_invalid;
    const pfat_image_info info = pf_image_info_of(image, 0);
    nvFatbinResult result = NVFATBIN_SUCCESS;
    if (pfat_fatbin_format(image) != PFAT_FORMAT_IMAGE || info.kind != self->options.kind) {
        result = pf_refuse(if_invalid, "the code is not a bare image of the kind %s",
                           pfat_image_kind_name(self->options.kind));
    } else if (!claim_is_harmless(self, info.target)) {
        result = pf_refuse(if_mismatched, "the code is for %s, not for %s", info.target, self->target);
    } else if (pf_builder_merge(&handle->builder, image, self->options) != PFAT_OK) {
        self->options.target = NULL;
        result = result_of(pf_builder_merge(&handle->builder, image, self->options));
    }
    pfat_fatbin_release(image);
    return result;
}

nvFatbinResult nvFatbinAddCubin(nvFatbinHandle handle, const void *code, size_t size, const char *arch,
                                const char *identifier) {
    entry cubin = {.code = code, .size = size, .options = {.kind = PFAT_IMAGE_CUBIN, .label = identifier}};
    const nvFatbinResult result = describe(handle, arch, &cubin);
    if (result != NVFATBIN_SUCCESS)
        return result;
    if (handle->builder.options.flags & PFAT_WRITE_NVIDIA_32_BIT)
        return pf_refuse(NVFATBIN_ERROR_ELF_SIZE_MISMATCH, "polyfat takes only 64-bit cubins; leave out -32");
    Elf64_Ehdr header = {0};
    memcpy(&header, code, size < sizeof header ? size : sizeof header);
    const bool foreign = memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_machine != EM_NONE &&
                         header.e_machine != EM_CUDA;
    return add_image(handle, &cubin,
                     foreign ? NVFATBIN_ERROR_ELF_ARCH_MISMATCH : NVFATBIN_ERROR_ELF_SIZE_MISMATCH,
                     NVFATBIN_ERROR_ELF_ARCH_MISMATCH);
}

static nvFatbinResult fault_of_ptx(const char *code, size_t size) {
    const size_t length = strnlen(code, size);
    if (!memmem(code, length, ".version", strlen(".version")))
        return NVFATBIN_ERROR_MISSING_PTX_VERSION;
    return memmem(code, length, ".target", strlen(".target")) ? NVFATBIN_ERROR_INTERNAL
                                                              : NVFATBIN_ERROR_MISSING_PTX_ARCH;
}

nvFatbinResult nvFatbinAddPTX(nvFatbinHandle handle, const char *code, size_t size, const char *arch,
                              const char *identifier, const char *options) {
    entry ptx = {.code = code,
                 .size = size,
                 .options = {.kind = PFAT_IMAGE_PTX, .label = identifier, .options = options}};
    const nvFatbinResult result = describe(handle, arch, &ptx);
    return result ? result
                  : add_image(handle, &ptx, fault_of_ptx(code, size), NVFATBIN_ERROR_PTX_ARCH_MISMATCH);
}

nvFatbinResult nvFatbinAddLTOIR(nvFatbinHandle handle, const void *code, size_t size, const char *arch,
                                const char *identifier, const char *options) {
    entry ir = {.code = code,
                .size = size,
                .options = {.kind = PFAT_IMAGE_LTOIR, .label = identifier, .options = options}};
    const nvFatbinResult result = describe(handle, arch, &ir);
    return result ? result : result_of(pfat_fatbin_add(handle->builder.fatbin, code, size, &ir.options));
}

nvFatbinResult nvFatbinAddTileIR(nvFatbinHandle handle, const void *code, size_t size, const char *identifier,
                                 const char *options) {
    static const char magic[] = "\x7fTileIR";
    const nvFatbinResult result = check_input(handle, code, size);
    if (result != NVFATBIN_SUCCESS)
        return result;
    if (size < sizeof magic || memcmp(code, magic, sizeof magic) != 0)
        return pf_refuse(NVFATBIN_ERROR_INTERNAL, "the code is not Tile IR bytecode");
    const pfat_add_options with = {.struct_size = sizeof with,
                                   .flags = PFAT_ADD_KEEP_DUPLICATE,
                                   .label = identifier,
                                   .options = options,
                                   .kind = PFAT_IMAGE_OTHER,
                                   .nvidia_kind = ENTRY_TILE_IR};
    return result_of(pfat_fatbin_add(handle->builder.fatbin, code, size, &with));
}

nvFatbinResult nvFatbinAddReloc(nvFatbinHandle handle, const void *code, size_t size) {
    const nvFatbinResult result = check_input(handle, code, size);
    if (result != NVFATBIN_SUCCESS)
        return result;
    const pfat_status status = pf_add_relocatable_ptx(&handle->builder, code, size);
    return status == PFAT_ERROR_EXISTS ? NVFATBIN_ERROR_IDENTIFIER_REUSE : result_of(status);
}

nvFatbinResult nvFatbinAddIndex(nvFatbinHandle handle, const void *code, size_t size,
                                const char *identifier) {
    (void)identifier;
    const nvFatbinResult result = check_input(handle, code, size);
    return result
               ? result
               : pf_refuse(NVFATBIN_ERROR_INVALID_INDEX, "polyfat cannot check an index, so it takes none");
}

nvFatbinResult nvFatbinSize(nvFatbinHandle handle, size_t *out_size) {
    return handle && out_size ? result_of(pf_builder_measure(&handle->builder, out_size)) : null_pointer();
}

nvFatbinResult nvFatbinGet(nvFatbinHandle handle, void *buffer) {
    return handle && buffer ? result_of(pf_builder_fetch(&handle->builder, buffer)) : null_pointer();
}

nvFatbinResult nvFatbinVersion(unsigned int *out_major, unsigned int *out_minor) {
    if (!out_major || !out_minor)
        return null_pointer();
    *out_major = INTERFACE_MAJOR;
    *out_minor = INTERFACE_MINOR;
    return NVFATBIN_SUCCESS;
}

const char *nvFatbinGetErrorString(nvFatbinResult result) {
    static const char *const texts[] = {
        [NVFATBIN_SUCCESS] = NULL,
        [NVFATBIN_ERROR_INTERNAL] = "the input is unusable, or the call failed",
        [NVFATBIN_ERROR_ELF_ARCH_MISMATCH] = "the cubin is not for the stated architecture",
        [NVFATBIN_ERROR_ELF_SIZE_MISMATCH] = "the input is not a whole cubin of the fatbin's word size",
        [NVFATBIN_ERROR_MISSING_PTX_VERSION] = "the PTX has no .version",
        [NVFATBIN_ERROR_NULL_POINTER] = "an argument is NULL",
        [NVFATBIN_ERROR_COMPRESSION_FAILED] = "the code could not be compressed",
        [NVFATBIN_ERROR_COMPRESSED_SIZE_EXCEEDED] = "the code is too large for a fatbin",
        [NVFATBIN_ERROR_UNRECOGNIZED_OPTION] = "an option is unknown, or at odds with another",
        [NVFATBIN_ERROR_INVALID_ARCH] = "the architecture is not written like 80 or 90a",
        [NVFATBIN_ERROR_INVALID_NVVM] = "the input is not LTO-IR",
        [NVFATBIN_ERROR_EMPTY_INPUT] = "the input is empty",
        [NVFATBIN_ERROR_MISSING_PTX_ARCH] = "the PTX has no .target",
        [NVFATBIN_ERROR_PTX_ARCH_MISMATCH] = "the PTX cannot run on the stated architecture",
        [NVFATBIN_ERROR_MISSING_FATBIN] = "the host object has no device code",
        [NVFATBIN_ERROR_INVALID_INDEX] = "the input is not a usable index",
        [NVFATBIN_ERROR_IDENTIFIER_REUSE] =
            "relocatable PTX with this identifier and architecture was added before",
        [NVFATBIN_ERROR_INTERNAL_PTX_OPTION] = "a PTX option is reserved",
    };
    return (size_t)result < PF_COUNT(texts) ? texts[result] : "not an nvFatbin result";
}
