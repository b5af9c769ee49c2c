/* Stands between the library and each function that it looks up in a driver.
 *
 * All of them take only integers and pointers, and at most twelve. So under the calling conventions
 * of x86-64 and 64-bit Arm, one signature passes on any of them. */
#include <dlfcn.h>
#include <string.h>

#include "holdings.h"
#include "report.h"
#include "reuse.h"
#include "wrap.h"

/* Where a value is: 1 to 12 count the arguments, and 0 is nowhere. */
enum { RETURNED = 13 };

typedef struct rule {
    const char *name;
    int error;    /* that it fails with; 0 if it cannot fail */
    int error_at; /* an argument that points to the error, which is otherwise returned */
    int flags;
    resource makes, frees;
    int handle; /* made through a pointer there, or freed; without one they are only counted */
    int bytes;
    int transfers, waits; /* the queue */
} rule;

enum { CU_MEMORY = 2, CU_DEAD = 709, CU_FAILED = 719, CU_UNKNOWN = 999 };
enum { RTC_MEMORY = 1, RTC_FAILED = 11, FFT_MEMORY = 2, FFT_FAILED = 5 };
enum { CL_MEMORY = -4, CL_RESOURCES = -5, CL_HOST_MEMORY = -6 };

#define MAKES(kind, at) .flags = ALLOCATES, .makes = (kind), .handle = (at)
#define FREES(kind, at) .frees = (kind), .handle = (at)

#define RULES(X)                                                                                   \
    X(cuInit, CU_UNKNOWN)                                                                          \
    X(cuDriverGetVersion, CU_UNKNOWN)                                                              \
    X(cuGetErrorString, 0)                                                                         \
    X(cuDeviceGetCount, CU_UNKNOWN)                                                                \
    X(cuDeviceGet, CU_UNKNOWN)                                                                     \
    X(cuDeviceGetName, CU_UNKNOWN)                                                                 \
    X(cuDeviceGetAttribute, CU_UNKNOWN)                                                            \
    X(cuDeviceTotalMem_v2, CU_UNKNOWN)                                                             \
    X(cuDevicePrimaryCtxRetain, CU_MEMORY, MAKES(CONTEXT, 0))                                      \
    X(cuDevicePrimaryCtxRelease_v2, CU_UNKNOWN, FREES(CONTEXT, 0))                                 \
    X(cuCtxPushCurrent_v2, CU_DEAD, .flags = STRANDS, .makes = CURRENT_CONTEXT)                    \
    X(cuCtxPopCurrent_v2, CU_UNKNOWN, FREES(CURRENT_CONTEXT, 0))                                   \
    X(cuMemAlloc_v2, CU_MEMORY, MAKES(DEVICE_BUFFER, 1), .bytes = 2)                               \
    X(cuMemFree_v2, CU_FAILED, FREES(DEVICE_BUFFER, 1))                                            \
    X(cuMemHostAlloc, CU_MEMORY, MAKES(PINNED_BLOCK, 1), .bytes = 2)                               \
    X(cuMemFreeHost, CU_FAILED, FREES(PINNED_BLOCK, 1))                                            \
    X(cuStreamCreate, CU_MEMORY, MAKES(QUEUE, 1))                                                  \
    X(cuStreamDestroy_v2, CU_FAILED, FREES(QUEUE, 1))                                              \
    X(cuStreamSynchronize, CU_FAILED, .waits = 1)                                                  \
    X(cuMemcpyHtoDAsync_v2, CU_FAILED, .transfers = 4)                                             \
    X(cuMemcpyDtoHAsync_v2, CU_FAILED, .transfers = 4)                                             \
    X(cuModuleLoadData, CU_MEMORY, MAKES(PROGRAM, 1))                                              \
    X(cuModuleUnload, CU_FAILED, FREES(PROGRAM, 1))                                                \
    X(cuModuleGetFunction, CU_UNKNOWN)                                                             \
    X(cuLaunchKernel, CU_FAILED)                                                                   \
    X(nvrtcVersion, RTC_FAILED)                                                                    \
    X(nvrtcGetErrorString, 0)                                                                      \
    X(nvrtcGetNumSupportedArchs, RTC_FAILED)                                                       \
    X(nvrtcGetSupportedArchs, RTC_FAILED)                                                          \
    X(nvrtcCreateProgram, RTC_MEMORY, MAKES(COMPILATION, 0))                                       \
    X(nvrtcDestroyProgram, RTC_FAILED, FREES(COMPILATION, 0))                                      \
    X(nvrtcCompileProgram, RTC_MEMORY, .flags = ALLOCATES)                                         \
    X(nvrtcGetProgramLogSize, RTC_FAILED)                                                          \
    X(nvrtcGetProgramLog, RTC_FAILED)                                                              \
    X(nvrtcGetCUBINSize, RTC_FAILED)                                                               \
    X(nvrtcGetCUBIN, RTC_FAILED)                                                                   \
    X(cufftCreate, FFT_MEMORY, MAKES(FFT_PLAN, 0))                                                 \
    X(cufftDestroy, FFT_FAILED, FREES(FFT_PLAN, 0))                                                \
    X(cufftSetAutoAllocation, FFT_FAILED)                                                          \
    X(cufftMakePlanMany64, FFT_MEMORY, .flags = ALLOCATES)                                         \
    X(cufftSetWorkArea, FFT_FAILED)                                                                \
    X(cufftSetStream, FFT_FAILED)                                                                  \
    X(cufftExecR2C, FFT_FAILED)                                                                    \
    X(cufftExecC2R, FFT_FAILED)                                                                    \
    X(cufftExecD2Z, FFT_FAILED)                                                                    \
    X(cufftExecZ2D, FFT_FAILED)                                                                    \
    X(clGetPlatformIDs, CL_HOST_MEMORY)                                                            \
    X(clGetDeviceIDs, CL_HOST_MEMORY)                                                              \
    X(clGetDeviceInfo, CL_HOST_MEMORY)                                                             \
    X(clCreateContext, CL_HOST_MEMORY, .error_at = 6, MAKES(CONTEXT, RETURNED))                    \
    X(clReleaseContext, CL_RESOURCES, FREES(CONTEXT, 1))                                           \
    X(clCreateCommandQueue, CL_HOST_MEMORY, .error_at = 4, MAKES(QUEUE, RETURNED))                 \
    X(clReleaseCommandQueue, CL_RESOURCES, FREES(QUEUE, 1))                                        \
    X(clFlush, CL_RESOURCES)                                                                       \
    X(clFinish, CL_RESOURCES, .waits = 1)                                                          \
    X(clCreateBuffer, CL_MEMORY, .error_at = 5, MAKES(DEVICE_BUFFER, RETURNED), .bytes = 3)        \
    X(clReleaseMemObject, CL_RESOURCES, FREES(DEVICE_BUFFER, 1))                                   \
    X(clEnqueueMapBuffer, CL_MEMORY, .error_at = 10, MAKES(PINNED_BLOCK, RETURNED), .bytes = 6)    \
    X(clEnqueueUnmapMemObject, CL_RESOURCES, FREES(PINNED_BLOCK, 3))                               \
    X(clEnqueueMigrateMemObjects, CL_MEMORY, .flags = ALLOCATES)                                   \
    X(clEnqueueWriteBuffer, CL_RESOURCES, .transfers = 1)                                          \
    X(clEnqueueReadBuffer, CL_RESOURCES, .transfers = 1)                                           \
    X(clCreateProgramWithSource, CL_HOST_MEMORY, .error_at = 5, MAKES(PROGRAM, RETURNED))          \
    X(clCreateProgramWithBinary, CL_HOST_MEMORY, .error_at = 7, MAKES(PROGRAM, RETURNED))          \
    X(clBuildProgram, CL_HOST_MEMORY, .flags = ALLOCATES)                                          \
    X(clGetProgramInfo, CL_RESOURCES)                                                              \
    X(clGetProgramBuildInfo, CL_RESOURCES)                                                         \
    X(clReleaseProgram, CL_RESOURCES, FREES(PROGRAM, 1))                                           \
    X(clCreateKernel, CL_HOST_MEMORY, .error_at = 3, MAKES(KERNEL, RETURNED))                      \
    X(clReleaseKernel, CL_RESOURCES, FREES(KERNEL, 1))                                             \
    X(clSetKernelArg, CL_RESOURCES)                                                                \
    X(clEnqueueNDRangeKernel, CL_RESOURCES)

#define NUMBER(name, ...) name##_number,
#define RULE(function, ...) {.name = #function, .error = __VA_ARGS__},
enum { RULES(NUMBER) RULE_COUNT };
static const rule rules[] = {RULES(RULE)};

typedef void *word;
typedef word any_function(word, word, word, word, word, word, word, word, word, word, word, word);
static any_function *functions[RULE_COUNT];

static word failure(const rule *r, word *values) {
    if (r->makes && r->handle && r->handle != RETURNED)
        *(void **)values[r->handle] = RUBBISH;
    if (!r->error_at)
        return (word)(intptr_t)r->error; /* NOLINT */
    *(int *)values[r->error_at] = r->error;
    return NULL;
}

static void keep_accounts(const rule *r, word *values, const void *caller) {
    word handle = values[r->handle];
    if (r->makes && r->handle && r->handle != RETURNED)
        handle = *(void **)handle;
    if (r->makes)
        hold((holding){r->makes, (uintptr_t)handle, (size_t)values[r->bytes], caller});
    if (r->transfers)
        hold((holding){TRANSFER, (uintptr_t)values[r->transfers], 0, caller});
    while (r->waits && let_go(TRANSFER, (uintptr_t)values[r->waits]).kind)
        continue;
}

/* A call that frees or waits does its work before it fails, as no caller could make up for it. */
static word pass_on(int number, word *v, const void *caller) {
    const rule *r = &rules[number];
    const bool fails = r->error && must_fail(r->name, r->flags, caller);
    if (fails && r->flags & STRANDS)
        finish_cuda_context(v[1]);
    if (fails && !r->frees && !r->waits)
        return failure(r, v);
    if (r->frees && !let_go(r->frees, (uintptr_t)v[r->handle]).kind)
        give_up("%s gets a %s that is not held", r->name, resource_names[r->frees]);
    v[RETURNED] = functions[number](v[1], v[2], v[3], v[4], v[5], v[6], v[7], v[8], v[9], v[10],
                                    v[11], v[12]);
    if (r->error_at ? v[RETURNED] != NULL : !(int)(intptr_t)v[RETURNED])
        keep_accounts(r, v, caller);
    return fails ? failure(r, v) : v[RETURNED];
}

#define SHIM(name, ...)                                                                            \
    static word name##_shim(word a, word b, word c, word d, word e, word f, word g, word h,        \
                            word i, word j, word k, word l) {                                      \
        return pass_on(name##_number, (word[]){NULL, a, b, c, d, e, f, g, h, i, j, k, l, NULL},    \
                       CALLER);                                                                    \
    }
#define SHIM_NAME(name, ...) name##_shim,
RULES(SHIM)
static any_function *const shims[] = {RULES(SHIM_NAME)};

WRAP(void *, dlsym, (void *library, const char *name)) {
    void *function = __real_dlsym(library, name);
    for (int i = 0; function && i < RULE_COUNT; i++) {
        if (!strcmp(name, rules[i].name)) {
            functions[i] = reusing(library, name, function);
            return shims[i];
        }
    }
    const bool is_drivers =
        !strncmp(name, "cu", 2) || !strncmp(name, "nv", 2) || !strncmp(name, "cl", 2);
    if (function && is_drivers)
        give_up("%s has no rule in %s", name, __FILE__);
    return function;
}
