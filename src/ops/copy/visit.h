/* Arrays as a job needs them: on its device, and in a type that it reads. Copies are made only
 * where an array is not so already, and last until the end of the call. */
#ifndef CW_OPS_COPY_VISIT_H
#define CW_OPS_COPY_VISIT_H

#include "device/choice.h"

enum { MAX_VISITS = 8 };

/* Flags that say what a job does with an array, and what it needs of it. NATIVE is aligned, and in
 * this machine's byte order. */
enum { READS = 1, WRITES = 2, NATIVE = 4, PACKED = 8 };

/* Start with `where` set and the rest zero. */
typedef struct visits {
    const target *where;
    int count;
    struct {
        cw_array home, copy; /* with their axes in the copy's order */
        struct kept *block;  /* of a copy on a device */
        bool returns;
    } list[MAX_VISITS];
} visits;

/* `there` receives a checked array, or a copy of it. Unless PACKED, a copy keeps the order of the
 * axes in memory and does not repeat what a stride of 0 repeats. */
cw_status visit(visits *all, const cw_array *array, cw_type type, int needs, cw_array *there);

/* Copies back what was written, if `status` is CW_OK, and frees the copies. Returns the first
 * failure. */
cw_status end_visits(visits *all, cw_status status);

#endif
