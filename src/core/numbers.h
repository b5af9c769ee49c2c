/* Counts and lengths. */
#ifndef CW_CORE_NUMBERS_H
#define CW_CORE_NUMBERS_H

#include <stdint.h>

static inline int64_t least_of(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t most_of(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t steps_in(int64_t length, int64_t step) {
    return (length + step - 1) / step;
}

#endif
