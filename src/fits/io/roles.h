/* What an image HDU holds, by its name, and which others it belongs with. */
#ifndef CUBEWARP_FITS_ROLES_H
#define CUBEWARP_FITS_ROLES_H

#include <cubewarp/fits.h>

typedef enum hdu_role {
    ROLE_DATA,
    ROLE_MASK,
    ROLE_WEIGHT,
    ROLE_INVERSE_VARIANCE,
    ROLE_VARIANCE,
    ROLE_ERROR, /* standard deviations */
    ROLE_COUNT
} hdu_role;

hdu_role role_of(const cw_fits_hdu *hdu);
/* Whether it is anything but data, or has no coordinates. */
bool is_companion(const cw_fits_hdu *hdu);
/* The image that a companion belongs to: the last before it of its size, or else itself. */
const cw_fits_hdu *leader_of(const cw_fits *file, const cw_fits_hdu *image);

#endif
