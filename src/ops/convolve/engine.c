#include "ops/convolve/engine.h"

#include <stdlib.h>

#include "core/array.h"
#include "core/type.h"
#include "device/memory.h"
#include "ops/copy/copy.h"
#include "ops/warp/plan.h"

VARIANT_TABLE(backend, cpu_convolution);

enum { SLACK_BYTES = 128, SMALL_COPY_BYTES = 64 << 10 };

/* A block that has to be done again must not take the share back. */
static bool report_forward(void *context, double done) {
    engine *e = context;
    e->reported = fmin(fmax(e->reported, done), 1);
    return e->report(e->user, e->reported);
}

void start_engine(engine *e, const target *where, cw_progress report, void *user) {
    const cw_device *device = where->device;
    *e = (engine){
        .where = *where,
        .watcher = {.report = report ? report_forward : NULL, .user = e, .share = 1},
        .report = report,
        .user = user,
        .room = device ? fmin((double)device->info.memory / 4, 3 * (double)device->largest_buffer)
                       : 0x1p33};
    for (int wide = 0; wide < 2; wide++)
        e->back[wide] = device ? &gpu_convolution : cpu_convolution[where->set][wide];
}

cw_status await_engine(const engine *e) {
    cw_device *device = e->where.device;
    return device ? device->driver->wait(device, target_queue(&e->where)) : CW_OK;
}

cw_status stop_engine(engine *e, cw_status status) {
    const cw_status waited = await_engine(e);
    release_buffer(&e->work[0]);
    release_buffer(&e->work[1]);
    release_buffer(&e->found);
    return status == CW_OK ? waited : status;
}

/* ---- Memory ---- */

void release_buffer(buffer *b) {
    if (b->block)
        give_kept(&b->block);
    else
        free(b->array.data);
    *b = (buffer){0};
}

cw_status reserve_buffer(const engine *e, cw_device *device, cw_type type, const i64 shape[3],
                         buffer *b) {
    if ((double)shape[0] * (double)shape[1] * (double)shape[2] > 0x1p56)
        return FAIL(CW_ERROR_MEMORY, "no memory holds the working arrays of this job");
    /* Vector loads on the host may pass the end. */
    const size_t bytes = (size_t)product_of(shape) * cw_type_size(type) + SLACK_BYTES;
    void *data = b->array.data;
    if (bytes > b->bytes || b->array.device != device) {
        if (b->block)
            TRY(await_engine(e));
        release_buffer(b);
        if (device) {
            TRY(take_device_block(device, bytes, &b->block));
            data = b->block->thing;
        } else {
            TRY(borrow_scratch(NULL, bytes, &data));
        }
        b->bytes = bytes;
    }
    b->array = cw_array_of(data, type, 3, shape);
    b->array.device = device;
    return CW_OK;
}

static cw_status reserve_like(const engine *e, cw_device *device, const cw_array *array, buffer *b,
                              cw_array *there) {
    TRY(reserve_buffer(e, device, array->type, array->shape, b));
    b->array.byte_swapped = array->byte_swapped;
    *there = b->array;
    return CW_OK;
}

/* Large copies run on queues of their own, which know nothing of the engine's. A small one may
 * still be queued when this returns. */
static cw_status start_copy(const engine *e, const cw_array *from, const cw_array *to) {
    const cw_array *host = to->device ? from : to, *there = to->device ? to : from;
    cw_device *device = e->where.device;
    const size_t bytes = (size_t)array_count(from, 0) * cw_type_size(from->type);
    if (is_plain_transfer(from, to) && there->device == device && bytes <= SMALL_COPY_BYTES)
        return device->driver->copy(device, target_queue(&e->where), there == to, there->data,
                                    there->offset, (u8 *)host->data + host->offset, bytes);
    TRY(await_engine(e));
    return cw_array_copy(from, to);
}

cw_status copy_in_turn(const engine *e, const cw_array *from, const cw_array *to) {
    TRY(start_copy(e, from, to));
    return await_engine(e);
}

cw_status bring_array(const engine *e, cw_device *device, const cw_array *array, buffer *b,
                      cw_array *there) {
    const cw_array given = *array;
    *there = given;
    if (given.device == device)
        return CW_OK;
    TRY(reserve_like(e, device, &given, b, there));
    TRY(start_copy(e, &given, there));
    return device ? CW_OK : await_engine(e);
}

cw_status place_output(const engine *e, const cw_array *out, buffer *b, cw_array *there) {
    *there = *out;
    return out->device == e->where.device ? CW_OK : reserve_like(e, e->where.device, out, b, there);
}

cw_status send_output(const engine *e, const cw_array *there, const cw_array *out) {
    return there->device == out->device ? CW_OK : copy_in_turn(e, there, out);
}

/* ---- Views ---- */

cw_array array_box(const cw_array *array, const i64 first[3], const i64 length[3]) {
    cw_array box = *array;
    for (int axis = 0; axis < 3; axis++) {
        box.offset += first[axis] * array->stride[axis];
        box.shape[axis] = length[axis];
    }
    return box;
}

cw_array array_frames(const cw_array *array, int axes, i64 offset, i64 frames, i64 stride) {
    cw_array view = *array;
    view.axes = 3;
    view.offset = offset;
    for (int axis = 0; axis < 3; axis++) {
        view.shape[axis] = axis < axes ? array_length(array, axis) : axis == axes ? frames : 1;
        view.stride[axis] = axis < axes ? array_stride(array, axis) : axis == axes ? stride : 0;
    }
    return view;
}

/* ---- Passes ---- */

pass pass_between(bool wide, const cw_array *in, const cw_array *out) {
    const u64 one = bits_of_real(wide, 1);
    pass p = {.wide = wide,
              .in = {.offset = in->offset,
                     .scale = one,
                     .format = (i32)type_of_part(in->type),
                     .swapped = in->byte_swapped},
              .out = {.gain = one, .format = (i32)real_type(wide)},
              .in_data = in->data};
    for (int axis = 0; axis < 3; axis++) {
        p.in.from.size[axis] = p.in.from.held[axis] = in->shape[axis];
        p.in.from.stride[axis] = in->stride[axis];
        p.out.length[axis] = (out ? out : in)->shape[axis];
        p.out.stride[axis] = out ? out->stride[axis] : 0;
    }
    if (out) {
        p.out_data = out->data;
        p.out.offset = out->offset;
        p.out.format = (i32)type_of_part(out->type);
        p.out.swapped = out->byte_swapped;
        p.out.adds_zero = type_is_complex(out->type);
    }
    return p;
}

void read_part(pass *p, const cw_array *in, int part) {
    if (!type_is_complex(in->type))
        return;
    const i64 size = format_size(p->in.format);
    p->in.offset += part * size;
    p->in.from.partner = part ? -size : size;
    p->in.from.part = PART_PAIRED;
}

void write_part(pass *p, const cw_array *out, int part) {
    p->out.offset = out->offset + part * format_size(p->out.format);
    p->out.adds_zero = false;
}

void store_with(pass *p, int store, const cw_array *a, const cw_array *b) {
    const i64 size = (i64)cw_type_size(a->type);
    p->out.store = store;
    p->operands[0] = a->data;
    p->operands[1] = b ? b->data : NULL;
    p->out.operand_offset = a->offset / size;
    for (int axis = 0; axis < 3; axis++)
        p->out.operand_stride[axis] = a->stride[axis] / size;
}

void set_live_range(pass *p, int axis, i64 reach) {
    const i64 origin = p->in.origin[axis], end = p->in.from.size[axis] - origin;
    p->in.live_first[axis] = p->zero_outside ? least_of(most_of(-origin, 0), reach) : 0;
    p->in.live_end[axis] = p->zero_outside ? least_of(most_of(end, 0), reach) : reach;
}

cw_status run_map(engine *e, pass *p) {
    for (int axis = 0; axis < 3; axis++)
        set_live_range(p, axis, p->out.length[axis]);
    return e->back[p->wide]->map(e, p);
}

static cw_status map_on_host(const engine *e, pass *p) {
    target host = e->where;
    host.device = NULL;
    engine own;
    start_engine(&own, &host, NULL, NULL);
    return stop_engine(&own, run_map(&own, p));
}

cw_status map_where_it_lies(engine *e, const cw_array *array, pass *p) {
    return array->device ? run_map(e, p) : map_on_host(e, p);
}

void merge_survey(survey *all, survey found) {
    if (found.flags & ~__atomic_load_n(&all->flags, __ATOMIC_RELAXED))
        __atomic_fetch_or(&all->flags, found.flags, __ATOMIC_RELAXED);
    i32 seen = __atomic_load_n(&all->exponent, __ATOMIC_RELAXED);
    while (seen < found.exponent &&
           !__atomic_compare_exchange_n(&all->exponent, &seen, found.exponent, true,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
}

int survey_power(survey found, bool wide) {
    if (!(found.flags & (FOUND_NEGATIVE | FOUND_POSITIVE)))
        return 0;
    return (int)most_of(found.exponent, 1) - (wide ? 1023 : 127);
}

cw_status plan_blanks(const cw_array *in, const cw_array *out, cw_value blank, cw_value out_blank,
                      source *from, coding *code) {
    cw_warp_options options = CW_WARP_DEFAULTS;
    options.blank = blank;
    options.out_blank = out_blank;
    TRY(check_types(in, out, &options));
    coding parts[2] = {0};
    *from = (source){0};
    TRY(plan_values(in->type, out->type, &options, from, parts));
    *code = parts[0];
    return CW_OK;
}

bool arrays_need_wide(const cw_array *in, const cw_array *out) {
    return !type_is_narrow(type_of_part(in->type)) || !type_is_narrow(type_of_part(out->type));
}
