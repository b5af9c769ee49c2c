#include "bytes.h"

#include <stddef.h>

static inline __attribute__((always_inline)) void reorder(const unsigned char *restrict from,
                                                          unsigned char *restrict to, bool to_file,
                                                          bool shuffled, size_t width,
                                                          size_t count) {
    for (size_t i = 0; i < count; i++)
        for (size_t byte = 0; byte < width; byte++) {
            const size_t in_file = shuffled ? byte * count + i : i * width + byte;
            const size_t in_memory = i * width + (FILE_ORDER_IS_SWAPPED ? width - 1 - byte : byte);
            to[to_file ? in_file : in_memory] = from[to_file ? in_memory : in_file];
        }
}

/* With a constant width, the compiler vectorises the loops. */
static inline __attribute__((always_inline)) void
reorder_any(const void *from, void *to, bool to_file, bool shuffled, int width, int count) {
    switch (width) {
    case 1: reorder(from, to, to_file, shuffled, 1, (size_t)count); break;
    case 2: reorder(from, to, to_file, shuffled, 2, (size_t)count); break;
    case 4: reorder(from, to, to_file, shuffled, 4, (size_t)count); break;
    default: reorder(from, to, to_file, shuffled, 8, (size_t)count);
    }
}

void bytes_from_file(const unsigned char *file, bool shuffled, int width, int count, void *values) {
    if (shuffled)
        reorder_any(file, values, false, true, width, count);
    else
        reorder_any(file, values, false, false, width, count);
}

void bytes_to_file(const void *values, bool shuffled, int width, int count, unsigned char *file) {
    if (shuffled)
        reorder_any(values, file, true, true, width, count);
    else
        reorder_any(values, file, true, false, width, count);
}
