/* The types of kernels' parameters: as text ("f32*, f32, i32"), and as C++ spells them. */
#ifndef POLYFAT_FATBIN_TYPES_H
#define POLYFAT_FATBIN_TYPES_H

#include "fatbin/util/cursor.h"

/* A type of C++ or CUDA that stands for one of ours. A vector stands for its element behind a pointer, and is
 * a struct by value. */
typedef struct pf_cxx_type {
    const char *name;
    pfat_type type;
    bool is_struct;
    bool is_vector;
} pf_cxx_type;

/* Ends with a NULL name. */
extern const pf_cxx_type pf_cxx_types[];

bool pf_type_is_valid(uint64_t type);

/* Whether a parameter could have the type, by its size and kind. */
bool pf_type_suits(pfat_type type, const pfat_param *param);

/* All but a last parameter of shared memory, whose argument may be left out. */
uint32_t pf_required_param_count(const pfat_signature *signature);

/* Appends "f32*" or "struct:24"; for an unknown type, "local" or its size. */
void pf_append_type(pf_buffer *out, pfat_type type, const pfat_param *param);

/* Checks a list such as "f32*, f32, i32" against what is known of a kernel; PFAT_ERROR_LAUNCH if they differ.
 * `out_types` gets a type for each parameter: the list's, or where that is unknown the kernel's own. */
pfat_status pf_check_types(const pfat_signature *signature, pf_slice list, pfat_type *out_types);

#endif
