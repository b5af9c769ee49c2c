/* OpenCL 1.2, declared here so that building needs no headers. */
#include <fenv.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/load.h"
#include "gpu/gpu.h"

extern const char opencl_prelude[];

enum { ALLOCATION_FAILURE = -4, OUT_OF_HOST_MEMORY = -6, INVALID_BUFFER_SIZE = -61 };
enum { TYPE_CPU = 2, TYPE_GPU = 4, TYPE_ACCELERATOR = 8 };
enum { FP_DENORM = 1, FP_INF_NAN = 2, FP_TO_NEAREST = 4, FP_EXACT_DIVIDE = 128 };
enum { READ_WRITE = 1, ALLOC_HOST_PTR = 16, MAP_READ_WRITE = 3, BUILD_LOG = 0x1183 };
enum { CONTEXT_PLATFORM = 0x1084 };
enum {
    COMPUTE_UNITS = 0x1002,
    MAX_GROUP_SIZE = 0x1004,
    MAX_ALLOCATION = 0x1010,
    FLOAT32_CONFIG = 0x101b,
    GLOBAL_MEMORY = 0x101f,
    LOCAL_MEMORY = 0x1023,
    IS_LITTLE_ENDIAN = 0x1026,
    IS_AVAILABLE = 0x1027,
    HAS_COMPILER = 0x1028,
    DEVICE_NAME = 0x102b,
    DEVICE_VERSION = 0x102f,
    DEVICE_EXTENSIONS = 0x1030,
    DEVICE_PLATFORM = 0x1031,
    FLOAT64_CONFIG = 0x1032
};
enum { MAX_PLATFORMS = 16, MAX_PER_PLATFORM = 16, MAX_SHARED_BYTES = 47 << 10 };

#define NO_EVENTS 0, NULL, NULL
#define EVENTS unsigned, void *, void *
#define OPENCL_FUNCTIONS(X)                                                                        \
    X(int, clGetPlatformIDs, (unsigned, void **, unsigned *))                                      \
    X(int, clGetDeviceIDs, (void *, uint64_t, unsigned, void **, unsigned *))                      \
    X(int, clGetDeviceInfo, (void *, unsigned, size_t, void *, size_t *))                          \
    X(void *, clCreateContext, (void *, unsigned, void **, void *, void *, int *))                 \
    X(int, clReleaseContext, (void *))                                                             \
    X(void *, clCreateCommandQueue, (void *, void *, uint64_t, int *))                             \
    X(int, clReleaseCommandQueue, (void *))                                                        \
    X(int, clFlush, (void *))                                                                      \
    X(int, clFinish, (void *))                                                                     \
    X(void *, clCreateBuffer, (void *, uint64_t, size_t, void *, int *))                           \
    X(int, clReleaseMemObject, (void *))                                                           \
    X(void *, clEnqueueMapBuffer,                                                                  \
      (void *, void *, unsigned, uint64_t, size_t, size_t, EVENTS, int *))                         \
    X(int, clEnqueueUnmapMemObject, (void *, void *, void *, EVENTS))                              \
    X(int, clEnqueueMigrateMemObjects, (void *, unsigned, void **, uint64_t, EVENTS))              \
    X(int, clEnqueueWriteBuffer, (void *, void *, unsigned, size_t, size_t, void *, EVENTS))       \
    X(int, clEnqueueReadBuffer, (void *, void *, unsigned, size_t, size_t, void *, EVENTS))        \
    X(void *, clCreateProgramWithSource, (void *, unsigned, const char **, size_t *, int *))       \
    X(int, clBuildProgram, (void *, unsigned, void **, const char *, void *, void *))              \
    X(int, clGetProgramBuildInfo, (void *, void *, unsigned, size_t, void *, size_t *))            \
    X(int, clReleaseProgram, (void *))                                                             \
    X(void *, clCreateKernel, (void *, const char *, int *))                                       \
    X(int, clReleaseKernel, (void *))                                                              \
    X(int, clSetKernelArg, (void *, unsigned, size_t, const void *))                               \
    X(int, clEnqueueNDRangeKernel, (void *, void *, unsigned, size_t *, size_t *, size_t *, EVENTS))

static struct { OPENCL_FUNCTIONS(FUNCTION_POINTER) } cl;

static cw_status check(int result, const char *doing) {
    if (result == ALLOCATION_FAILURE || result == OUT_OF_HOST_MEMORY ||
        result == INVALID_BUFFER_SIZE)
        return FAIL(CW_ERROR_MEMORY, "OpenCL failed to %s: out of memory (%d)", doing, result);
    return result ? FAIL(CW_ERROR_DEVICE, "OpenCL failed to %s: error %d", doing, result) : CW_OK;
}

/* PoCL and its compiler replace signal handlers, and its threads inherit the rounding mode. */
typedef struct host_state {
    struct sigaction handlers[SIGSYS + 1];
    stack_t signal_stack;
    fenv_t arithmetic;
} host_state;

static pthread_mutex_t host_state_lock = PTHREAD_MUTEX_INITIALIZER;

static void save_host_state(host_state *state) {
    pthread_mutex_lock(&host_state_lock);
    for (int number = 1; number < COUNT_OF(state->handlers); number++)
        sigaction(number, NULL, &state->handlers[number]);
    sigaltstack(NULL, &state->signal_stack);
    fegetenv(&state->arithmetic);
    fesetenv(FE_DFL_ENV);
}

static void restore_host_state(const host_state *state) {
    for (int number = 1; number < COUNT_OF(state->handlers); number++) {
        struct sigaction now;
        if (!sigaction(number, NULL, &now) && now.sa_handler != state->handlers[number].sa_handler)
            sigaction(number, &state->handlers[number], NULL);
    }
    sigaltstack(&state->signal_stack, NULL);
    fesetenv(&state->arithmetic);
    pthread_mutex_unlock(&host_state_lock);
}

cw_status opencl_keeping_host_state(cw_status (*call)(void *context), void *context) {
    host_state state;
    save_host_state(&state);
    cw_status status = call(context);
    restore_host_state(&state);
    return status;
}

/* A driver that fails otherwise is passed over. One short of memory must not seem to have none. */
static cw_status check_shortage(int result) {
    return result == OUT_OF_HOST_MEMORY ? check(result, "list its devices") : CW_OK;
}

/* Numbers of up to 64 bits, and texts. What the driver does not know stays 0. */
typedef struct properties {
    uint64_t units, group_size, largest_buffer, float32, float64, memory, shared_memory;
    uint64_t is_little_endian, is_available, has_compiler;
    char name[1024], version[1024];
} properties;

static cw_status read_properties(void *id, properties *p) {
    const struct {
        unsigned name;
        void *value;
    } wanted[] = {{DEVICE_NAME, p->name},
                  {DEVICE_VERSION, p->version},
                  {COMPUTE_UNITS, &p->units},
                  {MAX_GROUP_SIZE, &p->group_size},
                  {MAX_ALLOCATION, &p->largest_buffer},
                  {FLOAT32_CONFIG, &p->float32},
                  {FLOAT64_CONFIG, &p->float64},
                  {GLOBAL_MEMORY, &p->memory},
                  {LOCAL_MEMORY, &p->shared_memory},
                  {IS_LITTLE_ENDIAN, &p->is_little_endian},
                  {IS_AVAILABLE, &p->is_available},
                  {HAS_COMPILER, &p->has_compiler}};
    for (int i = 0; i < COUNT_OF(wanted); i++) {
        const bool is_text = wanted[i].value == p->name || wanted[i].value == p->version;
        const size_t room = is_text ? sizeof p->name - 1 : sizeof(uint64_t);
        TRY(check_shortage(cl.clGetDeviceInfo(id, wanted[i].name, room, wanted[i].value, NULL)));
    }
    return CW_OK;
}

static const char *find_problem(const properties *p) {
    if (strverscmp(p->version, "OpenCL 1.2") < 0)
        return "it is older than OpenCL 1.2";
    if (!p->is_available || !p->has_compiler)
        return p->is_available ? "it has no compiler" : "its driver says that it is not available";
    if (!(p->float32 & FP_DENORM))
        return "it flushes subnormal numbers to zero, so its results would differ";
    if (~p->float32 & (FP_INF_NAN | FP_TO_NEAREST | FP_EXACT_DIVIDE))
        return "it does not round as IEEE 754 says, so its results would differ";
    if (!p->is_little_endian)
        return "it is big-endian";
    return p->group_size < GROUP_THREADS ? "its work-groups are too small" : "";
}

static bool has_extension(void *id, const char *name) {
    char names[16 << 10] = "";
    return !cl.clGetDeviceInfo(id, DEVICE_EXTENSIONS, sizeof names - 1, names, NULL) &&
           strstr(names, name);
}

static cw_status describe(void *id, bool is_gpu, cw_device *device) {
    cw_device_info *info = &device->info;
    properties p = {0};
    TRY(read_properties(id, &p));
    snprintf(info->model, sizeof info->model, "%.*s", (int)sizeof info->model - 1, p.name);
    snprintf(info->problem, sizeof info->problem, "%s", find_problem(&p));
    info->is_gpu = is_gpu;
    info->has_float64 = p.float64 != 0;
    info->units = (int)p.units;
    info->memory = p.memory;
    device->id.handle = id;
    device->caps_registers = has_extension(id, "cl_nv_compiler_options");
    device->largest_buffer = p.largest_buffer;
    size_t shared = p.shared_memory / 32 * 31; /* the driver keeps a little */
    device->shared_bytes = shared < MAX_SHARED_BYTES ? shared : MAX_SHARED_BYTES;
    return CW_OK;
}

/* A device may be of several types, and is listed under the first. */
static cw_status add_devices(void *platform, uint64_t type, cw_device *devices, int room,
                             int *count) {
    void *ids[MAX_PER_PLATFORM];
    unsigned found = 0;
    const int result = cl.clGetDeviceIDs(platform, type, MAX_PER_PLATFORM, ids, &found);
    for (unsigned i = 0; !result && i < found && i < MAX_PER_PLATFORM && *count < room; i++) {
        int place = 0;
        while (place < *count && devices[place].id.handle != ids[i])
            place++;
        if (place == *count)
            TRY(describe(ids[i], type == TYPE_GPU, &devices[(*count)++]));
    }
    return check_shortage(result);
}

static cw_status list_devices(cw_device *devices, int room, int *count) {
    static const char *const names[] = {OPENCL_FUNCTIONS(FUNCTION_NAME)};
    TRY(load_functions((const char *[]){"libOpenCL.so.1", NULL}, names, COUNT_OF(names), &cl));
    void *platforms[MAX_PLATFORMS];
    unsigned platform_count = 0;
    const int result = cl.clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count);
    TRY(check_shortage(result));
    if (result || !platform_count)
        return FAIL(CW_ERROR_DEVICE, "no OpenCL driver is installed");
    static const uint64_t types[] = {TYPE_GPU, TYPE_ACCELERATOR, TYPE_CPU};
    *count = 0;
    for (int type = 0; type < COUNT_OF(types); type++)
        for (unsigned i = 0; i < platform_count && i < MAX_PLATFORMS; i++)
            TRY(add_devices(platforms[i], types[type], devices, room, count));
    return CW_OK;
}

static cw_status list(cw_device *devices, int room, int *count) {
    host_state state;
    save_host_state(&state);
    cw_status status = list_devices(devices, room, count);
    restore_host_state(&state);
    return status;
}

/* Unless a context names its platform, the choice is the loader's. */
static cw_status open_device(cw_device *device) {
    intptr_t settings[] = {CONTEXT_PLATFORM, 0, 0};
    int result = cl.clGetDeviceInfo(device->id.handle, DEVICE_PLATFORM, sizeof *settings,
                                    settings + 1, NULL);
    TRY(check(result, "open a device"));
    host_state state;
    save_host_state(&state);
    device->context = cl.clCreateContext(settings, 1, &device->id.handle, NULL, NULL, &result);
    restore_host_state(&state);
    return check(result, "open a device");
}

static void close_device(cw_device *device) {
    cl.clReleaseContext(device->context);
}

static void release(cw_device *device, void *buffer) {
    (void)device;
    cl.clReleaseMemObject(buffer);
}

static cw_status alloc(cw_device *device, size_t size, void **buffer) {
    if (size > device->largest_buffer)
        return FAIL(CW_ERROR_MEMORY, "%zu bytes is more memory than %s gives in one buffer (%zu)",
                    size, device->info.name, device->largest_buffer);
    int result;
    *buffer = cl.clCreateBuffer(device->context, READ_WRITE, size, NULL, &result);
    /* Drivers find the memory on first use. Moving the buffer there shows a shortage now. */
    enum { CONTENT_UNDEFINED = 2 };
    if (!result)
        result =
            cl.clEnqueueMigrateMemObjects(device->queue, 1, buffer, CONTENT_UNDEFINED, NO_EVENTS);
    if (!result)
        result = cl.clFinish(device->queue);
    if (result && *buffer) {
        release(device, *buffer);
        *buffer = NULL;
    }
    return check(result, "allocate device memory");
}

static cw_status alloc_pinned(cw_device *device, size_t size, pinned *memory) {
    int result;
    memory->handle =
        cl.clCreateBuffer(device->context, READ_WRITE | ALLOC_HOST_PTR, size, NULL, &result);
    if (!result)
        memory->host = cl.clEnqueueMapBuffer(device->queue, memory->handle, true, MAP_READ_WRITE, 0,
                                             size, NO_EVENTS, &result);
    if (result && memory->handle) {
        release(device, memory->handle);
        memory->handle = NULL;
    }
    return check(result, "pin host memory");
}

static void release_pinned(cw_device *device, pinned memory) {
    cl.clEnqueueUnmapMemObject(device->queue, memory.handle, memory.host, NO_EVENTS);
    cl.clFinish(device->queue);
    release(device, memory.handle);
}

static cw_status create_queue(cw_device *device, void **queue) {
    int result;
    *queue = cl.clCreateCommandQueue(device->context, device->id.handle, 0, &result);
    return check(result, "create a queue");
}

static void destroy_queue(cw_device *device, void *queue) {
    (void)device;
    cl.clReleaseCommandQueue(queue);
}

static cw_status wait_for(cw_device *device, void *queue) {
    (void)device;
    return check(cl.clFinish(queue), "finish its work");
}

/* Starts a command, if it has joined the queue. After a failure its memory may be freed at once. */
static int start_command(void *queue, int result) {
    if (!result && (result = cl.clFlush(queue)))
        cl.clFinish(queue);
    return result;
}

static cw_status copy(cw_device *device, void *queue, bool upload, void *buffer, int64_t offset,
                      void *host, size_t size) {
    (void)device;
    int result = (upload ? cl.clEnqueueWriteBuffer : cl.clEnqueueReadBuffer)(
        queue, buffer, false, (size_t)offset, size, host, NO_EVENTS);
    return check(start_command(queue, result), upload ? "upload" : "download");
}

static cw_status explain(const cw_device *device, void *program, int result) {
    size_t size = 0;
    cl.clGetProgramBuildInfo(program, device->id.handle, BUILD_LOG, 0, NULL, &size);
    char *log = calloc(1, size + 1);
    if (log)
        cl.clGetProgramBuildInfo(program, device->id.handle, BUILD_LOG, size, log, NULL);
    cw_status status = check(result, "compile a kernel");
    cw_fail(status, "%s\n%s", cw_last_error(), log ? log : "");
    free(log);
    return status;
}

static long register_cap(const cw_device *device, const gpu_kernel *kernel) {
    static const char name[] = "#define MOST_REGISTERS ";
    const char *line = device->caps_registers ? strstr(kernel->defines, name) : NULL;
    return line ? strtol(line + strlen(name), NULL, 10) : 0;
}

/* Drivers keep their own caches of compiled programs. */
static cw_status build(cw_device *device, gpu_kernel *kernel) {
    char options[128] = "-w -cl-fp32-correctly-rounded-divide-sqrt";
    const long cap = register_cap(device, kernel);
    if (cap)
        sprintf(options + strlen(options), " -DCW_CAPPED -cl-nv-maxrregcount=%ld", cap);
    const char *parts[] = {opencl_prelude, kernel->defines, kernel->text};
    int result;
    kernel->program =
        cl.clCreateProgramWithSource(device->context, COUNT_OF(parts), parts, NULL, &result);
    TRY(check(result, "create a program"));
    host_state state;
    save_host_state(&state);
    result = cl.clBuildProgram(kernel->program, 1, &device->id.handle, options, NULL, NULL);
    if (!result)
        kernel->function = cl.clCreateKernel(kernel->program, "run", &result);
    restore_host_state(&state);
    return result ? explain(device, kernel->program, result) : CW_OK;
}

static void unload(cw_device *device, gpu_kernel *kernel) {
    (void)device;
    if (kernel->function)
        cl.clReleaseKernel(kernel->function);
    if (kernel->program)
        cl.clReleaseProgram(kernel->program);
}

static cw_status launch_kernel(cw_device *device, void *queue, gpu_kernel *kernel,
                               const launch *how) {
    size_t group[3] = {GROUP_THREADS, 1, 1};
    size_t all[3] = {how->groups[0] * GROUP_THREADS, how->groups[1], how->groups[2]};
    void *function = kernel->function;
    int result = 0;
    pthread_mutex_lock(&device->launch_lock); /* arguments belong to the kernel, not the call */
    for (int i = 0; i < how->buffer_count && !result; i++)
        result = cl.clSetKernelArg(function, i, sizeof(void *), &how->buffers[i]);
    if (!result)
        result =
            cl.clSetKernelArg(function, how->buffer_count, how->parameters_size, how->parameters);
    if (!result)
        result = cl.clSetKernelArg(function, how->buffer_count + 1,
                                   how->shared_bytes ? how->shared_bytes : 1, NULL);
    if (!result)
        result = cl.clEnqueueNDRangeKernel(queue, function, 3, NULL, all, group, NO_EVENTS);
    pthread_mutex_unlock(&device->launch_lock);
    return check(start_command(queue, result), "launch a kernel");
}

const gpu_driver opencl_driver = {.name = "opencl",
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
                                  .launch = launch_kernel};
