/* CUBEWARP_INTERPOLATE and CUBEWARP_SCATTER, also on pools, as cubewarp__on_points.pro calls them.
 */
#include "points.h"

#include <cubewarp/select.h>

#include <inttypes.h>
#include <math.h>
#include <string.h>

CW_API int cubewarp_idl_address(int argc, void *argv[]) {
    (void)argc;
    *(uint64_t *)argv[1] = (uintptr_t)argv[0];
    return CW_OK;
}

cw_array idl_next_array(idl_job *job) {
    enum { ADDRESS_HIGH, ADDRESS_LOW, TYPE, LENGTHS };
    const idl_numbers given = idl_next(job);
    if (!given.count)
        return (cw_array){0};
    int64_t shape[CW_MAX_AXES];
    const int axes = (int)given.count - LENGTHS;
    for (int axis = 0; axis < axes; axis++)
        shape[axis] = (int64_t)given.values[LENGTHS + axis];
    cw_type type = CW_TYPE_COUNT;
    (void)idl_type((int32_t)given.values[TYPE], &type); /* the library refuses an unknown type */
    const uintptr_t address =
        (uint64_t)given.values[ADDRESS_HIGH] << 32 | (uint64_t)given.values[ADDRESS_LOW];
    return cw_array_of((void *)address, type, axes, shape); /* NOLINT(performance-no-int-to-ptr) */
}

cw_array idl_layers_last(cw_array array, int count) {
    cw_array moved = array;
    for (int axis = 0; axis < array.axes; axis++) {
        moved.shape[axis] = array.shape[(axis + count) % array.axes];
        moved.stride[axis] = array.stride[(axis + count) % array.axes];
    }
    return moved;
}

static cw_array next_with_layers(idl_job *job, bool is_result) {
    const cw_array array = idl_next_array(job);
    if (is_result && array.data)
        idl_advise_huge_pages(&array);
    return idl_layers_last(array, (int)idl_next_scalar(job, 0));
}

static const cw_array *if_given(const cw_array *array) {
    return array->data ? array : NULL;
}

/* ---- Coordinates ---- */

/* INTERPOLATE gives the border pixel's value at any position past it, where a cubic over clamped
 * taps would overshoot. NaN stays. */
static void clamp(const cw_array *plane, int64_t count, double last) {
    float *floats = (float *)((char *)plane->data + plane->offset), top = (float)last;
    double *doubles = (double *)((char *)plane->data + plane->offset);
    if (plane->type == CW_FLOAT32)
        for (int64_t i = 0; i < count; i++)
            floats[i] = floats[i] < 0 ? 0 : floats[i] > top ? top : floats[i];
    else
        for (int64_t i = 0; i < count; i++)
            doubles[i] = doubles[i] < 0 ? 0 : doubles[i] > last ? last : doubles[i];
}

static int64_t count_between(const cw_array *plane, double low, double high) {
    const cw_test test = {.comparison = CW_BETWEEN, .value = cw_real(low), .upper = cw_real(high)};
    cw_select_options options = CW_SELECT_DEFAULTS;
    options.device = "cpu";
    int64_t count;
    return cw_where(plane, &test, NULL, &count, &options) == CW_OK ? count : -1;
}

/* Whether clamp is known to change nothing. */
static bool is_within(const cw_array *plane, int64_t count, double last) {
    const int64_t inside = count_between(plane, 0, last);
    return inside == count || (inside >= 0 && inside == count_between(plane, -INFINITY, INFINITY));
}

/* Whether X and Y can be the two planes of one array. A result between them would overlap it. */
static bool serve_in_place(const cw_array given[3], cw_type type, int64_t count,
                           const cw_array *bounds, const cw_array *result) {
    const uintptr_t at = (uintptr_t)result->data;
    bool serve = given[1].data && !given[2].data &&
                 ((uintptr_t)given[0].data < at) == ((uintptr_t)given[1].data < at);
    for (int i = 0; serve && i < 2; i++)
        serve = given[i].type == type &&
                (!bounds || is_within(&given[i], count, (double)(bounds->shape[i] - 1)));
    return serve;
}

/* Makes X, Y and Z one array, within the pixel centres of `bounds` if that is given. If that takes
 * new memory, `made` holds it. */
static cw_status next_coordinates(idl_job *job, const cw_array *bounds, const cw_array *result,
                                  cw_array *joined, cw_array *made) {
    const bool grid = idl_next_scalar(job, 0) != 0;
    const idl_numbers lengths = idl_next(job);
    const int axes = (int)lengths.count;
    int64_t shape[CW_MAX_AXES] = {0}, count = 1;
    for (int axis = 0; axis < axes; axis++)
        count *= shape[axis] = (int64_t)lengths.values[axis];
    cw_array given[3];
    cw_type type = CW_FLOAT32;
    for (int i = 0; i < 3; i++) {
        given[i] = idl_next_array(job);
        shape[axes] += given[i].data != NULL;
        if (given[i].type != CW_FLOAT32 && cw_type_size(given[i].type) > 2)
            type = CW_FLOAT64;
        if (bounds && bounds->shape[i] > 1 << 24) /* its last centre is no float */
            type = CW_FLOAT64;
    }
    if (!grid && serve_in_place(given, type, count, bounds, result)) {
        *joined = cw_array_of(given[0].data, type, axes + 1, shape);
        joined->stride[axes] = (int64_t)((uintptr_t)given[1].data - (uintptr_t)given[0].data);
        return CW_OK;
    }
    cw_status status = cw_array_alloc(made, NULL, type, axes + 1, shape);
    *joined = *made;
    for (int i = 0; status == CW_OK && i < shape[axes]; i++) {
        cw_array plane = *joined;
        plane.shape[axes] = 1;
        plane.offset = i * plane.stride[axes];
        cw_array from = cw_array_of(given[i].data, given[i].type, plane.axes, plane.shape);
        for (int axis = 0; grid && axis < axes; axis++)
            from.stride[axis] = axis == i ? given[i].stride[0] : 0;
        status = cw_array_copy(&from, &plane);
        if (status == CW_OK && bounds)
            clamp(&plane, count, (double)(bounds->shape[i] - 1));
    }
    return status;
}

/* ---- Calls ---- */

static cw_status read_swizzle(idl_numbers given, int *swizzle) {
    if (given.count > CW_MAX_COMPONENTS)
        return cw_fail(CW_ERROR_ARGUMENT, "SWIZZLE names %" PRId64 " components, not 1 to %d",
                       given.count, CW_MAX_COMPONENTS);
    for (int i = 0; i < given.count; i++) {
        const double value = given.values[i];
        if (!(value >= 0 && value < CW_MAX_COMPONENTS && value == floor(value)))
            return cw_fail(CW_ERROR_ARGUMENT, "SWIZZLE holds %g, which is no component", value);
        swizzle[i] = (int)value;
    }
    return CW_OK;
}

/* One id serves every point. */
static cw_array ids_for(cw_array ids, const cw_array *values, int point_axes) {
    if (ids.axes != 1 || ids.shape[0] != 1 || !point_axes)
        return ids;
    ids.axes = point_axes;
    memcpy(ids.shape, values->shape, sizeof ids.shape);
    memset(ids.stride, 0, sizeof ids.stride);
    return ids;
}

static cw_status on_points(idl_job *job) {
    const cw_warp_options *options = &job->options;
    const bool scatters = idl_next_scalar(job, 0) != 0, add = idl_next_scalar(job, 0) != 0;
    const cw_array field = next_with_layers(job, scatters),
                   values = next_with_layers(job, !scatters);
    const cw_array weights = idl_next_array(job), taps = idl_next_array(job),
                   mix = idl_next_array(job), given_ids = idl_next_array(job);
    const idl_numbers order = idl_next(job), steps = idl_next(job);
    const bool clamps = field.data && options->edge == CW_EDGE_CLAMP &&
                        !options->fill_beyond_centers && !steps.count && !taps.data;
    int swizzle[CW_MAX_COMPONENTS] = {0};
    cw_array coordinates = {0}, made = {0};
    cw_pool *pool = NULL;
    cw_status status = read_swizzle(order, swizzle);
    if (status == CW_OK)
        status = next_coordinates(job, clamps ? &field : NULL, scatters ? &field : &values,
                                  &coordinates, &made);
    if (status == CW_OK && !field.data)
        status = idl_next_pool(job, &pool);

    cw_points points = cw_points_at(&coordinates);
    points.mesh_step = steps.count ? steps.values : NULL;
    points.weights = if_given(&weights);
    points.taps = if_given(&taps);
    points.mix = if_given(&mix);
    points.swizzle = order.count ? swizzle : NULL;
    if (status == CW_OK && pool) {
        const cw_array ids = ids_for(given_ids, &values, coordinates.axes - 1);
        status =
            (scatters ? cw_pool_scatter : cw_pool_sample)(pool, &ids, &points, &values, options);
    } else if (status == CW_OK) {
        status = scatters ? cw_scatter(&values, &points, &field, add, options)
                          : cw_sample(&field, &points, &values, options);
    }
    cw_array_free(&made);
    return status;
}

CW_API int cubewarp_idl_points(int argc, void *argv[]) {
    return idl_run(argc, argv, on_points);
}
