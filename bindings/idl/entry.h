/* What every entry point that computes does first and last. */
#ifndef CUBEWARP_IDL_ENTRY_H
#define CUBEWARP_IDL_ENTRY_H

#include <cubewarp/core.h>

#include "core/fenv.h"

#define OTHER_BUILD "the .pro files and the library are of different builds"

/* The status of `call`, if CALL_EXTERNAL passed `expected` arguments. IDL would report any
 * exception flag left raised as an arithmetic error. */
#define IDL_ENTRY(argc, expected, call)                                                            \
    WITH_DEFAULT_FENV((argc) == (expected) ? (call) : cw_fail(CW_ERROR_ARGUMENT, OTHER_BUILD))

#endif
