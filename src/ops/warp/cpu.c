/* The CPU back end: shares blocks of the output among threads. */
#include "cpu/bytes.h"
#include "ops/warp/cpu_stage.h"

VARIANT_TABLE(warp_kernel, warp_kernels);
VARIANT_TABLE(warp_kernel, prefilter_kernels);

#define SECONDS_TO_SHARE 15e-6      /* less work does not repay waking a thread */
#define SECONDS_PER_THREAD 1.5e-6   /* further ones wake each other */
#define LEAST_SECONDS_PER_TASK 6e-6 /* less does not repay planning a block */
#define SECONDS_PER_TASK 250e-6
enum { TASKS_PER_THREAD = 8, BLOCK_DEPTH = 32 };

typedef struct schedule {
    const warp_job *job;
    const warp_kernel *kernel;
    i64 block[3], blocks[3];
    i64 lead; /* the first block is this much narrower, so that the others begin on cache lines */
    bool stream;
} schedule;

static double frame_pixels(const warp_job *job) {
    return (double)rect_length(&job->area, 0) * (double)rect_length(&job->area, 1);
}

double warp_cpu_cost(const warp_job *job, isa set) {
    static const double per_tap[ISA_COUNT] = {1.2e-9, 60e-12, 35e-12};
    const method by = job->kind.by;
    const frame_map *map = job->maps;
    double taps = 8 + taps_per_pixel(job) * (by.filter == FILTER_AREA ? 12 : by.widened ? 2 : 1);
    if (!by.volume && keeps_axes_apart(map)) { /* a row shares the sums down the columns */
        const double step = fabs(fixed_value(map->axis[0].per_column));
        const double across = 2 * (double)map->axis[0].reach, down = 2 * (double)map->axis[1].reach;
        taps =
            fmin(taps, by.widened ? 10 + 3 * across + 1.5 * down * step : 4 + across + down * step);
    }
    if (needs_prefilter(job->kind))
        taps += job_axes(job) * job->how.spline_reach;
    double frame = frame_pixels(job) * taps * per_tap[set] * (job->kind.wide ? 1.8 : 1);
    return (frame + 0.5e-6) * (double)job_frames(job) * job->parts;
}

static void run_block(const void *context, i64 task, void *stage) {
    const schedule *plan = context;
    const warp_job *job = plan->job;
    rect block;
    for (int axis = 0; axis < 3; task /= plan->blocks[axis++]) {
        const i64 index = task % plan->blocks[axis];
        i64 first = job->area.first[axis] + index * plan->block[axis] - (axis ? 0 : plan->lead);
        block.first[axis] = most_of(first, job->area.first[axis]);
        block.end[axis] =
            index == plan->blocks[axis] - 1 ? job->area.end[axis] : first + plan->block[axis];
    }
    plan->kernel->run(job, &block, stage, plan->stream);
}

/* Blocks of about `pixels` pixels: wide, for the sake of the hardware's prefetching. */
static void cut_frames(schedule *plan, double pixels) {
    const warp_job *job = plan->job;
    i64 width = rect_length(&job->area, 0), height = rect_length(&job->area, 1);
    i64 rows = 1, columns = 16;
    while ((double)(rows * columns) * 2 <= pixels && (rows < height || columns < width)) {
        if (columns < width &&
            (rows >= height || columns <= rows || (rows >= 64 && columns < 1024)))
            columns *= 2;
        else
            rows *= 2;
    }
    plan->block[0] = columns;
    plan->block[1] = rows;
    plan->blocks[0] = steps_in(width, columns);
    plan->blocks[1] = steps_in(height, rows);
    if (plan->stream && columns >= CACHE_LINE)
        plan->lead = (i64)(((uintptr_t)job->out.data + (uintptr_t)job->out.offset) % CACHE_LINE) /
                     job->out.element_size;
}

cw_status warp_on_cpu(const warp_job *job, target *where, progress *watcher) {
    const i64 frames = job_frames(job);
    double seconds = warp_cpu_cost(job, where->set), pixels = job_pixels(job);
    /* A zoom's time goes mostly into moving bytes, which cost more from another core's cache. */
    const bool is_upright = keeps_axes_apart(job->maps);
    const bool shrinks = fabs(fixed_value(job->maps->axis[1].per_row)) > 1;
    const double worth = seconds / (!is_upright ? 0.6 : shrinks ? 3 : 5);
    const int threads =
        worth < SECONDS_TO_SHARE ? 1 : (int)fmin(where->threads, worth / SECONDS_PER_THREAD);
    /* A widened filter's footprints overlap, so that small blocks would repeat most of their work.
     */
    const bool overlaps = job->kind.by.widened;
    const double shares =
        fmin(threads * TASKS_PER_THREAD / (overlaps ? 2. : 1), seconds / LEAST_SECONDS_PER_TASK);
    const double count =
        fmax(seconds / SECONDS_PER_TASK / (overlaps ? 16 : 1), threads > 1 ? shares : 0.25);
    schedule plan = {.job = job,
                     .kernel = (job->kind.by.filter == FILTER_PREFILTER
                                    ? prefilter_kernels
                                    : warp_kernels)[where->set][job->kind.wide],
                     .stream = pixels * job->out.element_size > STREAM_ABOVE_BYTES &&
                               job->out.stride[0] == format_size(job->out.format) &&
                               !job->only_valid};
    /* A volume's blocks need depth, as its footprints are as thick as they are wide. */
    double depth = job->kind.by.volume ? fmin(cbrt(pixels / count), BLOCK_DEPTH) : 1;
    plan.block[2] = least_of((i64)fmax(fmax(depth, 1), (double)frames / count), frames);
    plan.blocks[2] = steps_in(frames, plan.block[2]);
    cut_frames(&plan, pixels / count / (job->kind.by.volume ? (double)plan.block[2] : 1));
    return run_staged(plan.blocks[0] * plan.blocks[1] * plan.blocks[2], threads, watcher, run_block,
                      &plan);
}
