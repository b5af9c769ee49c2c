#include "encode.h"

#include "cfitsio.h"
#include "core/pool.h"
#include "rice.h"

#include <errno.h>
#include <libdeflate.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { TASK_PIXELS = 1 << 18, FASTEST_DEFLATE = 1 };

typedef struct encoding {
    const coding *how;
    const cw_array *frames;
    int64_t first_tile, tiles_a_frame, tiles_a_task;
    packet *result;
} encoding;

/* One thread's tools, and the tile in hand. */
typedef struct encoder {
    buffer scratch;
    struct libdeflate_compressor *deflater;
    void *pixels;
    int width, count, pixel_size;
    unsigned char *out;
    int room;
} encoder;

/* The codecs give the number of bytes written, or at most 0 on failure. */

static int to_gzip(encoder *e, bool shuffled) {
    if (!e->deflater && !(e->deflater = libdeflate_alloc_compressor(FASTEST_DEFLATE)))
        return 0;
    bytes_to_file(e->pixels, shuffled, e->pixel_size, e->count, e->scratch.bytes);
    return (int)libdeflate_gzip_compress(e->deflater, e->scratch.bytes,
                                         (size_t)e->count * e->pixel_size, e->out, (size_t)e->room);
}

static int to_hcompress(const encoder *e) {
    LONGLONG *wide = (LONGLONG *)e->scratch.bytes;
    for (int i = 0; i < e->count; i++)
        wide[i] = integer_at(e->pixels, e->pixel_size, i);
    long size = e->room;
    int status = 0;
    cfitsio.fits_hcompress64(wide, e->width, e->count / e->width, 0, (char *)e->out, &size,
                             &status);
    return status ? 0 : (int)size;
}

/* The quantiser knows missing pixels only by a finite marker, and cannot hold infinities. It
 * declines a tile without noise, which is then gzipped as it is. If it gets no memory it gives
 * another result, and only errno tells. */
static int to_quantized(encoder *e, double level, int64_t number, coded_tile *tile) {
    int lowest, highest, *integers = (int *)e->scratch.bytes;
    void *marked = e->scratch.bytes + (size_t)e->count * 8;
    bool is_quantized;
    errno = 0;
    if (e->pixel_size == sizeof(float)) {
        const float *values = e->pixels;
        for (int i = 0; i < e->count; i++)
            ((float *)marked)[i] = isfinite(values[i]) ? values[i] : FLOATNULLVALUE;
        is_quantized = cfitsio.fits_quantize_float(
            number + 1, marked, e->count, 1, 1, FLOATNULLVALUE, (float)level, SUBTRACTIVE_DITHER_1,
            integers, &tile->scale, &tile->zero, &lowest, &highest);
    } else {
        const double *values = e->pixels;
        for (int i = 0; i < e->count; i++)
            ((double *)marked)[i] = isfinite(values[i]) ? values[i] : DOUBLENULLVALUE;
        is_quantized = cfitsio.fits_quantize_double(
            number + 1, marked, e->count, 1, 1, DOUBLENULLVALUE, (float)level, SUBTRACTIVE_DITHER_1,
            integers, &tile->scale, &tile->zero, &lowest, &highest);
    }
    if (errno == ENOMEM)
        return 0;
    tile->is_spare = !is_quantized;
    return is_quantized ? rice_encode(integers, sizeof *integers, e->count, e->out)
                        : to_gzip(e, false);
}

static cw_status encode_tile(const encoding *job, int64_t index, encoder *e, packet_part *part) {
    const cw_array *frames = job->frames;
    const coding *how = job->how;
    const int64_t y = index % job->tiles_a_frame * how->rows, left = frames->shape[1] - y;
    e->pixels = (char *)frames->data + index / job->tiles_a_frame * frames->stride[2] +
                y * frames->stride[1];
    e->count = e->width * (int)(left < how->rows ? left : how->rows);
    /* No codec comes near doubling a tile. */
    e->room = 2 * e->count * e->pixel_size + 1024;
    TRY(buffer_reserve(&e->scratch, (size_t)e->count * 16));
    TRY(buffer_reserve(&part->memory, part->size + (size_t)e->room));
    e->out = part->memory.bytes + part->size;

    coded_tile *tile = (coded_tile *)job->result->tiles.bytes + index;
    *tile = (coded_tile){0};
    tile->size = how->quantize > 0 ? to_quantized(e, how->quantize, job->first_tile + index, tile)
                 : how->method == METHOD_RICE
                     ? rice_encode(e->pixels, e->pixel_size, e->count, e->out)
                 : how->method == METHOD_HCOMPRESS ? to_hcompress(e)
                                                   : to_gzip(e, how->method == METHOD_GZIP_2);
    if (tile->size <= 0)
        return FAIL(CW_ERROR_MEMORY, "no memory to compress a tile");
    part->size += (size_t)tile->size;
    return CW_OK;
}

static cw_status encode_parts(tasks *list, int worker, void *context) {
    const encoding *job = context;
    encoder e = {.width = (int)job->frames->shape[0], .pixel_size = (int)job->frames->stride[0]};
    cw_status status = CW_OK;
    for (int64_t task; status == CW_OK && next_task(list, worker, &task);) {
        packet_part *part = &job->result->parts[task];
        part->size = 0;
        for (int64_t i = task * job->tiles_a_task;
             i < (task + 1) * job->tiles_a_task && i < job->result->tile_count && status == CW_OK;
             i++)
            status = encode_tile(job, i, &e, part);
    }
    free(e.scratch.bytes);
    libdeflate_free_compressor(e.deflater);
    return status;
}

static cw_status reserve_parts(packet *p) {
    if (p->part_count <= p->part_capacity)
        return CW_OK;
    packet_part *parts = realloc(p->parts, (size_t)p->part_count * sizeof *parts);
    if (!parts)
        return FAIL(CW_ERROR_MEMORY, "no memory for the compressed tiles");
    for (p->parts = parts; p->part_capacity < p->part_count; p->part_capacity++)
        parts[p->part_capacity] = (packet_part){0};
    return CW_OK;
}

cw_status encode_frames(const coding *how, const cw_array *frames, int64_t first, int threads,
                        packet *result) {
    const int64_t tiles_a_frame = (frames->shape[1] - 1) / how->rows + 1;
    encoding job = {how,
                    frames,
                    first * tiles_a_frame,
                    tiles_a_frame,
                    (TASK_PIXELS - 1) / (frames->shape[0] * how->rows) + 1,
                    result};
    result->tile_count = tiles_a_frame * frames->shape[2];
    result->part_count = (result->tile_count - 1) / job.tiles_a_task + 1;
    TRY(buffer_reserve(&result->tiles, (size_t)result->tile_count * sizeof(coded_tile)));
    TRY(reserve_parts(result));
    TRY(how->quantize > 0 || how->method == METHOD_HCOMPRESS ? load_cfitsio() : CW_OK);
    return run_tasks(result->part_count, threads, NULL, encode_parts, &job);
}

void packet_free(packet *p) {
    for (int64_t i = 0; i < p->part_capacity; i++)
        free(p->parts[i].memory.bytes);
    free(p->parts);
    free(p->tiles.bytes);
}
