/* Kernels' names as people write them: "ns::tile<16>", where the image has "_ZN2ns4tileILi16EEEvPf". */
#ifndef POLYFAT_FATBIN_NAMES_H
#define POLYFAT_FATBIN_NAMES_H

#include "common/words.h"
#include "fatbin/util/cursor.h"

bool pf_is_mangled(const char *name);

/* Appends the demangled name in a form that nvcc and clang agree on. Their symbols differ for whatever is
 * static or in an unnamed namespace, and for the templates and lambdas that involve it. */
void pf_source_name(const char *symbol, pf_buffer *out);

/* Appends the name with its parameter list, and gives the length without that list. A name that is not
 * mangled, or cannot be demangled, is appended as it is. */
size_t pf_written_name(const char *symbol, pf_buffer *out);

/* How well a name that someone wrote describes a symbol. It may give the parameter list or not, or be
 * another compiler's symbol. */
typedef enum pf_name_match {
    PF_NAME_DIFFERS,
    PF_NAME_RELATED, /* the same function name, in another namespace or with other arguments */
    PF_NAME_LOOSE,   /* the same but for qualifiers, the types of numbers, and the usual typedefs */
    PF_NAME_SAME
} pf_name_match;

pfat_status pf_match_name(const char *written, const char *symbol, pf_name_match *out_match);

/* The function's own name within a written one: "tile". */
pf_slice pf_base_name(const char *written);

/* Appends the symbol of a variable that is written with its namespaces: "ns::table". */
void pf_variable_symbol(const char *written, pf_buffer *out);

/* Adds the symbols that a variable's name may have in an image. Every kind of image has them as plain text.
 */
pfat_status pf_find_spellings(pf_slice image, const char *name, pf_words *symbols);

#endif
