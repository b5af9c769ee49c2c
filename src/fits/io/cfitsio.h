/* cfitsio's codecs: HCOMPRESS, PLIO and the quantiser. With the network libraries that it brings,
 * cfitsio takes longer to load than a small job to run, so that waits until a tile needs one. */
#ifndef CUBEWARP_FITS_CFITSIO_H
#define CUBEWARP_FITS_CFITSIO_H

#include "core/error.h"

#include <fitsio2.h>

#define CFITSIO_FUNCTIONS(X)                                                                       \
    X(fits_init_cfitsio)                                                                           \
    X(fits_init_randoms)                                                                           \
    X(ffcmsg)                                                                                      \
    X(fits_hcompress64)                                                                            \
    X(fits_hdecompress64) X(pl_l2pi) X(fits_quantize_float) X(fits_quantize_double)
#define CFITSIO_POINTER(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */

extern struct cfitsio_functions { CFITSIO_FUNCTIONS(CFITSIO_POINTER) } cfitsio;

/* Fills in that table, unless it is filled. */
cw_status load_cfitsio(void);

#endif
