/* The health check: a few short benchmarks, and what their results mean. */

#include "bench/bench.h"

#include "base/text.h"
#include "bench/verdicts.h"
#include "probe/options.h"

#define CHECK_TIME 0.015
struct judge {
    gpuprobe_findings *findings;
    const gpuprobe_record *device;
    struct gp_finding place;
    bool has_verdict; /* some kernel was judged on the device, or failed to run */
    bool is_busy;
    bool is_doubtful; /* slow, perhaps through no fault of its own */
};

static struct gp_finding finding(const struct judge *judge, enum gpuprobe_severity severity,
                                 const char *subject, struct gp_advice advice)
{
    struct gp_finding result = judge->place;

    result.severity = severity;
    result.subject = subject;
    result.advice = advice;
    return result;
}

static void judge_benchmark(struct judge *judge, enum gp_bench_id id)
{
    const int outcome = gp_choice(judge->device, gp_bench_key(id, GP_RESULT_STATUS));
    const char *name = gpuprobe_bench_name(id);
    const char *reason = gp_reason(judge->device, gp_bench_figure(id));

    if (outcome == GP_OUTCOME_OK) {
        const enum gp_speed speed =
            gp_judge_speed(judge->findings, judge->device,
                           finding(judge, GPUPROBE_SEVERITY_OK, name, GP_ADVICE(NONE)), id);

        judge->has_verdict |= speed == GP_SPEED_JUDGED && gp_benchmark_of(id)->variants->image;
        judge->is_doubtful |= speed == GP_SPEED_DOUBTFUL;
    } else if (outcome == GP_OUTCOME_WRONG) {
        gp_findings_add(
            judge->findings,
            finding(judge, GPUPROBE_SEVERITY_FAILED, name, GP_ADVICE(TAKE_OUT_OF_SERVICE)),
            "wrong result: %s", reason);
        judge->has_verdict = true;
    } else if (outcome == GP_OUTCOME_ERROR) {
        gp_findings_add(judge->findings,
                        finding(judge, GPUPROBE_SEVERITY_FAILED, name, GP_ADVICE(DIAGNOSE)), "%s",
                        reason);
        judge->has_verdict = true;
    } else if (outcome == GP_OUTCOME_UNSUPPORTED) {
        gp_findings_add(judge->findings,
                        finding(judge, GPUPROBE_SEVERITY_OK, name, GP_ADVICE(NONE)),
                        "not checked: %s", reason);
    } else if (outcome != GP_NO_CHOICE && !judge->is_busy) {
        gp_findings_add(judge->findings,
                        finding(judge, GPUPROBE_SEVERITY_WARNING, name, GP_ADVICE(CHECK_WHEN_FREE)),
                        "not checked: %s", reason);
        judge->is_busy = true;
    }
}

/* Short of a failure, the status of the whole check. */
static int judge_devices(const gpuprobe_snapshot *snapshot, gpuprobe_findings *findings,
                         const char **why)
{
    int status = GPUPROBE_OK;

    for (size_t i = 0; i < snapshot->count; i++) {
        struct judge judge = {.findings = findings, .device = snapshot->devices[i]};
        char label[GP_LABEL_SIZE];

        judge.place = gp_finding_about(judge.device, label);
        gp_each_bench(id)
            judge_benchmark(&judge, id);
        gp_check_set_up(findings, judge.device, judge.place);
        if (gp_bool(judge.device, GP_KEY_LOAD_SHARED, false)) {
            *why = "the GPU is shared: another process is using it, so its speed cannot be judged";
            gp_findings_add(findings,
                            finding(&judge, GPUPROBE_SEVERITY_WARNING,
                                    gp_keys[GP_KEY_LOAD_SHARED].name, GP_ADVICE(CHECK_WHEN_FREE)),
                            "%s", *why);
            status = GPUPROBE_ERROR_BUSY;
        } else if (status == GPUPROBE_OK &&
                   (judge.is_doubtful || (!judge.has_verdict && !judge.is_busy))) {
            *why = judge.is_doubtful
                       ? "a device was slow, perhaps through no fault of its own"
                       : "no kernel ran on a device in a way that its speed could be judged by";
            status = GPUPROBE_ERROR_UNKNOWN;
        }
    }
    return status;
}

void gp_bench_shorten(gpuprobe_bench *bench)
{
    const bool has_choice = gp_bench_has_choice(bench);

    bench->request.quick = true;
    if (bench->time == 0 && bench->duration == 0)
        bench->time = CHECK_TIME;
    gp_each_bench(id)
        bench->chosen[id] |= !has_choice && gp_speed_floor(id) > 0;
}

int gpuprobe_bench_check(const gpuprobe_bench *bench, const gpuprobe_options *options,
                         gpuprobe_findings **findings)
{
    gpuprobe_options wider = *gp_options_or_default(options);
    gpuprobe_snapshot *snapshot;
    gpuprobe_bench quick;
    const char *why = NULL;
    int status, verdict;

    if (findings)
        *findings = NULL;
    if (!bench || !findings)
        return gp_fail_null();
    if (bench->sweep || bench->request.size || bench->request.shape[0])
        return gp_fail(GPUPROBE_ERROR_ARGUMENT,
                       "a check chooses its own sizes, so it takes no size, shape or sweep");
    quick = *bench;
    gp_bench_shorten(&quick);
    wider.sources |= GP_SOURCE_NVML;

    status = gpuprobe_bench_run(&quick, &wider, &snapshot);
    if (!snapshot)
        return status;
    *findings = gp_findings_new();
    verdict = judge_devices(snapshot, *findings, &why);
    gpuprobe_snapshot_free(snapshot);
    if (gp_findings_finish(*findings, GPUPROBE_OK, findings) != GPUPROBE_OK)
        return GPUPROBE_ERROR_MEMORY;
    if (gpuprobe_findings_worst(*findings) == GPUPROBE_SEVERITY_FAILED)
        return gp_fail(GPUPROBE_ERROR_FAILED, "a device failed the check");
    return status == GPUPROBE_OK && verdict != GPUPROBE_OK ? gp_fail(verdict, "%s", why) : status;
}
