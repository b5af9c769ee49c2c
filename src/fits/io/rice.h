/* The FITS standard's Rice code, for integers of 1, 2 or 4 bytes in this machine's order. Coding is
 * most of a file's time, and these take a fraction of what cfitsio's codecs do. */
#ifndef CUBEWARP_FITS_RICE_H
#define CUBEWARP_FITS_RICE_H

#include <stdbool.h>

/* The numbers in a block that we write, and the bytes past a stream's end that may be touched. */
enum { RICE_BLOCK = 32, RICE_SLACK = 8 };

/* Returns the stream's size. `out` needs room for twice the numbers' bytes, and 16 more. */
int rice_encode(const void *values, int width, int count, unsigned char *out);
/* False for a stream that is damaged or too short. */
bool rice_decode(const unsigned char *in, int size, int block, int width, int count, void *values);

#endif
