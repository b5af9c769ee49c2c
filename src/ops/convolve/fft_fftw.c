/* Transforms of single lines on the CPU. FFTW is linked statically and hidden, so that it shares
 * neither symbols nor a planner with the copy that IDL, GDL or MKL brings. */
#include "core/room.h"
#include "ops/convolve/transforms.h"

#ifdef CW_HAS_FFTW

#include <fftw3.h>
#include <stdlib.h>

static pthread_mutex_t planner = PTHREAD_MUTEX_INITIALIZER;
static int entries; /* under its lock */

static void lock_planner(void) {
    pthread_mutex_lock(&planner);
}

static void unlock_planner(void) {
    pthread_mutex_unlock(&planner);
}

__attribute__((constructor)) static void watch_for_fork(void) {
    pthread_atfork(lock_planner, unlock_planner, unlock_planner);
}

/* Estimated plans take a millisecond, not seconds, and are the same in every run. They look only at
 * the buffers' alignment. */
static void *plan_line(const kept_key *key, bool backward, void *from, void *to) {
    const int n = (int)key->length[0];
    const unsigned flags = FFTW_ESTIMATE | FFTW_DESTROY_INPUT;
    if (key->wide)
        return backward ? fftw_plan_dft_c2r_1d(n, from, to, flags)
                        : fftw_plan_dft_r2c_1d(n, from, to, flags);
    return backward ? fftwf_plan_dft_c2r_1d(n, from, to, flags)
                    : fftwf_plan_dft_r2c_1d(n, from, to, flags);
}

static void destroy(kept *entry) {
    void **plans = entry->thing;
    lock_planner();
    for (int i = 0; i < 2; i++) {
        if (entry->key.wide)
            fftw_destroy_plan(plans[i]);
        else
            fftwf_destroy_plan(plans[i]);
    }
    if (--entries == 0) {
        fftw_cleanup();
        fftwf_cleanup();
    }
    unlock_planner();
    free(plans);
}

/* FFTW aborts if it gets no memory. */
static bool has_room_to_plan(const kept_key *key) {
    enum { FIXED_BYTES = 2 << 20, BYTES_PER_POINT = 48 };
    return has_room(FIXED_BYTES + BYTES_PER_POINT * (size_t)key->length[0]);
}

static cw_status make(kept *entry) {
    void **plans = entry->thing = calloc(2, sizeof *plans);
    if (!plans)
        return FAIL(CW_ERROR_MEMORY, "no memory left to plan a transform");
    _Alignas(64) char buffers[2][64];
    lock_planner();
    entries++;
    const bool may_plan = has_room_to_plan(&entry->key);
    for (int i = 0; i < 2 && may_plan; i++)
        plans[i] = plan_line(&entry->key, i, buffers[0], buffers[1]);
    unlock_planner();
    if (plans[0] && plans[1])
        return CW_OK;
    destroy(entry);
    return !may_plan ? FAIL(CW_ERROR_MEMORY, "no memory left to plan a transform")
                     : FAIL(CW_ERROR_DEVICE, "FFTW failed to plan a transform");
}

static cw_status run(const kept *entry, bool backward, void *from, void *to) {
    void *plan = ((void **)entry->thing)[backward];
    const bool wide = entry->key.wide;
    if (backward)
        wide ? fftw_execute_dft_c2r(plan, from, to) : fftwf_execute_dft_c2r(plan, from, to);
    else
        wide ? fftw_execute_dft_r2c(plan, from, to) : fftwf_execute_dft_r2c(plan, from, to);
    return CW_OK;
}

const kept_kind fftw_line = {make, destroy, run};

#else

const kept_kind fftw_line = {0};

#endif
