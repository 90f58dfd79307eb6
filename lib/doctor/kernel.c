/* A kernel that really runs, and what would slow it down. */
#include <string.h>

#include "bench/bench.h"
#include "doctor/exam.h"

/* Loads, arithmetic and stores, all verified. Its speed is of no interest here. */
#define BENCHMARK GP_BENCH_MEMORY_TRIAD
#define BYTES (1 << 20)
#define SECONDS 0.001

static void report_run(struct gp_exam *exam, const gpuprobe_record *device)
{
    const char *status = gp_string(device, gp_bench_key(BENCHMARK, "status"), "");
    const char *reason = gp_reason(device, gp_bench_figure(BENCHMARK));

    gp_exam_focus(exam, device);
    if (strcmp(status, "ok") == 0)
        gp_exam_report(exam, GP_OK, NULL, "it ran, and its result is right");
    else if (strcmp(status, "busy") == 0 || strcmp(status, "no_memory") == 0)
        gp_exam_report(exam, GP_WARNING, "run nvidia-smi to see who holds the GPU, and try again",
                       "not checked: %s", reason);
    else if (strcmp(status, "unsupported") == 0)
        gp_exam_report(exam, GP_WARNING, NULL, "not checked: %s", reason);
    else
        gp_exam_report(exam, GP_FAILED,
                       "run \"sudo dmesg | grep Xid\" for a hardware fault, and reboot", "%s%s",
                       strcmp(status, "wrong") == 0 ? "wrong result: " : "", reason);
}

static int run_kernel(struct gp_exam *exam)
{
    const gpuprobe_bench bench = {
        .chosen[BENCHMARK] = true, .request.size = BYTES, .time = SECONDS};
    gpuprobe_options options = *exam->options;
    gpuprobe_snapshot *results;
    int status;

    options.sources = GP_SOURCE_DEVICES;
    status = gpuprobe_bench_run(&bench, &options, &results);
    if (!results && status == GPUPROBE_ERROR_MEMORY)
        return status;
    if (!results)
        gp_exam_report(exam, GP_FAILED, NULL, "%s", gpuprobe_last_message());
    for (size_t i = 0; results && i < results->count; i++)
        report_run(exam, results->devices[i]);
    gpuprobe_snapshot_free(results);
    return GPUPROBE_OK;
}

int gp_examine_kernel(struct gp_exam *exam)
{
    int status = GPUPROBE_OK;

    if (!exam->works)
        return GPUPROBE_OK;
    gp_exam_begin(exam, "kernel");
    if (!exam->root)
        gp_exam_report(exam, GP_WARNING, "run gpuprobe-doctor on that machine",
                       "not checked: a saved machine cannot run one");
    else if (exam->options->level == GP_LEVEL_ISOLATED)
        gp_exam_report(exam, GP_WARNING, "run gpuprobe-doctor at the driver level",
                       "not checked: it would initialise CUDA in this process");
    else
        status = run_kernel(exam);
    for (size_t i = 0; i < exam->cuda->count; i++) {
        gp_exam_focus(exam, exam->cuda->devices[i]);
        gp_check_set_up(exam->findings, exam->cuda->devices[i],
                        (struct gp_finding){.device = exam->device});
    }
    return status;
}
