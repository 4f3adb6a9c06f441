/* Which kernels and variables of a PTX module stay together. */
#include "compilers/ptx/split.h"

#include "tests/support/support.h"

#include <stdlib.h>
#include <string.h>

#define HEADER ".version 8.0\n.target sm_80\n.address_size 64\n"
#define KERNEL(name, body) ".visible .entry " name "() {\n" body "\nret;\n}\n"
#define FUNCTION(name, body) ".func " name "() {\n" body "\nret;\n}\n"
#define VARIABLE(name) ".global .u32 " name ";\n"
#define USE(name) "ld.global.u32 %r1, [" name "];"
#define CALL(name) "call.uni " name ", ();"

static int compare_characters(const void *left, const void *right) {
    return *(const char *)left - *(const char *)right;
}

static int compare_texts(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static void *open_split(const char *ptx, size_t size) {
    void *split = NULL;
    assert_ok(pf_ptx_splitter.open(&(pf_compile_input){ptx, size, PFAT_IMAGE_PTX}, &split));
    return split;
}

/* For names of one letter: "abx c", sorted. */
static const char *parts_of(const char *ptx) {
    void *split = open_split(ptx, strlen(ptx));
    pf_buffer lines = {0};
    pf_ptx_splitter.list(split, &lines);
    pf_ptx_splitter.close(split);
    const char *parts[8];
    size_t count = 0;
    char *rest = NULL;
    for (char *line = lines.size ? strtok_r((char *)lines.data, "\n", &rest) : NULL; line;
         line = strtok_r(NULL, "\n", &rest)) {
        qsort(line, strlen(line), 1, compare_characters);
        parts[count++] = line + strspn(line, " ");
    }
    qsort((void *)parts, count, sizeof *parts, compare_texts);
    const char *text = "";
    for (size_t i = 0; i < count; i++)
        text = text_of("%s%s%s", text, i ? " " : "", parts[i]);
    pf_buffer_free(&lines);
    return text;
}

#define assert_parts(ptx, expected) assert_string_equal(parts_of(HEADER ptx KERNEL("k", "")), expected)

static void kernels_part_unless_they_share_state(void **state) {
    (void)state;
    assert_parts(KERNEL("a", "") KERNEL("b", ""), "a b k");
    assert_parts(FUNCTION("f", "") KERNEL("a", CALL("f")) KERNEL("b", CALL("f")), "a b k");
    assert_parts(".shared .b8 s[4];" KERNEL("a", USE("s")) KERNEL("b", USE("s")), "a b k");
    assert_parts(VARIABLE("x") KERNEL("a", USE("x")) KERNEL("b", "// x\n/* x */"), "ax b k");
    assert_parts(VARIABLE("x") VARIABLE("y") KERNEL("a", ""), "a k xy");

    assert_parts(VARIABLE("x") KERNEL("a", USE("x")) KERNEL("b", USE("x+4")), "abx k");
    assert_parts(".const .u32 x = 1;" KERNEL("a", USE("x")) KERNEL("b", USE("x")), "abx k");
    assert_parts(VARIABLE("x") FUNCTION("f", USE("x")) FUNCTION("g", CALL("f") CALL("g"))
                     KERNEL("a", CALL("g")) KERNEL("b", USE("x")),
                 "abx k");
    assert_parts(VARIABLE("x") ".global .u64 y = generic(x);" KERNEL("a", USE("y")) KERNEL("b", USE("x")),
                 "abxy k");
    assert_parts(KERNEL("a", "") KERNEL("b", "mov.u64 %rd1, a;"), "ab k");
}

static void pointers_to_functions_hold_their_users_together(void **state) {
    (void)state;
    assert_parts(FUNCTION("f", "") KERNEL("a", "mov.u64 %rd1, f;")
                     KERNEL("b", "p: .callprototype _ (); call %rd1, (), p;"),
                 "ab k");
    assert_parts(FUNCTION("f", "") ".global .u64 t[1] = {f};" KERNEL("b", "call (r), %rd1, (q), p;"), "bt k");
}

static void a_literal_is_copied_only_to_be_printed(void **state) {
    (void)state;
#define PRINT(name) USE(name) CALL("vprintf")
#define DATA(name) ".extern .func vprintf();\n.global .b8 " name "[2] = {65, 0};\n"
    assert_parts(DATA("$str$1") KERNEL("a", PRINT("$str$1")) KERNEL("b", PRINT("$str$1")), "a b k");
    assert_parts(DATA("$str") KERNEL("a", PRINT("$str")) KERNEL("b", USE("$str")), "$abrst k");
    assert_parts(DATA("$strz") KERNEL("a", PRINT("$strz")) KERNEL("b", PRINT("$strz")), "$abrstz k");
}

static void what_is_in_doubt_stays_whole(void **state) {
    (void)state;
    assert_parts("", "");
    assert_parts(KERNEL("a", "") ".section .debug_info { .b64 a }\n", "");
    assert_parts(KERNEL("a", "") ".global .u32 x, y;", "");
    assert_parts(KERNEL("a", "") ".alias g, f;", "");
    assert_parts(".entry a() {", "");
    assert_parts(FUNCTION("f", ".global .u32 own;") KERNEL("a", CALL("f")) KERNEL("b", CALL("f")), "");
}

static const char sample[] = HEADER ".file 1 \"a.cu\"\n" VARIABLE("x") FUNCTION("used", USE("x"))
    FUNCTION("idle", "") KERNEL("a", CALL("used")) KERNEL("b", "");

static void a_part_keeps_its_lines_and_nothing_of_the_others(void **state) {
    (void)state;
    void *split = open_split(sample, strlen(sample));
    pf_buffer part = {0};
    assert_ok(pf_ptx_splitter.cut(split, 0, &part));
    assert_string_equal(pf_buffer_text(&part), HEADER ".file 1 \"a.cu\"\n" VARIABLE("x") FUNCTION(
                                                   "used", USE("x")) "\n\n\n\n" KERNEL("a", CALL("used")));
    pf_buffer_free(&part);
    assert_status(pf_ptx_splitter.cut(split, 2, &part), PFAT_ERROR_COMPILE);
    pf_ptx_splitter.close(split);
}

/* Each copy is exact in size, so that AddressSanitizer sees an overrun. */
static void every_listed_part_of_damaged_text_can_be_cut(void **state) {
    (void)state;
    static const char symbols[] = "{}();=,@\"/*. \n$%<x";
    uint64_t random = 1;
    size_t parts = 0;
    for (int round = 0; round < 20000; round++) {
        const size_t size = round % 2 ? strlen(sample) : 1 + next_random(&random) % strlen(sample);
        char *text = malloc(size);
        require(text);
        memcpy(text, sample, size); /* NOLINT(bugprone-not-null-terminated-result) */
        for (int change = 0; change < 3; change++)
            text[next_random(&random) % size] = symbols[next_random(&random) % sizeof symbols];
        void *split = open_split(text, size);
        pf_buffer lines = {0};
        pf_ptx_splitter.list(split, &lines);
        for (size_t at = 0, number = 0; at < lines.size; at++) {
            if (lines.data[at] != '\n')
                continue;
            pf_buffer part = {0};
            assert_ok(pf_ptx_splitter.cut(split, number++, &part));
            assert_in_range(part.size, 1, size);
            pf_buffer_free(&part);
            parts++;
        }
        pf_buffer_free(&lines);
        pf_ptx_splitter.close(split);
        free(text);
    }
    assert_true(parts > 1000);
}

/* Every kernel calls one function, which calls all the others. */
static size_t parts_of_fan(int width) {
    pf_buffer ptx = {0};
    pf_buffer_printf(&ptx, HEADER);
    for (int i = 0; i < width; i++)
        pf_buffer_printf(&ptx, FUNCTION("f%d", "") KERNEL("k%d", CALL("all")), i, i);
    pf_buffer_printf(&ptx, ".func all() {\n");
    for (int i = 0; i < width; i++)
        pf_buffer_printf(&ptx, CALL("f%d"), i);
    pf_buffer_printf(&ptx, "}\n");
    void *split = open_split(pf_buffer_text(&ptx), ptx.size);
    pf_buffer lines = {0};
    pf_ptx_splitter.list(split, &lines);
    size_t parts = 0;
    for (size_t at = 0; at < lines.size; at++)
        parts += lines.data[at] == '\n';
    pf_ptx_splitter.close(split);
    pf_buffer_free(&lines);
    pf_buffer_free(&ptx);
    return parts;
}

static void a_graph_too_large_to_walk_stays_whole(void **state) {
    (void)state;
    assert_int_equal(parts_of_fan(1000), 1000);
    assert_int_equal(parts_of_fan(9000), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kernels_part_unless_they_share_state),
        cmocka_unit_test(pointers_to_functions_hold_their_users_together),
        cmocka_unit_test(a_literal_is_copied_only_to_be_printed),
        cmocka_unit_test(what_is_in_doubt_stays_whole),
        cmocka_unit_test(a_part_keeps_its_lines_and_nothing_of_the_others),
        cmocka_unit_test(every_listed_part_of_damaged_text_can_be_cut),
        cmocka_unit_test(a_graph_too_large_to_walk_stays_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
