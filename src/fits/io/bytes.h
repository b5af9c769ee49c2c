/* Numbers of 1, 2, 4 or 8 bytes, between this machine's order and a file's. */
#ifndef CUBEWARP_FITS_BYTES_H
#define CUBEWARP_FITS_BYTES_H

#include <stdbool.h>
#include <stdint.h>

/* FITS files are big-endian. */
#define FILE_ORDER_IS_SWAPPED (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)

static inline uint64_t load_big(const unsigned char *bytes, int width) {
    uint64_t value = 0;
    for (int i = 0; i < width; i++)
        value = value << 8 | bytes[i];
    return value;
}

static inline void store_big(unsigned char *bytes, int width, uint64_t value) {
    for (int i = width - 1; i >= 0; i--, value >>= 8)
        bytes[i] = (unsigned char)value;
}

typedef union double_bits {
    double value;
    uint64_t bits;
} double_bits;

typedef union float_bits {
    float value;
    uint32_t bits;
} float_bits;

/* As FITS stores them, bytes are unsigned and wider integers signed. */
static inline int64_t integer_at(const void *values, int width, int64_t i) {
    switch (width) {
    case 1: return ((const uint8_t *)values)[i];
    case 2: return ((const int16_t *)values)[i];
    case 4: return ((const int32_t *)values)[i];
    default: return ((const int64_t *)values)[i];
    }
}

static inline void set_integer_at(void *values, int width, int64_t i, int64_t value) {
    switch (width) {
    case 1: ((uint8_t *)values)[i] = (uint8_t)value; break;
    case 2: ((int16_t *)values)[i] = (int16_t)value; break;
    case 4: ((int32_t *)values)[i] = (int32_t)value; break;
    default: ((int64_t *)values)[i] = value;
    }
}

/* In a file, `shuffled` numbers have all their first bytes together, then the second, and so on. */
void bytes_from_file(const unsigned char *file, bool shuffled, int width, int count, void *values);
void bytes_to_file(const void *values, bool shuffled, int width, int count, unsigned char *file);

#endif
