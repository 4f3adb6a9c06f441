#include "fatbin/containers/md5.h"

#include <string.h>

enum {
    BLOCK_SIZE = 64,
    LENGTH_SIZE = 8
};

/* The fraction of |sin(i + 1)|, times 2^32. */
static const uint32_t sines[64] = {
    0xD76AA478, 0xE8C7B756, 0x242070DB, 0xC1BDCEEE, 0xF57C0FAF, 0x4787C62A, 0xA8304613, 0xFD469501,
    0x698098D8, 0x8B44F7AF, 0xFFFF5BB1, 0x895CD7BE, 0x6B901122, 0xFD987193, 0xA679438E, 0x49B40821,
    0xF61E2562, 0xC040B340, 0x265E5A51, 0xE9B6C7AA, 0xD62F105D, 0x02441453, 0xD8A1E681, 0xE7D3FBC8,
    0x21E1CDE6, 0xC33707D6, 0xF4D50D87, 0x455A14ED, 0xA9E3E905, 0xFCEFA3F8, 0x676F02D9, 0x8D2A4C8A,
    0xFFFA3942, 0x8771F681, 0x6D9D6122, 0xFDE5380C, 0xA4BEEA44, 0x4BDECFA9, 0xF6BB4B60, 0xBEBFBC70,
    0x289B7EC6, 0xEAA127FA, 0xD4EF3085, 0x04881D05, 0xD9D4D039, 0xE6DB99E5, 0x1FA27CF8, 0xC4AC5665,
    0xF4292244, 0x432AFF97, 0xAB9423A7, 0xFC93A039, 0x655B59C3, 0x8F0CCC92, 0xFFEFF47D, 0x85845DD1,
    0x6FA87E4F, 0xFE2CE6E0, 0xA3014314, 0x4E0811A1, 0xF7537E82, 0xBD3AF235, 0x2AD7D2BB, 0xEB86D391};

static void absorb(uint32_t state[4], const uint8_t *block) {
    static const unsigned rotations[4][4] = {
        {7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};
    uint32_t a = state[0];
    uint32_t b = state[1];
    uint32_t c = state[2];
    uint32_t d = state[3];
    for (size_t step = 0; step < 64; step++) {
        const uint32_t mixes[4] = {(b & c) | (~b & d), (b & d) | (c & ~d), b ^ c ^ d, c ^ (b | ~d)};
        const size_t words[4] = {step, 5 * step + 1, 3 * step + 5, 7 * step};
        const size_t round = step / 16;
        const uint32_t sum = a + mixes[round] + sines[step] + pf_u32(block + 4 * (words[round] % 16));
        const unsigned rotation = rotations[round][step % 4];
        a = d;
        d = c;
        c = b;
        b += sum << rotation | sum >> (32 - rotation);
    }
    state[0] += a;
    state[1] += b;
    state[2] += c;
    state[3] += d;
}

uint64_t pf_md5_start(pf_slice bytes) {
    uint32_t state[4] = {0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476};
    const size_t left = bytes.size % BLOCK_SIZE;
    for (size_t at = 0; at < bytes.size - left; at += BLOCK_SIZE)
        absorb(state, bytes.data + at);

    uint8_t tail[2 * BLOCK_SIZE] = {0};
    const size_t tail_size = pf_round_up(left + 1 + LENGTH_SIZE, BLOCK_SIZE);
    if (left)
        memcpy(tail, bytes.data + bytes.size - left, left);
    tail[left] = 0x80;
    pf_store(tail + tail_size - LENGTH_SIZE, 8 * (uint64_t)bytes.size, LENGTH_SIZE);
    for (size_t at = 0; at < tail_size; at += BLOCK_SIZE)
        absorb(state, tail + at);
    return state[0] | (uint64_t)state[1] << 32;
}
