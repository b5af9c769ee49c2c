#include "cfitsio.h"

#include "core/load.h"

#include <pthread.h>
#include <stdatomic.h>

#define NAME(name) #name,
#define FILE_OF(version) "libcfitsio.so." #version
#define FILE_OF_VALUE(version) FILE_OF(version)

struct cfitsio_functions cfitsio;

static cw_status load_and_start(void) {
    static const char *const names[] = {CFITSIO_FUNCTIONS(NAME)};
    if (load_functions((const char *[]){FILE_OF_VALUE(CFITSIO_SONAME), NULL}, names,
                       sizeof names / sizeof *names, &cfitsio) != CW_OK)
        return FAIL(CW_ERROR_FILE, "this compression needs cfitsio, but %s", cw_last_error());
    /* Until the first has run cfitsio's lock is not recursive, and a codec that meets damage hangs.
     * Without the second, threads could see the quantiser's table half filled. */
    if (cfitsio.fits_init_cfitsio() != 0 || cfitsio.fits_init_randoms() != 0)
        return FAIL(CW_ERROR_MEMORY, "no memory to start cfitsio");
    return CW_OK;
}

cw_status load_cfitsio(void) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static atomic_bool is_loaded;
    if (is_loaded)
        return CW_OK;
    pthread_mutex_lock(&lock);
    const cw_status status = is_loaded ? CW_OK : load_and_start();
    is_loaded = status == CW_OK;
    pthread_mutex_unlock(&lock);
    return status;
}
