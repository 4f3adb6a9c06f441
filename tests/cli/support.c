/* tools/support, called directly. */
#include "tests/cli/shell.h"
#include "tools/support/table.h"
#include "tools/support/text.h"
#include "tools/support/timing.h"

#include <math.h>
#include <stdlib.h>

static const char *written_by(void (*write)(FILE *out)) {
    char *buffer = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&buffer, &size);
    require(out);
    write(out);
    fclose(out);
    const char *text = text_of("%s", buffer);
    free(buffer);
    return text;
}

static void write_awkward_json(FILE *out) {
    pf_json json = pf_json_start(out);
    pf_json_line_array(&json, "a");
    pf_json_string(&json, NULL, "q\"\\\n\t\xc3\xa9\xf0\x9f\x98\x80");
    pf_json_string(&json, NULL, "\xc0\xaf|\xed\xa0\x80|\xf4\x90\x80\x80|\xe2\x82");
    pf_json_number(&json, NULL, NAN);
    pf_json_uint(&json, NULL, UINT64_MAX);
    pf_json_end(&json);
    pf_json_object(&json, "empty");
    pf_json_finish(&json);
}

static void json_is_valid_for_any_bytes_and_numbers(void **state) {
    (void)state;
    assert_string_equal(
        written_by(write_awkward_json),
        "{\n  \"a\": [\"q\\\"\\\\\\n\\u0009\xc3\xa9\xf0\x9f\x98\x80\", "
        "\"\\ufffd\\ufffd|\\ufffd\\ufffd\\ufffd|\\ufffd\\ufffd\\ufffd\\ufffd|\\ufffd\\ufffd\", "
        "null, 18446744073709551615],\n  \"empty\": {}\n}\n");
}

static void write_table(FILE *out) {
    static const char *const cells[] = {"\xc3\xa9", "", "1", "", "b\033c", "", "1000", "x"};
    pf_table table = pf_table_start("NAME|UNUSED|>N|NOTE");
    for (size_t i = 0; i < 8; i++)
        pf_table_cell(&table, "%s", cells[i]);
    assert_ok(pf_table_print(&table, out, " "));
}

static void tables_line_up_and_drop_empty_columns(void **state) {
    (void)state;
    assert_string_equal(written_by(write_table), " NAME       N  NOTE\n"
                                                 " \xc3\xa9          1\n"
                                                 " b\\x1bc  1000  x\n");
}

static void sizes_and_times_have_three_digits(void **state) {
    (void)state;
    assert_string_equal(pf_size_text(1023).text, "1023 B");
    assert_string_equal(pf_size_text(1536).text, "1.50 KiB");
    assert_string_equal(pf_size_text((1 << 20) - 1).text, "1.00 MiB");
    assert_string_equal(pf_time_text(0.0035).text, "3.50 us");
    assert_string_equal(pf_time_text(999.9).text, "1.00 s");
}

static void a_stray_sample_moves_neither_median_nor_spread(void **state) {
    (void)state;
    const pf_timing odd = pf_timing_of((double[]){4, 900, 1, 3, 2}, 5);
    assert_true(odd.median == 3 && odd.spread == 2 && odd.min == 1 && odd.max == 900);
    assert_true(pf_timing_of((double[]){2, 1}, 2).median == 1.5);
    assert_true(pf_timing_of((double[]){7}, 1).spread == 0);
}

int run_support_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(json_is_valid_for_any_bytes_and_numbers),
        cmocka_unit_test(tables_line_up_and_drop_empty_columns),
        cmocka_unit_test(sizes_and_times_have_three_digits),
        cmocka_unit_test(a_stray_sample_moves_neither_median_nor_spread),
    };
    return cmocka_run_group_tests_name("tool support", tests, NULL, NULL);
}
