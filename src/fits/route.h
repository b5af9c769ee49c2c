/* How values get from the input's storage to the output's. Stored values are resampled as they
 * are unless the type changes. Then both sides are seen as physical values: by flipping the sign
 * bit where that is all that BZERO means, and otherwise through doubles. */
#ifndef CUBEWARP_FITS_ROUTE_H
#define CUBEWARP_FITS_ROUTE_H

#include "job.h"

typedef struct route {
    cw_fits_storage out;
    bool converts;
    bool through_doubles;
    bool rounds_later; /* conserved flux is floating, and takes a second step to become integers */
    cw_warp_options warp; /* with the fill and the blanks in the terms that cw_warp sees */
} route;

/* The first half of a route: the output's type and scaling. */
cw_status route_choose_storage(const image_job *job, route *way);
/* The second half: its blank and fill. This may read the whole image. With `more_follow`, frames
 * of other files will share the output, so an integer one gets a blank whether or not it needs it.
 */
cw_status route_choose_values(const image_job *job, reader *r, bool more_follow, route *way);
/* The whole route of an image into an output whose route is `first`. */
cw_status route_join(const image_job *job, reader *r, const route *first, route *way);

/* What one output frame takes in memory on its way. */
double route_frame_bytes(const image_job *job, const route *way);

/* Starts as zeros, and is kept from one group to the next. */
typedef struct route_memory {
    cw_array doubles, unrounded, out;
} route_memory;
void route_memory_free(route_memory *memory);

/* Resamples the stored values in `in`, which start at frame `first` and may be changed. `out`
 * becomes a view of the output's stored values in `memory`. */
cw_status route_warp(const image_job *job, const route *way, int64_t first, cw_array in,
                     bool byte_swapped, route_memory *memory, cw_array *out);

#endif
