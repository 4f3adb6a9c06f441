/* polyfat/kernel/spirv.h keeps what SPIR-V cannot say exactly, such as the mask of a shuffle, in functions
 * with known names. A machine's own versions of them take their place here. */
#ifndef POLYFAT_LOWER_REPLACEMENTS_H
#define POLYFAT_LOWER_REPLACEMENTS_H

#include "lowering.h"

/* Declares `name` as the text of a file of this folder. */
#define EMBED_TEXT(name, file)                                                                               \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" POLYFAT_LOWER_DIR "/" file                         \
            "\"\n.byte 0\n.popsection");                                                                     \
    extern const char(name)[]

/* Drops the portable body of each function for which the machine or its math library has a better one. */
void replacements_choose(lowering *job);

/* Whether the function has been left for replacements_link, or for the code generator, to define. */
bool replacements_have(const lowering *job, LLVMValueRef function);

void replacements_link(lowering *job);

#endif
