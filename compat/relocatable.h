/* What nvFatbinAddReloc takes from a host object. */
#ifndef POLYFAT_COMPAT_RELOCATABLE_H
#define POLYFAT_COMPAT_RELOCATABLE_H

#include "compat/builder.h"

/* Adds the object's relocatable PTX, if it has any, with the object's module ID as its identifier.
 * PFAT_ERROR_EXISTS if that module was added before. */
pfat_status pf_add_relocatable_ptx(pf_builder *builder, const void *object, size_t size);

#endif
