/* How many threads the process may use. */
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/pool.h"

#define RECOUNT_SECONDS 1e-3

static int quota_threads = INT_MAX;

/* Reads up to two numbers from a file in a cgroup's folder. */
static void read_numbers(const char *root, const char *group, const char *file, long *first,
                         long *second) {
    char path[PATH_MAX + 64], line[64], *rest;
    snprintf(path, sizeof path, "%s%s/%s", root, group, file);
    FILE *stream = fopen(path, "re");
    if (!stream)
        return;
    if (fgets(line, sizeof line, stream)) {
        *first = strtol(line, &rest, 10); /* "max" gives 0: no quota */
        if (second)
            *second = strtol(rest, NULL, 10);
    }
    fclose(stream);
}

/* The quotas of a cgroup and of all above it. */
static void apply_quotas(char *group, bool unified) {
    for (char *slash = group; slash;) {
        long quota = 0, period = 0;
        if (unified) {
            read_numbers("/sys/fs/cgroup", group, "cpu.max", &quota, &period);
        } else {
            read_numbers("/sys/fs/cgroup/cpu", group, "cpu.cfs_quota_us", &quota, NULL);
            read_numbers("/sys/fs/cgroup/cpu", group, "cpu.cfs_period_us", &period, NULL);
        }
        if (quota > 0 && period > 0 && (quota - 1) / period < quota_threads)
            quota_threads = (int)((quota - 1) / period + 1);
        if ((slash = strrchr(group, '/')))
            *slash = '\0';
    }
}

static void read_quota(void) {
    FILE *stream = fopen("/proc/self/cgroup", "re");
    if (!stream)
        return;
    char line[PATH_MAX]; /* number:controllers:path */
    while (fgets(line, sizeof line, stream)) {
        line[strcspn(line, "\n")] = '\0';
        char *group = strchr(line, '/');
        bool unified = !strncmp(line, "0::", 3);
        if (group && (unified || strstr(line, ":cpu,") || strstr(line, "cpu:")))
            apply_quotas(group, unified);
    }
    fclose(stream);
}

static int least(int a, long b) {
    return b > 0 && b < a ? (int)b : a;
}

static int count_cores(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_quota);
    cpu_set_t set;
    long cores =
        sched_getaffinity(0, sizeof set, &set) ? sysconf(_SC_NPROCESSORS_ONLN) : CPU_COUNT(&set);
    return least(quota_threads, cores > 0 ? cores : 1);
}

/* Asking the system is a large part of a tiny call. */
static _Thread_local struct {
    int cores;
    double until;
} recent;

void recount_cores(void) {
    recent.until = 0;
}

cw_status allowed_threads(int wanted, int *threads) {
    if (wanted < 0)
        return FAIL(CW_ERROR_ARGUMENT, "threads is %d, but cannot be negative", wanted);
    const char *text = getenv("CUBEWARP_THREADS");
    if (text && *text) {
        char *end;
        long cap = strtol(text, &end, 10);
        if (*end || cap < 1)
            return FAIL(CW_ERROR_ARGUMENT,
                        "CUBEWARP_THREADS is '%.40s', but must be a whole number from 1", text);
        wanted = least(wanted ? wanted : INT_MAX, cap);
    }
    const double now = seconds_now();
    if (now >= recent.until) {
        recent.cores = count_cores();
        recent.until = now + RECOUNT_SECONDS;
    }
    *threads = least(recent.cores, wanted);
    return CW_OK;
}
