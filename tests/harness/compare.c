/* `polyfat compare`, on reports with known figures. */
#include "common/util.h"
#include "tests/cli/shell.h"

#include <string.h>

static void write_text(const char *path, const char *text) {
    write_file(path, text, strlen(text));
}

static const char *timing(int count, double median, double spread) {
    return text_of("\"run_ms\": {\"count\": %d, \"median\": %g, \"spread\": %g}", count, median, spread);
}

static void only_changes_past_the_noise_count(void **state) {
    (void)state;
    static const struct {
        int count;
        double median;
        double spread;
        const char *verdict;
    } cases[] = {
        {100, 10.5, 0.4, "slower"}, {100, 9.5, 0.4, "faster"}, {100, 10.5, 0.6, "same"},
        {100, 10.1, 0, "same"},     {5, 10.5, 0.4, "same"},    {2, 20, 0, "too few runs"},
    };
    need_command("compare");
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        write_text("a", text_of("{%s}", timing(cases[i].count, 10, cases[i].spread)));
        write_text("b", text_of("{%s}", timing(cases[i].count, cases[i].median, cases[i].spread)));
        const outcome result = expect_exit(i == 0, "polyfat compare a b --json --fail-if-slower");
        assert_json(result.out, "comparisons.0.verdict", cases[i].verdict);
    }
    write_text("a", text_of("{%s}", timing(9, 10, 0)));
    write_text("b", text_of("\xEF\xBB\xBF{%s}\r\n", timing(9, 10.1, 0)));
    assert_contains(output_of("polyfat compare a - --threshold 0.5 <b"), "+1.0%   0.5%  slower");
}

static void candidates_pair_by_their_parameters(void **state) {
    (void)state;
    need_command("compare");
    write_text(
        "a", text_of("{\"driver\": \"1\", \"candidates\": [{\"parameters\": {\"A\": 1, \"T\": \"int\"}, %s},"
                     "{\"parameters\": {\"A\": 2}, %s}, {\"parameters\": {\"A\": 3}, %s}]}",
                     timing(9, 4, 0), timing(9, 4, 0), timing(9, 4, 0)));
    write_text("b", text_of("{\"driver\": \"2\", \"candidates\": [{\"parameters\": {\"A\": 4}, %s},"
                            "{\"parameters\": {\"A\": 2}, \"run_ms\": null}, {\"parameters\": {\"T\": "
                            "\"int\", \"A\": 1}, %s}]}",
                            timing(9, 4, 0), timing(9, 3, 0)));
    const char *json = output_of("polyfat compare a b --json");
    assert_json(json, "comparisons.*.name", "A=1 T=int A=2 A=3 A=4");
    assert_json(json, "comparisons.*.verdict", "faster failed in B only in A only in B");
    assert_json(json, "comparisons.0.change", "-0.25");
    assert_json(json, "comparisons.0.also_differs", "driver");
}

static void the_commands_own_reports_are_read(void **state) {
    (void)state;
    need_command("compare");
    output_of("polyfat run in/compute_75.ptx empty -d all -n 9 --json >a");
    assert_json(output_of("polyfat compare a a --json"), "comparisons.*.name", "cuda:0 cuda:1");
    assert_json(output_of("polyfat compare a a --json"), "comparisons.*.verdict", "same same");
}

static void other_input_is_refused_with_the_cause(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"true", "line 1"},
        {"truncate -s 257M b", "longer than the limit"},
        {"cat a a", "line 2"},
        {"iconv -t UTF-16 a", "UTF-16"},
        {"sed s/median/mean/ a", "has no \"run_ms\""},
        {"sed s/10/-10/ a", "positive"},
        {"polyfat devices --json", "has no \"run_ms\""},
    };
    need_command("compare");
    write_text("a", text_of("{%s}\n", timing(9, 10, 0)));
    for (size_t i = 0; i < PF_COUNT(cases); i++)
        expect_failure(1, text_of("%s >b; polyfat compare a b", cases[i][0]), cases[i][1]);
    expect_failure(1, "polyfat compare a absent", "absent");
}

int main(void) {
    prepare_shell();
    const struct CMUnitTest tests[] = {
        CLI_TEST(only_changes_past_the_noise_count),
        CLI_TEST(candidates_pair_by_their_parameters),
        CLI_TEST(the_commands_own_reports_are_read),
        CLI_TEST(other_input_is_refused_with_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
