/* Streams pieces of a job through a fixed ring of buffers.
 *
 * Each thread keeps up to two pieces in flight on queues of their own, so that copying to and from
 * pinned memory, both directions of the bus and the kernels all overlap. */
#ifndef CW_GPU_PIPELINE_H
#define CW_GPU_PIPELINE_H

#include "core/pool.h"
#include "gpu/gpu.h"

/* Sizes that keep the bus busy and the ring small. */
enum { PIECE_BYTES = 2 << 20, PIECE_INPUT_BYTES = 5 << 20 };

/* For a job of so many bytes. A small one is cut finer, so that more threads copy. */
int64_t piece_bytes(const cw_device *device, double bytes);

typedef struct pipeline {
    int64_t pieces;
    size_t in_bytes, out_bytes; /* the most that one piece needs of its slot */
    bool shares_output;         /* all pieces write to one buffer on the device */
                                /* Fills the slot and queues the piece's work on it. */
    cw_status (*submit)(void *context, int64_t piece, slot *place);
    /* Called once that work is done. */
    void (*collect)(void *context, int64_t piece, const slot *place);
    void *context;
} pipeline;

/* Returns with all pieces finished, or abandoned after a failure. */
cw_status run_pipeline(cw_device *device, const pipeline *line, int threads, progress *watcher);

void release_ring(cw_device *device);

#endif
