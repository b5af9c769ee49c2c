/* Which input pixels a piece of the output reads. */
#include "ops/warp/job.h"

coverage footprint(const warp_job *job, const frame_map *map, const rect *area, rect *taps) {
    coverage result = job_has_input(job) ? NO_FILL : ALL_FILL;
    taps->first[2] = 0;
    taps->end[2] = 1;
    for (int axis = 0; axis < job_axes(job); axis++) {
        const axis_map *line = &map->axis[axis];
        /* Each term is monotonic, so the extremes lie at corners. */
        const bool falls[3] = {line->per_column.whole < 0, line->per_row.whole < 0,
                               line->per_plane.whole < 0};
        i64 at[2][3];
        for (int i = 0; i < 3; i++) {
            at[falls[i]][i] = area->first[i];
            at[!falls[i]][i] = area->end[i] - 1;
        }
        fixed low = position_of(line, at[0][0], at[0][1], at[0][2], job->grain);
        fixed high = position_of(line, at[1][0], at[1][1], at[1][2], job->grain);
        taps->first[axis] = low.whole - line->reach + 1;
        taps->end[axis] =
            high.whole + 1 + (job->kind.by.filter == FILTER_NEAREST ? 0 : line->reach);
        if (!job->bounded || result == ALL_FILL)
            continue;
        const fill_bounds *bounds = &job->bounds;
        if (fixed_less(high, bounds->low) || !fixed_less(low, bounds->high[axis]))
            result = ALL_FILL;
        else if (!within(bounds, axis, low) || !within(bounds, axis, high))
            result = SOME_FILL;
    }
    return result;
}

bool job_footprint(const warp_job *job, rect *taps) {
    bool any = false;
    for (i64 frame = 0; frame < job_map_count(job); frame++) {
        rect own;
        if (footprint(job, job->maps + frame, &job->area, &own) == ALL_FILL)
            continue;
        for (int axis = 0; axis < 3; axis++) {
            taps->first[axis] =
                any ? least_of(taps->first[axis], own.first[axis]) : own.first[axis];
            taps->end[axis] = any ? most_of(taps->end[axis], own.end[axis]) : own.end[axis];
        }
        any = true;
    }
    return any;
}

double footprint_length(const axis_map *map, const i64 size[3]) {
    return fabs(fixed_value(map->per_column)) * (double)(size[0] - 1) +
           fabs(fixed_value(map->per_row)) * (double)(size[1] - 1) +
           fabs(fixed_value(map->per_plane)) * (double)(size[2] - 1) + 2 * (double)map->reach +
           TAP_SLACK + 2;
}

void fit_window(source *from, int axis, i64 first, i64 end) {
    const i64 n = from->size[axis], turn = from->edge == EDGE_MIRROR ? n - 1 : n;
    if (from->edge > EDGE_CLAMP && end - first > turn - (from->edge == EDGE_WRAP))
        return;
    i64 a = fold(first, n, from->edge), b = fold(end - 1, n, from->edge), c = a;
    if (from->edge == EDGE_WRAP) {
        b = a + end - first - 1;
    } else if (from->edge > EDGE_CLAMP && turn) {
        i64 next_turn = first + turn - (first % turn + turn) % turn;
        c = next_turn < end ? fold(next_turn, n, from->edge) : c;
    }
    from->start[axis] = least_of(least_of(a, b), c);
    from->held[axis] = most_of(most_of(a, b), c) + 1 - from->start[axis];
}

outline outline_of(const frame_map *map, i64 width, i64 height) {
    enum { STEEPEST = 8 };        /* flatter sides would trim next to nothing */
    double side[2][2], corner[2]; /* by side and axis; the first pixel's position in the box */
    for (int axis = 0; axis < 2; axis++) {
        side[0][axis] = fixed_value(map->axis[axis].per_column) * (double)(width - 1);
        side[1][axis] = fixed_value(map->axis[axis].per_row) * (double)(height - 1);
        corner[axis] =
            (double)map->axis[axis].reach - 0.5 - fmin(side[0][axis], 0) - fmin(side[1][axis], 0);
    }
    outline shape = {.low = {-INFINITY, -INFINITY}, .high = {INFINITY, INFINITY}};
    for (int band = 0; band < 2; band++) {
        const double *along = side[band], *across = side[!band];
        if (fabs(along[0]) >= STEEPEST * fabs(along[1]))
            continue;
        double slope = shape.slope[band] = along[0] / along[1];
        double near = corner[0] - slope * corner[1], far = near + across[0] - slope * across[1];
        /* The filter's reach, and the corner's unknown fraction of a pixel. */
        double margin =
            fabs(slope) * ((double)map->axis[1].reach + 0.75) + (double)map->axis[0].reach + 0.75;
        shape.low[band] = fmin(near, far) - margin;
        shape.high[band] = fmax(near, far) + margin + 1 + TAP_SLACK;
    }
    return shape;
}

double taps_per_pixel(const warp_job *job) {
    if (job->kind.by.filter == FILTER_NEAREST)
        return 1;
    if (job->kind.by.filter == FILTER_PREFILTER)
        return 2 * job->how.spline_reach + 1;
    const i64 count = job->kind.by.widened ? job_map_count(job) : 1;
    double sum = 0;
    for (i64 frame = 0; frame < count; frame++) {
        double taps = 1;
        for (int axis = 0; axis < job_axes(job); axis++)
            taps *= 2 * (double)job->maps[frame].axis[axis].reach;
        sum += taps;
    }
    return sum / (double)count;
}

bool keeps_to_outline(const warp_job *job, const source *from, const rect *taps, int margin,
                      int last_edge) {
    bool inside = true;
    for (int axis = 0; axis < 2; axis++)
        inside =
            inside && taps->first[axis] >= margin && taps->end[axis] + margin <= from->size[axis];
    return !job->per_frame && !job->kind.by.volume &&
           (inside || (job->bounded && from->edge <= last_edge));
}
