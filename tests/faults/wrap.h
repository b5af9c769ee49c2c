/* For functions that the linker's --wrap replaces. CMakeLists.txt finds their names. */
#ifndef TESTS_WRAP_H
#define TESTS_WRAP_H

#include <errno.h>

#include "inject.h"

#define WRAP(result, name, parameters)                                                             \
    result __real_##name parameters; /* NOLINT */                                                  \
    result __wrap_##name parameters

#define CALLER __builtin_return_address(0)

/* Whether this allocation is to fail. */
#define REFUSES(name) (must_fail(name, ALLOCATES, CALLER) && (errno = ENOMEM))

/* While this is set, what other libraries allocate does not fail. */
extern _Thread_local bool is_spared;

/* What a failed call leaves where its documents promise nothing. */
#define RUBBISH ((void *)0xbad0) /* NOLINT */

#endif
