#include "loader/settings.h"

#include "common/environment.h"
#include "common/log.h"
#include "common/sized.h"
#include "common/util.h"
#include "loader/registry.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const struct {
    size_t offset;
    const char *variable;
} strings[] = {
    {offsetof(pfat_runtime_options, cache_dir), "POLYFAT_CACHE_DIR"},
    {offsetof(pfat_runtime_options, cache_read_only_dirs), "POLYFAT_CACHE_READ_ONLY_DIRS"},
    {offsetof(pfat_runtime_options, lower_program), "POLYFAT_LOWER"},
    {offsetof(pfat_runtime_options, backends), "POLYFAT_BACKENDS"},
    {offsetof(pfat_runtime_options, cuda_library), "POLYFAT_CUDA_LIBRARY"},
    {offsetof(pfat_runtime_options, nvjitlink_library), "POLYFAT_NVJITLINK_LIBRARY"},
    {offsetof(pfat_runtime_options, hip_library), "POLYFAT_HIP_LIBRARY"},
    {offsetof(pfat_runtime_options, opencl_library), "POLYFAT_OPENCL_LIBRARY"},
};

static const char **string_field(pfat_runtime_options *options, size_t index) {
    return (const char **)((char *)options + strings[index].offset);
}

static bool is_one_of(const char *value, const char *const *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (strcasecmp(value, words[i]) == 0)
            return true;
    return false;
}

static bool means_no(const char *value) {
    static const char *const words[] = {"0", "false", "no", "off"};
    return is_one_of(value, words, PF_COUNT(words));
}

static pfat_log_level default_log_level(bool has_callback) {
    const char *value = pf_environment("POLYFAT_LOG");
    if (!value)
        return has_callback ? PFAT_LOG_WARNING : PFAT_LOG_OFF;
    for (pfat_log_level level = PFAT_LOG_ERROR; level <= PFAT_LOG_DEBUG; level++)
        if (strncasecmp(value, pf_log_level_name(level), 4) == 0)
            return level;
    return means_no(value) ? PFAT_LOG_OFF : PFAT_LOG_INFO;
}

/* Reads "512M", "1.5 GiB", "2gb" or plain bytes. Units are powers of 1024. Gives 0 for anything else. */
static uint64_t parse_quantity(const char *text, bool with_unit) {
    /* Read by hand: strtod would follow the host program's locale. */
    double number = 0;
    for (; isdigit((unsigned char)*text); text++)
        number = number * 10 + (*text - '0');
    if (*text == '.') {
        double scale = 1;
        for (text++; isdigit((unsigned char)*text); text++)
            number += (*text - '0') * (scale /= 10);
    }
    text += strspn(text, " ");
    static const char units[] = "KMGT";
    const char *unit = with_unit && *text ? strchr(units, toupper((unsigned char)*text)) : NULL;
    if (unit) {
        number *= (double)(1ULL << (10 * (unit - units + 1)));
        text++;
    }
    static const char *const endings[] = {"", "B", "iB"};
    const bool well_formed = is_one_of(text, endings, with_unit ? PF_COUNT(endings) : 1);
    return well_formed && number < (with_unit ? 0x1p62 : 0x1p32) ? (uint64_t)number : 0;
}

/* A mistyped variable must not stop the host program, so it is a warning. */
static uint64_t number_setting(const pfat_runtime_options *settings, uint64_t option, const char *variable,
                               bool with_unit, uint64_t fallback) {
    const char *value = pf_environment(variable);
    if (option || !value)
        return option ? option : fallback;
    const uint64_t number = parse_quantity(value, with_unit);
    if (!number)
        pf_log(settings, PFAT_LOG_WARNING, "%s=%s is ignored: give %s", variable, value,
               with_unit ? "a size above zero, such as 500M" : "a number of milliseconds above zero");
    return number ? number : fallback;
}

/* Steps through a list of names with commas or spaces between. Gives the length of the name at `*cursor`. */
static size_t next_name(const char **cursor) {
    *cursor += strspn(*cursor, ", ");
    return strcspn(*cursor, ", ");
}

static bool is_name(const char *text, size_t length, const char *name) {
    return strlen(name) == length && strncasecmp(text, name, length) == 0;
}

bool pf_settings_allow_backend(const pfat_runtime_options *settings, const char *name) {
    const char *cursor = settings->backends;
    for (size_t length = 0; cursor && (length = next_name(&cursor)) > 0; cursor += length)
        if (is_name(cursor, length, name))
            return true;
    return !settings->backends;
}

static pfat_status check_backend_names(const char *cursor) {
    for (size_t length = 0; cursor && (length = next_name(&cursor)) > 0; cursor += length) {
        const pf_driver *const *driver = pf_drivers;
        while (*driver && !is_name(cursor, length, (*driver)->name))
            driver++;
        if (!*driver && !is_name(cursor, length, "none"))
            return pf_fail(PFAT_ERROR_INVALID_ARGUMENT,
                           "there is no backend \"%.*s\"; POLYFAT_BACKENDS and the backends option take "
                           "cuda, hip, cpu, opencl or none",
                           (int)length, cursor);
    }
    return PFAT_OK;
}

static pfat_status copy_strings(pfat_runtime_options *given, pfat_runtime_options *settings) {
    for (size_t i = 0; i < PF_COUNT(strings); i++) {
        /* An empty option is a way to override the variable with nothing. */
        const char *option = *string_field(given, i);
        const char *value = option ? option : pf_environment(strings[i].variable);
        if (!value || !*value)
            continue;
        *string_field(settings, i) = strdup(value);
        if (!*string_field(settings, i))
            return pf_out_of_memory();
    }
    return PFAT_OK;
}

pfat_status pf_settings_resolve(const pfat_runtime_options *options, pfat_runtime_options *settings) {
    pfat_runtime_options given;
    *settings = (pfat_runtime_options){0};
    PF_TRY(pf_read_sized(&given, sizeof given, options, "pfat_runtime_create"));
    if ((unsigned)given.log_level > PFAT_LOG_DEBUG || (unsigned)given.cache > PFAT_SWITCH_OFF)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT,
                       "pfat_runtime_create: log_level or cache is out of range");
    *settings = given;
    for (size_t i = 0; i < PF_COUNT(strings); i++)
        *string_field(settings, i) = NULL;
    PF_TRY(copy_strings(&given, settings));

    if (!given.log_level)
        settings->log_level = default_log_level(given.log != NULL);
    if (!given.cache) {
        const char *disable = pf_environment("POLYFAT_CACHE_DISABLE");
        settings->cache = disable && !means_no(disable) ? PFAT_SWITCH_OFF : PFAT_SWITCH_ON;
    }
    enum {
        MINUTE_MS = 60000
    };
    settings->cache_max_size =
        number_setting(settings, given.cache_max_size, "POLYFAT_CACHE_MAX_SIZE", true, 2ULL << 30);
    settings->cache_wait_ms = (uint32_t)number_setting(settings, given.cache_wait_ms, "POLYFAT_CACHE_WAIT_MS",
                                                       false, 10ULL * MINUTE_MS);
    settings->lower_timeout_ms = (uint32_t)number_setting(
        settings, given.lower_timeout_ms, "POLYFAT_LOWER_TIMEOUT_MS", false, 2ULL * MINUTE_MS);
    return check_backend_names(settings->backends);
}

void pf_settings_free(pfat_runtime_options *settings) {
    for (size_t i = 0; i < PF_COUNT(strings); i++)
        free((void *)*string_field(settings, i));
}
