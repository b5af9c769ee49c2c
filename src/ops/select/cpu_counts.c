/* The CPU's work on counts: sums, scans and copies. Compiled once for each instruction set. */
#include "ops/select/cpu_marks.h"

enum {
    LIST_LENGTH = 4096,
    MANY_COUNTS = COUNT_TILE / 32
}; /* so many touch most of a tile's lines */

/* Also marks those that are not 0, if the step has room for that. */
CW_INLINE u64 sum_counts(const step *job, i64 tile, const u8 *from, i64 count, int size) {
    const criterion nonzero = {.invert = ~(u64)0};
    u64 low = 0, high = 0, any = 0, words[COUNT_TILE / 64] = {0};
    mark_words(from, steps_in(count, 64), nonzero, words, 1, size);
    if (job->columns[BITS].data)
        memcpy(element_at(&job->columns[BITS], tile * COUNT_TILE / 64), words, sizeof words);
    for (i64 i = 0; i < count; i++) {
        const u64 bits = number_at(from + i * size, size);
        low += bits & 0xffffffff;
        high += bits >> 32;
        any |= bits;
    }
    if (any & job->settings.sign_bit)
        return NEGATIVE;
    return high >> 31 ? TOO_MANY : add_counts(high << 32, low);
}

CW_INLINE void scan_counts(const step *job, i64 tile, const u8 *from, i64 count, int size) {
    const column *out = &job->columns[INDICES];
    const i64 stride = out->at.stride;
    const u64 own = job->settings.inclusive ? ~(u64)0 : 0;
    u8 *restrict to = element_at(out, tile * COUNT_TILE);
    u64 sum = number_at(element_at(&job->columns[STARTS], tile), 8);
    for (i64 i = 0; i < count; i++) {
        const u64 bits = number_at(from + i * size, size);
        store_number(to + i * stride, 8, sum + (bits & own));
        sum += bits;
    }
}

/* `rank` is that of the first copy. */
static void write_ranks(const column *out, listing found, i64 rank) {
    u8 *restrict to = element_at(out, found.slot);
    const i64 stride = out->at.stride;
    for (i64 i = 0; i < found.count; i++, rank++) {
        rank &= -(i64)(found.list[i] == found.list[i - (i > 0)]);
        store_number(to + i * stride, 8, (u64)rank);
    }
}

/* Where a tile's copies have got to: an element that may have some, and a rank among them. */
typedef struct bookmark {
    const u16 *place, *end;
    u64 rank;
    const u8 *counts, *values; /* of the tile's first element */
    i64 count_stride, value_stride;
    int count_size;
    bool swapped;
} bookmark;

CW_INLINE u64 count_at(const bookmark *at) {
    const u64 bits = number_at(at->counts + *at->place * at->count_stride, at->count_size);
    return at->swapped ? swap_bytes(bits, at->count_size) : bits;
}

/* Repeats each element's place, or with `of_values` its value, until `wanted` are written to `to`.
 * Returns how many, which is 0 if the caller has changed the counts and they run out. */
CW_INLINE i64 repeat(bookmark *mark, u64 wanted, u8 *to, bool of_values, int size) {
    typedef u64 run __attribute__((vector_size(32)));
    const u64 length = sizeof(run) / (size_t)size, ones = ~(u64)0 / (~(u64)0 >> (64 - 8 * size));
    bookmark at = *mark;
    u64 done = -at.rank, count = 0; /* the first element's copies begin before `to` */
    for (u64 first = 0; at.place < at.end; at.place++, first = done) {
        const u64 bits =
            of_values ? number_at(at.values + *at.place * at.value_stride, size) : *at.place;
        const run same = (run){0} + bits * ones;
        count = count_at(&at);
        if (at.end - mark->place > MANY_COUNTS) { /* the next tile is likely to be as dense */
            const uintptr_t next =
                (uintptr_t)at.counts + (u64)((*at.place + COUNT_TILE) * at.count_stride);
            prefetch_far(next);
            prefetch_far(next + CACHE_LINE);
            prefetch_far((uintptr_t)at.values + (u64)((*at.place + COUNT_TILE) * at.value_stride));
        }
        done += count;
        memcpy(to + first * size, &same, sizeof same);
        if (__builtin_expect(count > length || done >= wanted, 0)) {
            for (first += length; first < done && first < wanted; first += length)
                memcpy(to + first * size, &same, sizeof same);
            if (done >= wanted)
                break;
        }
    }
    mark->place = at.place;
    mark->rank = count - (done - wanted);
    return at.place < at.end ? (i64)wanted : 0;
}

/* Lists the elements that may have copies, and starts the loads that long runs would space out. */
static bookmark open_tile(const step *job, i64 first, u16 *places) {
    const column *in = &job->columns[IN], *bits = &job->columns[BITS];
    const column *source = job->columns[SOURCE].data ? &job->columns[SOURCE] : in;
    u16 *end = places;
    for (int place = 0; place < COUNT_TILE; place += 64) {
        const u64 word = bits->data ? number_at(element_at(bits, (first + place) / 64), 8)
                                    : existing_bits(&job->settings, first + place);
        if (word)
            end = list_by_bytes(word, place, end);
    }
    const bookmark at = {.place = places,
                         .end = end,
                         .counts = element_at(in, first),
                         .values = element_at(source, first),
                         .count_stride = in->at.stride,
                         .value_stride = source->at.stride,
                         .count_size = in->size,
                         .swapped = job->settings.in_swapped};
    const i64 skip = 1 + (end - places) / (COUNT_TILE / 8); /* where they share lines */
    for (i64 i = 0; i < end - places; i += skip) {
        prefetch((uintptr_t)(at.counts + places[i] * at.count_stride));
        prefetch((uintptr_t)(at.values + places[i] * at.value_stride));
    }
    return at;
}

static bool wants_only_numbers(const step *job) {
    const column *all = job->columns;
    return all[VALUES].data && is_plain(&all[VALUES]) && !job->settings.swap_values &&
           !all[INDICES].data && !all[COORDINATES].data && !all[RANKS].data;
}

void write_copies(const step *job, i64 number, i64 slice, workspace *room) {
    const step_settings *s = &job->settings;
    const column *values = &job->columns[VALUES];
    const share own = find_share(s, job->columns[STARTS].data, number);
    if (own.first >= own.end)
        return;
    u16 *list = room->list;
    bookmark at = open_tile(job, own.tile * COUNT_TILE, list + LIST_LENGTH + 64);
    at.rank = (u64)(own.first - tile_start(s, job->columns[STARTS].data, own.tile));
    for (; at.place < at.end && at.rank && at.rank >= count_at(&at); at.place++)
        at.rank -= count_at(&at);
    for (i64 slot = own.first; slot < own.end && at.place < at.end; slot += LIST_LENGTH) {
        const u64 wanted = (u64)lesser(LIST_LENGTH, own.end - slot);
        if (wants_only_numbers(job)) {
            deliver(job, values, slot,
                    BY_SIZE(values->size, repeat, &at, wanted, (u8 *)room->results, true), room);
            continue;
        }
        const bookmark from = at;
        const listing found = {list, repeat(&at, wanted, (u8 *)list, false, sizeof *list),
                               own.tile * COUNT_TILE, slot};
        write_list(job, found, slice, room);
        if (job->columns[RANKS].data && !slice)
            write_ranks(&job->columns[RANKS], found, list[0] == *from.place ? (i64)from.rank : 0);
    }
}

void add_tile(const step *job, i64 tile, workspace *room) {
    const step_settings *s = &job->settings;
    const i64 first = tile * COUNT_TILE, length = lesser(COUNT_TILE, s->elements - first);
    const u8 *counts = packed_input(job, first, length, room);
    const int size = job->columns[IN].size;
    if (job->kind == STEP_SCAN) {
        BY_SIZE(size, scan_counts, job, tile, counts, length);
        return;
    }
    store_number(element_at(&job->columns[STARTS], tile), 8,
                 BY_SIZE(size, sum_counts, job, tile, counts, length));
}
