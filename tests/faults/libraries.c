/* Takes the place of the C library's allocator, to fail what the FITS library's own libraries
 * allocate inside their calls. */
#include <dlfcn.h>
#include <stddef.h>
#include <string.h>

#include "wrap.h"

#define EXPORTED __attribute__((visibility("default")))

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */
void *__libc_malloc(size_t bytes);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t bytes);
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */

static bool is_refused(const void *caller) {
    static const char *const names[] = {"libcfitsio.", "libdeflate.", "libpng", "libwcs.", "libz."};
    Dl_info place;
    if (is_spared || !dladdr(caller, &place))
        return false;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strstr(place.dli_fname, names[i]))
            return must_fail(names[i], ALLOCATES, caller) && (errno = ENOMEM);
    return false;
}

EXPORTED void *malloc(size_t bytes) {
    return is_refused(CALLER) ? NULL : __libc_malloc(bytes);
}

EXPORTED void *calloc(size_t count, size_t size) {
    return is_refused(CALLER) ? NULL : __libc_calloc(count, size);
}

EXPORTED void *realloc(void *block, size_t bytes) {
    return is_refused(CALLER) ? NULL : __libc_realloc(block, bytes);
}
