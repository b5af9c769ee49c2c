/* The CPU back end for points: shares them, or a scatter's stripes, among threads. */
#include "ops/points/cpu.h"

#include "device/memory.h"
#include "ops/points/cpu_sort.h"

VARIANT_TABLE(point_kernel, point_kernels);

#define SECONDS_PER_THREAD 50e-6 /* less work does not repay waking a thread */
#define SECONDS_PER_TASK 400e-6
#define SECONDS_PER_ROUND 20e-3 /* of a scatter's owners, between reports of progress */
#define SECONDS_PER_WORD 1e-9
#define MOST_DECODED_BYTES 300e6
enum {
    TASKS_AT_LEAST = 16,
    ALLOT_FROM = 1 << 20, /* points that all owners together would read */
    SORTED_BLOCKS = 3,    /* in one task */
    MOST_OWNERS = 16,     /* each reads every point that is scattered, and has a bit in `reach` */
    STRIPES_PER_OWNER = 4
};

static double cost_of(const point_job *job, bool scatters) {
    return point_cost(&job->recipe, own_tap_count(&job->layout), scatters);
}

static int threads_for(double seconds, const target *where) {
    return (int)fmin(where->threads, 1 + seconds / SECONDS_PER_THREAD);
}

/* With `tiles`, a block is as tall as can be, which tends to read a compact part of the field. */
static blocks cut_points(const point_job *job, double cost, bool tiles) {
    if (cost * CHUNK > SECONDS_PER_ROUND) /* a whole chunk could not be cancelled in time */
        return blocks_of(job, (i64)fmax(SECONDS_PER_ROUND / cost, 1), 1);
    const i64 *length = job->layout.length;
    const double fair = (double)point_count(job) / CHUNK / TASKS_AT_LEAST;
    const i64 chunks =
        (i64)fmax(fmin(fmin(SECONDS_PER_TASK / cost / CHUNK, fair), BLOCK_CHUNKS), 1);
    const i64 rows =
        most_of(least_of(length[1], tiles ? chunks : chunks / steps_in(length[0] + 1, CHUNK)), 1);
    return blocks_of(job, chunks / rows * CHUNK, rows);
}

/* ---- Sample ---- */

typedef struct sampling {
    team shared;
    const target *where;
} sampling;

static cw_status sample_in_order(const point_job *job, const bands *sorted, progress *watcher,
                                 void *context) {
    sampling *s = context;
    team *shared = &s->shared;
    const double cost = cost_of(job, false), points = (double)point_count(job);
    shared->job = job;
    shared->sorted = sorted;
    shared->cut = cut_points(job, cost, job->layout.length[1] >= FEWEST_TILE_ROWS);
    if (sorted) /* the first band of a block comes unasked */
        shared->cut = blocks_of(job, shared->cut.size[0] * SORTED_BLOCKS, 1);
    /* Coordinates pass through the cache too, and drive the output from it. */
    const recipe *r = &job->recipe;
    const int coordinate_bytes = sorted || r->mesh ? 0 : r->axes * (r->float32_points ? 4 : 8);
    shared->stream = points * (pixel_size(r->values) + coordinate_bytes) > FAR_CACHE_BYTES &&
                     job->layout.values.stride[0] == format_size(r->values.format);
    return run_in_ranges(shared->cut.total, threads_for(points * cost, s->where), watcher,
                         point_kernels[s->where->set][job->wide]->sample, shared);
}

static cw_status sample_field(sampling *s, const point_job *job, const field *f,
                              progress *watcher) {
    const double bytes = (double)pixel_count(f) * pixel_size(f->as);
    progress own = *watcher;
    return is_worth_sorting(job, bytes)
               ? run_sorted(job, bytes, true, s->where->threads, &own, sample_in_order, s)
               : sample_in_order(job, NULL, watcher, s);
}

/* Rows have room for the padding of their last vector. */
static field decoded_field(const point_job *job) {
    field f = job->layout.image;
    f.as = (storage){job->wide ? FORMAT_F64 : FORMAT_F32, false, 1, f.as.components * f.as.parts};
    f.offset = 0;
    f.stride[0] = format_size(f.as.format);
    f.stride[1] = (steps_in(f.size[0], PADDING) | 1) * PADDING * f.stride[0];
    f.stride[2] = f.stride[1] * f.size[1];
    f.component_stride = f.stride[2] * f.size[2];
    for (int axis = job->recipe.axes; axis < 3; axis++)
        f.stride[axis] = 0;
    return f;
}

/* Rows of taps that are packed come cheaply as they are, so it takes more points then. */
static bool is_worth_decoding(const point_job *job) {
    const recipe *r = &job->recipe;
    const field *f = &job->layout.image;
    const double pixels = (double)pixel_count(f), taps = pow(most_taps(r, job->wide), r->axes);
    return !r->pool && !is_plain_field(f, job->data[FIELD], job->wide) && taps > 1 &&
           f->size[0] >= PADDING && (double)point_count(job) * taps > pixels * (r->step ? 6 : 2) &&
           pixels * f->as.components * f->as.parts * (job->wide ? 8 : 4) < MOST_DECODED_BYTES;
}

static cw_status decode_and_sample(sampling *s, const point_job *job, progress *watcher) {
    const field *f = &s->shared.decoded;
    TRY(run_tasks(steps_in(f->size[1] * f->size[2], DECODED_ROWS),
                  threads_for((double)pixel_count(f) * SECONDS_PER_WORD, s->where), NULL,
                  point_kernels[s->where->set][job->wide]->decode, &s->shared));
    return sample_field(s, job, f, watcher);
}

cw_status sample_on_cpu(const point_job *job, target *where, progress *watcher) {
    sampling s = {{.job = job}, where};
    if (!is_worth_decoding(job))
        return sample_field(&s, job, &job->layout.image, watcher);
    const field *f = &s.shared.decoded;
    s.shared.decoded = decoded_field(job);
    TRY(borrow_scratch(NULL, (size_t)(f->component_stride * f->as.components),
                       &s.shared.decoded_data));
    const cw_status status = decode_and_sample(&s, job, watcher);
    give_scratch(NULL, s.shared.decoded_data, 0);
    return status;
}

/* ---- Scatter ---- */

static cw_status clear_words(tasks *list, int worker, void *context) {
    const team *shared = context;
    enum { WORDS = 8 * SETTLED_WORDS }; /* a huge page, so that two threads do not fault on one */
    for (i64 task; next_task(list, worker, &task);)
        if (task * WORDS < shared->job->words)
            memset((u64 *)shared->tallies + task * WORDS, 0,
                   sizeof(u64) * (size_t)least_of(WORDS, shared->job->words - task * WORDS));
    return CW_OK;
}

/* A stripe is at least as thick as a point's taps, so that those touch at most two. */
static void plan_stripes(team *shared, int threads) {
    const point_job *job = shared->job;
    const field *f = &job->layout.image;
    const int axis = job->recipe.axes - 1;
    const i64 taps = taps_on_axis(job, f->filter, axis);
    const i64 length = job->pool ? job->pool->images : least_of(f->size[axis], FAR);
    const i64 thinnest = job->pool ? 1 : 8 * taps;
    for (shared->owners = 1;
         2 * shared->owners <= least_of(least_of(threads, MOST_OWNERS), length / thinnest);)
        shared->owners *= 2;
    while ((i64)1 << shared->stripe_shift <
           most_of(thinnest, length / shared->owners / STRIPES_PER_OWNER))
        shared->stripe_shift++;
}

typedef struct scatter {
    team shared;
    const point_kernel *kernel;
    int threads;
    u16 *reach;
} scatter;

static cw_status run_pass(const point_job *job, const bands *sorted, progress *watcher,
                          void *context) {
    scatter *s = context;
    team *shared = &s->shared;
    const double cost = cost_of(job, true), start = watcher->start, share = watcher->share;
    shared->job = job;
    shared->sorted = sorted;
    shared->cut = cut_points(job, cost, false);
    const i64 total = shared->cut.total;
    const i64 round = (i64)(1 + SECONDS_PER_ROUND * s->threads / cost /
                                    (double)(shared->cut.size[0] * shared->cut.size[1]));
    watcher->share = 0;
    const bool allots = shared->pass == 0 && shared->owners > 1 && !job->pool &&
                        shared->cut.size[0] % CHUNK == 0 &&
                        point_count(job) * shared->owners >= ALLOT_FROM;
    shared->reach = allots ? s->reach : NULL;
    if (allots)
        TRY(run_tasks(total, s->threads, watcher, s->kernel->allot, shared));
    for (shared->first_block = 0; shared->first_block < total; shared->first_block += round) {
        shared->end_block = least_of(shared->first_block + round, total);
        watcher->start = start + share * (double)shared->first_block / (double)total;
        TRY(run_tasks(shared->owners, shared->owners, watcher, s->kernel->spread, shared));
    }
    return CW_OK;
}

static cw_status run_passes(scatter *s, const point_job *job, const target *where,
                            const progress *whole) {
    team *shared = &s->shared;
    const double bytes = (double)job->words * sizeof(u64);
    const int word_threads = threads_for((double)job->words * SECONDS_PER_WORD, where);
    const i64 word_tasks = steps_in(job->words, SETTLED_WORDS);
    progress watcher = *whole;
    watcher.share = 0;
    plan_stripes(shared, s->threads);
    TRY(run_tasks(word_tasks, word_threads, &watcher, clear_words, shared));
    TRY(run_tasks(shared->cut.total, s->threads, &watcher, s->kernel->survey, shared));
    for (shared->pass = 0; shared->pass < STAGE_SURVEY; shared->pass++) {
        watcher.share = whole->share / STAGE_SURVEY;
        watcher.start = whole->start + shared->pass * watcher.share;
        TRY(shared->pass == 0 && is_worth_sorting(job, bytes)
                ? run_sorted(job, bytes, false, s->threads, &watcher, run_pass, s)
                : run_pass(job, NULL, &watcher, s));
    }
    /* This alone writes the grid, and so cannot be cancelled. */
    return run_tasks(word_tasks, word_threads, NULL, s->kernel->settle, shared);
}

cw_status scatter_on_cpu(const point_job *job, target *where, progress *watcher) {
    const double cost = cost_of(job, true);
    scatter s = {.shared = {.job = job, .cut = cut_points(job, cost, false)},
                 .kernel = point_kernels[where->set][job->wide],
                 .threads = threads_for(cost * (double)point_count(job), where)};
    const i64 chunks = chunk_number(job, (i64[]){0, 0, job->layout.length[2]});
    void *memory;
    TRY(borrow_scratch(NULL,
                       (size_t)job->words * sizeof(u64) +
                           (size_t)s.shared.cut.total * sizeof *s.shared.bottom +
                           (size_t)chunks * sizeof *s.reach,
                       &memory));
    s.shared.tallies = memory;
    s.shared.bottom = (void *)((u64 *)memory + job->words);
    s.reach = s.shared.bottom[s.shared.cut.total];
    const cw_status status = run_passes(&s, job, where, watcher);
    give_scratch(NULL, memory, 0);
    return status;
}
