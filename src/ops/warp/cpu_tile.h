/* A tile of the CPU kernel, in the lanes and precision being compiled for. */
#ifndef CW_OPS_WARP_CPU_TILE_H
#define CW_OPS_WARP_CPU_TILE_H

#include "cpu/rows.h"
#include "ops/warp/cpu.h"

enum {
    MAX_WIDTH = 1024, /* pixels */
    MAX_BATCH = 16,   /* rows */
    ALIGNED_WIDTH = 4096 / sizeof(real),
    ALIGNED_ROWS = 4, /* that share a load of the weights */
    WIDENED_ROWS = 32
};

/* What sampling needs to know. */
typedef struct tile {
    const warp_job *job;
    const frame_map *map;
    reader in;
    int width;
    const fixed *term[3]; /* of its columns, on each input axis */
    bool has_runs;        /* neighbours in the output are often neighbours in the input */
    /* The taps as reals, from the corner of the footprint; NULL where they are read one by one. */
    const real *base;
    uintptr_t stored; /* if not 0, that corner in the image, whose pixels move as they are */
    i64 corner[3], pitch, plane_pitch;
    /* The column terms again, repeating the last up to a multiple of LANES. */
    _Alignas(CACHE_LINE) word fraction[3][MAX_WIDTH];
    word offset[MAX_WIDTH];
} tile;

CW_INLINE word top_of(u64 fraction) {
    return (word)(fraction >> (64 - WORD_BITS));
}

/* Whether the input is a plain array of numbers, with packed rows. */
static inline bool lies_in_rows(const reader *in) {
    const source *from = &in->from;
    const int size = format_size(in->format);
    return from->part == PART_ALONE && from->stride[0] == size && from->stride[1] >= 0 &&
           from->stride[2] >= 0 &&
           (((uintptr_t)in->data | (u64)(from->stride[1] | from->stride[2])) & (u64)(size - 1)) ==
               0;
}

/* Whether the input is already an array of reals. */
static inline bool holds_reals(const reader *in) {
    return in->format >= FORMAT_F32 && format_size(in->format) == sizeof(real) && !in->swapped &&
           lies_in_rows(in);
}

/* Multiplies some rows of values by the map's gain. */
static inline void apply_gain(const tile *t, int rows, real *values) {
    const real gain = real_from_word(t->map->gain);
    for (int i = 0; t->job->kind.scaled && i < rows * whole_lanes(t->width); i += LANES)
        v_store(values + i, v_load(values + i) * gain);
}

/* ---- cpu_sample.c: any map and filter ---- */

#define sample_rows VARIANT(sample_rows)
#define mend_rows VARIANT(mend_rows)
#define pick_rows VARIANT(pick_rows)

/* The values of some rows, given their terms. Each is padded to a multiple of LANES, and together
 * they are at most MAX_WIDTH. */
void sample_rows(const tile *t, const fixed (*row)[3], int rows, real *values);

/* Applies the rules for missing pixels to such values, if the taps are reals. */
void mend_rows(const tile *t, const fixed (*row)[3], int rows, real *values);

/* The nearest pixels of a tile with `stored`, into packed rows that are `stride` bytes apart. Only
 * each row's `kept` columns are read and written. */
void pick_rows(const tile *t, const fixed (*row)[3], const span *kept, int rows, u8 *to,
               i64 stride);

/* ---- cpu_aligned.c ---- */

#define suits_aligned VARIANT(suits_aligned)
#define aligns_in_place VARIANT(aligns_in_place)
#define plan_aligned VARIANT(plan_aligned)
#define sample_aligned VARIANT(sample_aligned)

enum { MOST_FOLDED = 16 };

/* What the rows of a tile share. */
typedef struct aligned_columns {
    _Alignas(CACHE_LINE) real weight[ALIGNED_WIDTH * MAX_TAPS]; /* by vector, tap and lane */
    word index[ALIGNED_WIDTH];         /* of a pixel's first tap, from its vector's `start` */
    word start[ALIGNED_WIDTH / LANES]; /* in the footprint */
    real least_phase[LANES];
    int spread; /* the greatest index */
    /* The footprint's columns that lie side by side, and where the image has the others. */
    span plain;
    int folded_count;
    struct {
        i64 column, source;
    } folded[MOST_FOLDED];
} aligned_columns;

/* Where rows of values go, and what to prefetch for each of them. */
typedef struct aligned_rows {
    real *values;
    i64 pitch;
    int columns;
    uintptr_t ahead;
    u64 ahead_stride[2];
} aligned_rows;

bool suits_aligned(const warp_job *job, const frame_map *map);

/* Whether a footprint can be read in the image itself, without the tile's `base`. */
bool aligns_in_place(const reader *in, const rect *taps);

/* For a tile of up to ALIGNED_WIDTH pixels, whose `offset` counts columns. */
void plan_aligned(const tile *t, const rect *taps, aligned_columns *plan);

/* The values of up to ALIGNED_ROWS rows, without the gain. Returns whether mend_rows is needed. */
bool sample_aligned(const tile *t, const aligned_columns *plan, const fixed (*row)[3], int rows,
                    aligned_rows to);

/* ---- cpu_widened.c ---- */

#define suits_two_passes VARIANT(suits_two_passes)
#define fit_two_passes VARIANT(fit_two_passes)
#define sample_in_two_passes VARIANT(sample_in_two_passes)

bool suits_two_passes(const warp_job *job, const frame_map *map);

/* Reduces the size of a tile to what the next function takes, which is at most WIDENED_ROWS rows.
 */
void fit_two_passes(const frame_map *map, i64 size[2]);

/* As sample_rows for a whole tile, which needs only its width and terms. The values lie in `room`,
 * of STAGE_BYTES. */
const real *sample_in_two_passes(const tile *t, const fixed (*row)[3], int rows, void *room);

#endif
