/* Writes an image HDU, plain or tile-compressed, a group of frames at a time. */
#ifndef CUBEWARP_FITS_WRITER_H
#define CUBEWARP_FITS_WRITER_H

#include "encode.h"
#include "output.h"

typedef struct writer {
    output *out;
    int axes;
    int64_t shape[CW_MAX_AXES];
    int64_t frames;
    cw_fits_storage storage;
    coding coding;    /* its method is METHOD_NONE for a plain image */
    const char *note; /* why the compression is not what was asked for, or NULL */

    header cards;
    int64_t header_start, data_start, heap_start;
    int64_t frames_written, tiles_written;
    int64_t longest[2]; /* the longest array in each column of descriptors */
} writer;

/* Chooses how to write `image` in another storage. End with writer_free. */
writer writer_plan(output *out, const cw_fits_hdu *image, const cw_fits_storage *storage,
                   const cw_fits_options *options);
/* Starts the HDU with the cards of `h`, from which it removes those that describe the layout. */
cw_status writer_begin(writer *w, header *h);
/* The value of `byte_swapped` that frames must have. */
bool writer_takes_swapped(const writer *w);
/* Adds stored values, in order. For a compressed image, `tiles` is what encode_frames made. */
cw_status writer_append(writer *w, const cw_array *frames, const packet *tiles);
/* The same for a single image whose tiles are rows, each of which is given as a frame. */
cw_status writer_append_rows(writer *w, const cw_array *rows, const packet *tiles);
/* A cube of three axes may end with fewer frames than were planned. */
cw_status writer_end(writer *w);
void writer_free(writer *w);

/* BITPIX, NAXIS and NAXISn, after a prefix. */
void set_shape(header *h, const char *prefix, int bitpix, int axes, const int64_t *shape);
/* The cards that start a file or an extension, and those of a column, counted from 1. */
void set_primary(header *h, int bitpix, int axes, const int64_t *shape);
void set_extension(header *h, const char *kind, int bitpix, int axes, const int64_t *shape,
                   int64_t heap_size);
void set_column(header *h, int number, const char *name, const char *form);

#endif
