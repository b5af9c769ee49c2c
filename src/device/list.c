/* The list of all devices, with the CPU first. */
#include <stdio.h>
#include <unistd.h>

#include "core/pool.h"
#include "cpu/isa.h"
#include "gpu/gpu.h"

int cw_device_count(void) {
    const cw_device *gpus[MAX_GPUS];
    return 1 + gpu_list(gpus);
}

static cw_status describe_cpu(cw_device_info *info) {
    *info = (cw_device_info){.size = sizeof *info,
                             .name = "cpu",
                             .has_float64 = true,
                             .memory = (uint64_t)sysconf(_SC_PHYS_PAGES) *
                                       (uint64_t)sysconf(_SC_PAGESIZE)};
    snprintf(info->model, sizeof info->model, "%s", isa_names[best_isa()]);
    recount_cores();
    return allowed_threads(0, &info->units);
}

cw_status cw_device_describe(int index, cw_device_info *info) {
    if (!info || info->size != sizeof *info)
        return FAIL(CW_ERROR_ARGUMENT, "set the info's size to sizeof(cw_device_info) first");
    if (index == 0)
        return describe_cpu(info);
    const cw_device *gpus[MAX_GPUS];
    if (index < 0 || index > gpu_list(gpus))
        return FAIL(CW_ERROR_ARGUMENT, "there is no device number %d", index);
    *info = gpus[index - 1]->info;
    info->size = sizeof *info;
    info->memory_held = gpus[index - 1]->held_bytes;
    return CW_OK;
}
