/* The vendors' containers and host files: reading what their tools wrote, and writing the same. */
#include "fatbin/util/codec.h"
#include "tests/fatbin/helpers.h"

#include <zlib.h>

static const char nvidia_images[] = "0: sm_75[sample] sm_90a[sample] sm_100f[sample] compute_75[sample]";
static const char amd_images[] = "0: gfx942:sramecc+:xnack- gfx11-generic";

enum {
    FIRST_ENTRY = 16, /* in an NVIDIA fatbin */
    ENTRY_HEADER_SIZE = 0x04,
    ENTRY_PAYLOAD_SIZE = 0x08,
    ENTRY_MINOR = 0x18,
    ENTRY_FLAGS = 0x28,
    ENTRY_SIZE = 0x40
};

static pfat_bytes joined(pfat_bytes first, size_t zeros, pfat_bytes second) {
    pf_buffer both = {0};
    pf_buffer_append(&both, first.data, first.size);
    pf_put_zeros(&both, zeros);
    pf_buffer_append(&both, second.data, second.size);
    return kept_buffer(&both);
}

static void assert_holds(pfat_bytes bytes, const char *format, const char *images) {
    pfat_fatbin *fatbin = opened(bytes);
    assert_ok(pfat_fatbin_verify(fatbin, NULL));
    assert_string_equal(pfat_format_name(pfat_fatbin_format(fatbin)), format);
    assert_string_equal(listing(fatbin), images);
    for (size_t image = 0; image < pfat_fatbin_image_count(fatbin); image++)
        assert_int_equal(info_of(fatbin, image).size, image_of(fatbin, image).size);
    pfat_fatbin_release(fatbin);
}

static void assert_image_is(pfat_bytes container, size_t image, const char *file) {
    pfat_fatbin *fatbin = opened(container);
    assert_same_bytes(image_of(fatbin, image), fixture(file));
    pfat_fatbin_release(fatbin);
}

static pfat_bytes converted(pfat_bytes bytes, const pfat_write_options *options) {
    pfat_fatbin *fatbin = reopened(opened(bytes), NULL);
    const pfat_bytes result = written(fatbin, options);
    pfat_fatbin_release(fatbin);
    return result;
}

static pfat_bytes plain_export(pfat_bytes bytes, pfat_format format) {
    return converted(bytes, WRITING(.format = format, .compression = PFAT_COMPRESS_NONE));
}

static void nvidia_fatbins_are_read_in_each_codec(void **state) {
    (void)state;
    static const char *const files[] = {"none.fatbin", "speed.fatbin", "size.fatbin"};
    for (size_t i = 0; i < PF_COUNT(files); i++) {
        assert_holds(fixture(files[i]), "nvfatbin", nvidia_images);
        assert_image_is(fixture(files[i]), 0, "sm_75.cubin");
        assert_image_is(fixture(files[i]), 2, "sm_100f.cubin");
        assert_same_bytes(plain_export(fixture(files[i]), PFAT_FORMAT_NVFATBIN), fixture("none.fatbin"));
    }
}

static void the_members_of_a_group_are_images_like_any_other(void **state) {
    (void)state;
    static const char *const cubins[] = {"sm_75.cubin", "sm_90a.cubin", "sm_100f.cubin", "sm_120-odd.cubin"};
    const pfat_bytes grouped = fixture("concat.fatbin");
    const pfat_bytes forms[] = {grouped, converted(grouped, NULL),
                                plain_export(grouped, PFAT_FORMAT_NVFATBIN)};
    assert_int_not_equal(fixture("sm_120-odd.cubin").size % 8, 0);
    for (size_t form = 0; form < PF_COUNT(forms); form++) {
        pfat_fatbin *fatbin = opened(forms[form]);
        assert_string_equal(listing(fatbin), "0: compute_75[sample] compute_90[sample] sm_75[sample] "
                                             "sm_90a[sample] sm_100f[sample] sm_120[sample]");
        assert_string_equal(info_of(fatbin, 1).options, "-O2");
        assert_contains(image_of(fatbin, 1).data, ".entry shaped");
        for (size_t i = 0; i < PF_COUNT(cubins); i++)
            assert_same_bytes(image_of(fatbin, 2 + i), fixture(cubins[i]));
        assert_string_equal(choice_for(fatbin, 0, "sm_120"), "sm_120");
        assert_string_equal(choice_for(fatbin, 0, "sm_80"), "compute_75");
        pfat_fatbin_release(fatbin);
    }
}

static void a_groups_table_is_checked_and_a_later_version_is_carried(void **state) {
    (void)state;
    const pfat_bytes grouped = fixture("concat.fatbin");
    const size_t table = FIRST_ENTRY + ENTRY_SIZE;
    const size_t member = table + 8;
    const size_t second_member = member + 0x58;
    const pfat_bytes damaged[] = {patched(grouped, table, 3, 4),
                                  patched(grouped, table, 1, 4),
                                  patched(grouped, table + 4, 8, 4),
                                  patched(grouped, member + ENTRY_PAYLOAD_SIZE, 0, 8),
                                  patched(grouped, second_member + ENTRY_PAYLOAD_SIZE, UINT64_MAX, 8),
                                  patched(grouped, second_member + ENTRY_HEADER_SIZE, 8, 4)};
    for (size_t i = 0; i < PF_COUNT(damaged); i++)
        assert_error(try_open(damaged[i]), PFAT_ERROR_CORRUPT, "malformed");

    const pfat_bytes later = patched(grouped, FIRST_ENTRY + ENTRY_MINOR, 2, 2);
    const size_t entry_size = pf_u32((uint8_t *)later.data + FIRST_ENTRY + ENTRY_HEADER_SIZE) +
                              pf_u64((uint8_t *)later.data + FIRST_ENTRY + ENTRY_PAYLOAD_SIZE);
    assert_memory_equal((uint8_t *)plain_export(later, PFAT_FORMAT_NVFATBIN).data + FIRST_ENTRY,
                        (uint8_t *)later.data + FIRST_ENTRY, entry_size);
}

static void a_raw_cubin_loses_its_padding(void **state) {
    (void)state;
    /* The last section is moved to an odd end, after the tables, as in some relocatable cubins. */
    pfat_bytes cubin = fixture("relocatable.cubin");
    const size_t debug_frame = pf_u64((uint8_t *)cubin.data + 40) + (size_t)4 * 64;
    const size_t size = pf_u64((uint8_t *)cubin.data + debug_frame + 32);
    cubin = joined(patched(cubin, debug_frame + 24, cubin.size + 3, 8), size + 3, (pfat_bytes){0});
    assert_int_not_equal(cubin.size % 8, 0);
    pfat_fatbin *fatbin = opened(plain_export(cubin, PFAT_FORMAT_NVFATBIN));
    assert_same_bytes(image_of(fatbin, 0), cubin);
    pfat_fatbin_release(fatbin);
}

static void entries_that_polyfat_cannot_read_are_carried_unchanged(void **state) {
    (void)state;
    const pfat_bytes scrambled = fixture("scrambled.fatbin");
    assert_holds(scrambled, "nvfatbin", "0: lto_90");
    assert_same_bytes(converted(scrambled, WRITING(.format = PFAT_FORMAT_NVFATBIN)), scrambled);
    const pfat_bytes unknown_kind = patched(fixture("relocatable.fatbin"), FIRST_ENTRY, 0x80, 2);
    assert_same_bytes(converted(unknown_kind, WRITING(.format = PFAT_FORMAT_NVFATBIN)), unknown_kind);

    const pfat_bytes unknown_codec =
        patched(fixture("relocatable.fatbin"), FIRST_ENTRY + ENTRY_FLAGS, 0x4011, 2);
    assert_same_bytes(converted(unknown_codec, WRITING(.format = PFAT_FORMAT_NVFATBIN)), unknown_codec);

    pfat_bytes bundle = fixture("plain.bundle");
    bundle = patched(bundle, offset_of_text(bundle, "\177ELF"), 0xDEC04342, 4);
    assert_holds(bundle, "bundle", amd_images);
    assert_same_bytes(plain_export(bundle, PFAT_FORMAT_BUNDLE), bundle);
}

static uint64_t first_flags(const pfat_write_options *options) {
    return pf_u64((uint8_t *)converted(fixture("size.fatbin"), options).data + FIRST_ENTRY + ENTRY_FLAGS);
}

static void export_takes_the_options_of_nvidias_packer(void **state) {
    (void)state;
    const pfat_format format = PFAT_FORMAT_NVFATBIN;
    for (int level = 0; level <= PFAT_COMPRESS_BEST; level++)
        assert_holds(converted(fixture("none.fatbin"), WRITING(.format = format, .compression = level)),
                     "nvfatbin", nvidia_images);
    assert_int_equal(first_flags(WRITING(.format = format)), 0x8011);
    assert_int_equal(first_flags(WRITING(.format = format, .compression = PFAT_COMPRESS_FAST)), 0x2011);
    assert_int_equal(
        first_flags(WRITING(.format = format, .flags = PFAT_WRITE_NVIDIA_RAW_CUBINS |
                                                       PFAT_WRITE_NVIDIA_DEBUG | PFAT_WRITE_NVIDIA_WINDOWS)),
        0x43);
    pfat_fatbin *empty = packed("");
    assert_int_equal(written(empty, WRITING(.format = format)).size, FIRST_ENTRY);
    pfat_fatbin_release(empty);
}

static void export_takes_only_that_vendors_images(void **state) {
    (void)state;
    pfat_fatbin *fatbin =
        packed("spirv64.spv sm_75.cubin gfx90a.hsaco amdgcnspirv.spv lto_90.ltoir v2.bundle");
    assert_holds(written(fatbin, WRITING(.format = PFAT_FORMAT_NVFATBIN)), "nvfatbin", "0: sm_75 lto_90");
    assert_holds(written(fatbin, WRITING(.format = PFAT_FORMAT_BUNDLE)), "bundle",
                 "0: gfx90a amdgcnspirv; 1: gfx942:sramecc+:xnack- gfx11-generic");
    assert_false(pfat_fatbin_can_write(fatbin, 0, PFAT_FORMAT_BUNDLE));

    pfat_bytes bytes;
    assert_error(pfat_fatbin_write(fatbin, WRITING(.format = PFAT_FORMAT_NVFATBIN, .unit = "0"), &bytes),
                 PFAT_ERROR_NO_IMAGE, "holds cubins");
    assert_status(pfat_fatbin_write(fatbin, WRITING(.format = PFAT_FORMAT_HOST), &bytes),
                  PFAT_ERROR_UNSUPPORTED);
    assert_ok(add_bytes(fatbin, fixture("gfx90a.hsaco"), ADDING(.label = "second")));
    assert_error(pfat_fatbin_write(fatbin, WRITING(.format = PFAT_FORMAT_BUNDLE), &bytes), PFAT_ERROR_EXISTS,
                 "gfx90a");
    pfat_fatbin_release(fatbin);
}

/* LLVM no longer writes version 1, nor zlib. */
static pfat_bytes old_bundle(unsigned version, unsigned method, pfat_bytes plain, pfat_bytes stream) {
    pf_buffer out = {0};
    pf_buffer_printf(&out, "CCOB");
    pf_put_integer(&out, version, 2);
    pf_put_integer(&out, method, 2);
    if (version == 2)
        pf_put_integer(&out, 24 + stream.size, 4);
    pf_put_integer(&out, plain.size, 4);
    pf_put_zeros(&out, 8);
    pf_buffer_append(&out, stream.data, stream.size);
    return kept_buffer(&out);
}

static pfat_bytes deflated(pfat_bytes plain) {
    pfat_bytes stream = joined((pfat_bytes){0}, compressBound(plain.size), (pfat_bytes){0});
    uLongf size = stream.size;
    require(compress(stream.data, &size, plain.data, plain.size) == Z_OK);
    return (pfat_bytes){stream.data, size};
}

static void bundles_are_read_in_each_version_and_in_a_row(void **state) {
    (void)state;
    const pfat_bytes plain = fixture("plain.bundle");
    const pfat_bytes v2 = fixture("v2.bundle");
    const pfat_bytes bundles[] = {
        plain,
        v2,
        fixture("v3.bundle"),
        old_bundle(1, 1, plain, (pfat_bytes){(uint8_t *)v2.data + 24, v2.size - 24}),
        old_bundle(1, 0, plain, deflated(plain)),
        old_bundle(2, 0, plain, deflated(plain))};
    for (size_t i = 0; i < PF_COUNT(bundles); i++) {
        assert_holds(bundles[i], "bundle", amd_images);
        assert_image_is(bundles[i], 1, "gfx11-generic.hsaco");
        assert_same_bytes(plain_export(bundles[i], PFAT_FORMAT_BUNDLE), plain);
        assert_holds(joined(joined(bundles[i], 4001, bundles[i]), 1, (pfat_bytes){0}), "bundle",
                     text_of("%s; 1%s", amd_images, amd_images + 1));
        assert_status(try_open((pfat_bytes){bundles[i].data, bundles[i].size - 1}), PFAT_ERROR_CORRUPT);
    }
    assert_error(try_open(patched(v2, 4, 4, 2)), PFAT_ERROR_VERSION, "version 4");
    assert_error(try_open(joined(plain, 0, bytes_of_text("junk"))), PFAT_ERROR_CORRUPT, "start no container");
}

static void a_compressed_bundle_has_the_header_that_llvm_writes(void **state) {
    (void)state;
    const pfat_bytes ours = converted(
        fixture("plain.bundle"), WRITING(.format = PFAT_FORMAT_BUNDLE, .compression = PFAT_COMPRESS_BEST));
    assert_holds(ours, "bundle", amd_images);
    assert_memory_equal(ours.data, patched(fixture("v2.bundle"), 8, ours.size, 4).data, 24);
}

static pfat_bytes bundle_of(const char *id, pfat_bytes payload) {
    pf_buffer out = {0};
    pf_buffer_printf(&out, "__CLANG_OFFLOAD_BUNDLE__");
    pf_put_integer(&out, 1, 8);
    pf_put_integer(&out, out.size + 24 + strlen(id), 8);
    pf_put_integer(&out, payload.size, 8);
    pf_put_integer(&out, strlen(id), 8);
    pf_buffer_printf(&out, "%s", id);
    return joined(kept_buffer(&out), 0, payload);
}

static void a_bundles_id_names_what_the_image_cannot(void **state) {
    (void)state;
    assert_holds(bundle_of("hip-spirv64-amd-amdhsa--amdgcnspirv", fixture("spirv64.spv")), "bundle",
                 "0: amdgcnspirv");
    const pfat_bytes bitcode = bytes_of_text("BC\xC0\xDE");
    assert_holds(bundle_of("hip-amdgcn-amd-amdhsa-gfx90a:xnack+", bitcode), "bundle", "0: gfx90a:xnack+");
    assert_holds(bundle_of("hip-amdgcn-amd-amdhsa-unknown-gfx9-4-generic", bitcode), "bundle",
                 "0: gfx9-4-generic");
    assert_holds(bundle_of("openmp-nvptx64-nvidia-cuda--sm_75", fixture("compute_75.ptx")), "bundle",
                 "0: compute_75");
}

static pfat_bytes padded_to_16(pfat_bytes first, pfat_bytes second) {
    return joined(first, -first.size % 16, second);
}

static void a_sycl_section_holds_a_unit_for_each_module(void **state) {
    (void)state;
    const pfat_bytes plain = fixture("spirv64.spv");
    pf_compressor compressor = {0};
    pfat_bytes packed;
    assert_ok(
        pf_compress_zstd(&compressor, pf_slice_of_bytes(plain), (pf_slice){0}, PF_EFFORT_FAST, &packed));
    pf_compressor_free(&compressor);
    const pfat_bytes modules =
        padded_to_16(padded_to_16(joined(plain, 0, plain), kept(packed)), padded_to_16(packed, plain));
    const pfat_bytes section = bundle_of("sycl-spir64", modules);
    assert_holds(section, "bundle", "0: spirv64; 1: spirv64; 2: spirv64; 3: spirv64; 4: spirv64");
    for (size_t image = 0; image < 5; image++)
        assert_image_is(section, image, "spirv64.spv");
    assert_error(try_open(bundle_of("sycl-spir64", padded_to_16(packed, bytes_of_text("other")))),
                 PFAT_ERROR_CORRUPT, "no SYCL module");
    assert_status(try_open(bundle_of("sycl-spir64", (pfat_bytes){modules.data, modules.size - 4})),
                  PFAT_ERROR_CORRUPT);
}

static void containers_nest_up_to_a_limit(void **state) {
    (void)state;
    pfat_bytes nest = fixture("size.fatbin");
    for (int depth = 1; depth < PFAT_MAX_NESTING; depth++)
        nest = bundle_of("cuda-nvptx64-nvidia-cuda--", nest);
    assert_holds(nest, "bundle", nvidia_images);
    assert_error(try_open(bundle_of("cuda", nest)), PFAT_ERROR_LIMIT, "within containers");
}

static void sizes_past_the_limits_are_refused_at_opening(void **state) {
    (void)state;
    const pfat_bytes fatbin = fixture("size.fatbin");
    assert_error(try_open(patched(fatbin, FIRST_ENTRY + 0x38, PFAT_MAX_IMAGE_SIZE + 1, 8)), PFAT_ERROR_LIMIT,
                 "image");
    assert_error(try_open(patched(fixture("v3.bundle"), 16, PFAT_MAX_STREAM_SIZE + 1, 8)), PFAT_ERROR_LIMIT,
                 "unpacked");
    assert_error(try_open(patched(fixture("plain.bundle"), 24, PFAT_MAX_IMAGES + 1, 8)), PFAT_ERROR_LIMIT,
                 "entries");
    assert_error(try_open(patched(fixture("v3.bundle"), 16, PFAT_MAX_STREAM_SIZE, 8)), PFAT_ERROR_CORRUPT,
                 "declared");
    assert_error(try_verify(patched(fatbin, FIRST_ENTRY + 0x1C, 80, 4)), PFAT_ERROR_CORRUPT,
                 "built for sm_75");
}

static void offload_binaries_make_a_unit_for_each_source_file(void **state) {
    (void)state;
    const pfat_bytes two = fixture("two.offload");
    assert_holds(joined(two, 0, two), "offload", "0: gfx90a sm_75; 1: gfx90a sm_75");
    assert_image_is(two, 1, "sm_75.cubin");
    assert_error(try_open(patched(two, 4, 3, 4)), PFAT_ERROR_VERSION, "version 3");
}

/* Three entries: two images, and one of strings alone. Each has the strings "triple" and "arch". */
static void an_offload_binary_of_version_2_holds_several_images(void **state) {
    (void)state;
    static const char text[] = "triple\0arch\0gfx90a\0sm_75";
    const pfat_bytes images[] = {fixture("gfx90a.hsaco"), bytes_of_text("bitcode"), {0}};
    const uint64_t strings = 32 + 3 * 40;
    const uint64_t texts = strings + (uint64_t)3 * 2 * 24;
    uint64_t image = texts + sizeof text;
    pf_buffer file = {0};
    const uint64_t header[] = {0x2AD10FF10, image + images[0].size + images[1].size, 32, 3};
    pf_buffer_append(&file, header, sizeof header);
    for (size_t i = 0; i < 3; image += images[i++].size)
        pf_buffer_append(&file, (uint64_t[]){0, strings + i * 48, 2, image, images[i].size}, 40);
    for (size_t i = 0; i < 3; i++)
        pf_buffer_append(&file, (uint64_t[]){texts, texts, 6, texts + 7, texts + (i ? 19 : 12), i ? 5 : 6},
                         48);
    pf_buffer_append(&file, text, sizeof text);
    for (size_t i = 0; i < 2; i++)
        pf_buffer_append(&file, images[i].data, images[i].size);
    const pfat_bytes bytes = kept_buffer(&file);
    assert_holds(bytes, "offload", "0: gfx90a sm_75");
    assert_image_is(bytes, 0, "gfx90a.hsaco");
    assert_status(try_open(patched(bytes, 24, UINT64_C(1) << 40, 8)), PFAT_ERROR_CORRUPT);
}

static void host_files_give_their_device_code(void **state) {
    (void)state;
    assert_holds(fixture("cuda.library"), "host", "0: sm_80 compute_80; 1: sm_90 compute_90");
    assert_holds(fixture("rdc.object"), "host", "0: sm_90 compute_90");
    const char *members = "a_member_with_a_long_name.o:0: sm_80 compute_80; second.o:0: sm_90 compute_90";
    assert_holds(fixture("cuda.archive"), "archive", members);
    assert_holds(fixture("hip.object"), "host", "0: gfx1100 gfx90a");
    assert_holds(fixture("hip-rdc.object"), "host", "0: gfx1100 gfx90a");

    pfat_fatbin *fatbin = NULL;
    assert_ok(pfat_fatbin_open_file(fixture_path("cuda.archive"), NULL, &fatbin));
    assert_string_equal(listing(fatbin), members);
    assert_string_equal(signature_of(fatbin, 2, "second"), "0+8?");
    pfat_fatbin_release(fatbin);
}

static const char *deep_listing(pfat_bytes bytes) {
    pfat_fatbin *fatbin = NULL;
    assert_ok(pfat_fatbin_open(bytes.data, bytes.size, OPENING(.flags = PFAT_OPEN_DEEP), &fatbin));
    assert_ok(pfat_fatbin_verify(fatbin, NULL));
    const char *text = listing(fatbin);
    pfat_fatbin_release(fatbin);
    return text;
}

static void a_deep_search_finds_containers_anywhere(void **state) {
    (void)state;
    const pfat_bytes library = fixture("cuda.library");
    const pfat_bytes renamed = patched(library, offset_of_text(library, ".nv_fatbin") + 1, 'x', 1);
    assert_error(try_open(renamed), PFAT_ERROR_FORMAT, "--deep");
    assert_string_equal(deep_listing(renamed), "0: sm_80 compute_80; 1: sm_90 compute_90");
    assert_string_equal(deep_listing(library), "0: sm_80 compute_80; 1: sm_90 compute_90");

    const pfat_bytes decoy = {fixture("size.fatbin").data, 2000};
    const pfat_bytes tail = joined(fixture("v3.bundle"), 3, converted(fixture("gfx90a.hsaco"), NULL));
    for (size_t gap = 14370; gap < 14390; gap++) /* across the end of the window that the search reads */
        assert_string_equal(deep_listing(joined(joined(bytes_of_text("MZCCOB"), 0, decoy), gap, tail)),
                            text_of("%s; default: gfx90a", amd_images));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nvidia_fatbins_are_read_in_each_codec),
        cmocka_unit_test(the_members_of_a_group_are_images_like_any_other),
        cmocka_unit_test(a_groups_table_is_checked_and_a_later_version_is_carried),
        cmocka_unit_test(a_raw_cubin_loses_its_padding),
        cmocka_unit_test(entries_that_polyfat_cannot_read_are_carried_unchanged),
        cmocka_unit_test(export_takes_the_options_of_nvidias_packer),
        cmocka_unit_test(export_takes_only_that_vendors_images),
        cmocka_unit_test(bundles_are_read_in_each_version_and_in_a_row),
        cmocka_unit_test(a_compressed_bundle_has_the_header_that_llvm_writes),
        cmocka_unit_test(a_bundles_id_names_what_the_image_cannot),
        cmocka_unit_test(a_sycl_section_holds_a_unit_for_each_module),
        cmocka_unit_test(containers_nest_up_to_a_limit),
        cmocka_unit_test(sizes_past_the_limits_are_refused_at_opening),
        cmocka_unit_test(an_offload_binary_of_version_2_holds_several_images),
        cmocka_unit_test(offload_binaries_make_a_unit_for_each_source_file),
        cmocka_unit_test(host_files_give_their_device_code),
        cmocka_unit_test(a_deep_search_finds_containers_anywhere),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
