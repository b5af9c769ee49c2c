#include "core/pool.h"

#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>

#include "core/numbers.h"

enum { MAX_WORKERS = 255, MAX_RANGES = 64, LOCK_TRIES = 200 };
#define PROGRESS_INTERVAL 0.02
#define SPIN_SECONDS 100e-6 /* about what it costs to put a thread to sleep and wake it */

typedef struct range {
    _Alignas(64) atomic_int_fast64_t next;
    int64_t end;
} range;

struct tasks {
    _Alignas(64) atomic_int_fast64_t next;
    _Alignas(64) int64_t count;
    range *ranges;
    int range_count; /* 0 for tasks in order */
    atomic_int status;
    progress *watcher;
    task_loop loop;
    void *context;
    /* Under the pool's lock. */
    int wanted, joined;
    int callers_core;
    atomic_int running;
    tasks *later;
    char message[MESSAGE_SIZE];
};

static struct {
    pthread_mutex_t lock;
    pthread_cond_t work_posted, work_done;
    tasks *open;      /* lists that want more workers */
    atomic_int wants; /* how many, in all */
    int spinning;     /* workers that will see that without being woken */
    pthread_t threads[MAX_WORKERS];
    int size;
    bool stopping;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER,
          .work_posted = PTHREAD_COND_INITIALIZER,
          .work_done = PTHREAD_COND_INITIALIZER};

static _Thread_local int own_range; /* the same from call to call */

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void keep_first_failure(tasks *list, cw_status status) {
    int none = CW_OK;
    if (status != CW_OK && atomic_compare_exchange_strong(&list->status, &none, (int)status))
        snprintf(list->message, sizeof list->message, "%s", cw_last_error());
}

static cw_status report_progress(progress *watcher, double share_done) {
    double now = seconds_now();
    if (now < watcher->next_time)
        return CW_OK;
    watcher->next_time = now + PROGRESS_INTERVAL;
    bool goes_on = watcher->report(watcher->user, watcher->start + watcher->share * share_done);
    fesetmode(FE_DFL_MODE);
    return goes_on ? CW_OK : FAIL(CW_ERROR_CANCELLED, "cancelled by the progress callback");
}

cw_status check_progress(progress *watcher) {
    return watcher->report ? report_progress(watcher, 0) : CW_OK;
}

/* For a thread that has counted itself in, so that one is left for it. */
static int64_t take_from_ranges(const tasks *list) {
    for (int i = own_range;; i++) {
        range *own = &list->ranges[i % list->range_count];
        int64_t task = atomic_load_explicit(&own->next, memory_order_relaxed);
        if (task < own->end &&
            (task = atomic_fetch_add_explicit(&own->next, 1, memory_order_relaxed)) < own->end)
            return task;
    }
}

bool next_task(tasks *list, int worker, int64_t *task) {
    *task = atomic_fetch_add_explicit(&list->next, 1, memory_order_relaxed);
    if (*task >= list->count)
        return false;
    if (worker == 0 && list->watcher && list->watcher->report)
        keep_first_failure(list,
                           report_progress(list->watcher, (double)*task / (double)list->count));
    if (list->range_count)
        *task = take_from_ranges(list);
    return atomic_load_explicit(&list->status, memory_order_relaxed) == CW_OK;
}

static void relax(void) {
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
}

/* The lock is held only briefly. */
static void lock_pool(void) {
    for (int tries = 0; tries < LOCK_TRIES; tries++, relax())
        if (!pthread_mutex_trylock(&pool.lock))
            return;
    pthread_mutex_lock(&pool.lock);
}

/* Waits awake, but not for long, until a count is 0, or is not. */
static void spin_until(const atomic_int *count, bool is_zero, double deadline) {
    while ((atomic_load_explicit(count, memory_order_relaxed) == 0) != is_zero &&
           seconds_now() < deadline)
        relax();
}

static void close_list(tasks *list) {
    for (tasks **link = &pool.open; *link; link = &(*link)->later) {
        if (*link == list) {
            *link = list->later;
            pool.wants -= list->wanted - list->joined;
            return;
        }
    }
}

/* Each worker that joins wakes two more, so that no thread spends long on it. */
static void unlock_and_wake(void) {
    const int lacking = pool.wants - pool.spinning;
    pthread_mutex_unlock(&pool.lock);
    for (int i = 0; i < 2 && i < lacking; i++)
        pthread_cond_signal(&pool.work_posted);
}

/* Under the lock. NULL if the pool is stopping. */
static tasks *wait_for_work(void) {
    const double deadline = seconds_now() + SPIN_SECONDS;
    while (!pool.open && !pool.stopping && seconds_now() < deadline) {
        pool.spinning++;
        pthread_mutex_unlock(&pool.lock);
        spin_until(&pool.wants, false, deadline);
        lock_pool();
        pool.spinning--;
    }
    while (!pool.open && !pool.stopping)
        pthread_cond_wait(&pool.work_posted, &pool.lock);
    return pool.stopping ? NULL : pool.open;
}

/* A scheduler may wake a worker on the caller's core and leave both there, though another is idle.
 * The thread's affinity ends as it was. */
static void leave_core(int core) {
    cpu_set_t allowed, others;
    if (core < 0 || sched_getcpu() != core || sched_getaffinity(0, sizeof allowed, &allowed))
        return;
    others = allowed;
    CPU_CLR(core, &others);
    if (!sched_setaffinity(0, sizeof others, &others))
        sched_setaffinity(0, sizeof allowed, &allowed);
}

static void *serve(void *number) {
    own_range = (int)(intptr_t)number;
    fesetenv(FE_DFL_ENV);
    lock_pool();
    for (tasks *list; (list = wait_for_work());) {
        int worker = ++list->joined;
        list->running++;
        pool.wants--;
        if (list->joined == list->wanted)
            close_list(list);
        unlock_and_wake();
        leave_core(list->callers_core);
        keep_first_failure(list, list->loop(list, worker, list->context));
        lock_pool();
        if (--list->running == 0)
            pthread_cond_broadcast(&pool.work_done);
    }
    pthread_mutex_unlock(&pool.lock);
    return NULL;
}

/* A child has none of the parent's threads, and starts its own. */
static void reset_in_child(void) {
    pthread_mutex_init(&pool.lock, NULL);
    pthread_cond_init(&pool.work_posted, NULL);
    pthread_cond_init(&pool.work_done, NULL);
    pool.open = NULL;
    pool.wants = pool.spinning = pool.size = 0;
}

__attribute__((constructor)) static void watch_for_fork(void) {
    pthread_atfork(NULL, NULL, reset_in_child);
}

#define NUMBER(n) ((void *)(intptr_t)(n)) /* NOLINT(performance-no-int-to-ptr) */

/* Where the system gives fewer threads, the work just takes longer. */
static void grow_pool(int size) {
    sigset_t all, before;
    sigfillset(&all); /* signals are for the host program's threads */
    sigdelset(&all, SIGSEGV);
    sigdelset(&all, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    while (pool.size < size &&
           !pthread_create(&pool.threads[pool.size], NULL, serve, NUMBER(pool.size + 1)))
        pool.size++;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void post(tasks *list) {
    list->callers_core = sched_getcpu();
    lock_pool();
    if (pool.size < list->wanted)
        grow_pool(list->wanted);
    list->later = pool.open;
    pool.open = list;
    pool.wants += list->wanted;
    unlock_and_wake();
}

static void await(tasks *list) {
    lock_pool();
    close_list(list);
    if (list->running) {
        pthread_mutex_unlock(&pool.lock);
        spin_until(&list->running, true, seconds_now() + SPIN_SECONDS);
        lock_pool();
    }
    while (list->running)
        pthread_cond_wait(&pool.work_done, &pool.lock);
    pthread_mutex_unlock(&pool.lock);
}

static cw_status run_list(int64_t count, int threads, progress *watcher, task_loop loop,
                          void *context, range *ranges) {
    tasks list;
    atomic_init(&list.next, 0);
    atomic_init(&list.status, CW_OK);
    list.count = count;
    list.watcher = watcher;
    list.loop = loop;
    list.context = context;
    list.joined = 0;
    atomic_init(&list.running, 0);
    list.wanted = (int)(count < threads ? count : threads) - 1;
    if (list.wanted > MAX_WORKERS)
        list.wanted = MAX_WORKERS;
    list.ranges = ranges;
    list.range_count = ranges && list.wanted > 0 ? (int)least_of(list.wanted + 1, MAX_RANGES) : 0;
    for (int64_t i = 0, first = 0; i < list.range_count; first = ranges[i++].end) {
        atomic_init(&ranges[i].next, first);
        ranges[i].end = first + (count - first) / (list.range_count - i);
    }
    if (list.wanted > 0)
        post(&list);
    keep_first_failure(&list, loop(&list, 0, context));
    if (list.wanted > 0)
        await(&list);
    cw_status status = (cw_status)atomic_load(&list.status);
    return status == CW_OK ? CW_OK : FAIL(status, "%s", list.message);
}

cw_status run_tasks(int64_t count, int threads, progress *watcher, task_loop loop, void *context) {
    return run_list(count, threads, watcher, loop, context, NULL);
}

cw_status run_in_ranges(int64_t count, int threads, progress *watcher, task_loop loop,
                        void *context) {
    range ranges[MAX_RANGES];
    return run_list(count, threads, watcher, loop, context, ranges);
}

void pool_shutdown(void) {
    pthread_mutex_lock(&pool.lock);
    pool.stopping = true;
    pthread_cond_broadcast(&pool.work_posted);
    pthread_mutex_unlock(&pool.lock);
    while (pool.size)
        pthread_join(pool.threads[--pool.size], NULL);
    pool.stopping = false;
}
