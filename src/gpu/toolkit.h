/* Where the libraries of the CUDA toolkit are looked for. */
#ifndef CW_GPU_TOOLKIT_H
#define CW_GPU_TOOLKIT_H

#include "core/load.h"

/* load_functions for one of them, trying major versions from `newest` down. */
cw_status load_from_toolkit(const char *library, int newest, const char *oldest,
                            const char *const *names, int count, void *table);

#endif
