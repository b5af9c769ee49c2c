/* A table of pixels, as a FITS extension or as CSV, written a few rows at a time. */
#ifndef CUBEWARP_FITS_PIXEL_TABLE_H
#define CUBEWARP_FITS_PIXEL_TABLE_H

#include "io/output.h"
#include "io/tiling.h"

#include <cubewarp/world.h>

/* Set the first group of fields, and the rest to zero. */
typedef struct pixel_table {
    output *out;
    bool is_csv;
    const cw_fits_hdu *image;
    cw_type type;          /* of the values */
    const cw_world *world; /* or NULL */
    const char *history;   /* or NULL */

    int64_t rows, header_start;
    buffer bytes;
} pixel_table;

enum { ROWS_AT_ONCE = 2048 };

cw_status pixel_table_begin(pixel_table *t);
/* Up to ROWS_AT_ONCE pixels, by their indices counted from the start of a frame. The values are in
 * native order. */
cw_status pixel_table_append(pixel_table *t, int64_t first_frame, const int64_t *indices,
                             const void *values, int count);
cw_status pixel_table_end(pixel_table *t);
void pixel_table_free(pixel_table *t);

#endif
