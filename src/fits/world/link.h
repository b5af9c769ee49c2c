/* From the world coordinates of one grid to those of another. */
#ifndef CUBEWARP_FITS_LINK_H
#define CUBEWARP_FITS_LINK_H

#include "solar.h"

typedef struct world_link {
    const cw_world *worlds[2];
    enum { LINK_SAME, LINK_SKY, LINK_SUN } kind;
    solar_pair sun;
    const char *note; /* what a user should know, or NULL */
} world_link;

/* Fails where the two kinds of coordinates have no known tie. */
cw_status link_worlds(const cw_world *image, const cw_world *grid, world_link *link);
/* Turns pixels of world number `from` into the angles of the other, in place. */
cw_status link_angles(const world_link *link, int from, int64_t count, double *pairs);

#endif
