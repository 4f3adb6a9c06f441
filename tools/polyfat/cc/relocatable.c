#include "tools/polyfat/cc/relocatable.h"

#include "common/file.h"
#include "common/prefix.h"
#include "common/search.h"
#include "tools/polyfat/cc/device_code.h"
#include "tools/polyfat/embed.h"
#include "tools/polyfat/images.h"

#include <fcntl.h>
#include <gelf.h>
#include <polyfat/cudart.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct found_code {
    pf_buffer fatbins; /* of pfat_fatbin *, one for each object */
    bool linked;
} found_code;

static size_t object_count(const found_code *found) {
    return found->fatbins.size / sizeof(pfat_fatbin *);
}

static pfat_fatbin *object_at(const found_code *found, size_t index) {
    return ((pfat_fatbin *const *)found->fatbins.data)[index];
}

static pfat_status read_object(Elf *object, found_code *found) {
    GElf_Ehdr header;
    size_t names = 0;
    if (!gelf_getehdr(object, &header) || header.e_type != ET_REL || elf_getshdrstrndx(object, &names) != 0)
        return PFAT_OK; /* the linker will judge it */
    for (Elf_Scn *section = NULL; (section = elf_nextscn(object, section));) {
        GElf_Shdr entry;
        const char *name = gelf_getshdr(section, &entry) ? elf_strptr(object, names, entry.sh_name) : NULL;
        found->linked |= name && strcmp(name, ".polyfat." PFAT_CUDART_LINKED_SYMBOL) == 0;
        const Elf_Data *data =
            name && strcmp(name, PFAT_CUDART_RELOCATABLE_SECTION) == 0 ? elf_rawdata(section, NULL) : NULL;
        pfat_fatbin *fatbin = NULL;
        if (!data)
            continue;
        PF_TRY(pfat_fatbin_open(data->d_buf, data->d_size, NULL, &fatbin));
        pf_buffer_append(&found->fatbins, (const void *)&fatbin, sizeof(pfat_fatbin *));
        if (found->fatbins.failed)
            pfat_fatbin_release(fatbin);
    }
    return pf_buffer_status(&found->fatbins);
}

static pfat_status read_file(const char *path, found_code *found) {
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return PFAT_OK;
    elf_version(EV_CURRENT);
    Elf *file = elf_begin(fd, ELF_C_READ, NULL);
    pfat_status status = PFAT_OK;
    for (Elf_Cmd step = ELF_C_READ; file && status == PFAT_OK && step != ELF_C_NULL;) {
        Elf *member = elf_begin(fd, step, file); /* the file itself, unless it is an archive */
        status = read_object(member, found);
        step = elf_next(member);
        elf_end(member);
    }
    elf_end(file);
    close(fd);
    return status == PFAT_OK ? PFAT_OK : pf_fail_within(status, "%s", path);
}

/* As the linker does, it takes the first folder that has the library, and there a shared one first. */
static bool find_archive(const char *const *inputs, const char *name, char out_path[PATH_MAX]) {
    char file[PATH_MAX];
    for (; *inputs; inputs++) {
        const char *folder = pf_starts_with(*inputs, "-L") ? *inputs + 2 : NULL;
        (void)snprintf(file, sizeof file, "lib%s.so", name);
        if (pf_find_in(folder, file, out_path))
            return false;
        (void)snprintf(file, sizeof file, "lib%s.a", name);
        if (pf_find_in(folder, *name == ':' ? name + 1 : file, out_path))
            return true;
    }
    return false;
}

static pfat_status read_inputs(const char *const *inputs, found_code *found) {
    pf_words seen = {0};
    pfat_status status = PFAT_OK;
    for (const char *const *input = inputs; *input && status == PFAT_OK; input++) {
        char archive[PATH_MAX];
        const bool is_library = pf_starts_with(*input, "-l") && find_archive(inputs, *input + 2, archive);
        const char *path = is_library ? archive : *input;
        if (*path != '-' && !pf_words_have(&seen, path))
            status = read_file(path, found);
        PF_WORDS_ADD(&seen, path);
    }
    pf_words_free(&seen);
    return status;
}

static size_t image_for(const pfat_fatbin *object, const char *target) {
    for (size_t image = 0; image < pfat_fatbin_image_count(object); image++)
        if (strcmp(image_at(object, image).label, target) == 0)
            return image;
    return PFAT_NO_INDEX;
}

/* The targets that every object has. */
static pfat_status common_targets(const invocation *call, const found_code *found, pf_words *targets) {
    for (size_t image = 0; image < pfat_fatbin_image_count(object_at(found, 0)); image++) {
        const char *target = image_at(object_at(found, 0), image).label;
        size_t having = 0;
        for (size_t i = 0; i < object_count(found); i++)
            having += image_for(object_at(found, i), target) != PFAT_NO_INDEX;
        if (having == object_count(found))
            PF_WORDS_ADD(targets, target);
        else
            warn(call, "leaving out %s: only %zu of the %zu objects were compiled for it", target, having,
                 object_count(found));
    }
    PF_TRY(pf_words_status(targets));
    return targets->count ? PFAT_OK : pf_fail(PFAT_ERROR_COMPILE, "the objects have no target in common");
}

/* `objects` has room for each step's. */
static pfat_status give_objects(const found_code *found, build_plan *plan, pf_slice *objects) {
    for (build_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        step->job.objects = objects;
        step->job.object_count = object_count(found);
        for (size_t i = 0; i < object_count(found); i++) {
            pfat_bytes bytes = {0};
            PF_TRY(pfat_fatbin_read_image(object_at(found, i), image_for(object_at(found, i), step->target),
                                          &bytes));
            *objects++ = (pf_slice){bytes.data, bytes.size};
        }
    }
    return PFAT_OK;
}

static pfat_status link_objects(const found_code *found, const cc_flags *flags, device_code *code,
                                pfat_bytes *out_fatbin) {
    const size_t count = code->plan.step_count * object_count(found);
    pf_slice *objects = calloc(count + 1, sizeof *objects);
    if (!objects)
        return pf_out_of_memory();
    pfat_status status = give_objects(found, &code->plan, objects);
    if (status == PFAT_OK)
        status = build_device_code(code, flags, out_fatbin);
    for (size_t i = 0; i < count; i++)
        pfat_bytes_free(&(pfat_bytes){(void *)objects[i].data, objects[i].size});
    free(objects);
    return status;
}

/* The recipes link into the compile of a source, so they get an empty one. */
static pfat_status link_found(const invocation *call, const cc_flags *flags, const found_code *found,
                              const char *scratch, const char *object) {
    char source[PATH_MAX + 16];
    (void)snprintf(source, sizeof source, "%s/linked.cu", scratch);
    PF_TRY(pf_scratch_write(source, "\n", 1));
    pf_words targets = {0};
    device_code code = {.without_nvcc = true};
    pfat_bytes fatbin = {0};
    pfat_status status = common_targets(call, found, &targets);
    if (status == PFAT_OK)
        status = plan_device_code(call, flags, source, &targets, &code);
    if (status == PFAT_OK)
        status = link_objects(found, flags, &code, &fatbin);
    if (status == PFAT_OK)
        status = write_fatbin_object(object, PFAT_CUDART_LINKED_SYMBOL, fatbin);
    pfat_bytes_free(&fatbin);
    free_device_code(&code);
    pf_words_free(&targets);
    return status == PFAT_OK ? PFAT_OK : pf_fail_within(status, "cannot link the device code");
}

pfat_status link_device_code(const invocation *call, const cc_flags *flags, const char *const *inputs,
                             const char *scratch, const char *object, bool *out_written) {
    found_code found = {0};
    pfat_status status = read_inputs(inputs, &found);
    *out_written = status == PFAT_OK && object_count(&found) && !found.linked;
    if (*out_written)
        status = link_found(call, flags, &found, scratch, object);
    for (size_t i = 0; i < object_count(&found); i++)
        pfat_fatbin_release(object_at(&found, i));
    pf_buffer_free(&found.fatbins);
    return status;
}
