#include "common/symbols.h"

#include "common/library.h"

const char *pf_symbols_bind(void *library, const pf_symbol *symbols, void *table) {
    for (; symbols->name; symbols++)
        if (!pf_library_bind(library, symbols->name, (char *)table + symbols->offset) &&
            symbols->need == PF_SYMBOL_REQUIRED)
            return symbols->name;
    return NULL;
}

const char *pf_symbol_name(const pf_symbol *symbols, const void *table, const void *slot) {
    for (; symbols->name; symbols++)
        if ((const char *)table + symbols->offset == slot)
            return symbols->name;
    return "a driver call";
}
