/* The warp on a GPU, where a tile's footprint fits shared memory.
 *
 * A group decodes that footprint into its stage, edges and all. Each thread then runs down one
 * column of the tile. Positions count from the corner of the footprint's box.
 *
 * With RAW the stage holds the input's own bits, which are decoded tap by tap; STAGE_BITS is of
 * that size or a real's. */
#include "ops/warp/gpu_tile.cl"

#define BATCH 4                /* loads in flight in one thread */
#define RUN (IS_SHORT ? 4 : 1) /* pixels in flight in one thread */

typedef CW_QUAD(IN_BITS) input_quad;
typedef CW_QUAD(STAGE_BITS) stage_quad;

typedef struct cursor {
    const source *from;
    CW_SHARED const STAGE_BITS *tap;
    int pitch;
} cursor;

CW_INLINE real read_piece(cursor at, int column, int row, int count, int piece) {
    STAGE_BITS bits = at.tap[row * at.pitch + column + piece];
    return RAW ? decode_input(bits, own_input(at.from)) : real_from_word(bits);
}

#define in_plane(at, plane) (at)
#include "math/sample.h"

/* Whether these taps need no folding, and the positions among them no fill value. */
CW_INLINE bool is_plain(const warp_launch *job, int axis, i64 first, i64 end) {
    return first >= job->from.start[axis] && end <= source_plain_end(&job->from, axis) &&
           (!job->bounded ||
            (first >= job->bounds.low.whole && end <= job->bounds.high[axis].whole + 1));
}

/* A thread's pixels, counted within the tile: every PATCH_HEIGHT-th of one column, from `row` on.
 */
typedef struct strip {
    int column, row, end;
} strip;

CW_INLINE strip strip_of(const warp_launch *job) {
    const u32 thread = CW_THREAD;
    const u32 patch = thread / (PATCH_WIDTH * PATCH_HEIGHT);
    const u32 across = patch * PATCH_WIDTH; /* as if all patches stood in one row */
    const int top = (int)(across >> job->width_shift) * job->band;
    strip own = {(int)((across & ((1 << job->width_shift) - 1)) + thread % PATCH_WIDTH),
                 top + (int)(thread / PATCH_WIDTH % PATCH_HEIGHT), top + job->band};
    return own;
}

enum { PLAIN, FOLDED, FILLED }; /* a box lies within the input, across its edge, or outside it */

/* The terms, which take one thread each, and what one thread for each axis works out. */
typedef struct tile {
    u64 term[2][MAX_TILE][2]; /* of columns and of rows, on each input axis */
    i64 box[2];
    i64 in_offset[2];    /* their sum is the box's, if it is plain */
    u64 low[2], span[2]; /* the positions that are not filled */
    i64 out_offset;
    i32 place[2];
    i32 length[2];
} tile;

CW_INLINE u64 bound_in_box(fixed bound, i64 first, i64 length) {
    bound.whole = max((i64)-1, min(bound.whole - first, length));
    return in_one_word(bound);
}

CW_INLINE void plan_box(CW_SHARED tile *t, const warp_launch *job, const tile_map *tiles,
                        int axis) {
    const source *from = &job->from;
    const axis_map *map = &tiles->map.axis[axis];
    const i64 length = tiles->box_length[axis];
    i64 first = fixed_add(column_term(map, job->first[0] + tile_first(job, 0)),
                          row_term(map, job->first[1] + tile_first(job, 1), 0))
                    .whole +
                tiles->box_first[axis];
    if (axis == 0)
        first -= (first - from->start[0]) & (QUAD - 1);
    else
        t->out_offset = tile_output(job);
    t->box[axis] = first;
    t->length[axis] = tile_length(job, axis);
    t->in_offset[axis] =
        (u64)(first - from->start[axis]) * (u64)from->stride[axis] + (axis ? 0 : frame_input(job));
    bool plain = is_plain(job, axis, first, first + length);
    bool outside = first + length < 0 || first > from->size[axis] || !from->size[axis];
    t->place[axis] = plain ? PLAIN : outside && job->bounded ? FILLED : FOLDED;
    if (plain) {
        t->low[axis] = 0;
        t->span[axis] = ~(u64)0;
        return;
    }
    u64 low = bound_in_box(job->bounds.low, first, length);
    t->low[axis] = low;
    t->span[axis] = bound_in_box(job->bounds.high[axis], first, length) - low;
}

/* Half of the group plans each axis. */
CW_INLINE void plan_axis(CW_SHARED tile *t, const warp_launch *job, const tile_map *tiles,
                         int axis) {
    const axis_map *map = &tiles->map.axis[axis];
    const int index = CW_THREAD % MAX_TILE, of_row = CW_THREAD / MAX_TILE % 2;
    fixed term = of_row ? row_term(map, job->first[1] + tile_first(job, 1) + index, 0)
                        : column_term(map, job->first[0] + tile_first(job, 0) + index);
    t->term[of_row][index][axis] =
        in_one_word(fixed_round(term, CW_WIDE ? job->grain : NARROW_GRAIN));
    if (CW_THREAD == axis * (2 * MAX_TILE + PATCH_WIDTH * PATCH_HEIGHT))
        plan_box(t, job, tiles, axis);
}

CW_INLINE STAGE_BITS stage_number(CW_GLOBAL const u8 *address, const source *from) {
    return RAW ? *(CW_GLOBAL const IN_BITS *)address
               : (STAGE_BITS)word_from_real(read_number(address, own_input(from)));
}

CW_INLINE stage_quad decode_quad(input_quad bits, const source *from) {
    stage_quad values;
    values.x = word_from_real(decode_input(bits.x, own_input(from)));
    values.y = word_from_real(decode_input(bits.y, own_input(from)));
    values.z = word_from_real(decode_input(bits.z, own_input(from)));
    values.w = word_from_real(decode_input(bits.w, own_input(from)));
    return values;
}

CW_INLINE void stage_quad_from(CW_SHARED stage_quad *to, CW_GLOBAL const u8 *address,
                               const source *from) {
#if RAW
    CW_START_COPY(to, (CW_GLOBAL const stage_quad *)address);
#else
    *to = decode_quad(*(CW_GLOBAL const input_quad *)address, from);
#endif
}

/* Each thread runs down one column of quads. */
CW_INLINE void fill_stage(CW_SHARED stage_quad *stage, CW_GLOBAL const u8 *in,
                          const warp_launch *job, const tile_map *tiles, CW_SHARED const tile *t,
                          int place) {
    const source *from = &job->from;
    const u32 step = tiles->rows_at_once, pitch = (u32)tiles->pitch / QUAD;
    const u32 rows = (u32)tiles->box_length[1];
    const u32 row = (u32)CW_THREAD * tiles->inverse_quads >> 16,
              quad = CW_THREAD - row * tiles->quads;
    if (row >= step)
        return;
    stage += row * pitch + quad;
    if (place == PLAIN && job->aligned) {
        in += t->in_offset[0] + t->in_offset[1] + quad * (u32)sizeof(input_quad) +
              row * from->stride[1];
        const i64 in_step = step * from->stride[1];
        CW_NO_UNROLL
        for (u32 at = row; at < rows;) {
#if RAW
            CW_UNROLL
            for (int i = 0; i < BATCH; i++, at += step, in += in_step, stage += step * pitch)
                if (i == 0 || at < rows)
                    stage_quad_from(stage, in, from);
#else
            input_quad bits[BATCH];
            CW_UNROLL
            for (int i = 0; i < BATCH; i++, in += in_step)
                if (i == 0 || at + i * step < rows)
                    bits[i] = *(CW_GLOBAL const input_quad *)in;
            CW_UNROLL
            for (int i = 0; i < BATCH && at < rows; i++, at += step, stage += step * pitch)
                *stage = decode_quad(bits[i], from);
#endif
        }
        return;
    }
#if CW_WIDE && !RAW
    if (place == PLAIN) { /* as for complex pixels: neighbouring threads read neighbouring ones */
        CW_SHARED STAGE_BITS *to = (CW_SHARED STAGE_BITS *)(stage - quad) + quad;
        in += t->in_offset[0] + t->in_offset[1] + quad * from->stride[0] + row * from->stride[1];
        CW_NO_UNROLL
        for (u32 at = row; at < rows;
             at += step, in += step * from->stride[1], to += QUAD * step * pitch) {
            STAGE_BITS numbers[QUAD];
            CW_UNROLL
            for (int i = 0; i < QUAD; i++)
                numbers[i] = stage_number(in + i * tiles->quads * from->stride[0], from);
            CW_UNROLL
            for (int i = 0; i < QUAD; i++)
                to[i * tiles->quads] = numbers[i];
        }
        return;
    }
#endif
    const i64 x = t->box[0] + QUAD * quad;
    const bool whole = job->aligned && x >= from->start[0] && x + QUAD <= source_plain_end(from, 0);
    i64 offset[QUAD];
    CW_UNROLL
    for (int i = 0; i < QUAD; i++)
        offset[i] = frame_input(job) + offset_of(from, 0, x + i);
    CW_NO_UNROLL
    for (u32 at = row; at < rows; at += step, stage += step * pitch) {
        CW_GLOBAL const u8 *line = in + offset_of(from, 1, t->box[1] + at);
        if (whole) {
            stage_quad_from(stage, line + offset[0], from);
        } else {
            stage_quad numbers;
            numbers.x = stage_number(line + offset[0], from);
            numbers.y = stage_number(line + offset[1], from);
            numbers.z = stage_number(line + offset[2], from);
            numbers.w = stage_number(line + offset[3], from);
            *stage = numbers;
        }
    }
}

CW_INLINE phase phase_of(u64 x, u64 y) {
    phase t = {phase_of_word(x), phase_of_word(y), 0};
    return t;
}

CW_INLINE cursor cursor_at(cursor corner, u64 x, u64 y) {
    corner.tap += (int)(y >> FRACTION_BITS) * corner.pitch + (int)(x >> FRACTION_BITS);
    return corner;
}

CW_INLINE bool is_filled(CW_SHARED const tile *t, u64 x, u64 y) {
    return x - t->low[0] >= t->span[0] || y - t->low[1] >= t->span[1];
}

CW_INLINE void run_strip(CW_GLOBAL u8 *out, cursor corner, const warp_launch *job,
                         const frame_map *map, CW_SHARED const tile *t, int place) {
    const strip own = strip_of(job);
    const int end = min(own.end, t->length[1]);
    if (own.column >= t->length[0])
        return;
    const u64 column_x = t->term[0][own.column][0] - ((u64)t->box[0] << FRACTION_BITS);
    const u64 column_y = t->term[0][own.column][1] - ((u64)t->box[1] << FRACTION_BITS);
    const i64 out_step = PATCH_HEIGHT * job->out_stride[1];
    out += t->out_offset + (u32)own.column * job->out_stride[0] + (u32)own.row * job->out_stride[1];
    CW_GLOBAL u8 *to = out;
    if (place == FILLED) {
        CW_NO_UNROLL
        for (int row = own.row; row < end; row += PATCH_HEIGHT, to += out_step)
            write_fill(to, job);
        return;
    }

    /* A first pass without branches, after which most threads are done. */
    const bool first_pass = !((end | job->band) & (RUN * PATCH_HEIGHT - 1));
    bool again = !first_pass;
    CW_NO_UNROLL
    for (int row = own.row; first_pass && row < end; row += RUN * PATCH_HEIGHT) {
        CW_UNROLL
        for (int i = 0; i < RUN; i++, to += out_step) {
            CW_SHARED const u64 *term = t->term[1][row] + 2 * PATCH_HEIGHT * i;
            const u64 x = column_x + term[0], y = column_y + term[1];
            real value =
                sample(cursor_at(corner, x, y), own_method(), &job->how, map, phase_of(x, y));
            again |= MAY_MEND && isnan(value);
            write_value(to, value, job, map);
        }
    }
    const bool checked = place != PLAIN && job->bounded;
    CW_NO_UNROLL
    for (int row = own.row; (again || checked) && row < end; row += PATCH_HEIGHT, out += out_step) {
        const u64 x = column_x + t->term[1][row][0], y = column_y + t->term[1][row][1];
        if (checked && is_filled(t, x, y))
            write_fill(out, job);
        else if (again)
            write_value(out,
                        settled_sample(cursor_at(corner, x, y), own_method(), MARKS, &job->how, map,
                                       phase_of(x, y)),
                        job, map);
    }
}

CW_KERNEL(THREADS, RESIDENT_GROUPS)
run(CW_GLOBAL const u8 *in, CW_GLOBAL u8 *out, CW_GLOBAL const u8 *maps,
    const warp_launch job CW_SHARED_PARAMETER(stage_quad, stage)) {
    const tile_map tiles = own_tiles(&job, maps);
    CW_SHARED_DECLARATION(stage_quad, stage);
    CW_SHARED_VARIABLE tile t __attribute__((aligned(16)));
    if (CW_THREAD < 2 * MAX_TILE)
        plan_axis(&t, &job, &tiles, 0);
    else
        plan_axis(&t, &job, &tiles, 1);
    CW_BARRIER();
    const int place = max(t.place[0], t.place[1]);
    if (place != FILLED)
        fill_stage(stage, in, &job, &tiles, &t, place);
    CW_BARRIER();
    cursor corner = {&job.from, (CW_SHARED const STAGE_BITS *)stage, tiles.pitch};
    run_strip(out, corner, &job, &tiles.map, &t, place);
}
