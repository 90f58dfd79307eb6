/* What the kernel that really ran, and the rules for a GPU's state, have to report. */
#include <stdlib.h>
#include <string.h>

#include "backends/cuda/libcuda.h"
#include "doctor/setup/search.h"
#include "sources/log_line.h"

/* The faults that can keep CUDA from starting. Of one GPU's, the first here says most. */
static const char *const stopping_faults[] = {"xid.hardware", "nvml.status", "kernel_log.fault",
                                              "recovery_action"};

/* The bus labels a device by its address, and CUDA by its index. */
static bool is_about(const struct gp_stored_finding *finding, const gpuprobe_record *device,
                     const char *subject)
{
    char label[GP_LABEL_SIZE];

    if (!*finding->field[GP_FIELD_SUBJECT] ||
        (subject && strcmp(finding->field[GP_FIELD_SUBJECT], subject) != 0))
        return false;
    if (!device)
        return true;
    if (gp_known(device, GP_KEY_INDEX))
        return strcmp(finding->field[GP_FIELD_DEVICE], gp_finding_about(device, label).device) == 0;
    return strcmp(finding->field[GP_FIELD_DEVICE_ID], gp_string(device, GP_KEY_PCI_ADDRESS, "")) ==
           0;
}

/* The first such finding from *position on, or NULL. */
static struct gp_stored_finding *next_finding(const struct gp_diagnosis *diagnosis,
                                              const gpuprobe_record *device, const char *subject,
                                              size_t *position)
{
    const gpuprobe_findings *verdict = diagnosis->evidence->verdict;

    while (*position < verdict->count) {
        struct gp_stored_finding *finding = &verdict->items[(*position)++];

        if (is_about(finding, device, subject))
            return finding;
    }
    return NULL;
}

bool gp_rules_fail(const struct gp_diagnosis *diagnosis, const gpuprobe_record *device,
                   const char *subject)
{
    const struct gp_stored_finding *finding;

    for (size_t at = 0; (finding = next_finding(diagnosis, device, subject, &at));) {
        if (finding->severity == GP_FAILED)
            return true;
    }
    return false;
}

void gp_drop_rule_findings(struct gp_diagnosis *diagnosis, const gpuprobe_record *device,
                           const char *subject)
{
    struct gp_stored_finding *finding;

    for (size_t at = 0; (finding = next_finding(diagnosis, device, subject, &at));)
        *finding->field[GP_FIELD_SUBJECT] = '\0';
}

static void report_rule_findings(struct gp_diagnosis *diagnosis, const gpuprobe_record *device,
                                 const char *subject)
{
    const struct gp_stored_finding *finding;

    for (size_t at = 0; (finding = next_finding(diagnosis, device, subject, &at));) {
        char *const *field = finding->field;

        gp_findings_add(diagnosis->findings,
                        (struct gp_finding){.severity = finding->severity,
                                            .subject = field[GP_FIELD_SUBJECT],
                                            .host = field[GP_FIELD_HOST],
                                            .device = field[GP_FIELD_DEVICE],
                                            .device_id = field[GP_FIELD_DEVICE_ID],
                                            .advice = GP_ADVICE_ON(AS_SAVED, field[GP_FIELD_FIX]),
                                            .is_doubt = finding->is_doubt},
                        "%s", field[GP_FIELD_MESSAGE]);
    }
    gp_drop_rule_findings(diagnosis, device, subject);
}

static bool is_call_for_recovery(const struct gp_stored_finding *finding)
{
    return gp_log_after(finding->field[GP_FIELD_MESSAGE], "Xid 154:") != NULL;
}

/* After one GPU's fault the driver may ask for the recovery of all. */
static void drop_calls_for_recovery(struct gp_diagnosis *diagnosis)
{
    struct gp_stored_finding *finding;
    bool has_cause = false;

    for (size_t at = 0; (finding = next_finding(diagnosis, NULL, "xid.hardware", &at));)
        has_cause |= finding->severity == GP_FAILED && !is_call_for_recovery(finding);
    for (size_t at = 0;
         has_cause && (finding = next_finding(diagnosis, NULL, "xid.hardware", &at));) {
        if (is_call_for_recovery(finding))
            *finding->field[GP_FIELD_SUBJECT] = '\0';
    }
    if (has_cause)
        gp_drop_rule_findings(diagnosis, NULL, "recovery_action");
}

bool gp_has_stopping_fault(const struct gp_diagnosis *diagnosis, const gpuprobe_record *device)
{
    for (size_t i = 0; i < GP_COUNT(stopping_faults); i++) {
        if (gp_rules_fail(diagnosis, device, stopping_faults[i]))
            return true;
    }
    return false;
}

void gp_report_faulty_gpus(struct gp_diagnosis *diagnosis)
{
    const gpuprobe_snapshot *state = diagnosis->evidence->state;

    drop_calls_for_recovery(diagnosis);
    for (size_t fault = 0; state && fault < GP_COUNT(stopping_faults); fault++) {
        for (size_t i = 0; i < state->count; i++) {
            if (!gp_rules_fail(diagnosis, state->devices[i], stopping_faults[fault]))
                continue;
            report_rule_findings(diagnosis, state->devices[i], stopping_faults[fault]);
            gp_drop_rule_findings(diagnosis, state->devices[i], NULL);
        }
    }
}

static bool is_prohibited(const gpuprobe_record *device)
{
    return gp_choice(device, GP_KEY_COMPUTE_MODE) == GP_MODE_PROHIBITED;
}

static bool all_are_prohibited(const gpuprobe_snapshot *snapshot)
{
    size_t count = 0;

    while (count < snapshot->count && is_prohibited(snapshot->devices[count]))
        count++;
    return count == snapshot->count;
}

/* Zero unless it was the context that failed. In an exclusive mode "busy" means what it says. */
static int context_error(const gpuprobe_record *device, const char *message)
{
    static const char words[] = "creating a context failed with error ";
    const char *number = gp_log_after(strstr(message, words), words);

    if (strstr(message, "the device is busy or unavailable"))
        return gp_choice(device, GP_KEY_COMPUTE_MODE) == GP_MODE_DEFAULT
                   ? GP_CUDA_ERROR_DEVICE_UNAVAILABLE
                   : 0;
    return number ? (int)strtol(number, NULL, 10) : 0;
}

static void check_context(struct gp_diagnosis *diagnosis, const gpuprobe_record *device)
{
    const struct gp_stored_finding *finding =
        next_finding(diagnosis, device, "kernel", &(size_t){0});
    const char *message = finding ? finding->field[GP_FIELD_MESSAGE] : "";
    const int code = context_error(device, message);
    struct gp_cause cause;

    gp_diagnosis_begin(diagnosis, "kernel");
    gp_diagnosis_focus(diagnosis, device);
    /* That is no fault of the GPU's, so no rule fails it, but no program will start. */
    if (is_prohibited(device)) {
        gp_diagnosis_report(diagnosis, all_are_prohibited(diagnosis->cuda) ? GP_FAILED : GP_WARNING,
                            GP_ADVICE(ALLOW_COMPUTE),
                            "the compute mode is prohibited, so no program may use this GPU");
        return;
    }
    gp_diagnosis_doubt(diagnosis);
    if (code && gp_has_stopping_fault(diagnosis, device)) {
        /* The rule's finding is the cause, and this one only its effect. */
    } else if (code && gp_find_cause_of(diagnosis, gp_find_why_no_context, device, code, &cause)) {
        gp_report_cause(diagnosis, GP_FAILED, &cause);
    } else if (code == GP_CUDA_ERROR_DEVICE_UNAVAILABLE) {
        gp_diagnosis_report(
            diagnosis, GP_WARNING, GP_ADVICE(RESET_IDLE_GPU),
            "not checked: the device is busy or unavailable, though its compute mode "
            "lets processes share it");
    } else if (strstr(message, "failed with error 221")) {
        gp_diagnosis_report(
            diagnosis, GP_WARNING, GP_ADVICE(COMPLETE_LIBRARIES),
            "not checked: the driver cannot compile PTX, since libnvidia-ptxjitcompiler "
            "or libnvidia-nvvm is missing (error 221)");
    } else {
        return;
    }
    gp_drop_rule_findings(diagnosis, device, "kernel");
    gp_drop_rule_findings(diagnosis, device, "health.failure");
}

/* A saved profile shows what ran when it was saved, of which only a wrong result still counts. */
static void drop_saved_passes(struct gp_diagnosis *diagnosis)
{
    struct gp_stored_finding *finding;

    for (size_t at = 0; (finding = next_finding(diagnosis, NULL, "kernel", &at));) {
        if (finding->severity == GP_OK)
            *finding->field[GP_FIELD_SUBJECT] = '\0';
    }
}

void gp_diagnose_kernel(struct gp_diagnosis *diagnosis)
{
    const struct gp_evidence *evidence = diagnosis->evidence;
    const gpuprobe_snapshot *state = evidence->state ? evidence->state : diagnosis->cuda;

    gp_diagnosis_begin(diagnosis, "kernel");
    /* Most of a GPU's state follows from a CUDA that does not work, as its NVLinks do. */
    if (!diagnosis->works) {
        gp_report_faulty_gpus(diagnosis);
        report_rule_findings(diagnosis, NULL, "xid.hardware");
        report_rule_findings(diagnosis, NULL, "xid.suspect");
        return;
    }
    if (gp_is_windows(diagnosis->system))
        gp_diagnosis_report(diagnosis, GP_WARNING, GP_ADVICE(NONE),
                            "not checked: only the library for Linux runs kernels");
    else if (!diagnosis->root)
        gp_diagnosis_report(diagnosis, GP_WARNING, GP_ADVICE(DIAGNOSE_THERE),
                            "not checked: a saved machine cannot run one");
    else if (diagnosis->options->level == GP_LEVEL_ISOLATED)
        gp_diagnosis_report(diagnosis, GP_WARNING, GP_ADVICE(DIAGNOSE_WITH_DRIVER),
                            "not checked: the isolated level runs no kernel");
    if (*evidence->why_no_state) {
        gp_diagnosis_report(diagnosis, GP_FAILED, GP_ADVICE(NONE), "%s", evidence->why_no_state);
        return;
    }
    for (size_t i = 0; i < state->count; i++) {
        if (gp_known(state->devices[i], GP_KEY_INDEX))
            check_context(diagnosis, state->devices[i]);
    }
    if (!diagnosis->root)
        drop_saved_passes(diagnosis);
    report_rule_findings(diagnosis, NULL, NULL);
}
