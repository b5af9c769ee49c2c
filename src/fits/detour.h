/* Moves that go by way of world coordinates: onto another grid, or through a distortion that the
 * output's header cannot carry. */
#ifndef CUBEWARP_FITS_DETOUR_H
#define CUBEWARP_FITS_DETOUR_H

#include "io/input.h"
#include "io/roles.h"

#include <cubewarp/world.h>

/* Starts as zeros, which is no detour. */
typedef struct detour {
    cw_world *world;        /* the image's */
    cw_world *straight;     /* the same without its obstacle */
    char *header;           /* the image's own, without it */
    const char *source;     /* the header that has it */
    cw_placement placement; /* of the frames, if they all move alike */
} detour;

/* Where the image's leader has an obstacle, takes that out of `image` for the planner to see. */
cw_status detour_start(detour *d, const cw_fits *file, cw_fits_hdu *image);
/* Follows the planner's answer. For a grid, it fills in the size and the matrix. */
cw_status detour_onto_grid(detour *d, const cw_fits *file, const cw_fits_hdu *image,
                           cw_fits_geometry *g);
cw_status detour_straighten(detour *d, const cw_fits_geometry *g);
/* Where one frame goes, with or without a detour. End with detour_release. */
cw_status detour_place(const detour *d, const cw_fits_geometry *g, int64_t frame, cw_placement *p);
void detour_release(const detour *d, const cw_placement *p);
/* `in` starts at frame `first`. */
cw_status detour_warp(const detour *d, const cw_fits_geometry *g, int64_t first, const cw_array *in,
                      const cw_array *out, const cw_warp_options *options);
void detour_free(detour *d);

#endif
