/* The GPU back end: cuts a job with host data into pieces, each with the window of the input that
 * it reads. So the device needs only the ring, however large a cube or a frame is. */
#include "ops/warp/gpu.h"

#include "cpu/bytes.h"
#include "gpu/pipeline.h"
#include "ops/warp/pieces.h"

typedef struct journey {
    cutting cut;
    tiling tiles;
    bool uploads, downloads;
    i64 maps_bytes; /* a slot's input begins with the frames' maps */
} journey;

/* Stores that pass the caches spare the memory a read of what they overwrite. */
static void copy_row(u8 *to, i64 to_stride, const u8 *from, i64 from_stride, i64 count, int size) {
    if (to_stride == size && from_stride == size)
        stream_bytes(to, from, (size_t)(count * size));
    else
        copy_strided(to, to_stride, from, from_stride, count, size);
}

/* Pixel i of a window, as an index into the source that it was cut from. */
static i64 index_of(const source *from, const source *window, int axis, i64 i) {
    i64 pixel = window->start[axis] + i;
    return source_index(from, axis, pixel < from->size[axis] ? pixel : pixel - from->size[axis]);
}

static void pack_row(const source *from, const source *window, const u8 *row, int size,
                     const i64 ends[2], u8 *to) {
    for (i64 done = ends[0], run; done < ends[1]; done += run) {
        i64 index = index_of(from, window, 0, done);
        run = least_of(ends[1] - done, from->held[0] - index);
        copy_row(to + done * size, size, row + index * from->stride[0], from->stride[0], run, size);
    }
}

/* The columns of a window's row that are needed, in whole cache lines. */
static void needed_columns(const outline *shape, const rect *taps, const source *window, i64 row,
                           int size, i64 ends[2]) {
    const i64 line = CACHE_LINE / size, shift = window->start[0] - taps->first[0];
    outline_span(shape, window->start[1] + row - taps->first[1], rect_length(taps, 0), ends);
    ends[0] = most_of(ends[0] - shift, 0) / line * line;
    ends[1] = least_of(steps_in(ends[1] - shift, line) * line, window->held[0]);
}

/* Copies the windows that a piece reads to `to`. Returns their bytes. */
static i64 pack_windows(const warp_job *piece, source *window, u8 *to) {
    const source *from = piece->from;
    const planes *in = &piece->in;
    rect taps;
    *window = *from;
    if (!job_footprint(piece, &taps)) {
        window->size[0] = 0; /* all fill, as from an empty input */
        return 0;
    }
    for (int axis = 0; axis < job_axes(piece); axis++)
        fit_window(window, axis, taps.first[axis], taps.end[axis]);
    i64 stride[4];
    window_strides(window->held, in->element_size, stride);
    const bool trims = keeps_to_outline(piece, from, &taps, 0, EDGE_CLAMP);
    const outline shape =
        outline_of(piece->maps, rect_length(&piece->area, 0), rect_length(&piece->area, 1));
    const i64 frames = piece->kind.by.volume ? 1 : job_frames(piece);
    for (i64 plane = 0; plane < frames * window->held[2]; plane++) {
        const u8 *first = (const u8 *)in->data + in->offset + plane * in->stride[2] +
                          index_of(from, window, 2, plane % window->held[2]) * from->stride[2];
        for (i64 row = 0; row < window->held[1]; row++, to += stride[1]) {
            i64 ends[2] = {0, window->held[0]};
            if (trims)
                needed_columns(&shape, &taps, window, row, in->element_size, ends);
            pack_row(from, window, first + index_of(from, window, 1, row) * from->stride[1],
                     in->element_size, ends, to);
        }
    }
    end_streaming();
    return stride[3] * frames;
}

/* Between a piece's output on the host and a packed copy of it. */
static void copy_output(const cutting *cut, i64 index, u8 *packed, bool unpack) {
    const warp_job piece = piece_of(cut, index);
    const planes *out = &piece.out;
    const int size = out->element_size;
    const i64 width = rect_length(&piece.area, 0), height = rect_length(&piece.area, 1);
    for (i64 frame = 0; frame < job_frames(&piece); frame++) {
        for (i64 y = 0; y < height; y++, packed += width * size) {
            u8 *row = (u8 *)out->data + out->offset + frame * out->stride[2] + y * out->stride[1];
            if (unpack)
                copy_row(row, out->stride[0], packed, size, width, size);
            else
                copy_row(packed, size, row, out->stride[0], width, size);
        }
    }
    end_streaming();
}

static cw_status cross(cw_device *device, void *queue, bool upload, const crossing *side,
                       i64 bytes) {
    return bytes ? device->driver->copy(device, queue, upload, side->buffer, 0, side->staging.host,
                                        (size_t)bytes)
                 : CW_OK;
}

static cw_status submit_piece(void *context, i64 index, slot *place) {
    const journey *way = context;
    cw_device *device = way->tiles.device;
    warp_job piece = piece_of(&way->cut, index);
    u8 *staging = place->in.staging.host;
    i64 upload = way->maps_bytes, download = 0;
    for (i64 frame = 0; piece.per_frame && frame < job_frames(&piece); frame++)
        ((tile_map *)staging)[frame] = tile_map_of(&piece, &way->tiles, piece.maps + frame);
    if (way->uploads) {
        source window;
        upload += pack_windows(&piece, &window, staging + way->maps_bytes);
        read_from_window(&piece, &window, place->in.buffer, way->maps_bytes);
    }
    if (way->downloads) {
        piece.out.data = place->out.buffer;
        piece.out.offset = 0;
        download = piece.out.element_size;
        for (int axis = 0; axis < 3; download *= rect_length(&piece.area, axis++))
            piece.out.stride[axis] = download;
    }
    TRY(cross(device, place->queue, true, &place->in, upload));
    if (download && piece.only_valid) {
        copy_output(&way->cut, index, place->out.staging.host, false);
        TRY(cross(device, place->queue, true, &place->out, download));
    }
    TRY(launch_warp(&piece, &way->tiles, place->queue, place->in.buffer));
    return cross(device, place->queue, false, &place->out, download);
}

static void collect_piece(void *context, i64 index, const slot *place) {
    const journey *way = context;
    if (way->downloads)
        copy_output(&way->cut, index, place->out.staging.host, true);
}

static cw_status run_on_device(const warp_job *job, target *where, progress *watcher) {
    cw_device *device = where->device;
    journey way = {.uploads = !job->in.device, .downloads = !job->out.device};
    TRY(plan_tiling(job, device, &way.tiles));
    if (!way.uploads && !way.downloads && !job->per_frame)
        return launch_warp(job, &way.tiles, target_queue(where), NULL);
    if (!way.uploads || !way.downloads) /* the ring's queues know nothing of earlier work */
        TRY(device->driver->wait(device, target_queue(where)));
    /* A widened filter's windows overlap, and its output says little of its work. */
    const i64 piece = job->kind.by.widened || job->kind.by.volume
                          ? PIECE_BYTES
                          : piece_bytes(device, job_pixels(job) * job->out.element_size);
    const budget room = {.in_size = way.uploads ? job->in.element_size : 0,
                         .out_size = way.downloads ? job->out.element_size : 0,
                         .frame_bytes = job->per_frame ? sizeof(tile_map) : 0,
                         .in_limit = PIECE_INPUT_BYTES,
                         .out_limit = (double)piece};
    way.cut = cut_job(job, &room);
    way.maps_bytes = steps_in(room.frame_bytes * way.cut.size[2], CACHE_LINE) * CACHE_LINE;
    const pipeline line = {.pieces = way.cut.pieces,
                           .in_bytes = way.cut.in_bytes + (size_t)way.maps_bytes,
                           .out_bytes = way.cut.out_bytes,
                           .shares_output = !way.downloads,
                           .submit = submit_piece,
                           .collect = collect_piece,
                           .context = &way};
    return run_pipeline(device, &line, where->threads, watcher);
}

/* A pass of the prefilter over a volume is one over images that hold its axis, and those can be
 * staged. False if they do not lie at even steps. */
static bool as_images(const warp_job *job, warp_job *flat, frame_map *map) {
    const int across = job->how.prefilter_axis == 2 ? 1 : 2, down = 3 - across;
    const source *from = job->from;
    if (!job_has_input(job) || !rect_length(&job->area, across))
        return false;
    const i64 first = source_index(from, across, job->area.first[across]);
    if (source_index(from, across, job->area.end[across] - 1) - first !=
        rect_length(&job->area, across) - 1)
        return false;
    *flat = *job;
    *map = (frame_map){.axis = {job->maps->axis[0], job->maps->axis[down]}};
    map->axis[1].per_row = (fixed){1, 0};
    map->axis[1].per_plane = (fixed){0, 0};
    flat->maps = map;
    flat->kind.by.volume = false;
    flat->how.prefilter_axis = job->how.prefilter_axis > 0;
    flat->area = (rect){{job->area.first[0], job->area.first[down], 0},
                        {job->area.end[0], job->area.end[down], rect_length(&job->area, across)}};
    flat->in.offset += first * from->stride[across];
    flat->in.stride[1] = from->stride[down];
    flat->in.stride[2] = from->stride[across];
    flat->out.stride[1] = job->out.stride[down];
    flat->out.stride[2] = job->out.stride[across];
    for (source *own = flat->from; own < flat->from + 2; own++) {
        own->size[1] = from->size[down];
        own->start[1] = from->start[down];
        own->held[1] = from->held[down];
        own->stride[1] = from->stride[down];
        own->size[2] = own->held[2] = 1;
        own->start[2] = own->stride[2] = 0;
    }
    return true;
}

cw_status warp_on_gpu(const warp_job *job, target *where, progress *watcher) {
    warp_job flat;
    frame_map map;
    const bool flattens = job->kind.by.volume && job->kind.by.filter == FILTER_PREFILTER &&
                          as_images(job, &flat, &map);
    return run_on_device(flattens ? &flat : job, where, watcher);
}
