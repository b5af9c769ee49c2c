/* Transforms under CUDA. cuFFT is loaded on first use, and declared here. */
#include <stdlib.h>

#include "gpu/cuda.h"
#include "gpu/toolkit.h"
#include "ops/convolve/transforms.h"

enum { ALLOC_FAILED = 2, R2C = 0x2a, C2R = 0x2c, D2Z = 0x6a, Z2D = 0x6c };

#define CUFFT_FUNCTIONS(X)                                                                         \
    X(int, cufftCreate, (int *))                                                                   \
    X(int, cufftDestroy, (int))                                                                    \
    X(int, cufftSetAutoAllocation, (int, int))                                                     \
    X(int, cufftMakePlanMany64,                                                                    \
      (int, int, long long *, long long *, long long, long long, long long *, long long,           \
       long long, int, long long, size_t *))                                                       \
    X(int, cufftSetWorkArea, (int, void *))                                                        \
    X(int, cufftSetStream, (int, void *))                                                          \
    X(int, cufftExecR2C, (int, void *, void *))                                                    \
    X(int, cufftExecC2R, (int, void *, void *))                                                    \
    X(int, cufftExecD2Z, (int, void *, void *))                                                    \
    X(int, cufftExecZ2D, (int, void *, void *))

static struct { CUFFT_FUNCTIONS(FUNCTION_POINTER) } fft;

typedef struct plans {
    int handle[2], count;
    void *work; /* which both directions share */
} plans;

static cw_status load_library(const cw_device *device) {
    static const char *const names[] = {CUFFT_FUNCTIONS(FUNCTION_NAME)};
    /* cuFFT's major version is one less than its toolkit's. */
    if (load_from_toolkit("libcufft", device->toolkit - 1, "10", names, COUNT_OF(names), &fft) !=
        CW_OK)
        return FAIL(CW_ERROR_DEVICE, "%s. It comes with the CUDA toolkit", cw_last_error());
    return CW_OK;
}

static cw_status load_once(const cw_device *device) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static bool loaded;
    pthread_mutex_lock(&lock);
    cw_status status = loaded ? CW_OK : load_library(device);
    loaded = status == CW_OK;
    pthread_mutex_unlock(&lock);
    return status;
}

static cw_status check(int result, const char *doing) {
    if (result == ALLOC_FAILED)
        return FAIL(CW_ERROR_MEMORY, "cuFFT failed to %s: out of memory", doing);
    return result ? FAIL(CW_ERROR_DEVICE, "cuFFT failed to %s: error %d", doing, result) : CW_OK;
}

static void destroy(kept *entry) {
    plans *both = entry->thing;
    if (cuda_enter(entry->key.device) == CW_OK) {
        while (both->count)
            fft.cufftDestroy(both->handle[--both->count]);
        cuda_leave(CW_OK);
    }
    if (both->work)
        entry->key.device->driver->release(entry->key.device, both->work);
    free(both);
}

static cw_status make_plans(kept *entry, plans *both) {
    const kept_key *key = &entry->key;
    const char *doing = "plan a transform";
    long long lengths[3];
    int rank = 0;
    for (int axis = 2; axis >= 0; axis--)
        if (key->length[axis] > 1)
            lengths[rank++] = key->length[axis];
    for (int i = 0; i < 2; i++) {
        const int type = key->wide ? (i ? Z2D : D2Z) : (i ? C2R : R2C);
        size_t bytes = 0;
        TRY(check(fft.cufftCreate(&both->handle[i]), doing));
        both->count++;
        TRY(check(fft.cufftSetAutoAllocation(both->handle[i], false), doing));
        TRY(check(fft.cufftMakePlanMany64(both->handle[i], rank, lengths, NULL, 1, 0, NULL, 1, 0,
                                          type, key->count, &bytes),
                  doing));
        entry->bytes = bytes > entry->bytes ? bytes : entry->bytes;
    }
    if (entry->bytes)
        TRY(key->device->driver->alloc(key->device, entry->bytes, &both->work));
    for (int i = 0; i < 2 && both->work; i++)
        TRY(check(fft.cufftSetWorkArea(both->handle[i], both->work), doing));
    return CW_OK;
}

static cw_status make(kept *entry) {
    TRY(load_once(entry->key.device));
    if (!(entry->thing = calloc(1, sizeof(plans))))
        return FAIL(CW_ERROR_MEMORY, "no memory left to plan a transform");
    cw_status status = cuda_enter(entry->key.device);
    if (status == CW_OK)
        status = cuda_leave(make_plans(entry, entry->thing));
    if (status != CW_OK)
        destroy(entry);
    return status;
}

static cw_status run(const kept *entry, bool backward, void *tiles, void *queue) {
    const int handle = ((const plans *)entry->thing)->handle[backward];
    TRY(cuda_enter(entry->key.device));
    int result = fft.cufftSetStream(handle, queue);
    if (!result && entry->key.wide)
        result = (backward ? fft.cufftExecZ2D : fft.cufftExecD2Z)(handle, tiles, tiles);
    else if (!result)
        result = (backward ? fft.cufftExecC2R : fft.cufftExecR2C)(handle, tiles, tiles);
    return cuda_leave(check(result, "run a transform"));
}

const kept_kind cufft_tiles = {make, destroy, run};
