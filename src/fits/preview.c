/* cw_fits_preview: a frame as a PNG of greys, with missing pixels in blue. */
#include "io/output.h"
#include "io/values.h"
#include "job.h"

#include <math.h>
#include <png.h>
#include <stdlib.h>

enum { GREYS = 255, MISSING_INDEX = GREYS, SAMPLE_SIZE = 1 << 16, MAX_SIDE = 16384 };
static const unsigned char MISSING_COLOR[3] = {40, 80, 170};
/* The shares of the pixels that are black and white, and the grey that the median should get. */
static const double BLACK_SHARE = 0.005, WHITE_SHARE = 0.001, MEDIAN_GREY = 0.25;

/* grey = asinh(strength t) / asinh(strength), where t runs from 0 at black to 1 at white. */
typedef struct stretch {
    double black, white, strength;
} stretch;

typedef struct preview {
    reader reader;
    cw_array physical_memory, shown_memory, scratch_memory, png_memory;
    output out;
} preview;

static double grey_of(const stretch *s, double value) {
    const double t = (value / 2 - s->black / 2) / (s->white / 2 - s->black / 2);
    return isnan(t) ? 0.5 : asinh(s->strength * fmin(fmax(t, 0), 1)) / asinh(s->strength);
}

static int compare_values(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Data with long tails on both sides of 0, such as a magnetogram, gets 0 as mid-grey. Any other is
 * bent just enough to lift its median out of the black. */
static stretch choose_stretch(const double *values, int64_t count, double *sample) {
    size_t size = 0;
    const double step = fmax((double)count / SAMPLE_SIZE, 1);
    for (int64_t i = 0; i < count && i < SAMPLE_SIZE; i++) {
        /* Uneven steps, which cannot fall into step with the rows. */
        const double value =
            values[(int64_t)((double)i * step + fmod((double)i * M_SQRT2, 1) * (step - 1))];
        if (isfinite(value))
            sample[size++] = value;
    }
    stretch s = {0, 0, 1e-3};
    if (size == 0)
        return s;
    qsort(sample, size, sizeof *sample, compare_values);
    s.black = sample[(size_t)(BLACK_SHARE * (double)size)];
    s.white = sample[size - 1 - (size_t)(WHITE_SHARE * (double)size)];
    if (s.black == s.white) {
        s.black = sample[0];
        s.white = sample[size - 1];
    }
    const double median = sample[size / 2], reach = fmax(-s.black, s.white);
    if (fmin(-s.black, s.white) > 0.3 * reach && fabs(median) < 0.1 * reach)
        return (stretch){-reach, reach, s.strength};
    while (median > s.black && s.strength < 1e5 && grey_of(&s, median) < MEDIAN_GREY)
        s.strength *= 1.25;
    return s;
}

/* Small images are enlarged by a whole factor, so that their pixels stay sharp. */
static cw_status resize(preview *p, const cw_array *in, const int64_t limit[2], cw_array *out) {
    double factor =
        fmin((double)limit[0] / (double)in->shape[0], (double)limit[1] / (double)in->shape[1]);
    factor = factor >= 1 ? floor(factor) : factor;
    int64_t size[2];
    for (int i = 0; i < 2; i++)
        TRY(cw_zoom_length(in->shape[i], factor, &size[i]));
    TRY(frames_in(&p->shown_memory, CW_FLOAT64, size, 1, out));
    cw_warp_options options = CW_WARP_DEFAULTS;
    options.device = "cpu";
    options.filter = factor >= 1 ? CW_FILTER_NEAREST : CW_FILTER_LINEAR;
    return cw_zoom(in, out, &options);
}

static cw_status write_png(preview *p, const cw_array *indices) {
    unsigned char palette[GREYS + 1][3];
    for (int i = 0; i <= GREYS; i++)
        for (int channel = 0; channel < 3; channel++)
            palette[i][channel] = i == MISSING_INDEX
                                      ? MISSING_COLOR[channel]
                                      : (unsigned char)lrint(i * 255.0 / (GREYS - 1));
    png_image png = {.version = PNG_IMAGE_VERSION,
                     .width = (png_uint_32)indices->shape[0],
                     .height = (png_uint_32)indices->shape[1],
                     .format = PNG_FORMAT_RGB_COLORMAP,
                     .flags = PNG_IMAGE_FLAG_FAST,
                     .colormap_entries = GREYS + 1};
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
    cw_array bytes;
    TRY(frames_in(&p->png_memory, CW_UINT8, (int64_t[]){(int64_t)size, 1}, 1, &bytes));
    /* A negative stride puts row 0 at the bottom. */
    if (!png_image_write_to_memory(&png, bytes.data, &size, 0, indices->data,
                                   -(png_int_32)png.width, palette))
        return FAIL(CW_ERROR_FILE, "cannot make the PNG: %s", png.message);
    return output_append(&p->out, bytes.data, size);
}

static cw_status draw(preview *p, int64_t frame, const int64_t limit[2]) {
    cw_array stored, physical, shown, sample, indices;
    TRY(reader_frames(&p->reader, frame, &stored));
    TRY(frames_in(&p->physical_memory, CW_FLOAT64, stored.shape, 1, &physical));
    TRY(pixels_to_physical(&stored, &p->reader.image->storage, physical.data));
    TRY(resize(p, &physical, limit, &shown));
    const double *values = shown.data;
    const int64_t count = pixel_count(&shown);
    TRY(frames_in(&p->scratch_memory, CW_FLOAT64, (int64_t[]){SAMPLE_SIZE, 1}, 1, &sample));
    const stretch s = choose_stretch(values, count, sample.data);
    TRY(frames_in(&p->scratch_memory, CW_UINT8, shown.shape, 1, &indices));
    for (int64_t i = 0; i < count; i++)
        ((unsigned char *)indices.data)[i] =
            isnan(values[i]) ? MISSING_INDEX
                             : (unsigned char)lrint(grey_of(&s, values[i]) * (GREYS - 1));
    return write_png(p, &indices);
}

cw_status cw_fits_preview(const cw_fits *input, const char *path, int64_t frame,
                          const int64_t size[2], const cw_fits_options *options) {
    if (!input || !path || !size)
        return FAIL(CW_ERROR_ARGUMENT, "cw_fits_preview needs an input, an output and a size");
    if (size[0] < 1 || size[1] < 1 || size[0] > MAX_SIDE || size[1] > MAX_SIDE)
        return FAIL(CW_ERROR_ARGUMENT, "a preview's sides must be from 1 to %d pixels", MAX_SIDE);
    image_job job;
    TRY(job_start(&job, NULL, NULL, NULL, options));
    TRY(choose_one_image(input, job.options.hdus, &job.image));
    if (frame < 0 || frame >= job.image->frames)
        return FAIL(CW_ERROR_ARGUMENT, "there is no frame %lld; the frames are 0 to %lld",
                    (long long)frame, (long long)job.image->frames - 1);
    preview p = {0};
    job.input = input;
    reader_aim(&p.reader, &job, 1);
    cw_status status = output_create(&p.out, path, job.options.overwrite);
    if (status == CW_OK)
        status = draw(&p, frame, size);
    if (status == CW_OK)
        status = output_commit(&p.out, &job.warp);
    output_close(&p.out);
    reader_close(&p.reader);
    cw_array_free(&p.physical_memory);
    cw_array_free(&p.shown_memory);
    cw_array_free(&p.scratch_memory);
    cw_array_free(&p.png_memory);
    return status;
}
