#include "tests/cli/shell.h"

int main(void) {
    prepare_shell();
    const int failures = run_support_tests() + run_usage_tests() + run_inspecting_tests() +
                         run_editing_tests() + run_running_tests();
    return failures != 0;
}
