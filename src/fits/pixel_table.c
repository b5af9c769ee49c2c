#include "pixel_table.h"

#include "io/values.h"
#include "io/writer.h"
#include "world/world.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CELL_BYTES = 32 };

static int column_count(const pixel_table *t) {
    return t->image->axes + (t->world ? 3 : 1);
}

/* The pixel's coordinates come first, then its value, then its longitude and latitude. */
static keyword column_name(const pixel_table *t, int column) {
    const int axes = t->image->axes;
    if (column < axes)
        return column < 3 ? key("%c", 'X' + column) : key("AXIS%d", column + 1);
    return key("%s", column == axes ? "VALUE" : cw_world_axis(t->world, column - axes - 1));
}

static void describe_values(const pixel_table *t, const cw_fits_storage *storage, header *h) {
    static const char *const forms[] = {
        [CW_UINT8] = "1B", [CW_INT16] = "1I",   [CW_INT32] = "1J",
        [CW_INT64] = "1K", [CW_FLOAT32] = "1E", [CW_FLOAT64] = "1D"};
    const int number = t->image->axes + 1;
    card room[MOST_PICKED];
    char text[CARD_SIZE];
    const header source = header_pick(t->image->header, "BUNIT", room);
    set_column(h, number, column_name(t, number - 1).text, forms[storage->type]);
    if (storage->zero != 0)
        header_set_integer(h, key("TZERO%d", number).text, storage->zero);
    header_text(&source, "BUNIT", text);
    if (*text)
        header_set_text(h, key("TUNIT%d", number).text, text);
}

static cw_status write_table_header(const pixel_table *t) {
    const int axes = t->image->axes, columns = column_count(t);
    cw_fits_storage storage;
    TRY(storage_for_type(t->type, &storage));
    header h = {0};
    const int64_t row_size = 8 * (columns - 1) + (int64_t)cw_type_size(t->type);
    set_extension(&h, "BINTABLE", 8, 2, (int64_t[]){row_size, t->rows}, 0);
    header_set_integer(&h, "TFIELDS", columns);
    for (int i = 0; i < axes; i++)
        set_column(&h, i + 1, column_name(t, i).text, "1K");
    describe_values(t, &storage, &h);
    for (int i = axes + 1; i < columns; i++) {
        set_column(&h, i + 1, column_name(t, i).text, "1D");
        header_set_text(&h, key("TUNIT%d", i + 1).text, "deg");
    }
    if (t->world)
        header_copy(&h, &t->world->cards, "RADESYS EQUINOX");
    header_set_text(&h, "EXTNAME", "PIXELS");
    if (t->history)
        header_add_history(&h, t->history);
    header_add_history(&h, "Pixel coordinates are counted from 0.");
    const cw_status status = output_header(t->out, &h);
    header_free(&h);
    return status;
}

cw_status pixel_table_begin(pixel_table *t) {
    TRY(buffer_reserve(&t->bytes, (size_t)ROWS_AT_ONCE * CELL_BYTES * (size_t)column_count(t)));
    if (t->is_csv) {
        char *line = (char *)t->bytes.bytes, *end = line;
        for (int i = 0; i < column_count(t); i++)
            end += sprintf(end, "%s,", column_name(t, i).text);
        end[-1] = '\n';
        return output_append(t->out, line, (size_t)(end - line));
    }
    header h = {0};
    set_primary(&h, 8, 0, NULL);
    const cw_status status = output_header(t->out, &h);
    header_free(&h);
    t->header_start = t->out->size;
    return status == CW_OK ? write_table_header(t) : status;
}

/* ---- Rows ---- */

/* Each puts one number at `to`, and returns the end. `bits` holds a value of `type`, which has
 * `size` bytes. This one may write up to 8. */
static inline unsigned char *put_binary(unsigned char *to, cw_type type, int size, uint64_t bits) {
    const bool flips =
        type == CW_INT8 || type == CW_UINT16 || type == CW_UINT32 || type == CW_UINT64;
    const uint64_t top = (bits << (64 - 8 * size)) ^ (uint64_t)flips << 63;
    const uint64_t stored = FILE_ORDER_IS_SWAPPED ? __builtin_bswap64(top) : top;
    memcpy(to, &stored, sizeof stored);
    return to + size;
}

static unsigned char *put_text(unsigned char *to, cw_type type, int size, uint64_t bits) {
    const int unused = 64 - 8 * size;
    char *text = (char *)to;
    if (type_is_integer(type) && type_lowest(type) < 0)
        return to + sprintf(text, "%" PRId64 ",", (int64_t)(bits << unused) >> unused);
    if (type_is_integer(type))
        return to + sprintf(text, "%" PRIu64 ",", bits);
    const double value =
        unused ? (float_bits){.bits = (uint32_t)bits}.value : (double_bits){.bits = bits}.value;
    return to + sprintf(text, "%.*g,", unused ? 9 : 17, isnan(value) ? NAN : value);
}

static inline unsigned char *put(bool is_csv, unsigned char *to, cw_type type, int size,
                                 uint64_t bits) {
    return is_csv ? put_text(to, type, size, bits) : put_binary(to, type, size, bits);
}

/* Some pixels: their columns and rows, their frames, and their places in the world. */
typedef struct located {
    int64_t x[ROWS_AT_ONCE], y[ROWS_AT_ONCE], frame[ROWS_AT_ONCE];
    double place[ROWS_AT_ONCE][2];
} located;

static cw_status locate(const pixel_table *t, int64_t first_frame, const int64_t *indices,
                        int count, located *to) {
    const int64_t width = t->image->shape[0], height = t->image->shape[1];
    for (int64_t i = 0, row = 0, frame = 0; i < count; i++) { /* the indices rise */
        if (indices[i] >= (row + 1) * width) {
            row = indices[i] / width;
            frame = row / height;
        }
        to->x[i] = indices[i] - row * width;
        to->y[i] = row - frame * height;
        to->frame[i] = first_frame + frame;
    }
    if (!t->world)
        return CW_OK;
    for (int i = 0; i < count; i++) {
        to->place[i][0] = (double)to->x[i];
        to->place[i][1] = (double)to->y[i];
    }
    return cw_world_from_pixels(t->world, count, to->place[0]);
}

/* Returns the end of their bytes. `is_csv` is a constant. */
static inline __attribute__((always_inline)) unsigned char *
put_rows(bool is_csv, const pixel_table *t, const located *at, const void *values, int count) {
    const cw_type type = t->type;
    const int axes = t->image->axes, size = (int)cw_type_size(type), places = t->world ? 2 : 0;
    const int64_t *shape = t->image->shape;
    int64_t outer[CW_MAX_AXES] = {0};
    unsigned char *end = t->bytes.bytes;
    for (int i = 0; i < count; i++) {
        if (!i || at->frame[i] != at->frame[i - 1])
            for (int64_t axis = 2, rest = at->frame[i]; axis < axes; rest /= shape[axis++])
                outer[axis] = rest % shape[axis];
        end = put(is_csv, end, CW_INT64, 8, (uint64_t)at->x[i]);
        end = put(is_csv, end, CW_INT64, 8, (uint64_t)at->y[i]);
        for (int axis = 2; axis < axes; axis++)
            end = put(is_csv, end, CW_INT64, 8, (uint64_t)outer[axis]);
        const uint64_t bits = (uint64_t)integer_at(values, size, i) & UINT64_MAX >> (64 - 8 * size);
        end = put(is_csv, end, type, size, bits);
        for (int k = 0; k < places; k++)
            end = put(is_csv, end, CW_FLOAT64, 8, (double_bits){at->place[i][k]}.bits);
        if (is_csv)
            end[-1] = '\n';
    }
    return end;
}

cw_status pixel_table_append(pixel_table *t, int64_t first_frame, const int64_t *indices,
                             const void *values, int count) {
    located at;
    TRY(locate(t, first_frame, indices, count, &at));
    const locale_t own = use_c_locale();
    const unsigned char *end =
        t->is_csv ? put_rows(true, t, &at, values, count) : put_rows(false, t, &at, values, count);
    uselocale(own);
    t->rows += count;
    return output_append(t->out, t->bytes.bytes, (size_t)(end - t->bytes.bytes));
}

cw_status pixel_table_end(pixel_table *t) {
    if (t->is_csv)
        return CW_OK;
    TRY(output_pad(t->out, 0));
    const int64_t size = t->out->size;
    t->out->size = t->header_start; /* the header again, now with the number of rows */
    const cw_status status = write_table_header(t);
    t->out->size = size;
    return status;
}

void pixel_table_free(pixel_table *t) {
    free(t->bytes.bytes);
}
