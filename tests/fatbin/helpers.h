/* What the fatbin tests share. Text and bytes that these give last until the program ends. */
#ifndef POLYFAT_TESTS_FATBIN_HELPERS_H
#define POLYFAT_TESTS_FATBIN_HELPERS_H

#include "common/util.h"
#include "fatbin/util/cursor.h"
#include "tests/support/support.h"

#include <polyfat/fatbin.h>

#include <string.h>

#define ADDING(...) (&(pfat_add_options){.struct_size = sizeof(pfat_add_options), __VA_ARGS__})
#define WRITING(...) (&(pfat_write_options){.struct_size = sizeof(pfat_write_options), __VA_ARGS__})
#define OPENING(...) (&(pfat_open_options){.struct_size = sizeof(pfat_open_options), __VA_ARGS__})

/* Frees the bytes when the program ends. */
pfat_bytes kept(pfat_bytes bytes);
pfat_bytes kept_buffer(pf_buffer *buffer);

const char *fixture_path(const char *name);

/* A copy that the test may change. */
pfat_bytes fixture(const char *name);
pfat_bytes bytes_of_text(const char *text);

/* A copy with a little-endian number changed. */
pfat_bytes patched(pfat_bytes bytes, size_t offset, uint64_t value, size_t width);
size_t offset_of_text(pfat_bytes bytes, const char *text);

pfat_fatbin *opened(pfat_bytes bytes);
pfat_status try_open(pfat_bytes bytes);

/* The status of opening, and then of verifying. */
pfat_status try_verify(pfat_bytes bytes);

pfat_status add_bytes(pfat_fatbin *fatbin, pfat_bytes bytes, const pfat_add_options *options);

/* A new fatbin with the fixtures that are named, between spaces. */
pfat_fatbin *packed(const char *names);

pfat_bytes written(pfat_fatbin *fatbin, const pfat_write_options *options);

/* Writes, releases, and opens again. */
pfat_fatbin *reopened(pfat_fatbin *fatbin, const pfat_write_options *options);

pfat_image_info info_of(const pfat_fatbin *fatbin, size_t image);
pfat_bytes image_of(pfat_fatbin *fatbin, size_t image);

/* Such as "a: sm_75 compute_75; b: gfx90a[label]". */
const char *listing(const pfat_fatbin *fatbin);

/* Such as "0+8p 8+1v block 8,4,2": each parameter's offset, size and kind (?, p, v or l), then the rest. */
const char *signature_of(pfat_fatbin *fatbin, size_t image, const char *kernel);

/* The first verdict for a device with every compiler: its target, or "none: " and its reason. */
const char *choice_for(const pfat_fatbin *fatbin, size_t unit, const char *device);

void assert_same_bytes(pfat_bytes a, pfat_bytes b);

/* Text that hardly compresses, within valid PTX for compute_<sm> with one kernel. */
pfat_bytes noisy_ptx(unsigned sm, const char *kernel, uint64_t seed, size_t noise);

#endif
