/* The timed steps that build.c, jit.c and partition.c share. */
#include "fatbin/fatbin.h"
#include "loader/build.h"
#include "loader/device.h"

double pf_build_trace(const pf_build *build, const char *step, uint64_t start_ns) {
    const pfat_device *device = build->plan->device;
    return pf_trace(build->plan->runtime, step, build->report.unit, device ? device->info->id : "", start_ns);
}

pfat_status pf_build_decode(pf_build *build, size_t image, pf_buffer *out_code, pfat_image_kind *out_kind) {
    const uint64_t start = pf_now_ns();
    pfat_bytes bytes = {0};
    PF_TRY(pf_read_link_input(build->fatbin, image, &bytes, out_kind));
    *out_code = (pf_buffer){.data = bytes.data, .size = bytes.size, .capacity = bytes.size + 1};
    build->report.decode_ms += pf_build_trace(build, "decode", start);
    return PFAT_OK;
}
