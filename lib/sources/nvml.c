#include "sources/sources.h"

void gp_read_nvml(gpuprobe_snapshot *snapshot, const char *root)
{
    (void)root;
    for (size_t i = 0; i < snapshot->count; i++)
        gp_explain_unset(snapshot->devices[i], GP_SOURCE_NVML, "this build does not read NVML");
}
