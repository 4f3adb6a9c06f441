/* `polyfat pack` as a program of its own. A build needs it before the command, which embeds a fatbin. */
#include "tools/polyfat/command.h"

int main(int argc, char **argv) {
    return execute(&pack_command, "polyfat-pack", argc - 1, argv + 1);
}
