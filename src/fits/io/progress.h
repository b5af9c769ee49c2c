/* Progress reports, and shares of them for the parts of a job. */
#ifndef CUBEWARP_FITS_PROGRESS_H
#define CUBEWARP_FITS_PROGRESS_H

#include <cubewarp/warp.h>

/* Fails with CW_ERROR_CANCELLED if the callback asks to stop. */
static inline cw_status report_progress(const cw_warp_options *options, double done) {
    if (options->progress && !options->progress(options->progress_user, done))
        return cw_fail(CW_ERROR_CANCELLED, "cancelled");
    return CW_OK;
}

typedef struct progress_share {
    const cw_warp_options *whole;
    double start, width;
} progress_share;

static inline bool report_share(void *user, double done) {
    const progress_share *share = user;
    return share->whole->progress(share->whole->progress_user, share->start + done * share->width);
}

/* The options for a part, whose progress from 0 to 1 is reported as its share of the whole. */
static inline cw_warp_options options_for_share(progress_share *share) {
    cw_warp_options part = *share->whole;
    part.progress = part.progress ? report_share : NULL;
    part.progress_user = share;
    return part;
}

#endif
