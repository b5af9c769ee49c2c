/* Chooses a grid that holds many frames. */
#include "link.h"

#include "core/error.h"

#include <limits.h>
#include <math.h>

enum { STEPS = 32, RIM = 4 * STEPS, MIDDLE = RIM, POINTS = RIM + 3 };
/* The cosine of the furthest that a frame may reach from the middle, where pixels are squeezed
 * fourfold. */
static const double LEAST_DEPTH = 0.5;
/* A large grid that is nearly all empty comes from a stray frame, and would fill the disk. */
static const double LARGE_GRID = 1 << 26, LEAST_FILLED = 1e-3;

/* A frame's rim, then its middle and one pixel along each axis from there, in the directions of
 * `first`. The rim of a solar image is that of its own view, wherever that was from. */
static cw_status outline(const cw_world *w, const cw_world *first, vector points[POINTS]) {
    world_link link;
    TRY(link_worlds(w, first, &link));
    if (world_is(w, "HPLN") && world_is(first, "HPLN"))
        link.kind = LINK_SAME;
    double pairs[POINTS][2];
    for (int i = 0; i < RIM; i++) {
        const int side = i / STEPS, along = side % 2;
        const double share = (double)(i % STEPS) / STEPS;
        pairs[i][along] = (side < 2 ? share : 1 - share) * (double)w->size[along] - 0.5;
        pairs[i][!along] = (side == 1 || side == 2) * (double)w->size[!along] - 0.5;
    }
    for (int k = 0; k < 3; k++)
        for (int axis = 0; axis < 2; axis++)
            pairs[MIDDLE + k][axis] = (double)(w->size[axis] - 1) / 2 + (k == axis + 1);
    TRY(link_angles(&link, 0, POINTS, *pairs));
    for (int i = 0; i < POINTS; i++) {
        if (isnan(pairs[i][0]))
            return FAIL(CW_ERROR_FILE, "part of its rim has no coordinates, so no grid can be "
                                       "chosen: give one");
        points[i] = vector_of(pairs[i]);
    }
    return CW_OK;
}

static double pixel_side(const vector points[POINTS]) {
    const vector x = advance(points[MIDDLE + 1], -1, points[MIDDLE]);
    const vector y = advance(points[MIDDLE + 2], -1, points[MIDDLE]);
    return pow(dot(x, x) * dot(y, y) - dot(x, y) * dot(x, y), 0.25);
}

typedef struct extent {
    vector sum;    /* of the middles */
    double finest; /* radians */
    double area;   /* the sum of the frames', in steradians */
    double depth;  /* the least of the middles', which is that of frame `furthest` */
    int64_t furthest;
    double low[2], high[2]; /* on the tangent plane: east, and north */
} extent;

static cw_status add_rim(const vector points[POINTS], const double tangent[2], int64_t frame,
                         extent *e) {
    const rotation axes = facing(tangent[0] * DEGREE, tangent[1] * DEGREE);
    for (int i = 0; i < POINTS; i++) {
        const vector v = turn_by(&axes, points[i]);
        if (v.x < LEAST_DEPTH)
            return FAIL(CW_ERROR_FILE, "it lies over 60 degrees from the middle of the frames, so "
                                       "no grid can be chosen: give one");
        /* Of two frames, which are equally far but for rounding, the later is the stray. */
        if (i == MIDDLE && v.x < e->depth + 1e-14) {
            e->depth = v.x;
            e->furthest = frame;
        }
        for (int k = 0; k < 2 && i < RIM; k++) {
            e->low[k] = fmin(e->low[k], (k ? v.z : v.y) / v.x);
            e->high[k] = fmax(e->high[k], (k ? v.z : v.y) / v.x);
        }
    }
    return CW_OK;
}

static cw_status check_filled(const extent *e, double arcseconds, int64_t *culprit) {
    const double area = (e->high[0] - e->low[0]) * (e->high[1] - e->low[1]);
    const double pixels = area / pow(arcseconds * ARCSECOND, 2);
    if (pixels <= LARGE_GRID || e->area >= LEAST_FILLED * area)
        return CW_OK;
    *culprit = e->furthest;
    return FAIL(CW_ERROR_FILE,
                "it lies far from the other frames, so a grid that held them all would have %.2g "
                "pixels, nearly all empty: leave it out, or give a grid",
                pixels);
}

static cw_status describe(const cw_world *first, const double tangent[2], const extent *e,
                          double arcseconds, header *h, int64_t size[2]) {
    const bool is_solar = world_is(first, SOLAR_SYSTEMS);
    const double scale = arcseconds * ARCSECOND;
    for (int i = 0; i < 2; i++) {
        const double length = fmax(ceil((e->high[i] - e->low[i]) / scale - 0.01), 1);
        if (!(length <= INT_MAX))
            return FAIL(CW_ERROR_ARGUMENT, "the grid would be %.3g pixels wide", length);
        size[i] = (int64_t)length;
        const double sign = i == 0 && !is_solar ? -1 : 1;
        char type[] = "-----TAN";
        for (int k = 0; k < 4 && first->axes[i][k]; k++)
            type[k] = first->axes[i][k];
        header_set_text(h, key("CTYPE%d", i + 1).text, type);
        header_set_text(h, key("CUNIT%d", i + 1).text, "deg");
        header_set(h, key("CDELT%d", i + 1).text, sign * arcseconds / 3600);
        header_set(h, key("CRVAL%d", i + 1).text, tangent[i]);
        const double crpix = (length + 1) / 2 - sign * (e->low[i] + e->high[i]) / (2 * scale);
        header_set(h, key("CRPIX%d", i + 1).text, rint(2 * crpix) / 2);
    }
    header_set(h, "LONPOLE", 180);
    header_copy(h, &first->cards, FRAME_CARDS " " OBSERVER_CARDS);
    return CW_OK;
}

/* Takes the noise off a scale that a header gave in a few digits. */
static double round_scale(double arcseconds) {
    const double shift = pow(10, 7 - floor(log10(arcseconds)));
    return rint(arcseconds * shift) / shift;
}

cw_status world_cover(const cw_world *const *worlds, int64_t count, double scale, int64_t *culprit,
                      cw_world **cover) {
    extent e = {.finest = INFINITY,
                .depth = 1,
                .low = {INFINITY, INFINITY},
                .high = {-INFINITY, -INFINITY}};
    vector points[POINTS];
    double tangent[2];
    *culprit = -1;
    if (!(scale >= 0 && isfinite(scale)))
        return FAIL(CW_ERROR_ARGUMENT, "the scale must be a number of arcseconds above 0");
    for (*culprit = 0; *culprit < count; ++*culprit) {
        TRY(outline(worlds[*culprit], worlds[0], points));
        e.sum = advance(e.sum, 1, points[MIDDLE]);
        const double side = pixel_side(points);
        const int64_t *size = worlds[*culprit]->size;
        e.finest = fmin(e.finest, side);
        e.area += side * side * (double)size[0] * (double)size[1];
    }
    vector_angles(e.sum, tangent);
    tangent[0] += tangent[0] < 0 && !world_is(worlds[0], "HPLN") ? 360 : 0;
    for (*culprit = 0; *culprit < count; ++*culprit) {
        TRY(outline(worlds[*culprit], worlds[0], points));
        TRY(add_rim(points, tangent, *culprit, &e));
    }
    *culprit = -1;
    const double arcseconds = scale > 0 ? scale : round_scale(e.finest / ARCSECOND);
    TRY(check_filled(&e, arcseconds, culprit));
    header h = {0};
    int64_t size[2];
    cw_status status = describe(worlds[0], tangent, &e, arcseconds, &h, size);
    if (status == CW_OK)
        status = world_create(&h, size, NULL, cover);
    header_free(&h);
    return status;
}

cw_status cw_world_cover(const cw_world *const *worlds, int64_t count, double scale,
                         cw_world **cover) {
    if (!worlds || count < 1 || !cover)
        return FAIL(CW_ERROR_ARGUMENT, "a grid needs at least one frame to hold");
    int64_t culprit;
    const cw_status status = world_cover(worlds, count, scale, &culprit, cover);
    if (status != CW_OK && culprit >= 0)
        return FAIL(status, "frame %lld: %s", (long long)culprit, cw_last_error());
    return status;
}
