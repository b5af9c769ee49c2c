/* For libraries that abort or crash if they get no memory. */
#ifndef CW_CORE_ROOM_H
#define CW_CORE_ROOM_H

#include <stdbool.h>
#include <stdlib.h>

/* Ask for several times what the call needs. Another thread may still take that meanwhile. */
static inline bool has_room(size_t bytes) {
    void *volatile room = malloc(bytes);
    const bool found = room != NULL;
    free(room);
    return found;
}

#endif
