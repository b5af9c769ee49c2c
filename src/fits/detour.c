#include "detour.h"

#include "io/values.h"
#include "world/world.h"

#include <stdlib.h>
#include <string.h>

static cw_status without_obstacle(const char *text, char **result) {
    header h;
    TRY(header_parse(&h, text));
    wcs_remove_obstacle(&h);
    const cw_status status = header_join(&h, result);
    header_free(&h);
    return status;
}

cw_status detour_start(detour *d, const cw_fits *file, cw_fits_hdu *image) {
    const cw_fits_hdu *leader = leader_of(file, image);
    if (!*leader->obstacle && !*image->obstacle)
        return CW_OK;
    leader = *leader->obstacle ? leader : image;
    const cw_status status = cw_world_read(file, leader->index, &d->world);
    if (status != CW_OK)
        return FAIL(status == CW_ERROR_MEMORY ? status : CW_ERROR_FILE,
                    "its %s cannot be applied: %s", leader->obstacle, cw_last_error());
    d->source = leader->header;
    TRY(without_obstacle(image->header, &d->header));
    image->header = d->header;
    *image->obstacle = '\0';
    return CW_OK;
}

cw_status detour_onto_grid(detour *d, const cw_fits *file, const cw_fits_hdu *image,
                           cw_fits_geometry *g) {
    if (!d->world)
        TRY(cw_world_read(file, leader_of(file, image)->index, &d->world));
    TRY(cw_world_place(d->world, g->grid, &d->placement));
    memcpy(g->size, g->grid->size, sizeof g->size);
    g->matrices = d->placement.matrix;
    g->count = 1;
    g->depth = 0;
    g->note = d->placement.note;
    return CW_OK;
}

cw_status detour_straighten(detour *d, const cw_fits_geometry *g) {
    if (g->depth)
        return FAIL(CW_ERROR_FILE, "a volume cannot be moved through its distortion");
    char *text;
    TRY(without_obstacle(d->source, &text));
    const cw_status status = cw_world_parse(text, d->world->size, &d->straight);
    free(text);
    if (status != CW_OK)
        return FAIL(status, "without its distortion, %s", cw_last_error());
    if (g->count > 1)
        return CW_OK;
    return world_place_moved(d->world, d->straight, g->matrices, g->size, &d->placement);
}

cw_status detour_place(const detour *d, const cw_fits_geometry *g, int64_t frame, cw_placement *p) {
    const double *matrix = g->matrices + (g->count > 1 ? 6 * frame : 0);
    *p = d->placement;
    if (!d->world)
        memcpy(p->matrix, matrix, sizeof p->matrix);
    if (!d->world || g->count == 1)
        return CW_OK;
    return world_place_moved(d->world, d->straight, matrix, g->size, p);
}

void detour_release(const detour *d, const cw_placement *p) {
    if (p->map != d->placement.map)
        cw_map_free(p->map);
}

cw_status detour_warp(const detour *d, const cw_fits_geometry *g, int64_t first, const cw_array *in,
                      const cw_array *out, const cw_warp_options *options) {
    if (g->count == 1)
        return world_warp(&d->placement, in, out, options);
    for (int64_t i = 0; i < in->shape[2]; i++) {
        const cw_array from = frame_of(in, i), to = frame_of(out, i);
        cw_placement p;
        TRY(detour_place(d, g, first + i, &p));
        const cw_status status = world_warp(&p, &from, &to, options);
        detour_release(d, &p);
        TRY(status);
    }
    return CW_OK;
}

void detour_free(detour *d) {
    cw_world_free(d->world);
    cw_world_free(d->straight);
    cw_map_free(d->placement.map);
    free(d->header);
    *d = (detour){0};
}
