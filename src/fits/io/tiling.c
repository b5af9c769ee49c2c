#include "tiling.h"

#include "values.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const METHOD_NAMES[METHOD_COUNT] = {
    "", "RICE_1", "GZIP_1", "GZIP_2", "HCOMPRESS_1", "PLIO_1", "NOCOMPRESS"};
const char *const COLUMN_NAMES[COLUMN_COUNT] = {
    "COMPRESSED_DATA", "GZIP_COMPRESSED_DATA", "UNCOMPRESSED_DATA", "ZSCALE", "ZZERO", "ZBLANK"};

/* Deflate packs at most 1032 bytes into one, and Rice fewer. */
enum { MAX_PIXELS_A_BYTE = 1032, MAX_FIELDS = 999 };

tile_method method_named(const char *name) {
    for (int method = METHOD_RICE; method < METHOD_COUNT; method++)
        if (matches(name, METHOD_NAMES[method]))
            return (tile_method)method;
    return matches(name, "RICE_ONE") ? METHOD_RICE : METHOD_NONE;
}

cw_status buffer_reserve(buffer *b, size_t size) {
    if (size <= b->capacity)
        return CW_OK;
    const size_t capacity = size > 2 * b->capacity ? size : 2 * b->capacity;
    unsigned char *bytes = realloc(b->bytes, capacity);
    if (!bytes)
        return FAIL(CW_ERROR_MEMORY, "no memory for a buffer of %zu bytes", size);
    *b = (buffer){bytes, capacity};
    return CW_OK;
}

/* Bytes in an element of a table's column; 0 for an unknown letter. */
static int form_size(char letter) {
    static const char letters[] = "LBAIJEKDCPMQ";
    static const int sizes[] = {1, 1, 1, 2, 4, 4, 8, 8, 8, 8, 16, 16, 0};
    return sizes[strchrnul(letters, letter) - letters];
}

static cw_status read_columns(const header *h, tiling *t) {
    int64_t fields, offset = 0;
    TRY(header_whole(h, "TFIELDS", 1, MAX_FIELDS, &fields));
    for (int field = 1; field <= fields; field++) {
        char text[CARD_SIZE], *letter;
        header_text(h, key("TFORM%d", field).text, text);
        const long given = strtol(text, &letter, 10), repeat = letter == text ? 1 : given;
        const int size = form_size(*letter);
        bool is_sound = size && repeat >= 0 && repeat <= (t->row_size - offset) / size;
        for (int i = 0; i < COLUMN_COUNT && is_sound; i++) {
            if (!header_is(h, key("TTYPE%d", field).text, COLUMN_NAMES[i]))
                continue;
            t->columns[i] = (tile_column){offset, size, *letter, form_size(letter[1])};
            is_sound =
                repeat == 1 && (i <= COLUMN_RAW ? strchr("PQ", *letter) && t->columns[i].item_size
                                                : strchr("JED", *letter) != NULL);
        }
        if (!is_sound)
            return FAIL(CW_ERROR_FILE, "damaged: TFORM%d is '%s'", field, text);
        offset += repeat * size;
    }
    return t->columns[COLUMN_DATA].width
               ? CW_OK
               : FAIL(CW_ERROR_FILE, "damaged: no COMPRESSED_DATA column");
}

static cw_status read_tiles(const header *h, const hdu_entry *hdu, tiling *t) {
    const cw_fits_hdu *image = &hdu->about;
    int64_t rows, tiles = 1, tile_pixels = 1, pixels = 1;
    TRY(header_whole(h, "NAXIS", 2, 2, &rows));
    TRY(header_whole(h, "NAXIS1", 1, INT_MAX, &t->row_size));
    TRY(header_whole(h, "NAXIS2", 1, INT64_MAX, &rows));
    for (int i = 0; i < CW_MAX_AXES; i++) {
        const int64_t length = i < image->axes ? image->shape[i] : 1;
        const keyword name = key("ZTILE%d", i + 1);
        t->tile[i] = i == 0 ? length : 1;
        if (i < image->axes && header_find(h, name.text))
            TRY(header_whole(h, name.text, 1, INT64_MAX, &t->tile[i]));
        t->tile[i] = t->tile[i] < length ? t->tile[i] : length;
        t->across[i] = (length - 1) / t->tile[i] + 1;
        tiles *= t->across[i];
        tile_pixels *= t->tile[i];
        pixels *= length;
    }
    if (tiles != rows)
        return FAIL(CW_ERROR_FILE, "damaged: the image needs %lld tiles, and the table has %lld",
                    (long long)tiles, (long long)rows);
    const bool has_limit = t->method != METHOD_HCOMPRESS && t->method != METHOD_PLIO;
    if (has_limit && pixels / MAX_PIXELS_A_BYTE > hdu->data_size)
        return FAIL(CW_ERROR_FILE, "damaged: %lld bytes cannot hold %lld pixels",
                    (long long)hdu->data_size, (long long)pixels);
    if (tile_pixels > MAX_TILE_PIXELS)
        return FAIL(CW_ERROR_FILE, "tiles of over %d pixels cannot be read", MAX_TILE_PIXELS);

    int64_t heap = rows * t->row_size;
    if (header_find(h, "THEAP"))
        TRY(header_whole(h, "THEAP", heap, hdu->data_size, &heap));
    t->heap_start = hdu->data_start + heap;
    t->heap_size = hdu->data_size - heap;
    return CW_OK;
}

/* A codec's setting: ZVALn, where ZNAMEn names it or, in old files, n is its usual place. */
static double setting(const header *h, const char *name, int usual, double fallback) {
    for (int n = 1; n <= 9; n++)
        if (header_is(h, key("ZNAME%d", n).text, name) ||
            (n == usual && !header_find(h, key("ZNAME%d", n).text)))
            return header_number(h, key("ZVAL%d", n).text, fallback);
    return fallback;
}

static cw_status read_settings(const header *h, const cw_fits_hdu *image, tiling *t) {
    const double block = setting(h, "BLOCKSIZE", 1, 32), width = setting(h, "BYTEPIX", 2, 4);
    if (t->method == METHOD_RICE) {
        if (width == 8)
            return FAIL(CW_ERROR_FILE, "Rice tiles of 64-bit integers cannot be read");
        if ((block != 16 && block != 32) || (width != 1 && width != 2 && width != 4))
            return FAIL(CW_ERROR_FILE, "damaged: Rice with BLOCKSIZE %g and BYTEPIX %g", block,
                        width);
        t->rice_block = (int)block;
        t->rice_width = (int)width;
    }
    t->smooths = setting(h, "SMOOTH", 2, 0) != 0;
    t->scale = header_number(h, "ZSCALE", 1);
    t->zero = header_number(h, "ZZERO", 0);
    t->blank = header_number(h, "ZBLANK", header_number(h, "BLANK", NAN));
    t->dither = header_is(h, "ZQUANTIZ", "SUBTRACTIVE_DITHER_1") +
                2 * header_is(h, "ZQUANTIZ", "SUBTRACTIVE_DITHER_2");
    t->seed = 1;
    if (t->dither && header_find(h, "ZDITHER0"))
        TRY(header_whole(h, "ZDITHER0", 0, INT_MAX, &t->seed));

    const bool is_scaled = t->columns[COLUMN_SCALE].width || t->scale != 1 || t->zero != 0;
    const bool holds_bytes =
        t->method == METHOD_GZIP_1 || t->method == METHOD_GZIP_2 || t->method == METHOD_RAW;
    if (type_is_integer(image->storage.type) && (is_scaled || t->columns[COLUMN_BLANK].width))
        return FAIL(CW_ERROR_FILE, "integer tiles with their own ZSCALE or ZBLANK cannot be read");
    t->is_quantized = !type_is_integer(image->storage.type) &&
                      (!holds_bytes || (is_scaled && !header_is(h, "ZQUANTIZ", "NONE")));
    return CW_OK;
}

cw_status tiling_read(const header *h, const hdu_entry *hdu, tiling **result) {
    tiling *t = *result = calloc(1, sizeof *t);
    if (!t)
        return FAIL(CW_ERROR_MEMORY, "no memory for the list of HDUs");
    t->method = method_named(hdu->about.compression);
    if (t->method == METHOD_NONE)
        return FAIL(CW_ERROR_FILE, "unknown compression '%s'", hdu->about.compression);
    if (header_find(h, "ZMASKCMP"))
        return FAIL(CW_ERROR_FILE, "tiles with a mask of missing pixels (ZMASKCMP) cannot be read");
    TRY(read_tiles(h, hdu, t));
    TRY(read_columns(h, t));
    return read_settings(h, &hdu->about, t);
}
