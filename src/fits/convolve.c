/* Convolution and deconvolution of files, by the route that resampling takes. */
#include "cards/options.h"
#include "io/values.h"
#include "job.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* ---- Kernels ---- */

static cw_status read_physical(const image_job *job, reader *r, cw_array *kernel) {
    const cw_fits_hdu *image = job->image;
    if (image->frames > 1 && image->frames != image->shape[2])
        return FAIL(CW_ERROR_FILE, "a kernel has at most three axes longer than 1");
    cw_array stored;
    reader_aim(r, job, image->frames);
    TRY(reader_frames(r, 0, &stored));
    TRY(cw_array_alloc(kernel, NULL, CW_FLOAT64, image->frames > 1 ? 3 : 2, stored.shape));
    TRY(pixels_to_physical(&stored, &image->storage, kernel->data));
    const int64_t *shape = stored.shape, count = pixel_count(&stored);
    for (int64_t i = 0; i < count; i++) {
        const double value = ((const double *)kernel->data)[i];
        if (!isfinite(value))
            return FAIL(
                CW_ERROR_FILE,
                "a kernel must be finite, but its pixel (%lld, %lld%s), counted from 0, is %s",
                (long long)(i % shape[0]), (long long)(i / shape[0] % shape[1]),
                kernel->axes > 2 ? key(", %lld", (long long)(i / shape[0] / shape[1])).text : "",
                isnan(value) ? "NaN or BLANK" : "infinite");
    }
    return CW_OK;
}

cw_status cw_fits_read_kernel(const cw_fits *file, cw_array *kernel) {
    if (!file || !kernel)
        return FAIL(CW_ERROR_ARGUMENT, "cw_fits_read_kernel needs a file and an array");
    *kernel = (cw_array){0};
    image_job job;
    TRY(job_start(&job, NULL, NULL, NULL, NULL));
    job.input = file;
    TRY(choose_one_image(file, NULL, &job.image));
    reader r = {0};
    const cw_status status = read_physical(&job, &r, kernel);
    reader_close(&r);
    if (status != CW_OK)
        cw_array_free(kernel);
    return status;
}

/* ---- One file ---- */

typedef struct filtering {
    image_filter filter; /* first, so that the one leads to the other */
    const cw_array *kernel;
    cw_convolver *convolver;
    cw_convolve_options convolve;
    cw_deconvolve_options deconvolve;
    bool correlates;
    double matrix[12];
} filtering;

/* The route has turned the caller's blank into a stored one, and shares out the progress. */
#define FOLLOW_ROUTE(options, route)                                                               \
    ((options).blank = (route)->blank, (options).out_blank = (route)->out_blank,                   \
     (options).progress = (route)->progress, (options).progress_user = (route)->progress_user)

static cw_status convolve_frames(const image_filter *filter, const cw_array *in,
                                 const cw_array *out, const cw_warp_options *route) {
    const filtering *f = (const filtering *)filter;
    cw_convolve_options options = f->convolve;
    FOLLOW_ROUTE(options, route);
    return (f->correlates ? cw_convolver_correlate : cw_convolver_convolve)(f->convolver, in, out,
                                                                            &options);
}

static cw_status deconvolve_frames(const image_filter *filter, const cw_array *in,
                                   const cw_array *out, const cw_warp_options *route) {
    const filtering *f = (const filtering *)filter;
    cw_deconvolve_options options = f->deconvolve;
    FOLLOW_ROUTE(options, route);
    return cw_deconvolve(in, f->kernel, out, &options);
}

/* The matrix says where the kernel's centre lies, for the sake of the header. */
static cw_status plan_result(void *user, const cw_fits_hdu *image, cw_fits_geometry *geometry) {
    filtering *f = user;
    const cw_convolve_mode mode = f->convolve.mode;
    const int axes = f->kernel->axes == 3 ? 3 : 2;
    if (image->kind != CW_FITS_IMAGE)
        return FAIL(CW_ERROR_ARGUMENT, "it holds no pixels of its own");
    if (image->axes < axes)
        return FAIL(CW_ERROR_ARGUMENT, "the kernel has three axes, but the image has two");
    for (int axis = 0; axis < axes; axis++) {
        const int64_t size = axis < f->kernel->axes ? f->kernel->shape[axis] : 1;
        const int64_t before = size / 2; /* the taps before the centre */
        const int64_t length = cw_convolve_length(image->shape[axis], size, mode);
        if (!length)
            return FAIL(CW_ERROR_ARGUMENT,
                        "no result is valid: the kernel is longer than the image");
        *(axis < 2 ? &geometry->size[axis] : &geometry->depth) = length;
        double *row = f->matrix + (axes + 1) * axis;
        row[axis] = 1;
        row[axes] = (double)(mode == CW_CONVOLVE_VALID  ? before
                             : mode == CW_CONVOLVE_FULL ? before - size + 1
                                                        : 0);
    }
    geometry->matrices = f->matrix;
    geometry->count = 1;
    geometry->header = mode == CW_CONVOLVE_SAME ? image->header : NULL;
    return CW_OK;
}

/* Errors, weights and flags do not filter as the data does, so the default is the images that have
 * the first one's shape and name. */
static cw_status choose_filtered(const image_job *job, bool *chosen) {
    const cw_fits *file = job->input;
    const cw_fits_hdu *first;
    TRY(choose_hdus(file, job->options.hdus, chosen));
    TRY(choose_one_image(file, job->options.hdus, &first));
    for (int i = 0; i < file->count && !job->options.hdus; i++) {
        const cw_fits_hdu *hdu = &file->hdus[i].about;
        chosen[i] &= hdu->kind == CW_FITS_IMAGE && !strcmp(hdu->name, first->name);
    }
    return CW_OK;
}

/* Pixels that stay in place keep their distortions, so the copy of the file hides those. */
static cw_status write_filtered(image_job job, const filtering *f, hdu_entry *hdus, bool *chosen,
                                const char *path) {
    cw_fits file = *job.input;
    TRY(choose_filtered(&job, chosen));
    file.hdus = memcpy(hdus, file.hdus, (size_t)file.count * sizeof *hdus);
    for (int i = 0; i < file.count; i++) {
        char *obstacle = hdus[i].about.obstacle;
        if (chosen[i] && *obstacle && f->convolve.mode != CW_CONVOLVE_SAME)
            return FAIL(CW_ERROR_FILE, "HDU %d has a %s, which only mode 'same' can carry", i,
                        obstacle);
        *obstacle = 0;
    }
    job.input = &file;

    return write_moved_file(&job, chosen, path);
}

static cw_status filter_file(const cw_fits *input, const char *path, filtering *f,
                             const cw_warp_options *warp, const cw_fits_options *options) {
    if (!input || !path || !f->kernel)
        return FAIL(CW_ERROR_ARGUMENT, "the input, the output or the kernel is NULL");
    image_job job;
    TRY(job_start(&job, plan_result, f, warp, options));
    job.input = input;
    job.filter = &f->filter;
    hdu_entry *hdus = calloc((size_t)input->count, sizeof *hdus);
    bool *chosen = calloc((size_t)input->count, sizeof *chosen);
    const cw_status status = hdus && chosen
                                 ? write_filtered(job, f, hdus, chosen, path)
                                 : FAIL(CW_ERROR_MEMORY, "no memory for the list of HDUs");
    free(hdus);
    free(chosen);
    return status;
}

static cw_warp_options route_options(int threads, cw_value blank, cw_progress report, void *user) {
    cw_warp_options warp = CW_WARP_DEFAULTS;
    warp.edge = CW_EDGE_CLAMP; /* no result lies outside */
    warp.threads = threads;
    warp.blank = blank;
    warp.progress = report;
    warp.progress_user = user;
    return warp;
}

cw_status cw_fits_convolve(const cw_fits *input, const char *path, const cw_array *kernel,
                           bool correlates, const cw_convolve_options *how,
                           const cw_fits_options *options) {
    filtering f = {.filter = {correlates ? "correlated" : "convolved", convolve_frames},
                   .kernel = kernel,
                   .convolve = CW_CONVOLVE_DEFAULTS,
                   .correlates = correlates};
    TRY(adopt_options(&f.convolve, sizeof f.convolve, how));
    const cw_warp_options warp = route_options(f.convolve.threads, f.convolve.blank,
                                               f.convolve.progress, f.convolve.progress_user);
    TRY(cw_convolver_create(kernel, NULL, &f.convolver));
    const cw_status status = filter_file(input, path, &f, &warp, options);
    cw_convolver_free(f.convolver);
    return status;
}

cw_status cw_fits_deconvolve(const cw_fits *input, const char *path, const cw_array *psf,
                             const cw_deconvolve_options *how, const cw_fits_options *options) {
    filtering f = {.filter = {"deconvolved by Richardson-Lucy", deconvolve_frames},
                   .kernel = psf,
                   .deconvolve = CW_DECONVOLVE_DEFAULTS};
    TRY(adopt_options(&f.deconvolve, sizeof f.deconvolve, how));
    if (f.deconvolve.start)
        return FAIL(CW_ERROR_ARGUMENT,
                    "a file is deconvolved from its own data, so takes no start");
    const cw_warp_options warp = route_options(f.deconvolve.threads, f.deconvolve.blank,
                                               f.deconvolve.progress, f.deconvolve.progress_user);
    return filter_file(input, path, &f, &warp, options);
}
