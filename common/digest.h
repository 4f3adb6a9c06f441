/* XXH3-128, in its canonical byte order. It guards against damage, not forgery. */
#ifndef POLYFAT_COMMON_DIGEST_H
#define POLYFAT_COMMON_DIGEST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct pf_digest {
    uint8_t bytes[16];
} pf_digest;

pf_digest pf_digest_of(const void *bytes, size_t size);

/* Folds more bytes into a digest. Parts keep their boundaries: "ab", "c" differs from "a", "bc". */
pf_digest pf_digest_chain(pf_digest so_far, const void *bytes, size_t size);

/* The same for a string; NULL counts as empty. */
pf_digest pf_digest_chain_text(pf_digest so_far, const char *text);

/* Its 32 hexadecimal digits. Returned by value, so that it can be an argument. */
typedef struct pf_digest_text {
    char text[2 * sizeof(pf_digest) + 1];
} pf_digest_text;

pf_digest_text pf_digest_text_of(pf_digest digest);

bool pf_digest_equal(pf_digest a, pf_digest b);

#endif
