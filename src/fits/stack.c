/* cw_fits_stack: many files to one image, with its weight and variance. Their windows arrive
 * together, so each goes straight to its place in the file. Where tiles or integers are wanted,
 * they go to a draft, from which each plane is then coded in bands. */
#include "cards/options.h"
#include "io/progress.h"
#include "io/values.h"
#include "io/writer.h"
#include "pile.h"
#include "world/world.h"

#include <math.h>
#include <stdio.h>

enum { BAND_PIXELS = 1 << 22 };

typedef struct stacking {
    cw_fits_stack_options how;
    cw_stack_options stack;
    image_job job; /* for the options */
    pile pile;
    const cw_world *grid;
    cw_world *chosen; /* the grid, unless it was given */
    int planes;
    cw_type type; /* floating */
    output out, draft;
    const output *target;        /* of the windows */
    int64_t starts[PLANE_COUNT]; /* of the planes there */
} stacking;

static cw_status read_frame(void *user, int64_t index, const int64_t first[2],
                            const cw_planes *window) {
    return pile_read(&((const stacking *)user)->pile, index, first, window);
}

static cw_status write_window(void *user, const int64_t first[2], const cw_planes *window) {
    const stacking *s = user;
    const cw_array *const planes[PLANE_COUNT] = {&window->image, &window->weight,
                                                 &window->variance};
    const int64_t width = s->grid->size[0];
    for (int k = 0; k < PLANE_COUNT && planes[k]->axes; k++) {
        const cw_array *a = planes[k];
        const int64_t rows = a->shape[0] == width ? a->shape[1] : 1;
        for (int64_t y = 0; y < a->shape[1]; y += rows)
            TRY(output_write_at(
                s->target, s->starts[k] + ((first[1] + y) * width + first[0]) * a->stride[0],
                (char *)a->data + a->offset + y * a->stride[1], (size_t)(rows * a->stride[1])));
    }
    return CW_OK;
}

static cw_status combine(stacking *s) {
    const double first_pass = s->how.match_backgrounds ? 0.5 : 0;
    progress_share share = {&s->job.warp, 0, first_pass};
    const cw_warp_options warp = options_for_share(&share);
    cw_stack_options options = s->stack;
    options.warp = &warp;
    options.read = read_frame;
    options.write = write_window;
    options.user = s;
    if (s->how.match_backgrounds)
        TRY(cw_match_backgrounds(s->pile.frames, s->pile.count, s->grid->size, &options));
    share = (progress_share){&s->job.warp, first_pass, 1 - first_pass};
    cw_array outline = cw_image(NULL, s->type, s->grid->size[0], s->grid->size[1]);
    outline.byte_swapped = FILE_ORDER_IS_SWAPPED;
    const cw_planes result = {outline, outline, s->pile.has_variances ? outline : (cw_array){0}};
    TRY((s->how.drizzles ? cw_drizzle : cw_stack)(s->pile.frames, s->pile.count, &result,
                                                  &options));
    cw_fits_report *report = s->job.options.report;
    if (report) {
        snprintf(report->device, sizeof report->device, "%s", cw_last_device());
        snprintf(report->path, sizeof report->path, "%s", cw_last_path());
    }
    return CW_OK;
}

static const char *extension_name(int which) {
    return which == WEIGHT_PLANE ? "WEIGHT" : "VARIANCE";
}

static void describe(const stacking *s, int which, header *h) {
    wcs_remove_further_axes(h);
    header_take_grid(h, &s->grid->cards, s->grid->size);
    if (which != IMAGE_PLANE) {
        header_set_text(h, "EXTNAME", extension_name(which));
        return;
    }
    char text[256];
    header_remove(h, "EXTNAME EXTVER INHERIT NEXTEND BSCALE BZERO");
    header_drop_stale(h);
    header_set_integer(h, "NCOMBINE", s->pile.count);
    if (s->how.drizzles)
        snprintf(text, sizeof text, "cubewarp %s: drizzled, pixfrac %g", cw_version(),
                 s->stack.pixfrac);
    else
        snprintf(text, sizeof text, "cubewarp %s: stacked, method %s, filter %s", cw_version(),
                 cw_method_name(s->stack.method), cw_filter_name(s->job.warp.filter));
    header_add_history(h, text);
    header_add_history(h, "cards other than coordinates are those of the first frame");
    if (s->job.options.history)
        header_add_history(h, s->job.options.history);
}

static cw_status plan_plane(stacking *s, int which, writer *w) {
    const cw_fits_options *options = &s->job.options;
    cw_fits_storage storage;
    TRY(storage_for_type(which == IMAGE_PLANE && options->has_type ? options->type : s->type,
                         &storage));
    storage.has_blank = type_is_integer(storage.type) && s->job.warp.fill.kind == CW_VALUE_UNSET;
    /* An unsigned image has true zeros, and seldom its highest value. */
    storage.blank = (int64_t)(!storage.has_blank                ? 0
                              : type_lowest(options->type) == 0 ? type_highest(storage.type)
                                                                : type_lowest(storage.type));
    cw_fits_hdu image = s->pile.first;
    if (which != IMAGE_PLANE)
        snprintf(image.name, sizeof image.name, "%s", extension_name(which));
    image.axes = 2;
    memcpy(image.shape, s->grid->size, sizeof s->grid->size);
    if (*image.compression) /* bands need tiles of single rows */
        snprintf(image.compression, sizeof image.compression, "%s", METHOD_NAMES[METHOD_RICE]);
    *w = writer_plan(&s->out, &image, &storage, options);
    return CW_OK;
}

/* Takes rows of the draft to the storage of `w`. */
static cw_status code_rows(const stacking *s, writer *w, const cw_array *drafted, int64_t first,
                           cw_array *memory, packet *tiles) {
    cw_array rows;
    cw_warp_options rounding = CW_WARP_DEFAULTS;
    rounding.device = "cpu";
    rounding.threads = s->job.warp.threads;
    if (w->storage.has_blank)
        rounding.out_blank = integer_value((long double)w->storage.blank + w->storage.zero);
    TRY(frames_in(memory, cw_fits_physical_type(&w->storage), drafted->shape, drafted->shape[2],
                  &rows));
    rows.byte_swapped = writer_takes_swapped(w);
    TRY(cw_shift(drafted, &rows, (const double[]){0, 0}, 1, &rounding));
    if (rows.type != w->storage.type)
        pixels_flip_sign(&rows);
    if (w->coding.method != METHOD_NONE)
        TRY(encode_frames(&w->coding, &rows, first, rounding.threads, tiles));
    return writer_append_rows(w, &rows, tiles);
}

static cw_status code_plane(const stacking *s, int which, writer *w) {
    const int64_t *size = s->grid->size, band = (BAND_PIXELS - 1) / size[0] + 1;
    cw_array memory[2] = {0}, drafted;
    packet tiles = {0};
    cw_status status = CW_OK;
    for (int64_t y = 0; y < size[1] && status == CW_OK; y += band) {
        const int64_t count = size[1] - y < band ? size[1] - y : band;
        status = frames_in(&memory[0], s->type, (int64_t[]){size[0], 1}, count, &drafted);
        drafted.byte_swapped = FILE_ORDER_IS_SWAPPED;
        if (status == CW_OK)
            status = read_at(s->draft.descriptor, s->starts[which] + y * drafted.stride[2],
                             (size_t)(count * drafted.stride[2]), drafted.data);
        if (status == CW_OK)
            status = code_rows(s, w, &drafted, y, &memory[1], &tiles);
        if (status == CW_OK)
            status = report_progress(&s->job.warp, 1);
    }
    cw_array_free(&memory[0]);
    cw_array_free(&memory[1]);
    packet_free(&tiles);
    return status;
}

static int64_t plane_bytes(const stacking *s) {
    return s->grid->size[0] * s->grid->size[1] * (int64_t)cw_type_size(s->type);
}

/* Without a draft, it leaves room for the pixels. */
static cw_status write_plane(stacking *s, int which) {
    writer w;
    header h;
    TRY(plan_plane(s, which, &w));
    TRY(header_parse(&h, which == IMAGE_PLANE ? s->pile.header : ""));
    describe(s, which, &h);
    storage_to_header(&h, &(cw_fits_storage){0}, &w.storage);
    cw_status status = writer_begin(&w, &h);
    if (status == CW_OK && s->target == &s->draft) {
        status = code_plane(s, which, &w);
    } else {
        s->starts[which] = s->out.size;
        s->out.size += plane_bytes(s);
    }
    if (status == CW_OK)
        status = writer_end(&w);
    writer_free(&w);
    header_free(&h);
    return status;
}

static cw_status choose_grid(stacking *s) {
    int64_t culprit;
    if ((s->grid = s->how.grid))
        return CW_OK;
    const cw_status status = world_cover((const cw_world *const *)s->pile.worlds, s->pile.count,
                                         s->how.scale, &culprit, &s->chosen);
    s->grid = s->chosen;
    return culprit < 0 ? status : pile_blame(&s->pile, culprit, status);
}

static cw_status write_stack(stacking *s, const char *path) {
    const cw_fits_options *options = &s->job.options;
    TRY(output_create(&s->out, path, options->overwrite));
    TRY(pile_gather(&s->pile, &s->how));
    TRY(choose_grid(s));
    if ((double)s->grid->size[0] * (double)s->grid->size[1] > 0x1p52)
        return FAIL(CW_ERROR_ARGUMENT, "the output is too large for any disk");
    TRY(pile_place(&s->pile, s->grid, &s->job.warp));
    s->planes = s->pile.has_variances ? 3 : 2;
    const bool is_wide = options->has_type
                             ? options->type != CW_FLOAT32 && cw_type_size(options->type) > 2
                             : s->pile.is_wide;
    s->type = is_wide ? CW_FLOAT64 : CW_FLOAT32;

    writer w;
    long double fill;
    TRY(plan_plane(s, IMAGE_PLANE, &w));
    if (s->job.warp.fill.kind != CW_VALUE_UNSET)
        TRY(storage_value(&w.storage, "fill", s->job.warp.fill, &fill));
    const bool needs_draft = w.coding.method != METHOD_NONE || w.storage.type != s->type;
    s->target = needs_draft ? &s->draft : &s->out;
    if (needs_draft) {
        TRY(output_create(&s->draft, path, true));
        for (int k = 0; k < s->planes; k++)
            s->starts[k] = k * plane_bytes(s);
        TRY(combine(s));
    }
    for (int k = 0; k < s->planes; k++)
        TRY(write_plane(s, k));
    if (!needs_draft)
        TRY(combine(s));
    TRY(world_write_tables(s->grid, &s->out));
    return output_commit(&s->out, &s->job.warp);
}

cw_status cw_fits_stack(const char *const *inputs, int64_t count, const char *path,
                        const cw_fits_stack_options *how, const cw_fits_options *options) {
    if (!inputs || count < 1 || !path)
        return FAIL(CW_ERROR_ARGUMENT, "cw_fits_stack needs inputs and an output");
    stacking s = {.how = CW_FITS_STACK_DEFAULTS,
                  .stack = CW_STACK_DEFAULTS,
                  .out.descriptor = -1,
                  .draft.descriptor = -1};
    TRY(adopt_options(&s.how, sizeof s.how, how));
    TRY(adopt_options(&s.stack, sizeof s.stack, s.how.stack));
    TRY(job_start(&s.job, NULL, NULL, s.stack.warp, options));
    if (!cw_method_name(s.stack.method))
        return FAIL(CW_ERROR_ARGUMENT, "unknown method");
    if (s.how.grid && s.how.scale != 0)
        return FAIL(CW_ERROR_ARGUMENT, "a grid has its own scale: give one or the other");
    s.pile = (pile){.inputs = inputs, .input_count = count, .options = &s.job.options};
    const cw_status status = write_stack(&s, path);
    output_close(&s.draft);
    output_close(&s.out);
    cw_world_free(s.chosen);
    pile_free(&s.pile);
    return status;
}
