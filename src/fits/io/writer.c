#include "writer.h"

#include "rice.h"
#include "roles.h"
#include "values.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define LAYOUT_CARDS                                                                               \
    "SIMPLE XTENSION BITPIX NAXIS NAXIS# EXTEND PCOUNT GCOUNT BLOCKED TFIELDS TTYPE# TFORM# "      \
    "TUNIT# THEAP ZIMAGE ZSIMPLE ZTENSION ZEXTEND ZBLOCKED ZBITPIX ZNAXIS ZNAXIS# ZPCOUNT "        \
    "ZGCOUNT ZTILE# ZCMPTYPE ZNAME# ZVAL# ZMASKCMP ZQUANTIZ ZDITHER0 ZSCALE ZZERO ZBLANK "         \
    "CHECKSUM DATASUM ZHECKSUM ZDATASUM"

/* cfitsio, which most programs read with, takes no compressed image of more axes. */
enum { MAX_COMPRESSED_AXES = 6, HCOMPRESS_MIN_SIDE = 4, HCOMPRESS_ROWS = 16 };
enum { MAX_ROW_SIZE = 48, ROWS_AT_ONCE = 1024 };

/* ---- Planning ---- */

static void choose_compression(writer *w, const cw_fits_hdu *image,
                               const cw_fits_options *options) {
    coding *c = &w->coding;
    const bool is_floating = !type_is_integer(w->storage.type);
    if (options->compression == CW_FITS_COMPRESS_NONE || w->axes == 0)
        return;
    const hdu_role role = role_of(image);
    const bool quantizes = is_floating && options->quantize > 0;
    c->method = options->compression == CW_FITS_COMPRESS_RICE || quantizes
                    ? METHOD_RICE
                    : method_named(image->compression);
    if (c->method == METHOD_NONE || c->method == METHOD_RAW) {
        c->method = METHOD_NONE;
    } else if (w->storage.type == CW_INT64 || w->axes > MAX_COMPRESSED_AXES ||
               w->shape[0] > MAX_TILE_PIXELS / (2 * HCOMPRESS_ROWS)) {
        c->method = METHOD_NONE;
        w->note = "written uncompressed: tiles are not portable with 64-bit integers, 7 axes or "
                  "rows of millions";
    } else if (quantizes && role != ROLE_WEIGHT && role != ROLE_INVERSE_VARIANCE) {
        /* Dither would turn a weight of 0 into one of either sign. */
        c->quantize = options->quantize;
    } else if (is_floating) {
        c->method = METHOD_GZIP_2;
    } else if (c->method == METHOD_PLIO) {
        c->method = METHOD_RICE;
        w->note = "compressed with Rice, since PLIO cannot hold negative values";
    } else if (c->method == METHOD_HCOMPRESS &&
               (w->shape[0] < HCOMPRESS_MIN_SIDE || w->shape[1] < HCOMPRESS_MIN_SIDE)) {
        c->method = METHOD_RICE;
        w->note = "compressed with Rice, since it is too small for HCOMPRESS";
    }
}

/* A tile is one row. For HCOMPRESS it is several, and the last tile must have enough too. */
static int64_t rows_in_a_tile(const writer *w) {
    if (w->coding.method != METHOD_HCOMPRESS)
        return 1;
    int64_t rows = HCOMPRESS_ROWS;
    while (w->shape[1] % rows != 0 && w->shape[1] % rows < HCOMPRESS_MIN_SIDE)
        rows++;
    return rows < w->shape[1] ? rows : w->shape[1];
}

writer writer_plan(output *out, const cw_fits_hdu *image, const cw_fits_storage *storage,
                   const cw_fits_options *options) {
    writer w = {.out = out, .frames = image->frames, .storage = *storage};
    w.axes = image->kind == CW_FITS_CONSTANT ? 0 : image->axes;
    memcpy(w.shape, image->shape, (size_t)w.axes * sizeof *w.shape);
    choose_compression(&w, image, options);
    w.coding.rows = rows_in_a_tile(&w);
    return w;
}

bool writer_takes_swapped(const writer *w) {
    return w->coding.method == METHOD_NONE && FILE_ORDER_IS_SWAPPED;
}

/* ---- The table of tiles ---- */

static int64_t tiles_in(const writer *w, int64_t frames) {
    return ((w->shape[1] - 1) / w->coding.rows + 1) * frames;
}

/* Descriptors hold 32-bit numbers, unless the heap could outgrow them. */
static int descriptor_width(const writer *w) {
    const double pixels = (double)w->shape[0] * (double)w->shape[1] * (double)w->frames;
    const double bytes = pixels * (double)cw_type_size(w->storage.type);
    return bytes + 32 * (double)tiles_in(w, w->frames) > 0x1p30 ? 8 : 4;
}

static int row_size(const writer *w) {
    return w->coding.quantize > 0 ? 4 * descriptor_width(w) + 16 : 2 * descriptor_width(w);
}

static void fill_row(writer *w, const coded_tile *tile, int64_t offset, unsigned char *row) {
    const int width = descriptor_width(w), column = tile->is_spare;
    memset(row, 0, (size_t)row_size(w));
    store_big(row + 2 * width * column, width, (uint64_t)tile->size);
    store_big(row + 2 * width * column + width, width, (uint64_t)offset);
    w->longest[column] = tile->size > w->longest[column] ? tile->size : w->longest[column];
    if (w->coding.quantize > 0) {
        store_big(row + 4 * width, 8, (double_bits){tile->scale}.bits);
        store_big(row + 4 * width + 8, 8, (double_bits){tile->zero}.bits);
    }
}

static cw_status append_tiles(writer *w, const packet *p) {
    const coded_tile *tiles = (const coded_tile *)p->tiles.bytes;
    const int size = row_size(w);
    int64_t offset = w->out->size - w->heap_start;
    for (int64_t done = 0; done < p->tile_count;) {
        unsigned char rows[ROWS_AT_ONCE * MAX_ROW_SIZE];
        const int64_t place = w->data_start + (w->tiles_written + done) * size;
        size_t filled = 0;
        for (int i = 0; i < ROWS_AT_ONCE && done < p->tile_count; i++, filled += size) {
            fill_row(w, &tiles[done], offset, rows + filled);
            offset += tiles[done++].size;
        }
        TRY(output_write_at(w->out, place, rows, filled));
    }
    for (int64_t i = 0; i < p->part_count; i++)
        TRY(output_append(w->out, p->parts[i].memory.bytes, p->parts[i].size));
    w->tiles_written += p->tile_count;
    return CW_OK;
}

/* ---- The header. Setting its layout again changes values, and adds no card. ---- */

void set_shape(header *h, const char *prefix, int bitpix, int axes, const int64_t *shape) {
    header_set_integer(h, key("%sBITPIX", prefix).text, bitpix);
    header_set_integer(h, key("%sNAXIS", prefix).text, axes);
    for (int i = 0; i < axes; i++)
        header_set_integer(h, key("%sNAXIS%d", prefix, i + 1).text, shape[i]);
}

void set_primary(header *h, int bitpix, int axes, const int64_t *shape) {
    header_set_literal(h, "SIMPLE", "T");
    set_shape(h, "", bitpix, axes, shape);
    header_set_literal(h, "EXTEND", "T");
}

void set_extension(header *h, const char *kind, int bitpix, int axes, const int64_t *shape,
                   int64_t heap_size) {
    header_set_text(h, "XTENSION", kind);
    set_shape(h, "", bitpix, axes, shape);
    header_set_integer(h, "PCOUNT", heap_size);
    header_set_integer(h, "GCOUNT", 1);
}

void set_column(header *h, int number, const char *name, const char *form) {
    header_set_text(h, key("TTYPE%d", number).text, name);
    header_set_text(h, key("TFORM%d", number).text, form);
}

static void set_setting(header *h, int number, const char *name, int value) {
    header_set_text(h, key("ZNAME%d", number).text, name);
    header_set_integer(h, key("ZVAL%d", number).text, value);
}

static void set_tiled(writer *w, int64_t tiles, int64_t heap_size) {
    header *h = &w->cards;
    const coding *c = &w->coding;
    const bool quantizes = c->quantize > 0;
    set_extension(h, "BINTABLE", 8, 2, (int64_t[]){row_size(w), tiles}, heap_size);
    header_set_integer(h, "TFIELDS", quantizes ? 4 : 1);
    for (int i = COLUMN_DATA; i <= (quantizes ? COLUMN_GZIP : COLUMN_DATA); i++)
        set_column(h, i + 1, COLUMN_NAMES[i],
                   key("1%cB(%d)", descriptor_width(w) == 8 ? 'Q' : 'P', (int)w->longest[i]).text);
    for (int i = COLUMN_SCALE; i <= COLUMN_ZERO && quantizes; i++)
        set_column(h, 3 + i - COLUMN_SCALE, COLUMN_NAMES[i], "1D");
    header_set_literal(h, "ZIMAGE", "T");
    set_shape(h, "Z", storage_bitpix(&w->storage), w->axes, w->shape);
    for (int i = 0; i < w->axes; i++)
        header_set_integer(h, key("ZTILE%d", i + 1).text,
                           i == 0   ? w->shape[0]
                           : i == 1 ? c->rows
                                    : 1);
    header_set_text(h, "ZCMPTYPE", METHOD_NAMES[c->method]);
    if (c->method == METHOD_RICE) {
        set_setting(h, 1, "BLOCKSIZE", RICE_BLOCK);
        set_setting(h, 2, "BYTEPIX", quantizes ? 4 : (int)cw_type_size(w->storage.type));
    } else if (c->method == METHOD_HCOMPRESS) {
        set_setting(h, 1, "SCALE", 0);
        set_setting(h, 2, "SMOOTH", 0);
    }
    if (!type_is_integer(w->storage.type))
        header_set_text(h, "ZQUANTIZ", quantizes ? "SUBTRACTIVE_DITHER_1" : "NONE");
    if (quantizes) {
        header_set_integer(h, "ZDITHER0", 1);
        header_set_integer(h, "ZBLANK", QUANTIZED_BLANK);
    }
}

static void set_layout(writer *w, int64_t heap_size) {
    if (w->coding.method != METHOD_NONE)
        set_tiled(w, tiles_in(w, w->frames_written), heap_size);
    else if (w->header_start == 0)
        set_primary(&w->cards, storage_bitpix(&w->storage), w->axes, w->shape);
    else
        set_extension(&w->cards, "IMAGE", storage_bitpix(&w->storage), w->axes, w->shape, 0);
}

static cw_status write_empty_primary(output *out) {
    header h = {0};
    set_primary(&h, 8, 0, NULL);
    const cw_status status = output_header(out, &h);
    header_free(&h);
    return status;
}

/* ---- Writing ---- */

cw_status writer_begin(writer *w, header *h) {
    const bool is_tiled = w->coding.method != METHOD_NONE;
    const double pixels = (double)w->shape[0] * (double)w->shape[1] * (double)w->frames;
    if (pixels > 0x1p56)
        return FAIL(CW_ERROR_ARGUMENT, "an output of %.3g pixels is too large for any disk",
                    pixels);
    if (is_tiled && w->out->size == 0)
        TRY(write_empty_primary(w->out));
    w->header_start = w->out->size;
    set_layout(w, 0);
    /* A compressed image is a table, whose NAXIS of 2 would be taken to limit the world axes. */
    if (is_tiled && w->axes > 2 && header_find(h, "CTYPE3 CRPIX3") && !header_find(h, "WCSAXES"))
        header_set_integer(&w->cards, "WCSAXES", w->axes);
    header_remove(h, LAYOUT_CARDS);
    for (int i = 0; i < h->count; i++)
        header_append_legal(&w->cards, &h->cards[i]);
    w->cards.out_of_memory |= h->out_of_memory;
    TRY(output_header(w->out, &w->cards));
    w->data_start = w->out->size;
    w->heap_start = w->out->size += is_tiled ? tiles_in(w, w->frames) * row_size(w) : 0;
    return CW_OK;
}

static cw_status append(writer *w, const cw_array *frames, const packet *tiles) {
    return w->coding.method != METHOD_NONE
               ? append_tiles(w, tiles)
               : output_append(w->out, frames->data,
                               (size_t)(frames->shape[2] * frames->stride[2]));
}

cw_status writer_append_rows(writer *w, const cw_array *rows, const packet *tiles) {
    w->frames_written = 1;
    return append(w, rows, tiles);
}

cw_status writer_append(writer *w, const cw_array *frames, const packet *tiles) {
    TRY(append(w, frames, tiles));
    w->frames_written += frames->shape[2];
    return CW_OK;
}

/* Moves the heap down over the rows of the frames that never came. */
static cw_status close_gap(writer *w, int64_t heap_size) {
    output *out = w->out;
    out->size = w->data_start + tiles_in(w, w->frames_written) * row_size(w);
    TRY(output_copy(out, out->descriptor, w->heap_start, heap_size));
    if (ftruncate(out->descriptor, out->size) != 0)
        return FAIL(CW_ERROR_FILE, "cannot write %s: %s", out->path, strerror(errno));
    return CW_OK;
}

cw_status writer_end(writer *w) {
    const int64_t heap_size = w->out->size - w->heap_start;
    if (w->axes == 3)
        w->shape[2] = w->frames_written;
    if (w->coding.method != METHOD_NONE && w->frames_written < w->frames)
        TRY(close_gap(w, heap_size));
    TRY(output_pad(w->out, 0));
    set_layout(w, heap_size);
    output at_header = *w->out;
    at_header.size = w->header_start;
    return output_header(&at_header, &w->cards);
}

void writer_free(writer *w) {
    header_free(&w->cards);
}
