#include "ops/copy/visit.h"

#include <stdlib.h>

#include "core/array.h"
#include "core/error.h"
#include "core/type.h"
#include "device/kept.h"

static bool is_native(const cw_array *array) {
    uint64_t address_bits = (uintptr_t)array->data + (uint64_t)array->offset;
    for (int axis = 0; axis < array->axes; axis++)
        address_bits |= (uint64_t)array_stride(array, axis);
    return !array->byte_swapped && address_bits % cw_type_size(type_of_part(array->type)) == 0;
}

static void order_by_stride(const cw_array *array, int *order) {
    for (int axis = 0; axis < array->axes; axis++) {
        int place = axis;
        for (; place && llabs(array->stride[order[place - 1]]) > llabs(array->stride[axis]);
             place--)
            order[place] = order[place - 1];
        order[place] = axis;
    }
}

/* A driver takes longer to give and take back memory than a small job to run. So small blocks are
 * kept, in few sizes. */
static cw_status make_room(cw_device *device, cw_type type, const cw_array *like, cw_array *copy,
                           kept **block) {
    enum { LEAST_KEPT = 1 << 20, MOST_KEPT = 32 << 20 };
    const int64_t bytes = array_count(like, 0) * (int64_t)cw_type_size(type);
    *block = NULL;
    if (!device || bytes > MOST_KEPT)
        return cw_array_alloc(copy, cw_device_name(device), type, like->axes, like->shape);
    int64_t size = LEAST_KEPT;
    while (size < bytes)
        size *= 2;
    TRY(take_device_block(device, (size_t)size, block));
    *copy = cw_array_of((*block)->thing, type, like->axes, like->shape);
    copy->device = device;
    return CW_OK;
}

cw_status visit(visits *all, const cw_array *array, cw_type type, int needs, cw_array *there) {
    cw_device *device = all->where->device;
    const cw_array given = *array;
    *there = given;
    if (given.device == device && given.type == type && (!(needs & NATIVE) || is_native(&given)) &&
        (!(needs & PACKED) || array_is_packed(&given)))
        return CW_OK;

    int order[CW_MAX_AXES] = {0}, place[CW_MAX_AXES] = {0};
    for (int axis = 0; axis < given.axes; axis++)
        order[axis] = axis;
    if (!(needs & PACKED))
        order_by_stride(&given, order);
    cw_array *home = &all->list[all->count].home, *copy = &all->list[all->count].copy;
    *home = given;
    home->shape[0] = 1;
    home->axes = 0;
    for (int i = 0; i < given.axes; i++) {
        const int axis = order[i];
        const bool repeats = given.shape[axis] == 1 ||
                             (!given.stride[axis] && given.shape[axis] && !(needs & PACKED));
        place[axis] = repeats ? -1 : home->axes;
        if (!repeats) {
            home->shape[home->axes] = given.shape[axis];
            home->stride[home->axes++] = given.stride[axis];
        }
    }
    home->axes += !home->axes;
    TRY(make_room(device, type, home, copy, &all->list[all->count].block));
    copy->byte_swapped = given.byte_swapped && !(needs & NATIVE);
    all->list[all->count++].returns = needs & WRITES;

    *there = *copy;
    there->axes = given.axes;
    for (int axis = 0; axis < given.axes; axis++) {
        there->shape[axis] = given.shape[axis];
        there->stride[axis] = place[axis] < 0 ? 0 : copy->stride[place[axis]];
    }
    if (!(needs & READS))
        return CW_OK;
    TRY(wait_on_target(all->where)); /* copies run on queues that know nothing of the caller's */
    return cw_array_copy(home, copy);
}

cw_status end_visits(visits *all, cw_status status) {
    const cw_status waited = all->count ? wait_on_target(all->where) : CW_OK;
    status = status == CW_OK ? waited : status;
    for (int i = 0; i < all->count; i++) {
        if (status == CW_OK && all->list[i].returns)
            status = cw_array_copy(&all->list[i].copy, &all->list[i].home);
        if (all->list[i].block)
            give_kept(&all->list[i].block);
        else
            cw_array_free(&all->list[i].copy);
    }
    all->count = 0;
    return status;
}
