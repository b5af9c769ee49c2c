/* Unwidened filters and a short box, under a map that keeps the axes apart, as zooms and shifts do.
 * Compiled once for each instruction set and precision.
 *
 * The pixels of a row share the sums down the input's columns, and the pixels of a column share the
 * weights across them. The arithmetic is the sampler's own. */
#include "cpu/cursor.h"
#include "cpu/prefetch.h"
#include "ops/warp/cpu_tile.h"

enum { MAX_STEP = 2, LINE = MAX_STEP * ALIGNED_WIDTH + 4 * MOST_LANES, BOX_REACH = 2 };

/* A box that bins by 2 on both axes. Its outer taps have no weight, and are left out. */
enum { FILTER_PAIR = FILTER_COUNT };

static int filter_of(const tile *t) {
    const axis_map *x = t->map->axis, *y = x + 1;
    const u64 half = (u64)1 << 63;
    const bool bins = t->job->kind.by.filter == FILTER_BOX && x->per_column.whole == 2 &&
                      y->per_row.whole == 2 && !(x->per_column.fraction | y->per_row.fraction) &&
                      x->origin.fraction == half && y->origin.fraction == half;
    return bins ? FILTER_PAIR : t->job->kind.by.filter;
}

CW_INLINE bool is_box(int filter) {
    return filter == FILTER_BOX || filter == FILTER_PAIR;
}

bool suits_aligned(const warp_job *job, const frame_map *map) {
    const method by = job->kind.by;
    const bool is_short_box = by.filter == FILTER_BOX && map->axis[0].reach == BOX_REACH &&
                              map->axis[1].reach == BOX_REACH;
    return (!by.widened || is_short_box) && !by.volume && keeps_axes_apart(map) &&
           fabs(fixed_value(map->axis[0].per_column)) <= MAX_STEP &&
           fabs(fixed_value(map->axis[1].per_row)) <= MAX_STEP;
}

CW_INLINE int taps_of(int filter) {
    return filter == FILTER_NEAREST
               ? 1
               : 2 * (filter == FILTER_BOX ? BOX_REACH : filter_radius(filter));
}

/* Counted from the pixel at or before the position. */
CW_INLINE int first_tap(int filter) {
    return -((taps_of(filter) - 1) / 2);
}

CW_INLINE void find_weights(const tile *t, int filter, int axis, vreal part, vreal *weight) {
    if (is_box(filter)) {
        CW_UNROLL
        for (int k = 0; k < taps_of(filter); k++)
            weight[k] = stretched_weight(FILTER_BOX, &t->job->how, &t->map->axis[axis],
                                         (real)(k + first_tap(filter)) - part);
    } else if (filter != FILTER_NEAREST) {
        tap_weights(filter, &t->job->how, part, weight);
    }
}

CW_INLINE void plan_by(const tile *t, fixed shift, aligned_columns *plan, int filter) {
    const word fraction = top_of(shift.fraction);
    const word first = (word)(shift.whole - t->corner[0] + first_tap(filter));
    vreal least = v_real(1);
    plan->spread = 0;
    for (int i = 0; i < t->width; i += LANES) {
        const vword sum = v_load_words(t->fraction[0] + i) + fraction;
        const vword offset = v_add_where(v_word_less(sum, v_word(fraction)),
                                         v_load_words(t->offset + i) + first, v_word(1));
        v_store_words(plan->index + i, offset);
        const word a = plan->index[i], b = plan->index[i + LANES - 1], start = a < b ? a : b;
        plan->spread = (int)most_of(plan->spread, (i64)(a + b - 2 * start));
        plan->start[i / LANES] = start;
        v_store_words(plan->index + i, offset - start);
        const vreal part = fraction_to_real(sum);
        least = v_select(v_less(part, least), part, least);
        if (filter == FILTER_NEAREST)
            continue;
        vreal weight[MAX_TAPS];
        find_weights(t, filter, 0, part, weight);
        memcpy(plan->weight + i * taps_of(filter), weight, sizeof(vreal) * (size_t)taps_of(filter));
    }
    v_store(plan->least_phase, least);
}

/* A row of taps, at the first of the plain columns. */
CW_INLINE const real *row_at(const tile *t, const aligned_columns *plan, i64 y) {
    const source *from = &t->in.from;
    if (t->base)
        return t->base + (y - t->corner[1]) * t->pitch;
    return (const real *)(t->in.data + source_index(from, 1, y) * from->stride[1]) +
           (t->corner[0] + plan->plain.first - from->start[0]);
}

/* Only a box uses `tap_weight`, or the total weight. */
CW_INLINE weighed combine(int filter, int taps, const vreal *weight, const vreal *tap,
                          real tap_weight) {
    if (!is_box(filter))
        return weighed_of(taps == 1 ? tap[0] : sum_of_products(taps, weight, tap), 1);
    weighed total = weighed_of(v_real(0), 0);
    CW_UNROLL
    for (int k = 0; k < taps; k++)
        total = weigh_in(total, weight[k], weighed_of(tap[k], tap_weight));
    return total;
}

/* The sums down a tile's columns for one row of pixels, and the weight of each. */
typedef struct column_sums {
    const real *sums;
    real weight;
    uintptr_t ahead; /* a row of the input that will be needed, at the first column */
} column_sums;

CW_INLINE column_sums sum_down(const tile *t, const aligned_columns *plan, fixed y, int filter,
                               real *line) {
    const int taps = taps_of(filter), columns = plan->plain.end - plan->plain.first;
    const int last = (int)most_of(columns - LANES, 0); /* so that nothing past the row is read */
    const real *row[MAX_TAPS];
    vreal weight[MAX_TAPS] = {0}, tap[MAX_TAPS];
    find_weights(t, filter, 1, fraction_to_real(v_word(top_of(y.fraction))), weight);
    CW_UNROLL
    for (int k = 0; k < taps; k++)
        row[k] = row_at(t, plan, y.whole + first_tap(filter) + k);
    real *const plain = line + plan->plain.first;
    const i64 ahead = (t->map->axis[1].per_row.whole < 0 ? -2
                       : filter == FILTER_PAIR           ? 2
                       : filter == FILTER_BOX            ? 2 * ALIGNED_ROWS
                                                         : taps + 1) *
                      (t->base ? t->pitch * (i64)sizeof(real) : t->in.from.stride[1]);
    for (int next = 0; next < columns; next += LANES) {
        const int i = next < last ? next : last;
        prefetch((uintptr_t)(row[0] + i) + (u64)ahead);
        if (filter == FILTER_PAIR)
            prefetch((uintptr_t)(row[1] + i) + (u64)ahead);
        CW_UNROLL
        for (int k = 0; k < taps; k++)
            tap[k] = v_load(row[k] + i);
        v_store(plain + i, combine(filter, taps, weight, tap, 1).sum);
    }
    for (int i = 0; i < plan->folded_count; i++) {
        CW_UNROLL
        for (int k = 0; k < taps; k++)
            tap[k] = v_real(row[k][plan->folded[i].source]);
        const vreal sum = combine(filter, taps, weight, tap, 1).sum;
        memcpy(line + plan->folded[i].column, &sum, sizeof(real));
    }
    column_sums result = {
        line, 1, (uintptr_t)row[taps > 1] + (u64)(filter == FILTER_BOX ? ahead : 2 * ahead)};
    const vreal whole = combine(filter, taps, weight, weight, 1).weight;
    memcpy(&result.weight, &whole, sizeof(real));
    return result;
}

/* How a vector of pixels gets its taps from a line. */
typedef enum reading { ONE_LOAD, LOAD_A_TAP, IN_TURN, GATHER } reading;

CW_INLINE void read_line(const real *first, const word *offset, vword index, int taps, reading by,
                         vreal *tap) {
    if (by == IN_TURN) {
        CW_UNROLL
        for (int k = 0; k < taps; k++)
            tap[k] = v_load(first + k * LANES);
        v_transpose(tap, taps);
        return;
    }
    if (by == GATHER) {
        const cursor at = {SCATTERED, first, 0, 0, offset, NULL, 0};
        const int count = piece_count(at, taps);
        CW_UNROLL
        for (int k = 0; k < taps; k += count)
            read_taps(at, k, 0, count, tap + k);
        return;
    }
    CW_UNROLL
    for (int k = 0; k < taps; k++)
        tap[k] = by == ONE_LOAD ? v_permute(v_load(first), index + (word)k)
                                : v_permute(v_load(first + k), index);
}

/* A last vector that is not whole goes to `rest`. Returns whether any sum is NaN. */
CW_INLINE bool sum_across(const aligned_columns *plan, const column_sums *line, int rows,
                          int filter, reading by, aligned_rows to, real *rest) {
    const int taps = taps_of(filter);
    vmask any = v_is_nan(v_real(0));
    for (int i = 0; i < to.columns; i += LANES) {
        const word start = plan->start[(unsigned)i / LANES];
        const vword index = v_load_words(plan->index + i);
        vreal weight[MAX_TAPS], tap[MAX_TAPS];
        CW_UNROLL
        for (int k = 0; k < taps; k++)
            weight[k] = v_load(plan->weight + i * taps + k * LANES);
        real *value = to.values + i;
        uintptr_t ahead = to.ahead + (u64)i * to.ahead_stride[0];
        for (int j = 0; j < rows; j++, value += to.pitch, ahead += to.ahead_stride[1]) {
            prefetch(ahead);
            if (by != ONE_LOAD && by != IN_TURN) /* an enlargement reads little */
                prefetch_far(line[j].ahead + start * sizeof(real));
            if (filter == FILTER_BOX)
                prefetch_far(line[j].ahead + start * sizeof(real) + CACHE_LINE);
            read_line(line[j].sums + start, plan->index + i, index, taps, by, tap);
            const weighed total = combine(filter, taps, weight, tap, line[j].weight);
            vreal sum = total.sum;
            if (filter != FILTER_NEAREST) {
                sum = is_box(filter) ? sum / total.weight
                                     : restore_gain((method){.filter = filter}, sum);
                any = v_or(any, v_is_nan(sum));
            }
            v_store(i + LANES <= to.columns ? value : rest + j * LANES, sum);
        }
    }
    return v_any(any);
}

CW_INLINE bool sample_by(const tile *t, const aligned_columns *plan, const fixed (*row)[3],
                         int rows, aligned_rows to, real *rest, int filter) {
    _Alignas(CACHE_LINE) real sums[ALIGNED_ROWS][LINE];
    column_sums line[ALIGNED_ROWS];
    for (int j = 0; j < rows; j++) {
        const bool repeats =
            filter == FILTER_NEAREST && j && row[j][1].whole == row[j - 1][1].whole;
        line[j] = repeats ? line[j - 1] : sum_down(t, plan, row[j][1], filter, sums[j]);
    }
    if (filter == FILTER_PAIR)
        return sum_across(plan, line, rows, filter, IN_TURN, to, rest);
    if (plan->spread + taps_of(filter) <= LANES)
        return sum_across(plan, line, rows, filter, ONE_LOAD, to, rest);
    if (plan->spread < LANES)
        return sum_across(plan, line, rows, filter, LOAD_A_TAP, to, rest);
    return sum_across(plan, line, rows, filter, GATHER, to, rest);
}

/* Runs ACTION(filter) with the filter as a constant. */
#define FILTER_CASES(ACTION)                                                                       \
    case FILTER_NEAREST: ACTION(FILTER_NEAREST); break;                                            \
    case FILTER_LINEAR: ACTION(FILTER_LINEAR); break;                                              \
    case FILTER_CUBIC: ACTION(FILTER_CUBIC); break;                                                \
    case FILTER_LANCZOS3: ACTION(FILTER_LANCZOS3); break;                                          \
    case FILTER_LANCZOS4: ACTION(FILTER_LANCZOS4); break;                                          \
    case FILTER_BOX: ACTION(FILTER_BOX); break;                                                    \
    case FILTER_PAIR: ACTION(FILTER_PAIR); break;                                                  \
    case FILTER_SPLINE3: ACTION(FILTER_SPLINE3); break;                                            \
    default: ACTION(FILTER_SPLINE5); break;

static span plain_columns(const source *from, const rect *taps) {
    const i64 columns = rect_length(taps, 0);
    const i64 first = least_of(most_of(from->start[0] - taps->first[0], 0), columns);
    const i64 end = least_of(source_plain_end(from, 0) - taps->first[0], columns);
    return (span){(i32)first, (i32)most_of(end, first)};
}

bool aligns_in_place(const reader *in, const rect *taps) {
    const span plain = plain_columns(&in->from, taps);
    return holds_reals(in) &&
           plain.end - plain.first >= most_of(LANES, rect_length(taps, 0) - MOST_FOLDED);
}

void plan_aligned(const tile *t, const rect *taps, aligned_columns *plan) {
    const source *from = &t->in.from;
    const fixed shift = fixed_round(t->map->axis[0].origin, t->job->grain);
    const int columns = (int)rect_length(taps, 0);
    const span plain = plan->plain = t->base ? (span){0, columns} : plain_columns(from, taps);
    plan->folded_count = columns - (plain.end - plain.first);
    for (int i = 0; i < plan->folded_count; i++) {
        const int column = i < plain.first ? i : i - plain.first + plain.end;
        plan->folded[i].column = column;
        plan->folded[i].source = source_index(from, 0, taps->first[0] + column) -
                                 source_index(from, 0, taps->first[0] + plain.first);
    }
#define PLAN(filter) plan_by(t, shift, plan, filter)
    switch (filter_of(t)) { FILTER_CASES(PLAN) }
}

bool sample_aligned(const tile *t, const aligned_columns *plan, const fixed (*row)[3], int rows,
                    aligned_rows to) {
    const method by = t->job->kind.by;
    real rest[ALIGNED_ROWS * LANES];
    bool any_missing;
#define SAMPLE(filter) any_missing = sample_by(t, plan, row, rows, to, rest, filter)
    switch (filter_of(t)) { FILTER_CASES(SAMPLE) }
    const int left = to.columns % LANES;
    for (int j = 0; left && j < rows; j++)
        memcpy(to.values + j * to.pitch + to.columns - left, rest + j * LANES,
               (size_t)left * sizeof(real));
    for (int j = 0; any_missing && t->job->marks && may_mend(by) && j < rows; j++) {
        const vreal y = fraction_to_real(v_word(top_of(row[j][1].fraction)));
        if (v_any(in_doubt(v_nan(), by, &t->job->how, (phase){v_load(plan->least_phase), y, y})))
            return true;
    }
    return false;
}
