/* Arrays on the host, and their files: NumPy's .npy, or bare bytes. */
#ifndef POLYFAT_TOOLS_HARNESS_ARRAY_H
#define POLYFAT_TOOLS_HARNESS_ARRAY_H

#include "tools/polyfat/harness/element.h"

#define LARGEST_ARRAY (UINT64_C(1) << 40)

enum {
    MAX_RANK = 64 /* as in NumPy */
};

/* Its last index varies fastest. */
typedef struct array {
    const element_type *type;
    pf_buffer bytes;
    size_t rank;
    uint64_t shape[MAX_RANK];
    bool is_from_npy;
} array;

static inline size_t array_count(const array *self) {
    return self->bytes.size / self->type->size;
}

static inline const void *array_at(const array *self, size_t index) {
    return self->bytes.data + (index * self->type->size);
}

/* "64x32"; "1" for a rank of 0. Cut short if it is long. */
pf_phrase shape_text(const array *self);

/* A .npy file has its own type. Any other holds values of `type`, and is refused if that is NULL.
 * "-" is stdin. */
pfat_status read_array(const char *path, const element_type *type, array *out_array);

/* The name's ending decides the format. */
bool is_npy_name(const char *path);
pfat_status write_array(const char *path, const array *self);

#endif
