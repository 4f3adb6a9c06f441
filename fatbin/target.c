#include "fatbin/target.h"

#include "common/error.h"
#include "common/host_target.h"
#include "common/prefix.h"
#include "fatbin/models.h"

#include <stdio.h>
#include <string.h>

static const char digits[] = "0123456789";

static uint32_t take_number(const char **text, size_t length) {
    uint32_t number = 0;
    for (; length; length--)
        number = 10 * number + (uint32_t)(*(*text)++ - '0');
    return number;
}

/* "sm_90a", "sm90", "compute_80", "lto_90", "90a", "9.0", and CMake's "80-real" and "80-virtual" */
static bool parse_nvidia(const char *text, pf_target *target) {
    const char *start = text;
    target->class = PF_TARGET_SM;
    if (pf_skip_prefix(&text, "compute"))
        target->class = PF_TARGET_COMPUTE;
    else if (pf_skip_prefix(&text, "lto"))
        target->class = PF_TARGET_LTO;
    else
        pf_skip_prefix(&text, "sm");
    const bool named = text != start;
    if (named && !pf_skip_prefix(&text, "_"))
        pf_skip_prefix(&text, "-");

    const size_t length = strspn(text, digits);
    if (length == 0 || length > 3)
        return false;
    target->sm = take_number(&text, length);
    if (pf_skip_prefix(&text, ".")) {
        if (strspn(text, digits) != 1)
            return false;
        target->sm = 10 * target->sm + take_number(&text, 1);
    }
    if (*text == 'a' || *text == 'f')
        target->suffix = *text++;
    if (!named && pf_skip_prefix(&text, "-virtual"))
        target->class = PF_TARGET_COMPUTE;
    else
        pf_skip_prefix(&text, "-real");
    /* A bare "942" or "906" is more likely AMD's. */
    return !*text && target->sm >= 10 && target->sm <= (named ? 999U : 299U);
}

static bool parse_feature(const char **text, const char *name, pf_feature *feature) {
    if (*feature != PF_FEATURE_ANY || !pf_skip_prefix(text, name))
        return false;
    if (pf_skip_prefix(text, "+"))
        *feature = PF_FEATURE_ON;
    else if (pf_skip_prefix(text, "-"))
        *feature = PF_FEATURE_OFF;
    else
        *text = "?";
    return true;
}

/* Any name of the right shape is taken, so that a GPU newer than this release works too. */
static bool is_processor_name(const char *name) {
    if (!pf_skip_prefix(&name, "gfx") || strspn(name, digits) == 0)
        return false;
    const size_t length = strspn(name, "0123456789abcdef");
    if (length == 3 || length == 4) { /* a variant may follow, as in gfx1250-strict */
        const size_t variant =
            name[length] == '-' ? strspn(name + length + 1, "abcdefghijklmnopqrstuvwxyz") : 0;
        return !name[variant ? length + 1 + variant : length];
    }
    name += strspn(name, "0123456789-");
    return name[-1] == '-' && strcmp(name, "generic") == 0;
}

static bool parse_amd(const char *text, pf_target *target) {
    target->class = PF_TARGET_GFX;
    const size_t length = strcspn(text, ":");
    if (length >= sizeof target->processor)
        return false;
    memcpy(target->processor, text, length);
    text += length;
    while (parse_feature(&text, ":sramecc", &target->sramecc) ||
           parse_feature(&text, ":xnack", &target->xnack))
        ;
    return !*text && is_processor_name(target->processor);
}

/* Compilers write x86-64-v3, Debian amd64 and arm64. */
static bool parse_host(const char *text, pf_target *target) {
    const bool is_x86 =
        pf_skip_prefix(&text, "x86_64") || pf_skip_prefix(&text, "x86-64") || pf_skip_prefix(&text, "amd64");
    if (!is_x86 && !pf_skip_prefix(&text, "aarch64") && !pf_skip_prefix(&text, "arm64"))
        return false;
    (void)snprintf(target->processor, sizeof target->processor, "%s%.20s", is_x86 ? "x86_64" : "aarch64",
                   text);
    target->class = PF_TARGET_HOST;
    return pf_host_target_find(target->processor) != NULL;
}

/* "amdgcn-amd-amdhsa--", or "amdgpu12.50-amd-amdhsa-unknown-" from newer releases of LLVM. */
static const char *after_amd_triple(const char *text) {
    const char *rest = text + strcspn(text, "-");
    if (!pf_skip_prefix(&rest, "-amd-amdhsa-"))
        return text;
    pf_skip_prefix(&rest, "unknown");
    return pf_skip_prefix(&rest, "-") ? rest : text;
}

static bool parse_lower_case(const char *text, pf_target *target) {
    text = after_amd_triple(text);
    if (parse_host(text, target))
        return true;
    if (strcmp(text, "amdgcnspirv") == 0)
        target->class = PF_TARGET_AMDGCNSPIRV;
    else if (strcmp(text, "spirv64") == 0)
        target->class = PF_TARGET_SPIRV64;
    else
        return pf_starts_with(text, "gfx") ? parse_amd(text, target) : parse_nvidia(text, target);
    return true;
}

bool pf_target_try_parse(const char *spelling, pf_target *target) {
    static const char blanks[] = " \t\r\n";
    char text[2 * PFAT_TARGET_SIZE] = "";
    spelling += strspn(spelling, blanks);
    const size_t length = strcspn(spelling, blanks);
    const bool one_word = length < sizeof text && !spelling[length + strspn(spelling + length, blanks)];
    for (size_t i = 0; one_word && i < length; i++) /* not tolower, which follows the host's locale */
        text[i] = (char)(spelling[i] >= 'A' && spelling[i] <= 'Z' ? spelling[i] - 'A' + 'a' : spelling[i]);
    *target = (pf_target){0};
    if (parse_lower_case(text, target))
        return true;
    *target = (pf_target){0};
    return false;
}

pfat_status pf_target_parse(const char *spelling, pf_target *target) {
    const char *of_model = pf_model_target(spelling);
    if (pf_target_try_parse(of_model ? of_model : spelling, target))
        return PFAT_OK;
    return pf_fail(PFAT_ERROR_INVALID_ARGUMENT,
                   "\"%.100s\" is not a target; write one like sm_90a, compute_80, gfx942, "
                   "gfx90a:sramecc+:xnack-, gfx11-generic, amdgcnspirv, spirv64 or x86_64-v3, or a GPU like "
                   "rtx4090 or mi300x",
                   spelling);
}

void pf_target_format(const pf_target *target, char out_text[PFAT_TARGET_SIZE]) {
    static const char *const names[] = {
        [PF_TARGET_UNKNOWN] = "unknown", [PF_TARGET_SM] = "sm_", [PF_TARGET_COMPUTE] = "compute_",
        [PF_TARGET_LTO] = "lto_",        [PF_TARGET_GFX] = "",   [PF_TARGET_AMDGCNSPIRV] = "amdgcnspirv",
        [PF_TARGET_SPIRV64] = "spirv64", [PF_TARGET_HOST] = ""};
    static const char *const sramecc[] = {"", ":sramecc-", ":sramecc+"};
    static const char *const xnack[] = {"", ":xnack-", ":xnack+"};
    if (pf_target_is_nvidia(target))
        (void)snprintf(out_text, PFAT_TARGET_SIZE, "%s%u%s", names[target->class], target->sm,
                       (char[]){target->suffix, 0});
    else
        (void)snprintf(out_text, PFAT_TARGET_SIZE, "%s%s%s%s", names[target->class], target->processor,
                       sramecc[target->sramecc], xnack[target->xnack]);
}

bool pf_target_is_generic(const pf_target *target) {
    return strstr(target->processor, "generic") != NULL;
}

pfat_status pfat_target_normalize(const char *spelling, char out_target[PFAT_TARGET_SIZE]) {
    PF_REQUIRE(spelling);
    PF_REQUIRE(out_target);
    pf_target target;
    PF_TRY(pf_target_parse(spelling, &target));
    pf_target_format(&target, out_target);
    return PFAT_OK;
}
