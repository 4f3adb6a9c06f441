#include "fatbin/amd_processors.h"

#include "common/util.h"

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
