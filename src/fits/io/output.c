/* A draft has no name where the file system allows that, so that not even SIGKILL leaves it behind.
 * Elsewhere, as on NFS, it has a hidden one. */
#include "output.h"

#include "progress.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { COPY_SIZE = 1 << 16 };

static cw_status fail_from_errno(const output *out) {
    if (errno == EEXIST)
        return FAIL(CW_ERROR_FILE, "%s exists; use --overwrite to replace it", out->path);
    return FAIL(CW_ERROR_FILE, "cannot write %s: %s", out->path, strerror(errno));
}

/* A name that nothing else has, in the folder of `path`. NULL on failure, with errno set. */
static char *hidden_name(const char *path) {
    uint64_t random;
    char *name;
    const char *slash = strrchr(path, '/');
    if (getentropy(&random, sizeof random) != 0 ||
        asprintf(&name, "%.*s.cubewarp-%016" PRIx64 ".part", slash ? (int)(slash + 1 - path) : 0,
                 path, random) < 0)
        return NULL;
    return name;
}

static keyword descriptor_path(const output *out) {
    return key("/proc/self/fd/%d", out->descriptor);
}

static cw_status open_draft(output *out, const char *beside) {
    char *name = hidden_name(beside), *folder = name ? strdup(name) : NULL;
    if (folder)
        out->descriptor = open(dirname(folder), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
    free(folder);
    /* Only /proc can give a nameless file a name. */
    if (out->descriptor >= 0 && access(descriptor_path(out).text, F_OK) == 0) {
        free(name);
        return CW_OK;
    }
    if (out->descriptor >= 0)
        close(out->descriptor);
    out->hidden = name;
    out->descriptor = name ? open(name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666) : -1;
    return out->descriptor >= 0 ? CW_OK : fail_from_errno(out);
}

static void drop_hidden_name(output *out) {
    if (out->hidden)
        unlink(out->hidden);
    free(out->hidden);
    out->hidden = NULL;
}

cw_status output_create(output *out, const char *path, bool overwrite) {
    *out = (output){.descriptor = -1, .path = path, .overwrite = overwrite};
    struct stat about;
    if (stat(path, &about) == 0) {
        if (!S_ISREG(about.st_mode))
            return FAIL(CW_ERROR_FILE, "cannot write %s: not a regular file", path);
        errno = EEXIST;
        if (!overwrite)
            return fail_from_errno(out);
    }
    return open_draft(out, path);
}

cw_status output_create_scratch(output *out) {
    *out = (output){.descriptor = -1, .path = "an unpacked copy in TMPDIR"};
    const char *folder = getenv("TMPDIR");
    char beside[PATH_MAX];
    snprintf(beside, sizeof beside, "%s/", folder && *folder ? folder : P_tmpdir);
    const cw_status status = open_draft(out, beside);
    if (status == CW_OK)
        fchmod(out->descriptor, 0600);
    drop_hidden_name(out);
    return status;
}

cw_status output_write_at(const output *out, int64_t offset, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        const ssize_t written =
            pwrite(out->descriptor, (const char *)bytes + done, size - done, offset + (off_t)done);
        if (written < 0 && errno != EINTR)
            return fail_from_errno(out);
        done += written > 0 ? (size_t)written : 0;
    }
    return CW_OK;
}

cw_status output_append(output *out, const void *bytes, size_t size) {
    TRY(output_write_at(out, out->size, bytes, size));
    out->size += (int64_t)size;
    return CW_OK;
}

cw_status output_copy(output *out, int descriptor, int64_t start, int64_t size) {
    char block[COPY_SIZE];
    for (int64_t done = 0; done < size; done += COPY_SIZE) {
        const size_t part = size - done < COPY_SIZE ? (size_t)(size - done) : COPY_SIZE;
        TRY(read_at(descriptor, start + done, part, block));
        TRY(output_append(out, block, part));
    }
    return CW_OK;
}

cw_status output_pad(output *out, char byte) {
    char block[BLOCK_SIZE];
    memset(block, byte, sizeof block);
    return output_append(out, block, (size_t)((BLOCK_SIZE - out->size % BLOCK_SIZE) % BLOCK_SIZE));
}

cw_status output_header(output *out, const header *h) {
    char *text;
    TRY(header_join(h, &text));
    const cw_status status = output_append(out, text, strlen(text));
    free(text);
    TRY(status);
    TRY(output_append(out, "END", 3));
    return output_pad(out, ' ');
}

static cw_status deflate_file(const output *from, gzFile to, const cw_warp_options *options) {
    char block[COPY_SIZE];
    for (int64_t done = 0; done < from->size; done += COPY_SIZE) {
        const size_t part = from->size - done < COPY_SIZE ? (size_t)(from->size - done) : COPY_SIZE;
        TRY(read_at(from->descriptor, done, part, block));
        if (gzwrite(to, block, (unsigned)part) == 0)
            return fail_from_errno(from);
        TRY(report_progress(options, 1));
    }
    return CW_OK;
}

/* Headers are finished after their data, so the draft is gzipped only once it is whole. */
static cw_status gzip_draft(output *out, const cw_warp_options *options) {
    output plain = *out;
    cw_status status = output_create(out, plain.path, plain.overwrite);
    const int own = status == CW_OK ? fcntl(out->descriptor, F_DUPFD_CLOEXEC, 0) : -1;
    gzFile packed = own >= 0 ? gzdopen(own, "wb1") : NULL;
    if (status == CW_OK)
        status = packed ? deflate_file(&plain, packed, options) : fail_from_errno(out);
    if (own >= 0 && !packed)
        close(own);
    if (packed && gzclose(packed) != Z_OK && status == CW_OK)
        status = fail_from_errno(out);
    output_close(&plain);
    return status;
}

static bool link_draft(const output *out, const char *name) {
    return linkat(AT_FDCWD, descriptor_path(out).text, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
}

/* The new file must be on the disk before it takes the place of an old one. */
static bool replace(output *out, mode_t old_mode) {
    fchmod(out->descriptor, old_mode & 0777);
    if (fsync(out->descriptor) != 0)
        return false;
    if (!out->hidden && !((out->hidden = hidden_name(out->path)) && link_draft(out, out->hidden)))
        return false;
    return rename(out->hidden, out->path) == 0;
}

/* Fails if the name was taken meanwhile. NFS reports a full disk only when a descriptor is closed,
 * and of the two ways to rename has only the second; FAT has only the first. */
static bool place(const output *out) {
    if (!out->hidden)
        return link_draft(out, out->path);
    return close(fcntl(out->descriptor, F_DUPFD_CLOEXEC, 0)) == 0 &&
           (renameat2(AT_FDCWD, out->hidden, AT_FDCWD, out->path, RENAME_NOREPLACE) == 0 ||
            (errno != EEXIST && link(out->hidden, out->path) == 0));
}

cw_status output_commit(output *out, const cw_warp_options *options) {
    const char *suffix = strrchr(out->path, '.');
    if (suffix && strcmp(suffix, ".gz") == 0)
        TRY(gzip_draft(out, options));
    TRY(report_progress(options, 1));
    struct stat old;
    const bool replaces = out->overwrite && stat(out->path, &old) == 0;
    return (replaces ? replace(out, old.st_mode) : place(out)) ? CW_OK : fail_from_errno(out);
}

void output_close(output *out) {
    if (out->descriptor >= 0)
        close(out->descriptor);
    drop_hidden_name(out);
}
