/* A fatbin as an object file for this machine's linker, with the header that declares it. */
#ifndef POLYFAT_TOOLS_POLYFAT_EMBED_H
#define POLYFAT_TOOLS_POLYFAT_EMBED_H

#include "tools/polyfat/command.h"

/* Wrong usage unless the symbol is a C identifier. */
pfat_status check_embed_name(invocation *call, const char *symbol);

/* Writes `path`, which defines `symbol` and `symbol`_size. */
pfat_status write_fatbin_object(const char *path, const char *symbol, pfat_bytes fatbin);

/* The same, with `symbol`.h beside it. */
pfat_status write_embedded(const char *path, const char *symbol, pfat_bytes fatbin);

#endif
