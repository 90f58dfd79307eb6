/*
 * A libcuda.so.1 in front of the real one, which gives the shipped library a kernel with a fault.
 *
 *   PLANTED_KERNEL  the kernel's name
 *   PLANTED_IMAGE   a cubin of planted.cu
 *   PLANTED_FAULT   the number of a fault there; 0 leaves the kernel as it is, and slows it by 20%
 *   PLANTED_ABSENT  the names of kernels that the driver does not find
 */
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define LAUNCH_PARAMETERS \
    (void *function, unsigned x, unsigned y, unsigned z, unsigned threads_x, unsigned threads_y, \
     unsigned threads_z, unsigned shared, void *stream, void **arguments, void **extra)
#define NOT_FOUND 500
#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

int cuLaunchKernel LAUNCH_PARAMETERS;
int cuModuleGetFunction(void **function, void *module, const char *name);
int cuModuleLoad(void **module, const char *path);
int cuModuleGetGlobal_v2(uintptr_t *address, size_t *size, void *module, const char *name);
int cuMemcpyHtoD_v2(uintptr_t to, const void *from, size_t size);
int cuCtxSynchronize(void);

static void *planted, *slowed, *before, *after;

static const char *setting(const char *name)
{
    const char *value = getenv(name);

    return value ? value : "";
}

int cuModuleGetFunction(void **function, void *module, const char *name)
{
    const uint32_t fault = (uint32_t)strtoul(setting("PLANTED_FAULT"), NULL, 10);
    uintptr_t address;
    int result;

    if (strstr(setting("PLANTED_ABSENT"), name))
        return NOT_FOUND;
    if (strcmp(name, setting("PLANTED_KERNEL")) != 0)
        return REAL(cuModuleGetFunction)(function, module, name);
    if (!planted &&
        (REAL(cuModuleLoad)(&planted, setting("PLANTED_IMAGE")) ||
         REAL(cuModuleGetGlobal_v2)(&address, NULL, planted, "planted_fault") ||
         REAL(cuMemcpyHtoD_v2)(address, &fault, sizeof fault) || REAL(cuCtxSynchronize)() ||
         REAL(cuModuleGetFunction)(&before, planted, "planted_before") ||
         REAL(cuModuleGetFunction)(&after, planted, "planted_after")))
        abort();
    result = REAL(cuModuleGetFunction)(function, fault ? planted : module, name);
    slowed = fault ? NULL : *function;
    return result;
}

int cuLaunchKernel LAUNCH_PARAMETERS
{
    __typeof__(cuLaunchKernel) *launch = REAL(cuLaunchKernel);
    int result;

    if (function == slowed)
        launch(before, 1, 1, 1, 1, 1, 1, 0, stream, NULL, NULL);
    result = launch(function, x, y, z, threads_x, threads_y, threads_z, shared, stream, arguments,
                    extra);
    if (function == slowed)
        launch(after, 1, 1, 1, 1, 1, 1, 0, stream, NULL, NULL);
    return result;
}
