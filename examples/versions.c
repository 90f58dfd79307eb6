#include <gpuprobe.h>
#include <stdio.h>

static void show(const char *what, int (*get)(int *major, int *minor))
{
    int major, minor;

    if (get(&major, &minor) == GPUPROBE_OK)
        printf("%s %d.%d\n", what, major, minor);
    else
        puts(gpuprobe_last_message());
}

int main(void)
{
    char module[64];

    if (gpuprobe_driver_version(module, sizeof module) == GPUPROBE_OK)
        printf("kernel module %s\n", module);
    else
        puts(gpuprobe_last_message());
    show("driver supports CUDA", gpuprobe_cuda_driver_version);
    show("runtime", gpuprobe_cuda_runtime_version);
    show("toolkit", gpuprobe_toolkit_version);
    return 0;
}
