/* From the caller's arrays to columns. */
#include <inttypes.h>
#include <stdlib.h>

#include "core/array.h"
#include "core/type.h"
#include "gpu/gpu.h"
#include "ops/select/step.h"

enum { SLICE_BYTES = 2048, MOST_SLICES = 4096 };

u64 column_address_bits(const column *line) {
    const bool is_address = !line->device || line->device->driver->buffers_are_addresses;
    return (is_address ? (uintptr_t)line->data : 0) | (u64)line->at.offset;
}

/* Extends a run of `length` steps of `stride` by some axes, if they continue it. */
static bool merge_axes(const cw_array *array, int first, int end, i64 *length, i64 *stride) {
    bool even = true;
    for (int axis = first; axis < end; *length *= array->shape[axis++]) {
        if (array->shape[axis] > 1 && *length == 1)
            *stride = array->stride[axis];
        even = even && (array->shape[axis] == 1 || array->stride[axis] == *stride * *length);
    }
    return even || array_count(array, 0) == 0;
}

static bool as_column(const cw_array *array, int record_axes, column *line) {
    const int size = (int)cw_type_size(type_of_part(array->type));
    *line = (column){.data = array->data,
                     .device = array->device,
                     .at = {array->offset, (i64)cw_type_size(array->type), size},
                     .length = 1,
                     .parts = 1 + type_is_complex(array->type),
                     .size = size};
    return merge_axes(array, 0, record_axes, &line->parts, &line->at.part_stride) &
           (int)merge_axes(array, record_axes, array->axes, &line->length, &line->at.stride);
}

cw_status output_column(const cw_array *array, int record_axes, column *line, cw_array *copy) {
    if (as_column(array, record_axes, line))
        return CW_OK;
    TRY(cw_array_alloc(copy, cw_device_name(array->device), array->type, array->axes,
                       array->shape));
    copy->byte_swapped = array->byte_swapped;
    as_column(copy, record_axes, line);
    return CW_OK;
}

cw_status input_column(const cw_array *array, int record_axes, const target *where, column *line,
                       cw_array *copy) {
    TRY(output_column(array, record_axes, line, copy));
    if (copy->device) /* the copy knows nothing of the caller's queue */
        TRY(wait_on_target(where));
    return copy->data ? cw_array_copy(array, copy) : CW_OK;
}

static cw_status check_numbers(const char *what, const cw_array *array, int axes,
                               bool may_be_short) {
    TRY(array_check(what, array));
    if ((array->type != CW_INT64 && !(may_be_short && array->type == CW_INT32)) ||
        array->byte_swapped)
        return FAIL(CW_ERROR_TYPE, "the %s must be int64 in this machine's byte order, not %s%s",
                    what, array->byte_swapped ? "swapped " : "", cw_type_name(array->type));
    if (array->axes != axes)
        return FAIL(CW_ERROR_ARGUMENT, "the %s has %d axes, but needs %d", what, array->axes, axes);
    return CW_OK;
}

static cw_status plan_coordinates(const cw_array *tested, const cw_array *out, step *job) {
    TRY(check_numbers("output of coordinates", out, 2, false));
    if (out->shape[1] != tested->axes)
        return FAIL(CW_ERROR_ARGUMENT,
                    "the output holds %" PRId64 " coordinates a point, but the data has %d axes",
                    out->shape[1], tested->axes);
    job->columns[COORDINATES] =
        (column){.data = out->data,
                 .device = out->device,
                 .at = {out->offset, array_stride(out, 0), array_stride(out, 1)},
                 .length = out->shape[0],
                 .parts = tested->axes,
                 .size = sizeof(i64)};
    job->settings.axes = tested->axes;
    memcpy(job->settings.shape, tested->shape, sizeof job->settings.shape);
    return CW_OK;
}

static cw_status check_values(const cw_array *tested, const cw_array *source,
                              const cw_array *values) {
    TRY(array_check("source of the values", source));
    TRY(array_check("output of values", values));
    const int record_axes = source->axes - tested->axes;
    if (record_axes < 0 ||
        memcmp(source->shape + record_axes, tested->shape, sizeof(i64) * (size_t)tested->axes) != 0)
        return FAIL(CW_ERROR_ARGUMENT,
                    "the shape of the values does not match that of the mask or counts");
    if (values->type != source->type)
        return FAIL(CW_ERROR_TYPE, "the output holds %s, but the values are %s",
                    cw_type_name(values->type), cw_type_name(source->type));
    if (values->axes != record_axes + 1 ||
        memcmp(values->shape, source->shape, sizeof(i64) * (size_t)record_axes) != 0)
        return FAIL(CW_ERROR_ARGUMENT,
                    "the output's shape must be that of a record (%d axes), and one axis more",
                    record_axes);
    return CW_OK;
}

/* Moves records in the largest parts that their alignment allows. */
static void join_parts(column *from, column *to) {
    const u64 bits = column_address_bits(from) | column_address_bits(to) |
                     (u64)(from->at.stride | to->at.stride | from->parts * from->size);
    while (from->at.part_stride == from->size && to->at.part_stride == to->size && from->size < 8 &&
           bits % (2 * (u64)from->size) == 0) {
        from->at.part_stride = to->at.part_stride = from->size = to->size *= 2;
        from->parts = to->parts /= 2;
    }
}

static cw_status plan_values(const cw_array *tested, const cw_array *source, const cw_array *values,
                             const target *where, step *job, stand_ins *copies) {
    column *from = &job->columns[SOURCE], *to = &job->columns[VALUES];
    step_settings *s = &job->settings;
    TRY(check_values(tested, source, values));
    TRY(output_column(values, values->axes - 1, to, &copies->values));
    TRY(input_column(source, values->axes - 1, where, from, &copies->source));
    s->swap_values = source->byte_swapped != values->byte_swapped && to->size > 1;
    if (!to->parts) /* nothing to move, though the output's length counts */
        from->data = to->data = NULL;
    else if (!s->swap_values)
        join_parts(from, to);
    s->parts = to->parts;
    s->slice_parts = greater(SLICE_BYTES / to->size, steps_in(to->parts, MOST_SLICES));
    s->by_record = to->parts > 1 && llabs(to->at.part_stride) <= llabs(to->at.stride);
    return CW_OK;
}

cw_status plan_outputs(const cw_array *tested, const cw_outputs *outputs, const target *where,
                       step *job, i64 *room, stand_ins *copies) {
    if (outputs->ranks && job->kind != STEP_WRITE_COPIES)
        return FAIL(CW_ERROR_ARGUMENT, "ranks number the copies of an expansion: a test has none");
    static const cw_array nothing = {.axes = 1};
    const cw_array *given[TRACKS] = {[VALUES] = outputs->values,
                                     [INDICES] = outputs->indices,
                                     [COORDINATES] = outputs->coordinates,
                                     [RANKS] = outputs->ranks};
    if (!outputs->source != !outputs->values)
        return FAIL(CW_ERROR_ARGUMENT,
                    "give both the output of values and their source, or neither");
    if (outputs->source && outputs->values)
        TRY(plan_values(tested, outputs->source, outputs->values, where, job, copies));
    if (outputs->coordinates)
        TRY(plan_coordinates(tested, outputs->coordinates, job));
    *room = INT64_MAX;
    for (int i = VALUES; i < TRACKS; i++) {
        if (!given[i])
            continue;
        if (i == INDICES || i == RANKS) {
            TRY(check_numbers(i == RANKS ? "output of ranks" : "output of indices", given[i], 1,
                              i == INDICES && job->settings.elements - 1 <= INT32_MAX));
            as_column(given[i], 0, &job->columns[i]);
        }
        job->settings.short_indices = job->columns[INDICES].size == sizeof(i32);
        *room = lesser(*room, job->columns[i].length);
        if (job->kind != STEP_WRITE_MARKS) /* which reads only the marks */
            TRY(array_check_apart("input", tested, given[i]));
        TRY(array_check_apart("source", outputs->source ? outputs->source : &nothing, given[i]));
        for (int other = VALUES; other < i; other++)
            if (given[other])
                TRY(array_check_apart("other outputs", given[other], given[i]));
    }
    return CW_OK;
}

cw_status finish_outputs(const cw_outputs *outputs, stand_ins *copies, i64 count,
                         cw_status status) {
    if (status == CW_OK && copies->values.data) {
        cw_array written = *outputs->values;
        written.shape[written.axes - 1] = copies->values.shape[written.axes - 1] = count;
        status = cw_array_copy(&copies->values, &written);
    }
    cw_array_free(&copies->source);
    cw_array_free(&copies->values);
    return status;
}
