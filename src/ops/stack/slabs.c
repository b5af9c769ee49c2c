/* Cuts the result into slabs that fit the memory, and fetches and delivers their windows. */
#include <stdlib.h>

#include "cpu/bytes.h"
#include "device/memory.h"
#include "ops/copy/visit.h"
#include "ops/stack/job.h"

#define DEFAULT_MEMORY 500e6 /* which a device keeps between calls */
#define BAND_BIAS 1.2        /* whole rows are worth this much more memory, for the sake of files */
enum { LEAST_SLAB = 16, MOST_SLAB = 1 << 17 }; /* pixels a side */

enum { SMALL_WINDOW_BYTES = 32 << 10 };

typedef struct walk {
    const stack_job *job;
    const target *where;
    bool directly;
    share *shares;
    i64 count;
    u8 *arena; /* for the windows that callbacks fill and take */
    double arena_bytes;
} walk;

/* ---- Sizes ---- */

static double plane_bytes(const cw_array *plane, const rect *window) {
    const double bytes = plane->axes ? rect_pixels(window) * (double)cw_type_size(plane->type) : 0;
    return ceil(bytes / CACHE_LINE) * CACHE_LINE;
}

static double planes_bytes(const held_planes *held, const rect *window) {
    double bytes = 0;
    for (int i = 0; i < PLANES; i++)
        bytes += plane_bytes(&held->plane[i], window);
    return bytes;
}

static rect window_read(const member *own, const rect *box) {
    return rect_meet(taps_of(&own->place, &own->options, box), &own->planes.window);
}

/* The type in which a back end writes a plane. */
static cw_type working_type(const cw_array *plane) {
    return plane->type == CW_FLOAT32 ? CW_FLOAT32 : CW_FLOAT64;
}

static double slab_bytes(const walk *w, const rect *area) {
    const stack_job *job = w->job;
    double bytes = job->write ? planes_bytes(&job->result, area) : 0;
    for (int i = 0; i < PLANES; i++) {
        const cw_array *plane = &job->result.plane[i];
        if (plane->axes && (plane->device != w->where->device || plane->byte_swapped ||
                            plane->type != working_type(plane)))
            bytes += rect_pixels(area) * (double)cw_type_size(working_type(plane));
    }
    for (const member *own = job->members; own < job->members + job->count; own++) {
        const rect box = rect_meet(own->reach, area);
        if (w->where->device && !w->directly)
            bytes +=
                rect_pixels(&box) * layer_planes(job, own) * (double)cw_type_size(layer_type(job));
        if (own->on_demand) {
            const rect window = window_read(own, &box);
            bytes += planes_bytes(&own->planes, &window);
        }
    }
    return bytes;
}

static rect slab_at(const walk *w, i64 x, i64 y, const i64 size[2]) {
    return rect_meet(rect_of((i64[]){x, y}, size[0], size[1]), &w->job->result.window);
}

/* The most that one slab of a band needs. */
static double band_bytes(const walk *w, i64 y, const i64 size[2]) {
    const rect *all = &w->job->result.window;
    double most = 0;
    for (i64 x = all->first[0]; x < all->end[0]; x += size[0]) {
        const rect area = slab_at(w, x, y, size);
        most = fmax(most, slab_bytes(w, &area));
    }
    return most;
}

/* Shortens whichever side saves more. */
static void choose_band(const walk *w, i64 y, i64 size[2]) {
    const rect *all = &w->job->result.window;
    const double limit = w->job->options->memory ? (double)w->job->options->memory : DEFAULT_MEMORY;
    size[0] = least_of(rect_length(all, 0), MOST_SLAB);
    size[1] = least_of(all->end[1] - y, MOST_SLAB);
    double bytes = band_bytes(w, y, size);
    while (bytes > limit && (size[0] > LEAST_SLAB || size[1] > LEAST_SLAB)) {
        const double kept = fmin(fmax(limit / bytes, 0.5), 0.9);
        i64 shorter[2][2] = {{size[0], size[1]}, {size[0], size[1]}};
        double after[2];
        for (int axis = 0; axis < 2; axis++) {
            const i64 length = axis ? (i64)((double)size[1] * kept) : steps_in(size[0], 2);
            shorter[axis][axis] = most_of(axis ? length & -LEAST_SLAB : length, LEAST_SLAB);
            after[axis] = size[axis] > LEAST_SLAB ? band_bytes(w, y, shorter[axis]) : INFINITY;
        }
        /* Each is judged by its bytes a pixel, and where those tell nothing, by the longer side. */
        const double narrow = after[0] * (double)size[0] / (double)shorter[0][0];
        const double low = after[1] * (double)size[1] / (double)shorter[1][1];
        const int axis = after[0] == after[1] ? size[1] >= size[0] : low <= BAND_BIAS * narrow;
        size[axis] = shorter[axis][axis];
        bytes = after[axis];
    }
}

/* ---- Windows ---- */

/* Packed planes like `like`, from the arena. */
static held_planes take_planes(const held_planes *like, const rect *window, u8 **next) {
    held_planes taken = {.window = *window};
    for (int i = 0; i < PLANES; i++) {
        const cw_array *plane = &like->plane[i];
        if (!plane->axes)
            continue;
        taken.plane[i] =
            cw_image(*next, plane->type, rect_length(window, 0), rect_length(window, 1));
        taken.plane[i].byte_swapped = plane->byte_swapped;
        *next += (size_t)plane_bytes(plane, window);
    }
    return taken;
}

static held_planes cut_planes(const held_planes *whole, const rect *window) {
    held_planes cut = {.window = *window};
    for (int i = 0; i < PLANES; i++)
        cut.plane[i] = cut_image(&whole->plane[i], &whole->window, window);
    return cut;
}

static cw_planes public_planes(const held_planes *held) {
    return (cw_planes){held->plane[IMAGE], held->plane[WEIGHT], held->plane[VARIANCE]};
}

static cw_status read_windows(tasks *list, int worker, void *context) {
    const walk *w = context;
    const cw_stack_options *options = w->job->options;
    for (i64 task; next_task(list, worker, &task);) {
        const share *part = w->shares + task;
        const cw_planes window = public_planes(&part->in);
        if (part->own->on_demand)
            TRY(options->read(options->user, part->own->index, part->in.window.first, &window));
    }
    return CW_OK;
}

/* Finds the slab's shares, and the planes that take its result. */
static cw_status gather(walk *w, const rect *area, held_planes *out) {
    const stack_job *job = w->job;
    double bytes = job->write ? planes_bytes(&job->result, area) : 0;
    bool reads = false;
    w->count = 0;
    for (const member *own = job->members; own < job->members + job->count; own++) {
        const rect box = rect_meet(own->reach, area), window = window_read(own, &box);
        if (rect_is_empty(&window))
            continue;
        w->shares[w->count++] = (share){own, box, cut_planes(&own->planes, &window)};
        bytes += own->on_demand ? planes_bytes(&own->planes, &window) : 0;
        reads = reads || own->on_demand;
    }
    if (bytes > w->arena_bytes) {
        free(w->arena);
        w->arena = NULL;
        w->arena_bytes = 1.125 * bytes;
        TRY(borrow_scratch(NULL, (size_t)w->arena_bytes, (void **)&w->arena));
    }
    u8 *next = w->arena;
    *out = job->write ? take_planes(&job->result, area, &next) : cut_planes(&job->result, area);
    for (share *part = w->shares; part < w->shares + w->count; part++)
        if (part->own->on_demand)
            part->in = take_planes(&part->own->planes, &part->in.window, &next);
    return reads ? run_tasks(w->count, w->where->threads, NULL, read_windows, w) : CW_OK;
}

static bool is_small_on_host(const held_planes *held) {
    for (int i = 0; i < PLANES; i++)
        if (held->plane[i].axes && held->plane[i].device)
            return false;
    return planes_bytes(held, &held->window) <= SMALL_WINDOW_BYTES;
}

static cw_status pack_small_windows(const walk *w, const cw_array *packed) {
    u8 *next = packed->data;
    for (share *part = w->shares; part < w->shares + w->count; part++) {
        if (!is_small_on_host(&part->in))
            continue;
        const held_planes taken = take_planes(&part->in, &part->in.window, &next);
        for (int i = 0; i < PLANES; i++)
            TRY(taken.plane[i].axes ? cw_array_copy(&part->in.plane[i], &taken.plane[i]) : CW_OK);
        part->in = taken;
    }
    return CW_OK;
}

/* Small windows travel to a GPU together, as each trip ends in a wait. */
static cw_status send_small_windows(const walk *w, visits *all) {
    i64 bytes = 0, count = 0;
    for (const share *part = w->shares; part < w->shares + w->count; part++) {
        count += is_small_on_host(&part->in);
        bytes += is_small_on_host(&part->in) ? (i64)planes_bytes(&part->in, &part->in.window) : 0;
    }
    if (count < 2)
        return CW_OK;
    cw_array packed, there;
    TRY(cw_array_alloc(&packed, NULL, CW_UINT8, 1, &bytes));
    cw_status status = pack_small_windows(w, &packed);
    if (status == CW_OK)
        status = visit(all, &packed, CW_UINT8, READS, &there);
    for (share *part = w->shares; status == CW_OK && part < w->shares + w->count; part++) {
        if (!is_small_on_host(&part->in))
            continue;
        for (cw_array *plane = part->in.plane; plane < part->in.plane + PLANES; plane++) {
            if (!plane->axes)
                continue;
            plane->offset = (u8 *)plane->data - (u8 *)packed.data;
            plane->data = there.data;
            plane->device = there.device;
        }
    }
    cw_array_free(&packed);
    return status;
}

/* ---- The walk ---- */

static cw_status run_slab(walk *w, const rect *area, progress *watcher) {
    const stack_job *job = w->job;
    held_planes home;
    TRY(check_progress(watcher));
    TRY(gather(w, area, &home));
    slab s = {job, w->shares, w->count, home};
    visits all = {.where = w->where};
    cw_status status = w->where->device ? send_small_windows(w, &all) : CW_OK;
    for (cw_array *plane = s.out.plane; plane < s.out.plane + PLANES && status == CW_OK; plane++)
        if (plane->axes)
            status = visit(&all, plane, working_type(plane), WRITES | NATIVE, plane);
    if (status == CW_OK)
        status = w->directly        ? slab_directly(&s, w->where)
                 : w->where->device ? slab_on_gpu(&s, w->where)
                                    : slab_on_cpu(&s, w->where, watcher);
    TRY(end_visits(&all, status));
    if (!job->write)
        return CW_OK;
    const cw_planes window = public_planes(&home);
    const i64 *origin = job->result.window.first;
    return job->write(job->options->user,
                      (i64[]){area->first[0] - origin[0], area->first[1] - origin[1]}, &window);
}

static cw_status run_bands(walk *w, progress *watcher) {
    const rect *all = &w->job->result.window;
    const double per_pixel = watcher->share / rect_pixels(all);
    for (i64 y = all->first[1], size[2]; y < all->end[1]; y += size[1]) {
        choose_band(w, y, size);
        for (i64 x = all->first[0]; x < all->end[0]; x += size[0]) {
            const rect area = slab_at(w, x, y, size);
            watcher->share = per_pixel * rect_pixels(&area);
            TRY(run_slab(w, &area, watcher));
            watcher->start += watcher->share;
        }
    }
    return CW_OK;
}

cw_status run_slabs(const stack_job *job, const target *where, progress *watcher) {
    if (rect_is_empty(&job->result.window))
        return CW_OK;
    walk w = {job, where, goes_directly(job, where),
              .shares = malloc(sizeof(share) * (size_t)(job->count + 1))};
    if (!w.shares)
        return FAIL(CW_ERROR_MEMORY, "no memory left to plan the frames");
    const cw_status status = run_bands(&w, watcher);
    free(w.shares);
    free(w.arena);
    return status;
}
