/* Targets, and what is read from each kind of image. */
#include "fatbin/image.h"
#include "tests/fatbin/helpers.h"

#include <elf.h>

static void targets_take_the_spellings_that_people_use(void **state) {
    (void)state;
    static const char *const spellings[][2] = {
        {"sm_90", "sm_90"},
        {"90a", "sm_90a"},
        {"9.0", "sm_90"},
        {"SM_90", "sm_90"},
        {"sm90", "sm_90"},
        {" 12.1\n", "sm_121"},
        {"10.0f", "sm_100f"},
        {"COMPUTE_80", "compute_80"},
        {"lto_90", "lto_90"},
        {"GFX90A", "gfx90a"},
        {"gfx90a:xnack-:sramecc+", "gfx90a:sramecc+:xnack-"},
        {"amdgcn-amd-amdhsa--gfx10-3-generic", "gfx10-3-generic"},
        {"amdgpu12.50-amd-amdhsa-unknown-gfx1250", "gfx1250"},
        {"gfx1250-strict:xnack-", "gfx1250-strict:xnack-"},
        {"gfx1310", "gfx1310"},
        {"SPIRV64", "spirv64"},
        {"amdgcnspirv", "amdgcnspirv"},
    };
    static const char *const refused[] = {
        "",        "sm_",          "9",   "942",          "9.00",
        "sm_90b",  "sm_90 sm_80",  "gfx", "gfx9",         "gfx90a:xnack",
        "gfx90a:", "gfx90a:wave+", "x86", "gfx11generic", "gfx90a:xnack+:xnack-"};
    char usual[PFAT_TARGET_SIZE];
    for (size_t i = 0; i < PF_COUNT(spellings); i++) {
        assert_ok(pfat_target_normalize(spellings[i][0], usual));
        assert_string_equal(usual, spellings[i][1]);
    }
    for (size_t i = 0; i < PF_COUNT(refused); i++)
        assert_error(pfat_target_normalize(refused[i], usual), PFAT_ERROR_INVALID_ARGUMENT, "like sm_90a");
}

static void each_image_gives_its_own_target(void **state) {
    (void)state;
    static const struct {
        const char *file;
        const char *kind;
        const char *target;
        uint32_t version;
        uint32_t flags;
    } images[] = {
        {"sm_75.cubin", "cubin", "sm_75", 0, 0},
        {"sm_75-abi7.cubin", "cubin", "sm_75", 0, 0},
        {"sm_90a.cubin", "cubin", "sm_90a", 0, 0},
        {"sm_90a-abi7.cubin", "cubin", "sm_90a", 0, 0},
        {"sm_100a-cuda12.cubin", "cubin", "sm_100a", 0, 0},
        {"sm_100f.cubin", "cubin", "sm_100f", 0, 0},
        {"relocatable.cubin", "cubin", "sm_90", 0, PFAT_IMAGE_RELOCATABLE},
        {"compute_75.ptx", "ptx", "compute_75", 9000, 0},
        {"lto_90.ltoir", "ltoir", "lto_90", 0, 0},
        {"gfx90a.hsaco", "hsaco", "gfx90a", 4, 0},
        {"gfx942.hsaco", "hsaco", "gfx942:sramecc+:xnack-", 5, 0},
        {"gfx11-generic.hsaco", "hsaco", "gfx11-generic", 6, 0},
        {"amdgcnspirv.spv", "spirv", "amdgcnspirv", 1060, 0},
        {"spirv64.spv", "spirv", "spirv64", 1030, 0},
    };
    for (size_t i = 0; i < PF_COUNT(images); i++) {
        pfat_fatbin *fatbin = opened(fixture(images[i].file));
        const pfat_image_info info = info_of(fatbin, 0);
        assert_int_equal(pfat_fatbin_format(fatbin), PFAT_FORMAT_IMAGE);
        assert_string_equal(pfat_image_kind_name(info.kind), images[i].kind);
        assert_string_equal(info.target, images[i].target);
        assert_int_equal(info.version, images[i].version);
        assert_int_equal(info.flags, images[i].flags);
        assert_same_bytes(image_of(fatbin, 0), fixture(images[i].file));
        pfat_fatbin_release(fatbin);
    }
}

static void a_processor_newer_than_polyfat_is_named_by_its_metadata(void **state) {
    (void)state;
    pfat_bytes image = patched(fixture("gfx90a.hsaco"), offsetof(Elf64_Ehdr, e_flags), 0xF0, 1);
    image = patched(image, offset_of_text(image, "--gfx90a") + 7, 'f', 1);
    pfat_fatbin *fatbin = opened(image);
    assert_string_equal(choice_for(fatbin, 0, "gfx90f:xnack-"), "gfx90f");
    pfat_fatbin_release(fatbin);
}

static void the_newest_processors_are_known_by_number(void **state) {
    (void)state;
    static const struct {
        uint8_t number;
        const char *image, *device;
    } cases[] = {{0x54, "gfx11-generic", "gfx1154"},   {0x62, "gfx11-7-generic", "gfx1172"},
                 {0x5B, "gfx12-5-generic", "gfx1251"}, {0x63, "gfx13-generic", "gfx1310"},
                 {0x5D, "gfx1170", "gfx1170"},         {0xEB, "gfx1250-strict", "gfx1250-strict"}};
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        pfat_fatbin *fatbin = opened(
            patched(fixture("gfx11-generic.hsaco"), offsetof(Elf64_Ehdr, e_flags), cases[i].number, 1));
        assert_string_equal(choice_for(fatbin, 0, cases[i].device), cases[i].image);
        assert_contains(choice_for(fatbin, 0, "gfx1399-later"), "none: ");
        pfat_fatbin_release(fatbin);
    }
}

/* A library of CUDA 12.1 has such cubins, and the driver runs them. */
static void a_cubins_relocations_need_not_name_its_symbols(void **state) {
    (void)state;
    pfat_bytes image = fixture("sm_75-abi7.cubin");
    const Elf64_Ehdr *header = image.data;
    size_t changed = 0;
    for (size_t i = 1; i < header->e_shnum; i++) {
        const size_t at = header->e_shoff + i * sizeof(Elf64_Shdr);
        const uint32_t type = pf_u32((const uint8_t *)image.data + at + offsetof(Elf64_Shdr, sh_type));
        if (type == SHT_REL || type == SHT_RELA) {
            image = patched(image, at + offsetof(Elf64_Shdr, sh_link), 0, 4);
            changed++;
        }
    }
    assert_true(changed > 0);
    assert_ok(try_verify(image));
}

static void assert_signature(const char *file, const char *kernel, const char *expected) {
    pfat_fatbin *fatbin = packed(file);
    assert_string_equal(signature_of(fatbin, 0, kernel), expected);
    fatbin = reopened(fatbin, NULL);
    assert_string_equal(signature_of(fatbin, 0, kernel), expected);
    pfat_fatbin_release(fatbin);
}

static void one_source_has_one_layout_in_every_kind(void **state) {
    (void)state;
    static const struct {
        const char *file;
        char pointer;
        const char *usual_limit;
    } images[] = {{"sm_75.cubin", '?', ""},
                  {"sm_90a-abi7.cubin", '?', ""},
                  {"sm_100f.cubin", 'p', ""},
                  {"compute_75.ptx", '?', ""},
                  {"gfx90a.hsaco", 'p', " max 1024"},
                  {"gfx11-generic.hsaco", 'p', " max 1024"},
                  {"amdgcnspirv.spv", 'p', " max 1024"}};
    for (size_t i = 0; i < PF_COUNT(images); i++) {
        const char *file = images[i].file;
        const char pointer = images[i].pointer;
        const char *limit = images[i].usual_limit;
        assert_signature(file, "mixed", text_of("0+8%c 8+1v 12+4v 16+32v 48+2v%s", pointer, limit));
        assert_signature(file, "aligned", text_of("0+1v 16+16v 32+8%c%s", pointer, limit));
        assert_signature(file, "bounded", text_of("0+8%c max 128", pointer));
        assert_signature(file, "empty", limit + (*limit == ' '));
        assert_signature(file, "mix", "absent");
    }
    assert_signature("spirv64.spv", "mixed", "0+8p 8+1v 12+4v 16+32v 48+2v");
}

static void signatures_have_local_pointers_and_required_shapes(void **state) {
    (void)state;
    assert_signature("spirv64.spv", "shaped", "0+8l 8+1v 16+16v 32+5v 40+8p block 8,4,2");
    assert_signature("shapes.ptx", "shaped", "0+8p 8+8l 16+1v 18+6v 24+8v block 32,2,1 cluster 2,3,1");
    assert_signature("shapes.cubin", "shaped", "0+8p 8+8l 16+1v 18+6v 24+8? block 32,2,1 cluster 2,3,1");
    assert_signature("shapes.ptx", "large", "0+4v 8+20000v max 128");
    assert_signature("shapes.cubin", "large", "0+4v 8+20000v max 128");
    assert_signature("shapes.ptx", "commented_out", "absent");
    assert_signature("shapes.ptx", "helper", "absent");
}

static void a_wave_of_64_on_rdna_is_required(void **state) {
    (void)state;
    pfat_bytes image = fixture("gfx11-generic.hsaco");
    static const char key[] = ".wavefront_size";
    for (uint8_t *at = image.data, *end = at + image.size; (at = memmem(at, end - at, key, strlen(key)));
         at++)
        at[strlen(key)] = 64;
    pfat_fatbin *fatbin = reopened(opened(image), NULL);
    assert_string_equal(signature_of(fatbin, 0, "bounded"), "0+8p max 128 warp 64");
    pfat_fatbin_release(fatbin);
}

static size_t spirv_instruction(pfat_bytes module, uint32_t opcode) {
    size_t at = 20;
    for (const uint8_t *bytes = module.data; pf_u16(bytes + at) != opcode; require(at < module.size))
        at += (size_t)4 * pf_u16(bytes + at + 2);
    return at;
}

static pfat_fatbin *with_instruction(pfat_bytes module, size_t at, const uint32_t words[4]) {
    pf_buffer longer = {0};
    pf_buffer_append(&longer, module.data, at);
    pf_buffer_append(&longer, words, 4 * sizeof *words);
    pf_buffer_append(&longer, (uint8_t *)module.data + at, module.size - at);
    return reopened(opened(kept_buffer(&longer)), NULL);
}

static void spirv_gives_its_required_warp_size(void **state) {
    (void)state;
    const pfat_bytes module = fixture("spirv64.spv");
    const size_t mode = spirv_instruction(module, 16);
    const uint32_t subgroup_size[] = {4 << 16 | 16, pf_u32((uint8_t *)module.data + mode + 4), 35, 32};
    pfat_fatbin *fatbin = with_instruction(module, mode, subgroup_size);
    assert_contains(signature_of(fatbin, 0, "mixed"), "48+2v warp 32");
    pfat_fatbin_release(fatbin);
}

static void line_numbers_in_spirv_hide_no_parameter(void **state) {
    (void)state;
    const pfat_bytes module = fixture("spirv64.spv");
    const uint32_t line[] = {4 << 16 | 8, 1, 10, 0};
    pfat_fatbin *fatbin = with_instruction(module, spirv_instruction(module, 55), line);
    assert_string_equal(signature_of(fatbin, 0, "mixed"), "0+8p 8+1v 12+4v 16+32v 48+2v");
    pfat_fatbin_release(fatbin);
}

static void other_flavours_of_spirv_are_refused_by_name(void **state) {
    (void)state;
    const pfat_bytes module = fixture("spirv64.spv");
    const size_t memory_model = spirv_instruction(module, 14);
    assert_error(try_open(patched(module, spirv_instruction(module, 17) + 4, 1, 4)), PFAT_ERROR_UNSUPPORTED,
                 "Vulkan");
    assert_error(try_open(patched(module, spirv_instruction(module, 15) + 4, 5, 4)), PFAT_ERROR_UNSUPPORTED,
                 "Vulkan");
    assert_error(try_open(patched(module, memory_model + 8, 3, 4)), PFAT_ERROR_UNSUPPORTED, "Vulkan");
    assert_error(try_open(patched(module, memory_model + 4, 1, 4)), PFAT_ERROR_UNSUPPORTED, "32-bit");
    assert_error(try_open(patched(module, 0, 0x03022307, 4)), PFAT_ERROR_UNSUPPORTED, "big-endian");
    assert_error(try_open(patched(module, 4, 0x20000, 4)), PFAT_ERROR_VERSION, "upgrade");
}

static pfat_bytes dressed(const char *before, const char *line_end, size_t final_nuls) {
    const pfat_bytes clean = fixture("shapes.ptx");
    pf_buffer text = {0};
    pf_buffer_printf(&text, "%s", before);
    for (const char *at = clean.data; *at; at++)
        pf_buffer_append(&text, *at == '\n' ? line_end : at, *at == '\n' ? strlen(line_end) : 1);
    pf_put_zeros(&text, final_nuls);
    return kept_buffer(&text);
}

static void ptx_from_any_editor_packs_as_the_clean_file(void **state) {
    (void)state;
    pfat_fatbin *clean = packed("shapes.ptx");
    const pfat_bytes variants[] = {dressed("", "\r\n", 0), dressed("", "\r", 0),
                                   dressed("\xEF\xBB\xBF", "\n", 0), dressed("", "\n", 1),
                                   dressed("\xEF\xBB\xBF", "\r\n", 7)};
    for (size_t i = 0; i < PF_COUNT(variants); i++) {
        pfat_fatbin *fatbin = opened(variants[i]);
        assert_same_bytes(written(fatbin, NULL), written(clean, NULL));
        pfat_fatbin_release(fatbin);
    }
    /* The first directive lands on each side of the bytes that are read to tell a file's kind. */
    for (int length = 0; length < 2 * PF_HEAD_SIZE; length++) {
        const char *comments = text_of("/* .target sm_50 %*s*/\n\t// .version 1.0\n", length, "");
        pfat_fatbin *fatbin = opened(dressed(comments, "\n", 0));
        assert_string_equal(listing(fatbin), "default: compute_90");
        assert_string_equal(signature_of(fatbin, 0, "shaped"), signature_of(clean, 0, "shaped"));
        pfat_fatbin_release(fatbin);
        assert_ok(try_open(bytes_of_text(text_of("%*s.version 8.0\n.target sm_80", length, ""))));
    }
    pfat_fatbin_release(clean);
}

static void only_comments_lose_their_bytes_past_ascii(void **state) {
    (void)state;
    static const char form[] =
        "// %s 2026\n.version 8.0 /* %s */\n.target sm_80\n.file 1 \"//caf\xC3\xA9.cu\" // %s";
    const char *sign = "\xC2\xA9";
    pfat_fatbin *fatbin = opened(bytes_of_text(text_of(form, sign, sign, sign)));
    assert_string_equal(image_of(fatbin, 0).data, text_of(form, "??", "??", "??"));
    pfat_fatbin_release(fatbin);
}

static void ptx_with_debug_information_and_odd_spacing_is_read(void **state) {
    (void)state;
    pfat_fatbin *fatbin = opened(bytes_of_text(".version 7.8 .target texmode_independent,sm_86,debug\n"
                                               ".extern .entry declared(.param .u32 a);\n"
                                               ".entry k(.param.u64.ptr.global.align 4 p,.param.v4.f32 v)"
                                               ".pragma \"a;{\";.reqntid 0x80{ret;}\n"
                                               ".entry bare{ret;}\n"
                                               ".section .debug_str { .b8 0 }\n"
                                               ".file 1 \"/src/{a}.cu\", 0, 0"));
    assert_string_equal(listing(fatbin), "default: compute_86");
    assert_string_equal(signature_of(fatbin, 0, "k"), "0+8p 16+16v block 128,1,1");
    assert_string_equal(signature_of(fatbin, 0, "bare"), "");
    assert_string_equal(signature_of(fatbin, 0, "declared"), "absent");
    pfat_fatbin_release(fatbin);
}

static void bad_ptx_says_what_is_wrong(void **state) {
    (void)state;
    static const char *const texts[][2] = {
        {".version 8.0\n.address_size 64\n",
         "line 2 of the PTX has \".address_size\" where the .target line"},
        {".version eight\n", "a number"},
        {".version 8.0\n.target gfx90a\n", "a target such as sm_80"},
        {".version 8.0\n.target sm_80\n.entry k(.param .u64", "ends where"},
        {".version 8.0\n.target sm_80\n.entry k() { ret;", "is closed"},
        {".version 8.0\n.target sm_80\n.entry k() { ret; }\n.visible .ent", "ends within a statement"},
        {".version 8.0\n.target sm_80\n/* ", "ends within a statement or comment"},
        {".version 8.0\n.target sm_80\n}", "line 3"},
    };
    for (size_t i = 0; i < PF_COUNT(texts); i++)
        assert_error(try_open(bytes_of_text(texts[i][0])), PFAT_ERROR_CORRUPT, texts[i][1]);
    const pfat_bytes whole = fixture("shapes.ptx");
    assert_error(try_open(patched(whole, offset_of_text(whole, "\n.visible"), 0, 1)), PFAT_ERROR_CORRUPT,
                 "NUL");
    assert_error(try_open(bytes_of_text(".version 8.0 .target sm_80 .entry k(.param .b8 a[99999][99999]){}")),
                 PFAT_ERROR_LIMIT, "parameter");
}

static void what_is_no_image_is_named(void **state) {
    (void)state;
    assert_error(try_open((pfat_bytes){0}), PFAT_ERROR_FORMAT, "empty");
    assert_error(try_open(fixture("sample.cu")), PFAT_ERROR_FORMAT, "must be compiled first");
    assert_error(try_open(bytes_of_text("hello")), PFAT_ERROR_FORMAT, "no GPU code");
    assert_error(try_open(bytes_of_text("BC\xC0\xDE")), PFAT_ERROR_FORMAT, "LLVM bitcode");
    assert_error(try_open(bytes_of_text("\x1F\x8B\x08")), PFAT_ERROR_FORMAT, "gzip");
    assert_error(try_open(bytes_of_text(".target sm_80\n")), PFAT_ERROR_FORMAT, "no .version line");
    assert_error(try_open(patched(fixture("sm_75.cubin"), EI_ABIVERSION, 9, 1)), PFAT_ERROR_VERSION, "ABI 9");
    assert_error(try_open(patched(fixture("gfx90a.hsaco"), EI_OSABI, 65, 1)), PFAT_ERROR_UNSUPPORTED,
                 "graphics");

    const pfat_bytes cubin = fixture("sm_75.cubin");
    assert_ok(pf_image_check(cubin.data, cubin.size, PFAT_IMAGE_CUBIN));
    assert_error(pf_image_check(cubin.data, cubin.size, PFAT_IMAGE_HSACO), PFAT_ERROR_CORRUPT, "\"hsaco\"");
    assert_error(pf_image_check(NULL, 0, PFAT_IMAGE_CUBIN), PFAT_ERROR_FORMAT, "empty");
}

static size_t section_header(pfat_bytes image, const char *name) {
    const Elf64_Ehdr *header = image.data;
    const Elf64_Shdr *sections = (const Elf64_Shdr *)((char *)image.data + header->e_shoff);
    const char *names = (char *)image.data + sections[header->e_shstrndx].sh_offset;
    for (size_t i = 0; i < header->e_shnum; i++)
        if (strcmp(names + sections[i].sh_name, name) == 0)
            return header->e_shoff + i * sizeof *sections;
    fail_test("no section %s", name);
}

static size_t section_start(pfat_bytes image, const char *name) {
    return pf_u64((uint8_t *)image.data + section_header(image, name) + offsetof(Elf64_Shdr, sh_offset));
}

#define assert_refused(image, offset, value, width)                                                          \
    assert_error(try_open(patched(image, offset, value, width)), PFAT_ERROR_CORRUPT, "get a whole copy")

static void assert_tables_are_checked(pfat_bytes image, const char *symbols) {
    const Elf64_Ehdr *header = image.data;
    assert_refused(image, offsetof(Elf64_Ehdr, e_shoff), image.size - 8, 8);
    assert_refused(image, offsetof(Elf64_Ehdr, e_shoff), UINT64_MAX - 63, 8);
    assert_refused(image, offsetof(Elf64_Ehdr, e_phoff), image.size, 8);
    assert_refused(image, offsetof(Elf64_Ehdr, e_shnum), 1000, 2);
    assert_refused(image, offsetof(Elf64_Ehdr, e_shentsize), 40, 2);
    assert_refused(image, offsetof(Elf64_Ehdr, e_shstrndx), header->e_shnum, 2);
    for (size_t i = 1; i < header->e_shnum; i++) {
        const size_t at = header->e_shoff + i * sizeof(Elf64_Shdr);
        assert_refused(image, at + offsetof(Elf64_Shdr, sh_name), 1 << 20, 4);
        assert_refused(image, at + offsetof(Elf64_Shdr, sh_size), UINT64_C(1) << 62, 8);
        assert_refused(image, at + offsetof(Elf64_Shdr, sh_link), header->e_shnum, 4);
        assert_refused(image, at + offsetof(Elf64_Shdr, sh_addralign), 24, 8);
    }
    for (size_t i = 0; i < header->e_phnum; i++)
        assert_refused(image, header->e_phoff + i * sizeof(Elf64_Phdr) + offsetof(Elf64_Phdr, p_filesz),
                       image.size + 1, 8);
    const size_t symbol = section_start(image, symbols) + sizeof(Elf64_Sym);
    assert_refused(image, section_header(image, symbols) + offsetof(Elf64_Shdr, sh_offset), image.size, 8);
    assert_refused(image, section_header(image, symbols) + offsetof(Elf64_Shdr, sh_entsize), 0, 8);
    assert_refused(image, symbol + offsetof(Elf64_Sym, st_name), 1 << 20, 4);
    assert_refused(image, symbol + offsetof(Elf64_Sym, st_shndx), 999, 2);
}

static void elf_tables_that_point_astray_are_refused(void **state) {
    (void)state;
    const pfat_bytes cubin = fixture("sm_90a.cubin");
    assert_tables_are_checked(cubin, ".symtab");
    assert_refused(cubin, section_header(cubin, ".nv.constant0.mixed") + offsetof(Elf64_Shdr, sh_offset),
                   section_start(cubin, ".text.mixed") + 16, 8);
    assert_refused(cubin, section_header(cubin, ".nv.info.mixed") + offsetof(Elf64_Shdr, sh_info), 1, 4);
    assert_refused(cubin, section_header(cubin, ".text.mixed") + offsetof(Elf64_Shdr, sh_info), 999, 4);
    assert_refused(cubin, section_header(cubin, ".text.mixed") + offsetof(Elf64_Shdr, sh_size), 16, 8);
    assert_refused(cubin, section_header(cubin, ".nv.info.mixed") + offsetof(Elf64_Shdr, sh_type), 1, 4);
    assert_refused(cubin, section_start(cubin, ".nv.info.mixed") + 2, 0xFFFF, 2);
    assert_refused(cubin, section_start(cubin, ".rela.debug_frame") + offsetof(Elf64_Rela, r_offset), 1 << 20,
                   8);
    assert_refused(cubin, section_start(cubin, ".rela.debug_frame") + offsetof(Elf64_Rela, r_info) + 4, 999,
                   4);

    const pfat_bytes hsaco = fixture("gfx942.hsaco");
    assert_tables_are_checked(hsaco, ".dynsym");
    assert_refused(hsaco, section_header(hsaco, ".text") + offsetof(Elf64_Shdr, sh_offset), 0x100, 8);
    assert_refused(hsaco, section_start(hsaco, ".note") + offsetof(Elf64_Nhdr, n_descsz), 1 << 20, 4);
    assert_refused(hsaco, offset_of_text(hsaco, "mixed.kd"), 'M', 1);
    /* An array of 2^32 - 1 kernels, which must not be allocated. */
    assert_refused(hsaco, offset_of_text(hsaco, "amdhsa.kernels") + 14, 0xFFFFFFFFDD, 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(targets_take_the_spellings_that_people_use),
        cmocka_unit_test(each_image_gives_its_own_target),
        cmocka_unit_test(the_newest_processors_are_known_by_number),
        cmocka_unit_test(a_cubins_relocations_need_not_name_its_symbols),
        cmocka_unit_test(a_processor_newer_than_polyfat_is_named_by_its_metadata),
        cmocka_unit_test(one_source_has_one_layout_in_every_kind),
        cmocka_unit_test(signatures_have_local_pointers_and_required_shapes),
        cmocka_unit_test(a_wave_of_64_on_rdna_is_required),
        cmocka_unit_test(spirv_gives_its_required_warp_size),
        cmocka_unit_test(line_numbers_in_spirv_hide_no_parameter),
        cmocka_unit_test(other_flavours_of_spirv_are_refused_by_name),
        cmocka_unit_test(ptx_from_any_editor_packs_as_the_clean_file),
        cmocka_unit_test(only_comments_lose_their_bytes_past_ascii),
        cmocka_unit_test(ptx_with_debug_information_and_odd_spacing_is_read),
        cmocka_unit_test(bad_ptx_says_what_is_wrong),
        cmocka_unit_test(what_is_no_image_is_named),
        cmocka_unit_test(elf_tables_that_point_astray_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
