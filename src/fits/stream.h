/* Takes groups of frames to a writer in lanes. Each lane reads, warps and encodes a group of its
 * own and then writes it in its turn, so the stages of different groups overlap. Threads that no
 * lane keeps busy share the work inside a stage. */
#ifndef CUBEWARP_FITS_STREAM_H
#define CUBEWARP_FITS_STREAM_H

#include "io/writer.h"
#include "route.h"

enum { MAX_LANES = 3 };

typedef struct lane {
    reader reader;
    route_memory memory;
    packet tiles;
    cw_array result;      /* the stored values to write; with no frames, nothing is */
    cw_warp_options warp; /* its progress callback covers the group in hand */
    cw_fits_report report;
    double clock;
} lane;

/* Start from zeros, and end with stream_free. */
typedef struct stream {
    writer *writer;
    int64_t groups, group; /* how many, and the output frames in each but the last */
    /* Fills in the lane's `result`, by way of lane_warp. Several lanes call it at once. */
    cw_status (*produce)(void *user, int64_t group, lane *l);
    bool may_skip; /* groups may come out empty */
    void *user;
    lane lanes[MAX_LANES];
} stream;

/* The output frames that a lane should make at once: a volume's are all made together. */
int64_t stream_group_size(const image_job *job, const route *way);

/* Reads the group that starts at `first` with the lane's reader, and warps it. */
cw_status lane_warp(lane *l, const image_job *job, const route *way, const writer *w,
                    int64_t first);

/* `job` and `way` are those of the first group. Adds the lanes' times to the job's report. */
cw_status stream_run(stream *s, const image_job *job, const route *way);
void stream_free(stream *s);

#endif
