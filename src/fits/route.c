#include "route.h"

#include "blank.h"
#include "io/values.h"
#include "uncertainty.h"

#include <math.h>

/* Whether a corner of the output reads outside the input. Where rounding could decide, it does. */
static bool leaves_empty_pixels(const image_job *job) {
    const cw_fits_geometry *g = &job->geometry;
    if (job->warp.edge != CW_EDGE_FILL && !job->warp.fill_beyond_centers)
        return false;
    if (job->detour.world && (job->detour.placement.map || !g->grid))
        return true;
    const int axes = g->depth ? 3 : 2;
    const int64_t size[3] = {g->size[0], g->size[1], g->depth};
    for (int64_t row = 0; row < axes * g->count; row++) {
        const double *m = g->matrices + (axes + 1) * row;
        double lowest = m[axes], highest = m[axes];
        bool is_exact = fmod(m[axes], 0x1p-10) == 0;
        for (int i = 0; i < axes; i++) {
            is_exact &= fmod(m[i], 0x1p-10) == 0;
            lowest += fmin(m[i] * (double)(size[i] - 1), 0);
            highest += fmax(m[i] * (double)(size[i] - 1), 0);
        }
        const double rim = (job->warp.fill_beyond_centers ? 0 : 0.5) - (is_exact ? 0 : 1e-5);
        if (lowest < -rim || highest >= (double)job->image->shape[row % axes] - 1 + rim)
            return true;
    }
    return false;
}

cw_status route_choose_storage(const image_job *job, route *way) {
    const cw_fits_storage *in = &job->image->storage;
    *way = (route){.out = *in, .warp = job->warp};
    if (in->scale == 0)
        return cw_fail(CW_ERROR_FILE, "BSCALE is 0");
    const cw_type type = job->options.has_type ? job->options.type : storage_floating_type(in);
    way->converts =
        job->warp.conserve_flux || job->filter || job->propagates ||
        (job->options.has_type && (storage_is_scaled(in) || type != cw_fits_physical_type(in)));
    way->rounds_later = job->warp.conserve_flux && type_is_integer(type);
    way->through_doubles = job->propagates || (way->converts && storage_is_scaled(in));
    return way->converts ? storage_for_type(type, &way->out) : CW_OK;
}

/* A stored value of the output, as cw_warp sees it. */
static cw_value output_value(const route *way, long double stored) {
    if (!type_is_integer(way->out.type))
        return cw_real((double)stored);
    return integer_value(stored + (way->converts ? way->out.zero : 0));
}

/* The stored integer nearest physical 0. */
static long double nearest_zero(const cw_fits_storage *s) {
    return fminl(fmaxl(rintl(-s->zero / s->scale), type_lowest(s->type)), type_highest(s->type));
}

/* Gives an integer output a blank if it will have missing pixels. */
static cw_status choose_blank(const image_job *job, reader *r, bool more_follow, route *way) {
    const cw_fits_storage *in = &job->image->storage, *out = &way->out;
    const bool has_fill = job->warp.fill.kind != CW_VALUE_UNSET;
    const bool gains = !has_fill && (more_follow || leaves_empty_pixels(job));
    const bool may_inherit = in->has_blank || !type_is_integer(in->type);
    if (!type_is_integer(out->type) || out->has_blank || !(gains || may_inherit))
        return CW_OK;

    blank_search search;
    const cw_status status = blank_find(r, out, way->converts, &job->warp, &search);
    const bool is_needed = gains || search.input_has_missing;
    if (status != CW_OK)
        return status;
    if (search.found && (is_needed || in->has_blank || more_follow)) {
        way->out.has_blank = true;
        way->out.blank = search.blank;
        return CW_OK;
    }
    /* cw_warp would apply the input's blank to an integer output that has none. */
    way->through_doubles |= in->has_blank;
    if (is_needed && !has_fill) {
        const long double stored = nearest_zero(out);
        way->warp.fill = output_value(way, stored);
        job_note(job, "no value is free for BLANK, so empty pixels hold %.10Lg",
                 out->zero + out->scale * stored + 0);
    } else if (is_needed) {
        job_note(job, "no value is free for BLANK, so missing pixels hold the fill value");
    }
    return CW_OK;
}

static cw_status choose_fill(const image_job *job, route *way) {
    long double stored;
    if (job->warp.fill.kind == CW_VALUE_UNSET)
        return CW_OK;
    TRY(storage_value(&way->out, "fill", job->warp.fill, &stored));
    way->warp.fill = output_value(way, stored);
    return CW_OK;
}

static void pass_on_blanks(const cw_fits_storage *in, route *way) {
    way->warp.blank = way->warp.out_blank = (cw_value){0};
    if (in->has_blank && !way->through_doubles)
        way->warp.blank = integer_value((long double)in->blank + (way->converts ? in->zero : 0));
    if (way->out.has_blank)
        way->warp.out_blank = output_value(way, way->out.blank);
}

cw_status route_choose_values(const image_job *job, reader *r, bool more_follow, route *way) {
    TRY(choose_fill(job, way));
    TRY(choose_blank(job, r, more_follow, way));
    pass_on_blanks(&job->image->storage, way);
    return CW_OK;
}

cw_status route_join(const image_job *job, reader *r, const route *first, route *way) {
    const cw_fits_storage *in = &job->image->storage, *out = &first->out;
    TRY(route_choose_storage(job, way));
    if (way->out.type != out->type || way->out.scale != out->scale || way->out.zero != out->zero)
        return FAIL(CW_ERROR_FILE, "its BITPIX, BSCALE or BZERO is not the first file's; "
                                   "--dtype float32 can hold both");
    bool has_clash = type_is_integer(out->type) && in->has_blank && !out->has_blank;
    if (out->has_blank && !(!way->converts && in->has_blank && in->blank == out->blank))
        TRY(blank_is_held(r, out, way->converts, &has_clash));
    if (has_clash)
        return FAIL(CW_ERROR_FILE, "no one BLANK fits both it and the first file; "
                                   "--dtype float32 can hold both");
    way->out = *out;
    if (job->warp.fill.kind == CW_VALUE_UNSET && type_is_integer(out->type) && !out->has_blank)
        way->warp.fill = output_value(way, nearest_zero(out));
    TRY(choose_fill(job, way));
    pass_on_blanks(in, way);
    return CW_OK;
}

double route_frame_bytes(const image_job *job, const route *way) {
    const cw_fits_hdu *image = job->image;
    const size_t in = cw_type_size(image->storage.type) + way->through_doubles * sizeof(double);
    const size_t out = cw_type_size(way->out.type) + way->rounds_later * sizeof(double);
    const int64_t depth = job->geometry.depth;
    const double frames_read = depth ? (double)image->shape[2] / (double)depth : 1;
    return (double)image->shape[0] * (double)image->shape[1] * frames_read * (double)in +
           (double)job->geometry.size[0] * (double)job->geometry.size[1] * (double)out;
}

void route_memory_free(route_memory *memory) {
    cw_array_free(&memory->doubles);
    cw_array_free(&memory->unrounded);
    cw_array_free(&memory->out);
}

static cw_status resample(const image_job *job, int64_t first, const cw_array *in,
                          const cw_array *out, const cw_warp_options *options) {
    const cw_fits_geometry *g = &job->geometry;
    if (job->filter)
        return job->filter->run(job->filter, in, out, options);
    if (job->propagates)
        return uncertainty_warp(job, first, in, out, options);
    if (job->detour.world)
        return detour_warp(&job->detour, g, first, in, out, options);
    if (g->depth)
        return cw_warp_volume(in, out, g->matrices, 1, options);
    return g->count == 1 ? cw_warp(in, out, g->matrices, 1, options)
                         : cw_warp(in, out, g->matrices + 6 * first, in->shape[2], options);
}

static cw_status resample_and_round(const image_job *job, int64_t first, const cw_array *in,
                                    const cw_array *out, cw_warp_options options,
                                    cw_array *memory) {
    cw_array unrounded;
    TRY(frames_in(memory, CW_FLOAT64, out->shape, out->shape[2], &unrounded));
    cw_warp_options rounding = CW_WARP_DEFAULTS;
    rounding.device = options.device;
    rounding.threads = options.threads;
    rounding.fill = options.fill;
    rounding.out_blank = options.out_blank;
    options.out_blank = (cw_value){0};
    TRY(resample(job, first, in, &unrounded, &options));
    return cw_shift(&unrounded, out, (const double[]){0, 0}, 1, &rounding);
}

cw_status route_warp(const image_job *job, const route *way, int64_t first, cw_array in,
                     bool byte_swapped, route_memory *memory, cw_array *out) {
    const cw_fits_storage *storage = &job->image->storage;
    const cw_fits_geometry *g = &job->geometry;
    const int64_t frames = in.shape[2];
    if (way->through_doubles) {
        const cw_array stored = in;
        TRY(frames_in(&memory->doubles, CW_FLOAT64, stored.shape, frames, &in));
        TRY(pixels_to_physical(&stored, storage, in.data));
    } else if (way->converts && storage->zero != 0) {
        pixels_flip_sign(&in);
    }
    const cw_type type = way->converts ? cw_fits_physical_type(&way->out) : way->out.type;
    TRY(frames_in(&memory->out, type, g->size, g->depth ? g->depth : frames, out));
    out->byte_swapped = byte_swapped;
    TRY(way->rounds_later ? resample_and_round(job, first, &in, out, way->warp, &memory->unrounded)
                          : resample(job, first, &in, out, &way->warp));
    if (type != way->out.type)
        pixels_flip_sign(out);
    return CW_OK;
}
