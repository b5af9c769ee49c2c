/* A file that appears under its name whole or not at all. */
#ifndef CUBEWARP_FITS_OUTPUT_H
#define CUBEWARP_FITS_OUTPUT_H

#include "input.h"

typedef struct output {
    int descriptor;
    int64_t size; /* where the next addition goes */
    const char *path;
    bool overwrite;
    char *hidden; /* its name while it has one other than `path`, else NULL */
} output;

/* Whatever this returns, end with output_close. */
cw_status output_create(output *out, const char *path, bool overwrite);
/* A file in the temporary folder that never has a name. Its descriptor is all there is to close. */
cw_status output_create_scratch(output *out);

cw_status output_write_at(const output *out, int64_t offset, const void *bytes, size_t size);
cw_status output_append(output *out, const void *bytes, size_t size);
/* Appends bytes of a file, which may be this one if they lie at or beyond `size`. */
cw_status output_copy(output *out, int descriptor, int64_t start, int64_t size);
/* Fills the last block with a byte. */
cw_status output_pad(output *out, char byte);
/* Appends the cards and END. */
cw_status output_header(output *out, const header *h);

/* Gives the file its name, gzipped if that ends in ".gz". The progress callback may cancel that. */
cw_status output_commit(output *out, const cw_warp_options *options);
/* Removes all trace of a file that was not committed. */
void output_close(output *out);

#endif
