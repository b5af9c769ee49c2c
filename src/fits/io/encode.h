/* Compresses frames into tiles of whole rows, in memory and on several threads. */
#ifndef CUBEWARP_FITS_ENCODE_H
#define CUBEWARP_FITS_ENCODE_H

#include "tiling.h"

enum { QUANTIZED_BLANK = -2147483647 };

typedef struct coding {
    tile_method method;
    int64_t rows;    /* in a tile */
    double quantize; /* 0 for lossless */
} coding;

typedef struct coded_tile {
    int64_t size;
    bool is_spare; /* it could not be quantised, and belongs in COLUMN_GZIP */
    double scale, zero;
} coded_tile;

typedef struct packet_part {
    buffer memory;
    size_t size;
} packet_part;

/* The tiles of a group of frames. It starts as zeros, and keeps its memory for the next group. */
typedef struct packet {
    buffer tiles; /* of coded_tile */
    int64_t tile_count;
    packet_part *parts; /* one after the other, the bytes of all the tiles */
    int64_t part_count, part_capacity;
} packet;

/* `first` is the place in the image of the first of the frames, which this may change. */
cw_status encode_frames(const coding *how, const cw_array *frames, int64_t first, int threads,
                        packet *result);
void packet_free(packet *p);

#endif
