#include "pile.h"

#include "core/pool.h"
#include "io/values.h"
#include "world/world.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Well under the usual limit of 1024 descriptors. */
enum { MAX_OPEN_FILES = 200 };
#define CHANGED "it changed while it was being stacked"

cw_status pile_blame(const pile *p, int64_t index, cw_status status) {
    const pile_entry *e = &p->entries[index];
    if (status == CW_OK)
        return CW_OK;
    return FAIL(status, "%s%s: %s", p->inputs[e->input],
                e->has_neighbours ? key(": HDU %d", e->hdus[0]).text : "", cw_last_error());
}

static void note_on_input(const pile *p, int64_t input, const char *line) {
    if (p->options->note)
        p->options->note(p->options->user, input, line);
}

static void note(const pile *p, int64_t index, const char *text) {
    const pile_entry *e = &p->entries[index];
    char line[512];
    snprintf(line, sizeof line, "%s%s", e->has_neighbours ? key("HDU %d: ", e->hdus[0]).text : "",
             text);
    note_on_input(p, e->input, line);
}

/* ---- Gathering ---- */

/* Whether a weight or a variance needs arithmetic before cw_stack can take it. */
static bool needs_converting(const cw_fits_hdu *image, const cw_fits_hdu *hdu, int which) {
    const cw_fits_storage *s = &hdu->storage;
    return s->scale != 1 || s->zero != 0 || s->has_blank || role_of(hdu) == ROLE_ERROR ||
           (which == VARIANCE_PLANE && image->storage.scale != 1);
}

static cw_array outline_of(const cw_fits *file, const pile_entry *e, int which) {
    if (e->hdus[which] < 0)
        return (cw_array){0};
    const hdu_entry *hdu = &file->hdus[e->hdus[which]];
    const bool converts =
        which != IMAGE_PLANE && needs_converting(&file->hdus[e->hdus[0]].about, &hdu->about, which);
    cw_array outline = cw_image(NULL, converts ? CW_FLOAT64 : hdu->about.storage.type,
                                hdu->about.shape[0], hdu->about.shape[1]);
    outline.byte_swapped = !converts && !hdu->tiling && FILE_ORDER_IS_SWAPPED;
    return outline;
}

/* Whether `hdu` lies on the very pixels of `image` under another name. It is then no second
 * exposure, but a map of exposure times, another band or the like. */
static bool is_layer_of(const cw_fits_hdu *image, const cw_fits_hdu *hdu) {
    if (!strcmp(hdu->name, image->name) ||
        memcmp(hdu->shape, image->shape, sizeof(int64_t[2])) != 0)
        return false;
    card rooms[2][MOST_PICKED];
    const char *names = "CRPIX1 CRPIX2 CRVAL1 CRVAL2";
    const header a = header_pick(image->header, names, rooms[0]);
    const header b = header_pick(hdu->header, names, rooms[1]);
    bool same = true;
    for (int i = 0; i < 2; i++)
        for (int k = 0; k < 2; k++) {
            const keyword name = key("%s%d", k ? "CRVAL" : "CRPIX", i + 1);
            same &= header_number(&a, name.text, 0) == header_number(&b, name.text, 0) &&
                    image->cd[i][k] == hdu->cd[i][k];
        }
    return same;
}

static int find_companion(const cw_fits *file, const cw_fits_hdu *image, hdu_role one,
                          hdu_role other) {
    for (int i = image->index + 1; i < file->count; i++) {
        const cw_fits_hdu *hdu = &file->hdus[i].about;
        if (hdu->kind != CW_FITS_IMAGE || memcmp(hdu->shape, image->shape, sizeof(int64_t[2])) != 0)
            continue;
        if (is_companion(image) || !(is_companion(hdu) || is_layer_of(image, hdu)))
            break;
        if (role_of(hdu) == one || role_of(hdu) == other)
            return i;
    }
    return -1;
}

static cw_status read_weight(const cw_fits *file, const cw_fits_hdu *image, const char *name,
                             double *weight) {
    double value = NAN;
    for (int i = 0; i < 2 && isnan(value); i++) {
        header h;
        TRY(header_parse(&h, i ? file->hdus[0].about.header : image->header));
        value = header_number(&h, name, NAN);
        header_free(&h);
    }
    *weight *= value;
    return value >= 0 ? CW_OK : FAIL(CW_ERROR_FILE, "it has no %s of 0 or more to weigh it", name);
}

static cw_status fill_frame(pile *p, const cw_fits *file, const cw_fits_stack_options *how) {
    const int64_t index = p->count - 1;
    const pile_entry *e = &p->entries[index];
    const cw_fits_hdu *image = &file->hdus[e->hdus[0]].about;
    if (image->frames > 1)
        return FAIL(CW_ERROR_FILE, "it is a cube, and only single images can be stacked");
    if (image->storage.scale == 0)
        return FAIL(CW_ERROR_FILE, "BSCALE is 0");
    TRY(cw_world_read(file, leader_of(file, image)->index, &p->worlds[index]));
    const cw_array outline = outline_of(file, e, IMAGE_PLANE);
    cw_frame *frame = &p->frames[index];
    *frame = cw_frame_of(&outline, NULL);
    frame->planes.weight = outline_of(file, e, WEIGHT_PLANE);
    frame->planes.variance = outline_of(file, e, VARIANCE_PLANE);
    frame->on_demand = true;
    frame->scale = image->storage.scale;
    frame->offset = image->storage.zero;
    if (image->storage.has_blank)
        frame->blank = cw_int(image->storage.blank);
    frame->weight = how->weights ? how->weights[e->input] : 1;
    p->is_wide |= storage_floating_type(&image->storage) == CW_FLOAT64;
    return how->weight_card ? read_weight(file, image, how->weight_card, &frame->weight) : CW_OK;
}

static cw_status make_room(pile *p, int more) {
    const size_t count = (size_t)(p->count + more);
    pile_entry *entries = realloc(p->entries, count * sizeof *entries);
    p->entries = entries ? entries : p->entries;
    cw_world **worlds = realloc(p->worlds, count * sizeof(cw_world *));
    p->worlds = worlds ? worlds : p->worlds;
    cw_frame *frames = realloc(p->frames, count * sizeof *frames);
    p->frames = frames ? frames : p->frames;
    return entries && worlds && frames ? CW_OK : FAIL(CW_ERROR_MEMORY, "no memory for the frames");
}

/* Without a list, the first image, and every other that has coordinates of its own. */
static cw_status choose_frames(const pile *p, int64_t input, bool *chosen, int *count) {
    const cw_fits *file = p->files[input];
    const char *list = p->options->hdus;
    const cw_fits_hdu *last = NULL;
    TRY(choose_hdus(file, list, chosen));
    for (int i = 0; i < file->count; i++) {
        const cw_fits_hdu *hdu = &file->hdus[i].about;
        if (!list && last)
            chosen[i] = hdu->axes >= 2 && !is_companion(hdu);
        chosen[i] &= hdu->kind == CW_FITS_IMAGE;
        if (!list && last && chosen[i] && is_layer_of(last, hdu)) {
            char line[256];
            snprintf(line, sizeof line,
                     "HDU %d (%s): left out: it has the coordinates of HDU %d, but another name", i,
                     hdu->name, last->index);
            note_on_input(p, input, line);
            chosen[i] = false;
        }
        last = chosen[i] ? hdu : last;
        *count += chosen[i];
    }
    return *count ? CW_OK : FAIL(CW_ERROR_ARGUMENT, "HDU '%s' has no pixels", list);
}

static cw_status add_input(pile *p, int64_t input, const cw_fits_stack_options *how) {
    cw_status status = cw_fits_open(p->inputs[input], &p->files[input]);
    const cw_fits *file = p->files[input];
    bool *chosen = file ? calloc((size_t)file->count, sizeof *chosen) : NULL;
    int count = 0;
    if (status == CW_OK)
        status = chosen ? choose_frames(p, input, chosen, &count)
                        : FAIL(CW_ERROR_MEMORY, "no memory for the list of HDUs");
    if (status == CW_OK)
        status = make_room(p, count);
    if (status != CW_OK)
        status = FAIL(status, "%s: %s", p->inputs[input], cw_last_error());
    for (int i = 0; status == CW_OK && i < file->count; i++) {
        const cw_fits_hdu *image = &file->hdus[i].about;
        if (!chosen[i])
            continue;
        p->worlds[p->count] = NULL;
        p->entries[p->count++] = (pile_entry){
            .input = input,
            .hdus = {i, find_companion(file, image, ROLE_WEIGHT, ROLE_INVERSE_VARIANCE),
                     find_companion(file, image, ROLE_VARIANCE, ROLE_ERROR)},
            .has_neighbours = count > 1};
        status = pile_blame(p, p->count - 1, fill_frame(p, file, how));
    }
    free(chosen);
    return status;
}

cw_status pile_gather(pile *p, const cw_fits_stack_options *how) {
    if (!(p->files = calloc((size_t)p->input_count, sizeof(cw_fits *))))
        return FAIL(CW_ERROR_MEMORY, "no memory for the list of files");
    for (int64_t i = 0; i < p->input_count; i++) {
        TRY(add_input(p, i, how));
        if (i >= MAX_OPEN_FILES) {
            cw_fits_close(p->files[i]);
            p->files[i] = NULL;
        }
    }
    int64_t culprit = 0;
    const cw_status status =
        world_check_units((const cw_world *const *)p->worlds, p->count, &culprit);
    return pile_blame(p, culprit, status);
}

/* ---- Placing ---- */

typedef struct placing {
    pile *pile;
    const cw_world *grid;
} placing;

static cw_status place_frames(tasks *list, int worker, void *context) {
    const placing *job = context;
    pile *p = job->pile;
    for (int64_t i; next_task(list, worker, &i);)
        TRY(pile_blame(p, i, cw_world_place(p->worlds[i], job->grid, &p->entries[i].placement)));
    return CW_OK;
}

static cw_status keep_first_header(pile *p) {
    cw_fits *file;
    TRY(cw_fits_open(p->inputs[p->entries[0].input], &file));
    const cw_fits_hdu *image = cw_fits_hdu_at(file, p->entries[0].hdus[0]);
    if (image) {
        p->first = *image;
        p->first.header = p->header = strdup(image->header);
    }
    cw_fits_close(file);
    if (!image)
        return FAIL(CW_ERROR_FILE, CHANGED);
    return p->header ? CW_OK : FAIL(CW_ERROR_MEMORY, "no memory for a header");
}

cw_status pile_place(pile *p, const cw_world *grid, const cw_warp_options *warp) {
    progress watcher = {warp->progress, warp->progress_user, 0, 0, 0};
    TRY(run_tasks(p->count, warp->threads, &watcher, place_frames, &(placing){p, grid}));
    int64_t kept = 0, with_variance = 0, without = 0;
    for (int64_t i = 0; i < p->count; i++) {
        const cw_placement *place = &p->entries[i].placement;
        cw_world_free(p->worlds[i]);
        p->worlds[i] = NULL;
        if (!place->overlaps) {
            note(p, i, "left out: " NO_OVERLAP);
            cw_map_free(place->map);
            continue;
        }
        if (place->note)
            note(p, i, place->note);
        p->frames[i].map = place->map;
        memcpy(p->frames[i].matrix, place->matrix, sizeof place->matrix);
        with_variance += p->frames[i].planes.variance.axes != 0;
        without = p->frames[i].planes.variance.axes ? without : kept;
        p->frames[kept] = p->frames[i];
        p->entries[kept++] = p->entries[i];
    }
    p->count = kept;
    p->has_variances = with_variance == kept;
    if (with_variance && !p->has_variances)
        note(p, without, "it has no variance, so the result has none");
    return kept ? pile_blame(p, 0, keep_first_header(p))
                : FAIL(CW_ERROR_FILE, "no input overlaps the grid");
}

/* ---- Reading ---- */

/* A variance is in the terms of the stored values, which the frame's scale applies to. */
static cw_status read_converted(const cw_fits *file, const pile_entry *e, int which,
                                const int64_t first[2], const cw_array *window) {
    const hdu_entry *hdu = &file->hdus[e->hdus[which]];
    cw_array memory = {0}, stored;
    double *values = (double *)((char *)window->data + window->offset);
    TRY(frames_in(&memory, hdu->about.storage.type, window->shape, 1, &stored));
    stored.byte_swapped = !hdu->tiling && FILE_ORDER_IS_SWAPPED;
    cw_status status = read_window(file, hdu->about.index, first, &stored);
    if (status == CW_OK)
        status = pixels_to_physical(&stored, &hdu->about.storage, values);
    const double scale = file->hdus[e->hdus[0]].about.storage.scale;
    const bool is_error = role_of(&hdu->about) == ROLE_ERROR;
    const int64_t count = status == CW_OK && which == VARIANCE_PLANE ? pixel_count(window) : 0;
    for (int64_t i = 0; i < count; i++)
        values[i] *= (is_error ? values[i] : 1) / (scale * scale);
    cw_array_free(&memory);
    return status;
}

static cw_status read_planes(const cw_fits *file, const pile_entry *e, const cw_frame *frame,
                             const int64_t first[2], const cw_planes *window) {
    const cw_array *const planes[] = {&window->image, &window->weight, &window->variance};
    for (int k = 0; k < PLANE_COUNT; k++) {
        if (!planes[k]->axes)
            continue;
        const cw_fits_hdu *hdu = cw_fits_hdu_at(file, e->hdus[k]);
        if (!hdu || hdu->kind != CW_FITS_IMAGE || outline_of(file, e, k).type != planes[k]->type ||
            memcmp(hdu->shape, frame->planes.image.shape, sizeof(int64_t[2])) != 0)
            return FAIL(CW_ERROR_FILE, CHANGED);
        if (k != IMAGE_PLANE && needs_converting(&file->hdus[e->hdus[0]].about, hdu, k))
            TRY(read_converted(file, e, k, first, planes[k]));
        else
            TRY(read_window(file, hdu->index, first, planes[k]));
    }
    return CW_OK;
}

cw_status pile_read(const pile *p, int64_t index, const int64_t first[2], const cw_planes *window) {
    const pile_entry *e = &p->entries[index];
    cw_fits *held = p->files[e->input], *own = NULL;
    cw_status status = held ? CW_OK : cw_fits_open(p->inputs[e->input], &own);
    if (status == CW_OK)
        status = read_planes(held ? held : own, e, &p->frames[index], first, window);
    cw_fits_close(own);
    return pile_blame(p, index, status);
}

void pile_free(pile *p) {
    for (int64_t i = 0; i < p->count; i++) {
        cw_world_free(p->worlds[i]);
        cw_map_free(p->entries[i].placement.map);
    }
    for (int64_t i = 0; p->files && i < p->input_count; i++)
        cw_fits_close(p->files[i]);
    free(p->files);
    free(p->entries);
    free(p->worlds);
    free(p->frames);
    free(p->header);
}
