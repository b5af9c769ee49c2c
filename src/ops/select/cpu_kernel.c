/* The CPU's work on one share of a step. The loops are written for the compiler to vectorise. */
#include "ops/select/cpu_marks.h"

CW_INLINE void swap_numbers(u8 *restrict to, const u8 *from, i64 count, int size) {
    for (i64 i = 0; i < count; i++) {
        const u64 bits = swap_bytes(number_at(from + i * size, size), size);
        if (size == 2)
            memcpy(to + i * 2, &(u16){(u16)bits}, 2);
        else if (size == 4)
            memcpy(to + i * 4, &(u32){(u32)bits}, 4);
        else
            store_number(to + i * size, size, bits);
    }
}

const u8 *packed_input(const step *job, i64 first, i64 count, workspace *room) {
    const column *in = &job->columns[IN];
    const int size = in->size * (int)in->parts;
    const u8 *from = element_at(in, first);
    u8 *spare = (u8 *)room->numbers;
    if (count % 64 || in->at.stride != size) {
        copy_strided(spare, size, from, in->at.stride, count, size);
        memset(spare + count * size, 0, (size_t)((-count & 63) * size));
        from = spare;
    }
    if (!job->settings.in_swapped)
        return from;
    BY_SIZE(in->size, swap_numbers, (u8 *)room->swapped, from,
            steps_in(count, 64) * 64 * in->parts);
    return (const u8 *)room->swapped;
}

/* ---- Marks ---- */

static void mark_tile(const step *job, i64 tile, workspace *room) {
    const step_settings *s = &job->settings;
    const column *in = &job->columns[IN], *bits = &job->columns[BITS];
    const i64 first = tile * MARK_TILE, length = lesser(MARK_TILE, s->elements - first);
    const i64 batch = (i64)sizeof room->numbers / (in->size * in->parts);
    u64 words[MARK_TILE / 64] = {0}, marks = 0;
    for (i64 done = 0; done < length; done += batch) {
        const i64 count = lesser(batch, length - done), whole = steps_in(count, 64);
        const u8 *from = packed_input(job, first + done, count, room);
        if (in->parts == 1)
            BY_SIZE(in->size, mark_words, from, whole, s->test, words + done / 64, 1);
        else
            BY_SIZE(in->size, mark_words, from, whole, s->test, words + done / 64, 2);
    }
    words[(length - 1) / 64] &= existing_bits(s, first + (length - 1) / 64 * 64);
    for (int word = 0; word < MARK_TILE / 64; word++)
        marks += (u64)__builtin_popcountll(words[word]);
    if (bits->data)
        memcpy(element_at(bits, first / 64), words, sizeof words);
    store_number(element_at(&job->columns[STARTS], tile), 8, marks);
}

/* ---- Lists of marks ---- */

eight_places places_in_byte[256];

__attribute__((constructor)) static void list_places(void) {
    for (int byte = 0; byte < 256; byte++)
        for (int bit = 0, count = 0; bit < 8; bit++)
            if (byte >> bit & 1)
                ((volatile u16 *)&places_in_byte[byte])[count++] = (u16)bit; /* on any processor */
}

/* Takes the first two marks without asking whether they exist, which no predictor could tell. */
CW_INLINE u16 *list_by_bits(u64 word, int first, u16 *list) {
    u16 *end = list + __builtin_popcountll(word);
    do {
        for (int i = 0; i < 2; i++, word &= word - 1)
            *list++ = (u16)(first + __builtin_ctzll(word | (u64)1 << 63));
    } while (word);
    return end;
}

/* Visits only the words that have a mark. */
static void list_sparsely(const u8 *words, int length, u64 flip, u16 *list) {
    const criterion marked = {.ranges = {{{flip, 0}}}, .invert = ~(u64)0};
    u64 any[MARK_TILE / 64 / 64] = {0};
    mark_words(words, MARK_TILE / 64 / 64, marked, any, 1, sizeof(u64));
    for (int group = 0; group * 64 * 64 < length; group++)
        for (u64 left = any[group]; left; left &= left - 1) {
            const int word = 64 * group + __builtin_ctzll(left);
            list = list_by_bits(number_at(words + 8 * word, 8) ^ flip, 64 * word, list);
        }
}

static void write_marks(const step *job, i64 tile, i64 slice, workspace *room) {
    enum { DENSE = MARK_TILE / 48 };
    const step_settings *s = &job->settings;
    const u8 *starts = job->columns[STARTS].data;
    listing found = {room->list, 0, tile * MARK_TILE, tile_start(s, starts, tile)};
    found.count = tile_start(s, starts, tile + 1) - found.slot;
    if (!found.count)
        return;
    const u8 *words = element_at(&job->columns[BITS], found.first / 64);
    const u64 flip = s->complement ? ~(u64)0 : 0; /* what it adds past the end is not counted */
    const int length = (int)lesser(MARK_TILE, s->elements - found.first);
    u16 *list = room->list;
    if (found.count >= DENSE)
        for (int first = 0; first < length; first += 64)
            list = list_by_bytes(number_at(words + first / 8, 8) ^ flip, first, list);
    else
        list_sparsely(words, length, flip, list);
    write_list(job, found, slice, room);
}

void VARIANT(select_share)(const step *job, i64 number, i64 slice, workspace *room) {
    if (job->kind == STEP_MARK)
        mark_tile(job, number, room);
    else if (job->kind == STEP_WRITE_MARKS)
        write_marks(job, number, slice, room);
    else if (job->kind == STEP_WRITE_COPIES)
        write_copies(job, number, slice, room);
    else
        add_tile(job, number, room);
}
