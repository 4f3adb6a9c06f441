/* polyfat beside nvFatbin, packing the same images from memory to memory. */
#include "bench/containers/files.h"
#include "common/util.h"
#include "tools/support/table.h"
#include "tools/support/text.h"
#include "tools/support/timing.h"

#include <nvFatbin.h>
#include <polyfat/fatbin.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    FEWEST_IMAGES = 3,
    MOST_IMAGES = 32,
    ROUNDS = 9
};

/* From each library come the fatbins nearest to these sizes, so that none is picked for its result. */
static const double wanted_sizes[] = {100e3, 1e6, 10e6};

typedef struct peer {
    __typeof__(nvFatbinCreate) *create;
    __typeof__(nvFatbinAddCubin) *add_cubin;
    __typeof__(nvFatbinAddPTX) *add_ptx;
    __typeof__(nvFatbinSize) *size;
    __typeof__(nvFatbinGet) *get;
    __typeof__(nvFatbinDestroy) *destroy;
} peer;

typedef struct sample {
    size_t count;
    pfat_image_info infos[MOST_IMAGES];
    pfat_bytes images[MOST_IMAGES];
} sample;

typedef struct comparison {
    peer nvidia;
    pf_table table;
    size_t samples;
    double log_size_ratios;
    double worst_size_ratio;
    double log_wall_ratios;
    double log_cpu_ratios;
} comparison;

static pfat_status pack_with_polyfat(const sample *input, pfat_compression level, size_t *out_size) {
    pfat_fatbin *fatbin = NULL;
    PF_TRY(pfat_fatbin_create(&fatbin));
    pfat_status status = PFAT_OK;
    for (size_t i = 0; i < input->count && status == PFAT_OK; i++) {
        const pfat_add_options options = {.struct_size = sizeof options,
                                          .flags = PFAT_ADD_KEEP_DUPLICATE,
                                          .target = input->infos[i].target};
        status = pfat_fatbin_add(fatbin, input->images[i].data, input->images[i].size, &options);
    }
    const pfat_write_options options = {.struct_size = sizeof options, .compression = level};
    pfat_bytes packed = {0};
    if (status == PFAT_OK)
        status = pfat_fatbin_write(fatbin, &options, &packed);
    *out_size = packed.size;
    pfat_bytes_free(&packed);
    pfat_fatbin_release(fatbin);
    return status;
}

static pfat_status pack_with_peer(const peer *nvidia, const sample *input, const char *mode,
                                  size_t *out_size) {
    nvFatbinHandle handle = NULL;
    nvFatbinResult result = nvidia->create(&handle, (const char *[]){"-compress-all", mode}, 2);
    for (size_t i = 0; i < input->count && !result; i++) {
        const pfat_bytes image = input->images[i];
        const char *arch = strchrnul(input->infos[i].target, '_') + 1;
        result = input->infos[i].kind == PFAT_IMAGE_PTX
                     ? nvidia->add_ptx(handle, image.data, image.size, arch, NULL, NULL)
                     : nvidia->add_cubin(handle, image.data, image.size, arch, NULL);
    }
    result = result ? result : nvidia->size(handle, out_size);
    void *packed = result ? NULL : malloc(*out_size);
    result = result ? result : nvidia->get(handle, packed);
    free(packed);
    nvidia->destroy(&handle);
    return result ? pf_fail(PFAT_ERROR_DRIVER, "nvFatbin gave %d", result) : PFAT_OK;
}

/* Index 0 is polyfat, and 1 is nvFatbin. */
static pfat_status compare_defaults(comparison *self, const sample *input) {
    double wall[2][ROUNDS];
    double cpu[2][ROUNDS];
    size_t sizes[2] = {0};
    for (size_t turn = 0; turn < 2 * ROUNDS; turn++) {
        const size_t side = turn % 2;
        const double cpu_start = pf_cpu_ms();
        const uint64_t start = pf_now_ns();
        PF_TRY(side ? pack_with_peer(&self->nvidia, input, "-compress-mode=default", &sizes[side])
                    : pack_with_polyfat(input, PFAT_COMPRESS_DEFAULT, &sizes[side]));
        wall[side][turn / 2] = pf_ms_since(start);
        cpu[side][turn / 2] = pf_cpu_ms() - cpu_start;
    }
    const double peer_wall = pf_timing_of(wall[1], ROUNDS).median;
    const double wall_ratio = pf_timing_of(wall[0], ROUNDS).median / peer_wall;
    const double cpu_ratio = pf_timing_of(cpu[0], ROUNDS).median / pf_timing_of(cpu[1], ROUNDS).median;
    self->log_wall_ratios += log(wall_ratio);
    self->log_cpu_ratios += log(cpu_ratio);
    pf_table_cell(&self->table, "%s", pf_time_text(peer_wall).text);
    pf_table_cell(&self->table, "%.2f", wall_ratio);
    pf_table_cell(&self->table, "%.2f", cpu_ratio);
    pf_table_cell(&self->table, "%.2f", (double)sizes[0] / (double)sizes[1]);
    return PFAT_OK;
}

static pfat_status compare_best(comparison *self, const sample *input) {
    size_t ours = 0;
    size_t theirs = 0;
    PF_TRY(pack_with_polyfat(input, PFAT_COMPRESS_BEST, &ours));
    PF_TRY(pack_with_peer(&self->nvidia, input, "-compress-mode=size", &theirs));
    const double ratio = (double)ours / (double)theirs;
    self->log_size_ratios += log(ratio);
    self->worst_size_ratio = fmax(self->worst_size_ratio, ratio);
    pf_table_cell(&self->table, "%s", pf_size_text(theirs).text);
    pf_table_cell(&self->table, "%.3f", ratio);
    return PFAT_OK;
}

/* Gives the unit's bytes of code, or zero unless it is cubins and PTX for several architectures. */
static uint64_t describe_unit(const pfat_fatbin *library, const pfat_unit_info *unit, sample *out) {
    if (unit->image_count < FEWEST_IMAGES || unit->image_count > MOST_IMAGES)
        return 0;
    uint64_t size = 0;
    for (out->count = 0; out->count < unit->image_count; out->count++) {
        pfat_image_info *info = &out->infos[out->count];
        info->struct_size = sizeof *info;
        if (pfat_fatbin_image_info(library, unit->first_image + out->count, info) != PFAT_OK || info->flags ||
            (info->kind != PFAT_IMAGE_CUBIN && info->kind != PFAT_IMAGE_PTX))
            return 0;
        size += info->size;
    }
    return size;
}

/* Leaves `nearest` without a name if no unit is within a factor of three. */
static pfat_status find_nearest(const pfat_fatbin *library, double wanted, pfat_unit_info *nearest) {
    double least_distance = log(3);
    for (size_t i = 0; i < pfat_fatbin_unit_count(library); i++) {
        pfat_unit_info unit = PFAT_SIZED(pfat_unit_info);
        sample unread;
        PF_TRY(pfat_fatbin_unit_info(library, i, &unit));
        const double distance = fabs(log(((double)describe_unit(library, &unit, &unread) + 1) / wanted));
        if (distance < least_distance) {
            least_distance = distance;
            *nearest = unit;
        }
    }
    return PFAT_OK;
}

static pfat_status compare_unit(comparison *self, const char *path, pfat_fatbin *library,
                                const pfat_unit_info *unit) {
    sample input = {0};
    const uint64_t size = describe_unit(library, unit, &input);
    pf_table_cell(&self->table, "%s", basename(path));
    pf_table_cell(&self->table, "%s", unit->name);
    pf_table_cell(&self->table, "%zu", input.count);
    pf_table_cell(&self->table, "%s", pf_size_text(size).text);
    pfat_status status = PFAT_OK;
    for (size_t i = 0; i < input.count && status == PFAT_OK; i++)
        status = pfat_fatbin_read_image(library, unit->first_image + i, &input.images[i]);
    if (status == PFAT_OK)
        status = compare_best(self, &input);
    if (status == PFAT_OK)
        status = compare_defaults(self, &input);
    for (size_t i = 0; i < input.count; i++)
        pfat_bytes_free(&input.images[i]);
    self->samples++;
    return status;
}

static pfat_status compare_library(comparison *self, const char *path) {
    pfat_fatbin *library = NULL;
    pfat_status status = pfat_fatbin_open_file(path, NULL, &library);
    for (size_t i = 0; i < PF_COUNT(wanted_sizes) && status == PFAT_OK; i++) {
        pfat_unit_info unit = {0};
        status = find_nearest(library, wanted_sizes[i], &unit);
        if (status == PFAT_OK && unit.name)
            status = compare_unit(self, path, library, &unit);
    }
    pfat_fatbin_release(library);
    return status;
}

pfat_status compare_packing(int count, char **words) {
    comparison self = {0};
    peer *nvidia = &self.nvidia;
    const wanted_symbol symbols[] = {
        {"nvFatbinCreate", &nvidia->create},  {"nvFatbinAddCubin", &nvidia->add_cubin},
        {"nvFatbinAddPTX", &nvidia->add_ptx}, {"nvFatbinSize", &nvidia->size},
        {"nvFatbinGet", &nvidia->get},        {"nvFatbinDestroy", &nvidia->destroy},
    };
    PF_TRY(bind_library(words[0], symbols, PF_COUNT(symbols)));
    self.table = pf_table_start(
        "LIBRARY|UNIT|>IMAGES|>CODE|>NV SIZE MODE|>BEST/NV|>NV DEFAULT|>WALL/NV|>CPU/NV|>BYTES/NV");
    pfat_status status = PFAT_OK;
    for (int i = 1; i < count && status == PFAT_OK; i++)
        status = compare_library(&self, words[i]);
    PF_TRY(pf_table_print(&self.table, stdout, ""));
    PF_TRY(status);
    if (self.samples == 0)
        return pf_fail(PFAT_ERROR_NOT_FOUND, "these libraries have no fatbin for several architectures");
    const double samples = (double)self.samples;
    printf(
        "\nGeometric means of %zu: best/size mode %.3f (worst %.3f); default level, wall %.2f and CPU %.2f\n",
        self.samples, exp(self.log_size_ratios / samples), self.worst_size_ratio,
        exp(self.log_wall_ratios / samples), exp(self.log_cpu_ratios / samples));
    return PFAT_OK;
}
