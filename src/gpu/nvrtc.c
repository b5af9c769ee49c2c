#include "gpu/nvrtc.h"

#include <stdio.h>
#include <stdlib.h>

#include "gpu/cache.h"
#include "gpu/toolkit.h"

extern const char cuda_prelude[];

enum { OUT_OF_MEMORY = 1, OLDEST_TOOLKIT = 11 };

#define NVRTC_FUNCTIONS(X)                                                                         \
    X(int, nvrtcVersion, (int *, int *))                                                           \
    X(int, nvrtcGetNumSupportedArchs, (int *))                                                     \
    X(int, nvrtcGetSupportedArchs, (int *))                                                        \
    X(const char *, nvrtcGetErrorString, (int))                                                    \
    X(int, nvrtcCreateProgram, (void **, const char *, const char *, int, void *, void *))         \
    X(int, nvrtcDestroyProgram, (void **))                                                         \
    X(int, nvrtcCompileProgram, (void *, int, const char *const *))                                \
    X(int, nvrtcGetProgramLogSize, (void *, size_t *))                                             \
    X(int, nvrtcGetProgramLog, (void *, char *))                                                   \
    X(int, nvrtcGetCUBINSize, (void *, size_t *))                                                  \
    X(int, nvrtcGetCUBIN, (void *, void *))

static struct { NVRTC_FUNCTIONS(FUNCTION_POINTER) } rtc;

/* With the compiler's log, unless `program` is NULL. */
static cw_status check(int result, void *program) {
    if (!result)
        return CW_OK;
    if (result == OUT_OF_MEMORY)
        return FAIL(CW_ERROR_MEMORY, "no memory left to compile a kernel");
    size_t size = 0;
    char *log = program && !rtc.nvrtcGetProgramLogSize(program, &size) ? calloc(1, size + 1) : NULL;
    if (log)
        rtc.nvrtcGetProgramLog(program, log);
    cw_fail(CW_ERROR_DEVICE, "CUDA failed to compile a kernel: %s\n%s",
            rtc.nvrtcGetErrorString(result), log ? log : "");
    free(log);
    return CW_ERROR_DEVICE;
}

/* ---- Loading ---- */

static void set_problem(cw_device *device, const char *cause) {
    snprintf(device->info.problem, sizeof device->info.problem,
             "%s. It comes with the CUDA toolkit; the opencl device needs only the driver", cause);
}

/* Sets or clears each device's problem, by whether the loaded compiler has code for it. */
static cw_status judge_devices(int toolkit, cw_device *devices, int count) {
    int known = 0;
    TRY(check(rtc.nvrtcGetNumSupportedArchs(&known), NULL));
    int architectures[known + 1];
    TRY(check(rtc.nvrtcGetSupportedArchs(architectures), NULL));
    for (cw_device *device = devices; device < devices + count; device++) {
        char cause[64];
        snprintf(cause, sizeof cause, "no libnvrtc that compiles for sm_%d is installed",
                 device->architecture);
        set_problem(device, cause);
        for (int i = 0; i < known; i++)
            if (architectures[i] == device->architecture)
                device->info.problem[0] = '\0';
        device->toolkit = toolkit;
    }
    return CW_OK;
}

cw_status nvrtc_load(int driver_version, cw_device *devices, int count) {
    static const char *const names[] = {NVRTC_FUNCTIONS(FUNCTION_NAME)};
    int toolkit = driver_version / 1000;
    do {
        if (load_from_toolkit("libnvrtc", toolkit, "11.2", names, COUNT_OF(names), &rtc) != CW_OK) {
            for (int i = 0; i < count && !devices[i].toolkit; i++)
                set_problem(devices + i, cw_last_error());
            return CW_OK;
        }
        TRY(judge_devices(toolkit, devices, count));
    } while (devices->info.problem[0] && --toolkit >= OLDEST_TOOLKIT);
    return CW_OK;
}

/* ---- Compiling ---- */

static cw_status compile(const char *text, int architecture, void **binary, size_t *size) {
    char target[32];
    snprintf(target, sizeof target, "-arch=sm_%d", architecture);
    const char *const options[] = {target, "-fmad=false", "-std=c++17"};
    void *program = NULL;
    TRY(check(rtc.nvrtcCreateProgram(&program, text, "cubewarp.cu", 0, NULL, NULL), NULL));
    int result = rtc.nvrtcCompileProgram(program, COUNT_OF(options), options);
    if (!result)
        result = rtc.nvrtcGetCUBINSize(program, size);
    if (!result && (*binary = malloc(*size)))
        result = rtc.nvrtcGetCUBIN(program, *binary);
    cw_status status = result    ? check(result, program)
                       : *binary ? CW_OK
                                 : FAIL(CW_ERROR_MEMORY, "no memory left for a kernel");
    rtc.nvrtcDestroyProgram(&program);
    return status;
}

cw_status nvrtc_compile(const gpu_kernel *kernel, int architecture, void **binary) {
    int major = 0, minor = 0;
    TRY(check(rtc.nvrtcVersion(&major, &minor), NULL));
    char *text; /* with all that the code depends on, as it is also the cache's key */
    if (asprintf(&text, "// %s, NVRTC %d.%d, sm_%d\n%s%s%s", CW_VERSION, major, minor, architecture,
                 cuda_prelude, kernel->defines, kernel->text) < 0)
        return FAIL(CW_ERROR_MEMORY, "no memory left for a kernel");
    cw_status status = CW_OK;
    size_t size = 0;
    if (!(*binary = cache_read(text))) {
        status = compile(text, architecture, binary, &size);
        if (status == CW_OK)
            cache_write(text, *binary, size);
        else
            free(*binary);
    }
    free(text);
    return status;
}
