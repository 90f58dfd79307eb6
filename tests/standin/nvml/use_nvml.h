/* For the Check suites that want the stand-in NVML. */
#ifndef STANDIN_USE_NVML_H
#define STANDIN_USE_NVML_H

#include "support/support.h"

/* Follows use_standin. The arguments are STANDIN_NVML_GPUS and STANDIN_NVML of nvml.c. */
static inline void *use_nvml(const char *gpus, const char *answers)
{
    setenv("STANDIN_NVML_GPUS", gpus, 1);
    setenv("STANDIN_NVML", answers, 1);
    setenv("LD_LIBRARY_PATH",
           TEST_BUILD "/tests/standin/.libs:" TEST_BUILD "/tests/standin/nvml/.libs", 1);
    return load_built("tests/standin/nvml/.libs/libnvidia-ml.so.1");
}

#endif
