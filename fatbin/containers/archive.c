/* Static libraries. libelf would take one that was cut short for a shorter one, so they are walked here. */
#include "fatbin/containers/containers.h"
#include "fatbin/util/damage.h"

#include <ar.h>
#include <string.h>

enum {
    LONGEST_NAME = 256
};

typedef struct member {
    struct ar_hdr header;
    pf_span contents;
    uint8_t long_name[LONGEST_NAME];
    pf_slice name;
} member;

/* Decimal digits, then blanks. UINT64_MAX for anything else. */
static uint64_t number_in(const char *field, size_t size) {
    uint64_t number = 0;
    size_t at = 0;
    for (; at < size && field[at] >= '0' && field[at] <= '9'; at++)
        number = 10 * number + (uint64_t)(field[at] - '0');
    return at && (at == size || field[at] == ' ') ? number : UINT64_MAX;
}

static pf_slice until(pf_slice text, char end) {
    const uint8_t *found = memchr(text.data, end, text.size);
    return (pf_slice){text.data, found ? (size_t)(found - text.data) : text.size};
}

/* A long name is in the member "//" (GNU), or comes before the contents (BSD). */
static pfat_status read_name(member *next, pf_span long_names) {
    const char *field = next->header.ar_name;
    const size_t field_size = sizeof next->header.ar_name;
    next->name = (pf_slice){(const uint8_t *)field, field_size};
    pf_span place = {0};
    if (field[0] == '/' && number_in(field + 1, field_size - 1) < long_names.size) {
        place = pf_span_from(long_names, number_in(field + 1, field_size - 1));
    } else if (pf_slice_starts_with(next->name, "#1/")) {
        PF_TRY(
            pf_span_part(next->contents, 0, number_in(field + 3, field_size - 3), "a member's name", &place));
        next->contents = pf_span_from(next->contents, place.size);
    }
    if (place.source) {
        next->name = (pf_slice){next->long_name, pf_min(place.size, LONGEST_NAME)};
        PF_TRY(pf_span_read(place, 0, next->long_name, next->name.size, "a member's name"));
    }
    next->name = until(pf_slice_until_nul(next->name), '\n');
    while (next->name.size && strchr(" /", next->name.data[next->name.size - 1]))
        next->name.size--;
    return PFAT_OK;
}

/* Members that are no containers, such as the symbol table and bitcode, are passed over. */
static pfat_status read_member(pf_scan *scan, const member *next) {
    uint8_t room[PF_HEAD_SIZE];
    pf_slice head;
    PF_TRY(pf_read_head(next->contents, room, &head));
    const bool is_image = pf_slice_starts_with(head, "\177ELF") && !pf_container_of(head);
    if (!next->name.size || (!pf_container_of(head) && !is_image))
        return PFAT_OK;
    const pf_slice outer_member = scan->member;
    const size_t outer_start = scan->member_start;
    scan->member = next->name;
    scan->member_start = scan->fatbin->unit_count;
    const pfat_status status = is_image ? pf_scan_entry(scan, next->contents, (pf_slice){0}, (pf_slice){0})
                                        : pf_scan_run(scan, next->contents);
    pf_scan_end_unit(scan);
    scan->member = outer_member;
    scan->member_start = outer_start;
    return status == PFAT_OK ? PFAT_OK
                             : pf_fail_within(status, "member %.*s", (int)next->name.size, next->name.data);
}

/* The symbol table is a big-endian count, then the offset of the member that defines each symbol. It is the
 * only sign of an archive that was cut between two members. */
static pfat_status check_last_symbol(pf_span table, uint64_t archive_size) {
    uint8_t number[4];
    PF_TRY(pf_span_read(table, 0, number, sizeof number, "the archive's symbol table"));
    const uint64_t count = __builtin_bswap32(pf_u32(number));
    PF_TRY(pf_span_read(table, count * sizeof number, number, sizeof number, "the archive's symbol table"));
    if (__builtin_bswap32(pf_u32(number)) >= archive_size)
        return pf_damaged("the archive lacks a member that its symbol table lists");
    return PFAT_OK;
}

pfat_status pf_archive_read(pf_scan *scan, pf_span span, uint64_t *out_length) {
    *out_length = span.size;
    pf_span long_names = {0};
    for (uint64_t at = SARMAG; at < span.size;) {
        member next;
        PF_TRY(pf_span_read(span, at, &next.header, sizeof next.header, "the header of an archive's member"));
        const uint64_t size = number_in(next.header.ar_size, sizeof next.header.ar_size);
        if (size == UINT64_MAX || memcmp(next.header.ar_fmag, ARFMAG, sizeof next.header.ar_fmag) != 0)
            return pf_damaged("the header of the archive's member at offset %" PRIu64 " is malformed", at);
        at += sizeof next.header;
        PF_TRY(pf_span_part(span, at, size, "a member of the archive", &next.contents));
        at += pf_round_up(size, 2);
        if (memcmp(next.header.ar_name, "// ", 3) == 0)
            long_names = next.contents;
        else if (memcmp(next.header.ar_name, "/ ", 2) == 0)
            PF_TRY(check_last_symbol(next.contents, span.size));
        PF_TRY(read_name(&next, long_names));
        PF_TRY(read_member(scan, &next));
    }
    return PFAT_OK;
}
