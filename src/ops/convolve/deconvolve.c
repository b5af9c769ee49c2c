/* Richardson-Lucy.
 *
 * With A the convolution by the PSF and d the data, a step is x <- x A'(d / A x) / A'(1 / A 1),
 * where A' is the transpose and both divisions leave out missing pixels. That is the usual step for
 * a blur whose weights are scaled to sum to 1 at every pixel, so the PSF's own sum cancels.
 *
 * Light from just outside the frame would make the border ring, so the estimate has a margin, which
 * is treated as missing data. Beyond it, the scaling of the weights stands in for the scene. */
#include "core/array.h"
#include "core/fenv.h"
#include "core/options.h"
#include "core/type.h"
#include "ops/convolve/checks.h"

enum { MOST_MARGIN = 48, SETUP_PASSES = 4, ROUNDS_AHEAD = 4, TINY_PIXELS = 1 << 14 };
enum { BATCH_FRAMES = 1024, BATCH_PIXELS = 1 << 20 }; /* small frames share their passes */
/* The data says too little of a pixel that gives it less of its light. */
#define LEAST_WEIGHT 1e-4

typedef struct restoration {
    const cw_array *in, *out;
    const cw_deconvolve_options *options;
    kernel_source psf;
    i64 center[3];
    source blanks;
    coding code;
    /* For the frames on one device. */
    engine e;
    bool wide;
    i64 before[3], after[3]; /* the margins */
    stencil blur, back;
    buffer visitor, fetched, data, ratio, estimate, norm;
    bool is_uniform; /* no pixel is missing or at a border, so A'(1 / A 1) is 1 */
    double gain;     /* makes the PSF's sum about 1 */
} restoration;

/* ---- Passes ---- */

static pass convolving(const restoration *r, const buffer *in, int channel, const buffer *out,
                       bool backward) {
    pass p = pass_between(r->wide, &in->array, &out->array);
    for (int axis = 0; axis < 3; axis++)
        p.in.origin[axis] = backward ? -r->before[axis] - r->center[axis]
                                     : r->before[axis] + r->center[axis] - r->blur.size[axis] + 1;
    p.in.from.edge = (i32)r->options->edge;
    p.in.channel = channel;
    p.zero_outside = r->options->edge == CW_EDGE_FILL;
    p.out.gain = bits_of_real(r->wide, r->gain);
    p.out.limit = bits_of_real(r->wide, LEAST_WEIGHT);
    return p;
}

static cw_array inner_estimate(const restoration *r) {
    return array_box(&r->estimate.array, r->before, r->data.array.shape);
}

/* Some of a batch's frames. */
static cw_array frames_of(const restoration *r, const cw_array *batch, i64 first, i64 count) {
    const i64 stride = array_stride(batch, r->psf.axes);
    return array_frames(batch, r->psf.axes, batch->offset + first * stride, count, stride);
}

static i64 frames_in_batch(const restoration *r) {
    return array_length(&r->data.array, r->psf.axes);
}

/* How many frames from this one on have its power, and so can share a pass. */
static i64 alike_from(const restoration *r, const int *powers, i64 first) {
    i64 end = first + 1;
    while (end < frames_in_batch(r) && powers[end] == powers[first])
        end++;
    return end - first;
}

/* To reals that are not negative. */
static pass reading_counts(const restoration *r, const cw_array *frames, const source *blanks,
                           const cw_array *to) {
    pass p = pass_between(r->wide || arrays_need_wide(frames, frames), frames, to);
    p.in.from.has_blank = blanks->has_blank;
    p.in.from.blank = blanks->blank;
    p.in.channel = CHANNEL_COUNTS;
    return p;
}

/* Divides each frame by the power of two that brings its largest value to between 1 and 2. `flags`
 * receives those of each frame's survey, which for tiny ones the host makes in less time than it
 * would wait for a GPU. */
static cw_status load_batch(restoration *r, const cw_array *batch, const source *blanks,
                            const buffer *to, int *flags, int *powers) {
    const i64 frames = frames_in_batch(r);
    cw_array there, seen;
    TRY(bring_array(&r->e, r->e.where.device, batch, &r->visitor, &there));
    const bool are_tiny = there.device && array_count(batch, 0) <= TINY_PIXELS * frames;
    TRY(bring_array(&r->e, are_tiny ? NULL : there.device, are_tiny ? batch : &there, &r->fetched,
                    &seen));
    for (i64 i = 0; i < frames; i++) {
        const cw_array frame = frames_of(r, &seen, i, 1);
        survey found = {0};
        pass p = reading_counts(r, &frame, blanks, NULL);
        p.found = &found;
        TRY(map_where_it_lies(&r->e, &frame, &p));
        flags[i] = found.flags;
        powers[i] = survey_power(found, p.wide);
    }
    for (i64 i = 0, count; i < frames; i += count) {
        count = alike_from(r, powers, i);
        const cw_array from = frames_of(r, &there, i, count),
                       own = frames_of(r, &to->array, i, count);
        pass p = reading_counts(r, &from, blanks, &own);
        p.in.scale = bits_of_real(p.wide, ldexp(1, -powers[i]));
        TRY(run_map(&r->e, &p));
    }
    return CW_OK;
}

/* Missing pixels and the margin start from a mean of the pixels that they shine on. Those that
 * shine on none are left missing. */
static cw_status first_estimate(restoration *r, const buffer *start) {
    engine *e = &r->e;
    survey found = {0};
    r->gain = 1 / r->back.gain;
    pass p = convolving(r, start, CHANNEL_VALID, &r->norm, true);
    TRY(run_stencil(e, &p, &r->back));
    p = pass_between(r->wide, &r->norm.array, NULL);
    p.found = &found;
    TRY(run_map(e, &p));
    const double total = ldexp(1, (int)most_of(survey_power(found, r->wide), 0));

    if (r->is_uniform) {
        r->gain /= total;
        p = pass_between(r->wide, &start->array, &r->estimate.array);
        return run_map(e, &p);
    }

    p = convolving(r, start, CHANNEL_FINITE, &r->estimate, true);
    store_with(&p, STORE_MEAN, &r->norm.array, NULL);
    p.out.limit = bits_of_real(r->wide, LEAST_WEIGHT * total);
    TRY(run_stencil(e, &p, &r->back));
    r->gain /= total;

    const cw_array inner = inner_estimate(r);
    p = pass_between(r->wide, &start->array, &inner);
    store_with(&p, STORE_OVERLAY, &inner, NULL);
    return run_map(e, &p);
}

/* What a caller's start still lacks would become 0, and stay so. */
static cw_status fill_holes_from_data(restoration *r) {
    const cw_array inner = inner_estimate(r);
    pass p = pass_between(r->wide, &inner, &inner);
    store_with(&p, STORE_OVERLAY, &r->data.array, NULL);
    return run_map(&r->e, &p);
}

static cw_status find_norm(restoration *r) {
    pass p = convolving(r, &r->estimate, CHANNEL_VALID, &r->ratio, false);
    store_with(&p, STORE_RECIPROCAL, &r->data.array, NULL);
    TRY(run_stencil(&r->e, &p, &r->blur));
    p = convolving(r, &r->ratio, CHANNEL_VALUE, &r->norm, true);
    TRY(run_stencil(&r->e, &p, &r->back));
    p = pass_between(r->wide, &r->estimate.array, &r->estimate.array);
    p.in.channel = CHANNEL_FINITE;
    return run_map(&r->e, &p);
}

static cw_status iterate(restoration *r, int round) {
    progress *watcher = &r->e.watcher;
    watcher->next_time = 0;
    pass p = convolving(r, &r->estimate, CHANNEL_VALUE, &r->ratio, false);
    store_with(&p, STORE_RATIO, &r->data.array, NULL);
    p.out.limit = bits_of_real(r->wide, r->wide ? 0x1p-52 : 0x1p-23);
    TRY(run_stencil(&r->e, &p, &r->blur));
    watcher->start += watcher->share;
    p = convolving(r, &r->ratio, CHANNEL_VALUE, &r->estimate, true);
    store_with(&p, r->is_uniform ? STORE_PRODUCT : STORE_CORRECTED, &r->estimate.array,
               &r->norm.array);
    TRY(run_stencil(&r->e, &p, &r->back));
    watcher->start += watcher->share;
    /* A queue that ran far ahead could not be cancelled. */
    return watcher->report && round % ROUNDS_AHEAD == ROUNDS_AHEAD - 1 ? await_engine(&r->e)
                                                                       : CW_OK;
}

static cw_status store_estimate(restoration *r, const cw_array *out, const int *powers) {
    const cw_array inner = inner_estimate(r);
    cw_array there;
    TRY(place_output(&r->e, out, &r->visitor, &there));
    for (i64 i = 0, count; i < frames_in_batch(r); i += count) {
        count = alike_from(r, powers, i);
        const cw_array from = frames_of(r, &inner, i, count), to = frames_of(r, &there, i, count);
        const cw_array data = frames_of(r, &r->data.array, i, count);
        pass p = pass_between(r->wide, &from, &to);
        store_with(&p, STORE_MASKED, &data, NULL);
        p.out.code = r->code;
        p.out.gain = bits_of_real(r->wide, ldexp(1, powers[i]));
        TRY(run_map(&r->e, &p));
    }
    return send_output(&r->e, &there, out);
}

/* ---- Batches of frames ---- */

/* Up to `count` frames, as far as they lie at even steps. */
static cw_array batch_of(const restoration *r, const cw_array *array, i64 first, i64 *count) {
    const frame_run run = array_frame_run(array, array, r->psf.axes, first);
    *count = least_of(*count, run.length);
    return array_frames(array, r->psf.axes, run.offset[0], *count, run.stride[0]);
}

static cw_status reserve_batch(restoration *r, const i64 shape[3]) {
    const engine *e = &r->e;
    const cw_type type = real_type(r->wide);
    i64 extended[3];
    for (int axis = 0; axis < 3; axis++)
        extended[axis] = r->before[axis] + shape[axis] + r->after[axis];
    TRY(reserve_buffer(e, e->where.device, type, shape, &r->data));
    TRY(reserve_buffer(e, e->where.device, type, shape, &r->ratio));
    TRY(reserve_buffer(e, e->where.device, type, extended, &r->estimate));
    return reserve_buffer(e, e->where.device, type, extended, &r->norm);
}

/* `start` may be NULL. `powers` receives those that the results are to be scaled by. */
static cw_status begin_batch(restoration *r, const cw_array *in, const cw_array *start,
                             int *powers) {
    int in_data[BATCH_FRAMES] = {0}, in_start[BATCH_FRAMES] = {0}, unused[BATCH_FRAMES],
        in_any_data = 0, in_any_start = 0;
    TRY(reserve_batch(r, in->shape));
    TRY(load_batch(r, in, &r->blanks, &r->data, in_data, powers));
    /* A step's result does not depend on the scale of the estimate before it. */
    if (start)
        TRY(load_batch(r, start, &(source){0}, &r->ratio, in_start,
                       r->options->iterations ? unused : powers));
    for (i64 i = 0; i < frames_in_batch(r); i++) {
        if (start && in_data[i] & ~in_start[i] & FOUND_POSITIVE)
            return FAIL(CW_ERROR_ARGUMENT,
                        "the start has no positive, finite value, and no step can raise 0");
        in_any_data |= in_data[i];
        in_any_start |= in_start[i];
    }
    r->is_uniform = r->options->edge == CW_EDGE_WRAP && !((in_any_data | in_any_start) & FOUND_NAN);
    TRY(first_estimate(r, start ? &r->ratio : &r->data));
    if (in_any_start & FOUND_NAN)
        TRY(fill_holes_from_data(r));
    return r->is_uniform ? CW_OK : find_norm(r);
}

/* `count` receives how many frames were done. */
static cw_status restore_batch(restoration *r, i64 first, i64 *count) {
    const cw_deconvolve_options *options = r->options;
    const cw_array *const arrays[3] = {r->in, r->out, options->start ? options->start : r->in};
    cw_array batch[3];
    for (int i = 0; i < 6; i++) /* the first round settles the count */
        batch[i % 3] = batch_of(r, arrays[i % 3], first, count);
    const double frames = (double)array_count(r->in, r->psf.axes);
    const double share = (double)*count / (frames * (2.0 * options->iterations + SETUP_PASSES));
    progress *watcher = &r->e.watcher;
    watcher->start = (double)first / frames;
    watcher->share = 0;
    int powers[BATCH_FRAMES] = {0};
    TRY(begin_batch(r, &batch[0], options->start ? &batch[2] : NULL, powers));
    watcher->start += SETUP_PASSES * share;
    watcher->share = share;
    for (int i = 0; i < options->iterations; i++)
        TRY(iterate(r, i));
    watcher->share = 0;
    return store_estimate(r, &batch[1], powers);
}

static cw_status restore_frames(restoration *r) {
    engine *e = &r->e;
    const i64 most = r->options->edge == CW_EDGE_FILL ? MOST_MARGIN : 0;
    i64 at_once = r->psf.axes < 3 ? BATCH_PIXELS : 1;
    for (int axis = 0; axis < r->psf.axes; axis++) {
        r->before[axis] = least_of(r->psf.array.shape[axis] - 1 - r->center[axis], most);
        r->after[axis] = least_of(r->center[axis], most);
        at_once /= r->before[axis] + array_length(r->in, axis) + r->after[axis];
    }
    recipe how = {.wide = r->wide, .method = (i32)r->options->method, .channel = CHANNEL_COUNTS};
    TRY(make_stencil(e, &r->psf, how, &r->back));
    how.reversed = true;
    TRY(make_stencil(e, &r->psf, how, &r->blur));
    const i64 frames = array_count(r->in, r->psf.axes);
    for (i64 first = 0, count; first < frames; first += count) {
        count = least_of(most_of(at_once, 1), BATCH_FRAMES);
        TRY(restore_batch(r, first, &count));
    }
    return CW_OK;
}

static cw_status restore_on(restoration *r, const target *where) {
    const double reported = r->e.reported;
    start_engine(&r->e, where, r->options->progress, r->options->progress_user);
    r->e.reported = reported;
    r->e.repeats = true;
    r->wide = arrays_need_wide(r->in, r->out) ||
              kernel_needs_wide(&r->psf, r->options->method, where->device, r->out);
    const cw_status status = stop_engine(&r->e, restore_frames(r));
    for (buffer **b = (buffer *[]){&r->visitor, &r->fetched, &r->data, &r->ratio, &r->estimate,
                                   &r->norm, NULL};
         *b; b++)
        release_buffer(*b);
    free_stencil(&r->blur);
    free_stencil(&r->back);
    return status;
}

/* ---- Checks ---- */

/* The brightest of the up to eight middle pixels, and the first among equals. */
static cw_status find_center(restoration *r) {
    i64 first[3], length[3];
    for (int axis = 0; axis < 3; axis++) {
        first[axis] = (r->psf.array.shape[axis] - 1) / 2;
        length[axis] = 2 - r->psf.array.shape[axis] % 2;
    }
    double values[8];
    const cw_array middle = array_box(&r->psf.array, first, length);
    const cw_array copy = cw_array_of(values, CW_FLOAT64, 3, length);
    i64 best = 0;
    if (product_of(length) > 1)
        TRY(cw_array_copy(&middle, &copy));
    for (i64 i = 1; i < product_of(length); i++)
        best = values[i] > values[best] ? i : best;
    for (int axis = 0; axis < 3; best /= length[axis++])
        r->center[axis] = first[axis] + best % length[axis];
    return CW_OK;
}

static cw_status check_real(const char *what, const cw_array *array) {
    if (type_is_complex(array->type))
        return FAIL(CW_ERROR_TYPE, "deconvolution needs real values, but the %s is %s", what,
                    cw_type_name(array->type));
    return CW_OK;
}

static cw_status check_start(const restoration *r, const cw_array *start) {
    TRY(array_check("start", start));
    TRY(check_real("start", start));
    for (int axis = 0; axis < CW_MAX_AXES; axis++)
        if (array_length(start, axis) != array_length(r->in, axis))
            return FAIL(CW_ERROR_ARGUMENT, "the start's shape differs from the input's on axis %d",
                        axis);
    return array_check_apart("start", start, r->out);
}

static cw_status check_restoration(restoration *r, const cw_array *psf) {
    const cw_deconvolve_options *options = r->options;
    TRY(check_method(options->method));
    if (options->iterations < 0)
        return FAIL(CW_ERROR_ARGUMENT, "iterations is %d, but cannot be negative",
                    options->iterations);
    if (options->edge != CW_EDGE_FILL && options->edge != CW_EDGE_WRAP)
        return FAIL(CW_ERROR_ARGUMENT, "deconvolution takes the edges 'fill' and 'wrap' only");
    TRY(array_check_pair(r->in, r->out, 0));
    TRY(array_check_apart("PSF", psf, r->out));
    TRY(check_real("input", r->in));
    TRY(check_real("PSF", psf));
    if (options->start)
        TRY(check_start(r, options->start));
    if (!(r->psf.flags & FOUND_POSITIVE))
        return FAIL(CW_ERROR_ARGUMENT, "the PSF has no positive value");
    TRY(plan_blanks(r->in, r->out, options->blank, options->out_blank, &r->blanks, &r->code));
    if (!options->has_center)
        return find_center(r);
    memcpy(r->center, options->center, (size_t)r->psf.axes * sizeof *r->center);
    return check_center("PSF", &r->psf, r->center);
}

static cw_status place_and_restore(restoration *r, const cw_array *psf) {
    const cw_deconvolve_options *options = r->options;
    TRY(check_restoration(r, psf));
    target where;
    TRY(find_target(options->device, options->threads, options->queue,
                    (const cw_array *[]){r->in, r->out, psf, options->start}, 4,
                    arrays_need_wide(r->in, r->out), &where));
    if (array_count(r->out, 0) == 0)
        return finish_on_target(&where, CW_OK);
    settle_target(&where, weigh_passes(&where, &r->psf, r->in, r->out,
                                       2.0 * options->iterations + SETUP_PASSES));
    cw_status status = restore_on(r, &where);
    if (status != CW_ERROR_ARGUMENT && retreat_to_cpu(&where, status))
        status = restore_on(r, &where);
    return finish_on_target(&where, status);
}

static NOT_INLINED cw_status deconvolve(const cw_array *in, const cw_array *psf,
                                        const cw_array *out, const cw_deconvolve_options *options) {
    TRY(check_size("options", options->size, sizeof *options, "CW_DECONVOLVE_DEFAULTS"));
    restoration r = {.in = in, .out = out, .options = options};
    TRY(open_kernel("PSF", psf, options->queue, false, &r.psf));
    const cw_status status = place_and_restore(&r, psf);
    release_buffer(&r.psf.copy);
    return status;
}

cw_status cw_deconvolve(const cw_array *in, const cw_array *psf, const cw_array *out,
                        const cw_deconvolve_options *options) {
    static const cw_deconvolve_options defaults = CW_DECONVOLVE_DEFAULTS;
    return WITH_DEFAULT_FENV(deconvolve(in, psf, out, options ? options : &defaults));
}
