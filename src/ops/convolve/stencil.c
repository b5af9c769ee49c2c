/* From a caller's kernel to weights, factors and spectra, and the passes that apply them. */
#include "core/array.h"
#include "core/type.h"
#include "ops/convolve/engine.h"

enum { NARROW_POWERS = 40, LEAST_FLUSH = 24, FEW_GPU_TAPS = 32 };
#define LONGEST_KERNEL ((i64)1 << 29)
#define LARGEST_KERNEL ((i64)1 << 34)

static const char *const method_names[] = {"auto", "direct", "separable", "tiled", "whole"};
static _Thread_local const char *last_method = "";

cw_status cw_convolve_method_from_name(const char *name, cw_convolve_method *by) {
    return find_name("method", name, method_names, CW_CONVOLVE_METHOD_COUNT, (int *)by);
}

const char *cw_last_convolve_method(void) {
    return last_method;
}

/* ---- Kernels ---- */

/* Whether the host looks at the weights, wherever they lie. A GPU transforms larger kernels in less
 * time than that takes. */
static bool has_few_weights(const cw_device *device, const i64 size[3]) {
    return product_of(size) <= (device && can_transform(device, size) ? 1 << 13 : 1 << 18);
}

static bool is_wide(const cw_array *array) {
    return arrays_need_wide(array, array);
}

static cw_status take_kernel(engine *e, const char *what, bool keeps, kernel_source *k) {
    const cw_array given = k->array;
    cw_device *home = has_few_weights(given.device, given.shape) ? NULL : given.device;
    if (keeps || home != given.device) {
        TRY(reserve_buffer(e, home, given.type, given.shape, &k->copy));
        k->array = k->copy.array;
        TRY(copy_in_turn(e, &given, &k->array));
    }
    survey found = {0};
    for (int part = 0; part <= type_is_complex(given.type); part++) {
        pass p = pass_between(is_wide(&given), &k->array, NULL);
        read_part(&p, &k->array, part);
        p.found = &found;
        TRY(map_where_it_lies(e, &k->array, &p));
    }
    if (found.flags & (FOUND_NAN | FOUND_INFINITY))
        return FAIL(CW_ERROR_ARGUMENT, "the %s is not finite: it holds %s", what,
                    found.flags & FOUND_NAN ? "NaN" : "an infinity");
    k->exponent = survey_power(found, is_wide(&given));
    k->flags = found.flags;
    return CW_OK;
}

cw_status open_kernel(const char *what, const cw_array *kernel, void *queue, bool keeps,
                      kernel_source *opened) {
    *opened = (kernel_source){0};
    TRY(array_check(what, kernel));
    if (kernel->axes > 3)
        return FAIL(CW_ERROR_ARGUMENT, "the %s has %d axes, but needs 1 to 3", what, kernel->axes);
    if (array_count(kernel, 0) == 0)
        return FAIL(CW_ERROR_ARGUMENT, "the %s is empty", what);
    for (int axis = 0; axis < kernel->axes; axis++)
        if (kernel->shape[axis] > LONGEST_KERNEL)
            return FAIL(CW_ERROR_ARGUMENT, "the %s passes the limit of 2^29 pixels an axis", what);
    if (array_count(kernel, 0) > LARGEST_KERNEL)
        return FAIL(CW_ERROR_ARGUMENT, "the %s passes the limit of 2^34 pixels", what);
    opened->axes = kernel->axes;
    opened->array = array_frames(kernel, 3, kernel->offset, 1, 0);
    target where;
    TRY(find_target(cw_device_name(kernel->device), 0, kernel->device ? queue : NULL, &kernel, 1,
                    false, &where));
    engine e;
    start_engine(&e, &where, NULL, NULL);
    const cw_status status = stop_engine(&e, take_kernel(&e, what, keeps, opened));
    if (status != CW_OK)
        release_buffer(&opened->copy);
    return status;
}

/* Where fused transforms cannot serve, a GPU library's long ones could pass the bound in float32.
 */
static bool is_for_library(const i64 size[3], cw_convolve_method by, const cw_array *out) {
    if (by < CW_CONVOLVE_TILED && (by != CW_CONVOLVE_AUTO || product_of(size) <= FEW_GPU_TAPS))
        return false;
    bool fuses = size[1] > 1;
    for (int axis = 0; axis < 3; axis++) {
        const i64 more = by == CW_CONVOLVE_WHOLE ? array_length(out, axis) : size[axis] / 4;
        fuses &= size[axis] == 1 || size[axis] + more <= MOST_FUSED_POINTS * GROUP_THREADS;
    }
    return !fuses;
}

bool kernel_needs_wide(const kernel_source *kernel, cw_convolve_method by, const cw_device *device,
                       const cw_array *out) {
    const i64 *size = kernel->array.shape;
    if (device && device->info.has_float64 && is_for_library(size, by, out))
        return true;
    const bool sums = by == CW_CONVOLVE_DIRECT || !can_transform(device, size);
    const i64 taps = by == CW_CONVOLVE_SEPARABLE ? size[0] + size[1] + size[2]
                     : sums                      ? product_of(size)
                                                 : 0;
    return taps > MOST_NARROW_TAPS || kernel->exponent > NARROW_POWERS ||
           kernel->exponent < -NARROW_POWERS;
}

/* ---- Weights ---- */

static double real_at(const cw_array *reals, i64 index) {
    return reals->type == CW_FLOAT64 ? ((const double *)reals->data)[index]
                                     : ((const float *)reals->data)[index];
}

static void set_real(const cw_array *reals, i64 index, double value) {
    if (reals->type == CW_FLOAT64)
        ((double *)reals->data)[index] = value;
    else
        ((float *)reals->data)[index] = (float)value;
}

/* Returns the index of the largest weight. */
static i64 add_up_weights(stencil *s) {
    const cw_array *weights = &s->weights.array;
    double sum = 0, magnitude = 0, largest = 0;
    i64 pivot = 0, zeros = 0;
    for (i64 row = 0, i = 0; row < s->size[1] * s->size[2]; row++) {
        double row_sum = 0, row_magnitude = 0;
        for (const i64 end = i + s->size[0]; i < end; i++) {
            const double weight = real_at(weights, i);
            row_sum += weight;
            row_magnitude += fabs(weight);
            zeros += weight == 0;
            if (fabs(weight) > largest) {
                largest = fabs(weight);
                pivot = i;
            }
        }
        sum += row_sum;
        magnitude += row_magnitude;
    }
    s->sum = sum;
    s->magnitude = magnitude;
    s->has_zeros = zeros;
    return pivot;
}

/* The factors are the three lines through the largest weight. Their product may use up a small
 * share of the error bound. */
static cw_status find_factors(const engine *e, stencil *s, i64 pivot) {
    const i64 *size = s->size, strides[3] = {1, size[0], size[0] * size[1]};
    const cw_array *weights = &s->weights.array, *factors = &s->factors.array;
    const double largest = real_at(weights, pivot);
    TRY(reserve_buffer(e, NULL, weights->type, (i64[]){size[0] + size[1] + size[2], 1, 1},
                       &s->factors));
    const int first_axis = size[0] > 1 ? 0 : size[1] > 1 ? 1 : size[2] > 1 ? 2 : 0;
    for (i64 axis = 0, next = 0; axis < 3; axis++) {
        const i64 first = pivot - pivot / strides[axis] % size[axis] * strides[axis];
        const double divisor = axis == first_axis || largest == 0 ? 1 : largest;
        for (i64 i = 0; i < size[axis]; i++)
            set_real(factors, next++, real_at(weights, first + i * strides[axis]) / divisor);
    }
    double slack = s->magnitude * (s->made_by.wide ? 1e-13 : 4e-7);
    for (i64 row = 0; row < size[1] * size[2] && slack >= 0; row++) {
        const double across = real_at(factors, size[0] + row % size[1]) *
                              real_at(factors, size[0] + size[1] + row / size[1]);
        for (i64 x = 0; x < size[0]; x++)
            slack -= fabs(real_at(weights, row * size[0] + x) - across * real_at(factors, x));
    }
    s->is_separable = slack >= 0;
    return CW_OK;
}

static cw_array reversed(const cw_array *array) {
    cw_array view = *array;
    for (int axis = 0; axis < 3; axis++) {
        view.offset += (array->shape[axis] - 1) * array->stride[axis];
        view.stride[axis] = -array->stride[axis];
    }
    return view;
}

static cw_status make_weights(engine *e, const kernel_source *kernel, stencil *s) {
    const recipe *how = &s->made_by;
    const bool looks = how->needs_sums || how->method == CW_CONVOLVE_SEPARABLE ||
                       has_few_weights(how->device, s->size);
    cw_array given = kernel->array;
    if (looks || given.device != how->device)
        TRY(bring_array(e, NULL, &kernel->array, &s->factors, &given));
    if (how->reversed)
        given = reversed(&given);
    TRY(reserve_buffer(e, given.device, real_type(how->wide), s->size, &s->weights));

    /* Weights are scaled to about 1, so that no transform of them overflows. */
    const int exponent = how->channel < CHANNEL_MISSING ? kernel->exponent : 0;
    pass p = pass_between(how->wide || is_wide(&given), &given, &s->weights.array);
    read_part(&p, &given, how->part);
    p.in.channel = how->channel;
    p.in.scale = bits_of_real(p.wide, ldexp(1, -exponent));
    TRY(map_where_it_lies(e, &given, &p));
    s->gain = ldexp(1, exponent);
    s->has_negatives = how->channel == CHANNEL_VALUE && kernel->flags & FOUND_NEGATIVE;
    s->has_zeros = true;
    return looks ? find_factors(e, s, add_up_weights(s)) : CW_OK;
}

void free_stencil(stencil *s) {
    release_buffer(&s->weights);
    release_buffer(&s->factors);
    release_buffer(&s->uploaded);
    release_buffer(&s->spectrum);
    for (int i = 0; i < 3; i++)
        give_kept(&s->transforms[i]);
    *s = (stencil){0};
}

cw_status make_stencil(engine *e, kernel_source *kernel, recipe how, stencil *s) {
    how.device = e->where.device;
    how.set = (i32)e->where.set;
    if (s->has_weights && !memcmp(&how, &s->made_by, sizeof how))
        return CW_OK;
    if (s->made_by.device)
        TRY(await_engine(e));
    free_stencil(s);
    s->made_by = how;
    memcpy(s->size, kernel->array.shape, sizeof s->size);
    TRY(make_weights(e, kernel, s));
    s->has_weights = true;
    return CW_OK;
}

/* ---- Applying them ---- */

static void add_stage(stencil *s, i64 x, i64 y, i64 z, i64 first) {
    const i32 flush = (i32)fmax(LEAST_FLUSH, sqrt((double)(x * y * z)));
    s->stages[s->stage_count++] = (sum_stage){{(i32)x, (i32)y, (i32)z}, flush, first};
}

static void plan_stages(stencil *s, bool by_axis) {
    const i64 *size = s->size;
    s->stage_count = 0;
    if (by_axis && size[0] > 1)
        add_stage(s, size[0], 1, 1, 0);
    if (by_axis && size[1] > 1)
        add_stage(s, 1, size[1], 1, size[0]);
    if (by_axis && size[2] > 1)
        add_stage(s, 1, 1, size[2], size[0] + size[1]);
    if (!s->stage_count)
        add_stage(s, size[0], size[1], size[2], 0);
}

static cw_status get_ready(engine *e, stencil *s) {
    const bool by_axis = s->plan.method == CW_CONVOLVE_SEPARABLE;
    TRY(bring_array(e, e->where.device, by_axis ? &s->factors.array : &s->weights.array,
                    &s->uploaded, &s->taps));
    if (s->plan.method < CW_CONVOLVE_TILED) {
        plan_stages(s, by_axis);
        return CW_OK;
    }
    pass p = pass_between(s->made_by.wide, &s->taps, NULL);
    memcpy(p.in.live_end, s->size, sizeof s->size);
    return e->back[p.wide]->prepare(e, &p, s);
}

static problem problem_of(const engine *e, const pass *p, const stencil *s) {
    problem job = {.method = s->made_by.method,
                   .wide = p->wide,
                   .separable = s->is_separable,
                   .repeats = e->repeats,
                   .room = (i64)e->room};
    for (int axis = 0; axis < 3; axis++) {
        job.size[axis] = s->size[axis];
        job.length[axis] = p->out.length[axis];
        job.live_first[axis] = p->in.live_first[axis];
        job.live_end[axis] = p->in.live_end[axis];
        job.period[axis] = p->in.from.edge == EDGE_WRAP ? p->in.from.size[axis] : 0;
    }
    return job;
}

static cw_status plan_stencil(engine *e, const problem *job, stencil *s) {
    if (s->is_ready && !memcmp(job, &s->solved, sizeof *job))
        return CW_OK;
    scheme plan;
    TRY(choose_scheme(job, &e->where, &plan));
    const bool was_ready = s->is_ready && plan.method == s->plan.method &&
                           plan.is_fused == s->plan.is_fused && !s->is_half_done &&
                           !memcmp(plan.length, s->plan.length, sizeof plan.length);
    if (s->is_ready) /* its transforms may be handed back */
        TRY(await_engine(e));
    s->is_ready = false;
    s->solved = *job;
    s->plan = plan;
    if (!was_ready)
        TRY(get_ready(e, s));
    s->is_ready = true;
    return CW_OK;
}

cw_status run_stencil(engine *e, pass *p, stencil *s) {
    for (int axis = 0; axis < 3; axis++)
        set_live_range(p, axis, p->out.length[axis] + s->size[axis] - 1);
    const problem job = problem_of(e, p, s);
    TRY(plan_stencil(e, &job, s));
    if (s->made_by.channel < CHANNEL_MISSING)
        last_method = method_names[s->plan.method];
    const bool sums = s->plan.method < CW_CONVOLVE_TILED;
    if (sums && p->may_spread && !s->has_zeros)
        p->spoilers &= ~FOUND_NAN;

    pass scaled = *p;
    const double gain = p->wide ? as_double(p->out.gain) : as_float((u32)p->out.gain);
    const double points = sums ? 1 : (double)product_of(s->plan.length);
    scaled.out.gain = bits_of_real(p->wide, gain / points * s->gain);
    scaled.out.keeps_sign = !sums && p->found && !s->has_negatives;
    const backend *back = e->back[p->wide];
    return sums ? back->sum(e, &scaled, s) : back->transform(e, &scaled, s);
}

double stencil_cpu_seconds(const kernel_source *kernel, const cw_array *out, bool wide, isa set) {
    problem job = {.wide = true, .room = INT64_MAX};
    for (int axis = 0; axis < 3; axis++) {
        job.size[axis] = kernel->array.shape[axis];
        job.length[axis] = axis < kernel->axes ? array_length(out, axis) : 1;
        job.live_end[axis] = job.length[axis] + job.size[axis] / 2;
    }
    scheme plan;
    if (choose_scheme(&job, &(target){.set = set}, &plan) != CW_OK)
        return 0;
    return plan.seconds * (wide ? 1 : 0.5) * (double)array_count(out, kernel->axes);
}
