/* The linker sends here the FITS library's reads and writes, and its calls to other libraries that
 * allocate. */
#include <unistd.h>
#include <wcshdr.h>
#include <zlib.h>

#include "holdings.h"
#include "wrap.h"

_Thread_local bool is_spared;

#define BREAKS(name) (must_fail(name, 0, CALLER) && (errno = EIO))

WRAP(ssize_t, pread, (int file, void *bytes, size_t count, off_t offset)) {
    return BREAKS("pread") ? -1 : __real_pread(file, bytes, count, offset);
}

WRAP(ssize_t, pwrite, (int file, const void *bytes, size_t count, off_t offset)) {
    return BREAKS("pwrite") ? -1 : __real_pwrite(file, bytes, count, offset);
}

WRAP(int, ftruncate, (int file, off_t length)) {
    return BREAKS("ftruncate") ? -1 : __real_ftruncate(file, length);
}

/* No file here has to outlast the machine, and thousands are written. */
WRAP(int, fsync, (int file)) {
    return BREAKS("fsync") || file < 0 ? -1 : 0;
}

WRAP(gzFile, gzdopen, (int file, const char *mode)) {
    return REFUSES("gzdopen") ? NULL : __real_gzdopen(file, mode);
}

static void *held(void *block, const void *caller) {
    hold((holding){HOST_BLOCK, (uintptr_t)block, 0, caller});
    return block;
}

WRAP(void *, libdeflate_alloc_compressor, (int level)) {
    return REFUSES("libdeflate") ? NULL : held(__real_libdeflate_alloc_compressor(level), CALLER);
}

WRAP(void *, libdeflate_alloc_decompressor, (void)) {
    return REFUSES("libdeflate") ? NULL : held(__real_libdeflate_alloc_decompressor(), CALLER);
}

WRAP(void, libdeflate_free_compressor, (void *coder)) {
    let_go(HOST_BLOCK, (uintptr_t)coder);
    __real_libdeflate_free_compressor(coder);
}

WRAP(void, libdeflate_free_decompressor, (void *coder)) {
    let_go(HOST_BLOCK, (uintptr_t)coder);
    __real_libdeflate_free_decompressor(coder);
}

/* These two would crash, so the library first makes sure of their memory. */
WRAP(int, wcspih,
     (char *header, int cards, int relax, int control, int *rejected, int *count,
      struct wcsprm **list)) {
    if (REFUSES("wcspih"))
        return WCSHDRERR_MEMORY;
    is_spared = true;
    const int problem = __real_wcspih(header, cards, relax, control, rejected, count, list);
    is_spared = false;
    return problem;
}

WRAP(int, wcsset, (struct wcsprm * wcs)) {
    if (REFUSES("wcsset"))
        return WCSERR_MEMORY;
    is_spared = true;
    const int problem = __real_wcsset(wcs);
    is_spared = false;
    return problem;
}
