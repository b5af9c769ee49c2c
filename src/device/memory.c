/* Arrays and working memory that the library allocates. */
#include "device/memory.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "core/array.h"
#include "device/kept.h"

enum { ALIGNMENT = 64, HUGE_PAGE = 2 << 20, KEPT_SCRATCH = 512 << 20, KEPT_ON_HOST = 32 << 20 };

/* What give_scratch was last given: clearing fresh pages can take as long as the job. */
static void *_Atomic host_spare;

/* Large arrays get huge pages, which are filled several times faster on first touch. */
static cw_status alloc_on_host(size_t size, void **data) {
    bool large = size >= 2 * HUGE_PAGE;
    if (posix_memalign(data, large ? HUGE_PAGE : ALIGNMENT, size))
        return FAIL(CW_ERROR_MEMORY, "no memory left for an array of %zu bytes", size);
    if (large)
        madvise(*data, size, MADV_HUGEPAGE);
    return CW_OK;
}

cw_status cw_array_alloc(cw_array *array, const char *device, cw_type type, int axes,
                         const int64_t *shape) {
    if (!array)
        return FAIL(CW_ERROR_ARGUMENT, "the array is NULL");
    cw_array made = cw_array_of(array, type, axes, shape); /* any address will do for the check */
    *array = (cw_array){0};
    TRY(array_check("array", &made));
    TRY(cw_device_open(device ? device : "cpu", &made.device));
    size_t size = (size_t)array_count(&made, 0) * cw_type_size(type);
    size = size ? size : 1;
    TRY(made.device ? alloc_on_device(made.device, size, &made.data)
                    : alloc_on_host(size, &made.data));
    *array = made;
    return CW_OK;
}

void cw_array_free(cw_array *array) {
    if (!array)
        return;
    if (!array->device) {
        free(array->data);
    } else if (array->data && gpu_check_usable(array->device) == CW_OK) {
        cw_device_wait(array->device);
        array->device->driver->release(array->device, array->data);
    }
    *array = (cw_array){0};
}

cw_status borrow_scratch(cw_device *device, size_t size, void **buffer) {
    if (!device) {
        *buffer = atomic_exchange(&host_spare, NULL);
        if (*buffer && malloc_usable_size(*buffer) >= size)
            return CW_OK;
        free(*buffer);
        return alloc_on_host(size, buffer);
    }
    pthread_mutex_lock(&device->scratch_lock);
    if (size > device->scratch_size) {
        release_scratch(device);
        cw_status status = alloc_on_device(device, size, &device->scratch);
        if (status != CW_OK) {
            pthread_mutex_unlock(&device->scratch_lock);
            return status;
        }
        device->setups++;
        device->scratch_size = size;
        device->held_bytes += size;
    }
    *buffer = device->scratch;
    return CW_OK;
}

cw_status return_scratch(cw_device *device, void *queue, void *buffer, cw_status status) {
    if (!device) {
        free(buffer);
        return status;
    }
    cw_status waited = device->driver->wait(device, queue);
    if (device->scratch_size > KEPT_SCRATCH)
        release_scratch(device);
    pthread_mutex_unlock(&device->scratch_lock);
    return status == CW_OK ? waited : status;
}

size_t take_scratch(cw_device *device) {
    if (!device)
        return 0;
    const size_t size = device->scratch_size;
    device->scratch_size = 0;
    pthread_mutex_unlock(&device->scratch_lock);
    return size;
}

void give_scratch(cw_device *device, void *buffer, size_t size) {
    if (!device)
        free(malloc_usable_size(buffer) > KEPT_ON_HOST ? buffer
                                                       : atomic_exchange(&host_spare, buffer));
    if (!device || gpu_check_usable(device) != CW_OK)
        return;
    pthread_mutex_lock(&device->scratch_lock);
    if (size > device->scratch_size && size <= KEPT_SCRATCH) {
        release_scratch(device);
        device->scratch = buffer;
        device->scratch_size = size;
    } else {
        device->driver->release(device, buffer);
        device->held_bytes -= size;
    }
    pthread_mutex_unlock(&device->scratch_lock);
}
