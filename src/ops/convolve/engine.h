/* Passes, the stencils that they apply, and the back ends that run them. Arrays here have three
 * axes. */
#ifndef CW_OPS_CONVOLVE_ENGINE_H
#define CW_OPS_CONVOLVE_ENGINE_H

#include <cubewarp/convolve.h>

#include "ops/convolve/layout.h"
#include "ops/convolve/transforms.h"
#include "ops/warp/job.h"

/* Working memory. Start from zeros. */
typedef struct buffer {
    cw_array array;
    kept *block; /* on a device */
    size_t bytes;
} buffer;

typedef struct backend backend;

/* What the passes of one call share. */
typedef struct engine {
    target where;
    const backend *back[2]; /* by precision */
    progress watcher;
    cw_progress report;
    void *user;
    double reported;
    double room;  /* bytes that a stencil may work in */
    bool repeats; /* stencils will be applied again */
    buffer work[2], found;
} engine;

typedef struct pass {
    bool wide;
    feed in;
    drain out;
    void *in_data, *out_data, *operands[2];
    bool zero_outside; /* the channel is 0 past the border */
    survey *found;     /* NULL for no survey */
    int spoilers;      /* findings after which the results do not matter */
    bool may_spread;   /* NaN is none of them if the sums carry it to the right outputs */
} pass;

/* ---- method.c ---- */

/* All that the choice of a method depends on. */
typedef struct problem {
    i64 size[3], length[3]; /* of the kernel and the output */
    i64 live_first[3], live_end[3];
    i64 period[3]; /* of an input that wraps, else 0 */
    i64 method, wide, separable, repeats, room;
} problem;

typedef struct scheme {
    cw_convolve_method method;
    bool is_fused;                    /* by our own GPU kernels, not by a library */
    i64 length[3], step[3], tiles[3]; /* of the transforms */
    i64 batch;                        /* tiles that a GPU transforms at a time */
    double seconds;                   /* on one thread, or on the GPU */
} scheme;

/* Longer direct sums could pass the error bound in float32. */
enum { MOST_NARROW_TAPS = 512 };

static inline i64 product_of(const i64 length[3]) {
    return length[0] * length[1] * length[2];
}

static inline bool is_one_line(const i64 size[3]) {
    return size[1] == 1 && size[2] == 1;
}

/* The transforms that a device takes from a library. */
const kept_kind *transforms_of(const cw_device *device);

/* Whether this build can transform a kernel of that size on the device. */
bool can_transform(const cw_device *device, const i64 size[3]);

/* The CPU's own transforms work on vectors, which have this size without AVX. */
enum { PORTABLE_VECTOR_BYTES = 16 };

/* The vectors that hold a real line's frequencies there. */
static inline i64 frequency_groups(i64 length, i64 lanes) {
    return steps_in(length / 2 + 2, lanes);
}

enum { MOST_FUSED_POINTS = 32 };

/* The points that each GPU thread holds in a fused transform of this length; 0 if there is none. */
int fused_points(i64 length);
size_t fused_shared_bytes(i64 length);

cw_status choose_scheme(const problem *job, const target *where, scheme *best);

/* ---- stencil.c ---- */

/* A caller's kernel, checked. */
typedef struct kernel_source {
    cw_array array;
    int axes;
    int exponent; /* of its largest magnitude */
    int flags;    /* of its survey */
    buffer copy;
} kernel_source;

/* Which weights are made of a kernel, and for what. */
typedef struct recipe {
    cw_device *device;
    i32 set, wide, method;
    i32 channel, part, reversed;
    i32 needs_sums, unused;
} recipe;

/* A direct sum along some axes, with its first weight. */
typedef struct sum_stage {
    i32 size[3], flush;
    i64 first;
} sum_stage;

/* Output p is the sum of weights[t] in[p + t], times `gain`. Start from zeros. */
typedef struct stencil {
    recipe made_by;
    bool has_weights, is_separable, has_zeros, has_negatives;
    i64 size[3];
    double gain, sum, magnitude; /* the last two if the recipe needs them */
    buffer weights, factors;     /* where the kernel is; the factors of each axis in turn */
    /* For the last pass. */
    problem solved;
    scheme plan;
    bool is_ready;
    buffer uploaded;
    cw_array taps; /* the weights or the factors, on the engine's device */
    sum_stage stages[3];
    int stage_count;
    buffer spectrum;
    bool is_half_done; /* the spectrum lacks the transforms on its last axis */
    kept *transforms[3];
} stencil;

/* `what` names the kernel in messages. With `keeps`, the caller's memory is not used again. */
cw_status open_kernel(const char *what, const cw_array *kernel, void *queue, bool keeps,
                      kernel_source *opened);

/* Whether applying the kernel by this method needs float64, whatever the arrays' types. */
bool kernel_needs_wide(const kernel_source *kernel, cw_convolve_method by, const cw_device *device,
                       const cw_array *out);

/* Does nothing if the stencil was made so already. The recipe's place is taken from the engine. */
cw_status make_stencil(engine *e, kernel_source *kernel, recipe how, stencil *s);

/* Applies it. The feed's live range is set here. */
cw_status run_stencil(engine *e, pass *p, stencil *s);

/* The time of one pass on one CPU thread. */
double stencil_cpu_seconds(const kernel_source *kernel, const cw_array *out, bool wide, isa set);

void free_stencil(stencil *s);

/* ---- The back ends ---- */

struct backend {
    cw_status (*map)(engine *e, const pass *p);
    cw_status (*sum)(engine *e, const pass *p, const stencil *s);
    /* Makes the spectrum of the weights, which `p` reads. */
    cw_status (*prepare)(engine *e, const pass *p, stencil *s);
    cw_status (*transform)(engine *e, const pass *p, stencil *s);
};

extern const backend gpu_convolution;

/* ---- engine.c ---- */

/* `e` must stay in place. `report` may be NULL. */
void start_engine(engine *e, const target *where, cw_progress report, void *user);

/* Waits for the work queued so far. */
cw_status await_engine(const engine *e);

/* Waits, and frees the engine's memory. Returns `status`, or the wait's failure. */
cw_status stop_engine(engine *e, cw_status status);

static inline cw_type real_type(bool wide) {
    return wide ? CW_FLOAT64 : CW_FLOAT32;
}

static inline u64 bits_of_real(bool wide, double value) {
    return wide ? as_ulong(value) : as_uint((float)value);
}

/* Makes a buffer a packed array on the host or the engine's device. Its contents are lost. */
cw_status reserve_buffer(const engine *e, cw_device *device, cw_type type, const i64 shape[3],
                         buffer *b);

/* Only once no work on it is queued. */
void release_buffer(buffer *b);

/* Copies after the work queued so far, and waits. */
cw_status copy_in_turn(const engine *e, const cw_array *from, const cw_array *to);

/* `there` receives the array if it is on that device, or else a copy in `b`. An array in host
 * memory must stay as it is until the engine has waited. */
cw_status bring_array(const engine *e, cw_device *device, const cw_array *array, buffer *b,
                      cw_array *there);

/* `there` receives an output, or a stand-in on the engine's device for send_output to copy back. */
cw_status place_output(const engine *e, const cw_array *out, buffer *b, cw_array *there);
cw_status send_output(const engine *e, const cw_array *there, const cw_array *out);

/* A box of an array. */
cw_array array_box(const cw_array *array, const i64 first[3], const i64 length[3]);

/* The first `axes` axes of an array at an offset, then `frames` at that stride. */
cw_array array_frames(const cw_array *array, int axes, i64 offset, i64 frames, i64 stride);

/* A plain copy with edges of 0 and gains of 1. Without `out`, nothing is stored. */
pass pass_between(bool wide, const cw_array *in, const cw_array *out);

/* Makes a pass read or write the real (0) or imaginary (1) part of an array that is complex. */
void read_part(pass *p, const cw_array *in, int part);
void write_part(pass *p, const cw_array *out, int part);

/* Sets what is stored, from operands that have one layout. `b` may be NULL. */
void store_with(pass *p, int store, const cw_array *a, const cw_array *b);

/* For a pass whose taps end at `reach`. */
void set_live_range(pass *p, int axis, i64 reach);

/* Runs a pass that has no stencil. */
cw_status run_map(engine *e, pass *p);

/* The same, but on the CPU if the array that it reads is in host memory. */
cw_status map_where_it_lies(engine *e, const cw_array *array, pass *p);

/* Adds to a survey, on any thread. */
void merge_survey(survey *all, survey found);

/* The power of two of a survey's largest magnitude; 0 if all is 0. */
int survey_power(survey found, bool wide);

/* Checks the blanks and the types, and gives what marks missing pixels in the two arrays. */
cw_status plan_blanks(const cw_array *in, const cw_array *out, cw_value blank, cw_value out_blank,
                      source *from, coding *code);

/* Whether float32 arithmetic is too coarse for either array. */
bool arrays_need_wide(const cw_array *in, const cw_array *out);

#endif
