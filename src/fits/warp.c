/* cw_fits_warp: one file to one file, HDU by HDU. */
#include "core/pool.h"
#include "io/progress.h"
#include "io/values.h"
#include "stream.h"
#include "uncertainty.h"
#include "world/world.h"

#include <math.h>
#include <stdlib.h>

typedef struct image_stream {
    const image_job *job;
    int64_t frames_read; /* for each group */
    route way;
    writer writer;
    stream stream;
} image_stream;

static cw_status warp_group(void *user, int64_t group, lane *l) {
    const image_stream *s = user;
    const image_job *job = s->job;
    if (!l->reader.image)
        reader_aim(&l->reader, job, s->frames_read);
    return lane_warp(l, job, &s->way, &s->writer, group * s->frames_read);
}

static cw_status write_image(image_stream *s, output *out, header *h) {
    const image_job *job = s->job;
    TRY(route_choose_storage(job, &s->way));
    const int64_t group = stream_group_size(job, &s->way);
    const cw_fits_hdu result = job_output(job);
    s->frames_read = job->geometry.depth ? job->image->shape[2] : group;
    s->stream = (stream){.writer = &s->writer,
                         .groups = (result.frames - 1) / group + 1,
                         .group = group,
                         .produce = warp_group,
                         .user = s};
    /* What the search for a blank reads last is still there for the first lane. */
    lane *first = s->stream.lanes;
    reader_aim(&first->reader, job, s->frames_read);
    const double start = seconds_now();
    TRY(route_choose_values(job, &first->reader, false, &s->way));
    first->report.read = seconds_now() - start;

    s->writer = writer_plan(out, &result, &s->way.out, &job->options);
    if (s->writer.note)
        job_note(job, "%s", s->writer.note);
    storage_to_header(h, &job->image->storage, &s->way.out);
    TRY(writer_begin(&s->writer, h));
    TRY(stream_run(&s->stream, job, &s->way));
    return writer_end(&s->writer);
}

/* An image of one value has only its size to change, and that value if flux is conserved. */
static cw_status write_constant(image_stream *s, output *out, header *h) {
    const image_job *job = s->job;
    header_set_integer(h, "NPIX1", job->geometry.size[0]);
    header_set_integer(h, "NPIX2", job->geometry.size[1]);
    cw_fits_storage storage = job->image->storage;
    if (job->warp.conserve_flux) {
        const double *m = job->geometry.matrices;
        const double value = storage.zero + storage.scale * header_number(h, "PIXVALUE", 0);
        header_set(h, "PIXVALUE", value * fabs(m[0] * m[4] - m[1] * m[3]));
        TRY(storage_for_type(storage_floating_type(&storage), &storage));
        storage_to_header(h, &job->image->storage, &storage);
    }
    s->writer = writer_plan(out, job->image, &storage, &job->options);
    return writer_begin(&s->writer, h);
}

static cw_status move_hdu(image_job *job, output *out) {
    job->geometry = (cw_fits_geometry){.size = {job->image->shape[0], job->image->shape[1]}};
    header h;
    image_stream s = {.job = job};
    cw_status status = job_plan(job, &h);
    if (status == CW_OK && job->is_beside_data && !job->filter && !job->options.resample_errors)
        uncertainty_plan(job, &h);
    if (status == CW_OK)
        status = (job->image->kind == CW_FITS_CONSTANT ? write_constant : write_image)(&s, out, &h);
    stream_free(&s.stream);
    writer_free(&s.writer);
    header_free(&h);
    return status;
}

static cw_status copy_hdu(const image_job *job, output *out) {
    const hdu_entry *hdu = &job->input->hdus[job->image->index];
    if (job->image->kind == CW_FITS_IMAGE || job->image->kind == CW_FITS_CONSTANT)
        job_note(job, "copied unmoved: %s",
                 job->options.hdus ? "it was not asked for"
                 : job->filter     ? "its shape or name is not the first image's"
                                   : "its shape is not the first image's");
    return output_copy(out, job->input->descriptor, hdu->start, hdu->end - hdu->start);
}

static cw_status write_hdus(const image_job *common, const bool *moves, output *out) {
    const cw_fits *file = common->input;
    const cw_world *grid = NULL;
    int to_move = 0, masks = 0, moved = 0, leaders = 0, misses = 0;
    bool moves_data = false, spends_tables = false, needs_tables = false;
    for (int i = 0; i < file->count; i++) {
        const cw_fits_hdu *hdu = &file->hdus[i].about;
        spends_tables |= moves[i] && *hdu->obstacle;
        needs_tables |= !moves[i] && *hdu->obstacle;
        leaders += moves[i] && leader_of(file, hdu) == hdu;
        moves_data |= moves[i] && role_of(hdu) == ROLE_DATA;
        to_move += moves[i];
        masks += moves[i] && file->hdus[i].about.is_mask;
    }
    for (int i = 0; i < file->count; i++) {
        progress_share share = {&common->warp, (double)moved / to_move, 1.0 / to_move};
        image_job job = *common;
        job.image = &file->hdus[i].about;
        job.warp = options_for_share(&share);
        if (job.image->is_mask)
            job_treat_as_mask(&job, masks < to_move);
        if (!moves[i] && spends_tables && !needs_tables && matches(job.image->name, TABLE_NAMES))
            continue;
        job.is_beside_data = moves_data;
        job.may_miss = leaders > 1;
        const cw_status status = moves[i] ? move_hdu(&job, out) : copy_hdu(&job, out);
        grid = job.geometry.grid ? job.geometry.grid : grid;
        misses += job.geometry.grid && !job.detour.placement.overlaps;
        detour_free(&job.detour);
        if (status != CW_OK)
            return file->count > 1 ? FAIL(status, "HDU %d: %s", i, cw_last_error()) : status;
        moved += moves[i];
    }
    if (misses == to_move)
        return FAIL(CW_ERROR_FILE, NO_OVERLAP);
    if (grid && needs_tables && world_has_tables(grid))
        return FAIL(CW_ERROR_FILE, "the lookup tables of an image that stays would clash with the "
                                   "grid's: move all that have them");
    return grid ? world_write_tables(grid, out) : CW_OK;
}

cw_status write_moved_file(const image_job *common, const bool *moves, const char *path) {
    output out;
    cw_status status = output_create(&out, path, common->options.overwrite);
    if (status == CW_OK)
        status = write_hdus(common, moves, &out);
    const double start = seconds_now();
    if (status == CW_OK)
        status = output_commit(&out, &common->warp);
    if (common->options.report)
        common->options.report->write += seconds_now() - start;
    output_close(&out);
    return status;
}

cw_status cw_fits_warp(const cw_fits *input, const char *path, cw_fits_planner planner,
                       void *planner_user, const cw_warp_options *warp,
                       const cw_fits_options *options) {
    if (!input || !path || !planner)
        return FAIL(CW_ERROR_ARGUMENT, "cw_fits_warp needs an input, an output and a planner");
    image_job common;
    TRY(job_start(&common, planner, planner_user, warp, options));
    common.input = input;
    bool *moves = calloc((size_t)input->count, sizeof *moves);
    if (!moves)
        return FAIL(CW_ERROR_MEMORY, "no memory for the list of HDUs");
    cw_status status = choose_hdus(input, common.options.hdus, moves);
    if (status == CW_OK)
        status = write_moved_file(&common, moves, path);
    free(moves);
    return status;
}
