/* The GPU back end: cuts a step into pieces that one launch can do and the device can hold. */
#include <stdio.h>
#include <stdlib.h>

#include "gpu/gpu.h"
#include "ops/copy/visit.h"
#include "ops/select/step.h"

extern const char select_kernel_text[];

enum {
    PIECE_LIMIT = 64 << 20, /* bytes of host arrays, on each side of a step */
    GROUP_BYTES = 8 << 10,  /* the kernel's own shared memory, rounded up */
    SMALL_TILE = 8 * GROUP_THREADS,
    MOST_TILES = MAX_GROUPS / 2 /* the other groups take the shares of long runs */
};
_Static_assert((int)TRACKS <= KERNEL_BUFFERS && (int)TRACKS <= MAX_VISITS, "each is a buffer");
_Static_assert(MARK_TILE == 64 * GROUP_THREADS, "each thread has one word of marks");

static bool is_packed(const column *line) {
    return line->at.stride == line->size * line->parts;
}

/* Whether one pass can keep each tile that it tests, to take the values from. */
static bool can_stage(const step *job) {
    const column *in = &job->columns[IN], *from = &job->columns[SOURCE];
    return from->data == in->data && job->columns[VALUES].data &&
           from->at.offset == in->at.offset && from->at.stride == in->at.stride &&
           from->parts == 1 && from->size == in->size * in->parts &&
           is_packed(&job->columns[VALUES]) && !job->settings.in_swapped &&
           !job->settings.swap_values;
}

/* Every column is on the device. */
static cw_status launch_step(const step *job, const target *where) {
    cw_device *device = where->device;
    const column *in = &job->columns[IN], *values = &job->columns[VALUES];
    const bool staged = job->staged;
    step_settings settings = job->settings;
    launch how = {.buffer_count = TRACKS,
                  .parameters = &settings,
                  .parameters_size = sizeof settings,
                  .shared_bytes = staged ? (size_t)(job->tile * values->size) : 0,
                  .groups = {(size_t)step_shares(job), (size_t)step_slices(job), 1}};
    for (int i = 0; i < TRACKS; i++) {
        how.buffers[i] = job->columns[i].data;
        settings.at[i] = job->columns[i].at;
    }
    settings.in_quads = in->data && is_packed(in) && !settings.in_swapped &&
                        column_address_bits(in) % (4 * (u64)in->size) == 0;
    char defines[256];
    snprintf(defines, sizeof defines,
             "#define STEP %d\n#define THREADS %d\n#define NUMBER u%d\n#define PARTS %d\n"
             "#define UNIT u%d\n#define WORD u%d\n#define STAGED %d\n",
             job->kind, GROUP_THREADS, in->data ? 8 * in->size : 32, in->data ? (int)in->parts : 1,
             values->data ? 8 * values->size : 32, (int)job->tile / GROUP_THREADS, staged);
    gpu_kernel *kernel;
    TRY(gpu_find_kernel(device, select_kernel_text, defines, &kernel));
    return device->driver->launch(device, target_queue(where), kernel, &how);
}

static cw_status read_number(const target *where, const column *line, i64 index, u64 *number) {
    const i64 offset = line->at.offset + index * line->at.stride;
    cw_device *device = line->device;
    if (!device) {
        memcpy(number, (const u8 *)line->data + offset, sizeof *number);
        return CW_OK;
    }
    TRY(device->driver->copy(device, target_queue(where), false, line->data, offset, number,
                             sizeof *number));
    return wait_on_target(where);
}

/* ---- Totals ---- */

/* Where a kernel should put its total: straight into the host's memory if it can reach that, which
 * spares a transfer, else after the last element of `spare`. */
static cw_status plan_report(cw_device *device, const column *spare, column *report) {
    *report = *spare;
    report->at.offset += spare->length * spare->at.stride;
    if (!device->driver->buffers_are_addresses)
        return CW_OK;
    if (!device->book.total.host)
        TRY(device->driver->alloc_pinned(device, sizeof(u64), &device->book.total));
    *report = (column){.data = device->book.total.host};
    return CW_OK;
}

static cw_status await_report(const target *where, const column *report, u64 *total) {
    if (!report->device)
        TRY(wait_on_target(where));
    return read_number(where, report, 0, total);
}

i64 gpu_starts_length(i64 tiles) {
    return tiles + (tiles > COUNT_TILE ? gpu_starts_length(steps_in(tiles, COUNT_TILE)) : 1);
}

static cw_status cut_step(const step *job, const target *where, progress *watcher);

/* The sums are themselves counts, which are scanned in place. Each level lies after the last. */
static cw_status scan_level(const column *sums, const target *where, column *report) {
    step job = {.kind = STEP_SUM,
                .tile = COUNT_TILE,
                .columns = {[IN] = *sums},
                .settings = {.elements = sums->length,
                             .end_tile = steps_in(sums->length, COUNT_TILE),
                             .ceiling = NEGATIVE}};
    if (job.settings.end_tile > 1) {
        column *next = &job.columns[STARTS];
        *next = *sums;
        next->at.offset += sums->length * sums->at.stride;
        next->length = job.settings.end_tile;
        TRY(cut_step(&job, where, NULL));
        TRY(scan_level(next, where, report));
    } else {
        TRY(plan_report(where->device, sums, report));
        job.columns[REPORT] = *report;
    }
    job.kind = STEP_SCAN;
    job.columns[INDICES] = *sums;
    return job.settings.end_tile > 1 ? cut_step(&job, where, NULL) : launch_step(&job, where);
}

cw_status accumulate_on_gpu(const column *starts, const target *where, u64 *total) {
    column report;
    TRY(scan_level(starts, where, &report));
    return await_report(where, &report, total);
}

/* ---- Pieces ---- */

typedef struct cutting {
    const step *job;
    const target *where;
    i64 tiles, slots, parts; /* the most in one piece */
} cutting;

/* Replaces a host column by a copy of elements `first` to `end`, which keep their numbers. */
static cw_status bring(visits *all, column *line, i64 first, i64 end, int needs) {
    static const cw_type types[] = {
        [1] = CW_UINT8, [2] = CW_UINT16, [4] = CW_UINT32, [8] = CW_UINT64};
    if (!line->data || line->device)
        return CW_OK;
    cw_array part = {.data = line->data,
                     .offset = line->at.offset + first * line->at.stride,
                     .type = types[line->size],
                     .axes = 2,
                     .shape = {line->parts, lesser(end, line->length) - first},
                     .stride = {line->at.part_stride, line->at.stride}};
    TRY(visit(all, &part, part.type, needs, &part));
    line->data = part.data;
    line->device = part.device;
    line->at = (track){part.offset - first * part.stride[1], part.stride[1], part.stride[0]};
    return CW_OK;
}

static cw_status bring_and_launch(step *piece, visits *all) {
    const step_settings *s = &piece->settings;
    const i64 first = s->first_tile * piece->tile, end = s->end_tile * piece->tile;
    const int tables = piece->kind == STEP_MARK || piece->kind == STEP_SUM ? WRITES : READS;
    const bool scans = piece->kind == STEP_SCAN;
    column *columns = piece->columns;
    TRY(bring(all, &columns[IN], first, end, READS | (columns[IN].parts > 1 ? PACKED : 0)));
    TRY(bring(all, &columns[BITS], first / 64, end / 64, tables));
    TRY(bring(all, &columns[STARTS], s->first_tile, s->end_tile, tables));
    TRY(bring(all, &columns[SOURCE], first, end, READS));
    for (int i = VALUES; i < TRACKS; i++)
        TRY(bring(all, &columns[i], scans ? first : s->first_slot, scans ? end : s->end_slot,
                  WRITES));
    return launch_step(piece, all->where);
}

/* Does some slots of some tiles, a few parts of their records at a time. */
static cw_status run_slots(const cutting *cut, const step *tiles, i64 first_slot) {
    i64 skipped = 0;
    do {
        step piece = *tiles;
        step_settings *s = &piece.settings;
        s->first_slot = first_slot;
        s->end_slot = lesser(s->end_slot, first_slot + cut->slots);
        s->parts = lesser(cut->parts, s->parts - skipped);
        for (int i = SOURCE; i <= VALUES; i++) {
            piece.columns[i].at.offset += skipped * piece.columns[i].at.part_stride;
            piece.columns[i].parts = s->parts;
        }
        for (int i = INDICES; skipped && i < TRACKS; i++)
            piece.columns[i].data = NULL;
        visits all;
        all.where = cut->where;
        all.count = 0;
        TRY(end_visits(&all, bring_and_launch(&piece, &all)));
    } while ((skipped += cut->parts) < tiles->settings.parts);
    return CW_OK;
}

static cw_status find_start(const cutting *cut, i64 tile, i64 *start) {
    const step_settings *s = &cut->job->settings;
    *start = tile ? s->total : 0;
    if (!tile || tile == s->end_tile || !s->total)
        return CW_OK;
    TRY(read_number(cut->where, &cut->job->columns[STARTS], tile, (u64 *)start));
    *start = s->complement ? tile * MARK_TILE - *start : *start;
    return CW_OK;
}

static cw_status run_pieces(tasks *list, int worker, void *context) {
    const cutting *cut = context;
    for (i64 task; next_task(list, worker, &task);) {
        step tiles = *cut->job;
        step_settings *s = &tiles.settings;
        s->first_tile = task * cut->tiles;
        s->end_tile = lesser(s->end_tile, s->first_tile + cut->tiles);
        TRY(find_start(cut, s->first_tile, &s->first_slot));
        TRY(find_start(cut, s->end_tile, &s->end_slot));
        if (!s->total) /* a step with no slots */
            TRY(run_slots(cut, &tiles, 0));
        for (i64 first = s->first_slot; first < s->end_slot; first += cut->slots)
            TRY(run_slots(cut, &tiles, first));
    }
    return CW_OK;
}

/* Of one element, in those of some columns that are on the host. */
static i64 host_bytes(const step *job, int first, int end, i64 record_parts) {
    i64 bytes = 0;
    for (int i = first; i < end; i++) {
        const column *line = &job->columns[i];
        if (line->data && !line->device && i != BITS && i != STARTS)
            bytes += line->size * (i == SOURCE || i == VALUES ? record_parts : line->parts);
    }
    return bytes;
}

static cw_status cut_step(const step *job, const target *where, progress *watcher) {
    const step_settings *s = &job->settings;
    const i64 limit = lesser(PIECE_LIMIT, (i64)(where->device->info.memory / 8));
    cutting cut = {job, where, MOST_TILES, (i64)MOST_TILES * LARGEST_SHARE, greater(s->parts, 1)};
    const i64 part_bytes = host_bytes(job, SOURCE, VALUES + 1, 1) * lesser(job->tile, s->elements);
    if (part_bytes)
        cut.parts = lesser(cut.parts, greater(limit / part_bytes, 1));
    const bool copies = job->kind == STEP_WRITE_COPIES;
    const i64 in = host_bytes(job, IN, copies ? VALUES : TRACKS, cut.parts);
    const i64 out = host_bytes(job, VALUES, TRACKS, cut.parts);
    if (in || !job->columns[STARTS].device)
        cut.tiles = lesser(cut.tiles, greater(limit / (greater(in, 1) * job->tile), 1));
    if (out && copies)
        cut.slots = lesser(cut.slots, greater(limit / out, 1));
    return run_tasks(steps_in(s->end_tile, cut.tiles), 1, watcher, run_pieces, &cut);
}

cw_status step_on_gpu(const step *job, const target *where, progress *watcher) {
    const cw_status status = cut_step(job, where, watcher);
    if (job->kind == STEP_MARK || job->kind == STEP_SUM) /* the total is waited for */
        return status;
    const cw_status waited = wait_on_target(where);
    return status == CW_OK ? waited : status;
}

/* ---- One pass ---- */

enum {
    STATES = MAX_GROUPS + 1,
    ROW_BYTES = STATES * sizeof(i32),
    LEDGER_BYTES = 2 * ROW_BYTES + 8
};

/* The ledger holds two rows of tiles' states, and then a total. */
static cw_status clear_ledger(const target *where, ledger *book) {
    cw_device *device = where->device;
    if (!book->buffer) {
        void *buffer;
        TRY(device->driver->alloc(device, LEDGER_BYTES, &buffer));
        book->buffer = buffer;
        device->held_bytes += LEDGER_BYTES;
    }
    void *zeros = calloc(1, LEDGER_BYTES);
    if (!zeros)
        return FAIL(CW_ERROR_MEMORY, "no memory left");
    const cw_status status = device->driver->copy(device, target_queue(where), true, book->buffer,
                                                  0, zeros, LEDGER_BYTES);
    const cw_status waited = wait_on_target(where);
    free(zeros);
    return status == CW_OK ? waited : status;
}

/* Staging makes tiles smaller, which does not pay where few are kept. Short outputs tell that, as
 * do the `done` elements before this launch. */
static void choose_tiles(step *job, const cw_device *device, i64 done, i64 kept) {
    enum { GROUPS_PER_UNIT = 8, SHORT = 64, SPARSE = 256 };
    const step_settings *s = &job->settings;
    /* Where all run at once, smaller ones end sooner. */
    const bool few = s->elements <= (i64)SMALL_TILE * GROUPS_PER_UNIT * device->info.units;
    const bool sparse = s->end_slot < s->elements / SHORT || kept < done / SPARSE;
    job->tile = few ? SMALL_TILE : MARK_TILE;
    job->staged = can_stage(job) && (few || !sparse);
    while (job->staged && job->tile > SMALL_TILE &&
           (size_t)(job->tile * job->columns[VALUES].size + GROUP_BYTES) > device->shared_bytes)
        job->tile /= 2;
}

/* The elements of the next launch. A long job that stages does a part first, to see the data. */
static i64 launch_length(const step *job, const cw_device *device, i64 done) {
    enum { LONG_PER_UNIT = 1 << 20, PROBED_PART = 16 };
    const i64 left = job->settings.elements - done;
    const bool probes = !done && job->staged && job->tile < MARK_TILE &&
                        left >= (i64)LONG_PER_UNIT * device->info.units;
    const i64 most = lesser(job->tile * MAX_GROUPS, probes ? left / PROBED_PART : left);
    return most < left ? most / MARK_TILE * MARK_TILE : left;
}

static cw_status run_passes(step *job, const target *where, i64 *total) {
    step_settings *s = &job->settings;
    ledger *book = &where->device->book;
    if (!book->used)
        TRY(clear_ledger(where, book));
    const column rows = {book->buffer, where->device, {0, ROW_BYTES, 0}, .length = 2};
    TRY(plan_report(where->device, &rows, &job->columns[REPORT]));
    *total = 0;
    for (i64 done = 0; done < s->elements; done = s->end_tile * job->tile) {
        choose_tiles(job, where->device, done, *total);
        s->first_tile = done / job->tile;
        s->end_tile = steps_in(done + launch_length(job, where->device, done), job->tile);
        s->first_slot = *total;
        s->stale_states = book->used;
        book->used = s->end_tile - s->first_tile;
        book->row = !book->row;
        job->columns[STARTS] = rows;
        job->columns[STARTS].at =
            (track){book->row ? ROW_BYTES : 0, sizeof(i32), book->row ? -ROW_BYTES : ROW_BYTES};
        TRY(launch_step(job, where));
        TRY(await_report(where, &job->columns[REPORT], (u64 *)total));
    }
    return CW_OK;
}

cw_status one_pass_on_gpu(step *job, const target *where, i64 *total) {
    cw_device *device = where->device;
    pthread_mutex_lock(&device->scratch_lock);
    const cw_status status = run_passes(job, where, total);
    if (status != CW_OK)
        device->book.used = 0;
    pthread_mutex_unlock(&device->scratch_lock);
    return status;
}
