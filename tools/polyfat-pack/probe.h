/* Tells CMake, while it configures, which targets have a compiler. Where polyfat-pack is not built yet, CMake
 * compiles this file alone, with probe_targets as its main. */
#ifndef POLYFAT_TOOLS_POLYFAT_PACK_PROBE_H
#define POLYFAT_TOOLS_POLYFAT_PACK_PROBE_H

/* Takes NVCC CLANG LOWER WORD..., where the programs are paths or OFF, and each word is one that `--for`
 * takes. For each target of each word it prints a line, with '|' between the fields: the word, the target,
 * the recipe, and why the target cannot be built. A word that is no target has only the first and the last.
 */
int probe_targets(int argc, char **argv);

#endif
