#include "tests/fatbin/helpers.h"

#include <stdlib.h>

static pf_buffer all_kept;

pfat_bytes kept(pfat_bytes bytes) {
    pf_buffer_append(&all_kept, &bytes, sizeof bytes);
    return bytes;
}

pfat_bytes kept_buffer(pf_buffer *buffer) {
    pf_buffer_append(buffer, "", 0);
    assert_ok(pf_buffer_status(buffer));
    return kept(pf_buffer_take(buffer));
}

const char *fixture_path(const char *name) {
    return source_path(text_of("tests/fixtures/%s", name));
}

pfat_bytes fixture(const char *name) {
    return kept(read_file(fixture_path(name)));
}

pfat_bytes bytes_of_text(const char *text) {
    pf_buffer copy = {0};
    pf_buffer_append(&copy, text, strlen(text));
    return kept_buffer(&copy);
}

pfat_bytes patched(pfat_bytes bytes, size_t offset, uint64_t value, size_t width) {
    require(pf_within(offset, width, bytes.size));
    pf_buffer copy = {0};
    pf_buffer_append(&copy, bytes.data, bytes.size);
    bytes = kept_buffer(&copy);
    pf_store((uint8_t *)bytes.data + offset, value, width);
    return bytes;
}

size_t offset_of_text(pfat_bytes bytes, const char *text) {
    const char *found = memmem(bytes.data, bytes.size, text, strlen(text));
    require(found);
    return (size_t)(found - (const char *)bytes.data);
}

pfat_fatbin *opened(pfat_bytes bytes) {
    pfat_fatbin *fatbin = NULL;
    assert_ok(pfat_fatbin_open(bytes.data, bytes.size, NULL, &fatbin));
    return fatbin;
}

static pfat_status try_with(pfat_bytes bytes, bool verify) {
    pfat_fatbin *fatbin = NULL;
    pfat_status status = pfat_fatbin_open(bytes.data, bytes.size, NULL, &fatbin);
    require((status == PFAT_OK) == (fatbin != NULL));
    if (status == PFAT_OK && verify)
        status = pfat_fatbin_verify(fatbin, NULL);
    pfat_fatbin_release(fatbin);
    return status;
}

pfat_status try_open(pfat_bytes bytes) {
    return try_with(bytes, false);
}

pfat_status try_verify(pfat_bytes bytes) {
    return try_with(bytes, true);
}

pfat_status add_bytes(pfat_fatbin *fatbin, pfat_bytes bytes, const pfat_add_options *options) {
    return pfat_fatbin_add(fatbin, bytes.data, bytes.size, options);
}

pfat_fatbin *packed(const char *names) {
    pfat_fatbin *fatbin = NULL;
    assert_ok(pfat_fatbin_create(&fatbin));
    for (size_t length; (length = strcspn(names, " ")) != 0; names += length + (names[length] == ' '))
        assert_ok(add_bytes(fatbin, fixture(text_of("%.*s", (int)length, names)), NULL));
    return fatbin;
}

pfat_bytes written(pfat_fatbin *fatbin, const pfat_write_options *options) {
    pfat_bytes bytes;
    assert_ok(pfat_fatbin_write(fatbin, options, &bytes));
    return kept(bytes);
}

pfat_fatbin *reopened(pfat_fatbin *fatbin, const pfat_write_options *options) {
    const pfat_bytes bytes = written(fatbin, options);
    pfat_fatbin_release(fatbin);
    assert_ok(try_verify(bytes));
    return opened(bytes);
}

pfat_image_info info_of(const pfat_fatbin *fatbin, size_t image) {
    pfat_image_info info = PFAT_SIZED(pfat_image_info);
    assert_ok(pfat_fatbin_image_info(fatbin, image, &info));
    return info;
}

pfat_bytes image_of(pfat_fatbin *fatbin, size_t image) {
    pfat_bytes bytes;
    assert_ok(pfat_fatbin_read_image(fatbin, image, &bytes));
    return kept(bytes);
}

const char *listing(const pfat_fatbin *fatbin) {
    pf_buffer text = {0};
    size_t image = 0;
    for (size_t number = 0; number < pfat_fatbin_unit_count(fatbin); number++) {
        pfat_unit_info unit = PFAT_SIZED(pfat_unit_info);
        assert_ok(pfat_fatbin_unit_info(fatbin, number, &unit));
        require(unit.first_image == image);
        pf_buffer_printf(&text, "%s%s:", number ? "; " : "", unit.name);
        for (; image < unit.first_image + unit.image_count; image++) {
            const pfat_image_info info = info_of(fatbin, image);
            require(info.unit == number);
            pf_buffer_printf(&text, " %s", info.target);
            if (*info.label)
                pf_buffer_printf(&text, "[%s]", info.label);
        }
    }
    require(image == pfat_fatbin_image_count(fatbin));
    return kept_buffer(&text).data;
}

static const char *describe(const pfat_signature *kernel) {
    pf_buffer text = {0};
    for (uint32_t i = 0; i < kernel->param_count; i++)
        pf_buffer_printf(&text, " %u+%u%c", kernel->params[i].offset, kernel->params[i].size,
                         "?pvl"[kernel->params[i].kind]);
    const uint32_t *block = kernel->required_block;
    const uint32_t *cluster = kernel->required_cluster;
    if (block[0])
        pf_buffer_printf(&text, " block %u,%u,%u", block[0], block[1], block[2]);
    if (cluster[0])
        pf_buffer_printf(&text, " cluster %u,%u,%u", cluster[0], cluster[1], cluster[2]);
    if (kernel->max_block_threads)
        pf_buffer_printf(&text, " max %u", kernel->max_block_threads);
    if (kernel->required_warp_size)
        pf_buffer_printf(&text, " warp %u", kernel->required_warp_size);
    const pfat_bytes whole = kept_buffer(&text);
    return (const char *)whole.data + (whole.size > 0);
}

const char *signature_of(pfat_fatbin *fatbin, size_t image, const char *kernel) {
    const pfat_signature *const *kernels = NULL;
    size_t count = 0;
    assert_ok(pfat_fatbin_image_kernels(fatbin, image, &kernels, &count));
    for (size_t i = 0; i < count; i++) {
        require(i == 0 || strcmp(kernels[i - 1]->name, kernels[i]->name) < 0);
        if (strcmp(kernels[i]->name, kernel) == 0)
            return describe(kernels[i]);
    }
    return "absent";
}

const char *choice_for(const pfat_fatbin *fatbin, size_t unit, const char *device) {
    const pfat_profile profile = {.struct_size = sizeof profile, .target = device, .compilers = UINT32_MAX};
    pfat_selection *selection = NULL;
    assert_ok(pfat_fatbin_select(fatbin, unit, &profile, &selection));
    const pfat_choice *best = pfat_selection_choice(selection, 0);
    const char *text = best->fits ? info_of(fatbin, best->image).target : text_of("none: %s", best->reason);
    pfat_selection_release(selection);
    return text;
}

void assert_same_bytes(pfat_bytes a, pfat_bytes b) {
    if (!pf_slice_equal(pf_slice_of_bytes(a), pf_slice_of_bytes(b)))
        fail_test("%zu bytes differ from %zu others", a.size, b.size);
}

pfat_bytes noisy_ptx(unsigned sm, const char *kernel, uint64_t seed, size_t noise) {
    pf_buffer text = {0};
    pf_buffer_printf(&text, ".version 8.0\n.target sm_%u\n.entry %s(.param .u32 n) {\n", sm, kernel);
    while (text.size < noise)
        pf_buffer_printf(&text, "// %016llx\n", (unsigned long long)next_random(&seed));
    pf_buffer_printf(&text, "ret;\n}\n");
    return kept_buffer(&text);
}
