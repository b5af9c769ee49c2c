/* Turns the bytes of one tile into pixels. One decoder serves one thread. */
#ifndef CUBEWARP_FITS_DECODE_H
#define CUBEWARP_FITS_DECODE_H

#include "tiling.h"

/* A stretch of the file in memory, since neighbouring tiles mostly lie side by side. */
typedef struct window {
    buffer memory;
    int64_t start, size;
} window;

/* Set the first two fields, and the rest to zero. */
typedef struct decoder {
    int descriptor;
    const hdu_entry *hdu;
    window rows, heap;
    buffer bytes, numbers;
    struct libdeflate_decompressor *inflater;
} decoder;

/* Writes the stored values of tile number `tile`, in this machine's byte order. It has `count`
 * pixels, in rows of `width`. */
cw_status decode_tile(decoder *d, int64_t tile, int width, int count, void *pixels);
void decoder_free(decoder *d);

#endif
