/* Between pixels and world coordinates. wcslib sees only restated cards, so that it and the code
 * that moves headers cannot read one differently. */
#include "world.h"

#include "core/room.h"
#include "fits/io/values.h"
#include "fits/io/writer.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wcs.h>
#include <wcsfix.h>
#include <wcshdr.h>

enum { BATCH = 256, ALL_BOUNDS = 7, PARSER_BYTES = 1 << 20 };

static cw_status no_memory(void) {
    return FAIL(CW_ERROR_MEMORY, "no memory for world coordinates");
}

static cw_status start_wcslib(const header *h, cw_world *w) {
    char *text;
    int rejected;
    TRY(header_join(h, &text));
    /* The parsers in wcspih and wcsset crash if they get no memory. */
    int problem = has_room(PARSER_BYTES)
                      ? wcspih(text, h->count, WCSHDR_all, 0, &rejected, &w->wcs_count, &w->wcs)
                      : WCSHDRERR_MEMORY;
    free(text);
    if (problem == WCSHDRERR_MEMORY)
        return no_memory();
    if (problem || w->wcs_count < 1 || w->wcs->naxis != 2)
        return FAIL(CW_ERROR_FILE, "wcslib cannot read its world coordinates");
    if ((problem = wcsset(w->wcs)) == WCSERR_MEMORY)
        return no_memory();
    if (problem || w->wcs->lng < 0)
        return FAIL(CW_ERROR_FILE, "wcslib cannot use its coordinates %s: %s", w->wcs->ctype[0],
                    wcs_errmsg[problem ? problem : WCSERR_BAD_CTYPE]);
    /* Maps of the whole sky often run from longitude 0 to 360 about a reference point at one end.
     */
    if (w->wcs->cel.prj.category == CYLINDRICAL && w->size[0] <= INT32_MAX &&
        w->size[1] <= INT32_MAX) {
        wcsbchk(w->wcs, 0);
        problem = cylfix((int[]){(int)w->size[0], (int)w->size[1]}, w->wcs);
        wcsbchk(w->wcs, ALL_BOUNDS);
        if (problem == FIXERR_MEMORY)
            return no_memory();
    }
    snprintf(w->axes[0], sizeof w->axes[0], "%.4s", w->wcs->lngtyp);
    snprintf(w->axes[1], sizeof w->axes[1], "%.4s", w->wcs->lattyp);
    return CW_OK;
}

static cw_status fill(header *h, const int64_t *size, const cw_fits *file, cw_world *w) {
    if (h->out_of_memory)
        return no_memory();
    TRY(header_size(h, size, w->size));
    TRY(restate(h, w->size, &w->cards));
    header rest = {.out_of_memory = h->out_of_memory || w->cards.out_of_memory};
    header_copy(&rest, &w->cards, "*");
    cw_status status = detector_read(&rest, file, &w->detector);
    if (status == CW_OK)
        status = start_wcslib(&rest, w);
    header_free(&rest);
    header_text(h, "BUNIT", w->unit);
    if (file && !*w->unit) {
        card room[MOST_PICKED];
        const header primary = header_pick(file->hdus[0].about.header, "BUNIT", room);
        header_text(&primary, "BUNIT", w->unit);
    }
    w->frame = sky_frame_read(w->axes[0], &w->cards);
    w->observer = observer_read(&w->cards);
    return status;
}

cw_status world_create(header *h, const int64_t *size, const cw_fits *file, cw_world **world) {
    if (!(*world = malloc(sizeof **world)))
        return no_memory();
    **world = (cw_world){.lock = PTHREAD_MUTEX_INITIALIZER};
    const cw_status status = fill(h, size, file, *world);
    if (status != CW_OK) {
        cw_world_free(*world);
        *world = NULL;
    }
    return status;
}

static cw_status from_text(const char *text, const int64_t *size, const cw_fits *file,
                           cw_world **world) {
    header h;
    TRY(header_parse(&h, text));
    const cw_status status = world_create(&h, size, file, world);
    header_free(&h);
    return status;
}

cw_status cw_world_read(const cw_fits *file, int hdu, cw_world **world) {
    const cw_fits_hdu *image = cw_fits_hdu_at(file, hdu);
    if (!image || !world || image->kind == CW_FITS_TABLE || image->axes < 2)
        return FAIL(CW_ERROR_ARGUMENT, "HDU %d is no image of two or more axes", hdu);
    return from_text(image->header, image->shape, file, world);
}

cw_status cw_world_parse(const char *text, const int64_t *size, cw_world **world) {
    if (!text || !world)
        return FAIL(CW_ERROR_ARGUMENT, "cw_world_parse needs a header and a place for the result");
    if (size && (size[0] < 1 || size[1] < 1))
        return FAIL(CW_ERROR_ARGUMENT, "a grid must have at least one pixel");
    return from_text(text, size, NULL, world);
}

void cw_world_free(cw_world *world) {
    if (!world)
        return;
    wcsvfree(&world->wcs_count, &world->wcs);
    detector_free(&world->detector);
    header_free(&world->cards);
    pthread_mutex_destroy(&world->lock);
    free(world);
}

const int64_t *cw_world_size(const cw_world *world) {
    return world->size;
}

const char *cw_world_axis(const cw_world *world, int axis) {
    return world->axes[axis != 0];
}

/* Spaces round a slash do not count. Old headers are in capitals, so letter case counts only where
 * it tells mJy from MJy. */
static bool is_same_unit(const char *a, const char *b) {
    if (matches(a, "M*") && *a != *b)
        return false;
    for (;;) {
        const size_t lengths[2] = {strcspn(a, "/"), strcspn(b, "/")};
        const size_t shared = lengths[0] < lengths[1] ? lengths[0] : lengths[1];
        if (strncasecmp(a, b, shared) != 0)
            return false;
        a += shared + strspn(a + shared, " ");
        b += shared + strspn(b + shared, " ");
        if (*a != '/' || *b != '/')
            return !*a && !*b;
        a += 1 + strspn(a + 1, " ");
        b += 1 + strspn(b + 1, " ");
    }
}

cw_status world_check_units(const cw_world *const *worlds, int64_t count, int64_t *culprit) {
    const char *first = "";
    for (int64_t i = 0; i < count; i++) {
        const char *unit = worlds[i]->unit;
        first = *first ? first : unit;
        *culprit = i;
        if (*unit && !is_same_unit(first, unit))
            return FAIL(CW_ERROR_FILE, "its BUNIT is '%s', where an earlier frame has '%s'", unit,
                        first);
    }
    return CW_OK;
}

cw_status cw_world_check_units(const cw_world *const *worlds, int64_t count) {
    int64_t culprit;
    const cw_status status = world_check_units(worlds, count, &culprit);
    return status == CW_OK ? CW_OK
                           : FAIL(status, "frame %lld: %s", (long long)culprit, cw_last_error());
}

cw_status cw_world_header(const cw_world *grid, const char *text, char **result) {
    if (!grid || !result)
        return FAIL(CW_ERROR_ARGUMENT, "cw_world_header needs a grid and a place for the result");
    header h;
    TRY(header_parse(&h, text ? text : ""));
    if (!text)
        set_shape(&h, "", -32, 2, grid->size);
    header_take_grid(&h, &grid->cards, grid->size);
    header_drop_stale(&h);
    const cw_status status = header_join(&h, result);
    header_free(&h);
    return status;
}

static cw_status write_table(const lookup *t, output *out) {
    header h = {0};
    set_extension(&h, "IMAGE", -32, 2, t->size, 0);
    header_set_text(&h, "EXTNAME", t->name);
    header_set_integer(&h, "EXTVER", t->version);
    for (int k = 0; k < 2; k++) {
        header_set_text(&h, key("CTYPE%d", k + 1).text, "");
        header_set(&h, key("CRPIX%d", k + 1).text, t->crpix[k]);
        header_set(&h, key("CRVAL%d", k + 1).text, t->crval[k]);
        header_set(&h, key("CDELT%d", k + 1).text, t->cdelt[k]);
    }
    cw_array memory = {0}, stored;
    const cw_array values = cw_cube(t->values, CW_FLOAT64, t->size[0], t->size[1], 1);
    cw_status status = frames_in(&memory, CW_FLOAT32, t->size, 1, &stored);
    stored.byte_swapped = FILE_ORDER_IS_SWAPPED;
    if (status == CW_OK)
        status = cw_array_copy(&values, &stored);
    if (status == CW_OK)
        status = output_header(out, &h);
    if (status == CW_OK)
        status = output_append(out, stored.data, (size_t)stored.stride[2]);
    cw_array_free(&memory);
    header_free(&h);
    return status == CW_OK ? output_pad(out, 0) : status;
}

cw_status world_write_tables(const cw_world *grid, output *out) {
    for (const lookup *t = grid->detector.tables; t < grid->detector.tables + 4; t++)
        if (t->values)
            TRY(write_table(t, out));
    return CW_OK;
}

/* Converts in place, with the world coordinates in the header's order. */
static cw_status call_wcslib(const cw_world *w, bool to_world, int count, double *pairs) {
    double given[BATCH][2], flat[BATCH][2], phi[BATCH], theta[BATCH];
    int flags[BATCH] = {0};
    memcpy(given, pairs, (size_t)count * sizeof *given);
    const int problem = to_world
                            ? wcsp2s(w->wcs, count, 2, *given, *flat, phi, theta, pairs, flags)
                            : wcss2p(w->wcs, count, 2, *given, phi, theta, *flat, pairs, flags);
    if (problem == WCSERR_MEMORY)
        return no_memory();
    const bool is_flagged = count > 1 && (problem == WCSERR_BAD_PIX || problem == WCSERR_BAD_WORLD);
    for (int i = 0; i < count; i++)
        if (flags[i] || (problem && !is_flagged) || !isfinite(given[i][0] + given[i][1]))
            pairs[2 * i] = pairs[2 * i + 1] = NAN;
    return CW_OK;
}

/* A distortion that fails for one point gives up on the rest, so these go one at a time. */
static cw_status convert(const cw_world *w, bool to_world, int64_t count, double *pairs) {
    if (!w->wcs->lin.dispre && !w->wcs->lin.disseq) {
        for (int64_t i = 0; i < count; i += BATCH)
            TRY(call_wcslib(w, to_world, count - i < BATCH ? (int)(count - i) : BATCH,
                            pairs + 2 * i));
        return CW_OK;
    }
    pthread_mutex_t *lock = (pthread_mutex_t *)&w->lock;
    cw_status status = CW_OK;
    pthread_mutex_lock(lock);
    for (int64_t i = 0; i < count && status == CW_OK; i++)
        status = call_wcslib(w, to_world, 1, pairs + 2 * i);
    pthread_mutex_unlock(lock);
    return status;
}

static void order_as_header(const cw_world *w, double pair[2]) {
    const double first = pair[w->wcs->lng];
    pair[1] = pair[w->wcs->lat];
    pair[0] = first;
}

cw_status cw_world_from_pixels(const cw_world *world, int64_t count, double *pairs) {
    for (double *p = pairs; p < pairs + 2 * count; p += 2) {
        p[0] += 1;
        p[1] += 1;
        if (world->detector.distorts)
            detector_correct(&world->detector, p);
    }
    TRY(convert(world, true, count, pairs));
    const double lowest = world_is(world, "HPLN") ? -180 : 0;
    for (double *p = pairs; p < pairs + 2 * count; p += 2) {
        order_as_header(world, p);
        p[0] -= 360 * floor((p[0] - lowest) / 360);
    }
    return CW_OK;
}

cw_status cw_world_to_pixels(const cw_world *world, int64_t count, double *pairs) {
    for (double *p = pairs; p < pairs + 2 * count; p += 2)
        order_as_header(world, p);
    TRY(convert(world, false, count, pairs));
    for (double *p = pairs; p < pairs + 2 * count; p += 2) {
        if (world->detector.distorts)
            detector_undo(&world->detector, p);
        p[0] -= 1;
        p[1] -= 1;
    }
    return CW_OK;
}
