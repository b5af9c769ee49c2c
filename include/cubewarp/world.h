/* World coordinates on the sky or the Sun, with their distortions. Link with libcubewarp_fits.
 * docs/reproject.md says which headers are understood.
 *
 * Pixel centres lie on integers, counted from 0. Any number of threads may use one cw_world. */
#ifndef CUBEWARP_WORLD_H
#define CUBEWARP_WORLD_H

#include <cubewarp/map.h>

#ifdef __cplusplus
extern "C" {
#endif

struct cw_fits;

/* A grid of pixels, and the place of each. */
typedef struct cw_world cw_world;

/* From an image of an open file, which may be closed afterwards. */
CW_API cw_status cw_world_read(const struct cw_fits *file, int hdu, cw_world **world);
/* From cards of 80 characters with nothing between them. A `size` (nx, ny) stands in for NAXIS1 and
 * NAXIS2, and must agree with them. Lookup tables lie in a file, and need cw_world_read. */
CW_API cw_status cw_world_parse(const char *header, const int64_t *size, cw_world **world);
/* A gnomonic grid with north up that holds all of `worlds`, in the first one's coordinates. Its
 * pixels are `scale` arcseconds wide, or with 0 as wide as the finest of theirs. */
CW_API cw_status cw_world_cover(const cw_world *const *worlds, int64_t count, double scale,
                                cw_world **cover);
/* NULL is allowed. */
CW_API void cw_world_free(cw_world *world);

/* nx and ny. */
CW_API const int64_t *cw_world_size(const cw_world *world);
/* The name of the longitude (0) or latitude (1), such as "RA", "GLAT" or "HPLN". */
CW_API const char *cw_world_axis(const cw_world *world, int axis);

/* These convert `count` pairs in place, between (x, y) and (longitude, latitude) in degrees. A pair
 * with no counterpart becomes NaN. Longitudes are in [0, 360), or if helioprojective about 0.
 * They fail only for want of memory. */
CW_API cw_status cw_world_from_pixels(const cw_world *world, int64_t count, double *pairs);
CW_API cw_status cw_world_to_pixels(const cw_world *world, int64_t count, double *pairs);

/* Fails, naming the frame, if two of the headers give different units in BUNIT. */
CW_API cw_status cw_world_check_units(const cw_world *const *worlds, int64_t count);

/* ---- Reprojection ---- */

/* Where the pixels of a grid lie in an image: for cw_warp, cw_warp_map or a frame of cw_stack. */
typedef struct cw_placement {
    cw_map *map;      /* NULL where the matrix is right to 0.0001 pixel */
    double matrix[6]; /* beside a map, only a rough stand-in */
    bool overlaps;
    const char *note; /* what a user should know, or NULL; it lasts for ever */
} cw_placement;

/* The result does not refer to the worlds. Free its map with cw_map_free. */
CW_API cw_status cw_world_place(const cw_world *image, const cw_world *grid,
                                cw_placement *placement);

/* Resamples `in`, an image or a cube on the grid `from`, into `out` on the grid `to`. Fails if the
 * two do not overlap. */
CW_API cw_status cw_reproject(const cw_array *in, const cw_world *from, const cw_array *out,
                              const cw_world *to, const cw_warp_options *options);

/* An image's header as it is once the image is on `grid`; from NULL, the grid's cards alone.
 * The caller frees the result with free. */
CW_API cw_status cw_world_header(const cw_world *grid, const char *header, char **result);

#ifdef __cplusplus
}
#endif

#endif
