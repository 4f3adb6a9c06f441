/* Depfiles: the rules in Make's syntax with which compilers list the files that they read. */
#ifndef POLYFAT_COMPILERS_DEPFILE_H
#define POLYFAT_COMPILERS_DEPFILE_H

#include "common/words.h"

/* Adds the prerequisites of the first rule, unless they are there. */
void pf_depfile_parse(const char *text, pf_words *files);

/* Writes the rule for `target`, and an empty one for each file, so that Make goes on when one has been
 * deleted. */
void pf_depfile_format(const char *target, const pf_words *files, pf_buffer *text);

#endif
