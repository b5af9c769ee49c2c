#include "uncertainty.h"

#include "io/progress.h"
#include "io/values.h"

#include <math.h>

enum { WORKING_BYTES = 64 << 20 };

/* Whether each output pixel is one input pixel, at its own scale. */
static bool keeps_pixels(const image_job *job) {
    const cw_fits_geometry *g = &job->geometry;
    if (job->warp.filter == CW_FILTER_NEAREST && !job->warp.conserve_flux)
        return true;
    if (job->detour.world && (job->detour.placement.map || !g->grid))
        return false;
    const int axes = g->depth ? 3 : 2;
    for (int64_t row = 0; row < axes * g->count; row++) {
        const double *m = g->matrices + (axes + 1) * row;
        double length = 0;
        for (int i = 0; i <= axes; i++) {
            if (m[i] != floor(m[i]))
                return false;
            length += i < axes ? fabs(m[i]) : 0;
        }
        if (length != 1)
            return false;
    }
    return true;
}

/* What cw_stack cannot do, or NULL. */
static const char *hindrance(const image_job *job) {
    const cw_fits_geometry *g = &job->geometry;
    if (g->depth)
        return "in a volume";
    if (job->warp.edge != CW_EDGE_FILL)
        return "under an edge other than fill";
    for (const double *m = g->matrices; m < g->matrices + 6 * g->count && !g->grid; m += 6)
        if (!isnormal(m[0] * m[4] - m[1] * m[3]))
            return "through a matrix with no inverse";
    return NULL;
}

void uncertainty_plan(image_job *job, header *h) {
    if (role_of(job->image) < ROLE_WEIGHT || job->image->kind != CW_FITS_IMAGE || keeps_pixels(job))
        return;
    const char *cause = hindrance(job);
    if (cause) {
        job_note(job, "resampled like an image: it cannot be propagated %s", cause);
        return;
    }
    job->propagates = true;
    job->options.has_type &= !type_is_integer(job->options.type);
    job->warp.fill = (cw_value){0};
    header_add_history(h, "propagated: it describes each pixel of the resampled image");
}

/* A variance for all but weights. It is NaN where the value says nothing. */
static double to_stack(hdu_role role, double value) {
    const double own = role == ROLE_ERROR              ? value * value
                       : role == ROLE_INVERSE_VARIANCE ? 1 / value
                                                       : value;
    return value >= 0 && isfinite(own) ? own : NAN;
}

/* `trust` is the result's weight for weights, and else its variance. */
static double from_stack(hdu_role role, double value, double trust) {
    const bool is_known = !isnan(value);
    switch (role) {
    case ROLE_WEIGHT: return is_known ? trust : 0;
    case ROLE_INVERSE_VARIANCE: return is_known ? 1 / trust : 0;
    case ROLE_ERROR: return is_known ? sqrt(trust) : NAN;
    default: return is_known ? trust : NAN;
    }
}

typedef struct destination {
    hdu_role role;
    cw_array frame;
} destination;

static double *doubles_of(const cw_array *packed) {
    return (double *)((char *)packed->data + packed->offset);
}

static cw_status take_window(void *user, const int64_t first[2], const cw_planes *window) {
    const destination *to = user;
    double *values = doubles_of(&window->image);
    const bool is_weight = to->role == ROLE_WEIGHT;
    const double *trust = doubles_of(is_weight ? &window->weight : &window->variance);
    for (int64_t i = 0, count = pixel_count(&window->image); i < count; i++)
        values[i] = from_stack(to->role, values[i], trust[i]);
    cw_array part = to->frame;
    for (int axis = 0; axis < 2; axis++) {
        part.offset += first[axis] * part.stride[axis];
        part.shape[axis] = window->image.shape[axis];
    }
    return cw_array_copy(&window->image, &part);
}

/* The plane is also the frame's image, which tells where the result is missing. */
static cw_status propagate(const cw_placement *place, const cw_array *plane, destination *to,
                           const cw_warp_options *warp) {
    const cw_array outline = cw_image(NULL, CW_FLOAT64, to->frame.shape[0], to->frame.shape[1]);
    cw_planes result = {.image = outline};
    cw_frame frame = cw_frame_of(plane, place->matrix);
    frame.map = place->map;
    *(to->role == ROLE_WEIGHT ? &frame.planes.weight : &frame.planes.variance) = *plane;
    *(to->role == ROLE_WEIGHT ? &result.weight : &result.variance) = outline;
    cw_stack_options options = CW_STACK_DEFAULTS;
    options.warp = warp;
    options.memory = WORKING_BYTES;
    options.write = take_window;
    options.user = to;
    return cw_stack(&frame, 1, &result, &options);
}

cw_status uncertainty_warp(const image_job *job, int64_t first, const cw_array *in,
                           const cw_array *out, const cw_warp_options *options) {
    const hdu_role role = role_of(job->image);
    double *values = doubles_of(in);
    for (int64_t i = 0, count = pixel_count(in); i < count; i++)
        values[i] = to_stack(role, values[i]);
    const double frames = (double)in->shape[2];
    for (int64_t i = 0; i < in->shape[2]; i++) {
        progress_share share = {options, (double)i / frames, 1 / frames};
        const cw_warp_options own = options_for_share(&share);
        const cw_array plane = frame_of(in, i);
        cw_placement place;
        TRY(detour_place(&job->detour, &job->geometry, first + i, &place));
        const cw_status status =
            propagate(&place, &plane, &(destination){role, frame_of(out, i)}, &own);
        detour_release(&job->detour, &place);
        TRY(status);
    }
    return CW_OK;
}
