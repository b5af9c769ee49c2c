/* An open FITS file. Once open it does not change, so any number of threads may read it. */
#ifndef CUBEWARP_FITS_INPUT_H
#define CUBEWARP_FITS_INPUT_H

#include "core/error.h"
#include "fits/cards/header.h"

#include <cubewarp/fits.h>

enum { BLOCK_SIZE = 2880 };

typedef struct hdu_entry {
    cw_fits_hdu about;              /* owns its header */
    int64_t start, data_start, end; /* in the file; the end is after the padding */
    int64_t data_size;
    struct tiling *tiling; /* NULL unless it is a tile-compressed image */
} hdu_entry;

struct cw_fits {
    int descriptor; /* for a gzipped file, of a nameless unpacked copy */
    int count;
    hdu_entry *hdus;
};

/* Reads all of `size` bytes, or fails. */
cw_status read_at(int descriptor, int64_t offset, size_t size, void *bytes);

#endif
