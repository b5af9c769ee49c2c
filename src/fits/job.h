/* The move of one image HDU: which HDUs move, where to, and with what header. */
#ifndef CUBEWARP_FITS_JOB_H
#define CUBEWARP_FITS_JOB_H

#include "detour.h"
#include "io/reader.h"

/* What is done to frames in place of resampling them. It gets physical values. */
typedef struct image_filter {
    const char *verb; /* for HISTORY */
    cw_status (*run)(const struct image_filter *filter, const cw_array *in, const cw_array *out,
                     const cw_warp_options *route);
} image_filter;

typedef struct image_job {
    const image_filter *filter; /* or NULL */
    const cw_fits *input;
    const cw_fits_hdu *image;
    cw_fits_planner planner;
    void *planner_user;
    cw_fits_geometry geometry;
    cw_warp_options warp; /* with a physical fill, and the number of threads */
    cw_fits_options options;
    cw_fits_hdu marked;  /* the image, with the caller's blank and without an obstacle */
    double marker;       /* the stored value that stands for NaN in a floating image, or NaN */
    detour detour;       /* for the caller of job_plan to free */
    bool may_miss;       /* it is no failure if the image misses its grid, since others may not */
    bool is_beside_data; /* an image of data moves too */
    bool propagates;     /* see uncertainty.h */
} image_job;

/* Checks the caller's options, and fills in the fields that hold for a whole call. */
cw_status job_start(image_job *job, cw_fits_planner planner, void *planner_user,
                    const cw_warp_options *warp, const cw_fits_options *options);

/* Sets `moves[i]` for each HDU that `list` names or, without one, that is like the first image. */
cw_status choose_hdus(const cw_fits *file, const char *list, bool *moves);
/* The first of those that has pixels. */
cw_status choose_one_image(const cw_fits *file, const char *list, const cw_fits_hdu **image);

/* Makes a reader read the job's image, so many frames at a time. */
void reader_aim(reader *r, const image_job *job, int64_t group);

/* Flags cannot be interpolated. Beside another image, its type and fill value are not theirs. */
void job_treat_as_mask(image_job *job, bool is_companion);

/* Asks the planner, starting from `geometry`, checks the answer, and makes the output's header in
 * all but its storage cards. The caller frees that whatever happens. */
cw_status job_plan(image_job *job, header *h);

/* The image as it will be written: of the planner's size, and with the input's storage. */
cw_fits_hdu job_output(const image_job *job);

/* Writes the job's input with the HDUs in `moves` moved and the rest copied. */
cw_status write_moved_file(const image_job *common, const bool *moves, const char *path);

/* Passes a note about the HDU to the caller's callback. */
void job_note(const image_job *job, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
