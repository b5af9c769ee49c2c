/* cw_fits_where: the pixels that pass a test, a frame or a group of small ones at a time. */
#include "io/progress.h"
#include "io/values.h"
#include "job.h"
#include "pixel_table.h"

#include <string.h>

enum { GROUP_PIXELS = 1 << 18 };

typedef struct source {
    reader reader;
    cw_array doubles;
} source;

typedef struct search {
    image_job job;
    cw_test test;
    source data, mask; /* the mask's reader is aimed only if there is one */
    cw_array indices, values;
    output out;
    cw_world *world;
    pixel_table table;
} search;

/* Missing pixels must be NaN, so integers with a blank become floating as scaled ones do. */
static cw_type value_type(const cw_fits_storage *storage) {
    return storage->has_blank ? CW_FLOAT64 : cw_fits_physical_type(storage);
}

static cw_status physical_frames(source *s, int64_t frame, cw_array *pixels) {
    const cw_fits_storage *storage = &s->reader.image->storage;
    TRY(reader_frames(&s->reader, frame, pixels));
    if (storage->has_blank || storage_is_scaled(storage)) {
        const cw_array stored = *pixels;
        TRY(frames_in(&s->doubles, CW_FLOAT64, stored.shape, stored.shape[2], pixels));
        return pixels_to_physical(&stored, storage, pixels->data);
    }
    if (pixels->type != value_type(storage))
        pixels_flip_sign(pixels);
    return CW_OK;
}

static cw_status write_rows(search *s, int64_t frame, const cw_selection *chosen,
                            const cw_array *pixels, const cw_select_options *options) {
    const int64_t count = cw_selection_count(chosen);
    cw_array indices, values;
    TRY(frames_in(&s->indices, CW_INT64, (int64_t[]){count, 1}, 1, &indices));
    TRY(frames_in(&s->values, pixels->type, (int64_t[]){count, 1}, 1, &values));
    indices.axes = values.axes = 1;
    const cw_outputs outputs = {sizeof outputs, &indices, .source = pixels, .values = &values};
    TRY(cw_selection_write(chosen, false, &outputs, options));
    for (int64_t done = 0; done < count; done += ROWS_AT_ONCE) {
        const double share =
            (double)frame + (double)pixels->shape[2] * (double)done / (double)count;
        TRY(report_progress(&s->job.warp, share / (double)s->job.image->frames));
        TRY(pixel_table_append(&s->table, frame, (const int64_t *)indices.data + done,
                               (const char *)values.data + done * values.stride[0],
                               (int)(count - done < ROWS_AT_ONCE ? count - done : ROWS_AT_ONCE)));
    }
    return CW_OK;
}

static cw_status search_frames(search *s, int64_t *count) {
    const cw_select_options options = {sizeof options, s->job.warp.device,
                                       .threads = s->job.warp.threads};
    const cw_fits_hdu *mask = s->mask.reader.image;
    cw_selection *chosen = NULL;
    cw_status status = CW_OK;
    for (int64_t frame = 0; frame < s->job.image->frames && status == CW_OK;
         frame += s->data.reader.group) {
        cw_array pixels, tested;
        status = report_progress(&s->job.warp, (double)frame / (double)s->job.image->frames);
        if (status == CW_OK)
            status = physical_frames(&s->data, frame, &pixels);
        if (status == CW_OK && (!mask || frame < mask->frames)) { /* one mask may serve them all */
            tested = pixels;
            cw_selection_free(chosen);
            chosen = NULL;
            if (mask && (status = physical_frames(&s->mask, frame, &tested)) != CW_OK)
                status = FAIL(status, "the mask: %s", cw_last_error());
            if (status == CW_OK)
                status = cw_select(&tested, &s->test, &chosen, &options);
        }
        *count += cw_selection_count(chosen);
        if (status == CW_OK && s->table.out)
            status = write_rows(s, frame, chosen, &pixels, &options);
    }
    cw_selection_free(chosen);
    return status;
}

static cw_status aim_at_mask(search *s, const cw_fits_pixels *wanted) {
    image_job job = s->job;
    job.input = wanted->mask ? wanted->mask : job.input;
    if (choose_one_image(job.input, wanted->mask_hdu, &job.image) != CW_OK)
        return FAIL(CW_ERROR_ARGUMENT, "the mask: %s", cw_last_error());
    const cw_fits_hdu *mask = job.image, *image = s->job.image;
    const size_t shared = sizeof *mask->shape * (size_t)(mask->frames == 1 ? 2 : mask->axes);
    if (memcmp(mask->shape, image->shape, shared) != 0 ||
        (mask->frames != 1 && mask->frames != image->frames))
        return FAIL(CW_ERROR_ARGUMENT,
                    "the mask must have the shape of the image, or of one frame");
    reader_aim(&s->mask.reader, &job, 1);
    return CW_OK;
}

static cw_status write_table(search *s, const char *path, bool is_csv, int64_t *count) {
    const cw_fits_hdu *image = s->job.image;
    TRY(output_create(&s->out, path, s->job.options.overwrite));
    const cw_status placed =
        image->has_wcs ? cw_world_read(s->job.input, image->index, &s->world) : CW_OK;
    if (placed == CW_ERROR_MEMORY)
        return placed;
    if (placed != CW_OK) {
        s->world = NULL;
        job_note(&s->job, "the table has no world positions: %s", cw_last_error());
    }
    s->table = (pixel_table){&s->out,  is_csv,
                             image,    value_type(&image->storage),
                             s->world, .history = s->job.options.history};
    TRY(pixel_table_begin(&s->table));
    TRY(search_frames(s, count));
    TRY(pixel_table_end(&s->table));
    return output_commit(&s->out, &s->job.warp);
}

cw_status cw_fits_where(const cw_fits *input, const char *path, const cw_fits_pixels *wanted,
                        int64_t *count, const cw_warp_options *warp,
                        const cw_fits_options *options) {
    if (!input || !wanted || !count || wanted->size != sizeof *wanted)
        return FAIL(
            CW_ERROR_ARGUMENT,
            "cw_fits_where needs an input, a count, and a cw_fits_pixels with its size set");
    search s = {.test = wanted->test};
    *count = 0;
    TRY(job_start(&s.job, NULL, NULL, warp, options));
    TRY(choose_one_image(input, s.job.options.hdus, &s.job.image));
    s.job.input = input;
    const bool has_mask = wanted->mask || wanted->mask_hdu;
    const int64_t *shape = s.job.image->shape;
    reader_aim(&s.data.reader, &s.job, has_mask ? 1 : 1 + GROUP_PIXELS / shape[0] / shape[1]);
    if (has_mask)
        TRY(aim_at_mask(&s, wanted));
    const cw_status status =
        path ? write_table(&s, path, wanted->is_csv, count) : search_frames(&s, count);
    if (path)
        output_close(&s.out);
    pixel_table_free(&s.table);
    cw_world_free(s.world);
    reader_close(&s.data.reader);
    reader_close(&s.mask.reader);
    cw_array *memory[] = {&s.data.doubles, &s.mask.doubles, &s.indices, &s.values};
    for (int i = 0; i < 4; i++)
        cw_array_free(memory[i]);
    return status;
}
