/* Finds where an image lands on a grid, and the matrix or the map that takes it there. */
#include "link.h"
#include "ripple.h"

#include "core/error.h"

#include <math.h>
#include <string.h>

enum { IMAGE, GRID };
enum { SIDE = 17, MIDDLE = SIDE / 2, BATCH = 256 };
/* The largest cells of a map with kinks, a limb or a seam. */
enum { BROKEN_CELL = 64 };
/* In pixels: the error allowed to a matrix, and the noise that is taken off its entries. */
static const double AFFINE_ERROR = 1e-4, NOISE = 1e-5;

typedef struct path {
    world_link link;
    const double *matrix; /* from the output to the grid, or NULL */
} path;

/* Positions at SIDE x SIDE points, from edge to edge of a window. */
typedef struct probes {
    double at[SIDE][SIDE][2];
} probes;

static void apply(const double m[6], double p[2]) {
    const double x = p[0], y = p[1];
    p[0] = m[0] * x + m[1] * y + m[2];
    p[1] = m[3] * x + m[4] * y + m[5];
}

static cw_status trace(const path *way, int from, int64_t count, double *pairs) {
    for (int64_t i = 0; i < count && from == GRID && way->matrix; i++)
        apply(way->matrix, pairs + 2 * i);
    TRY(link_angles(&way->link, from, count, pairs));
    return cw_world_to_pixels(way->link.worlds[!from], count, pairs);
}

static cw_status mapping(void *user, int64_t count, double *x, double *y) {
    for (int64_t done = 0; done < count; done += BATCH) {
        double pairs[BATCH][2];
        const int64_t part = count - done < BATCH ? count - done : BATCH;
        for (int64_t i = 0; i < part; i++) {
            pairs[i][0] = x[done + i];
            pairs[i][1] = y[done + i];
        }
        TRY(trace(user, GRID, part, *pairs));
        for (int64_t i = 0; i < part; i++) {
            x[done + i] = pairs[i][0];
            y[done + i] = pairs[i][1];
        }
    }
    return CW_OK;
}

static double probe_place(const cw_window *w, int axis, int index) {
    return (double)w->first[axis] - 0.5 + (double)w->length[axis] * index / (SIDE - 1);
}

static cw_status probe(const path *way, int from, const cw_window *w, probes *p) {
    for (int row = 0; row < SIDE; row++)
        for (int column = 0; column < SIDE; column++) {
            p->at[row][column][0] = probe_place(w, 0, column);
            p->at[row][column][1] = probe_place(w, 1, row);
        }
    return trace(way, from, (int64_t)SIDE * SIDE, **p->at);
}

/* Narrows one axis of `w` to what the probes span. False unless they are all there, and lie so
 * evenly that no seam or pole is among them. */
static bool narrow_axis(const probes *p, int i, cw_window *w) {
    double low = INFINITY, high = -INFINITY, bend = 0, step = 0;
    for (int row = 0; row < SIDE; row++)
        for (int column = 0; column < SIDE; column++) {
            const double here = p->at[row][column][i];
            if (!isfinite(here))
                return false;
            low = fmin(low, here);
            high = fmax(high, here);
            if (column == 0 || column == SIDE - 1)
                continue;
            const double lines[2][3] = {
                {p->at[row][column - 1][i], here, p->at[row][column + 1][i]},
                {p->at[column - 1][row][i], p->at[column][row][i], p->at[column + 1][row][i]}};
            for (int k = 0; k < 2; k++) {
                bend = fmax(bend, fabs(lines[k][0] - 2 * lines[k][1] + lines[k][2]));
                step = fmax(step, fabs(lines[k][2] - lines[k][1]));
            }
        }
    const bool is_even = bend <= step / 4;
    const double margin = bend + (is_even ? -NOISE : 2 * step), length = (double)w->length[i];
    const double first = fmin(fmax(floor(low + 0.5 - margin), 0), length);
    const double end = fmin(fmax(ceil(high + 0.5 + margin), first), length);
    w->first[i] = (int64_t)first;
    w->length[i] = (int64_t)(end - first);
    return is_even;
}

static bool narrow_to(const probes *p, cw_window *w) {
    const bool is_even = narrow_axis(p, 0, w);
    return narrow_axis(p, 1, w) && is_even;
}

static bool is_empty(const cw_window *w) {
    return !w->length[0] || !w->length[1];
}

/* Keeps a move by whole pixels, or a binning, from being spoilt by rounding errors. */
static double snap(double value, double tolerance) {
    const double round = rint(value * 256) / 256;
    return fabs(value - round) <= tolerance ? round : value;
}

/* Whether the matrix through the middle of the probes meets them all. */
static bool fit_matrix(const probes *p, const cw_window *w, double matrix[6]) {
    bool fits = true;
    for (int i = 0; i < 2; i++) {
        double *m = matrix + 3 * i;
        const double width = (double)w->length[0], height = (double)w->length[1];
        m[0] = snap((p->at[MIDDLE][SIDE - 1][i] - p->at[MIDDLE][0][i]) / width, NOISE / width);
        m[1] = snap((p->at[SIDE - 1][MIDDLE][i] - p->at[0][MIDDLE][i]) / height, NOISE / height);
        m[2] = snap(p->at[MIDDLE][MIDDLE][i] - m[0] * probe_place(w, 0, MIDDLE) -
                        m[1] * probe_place(w, 1, MIDDLE),
                    NOISE);
        for (int row = 0; row < SIDE; row++)
            for (int column = 0; column < SIDE; column++)
                fits &= fabs(m[0] * probe_place(w, 0, column) + m[1] * probe_place(w, 1, row) +
                             m[2] - p->at[row][column][i]) <= AFFINE_ERROR;
        for (int k = 0; k < 3; k++)
            m[k] = isfinite(m[k]) ? m[k] : 0;
    }
    return fits;
}

static cw_status make_map(path *way, const int64_t size[2], const cw_window *reach, bool is_even,
                          cw_map **map) {
    const cw_world *image = way->link.worlds[IMAGE], *grid = way->link.worlds[GRID];
    cw_map_options options = CW_MAP_DEFAULTS;
    options.within = reach;
    if (!is_even || world_has_tables(image) || world_has_tables(grid))
        options.cell = BROKEN_CELL;
    if (!detector_ripples(&image->detector) && !detector_ripples(&grid->detector))
        return cw_map_create(mapping, way, image->size, size, &options, map);
    options.cell = RIPPLE_SQUARE;
    /* Behind a matrix, the grid's tables do not act on the output's own pixels. */
    rippled_mapping quick = {.exact = mapping,
                             .user = way,
                             .of_output = way->matrix ? &(detector){0} : &grid->detector,
                             .of_input = &image->detector};
    return cw_map_create(map_through_ripple, &quick, image->size, size, &options, map);
}

cw_status world_place_moved(const cw_world *image, const cw_world *grid, const double matrix[6],
                            const int64_t size[2], cw_placement *placement) {
    path way = {.matrix = matrix};
    *placement = (cw_placement){.matrix = {1, 0, (double)image->size[0], 0, 1, 0}};
    TRY(link_worlds(image, grid, &way.link));
    placement->note = way.link.note;

    probes p;
    cw_window own = {.length = {image->size[0], image->size[1]}};
    cw_window reach = {.length = {size[0], size[1]}};
    /* Probes could all miss the Sun's disc. */
    bool is_even = way.link.kind != LINK_SUN;
    if (!matrix && is_even) {
        TRY(probe(&way, IMAGE, &own, &p));
        is_even = narrow_to(&p, &reach);
    }
    if (is_empty(&reach))
        return CW_OK;
    TRY(probe(&way, GRID, &reach, &p));
    if (fit_matrix(&p, &reach, placement->matrix) && is_even) {
        narrow_to(&p, &own);
        placement->overlaps = !is_empty(&own);
        return CW_OK;
    }

    TRY(make_map(&way, size, &reach, is_even, &placement->map));
    reach = cw_map_reach(placement->map);
    placement->overlaps = !is_empty(&reach);
    return CW_OK;
}

cw_status cw_world_place(const cw_world *image, const cw_world *grid, cw_placement *placement) {
    if (!image || !grid || !placement)
        return FAIL(CW_ERROR_ARGUMENT, "cw_world_place needs two worlds and a result");
    return world_place_moved(image, grid, NULL, grid->size, placement);
}

cw_status world_warp(const cw_placement *p, const cw_array *in, const cw_array *out,
                     const cw_warp_options *options) {
    return p->map ? cw_warp_map(in, out, p->map, options) : cw_warp(in, out, p->matrix, 1, options);
}

static bool has_size(const cw_array *array, const cw_world *w) {
    return array && w && array->axes >= 2 && memcmp(array->shape, w->size, sizeof w->size) == 0;
}

cw_status cw_reproject(const cw_array *in, const cw_world *from, const cw_array *out,
                       const cw_world *to, const cw_warp_options *options) {
    if (!has_size(in, from) || !has_size(out, to))
        return FAIL(CW_ERROR_ARGUMENT, "each array must have the size of its world coordinates");
    cw_placement p;
    TRY(cw_world_place(from, to, &p));
    const cw_status status =
        p.overlaps ? world_warp(&p, in, out, options) : FAIL(CW_ERROR_FILE, NO_OVERLAP);
    cw_map_free(p.map);
    return status;
}
