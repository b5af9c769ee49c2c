/* Stored and physical pixel values. */
#ifndef CUBEWARP_FITS_VALUES_H
#define CUBEWARP_FITS_VALUES_H

#include "bytes.h"
#include "fits/cards/header.h"

#include <cubewarp/fits.h>

bool type_is_integer(cw_type type);
/* The limits of an integer type. A long double holds every 64-bit integer. */
long double type_lowest(cw_type type);
long double type_highest(cw_type type);
cw_value integer_value(long double integer);

int storage_bitpix(const cw_fits_storage *storage);
cw_status storage_from_header(const header *h, int bitpix, cw_fits_storage *storage);
/* The storage that holds physical values of a type, without a blank. */
cw_status storage_for_type(cw_type type, cw_fits_storage *storage);
/* The floating type that holds its values: float32 for itself and integers up to 16 bits. */
cw_type storage_floating_type(const cw_fits_storage *storage);
/* Whether physical values differ from stored ones by more than the sign bit. */
bool storage_is_scaled(const cw_fits_storage *storage);
/* Makes a header that described `old` describe `now`. */
void storage_to_header(header *h, const cw_fits_storage *old, const cw_fits_storage *now);
/* The stored value for a physical one, or an error that says `what` it was for. */
cw_status storage_value(const cw_fits_storage *storage, const char *what, cw_value physical,
                        long double *stored);

/* A view of packed frames in `memory`, which starts as zeros and is replaced if it is too small. */
cw_status frames_in(cw_array *memory, cw_type type, const int64_t size[2], int64_t count,
                    cw_array *frames);
/* One of them, as an image. */
cw_array frame_of(const cw_array *frames, int64_t index);

/* These take packed arrays in either byte order. */
int64_t pixel_count(const cw_array *pixels);
/* Turns signed integers into unsigned ones and back, which is what FITS's BZERO convention does. */
void pixels_flip_sign(cw_array *pixels);
/* Writes physical values, with NaN for the blank. */
cw_status pixels_to_physical(const cw_array *pixels, const cw_fits_storage *storage, double *out);
/* Makes NaN of the floating values that equal `value`. */
void pixels_mark_missing(const cw_array *pixels, double value);
/* Whether any of the stored integers equals `value`. */
bool pixels_hold(const cw_array *pixels, int64_t value);

#endif
