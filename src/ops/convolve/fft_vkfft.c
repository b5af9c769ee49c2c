/* Transforms under OpenCL. VkFFT is a header, here made to call the driver that is loaded at run
 * time, to print nothing, to leave the process's locale alone and to lose no memory when it fails.
 */
#include "ops/convolve/transforms.h"

#ifdef CW_HAS_VKFFT

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "core/load.h"

#define OPENCL_FUNCTIONS(X)                                                                        \
    X(clBuildProgram)                                                                              \
    X(clCreateBuffer)                                                                              \
    X(clCreateCommandQueue)                                                                        \
    X(clCreateKernel)                                                                              \
    X(clCreateProgramWithBinary)                                                                   \
    X(clCreateProgramWithSource)                                                                   \
    X(clEnqueueNDRangeKernel)                                                                      \
    X(clEnqueueReadBuffer)                                                                         \
    X(clEnqueueWriteBuffer)                                                                        \
    X(clFinish)                                                                                    \
    X(clGetDeviceInfo)                                                                             \
    X(clGetProgramBuildInfo)                                                                       \
    X(clGetProgramInfo)                                                                            \
    X(clReleaseCommandQueue)                                                                       \
    X(clReleaseKernel)                                                                             \
    X(clReleaseMemObject)                                                                          \
    X(clReleaseProgram)                                                                            \
    X(clSetKernelArg)
#define POINTER(name) __typeof__(name) *name; /* NOLINT */
#define NAME(name) #name,

static struct { OPENCL_FUNCTIONS(POINTER) } cl;
static const char *const names[] = {OPENCL_FUNCTIONS(NAME)};

/* Each block that VkFFT holds is on its plan's list. */
typedef struct block {
    LIST_ENTRY(block) link;
    max_align_t bytes[];
} block;

typedef struct expenses {
    LIST_HEAD(, block) blocks;
    bool ran_short; /* the driver had no memory, which VkFFT does not pass on */
} expenses;

static _Thread_local expenses *account;

static void *take_block(size_t count, size_t size) {
    block *taken = calloc(1, sizeof *taken + count * size);
    if (!taken)
        return NULL;
    LIST_INSERT_HEAD(&account->blocks, taken, link);
    return taken->bytes;
}

static void give_block(void *bytes) {
    if (!bytes)
        return;
    block *given = (block *)((char *)bytes - offsetof(block, bytes));
    LIST_REMOVE(given, link);
    free(given);
}

static cl_int noted(cl_int error) {
    account->ran_short |= error == CL_OUT_OF_HOST_MEMORY;
    return error;
}

static void *noted_with(void *made, const cl_int *error) {
    noted(*error);
    return made;
}

#define malloc(size) take_block(1, size)
#define calloc take_block
#define free give_block
#define clBuildProgram(...) noted(cl.clBuildProgram(__VA_ARGS__))
#define clCreateBuffer cl.clCreateBuffer
#define clCreateCommandQueue cl.clCreateCommandQueue
#define clCreateKernel(a, b, error) noted_with(cl.clCreateKernel(a, b, error), error)
#define clCreateProgramWithBinary cl.clCreateProgramWithBinary
#define clCreateProgramWithSource(a, b, c, d, error)                                               \
    noted_with(cl.clCreateProgramWithSource(a, b, c, d, error), error)
#define clEnqueueNDRangeKernel cl.clEnqueueNDRangeKernel
#define clEnqueueReadBuffer cl.clEnqueueReadBuffer
#define clEnqueueWriteBuffer cl.clEnqueueWriteBuffer
#define clFinish cl.clFinish
#define clGetDeviceInfo cl.clGetDeviceInfo
#define clGetProgramBuildInfo cl.clGetProgramBuildInfo
#define clGetProgramInfo cl.clGetProgramInfo
#define clReleaseCommandQueue cl.clReleaseCommandQueue
#define clReleaseKernel cl.clReleaseKernel
#define clReleaseMemObject cl.clReleaseMemObject
#define clReleaseProgram cl.clReleaseProgram
#define clSetKernelArg cl.clSetKernelArg
#undef printf
#define printf(...) ((void)0)
#define setlocale(category, name) __extension__({ ""; })
#define VKFFT_BACKEND 3
#include <vkFFT.h>
#undef malloc
#undef calloc
#undef free

/* VkFFT keeps the addresses of these. */
typedef struct application {
    VkFFTApplication fft;
    cl_device_id id;
    cl_context context;
    cl_mem tiles;
    uint64_t bytes;
    expenses spent;
} application;

static void free_application(application *app) {
    for (block *left = LIST_FIRST(&app->spent.blocks), *next; left; left = next) {
        next = LIST_NEXT(left, link);
        free(left);
    }
    free(app);
}

static cw_status check(VkFFTResult result, const char *doing) {
    if (result == VKFFT_ERROR_MALLOC_FAILED || result == VKFFT_ERROR_FAILED_TO_ALLOCATE)
        return FAIL(CW_ERROR_MEMORY, "VkFFT failed to %s: out of memory", doing);
    return result ? FAIL(CW_ERROR_DEVICE, "VkFFT failed to %s: error %d", doing, (int)result)
                  : CW_OK;
}

/* Runs on one thread at a time. */
static cw_status initialize(void *context) {
    static bool loaded;
    if (!loaded)
        TRY(load_functions((const char *[]){"libOpenCL.so.1", NULL}, names, COUNT_OF(names), &cl));
    loaded = true;
    const kept *entry = context;
    const kept_key *key = &entry->key;
    application *app = entry->thing;
    app->id = key->device->id.handle;
    app->context = key->device->context;
    app->bytes = (uint64_t)((key->length[0] + 2) * key->length[1] * key->length[2] * key->count *
                            (key->wide ? 8 : 4));
    VkFFTConfiguration settings = {.device = &app->id,
                                   .context = &app->context,
                                   .bufferSize = &app->bytes,
                                   .numberBatches = (uint64_t)key->count,
                                   .doublePrecision = (uint64_t)key->wide,
                                   .performR2C = true,
                                   .useLUT = true}; /* a GPU's own sines miss the error bound */
    for (int axis = 0; axis < 3; axis++)
        if (key->length[axis] > 1)
            settings.size[settings.FFTdim++] = (uint64_t)key->length[axis];
    /* It prints numbers into its kernels' text. */
    const locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    if (!plain)
        return FAIL(CW_ERROR_MEMORY, "no memory left to plan a transform");
    const locale_t before = uselocale(plain);
    account = &app->spent;
    const VkFFTResult result = initializeVkFFT(&app->fft, settings);
    uselocale(before);
    freelocale(plain);
    return check(result && app->spent.ran_short ? VKFFT_ERROR_MALLOC_FAILED : result,
                 "plan a transform");
}

static cw_status make(kept *entry) {
    if (!(entry->thing = calloc(1, sizeof(application))))
        return FAIL(CW_ERROR_MEMORY, "no memory left to plan a transform");
    const application *app = entry->thing;
    const cw_status status = opencl_keeping_host_state(initialize, entry);
    if (status != CW_OK)
        free_application(entry->thing);
    else if (app->fft.configuration.allocateTempBuffer)
        entry->bytes = app->bytes;
    return status;
}

static void destroy(kept *entry) {
    deleteVkFFT(&((application *)entry->thing)->fft);
    free_application(entry->thing);
}

static cw_status run(const kept *entry, bool backward, void *tiles, void *queue) {
    application *app = entry->thing;
    cl_command_queue commands = queue;
    app->tiles = tiles;
    account = &app->spent;
    VkFFTLaunchParams how = {.commandQueue = &commands, .buffer = &app->tiles};
    return check(VkFFTAppend(&app->fft, backward ? 1 : -1, &how), "run a transform");
}

const kept_kind vkfft_tiles = {make, destroy, run};

#else

const kept_kind vkfft_tiles = {0};

#endif
