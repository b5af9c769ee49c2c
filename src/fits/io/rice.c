/* A stream is the first number, then blocks of differences folded to 0, -1, 1, -2 and so on. A
 * block starts with a code: 0 for all zeros, the highest for plain differences, else split + 1.
 * Each difference is then its high part as that many zeros, a one, and its `split` low bits. */
#include "rice.h"

#include "bytes.h"

#include <string.h>

/* Each is compiled once for each width. */
#define INLINE static inline __attribute__((always_inline))

/* What one word holds after a shift by up to 7 bits, and the codes that usually fit in that. */
enum { WORD_BITS = 56, CODES_A_WORD = 4 };

INLINE int code_bits(int width) {
    return width == 1 ? 3 : width == 2 ? 4 : 5;
}

INLINE int plain_code(int width) {
    return width == 1 ? 7 : width == 2 ? 15 : 26;
}

INLINE uint64_t big_endian(uint64_t word) {
    return FILE_ORDER_IS_SWAPPED ? __builtin_bswap64(word) : word;
}

/* ---- Encoding ---- */

typedef struct bit_writer {
    unsigned char *at;
    uint64_t word; /* its lowest `pending` bits belong at `at` */
    unsigned pending;
} bit_writer;

/* From 1 to WORD_BITS bits. */
INLINE void put(bit_writer *w, uint64_t value, unsigned bits) {
    w->word = w->word << bits | value;
    w->pending += bits;
    const uint64_t bytes = big_endian(w->word << (64 - w->pending));
    memcpy(w->at, &bytes, sizeof bytes);
    w->at += w->pending / 8;
    w->pending %= 8;
}

INLINE uint32_t folded_difference(const void *values, int width, int from, int to) {
    const int spare = 32 - 8 * width;
    const int64_t step = integer_at(values, width, to) - integer_at(values, width, from);
    const uint32_t top = (uint32_t)step << spare;
    return (top << 1 ^ -(top >> 31)) >> spare;
}

INLINE void encode_block(bit_writer *w, const uint32_t *steps, int count, int width) {
    uint64_t sum = 0;
    for (int i = 0; i < count; i++)
        sum += steps[i];
    const uint64_t bias = (uint64_t)count / 2 + 1, mean = sum > bias ? (sum - bias) / count : 0;
    const int split = 63 - __builtin_clzll(mean | 1), plain = plain_code(width);
    const int code = sum == 0 ? 0 : split + 1 < plain ? split + 1 : plain;
    put(w, (uint64_t)code, code_bits(width));
    if (code == plain) {
        for (int i = 0; i < count; i++)
            put(w, steps[i], 8 * width);
    } else if (code != 0) {
        const uint32_t one = 1U << split;
        for (int i = 0; i < count; i++) {
            unsigned bits = (steps[i] >> split) + 1 + split;
            for (; bits > WORD_BITS; bits -= 16)
                put(w, 0, 16);
            put(w, one | (steps[i] & (one - 1)), bits);
        }
    }
}

INLINE int encode(const void *values, int width, int count, unsigned char *out) {
    store_big(out, width, (uint64_t)integer_at(values, width, 0));
    bit_writer w = {out + width, 0, 0};
    for (int start = 0; start < count; start += RICE_BLOCK) {
        const int length = count - start < RICE_BLOCK ? count - start : RICE_BLOCK;
        uint32_t steps[RICE_BLOCK];
        steps[0] = 0;
        for (int i = start == 0; i < length; i++)
            steps[i] = folded_difference(values, width, start + i - 1, start + i);
        encode_block(&w, steps, length, width);
    }
    return (int)(w.at - out) + (w.pending > 0);
}

int rice_encode(const void *values, int width, int count, unsigned char *out) {
    return width == 1   ? encode(values, 1, count, out)
           : width == 2 ? encode(values, 2, count, out)
                        : encode(values, 4, count, out);
}

/* ---- Decoding ---- */

typedef struct bit_reader {
    const unsigned char *bytes;
    uint64_t size;
    uint64_t end;  /* the place, in bits, at which those in `word` end */
    uint64_t word; /* `held` bits from its top, and somewhere below them a one */
    unsigned held;
} bit_reader;

/* Past the end it gives ones, which end any code; the caller finds out from `end`. */
INLINE void refill(bit_reader *r) {
    const uint64_t place = r->end - r->held;
    uint64_t word = UINT64_MAX;
    if (place / 8 <= r->size)
        memcpy(&word, r->bytes + place / 8, sizeof word);
    r->word = big_endian(word) << place % 8 | 1;
    r->held = WORD_BITS;
    r->end = place + WORD_BITS;
}

/* From 1 to `held` bits. */
INLINE uint64_t take(bit_reader *r, unsigned bits) {
    const uint64_t value = r->word >> (64 - bits);
    r->word <<= bits;
    r->held -= bits;
    return value;
}

INLINE uint32_t take_split(bit_reader *r, unsigned split) {
    uint32_t zeros = __builtin_clzll(r->word), passed = 0;
    while (__builtin_expect(zeros + 1 + split > r->held, 0)) {
        const unsigned run = zeros < r->held ? zeros : r->held;
        passed += run;
        r->held -= run;
        refill(r);
        zeros = __builtin_clzll(r->word);
    }
    /* The bits taken include the one, which counts as a zero would. */
    return (uint32_t)take(r, zeros + 1 + split) + ((passed + zeros - 1) << split);
}

INLINE uint32_t unfold(uint32_t step) {
    return step >> 1 ^ -(step & 1);
}

INLINE bool decode(const unsigned char *in, int size, int block, int width, int count,
                   void *values) {
    bit_reader r = {.bytes = in, .size = (uint64_t)size};
    refill(&r);
    uint32_t value = (uint32_t)take(&r, 8 * width);
    for (int i = 0; i < count;) {
        const int end = count - i < block ? count : i + block;
        refill(&r);
        const int code = (int)take(&r, code_bits(width));
        if (code > plain_code(width))
            return false;
        if (code == 0) {
            for (; i < end; i++)
                set_integer_at(values, width, i, value);
        } else if (code == plain_code(width)) {
            for (; i < end; i++) {
                refill(&r);
                set_integer_at(values, width, i, value += unfold((uint32_t)take(&r, 8 * width)));
            }
        } else {
            for (; i + CODES_A_WORD <= end; refill(&r))
                for (int k = 0; k < CODES_A_WORD; k++, i++)
                    set_integer_at(values, width, i, value += unfold(take_split(&r, code - 1)));
            for (; i < end; i++)
                set_integer_at(values, width, i, value += unfold(take_split(&r, code - 1)));
        }
    }
    return r.end - r.held <= 8 * r.size;
}

bool rice_decode(const unsigned char *in, int size, int block, int width, int count, void *values) {
    return width == 1   ? decode(in, size, block, 1, count, values)
           : width == 2 ? decode(in, size, block, 2, count, values)
                        : decode(in, size, block, 4, count, values);
}
