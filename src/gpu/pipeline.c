#include "gpu/pipeline.h"

enum { SLOTS_PER_THREAD = 2, GRANULE = 256 << 10, LEAST_PIECES = 8 };

typedef struct flow {
    cw_device *device;
    const pipeline *line;
    int slots_per_thread;
} flow;

int64_t piece_bytes(const cw_device *device, double bytes) {
    int64_t piece = PIECE_BYTES;
    while (device->driver->takes_small_pieces && piece > GRANULE &&
           (double)piece * LEAST_PIECES > bytes)
        piece /= 2;
    return piece;
}

static void release_crossing(cw_device *device, crossing *side) {
    if (side->buffer)
        device->driver->release(device, side->buffer);
    if (side->staging.host)
        device->driver->release_pinned(device, side->staging);
    device->held_bytes -= side->size;
    *side = (crossing){0};
}

static void release_buffers(cw_device *device) {
    for (int i = 0; i < RING_SLOTS; i++) {
        release_crossing(device, &device->ring[i].in);
        release_crossing(device, &device->ring[i].out);
    }
}

void release_ring(cw_device *device) {
    release_buffers(device);
    for (int i = 0; i < RING_SLOTS; i++) {
        if (device->ring[i].queue)
            device->driver->destroy_queue(device, device->ring[i].queue);
        device->ring[i].queue = NULL;
    }
}

static cw_status reserve(cw_device *device, crossing *side, size_t size) {
    if (size <= side->size)
        return CW_OK;
    release_crossing(device, side);
    device->setups++;
    size = (size + GRANULE - 1) / GRANULE * GRANULE;
    cw_status status = device->driver->alloc(device, size, &side->buffer);
    if (status == CW_OK)
        status = device->driver->alloc_pinned(device, size, &side->staging);
    if (status != CW_OK) {
        release_crossing(device, side);
        return status;
    }
    side->size = size;
    device->held_bytes += size;
    return CW_OK;
}

static cw_status prepare_slot(cw_device *device, slot *place, const pipeline *line) {
    if (!place->queue)
        TRY(device->driver->create_queue(device, &place->queue));
    TRY(reserve(device, &place->in, line->in_bytes));
    return reserve(device, &place->out, line->out_bytes);
}

static cw_status run_pieces(tasks *list, int worker, void *context) {
    const flow *f = context;
    const pipeline *line = f->line;
    slot own[SLOTS_PER_THREAD] = {0};
    for (int i = 0; i < f->slots_per_thread; i++) {
        own[i] = f->device->ring[worker * f->slots_per_thread + i];
        /* OpenCL does not let several queues change one buffer at a time, even in different parts.
         */
        if (line->shares_output && !f->device->driver->buffers_are_addresses)
            own[i].queue = f->device->ring->queue;
    }
    int64_t pending[SLOTS_PER_THREAD] = {-1, -1};
    cw_status status = CW_OK;
    bool more = true;
    /* Also after a failure every queue is drained, as its buffers are about to be reused. */
    for (int i = 0; more || pending[0] >= 0 || pending[1] >= 0; i = (i + 1) % f->slots_per_thread) {
        if (pending[i] >= 0) {
            cw_status waited = f->device->driver->wait(f->device, own[i].queue);
            status = status == CW_OK ? waited : status;
            if (status == CW_OK)
                line->collect(line->context, pending[i], &own[i]);
        }
        more = more && status == CW_OK && next_task(list, worker, &pending[i]);
        if (more)
            status = line->submit(line->context, pending[i], &own[i]);
        else
            pending[i] = -1;
    }
    return status;
}

cw_status run_pipeline(cw_device *device, const pipeline *line, int threads, progress *watcher) {
    /* Pieces beyond the usual size, for very wide filters, get fewer slots and do not keep them. */
    const size_t usual = PIECE_INPUT_BYTES + PIECE_BYTES, size = line->in_bytes + line->out_bytes;
    int64_t wanted = size > usual ? (int64_t)(1 + (RING_SLOTS - 1) * usual / size) : RING_SLOTS;
    wanted = wanted < threads * SLOTS_PER_THREAD ? wanted : threads * SLOTS_PER_THREAD;
    wanted = wanted < line->pieces ? wanted : line->pieces;

    pthread_mutex_lock(&device->ring_lock);
    cw_status status = CW_OK;
    int slots = 0;
    while (slots < wanted && (status = prepare_slot(device, &device->ring[slots], line)) == CW_OK)
        slots++;
    if (slots) { /* a device short of memory runs with the slots that fit */
        flow f = {device, line, slots >= SLOTS_PER_THREAD * threads ? SLOTS_PER_THREAD : 1};
        status =
            run_tasks(line->pieces, slots < threads ? slots : threads, watcher, run_pieces, &f);
    }
    if (size > usual)
        release_buffers(device);
    pthread_mutex_unlock(&device->ring_lock);
    return status;
}
