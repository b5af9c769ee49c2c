/* The thread pool, and the sharing out of numbered tasks. */
#ifndef CW_CORE_POOL_H
#define CW_CORE_POOL_H

#include <stdatomic.h>

#include "core/error.h"

/* The threads that a call may use: the least of `wanted` (unless 0), CUBEWARP_THREADS, the CPU
 * affinity and the cgroup's quota. The affinity may be a millisecond old, unless recounted. */
cw_status allowed_threads(int wanted, int *threads);
void recount_cores(void);

double seconds_now(void);

/* A caller's progress callback, and the part of the whole that the present tasks make up. */
typedef struct progress {
    cw_progress report;
    void *user;
    double start, share;
    double next_time;
} progress;

/* Reports the start of that part, for work that has no tasks. Fails if the caller cancels. */
cw_status check_progress(progress *watcher);

typedef struct tasks tasks;

/* Takes tasks until none is left. Worker 0 is the calling thread. */
typedef cw_status (*task_loop)(tasks *list, int worker, void *context);

/* Runs `loop` on up to `threads` threads, and gives the first failure. Tasks are taken in order.
 * `watcher` may be NULL. */
cw_status run_tasks(int64_t count, int threads, progress *watcher, task_loop loop, void *context);

/* The same, but not in order: each thread begins with a range of its own, and then helps the
 * others. So a core goes back to the memory that its cache holds from the last call. */
cw_status run_in_ranges(int64_t count, int threads, progress *watcher, task_loop loop,
                        void *context);

/* False once all are taken, a worker has failed or the caller has cancelled. */
bool next_task(tasks *list, int worker, int64_t *task);

void pool_shutdown(void);

#endif
