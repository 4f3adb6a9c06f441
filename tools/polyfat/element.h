/* The number types of a kernel's arguments and buffers. Values are little-endian, as every device is. */
#ifndef POLYFAT_TOOLS_ELEMENT_H
#define POLYFAT_TOOLS_ELEMENT_H

#include "tools/support/json.h"
#include "tools/support/text.h"

typedef struct element_type {
    const char *name;
    size_t size;
    bool is_signed;
    int fraction_bits; /* zero for an integer */
} element_type;

#define ELEMENT_TYPE_NAMES "i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32 or f64"

/* NULL if there is none. */
const element_type *find_element_type(const char *name, size_t length);

/* False if the text is not a number that the type can hold. Integers are decimal, or hexadecimal after 0x. */
bool parse_element(const element_type *type, const char *text, uint64_t *out_bits);

/* Integers wrap round, and floats round to nearest. */
uint64_t element_from_index(const element_type *type, uint64_t index);

/* Integers cover their whole range, and floats lie between 0 and 1. */
uint64_t element_from_random(const element_type *type, uint64_t random_bits);

pf_phrase element_text(const element_type *type, const void *element);
void json_element(pf_json *json, const element_type *type, const void *element);

#endif
