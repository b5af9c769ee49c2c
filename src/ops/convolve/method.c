/* Chooses the method and the transforms' size, by estimates of their times. */
#include "ops/convolve/engine.h"

enum {
    LENGTH_GRAIN = 16,
    MOST_CHOICES = 96,
    TILE_COPIES = 3,
    LEAST_TEAM = 4,
    FUSED_ALWAYS_PIXELS = 1 << 20
};
#define LONGEST ((i64)1 << 58)
#define LONGEST_TRANSFORM ((i64)1 << 30)
#define KERNEL_SHARE 0.4  /* of a tile's time, to transform the kernel */
#define BATCH_BYTES 160e6 /* of tiles on a GPU */

int64_t cw_power_of_two_length(int64_t length) {
    if (length < 1 || length > LONGEST)
        return 0;
    return length == 1 ? 1 : (i64)1 << (64 - __builtin_clzll((u64)length - 1));
}

int64_t cw_fast_length(int64_t length) {
    i64 best = cw_power_of_two_length(length);
    for (i64 fives = 1; fives < best; fives *= 5)
        for (i64 odd = fives; odd < best; odd *= 3)
            best = least_of(best, odd * cw_power_of_two_length(steps_in(length, odd)));
    return best;
}

int fused_points(i64 length) {
    for (int points = 16; points <= MOST_FUSED_POINTS; points += points < 24 ? 4 : 8) {
        const i64 team = length / points;
        if (length % points == 0 && team >= LEAST_TEAM && team <= GROUP_THREADS &&
            !(team & (team - 1)))
            return points;
    }
    return 0;
}

size_t fused_shared_bytes(i64 length) {
    return GROUP_THREADS * (size_t)(fused_points(length) + 1) * sizeof(float);
}

const kept_kind *transforms_of(const cw_device *device) {
    return !device ? &fftw_line : device->driver == &cuda_driver ? &cufft_tiles : &vkfft_tiles;
}

bool can_transform(const cw_device *device, const i64 size[3]) {
    return transforms_of(device)->make || (!device && !is_one_line(size));
}

/* Seconds in float32. */
typedef struct costs {
    double pixel, tap, plane;     /* of a direct sum: for each stage, tap and plane of a kernel */
    double row;                   /* of either, for each row that is read */
    double lone_kernel;           /* the share more for a kernel that one tile uses once */
    double start;                 /* of transforms: more launches, and those for the kernel */
    double point, tile;           /* of transforms, but for the axes' own */
    double axis, octave;          /* of each axis, for each point: and more for each doubling */
    double per_three, per_five;   /* shares more for each such factor of a length */
    double cached_bytes, spilled; /* for each point, as a tile outgrows the caches */
    double on_rows;               /* a factor on the cost of the x axis */
    i64 patch[2];                 /* a direct sum takes as long for part of one as for all */
    double not_two;               /* a share more for a length that is no power of two */
    size_t fused_room;            /* a group's shared memory, if the transforms are fused */
} costs;

static costs cpu_costs(isa set, bool is_line) {
    static const double per_tap[ISA_COUNT] = {1.5e-9, 17e-12, 8e-12};
    return (costs){.pixel = 0.3e-9,
                   .tap = per_tap[set],
                   .point = 0.55e-9,
                   .row = is_line ? 0 : 80e-9,
                   .lone_kernel = is_line ? KERNEL_SHARE : 0.15,
                   .tile = 0.3e-6,
                   .axis = is_line ? 0.05e-9 : 0,
                   .octave = is_line ? 0.06e-9 : 0.03e-9,
                   .on_rows = 1.1,
                   .patch = {1, 1},
                   .per_three = is_line ? 0.3 : 0.1,
                   .per_five = 0.1,
                   .cached_bytes = 0.55e6,
                   .spilled = 0.17e-9};
}

static costs costs_of(const problem *job, const target *where, bool fused) {
    if (!where->device)
        return cpu_costs(where->set, is_one_line(job->size));
    return (costs){
        .pixel = 5e-12,
        .tap = 0.09e-12,
        .plane = 3e-12,
        .point = fused ? 4e-12 : 8e-12,
        .lone_kernel = KERNEL_SHARE,
        .tile = 2e-9,
        .start = job->repeats ? 8e-6 : 30e-6,
        .axis = fused ? 2e-12 : 3e-12,
        .octave = 0.12e-12,
        .on_rows = 1.5,
        .patch = {PATCH_COLUMNS, is_one_line(job->size) && job->length[1] < BAND ? 1 : PATCH_ROWS},
        .not_two = fused ? 0.1 : 0.9,
        .fused_room = fused ? where->device->shared_bytes : 0};
}

/* The least fast length that is a whole number of vectors, or that can be fused. Past the longest
 * transform if there is none. */
static i64 transform_length(const costs *c, i64 least) {
    if (!c->fused_room)
        return LENGTH_GRAIN * cw_fast_length(steps_in(least, LENGTH_GRAIN));
    const i64 power = cw_power_of_two_length(most_of(least, 16 * LEAST_TEAM));
    for (i64 length = power / 8 * 5; length && length <= power; length += power / 8)
        if (length >= least && fused_points(length) &&
            fused_shared_bytes(length) + sizeof(survey) <= c->fused_room)
            return length;
    return LONGEST_TRANSFORM + 1;
}

static double sum_seconds(const problem *job, const costs *c, bool by_axis) {
    double pixels = (double)job->length[2];
    for (int axis = 0; axis < 2; axis++)
        pixels *= (double)(steps_in(job->length[axis], c->patch[axis]) * c->patch[axis]);
    const double pixel = c->pixel + c->row / (double)job->length[0];
    /* Taps in one row share no loads. */
    if (!by_axis)
        return pixels * (pixel + c->plane * (double)job->size[2] +
                         c->tap * (double)product_of(job->size) * (job->size[1] < 3 ? 2 : 1));
    double seconds = pixel + c->plane * (double)job->size[2];
    for (int axis = 0; axis < 3; axis++)
        if (job->size[axis] > 1)
            seconds += c->pixel / 2 + c->tap * (double)job->size[axis] * (axis == 1 ? 1 : 3);
    return pixels * seconds;
}

/* One way to cut an axis. */
typedef struct cut {
    i64 length, step, tiles;
    double seconds; /* for each point */
} cut;

static cut cut_of(const costs *c, int axis, i64 length, i64 step, i64 outputs) {
    double share = (axis ? 1 : c->on_rows) * (length & (length - 1) ? 1 + c->not_two : 1);
    for (i64 rest = length; rest % 3 == 0; rest /= 3)
        share *= 1 + c->per_three;
    for (i64 rest = length; rest % 5 == 0; rest /= 5)
        share *= 1 + c->per_five;
    const double seconds = length > 1 ? share * (c->axis + c->octave * log2((double)length)) : 0;
    return (cut){length, step, steps_in(outputs, step), seconds};
}

/* Taps that pass a transform's end wrap round to its start, which is harmless where both are 0. */
static i64 least_whole_length(const problem *job, int axis) {
    const i64 reach = job->length[axis] + job->size[axis] - 1;
    return most_of(most_of(job->length[axis], job->size[axis]),
                   most_of(job->live_end[axis], reach - job->live_first[axis]));
}

static int list_cuts(const problem *job, const costs *c, int axis, cut *cuts) {
    const i64 size = job->size[axis], outputs = job->length[axis], period = job->period[axis];
    int count = 0;
    if (axis && size == 1) {
        cuts[0] = cut_of(c, axis, 1, 1, outputs);
        return 1;
    }
    if (period >= most_of(size, outputs) && period == transform_length(c, period))
        cuts[count++] = cut_of(c, axis, period, outputs, outputs);
    /* The smallest fast lengths, as the next few may be faster still. */
    const i64 whole = transform_length(c, least_whole_length(job, axis));
    for (i64 length = whole; length <= whole + whole / (c->not_two > 0 ? 2 : 8) &&
                             length <= LONGEST_TRANSFORM && count < MOST_CHOICES;
         length = transform_length(c, length + 1))
        cuts[count++] = cut_of(c, axis, length, outputs, outputs);
    const i64 longest = least_of(whole - 1, least_of(most_of(32 * size, 4096), LONGEST_TRANSFORM));
    for (i64 length = transform_length(c, size + size / 4);
         job->method != CW_CONVOLVE_WHOLE && length <= longest && count < MOST_CHOICES;
         length = transform_length(c, length + 1))
        cuts[count++] = cut_of(c, axis, length, length - size + 1, outputs);
    return count;
}

static double transform_seconds(const problem *job, const costs *c, const cut *const *by) {
    const double points = (double)by[0]->length * (double)by[1]->length * (double)by[2]->length;
    const double tiles = (double)by[0]->tiles * (double)by[1]->tiles * (double)by[2]->tiles;
    const double bytes = points * (job->wide ? 8 : 4);
    const double spills = (bytes > c->cached_bytes) + (bytes > 4 * c->cached_bytes) +
                          2 * (bytes > 16 * c->cached_bytes);
    const double each = c->point + c->row / (double)by[0]->length + by[0]->seconds +
                        by[1]->seconds + by[2]->seconds + spills * c->spilled;
    const double kernel = job->repeats ? 0 : tiles > 1 ? KERNEL_SHARE : c->lone_kernel;
    const double seconds = c->start + (tiles + kernel) * (points * each + c->tile);
    /* What does not fit is a last resort. */
    const double excess = TILE_COPIES * bytes / (double)job->room;
    return excess > 1 ? seconds * 1e6 * excess : seconds;
}

static scheme best_transform(const problem *job, const costs *c) {
    cut cuts[3][MOST_CHOICES];
    int counts[3];
    for (int axis = 0; axis < 3; axis++)
        counts[axis] = list_cuts(job, c, axis, cuts[axis]);
    scheme best = {.is_fused = c->fused_room, .seconds = INFINITY};
    for (int z = 0; z < counts[2]; z++) {
        for (int y = 0; y < counts[1]; y++) {
            for (int x = 0; x < counts[0]; x++) {
                const cut *const by[3] = {&cuts[0][x], &cuts[1][y], &cuts[2][z]};
                bool whole = true;
                for (int axis = 0; axis < 3; axis++)
                    whole = whole && (by[axis]->tiles == 1 || by[axis]->length == 1);
                double seconds = transform_seconds(job, c, by);
                if (whole && job->method == CW_CONVOLVE_TILED) /* only if too small to cut */
                    seconds *= 1e3;
                if (seconds >= best.seconds)
                    continue;
                best.seconds = seconds;
                best.method = whole ? CW_CONVOLVE_WHOLE : CW_CONVOLVE_TILED;
                for (int axis = 0; axis < 3; axis++) {
                    best.length[axis] = by[axis]->length;
                    best.step[axis] = by[axis]->step;
                    best.tiles[axis] = by[axis]->tiles;
                }
            }
        }
    }
    return best;
}

/* Batches of one size, as each size needs a plan of its own. */
static i64 batch_of(const problem *job, const scheme *plan) {
    const double bytes = (double)product_of(plan->length) * (job->wide ? 8 : 4);
    const i64 most = (i64)fmax(fmin(BATCH_BYTES, (double)job->room / TILE_COPIES) / bytes, 1);
    const i64 tiles = product_of(plan->tiles);
    return steps_in(tiles, steps_in(tiles, least_of(most, MAX_GROUPS)));
}

cw_status choose_scheme(const problem *job, const target *where, scheme *best) {
    const costs c = costs_of(job, where, false);
    const bool is_auto = job->method == CW_CONVOLVE_AUTO;
    const i64 most_taps = job->wide ? LONGEST : MOST_NARROW_TAPS;
    if (job->method == CW_CONVOLVE_SEPARABLE && !job->separable)
        return FAIL(CW_ERROR_ARGUMENT,
                    "the kernel is not separable: it is no outer product of one list an axis");
    if (job->method >= CW_CONVOLVE_TILED && !can_transform(where->device, job->size))
        return FAIL(CW_ERROR_DEVICE,
                    "device %s has no FFT for this kernel: cubewarp was built without %s",
                    cw_device_name(where->device), where->device ? "VkFFT" : "FFTW");

    *best = (scheme){.method = CW_CONVOLVE_DIRECT, .seconds = INFINITY};
    if (job->method == CW_CONVOLVE_DIRECT || (is_auto && product_of(job->size) <= most_taps))
        best->seconds = sum_seconds(job, &c, false);
    const double by_axis = sum_seconds(job, &c, true);
    if (job->method == CW_CONVOLVE_SEPARABLE ||
        (is_auto && job->separable && by_axis < best->seconds &&
         job->size[0] + job->size[1] + job->size[2] <= most_taps))
        *best = (scheme){.method = CW_CONVOLVE_SEPARABLE, .seconds = by_axis};
    const bool may_fuse = where->device && !job->wide && job->size[1] > 1;
    for (int fused = may_fuse; fused >= 0 && (is_auto || job->method >= CW_CONVOLVE_TILED);
         fused--) {
        const costs own = costs_of(job, where, fused);
        /* No transform is quicker than its passes over memory. */
        if (!can_transform(where->device, job->size) ||
            best->seconds < (own.point + 2 * own.axis) * (double)product_of(job->length))
            continue;
        const scheme transformed = best_transform(job, &own);
        if (transformed.seconds < best->seconds) {
            *best = transformed;
            best->batch = batch_of(job, best);
        }
        /* A library wins only where the shortest fused lengths are too long. */
        if (best->is_fused && product_of(job->length) >= FUSED_ALWAYS_PIXELS)
            break;
    }
    if (isinf(best->seconds))
        return FAIL(CW_ERROR_ARGUMENT, "a transform would pass the limit of 2^30 points an axis");
    best->seconds *= job->wide ? 2 : 1;
    return CW_OK;
}
