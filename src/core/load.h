/* Libraries that are loaded when first needed, so that a program starts soon and on any machine. */
#ifndef CW_CORE_LOAD_H
#define CW_CORE_LOAD_H

#include "core/error.h"

/* Opens the first of some libraries that loads, and finds `count` functions in it. */
cw_status load_functions(const char *const *libraries, const char *const *names, int count,
                         void *table);

/* A table of function pointers and their names, from a list of X(result, name, parameters). */
#define FUNCTION_POINTER(result, name, parameters) result(*name) parameters; /* NOLINT */
#define FUNCTION_NAME(result, name, parameters) #name,

#endif
