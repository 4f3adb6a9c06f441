#include "fatbin/models.h"

#include <stdbool.h>
#include <string.h>

const pf_model pf_models[] = {
    {"sm_70", "V100", "v100 titanv", 11040},
    {"sm_75", "T4, RTX 20", "t4 gtx1650 gtx1660 rtx2060 rtx2070 rtx2080 rtx2080ti titanrtx", 11040},
    {"sm_80", "A100, A30", "a100 a800 a30", 11040},
    {"sm_86", "A10, A40, RTX 30",
     "a2 a10 a10g a16 a40 rtxa4000 rtxa5000 rtxa6000 rtx3050 rtx3060 rtx3060ti rtx3070 rtx3070ti rtx3080 "
     "rtx3080ti rtx3090 rtx3090ti",
     11040},
    {"sm_87", "Jetson Orin", "orin jetsonorin", 11040},
    {"sm_89", "L4, L40, RTX 40",
     "l4 l20 l40 l40s rtx6000ada rtx4050 rtx4060 rtx4060ti rtx4070 rtx4070ti rtx4080 rtx4090", 11080},
    {"sm_90", "H100, H200", "h100 h200 h800 h20 gh200", 11080},
    {"sm_100", "B200", "b100 b200 gb200", 12080},
    {"sm_103", "B300", "b300 gb300", 12090},
    {"sm_120", "RTX 50", "rtx5050 rtx5060 rtx5060ti rtx5070 rtx5070ti rtx5080 rtx5090 rtxpro6000", 12080},
    {"sm_121", "DGX Spark", "gb10 dgxspark", 12090},
    {"gfx906", "MI50", "mi50 mi60 radeonvii", 5070},
    {"gfx908", "MI100", "mi100", 5070},
    {"gfx90a", "MI210, MI250", "mi210 mi250 mi250x", 5070},
    {"gfx942", "MI300, MI325", "mi300 mi300a mi300x mi308x mi325x", 6000},
    {"gfx950", "MI350, MI355", "mi350x mi355x", 7000},
    {"gfx1030", "RX 6800, 6900", "rx6800 rx6800xt rx6900xt rx6950xt w6800 v620", 5070},
    {"gfx1031", "RX 6700", "rx6700 rx6700xt rx6750xt", 5070},
    {"gfx1032", "RX 6600", "rx6600 rx6600xt rx6650xt", 5070},
    {"gfx1100", "RX 7900", "rx7900xtx rx7900xt rx7900gre w7800 w7900", 5070},
    {"gfx1101", "RX 7700, 7800", "rx7700xt rx7800xt w7700", 5070},
    {"gfx1102", "RX 7600", "rx7600 rx7600xt", 5070},
    {"gfx1151", "Ryzen AI Max", "strixhalo radeon8060s", 6040},
    {"gfx1200", "RX 9060", "rx9060 rx9060xt", 6040},
    {"gfx1201", "RX 9070", "rx9070 rx9070xt r9700", 6040},
    {"x86_64", "x86-64 CPUs", "", 0},
    {"x86_64-v3", "CPUs with AVX2", "", 0},
    {"x86_64-v4", "CPUs with AVX-512", "", 0},
    {"aarch64", "Arm CPUs", "", 0},
    {"spirv64", "OpenCL devices", "", 0},
    {0},
};

/* Spaces, dashes and underscores in the name count for nothing, and neither does case. */
static bool is_spelling_of(const char *name, const char *word, size_t length) {
    size_t at = 0;
    for (; *name; name++) {
        if (strchr(" -_", *name))
            continue;
        if (at == length || word[at] != (*name >= 'A' && *name <= 'Z' ? *name - 'A' + 'a' : *name))
            return false;
        at++;
    }
    return at == length;
}

const char *pf_model_target(const char *name) {
    for (const pf_model *model = pf_models; model->target; model++)
        for (const char *word = model->names; *word; word += strspn(word, " ")) {
            const size_t length = strcspn(word, " ");
            if (is_spelling_of(name, word, length))
                return model->target;
            word += length;
        }
    return NULL;
}
