/* The layout of a tile-compressed image: a binary table with one row a tile, whose bytes lie in
 * the table's heap. FITS Standard 4.0, section 10. */
#ifndef CUBEWARP_FITS_TILING_H
#define CUBEWARP_FITS_TILING_H

#include "bytes.h"
#include "input.h"

typedef enum tile_method {
    METHOD_NONE,
    METHOD_RICE,
    METHOD_GZIP_1,
    METHOD_GZIP_2,
    METHOD_HCOMPRESS,
    METHOD_PLIO,
    METHOD_RAW,
    METHOD_COUNT
} tile_method;

/* By ZCMPTYPE. An unknown name gives METHOD_NONE. */
tile_method method_named(const char *name);
extern const char *const METHOD_NAMES[METHOD_COUNT];

/* Floating tiles that could not be quantised are in the second or third column. */
enum {
    COLUMN_DATA,
    COLUMN_GZIP,
    COLUMN_RAW,
    COLUMN_SCALE,
    COLUMN_ZERO,
    COLUMN_BLANK,
    COLUMN_COUNT
};
extern const char *const COLUMN_NAMES[COLUMN_COUNT];

typedef struct tile_column {
    int64_t offset; /* in the row */
    int width;      /* in bytes; 0 for a column that is absent */
    char form;      /* the letter of TFORM */
    int item_size;  /* of the array that a descriptor points to */
} tile_column;

/* The codecs count a tile's pixels and bytes in an int. */
enum { MAX_TILE_PIXELS = 1 << 27 };

typedef struct tiling {
    tile_method method;
    int64_t tile[CW_MAX_AXES], across[CW_MAX_AXES]; /* a tile's size, and tiles on each axis */
    int64_t row_size, heap_start, heap_size;
    tile_column columns[COLUMN_COUNT];
    int rice_block, rice_width, smooths;
    /* For floating images held as integers. Columns outrank the three values. */
    bool is_quantized;
    int dither; /* 0, or the number of SUBTRACTIVE_DITHER_n */
    int64_t seed;
    double scale, zero, blank;
} tiling;

/* Checks the table against the image that `hdu` describes. The caller frees the result, also
 * after a failure. */
cw_status tiling_read(const header *h, const hdu_entry *hdu, tiling **result);

/* Memory that is used again and again, and only grows. */
typedef struct buffer {
    unsigned char *bytes;
    size_t capacity;
} buffer;
cw_status buffer_reserve(buffer *b, size_t size);

#endif
