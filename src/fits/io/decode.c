/* cfitsio's codecs trust their input: they take sizes from it, and read on past its end. So sizes
 * are checked here first, and the input is followed by as much slack as they can overrun. */
#include "decode.h"

#include "cfitsio.h"
#include "rice.h"
#include "values.h"

#include <errno.h>
#include <libdeflate.h>
#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* HCOMPRESS never looks for the end, and takes under 3 bits a pixel for each of 64 bit planes. */
enum {
    WINDOW_SIZE = 1 << 16,
    SLACK = 256,
    HCOMPRESS_SLACK_A_PIXEL = 24,
    HCOMPRESS_SLACK = 1 << 14
};
_Static_assert((int)SLACK >= (int)RICE_SLACK, "Rice reads whole words");
enum { DITHER_COUNT = 10000, DITHERED_ZERO = -2147483646 };

/* A tile's numbers before they become pixels, in this machine's byte order. */
typedef struct numbers {
    const void *values;
    int width;
} numbers;

static cw_status damaged(void) {
    return FAIL(CW_ERROR_FILE, "its compressed bytes are damaged");
}

static cw_status look(const decoder *d, window *w, int64_t start, int64_t size, size_t slack,
                      unsigned char **bytes) {
    if (start < w->start || start + size > w->start + w->size ||
        (size_t)w->size + SLACK + slack > w->memory.capacity) {
        const int64_t ahead = d->hdu->end - start < WINDOW_SIZE ? d->hdu->end - start : WINDOW_SIZE;
        const int64_t wanted = size > ahead ? size : ahead;
        w->size = 0;
        TRY(buffer_reserve(&w->memory, (size_t)wanted + SLACK + slack));
        TRY(read_at(d->descriptor, start, (size_t)wanted, w->memory.bytes));
        memset(w->memory.bytes + wanted, 0xff, SLACK);
        w->start = start;
        w->size = wanted;
    }
    *bytes = w->memory.bytes + (start - w->start);
    return CW_OK;
}

/* ---- The codecs. Each writes to `out`, which has room for `count` numbers of 8 bytes, or of
 * the width that it is known to give. ---- */

/* The stream starts with a mark, the rows, the columns, a scale, a sum and three counts of bit
 * planes. The result is 32-bit. */
static cw_status from_hcompress(const tiling *t, unsigned char *in, int size, int width, int count,
                                void *out) {
    if (size < 25 || load_big(in + 2, 4) != (uint64_t)(count / width) ||
        load_big(in + 6, 4) != (uint64_t)width || in[22] > 64 || in[23] > 64 || in[24] > 64)
        return damaged();
    int rows, columns, scale, status = 0;
    errno = 0;
    cfitsio.fits_hdecompress64(in, t->smooths, out, &columns, &rows, &scale, &status);
    if (status)
        cfitsio.ffcmsg(); /* its stack of messages, which a host may be using too */
    if (status && errno == ENOMEM)
        return FAIL(CW_ERROR_MEMORY, "no memory to unpack it");
    return status ? damaged() : CW_OK;
}

/* The list is of 16-bit words, and gives its own length in one of two ways. */
static cw_status from_plio(decoder *d, const unsigned char *in, int size, int count, void *out) {
    const int words = size / 2;
    TRY(buffer_reserve(&d->bytes, (size_t)size + SLACK));
    short *list = (short *)d->bytes.bytes;
    memset(list + words, 0, SLACK);
    bytes_from_file(in, false, 2, words, list);
    const int length = list[2] > 0 ? list[2] : list[4] * 32768 + list[3];
    if (length <= 0 || length > words || (list[2] <= 0 && list[1] < 0))
        return damaged();
    return cfitsio.pl_l2pi(list, 1, out, count) == count ? CW_OK : damaged();
}

static cw_status gunzip(decoder *d, unsigned char **bytes, int *size, int count) {
    if (!d->inflater && !(d->inflater = libdeflate_alloc_decompressor()))
        return FAIL(CW_ERROR_MEMORY, "no memory to unpack it");
    size_t unpacked;
    TRY(buffer_reserve(&d->bytes, (size_t)count * 8));
    if (libdeflate_gzip_decompress(d->inflater, *bytes, (size_t)*size, d->bytes.bytes,
                                   (size_t)count * 8, &unpacked) != LIBDEFLATE_SUCCESS)
        return damaged();
    *bytes = d->bytes.bytes;
    *size = (int)unpacked;
    return CW_OK;
}

/* Numbers of `direct_width` bytes go straight to `pixels`. */
static cw_status unpack(decoder *d, tile_method method, unsigned char *in, int size, int width,
                        int count, int direct_width, void *pixels, numbers *result) {
    const tiling *t = d->hdu->tiling;
    if (method == METHOD_GZIP_1 || method == METHOD_GZIP_2)
        TRY(gunzip(d, &in, &size, count));
    const bool gives_ints = method == METHOD_HCOMPRESS || method == METHOD_PLIO;
    TRY(gives_ints ? load_cfitsio() : CW_OK);
    result->width = method == METHOD_RICE ? t->rice_width : gives_ints ? 4 : size / count;
    void *out = pixels;
    if (result->width != direct_width || method == METHOD_HCOMPRESS) {
        TRY(buffer_reserve(&d->numbers, (size_t)count * 8));
        out = d->numbers.bytes;
    }
    result->values = out;
    switch (method) {
    case METHOD_RICE:
        return rice_decode(in, size, t->rice_block, t->rice_width, count, out) ? CW_OK : damaged();
    case METHOD_HCOMPRESS: return from_hcompress(t, in, size, width, count, out);
    case METHOD_PLIO: return from_plio(d, in, size, count, out);
    default:
        if (size % count || result->width > 8 || __builtin_popcount(result->width) != 1)
            return damaged();
        bytes_from_file(in, method == METHOD_GZIP_2, result->width, count, out);
        return CW_OK;
    }
}

/* ---- From numbers to pixels ---- */

static float dithers[DITHER_COUNT];

/* The standard's sequence, from Park and Miller's generator. */
static void make_dithers(void) {
    int64_t state = 1;
    for (int i = 0; i < DITHER_COUNT; i++) {
        state = state * 16807 % INT32_MAX;
        dithers[i] = (float)((double)state / INT32_MAX);
    }
}

static double cell(const tile_column *column, const unsigned char *row, double fallback) {
    const uint64_t bits = load_big(row + column->offset, column->width);
    return !column->width        ? fallback
           : column->form == 'J' ? (double)(int32_t)bits
           : column->form == 'E' ? (float_bits){.bits = (uint32_t)bits}.value
                                 : (double_bits){.bits = bits}.value;
}

static void dequantize(const hdu_entry *hdu, int64_t tile, const unsigned char *row, numbers in,
                       int count, void *pixels) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_dithers);
    const tiling *t = hdu->tiling;
    const double scale = cell(&t->columns[COLUMN_SCALE], row, t->scale);
    const double zero = cell(&t->columns[COLUMN_ZERO], row, t->zero);
    const double blank = cell(&t->columns[COLUMN_BLANK], row, t->blank);
    int start = (int)((tile + t->seed + DITHER_COUNT - 1) % DITHER_COUNT);
    int next = (int)(dithers[start] * 500);
    for (int i = 0; i < count; i++) {
        const double number = (double)integer_at(in.values, in.width, i);
        double value = (t->dither ? number - dithers[next] + 0.5 : number) * scale + zero;
        value = number == blank ? NAN : t->dither == 2 && number == DITHERED_ZERO ? 0 : value;
        if (hdu->about.storage.type == CW_FLOAT32)
            ((float *)pixels)[i] = (float)value;
        else
            ((double *)pixels)[i] = value;
        if (++next == DITHER_COUNT) {
            start = (start + 1) % DITHER_COUNT;
            next = (int)(dithers[start] * 500);
        }
    }
}

/* Lossy HCOMPRESS can overshoot the type. */
static void resize_integers(numbers in, cw_type type, int count, void *pixels) {
    const int64_t lowest = (int64_t)type_lowest(type), highest = (int64_t)type_highest(type);
    const int width = (int)cw_type_size(type);
    for (int i = 0; i < count; i++) {
        const int64_t value = integer_at(in.values, in.width, i);
        set_integer_at(pixels, width, i,
                       value < lowest    ? lowest
                       : value > highest ? highest
                                         : value);
    }
}

/* The first column whose array is not empty, and where that lies in the heap. */
static cw_status locate(const tiling *t, const unsigned char *row, int *column, int64_t *start,
                        int *size) {
    for (*column = COLUMN_DATA; *column <= COLUMN_RAW; ++*column) {
        const tile_column *c = &t->columns[*column];
        const int half = c->width / 2;
        const uint64_t items = load_big(row + c->offset, half);
        const uint64_t offset = load_big(row + c->offset + half, half);
        if (items == 0)
            continue;
        if (items > (uint64_t)(INT_MAX / c->item_size) || offset > (uint64_t)t->heap_size ||
            items * c->item_size > t->heap_size - offset)
            return FAIL(CW_ERROR_FILE, "its place in the table is damaged");
        *start = t->heap_start + (int64_t)offset;
        *size = (int)items * c->item_size;
        return CW_OK;
    }
    return FAIL(CW_ERROR_FILE, "it is empty, so the table is damaged");
}

cw_status decode_tile(decoder *d, int64_t tile, int width, int count, void *pixels) {
    const tiling *t = d->hdu->tiling;
    const cw_type type = d->hdu->about.storage.type;
    unsigned char *row, *bytes;
    int column, size;
    int64_t start;
    TRY(look(d, &d->rows, d->hdu->data_start + tile * t->row_size, t->row_size, 0, &row));
    TRY(locate(t, row, &column, &start, &size));
    const size_t slack = t->method == METHOD_HCOMPRESS
                             ? (size_t)count * HCOMPRESS_SLACK_A_PIXEL + HCOMPRESS_SLACK
                             : 0;
    TRY(look(d, &d->heap, start, size, slack, &bytes));

    const tile_method method = column == COLUMN_DATA   ? t->method
                               : column == COLUMN_GZIP ? METHOD_GZIP_1
                                                       : METHOD_RAW;
    const bool is_quantized = t->is_quantized && column == COLUMN_DATA;
    numbers found;
    TRY(unpack(d, method, bytes, size, width, count, is_quantized ? 0 : (int)cw_type_size(type),
               pixels, &found));
    if (is_quantized)
        dequantize(d->hdu, tile, row, found, count, pixels);
    else if (found.values != pixels && type_is_integer(type))
        resize_integers(found, type, count, pixels);
    else if (found.values != pixels)
        return damaged();
    return CW_OK;
}

void decoder_free(decoder *d) {
    free(d->rows.memory.bytes);
    free(d->heap.memory.bytes);
    free(d->bytes.bytes);
    free(d->numbers.bytes);
    libdeflate_free_decompressor(d->inflater);
}
