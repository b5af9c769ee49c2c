/* The CPU back end: each thread resamples and combines one tile at a time, within its caches. */
#include <stdlib.h>

#include "cpu/bytes.h"
#include "device/memory.h"
#include "ops/stack/job.h"
#include "ops/warp/cpu.h"

VARIANT_TABLE(stack_kernel, stack_kernels);
VARIANT_TABLE(warp_kernel, warp_kernels);

#define PILE_BYTES 4e6
#define MOST_PILE_BYTES 64e6   /* above which tiles may be smaller than is fast */
#define SAMPLES_PER_THREAD 3e3 /* less work does not repay waking a thread */
enum {
    DEPTH_PROBES = 32,
    FEW_FRAMES = 32,
    BATCH_PLANES = 12,
    TILES_PER_THREAD = 4,
    TILE_ASPECT = 32, /* wide, for the sake of the hardware's prefetching */
    MOST_TILE_PIXELS = 65536,
    LEAST_TILE_PIXELS = 1024
};

/* A share's jobs, planned for a tile at the start of a pile. */
typedef struct recipe {
    map_job values, cover;
} recipe;

typedef struct schedule {
    const slab *s;
    const target *where;
    recipe *recipes;
    i64 tile[2], columns;
    i64 step; /* reals from plane to plane: an odd number of cache lines */
} schedule;

/* A thread's memory. */
typedef struct desk {
    u8 *stage;
    double *sums;
    layer *layers;
    i64 *shares;
    u8 *reals;
    size_t size; /* of those */
} desk;

/* So that their tiles stay large however many frames there are. */
static bool goes_in_batches(const stack_job *job) {
    return job->how.method == METHOD_MEAN || job->how.method == METHOD_SUM;
}

/* About the most planes that lie on one pixel. */
static i64 depth_of(const slab *s) {
    i64 most = 1;
    for (i64 i = 0; i < s->count; i += steps_in(s->count, DEPTH_PROBES)) {
        const rect *box = &s->shares[i].box;
        const rect middle = rect_of(
            (i64[]){(box->first[0] + box->end[0]) / 2, (box->first[1] + box->end[1]) / 2}, 1, 1);
        i64 depth = 0;
        for (i64 j = 0; j < s->count; j++)
            if (rect_holds(&s->shares[j].box, &middle))
                depth += layer_planes(s->job, s->shares[j].own);
        most = most_of(most, depth);
    }
    return most;
}

/* Each frame that touches a tile costs all of it. */
static double tile_for_small_frames(const slab *s) {
    double pixels = 0;
    for (i64 i = 0; i < s->count; i++)
        pixels += rect_pixels(&s->shares[i].box);
    return s->count > FEW_FRAMES ? pixels / (double)s->count : INFINITY;
}

static void choose_tile(schedule *plan, i64 depth, int threads) {
    const rect *area = &plan->s->out.window;
    const i64 size = (i64)cw_type_size(layer_type(plan->s->job));
    depth = goes_in_batches(plan->s->job) ? least_of(depth, BATCH_PLANES) : depth;
    double pixels = fmin(PILE_BYTES / (double)(depth * size), MOST_TILE_PIXELS);
    if (threads > 1)
        pixels = fmin(pixels, rect_pixels(area) / (threads * TILES_PER_THREAD));
    pixels = fmax(fmin(pixels, tile_for_small_frames(plan->s)), LEAST_TILE_PIXELS);
    pixels = fmin(pixels, MOST_PILE_BYTES / (double)(depth * size));
    i64 *tile = plan->tile;
    tile[0] = STACK_GROUP;
    tile[1] = 2;
    while ((double)(2 * tile[0] * tile[1]) <= pixels)
        tile[tile[0] >= rect_length(area, 0) || tile[0] > TILE_ASPECT * tile[1]] *= 2;
    plan->columns = steps_in(rect_length(area, 0), tile[0]);
    plan->step = tile[0] * tile[1] + CACHE_LINE / size;
}

static bool goes_by_warp(const member *own) {
    return !own->place.map && is_spline(own->options.filter);
}

static cw_status plan_recipe(const schedule *plan, const share *part, recipe *made) {
    const stack_job *job = plan->s->job;
    const member *own = part->own;
    const layer first = layer_of(job, own, 0, plan->step);
    const rect tile = rect_of((i64[]){0, 0}, plan->tile[0], plan->tile[1]);
    const held_planes out = planes_of_layer(job, &first, &(cw_array){0}, &tile, plan->tile[0]);
    const map_task values = task_of(job, own, false), cover = task_of(job, own, true);
    if (!job->drizzles && !goes_by_warp(own))
        TRY(plan_map_job(&values, &part->in, &out, !own->place.map, &made->values));
    made->values.base.maps = &made->values.flat;
    return needs_cover(job, own) ? plan_map_job(&cover, &part->in, &out, false, &made->cover)
                                 : CW_OK;
}

static void run_map_job(const schedule *plan, map_job job, const rect *tile, void *out, u8 *stage) {
    job.base.area = *tile;
    job.base.out.data = out;
    map_kernel_for(&job, plan->where->set)->run(&job, tile, stage);
}

static cw_status make_layer(const schedule *plan, const desk *d, int index, const rect *tile) {
    const stack_job *job = plan->s->job;
    const share *part = plan->s->shares + d->shares[index];
    const recipe *made = plan->recipes + d->shares[index];
    const layer *own = d->layers + index;
    u8 *out = d->reals + own->start[IMAGE] * (i64)cw_type_size(layer_type(job));
    if (needs_cover(job, part->own))
        run_map_job(plan, made->cover, tile, out, d->stage);
    if (job->drizzles)
        return CW_OK;
    if (goes_by_warp(part->own)) {
        /* Outside its box the layer is missing, and the warp would ask for more of the frame. */
        const int size = (int)cw_type_size(layer_type(job));
        fill_numbers(out, plan->step, size, real_bits(NAN, job->wide));
        held_planes to =
            planes_of_layer(job, own, &(cw_array){.data = d->reals}, tile, plan->tile[0]);
        to.window = rect_meet(*tile, &part->box);
        to.plane[IMAGE] = cut_image(&to.plane[IMAGE], tile, &to.window);
        return warp_layer(part, &to, plan->where);
    }
    if (part->own->place.map) {
        run_map_job(plan, made->values, tile, out, d->stage);
        return CW_OK;
    }
    warp_job flat = made->values.base;
    flat.area = *tile;
    flat.out.data = out;
    warp_kernels[plan->where->set][flat.kind.wide]->run(&flat, tile, d->stage, false);
    return CW_OK;
}

static bool touches(const share *part, const rect *tile) {
    const rect common = rect_meet(*tile, &part->box);
    if (rect_is_empty(&common) || part->own->place.map)
        return !rect_is_empty(&common);
    const leaf flat = flat_leaf(part->own->place.matrix);
    const hull h = hull_of(&flat, &common);
    return hull_meets(&h, &part->own->place);
}

/* Makes the layers that the desk lists, and combines them. */
static cw_status run_batch(const schedule *plan, desk *d, tile_pile *pile, i64 reals) {
    const slab *s = plan->s;
    const size_t size = cw_type_size(layer_type(s->job));
    const size_t bytes = (size_t)(reals + (i64)pile->count * STACK_GROUP + plan->step) * size;
    if (bytes > d->size) {
        free(d->reals);
        d->reals = NULL;
        d->size = bytes + bytes / 4;
        TRY(borrow_scratch(NULL, d->size, (void **)&d->reals));
        memset(d->reals, 0, d->size); /* the padding of rows is combined too */
    }
    for (int i = 0; i < pile->count; i++)
        TRY(make_layer(plan, d, i, &pile->area));
    pile->reals = d->reals;
    pile->room = d->reals + (size_t)reals * size;
    stack_kernels[plan->where->set][s->job->wide]->combine(s, pile);
    return CW_OK;
}

static cw_status run_tile(const schedule *plan, desk *d, const rect *tile) {
    const slab *s = plan->s;
    tile_pile pile = {.layers = d->layers,
                      .sums = d->sums,
                      .first = true,
                      .pitch = (int)plan->tile[0],
                      .area = *tile};
    i64 reals = 0;
    for (i64 i = 0; i < s->count; i++) {
        if (!touches(s->shares + i, tile))
            continue;
        if (goes_in_batches(s->job) && reals >= BATCH_PLANES * plan->step) {
            TRY(run_batch(plan, d, &pile, reals));
            pile.first = false;
            reals = pile.count = 0;
        }
        d->shares[pile.count] = i;
        d->layers[pile.count++] = layer_of(s->job, s->shares[i].own, reals, plan->step);
        reals += layer_planes(s->job, s->shares[i].own) * plan->step;
    }
    pile.last = true;
    return run_batch(plan, d, &pile, reals);
}

static cw_status run_tiles(tasks *list, int worker, void *context) {
    const schedule *plan = context;
    const rect *area = &plan->s->out.window;
    const size_t count = (size_t)plan->s->count;
    const size_t sums = PLANES * (size_t)plan->step;
    desk d = {0};
    TRY(borrow_scratch(NULL,
                       STAGE_BYTES + sums * sizeof(double) + count * (sizeof(layer) + sizeof(i64)),
                       (void **)&d.stage));
    d.sums = (double *)(d.stage + STAGE_BYTES);
    d.layers = (layer *)(d.sums + sums);
    d.shares = (i64 *)(d.layers + count);
    cw_status status = CW_OK;
    for (i64 task; status == CW_OK && next_task(list, worker, &task);) {
        const i64 first[2] = {area->first[0] + task % plan->columns * plan->tile[0],
                              area->first[1] + task / plan->columns * plan->tile[1]};
        const rect tile = rect_meet(rect_of(first, plan->tile[0], plan->tile[1]), area);
        status = run_tile(plan, &d, &tile);
    }
    free(d.reals);
    return return_scratch(NULL, NULL, d.stage, status);
}

cw_status slab_on_cpu(const slab *s, const target *where, progress *watcher) {
    const i64 depth = depth_of(s);
    const double samples = rect_pixels(&s->out.window) * (double)depth;
    const int threads = (int)fmin(where->threads, 1 + samples / SAMPLES_PER_THREAD);
    schedule plan = {s, where, .recipes = malloc(sizeof(recipe) * (size_t)(s->count + 1))};
    if (!plan.recipes)
        return FAIL(CW_ERROR_MEMORY, "no memory left to plan the frames");
    choose_tile(&plan, depth, threads);
    cw_status status = CW_OK;
    for (i64 i = 0; i < s->count && status == CW_OK; i++)
        status = plan_recipe(&plan, s->shares + i, plan.recipes + i);
    if (status == CW_OK)
        status = run_tasks(plan.columns * steps_in(rect_length(&s->out.window, 1), plan.tile[1]),
                           threads, watcher, run_tiles, &plan);
    free(plan.recipes);
    return status;
}
