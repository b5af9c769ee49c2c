/* The public calls, and the life of a selection. */
#include <inttypes.h>
#include <stdlib.h>

#include "core/array.h"
#include "core/fenv.h"
#include "core/options.h"
#include "core/type.h"
#include "device/memory.h"
#include "ops/select/step.h"

_Static_assert(MOST_AXES == CW_MAX_AXES, "a step holds any shape");

struct cw_selection {
    cw_array array; /* the counts; of tested data, only the shape and the device are used later */
    cw_array copy;  /* of counts that are not at even steps */
    step first;     /* STEP_MARK or STEP_SUM, which filled its BITS and STARTS */
    void *memory;   /* holds those two */
    size_t memory_size;
    i64 count;
};

/* Where a call runs, and how much of it the present step makes up. */
typedef struct call {
    target where;
    progress watcher;
} call;

static cw_status begin_call(const cw_select_options *options, const cw_array *array,
                            const cw_outputs *out, call *c) {
    static const cw_select_options defaults = CW_SELECT_DEFAULTS;
    static const cw_outputs none = CW_NO_OUTPUTS;
    options = options ? options : &defaults;
    out = out ? out : &none;
    TRY(check_size("options", options->size, sizeof *options, "CW_SELECT_DEFAULTS"));
    TRY(check_size("outputs", out->size, sizeof *out, "CW_NO_OUTPUTS"));
    c->watcher = (progress){.report = options->progress, .user = options->progress_user};
    const cw_array *arrays[] = {array,        out->source,      out->values,
                                out->indices, out->coordinates, out->ranks};
    return find_target(options->device, options->threads, options->queue, arrays,
                       sizeof arrays / sizeof(const cw_array *), false, &c->where);
}

static cw_status run_step(const step *job, call *c, double effort) {
    c->watcher.start += c->watcher.share;
    c->watcher.share = effort;
    return (c->where.device ? step_on_gpu : step_on_cpu)(job, &c->where, &c->watcher);
}

/* ---- The first step ---- */

static cw_status plan_first_step(const cw_array *array, int kind, const cw_test *test, call *c,
                                 cw_selection *chosen) {
    step *job = &chosen->first;
    step_settings *s = &job->settings;
    TRY(array_check(kind == STEP_SUM ? "array of counts" : "data", array));
    chosen->array = *array;
    job->kind = kind;
    job->tile = kind == STEP_SUM ? COUNT_TILE : MARK_TILE;
    s->elements = array_count(array, 0);
    s->end_tile = steps_in(s->elements, job->tile);
    s->in_swapped = array->byte_swapped;
    if (kind != STEP_SUM) {
        TRY(plan_criterion(array->type, test, &s->test));
    } else if (type_is_integer(array->type)) {
        u64 greatest;
        integer_limits(array->type, &s->sign_bit, &greatest);
        s->ceiling = TOO_MANY;
    } else {
        return FAIL(CW_ERROR_TYPE, "counts must be integers, not %s", cw_type_name(array->type));
    }
    return input_column(array, 0, &c->where, &job->columns[IN], &chosen->copy);
}

static u64 accumulate_on_host(const column *starts) {
    u64 *sums = (u64 *)((u8 *)starts->data + starts->at.offset), total = 0;
    for (i64 tile = 0; tile < starts->length; tile++) {
        const u64 own = sums[tile];
        sums[tile] = total;
        total = add_counts(total, own);
    }
    return total;
}

/* Fills the starts and, if they are to be `kept`, the marks. The CPU also marks the counts that are
 * not 0, which spares it reading the others again. */
static cw_status run_first_step(cw_selection *chosen, bool kept, call *c, double effort) {
    step *job = &chosen->first;
    cw_device *home = chosen->array.device;
    const i64 tiles = job->settings.end_tile;
    if (!tiles)
        return CW_OK;
    const i64 words =
        kept && (job->kind == STEP_MARK || !c->where.device) ? tiles * job->tile / 64 : 0;
    const i64 length = words + (home ? gpu_starts_length(tiles) : tiles);
    void *memory;
    TRY(borrow_scratch(home, sizeof(u64) * (size_t)length, &memory));
    job->columns[BITS] = (column){words ? memory : NULL, home, {0, 8, 8}, words, 1, 8};
    job->columns[STARTS] = (column){memory, home, {8 * words, 8, 8}, tiles, 1, 8};
    u64 total = 0;
    cw_status status = run_step(job, c, effort);
    if (status == CW_OK && home)
        status = accumulate_on_gpu(&job->columns[STARTS], &c->where, &total);
    else if (status == CW_OK)
        total = accumulate_on_host(&job->columns[STARTS]);
    if (status != CW_OK)
        return return_scratch(home, target_queue(&c->where), memory, status);
    chosen->memory = memory;
    chosen->memory_size = take_scratch(home);
    if (total >= TOO_MANY)
        return FAIL(CW_ERROR_ARGUMENT, total == NEGATIVE
                                           ? "a count is negative"
                                           : "the total of the counts overflows 64-bit integers");
    chosen->count = (i64)total;
    return CW_OK;
}

static void release(cw_selection *chosen) {
    if (chosen->memory)
        give_scratch(chosen->array.device, chosen->memory, chosen->memory_size);
    cw_array_free(&chosen->copy);
}

/* ---- The last step ---- */

static int writing_kind(const cw_selection *chosen) {
    return chosen->first.kind == STEP_SUM ? STEP_WRITE_COPIES : STEP_WRITE_MARKS;
}

static cw_status check_room(i64 room, i64 count) {
    if (room >= count)
        return CW_OK;
    return FAIL(CW_ERROR_ARGUMENT,
                "an output has room for %" PRId64 " results, but there are %" PRId64, room, count);
}

/* `job` has its outputs already. */
static cw_status run_last_step(const cw_selection *chosen, step *job, i64 room, call *c,
                               double effort) {
    step_settings *s = &job->settings;
    memcpy(job->columns, chosen->first.columns, SOURCE * sizeof *job->columns);
    job->kind = writing_kind(chosen);
    if (job->kind == STEP_WRITE_MARKS)
        job->columns[IN] = (column){0};
    else if (c->where.device)
        job->columns[BITS] = (column){0};
    s->total = s->end_slot = s->complement ? s->elements - chosen->count : chosen->count;
    s->share_slots = s->total < 256 * LARGEST_SHARE ? LARGEST_SHARE / 8 : LARGEST_SHARE;
    TRY(check_room(room, s->total));
    return s->total && room != INT64_MAX ? run_step(job, c, effort) : CW_OK;
}

/* One pass is the faster, but it cannot be cut into pieces, nor share out long records. */
static bool suits_one_pass(const step *job, const target *where) {
    for (int i = 0; i < TRACKS; i++)
        if (job->columns[i].data && job->columns[i].device != where->device)
            return false;
    return where->device && job->settings.elements &&
           job->settings.parts <= job->settings.slice_parts;
}

static cw_status select_and_write(cw_selection *chosen, const cw_outputs *outputs, call *c,
                                  stand_ins *copies, int64_t *count) {
    step job = chosen->first;
    i64 room = INT64_MAX;
    job.kind = job.kind == STEP_SUM ? STEP_WRITE_COPIES : STEP_ONE_PASS;
    if (outputs)
        TRY(plan_outputs(&chosen->array, outputs, &c->where, &job, &room, copies));
    if (job.kind == STEP_ONE_PASS && outputs && suits_one_pass(&job, &c->where)) {
        job.settings.end_slot = room;
        TRY(one_pass_on_gpu(&job, &c->where, count));
        return check_room(room, *count);
    }
    TRY(run_first_step(chosen, outputs, c, outputs ? 0.5 : 1));
    *count = chosen->count;
    return run_last_step(chosen, &job, room, c, 0.5);
}

/* ---- Calls ---- */

NOT_INLINED static cw_status at_once(const cw_array *array, int kind, const cw_test *test,
                                     const cw_outputs *outputs, int64_t *count,
                                     const cw_select_options *options) {
    call c;
    cw_selection chosen = {0};
    stand_ins copies = {0};
    int64_t unwanted = 0;
    count = count ? count : &unwanted;
    TRY(begin_call(options, array, outputs, &c));
    cw_status status = plan_first_step(array, kind, test, &c, &chosen);
    if (status == CW_OK)
        status = select_and_write(&chosen, outputs, &c, &copies, count);
    status = finish_outputs(outputs, &copies, status == CW_OK ? *count : 0, status);
    release(&chosen);
    return finish_on_target(&c.where, status);
}

cw_status cw_where(const cw_array *data, const cw_test *test, const cw_outputs *outputs,
                   int64_t *count, const cw_select_options *options) {
    return WITH_DEFAULT_FENV(at_once(data, STEP_MARK, test, outputs, count, options));
}

cw_status cw_compact(const cw_array *data, const cw_test *test, const cw_array *values,
                     int64_t *count, const cw_select_options *options) {
    const cw_outputs outputs = {sizeof outputs, .source = data, .values = values};
    return cw_where(data, test, &outputs, count, options);
}

cw_status cw_expand(const cw_array *counts, const cw_outputs *outputs, int64_t *count,
                    const cw_select_options *options) {
    return WITH_DEFAULT_FENV(at_once(counts, STEP_SUM, NULL, outputs, count, options));
}

static cw_status write_sums(cw_selection *chosen, const cw_array *sums, bool inclusive, call *c,
                            cw_array *copy) {
    column out;
    TRY(array_check("output", sums));
    if (sums->type != CW_INT64 || sums->byte_swapped)
        return FAIL(CW_ERROR_TYPE, "the sums must be int64 in this machine's byte order");
    if (array_count(sums, 0) != chosen->first.settings.elements)
        return FAIL(CW_ERROR_ARGUMENT, "the output needs %" PRId64 " elements, as the counts have",
                    chosen->first.settings.elements);
    TRY(array_check_apart("counts", &chosen->array, sums));
    TRY(output_column(sums, 0, &out, copy));
    TRY(run_first_step(chosen, false, c, 0.4));
    step job = chosen->first;
    job.kind = STEP_SCAN;
    job.columns[INDICES] = out;
    job.settings.inclusive = inclusive;
    TRY(out.length ? run_step(&job, c, 0.6) : CW_OK);
    return copy->data ? cw_array_copy(copy, sums) : CW_OK;
}

NOT_INLINED static cw_status scan(const cw_array *counts, const cw_array *sums, bool inclusive,
                                  int64_t *total, const cw_select_options *options) {
    call c;
    cw_selection chosen = {0};
    cw_array copy = {0};
    TRY(begin_call(options, counts, &(cw_outputs){sizeof(cw_outputs), .indices = sums}, &c));
    cw_status status = plan_first_step(counts, STEP_SUM, NULL, &c, &chosen);
    if (status == CW_OK)
        status = write_sums(&chosen, sums, inclusive, &c, &copy);
    cw_array_free(&copy);
    if (status == CW_OK && total)
        *total = chosen.count;
    release(&chosen);
    return finish_on_target(&c.where, status);
}

cw_status cw_scan(const cw_array *counts, const cw_array *sums, bool inclusive, int64_t *total,
                  const cw_select_options *options) {
    return WITH_DEFAULT_FENV(scan(counts, sums, inclusive, total, options));
}

NOT_INLINED static cw_status make_selection(const cw_array *array, int kind, const cw_test *test,
                                            cw_selection **selection,
                                            const cw_select_options *options) {
    call c;
    if (!selection)
        return FAIL(CW_ERROR_ARGUMENT, "the place for the selection is NULL");
    *selection = NULL;
    TRY(begin_call(options, array, NULL, &c));
    cw_selection *chosen = calloc(1, sizeof *chosen);
    if (!chosen)
        return FAIL(CW_ERROR_MEMORY, "no memory left for a selection");
    cw_status status = plan_first_step(array, kind, test, &c, chosen);
    if (status == CW_OK)
        status = run_first_step(chosen, true, &c, 1);
    if (kind == STEP_MARK)
        cw_array_free(&chosen->copy);
    if (status == CW_OK)
        *selection = chosen;
    else
        cw_selection_free(chosen);
    return finish_on_target(&c.where, status);
}

cw_status cw_select(const cw_array *data, const cw_test *test, cw_selection **selection,
                    const cw_select_options *options) {
    return WITH_DEFAULT_FENV(make_selection(data, STEP_MARK, test, selection, options));
}

cw_status cw_select_copies(const cw_array *counts, cw_selection **selection,
                           const cw_select_options *options) {
    return WITH_DEFAULT_FENV(make_selection(counts, STEP_SUM, NULL, selection, options));
}

int64_t cw_selection_count(const cw_selection *selection) {
    return selection ? selection->count : 0;
}

NOT_INLINED static cw_status write_selection(const cw_selection *chosen, bool complement,
                                             const cw_outputs *outputs,
                                             const cw_select_options *options) {
    if (!chosen || !outputs)
        return FAIL(CW_ERROR_ARGUMENT, "the %s NULL", chosen ? "outputs are" : "selection is");
    if (complement && chosen->first.kind == STEP_SUM)
        return FAIL(CW_ERROR_ARGUMENT, "an expansion has no complement");
    call c;
    TRY(begin_call(options, &chosen->array, outputs, &c));
    step job = chosen->first;
    stand_ins copies = {0};
    i64 room;
    job.kind = writing_kind(chosen);
    job.settings.complement = complement;
    cw_status status = plan_outputs(&chosen->array, outputs, &c.where, &job, &room, &copies);
    if (status == CW_OK)
        status = run_last_step(chosen, &job, room, &c, 1);
    status = finish_outputs(outputs, &copies, job.settings.total, status);
    return finish_on_target(&c.where, status);
}

cw_status cw_selection_write(const cw_selection *selection, bool complement,
                             const cw_outputs *outputs, const cw_select_options *options) {
    return WITH_DEFAULT_FENV(write_selection(selection, complement, outputs, options));
}

void cw_selection_free(cw_selection *selection) {
    if (selection)
        release(selection);
    free(selection);
}
