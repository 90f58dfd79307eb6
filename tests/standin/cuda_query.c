/* The stand-in's device queries. With STANDIN_OLD it has only the functions of CUDA 6. */
#include <stdio.h>
#include <string.h>

#include "standin.h"

#define ENTER_WITH(gpu, ordinal) \
    const struct standin_device *(gpu) = standin_device(ordinal); \
    STANDIN_ENTER(); \
    if (!(gpu)) \
    return standin_device_count() ? 101 : 3

STANDIN_API(cuDeviceGetCount, (int *count))
{
    ENTER_WITH(gpu, 0);
    *count = standin_device_count();
    return 0;
}

STANDIN_API(cuDeviceGet, (int *device, int ordinal))
{
    ENTER_WITH(gpu, ordinal);
    *device = ordinal;
    return 0;
}

STANDIN_API(cuDeviceGetName, (char *name, int size, int device))
{
    ENTER_WITH(gpu, device);
    snprintf(name, (size_t)size, "%s", gpu->name);
    return 0;
}

STANDIN_API(cuDeviceGetAttribute, (int *value, int attribute, int device))
{
    ENTER_WITH(gpu, device);
    if (attribute < 0 || attribute >= STANDIN_ATTRIBUTES || !gpu->has_attribute[attribute])
        return 1;
    *value = gpu->attribute[attribute];
    return 0;
}

/* Real drivers keep this trap for those who look up the plain name. */
STANDIN_API(cuDeviceTotalMem, (unsigned *bytes, int device))
{
    ENTER_WITH(gpu, device);
    *bytes = gpu->memory > UINT32_MAX ? UINT32_MAX : (unsigned)gpu->memory;
    return 0;
}

STANDIN_API(cuDeviceTotalMem_v2, (size_t * bytes, int device))
{
    ENTER_WITH(gpu, device);
    *bytes = gpu->memory > SIZE_MAX ? SIZE_MAX : (size_t)gpu->memory;
    return 0;
}

STANDIN_API(cuDeviceGetPCIBusId, (char *address, int size, int device))
{
    ENTER_WITH(gpu, device);
    snprintf(address, (size_t)size, "%04X:%02X:%02X.0", gpu->attribute[50], gpu->attribute[33],
             gpu->attribute[34]);
    return 0;
}

STANDIN_API(cuDeviceCanAccessPeer, (int *can, int device, int peer))
{
    ENTER_WITH(gpu, device);
    *can = standin_are_peers(device, peer);
    return 0;
}

STANDIN_API(cuGetErrorString, (int code, const char **text))
{
    *text = code == 2 ? "out of memory" : NULL;
    return *text ? 0 : 1;
}

#ifndef STANDIN_OLD
STANDIN_API(cuDeviceGetUuid, (unsigned char *uuid, int device))
{
    ENTER_WITH(gpu, device);
    memset(uuid, (gpu->is_slice ? 0x50 : 0xa0) + gpu->gpu, 16);
    return 0;
}

STANDIN_API(cuDeviceGetUuid_v2, (unsigned char *uuid, int device))
{
    ENTER_WITH(gpu, device);
    memset(uuid, 0xa0 + gpu->position, 16);
    return 0;
}

STANDIN_API(cuGetErrorName, (int code, const char **name))
{
    static const char *const names[1000] = {
        [100] = "CUDA_ERROR_NO_DEVICE", [999] = "CUDA_ERROR_UNKNOWN"};

    *name = code >= 0 && code < 1000 ? names[code] : NULL;
    return *name ? 0 : 1;
}
#endif
