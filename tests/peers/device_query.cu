/* Makes the runtime calls of NVIDIA's deviceQuery sample, so as to cost what it costs. */
#include <cuda_runtime_api.h>

#include <cstdio>

int main()
{
    const cudaDeviceAttr attributes[] = {cudaDevAttrClockRate, cudaDevAttrMemoryClockRate,
                                         cudaDevAttrKernelExecTimeout, cudaDevAttrComputeMode};
    int count = 0, value = 0;

    if (cudaGetDeviceCount(&count) != cudaSuccess)
        return 1;
    for (int device = 0; device < count; device++) {
        cudaDeviceProp properties;

        if (cudaSetDevice(device) != cudaSuccess ||
            cudaGetDeviceProperties(&properties, device) != cudaSuccess)
            return 1;
        cudaDriverGetVersion(&value);
        cudaRuntimeGetVersion(&value);
        for (cudaDeviceAttr attribute : attributes)
            cudaDeviceGetAttribute(&value, attribute, device);
        puts(properties.name);
    }
    return 0;
}
