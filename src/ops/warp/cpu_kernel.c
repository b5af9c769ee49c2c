/* The CPU's walk over memory. Compiled once for each instruction set and precision.
 *
 * A block is cut into tiles. A tile's footprint is decoded onto the stage, edges and all, so that
 * the inner loops need no bounds checks and know no types. Meanwhile the next one is prefetched. */
#include "cpu/prefetch.h"
#include "ops/warp/cpu_tile.h"

enum {
    STAGE_REALS = STAGE_BYTES / 2 / sizeof(real), /* more would leave the cache */
    MAX_STAGE_ROWS = 1024,
    TILE_WIDTH = 512 / sizeof(real),
    TILE_HEIGHT = 64,
    BATCH_BYTES = 2048, /* of output: few enough to drain behind the next batch's arithmetic */
    CACHE_WAYS = 12
};

/* The spans of the footprint of any tile of one size. */
typedef struct stencil {
    i64 size[3];
    span spans[MAX_STAGE_ROWS];
} stencil;

/* Input that is yet to be prefetched. */
typedef struct lookahead {
    const u8 *corner;
    i64 row, end_row, first_column, end_column; /* within the footprint */
} lookahead;

typedef enum way { ANY_MAP, ALIGNED, TWO_PASSES } way;

typedef struct walk {
    tile t;
    way by;
    aligned_columns aligned;
    writer out;
    u8 *output; /* the job's first pixel */
    bool stream, prefers_stage, prefetches;
    bool keeps_bits; /* decoding and encoding would change nothing */
    real *stage;
    i64 size[3]; /* of a whole tile */
    stencil whole, partial;
    lookahead ahead;
    /* The column terms of the block. */
    fixed term[3][MAX_WIDTH];
    word fraction[3][MAX_WIDTH], whole_part[3][MAX_WIDTH];
} walk;

/* ---- Columns ---- */

static void plan_block_columns(walk *w, const rect *block) {
    const u64 grain = w->t.job->grain;
    for (int axis = 0; axis < job_axes(w->t.job); axis++) {
        const axis_map *map = &w->t.map->axis[axis];
        const fixed step = map->per_column;
        fixed exact = column_term(map, block->first[0]);
        for (i64 i = 0, width = rect_length(block, 0); i < width; i++) {
            fixed term = w->term[axis][i] = fixed_round(exact, grain);
            w->fraction[axis][i] = top_of(term.fraction);
            w->whole_part[axis][i] = (word)term.whole;
            exact = fixed_add(exact, step);
        }
    }
}

/* Offsets wrap freely: only their sums with a row's are addresses. */
static void plan_tile_columns(walk *w, i64 first) {
    tile *t = &w->t;
    const word pitch[3] = {1, (word)t->pitch, (word)t->plane_pitch};
    const int axes = t->job->kind.by.volume ? 3 : 2;
    int i = 0;
    for (; i + LANES <= t->width; i += LANES) {
        vword offset = v_word(0);
        for (int axis = 0; axis < axes; axis++) {
            v_store_words(t->fraction[axis] + i, v_load_words(w->fraction[axis] + first + i));
            offset += v_load_words(w->whole_part[axis] + first + i) * pitch[axis];
        }
        v_store_words(t->offset + i, offset);
    }
    for (; i < whole_lanes(t->width); i++) {
        i64 column = first + least_of(i, t->width - 1);
        t->offset[i] = 0;
        for (int axis = 0; axis < axes; axis++) {
            t->fraction[axis][i] = w->fraction[axis][column];
            t->offset[i] += w->whole_part[axis][column] * pitch[axis];
        }
    }
}

/* ---- Input ---- */

/* For footprints that fit the stage. A volume's are not trimmed. */
static const span *spans_for(walk *w, const rect *area) {
    const i64 size[3] = {rect_length(area, 0), rect_length(area, 1), rect_length(area, 2)};
    stencil *cut = memcmp(size, w->size, sizeof size) ? &w->partial : &w->whole;
    if (!memcmp(size, cut->size, sizeof size))
        return cut->spans;
    const axis_map *axis = w->t.map->axis;
    const outline shape = w->t.job->kind.by.volume ? outline_of(w->t.map, 1, 1)
                                                   : outline_of(w->t.map, size[0], size[1]);
    const i64 columns = (i64)fmin(footprint_length(&axis[0], size), STAGE_REALS);
    const i64 rows = (i64)fmin(footprint_length(&axis[1], size), MAX_STAGE_ROWS);
    for (i64 row = 0, ends[2]; row < rows; row++) {
        outline_span(&shape, row, columns, ends);
        cut->spans[row] = (span){(i32)ends[0], (i32)ends[1]};
    }
    memcpy(cut->size, size, sizeof size);
    return cut->spans;
}

/* The taps that the inner loops load, also those past the last that they use. */
static coverage loaded_taps(const tile *t, const rect *area, rect *taps) {
    coverage cover = footprint(t->job, t->map, area, taps);
    taps->end[0] += TAP_SLACK;
    return cover;
}

static bool is_plain(const source *from, const rect *taps) {
    for (int axis = 0; axis < 3; axis++)
        if (taps->first[axis] < from->start[axis] || taps->end[axis] > source_plain_end(from, axis))
            return false;
    return true;
}

/* Where there are bounds, a nearest pixel that is not in the image gives the fill value. */
static rect within_image(const source *from, rect taps) {
    for (int axis = 0; axis < 3; axis++) {
        taps.first[axis] = most_of(taps.first[axis], 0);
        taps.end[axis] = least_of(taps.end[axis], from->size[axis]);
    }
    return taps;
}

static const u8 *address_of(const reader *in, i64 x, i64 y) {
    return in->data + (x - in->from.start[0]) * in->from.stride[0] +
           (y - in->from.start[1]) * in->from.stride[1];
}

/* An odd number of cache lines keeps rows from competing for cache sets. */
static i64 stage_pitch(i64 columns) {
    const i64 line = CACHE_LINE / sizeof(real);
    return (steps_in(columns, line) | 1) * line;
}

static bool fits_stage(i64 columns, i64 rows, i64 depth) {
    return rows <= MAX_STAGE_ROWS && columns < STAGE_REALS && depth < STAGE_REALS &&
           stage_pitch(columns) * rows * depth <= STAGE_REALS;
}

static void fill_stage(walk *w, const rect *area, const rect *taps) {
    tile *t = &w->t;
    const i64 columns = rect_length(taps, 0), rows = rect_length(taps, 1);
    t->base = w->stage;
    t->pitch = stage_pitch(columns);
    t->plane_pitch = t->pitch * rows;
    reader plane = t->in;
    for (i64 k = 0; k < rect_length(taps, 2); k++) {
        plane.data =
            t->in.data + source_index(&plane.from, 2, taps->first[2] + k) * plane.from.stride[2];
        read_rows(&plane, taps->first[0], taps->first[1], columns, rows, spans_for(w, area),
                  w->stage + k * t->plane_pitch, t->pitch);
    }
}

static bool can_read_in_place(const walk *w, const rect *taps) {
    const reader *in = &w->t.in;
    if (!w->keeps_bits && !holds_reals(in))
        return false;
    const rect read = w->keeps_bits && w->t.job->bounded ? within_image(&in->from, *taps) : *taps;
    double bytes = 0; /* from the first row to the last */
    for (int axis = 1; axis < 3; axis++)
        bytes += (double)(rect_length(taps, axis) - 1) * (double)in->from.stride[axis];
    return is_plain(&in->from, &read) &&
           (double)rect_length(taps, 0) + bytes / format_size(in->format) < INT32_MAX;
}

static void point_at_taps(walk *w, const rect *taps) {
    tile *t = &w->t;
    const source *from = &t->in.from;
    i64 offset = 0;
    for (int axis = 0; axis < 3; axis++)
        offset += (taps->first[axis] - from->start[axis]) * from->stride[axis];
    t->pitch = from->stride[1] / format_size(t->in.format);
    t->plane_pitch = from->stride[2] / format_size(t->in.format);
    if (w->keeps_bits)
        t->stored = (uintptr_t)t->in.data + (u64)offset;
    else
        t->base = (const real *)(t->in.data + offset);
}

/* Makes a tile's taps reachable: where they lie, on the stage, or else one by one. */
static void reach_taps(walk *w, const rect *area, const rect *taps) {
    tile *t = &w->t;
    const source *from = &t->in.from;
    const i64 columns = rect_length(taps, 0), rows = rect_length(taps, 1),
              depth = rect_length(taps, 2);
    memcpy(t->corner, taps->first, sizeof t->corner);
    t->pitch = from->stride[1] / (i64)sizeof(real);
    t->plane_pitch = from->stride[2] / (i64)sizeof(real);
    t->stored = 0;
    if (w->by == ALIGNED) {
        t->base = NULL;
        if (!aligns_in_place(&t->in, taps))
            fill_stage(w, area, taps);
        return;
    }
    double reads = 1;
    for (int axis = 0; axis < job_axes(t->job); axis++)
        reads *= 2 * (double)t->map->axis[axis].reach * (double)rect_length(area, axis);
    bool can_stage =
        fits_stage(columns, rows, depth) && (double)(columns * rows * depth) <= 16 * reads;
    t->base = NULL;
    if (!(can_stage && w->prefers_stage) && can_read_in_place(w, taps))
        point_at_taps(w, taps);
    else if (can_stage)
        fill_stage(w, area, taps);
}

static void plan_lookahead(walk *w, i64 x, i64 y) {
    const warp_job *job = w->t.job;
    const source *from = &w->t.in.from;
    rect next = {{x, y, 0}, {x + w->size[0], y + w->size[1], 1}}, taps;
    w->ahead = (lookahead){0};
    if (!w->prefetches || x >= job->area.end[0] || y >= job->area.end[1] ||
        loaded_taps(&w->t, &next, &taps) == ALL_FILL ||
        !fits_stage(rect_length(&taps, 0), rect_length(&taps, 1), 1))
        return;
    i64 first[2], end[2];
    for (int axis = 0; axis < 2; axis++) {
        first[axis] = most_of(from->start[axis] - taps.first[axis], 0);
        end[axis] = least_of(source_plain_end(from, axis), taps.end[axis]) - taps.first[axis];
        if (first[axis] >= end[axis])
            return;
    }
    spans_for(w, &next);
    w->ahead = (lookahead){address_of(&w->t.in, taps.first[0] + first[0], taps.first[1] + first[1]),
                           first[1], end[1], first[0], end[0]};
}

static void prefetch_rows(walk *w, i64 count) {
    lookahead *ahead = &w->ahead;
    const i64 *stride = w->t.in.from.stride;
    uintptr_t corner = (uintptr_t)ahead->corner - (u64)(ahead->first_column * stride[0]);
    const i64 end_row = least_of(ahead->row + count, ahead->end_row);
    for (i64 row = ahead->row; row < end_row; row++, corner += (u64)stride[1]) {
        const span *wanted = &w->whole.spans[row];
        uintptr_t line = corner + (u64)(most_of(wanted->first, ahead->first_column) * stride[0]);
        uintptr_t end = corner + (u64)(least_of(wanted->end, ahead->end_column) * stride[0]);
        for (line &= -(uintptr_t)CACHE_LINE; line < end; line += CACHE_LINE)
            prefetch_far(line);
    }
    if (end_row < ahead->end_row)
        ahead->corner += (end_row - ahead->row) * stride[1];
    ahead->row = end_row;
}

/* ---- Output ---- */

/* Narrows `kept` to the columns whose position is (or is not) below `limit`. Positions are
 * monotonic along a row, so those columns lie at one end. */
static span narrow_span(span kept, const fixed *term, fixed row, fixed limit, bool below) {
#define KEEPS(i) (fixed_less(fixed_add(term[i], row), limit) == below)
    if (kept.first >= kept.end)
        return kept;
    int low = kept.first, high = kept.end - 1;
    bool keeps_first = KEEPS(low);
    if (keeps_first == KEEPS(high))
        return keeps_first ? kept : (span){0, 0};
    const double from = fixed_value(term[low]), rise = fixed_value(term[high]) - from;
    const double share = (fixed_value(limit) - fixed_value(row) - from) / rise;
    high = share > 0 && share < 1 ? low + 1 + (int)(share * (high - low - 1))
           : share > 0            ? high
                                  : low + 1;
    while (KEEPS(high) == keeps_first)
        high++;
    while (KEEPS(high - 1) != keeps_first)
        high--;
    return keeps_first ? (span){kept.first, high} : (span){high, kept.end};
}

static span unfilled_span(const tile *t, const fixed row[3]) {
    const fill_bounds *bounds = &t->job->bounds;
    span kept = {0, t->width};
    for (int axis = 0; axis < job_axes(t->job); axis++) {
        kept = narrow_span(kept, t->term[axis], row[axis], bounds->low, false);
        kept = narrow_span(kept, t->term[axis], row[axis], bounds->high[axis], true);
    }
    return kept;
}

/* Puts the fill value in a packed row, but for `kept`. */
static void fill_ends(const walk *w, span kept, u8 *packed) {
    const int size = format_size(w->out.format);
    if (kept.first)
        fill_numbers(packed, kept.first, size, w->out.code.fill);
    if (kept.end < w->t.width)
        fill_numbers(packed + kept.end * size, w->t.width - kept.end, size, w->out.code.fill);
}

/* Copies a row but for its missing results within `kept`. */
static void write_valid(const walk *w, span kept, const real *value, const u8 *packed, u8 *to) {
    const int size = format_size(w->out.format);
    for (int i = 0; i < w->t.width; i++)
        if (i < kept.first || i >= kept.end || !isnan(value[i]))
            copy_number(to + i * w->t.job->out.stride[0], packed + i * size, size);
}

/* Rows of values as the output stores them, with the fill value where it is due. `kept` receives
 * the other columns. */
static void pack_rows(const walk *w, coverage cover, const fixed (*row)[3], int rows,
                      const real *value, u8 *to, i64 stride, bool stream, span *kept) {
    for (int j = 0; j < rows; j++)
        kept[j] = cover == SOME_FILL ? unfilled_span(&w->t, row[j]) : (span){0, w->t.width};
    if (w->t.stored)
        pick_rows(&w->t, row, kept, rows, to, stride);
    else
        encode_rows(&w->out, value, w->t.width, rows, to, stride, stream);
    for (int j = 0; cover == SOME_FILL && j < rows; j++)
        fill_ends(w, kept[j], to + j * stride);
}

/* Writes rows of values, at most MAX_BATCH unless all is fill. */
static void write_rows(const walk *w, coverage cover, const fixed (*row)[3], int rows,
                       const real *value, u8 *to) {
    const int width = w->t.width, size = format_size(w->out.format), bytes = width * size;
    const i64 *stride = w->t.job->out.stride;
    const bool only_valid = w->t.job->only_valid && cover != ALL_FILL;
    span kept[MAX_BATCH];
    if (cover != ALL_FILL && !only_valid && stride[0] == size &&
        (!w->stream || (cover == NO_FILL && stride[1] % CACHE_LINE == 0 && !w->t.stored))) {
        pack_rows(w, cover, row, rows, value, to, stride[1], w->stream, kept);
        return;
    }
    _Alignas(CACHE_LINE) u8 buffer[MAX_WIDTH * sizeof(word)];
    if (cover == ALL_FILL)
        fill_numbers(buffer, width, size, w->out.code.fill);
    else
        pack_rows(w, cover, row, rows, value, buffer, bytes, false, kept);
    for (int j = 0; j < rows; j++) {
        const u8 *packed = buffer + (cover == ALL_FILL ? 0 : j * bytes);
        if (only_valid)
            write_valid(w, kept[j], value + j * whole_lanes(width), packed, to + j * stride[1]);
        else if (w->stream)
            stream_bytes(to + j * stride[1], packed, (size_t)bytes);
        else
            copy_strided(to + j * stride[1], stride[0], packed, size, width, size);
    }
}

/* ---- The walk ---- */

static u8 *output_at(const walk *w, i64 x, i64 y, i64 z) {
    const rect *area = &w->t.job->area;
    const i64 *stride = w->t.job->out.stride;
    return w->output + (x - area->first[0]) * stride[0] + (y - area->first[1]) * stride[1] +
           (z - area->first[2]) * stride[2];
}

/* Stores that miss the cache hold up the arithmetic behind them. */
static void prefetch_output(const walk *w, uintptr_t first, int rows) {
    const planes *out = &w->t.job->out;
    if (w->stream || out->stride[0] != out->element_size)
        return;
    for (int j = 0; j < rows; j++, first += (u64)out->stride[1])
        for (int done = 0; done < w->t.width * out->element_size; done += CACHE_LINE)
            prefetch(first + (u64)done);
}

static void run_plane(walk *w, const rect *area, i64 z, coverage cover) {
    const tile *t = &w->t;
    const int height = (int)rect_length(area, 1), axes = job_axes(t->job);
    const int pixels = (int)least_of(BATCH_BYTES / format_size(w->out.format), MAX_WIDTH);
    const int batch = (int)least_of(MAX_BATCH, most_of(pixels / whole_lanes(t->width), 1));
    const i64 prefetch_step = steps_in(w->ahead.end_row - w->ahead.row, steps_in(height, batch));
    const u64 grain = t->job->grain;
    fixed exact[3];
    for (int axis = 0; axis < axes; axis++)
        exact[axis] = row_term(&t->map->axis[axis], area->first[1], z);
    for (int done = 0; done < height; done += batch) {
        const int rows = (int)least_of(batch, height - done);
        fixed row[MAX_BATCH][3];
        _Alignas(CACHE_LINE) real value[MAX_WIDTH];
        for (int axis = 0; axis < axes; axis++) {
            const fixed step = t->map->axis[axis].per_row;
            for (int j = 0; j < rows; j++, exact[axis] = fixed_add(exact[axis], step))
                row[j][axis] = fixed_round(exact[axis], grain);
        }
        prefetch_rows(w, prefetch_step);
        u8 *to = output_at(w, area->first[0], area->first[1] + done, z);
        prefetch_output(w, (uintptr_t)to + (u64)(rows * t->job->out.stride[1]), rows);
        if (!t->stored)
            sample_rows(t, row, rows, value);
        write_rows(w, cover, row, rows, value, to);
    }
}

/* Whether values can be stored in the output as they are. */
static bool takes_reals(const walk *w) {
    const warp_job *job = w->t.job;
    return w->out.format == (CW_WIDE ? FORMAT_F64 : FORMAT_F32) && !w->out.swapped && !w->stream &&
           !job->kind.scaled && !job->only_valid && job->out.stride[0] == sizeof(real) &&
           ((uintptr_t)w->output | (u64)(job->out.stride[1] | job->out.stride[2])) % sizeof(real) ==
               0;
}

/* Rows go straight to the output if it takes them, until some have missing pixels to mend. */
static void run_aligned(walk *w, const rect *area, const rect *taps, coverage cover) {
    tile *t = &w->t;
    const axis_map *down = &t->map->axis[1];
    const i64 *stride = t->job->out.stride;
    const int height = (int)rect_length(area, 1), pitch = whole_lanes(t->width);
    const i64 prefetch_step =
        steps_in(w->ahead.end_row - w->ahead.row, steps_in(height, ALIGNED_ROWS));
    const fixed x = fixed_round(t->map->axis[0].origin, t->job->grain);
    fixed y = row_term(down, area->first[1], area->first[2]);
    bool is_direct = takes_reals(w);
    for (int done = 0; done < height; done += ALIGNED_ROWS) {
        const int rows = (int)least_of(ALIGNED_ROWS, height - done);
        fixed row[ALIGNED_ROWS][3];
        for (int j = 0; j < rows; j++, y = fixed_add(y, down->per_row)) {
            row[j][0] = x;
            row[j][1] = fixed_round(y, t->job->grain);
        }
        prefetch_rows(w, prefetch_step);
        u8 *to = output_at(w, area->first[0], area->first[1] + done, area->first[2]);
        _Alignas(CACHE_LINE) real value[ALIGNED_ROWS * ALIGNED_WIDTH];
        aligned_rows buffer = {value,
                               pitch,
                               pitch,
                               (uintptr_t)to + (u64)(rows * stride[1]),
                               {(u64)stride[0], (u64)stride[1]}};
        if (is_direct) {
            aligned_rows output = buffer;
            output.values = (real *)to;
            output.pitch = stride[1] / (i64)sizeof(real);
            output.columns = t->width;
            is_direct = !sample_aligned(t, &w->aligned, row, rows, output);
        }
        for (int j = 0; is_direct && cover == SOME_FILL && j < rows; j++)
            fill_ends(w, unfilled_span(t, row[j]), to + j * stride[1]);
        if (is_direct)
            continue;
        if (w->stream)
            buffer = (aligned_rows){value, pitch, pitch, (uintptr_t)value, {0, 0}};
        const bool mends = sample_aligned(t, &w->aligned, row, rows, buffer);
        if (mends && !t->base) {
            fill_stage(w, area, taps);
            plan_aligned(t, taps, &w->aligned);
        }
        for (int j = 0; mends && j < rows; j++)
            mend_rows(t, row + j, 1, value + j * pitch);
        apply_gain(t, rows, value);
        const int step = rows * pitch <= MAX_WIDTH ? rows : 1;
        for (int j = 0; j < rows; j += step)
            write_rows(w, cover, row + j, step, value + j * pitch, to + j * stride[1]);
    }
}

static void run_two_passes(walk *w, const rect *area, coverage cover) {
    const tile *t = &w->t;
    const int rows = (int)rect_length(area, 1);
    const i64 *first = area->first;
    fixed row[WIDENED_ROWS][3];
    for (int j = 0; j < rows; j++)
        for (int axis = 0; axis < 2; axis++)
            row[j][axis] =
                fixed_round(row_term(&t->map->axis[axis], first[1] + j, 0), t->job->grain);
    const real *value = sample_in_two_passes(t, row, rows, w->stage);
    for (int j = 0; j < rows; j++, value += whole_lanes(t->width))
        write_rows(w, cover, row + j, 1, value, output_at(w, first[0], first[1] + j, first[2]));
}

static void run_tile(walk *w, const rect *area, i64 first_column) {
    tile *t = &w->t;
    t->width = (int)rect_length(area, 0);
    for (int axis = 0; axis < 3; axis++)
        t->term[axis] = w->term[axis] + first_column;
    rect taps;
    const coverage cover = loaded_taps(t, area, &taps);
    if (cover != ALL_FILL && w->by == TWO_PASSES) {
        run_two_passes(w, area, cover);
        return;
    }
    if (cover != ALL_FILL) {
        reach_taps(w, area, &taps);
        plan_tile_columns(w, first_column);
        if (w->by == ALIGNED)
            plan_aligned(t, &taps, &w->aligned);
    }
    for (i64 z = area->first[2]; z < area->end[2]; z++) {
        if (cover == ALL_FILL)
            write_rows(w, cover, NULL, (int)rect_length(area, 1), NULL,
                       output_at(w, area->first[0], area->first[1], z));
        else if (w->by == ALIGNED)
            run_aligned(w, area, &taps, cover);
        else
            run_plane(w, area, z, cover);
    }
}

/* Where a tile that begins at x ends: on a cache line of the output, if that is streamed. */
static i64 tile_end(const walk *w, const rect *block, i64 x, i64 width) {
    const int size = w->t.job->out.element_size;
    i64 end = x + width;
    if (w->stream && width * size >= 2 * CACHE_LINE && end < block->end[0])
        end -= (i64)((uintptr_t)output_at(w, end, block->first[1], block->first[2]) % CACHE_LINE) /
               size;
    return least_of(end, block->end[0]);
}

static void run_tiles(walk *w, const rect *block) {
    plan_block_columns(w, block);
    for (i64 z = block->first[2]; z < block->end[2]; z += w->size[2]) {
        for (i64 y = block->first[1]; y < block->end[1]; y += w->size[1]) {
            for (i64 x = block->first[0], end; x < block->end[0]; x = end) {
                end = tile_end(w, block, x, w->size[0]);
                bool wraps = end == block->end[0];
                plan_lookahead(w, wraps ? block->first[0] : end, wraps ? y + w->size[1] : y);
                rect area = {{x, y, z},
                             {end, least_of(y + w->size[1], block->end[1]),
                              least_of(z + w->size[2], block->end[2])}};
                run_tile(w, &area, x - block->first[0]);
            }
        }
    }
}

static bool tile_fits(const walk *w) {
    const axis_map *axis = w->t.map->axis;
    return fits_stage((i64)footprint_length(&axis[0], w->size),
                      (i64)footprint_length(&axis[1], w->size),
                      w->t.job->kind.by.volume ? (i64)footprint_length(&axis[2], w->size) : 1);
}

static bool keeps_bits(const walk *w) {
    const warp_job *job = w->t.job;
    return job->kind.by.filter == FILTER_NEAREST && !job->kind.scaled && !job->only_valid &&
           job->in.format == job->out.format && job->in.swapped == job->out.swapped &&
           !w->t.in.from.has_blank && !w->out.code.has_blank && !w->out.code.changes_sign &&
           lies_in_rows(&w->t.in);
}

static void choose_tiles(walk *w, const rect *block) {
    const axis_map *axis = w->t.map->axis;
    const double climb =
        fabs(fixed_value(axis[1].per_column)) + fabs(fixed_value(axis[2].per_column));
    const double along = fixed_value(axis[0].per_column);
    w->t.has_runs = (climb + fabs(along - 1)) * whole_lanes(1) < 0.75;
    /* Reals are as quick by vectors where those are runs, or are streamed. */
    w->keeps_bits = keeps_bits(w) && !(holds_reals(&w->t.in) && (w->t.has_runs || w->stream));
    const int read_size = w->keeps_bits ? format_size(w->t.in.format) : (int)sizeof(real);
    /* At a stride that is a large power of two, the lines of one column share a cache set. */
    const double lines =
        (double)(axis[1].reach * (w->t.job->kind.by.volume ? 2 * axis[2].reach : 1));
    w->prefers_stage = w->t.in.from.stride[1] % (8 * CACHE_LINE) == 0 &&
                       climb * CACHE_LINE / read_size > fabs(along) * (CACHE_WAYS - lines);
    w->t.stored = 0; /* two passes do not reach their taps */
    i64 *size = w->size;
    const warp_job *job = w->t.job;
    w->by = suits_aligned(job, w->t.map)      ? ALIGNED
            : suits_two_passes(job, w->t.map) ? TWO_PASSES
                                              : ANY_MAP;
    /* Taps that lie far apart use little of their footprint. */
    const double spread = fabs(fixed_value(axis[1].per_row)) + climb;
    w->prefetches =
        (w->by == ANY_MAP || (w->by == ALIGNED && w->stream && !holds_reals(&w->t.in))) &&
        !job->kind.by.volume && w->t.in.from.stride[0] == job->in.element_size &&
        spread < 4 * (double)axis[1].reach;
    size[0] = least_of(w->by == ANY_MAP ? TILE_WIDTH : ALIGNED_WIDTH, rect_length(block, 0));
    size[1] = least_of(TILE_HEIGHT, rect_length(block, 1));
    size[2] = least_of(TILE_HEIGHT, rect_length(block, 2));
    if (w->by == TWO_PASSES)
        fit_two_passes(w->t.map, size);
    while (w->by != TWO_PASSES && (size[0] > LANES || size[1] > 1 || size[2] > 1) &&
           !tile_fits(w)) {
        int longest = size[2] > size[1] ? 2 : 1;
        longest = size[0] > LANES && size[0] >= size[longest] ? 0 : longest;
        if (keeps_axes_apart(w->t.map) && !job->kind.by.volume &&
            size[1] > (w->by == ALIGNED ? 16 : 1))
            longest = 1; /* long rows stream from memory */
        size[longest] = (size[longest] + 1) / 2;
    }
    w->whole.size[0] = w->partial.size[0] = 0;
}

/* One part of one frame, or of some planes of a volume. */
static void run_frame(walk *w, const rect *block, int part) {
    const warp_job *job = w->t.job;
    const i64 frame = block->first[2] - job->area.first[2];
    w->t.map = job_map(job, frame);
    w->t.in = (reader){NULL, job->from[part], job->in.format, job->in.swapped};
    if (job_has_input(job))
        w->t.in.data = (const u8 *)job->in.data + job->in.offset + frame * job->in.stride[2] +
                       input_part_offset(job, part);
    w->out = (writer){job->code[part], job->out.format, job->out.swapped, job->marks};
    w->output = (u8 *)job->out.data + job->out.offset + output_part_offset(job, part);
    choose_tiles(w, block);
    for (rect slice = *block; slice.first[0] < block->end[0]; slice.first[0] = slice.end[0]) {
        slice.end[0] = tile_end(w, block, slice.first[0], MAX_WIDTH);
        run_tiles(w, &slice);
    }
}

static void run_block(const warp_job *job, const rect *block, void *stage, bool stream) {
    walk w; /* too large to clear */
    w.t.job = job;
    w.stream = stream;
    w.stage = stage;
    for (rect frame = *block; frame.first[2] < block->end[2]; frame.first[2] = frame.end[2]) {
        frame.end[2] = job->kind.by.volume ? block->end[2] : frame.first[2] + 1;
        for (int part = 0; part < job->parts; part++)
            run_frame(&w, &frame, part);
    }
    if (stream)
        end_streaming();
}

const warp_kernel VARIANT(warp_kernels) = {run_block};
