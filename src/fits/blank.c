/* The ends of the type's range are the best blanks, since interpolation seldom reaches them.
 * Where the image holds both, the range is searched upwards, a window a pass. */
#include "blank.h"

#include "io/progress.h"
#include "io/values.h"

#include <math.h>
#include <string.h>

enum { WINDOW = 1 << 16, CHUNK = 1 << 12 };

/* Which values the output would hold, as doubles, in terms that are exact near the window. */
typedef struct census {
    double lowest, highest, window_start;
    bool has_lowest, has_highest, has_missing;
    unsigned char in_window[WINDOW / 8];
} census;

static void count_value(census *c, double value) {
    if (isnan(value)) {
        c->has_missing = true;
        return;
    }
    value = rint(value);
    c->has_lowest |= value <= c->lowest;
    c->has_highest |= value >= c->highest;
    const double place = value - c->window_start;
    if (place >= 0 && place < WINDOW)
        c->in_window[(int)place / 8] |= 1 << (int)place % 8;
}

static cw_status count_frames(census *c, const cw_array *frames, const cw_fits_storage *storage) {
    const int64_t count = pixel_count(frames);
    cw_array chunk = *frames;
    chunk.axes = 1;
    for (int64_t done = 0; done < count; done += CHUNK, chunk.offset += CHUNK * chunk.stride[0]) {
        double values[CHUNK];
        chunk.shape[0] = count - done < CHUNK ? count - done : CHUNK;
        const cw_status status = pixels_to_physical(&chunk, storage, values);
        if (status != CW_OK)
            return status;
        for (int64_t i = 0; i < chunk.shape[0]; i++)
            count_value(c, values[i]);
    }
    return CW_OK;
}

static cw_status next_group(reader *r, int64_t first, const cw_warp_options *options,
                            cw_array *frames) {
    const cw_status status = report_progress(options, 0);
    return status == CW_OK ? reader_frames(r, first, frames) : status;
}

/* The usual case, at the speed of memory: stored values are kept, and this one is free. */
static cw_status try_stored(reader *r, int64_t value, const cw_warp_options *options,
                            blank_search *result) {
    for (int64_t first = 0; first < r->image->frames; first += r->group) {
        cw_array frames;
        const cw_status status = next_group(r, first, options, &frames);
        if (status != CW_OK || pixels_hold(&frames, value))
            return status;
    }
    *result = (blank_search){.found = true, .blank = value};
    return CW_OK;
}

/* A value that the census did not meet, or NaN. */
static long double free_value(const census *c, cw_type type) {
    if (!c->has_lowest)
        return type_lowest(type);
    if (!c->has_highest)
        return type_highest(type);
    for (int i = 0; i < WINDOW && c->window_start + i < c->highest; i++)
        if (!(c->in_window[i / 8] >> i % 8 & 1))
            return c->window_start + i;
    return NAN;
}

cw_status blank_find(reader *r, const cw_fits_storage *out, bool converts,
                     const cw_warp_options *options, blank_search *result) {
    *result = (blank_search){0};
    cw_status status = CW_OK;
    cw_fits_storage in = r->image->storage;
    if (!converts) {
        in.scale = 1;
        in.zero = 0;
        status = try_stored(r, (int64_t)type_lowest(out->type), options, result);
        if (status == CW_OK && !result->found)
            status = try_stored(r, (int64_t)type_highest(out->type), options, result);
    }

    const cw_type type = converts ? cw_fits_physical_type(out) : out->type;
    census c = {.lowest = (double)type_lowest(type), .highest = (double)type_highest(type)};
    c.window_start = fmax(c.lowest, -0x1p52) + 1;
    while (status == CW_OK && !result->found && c.window_start < c.highest) {
        for (int64_t first = 0; status == CW_OK && first < r->image->frames; first += r->group) {
            cw_array frames;
            status = next_group(r, first, options, &frames);
            if (status == CW_OK)
                status = count_frames(&c, &frames, &in);
        }
        const long double value = free_value(&c, type);
        result->input_has_missing = c.has_missing;
        result->found = !isnan(value);
        if (result->found)
            result->blank = (int64_t)(value - (converts ? out->zero : 0));
        c.window_start += WINDOW;
        memset(c.in_window, 0, sizeof c.in_window);
    }
    return status;
}

cw_status blank_is_held(reader *r, const cw_fits_storage *out, bool converts, bool *is_held) {
    cw_array frame;
    TRY(reader_frames(r, 0, &frame));
    if (!converts) {
        *is_held = pixels_hold(&frame, out->blank);
        return CW_OK;
    }
    const cw_type type = cw_fits_physical_type(out);
    const double blank = (double)out->blank + out->zero;
    census c = {.lowest = (double)type_lowest(type),
                .highest = (double)type_highest(type),
                .window_start = blank};
    TRY(count_frames(&c, &frame, &r->image->storage));
    *is_held = blank == c.lowest    ? c.has_lowest
               : blank == c.highest ? c.has_highest
                                    : c.in_window[0] & 1;
    return CW_OK;
}
