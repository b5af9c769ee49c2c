/* Chooses the GPU's walk for a job, and its tiles. */
#include <stdio.h>
#include <stdlib.h>

#include "ops/warp/gpu.h"

extern const char direct_warp_text[], staged_warp_text[], stretched_warp_text[];

enum {
    BANK_BYTES = 4,
    BANKS = 32,
    UNIT_REGISTERS = 64 << 10,
    THREADS_A_UNIT = 2048,  /* that keep a compute unit busy */
    TILE_STATE_BYTES = 2304 /* the kernel's own shared memory, rounded up */
};
_Static_assert(4 * MAX_TILE == GROUP_THREADS, "each thread plans one term");

/* Pads the stage's rows so that a patch's taps fall into different banks of shared memory. The
 * offsets between rows, in banks, are the best of a count of conflicts over all angles. */
static i32 stage_pitch(const frame_map *map, i32 columns, int size) {
    double climb = fabs(fixed_value(map->axis[1].per_column));
    double along = fabs(fixed_value(map->axis[0].per_column));
    bool small = size < BANK_BYTES;
    int offset = climb > along ? 4 : small && climb > 0.1 * along ? 8 : 16;
    int numbers = small ? BANK_BYTES / size : 1, cycle = BANKS * numbers;
    return columns + (i32)least_of((offset * numbers - columns) & (cycle - 1),
                                   (-offset * numbers - columns) & (cycle - 1));
}

tile_map tile_map_of(const warp_job *job, const tiling *tiles, const frame_map *map) {
    tile_map result = {.map = *map};
    if (tiles->walk == direct_warp_text)
        return result;
    /* Pixels past the job's own take no part, and could overflow a position. */
    const i64 width = least_of(1 << tiles->width_shift, rect_length(&job->area, 0));
    /* A team's box is that of its own row. */
    const i64 height = tiles->walk == stretched_warp_text
                           ? 1
                           : least_of(tiles->height, rect_length(&job->area, 1));
    for (int axis = 0; axis < 2; axis++) {
        const axis_map *line = &map->axis[axis];
        fixed none = {0, 0}, across = fixed_times(line->per_column, width - 1);
        fixed down = fixed_times(line->per_row, height - 1);
        fixed low = fixed_add(across.whole < 0 ? across : none, down.whole < 0 ? down : none);
        fixed high = fixed_add(across.whole < 0 ? none : across, down.whole < 0 ? none : down);
        /* The margins cover the rounding of positions, and the fraction of the first one. */
        low = fixed_add(low, (fixed){-1, -job->grain});
        high = fixed_add(high, (fixed){1, job->grain});
        result.box_first[axis] = low.whole - line->reach + 1;
        result.box_length[axis] = high.whole + line->reach + 1 - result.box_first[axis];
    }
    result.box_length[0] += TAP_SLACK;
    if (tiles->walk != staged_warp_text)
        return result;
    /* The kernel moves the box's first column down to a whole quad. */
    result.box_length[0] = steps_in(result.box_length[0] + QUAD - 1, QUAD) * QUAD;
    if (result.box_length[0] <= QUAD * GROUP_THREADS) {
        result.quads = (i32)result.box_length[0] / QUAD;
        result.rows_at_once = GROUP_THREADS / result.quads;
        result.inverse_quads = (i32)steps_in(1 << 16, result.quads);
        result.pitch = stage_pitch(map, result.quads * QUAD, tiles->staged_size);
    }
    return result;
}

/* The shared memory that the job's most demanding frame needs; infinite if one cannot be staged. */
static double stage_bytes(const warp_job *job, const tiling *tiles) {
    double most = 0;
    for (i64 frame = 0; frame < job_map_count(job); frame++) {
        tile_map map = tile_map_of(job, tiles, &job->maps[frame]);
        most = fmax(most, map.pitch ? map.pitch * (double)map.box_length[1] : INFINITY);
    }
    return most * tiles->staged_size;
}

/* Takes the largest tile whose footprint can be staged. False if there is none. */
static bool choose_stage(const warp_job *job, tiling *tiles) {
    tiles->walk = staged_warp_text;
    const int in_size = format_size(job->in.format), real_size = job->kind.wide ? 8 : 4;
    /* Decoding each tap beats decoding the stage where there are few taps, or nothing to decode. */
    bool few_taps = job->kind.by.filter <= FILTER_LINEAR && !job->kind.by.widened;
    bool is_real = in_size == real_size && job->in.format >= FORMAT_F32 && !job->in.swapped;
    tiles->raw = job->parts == 1 && (few_taps || is_real);
    tiles->staged_size = tiles->raw ? in_size : real_size;
    static const struct {
        int width_shift, height;
    } shapes[] = {{6, 64}, {6, 48}, {5, 64}, {4, 64}, {5, 32}, {5, 16}, {4, 16}};
    for (int i = tiles->staged_size < BANK_BYTES ? 0 : 1; i < COUNT_OF(shapes); i++) {
        tiles->width_shift = shapes[i].width_shift;
        tiles->height = shapes[i].height;
        i64 half_width = 1 << tiles->width_shift >> 1, width = rect_length(&job->area, 0);
        bool too_wide = half_width >= PATCH_WIDTH && width <= half_width;
        bool too_tall =
            tiles->height > PATCH_WIDTH && rect_length(&job->area, 1) <= tiles->height / 2;
        double bytes = too_wide || too_tall ? INFINITY : stage_bytes(job, tiles);
        if (bytes + TILE_STATE_BYTES <= (double)tiles->device->shared_bytes) {
            tiles->stage_bytes = (size_t)bytes;
            return true;
        }
    }
    return false;
}

/* Whether each row of the output stands at one height in the input. */
static bool has_level_rows(const warp_job *job) {
    for (i64 frame = 0; frame < job_map_count(job); frame++) {
        const fixed climb = job->maps[frame].axis[1].per_column;
        if (climb.whole || climb.fraction)
            return false;
    }
    return true;
}

/* The more pixels of a level row share their columns' sums, the less is done twice. Other pixels
 * each get a team, which is small so that many add up their columns at once. */
static void choose_teams(const warp_job *job, tiling *tiles) {
    enum { LONG_ROW = 1 << 20 };
    const bool level = has_level_rows(job);
    const double rows = (double)rect_length(&job->area, 1) * (double)job_frames(job);
    const i64 width = rect_length(&job->area, 0);
    const double filling = (double)tiles->device->info.units * THREADS_A_UNIT;
    double step = 0, taps = 0;
    for (i64 frame = 0; frame < job_map_count(job); frame++) {
        step = fmax(step, fabs(fixed_value(job->maps[frame].axis[0].per_column)));
        taps = fmax(taps, 2 * (double)job->maps[frame].axis[0].reach);
    }
    int pixels = 1;
    while (level && pixels < least_of(width, GROUP_THREADS) && step * pixels < LONG_ROW &&
           (step * pixels + taps < GROUP_THREADS ||
            rows * (double)steps_in(width, pixels) * GROUP_THREADS > 2 * filling))
        pixels *= 2;
    const double teams = rows * (double)steps_in(width, pixels),
                 columns = step * (pixels - 1) + taps;
    int team = (int)most_of(pixels, taps > 4 * LEAST_TEAM ? 2 * LEAST_TEAM : LEAST_TEAM);
    while (team < GROUP_THREADS && team < columns && (level || teams * team < filling))
        team *= 2;
    tiles->walk = stretched_warp_text;
    tiles->width_shift = __builtin_ctz((unsigned)pixels);
    tiles->team_shift = __builtin_ctz((unsigned)team);
    tiles->height = GROUP_THREADS / team;
}

static void choose_image_tiles(const warp_job *job, tiling *tiles) {
    if (choose_stage(job, tiles))
        return;
    *tiles = (tiling){tiles->device, .walk = direct_warp_text, .width_shift = 4,
                      .height = GROUP_THREADS >> 4, .depth = 1};
    if (job->kind.by.widened && job->kind.by.filter != FILTER_AREA)
        choose_teams(job, tiles);
}

/* Threads that run together should read few rows of the input. So the further the output's rows
 * turn from the input's, the more a tile extends along the axis that follows those instead. Where
 * they hardly turn, a thread does best to step from row to row. */
static void choose_volume_tiles(const warp_job *job, tiling *tiles) {
    const axis_map *axis = job->maps->axis;
    const double along = fabs(fixed_value(axis[0].per_column));
    const double length =
        hypot(along, hypot(fixed_value(axis[1].per_column), fixed_value(axis[2].per_column)));
    const bool straight = along > 0.97 * length;
    tiles->width_shift = straight ? 5 : along > 0.5 * length ? 4 : 3;
    while (tiles->width_shift && rect_length(&job->area, 0) <= 1 << (tiles->width_shift - 1))
        tiles->width_shift--;
    tiles->height = GROUP_THREADS >> tiles->width_shift;
    const bool prefers =
        straight || fabs(fixed_value(axis[0].per_plane)) > fabs(fixed_value(axis[0].per_row));
    const i64 rows = least_of(rect_length(&job->area, 1), tiles->height),
              layers = least_of(job_frames(job), tiles->height);
    tiles->trades = layers == rows ? prefers : layers > rows;
    tiles->walk = direct_warp_text;
    /* Shallower tiles keep a device busy with a small volume. */
    const double deepest = job_pixels(job) / (2.0 * tiles->device->info.units * THREADS_A_UNIT);
    tiles->depth = (int)fmin(fmax(deepest, job->kind.by.widened ? 1 : 4), VOLUME_DEPTH);
}

/* Whether a volume has a short way to its taps. Data from the host arrives packed. */
static bool is_quick(const warp_job *job) {
    const method by = job->kind.by;
    return by.volume && !by.widened && by.filter < FILTER_AREA && job->parts == 1 &&
           (!job->in.device || job->from[0].stride[0] == job->in.element_size);
}

static bool is_short(method by) {
    return !by.widened && (by.filter <= FILTER_CUBIC || by.filter == FILTER_SPLINE3);
}

/* In a volume, many threads hide the wait for taps better than several pixels in each. */
static int resident_groups(const warp_job *job, const tiling *tiles) {
    const bool wide = job->kind.wide;
    if (is_quick(job))
        return (job->kind.by.filter <= FILTER_LINEAR ? 8 : 4) >> wide;
    if (tiles->walk == stretched_warp_text)
        return wide ? 3 : 4;
    return wide                                                                           ? 2
           : tiles->walk == staged_warp_text && is_short(job->kind.by) && !job->per_frame ? 6
                                                                                          : 3;
}

cw_status plan_tiling(const warp_job *job, cw_device *device, tiling *tiles) {
    *tiles = (tiling){.device = device, .depth = 1};
    (job->kind.by.volume ? choose_volume_tiles : choose_image_tiles)(job, tiles);
    const int groups = resident_groups(job, tiles);
    char defines[640];
    snprintf(defines, sizeof defines,
             "#define CW_WIDE %d\n#define THREADS %d\n#define FILTER %d\n#define WIDENED %d\n"
             "#define VOLUME %d\n#define SCALED %d\n#define ONLY_VALID %d\n#define QUICK %d\n"
             "#define RESIDENT_GROUPS %d\n#define MOST_REGISTERS %d\n#define IS_SHORT %d\n"
             "#define RAW %d\n#define STAGE_BITS u%d\n"
             "#define PER_FRAME %d\n#define MARKS %d\n"
             "#define IN_FORMAT %d\n#define IN_SWAPPED %d\n#define IN_BITS u%d\n"
             "#define OUT_FORMAT %d\n#define OUT_SWAPPED %d\n#define OUT_BITS u%d\n",
             job->kind.wide, GROUP_THREADS, job->kind.by.filter, job->kind.by.widened,
             job->kind.by.volume, job->kind.scaled, job->only_valid, is_quick(job), groups,
             is_quick(job) ? UNIT_REGISTERS / GROUP_THREADS / groups : 0, is_short(job->kind.by),
             tiles->raw, 8 * tiles->staged_size, job->per_frame, job->marks, job->in.format,
             job->in.swapped, 8 * format_size(job->in.format), job->out.format, job->out.swapped,
             8 * format_size(job->out.format));
    return gpu_find_kernel(device, tiles->walk, defines, &tiles->kernel);
}
