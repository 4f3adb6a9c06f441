#include "tools/polyfat/harness/difference.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static double mean_magnitude(const array *values) {
    double sum = 0;
    for (size_t i = 0; i < array_count(values); i++) {
        const double magnitude = fabs((double)element_value(values->type, array_at(values, i)));
        sum += isfinite(magnitude) ? magnitude : 0;
    }
    return sum / (double)array_count(values);
}

/* The absolute default shrinks with the data, or it would let anything pass where all values are small. */
static tolerance tolerance_for(const array *found, const array *expected, tolerance given) {
    const element_type *type = found->type;
    if (given.relative < 0 || !type->fraction_bits)
        given.relative = type->relative_tolerance;
    if (given.absolute < 0)
        given.absolute = type->absolute_tolerance * fmin(1, mean_magnitude(expected));
    return given;
}

difference difference_between(const array *found, const array *expected, tolerance given) {
    difference result = {0};
    if (found->type == expected->type &&
        memcmp(found->bytes.data, expected->bytes.data, found->bytes.size) == 0)
        return result;
    result.applied = tolerance_for(found, expected, given);
    for (size_t i = 0; i < array_count(found); i++) {
        const long double value = element_value(found->type, array_at(found, i));
        const long double wanted = element_value(expected->type, array_at(expected, i));
        if (value == wanted || (isnan(value) && isnan(wanted)))
            continue;
        const bool finite = isfinite(value) && isfinite(wanted);
        const double distance = finite ? (double)fabsl(value - wanted) : INFINITY;
        const double allowed = result.applied.absolute + (result.applied.relative * fabs((double)wanted));
        result.largest = fmax(result.largest, distance);
        if ((!finite || distance > allowed) && result.mismatches++ == 0)
            result.first = i;
    }
    return result;
}

void describe_difference(pf_buffer *out, const difference *self, const array *found, const array *expected) {
    if (self->mismatches)
        pf_buffer_printf(out, "%" PRIu64 " of %zu values differ, first [%" PRIu64 "]: %s, not %s",
                         self->mismatches, array_count(found), self->first,
                         element_text(found->type, array_at(found, self->first)).text,
                         element_text(expected->type, array_at(expected, self->first)).text);
    else
        pf_buffer_printf(out, "%s", self->largest > 0 ? "within the tolerance" : "equal");
    if (self->largest > 0)
        pf_buffer_printf(out, " (largest difference %.3g; --rtol %.3g, --atol %.3g)", self->largest,
                         self->applied.relative, self->applied.absolute);
}
