/* What keeps HIP from AMD's GPUs, and whether a ROCm build runs on those that it has. */
#include <string.h>

#include "backends/vendor.h"
#include "base/file.h"
#include "doctor/vendors.h"
#include "gate/loads.h"

/* Nobody is told to join root's group. */
struct gp_advice gp_advise_on_node(const struct gp_diagnosis *diagnosis, const char *node,
                                   char group[24])
{
    char path[GP_PATH_SIZE];
    struct gp_os_file_info info;

    gp_format(path, sizeof path, "%s%s", diagnosis->root ? diagnosis->root : "", node);
    if (!diagnosis->root || gp_os_describe(path, &info) != 0 || info.group == 0 ||
        !info.group_may_write)
        return GP_ADVICE_ON(GIVE_TO_RENDER_GROUP, node);
    gp_format(group, 24, "%ju", (uintmax_t)info.group);
    return GP_ADVICE_ON(JOIN_GROUP, group);
}

/* The reason begins with the node or the variable that is to blame. */
void gp_report_hip_status(struct gp_diagnosis *diagnosis, const gpuprobe_record *gpu,
                          enum gpuprobe_severity severity)
{
    const char *why = gp_why_unreached(gpu, GP_KEY_HIP_INDEX);
    const int status = gp_choice(gpu, GP_KEY_HIP_STATUS);
    struct gp_advice advice = GP_ADVICE(READ_AMDGPU_LOG);
    char culprit[64], group[24];

    gp_format(culprit, sizeof culprit, "%.*s", (int)strcspn(why, ": "), why);
    if (status == GP_HIP_PERMISSION)
        advice = gp_advise_on_node(diagnosis, culprit, group);
    else if (status == GP_HIP_NO_NODE)
        advice = GP_ADVICE(PASS_AMD_NODES);
    else if (status == GP_HIP_HIDDEN || status == GP_HIP_OVERRIDE)
        advice = GP_ADVICE_ON(UNSET_VARIABLES, culprit);
    gp_diagnosis_report(diagnosis, severity, severity == GP_OK ? GP_ADVICE(NONE) : advice,
                        "ROCm cannot use %s: %s", gp_string(gpu, GP_KEY_NAME, "the GPU"), why);
}

bool gp_has_earlier_twin(const gpuprobe_snapshot *gpus, size_t position, enum gp_key key)
{
    for (size_t i = 0; i < position; i++) {
        if (gp_is_of(gpus->devices[i], AMD) && !gp_known(gpus->devices[i], key) &&
            strcmp(gp_reason(gpus->devices[i], key), gp_reason(gpus->devices[position], key)) == 0)
            return true;
    }
    return false;
}

/*
 * Beside a GPU that HIP has, one that a job or a container lacks is no fault. Nor is the
 * integrated GPU of a machine that computes on NVIDIA's.
 */
static enum gpuprobe_severity severity_for_hip(const struct gp_diagnosis *diagnosis,
                                               const gpuprobe_record *gpu)
{
    const int status = gp_choice(gpu, GP_KEY_HIP_STATUS);
    const bool is_aside = gp_diagnosis_is_for(diagnosis, "cuda") &&
                          gp_count_with(diagnosis->bus, GP_KEY_VENDOR, GP_VENDOR_NVIDIA);

    if (gp_count_with(diagnosis->bus, GP_KEY_HIP_STATUS, GP_HIP_OK) > 0)
        return status == GP_HIP_OVERRIDE ? GP_WARNING : GP_OK;
    if (is_aside && (gp_bool(gpu, GP_KEY_INTEGRATED, true) || status == GP_HIP_NO_NODE))
        return GP_OK;
    return diagnosis->works || gp_diagnosis_is_for(diagnosis, "cuda") ? GP_WARNING : GP_FAILED;
}

static void check_override(struct gp_diagnosis *diagnosis, size_t position)
{
    const gpuprobe_record *gpu = diagnosis->bus->devices[position];
    const char *chip = gp_string(gpu, GP_KEY_CHIP, NULL);

    if (!chip || gp_has_earlier_twin(diagnosis->bus, position, GP_KEY_TARGET))
        return;
    if (!gp_known(gpu, GP_KEY_TARGET))
        gp_diagnosis_report(diagnosis, GP_WARNING, GP_ADVICE(MEND_OVERRIDE), "%s",
                            gp_reason(gpu, GP_KEY_TARGET));
    else if (strcmp(chip, gp_string(gpu, GP_KEY_TARGET, "")) != 0)
        gp_diagnosis_report(
            diagnosis, GP_OK, GP_ADVICE(NONE),
            "HSA_OVERRIDE_GFX_VERSION makes this %s load code for %s, of its own family", chip,
            gp_string(gpu, GP_KEY_TARGET, ""));
}

void gp_check_hip(struct gp_diagnosis *diagnosis)
{
    const size_t usable = gp_count_with(diagnosis->bus, GP_KEY_HIP_STATUS, GP_HIP_OK);

    for (size_t i = 0; i < diagnosis->bus->count; i++) {
        const gpuprobe_record *gpu = diagnosis->bus->devices[i];

        gp_diagnosis_begin(diagnosis, "hip");
        if (!gp_is_of(gpu, AMD) || gp_has_earlier_twin(diagnosis->bus, i, GP_KEY_HIP_INDEX))
            continue;
        gp_diagnosis_focus(diagnosis, gpu);
        if (gp_known(gpu, GP_KEY_HIP_INDEX))
            check_override(diagnosis, i);
        else if (gp_known(gpu, GP_KEY_HIP_STATUS))
            gp_report_hip_status(diagnosis, gpu, severity_for_hip(diagnosis, gpu));
        else if (gp_diagnosis_is_for(diagnosis, "amd") ||
                 (gp_diagnosis_is_for(diagnosis, "all") && !diagnosis->works))
            gp_report_unchecked(diagnosis, gp_reason(gpu, GP_KEY_HIP_INDEX));
    }
    gp_diagnosis_begin(diagnosis, "hip");
    if (usable > 0)
        gp_diagnosis_report(diagnosis, GP_OK, GP_ADVICE(NONE),
                            "this process may use %zu device%s; ROCm itself was not started",
                            usable, usable == 1 ? "" : "s");
}

static bool has_hip_device(const gpuprobe_snapshot *listed)
{
    return gp_count_with(listed, GP_KEY_HIP_STATUS, GP_HIP_OK) > 0;
}

void gp_check_rocm_code(struct gp_diagnosis *diagnosis, const gpuprobe_scan *scan,
                        const gpuprobe_snapshot *listed)
{
    enum gpuprobe_verdict verdict = GPUPROBE_CANNOT_TELL;

    gp_diagnosis_begin(diagnosis, "code");
    gp_say("only CUDA and HIP have files to judge");
    if (scan && !has_hip_device(listed) &&
        (gp_diagnosis_is_for(diagnosis, "amd") || gp_diagnosis_is_for(diagnosis, "all")))
        gpuprobe_scan_evaluate(scan, listed, &verdict);
    if (has_hip_device(listed))
        gp_diagnose_rocm_code(diagnosis, scan, listed);
    else if (scan && verdict == GPUPROBE_CANNOT_TELL)
        gp_report_unchecked(diagnosis, gpuprobe_last_message());
    else if (verdict == GPUPROBE_NO && !gp_diagnosis_has_failed(diagnosis))
        gp_diagnosis_report(diagnosis, GP_FAILED, GP_ADVICE(NONE), "%s", gpuprobe_last_message());
    else if (verdict == GPUPROBE_YES && !gp_scan_has_amd_code(scan))
        gp_diagnosis_report(diagnosis, GP_WARNING, GP_ADVICE(NONE), "no code for ROCm was found");
    else if (verdict == GPUPROBE_YES)
        gp_diagnosis_report(diagnosis, GP_OK, GP_ADVICE(NONE), "its GPU code runs here");
    gp_say_nothing();
}
