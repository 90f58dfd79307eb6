#include "base/library.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

void *gp_library_open(const char *name, char *error, size_t size)
{
    void *library = dlopen(name, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);

    if (!library) {
        const char *reason = dlerror();

        gp_format(error, size, "%s", reason ? reason : "it could not be loaded");
    }
    return library;
}

void gp_library_bind(void *library, const struct gp_symbol *symbols, size_t count, void *table)
{
    for (size_t i = 0; i < count; i++) {
        char *slot = (char *)table + symbols[i].offset;
        void *function;

        memcpy(&function, slot, sizeof function);
        if (!function)
            function = dlsym(library, symbols[i].name);
        memcpy(slot, &function, sizeof function);
    }
    /* The caller's own next dlerror() must not see our missing symbols. */
    dlerror();
}

bool gp_library_path(const void *address, char *path)
{
    Dl_info info;

    return dladdr(address, &info) && info.dli_fname && realpath(info.dli_fname, path);
}
