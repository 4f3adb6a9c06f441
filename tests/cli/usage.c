/* What all commands share: help, exit statuses, bad input, pipes and the progress bar. */
#include "common/file.h"
#include "common/util.h"
#include "tests/cli/shell.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The next word after `*text` that follows `marker`, or NULL. */
static const char *next_word(const char **text, const char *marker) {
    const char *found = strstr(*text, marker);
    if (!found)
        return NULL;
    *text = found + strlen(marker);
    return text_of("%.*s", (int)strspn(*text, "abcdefghijklmnopqrstuvwxyz-"), *text);
}

static void the_manual_and_the_help_agree(void **state) {
    (void)state;
    const char *manual = read_text(source_path("docs/command.md"));
    const char *man_page = read_text(build_path("share/man/man1/polyfat.1"));
    const char *overview = output_of("polyfat --help");
    const bool has_gemm = has_command("gemm");
    const bool has_compare = has_command("compare");
    const char *all_help = "--version";
    size_t commands = 0;
    for (const char *rest = overview, *name = next_word(&rest, "\n  "); name;
         name = next_word(&rest, "\n  ")) {
        assert_contains(manual, text_of("\n### %s\n", name));
        assert_contains(man_page, text_of("\n.SS %s\n", name));
        const char *help = output_of(text_of("polyfat %s --help", name));
        assert_contains(help, text_of("Usage: polyfat %s ", name));
        all_help = text_of("%s %s", all_help, help);
        commands++;
    }
    assert_int_equal(commands, 17 + has_gemm + has_compare);
    for (const char *rest = all_help, *name = next_word(&rest, " --"); name; name = next_word(&rest, " --"))
        assert_contains(manual, text_of("--%s", name));
    for (const char *rest = manual, *name = next_word(&rest, "`--"); name && has_gemm && has_compare;
         name = next_word(&rest, "`--"))
        assert_contains(all_help, text_of("--%s", name));
}

static void help_and_version_go_to_stdout(void **state) {
    (void)state;
    assert_string_equal(output_of("polyfat --version"), text_of("polyfat %d.%d.%d\n", PFAT_VERSION_MAJOR,
                                                                PFAT_VERSION_MINOR, PFAT_VERSION_PATCH));
    assert_string_equal(output_of("polyfat help list"), output_of("polyfat list -h"));
    assert_contains(output_of("polyfat-pack --help"), "Usage: polyfat-pack -o OUT");
}

static void wrong_usage_exits_with_2(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"", "Usage: polyfat COMMAND"},
        {"lsit", "no command 'lsit'"},
        {"list", "an argument is missing"},
        {"list k.pfat more", "did not expect 'more'"},
        {"list k.pfat --js", "no option --js"},
        {"list k.pfat --json=yes", "takes no value"},
        {"list k.pfat --kind elf", "takes cubin, ptx, hsaco, spirv, ltoir, other or host, not 'elf'"},
        {"pack k.pfat", "--output OUT is missing"},
        {"pack k.pfat -o", "needs a value"},
        {"pack k.pfat -o --json", "--output needs a value"},
        {"add k.pfat --unit --replace in/sm_75.cubin", "--unit needs a value"},
        {"pack k.pfat -o x --compress most", "none, fast, default or best"},
        {"pack k.pfat -o x --jobs 0", "from 1 to"},
        {"pack k.pfat -o - --json", "both go to stdout"},
        {"pack -o x --unit a in/sm_75.cubin --unit b", "has no input after it"},
        {"remove k.pfat", "say what to remove"},
        {"prune k.pfat", "--for TARGET is missing"},
        {"prune k.pfat --for voodoo2", "voodoo2"},
        {"export k.pfat -o x --format zip", "nvfatbin or bundle"},
        {"extract k.pfat -o -", "not to stdout"},
        {"run k.pfat bounded buf:u8:1 --save 1=-", "--save takes a file"},
        {"run k.pfat bounded buf:u8:1 --save 1=./k.pfat", "holds the kernel"},
        {"explain k.pfat --driver 12.6", "--for, which is missing"},
        {"explain k.pfat --for sm_80 --driver 580.65", "such as 12.6"},
        {"explain k.pfat --for sm_80 --driver 12.", "such as 12.6"},
        {"explain k.pfat --for sm_80 compute_80 --json", "not a device"},
        {"cache flush", "stats, clear or warm"},
        {"cache warm", "needs a FILE"},
        {"cache clear k.pfat", "takes no file"},
    };
    pack_sample();
    for (size_t i = 0; i < PF_COUNT(cases); i++)
        expect_failure(2, text_of("polyfat %s", cases[i][0]), cases[i][1]);
    assert_string_equal(output_of("ls -A"), "in\nk.pfat\n");
}

static void bad_input_exits_with_1_and_changes_nothing(void **state) {
    (void)state;
    static const char *const inputs[] = {"missing", "empty", "junk", "cut", "folder"};
    static const char *const commands[] = {
        "list $X --json",
        "kernels $X",
        "verify $X",
        "explain $X --for sm_80",
        "pack -o k.pfat in/sm_75.cubin $X",
        "add k.pfat $X",
        "remove $X --target sm_75",
        "prune $X --for sm_75",
        "extract $X -o out",
        "export $X --format bundle -o k.pfat",
        "compile $X --for sm_80 -o k.pfat",
        "cache warm $X",
        "run $X empty",
    };
    pack_sample();
    output_of(
        ": >empty; echo 'int main(void);' >junk; head -c 2000 k.pfat >cut; mkdir folder; cp k.pfat before");
    for (size_t i = 0; i < PF_COUNT(inputs); i++)
        for (size_t j = 0; j < PF_COUNT(commands); j++)
            expect_failure(1, text_of("X=%s; polyfat %s", inputs[i], commands[j]), inputs[i]);
    assert_string_equal(output_of("cmp before k.pfat && LC_ALL=C ls -A"),
                        "before\ncut\nempty\nfolder\nin\njunk\nk.pfat\n");
}

static void a_failed_write_keeps_the_old_file(void **state) {
    (void)state;
    pack_sample();
    output_of("cp k.pfat before");
    expect_failure(1, "ulimit -f 4; polyfat pack --compress none -o k.pfat before", "k.pfat: cannot write");
    expect_failure(1, "polyfat pack -o nowhere/k.pfat before", "nowhere/k.pfat");
    expect_failure(1, "polyfat list k.pfat >/dev/full", "cannot write the results");
    assert_string_equal(output_of("cmp before k.pfat && ls -A"), "before\nin\nk.pfat\n");
}

static void a_write_follows_links_to_a_new_file(void **state) {
    (void)state;
    output_of(
        "mkdir a b && ln -s a/second first && ln -s ../b/third a/second && ln -s \"$PWD/b/k.pfat\" b/third");
    for (int pass = 0; pass < 2; pass++)
        output_of("polyfat pack -o first in/compute_75.ptx && test -L first -a -L a/second -a -L b/third && "
                  "polyfat verify b/k.pfat");
    output_of("ln -s loop loop && ln -s nowhere/k.pfat astray");
    expect_failure(1, "polyfat pack -o loop in/compute_75.ptx", "loop: cannot create it");
    expect_failure(1, "polyfat pack -o astray in/compute_75.ptx", "nowhere/k.pfat: cannot create it");
    output_of("test -L loop -a -L astray");
}

static void die_while_writing(void *path) {
    pf_output output;
    assert_ok(pf_output_open(path, &output));
    assert_ok(pf_write_all(output.fd, "new", 3));
    raise(SIGKILL);
}

static void a_killed_write_leaves_nothing_behind(void **state) {
    (void)state;
    const int probe = open(".", O_WRONLY | O_TMPFILE, 0600);
    if (probe < 0)
        skip_because("this file system has no unnamed files");
    close(probe);
    write_file("k.pfat", "old", 3);
    assert_int_equal(wait_for_child(start_child(die_while_writing, "k.pfat")), 128 + SIGKILL);
    assert_string_equal(output_of("ls -A; cat k.pfat"), "in\nk.pfat\nold");
}

static void pipes_and_odd_names_give_the_same_result(void **state) {
    (void)state;
    static const char *const ways[] = {
        "cat in/compute_75.ptx | polyfat pack -o out -",
        "cat in/compute_75.ptx | polyfat pack -oout /dev/stdin",
        "polyfat pack -o - - <in/compute_75.ptx | cat >out",
        "polyfat pack -o /dev/stdout in/compute_75.ptx >out",
        "cp in/compute_75.ptx 'my kernel.cubin' && polyfat pack --output=out 'my kernel.cubin'",
        "cp in/compute_75.ptx ./-k && polyfat pack -o out -- -k",
        "polyfat-pack -o out in/compute_75.ptx",
    };
    output_of("polyfat pack -o plain in/compute_75.ptx");
    for (size_t i = 0; i < PF_COUNT(ways); i++)
        output_of(text_of("rm -f out && %s && cmp out plain", ways[i]));
    assert_string_equal(output_of("cat in/cuda.library | polyfat list -"),
                        output_of("polyfat list in/cuda.library"));
}

/* Makes `extract` slow: its second file is a pipe, which is read only a while after the first appears. */
static const char *slow_extract(const char *stderr_path) {
    return text_of("rm -rf d; mkdir d; mkfifo d/default.sm_90a.cubin; polyfat extract k.pfat -o d 2>%s & "
                   "until [ -e d/default.sm_75.cubin ]; do sleep 0.01; done; "
                   "sleep 0.3; cat d/default.sm_90a.cubin >/dev/null; wait $!",
                   stderr_path);
}

/* All that was written to a pseudo-terminal whose other end is closed. The kernel passes writes on in its own
 * time, so one read may give only some of them. EIO comes after the last. */
static const char *text_shown_on(int terminal) {
    const char *shown = "";
    char part[256];
    for (ssize_t size; (size = read(terminal, part, sizeof part)) > 0;)
        shown = text_of("%s%.*s", shown, (int)size, part);
    return shown;
}

static void the_progress_bar_is_for_terminals_only(void **state) {
    (void)state;
    const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
    if (terminal < 0 || grantpt(terminal) != 0 || unlockpt(terminal) != 0)
        skip_because("there are no pseudo-terminals here");
    pack_sample();
    output_of(text_of("%s && test ! -s log", slow_extract("log")));
    output_of(slow_extract(ptsname(terminal)));
    const char *shown = text_shown_on(terminal);
    close(terminal);
    assert_contains(shown, "\rExtracting [#");
    assert_string_equal(strrchr(shown, '\r'), "\r\033[K");
}

int run_usage_tests(void) {
    const struct CMUnitTest tests[] = {
        CLI_TEST(the_manual_and_the_help_agree),
        CLI_TEST(help_and_version_go_to_stdout),
        CLI_TEST(wrong_usage_exits_with_2),
        CLI_TEST(bad_input_exits_with_1_and_changes_nothing),
        CLI_TEST(a_failed_write_keeps_the_old_file),
        CLI_TEST(a_write_follows_links_to_a_new_file),
        CLI_TEST(a_killed_write_leaves_nothing_behind),
        CLI_TEST(pipes_and_odd_names_give_the_same_result),
        CLI_TEST(the_progress_bar_is_for_terminals_only),
    };
    return cmocka_run_group_tests_name("usage", tests, NULL, NULL);
}
