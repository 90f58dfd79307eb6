#include "sources/libcuda.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/library.h"

/* The name without a number is the toolkit's stub. */
#define SONAME "libcuda.so.1"

static _Atomic pid_t first_loader;

void *gp_libcuda_open(char *error, size_t size)
{
    void *library = dlopen(SONAME, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    char ignored[1];

    if (library)
        return library;
    library = gp_library_open(SONAME, error, size);
    /* WSL's copy is not always in the loader's cache. */
    if (!library)
        library = gp_library_open(GP_WSL_LIBCUDA, ignored, sizeof ignored);
    if (library)
        first_loader = getpid();
    return library;
}

bool gp_libcuda_may_be_inherited(void)
{
    return first_loader != getpid();
}
