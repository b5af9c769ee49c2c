/* Calabretta et al. 2004, "Representations of distortions in FITS world coordinate systems", in the
 * order that HST's headers use. wcslib reads no lookup table, and SIP is summed with them. */
#include "detector.h"

#include "fits/io/reader.h"
#include "fits/io/values.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ROUNDS = 30, FINE_STEP = 16 };
static const double SETTLED = 1e-8, D2IM_SETTLED = 2e-5; /* pixels */

/* The number in a card such as DP1 = 'AXIS.1: 2'. */
static int record_field(const header *h, const char *name, const char *field, int fallback) {
    for (card *c = h->cards; c < h->cards + h->count; c++) {
        char text[CARD_SIZE];
        header_text(&(header){.cards = c, .count = 1}, name, text);
        if (matches(text, key("%s:*", field).text))
            return (int)fmin(fmax(strtod(strchr(text, ':') + 1, NULL), 0), 1e9);
    }
    return fallback;
}

static cw_status read_values(const cw_fits *file, const cw_fits_hdu *hdu, lookup *t) {
    cw_fits_hdu image = *hdu;
    image.shape[1] = hdu->axes > 1 ? hdu->shape[1] : 1;
    memcpy(t->size, image.shape, sizeof t->size);
    if (!(t->values = calloc((size_t)(t->size[0] * t->size[1]), sizeof *t->values)))
        return FAIL(CW_ERROR_MEMORY, "no memory for a lookup table");
    reader r = {file, &image, 1, 1, NAN, .held = -1};
    cw_array stored;
    cw_status status = reader_frames(&r, 0, &stored);
    if (status == CW_OK)
        status = pixels_to_physical(&stored, &hdu->storage, t->values);
    reader_close(&r);
    return status;
}

static cw_status find_table(const cw_fits *file, lookup *t) {
    if (!file)
        return FAIL(CW_ERROR_FILE,
                    "its lookup-table distortion lies in the file's extension %s, which a header "
                    "alone does not give",
                    t->name);
    for (int n = 0; n < file->count; n++) {
        const cw_fits_hdu *hdu = &file->hdus[n].about;
        if (!matches(hdu->name, t->name) || hdu->kind != CW_FITS_IMAGE || hdu->axes > 2 ||
            *hdu->compression)
            continue;
        header h;
        TRY(header_parse(&h, hdu->header));
        const bool is_it = header_number(&h, "EXTVER", 1) == t->version;
        for (int k = 0; k < 2; k++) {
            t->crpix[k] = header_number(&h, key("CRPIX%d", k + 1).text, 0);
            t->crval[k] = header_number(&h, key("CRVAL%d", k + 1).text, 0);
            t->cdelt[k] = header_number(&h, key("CDELT%d", k + 1).text, 1);
        }
        header_free(&h);
        if (is_it)
            return read_values(file, hdu, t);
    }
    return FAIL(CW_ERROR_FILE, "its lookup-table distortion needs the extension %s, version %d",
                t->name, t->version);
}

static cw_status read_table(header *h, const cw_fits *file, int index, lookup *t) {
    const int axis = index % 2;
    const bool is_first = index < 2;
    const keyword kind = key(is_first ? "D2IMDIS%d" : "CPDIS%d", axis + 1);
    const keyword record = key(is_first ? "D2IM%d" : "DP%d", axis + 1);
    /* The older form names the one axis that its table runs along and corrects. */
    const bool is_old = is_first && header_number(h, "AXISCORR", 0) == axis + 1;
    if (!is_old && !header_is(h, kind.text, "LOOKUP"))
        return CW_OK;
    t->name = is_first ? "D2IMARR" : "WCSDVARR";
    t->version = record_field(h, record.text, "EXTVER", 1);
    t->follows[0] = record_field(h, record.text, "AXIS.1", is_old ? axis + 1 : 1) == 2;
    t->follows[1] = !t->follows[0];
    header_remove(h, key("%s %s", kind.text, record.text).text);
    return find_table(file, t);
}

static double *sip_term(const detector *d, int p, int q) {
    return d->sip + ((d->order + 1) * p + q) * 2;
}

static cw_status read_sip(header *h, detector *d) {
    const double orders[2] = {header_number(h, "A_ORDER", -1), header_number(h, "B_ORDER", -1)};
    const double order = fmax(orders[0], orders[1]);
    if (order < 0)
        return CW_OK;
    if (order > SIP_MAX_ORDER)
        return FAIL(CW_ERROR_FILE, "it has a SIP distortion of order above %d", SIP_MAX_ORDER);
    d->order = (int)order;
    if (!(d->sip = calloc((size_t)(d->order + 1) * (size_t)(d->order + 1), sizeof(double[2]))))
        return FAIL(CW_ERROR_MEMORY, "no memory for a distortion");
    for (int i = 0; i < 2; i++) {
        for (int p = 0; p <= orders[i]; p++)
            for (int q = 0; p + q <= orders[i]; q++)
                sip_term(d, p, q)[i] = header_number(h, key("%c_%d_%d", 'A' + i, p, q).text, 0);
        char type[CARD_SIZE];
        header_text(h, key("CTYPE%d", i + 1).text, type);
        header_set_text(h, key("CTYPE%d", i + 1).text, key("%.8s", type).text);
        d->crpix[i] = header_number(h, key("CRPIX%d", i + 1).text, 0);
    }
    d->distorts = true;
    return CW_OK;
}

cw_status detector_read(header *h, const cw_fits *file, detector *d) {
    *d = (detector){0};
    for (int i = 0; i < 4; i++) {
        TRY(read_table(h, file, i, &d->tables[i]));
        d->distorts |= d->tables[i].values != NULL;
    }
    TRY(read_sip(h, d));
    /* wcslib knows some others, but takes the indices in their cards on trust. */
    const card *other = header_find(h, "CPDIS# CQDIS# D2IMDIS#");
    if (other) {
        char kind[CARD_SIZE];
        header_text(h, other->key, kind);
        return FAIL(CW_ERROR_FILE, "the distortion '%s' in %s is not supported", kind, other->key);
    }
    header_remove(h, SIP_CARDS " " DISTORTION_CARDS);
    return CW_OK;
}

void detector_free(detector *d) {
    for (int i = 0; i < 4; i++)
        free(d->tables[i].values);
    free(d->sip);
}

bool detector_ripples(const detector *d) {
    for (const lookup *t = d->tables; t < d->tables + 4; t++) {
        const bool is_fine = (t->size[0] > 1 && fabs(t->cdelt[0]) < FINE_STEP) ||
                             (t->size[1] > 1 && fabs(t->cdelt[1]) < FINE_STEP);
        for (int64_t i = 0; is_fine && i < t->size[0] * t->size[1]; i++)
            if (t->values[i] != t->values[0])
                return true;
    }
    return false;
}

/* Linear between the table's nodes, and constant beyond them. */
static inline double look_up(const lookup *t, const double pixel[2]) {
    if (!t->values)
        return 0;
    int64_t first[2] = {0}, step[2] = {0};
    double share[2] = {0};
    for (int k = 0; k < 2; k++) {
        if (t->size[k] == 1)
            continue;
        const double place = (pixel[t->follows[k]] - t->crval[k]) / t->cdelt[k] + t->crpix[k] - 1;
        const double last = (double)(t->size[k] - 1);
        const double inside = place > last ? last : place > 0 ? place : 0;
        first[k] = (int64_t)inside;
        step[k] = first[k] + 1 < t->size[k];
        share[k] = inside - (double)first[k];
    }
    const double *low = t->values + first[1] * t->size[0] + first[0];
    const double *high = low + step[1] * t->size[0];
    return (low[0] + share[0] * (low[step[0]] - low[0])) * (1 - share[1]) +
           (high[0] + share[0] * (high[step[0]] - high[0])) * share[1];
}

void detector_d2im(const detector *d, double pixel[2]) {
    const double along_x = look_up(&d->tables[0], pixel);
    pixel[1] += look_up(&d->tables[1], pixel);
    pixel[0] += along_x;
}

/* The offsets change by far less than a pixel from one to the next, so each round gains digits. */
void detector_undo_d2im(const detector *d, double pixel[2]) {
    const double wanted[2] = {pixel[0], pixel[1]};
    for (int round = 0; round < MAX_ROUNDS; round++) {
        const double x = wanted[0] - look_up(&d->tables[0], pixel);
        const double y = wanted[1] - look_up(&d->tables[1], pixel);
        const bool is_settled = fabs(x - pixel[0]) + fabs(y - pixel[1]) <= D2IM_SETTLED;
        pixel[0] = x;
        pixel[1] = y;
        if (is_settled)
            return;
    }
    pixel[0] = pixel[1] = NAN;
}

void detector_correct(const detector *d, double pixel[2]) {
    double at[2] = {pixel[0], pixel[1]};
    detector_d2im(d, at);
    for (int i = 0; i < 2; i++) {
        double sum = 0;
        for (int p = d->order; d->sip && p >= 0; p--) {
            double row = 0;
            for (int q = d->order - p; q >= 0; q--)
                row = row * (at[1] - d->crpix[1]) + sip_term(d, p, q)[i];
            sum = sum * (at[0] - d->crpix[0]) + row;
        }
        pixel[i] = at[i] + sum + look_up(&d->tables[2 + i], at);
    }
}

/* Newton's method. The inverse terms AP and BP are only a fit, and often absent. */
void detector_undo(const detector *d, double pixel[2]) {
    const double wanted[2] = {pixel[0], pixel[1]};
    for (int round = 0; round < MAX_ROUNDS && isfinite(pixel[0] + pixel[1]); round++) {
        double at[2] = {pixel[0], pixel[1]};
        detector_correct(d, at);
        const double x = wanted[0] - at[0], y = wanted[1] - at[1];
        if (fabs(x) + fabs(y) <= SETTLED)
            return;
        double slope[2][2] = {{pixel[0] + 1, pixel[1]}, {pixel[0], pixel[1] + 1}};
        for (int k = 0; k < 2; k++) {
            detector_correct(d, slope[k]);
            slope[k][0] -= at[0];
            slope[k][1] -= at[1];
        }
        const double area = slope[0][0] * slope[1][1] - slope[1][0] * slope[0][1];
        pixel[0] += (x * slope[1][1] - y * slope[1][0]) / area;
        pixel[1] += (y * slope[0][0] - x * slope[0][1]) / area;
    }
    pixel[0] = pixel[1] = NAN;
}
