/* The CPU back end: shares a step's tiles among threads. */
#include "ops/select/cpu.h"

#include <stdlib.h>

#include "cpu/bytes.h"

#define BYTES_PER_THREAD 400e3 /* less does not repay waking a thread */
#define BYTES_PER_TASK 1e6
enum { TASKS_PER_THREAD = 4 };

typedef struct schedule {
    step job;
    select_kernel *kernel;
    i64 shares, slices, shares_per_task;
} schedule;

static cw_status run_shares(tasks *list, int worker, void *context) {
    const schedule *plan = context;
    workspace *room = malloc(sizeof *room);
    if (!room)
        return FAIL(CW_ERROR_MEMORY, "no memory left for a thread's working tile");
    for (i64 task; next_task(list, worker, &task);) {
        const i64 first = task / plan->slices * plan->shares_per_task;
        for (i64 i = first; i < lesser(first + plan->shares_per_task, plan->shares); i++)
            plan->kernel(&plan->job, i, task % plan->slices, room);
    }
    end_streaming();
    free(room);
    return CW_OK;
}

static double bytes_moved(const step *job) {
    double bytes = 0;
    for (int i = 0; i < TRACKS; i++) {
        const column *line = &job->columns[i];
        const i64 length =
            i < SOURCE || job->kind == STEP_SCAN ? line->length : job->settings.total;
        bytes += (double)length * (double)line->parts * line->size;
    }
    return bytes;
}

cw_status step_on_cpu(const step *job, const target *where, progress *watcher) {
    static select_kernel *const kernels[ISA_COUNT] = {
        select_share_portable_0,
#ifdef __x86_64__
        select_share_avx2_0,
        select_share_avx512_0,
#endif
    };
    schedule plan = {*job, kernels[where->set], step_shares(job), step_slices(job), 1};
    for (int i = 0; i < TRACKS; i++)
        plan.job.settings.at[i] = job->columns[i].at;
    const double bytes = bytes_moved(job);
    const int threads = (int)fmin(where->threads, 1 + bytes / BYTES_PER_THREAD);
    const double count = fmax(bytes / BYTES_PER_TASK, threads * TASKS_PER_THREAD);
    plan.shares_per_task = (i64)fmax(1, (double)plan.shares * (double)plan.slices / count);
    return run_in_ranges(steps_in(plan.shares, plan.shares_per_task) * plan.slices, threads,
                         watcher, run_shares, &plan);
}
