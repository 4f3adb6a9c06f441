#include "fatbin/scan.h"

#include "fatbin/containers/containers.h"
#include "fatbin/images/images.h"
#include "fatbin/pfat/pfat.h"
#include "fatbin/util/damage.h"

#include <ar.h>
#include <elf.h>
#include <stdlib.h>
#include <string.h>

static pf_container_reader read_embedded_pfat;

#define MAGIC(text) text, sizeof(text) - 1

static const pf_container containers[] = {
    {MAGIC(PF_NVFATBIN_MAGIC), PFAT_FORMAT_NVFATBIN, pf_nvfatbin_read},
    {MAGIC(PF_PFAT_MAGIC), PFAT_FORMAT_PFAT, read_embedded_pfat},
    {MAGIC(PF_BUNDLE_MAGIC), PFAT_FORMAT_BUNDLE, pf_bundle_read},
    {MAGIC(PF_COMPRESSED_BUNDLE_MAGIC), PFAT_FORMAT_BUNDLE, pf_compressed_bundle_read},
    {MAGIC(PF_OFFLOAD_MAGIC), PFAT_FORMAT_OFFLOAD, pf_offload_read},
    {MAGIC(ELFMAG), PFAT_FORMAT_HOST, pf_host_read},
    {MAGIC(ARMAG), PFAT_FORMAT_ARCHIVE, pf_archive_read},
};

const pf_container *pf_container_of(pf_slice head) {
    for (const pf_container *known = containers; known < containers + PF_COUNT(containers); known++)
        if (head.size >= known->magic_size && memcmp(head.data, known->magic, known->magic_size) == 0)
            return known->format == PFAT_FORMAT_HOST && pf_image_sniff(head) != PFAT_IMAGE_OTHER ? NULL
                                                                                                 : known;
    return NULL;
}

bool pf_is_truncated_magic(pf_slice bytes) {
    for (const pf_container *known = containers; known < containers + PF_COUNT(containers); known++)
        if (bytes.size && bytes.size < known->magic_size && memcmp(bytes.data, known->magic, bytes.size) == 0)
            return true;
    return false;
}

pfat_status pf_read_head(pf_span span, uint8_t room[PF_HEAD_SIZE], pf_slice *out_head) {
    memset(room, 0, PF_HEAD_SIZE);
    *out_head = (pf_slice){room, pf_min(span.size, PF_HEAD_SIZE)};
    return pf_span_read(span, 0, room, out_head->size, "a header");
}

static pfat_status scan_container(pf_scan *scan, const pf_container *container, pf_span span,
                                  uint64_t *out_length) {
    PF_TRY(pf_check_limit("the depth of containers within containers", scan->depth + 1, PFAT_MAX_NESTING));
    if (container->format != PFAT_FORMAT_OFFLOAD)
        pf_scan_end_unit(scan);
    scan->depth++;
    const pfat_status status = container->read(scan, span, out_length);
    scan->depth--;
    if (container->format != PFAT_FORMAT_OFFLOAD)
        pf_scan_end_unit(scan);
    return status;
}

static pfat_status skip_zeros(pf_span *span) {
    uint8_t chunk[512];
    for (size_t zeros = sizeof chunk; zeros == sizeof chunk;) {
        const size_t size = pf_min(span->size, sizeof chunk);
        PF_TRY(pf_span_read(*span, 0, chunk, size, "padding"));
        for (zeros = 0; zeros < size && !chunk[zeros];)
            zeros++;
        *span = pf_span_from(*span, zeros);
    }
    return PFAT_OK;
}

pfat_status pf_scan_run(pf_scan *scan, pf_span span) {
    while (span.size) {
        uint8_t room[PF_HEAD_SIZE];
        pf_slice head;
        PF_TRY(pf_read_head(span, room, &head));
        if (!room[0]) {
            PF_TRY(skip_zeros(&span));
            continue;
        }
        const pf_container *container = pf_container_of(head);
        if (!container)
            return pf_damaged("the bytes at offset %" PRIu64 " start no container", span.offset);
        uint64_t length = 0;
        PF_TRY(scan_container(scan, container, span, &length));
        span = pf_span_from(span, length);
    }
    pf_scan_end_unit(scan);
    return PFAT_OK;
}

/* Bytes that only look like a container are passed over. */
static pfat_status try_container(pf_scan *scan, const pf_container *container, pf_span span,
                                 uint64_t *out_length) {
    const size_t unit_count = scan->fatbin->unit_count;
    scan->unit_is_open = false;
    const pfat_status status = scan_container(scan, container, span, out_length);
    scan->unit_is_open = false;
    if (!pf_blames_input(status) || scan->fatbin->image_count == PFAT_MAX_IMAGES)
        return status;
    pf_fatbin_truncate(scan->fatbin, unit_count);
    *out_length = 1;
    return PFAT_OK;
}

/* The offset of the first magic number among the first `reach` bytes, or `reach`. */
static size_t find_magic(pf_slice bytes, size_t reach, const pf_container **out_container) {
    bool starts_one[UINT8_MAX + 1] = {0};
    for (size_t i = 0; i < PF_COUNT(containers); i++)
        starts_one[(uint8_t)containers[i].magic[0]] = containers[i].format < PFAT_FORMAT_HOST;
    for (size_t at = 0; at < reach; at++) {
        *out_container =
            starts_one[bytes.data[at]] ? pf_container_of((pf_slice){bytes.data + at, bytes.size - at}) : NULL;
        if (*out_container)
            return at;
    }
    return reach;
}

pfat_status pf_scan_deep(pf_scan *scan, pf_span span) {
    enum {
        WINDOW = 16 << 10 /* small, since the rest of it is wasted at each find */
    };
    while (span.size) {
        pf_view view;
        const pf_container *container = NULL;
        PF_TRY(pf_view_open(pf_span_first(span, WINDOW + PF_HEAD_SIZE), &view));
        span = pf_span_from(span, find_magic(view.bytes, pf_min(WINDOW, span.size), &container));
        pf_view_close(&view);
        uint64_t length = 0;
        if (container)
            PF_TRY(try_container(scan, container, span, &length));
        span = pf_span_from(span, length);
    }
    return PFAT_OK;
}

void pf_scan_end_unit(pf_scan *scan) {
    scan->unit_is_open &= scan->within_entry;
}

/* With no name of its own, a unit has its number within the file or the archive's member. */
static pfat_status open_unit(pf_scan *scan, const char *own_name) {
    if (scan->unit_is_open)
        return PFAT_OK;
    pf_buffer name = {0};
    if (scan->member.size)
        pf_buffer_printf(&name, "%.*s:", (int)scan->member.size, scan->member.data);
    if (own_name)
        pf_buffer_printf(&name, "%s", own_name);
    else
        pf_buffer_printf(&name, "%zu", scan->fatbin->unit_count - scan->member_start);
    pf_make_unit_name_unique(scan->fatbin, &name);
    const pfat_status status =
        name.failed ? pf_out_of_memory() : pf_unit_create(scan->fatbin, pf_slice_of_buffer(&name));
    pf_buffer_free(&name);
    scan->unit_is_open = status == PFAT_OK;
    return status;
}

pfat_status pf_scan_add(pf_scan *scan, pf_record *draft) {
    if (scan->relocatable)
        draft->facts.flags |= PFAT_IMAGE_RELOCATABLE;
    if (scan->stored_share > 0)
        draft->listed_stored_size = (uint64_t)(scan->stored_share * (double)draft->listed_stored_size);
    pf_record *record = NULL;
    PF_TRY(open_unit(scan, NULL));
    PF_TRY(pf_record_create(draft, &record));
    return pf_fatbin_append(scan->fatbin, record);
}

static pfat_status add_units(pf_scan *scan, const pfat_fatbin *embedded) {
    for (const pf_unit *unit = embedded->units; unit < embedded->units + embedded->unit_count; unit++) {
        PF_TRY(open_unit(scan, unit->name));
        for (size_t i = 0; i < unit->count; i++) {
            pf_retain(&unit->records[i]->refs);
            PF_TRY(pf_fatbin_append(scan->fatbin, unit->records[i]));
        }
        pf_scan_end_unit(scan);
    }
    return PFAT_OK;
}

static pfat_status read_embedded_pfat(pf_scan *scan, pf_span span, uint64_t *out_length) {
    pfat_fatbin *embedded = NULL;
    PF_TRY(pfat_fatbin_create(&embedded));
    pfat_status status = pf_pfat_read(embedded, span);
    *out_length = embedded->file.size;
    if (status == PFAT_OK && embedded->unit_count)
        status = add_units(scan, embedded);
    pfat_fatbin_release(embedded);
    return status;
}

void pf_take_stated_target(pf_slice stated, pf_facts *facts) {
    char text[PFAT_TARGET_SIZE] = "unknown";
    if (stated.size && stated.size < sizeof text) {
        memcpy(text, stated.data, stated.size);
        text[stated.size] = 0;
    }
    pf_target target;
    if (pf_target_try_parse(text, &target))
        pf_target_format(&target, text);
    memcpy(facts->target, text, sizeof text);
}

/* A code object says all in its header. The other kinds are rare in these containers, and are read whole. */
static pfat_status learn_facts(pf_span payload, pf_slice target, pf_facts *facts) {
    uint8_t room[PF_HEAD_SIZE];
    pf_slice head;
    PF_TRY(pf_read_head(payload, room, &head));
    const pfat_image_kind kind = pf_image_sniff(head);
    if (kind == PFAT_IMAGE_HSACO) {
        if (!pf_hsaco_header_facts(head.data, facts))
            pf_take_stated_target(target, facts);
        return PFAT_OK;
    }
    pfat_status status = PFAT_ERROR_FORMAT;
    if (kind != PFAT_IMAGE_OTHER) {
        pf_view view;
        PF_TRY(pf_check_limit("the size of an image", payload.size, PFAT_MAX_IMAGE_SIZE));
        PF_TRY(pf_view_open(payload, &view));
        status = pf_image_inspect(view.bytes, PFAT_IMAGE_ANY, facts, NULL);
        pf_view_close(&view);
    }
    if (kind == PFAT_IMAGE_SPIRV && pf_slice_is(target, "amdgcnspirv"))
        pf_take_stated_target(target, facts);
    if (status != PFAT_ERROR_FORMAT && status != PFAT_ERROR_UNSUPPORTED && status != PFAT_ERROR_VERSION)
        return status;
    *facts = (pf_facts){.kind = PFAT_IMAGE_OTHER};
    pf_take_stated_target(target, facts);
    return PFAT_OK;
}

pfat_status pf_scan_entry(pf_scan *scan, pf_span payload, pf_slice bundle_id, pf_slice target) {
    uint8_t room[PF_HEAD_SIZE];
    pf_slice head;
    PF_TRY(pf_read_head(payload, room, &head));
    const pf_container *container = pf_container_of(head);
    if (container && container->format < PFAT_FORMAT_HOST) {
        const bool was_within = scan->within_entry;
        scan->within_entry = true;
        const pfat_status status = pf_scan_run(scan, payload);
        scan->within_entry = was_within;
        return status;
    }
    return pf_scan_image(scan, &(pf_block){.stored = payload, .size = payload.size}, bundle_id, target);
}

static pfat_status learn_packed_facts(pf_scan *scan, const pf_block *payload, pf_slice target,
                                      pf_facts *facts) {
    pfat_bytes bytes;
    pf_span plain;
    PF_TRY(pf_check_limit("the size of an image", payload->size, PFAT_MAX_IMAGE_SIZE));
    scan->unpacked += payload->size;
    PF_TRY(
        pf_check_limit("the unpacked size of the compressed entries", scan->unpacked, PFAT_MAX_STREAM_SIZE));
    PF_TRY(pf_block_decode(payload, (pf_slice){0}, &bytes));
    PF_TRY(pf_source_adopt(bytes, &plain));
    const pfat_status status = learn_facts(plain, target, facts);
    pf_source_release(plain.source);
    return status;
}

pfat_status pf_scan_image(pf_scan *scan, const pf_block *payload, pf_slice bundle_id, pf_slice target) {
    pf_record draft = {
        .payload = *payload, .listed_size = payload->size, .listed_stored_size = payload->stored.size};
    PF_TRY(payload->codec == PF_CODEC_RAW ? learn_facts(payload->stored, target, &draft.facts)
                                          : learn_packed_facts(scan, payload, target, &draft.facts));
    const bool is_hip_code =
        draft.facts.kind == PFAT_IMAGE_HSACO ||
        (draft.facts.kind == PFAT_IMAGE_SPIRV && strcmp(draft.facts.target, "amdgcnspirv") == 0);
    if (!is_hip_code || !pf_slice_starts_with(bundle_id, "hip"))
        draft.bundle_id = bundle_id;
    return pf_scan_add(scan, &draft);
}
