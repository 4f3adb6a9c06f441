#include "tools/polyfat/harness/element.h"

#include "common/util.h"
#include "tools/polyfat/values.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const element_type types[] = {
    {"i8", 1, true, 0, 0, 0},         {"u8", 1, false, 0, 0, 0},
    {"i16", 2, true, 0, 0, 0},        {"u16", 2, false, 0, 0, 0},
    {"i32", 4, true, 0, 0, 0},        {"u32", 4, false, 0, 0, 0},
    {"i64", 8, true, 0, 0, 0},        {"u64", 8, false, 0, 0, 0},
    {"f16", 2, true, 10, 2e-3, 2e-3}, {"bf16", 2, true, 7, 1.6e-2, 1.6e-2},
    {"f32", 4, true, 23, 1e-5, 1e-4}, {"f64", 8, true, 52, 1e-10, 1e-9},
};

const element_type *element_type_at(size_t index) {
    return index < PF_COUNT(types) ? &types[index] : NULL;
}

const element_type *find_element_type(const char *name, size_t length) {
    for (size_t i = 0; i < PF_COUNT(types); i++)
        if (strlen(types[i].name) == length && strncmp(types[i].name, name, length) == 0)
            return &types[i];
    return NULL;
}

const element_type *integer_type_of(pfat_type type) {
    const char *name = pfat_type_name(type == PFAT_TYPE_BOOL ? PFAT_TYPE_U8 : type);
    const element_type *found = find_element_type(name, strlen(name));
    return found && !found->fraction_bits ? found : NULL;
}

static uint64_t sign_bit(const element_type *type) {
    return UINT64_C(1) << ((8 * type->size - 1) % 64);
}

/* All four float types are IEEE 754 in form, so their widths are all that tells them apart. */
static uint64_t infinity_bits(const element_type *type) {
    return (sign_bit(type) - 1) >> type->fraction_bits << type->fraction_bits;
}

static int smallest_exponent(const element_type *type) {
    return 1 - (int)(infinity_bits(type) >> type->fraction_bits >> 1);
}

static uint64_t encode_float(const element_type *type, double value) {
    const uint64_t sign = signbit(value) ? sign_bit(type) : 0;
    if (!isfinite(value))
        return sign | infinity_bits(type) | (isnan(value) ? UINT64_C(1) << type->fraction_bits >> 1 : 0);
    const int smallest = smallest_exponent(type);
    const int exponent = value != 0 && ilogb(value) > smallest ? ilogb(value) : smallest;
    /* The significand's leading one, and a carry from rounding, both add to the exponent's field. */
    const uint64_t significand = (uint64_t)nearbyint(ldexp(fabs(value), type->fraction_bits - exponent));
    const uint64_t bits = ((uint64_t)(exponent - smallest) << type->fraction_bits) + significand;
    return sign | (bits < infinity_bits(type) ? bits : infinity_bits(type));
}

static double decode_float(const element_type *type, uint64_t bits) {
    const double sign = bits & sign_bit(type) ? -1 : 1;
    const uint64_t magnitude = bits & (sign_bit(type) - 1);
    if (magnitude >= infinity_bits(type))
        return magnitude == infinity_bits(type) ? sign * INFINITY : NAN;
    const uint64_t field = magnitude >> type->fraction_bits;
    const uint64_t steps = field ? field - 1 : 0;
    const uint64_t significand = magnitude - (steps << type->fraction_bits);
    return sign * ldexp((double)significand, smallest_exponent(type) + (int)steps - type->fraction_bits);
}

static bool parse_float(const element_type *type, const char *text, uint64_t *out_bits) {
    char *end = NULL;
    errno = 0;
    const double value = strtod(text, &end);
    const bool meant_finite = isfinite(value) || errno == ERANGE;
    *out_bits = encode_float(type, value);
    return end != text && !*end && meant_finite == (bool)isfinite(decode_float(type, *out_bits));
}

static bool parse_integer(const element_type *type, const char *text, uint64_t *out_bits) {
    const bool negative = *text == '-';
    text += negative || *text == '+';
    if (!isdigit((unsigned char)*text))
        return false;
    uint64_t magnitude = 0;
    const char *end = text;
    errno = 0;
    if (strncasecmp(text, "0x", 2) == 0)
        magnitude = strtoull(text, (char **)&end, 16);
    else if (!take_size(&end, &magnitude))
        return false;
    const uint64_t largest = type->is_signed ? sign_bit(type) - !negative : (sign_bit(type) * 2) - 1;
    *out_bits = negative ? 0 - magnitude : magnitude;
    return !*end && errno == 0 && magnitude <= largest && (type->is_signed || !negative);
}

bool parse_element(const element_type *type, const char *text, uint64_t *out_bits) {
    return type->fraction_bits ? parse_float(type, text, out_bits) : parse_integer(type, text, out_bits);
}

uint64_t element_from_index(const element_type *type, uint64_t index) {
    return type->fraction_bits ? encode_float(type, (double)index) : index;
}

/* SplitMix64 */
uint64_t random_at(uint64_t seed, uint64_t index) {
    uint64_t value = seed + ((index + 1) * 0x9E3779B97F4A7C15U);
    value = (value ^ (value >> 30)) * 0xBF58476D1CE4E5B9U;
    value = (value ^ (value >> 27)) * 0x94D049BB133111EBU;
    return value ^ (value >> 31);
}

uint64_t element_from_random(const element_type *type, uint64_t random_bits) {
    const int bits = type->fraction_bits;
    return bits ? encode_float(type, ldexp((double)(random_bits >> (64 - bits)), -bits)) : random_bits;
}

static uint64_t bits_at(const element_type *type, const void *element) {
    uint64_t bits = 0;
    memcpy(&bits, element, type->size);
    return bits;
}

static int64_t signed_value(const element_type *type, uint64_t bits) {
    return (int64_t)((bits ^ sign_bit(type)) - sign_bit(type));
}

long double element_value(const element_type *type, const void *element) {
    const uint64_t bits = bits_at(type, element);
    if (type->fraction_bits)
        return decode_float(type, bits);
    return type->is_signed ? (long double)signed_value(type, bits) : (long double)bits;
}

bool parse_range(const element_type *type, const char *text, element_range *out_range) {
    const char *dots = strstr(text, "..");
    if (!dots || dots[2] == '.' ||
        !parse_element(type, strndupa(text, (size_t)(dots - text)), &out_range->low) ||
        !parse_element(type, dots + 2, &out_range->high))
        return false;
    const long double width = element_value(type, &out_range->high) - element_value(type, &out_range->low);
    return isfinite(width) && width >= 0;
}

uint64_t element_in_range(const element_type *type, element_range range, uint64_t random_bits) {
    const uint64_t count = range.high - range.low + 1; /* zero for all of 64 bits */
    if (!type->fraction_bits)
        return range.low + (count ? random_bits % count : random_bits);
    const double low = decode_float(type, range.low);
    const double high = decode_float(type, range.high);
    const double fraction = ldexp((double)(random_bits >> 11), -53);
    return encode_float(type, fmin(fma(fraction, high, fma(-fraction, low, low)), high));
}

/* The fewest digits, but no fewer than %g's own six, that read back as the same value. */
static int digits_for(const element_type *type, double value) {
    for (int digits = 6; digits < 17; digits++) {
        char text[32];
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (encode_float(type, strtod(text, NULL)) == encode_float(type, value))
            return digits;
    }
    return 17;
}

pf_phrase element_text(const element_type *type, const void *element) {
    const uint64_t bits = bits_at(type, element);
    pf_phrase phrase;
    if (type->fraction_bits) {
        const double value = decode_float(type, bits);
        snprintf(phrase.text, sizeof phrase.text, "%.*g", digits_for(type, value), value);
    } else if (type->is_signed) {
        snprintf(phrase.text, sizeof phrase.text, "%" PRId64, signed_value(type, bits));
    } else {
        snprintf(phrase.text, sizeof phrase.text, "%" PRIu64, bits);
    }
    return phrase;
}

void json_element(pf_json *json, const element_type *type, const void *element) {
    const uint64_t bits = bits_at(type, element);
    if (type->fraction_bits)
        pf_json_digits(json, NULL, decode_float(type, bits), digits_for(type, decode_float(type, bits)));
    else if (type->is_signed)
        pf_json_int(json, NULL, signed_value(type, bits));
    else
        pf_json_uint(json, NULL, bits);
}
