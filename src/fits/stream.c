#include "stream.h"

#include "core/pool.h"
#include "io/progress.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>

/* A lane's buffers stay under the first, and those of all lanes under the second, unless a single
 * frame or volume needs more. */
static const double GROUP_BYTES = 16 << 20, STREAM_BYTES = 400 << 20;

typedef struct flow {
    stream *stream;
    const cw_warp_options *warp;
    pthread_mutex_t lock;
    pthread_cond_t turn_passed;
    int64_t turn;  /* the group to write next */
    bool is_stuck; /* a group will never come */
} flow;

int64_t stream_group_size(const image_job *job, const route *way) {
    if (job->geometry.depth)
        return job->geometry.depth;
    return (int64_t)fmin(fmax(GROUP_BYTES / route_frame_bytes(job, way), 1),
                         (double)job->image->frames);
}

static double lap(lane *l) {
    const double before = l->clock;
    l->clock = seconds_now();
    return l->clock - before;
}

cw_status lane_warp(lane *l, const image_job *job, const route *way, const writer *w,
                    int64_t first) {
    cw_array in;
    TRY(reader_frames(&l->reader, first, &in));
    l->report.read += lap(l);
    route own = *way;
    own.warp.progress = l->warp.progress;
    own.warp.progress_user = l->warp.progress_user;
    TRY(route_warp(job, &own, first, in, writer_takes_swapped(w), &l->memory, &l->result));
    l->report.warp += lap(l);
    snprintf(l->report.device, sizeof l->report.device, "%s", cw_last_device());
    snprintf(l->report.path, sizeof l->report.path, "%s", cw_last_path());
    return CW_OK;
}

static bool await_turn(flow *f, int64_t group) {
    pthread_mutex_lock(&f->lock);
    while (f->turn != group && !f->is_stuck)
        pthread_cond_wait(&f->turn_passed, &f->lock);
    const bool has_turn = !f->is_stuck;
    pthread_mutex_unlock(&f->lock);
    return has_turn;
}

static void pass_turn(flow *f, bool is_stuck) {
    pthread_mutex_lock(&f->lock);
    f->turn += !is_stuck;
    f->is_stuck |= is_stuck;
    pthread_cond_broadcast(&f->turn_passed);
    pthread_mutex_unlock(&f->lock);
}

static cw_status take_group(flow *f, int64_t group, lane *l) {
    stream *s = f->stream;
    const coding *how = &s->writer->coding;
    lap(l);
    TRY(s->produce(s->user, group, l));
    const bool has_frames = l->result.shape[2] > 0,
               encodes = has_frames && how->method != METHOD_NONE;
    /* Dither follows from a frame's place, which empty groups before it can still change. */
    const bool encodes_in_turn = how->quantize > 0 && s->may_skip;
    if (encodes && !encodes_in_turn)
        TRY(encode_frames(how, &l->result, group * s->group, f->warp->threads, &l->tiles));
    l->report.write += lap(l);
    if (!await_turn(f, group))
        return CW_OK;
    lap(l);
    if (encodes && encodes_in_turn)
        TRY(encode_frames(how, &l->result, s->writer->frames_written, f->warp->threads, &l->tiles));
    if (has_frames)
        TRY(writer_append(s->writer, &l->result, &l->tiles));
    l->report.write += lap(l);
    pass_turn(f, false);
    return report_progress(&l->warp, 1);
}

static cw_status run_lane(tasks *list, int worker, void *context) {
    flow *f = context;
    const int64_t groups = f->stream->groups;
    lane *l = &f->stream->lanes[worker];
    cw_status status = CW_OK;
    int64_t group = 0;
    while (status == CW_OK && next_task(list, worker, &group)) {
        progress_share share = {f->warp, (double)group / (double)groups, 1 / (double)groups};
        l->warp = options_for_share(&share);
        if (worker != 0)
            l->warp.progress = NULL;
        status = take_group(f, group, l);
    }
    if (group < groups)
        pass_turn(f, true);
    return status;
}

cw_status stream_run(stream *s, const image_job *job, const route *way) {
    flow f = {s, &job->warp, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0, false};
    const double coded = s->writer->coding.method == METHOD_NONE ? 1 : 1.5;
    const double fitting = STREAM_BYTES / (coded * route_frame_bytes(job, way) * (double)s->group);
    const int lanes = (int)fmax(fmin(fmin(fitting, MAX_LANES), job->warp.threads), 1);
    const cw_status status = run_tasks(s->groups, lanes, NULL, run_lane, &f);
    pthread_cond_destroy(&f.turn_passed);
    pthread_mutex_destroy(&f.lock);
    cw_fits_report *total = job->options.report;
    for (int i = 0; i < lanes && total; i++) {
        cw_fits_report sum = s->lanes[i].report;
        sum.read += total->read;
        sum.warp += total->warp;
        sum.write += total->write;
        if (*sum.device)
            *total = sum;
    }
    return status;
}

void stream_free(stream *s) {
    for (lane *l = s->lanes; l < s->lanes + MAX_LANES; l++) {
        reader_close(&l->reader);
        route_memory_free(&l->memory);
        packet_free(&l->tiles);
    }
}
