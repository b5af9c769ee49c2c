#include "job.h"

#include "cards/options.h"
#include "cards/wcs.h"
#include "core/pool.h"
#include "io/values.h"
#include "world/world.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

cw_status job_start(image_job *job, cw_fits_planner planner, void *planner_user,
                    const cw_warp_options *warp, const cw_fits_options *options) {
    *job = (image_job){.planner = planner,
                       .planner_user = planner_user,
                       .warp = CW_WARP_DEFAULTS,
                       .options = CW_FITS_DEFAULTS,
                       .marker = NAN};
    TRY(adopt_options(&job->warp, sizeof job->warp, warp));
    TRY(adopt_options(&job->options, sizeof job->options, options));
    job->warp.part = NULL;
    if (!cw_filter_name(job->warp.filter) || !cw_edge_name(job->warp.edge))
        return FAIL(CW_ERROR_ARGUMENT, "unknown filter or edge");
    return allowed_threads(job->warp.threads, &job->warp.threads);
}

void job_note(const image_job *job, const char *format, ...) {
    const cw_fits_hdu *hdu = job->image;
    if (!job->options.note)
        return;
    char text[512];
    const int length = snprintf(text, sizeof text,
                                *hdu->name ? "HDU %d (%s): " : "HDU %d%s: ", hdu->index, hdu->name);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + length, sizeof text - (size_t)length, format, arguments);
    va_end(arguments);
    job->options.note(job->options.user, job->geometry.input, text);
}

/* ---- Which HDUs ---- */

static bool is_movable(const cw_fits_hdu *hdu) {
    return (hdu->kind == CW_FITS_IMAGE || hdu->kind == CW_FITS_CONSTANT) && hdu->axes >= 2;
}

cw_status cw_fits_first_image(const cw_fits *file, int *index) {
    for (*index = 0; *index < cw_fits_hdu_count(file); ++*index)
        if (file->hdus[*index].about.kind == CW_FITS_IMAGE && is_movable(&file->hdus[*index].about))
            return CW_OK;
    return FAIL(CW_ERROR_FILE, "there is no image of two or more axes");
}

static cw_status choose_like_first(const cw_fits *file, bool *moves) {
    int index;
    TRY(cw_fits_first_image(file, &index));
    const cw_fits_hdu *first = &file->hdus[index].about;
    for (int i = 0; i < file->count; i++) {
        const cw_fits_hdu *hdu = &file->hdus[i].about;
        moves[i] = is_movable(hdu) && hdu->shape[0] == first->shape[0] &&
                   hdu->shape[1] == first->shape[1] && hdu->frames == first->frames;
    }
    return CW_OK;
}

static bool answers_to(const cw_fits_hdu *hdu, const char *word, size_t length) {
    const keyword number = key("%d", hdu->index);
    const char *const names[] = {number.text, *hdu->name ? hdu->name : number.text,
                                 hdu->index == 0 ? "PRIMARY" : number.text};
    for (int i = 0; i < 3; i++)
        if (strlen(names[i]) == length && strncasecmp(names[i], word, length) == 0)
            return true;
    return false;
}

static cw_status choose_listed(const cw_fits *file, const char *list, bool *moves) {
    for (const char *word = list;; word++) {
        const int length = (int)strcspn(word, ",");
        bool exists = false;
        for (int i = 0; i < file->count; i++) {
            if (!answers_to(&file->hdus[i].about, word, (size_t)length))
                continue;
            if (!is_movable(&file->hdus[i].about))
                return FAIL(CW_ERROR_ARGUMENT, "HDU %d is no image of two or more axes", i);
            moves[i] = exists = true;
        }
        if (!exists)
            return FAIL(CW_ERROR_ARGUMENT, "there is no HDU '%.*s'; the HDUs are 0 to %d", length,
                        word, file->count - 1);
        word += length;
        if (!*word)
            return CW_OK;
    }
}

cw_status choose_hdus(const cw_fits *file, const char *list, bool *moves) {
    return list ? choose_listed(file, list, moves) : choose_like_first(file, moves);
}

cw_status choose_one_image(const cw_fits *file, const char *list, const cw_fits_hdu **image) {
    bool *moves = calloc((size_t)file->count, sizeof *moves);
    if (!moves)
        return FAIL(CW_ERROR_MEMORY, "no memory for the list of HDUs");
    const cw_status status = choose_hdus(file, list, moves);
    *image = NULL;
    for (int i = file->count - 1; i >= 0; i--)
        if (moves[i] && file->hdus[i].about.kind == CW_FITS_IMAGE)
            *image = &file->hdus[i].about;
    free(moves);
    TRY(status);
    return *image ? CW_OK : FAIL(CW_ERROR_ARGUMENT, "HDU '%s' has no pixels", list);
}

void reader_aim(reader *r, const image_job *job, int64_t group) {
    *r = (reader){job->input, job->image, group, job->warp.threads, job->marker, r->memory, -1};
}

void job_treat_as_mask(image_job *job, bool is_companion) {
    job->warp.filter = CW_FILTER_NEAREST;
    job->warp.conserve_flux = false;
    if (!is_companion)
        return;
    job->options.has_type = false;
    job->warp.blank = (cw_value){0};
    job->options.quantize = 0;
    const cw_value fill = job->warp.fill;
    if (fill.kind == CW_VALUE_FLOAT ? fill.real != 0 : fill.bits != 0)
        job->warp.fill = (cw_value){0};
}

/* ---- Where to ---- */

static cw_status check_geometry(const image_job *job) {
    const cw_fits_geometry *g = &job->geometry;
    const long long frames = job->image->frames;
    if (g->size[0] < 1 || g->size[1] < 1 || g->depth < 0)
        return FAIL(CW_ERROR_ARGUMENT, "the output must have at least one pixel");
    if (g->depth && job->image->axes < 3)
        return FAIL(CW_ERROR_ARGUMENT, "a 3x4 matrix moves a volume, but the image has two axes");
    if (g->depth && g->count != 1)
        return FAIL(CW_ERROR_ARGUMENT, "a volume takes one matrix");
    if (g->depth && (double)g->depth * (double)frames > 0x1p62)
        return FAIL(CW_ERROR_ARGUMENT, "the output is too large for any disk");
    if (!g->matrices || (g->count != 1 && g->count != frames))
        return FAIL(CW_ERROR_ARGUMENT, "%lld transforms for %lld frame%s: give one, or one a frame",
                    (long long)g->count, frames, frames == 1 ? "" : "s");
    for (int64_t i = 0; i < (g->depth ? 12 : 6 * g->count); i++)
        if (!isfinite(g->matrices[i]))
            return FAIL(CW_ERROR_ARGUMENT, "a matrix is not finite");
    if (job->options.wcs_frame >= frames)
        return FAIL(CW_ERROR_ARGUMENT, "there is no frame %lld; the frames are 0 to %lld",
                    (long long)job->options.wcs_frame, frames - 1);
    return CW_OK;
}

static bool frames_move_alike(const cw_fits_geometry *g) {
    for (int64_t i = 6; i < 6 * g->count; i++)
        if (g->matrices[i] != g->matrices[i % 6])
            return false;
    return true;
}

static void record_step(const image_job *job, header *h) {
    char text[256];
    header_drop_stale(h);
    snprintf(text, sizeof text, "cubewarp %s: resampled, filter %s, edge %s", cw_version(),
             cw_filter_name(job->warp.filter), cw_edge_name(job->warp.edge));
    if (job->filter)
        snprintf(text, sizeof text, "cubewarp %s: %s", cw_version(), job->filter->verb);
    header_add_history(h, text);
    if (job->options.history)
        header_add_history(h, job->options.history);
}

static void move_header(const image_job *job, header *h) {
    const cw_fits_geometry *g = &job->geometry;
    const bool alike = g->header || frames_move_alike(g);
    const int64_t frame = alike ? 0 : job->options.wcs_frame;
    const char *loss = NULL;
    pixel_map map;
    if (frame < 0)
        loss = "frames move differently and one header cannot place them all (see --wcs-frame)";
    else if (!pixel_map_of(g->matrices + 6 * frame, job->image->shape, g->size, &map))
        loss = "the matrix has no inverse";
    if (loss)
        wcs_remove(h);
    else if (!g->header)
        wcs_move(h, &map, NULL);
    record_step(job, h);
    if (!job->image->has_wcs || (alike && !loss))
        return;
    char text[256];
    if (loss) {
        snprintf(text, sizeof text, "world coordinates of axes 1 and 2 removed: %s", loss);
        job_note(job, "%s", text);
    } else {
        snprintf(text, sizeof text, "world coordinates are those of frame %lld, counted from 0",
                 (long long)frame);
    }
    header_add_history(h, text);
}

static cw_status adopt_blank(image_job *job) {
    long double stored;
    cw_fits_storage *s = &job->marked.storage;
    if (job->warp.blank.kind == CW_VALUE_UNSET)
        return CW_OK;
    TRY(storage_value(s, "blank", job->warp.blank, &stored));
    if (!type_is_integer(s->type)) {
        job->marker = (double)stored;
        return CW_OK;
    }
    if (s->has_blank && s->blank != stored)
        return FAIL(CW_ERROR_ARGUMENT, "the image has another BLANK already");
    s->has_blank = true;
    s->blank = (int64_t)stored;
    return CW_OK;
}

static cw_status reproject(image_job *job) {
    TRY(detour_onto_grid(&job->detour, job->input, job->image, &job->geometry));
    if (!job->detour.placement.overlaps && !job->may_miss)
        return FAIL(CW_ERROR_FILE, NO_OVERLAP);
    if (!job->detour.placement.overlaps)
        job->geometry.note = NO_OVERLAP;
    return CW_OK;
}

cw_status job_plan(image_job *job, header *h) {
    *h = (header){0};
    const cw_fits_hdu *stored = job->image;
    job->marked = *stored;
    job->image = &job->marked;
    TRY(detour_start(&job->detour, job->input, &job->marked));
    TRY(adopt_blank(job));
    TRY(job->planner(job->planner_user, job->image, &job->geometry));
    if (job->geometry.grid)
        TRY(reproject(job));
    TRY(check_geometry(job));
    if (job->detour.world && !job->geometry.grid)
        TRY(detour_straighten(&job->detour, &job->geometry));
    if (job->geometry.note && *job->geometry.note)
        job_note(job, "%s", job->geometry.note);
    const cw_fits_geometry *g = &job->geometry;
    TRY(header_parse(h, g->header ? g->header : job->image->header));
    if (g->depth && !g->header)
        TRY(wcs_move_volume(h, g->matrices, job->image->shape, g->size));
    if (g->grid && !g->header)
        header_take_grid(h, &g->grid->cards, g->size);
    (g->depth || g->grid ? record_step : move_header)(job, h);
    if (*stored->obstacle && !g->grid) {
        char text[256];
        snprintf(text, sizeof text, "its %s is now applied to the pixels", stored->obstacle);
        header_add_history(h, text);
        job_note(job, "%s", text);
    }
    return CW_OK;
}

cw_fits_hdu job_output(const image_job *job) {
    const cw_fits_geometry *g = &job->geometry;
    cw_fits_hdu out = *job->image;
    memcpy(out.shape, g->size, sizeof g->size);
    if (g->depth) {
        out.frames = out.frames / out.shape[2] * g->depth;
        out.shape[2] = g->depth;
    }
    return out;
}
