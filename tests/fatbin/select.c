/* Which image each device gets, and why it does not get the others. */
#include "fatbin/amd_processors.h"
#include "fatbin/target.h"
#include "tests/fatbin/helpers.h"

#include <elf.h>

enum {
    DRIVER = PFAT_COMPILER_CUDA_DRIVER,
    NVJITLINK = PFAT_COMPILER_NVJITLINK,
    VENDORS = DRIVER | PFAT_COMPILER_HIP_LINK | PFAT_COMPILER_OPENCL,
    LOWER = PFAT_COMPILER_LOWER_PTX | PFAT_COMPILER_LOWER_HSACO,
    FLAGS_AT = offsetof(Elf64_Ehdr, e_flags)
};

static pfat_bytes code_object(const pf_target *target, const char *generic_version) {
    const pf_amd_processor *processor = pf_amd_processor_named(target->processor);
    require(processor);
    const bool generic = pf_target_is_generic(target);
    const uint32_t flags = processor->number | (processor->has_xnack ? target->xnack + 1U : 0) << 8 |
                           (processor->has_sramecc ? target->sramecc + 1U : 0) << 10 |
                           (uint32_t)(generic && strcmp(generic_version, "0") != 0) << 24;
    return patched(fixture(generic ? "gfx11-generic.hsaco" : "gfx942.hsaco"), FLAGS_AT, flags, 4);
}

/* Selection never looks at the code, so one fixture of each kind stands for every target. After an "@" comes
 * the version of PTX or of generic code, or anything that tells two cubins apart. */
static pfat_bytes image_for(const char *name) {
    const char *at = strchr(name, '@');
    pf_target target;
    assert_ok(pf_target_parse(text_of("%.*s", (int)strcspn(name, "@"), name), &target));
    if (target.class == PF_TARGET_SM)
        return patched(fixture("sm_75.cubin"), FLAGS_AT, target.sm << 8 | (target.suffix == 'a' ? 0xC : 0x4),
                       2);
    if (target.class == PF_TARGET_COMPUTE)
        return bytes_of_text(
            text_of(".version %.3s\n.target sm_%u%.1s\n", at ? at + 1 : "8.0", target.sm, &target.suffix));
    if (target.class == PF_TARGET_GFX)
        return code_object(&target, at ? at + 1 : "1");
    return fixture(target.class == PF_TARGET_LTO ? "lto_90.ltoir" : text_of("%s.spv", name));
}

/* Each image is labelled with its name. */
static pfat_fatbin *unit_of(const char *names) {
    pfat_fatbin *fatbin = packed("");
    for (size_t length; (length = strcspn(names, " ")) != 0; names += length + (names[length] == ' ')) {
        const char *name = text_of("%.*s", (int)length, names);
        const char *target = text_of("%.*s", (int)strcspn(name, "@"), name);
        assert_ok(add_bytes(fatbin, image_for(name), ADDING(.label = name, .target = target)));
    }
    return reopened(fatbin, NULL);
}

typedef struct outcome {
    const char *order; /* of those that fit */
    pfat_choice first;
} outcome;

static outcome judge(const char *images, pfat_profile profile) {
    pfat_fatbin *fatbin = unit_of(images);
    pfat_selection *selection = NULL;
    profile.struct_size = sizeof profile;
    assert_ok(pfat_fatbin_select(fatbin, 0, &profile, &selection));
    pf_buffer order = {0};
    size_t count = 0;
    for (const pfat_choice *choice; (choice = pfat_selection_choice(selection, count)) != NULL; count++) {
        require(*choice->reason);
        if (choice->fits)
            pf_buffer_printf(&order, "%s%s", count ? " " : "", info_of(fatbin, choice->image).label);
        else if (!order.size)
            assert_contains(choice->reason, "; "); /* the remedy */
        else
            assert_null(strstr(choice->reason, "add an image"));
        require(!(choice->fits && choice->lacks_compiler));
        require(choice->fits || (!choice->compilers && !*choice->build_target));
    }
    assert_int_equal(count, pfat_fatbin_image_count(fatbin));
    outcome result = {kept_buffer(&order).data, *pfat_selection_choice(selection, 0)};
    result.first.reason = text_of("%s", result.first.reason);
    result.first.build_target = text_of("%s", result.first.build_target);
    pfat_selection_release(selection);
    pfat_fatbin_release(fatbin);
    return result;
}

typedef struct rule {
    const char *device;
    uint32_t driver_version;
    const char *images;
    const char *order;
} rule;

static void assert_rules(const rule *rules, size_t count) {
    for (const rule *next = rules; next < rules + count; next++) {
        const pfat_profile profile = {
            .target = next->device, .driver_version = next->driver_version, .compilers = VENDORS | LOWER};
        const char *order = judge(next->images, profile).order;
        if (strcmp(order, next->order) != 0)
            fail_test("%s with {%s} gives {%s}, not {%s}", next->device, next->images, order, next->order);
    }
}

static void nvidia_devices_get_the_nearest_code(void **state) {
    (void)state;
    static const rule rules[] = {
        {"8.0", 0, "sm_75 sm_80 sm_86", "sm_80"},
        {"8.9", 0, "sm_80 sm_86", "sm_86 sm_80"},
        {"8.9", 0, "sm_86 sm_80", "sm_86 sm_80"},
        {"8.0", 0, "sm_86", ""},
        {"8.9", 0, "sm_75", ""},
        {"8.9", 0, "sm_75 compute_75", "compute_75"},
        {"8.9", 0, "sm_86 compute_89", "sm_86 compute_89"},
        {"8.9", 0, "sm_89@A sm_89@B", "sm_89@A sm_89@B"},
        {"8.9", 0, "compute_89@8.0A compute_89@8.0B", "compute_89@8.0B compute_89@8.0A"},
        {"9.0", 0, "compute_75 compute_80 compute_100", "compute_80 compute_75"},
        {"9.0", 0, "sm_90 sm_90a", "sm_90a sm_90"},
        {"9.0", 0, "sm_89 compute_90a", "compute_90a"},
        {"12.0", 0, "sm_90a compute_90a", ""},
        {"12.0", 0, "sm_90a compute_90a compute_90", "compute_90"},
        {"10.0", 0, "sm_90 compute_90a compute_80", "compute_80"},
        {"10.3", 0, "sm_100a", ""},
        {"10.3", 0, "sm_100a sm_100f", "sm_100f"},
        {"10.3", 0, "sm_100", "sm_100"},
        {"10.0", 0, "sm_103f compute_103f", ""},
        {"12.0", 0, "sm_100f compute_100f", ""},
        {"12.0", 0, "sm_100 compute_100", "compute_100"},
        {"12.1", 0, "sm_120a sm_120f", "sm_120f"},
        {"12.0", 0, "sm_121 compute_121", ""},
        {"8.7", 12060, "sm_80", ""},
        {"8.7", 12060, "sm_80 compute_80", "compute_80"},
        {"8.7", 13020, "sm_80", "sm_80"},
        {"8.9", 0, "sm_80 sm_87", "sm_80"},
        {"11.0", 0, "sm_101", "sm_101"},
        {"11.0", 0, "sm_100f compute_101f", "compute_101f"},
        {"10.3", 0, "sm_100 sm_101", "sm_100"},
        {"10.3", 0, "compute_101f compute_101", "compute_101"},
        {"8.6", 12040, "compute_80@8.5", ""},
        {"8.6", 12060, "compute_86@8.7 compute_75@8.5", "compute_75@8.5"},
        {"8.6", 13000, "compute_80@8.7 compute_80@9.1 compute_80@8.0", "compute_80@8.7 compute_80@8.0"},
        {"10.0", 0, "spirv64 lto_90 compute_90 sm_100 sm_100f sm_100a gfx942 amdgcnspirv",
         "sm_100a sm_100f sm_100 compute_90 spirv64"},
    };
    assert_rules(rules, PF_COUNT(rules));
}

static void amd_devices_get_their_processor_with_its_features(void **state) {
    (void)state;
    static const rule rules[] = {
        {"gfx908:sramecc+:xnack-", 0, "gfx906 gfx90a", ""},
        {"gfx90a:sramecc+:xnack-", 0, "gfx90a:xnack+ gfx90a:xnack-", "gfx90a:xnack-"},
        {"gfx90a:sramecc+:xnack+", 0, "gfx90a:xnack-", ""},
        {"gfx90a:sramecc+:xnack+", 0, "gfx90a", "gfx90a"},
        {"gfx90a:xnack+:sramecc+", 0, "gfx90a gfx90a:xnack+ gfx90a:sramecc+:xnack+",
         "gfx90a:sramecc+:xnack+ gfx90a:xnack+ gfx90a"},
        {"gfx90a", 0, "gfx90a:xnack+ gfx90a:xnack-", "gfx90a:xnack-"},
        {"gfx906:sramecc-:xnack-", 0, "gfx906:sramecc+ gfx9-generic", "gfx9-generic"},
        {"gfx90a:sramecc+:xnack-", 0, "gfx9-generic gfx9-4-generic", ""},
        {"gfx950:sramecc+:xnack-", 0, "gfx942 gfx9-4-generic", "gfx9-4-generic"},
        {"gfx950:sramecc+:xnack-", 0, "gfx9-4-generic:xnack+", ""},
        {"gfx1100", 0, "spirv64 amdgcnspirv gfx11-generic gfx1100 sm_90",
         "gfx1100 gfx11-generic amdgcnspirv spirv64"},
        {"gfx1151", 0, "gfx1100 gfx11-generic amdgcnspirv", "gfx11-generic amdgcnspirv"},
        {"gfx1201", 0, "gfx11-generic amdgcnspirv", "amdgcnspirv"},
        {"gfx1032", 0, "gfx1030", ""},
        {"gfx1032", 0, "gfx1030 gfx10-3-generic", "gfx10-3-generic"},
        {"gfx1030", 0, "gfx1030", "gfx1030"}, /* what an overridden gfx1032 reports */
        {"gfx1012:xnack-", 0, "gfx10-3-generic", ""},
        {"gfx1100", 0, "gfx11-generic@0", ""},
        {"gfx1100", 6030, "gfx11-generic spirv64", "spirv64"},
        {"gfx1100", 6040, "gfx11-generic", "gfx11-generic"},
        {"gfx1250", 0, "gfx1250:xnack+ gfx1250 gfx1250:xnack-", "gfx1250:xnack+ gfx1250"},
        {"gfx1310", 0, "gfx12-generic spirv64", "spirv64"},
    };
    assert_rules(rules, PF_COUNT(rules));
}

static void opencl_devices_get_portable_spirv(void **state) {
    (void)state;
    static const rule rules[] = {{"spirv64", 1040, "sm_90 amdgcnspirv spirv64", "spirv64"},
                                 {"spirv64", 1020, "spirv64", ""}};
    assert_rules(rules, PF_COUNT(rules));
}

#define DEVICE(...) ((pfat_profile){.target = __VA_ARGS__})

static void a_kind_or_an_image_can_be_forced(void **state) {
    (void)state;
    const char *images = "sm_89 compute_89 compute_80@8.1 gfx1100 amdgcnspirv";
    assert_string_equal(
        judge(images, DEVICE("8.9", .compilers = VENDORS, .force_kind = PFAT_IMAGE_PTX)).order,
        "compute_89 compute_80@8.1");
    assert_string_equal(
        judge(images, DEVICE("gfx1100", .compilers = VENDORS, .force_kind = PFAT_IMAGE_SPIRV)).order,
        "amdgcnspirv");
    assert_string_equal(judge(images, DEVICE("8.9", .compilers = VENDORS, .force_image = "COMPUTE_89")).order,
                        "compute_89");
    assert_string_equal(
        judge(images, DEVICE("8.9", .compilers = VENDORS, .force_image = "compute_80@8.1")).order,
        "compute_80@8.1");
    assert_string_equal(judge(images, DEVICE("8.0", .compilers = VENDORS, .force_image = "sm_89")).order, "");
}

static void assert_route(const char *image, pfat_profile profile, uint32_t compilers,
                         const char *build_target) {
    const pfat_choice choice = judge(image, profile).first;
    assert_true(choice.fits);
    assert_int_equal(choice.compilers, compilers);
    assert_string_equal(choice.build_target, build_target);
}

static void each_route_names_its_compilers(void **state) {
    (void)state;
    const pfat_profile both = DEVICE("9.0", .driver_version = 13000, .compilers = DRIVER | NVJITLINK | LOWER,
                                     .nvjitlink_version = 13020);
    assert_route("sm_90", both, 0, "");
    assert_route("compute_80@9.0", both, DRIVER, "sm_90");
    assert_route("compute_90a@9.1", both, NVJITLINK, "sm_90a");
    assert_route("spirv64", both, PFAT_COMPILER_LOWER_PTX | DRIVER, "sm_90");
    assert_int_equal(judge("spirv64", both).first.ptx_version, 9000);
    assert_route("compute_100f", DEVICE("10.3", .compilers = NVJITLINK), NVJITLINK, "sm_103");
    assert_route("compute_101a", DEVICE("11.0", .compilers = DRIVER), DRIVER, "sm_110a");

    const pfat_profile amd = DEVICE("gfx942:xnack-:sramecc+", .compilers = VENDORS | LOWER);
    assert_route("amdgcnspirv", amd, PFAT_COMPILER_HIP_LINK, "gfx942:sramecc+:xnack-");
    assert_route("spirv64", amd, PFAT_COMPILER_LOWER_HSACO, "gfx942:sramecc+:xnack-");
    assert_route("spirv64", DEVICE("spirv64", .compilers = VENDORS), PFAT_COMPILER_OPENCL, "spirv64");
    assert_string_equal(pfat_compiler_name(NVJITLINK), "nvjitlink");
    assert_null(pfat_compiler_name(DRIVER | NVJITLINK));
}

static void assert_misfit(const char *image, pfat_profile profile, bool lacks_compiler, const char *reason) {
    const pfat_choice choice = judge(image, profile).first;
    assert_false(choice.fits);
    assert_int_equal(choice.lacks_compiler, lacks_compiler);
    assert_contains(choice.reason, reason);
}

static void a_misfit_names_the_cause_and_the_remedy(void **state) {
    (void)state;
    const pfat_profile cuda_13 = DEVICE("12.0", .driver_version = 13000, .compilers = DRIVER);
    assert_misfit("compute_80@9.1", cuda_13, true, "PTX 9.1, but the CUDA 13.0 driver takes PTX up to 9.0");
    assert_misfit("compute_80@9.1", cuda_13, true, "for CUDA 13.1 (driver r590) or later");
    assert_misfit("compute_90a", cuda_13, false,
                  "only on compute capability 9.0, and this is 12.0; add sm_120");
    assert_misfit("spirv64", cuda_13, true, "polyfat-lower");
    assert_misfit("gfx942", cuda_13, false,
                  "for an AMD GPU, and this is an NVIDIA GPU; add an image for sm_120");
    assert_misfit("lto_90", DEVICE("9.0", .compilers = DRIVER), true, "nvJitLink");
    assert_misfit("sm_80", DEVICE("8.7", .driver_version = 12060), false, "Tegra");
    assert_misfit("compute_80", DEVICE("8.0"), true, "nvJitLink is not installed");
    assert_misfit(
        "compute_80@8.8",
        DEVICE("9.0", .driver_version = 12040, .compilers = DRIVER | NVJITLINK, .nvjitlink_version = 13000),
        true, "needs a CUDA 13 driver");
    assert_misfit("compute_70", DEVICE("7.0", .compilers = NVJITLINK, .nvjitlink_version = 13000), true,
                  "cannot build for sm_70");
    assert_misfit("gfx90a:xnack-", DEVICE("gfx90a:xnack+"), false, "needs xnack off, and the GPU has it on");
    assert_misfit("gfx1030", DEVICE("gfx1032"), false, "add gfx1032 or gfx10-3-generic");
    assert_misfit("amdgcnspirv", DEVICE("gfx1100"), true, "ROCm 6.4 or later, built with SPIR-V");
    assert_misfit("spirv64", DEVICE("spirv64"), true, "OpenCL driver");
}

static void assert_links(const pfat_fatbin *fatbin) {
    const pfat_profile profile =
        DEVICE("9.0", .struct_size = sizeof profile, .compilers = VENDORS | NVJITLINK);
    pfat_selection *selection = NULL;
    assert_ok(pfat_fatbin_select(fatbin, 0, &profile, &selection));
    const pfat_choice *best = pfat_selection_choice(selection, 0);
    assert_true(best->fits && best->compilers && best->flags & PFAT_CHOICE_LINKS);
    pfat_selection_release(selection);
}

static void relocatable_code_is_chosen_only_for_a_link(void **state) {
    (void)state;
    static const char *const files[] = {"relocatable.cubin", "relocatable.fatbin", "rdc.object",
                                        "lto_90.ltoir"};
    for (size_t i = 0; i < PF_COUNT(files); i++) {
        pfat_fatbin *fatbin = opened(fixture(files[i]));
        assert_links(fatbin);
        fatbin = reopened(fatbin, NULL);
        assert_links(fatbin);
        pfat_fatbin_release(fatbin);
    }
}

static bool fits_driver(const pfat_fatbin *fatbin, const char *target, uint32_t cuda) {
    const pfat_profile profile = {.struct_size = sizeof profile, .target = target, .driver_version = cuda};
    pfat_selection *selection = NULL;
    assert_ok(pfat_fatbin_select(fatbin, 0, &profile, &selection));
    const bool fits = pfat_selection_choice(selection, 0)->fits;
    pfat_selection_release(selection);
    return fits;
}

static void a_cubin_needs_a_driver_of_its_toolkits_major_version(void **state) {
    (void)state;
    static const struct {
        const char *file, *target;
        uint32_t oldest_driver;
    } cubins[] = {{"sm_90a.cubin", "sm_90", 13000},
                  {"sm_90a-abi7.cubin", "sm_90", 12000},
                  {"sm_100f.cubin", "sm_100", 13000},
                  {"sm_100a-cuda12.cubin", "sm_100", 12000}};
    for (size_t i = 0; i < PF_COUNT(cubins); i++) {
        pfat_fatbin *fatbin = opened(fixture(cubins[i].file));
        for (int pass = 0; pass < 2; pass++) {
            assert_true(fits_driver(fatbin, cubins[i].target, cubins[i].oldest_driver));
            assert_false(fits_driver(fatbin, cubins[i].target, cubins[i].oldest_driver - 920));
            fatbin = reopened(fatbin, NULL);
        }
        pfat_fatbin_release(fatbin);
    }
}

static void a_profile_must_name_a_device(void **state) {
    (void)state;
    static const char *const targets[] = {"compute_80", "gfx11-generic", "amdgcnspirv", "pascal", NULL};
    pfat_fatbin *fatbin = packed("sm_75.cubin");
    for (size_t i = 0; i < PF_COUNT(targets); i++) {
        const pfat_profile profile = {.struct_size = sizeof profile, .target = targets[i]};
        pfat_selection *selection = NULL;
        assert_status(pfat_fatbin_select(fatbin, 0, &profile, &selection), PFAT_ERROR_INVALID_ARGUMENT);
    }
    pfat_fatbin_release(fatbin);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nvidia_devices_get_the_nearest_code),
        cmocka_unit_test(amd_devices_get_their_processor_with_its_features),
        cmocka_unit_test(opencl_devices_get_portable_spirv),
        cmocka_unit_test(a_kind_or_an_image_can_be_forced),
        cmocka_unit_test(each_route_names_its_compilers),
        cmocka_unit_test(a_misfit_names_the_cause_and_the_remedy),
        cmocka_unit_test(relocatable_code_is_chosen_only_for_a_link),
        cmocka_unit_test(a_cubin_needs_a_driver_of_its_toolkits_major_version),
        cmocka_unit_test(a_profile_must_name_a_device),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
