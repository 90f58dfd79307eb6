/*
 * The suites load a stand-in by its path, and glibc then finds it by its soname. musl does not,
 * so there this takes the place of dlopen. A suite that has its own leaves this file unlinked.
 */
#include <dlfcn.h>
#include <link.h>
#include <string.h>

#ifndef __GLIBC__
__attribute__((visibility("default"))) void *dlopen(const char *name, int flags)
{
    __typeof__(dlopen) *real = (__typeof__(dlopen) *)dlsym(RTLD_NEXT, "dlopen");

    /* musl's handles are its link maps. */
    for (struct link_map *loaded = real(NULL, flags); name && loaded; loaded = loaded->l_next) {
        const char *slash = strrchr(loaded->l_name, '/');

        if (slash && strcmp(slash + 1, name) == 0) {
            void *again = real(loaded->l_name, flags);

            /* A test that has given up root cannot open a file under a private folder. */
            return again ? again : loaded;
        }
    }
    return real(name, flags);
}
#endif
