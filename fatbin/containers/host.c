/* The device code in executables, shared libraries and object files. */
#include "common/prefix.h"
#include "fatbin/containers/containers.h"
#include "fatbin/images/elf_file.h"
#include "fatbin/util/damage.h"

#include <string.h>

static const char linked_section[] = ".nv_fatbin";
static const char relocatable_section[] = "__nv_relfatbin";

static bool holds_containers(const char *name) {
    static const char *const names[] = {linked_section, ".hip_fatbin", ".llvm.offloading"};
    for (size_t i = 0; i < PF_COUNT(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return pf_starts_with(name, ".polyfat.");
}

/* A linked file also keeps the code that went into its device link. Like cuobjdump, a plain search shows that
 * only if there is nothing else. */
static pfat_status read_section(pf_scan *scan, const char *name, pf_span contents, bool is_linked) {
    const char *bundle_id = name;
    if (pf_skip_prefix(&bundle_id, PF_BUNDLE_MAGIC))
        return pf_bundle_read_entry(scan, contents, pf_slice_of_text(bundle_id));
    if (holds_containers(name))
        return pf_scan_run(scan, contents);
    if (strcmp(name, relocatable_section) != 0)
        return scan->deep ? pf_scan_deep(scan, contents) : PFAT_OK;
    if (is_linked && !scan->deep)
        return PFAT_OK;
    scan->relocatable = true;
    const pfat_status status = pf_scan_run(scan, contents);
    scan->relocatable = false;
    return status;
}

static pfat_status check_sections(const pf_elf *elf, bool *out_is_linked) {
    uint64_t bytes = 0;
    for (size_t i = 1; i < elf->section_count; i++) {
        const char *name = NULL;
        PF_TRY(pf_elf_section_name(elf, i, &name));
        *out_is_linked |= strcmp(name, linked_section) == 0;
        bytes += pf_elf_has_contents(&elf->header, &elf->sections[i]) ? elf->sections[i].sh_size : 0;
        if (strcmp(name, ".rocm_kpack_ref") == 0)
            return pf_fail(PFAT_ERROR_UNSUPPORTED,
                           "its device code was moved to ROCm kpack archives, which polyfat "
                           "does not read; unpack those with ROCm's tools");
    }
    return bytes > elf->bytes.size ? pf_damaged("the sections of the host file overlap") : PFAT_OK;
}

static pfat_status read_sections(pf_scan *scan, const pf_elf *elf, pf_span file) {
    if (!elf->section_count)
        return scan->deep ? pf_scan_deep(scan, file) : PFAT_OK;
    bool is_linked = false;
    PF_TRY(check_sections(elf, &is_linked));
    for (size_t i = 1; i < elf->section_count; i++) {
        const GElf_Shdr *section = &elf->sections[i];
        if (!pf_elf_has_contents(&elf->header, section))
            continue;
        const char *name = NULL;
        PF_TRY(pf_elf_section_name(elf, i, &name));
        const pf_span contents = pf_span_first(pf_span_from(file, section->sh_offset), section->sh_size);
        const pfat_status status = read_section(scan, name, contents, is_linked);
        if (status != PFAT_OK)
            return pf_fail_within(status, "section %.100s", name);
    }
    return PFAT_OK;
}

/* libelf reads a whole file through its descriptor, touching only the tables. A part of one is read first. */
pfat_status pf_host_read(pf_scan *scan, pf_span span, uint64_t *out_length) {
    *out_length = span.size;
    pf_view view = {.bytes.size = span.size};
    if (span.source->bytes || span.offset)
        PF_TRY(pf_view_open(span, &view));
    pf_elf elf;
    pfat_status status = pf_elf_open(view.bytes, span.source->fd, &elf);
    if (status == PFAT_OK)
        status = read_sections(scan, &elf, span);
    pf_elf_close(&elf);
    pf_view_close(&view);
    return status;
}
