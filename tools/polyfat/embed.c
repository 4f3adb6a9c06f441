#include "tools/polyfat/embed.h"

#include "common/file.h"
#include "common/prefix.h"

#include <elf.h>
#include <string.h>

#if defined(__x86_64__)
#define MACHINE EM_X86_64
#elif defined(__aarch64__)
#define MACHINE EM_AARCH64
#else
#define MACHINE EM_NONE
#endif

enum {
    SECTION_FATBIN = 1,
    SECTION_SIZE,
    SECTION_STACK, /* its absence would make the program's stack executable */
    SECTION_SYMBOLS,
    SECTION_NAMES,
    SECTION_COUNT
};

enum {
    FATBIN_ALIGNMENT = 64
};

typedef struct object {
    pf_buffer bytes;
    pf_buffer names;
    Elf64_Shdr sections[SECTION_COUNT];
} object;

pfat_status check_embed_name(invocation *call, const char *symbol) {
    static const char digits_then_letters[] =
        "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    if (symbol[strspn(symbol, digits_then_letters)] || strspn(symbol, "0123456789"))
        return usage_error(call, "--embed takes a C identifier, such as kernels, not '%s'", symbol);
    return MACHINE == EM_NONE
               ? pf_fail(PFAT_ERROR_UNSUPPORTED, "--embed writes objects only for x86-64 and AArch64")
               : PFAT_OK;
}

static Elf64_Word add_name(object *out, const char *start, const char *end) {
    const size_t offset = out->names.size;
    pf_buffer_printf(&out->names, "%s%s%c", start, end, 0);
    return (Elf64_Word)offset;
}

static size_t align(object *out, size_t alignment) {
    while (out->bytes.size % alignment && !out->bytes.failed)
        pf_buffer_append(&out->bytes, "", 1);
    return out->bytes.size;
}

static void add_section(object *out, size_t index, Elf64_Shdr header, const void *contents) {
    header.sh_offset = align(out, header.sh_addralign);
    pf_buffer_append(&out->bytes, contents, header.sh_size);
    out->sections[index] = header;
}

static void lay_out(object *out, const char *symbol, pfat_bytes fatbin) {
    Elf64_Ehdr header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                         .e_type = ET_REL,
                         .e_machine = MACHINE,
                         .e_version = EV_CURRENT,
                         .e_ehsize = sizeof header,
                         .e_shentsize = sizeof(Elf64_Shdr),
                         .e_shnum = SECTION_COUNT,
                         .e_shstrndx = SECTION_NAMES};
    pf_buffer_append(&out->bytes, &header, sizeof header);
    add_name(out, "", "");

    const uint64_t size = fatbin.size;
    const unsigned char global = ELF64_ST_INFO(STB_GLOBAL, STT_OBJECT);
    Elf64_Sym symbols[3] = {{0}};
    symbols[1] = (Elf64_Sym){add_name(out, symbol, ""), global, STV_HIDDEN, SECTION_FATBIN, 0, size};
    symbols[2] =
        (Elf64_Sym){add_name(out, symbol, "_size"), global, STV_HIDDEN, SECTION_SIZE, 0, sizeof size};

    /* `polyfat list` looks in sections of this name, so it holds nothing else. */
    add_section(out, SECTION_FATBIN,
                (Elf64_Shdr){add_name(out, ".polyfat.", symbol), SHT_PROGBITS, SHF_ALLOC, .sh_size = size,
                             .sh_addralign = FATBIN_ALIGNMENT},
                fatbin.data);
    add_section(out, SECTION_SIZE,
                (Elf64_Shdr){add_name(out, ".rodata", ""), SHT_PROGBITS, SHF_ALLOC, .sh_size = sizeof size,
                             .sh_addralign = sizeof size},
                &size);
    add_section(out, SECTION_STACK,
                (Elf64_Shdr){add_name(out, ".note.GNU-stack", ""), SHT_PROGBITS, .sh_addralign = 1}, "");
    add_section(out, SECTION_SYMBOLS,
                (Elf64_Shdr){add_name(out, ".symtab", ""), SHT_SYMTAB, .sh_size = sizeof symbols,
                             .sh_link = SECTION_NAMES, .sh_info = 1, .sh_addralign = _Alignof(Elf64_Sym),
                             .sh_entsize = sizeof *symbols},
                symbols);
    const Elf64_Word own_name = add_name(out, ".strtab", "");
    add_section(out, SECTION_NAMES,
                (Elf64_Shdr){own_name, SHT_STRTAB, .sh_size = out->names.size, .sh_addralign = 1},
                pf_buffer_text(&out->names));

    header.e_shoff = align(out, _Alignof(Elf64_Shdr));
    pf_buffer_append(&out->bytes, out->sections, sizeof out->sections);
    if (!out->bytes.failed)
        memcpy(out->bytes.data, &header, sizeof header);
}

static const char header_mark[] = "/* Made by polyfat build --embed. */\n";

/* The user may well have a header of that name. */
static pfat_status check_replaceable(const char *path) {
    pf_buffer old = {0};
    (void)pf_read_file(path, SIZE_MAX / 2, &old);
    const bool ours = !old.size || pf_starts_with(pf_buffer_text(&old), header_mark);
    pf_buffer_free(&old);
    return ours ? PFAT_OK
                : pf_fail(PFAT_ERROR_EXISTS,
                          "%s was not made by polyfat, and writing over it would lose it; give --embed "
                          "another name",
                          path);
}

static pfat_status write_header(const char *object_path, const char *symbol) {
    pf_buffer path = {0};
    pf_buffer text = {0};
    pf_buffer_printf(&path, "%.*s%s.h", (int)(basename(object_path) - object_path), object_path, symbol);
    pf_buffer_printf(&text,
                     "%s#pragma once\n#include <stddef.h>\n\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n"
                     "extern __attribute__((visibility(\"hidden\"))) const unsigned char %s[];\n"
                     "extern __attribute__((visibility(\"hidden\"))) const size_t %s_size;\n#ifdef "
                     "__cplusplus\n}\n#endif\n",
                     header_mark, symbol, symbol);
    pfat_status status =
        path.failed || text.failed ? pf_out_of_memory() : check_replaceable(pf_buffer_text(&path));
    if (status == PFAT_OK)
        status = pf_replace_file(pf_buffer_text(&path), text.data, text.size);
    pf_buffer_free(&text);
    pf_buffer_free(&path);
    return status;
}

pfat_status write_fatbin_object(const char *path, const char *symbol, pfat_bytes fatbin) {
    object out = {0};
    lay_out(&out, symbol, fatbin);
    const pfat_status status = out.bytes.failed || out.names.failed
                                   ? pf_out_of_memory()
                                   : pf_replace_file(path, out.bytes.data, out.bytes.size);
    pf_buffer_free(&out.bytes);
    pf_buffer_free(&out.names);
    return status;
}

pfat_status write_embedded(const char *path, const char *symbol, pfat_bytes fatbin) {
    PF_TRY(write_header(path, symbol));
    return write_fatbin_object(path, symbol, fatbin);
}
