/* The CUDA driver API, declared here so that building needs no toolkit. */
#include "gpu/cuda.h"

#include <stdlib.h>

#include "core/load.h"
#include "gpu/nvrtc.h"

enum { OUT_OF_MEMORY = 2, NON_BLOCKING = 1, DEFAULT_SHARED_BYTES = 48 << 10 };
enum { MULTIPROCESSOR_COUNT = 16, CAPABILITY_MAJOR = 75, CAPABILITY_MINOR = 76 };

#define CUDA_FUNCTIONS(X)                                                                          \
    X(int, cuInit, (unsigned))                                                                     \
    X(int, cuDriverGetVersion, (int *))                                                            \
    X(int, cuGetErrorString, (int, const char **))                                                 \
    X(int, cuDeviceGetCount, (int *))                                                              \
    X(int, cuDeviceGet, (int *, int))                                                              \
    X(int, cuDeviceGetName, (char *, int, int))                                                    \
    X(int, cuDeviceGetAttribute, (int *, int, int))                                                \
    X(int, cuDeviceTotalMem_v2, (size_t *, int))                                                   \
    X(int, cuDevicePrimaryCtxRetain, (void **, int))                                               \
    X(int, cuDevicePrimaryCtxRelease_v2, (int))                                                    \
    X(int, cuCtxPushCurrent_v2, (void *))                                                          \
    X(int, cuCtxPopCurrent_v2, (void **))                                                          \
    X(int, cuMemAlloc_v2, (void **, size_t))                                                       \
    X(int, cuMemFree_v2, (void *))                                                                 \
    X(int, cuMemHostAlloc, (void **, size_t, unsigned))                                            \
    X(int, cuMemFreeHost, (void *))                                                                \
    X(int, cuStreamCreate, (void **, unsigned))                                                    \
    X(int, cuStreamDestroy_v2, (void *))                                                           \
    X(int, cuStreamSynchronize, (void *))                                                          \
    X(int, cuMemcpyHtoDAsync_v2, (void *, const void *, size_t, void *))                           \
    X(int, cuMemcpyDtoHAsync_v2, (void *, void *, size_t, void *))                                 \
    X(int, cuModuleLoadData, (void **, const void *))                                              \
    X(int, cuModuleUnload, (void *))                                                               \
    X(int, cuModuleGetFunction, (void **, void *, const char *))                                   \
    X(int, cuLaunchKernel,                                                                         \
      (void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *,       \
       void **, void **))

static struct { CUDA_FUNCTIONS(FUNCTION_POINTER) } cu;

static cw_status check(int result, const char *doing) {
    if (!result)
        return CW_OK;
    const char *text = NULL;
    cu.cuGetErrorString(result, &text);
    return FAIL(result == OUT_OF_MEMORY ? CW_ERROR_MEMORY : CW_ERROR_DEVICE,
                "CUDA failed to %s: %s (%d)", doing, text ? text : "unknown error", result);
}

cw_status cuda_enter(const cw_device *device) {
    return check(cu.cuCtxPushCurrent_v2(device->context), "reach a device");
}

cw_status cuda_leave(cw_status status) {
    void *context;
    cu.cuCtxPopCurrent_v2(&context);
    return status;
}

/* The status of a call in the device's context, which leaves the thread's own as it was. */
#define IN_CONTEXT(device, call, doing)                                                            \
    __extension__({                                                                                \
        const cw_status entered = cuda_enter(device);                                              \
        entered != CW_OK ? entered : cuda_leave(check(cu.call, doing));                            \
    })

/* The same for a call that frees, whose failure must not replace the message of an earlier one. */
#define FREE_IN_CONTEXT(device, call)                                                              \
    do {                                                                                           \
        if (!cu.cuCtxPushCurrent_v2((device)->context)) {                                          \
            cu.call;                                                                               \
            cuda_leave(CW_OK);                                                                     \
        }                                                                                          \
    } while (0)

/* The driver does not say what a call that fails leaves in its result. */
static cw_status or_null(cw_status status, void **result) {
    *result = status == CW_OK ? *result : NULL;
    return status;
}

static cw_status describe(int ordinal, cw_device *device) {
    int id, major, minor;
    size_t memory;
    cw_device_info *info = &device->info;
    const char *doing = "describe a device";
    TRY(check(cu.cuDeviceGet(&id, ordinal), doing));
    TRY(check(cu.cuDeviceGetName(info->model, sizeof info->model, id), doing));
    TRY(check(cu.cuDeviceTotalMem_v2(&memory, id), doing));
    TRY(check(cu.cuDeviceGetAttribute(&info->units, MULTIPROCESSOR_COUNT, id), doing));
    TRY(check(cu.cuDeviceGetAttribute(&major, CAPABILITY_MAJOR, id), doing));
    TRY(check(cu.cuDeviceGetAttribute(&minor, CAPABILITY_MINOR, id), doing));
    device->id.number = id;
    device->architecture = 10 * major + minor;
    device->shared_bytes = DEFAULT_SHARED_BYTES;
    info->memory = device->largest_buffer = memory;
    info->is_gpu = info->has_float64 = true;
    return CW_OK;
}

static cw_status list(cw_device *devices, int room, int *count) {
    static const char *const names[] = {CUDA_FUNCTIONS(FUNCTION_NAME)};
    TRY(load_functions((const char *[]){"libcuda.so.1", NULL}, names, COUNT_OF(names), &cu));
    int version;
    TRY(check(cu.cuInit(0), "start"));
    TRY(check(cu.cuDriverGetVersion(&version), "give its version"));
    TRY(check(cu.cuDeviceGetCount(count), "count its devices"));
    *count = *count < room ? *count : room;
    for (int i = 0; i < *count; i++)
        TRY(describe(i, &devices[i]));
    return *count ? nvrtc_load(version, devices, *count) : CW_OK;
}

static cw_status open_device(cw_device *device) {
    const int result = cu.cuDevicePrimaryCtxRetain(&device->context, device->id.number);
    return or_null(check(result, "open a device"), &device->context);
}

static void close_device(cw_device *device) {
    cu.cuDevicePrimaryCtxRelease_v2(device->id.number);
}

static cw_status alloc(cw_device *device, size_t size, void **buffer) {
    return or_null(IN_CONTEXT(device, cuMemAlloc_v2(buffer, size), "allocate device memory"),
                   buffer);
}

static void release(cw_device *device, void *buffer) {
    FREE_IN_CONTEXT(device, cuMemFree_v2(buffer));
}

static cw_status alloc_pinned(cw_device *device, size_t size, pinned *memory) {
    return or_null(IN_CONTEXT(device, cuMemHostAlloc(&memory->host, size, 0), "pin host memory"),
                   &memory->host);
}

static void release_pinned(cw_device *device, pinned memory) {
    FREE_IN_CONTEXT(device, cuMemFreeHost(memory.host));
}

static cw_status create_queue(cw_device *device, void **queue) {
    return or_null(IN_CONTEXT(device, cuStreamCreate(queue, NON_BLOCKING), "create a stream"),
                   queue);
}

static void destroy_queue(cw_device *device, void *queue) {
    FREE_IN_CONTEXT(device, cuStreamDestroy_v2(queue));
}

static cw_status wait_for(cw_device *device, void *queue) {
    return IN_CONTEXT(device, cuStreamSynchronize(queue), "finish its work");
}

static cw_status copy(cw_device *device, void *queue, bool upload, void *buffer, int64_t offset,
                      void *host, size_t size) {
    char *address = (char *)buffer + offset;
    if (upload)
        return IN_CONTEXT(device, cuMemcpyHtoDAsync_v2(address, host, size, queue), "upload");
    return IN_CONTEXT(device, cuMemcpyDtoHAsync_v2(host, address, size, queue), "download");
}

static cw_status build(cw_device *device, gpu_kernel *kernel) {
    const char *doing = "load a kernel";
    void *binary;
    TRY(nvrtc_compile(kernel, device->architecture, &binary));
    const cw_status status = IN_CONTEXT(device, cuModuleLoadData(&kernel->program, binary), doing);
    free(binary);
    TRY(or_null(status, &kernel->program));
    return IN_CONTEXT(device, cuModuleGetFunction(&kernel->function, kernel->program, "run"),
                      doing);
}

static void unload(cw_device *device, gpu_kernel *kernel) {
    if (kernel->program)
        FREE_IN_CONTEXT(device, cuModuleUnload(kernel->program));
}

static cw_status launch_kernel(cw_device *device, void *queue, gpu_kernel *kernel,
                               const launch *how) {
    void *arguments[KERNEL_BUFFERS + 1];
    for (int i = 0; i < how->buffer_count; i++)
        arguments[i] = (void *)&how->buffers[i];
    arguments[how->buffer_count] = (void *)how->parameters;
    return IN_CONTEXT(device,
                      cuLaunchKernel(kernel->function, how->groups[0], how->groups[1],
                                     how->groups[2], GROUP_THREADS, 1, 1, how->shared_bytes, queue,
                                     arguments, NULL),
                      "launch a kernel");
}

const gpu_driver cuda_driver = {.name = "cuda",
                                .list = list,
                                .open = open_device,
                                .close = close_device,
                                .alloc = alloc,
                                .release = release,
                                .alloc_pinned = alloc_pinned,
                                .release_pinned = release_pinned,
                                .create_queue = create_queue,
                                .destroy_queue = destroy_queue,
                                .wait = wait_for,
                                .copy = copy,
                                .build = build,
                                .unload = unload,
                                .launch = launch_kernel,
                                .buffers_are_addresses = true,
                                .takes_small_pieces = true};
