/* A spline is a chain of ordinary jobs: one pass of the prefilter along each axis, then the warp of
 * the coefficients. It goes piece by piece, between two buffers of a bounded size. */
#include "cpu/bytes.h"
#include "device/memory.h"
#include "gpu/gpu.h"
#include "ops/warp/pieces.h"

/* Bytes of one buffer. Each thread has its own for frames, which should stay in the cache; a
 * volume's must outweigh its margins. */
#define CPU_FRAME_BYTES 2e6
#define CPU_VOLUME_BYTES 24e6
#define GPU_BYTES 72e6
#define GPU_VOLUME_SHARE (1.0 / 16) /* of the device's memory */

typedef struct chain {
    target *where;
    progress *watcher;
    void *buffer;
    i64 half; /* bytes from the first buffer to the second */
    const cutting *cut;
    int crews; /* that work on pieces at once, each with two buffers and its share of the threads */
} chain;

static int coefficient_size(const warp_job *job) {
    return job->parts * (job->kind.wide ? (int)sizeof(double) : (int)sizeof(float));
}

/* Makes a job read coefficients from one of the buffers. */
static void read_coefficients(warp_job *job, const chain *c, const source *window, int buffer) {
    job->in = (planes){.device = c->where->device,
                       .element_size = coefficient_size(job),
                       .format = job->kind.wide ? FORMAT_F64 : FORMAT_F32};
    job->from[0] = job->from[1] = (source){.edge = window->edge};
    job->marks = true;
    read_from_window(job, window, c->buffer, buffer * c->half);
}

static cw_status run_link(const chain *c, const warp_job *job) {
    cw_status status = run_job(job, c->where, c->watcher);
    c->watcher->start += c->watcher->share;
    return status;
}

/* The slanted outline of a piece's taps, and all within `rows` of it, from the corner of an area
 * that begins `shift` on. */
static outline needed_outline(const warp_job *piece, const i64 shift[2], int rows) {
    enum { FOLDED = 2 }; /* a tap that folds at the border moves no farther from its position */
    outline shape =
        outline_of(piece->maps, rect_length(&piece->area, 0), rect_length(&piece->area, 1));
    for (int band = 0; band < 2; band++) {
        const double move = shape.slope[band] * (double)shift[1] - (double)shift[0];
        shape.low[band] += move;
        shape.high[band] += move;
    }
    const int margin = FOLDED + filter_radius(piece->kind.by.filter);
    return grow_outline(shape, margin, margin + rows);
}

/* Filters `window` along one axis, on which it becomes that of `wanted`. */
static cw_status prefilter(const chain *c, const warp_job *piece, int axis, const rect *taps,
                           const source *wanted, source *window) {
    const int reach = piece->how.spline_reach;
    const i64 margin = coefficient_margin(piece->kind, window->edge, reach);
    frame_map map = {0};
    map.axis[0].per_column.whole = map.axis[1].per_row.whole = 1;
    map.axis[2].per_plane.whole = piece->kind.by.volume;
    for (int i = 0; i < 3; i++)
        map.axis[i].reach = i == axis ? reach + 1 : 1;
    map.axis[axis].origin.whole = -margin;

    warp_job pass = *piece;
    pass.kind.by.filter = FILTER_PREFILTER;
    pass.how.prefilter_axis = axis;
    pass.maps = &map;
    pass.kind.scaled = pass.per_frame = pass.bounded = pass.only_valid = false;
    if (axis)
        read_coefficients(&pass, c, window, (axis - 1) % 2);
    window->size[axis] = wanted->size[axis];
    window->start[axis] = wanted->start[axis];
    window->held[axis] = wanted->held[axis];
    for (int i = 0; i < job_axes(piece); i++) {
        pass.area.first[i] = window->start[i];
        pass.area.end[i] = window->start[i] + window->held[i];
    }
    outline needed;
    if (keeps_to_outline(piece, wanted, taps, reach, EDGE_MIRROR)) {
        const i64 shift[2] = {pass.area.first[0] - taps->first[0],
                              pass.area.first[1] + (axis ? 0 : margin) - taps->first[1]};
        needed = needed_outline(piece, shift, axis ? 0 : reach);
        pass.needed = &needed;
    }
    warp_job next = pass;
    read_coefficients(&next, c, window, axis % 2);
    pass.out = next.in;
    pass.out.stride[2] = next.from[0].stride[2];
    return run_link(c, &pass);
}

static cw_status run_piece(const chain *c, warp_job piece) {
    const int reach = piece.how.spline_reach, axes = job_axes(&piece);
    const i64 margin = coefficient_margin(piece.kind, piece.from[0].edge, reach);
    source window = piece.from[0], wanted = window;
    rect taps;
    if (job_footprint(&piece, &taps)) {
        for (int axis = 0; axis < axes; axis++) {
            wanted.start[axis] = 0;
            wanted.held[axis] = wanted.size[axis] += 2 * margin;
            fit_window(&wanted, axis, taps.first[axis], taps.end[axis]);
            fit_window(&window, axis, taps.first[axis] - margin - reach,
                       taps.end[axis] - margin + reach);
        }
        for (int axis = 0; axis < axes; axis++)
            TRY(prefilter(c, &piece, axis, &taps, &wanted, &window));
    } else {
        wanted.size[0] = wanted.held[0] = 0; /* all fill, as from an empty input */
    }
    read_coefficients(&piece, c, &wanted, (axes - 1) % 2);
    if (piece.coefficients) {
        piece.kind.by.filter = FILTER_NEAREST;
        piece.kind.scaled = false;
    }
    return run_link(c, &piece);
}

static cw_status run_crew(tasks *list, int worker, void *context) {
    chain c = *(const chain *)context;
    target own = *c.where;
    progress silent = {0};
    own.threads /= c.crews;
    c.where = &own;
    c.watcher = &silent;
    c.buffer = (u8 *)c.buffer + 2 * c.half * worker;
    for (i64 i; next_task(list, worker, &i);)
        TRY(run_piece(&c, piece_of(c.cut, i)));
    return CW_OK;
}

static cw_status run_pieces(chain *c) {
    if (c->crews > 1)
        return run_tasks(c->cut->pieces, c->crews, c->watcher, run_crew, c);
    c->watcher->share /= (double)c->cut->pieces * (job_axes(c->cut->job) + 1);
    for (i64 i = 0; i < c->cut->pieces; i++)
        TRY(run_piece(c, piece_of(c->cut, i)));
    return CW_OK;
}

/* `lacked` receives whether there was no memory for buffers of that size. */
static cw_status run_within(const warp_job *job, double limit, target *where, progress *watcher,
                            bool *lacked) {
    const budget room = {.in_size = coefficient_size(job),
                         .margin = job->how.spline_reach,
                         .in_limit = limit,
                         .out_limit = limit};
    const cutting cut = cut_job(job, &room);
    const bool in_crews = !where->device && !job->kind.by.volume;
    chain c = {.where = where,
               .watcher = watcher,
               .half =
                   (steps_in((i64)cut.in_bytes, CACHE_LINE) + 1) * CACHE_LINE, /* loads overrun */
               .cut = &cut,
               .crews = in_crews ? (int)least_of(cut.pieces, where->threads) : 1};
    const cw_status status =
        borrow_scratch(where->device, 2 * (size_t)(c.half * c.crews), &c.buffer);
    *lacked = status == CW_ERROR_MEMORY;
    TRY(status);
    return return_scratch(where->device, target_queue(where), c.buffer, run_pieces(&c));
}

/* The boxes about a turned volume's pieces overlap several times over, so a GPU takes few if it
 * can. */
cw_status run_spline(const warp_job *job, target *where, progress *watcher) {
    const cw_device *device = where->device;
    const bool volume = job->kind.by.volume;
    bool lacked = true;
    cw_status status = CW_OK;
    if (device && volume) {
        const double ample = fmin(GPU_VOLUME_SHARE * (double)device->info.memory,
                                  0.4 * (double)device->largest_buffer);
        status = run_within(job, ample, where, watcher, &lacked);
    }
    const double usual = device ? GPU_BYTES : volume ? CPU_VOLUME_BYTES : CPU_FRAME_BYTES;
    return lacked ? run_within(job, usual, where, watcher, &lacked) : status;
}
