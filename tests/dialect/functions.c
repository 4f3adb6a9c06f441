/* Each function of the device headers against nvcc's: on an NVIDIA GPU for every input, and everywhere
 * against nvcc.txt, which holds a digest of each exact case's values and a sample of the others'.
 *
 * `test-dialect-functions --record functions-nvcc.pfat >nvcc.txt` writes that file, on a Hopper GPU. With
 * `--values FATBIN` it writes every value, to find where two devices differ. */
#include "cases.h"
#include "inputs.h"

#include "tests/support/devices.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef enum format {
    BITS,
    BINARY16,
    BFLOAT16,
    BINARY32,
    BINARY64
} format;

typedef struct function {
    const char *text;
    format format;
    double ulps, margin;
} function;

#define EXACT(...) {#__VA_ARGS__, BITS, 0, 0},
#define NEAR(format, ulps, margin, ...) {#__VA_ARGS__, format, ulps, margin},
#define ALL_CASES(name, cases) cases
static const function functions[] = {KERNELS(ALL_CASES)};

#define KERNEL(name, cases) {#name, sizeof((const function[]){cases}) / sizeof(function)},
static const struct {
    const char *name;
    size_t count;
} kernels[] = {KERNELS(KERNEL)};

enum {
    FUNCTION_COUNT = sizeof functions / sizeof *functions,
    SAMPLE_COUNT = 3 * EDGE_COUNT
};

typedef uint64_t row[INPUT_COUNT];

/* Each edge value once, with another, and then random ones. */
static unsigned sampled(unsigned sample) {
    return sample < EDGE_COUNT ? sample + (EDGE_COUNT * (((7 * sample) + 3) % EDGE_COUNT))
                               : (EDGE_COUNT * EDGE_COUNT) + sample;
}

static uint64_t digest(const row values) {
    uint64_t sum = 0;
    for (unsigned i = 0; i < INPUT_COUNT; i++)
        sum = (sum ^ sum >> 31 ^ values[i]) * 0x9e3779b97f4a7c15U;
    return sum;
}

/* NULL if the file has no image for the device. */
static row *evaluate(pfat_device *device, const char *path) {
    pfat_module *module = NULL;
    if (access(path, R_OK) != 0 || pfat_module_load_file(device, path, NULL, &module) == PFAT_ERROR_NO_IMAGE)
        return NULL;
    require(module != NULL);
    static operands inputs[INPUT_COUNT];
    make_inputs(inputs);
    pfat_stream *stream = pfat_device_stream(device);
    pfat_ptr on_device = 0;
    pfat_ptr scratch = 0;
    pfat_ptr results = 0;
    assert_ok(pfat_alloc(device, sizeof inputs, &on_device));
    assert_ok(pfat_alloc(device, (size_t)16 * INPUT_COUNT, &scratch));
    assert_ok(pfat_alloc(device, FUNCTION_COUNT * sizeof(row), &results));
    assert_ok(pfat_upload(stream, on_device, inputs, sizeof inputs));
    pfat_ptr next = results;
    for (size_t i = 0; i < sizeof kernels / sizeof *kernels; i++) {
        pfat_kernel *kernel = NULL;
        assert_ok(pfat_module_kernel(module, kernels[i].name, &kernel));
        assert_ok(
            PFAT_LAUNCH(kernel, stream, pfat_cover(INPUT_COUNT, BLOCK_THREADS), on_device, scratch, next));
        pfat_kernel_release(kernel);
        next += kernels[i].count * sizeof(row);
    }
    row *values = calloc(FUNCTION_COUNT, sizeof(row));
    require(values != NULL);
    assert_ok(pfat_download(stream, values, results, FUNCTION_COUNT * sizeof(row)));
    assert_ok(pfat_sync(stream));
    assert_ok(pfat_free(device, on_device));
    assert_ok(pfat_free(device, scratch));
    assert_ok(pfat_free(device, results));
    pfat_module_release(module);
    return values;
}

static double as_number(format kind, uint64_t bits) {
    const uint32_t narrow = (uint32_t)bits;
    float single;
    double twice;
    memcpy(&single, &narrow, sizeof single);
    memcpy(&twice, &bits, sizeof twice);
    return kind == BINARY32 ? single : twice;
}

/* Within the documented error. Only numbers have neighbours. */
static bool agree(const function *f, uint64_t ours, uint64_t theirs) {
    if (ours == theirs || f->format == BITS)
        return ours == theirs;
    const uint64_t sign = (uint64_t)1 << (f->format == BINARY64 ? 63 : f->format == BINARY32 ? 31 : 15);
    const uint64_t nan = (2 * sign) - 1;
    if (ours == nan || theirs == nan)
        return false;
    const uint64_t a = ours & ~sign;
    const uint64_t b = theirs & ~sign;
    const uint64_t distance = (ours ^ theirs) & sign ? a + b : (a > b ? a - b : b - a);
    return (double)distance <= f->ulps ||
           (f->margin > 0 && fabs(as_number(f->format, ours) - as_number(f->format, theirs)) <= f->margin);
}

static bool check_value(const function *f, unsigned input, uint64_t ours, uint64_t theirs) {
    if (!agree(f, ours, theirs))
        print_error("%s: input %u gives %" PRIx64 ", and nvcc %" PRIx64 "\n", f->text, input, ours, theirs);
    return agree(f, ours, theirs);
}

static bool check_record(const function *f, const row values, char *line) {
    char *numbers = strchr(line, '\t');
    require(numbers != NULL);
    *numbers++ = '\0';
    assert_string_equal(line, f->text); /* or the record is out of date */
    if (f->format == BITS) {
        const bool same = digest(values) == strtoull(numbers, NULL, 16);
        if (!same)
            print_error("%s: differs from nvcc's\n", f->text);
        return same;
    }
    bool same = true;
    for (unsigned i = 0; i < SAMPLE_COUNT && same; i++)
        same = check_value(f, sampled(i), values[sampled(i)], strtoull(numbers, &numbers, 16));
    return same;
}

static void compare(const char *name) {
    row *values = evaluate(test_device(), build_path(name));
    if (!values)
        skip_because("it was not built for this device");
    row *live = evaluate(test_device(), build_path("tests/dialect/functions-nvcc.pfat"));
    FILE *record = fopen(source_path("tests/dialect/nvcc.txt"), "r");
    require(record != NULL);
    char *line = NULL;
    size_t capacity = 0;
    unsigned wrong = 0;
    for (size_t f = 0; f < FUNCTION_COUNT; f++) {
        require(getline(&line, &capacity, record) > 0);
        bool same = check_record(&functions[f], values[f], line);
        for (unsigned i = 0; live && i < INPUT_COUNT && same; i++)
            same = check_value(&functions[f], i, values[f][i], live[f][i]);
        wrong += !same;
    }
    fclose(record);
    free(line);
    free(live);
    free(values);
    assert_int_equal(wrong, 0);
}

static void built_by_clang(void **state) {
    (void)state;
    compare("tests/dialect/functions-clang.pfat");
}

static void built_for_spirv(void **state) {
    (void)state;
    compare("tests/dialect/functions-spirv.pfat");
}

static int print_values(const char *path, bool all) {
    pfat_device *device = NULL;
    assert_ok(pfat_device_open(NULL, "best", NULL, &device));
    row *values = evaluate(device, path);
    require(values != NULL);
    for (size_t f = 0; f < FUNCTION_COUNT; f++) {
        printf("%s", functions[f].text);
        if (!all && functions[f].format == BITS)
            printf("\t%" PRIx64, digest(values[f]));
        else
            for (unsigned i = 0; i < (all ? INPUT_COUNT : SAMPLE_COUNT); i++)
                printf("%c%" PRIx64, i ? ' ' : '\t', values[f][all ? i : sampled(i)]);
        printf("\n");
    }
    free(values);
    pfat_device_release(device);
    return 0;
}

int main(int argc, char **argv) {
    if (argc == 3)
        return print_values(argv[2], strcmp(argv[1], "--values") == 0);
    const struct CMUnitTest tests[] = {cmocka_unit_test(built_by_clang), cmocka_unit_test(built_for_spirv)};
    return run_on_every_device("dialect functions", tests);
}
