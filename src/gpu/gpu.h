/* CUDA and OpenCL behind one table, which knows buffers, queues and launches, and no operation. */
#ifndef CW_GPU_GPU_H
#define CW_GPU_GPU_H

#include <pthread.h>
#include <stdatomic.h>

#include "core/array.h"
#include "core/error.h"

enum { GROUP_THREADS = 256, MAX_GROUPS = 65535, KERNEL_BUFFERS = 8, RING_SLOTS = 16 };

/* Host memory that the device reads and writes directly. */
typedef struct pinned {
    void *host, *handle;
} pinned;

typedef struct gpu_kernel {
    void *program, *function;
    struct gpu_kernel *next;
    const char *text;
    char defines[];
} gpu_kernel;

/* Every kernel takes its buffers, one struct, and memory that its group shares. */
typedef struct launch {
    void *buffers[KERNEL_BUFFERS]; /* any may be NULL */
    int buffer_count;
    const void *parameters;
    size_t parameters_size, shared_bytes;
    size_t groups[3]; /* each at most MAX_GROUPS */
} launch;

/* Copies and launches only join a queue; `wait` ends them. A call that fails has queued nothing
 * that is still to run, and leaves NULL for what it was to make. */
typedef struct gpu_driver {
    const char *name;
    /* Loads the driver and fills in up to `room` devices. */
    cw_status (*list)(cw_device *devices, int room, int *count);
    cw_status (*open)(cw_device *device);
    void (*close)(cw_device *device);
    cw_status (*alloc)(cw_device *device, size_t size, void **buffer);
    void (*release)(cw_device *device, void *buffer);
    cw_status (*alloc_pinned)(cw_device *device, size_t size, pinned *memory);
    void (*release_pinned)(cw_device *device, pinned memory);
    cw_status (*create_queue)(cw_device *device, void **queue);
    void (*destroy_queue)(cw_device *device, void *queue);
    cw_status (*wait)(cw_device *device, void *queue);
    cw_status (*copy)(cw_device *device, void *queue, bool upload, void *buffer, int64_t offset,
                      void *host, size_t size);
    /* Compiles the function `run` in the kernel's defines and text. */
    cw_status (*build)(cw_device *device, gpu_kernel *kernel);
    void (*unload)(cw_device *device, gpu_kernel *kernel);
    cw_status (*launch)(cw_device *device, void *queue, gpu_kernel *kernel, const launch *how);
    bool buffers_are_addresses;
    bool takes_small_pieces; /* calls from many threads at once cost it little */
} gpu_driver;

extern const gpu_driver cuda_driver, opencl_driver;

/* Makes a call that may compile OpenCL kernels, and undoes what drivers do to signal handlers
 * meanwhile. Such calls run one at a time. */
cw_status opencl_keeping_host_state(cw_status (*call)(void *context), void *context);

/* A buffer on each side of the bus. */
typedef struct crossing {
    pinned staging;
    void *buffer;
    size_t size;
} crossing;

/* Where one piece of a job travels. */
typedef struct slot {
    void *queue;
    crossing in, out;
} slot;

/* Small memory that keeps its contents from one call to the next. It is under the scratch's lock.
 */
typedef struct ledger {
    pinned total; /* for one number from a kernel */
    void *buffer; /* two rows, which launches take in turn */
    int row;      /* that the last launch took, and how much of it; 0 if that is not known */
    int64_t used;
} ledger;

struct cw_device {
    memory_space space; /* first, for core/array.c */
    const gpu_driver *driver;
    cw_device_info info;
    union {
        int number;   /* a CUdevice */
        void *handle; /* a cl_device_id */
    } id;
    size_t shared_bytes, largest_buffer;
    int architecture;    /* CUDA's compute capability, times ten */
    bool caps_registers; /* its OpenCL compiler takes NVIDIA's option for that */
    int toolkit;         /* the newest major version of CUDA's libraries that may run on it */
    void *context, *queue;
    pthread_mutex_t kernel_lock, launch_lock, ring_lock, scratch_lock;
    gpu_kernel *kernels;
    slot ring[RING_SLOTS];
    void *scratch;
    size_t scratch_size;
    ledger book;
    atomic_size_t held_bytes;
    atomic_uint setups; /* counts one-off costs, so that timings that include one can be ignored */
    _Atomic double seconds_per_byte[2]; /* measured from host memory and back, by precision */
};

enum { MAX_GPUS = 32 };

/* Gives the devices of every driver, and their number. */
int gpu_list(const cw_device *devices[MAX_GPUS]);

/* The device of that name, opened. */
cw_status gpu_open(const char *name, cw_device **device);

/* The first usable GPU, opened, or NULL. Unless `start`, only if that takes no start-up. */
cw_device *gpu_best(bool wide, bool start);

/* A kernel from the device's cache, built on first use. `text` must outlive the device. OpenCL C
 * cannot ask for resident groups, so MOST_REGISTERS in `defines`, unless 0, caps a thread's
 * registers where the driver allows. */
cw_status gpu_find_kernel(cw_device *device, const char *text, const char *defines,
                          gpu_kernel **kernel);

/* Fails in a child process, which cannot use its parent's devices. */
cw_status gpu_check_usable(const cw_device *device);

void release_kernels(cw_device *device);
void release_scratch(cw_device *device);

void gpu_shutdown(void);

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

#endif
