#include "bench/bench.h"

#include "tools/support/text.h"

#include <stdlib.h>

pfat_status pf_bench_alternate(pf_contender *contenders, size_t count, int warm_ups, int rounds) {
    double *samples = calloc(count * (size_t)rounds, sizeof *samples);
    if (!samples)
        return pf_out_of_memory();
    pfat_status status = PFAT_OK;
    for (int round = -warm_ups; round < rounds && status == PFAT_OK; round++) {
        for (size_t turn = 0; turn < count && status == PFAT_OK; turn++) {
            const size_t who = (turn + (size_t)(round + warm_ups)) % count;
            double time = 0;
            status = contenders[who].measure(contenders[who].context, &time);
            if (status != PFAT_OK)
                pf_add_context("%s", contenders[who].name);
            if (round >= 0)
                samples[who * (size_t)rounds + (size_t)round] = time;
        }
    }
    for (size_t who = 0; who < count; who++)
        contenders[who].timing = pf_timing_of(samples + who * (size_t)rounds, (size_t)rounds);
    free(samples);
    return status;
}

static void write_contender(pf_json *json, const char *key, const pf_contender *contender,
                            double ms_per_unit) {
    pf_json_line_object(json, key);
    pf_json_string(json, "name", contender->name);
    pf_json_uint(json, "rounds", contender->timing.count);
    pf_json_number(json, "median_ms", contender->timing.median * ms_per_unit);
    pf_json_number(json, "spread_ms", contender->timing.spread * ms_per_unit);
    pf_json_end(json);
}

static void print_contender(const pf_contender *contender, double ms_per_unit) {
    printf("  %-44s %10s  spread %s\n", contender->name,
           pf_time_text(contender->timing.median * ms_per_unit).text,
           pf_time_text(contender->timing.spread * ms_per_unit).text);
}

void pf_bench_report_pair(pf_bench *bench, const char *key, const pf_contender *ours,
                          const pf_contender *peer, double ms_per_unit) {
    const double speed = peer->timing.median / ours->timing.median;
    if (!bench->json) {
        printf("%s: %.3fx the peer's speed\n", key, speed);
        print_contender(ours, ms_per_unit);
        print_contender(peer, ms_per_unit);
        return;
    }
    pf_json_object(bench->json, key);
    write_contender(bench->json, "polyfat", ours, ms_per_unit);
    write_contender(bench->json, "peer", peer, ms_per_unit);
    pf_json_number(bench->json, "speed", speed);
    pf_json_end(bench->json);
}

void pf_bench_report_device(pf_bench *bench, const pfat_device_info *info) {
    const bool cpu = info->type == PFAT_DEVICE_CPU;
    if (!bench->json) {
        printf("%s: %s%s, %s, %s\n", info->id, info->name, cpu ? " (a CPU)" : "", info->target, info->driver);
        return;
    }
    pf_json_line_object(bench->json, "device");
    pf_json_string(bench->json, "id", info->id);
    pf_json_string(bench->json, "name", info->name);
    pf_json_string(bench->json, "target", info->target);
    pf_json_string(bench->json, "driver", info->driver);
    pf_json_bool(bench->json, "cpu", cpu);
    pf_json_end(bench->json);
}
