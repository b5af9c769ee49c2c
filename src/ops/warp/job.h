/* A warp after checks and planning: what a back end is given. */
#ifndef CW_OPS_WARP_JOB_H
#define CW_OPS_WARP_JOB_H

#include <cubewarp/warp.h>

#include "core/numbers.h"
#include "core/pool.h"
#include "device/choice.h"
#include "math/sampler.h"

/* Frames that agree in all of this share a kernel. */
typedef struct warp_kind {
    method by;
    bool wide;   /* float64 arithmetic */
    bool scaled; /* the map's gain is not 1 */
} warp_kind;

/* Frames at even steps in memory. */
typedef struct planes {
    void *data;
    cw_device *device;
    i64 offset;
    i64 stride[3]; /* bytes, in x, y and frame; all planes of a volume read the same input */
    int element_size;
    int format;
    bool swapped;
} planes;

/* Pixels from `first` up to `end` on each axis. */
typedef struct rect {
    i64 first[3], end[3];
} rect;

/* The slanted outline of a frame's footprint within its box, as two bands: in row y of the box,
 * taps lie from low + slope y up to high + slope y. */
typedef struct outline {
    double slope[2], low[2], high[2];
} outline;

typedef struct warp_job {
    warp_kind kind;
    planes in, out;
    rect area; /* the output pixels that `out` holds; axis 2 counts frames, or a volume's planes */
    const frame_map *maps;
    bool per_frame; /* else one map serves all frames */
    u64 grain;
    int parts;
    source from[2]; /* these two by part */
    coding code[2];
    filtering how;
    fill_bounds bounds;
    bool bounded;
    bool marks;            /* see encode */
    bool only_valid;       /* leaves the output as it is where the result is missing */
    bool coefficients;     /* a spline stops at them */
    const outline *needed; /* of a prefilter's area, if given: the rest will not be read */
} warp_job;

static inline i64 rect_length(const rect *r, int axis) {
    // NOLINTNEXTLINE(clang-analyzer-core.*): there are at most 3 axes
    return r->end[axis] - r->first[axis];
}

static inline double fixed_value(fixed a) {
    return (double)a.whole + (double)(i64)(a.fraction >> 11) * 0x1p-53;
}

static inline u64 real_bits(double value, bool wide) {
    return wide ? as_ulong(value) : as_uint((float)value);
}

/* The axes that are resampled. */
static inline int job_axes(const warp_job *job) {
    return job->kind.by.volume ? 3 : 2;
}

static inline i64 job_frames(const warp_job *job) {
    return rect_length(&job->area, 2);
}

static inline double job_pixels(const warp_job *job) {
    return (double)rect_length(&job->area, 0) * (double)rect_length(&job->area, 1) *
           (double)job_frames(job);
}

static inline i64 job_map_count(const warp_job *job) {
    return job->per_frame ? job_frames(job) : 1;
}

static inline bool job_has_input(const warp_job *job) {
    return job->from[0].size[0] && job->from[0].size[1] && job->from[0].size[2];
}

static inline bool is_zero(fixed a) {
    return !a.whole && !a.fraction;
}

/* Whether the input's x follows from the column alone, and its y from the row. */
static inline bool keeps_axes_apart(const frame_map *map) {
    return is_zero(map->axis[0].per_row) && is_zero(map->axis[1].per_column);
}

static inline bool needs_prefilter(warp_kind kind) {
    return is_spline(kind.by.filter) && !kind.by.widened;
}

/* Where the edge is clamped, a spline's coefficients still change for so many pixels past it. The
 * maps and bounds of such a job count from the first of them. */
static inline i64 coefficient_margin(warp_kind kind, int edge, int reach) {
    return needs_prefilter(kind) && edge == EDGE_CLAMP ? reach : 0;
}

/* `frame` counts from the job's first. */
static inline const frame_map *job_map(const warp_job *job, i64 frame) {
    return job->maps + (job->per_frame ? frame : 0);
}

/* Bytes from an input or output element to one of its parts. */
static inline i64 input_part_offset(const warp_job *job, int part) {
    return job->from[part].part == PART_ZERO ? 0 : part * format_size(job->in.format);
}

static inline i64 output_part_offset(const warp_job *job, int part) {
    return part * format_size(job->out.format);
}

/* ---- footprint.c ---- */

typedef enum coverage { ALL_FILL, SOME_FILL, NO_FILL } coverage;

/* The taps that some output pixels read, before folding and without TAP_SLACK. */
coverage footprint(const warp_job *job, const frame_map *map, const rect *area, rect *taps);

/* The box about the footprints of all the job's frames. False if the output is all fill. */
bool job_footprint(const warp_job *job, rect *taps);

/* At least the length of a footprint on one axis, with TAP_SLACK, for any area of this size. */
double footprint_length(const axis_map *map, const i64 size[3]);

/* Narrows a source's window to the pixels that these taps fold onto. */
void fit_window(source *from, int axis, i64 first, i64 end);

outline outline_of(const frame_map *map, i64 width, i64 height);

/* Whether the taps that count lie near the outline. Within `margin` of the border that takes
 * bounds, and an edge up to `last_edge`: taps that fold back from afar can lie anywhere in the box.
 */
bool keeps_to_outline(const warp_job *job, const source *from, const rect *taps, int margin,
                      int last_edge);

/* Widened to all that lies within so many columns and rows of it. */
static inline outline grow_outline(outline shape, double columns, double rows) {
    for (int band = 0; band < 2; band++) {
        const double margin = columns + fabs(shape.slope[band]) * rows;
        shape.low[band] -= margin;
        shape.high[band] += margin;
    }
    return shape;
}

/* The first and the end of the box's `columns` that hold the taps of one row. */
static inline void outline_span(const outline *shape, i64 row, i64 columns, i64 ends[2]) {
    double low = 0, high = (double)columns;
    for (int band = 0; band < 2; band++) {
        double shift = shape->slope[band] * (double)row;
        low = shape->low[band] + shift > low ? shape->low[band] + shift : low;
        high = shape->high[band] + shift < high ? shape->high[band] + shift : high;
    }
    ends[0] = least_of((i64)low, columns);
    ends[1] = most_of((i64)high, ends[0]);
}

/* The taps of one output pixel, averaged over the frames. */
double taps_per_pixel(const warp_job *job);

/* ---- Back ends ---- */

/* About the seconds that one thread needs. */
double warp_cpu_cost(const warp_job *job, isa set);

cw_status warp_on_cpu(const warp_job *job, target *where, progress *watcher);
cw_status warp_on_gpu(const warp_job *job, target *where, progress *watcher);

static inline cw_status run_job(const warp_job *job, target *where, progress *watcher) {
    return (where->device ? warp_on_gpu : warp_on_cpu)(job, where, watcher);
}

/* For jobs that need the prefilter. */
cw_status run_spline(const warp_job *job, target *where, progress *watcher);

#endif
