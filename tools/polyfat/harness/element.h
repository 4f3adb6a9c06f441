/* The number types of a kernel's arguments and buffers. Values are little-endian, as every device is. */
#ifndef POLYFAT_TOOLS_HARNESS_ELEMENT_H
#define POLYFAT_TOOLS_HARNESS_ELEMENT_H

#include "tools/support/json.h"
#include "tools/support/text.h"

typedef struct element_type {
    const char *name;
    size_t size;
    bool is_signed;
    int fraction_bits;         /* zero for an integer */
    double relative_tolerance; /* by default, in a comparison */
    double absolute_tolerance;
} element_type;

#define ELEMENT_TYPE_NAMES "i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32 or f64"

/* Each gives NULL if there is none. A bool counts as a u8. */
const element_type *element_type_at(size_t index);
const element_type *find_element_type(const char *name, size_t length);
const element_type *integer_type_of(pfat_type type);

/* False if the text is not a number that the type can hold. Integers are hexadecimal after 0x, and
 * otherwise decimal, perhaps with a unit as in 1M. */
bool parse_element(const element_type *type, const char *text, uint64_t *out_bits);

/* Integers wrap round, and floats round to nearest. */
uint64_t element_from_index(const element_type *type, uint64_t index);

/* The same bits on every machine. */
uint64_t random_at(uint64_t seed, uint64_t index);

/* Integers cover their whole range, and floats lie between 0 and 1. */
uint64_t element_from_random(const element_type *type, uint64_t random_bits);

/* The bits of both ends, which are part of it. */
typedef struct element_range {
    uint64_t low;
    uint64_t high;
} element_range;

/* "LOW..HIGH" */
bool parse_range(const element_type *type, const char *text, element_range *out_range);
uint64_t element_in_range(const element_type *type, element_range range, uint64_t random_bits);

/* Exact for every type. */
long double element_value(const element_type *type, const void *element);

pf_phrase element_text(const element_type *type, const void *element);
void json_element(pf_json *json, const element_type *type, const void *element);

#endif
