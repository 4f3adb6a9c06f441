/* What CMake needs of the command, as a program of its own: a build needs it before the command, which embeds
 * a fatbin. It is `polyfat pack`, `polyfat build` after --build, or `polyfat cc` after --cc. */
#include "tools/polyfat-pack/probe.h"
#include "tools/polyfat/command.h"

#include <string.h>

int main(int argc, char **argv) {
    if (argc > 1 && strcmp(argv[1], "--probe") == 0)
        return probe_targets(argc - 1, argv + 1);
    if (argc > 1 && strcmp(argv[1], "--build") == 0)
        return execute(&build_command, "polyfat build", argc - 2, argv + 2);
    if (argc > 1 && strcmp(argv[1], "--cc") == 0)
        return execute(&cc_command, "polyfat cc", argc - 2, argv + 2);
    return execute(&pack_command, "polyfat-pack", argc - 1, argv + 1);
}
