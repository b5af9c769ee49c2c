#include "reader.h"

#include "core/numbers.h"
#include "core/pool.h"
#include "decode.h"
#include "values.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* What one thread takes at a time. */
enum { TASK_BYTES = 1 << 21, TASK_PIXELS = 1 << 18 };

typedef struct reading {
    int descriptor;
    const hdu_entry *hdu;
    int64_t first;
    cw_array frames;
    int64_t corner[2];           /* of the frames, which may be windows, in the image */
    int64_t units, units_a_task; /* bytes of a plain image; else tiles, counted frame by frame */
} reading;

static cw_status read_plain(tasks *list, int worker, void *context) {
    const reading *job = context;
    const int64_t start = job->hdu->data_start + job->first * job->frames.stride[2];
    for (int64_t task; next_task(list, worker, &task);) {
        const int64_t done = task * job->units_a_task;
        TRY(read_at(job->descriptor, start + done,
                    (size_t)least_of(job->units - done, job->units_a_task),
                    (char *)job->frames.data + done));
    }
    return CW_OK;
}

static int64_t tiles_under(const reading *job, int axis) {
    const int64_t tile = job->hdu->tiling->tile[axis], first = job->corner[axis];
    return (first + job->frames.shape[axis] - 1) / tile - first / tile + 1;
}

/* Decodes the tile that holds one patch of one frame. A tile may reach through several frames. */
static cw_status read_patch(const reading *job, int64_t patch, decoder *d, buffer *whole) {
    const tiling *t = job->hdu->tiling;
    const cw_fits_hdu *image = &job->hdu->about;
    const int64_t columns = tiles_under(job, 0), patches = columns * tiles_under(job, 1);
    const int64_t column = job->corner[0] / t->tile[0] + patch % columns;
    const int64_t line = job->corner[1] / t->tile[1] + patch % patches / columns;
    const int64_t width = least_of(t->tile[0], image->shape[0] - column * t->tile[0]);
    const int64_t height = least_of(t->tile[1], image->shape[1] - line * t->tile[1]);
    int64_t tile = line * t->across[0] + column, depth = 1, layer = 0;
    int64_t frame = job->first + patch / patches, tiles_before = t->across[0] * t->across[1];
    for (int i = 2; i < image->axes; frame /= image->shape[i], tiles_before *= t->across[i++]) {
        const int64_t at = frame % image->shape[i];
        tile += at / t->tile[i] * tiles_before;
        layer += at % t->tile[i] * depth;
        depth *= least_of(t->tile[i], image->shape[i] - at / t->tile[i] * t->tile[i]);
    }

    const int64_t *stride = job->frames.stride, count = width * height * depth;
    const int64_t *shape = job->frames.shape;
    const int64_t x = column * t->tile[0] - job->corner[0], y = line * t->tile[1] - job->corner[1];
    char *pixels = (char *)job->frames.data + patch / patches * stride[2];
    const bool is_in_place = depth == 1 && (height == 1 || width == shape[0]) && x >= 0 && y >= 0 &&
                             x + width <= shape[0] && y + height <= shape[1];
    if (!is_in_place)
        TRY(buffer_reserve(whole, (size_t)(count * stride[0])));
    const cw_status status =
        decode_tile(d, tile, (int)width, (int)count,
                    is_in_place ? (void *)(pixels + y * stride[1] + x * stride[0]) : whole->bytes);
    if (status != CW_OK)
        return FAIL(status, "cannot read tile %lld: %s", (long long)tile + 1, cw_last_error());
    const int64_t left = -least_of(x, 0), right = least_of(width, shape[0] - x);
    for (int64_t row = -least_of(y, 0); row < least_of(height, shape[1] - y) && !is_in_place; row++)
        memcpy(pixels + (y + row) * stride[1] + (x + left) * stride[0],
               whole->bytes + ((layer * height + row) * width + left) * stride[0],
               (size_t)((right - left) * stride[0]));
    return CW_OK;
}

static cw_status read_tiled(tasks *list, int worker, void *context) {
    const reading *job = context;
    decoder d = {.descriptor = job->descriptor, .hdu = job->hdu};
    buffer whole = {0};
    cw_status status = CW_OK;
    for (int64_t task; status == CW_OK && next_task(list, worker, &task);) {
        const int64_t end = least_of((task + 1) * job->units_a_task, job->units);
        for (int64_t patch = task * job->units_a_task; patch < end && status == CW_OK; patch++)
            status = read_patch(job, patch, &d, &whole);
    }
    free(whole.bytes);
    decoder_free(&d);
    return status;
}

cw_status reader_frames(reader *r, int64_t first, cw_array *frames) {
    const hdu_entry *hdu = &r->file->hdus[r->image->index];
    const tiling *t = hdu->tiling;
    const int64_t count = least_of(r->image->frames - first, r->group);
    TRY(frames_in(&r->memory, r->image->storage.type, r->image->shape, count, frames));
    frames->byte_swapped = !t && FILE_ORDER_IS_SWAPPED;
    if (r->held == first)
        return CW_OK;
    reading job = {r->file->descriptor,       hdu,       first, *frames, {0, 0},
                   count * frames->stride[2], TASK_BYTES};
    if (t) {
        job.units = count * t->across[0] * t->across[1];
        job.units_a_task = (TASK_PIXELS - 1) / (t->tile[0] * t->tile[1]) + 1;
    }
    r->held = -1;
    TRY(run_tasks((job.units - 1) / job.units_a_task + 1, r->threads, NULL,
                  t ? read_tiled : read_plain, &job));
    if (!isnan(r->marker))
        pixels_mark_missing(frames, r->marker);
    r->held = first;
    return CW_OK;
}

cw_status read_window(const cw_fits *file, int index, const int64_t first[2],
                      const cw_array *patch) {
    const hdu_entry *hdu = &file->hdus[index];
    reading job = {file->descriptor, hdu, 0, *patch, {first[0], first[1]}, 0, 0};
    job.frames.data = (char *)patch->data + patch->offset;
    if (hdu->tiling) {
        job.units = job.units_a_task = tiles_under(&job, 0) * tiles_under(&job, 1);
        return run_tasks(1, 1, NULL, read_tiled, &job);
    }
    const int64_t width = hdu->about.shape[0], *stride = patch->stride;
    const int64_t rows = patch->shape[0] == width ? patch->shape[1] : 1;
    for (int64_t y = 0; y < patch->shape[1]; y += rows)
        TRY(read_at(file->descriptor,
                    hdu->data_start + ((first[1] + y) * width + first[0]) * stride[0],
                    (size_t)(rows * stride[1]), (char *)job.frames.data + y * stride[1]));
    return CW_OK;
}

void reader_close(reader *r) {
    cw_array_free(&r->memory);
}
