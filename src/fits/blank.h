/* The choice of a BLANK for an integer output that needs one. */
#ifndef CUBEWARP_FITS_BLANK_H
#define CUBEWARP_FITS_BLANK_H

#include "job.h"

typedef struct blank_search {
    bool input_has_missing;
    bool found;
    int64_t blank; /* a stored value of the output that no valid input pixel converts to */
} blank_search;

/* `converts` says that `out` holds the input's physical values rather than its stored ones.
 * Of `options`, only the progress callback is used, to let it cancel. */
cw_status blank_find(reader *r, const cw_fits_storage *out, bool converts,
                     const cw_warp_options *options, blank_search *result);
/* Whether a valid pixel of an image of one frame converts to the blank of `out`. */
cw_status blank_is_held(reader *r, const cw_fits_storage *out, bool converts, bool *is_held);

#endif
