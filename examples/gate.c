#include <gpuprobe.h>
#include <stdio.h>

int main(void)
{
    if (gpuprobe_supports(GPUPROBE_ANY_DEVICE, "cc >= 8.0 && memory.total >= 16GB"))
        puts("fast path");
    else
        printf("slow path: %s\n", gpuprobe_last_message());
    return 0;
}
