/* One walk over a selection's tiles, as the back ends take it. */
#ifndef CW_OPS_SELECT_STEP_H
#define CW_OPS_SELECT_STEP_H

#include <cubewarp/select.h>

#include "core/numbers.h"
#include "core/pool.h"
#include "device/choice.h"
#include "ops/select/layout.h"

/* Elements at even steps, each made of parts at even steps. Absent if `data` is NULL. */
typedef struct column {
    void *data;
    cw_device *device;
    track at;
    i64 length, parts;
    int size; /* of a part: 1, 2, 4 or 8 bytes */
} column;

typedef struct step {
    int kind;
    i64 tile;    /* elements in one */
    bool staged; /* STEP_ONE_PASS takes the values from its copy of the tile */
    column columns[TRACKS];
    step_settings settings; /* the back end fills in the tracks */
} step;

static inline i64 step_shares(const step *job) {
    const step_settings *s = &job->settings;
    const i64 extra =
        job->kind == STEP_WRITE_COPIES ? steps_in(s->end_slot - s->first_slot, s->share_slots) : 0;
    return s->end_tile - s->first_tile + extra;
}

static inline i64 step_slices(const step *job) {
    return job->columns[VALUES].data ? steps_in(job->settings.parts, job->settings.slice_parts) : 1;
}

/* The bits that decide the alignment of every part. */
u64 column_address_bits(const column *line);

/* ---- criterion.c ---- */

cw_status plan_criterion(cw_type type, const cw_test *test, criterion *planned);

/* ---- columns.c ---- */

/* The column of an input whose first `record_axes` make up a record. Where its numbers are not at
 * even steps they are copied to `copy`, which starts cleared and goes to cw_array_free. */
cw_status input_column(const cw_array *array, int record_axes, const target *where, column *line,
                       cw_array *copy);

/* The same for an output: whatever is written to a `copy` must be copied to the array. */
cw_status output_column(const cw_array *array, int record_axes, column *line, cw_array *copy);

/* Such copies of the source and the values. Start from all zeros. */
typedef struct stand_ins {
    cw_array source, values;
} stand_ins;

/* Checks the outputs against the shape that was tested, and gives the step their columns. `room`
 * receives the length of the shortest. */
cw_status plan_outputs(const cw_array *tested, const cw_outputs *outputs, const target *where,
                       step *job, i64 *room, stand_ins *copies);

/* Delivers `count` values if `status` is CW_OK, and frees the copies. Returns the first failure. */
cw_status finish_outputs(const cw_outputs *outputs, stand_ins *copies, i64 count, cw_status status);

/* ---- cpu.c and gpu.c ---- */

cw_status step_on_cpu(const step *job, const target *where, progress *watcher);
cw_status step_on_gpu(const step *job, const target *where, progress *watcher);

/* The 64-bit numbers that `accumulate_on_gpu` needs from the first of `tiles` starts on. */
i64 gpu_starts_length(i64 tiles);

/* Turns each tile's sum into its start. Call it with the device's scratch borrowed. */
cw_status accumulate_on_gpu(const column *starts, const target *where, u64 *total);

/* Runs STEP_ONE_PASS, whose arrays must all be on the device. */
cw_status one_pass_on_gpu(step *job, const target *where, i64 *total);

#endif
