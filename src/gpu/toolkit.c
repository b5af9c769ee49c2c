#include "gpu/toolkit.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

cw_status load_from_toolkit(const char *library, int newest, const char *oldest,
                            const char *const *names, int count, void *table) {
    enum { VERSIONS = 4, PLACES = 3 };
    const char *home = secure_getenv("CUDA_HOME");
    const char *const toolkits[PLACES] = {NULL, home ? home : "/opt/cuda", "/usr/local/cuda"};
    char paths[VERSIONS * PLACES][PATH_MAX];
    const char *libraries[VERSIONS * PLACES + 1] = {NULL};
    for (int i = 0; i < VERSIONS * PLACES; i++) {
        const int major = newest - i / PLACES;
        const char *toolkit = toolkits[i % PLACES];
        char version[16];
        snprintf(version, sizeof version, "%d", major);
        snprintf(paths[i], PATH_MAX, "%s%s%s.so.%s", toolkit ? toolkit : "",
                 toolkit ? "/lib64/" : "", library,
                 major > strtol(oldest, NULL, 10) ? version : oldest);
        libraries[i] = paths[i];
    }
    return load_functions(libraries, names, count, table);
}
