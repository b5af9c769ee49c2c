#include "frame_table.h"

#include "io/writer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const NUMBER_NAMES[] = {"EXPTIME", "WAVELNTH", "CRPIX1", "CRPIX2", "CRVAL1",
                                           "CRVAL2",  "CD1_1",    "CD1_2",  "CD2_1",  "CD2_2"};
enum { NUMBER_COUNT = sizeof NUMBER_NAMES / sizeof *NUMBER_NAMES };

frame_record frame_record_of(const char *file, header *h) {
    frame_record record = {.file = file,
                           .exposure = header_number(h, "EXPTIME", NAN),
                           .wavelength = header_number(h, "WAVELNTH", NAN),
                           .plane = wcs_plane(h)};
    header_text(h, header_find(h, "DATE-OBS") ? "DATE-OBS" : "DATE_OBS", record.date);
    return record;
}

bool frames_share_a_grid(const frame_record *a, const frame_record *b, const int64_t size[2]) {
    const plane *p = &a->plane, *q = &b->plane;
    for (int corner = 0; corner < 4; corner++)
        for (int i = 0; i < 2; i++) {
            double gap = p->crval[i] - q->crval[i];
            for (int j = 0; j < 2; j++) {
                const double at = corner >> j & 1 ? (double)size[j] : 1;
                gap += p->cd[i][j] * (at - p->crpix[j]) - q->cd[i][j] * (at - q->crpix[j]);
            }
            if (fabs(gap) > 0.01 * hypot(p->cd[i][0], p->cd[i][1]))
                return false;
        }
    return true;
}

/* Writes text as FITS allows it, if `to` is not NULL, and returns its length. */
static size_t escape(const char *text, unsigned char *to) {
    size_t length = 0;
    for (; *text; text++) {
        const keyword piece = printable(*text);
        for (const char *c = piece.text; *c; c++, length++)
            if (to)
                to[length] = (unsigned char)*c;
    }
    return length;
}

static cw_status write_header(output *out, const size_t widths[2], size_t row_size, int64_t rows) {
    header h = {0};
    set_extension(&h, "BINTABLE", 8, 2, (int64_t[]){(int64_t)row_size, rows}, 0);
    header_set_integer(&h, "TFIELDS", 2 + NUMBER_COUNT);
    set_column(&h, 1, "FILE", key("%zuA", widths[0]).text);
    set_column(&h, 2, "DATE_OBS", key("%zuA", widths[1]).text);
    for (int i = 0; i < NUMBER_COUNT; i++)
        set_column(&h, 3 + i, NUMBER_NAMES[i], "1D");
    header_set_text(&h, "EXTNAME", "FRAMES");
    const cw_status status = output_header(out, &h);
    header_free(&h);
    return status;
}

static void fill_row(const frame_record *r, const size_t widths[2], unsigned char *row) {
    const plane *p = &r->plane;
    const double numbers[NUMBER_COUNT] = {r->exposure, r->wavelength, p->crpix[0], p->crpix[1],
                                          p->crval[0], p->crval[1],   p->cd[0][0], p->cd[0][1],
                                          p->cd[1][0], p->cd[1][1]};
    memset(row, 0, widths[0] + widths[1]);
    escape(r->file, row);
    escape(r->date, row + widths[0]);
    for (int i = 0; i < NUMBER_COUNT; i++)
        store_big(row + widths[0] + widths[1] + 8 * i, 8, (double_bits){numbers[i]}.bits);
}

cw_status frame_table_write(output *out, const frame_record *records, int64_t count) {
    size_t widths[2] = {1, 1};
    int64_t rows = 0;
    for (const frame_record *r = records; r < records + count; r++) {
        for (int i = 0; i < 2 && r->file; i++) {
            const size_t length = escape(i ? r->date : r->file, NULL);
            widths[i] = length > widths[i] ? length : widths[i];
        }
        rows += r->file != NULL;
    }
    const size_t row_size = widths[0] + widths[1] + 8 * NUMBER_COUNT;
    buffer row = {0};
    TRY(write_header(out, widths, row_size, rows));
    cw_status status = buffer_reserve(&row, row_size);
    for (const frame_record *r = records; r < records + count && status == CW_OK; r++)
        if (r->file) {
            fill_row(r, widths, row.bytes);
            status = output_append(out, row.bytes, row_size);
        }
    free(row.bytes);
    return status == CW_OK ? output_pad(out, 0) : status;
}
