#include "tools/polyfat/values.h"

#include "common/buffer.h"
#include "common/prefix.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool take_number(const char **text, uint64_t *out_value) {
    if (!isdigit((unsigned char)**text))
        return false;
    char *end = NULL;
    errno = 0;
    *out_value = strtoull(*text, &end, 10);
    *text = end;
    return errno == 0;
}

bool take_size(const char **text, uint64_t *out_value) {
    static const char units[] = "KMGT";
    if (!take_number(text, out_value))
        return false;
    const char *unit = **text ? strchr(units, toupper((unsigned char)**text)) : NULL;
    if (!unit)
        return true;
    ++*text;
    (void)(pf_skip_prefix(text, "iB") || pf_skip_prefix(text, "B"));
    return !__builtin_mul_overflow(*out_value, UINT64_C(1) << (10 * (unit - units + 1)), out_value);
}

pfat_status real_option(invocation *call, const char *name, double *value) {
    const char *given = option_value(call, name);
    char *end = NULL;
    if (given)
        *value = strtod(given, &end);
    if (given && (*end || !isfinite(*value) || *value < 0))
        return usage_error(call, "--%s takes a number from 0 up, such as 2.5 or 1e-3, not '%s'", name, given);
    return PFAT_OK;
}

pfat_status number_option(invocation *call, const char *name, uint64_t min, uint64_t max, uint64_t *value) {
    const char *given = option_value(call, name);
    const char *rest = given;
    if (given && (!take_size(&rest, value) || *rest || *value < min || *value > max))
        return usage_error(call, "--%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'", name,
                           min, max, given);
    return PFAT_OK;
}

pfat_status choice_option(invocation *call, const char *name, const char *const *choices, size_t *position) {
    const char *given = option_value(call, name);
    if (!given)
        return PFAT_OK;
    for (size_t i = 0; choices[i]; i++) {
        if (strcasecmp(given, choices[i]) == 0) {
            *position = i;
            return PFAT_OK;
        }
    }
    pf_buffer list = {0};
    for (size_t i = 0; choices[i]; i++)
        pf_buffer_printf(&list, "%s%s", choices[i + 1] ? ", " : " or ", choices[i]);
    const char *all = pf_buffer_text(&list);
    const pfat_status status = usage_error(call, "--%s takes%s, not '%s'", name, all + (*all == ','), given);
    pf_buffer_free(&list);
    return status;
}

pfat_status kind_option(invocation *call, pfat_image_kind *kind) {
    if (!has_option(call, "kind"))
        return PFAT_OK;
    const char *names[PFAT_IMAGE_HOST + 1] = {0};
    for (int each = PFAT_IMAGE_CUBIN; each <= PFAT_IMAGE_HOST; each++)
        names[each - PFAT_IMAGE_CUBIN] = pfat_image_kind_name((pfat_image_kind)each);
    size_t position = 0;
    PF_TRY(choice_option(call, "kind", names, &position));
    *kind = (pfat_image_kind)(PFAT_IMAGE_CUBIN + position);
    return PFAT_OK;
}

pfat_status parse_target(invocation *call, const char *spelling, char out_target[PFAT_TARGET_SIZE]) {
    const pfat_status status = pfat_target_normalize(spelling, out_target);
    call->misused |= status != PFAT_OK;
    return status;
}
