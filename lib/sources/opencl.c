#include "sources/sources.h"

void gp_read_opencl(gpuprobe_snapshot *snapshot)
{
    gp_explain_unset(&snapshot->system, GP_SOURCE_DEVICES, "this build does not read OpenCL");
}
