/* What a device's state and its results mean. `place` gives a finding's host and device. */
#ifndef GP_BENCH_VERDICTS_H
#define GP_BENCH_VERDICTS_H

#include "model/benchmarks.h"
#include "model/findings.h"

/* Memory errors, a narrowed link, held clocks and persistence mode. */
void gp_check_set_up(gpuprobe_findings *findings, const gpuprobe_record *device,
                     struct gp_finding place);
void gp_check_link(gpuprobe_findings *findings, const gpuprobe_record *device,
                   struct gp_finding place);
/* `count` is the device's ecc.uncorrected. */
void gp_report_memory_errors(gpuprobe_findings *findings, struct gp_finding place, int64_t count);
bool gp_power_limit_is_lowered(const gpuprobe_record *device);

/* The least share of its peak. Zero for a benchmark that a check runs only when it is named. */
double gp_speed_floor(enum gp_bench_id id);

/* Whether its rate is below what any board should reach, whatever the cause. */
bool gp_is_slow(const gpuprobe_record *device, enum gp_bench_id id);

enum gp_speed {
    GP_SPEED_JUDGED,
    GP_SPEED_EXCUSED,  /* slow, but the kernel or the size may be to blame */
    GP_SPEED_DOUBTFUL, /* slow, and nothing tells whether the device is to blame */
};

/* For a result that is right. */
enum gp_speed gp_judge_speed(gpuprobe_findings *findings, const gpuprobe_record *device,
                             struct gp_finding place, enum gp_bench_id id);

#endif
