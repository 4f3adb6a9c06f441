/* The suite "gemm-fit SWEEP RATES": fits the constants of the dispatch's estimates to a sweep's timings, and
 * writes them in the form of kernels/host/rates.def. It needs no device, and uses the library's own
 * estimates.
 *
 * A route's time is a mean of its two timings, with more weight on that in a layer. The loss is the squared
 * error of the estimates' logarithms, plus the time that is lost by following them. The search starts
 * from the present constants. */
#include "bench/bench.h"
#include "bench/gemm_routes.h"
#include "common/util.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_CASES = 2048,
    MOST_ROUTES = 64,
    LINE_SIZE = 256,
    ROUNDS = 12
};

static const double softness = 0.008;    /* estimates this near are both taken as likely to be chosen */
static const double grave_loss = 0.05;   /* a loss of this share counts double, and larger ones more */
static const double regret_weight = 1;   /* beside the squared error */
static const double stiffness = 0.00005; /* holds the constants that a sweep says little about */

typedef struct timed_case {
    pf_gemm_machine machine;
    pf_gemm_args args;
    char name[LINE_SIZE];
    pf_gemm_route routes[MOST_ROUTES]; /* with their measured times */
    size_t count;
} timed_case;

typedef struct sweep {
    pf_gemm_machine machine;
    timed_case cases[MOST_CASES];
    size_t count;
} sweep;

static const struct {
    const char *name;
    size_t offset;
} constants[] = {
#define PF_GEMM_RATE(name, value) {#name, offsetof(pf_gemm_rates, name)},
#include "kernels/host/rates.def"
#undef PF_GEMM_RATE
};

static double *constant(pf_gemm_rates *rates, size_t i) {
    return (double *)((char *)rates + constants[i].offset);
}

/* A route that this build no longer has is passed over. */
static void read_route(timed_case *timed, char *line) {
    char *times = strchr(line, ' ');
    if (!times)
        return;
    *times = '\0';
    pf_gemm_route *route = &timed->routes[timed->count];
    if (timed->count == MOST_ROUTES || !strchr(line, ':') ||
        pf_gemm_find_route(&timed->machine, &timed->args, line, PF_GEMM_ANY_SCRATCH, route) != PFAT_OK)
        return;
    const double chained_us = strtod(times + 1, &times);
    route->us = (chained_us + 2 * strtod(times, NULL)) / 3;
    timed->count += route->us > 0;
}

static pfat_status read_line(sweep *all, char *line) {
    char *end = strpbrk(line, "\r\n");
    if (end)
        *end = '\0';
    if (strncmp(line, "machine ", strlen("machine ")) == 0) {
        all->machine = (pf_gemm_machine){.kernels = UINT64_MAX, .rates = &pf_gemm_fitted_rates};
        all->machine.compute_units = (int32_t)strtol(line + strlen("machine "), &line, 10);
        all->machine.shared_bytes = (int32_t)strtol(line, &line, 10);
        all->machine.resident_clusters = strtoull(line, &line, 16);
    } else if (strncmp(line, "case ", strlen("case ")) == 0) {
        if (all->machine.compute_units < 1 || all->count == MOST_CASES)
            return pf_fail(PFAT_ERROR_FORMAT, "a sweep has a line for its machine, and then at most %d cases",
                           MOST_CASES);
        pf_gemm_named_case named;
        timed_case *timed = &all->cases[all->count++];
        timed->machine = all->machine;
        (void)snprintf(timed->name, sizeof timed->name, "%s", line + strlen("case "));
        PF_TRY(pf_gemm_parse_case(timed->name, &named));
        return pf_gemm_case_args(&named.spec, &timed->args);
    } else if (all->count) {
        read_route(&all->cases[all->count - 1], line);
    }
    return PFAT_OK;
}

static pfat_status read_sweep(const char *path, sweep *all) {
    FILE *file = fopen(path, "r");
    if (!file)
        return pf_fail_errno("cannot read %s", path);
    char line[LINE_SIZE];
    pfat_status status = PFAT_OK;
    while (status == PFAT_OK && fgets(line, sizeof line, file))
        status = read_line(all, line);
    (void)fclose(file);
    if (status == PFAT_OK && !all->count)
        status = pf_fail(PFAT_ERROR_FORMAT, "it has no case; give what gemm-sweep printed");
    return status == PFAT_OK ? PFAT_OK : pf_fail_within(status, "%s", path);
}

typedef struct score {
    double loss;
    double regret; /* the logarithm of the chosen route's time over the fastest one's */
} score;

static score score_case(const timed_case *timed, const pf_gemm_rates *rates) {
    pf_gemm_machine machine = timed->machine;
    machine.rates = rates;
    double estimates[MOST_ROUTES] = {0};
    size_t chosen = 0;
    size_t fastest = 0;
    for (size_t i = 0; i < timed->count; i++) {
        estimates[i] = pf_gemm_estimate_route(&machine, &timed->args, &timed->routes[i]);
        chosen = estimates[i] < estimates[chosen] ? i : chosen;
        fastest = timed->routes[i].us < timed->routes[fastest].us ? i : fastest;
    }
    double squares = 0;
    double weights = 0;
    double regrets = 0;
    for (size_t i = 0; i < timed->count; i++) {
        const double error = log(estimates[i] / timed->routes[i].us);
        const double weight = exp(-log(estimates[i] / estimates[chosen]) / softness);
        squares += error * error / (double)timed->count;
        weights += weight;
        const double lost = log(timed->routes[i].us / timed->routes[fastest].us);
        regrets += weight * lost * (1 + lost / grave_loss);
    }
    if (!timed->count)
        return (score){0};
    return (score){squares + regret_weight * regrets / weights,
                   log(timed->routes[chosen].us / timed->routes[fastest].us)};
}

static double loss_of(const sweep *all, pf_gemm_rates *rates) {
    pf_gemm_rates present = pf_gemm_fitted_rates;
    double loss = 0;
    for (size_t i = 0; i < all->count; i++)
        loss += score_case(&all->cases[i], rates).loss / (double)all->count;
    for (size_t i = 0; i < PF_COUNT(constants); i++)
        loss += stiffness * pow(log(*constant(rates, i) / *constant(&present, i)), 2);
    return loss;
}

/* Scales each constant in turn by `factor` or its inverse, where that lowers the loss. */
static double step(const sweep *all, pf_gemm_rates *rates, double factor, double loss) {
    for (size_t i = 0; i < 2 * PF_COUNT(constants); i++) {
        pf_gemm_rates tried = *rates;
        *constant(&tried, i / 2) *= i % 2 ? factor : 1 / factor;
        const double tried_loss = loss_of(all, &tried);
        if (tried_loss < loss) {
            loss = tried_loss;
            *rates = tried;
        }
    }
    return loss;
}

/* Goes on in the direction from `from` to `rates`, for as long as that lowers the loss. Constants that offset
 * each other can only move together. */
static double extrapolate(const sweep *all, pf_gemm_rates from, pf_gemm_rates *rates, double loss) {
    for (;;) {
        pf_gemm_rates tried = *rates;
        for (size_t i = 0; i < PF_COUNT(constants); i++)
            *constant(&tried, i) *= *constant(rates, i) / *constant(&from, i);
        const double tried_loss = loss_of(all, &tried);
        if (!(tried_loss < loss))
            return loss;
        loss = tried_loss;
        *rates = tried;
    }
}

static void search(const sweep *all, pf_gemm_rates *rates) {
    static const double factors[] = {2, 1.32, 1.12, 1.045, 1.018, 1.007};
    double loss = loss_of(all, rates);
    for (int round = 0; round < ROUNDS; round++) {
        const pf_gemm_rates before = *rates;
        for (size_t i = 0; i < PF_COUNT(factors); i++)
            loss = step(all, rates, factors[i], loss);
        loss = extrapolate(all, before, rates, loss);
    }
}

static void report(const sweep *all, const char *title, const pf_gemm_rates *rates) {
    double total = 0;
    double worst = -1;
    const char *worst_name = "";
    for (size_t i = 0; i < all->count; i++) {
        const double regret = score_case(&all->cases[i], rates).regret;
        total += regret;
        if (regret > worst) {
            worst = regret;
            worst_name = all->cases[i].name;
        }
    }
    printf("%s: the chosen route takes %.3fx the fastest one's time over %zu cases (geometric mean), and "
           "%.2fx on %s\n",
           title, exp(total / (double)all->count), all->count, exp(worst), worst_name);
}

static pfat_status write_rates(const char *path, pf_gemm_rates *rates) {
    FILE *file = fopen(path, "w");
    if (!file)
        return pf_fail_errno("cannot write %s", path);
    (void)fputs("/* The constants of the estimates, as `polyfat-bench gemm-fit` writes them from a sweep's "
                "timings. They are\n"
                " * fitted to rank the choices well, so they are not the hardware's own rates. Rates are for "
                "one compute\n"
                " * unit, unless their use says otherwise. */\n",
                file);
    for (size_t i = 0; i < PF_COUNT(constants); i++)
        (void)fprintf(file, "PF_GEMM_RATE(%s, %.4g)\n", constants[i].name, *constant(rates, i));
    return fclose(file) ? pf_fail_errno("cannot write %s", path) : PFAT_OK;
}

pfat_status pf_bench_gemm_fit(pf_bench *bench) {
    if (bench->argc != 3 || bench->json)
        return pf_fail(PFAT_ERROR_UNSUPPORTED,
                       "it needs a sweep to read and a file to write, and prints no JSON");
    sweep *all = calloc(1, sizeof *all);
    if (!all)
        return pf_out_of_memory();
    pf_gemm_rates rates = pf_gemm_fitted_rates;
    pfat_status status = read_sweep(bench->argv[1], all);
    if (status == PFAT_OK) {
        report(all, "before", &rates);
        search(all, &rates);
        report(all, "after", &rates);
        status = write_rates(bench->argv[2], &rates);
    }
    free(all);
    return status;
}
