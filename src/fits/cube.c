/* cw_fits_cube: one image of each of many files, as the frames of one cube. */
#include "frame_table.h"
#include "io/progress.h"
#include "io/values.h"
#include "stream.h"
#include "world/world.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* One input on its way. */
typedef struct member {
    cw_fits *file;
    image_job job;
    double matrix[6];
    header cards;
} member;

typedef struct cube {
    const char *const *inputs;
    int64_t count;
    image_job common;
    frame_record *records; /* one an input */
    int64_t start;         /* the first good input, which `first` holds */
    member first;
    route way;
    writer writer;
    stream stream;
    pthread_mutex_t lock; /* held for the caller's callbacks */
} cube;

static void member_close(member *m) {
    header_free(&m->cards);
    detour_free(&m->job.detour);
    cw_fits_close(m->file);
    m->file = NULL;
}

/* `size` is the cube's, or NULL while it has none. */
static cw_status member_open(cube *c, int64_t input, const int64_t *size, member *m) {
    *m = (member){.job = c->common};
    image_job *job = &m->job;
    TRY(cw_fits_open(c->inputs[input], &m->file));
    job->input = m->file;
    TRY(choose_one_image(m->file, job->options.hdus, &job->image));
    if (job->image->frames > 1)
        return FAIL(CW_ERROR_FILE, "it is a cube itself, and only single images can be frames");
    if (job->image->is_mask)
        job_treat_as_mask(job, false);
    job->warp.progress = NULL;
    cw_fits_geometry *g = &job->geometry;
    *g = (cw_fits_geometry){.input = input, .size_is_fixed = size};
    memcpy(g->size, size ? size : job->image->shape, sizeof g->size);

    pthread_mutex_lock(&c->lock);
    const cw_status status = job_plan(job, &m->cards);
    if (status == CW_OK)
        g->matrices = memcpy(m->matrix, g->matrices, sizeof m->matrix);
    pthread_mutex_unlock(&c->lock);
    TRY(status);
    if (g->depth)
        return FAIL(CW_ERROR_ARGUMENT, "a volume cannot be a frame");
    if (size && memcmp(size, g->size, sizeof g->size) != 0)
        return FAIL(CW_ERROR_ARGUMENT, "the planner changed the size of a frame");
    return CW_OK;
}

/* Whether a failure is the input's own, in which case the caller has now been told of it. */
static bool skips(cube *c, int64_t input, cw_status status) {
    const cw_fits_options *options = &c->common.options;
    if (!options->skipped || status == CW_ERROR_CANCELLED || status == CW_ERROR_DEVICE ||
        status == CW_ERROR_MEMORY)
        return false;
    pthread_mutex_lock(&c->lock);
    options->skipped(options->user, input, cw_last_error());
    pthread_mutex_unlock(&c->lock);
    return true;
}

static cw_status warp_member(cube *c, int64_t input, lane *l, member *m) {
    route way;
    TRY(member_open(c, input, c->first.job.geometry.size, m));
    reader_aim(&l->reader, &m->job, 1);
    TRY(route_join(&m->job, &l->reader, &c->way, &way));
    TRY(lane_warp(l, &m->job, &way, &c->writer, 0));
    c->records[input] = frame_record_of(c->inputs[input], &m->cards);
    return CW_OK;
}

static cw_status produce(void *user, int64_t group, lane *l) {
    cube *c = user;
    const int64_t input = c->start + group;
    if (group == 0) {
        reader_aim(&l->reader, &c->first.job, 1);
        return lane_warp(l, &c->first.job, &c->way, &c->writer, 0);
    }
    member m;
    const cw_status status = warp_member(c, input, l, &m);
    member_close(&m);
    if (status == CW_OK)
        return CW_OK;
    l->result.shape[2] = 0;
    return skips(c, input, status) ? CW_OK
                                   : FAIL(status, "%s: %s", c->inputs[input], cw_last_error());
}

/* Reads the pixels as well, since a file that gives the header must also give a frame. */
static cw_status try_as_first(cube *c) {
    member *m = &c->first;
    reader *r = &c->stream.lanes[0].reader;
    cw_array pixels;
    TRY(report_progress(&c->common.warp, 0));
    TRY(member_open(c, c->start, NULL, m));
    TRY(route_choose_storage(&m->job, &c->way));
    reader_aim(r, &m->job, 1);
    TRY(reader_frames(r, 0, &pixels));
    return route_choose_values(&m->job, r, true, &c->way);
}

static cw_status find_first(cube *c) {
    for (; c->start < c->count; c->start++) {
        const cw_status status = try_as_first(c);
        if (status == CW_OK)
            return CW_OK;
        member_close(&c->first);
        if (!skips(c, c->start, status))
            return FAIL(status, "%s: %s", c->inputs[c->start], cw_last_error());
    }
    return FAIL(CW_ERROR_FILE, "no input gave a frame");
}

static cw_status begin(cube *c, output *out) {
    const image_job *job = &c->first.job;
    header *h = &c->first.cards;
    c->records[c->start] = frame_record_of(c->inputs[c->start], h);
    cw_fits_hdu shape = job_output(job);
    shape.axes = 3;
    shape.frames = shape.shape[2] = c->count - c->start;
    c->writer = writer_plan(out, &shape, &c->way.out, &job->options);
    if (c->writer.note)
        job_note(job, "%s", c->writer.note);
    storage_to_header(h, &job->image->storage, &c->way.out);
    wcs_remove_further_axes(h);
    wcs_count_frames(h);
    header_add_history(h, "cards are those of the first frame; see the table FRAMES");
    return writer_begin(&c->writer, h);
}

static void note_strays(const cube *c) {
    const image_job *job = &c->first.job;
    long long strays = 0;
    for (const frame_record *r = c->records; r < c->records + c->count; r++)
        strays += r->file && !frames_share_a_grid(&c->records[c->start], r, job->geometry.size);
    if (strays)
        job_note(job,
                 "the cube has this frame's world coordinates, which do not hold for %lld "
                 "of the others; the table FRAMES has those of each",
                 strays);
}

static cw_status write_cube(cube *c, output *out) {
    TRY(find_first(c));
    TRY(begin(c, out));
    c->stream.groups = c->count - c->start;
    image_job watched = c->first.job;
    watched.warp = c->common.warp;
    TRY(stream_run(&c->stream, &watched, &c->way));
    TRY(writer_end(&c->writer));
    TRY(frame_table_write(out, c->records, c->count));
    if (c->first.job.geometry.grid)
        TRY(world_write_tables(c->first.job.geometry.grid, out));
    note_strays(c);
    return output_commit(out, &c->common.warp);
}

cw_status cw_fits_cube(const char *const *inputs, int64_t count, const char *path,
                       cw_fits_planner planner, void *planner_user, const cw_warp_options *warp,
                       const cw_fits_options *options) {
    if (!inputs || count < 1 || !path || !planner)
        return FAIL(CW_ERROR_ARGUMENT, "cw_fits_cube needs inputs, an output and a planner");
    cube c = {.inputs = inputs, .count = count, .lock = PTHREAD_MUTEX_INITIALIZER};
    c.stream =
        (stream){.writer = &c.writer, .group = 1, .may_skip = true, .produce = produce, .user = &c};
    TRY(job_start(&c.common, planner, planner_user, warp, options));
    if (!(c.records = calloc((size_t)count, sizeof *c.records)))
        return FAIL(CW_ERROR_MEMORY, "no memory for the list of frames");
    output out;
    cw_status status = output_create(&out, path, c.common.options.overwrite);
    if (status == CW_OK)
        status = write_cube(&c, &out);
    output_close(&out);
    stream_free(&c.stream);
    writer_free(&c.writer);
    member_close(&c.first);
    pthread_mutex_destroy(&c.lock);
    free(c.records);
    return status;
}
