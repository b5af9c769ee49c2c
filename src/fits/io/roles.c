#include "roles.h"

#include "fits/cards/header.h"

#include <string.h>

static const char *const NAMES[ROLE_COUNT] = {
    [ROLE_MASK] = ("DQ DQ_* *_DQ DQ# *MASK* MSK *QUAL* *FLAG* BPM *BADPIX* CON CTX CONTEXT SEG "
                   "SEGM* BITMAP GROUPDQ PIXELDQ"),
    [ROLE_WEIGHT] = "WEIGHT WEIGHTS WHT WGT",
    [ROLE_INVERSE_VARIANCE] = "IVAR INVVAR",
    [ROLE_VARIANCE] = "VAR VARIANCE",
    [ROLE_ERROR] = "ERR ERROR SIGMA"};

hdu_role role_of(const cw_fits_hdu *hdu) {
    for (int role = ROLE_MASK; role < ROLE_COUNT; role++)
        if (matches(hdu->name, NAMES[role]))
            return (hdu_role)role;
    return ROLE_DATA;
}

bool is_companion(const cw_fits_hdu *hdu) {
    return role_of(hdu) != ROLE_DATA || !*hdu->axis_type[0];
}

const cw_fits_hdu *leader_of(const cw_fits *file, const cw_fits_hdu *image) {
    for (int i = image->index - 1; i >= 0 && is_companion(image); i--) {
        const cw_fits_hdu *hdu = cw_fits_hdu_at(file, i);
        if (hdu->kind == CW_FITS_IMAGE && !is_companion(hdu) &&
            memcmp(hdu->shape, image->shape, sizeof(int64_t[2])) == 0)
            return hdu;
    }
    return image;
}
