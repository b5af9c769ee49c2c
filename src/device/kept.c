#include "device/kept.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_ENTRIES = 64, SHARE_OF_MEMORY = 16, SIZES_PER_OCTAVE = 8, LEAST_BLOCK = 4096 };
#define MOST_BYTES ((uint64_t)2 << 30)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static kept *idle; /* the most recently used first */

static void lock_list(void) {
    pthread_mutex_lock(&lock);
}

static void unlock_list(void) {
    pthread_mutex_unlock(&lock);
}

__attribute__((constructor)) static void watch_for_fork(void) {
    pthread_atfork(lock_list, unlock_list, unlock_list);
}

static void destroy_all(kept *list) {
    for (kept *entry; (entry = list); free(entry)) {
        list = entry->next;
        cw_device *device = entry->key.device;
        if (device && gpu_check_usable(device) != CW_OK)
            continue;
        entry->key.kind->destroy(entry);
        if (device)
            device->held_bytes -= entry->bytes;
    }
}

/* Destroys a device's idle entries, but for the newest that fit. */
static void trim(const cw_device *device, int entries, uint64_t bytes) {
    kept *dropped = NULL;
    lock_list();
    for (kept **link = &idle, *entry; (entry = *link);) {
        const bool own = entry->key.device == device;
        if (own && (entries == 0 || entry->bytes > bytes)) {
            *link = entry->next;
            entry->next = dropped;
            dropped = entry;
        } else {
            entries -= own;
            bytes -= own ? entry->bytes : 0;
            link = &entry->next;
        }
    }
    unlock_list();
    destroy_all(dropped);
}

static bool has_key(const kept *entry, const kept_key *key) {
    return !memcmp(&entry->key, key, sizeof *key);
}

static kept *find_idle(const kept_key *key) {
    lock_list();
    kept **link = &idle;
    while (*link && !has_key(*link, key))
        link = &(*link)->next;
    kept *found = *link;
    if (found)
        *link = found->next;
    unlock_list();
    return found;
}

cw_status take_kept(kept_key key, kept **entry) {
    if (*entry && has_key(*entry, &key))
        return CW_OK;
    give_kept(entry);
    if ((*entry = find_idle(&key)))
        return CW_OK;
    kept *made = calloc(1, sizeof *made);
    if (!made)
        return FAIL(CW_ERROR_MEMORY, "no memory left to plan the work");
    made->key = key;
    cw_status status = key.kind->make(made);
    if (status == CW_ERROR_MEMORY) {
        trim(key.device, 0, 0);
        status = key.kind->make(made);
    }
    if (status != CW_OK) {
        free(made);
        return status;
    }
    if (key.device) {
        key.device->setups++;
        key.device->held_bytes += made->bytes;
    }
    *entry = made;
    return CW_OK;
}

static uint64_t most_bytes(const cw_device *device) {
    const uint64_t share = device ? device->info.memory / SHARE_OF_MEMORY : 0;
    return share < MOST_BYTES ? share : MOST_BYTES;
}

void give_kept(kept **entry) {
    if (!*entry)
        return;
    const cw_device *device = (*entry)->key.device;
    lock_list();
    (*entry)->next = idle;
    idle = *entry;
    unlock_list();
    *entry = NULL;
    trim(device, MOST_ENTRIES, most_bytes(device));
}

void kept_shutdown(void) {
    destroy_all(idle);
    idle = NULL;
}

cw_status alloc_on_device(cw_device *device, size_t size, void **buffer) {
    const cw_status status = device->driver->alloc(device, size, buffer);
    if (status != CW_ERROR_MEMORY)
        return status;
    trim(device, 0, 0);
    return device->driver->alloc(device, size, buffer);
}

static cw_status make_block(kept *entry) {
    cw_device *device = entry->key.device;
    entry->bytes = (size_t)entry->key.count;
    return device->driver->alloc(device, entry->bytes, &entry->thing);
}

void destroy_block(kept *entry) {
    entry->key.device->driver->release(entry->key.device, entry->thing);
}

/* Few sizes, so that kept blocks fit later calls. */
static size_t block_size(size_t bytes, const cw_device *device) {
    size_t grain = LEAST_BLOCK;
    while (grain * SIZES_PER_OCTAVE * 2 <= bytes)
        grain *= 2;
    const size_t rounded = (bytes + grain - 1) / grain * grain;
    return rounded <= device->largest_buffer && rounded <= most_bytes(device) ? rounded : bytes;
}

cw_status take_device_block(cw_device *device, size_t bytes, kept **entry) {
    static const kept_kind block = {.make = make_block, .destroy = destroy_block};
    return take_kept((kept_key){&block, device, .count = (int64_t)block_size(bytes, device)},
                     entry);
}
