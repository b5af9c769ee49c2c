/* cw_array_copy: a plain transfer where the bytes already agree, else a warp that moves nothing. */
#include "ops/copy/copy.h"

#include <cubewarp/warp.h>

#include <string.h>

#include "core/array.h"
#include "core/numbers.h"
#include "device/choice.h"
#include "gpu/pipeline.h"

typedef struct transfer {
    const cw_array *resident;
    char *host;
    int64_t size, piece;
    bool upload;
} transfer;

static size_t piece_size(const transfer *move, int64_t piece) {
    int64_t left = move->size - piece * move->piece;
    return (size_t)(left < move->piece ? left : move->piece);
}

static cw_status submit_piece(void *context, int64_t piece, slot *place) {
    const transfer *move = context;
    cw_device *device = move->resident->device;
    if (move->upload)
        memcpy(place->in.staging.host, move->host + piece * move->piece, piece_size(move, piece));
    return device->driver->copy(device, place->queue, move->upload, move->resident->data,
                                move->resident->offset + piece * move->piece,
                                place->in.staging.host, piece_size(move, piece));
}

static void collect_piece(void *context, int64_t piece, const slot *place) {
    const transfer *move = context;
    if (!move->upload)
        memcpy(move->host + piece * move->piece, place->in.staging.host, piece_size(move, piece));
}

static cw_status transfer_bytes(const cw_array *from, const cw_array *to) {
    const cw_array *host = to->device ? from : to;
    transfer move = {.resident = to->device ? to : from,
                     .host = (char *)host->data + host->offset,
                     .size = array_count(from, 0) * (int64_t)cw_type_size(from->type),
                     .upload = to->device != NULL};
    move.piece = piece_bytes(move.resident->device, (double)move.size);
    pipeline line = {.pieces = steps_in(move.size, move.piece),
                     .in_bytes = piece_size(&move, 0),
                     .shares_output = move.upload,
                     .submit = submit_piece,
                     .collect = collect_piece,
                     .context = &move};
    target where;
    TRY(find_target(NULL, 0, NULL, (const cw_array *[]){from, to}, 2, false, &where));
    TRY(cw_device_wait(where.device));
    return finish_on_target(&where, run_pipeline(where.device, &line, where.threads, NULL));
}

bool is_plain_transfer(const cw_array *from, const cw_array *to) {
    return !from->device != !to->device && from->type == to->type && array_count(from, 0) &&
           from->byte_swapped == to->byte_swapped && array_is_packed(from) && array_is_packed(to);
}

cw_status cw_array_copy(const cw_array *from, const cw_array *to) {
    TRY(array_check_pair(from, to, 0));
    if (is_plain_transfer(from, to))
        return transfer_bytes(from, to);
    cw_warp_options options = CW_WARP_DEFAULTS;
    options.device = from->device || to->device ? NULL : "cpu";
    TRY(cw_warp(from, to, (const double[]){1, 0, 0, 0, 1, 0}, 1, &options));
    return cw_device_wait(to->device);
}
