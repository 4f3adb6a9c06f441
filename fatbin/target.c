#include "fatbin/target.h"

#include "common/error.h"
#include "common/host_target.h"
#include "common/prefix.h"
#include "common/util.h"
#include "fatbin/models.h"

#include <stdio.h>
#include <string.h>

static const char gfx9[] = "gfx9-generic";
static const char gfx9_4[] = "gfx9-4-generic";
static const char gfx10_1[] = "gfx10-1-generic";
static const char gfx10_3[] = "gfx10-3-generic";
static const char gfx11[] = "gfx11-generic";
static const char gfx11_7[] = "gfx11-7-generic";
static const char gfx12[] = "gfx12-generic";
static const char gfx12_5[] = "gfx12-5-generic";
static const char gfx13[] = "gfx13-generic";

static const pf_amd_processor processors[] = {
    {"gfx600", NULL, 0x20, false, false},       {"gfx601", NULL, 0x21, false, false},
    {"gfx602", NULL, 0x3A, false, false},       {"gfx700", NULL, 0x22, false, false},
    {"gfx701", NULL, 0x23, false, false},       {"gfx702", NULL, 0x24, false, false},
    {"gfx703", NULL, 0x25, false, false},       {"gfx704", NULL, 0x26, false, false},
    {"gfx705", NULL, 0x3B, false, false},       {"gfx801", NULL, 0x28, true, false},
    {"gfx802", NULL, 0x29, false, false},       {"gfx803", NULL, 0x2A, false, false},
    {"gfx805", NULL, 0x3C, false, false},       {"gfx810", NULL, 0x2B, true, false},
    {"gfx900", gfx9, 0x2C, true, false},        {"gfx902", gfx9, 0x2D, true, false},
    {"gfx904", gfx9, 0x2E, true, false},        {"gfx906", gfx9, 0x2F, true, true},
    {"gfx908", NULL, 0x30, true, true},         {"gfx909", gfx9, 0x31, true, false},
    {"gfx90a", NULL, 0x3F, true, true},         {"gfx90c", gfx9, 0x32, true, false},
    {"gfx940", NULL, 0x40, true, true},         {"gfx941", NULL, 0x4B, true, true},
    {"gfx942", gfx9_4, 0x4C, true, true},       {"gfx950", gfx9_4, 0x4F, true, true},
    {"gfx1010", gfx10_1, 0x33, true, false},    {"gfx1011", gfx10_1, 0x34, true, false},
    {"gfx1012", gfx10_1, 0x35, true, false},    {"gfx1013", gfx10_1, 0x42, true, false},
    {"gfx1030", gfx10_3, 0x36, false, false},   {"gfx1031", gfx10_3, 0x37, false, false},
    {"gfx1032", gfx10_3, 0x38, false, false},   {"gfx1033", gfx10_3, 0x39, false, false},
    {"gfx1034", gfx10_3, 0x3E, false, false},   {"gfx1035", gfx10_3, 0x3D, false, false},
    {"gfx1036", gfx10_3, 0x45, false, false},   {"gfx1100", gfx11, 0x41, false, false},
    {"gfx1101", gfx11, 0x46, false, false},     {"gfx1102", gfx11, 0x47, false, false},
    {"gfx1103", gfx11, 0x44, false, false},     {"gfx1150", gfx11, 0x43, false, false},
    {"gfx1151", gfx11, 0x4A, false, false},     {"gfx1152", gfx11, 0x55, false, false},
    {"gfx1153", gfx11, 0x58, false, false},     {"gfx1154", gfx11, 0x57, false, false},
    {"gfx1170", gfx11_7, 0x5D, false, false},   {"gfx1171", gfx11_7, 0x5E, false, false},
    {"gfx1172", gfx11_7, 0x5C, false, false},   {"gfx1200", gfx12, 0x48, false, false},
    {"gfx1201", gfx12, 0x4E, false, false},     {"gfx1250", gfx12_5, 0x49, true, true},
    {"gfx1250-strict", NULL, 0xEB, true, true}, {"gfx1251", gfx12_5, 0x5A, true, true},
    {"gfx1310", gfx13, 0x50, false, false},     {gfx9, NULL, 0x51, true, false},
    {gfx9_4, NULL, 0x5F, true, true},           {gfx10_1, NULL, 0x52, true, false},
    {gfx10_3, NULL, 0x53, false, false},        {gfx11, NULL, 0x54, false, false},
    {gfx11_7, NULL, 0x62, false, false},        {gfx12, NULL, 0x59, false, false},
    {gfx12_5, NULL, 0x5B, true, true},          {gfx13, NULL, 0x63, false, false},
};

const pf_amd_processor *pf_amd_processor_named(const char *name) {
    for (size_t i = 0; i < PF_COUNT(processors); i++)
        if (strcmp(processors[i].name, name) == 0)
            return &processors[i];
    return NULL;
}

const pf_amd_processor *pf_amd_processor_numbered(uint32_t number) {
    for (size_t i = 0; i < PF_COUNT(processors); i++)
        if (processors[i].number == number)
            return &processors[i];
    return NULL;
}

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
