/* The transforms that other libraries give. All are unnormalised, and may overwrite their input. A
 * kind that this build lacks has no functions. */
#ifndef CW_OPS_CONVOLVE_TRANSFORMS_H
#define CW_OPS_CONVOLVE_TRANSFORMS_H

#include "device/kept.h"

/* One real line of length[0] to complex, between aligned buffers. */
extern const kept_kind fftw_line;

/* `count` real tiles in a row, each row of them padded with two more reals, to complex. */
extern const kept_kind cufft_tiles, vkfft_tiles;

#endif
