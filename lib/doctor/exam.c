#include "doctor/exam.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "probe/probe.h"

void gp_exam_begin(struct gp_exam *exam, const char *subject)
{
    exam->subject = subject;
    exam->device[0] = '\0';
}

void gp_exam_focus(struct gp_exam *exam, const gpuprobe_record *device)
{
    if (gp_known(device, GP_KEY_INDEX))
        gp_format(exam->device, sizeof exam->device, "%" PRId64,
                  gp_integer(device, GP_KEY_INDEX, 0));
    else if (!gp_pci_address_normalize(gp_string(device, GP_KEY_PCI_ADDRESS, ""), exam->device))
        exam->device[0] = '\0';
}

bool gp_exam_has_failed(const struct gp_exam *exam)
{
    return gpuprobe_findings_worst(exam->findings) == GP_FAILED;
}

bool gp_exam_status_is(const struct gp_exam *exam, const char *status)
{
    return strcmp(gp_string(exam->system, GP_KEY_CUDA_STATUS, ""), status) == 0;
}

void gp_exam_report_status(struct gp_exam *exam, bool with_fix)
{
    const char *status = gp_string(exam->system, GP_KEY_CUDA_STATUS, "");
    const char *message = gp_string(exam->system, GP_KEY_PROBE_MESSAGE, status);
    const char *mark = NULL;

    /* The last one, since the cause may quote a path. */
    for (const char *next = message; (next = strstr(next, GP_FIX_MARK)); next++)
        mark = next;
    gp_exam_report(exam, GP_FAILED, mark && with_fix ? mark + strlen(GP_FIX_MARK) : NULL, "%.*s",
                   (int)(mark ? (size_t)(mark - message) : strlen(message)), message);
}
