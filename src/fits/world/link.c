#include "link.h"

#include "core/error.h"

#include <string.h>

cw_status link_worlds(const cw_world *image, const cw_world *grid, world_link *link) {
    *link = (world_link){.worlds = {image, grid}};
    if (world_is(image, SOLAR_SYSTEMS) && world_is(grid, SOLAR_SYSTEMS)) {
        TRY(solar_pair_of(image, grid, &link->sun, &link->note));
        link->kind = link->sun.are_alike ? LINK_SAME : LINK_SUN;
    } else if (strcasecmp(image->frame.name, grid->frame.name) != 0) {
        if (!image->frame.is_known || !grid->frame.is_known)
            return FAIL(CW_ERROR_FILE, "its coordinates, %s, cannot be converted to the grid's, %s",
                        image->frame.name, grid->frame.name);
        link->kind = LINK_SKY;
    }
    return CW_OK;
}

cw_status link_angles(const world_link *link, int from, int64_t count, double *pairs) {
    TRY(cw_world_from_pixels(link->worlds[from], count, pairs));
    for (double *p = pairs; p < pairs + 2 * count && link->kind != LINK_SAME; p += 2)
        if (link->kind == LINK_SUN)
            solar_convert(&link->sun, from, p);
        else
            sky_convert(&link->worlds[from]->frame, &link->worlds[!from]->frame, p);
    return CW_OK;
}
