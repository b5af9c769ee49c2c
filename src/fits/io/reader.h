/* Reads an image a group of frames at a time, on several threads. */
#ifndef CUBEWARP_FITS_READER_H
#define CUBEWARP_FITS_READER_H

#include "input.h"

/* Starts as zeros. It keeps its memory from one image to the next. */
typedef struct reader {
    const cw_fits *file;
    const cw_fits_hdu *image;
    int64_t group; /* frames read at once */
    int threads;
    double marker; /* the stored value that stands for NaN in a floating image, or NaN */
    cw_array memory;
    int64_t held; /* the first frame in memory, or -1 */
} reader;

/* A view of the stored values of the group that starts at `first`, valid until the next call.
 * Asking for the same group again costs nothing. */
cw_status reader_frames(reader *r, int64_t first, cw_array *frames);
void reader_close(reader *r);

/* Fills a packed array with the stored values of the first frame from pixel `first` on. Those of a
 * plain image stay in the file's byte order. */
cw_status read_window(const cw_fits *file, int index, const int64_t first[2],
                      const cw_array *patch);

#endif
