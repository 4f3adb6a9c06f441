#include "tools/polyfat/values.h"

#include "common/buffer.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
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

pfat_status number_option(invocation *call, const char *name, uint64_t min, uint64_t max, uint64_t *value) {
    const char *given = option_value(call, name);
    const char *rest = given;
    if (given && (!take_number(&rest, value) || *rest || *value < min || *value > max))
        return usage_error(call, "--%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'", name,
                           min, max, given);
    return PFAT_OK;
}

/* Gives how many there are, or zero if the text is malformed. */
static size_t parse_dimensions(const char *text, uint32_t dimensions[3]) {
    dimensions[1] = dimensions[2] = 1;
    for (size_t count = 1; count <= 3; count++, text++) {
        uint64_t value = 0;
        if (!take_number(&text, &value) || value == 0 || value > UINT32_MAX)
            return 0;
        dimensions[count - 1] = (uint32_t)value;
        if (!*text)
            return count;
        if (!strchr("xX,", *text))
            return 0;
    }
    return 0;
}

pfat_status dimensions_option(invocation *call, const char *name, size_t min_count, uint32_t dimensions[3]) {
    const char *given = option_value(call, name);
    if (given && parse_dimensions(given, dimensions) < min_count)
        return usage_error(call, "--%s takes %s positive numbers, such as 64x32x2, not '%s'", name,
                           min_count == 3 ? "three" : "up to three", given);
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
