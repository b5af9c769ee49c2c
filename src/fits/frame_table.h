/* The table FRAMES, which keeps what one header cannot say of a cube made from many files. */
#ifndef CUBEWARP_FITS_FRAME_TABLE_H
#define CUBEWARP_FITS_FRAME_TABLE_H

#include "cards/wcs.h"
#include "io/output.h"

typedef struct frame_record {
    const char *file; /* NULL for a frame that is not in the cube */
    char date[CARD_SIZE];
    double exposure, wavelength;
    plane plane;
} frame_record;

/* From the frame's header after its move. */
frame_record frame_record_of(const char *file, header *h);
/* Whether two frames of this size have the same world coordinates, to a hundredth of a pixel. */
bool frames_share_a_grid(const frame_record *a, const frame_record *b, const int64_t size[2]);
cw_status frame_table_write(output *out, const frame_record *records, int64_t count);

#endif
