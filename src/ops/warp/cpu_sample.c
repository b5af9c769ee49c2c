/* The CPU's inner loops. Compiled once for each instruction set and precision. */
#include "cpu/bytes.h"
#include "cpu/cursor.h"
#include "ops/warp/cpu_tile.h"

enum { KEPT_REACH = 96 }; /* the most for which a vector's weights are kept */

/* Some rows of a tile. */
typedef struct batch {
    const tile *t;
    const fixed (*row)[3];
    int rows;
    real *values;
    const word *offsets;
} batch;

CW_OUTLINE vreal mend_lanes(const tile *t, vreal value, const word *offset,
                            const loose_lanes *loose, phase at) {
    cursor taps = {loose ? LOOSE : SCATTERED, t->base, t->pitch, t->plane_pitch, offset, loose, 0};
    return mend(value, taps, t->job->kind.by, &t->job->how, t->map, at);
}

/* A pass of its own keeps the loads of taps from waiting on the stores of their offsets. */
CW_INLINE void find_offsets(batch b, int axes, word *offsets) {
    const tile *t = b.t;
    const i64 pitch[3] = {1, t->pitch, t->plane_pitch};
    const int width = t->width;
    for (int j = 0; j < b.rows; j++) {
        vword fraction[3];
        u64 row_offset = 0;
        CW_UNROLL
        for (int axis = 0; axis < axes; axis++) {
            fraction[axis] = v_word(top_of(b.row[j][axis].fraction));
            row_offset += (u64)(b.row[j][axis].whole - t->corner[axis]) * (u64)pitch[axis];
        }
        for (int i = 0; i < width; i += LANES, offsets += LANES) {
            vword offset = v_load_words(t->offset + i) + (word)row_offset;
            CW_UNROLL
            for (int axis = 0; axis < axes; axis++) {
                vword sum = v_load_words(t->fraction[axis] + i) + fraction[axis];
                offset = v_add_where(v_word_less(sum, fraction[axis]), offset, v_word(pitch[axis]));
            }
            v_store_words(offsets, offset);
        }
    }
}

typedef struct row_fractions {
    word x, y, z;
} row_fractions;

CW_INLINE row_fractions fractions_of(const fixed row[3], bool volume) {
    return (row_fractions){top_of(row[0].fraction), top_of(row[1].fraction),
                           volume ? top_of(row[2].fraction) : 0};
}

CW_INLINE phase phase_of(const tile *t, row_fractions row, int column, bool volume) {
    vreal x = fraction_to_real(v_load_words(t->fraction[0] + column) + row.x);
    vreal y = fraction_to_real(v_load_words(t->fraction[1] + column) + row.y);
    return (phase){x, y,
                   volume ? fraction_to_real(v_load_words(t->fraction[2] + column) + row.z) : x};
}

CW_INLINE void sample_near(batch b, method by, bool has_runs) {
    const tile *t = b.t;
    const filtering how = t->job->how;
    const cursor corner = {SCATTERED, t->base, t->pitch, t->plane_pitch, NULL, NULL, 0};
    const int width = t->width;
    for (int j = 0; j < b.rows; j++) {
        const row_fractions row = fractions_of(b.row[j], by.volume);
        for (int i = 0; i < width; i += LANES, b.offsets += LANES, b.values += LANES) {
            const phase at = phase_of(t, row, i, by.volume);
            cursor taps = corner;
            if (has_runs && lie_in_a_run(b.offsets)) {
                taps.layout = IN_A_RUN;
                taps.base += b.offsets[0];
                v_store(b.values, sample(taps, by, &how, t->map, at));
            } else {
                taps.offset = b.offsets;
                v_store(b.values, sample(taps, by, &how, t->map, at));
            }
        }
    }
}

/* Apart, so that the loop above has no call in it and keeps its registers. */
static void mend_near(batch b) {
    const tile *t = b.t;
    const method by = t->job->kind.by;
    const int width = t->width;
    for (int j = 0; j < b.rows; j++) {
        for (int i = 0; i < width; i += LANES, b.offsets += LANES, b.values += LANES) {
            vreal value = v_load(b.values);
            if (__builtin_expect(!v_any(v_is_nan(value)), 1))
                continue;
            const phase at = phase_of(t, fractions_of(b.row[j], by.volume), i, by.volume);
            if (v_any(in_doubt(value, by, &t->job->how, at)))
                v_store(b.values, mend_lanes(t, value, b.offsets, NULL, at));
        }
    }
}

/* The sums down `count` columns, left in pieces until the end. */
CW_INLINE void sum_columns(cursor at, int first, int count, const vreal *down, int reach,
                           vreal *sums) {
    CW_UNROLL
    for (int some = 0; some < count; some += TAP_GROUP) {
        weighed sum[TAP_GROUP] = {0};
        for (int row = 1 - reach; row <= reach; row++) {
            CW_UNROLL
            for (int i = 0; i < TAP_GROUP; i++)
                sum[i] = weigh_tap(sum[i], for_piece(at, down[row + reach - 1], count, some + i),
                                   read_piece(at, first, row, count, some + i), false);
        }
        CW_UNROLL
        for (int i = 0; i < TAP_GROUP; i++)
            sums[some + i] = sum[i].sum;
    }
    sort_pieces(at, count, sums);
}

/* stretched_mean, with each weight found once and rows read in longer pieces. */
CW_INLINE void sample_widened(batch b, int filter) {
    enum { LONG = LANES < MAX_TAPS ? TAP_GROUP : MAX_TAPS };
    const tile *t = b.t;
    const filtering how = t->job->how;
    const axis_map x = t->map->axis[0], y = t->map->axis[1];
    const int reach_x = stretched_reach(filter, &x), reach_y = stretched_reach(filter, &y);
    for (int j = 0; j < b.rows; j++) {
        for (int i = 0; i < t->width; i += LANES, b.offsets += LANES, b.values += LANES) {
            const phase at = phase_of(t, fractions_of(b.row[j], false), i, false);
            const cursor taps = {SCATTERED, t->base, t->pitch, 0, b.offsets, NULL, 0};
            vreal down[2 * KEPT_REACH], whole = v_real(0), sums[LONG];
            for (int k = 0; k < 2 * reach_y; k++)
                whole += down[k] =
                    stretched_weight(filter, &how, &y, (real)(k + 1 - reach_y) - at.y);
            weighed total = weighed_of(v_real(0), 0);
            for (int first = 1 - reach_x, count; first <= reach_x; first += count) {
                count = first + TAP_GROUP <= reach_x ? LONG : TAP_GROUP;
                if (count > TAP_GROUP)
                    sum_columns(taps, first, LONG, down, reach_y, sums);
                else
                    sum_columns(taps, first, TAP_GROUP, down, reach_y, sums);
                for (int k = 0; k < count; k++)
                    total = weigh_in(total,
                                     stretched_weight(filter, &how, &x, (real)(first + k) - at.x),
                                     (weighed){sums[k], whole});
            }
            v_store(b.values, total.sum / total.weight);
        }
    }
}

CW_INLINE void sample_loose(batch b, method by) {
    const tile *t = b.t;
    loose_lanes loose = {.in = &t->in};
    for (int j = 0; j < b.rows; j++) {
        for (int i = 0; i < t->width; i += LANES, b.values += LANES) {
            for (int axis = 0; axis < job_axes(t->job); axis++)
                for (int lane = 0; lane < LANES; lane++)
                    loose.position[axis][lane] =
                        fixed_add(t->term[axis][least_of(i + lane, t->width - 1)], b.row[j][axis])
                            .whole;
            const phase at = phase_of(t, fractions_of(b.row[j], by.volume), i, by.volume);
            vreal value =
                sample((cursor){.layout = LOOSE, .loose = &loose}, by, &t->job->how, t->map, at);
            if (may_mend(by) && v_any(in_doubt(value, by, &t->job->how, at)))
                value = mend_lanes(t, value, NULL, &loose, at);
            v_store(b.values, value);
        }
    }
}

CW_INLINE void sample_by(batch b, int filter) {
    const method by = b.t->job->kind.by;
    const bool must_widen = filter == FILTER_AREA || filter == FILTER_BOX;
    const bool can_widen = filter != FILTER_NEAREST;
    const bool widened = must_widen || (can_widen && by.widened);
    if (!b.t->base)
        sample_loose(b, (method){filter, widened, by.volume, false});
    else if (widened && filter != FILTER_AREA && !by.volume &&
             b.t->map->axis[1].reach <= KEPT_REACH)
        sample_widened(b, filter);
    else if (widened)
        sample_near(b, (method){filter, true, by.volume, false}, false);
    else if (by.volume)
        sample_near(b, (method){filter, false, true, false}, false);
    else if (b.t->has_runs)
        sample_near(b, (method){filter, false, false, false}, true);
    else
        sample_near(b, (method){filter, false, false, false}, false);
}

#define SAMPLER(name, filter)                                                                      \
    CW_OUTLINE void name(const batch *b) {                                                         \
        sample_by(*b, filter);                                                                     \
    }
SAMPLER(by_nearest, FILTER_NEAREST)
SAMPLER(by_linear, FILTER_LINEAR)
SAMPLER(by_cubic, FILTER_CUBIC)
SAMPLER(by_lanczos3, FILTER_LANCZOS3)
SAMPLER(by_lanczos4, FILTER_LANCZOS4)
SAMPLER(by_spline3, FILTER_SPLINE3)
SAMPLER(by_box, FILTER_BOX)
#if CW_WIDE /* these two are never planned in float32 */
SAMPLER(by_spline5, FILTER_SPLINE5)
SAMPLER(by_area, FILTER_AREA)
#else
#define by_spline5 NULL
#define by_area NULL
#endif

void mend_rows(const tile *t, const fixed (*row)[3], int rows, real *values) {
    _Alignas(CACHE_LINE) word offsets[MAX_WIDTH];
    const batch b = {t, row, rows, values, offsets};
    find_offsets(b, 2, offsets);
    mend_near(b);
}

CW_INLINE void pick_each(batch b, const span *kept, u8 *to, i64 stride, int size) {
    const uintptr_t corner = b.t->stored;
    for (int j = 0; j < b.rows; j++, to += stride, b.offsets += whole_lanes(b.t->width)) {
#pragma GCC unroll 8
        for (i64 i = kept[j].first, end = kept[j].end; i < end; i++)
            // NOLINTNEXTLINE(performance-no-int-to-ptr): the corner may lie outside the image
            copy_number(to + i * size, (const u8 *)(corner + (u64)b.offsets[i] * (u64)size), size);
    }
}

void pick_rows(const tile *t, const fixed (*row)[3], const span *kept, int rows, u8 *to,
               i64 stride) {
    _Alignas(CACHE_LINE) word offsets[MAX_WIDTH];
    const batch b = {t, row, rows, NULL, offsets};
    if (t->job->kind.by.volume)
        find_offsets(b, 3, offsets);
    else
        find_offsets(b, 2, offsets);
    switch (format_size(t->in.format)) {
    case 1: pick_each(b, kept, to, stride, 1); break;
    case 2: pick_each(b, kept, to, stride, 2); break;
    case 4: pick_each(b, kept, to, stride, 4); break;
    default: pick_each(b, kept, to, stride, 8); break;
    }
}

void sample_rows(const tile *t, const fixed (*row)[3], int rows, real *values) {
    static void (*const samplers[FILTER_COUNT])(const batch *) = {
        by_nearest, by_linear,  by_cubic, by_lanczos3, by_lanczos4,
        by_spline3, by_spline5, by_area,  by_box};
    const warp_kind kind = t->job->kind;
    _Alignas(CACHE_LINE) word offsets[MAX_WIDTH];
    const batch b = {t, row, rows, values, offsets};
    if (t->base && kind.by.volume)
        find_offsets(b, 3, offsets);
    else if (t->base)
        find_offsets(b, 2, offsets);
    samplers[kind.by.filter](&b);
    const bool is_settled = kind.by.widened && !t->job->how.skip_missing;
    if (t->base && t->job->marks && may_mend(kind.by) && !is_settled)
        mend_near(b);
    apply_gain(t, rows, values);
}
