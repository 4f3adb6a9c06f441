#include "common/host_target.h"

#include "common/util.h"

#include <string.h>

#ifdef __x86_64__
#include <cpuid.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>
#endif

enum {
    V3 = PF_HOST_X86_64 | PF_HOST_AVX2,
    V4 = V3 | PF_HOST_AVX512
};

const pf_host_target pf_host_targets[] = {
    {"x86_64", PF_HOST_X86_64, "x86-64", "x86-64", ""},
    {"x86_64-v3", V3, "x86-64 with AVX2", "x86-64-v3", ""},
    {"x86_64-v3+vnni", V3 | PF_HOST_AVX_VNNI, "x86-64 with AVX-VNNI", "x86-64-v3", "+avxvnni"},
    {"x86_64-v4", V4, "x86-64 with AVX-512", "x86-64-v4", ""},
    {"x86_64-v4+vnni", V4 | PF_HOST_AVX512_VNNI, "x86-64 with AVX-512 VNNI", "x86-64-v4", "+avx512vnni"},
    {"aarch64", PF_HOST_AARCH64, "64-bit Arm", "generic", "+neon"},
    {"aarch64+dotprod", PF_HOST_AARCH64 | PF_HOST_DOTPROD, "64-bit Arm with the dot product", "generic",
     "+neon,+dotprod"},
};
const size_t pf_host_target_count = PF_COUNT(pf_host_targets);

const pf_host_target *pf_host_target_find(const char *name) {
    for (size_t i = 0; i < pf_host_target_count; i++)
        if (strcmp(name, pf_host_targets[i].name) == 0)
            return &pf_host_targets[i];
    return NULL;
}

#ifdef __x86_64__
static bool has_all(unsigned bits, unsigned wanted) {
    return (bits & wanted) == wanted;
}

/* The compiler's own test also asks whether the system saves the registers, but older compilers know fewer
 * names. */
static uint32_t features_here(void) {
    unsigned a = 0, b = 0, c = 0, d = 0;
    uint32_t has = PF_HOST_X86_64;
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi") ||
        !__builtin_cpu_supports("bmi2") || !__get_cpuid(1, &a, &b, &c, &d) ||
        !has_all(c, bit_F16C | bit_MOVBE) || !__get_cpuid(0x80000001, &a, &b, &c, &d) ||
        !has_all(c, bit_LZCNT))
        return has;
    has |= PF_HOST_AVX2;
    if (__get_cpuid_count(7, 1, &a, &b, &c, &d) && has_all(a, bit_AVXVNNI))
        has |= PF_HOST_AVX_VNNI;
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl"))
        has |= PF_HOST_AVX512;
    if (__builtin_cpu_supports("avx512vnni"))
        has |= PF_HOST_AVX512_VNNI;
    return has;
}
#elif defined(__aarch64__)
static uint32_t features_here(void) {
    return PF_HOST_AARCH64 | (getauxval(AT_HWCAP) & HWCAP_ASIMDDP ? PF_HOST_DOTPROD : 0);
}
#else
static uint32_t features_here(void) {
    return 0;
}
#endif

const pf_host_target *pf_host_target_here(void) {
    const uint32_t has = features_here();
    for (size_t i = pf_host_target_count; i-- > 0;)
        if ((pf_host_targets[i].needs & ~has) == 0)
            return &pf_host_targets[i];
    return NULL;
}
