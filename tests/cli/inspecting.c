/* list, kernels, verify, explain and extract. */
#include "tests/cli/shell.h"

#include <string.h>
#include <sys/stat.h>

static long size_of(const char *path) {
    struct stat file;
    require(stat(path, &file) == 0);
    return file.st_size;
}

static void list_gives_images_and_bytes_by_target(void **state) {
    (void)state;
    output_of(
        "polyfat pack --compress none -o k.pfat --unit a in/sm_75.cubin --label old in/sm_75-abi7.cubin "
        "--jit-options -O1 in/compute_75.ptx --unit b in/gfx90a.hsaco in/amdgcnspirv.spv");
    const char *json = output_of("polyfat list k.pfat --json");
    assert_json(json, "images.*.unit", "a a a b b");
    assert_json(json, "images.*.kind", "cubin cubin ptx hsaco spirv");
    assert_json(json, "images.*.target", "sm_75 sm_75 compute_75 gfx90a amdgcnspirv");
    assert_json(json, "images.1.label", "old");
    assert_json(json, "images.2.options", "-O1");
    assert_json(json, "images.3.size", text_of("%ld", size_of("in/gfx90a.hsaco")));
    assert_json(json, "images.3.stored_size", json_at(json, "images.3.size"));
    assert_json(json, "targets.*.image_count", "2 1 1 1");
    assert_json(json, "targets.0.size",
                text_of("%ld", size_of("in/sm_75.cubin") + size_of("in/sm_75-abi7.cubin")));

    const char *text = output_of("polyfat list k.pfat");
    const char *summary = output_of("polyfat list k.pfat --summary");
    assert_contains(summary, "\ntotal ");
    assert_string_equal(text + strlen(text) - strlen(summary), summary);
    assert_string_equal(targets_in("k.pfat --unit b --kind spirv"), "amdgcnspirv");
    assert_string_equal(targets_in("k.pfat --target 7.5"), "sm_75 sm_75");
    expect_failure(1, "polyfat list k.pfat --unit c", "no unit 'c'; the file has 'a', 'b'");
}

static void list_reads_the_vendors_files(void **state) {
    (void)state;
    assert_string_equal(targets_in("in/size.fatbin"), "sm_75 sm_90a sm_100f compute_75");
    assert_string_equal(targets_in("in/v3.bundle"), "gfx942:sramecc+:xnack- gfx11-generic");
    assert_string_equal(targets_in("in/v3.bundle --target gfx942:xnack-"), "gfx942:sramecc+:xnack-");
    assert_string_equal(targets_in("in/v3.bundle --target gfx942:xnack+"), "");
    assert_string_equal(targets_in("in/cuda.library"), "sm_80 compute_80 sm_90 compute_90");

    /* Under another name, the section is not one of the usual. */
    pfat_bytes library = read_file("in/cuda.library");
    char *name = memmem(library.data, library.size, ".nv_fatbin", sizeof ".nv_fatbin");
    require(name);
    name[1] = 'x';
    write_file("hidden", library.data, library.size);
    pfat_bytes_free(&library);
    expect_failure(1, "polyfat list hidden", "--deep");
    assert_string_equal(targets_in("hidden --deep"), targets_in("in/cuda.library"));
}

static void what_was_not_read_is_named(void **state) {
    (void)state;
    assert_contains(output_of("polyfat list in/cuda.library"), "--deep");
    output_of("(printf 'MZ\\220' && cat in/speed.fatbin) >k.dll");
    expect_failure(1, "polyfat list k.dll", "--deep");
    assert_string_equal(targets_in("k.dll --deep"), targets_in("in/speed.fatbin"));
    output_of("cp in/gfx90a.hsaco old && printf '\\0' | dd of=old bs=1 seek=8 conv=notrunc status=none");
    assert_contains(expect_exit(0, "polyfat kernels old").err, "code object version 2");
    assert_contains(expect_exit(0, "polyfat prune in/cuda.library --for sm_90 -o slim.so").err,
                    "no linker can use it");
}

static void explain_starts_with_its_verdict(void **state) {
    (void)state;
    output_of("polyfat pack -o k.pfat --unit a in/sm_90a.cubin --unit b in/compute_75.ptx --unit c "
              "in/gfx942.hsaco");
    assert_contains(output_of("polyfat explain k.pfat --for sm_90 | sed -n 2p"),
                    "1 native, 1 compiled at load, 1 with no image");
    assert_contains(expect_exit(1, "polyfat explain in/sm_100f.cubin --for 10.1").out, "renamed 11.0");
}

static void names_may_hold_any_bytes(void **state) {
    (void)state;
    output_of("polyfat pack -o k.pfat --unit 'a\"\\\n\033[2J\xc3\xa9' --label '\xff' in/compute_75.ptx");
    const char *json = output_of("polyfat list k.pfat --json");
    assert_json(json, "images.0.unit", "a\"\\\n\033[2J\xc3\xa9");
    assert_json(json, "images.0.label", "\xef\xbf\xbd");
    const char *text = output_of("polyfat list k.pfat; polyfat kernels k.pfat; polyfat explain k.pfat");
    assert_null(strpbrk(text, "\033\xff"));
    assert_contains(text, "\\x1b[2J\xc3\xa9");
}

static void kernels_shows_each_signature_once(void **state) {
    (void)state;
    pack_sample();
    assert_contains(output_of("polyfat kernels k.pfat"),
                    "  mixed(pointer, 1 B, 4 B, 32 B, 2 B)\n"
                    "      in sm_75 sm_90a compute_75 gfx942:sramecc+:xnack- gfx11-generic\n");
    const char *json = output_of("polyfat kernels in/spirv64.spv --json");
    assert_json(json, "kernels.*.name", "mixed shaped");
    assert_json(json, "kernels.0.params.*.offset", "0 8 12 16 48");
    assert_json(json, "kernels.1.params.0.kind", "local");
    assert_json(json, "kernels.1.required_block", "[8,4,2]");
}

static void damage_in_a_payload_is_found_when_it_is_read(void **state) {
    (void)state;
    pack_sample();
    assert_contains(output_of("polyfat verify k.pfat"), "k.pfat: OK, 5 images in 1 unit");
    assert_json(output_of("polyfat verify k.pfat --json"), "ok", "true");

    pfat_bytes file = read_file("k.pfat");
    ((uint8_t *)file.data)[file.size / 2] ^= 1;
    write_file("k.pfat", file.data, file.size);
    pfat_bytes_free(&file);
    output_of("polyfat list k.pfat");
    const char *json = expect_exit(1, "polyfat verify k.pfat --json").out;
    assert_json(json, "ok", "false");
    assert_contains(json_at(json, "error"), "k.pfat");
    expect_failure(1, "polyfat extract k.pfat -o out", "checksum");
    expect_failure(1, "polyfat pack k.pfat -o copy", "checksum");
    output_of("test ! -e copy");
}

static void explain_describes_devices_that_are_absent(void **state) {
    (void)state;
    pack_sample();
    const char *json = output_of("polyfat explain k.pfat --for 9.0 --for SM_89,gfx1151 --json");
    assert_json(json, "units.0.unit", "default");
    assert_json(json, "units.0.chosen.target", "sm_90a");
    assert_json(json, "units.0.images.*.fits", "true true false false false");
    assert_json(json, "other_devices.*.units.0.chosen.target", "compute_75 gfx11-generic");
    assert_json(output_of("polyfat explain k.pfat --for sm_90 --kind ptx --json"), "units.0.chosen.kind",
                "ptx");
    assert_contains(output_of("polyfat explain k.pfat --for gfx942:xnack-:sramecc+"), "chosen  gfx942");
}

static void explain_reports_in_full_when_nothing_fits(void **state) {
    (void)state;
    pack_sample();
    const outcome old = expect_exit(1, "polyfat explain k.pfat --for sm_89 --driver 12.6 --json");
    assert_contains(old.err, "no image fits sm_89");
    assert_json(old.out, "units.0.chosen", "null");
    assert_json(old.out, "units.0.images.*.fits", "false false false false false");
    assert_contains(json_at(old.out, "units.0.images.*.reason"), "12.6");
    assert_contains(expect_exit(1, "polyfat explain k.pfat --for gfx1201").out, "unit default: nothing fits");
}

static void explain_covers_the_devices_that_are_present(void **state) {
    (void)state;
    pack_sample();
    const char *json = output_of("polyfat explain k.pfat --json");
    assert_json(json, "device", "cuda:0");
    assert_json(json, "units.0.chosen.target", "sm_90a");
    assert_json(json, "other_devices.*.units.0.chosen.target", "compute_75");
    assert_json(output_of("polyfat explain k.pfat --json -d cuda:1"), "other_devices", "[]");
    assert_contains(expect_exit(0, "polyfat explain in/sm_90a.cubin").err, "cuda:1: no image fits");
    assert_contains(expect_exit(1, "polyfat explain in/gfx90a.hsaco").err, "no image fits any device");
    expect_failure(1, "POLYFAT_CUDA_LIBRARY=./none polyfat explain k.pfat --json", "give --for TARGET");
}

static void extract_gives_the_packed_bytes(void **state) {
    (void)state;
    pack_sample();
    assert_contains(output_of("polyfat extract k.pfat -o new/folder/"), "wrote 5 files");
    output_of("cd new/folder && cmp default.sm_90a.cubin ../../in/sm_90a.cubin && "
              "cmp default.compute_75.ptx ../../in/compute_75.ptx && "
              "cmp default.gfx942_sramecc+_xnack-.hsaco ../../in/gfx942.hsaco");
    expect_failure(1, "polyfat extract k.pfat -o k.pfat", "not a folder");
    expect_failure(1, "polyfat extract k.pfat -o k.pfat/a/b", "cannot create the folder");
    output_of("polyfat extract k.pfat -o \"$PWD/one//two/three/\" && ls one/two/three/*.cubin");
    expect_failure(1, "polyfat extract k.pfat -o none --target sm_80", "no such images");
}

static void extract_makes_names_safe_and_distinct(void **state) {
    (void)state;
    output_of("P=in/compute_75.ptx; polyfat pack -o k.pfat --unit ../up $P --unit '.. up' $P --unit ..:UP $P "
              "--unit -rf --label /a/b $P --unit $(printf %0300d 0) $P");
    const char *json = output_of("polyfat extract k.pfat -o d --json");
    assert_json(json, "images.*.file",
                text_of("d/_._up.compute_75.ptx d/_._up.compute_75~2.ptx d/_._UP.compute_75~3.ptx "
                        "d/_rf.compute_75._a_b.ptx d/%064d.compute_75.ptx",
                        0));
    assert_string_equal(output_of("ls -A; ls d | wc -l"), "d\nin\nk.pfat\n5\n");
}

int run_inspecting_tests(void) {
    const struct CMUnitTest tests[] = {
        CLI_TEST(list_gives_images_and_bytes_by_target),
        CLI_TEST(list_reads_the_vendors_files),
        CLI_TEST(what_was_not_read_is_named),
        CLI_TEST(explain_starts_with_its_verdict),
        CLI_TEST(names_may_hold_any_bytes),
        CLI_TEST(kernels_shows_each_signature_once),
        CLI_TEST(damage_in_a_payload_is_found_when_it_is_read),
        CLI_TEST(explain_describes_devices_that_are_absent),
        CLI_TEST(explain_reports_in_full_when_nothing_fits),
        CLI_TEST(explain_covers_the_devices_that_are_present),
        CLI_TEST(extract_gives_the_packed_bytes),
        CLI_TEST(extract_makes_names_safe_and_distinct),
    };
    return cmocka_run_group_tests_name("inspecting", tests, NULL, NULL);
}
