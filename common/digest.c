#include "common/digest.h"

#include <string.h>
#include <xxhash.h>

pf_digest pf_digest_of(const void *bytes, size_t size) {
    XXH128_canonical_t canonical;
    XXH128_canonicalFromHash(&canonical, XXH3_128bits(bytes, size));
    pf_digest digest;
    memcpy(digest.bytes, canonical.digest, sizeof digest.bytes);
    return digest;
}

pf_digest pf_digest_chain(pf_digest so_far, const void *bytes, size_t size) {
    const pf_digest pair[2] = {so_far, pf_digest_of(bytes, size)};
    return pf_digest_of(pair, sizeof pair);
}

pf_digest pf_digest_chain_text(pf_digest so_far, const char *text) {
    return pf_digest_chain(so_far, text ? text : "", text ? strlen(text) : 0);
}

pf_digest_text pf_digest_text_of(pf_digest digest) {
    static const char digits[] = "0123456789abcdef";
    pf_digest_text result = {""};
    for (size_t i = 0; i < sizeof digest.bytes; i++) {
        result.text[2 * i] = digits[digest.bytes[i] >> 4];
        result.text[2 * i + 1] = digits[digest.bytes[i] & 15];
    }
    return result;
}

bool pf_digest_equal(pf_digest a, pf_digest b) {
    return memcmp(a.bytes, b.bytes, sizeof a.bytes) == 0;
}
