#include "values.h"

#include "core/error.h"

#include <float.h>
#include <math.h>
#include <string.h>

_Static_assert(LDBL_MANT_DIG >= 64, "long double must hold 64-bit integers");

static const struct stored_type {
    cw_type type;
    int bitpix;
    cw_type flipped; /* the type with the other sign, which BZERO = flip_zero stands for */
    double flip_zero;
} STORED_TYPES[] = {
    {CW_UINT8, 8, CW_INT8, -0x1p7},    {CW_INT16, 16, CW_UINT16, 0x1p15},
    {CW_INT32, 32, CW_UINT32, 0x1p31}, {CW_INT64, 64, CW_UINT64, 0x1p63},
    {CW_FLOAT32, -32, CW_FLOAT32, 0},  {CW_FLOAT64, -64, CW_FLOAT64, 0},
};
enum { STORED_TYPE_COUNT = sizeof STORED_TYPES / sizeof *STORED_TYPES };

/* The row for a type of either sign; the last row for a type that FITS lacks. */
static const struct stored_type *row_of(cw_type type) {
    int i = 0;
    while (i < STORED_TYPE_COUNT - 1 && STORED_TYPES[i].type != type &&
           STORED_TYPES[i].flipped != type)
        i++;
    return &STORED_TYPES[i];
}

bool type_is_integer(cw_type type) {
    return row_of(type)->bitpix > 0;
}

long double type_lowest(cw_type type) {
    const bool is_signed =
        type == CW_INT8 || type == CW_INT16 || type == CW_INT32 || type == CW_INT64;
    return is_signed ? -ldexpl(1, row_of(type)->bitpix - 1) : 0;
}

long double type_highest(cw_type type) {
    return type_lowest(type) + (ldexpl(1, row_of(type)->bitpix) - 1);
}

cw_value integer_value(long double integer) {
    return integer < 0 ? cw_int((int64_t)integer) : cw_uint((uint64_t)integer);
}

static bool type_holds(cw_type type, long double value) {
    return value == floorl(value) && value >= type_lowest(type) && value <= type_highest(type);
}

int storage_bitpix(const cw_fits_storage *storage) {
    return row_of(storage->type)->bitpix;
}

bool storage_is_scaled(const cw_fits_storage *storage) {
    return storage->scale != 1 ||
           (storage->zero != 0 && storage->zero != row_of(storage->type)->flip_zero);
}

cw_type storage_floating_type(const cw_fits_storage *storage) {
    return storage->type == CW_FLOAT32 || cw_type_size(storage->type) <= 2 ? CW_FLOAT32
                                                                           : CW_FLOAT64;
}

cw_type cw_fits_physical_type(const cw_fits_storage *storage) {
    if (storage_is_scaled(storage))
        return CW_FLOAT64;
    return storage->zero != 0 ? row_of(storage->type)->flipped : storage->type;
}

cw_status storage_from_header(const header *h, int bitpix, cw_fits_storage *storage) {
    *storage = (cw_fits_storage){.type = CW_TYPE_COUNT,
                                 .scale = header_number(h, "BSCALE", 1),
                                 .zero = header_number(h, "BZERO", 0)};
    for (int i = 0; i < STORED_TYPE_COUNT; i++)
        if (STORED_TYPES[i].bitpix == bitpix)
            storage->type = STORED_TYPES[i].type;
    if (storage->type == CW_TYPE_COUNT)
        return FAIL(CW_ERROR_FILE, "damaged: no type has BITPIX %d", bitpix);
    long double blank;
    if (bitpix > 0 && (header_exact(h, "ZBLANK", &blank) || header_exact(h, "BLANK", &blank)) &&
        type_holds(storage->type, blank)) {
        storage->has_blank = true;
        storage->blank = (int64_t)blank;
    }
    return CW_OK;
}

cw_status storage_for_type(cw_type type, cw_fits_storage *storage) {
    const struct stored_type *row = row_of(type);
    if (row->type != type && row->flipped != type)
        return cw_fail(CW_ERROR_TYPE, "FITS images hold integers, float32 or float64, not %s",
                       cw_type_name(type) ? cw_type_name(type) : "an unknown type");
    *storage = (cw_fits_storage){
        .type = row->type, .scale = 1, .zero = row->type == type ? 0 : row->flip_zero};
    return CW_OK;
}

void storage_to_header(header *h, const cw_fits_storage *old, const cw_fits_storage *now) {
    if (now->type != old->type || now->scale != old->scale || now->zero != old->zero) {
        header_remove(h, "BSCALE BZERO");
        if (now->zero != 0) {
            header_set_integer(h, "BSCALE", 1);
            header_set_integer(h, "BZERO", now->zero);
        }
    }
    if (now->has_blank)
        header_set_integer(h, "BLANK", now->blank);
    else
        header_remove(h, "BLANK");
}

cw_status storage_value(const cw_fits_storage *storage, const char *what, cw_value physical,
                        long double *stored) {
    const long double value = physical.kind == CW_VALUE_INT    ? (long double)(int64_t)physical.bits
                              : physical.kind == CW_VALUE_UINT ? (long double)physical.bits
                                                               : physical.real;
    *stored = (value - storage->zero) / storage->scale;
    if (!type_is_integer(storage->type))
        return CW_OK;
    if (storage_is_scaled(storage))
        *stored = rintl(*stored);
    if (type_holds(storage->type, *stored))
        return CW_OK;
    return cw_fail(CW_ERROR_ARGUMENT,
                   "the %s value %.10Lg does not fit an integer image that holds %.10Lg to %.10Lg "
                   "in steps of %g",
                   what, value, storage->zero + storage->scale * type_lowest(storage->type),
                   storage->zero + storage->scale * type_highest(storage->type), storage->scale);
}

cw_status frames_in(cw_array *memory, cw_type type, const int64_t size[2], int64_t count,
                    cw_array *frames) {
    const double bytes =
        (double)size[0] * (double)size[1] * (double)count * (double)cw_type_size(type);
    if (bytes > 0x1p52)
        return FAIL(CW_ERROR_MEMORY, "no memory for frames of %.3g bytes", bytes);
    if (!memory->data || (double)memory->shape[0] < bytes) {
        cw_array_free(memory);
        TRY(cw_array_alloc(memory, NULL, CW_UINT8, 1, &(int64_t){(int64_t)bytes}));
    }
    *frames = cw_cube(memory->data, type, size[0], size[1], count);
    return CW_OK;
}

cw_array frame_of(const cw_array *frames, int64_t index) {
    cw_array frame = *frames;
    frame.offset += index * frame.stride[2];
    frame.axes = 2;
    return frame;
}

int64_t pixel_count(const cw_array *pixels) {
    int64_t count = 1;
    for (int i = 0; i < pixels->axes; i++)
        count *= pixels->shape[i];
    return count;
}

static unsigned char *bytes_of(const cw_array *pixels) {
    return (unsigned char *)pixels->data + pixels->offset;
}

static bool is_big_endian(const cw_array *pixels) {
    return pixels->byte_swapped == FILE_ORDER_IS_SWAPPED;
}

void pixels_flip_sign(cw_array *pixels) {
    const int64_t size = (int64_t)cw_type_size(pixels->type), count = pixel_count(pixels);
    unsigned char *top = bytes_of(pixels) + (is_big_endian(pixels) ? 0 : size - 1);
    for (int64_t i = 0; i < count; i++)
        top[i * size] ^= 0x80;
    const struct stored_type *row = row_of(pixels->type);
    pixels->type = pixels->type == row->type ? row->flipped : row->type;
}

/* An integer's bytes, as the array would hold it. */
static void encode(const cw_array *pixels, int64_t value, unsigned char bytes[8]) {
    const size_t size = cw_type_size(pixels->type);
    for (size_t i = 0; i < size; i++)
        bytes[is_big_endian(pixels) ? size - 1 - i : i] = (unsigned char)((uint64_t)value >> 8 * i);
}

cw_status pixels_to_physical(const cw_array *pixels, const cw_fits_storage *storage, double *out) {
    const cw_array doubles = cw_array_of(out, CW_FLOAT64, pixels->axes, pixels->shape);
    const int64_t count = pixel_count(pixels);
    if (storage->type == CW_INT64 && storage->zero != 0 && !storage_is_scaled(storage)) {
        /* Adding 2^63 in floating point would lose the small values. */
        for (int64_t i = 0; i < count; i++) {
            const uint64_t bits = ((const uint64_t *)bytes_of(pixels))[i];
            out[i] = (double)((pixels->byte_swapped ? __builtin_bswap64(bits) : bits) ^ 1ULL << 63);
        }
    } else {
        const cw_status status = cw_array_copy(pixels, &doubles);
        if (status != CW_OK)
            return status;
        for (int64_t i = 0; i < count; i++)
            out[i] = storage->zero + storage->scale * out[i];
    }
    if (storage->has_blank) {
        const size_t size = cw_type_size(pixels->type);
        const unsigned char *pixel = bytes_of(pixels);
        unsigned char blank[8] = {0};
        encode(pixels, storage->blank, blank);
        for (int64_t i = 0; i < count; i++, pixel += size)
            if (*pixel == *blank && memcmp(pixel, blank, size) == 0)
                out[i] = NAN;
    }
    return CW_OK;
}

void pixels_mark_missing(const cw_array *pixels, double value) {
    const int size = (int)cw_type_size(pixels->type);
    unsigned char bytes[2][8];
    for (int i = 0; i < 2; i++) {
        const double number = i ? NAN : value;
        encode(pixels,
               size == sizeof(float) ? (float_bits){(float)number}.bits
                                     : (int64_t)(double_bits){number}.bits,
               bytes[i]);
    }
    unsigned char *pixel = bytes_of(pixels);
    for (int64_t left = pixel_count(pixels); left > 0; left--, pixel += size)
        if (*pixel == *bytes[0] && memcmp(pixel, bytes[0], (size_t)size) == 0)
            memcpy(pixel, bytes[1], (size_t)size);
}

/* No early exit, so that the compiler vectorises it. */
#define RETURN_WHETHER_HELD(word)                                                                  \
    do {                                                                                           \
        word wanted, found = 0;                                                                    \
        memcpy(&wanted, bytes, sizeof wanted);                                                     \
        for (int64_t i = 0; i < count; i++)                                                        \
            found |= ((const word *)data)[i] == wanted;                                            \
        return found;                                                                              \
    } while (0)

bool pixels_hold(const cw_array *pixels, int64_t value) {
    const int64_t count = pixel_count(pixels);
    const void *data = bytes_of(pixels);
    unsigned char bytes[8] = {0};
    encode(pixels, value, bytes);
    switch (cw_type_size(pixels->type)) {
    case 1: RETURN_WHETHER_HELD(uint8_t);
    case 2: RETURN_WHETHER_HELD(uint16_t);
    case 4: RETURN_WHETHER_HELD(uint32_t);
    default: RETURN_WHETHER_HELD(uint64_t);
    }
}
