#include "core/load.h"

#include <dlfcn.h>
#include <string.h>

cw_status load_functions(const char *const *libraries, const char *const *names, int count,
                         void *table) {
    void *library = NULL;
    for (int i = 0; libraries[i] && !library; i++)
        library = dlopen(libraries[i], RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return FAIL(CW_ERROR_DEVICE, "%s is not installed", libraries[0]);
    void *functions[count];
    for (int i = 0; i < count; i++) {
        if (!(functions[i] = dlsym(library, names[i]))) {
            dlclose(library);
            return FAIL(CW_ERROR_DEVICE, "%s is too old: it lacks %s", libraries[0], names[i]);
        }
    }
    memcpy(table, functions, sizeof functions);
    return CW_OK;
}
