#include "compilers/ptx/version.h"

#include "common/util.h"

uint32_t pf_oldest_ptx_version(const pf_target *target) {
    enum {
        OLDEST = 65, /* has the INT8 matrix instructions of Turing */
        FIRST_WITH_FAMILIES = 88,
        NEWEST = 90
    };
    static const struct {
        uint32_t sm;
        uint32_t plain;
        uint32_t specific; /* with the suffix "a" */
    } arrivals[] = {{80, 70, 70},  {86, 71, 71},  {87, 74, 74},  {89, 78, 78},  {90, 78, 80},
                    {100, 86, 86}, {101, 86, 86}, {103, 88, 88}, {120, 87, 87}, {121, 88, 88}};
    for (size_t i = 0; i < PF_COUNT(arrivals); i++)
        if (arrivals[i].sm == target->sm)
            return target->suffix == 'f' ? FIRST_WITH_FAMILIES
                   : target->suffix      ? arrivals[i].specific
                                         : arrivals[i].plain;
    return target->sm < arrivals[0].sm ? OLDEST : NEWEST;
}
