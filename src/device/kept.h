/* Things that are slow to make, kept from one call to the next: transforms, and device memory.
 * Each has one user at a time. */
#ifndef CW_DEVICE_KEPT_H
#define CW_DEVICE_KEPT_H

#include "gpu/gpu.h"

typedef struct kept kept;

typedef struct kept_kind {
    /* Sets `thing` and `bytes` from the key. */
    cw_status (*make)(kept *entry);
    void (*destroy)(kept *entry);
    /* For transforms. On a device they work in place, and `to` is the queue. */
    cw_status (*run)(const kept *entry, bool backward, void *from, void *to);
} kept_kind;

typedef struct kept_key {
    const kept_kind *kind;
    cw_device *device; /* NULL for the host */
    int64_t wide, length[3], count;
} kept_key;

struct kept {
    kept_key key;
    void *thing;
    size_t bytes; /* of the device's memory */
    kept *next;
};

/* Leaves in `entry` one with that key. What it held before is handed back, so must be idle. */
cw_status take_kept(kept_key key, kept **entry);

/* Hands back an idle entry, if there is one, and clears the pointer. */
void give_kept(kept **entry);

void kept_shutdown(void);

/* The driver's allocation, for which the idle entries make way if need be. */
cw_status alloc_on_device(cw_device *device, size_t size, void **buffer);

/* take_kept for at least so many bytes on a device. */
cw_status take_device_block(cw_device *device, size_t bytes, kept **entry);

/* The `destroy` of a kind whose `thing` is memory on a device. */
void destroy_block(kept *entry);

#endif
