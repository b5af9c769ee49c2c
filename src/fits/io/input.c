/* Opening a file: each header is read, and checked against the bytes that are there. */
#include "input.h"

#include "fits/cards/wcs.h"
#include "output.h"
#include "roles.h"
#include "tiling.h"
#include "values.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

/* A header that has lost its END must not make the whole file into cards. */
enum { MAX_HEADER_BLOCKS = 5000, FIRST_WORD = 8 };

cw_status read_at(int descriptor, int64_t offset, size_t size, void *bytes) {
    for (size_t done = 0; done < size;) {
        const ssize_t got =
            pread(descriptor, (char *)bytes + done, size - done, offset + (off_t)done);
        if (got == 0)
            return FAIL(CW_ERROR_FILE, "truncated");
        if (got < 0 && errno != EINTR)
            return FAIL(CW_ERROR_FILE, "cannot read: %s", strerror(errno));
        done += got > 0 ? (size_t)got : 0;
    }
    return CW_OK;
}

/* ---- One HDU ---- */

static cw_status read_header(int descriptor, hdu_entry *hdu) {
    for (size_t size = 0; size < (size_t)MAX_HEADER_BLOCKS * BLOCK_SIZE; size += BLOCK_SIZE) {
        char *text = realloc((char *)hdu->about.header, size + BLOCK_SIZE);
        if (!text)
            return FAIL(CW_ERROR_MEMORY, "no memory for the header");
        hdu->about.header = text;
        TRY(read_at(descriptor, hdu->start + (int64_t)size, BLOCK_SIZE, text + size));
        for (char *c = text + size; c < text + size + BLOCK_SIZE; c++)
            *c = (char)(*c >= ' ' && *c <= '~' ? *c : ' ');
        for (char *c = text + size; c < text + size + BLOCK_SIZE; c += CARD_LENGTH)
            if (memcmp(c, "END     ", FIRST_WORD) == 0) {
                *c = '\0';
                hdu->data_start = hdu->start + (int64_t)size + BLOCK_SIZE;
                return CW_OK;
            }
    }
    return FAIL(CW_ERROR_FILE, "damaged: the header has no END");
}

/* The cards BITPIX, NAXIS and NAXISn, with a prefix. `count` is the product of the lengths. */
static cw_status read_shape(const header *h, const char *prefix, cw_fits_hdu *hdu, int64_t *count) {
    int64_t axes, bitpix;
    TRY(header_whole(h, key("%sBITPIX", prefix).text, -64, 64, &bitpix));
    TRY(storage_from_header(h, (int)bitpix, &hdu->storage));
    TRY(header_whole(h, key("%sNAXIS", prefix).text, 0, CW_MAX_AXES, &axes));
    hdu->axes = (int)axes;
    int64_t bytes = sizeof(double); /* in the widest type, and as if no axis were empty */
    *count = axes > 0;
    for (int i = 0; i < axes; i++) {
        TRY(header_whole(h, key("%sNAXIS%d", prefix, i + 1).text, 0, INT64_MAX, &hdu->shape[i]));
        if (__builtin_mul_overflow(bytes, hdu->shape[i] ? hdu->shape[i] : 1, &bytes))
            return FAIL(CW_ERROR_FILE, "damaged: the header claims an impossible size");
        *count *= hdu->shape[i];
    }
    return CW_OK;
}

static cw_status measure(const header *h, int64_t file_size, hdu_entry *hdu, int64_t *count) {
    TRY(read_shape(h, "", &hdu->about, count));
    int64_t extra = 0, groups = 1;
    double values = (double)*count;
    const bool has_groups = hdu->start == 0 && header_is(h, "GROUPS", "T") && *count == 0;
    for (int i = 1; i < hdu->about.axes && has_groups; i++)
        values = (i == 1 ? 1 : values) * (double)hdu->about.shape[i];
    if ((hdu->start > 0 || has_groups) && header_find(h, "PCOUNT"))
        TRY(header_whole(h, "PCOUNT", 0, INT64_MAX, &extra));
    if (has_groups)
        TRY(header_whole(h, "GCOUNT", 0, INT64_MAX, &groups));
    const double size =
        (double)cw_type_size(hdu->about.storage.type) * (double)groups * ((double)extra + values);
    const double end = (double)hdu->data_start + ceil(size / BLOCK_SIZE) * BLOCK_SIZE;
    if (end > (double)file_size)
        return FAIL(CW_ERROR_FILE, "truncated: the data end at byte %.0f, the file at %lld", end,
                    (long long)file_size);
    hdu->data_size = (int64_t)size;
    hdu->end = (int64_t)end;
    return CW_OK;
}

static void describe_image(header *h, int64_t pixels, cw_fits_hdu *hdu) {
    hdu->kind = pixels ? CW_FITS_IMAGE : CW_FITS_EMPTY;
    for (int i = 2; i < hdu->axes && pixels; i++)
        hdu->frames *= hdu->shape[i];
    const double nx = header_number(h, "NPIX1", 0), ny = header_number(h, "NPIX2", 0);
    if (!hdu->axes && header_find(h, "PIXVALUE") && fmin(nx, ny) >= 1 && fmax(nx, ny) < 0x1p31) {
        hdu->kind = CW_FITS_CONSTANT;
        hdu->axes = 2;
        hdu->shape[0] = (int64_t)nx;
        hdu->shape[1] = (int64_t)ny;
    }
    hdu->is_mask = role_of(hdu) == ROLE_MASK;
    wcs_describe(h, hdu);
}

static cw_status describe(header *h, int64_t file_size, hdu_entry *hdu) {
    cw_fits_hdu *about = &hdu->about;
    int64_t count;
    TRY(measure(h, file_size, hdu, &count));
    header_text(h, "EXTNAME", about->name);
    if (hdu->start == 0 || header_is(h, "XTENSION", "IMAGE IUEIMAGE")) {
        describe_image(h, count, about);
    } else if (header_is(h, "ZIMAGE", "T")) {
        TRY(read_shape(h, "Z", about, &count));
        header_text(h, "ZCMPTYPE", about->compression);
        describe_image(h, count, about);
        if (count)
            TRY(tiling_read(h, hdu, &hdu->tiling));
    } else {
        about->kind = CW_FITS_TABLE;
        about->axes = 2;
        about->shape[0] = (int64_t)fmin(fmax(header_number(h, "TFIELDS", 0), 0), INT_MAX);
    }
    return CW_OK;
}

static cw_status add_hdu(cw_fits *file, int64_t start, int64_t file_size) {
    hdu_entry *hdus = realloc(file->hdus, ((size_t)file->count + 1) * sizeof *hdus);
    if (!hdus)
        return FAIL(CW_ERROR_MEMORY, "no memory for the list of HDUs");
    file->hdus = hdus;
    hdu_entry *hdu = &hdus[file->count];
    *hdu = (hdu_entry){.about = {.index = file->count++, .frames = 1}, .start = start};
    cw_status status = read_header(file->descriptor, hdu);
    header h;
    if (status == CW_OK && (status = header_parse(&h, hdu->about.header)) == CW_OK) {
        status = describe(&h, file_size, hdu);
        header_free(&h);
    }
    return status == CW_OK ? CW_OK : FAIL(status, "HDU %d: %s", hdu->about.index, cw_last_error());
}

/* ---- The file ---- */

/* A file that ends before the word does not have it there. One that cannot be read is an error. */
static cw_status find_word(int descriptor, int64_t offset, const char *word, bool *is_there) {
    char found[FIRST_WORD];
    const size_t size = strlen(word);
    *is_there = offset + (int64_t)size <= lseek(descriptor, 0, SEEK_END);
    TRY(*is_there ? read_at(descriptor, offset, size, found) : CW_OK);
    *is_there = *is_there && memcmp(found, word, size) == 0;
    return CW_OK;
}

static cw_status inflate_to(gzFile packed, output *copy) {
    char block[1 << 16];
    int size, problem;
    while ((size = gzread(packed, block, sizeof block)) > 0) {
        TRY(output_append(copy, block, (size_t)size));
        if (copy->size == size && (size < FIRST_WORD || memcmp(block, "SIMPLE", 6) != 0))
            return CW_OK;
    }
    gzerror(packed, &problem);
    if (problem == Z_MEM_ERROR)
        return FAIL(CW_ERROR_MEMORY, "no memory to unpack the file");
    return problem == Z_OK ? CW_OK : FAIL(CW_ERROR_FILE, "the gzip stream is truncated or damaged");
}

/* Unpacks to a nameless file, so that the memory used does not grow with the size. */
static cw_status gunzip(cw_fits *file) {
    lseek(file->descriptor, 0, SEEK_SET);
    gzFile packed = gzdopen(file->descriptor, "rb");
    if (!packed)
        return FAIL(CW_ERROR_MEMORY, "no memory to unpack the file");
    output copy;
    cw_status status = output_create_scratch(&copy);
    if (status == CW_OK)
        status = inflate_to(packed, &copy);
    gzclose(packed);
    file->descriptor = copy.descriptor;
    return status;
}

static cw_status open_file(const char *path, cw_fits *file) {
    struct stat about;
    /* Without O_NONBLOCK, opening a pipe would wait for its writer. */
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file->descriptor < 0 || fstat(file->descriptor, &about) != 0)
        return FAIL(CW_ERROR_FILE, "cannot open: %s", strerror(errno));
    if (!S_ISREG(about.st_mode))
        return FAIL(CW_ERROR_FILE, "not a regular file");
    bool is_gzipped, has_hdu;
    TRY(find_word(file->descriptor, 0, "\x1f\x8b", &is_gzipped));
    if (is_gzipped)
        TRY(gunzip(file));
    TRY(find_word(file->descriptor, 0, "SIMPLE", &has_hdu));
    if (!has_hdu)
        return FAIL(CW_ERROR_FILE, "not a FITS file, or a truncated one");
    const int64_t size = lseek(file->descriptor, 0, SEEK_END);
    /* Whatever follows the last extension is padding. */
    for (int64_t start = 0; has_hdu;) {
        TRY(add_hdu(file, start, size));
        start = file->hdus[file->count - 1].end;
        TRY(find_word(file->descriptor, start, "XTENSION", &has_hdu));
    }
    return CW_OK;
}

cw_status cw_fits_open(const char *path, cw_fits **file) {
    if (!path || !file)
        return FAIL(CW_ERROR_ARGUMENT, "cw_fits_open needs a path and a place for the result");

    if (!(*file = calloc(1, sizeof **file)))
        return FAIL(CW_ERROR_MEMORY, "no memory to open %s", path);
    const cw_status status = open_file(path, *file);
    if (status != CW_OK) {
        cw_fits_close(*file);
        *file = NULL;
    }
    return status;
}

void cw_fits_close(cw_fits *file) {
    if (!file)
        return;
    if (file->descriptor >= 0)
        close(file->descriptor);
    for (int i = 0; i < file->count; i++) {
        free((char *)file->hdus[i].about.header);
        free(file->hdus[i].tiling);
    }
    free(file->hdus);
    free(file);
}

int cw_fits_hdu_count(const cw_fits *file) {
    return file ? file->count : 0;
}

const cw_fits_hdu *cw_fits_hdu_at(const cw_fits *file, int index) {
    return index >= 0 && index < cw_fits_hdu_count(file) ? &file->hdus[index].about : NULL;
}
