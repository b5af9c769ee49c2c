/* The library as a whole. */
#include "core/pool.h"
#include "device/kept.h"
#include "device/memory.h"
#include "gpu/gpu.h"

const char *cw_version(void) {
    return CW_VERSION;
}

void cw_shutdown(void) {
    kept_shutdown();
    gpu_shutdown();
    give_scratch(NULL, NULL, 0);
    pool_shutdown();
}
