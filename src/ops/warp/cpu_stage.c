#include "ops/warp/cpu_stage.h"

#include <stdlib.h>

#include "cpu/bytes.h"

typedef struct staging {
    staged_task act;
    const void *plan;
} staging;

static cw_status take_tasks(tasks *list, int worker, void *context) {
    const staging *s = context;
    u8 *memory = malloc(STAGE_BYTES + CACHE_LINE);
    if (!memory)
        return FAIL(CW_ERROR_MEMORY, "no memory left for a thread's working tile");
    for (i64 task; next_task(list, worker, &task);)
        s->act(s->plan, task, memory + -(uintptr_t)memory % CACHE_LINE);
    free(memory);
    return CW_OK;
}

cw_status run_staged(i64 count, int threads, progress *watcher, staged_task act, const void *plan) {
    return run_in_ranges(count, threads, watcher, take_tasks, &(staging){act, plan});
}
