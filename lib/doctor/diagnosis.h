/* What the checks of a diagnosis share. */
#ifndef GP_DOCTOR_DIAGNOSIS_H
#define GP_DOCTOR_DIAGNOSIS_H

#include "model/findings.h"
#include "os/os.h"
#include "probe/options.h"

#define GP_OK GPUPROBE_SEVERITY_OK
#define GP_WARNING GPUPROBE_SEVERITY_WARNING
#define GP_FAILED GPUPROBE_SEVERITY_FAILED

struct gp_installed {
    char folder[GP_PATH_SIZE]; /* "" if there is no libcuda */
    char path[GP_PATH_SIZE];
    const char *version; /* NULL if the file's name does not say */
    bool lacks_link;
};

struct gp_diagnosis {
    gpuprobe_findings *findings;
    const gpuprobe_options *options;
    const char *root;              /* NULL for a saved machine, whose files are not here */
    const gpuprobe_snapshot *bus;  /* the files level; for a saved machine, what was saved */
    const gpuprobe_snapshot *cuda; /* NULL if the driver was not asked */
    const gpuprobe_record *system; /* the fuller of their two */
    bool works;                    /* CUDA lists a device, and the one that was asked for */
    char missing[512];             /* why a working CUDA lacks the device that was asked for */
    struct gp_installed installed;
    struct gp_evidence *evidence;
    const char *subject;
    char device[GP_LABEL_SIZE]; /* what the next findings are about, or "" */
    const char *device_id;
    bool is_in_doubt;
};

void gp_diagnosis_begin(struct gp_diagnosis *diagnosis, const char *subject);
/* Until the next gp_diagnosis_begin, findings name this device. */
void gp_diagnosis_focus(struct gp_diagnosis *diagnosis, const gpuprobe_record *device);

/* Until the next gp_diagnosis_begin, a warning says that something could not be judged. */
void gp_diagnosis_doubt(struct gp_diagnosis *diagnosis);

struct gp_finding gp_diagnosis_finding(const struct gp_diagnosis *diagnosis,
                                       enum gpuprobe_severity severity, struct gp_advice advice);
#define gp_diagnosis_report(diagnosis, severity, advice, ...) \
    gp_findings_add((diagnosis)->findings, gp_diagnosis_finding(diagnosis, severity, advice), \
                    __VA_ARGS__)

bool gp_diagnosis_has_failed(const struct gp_diagnosis *diagnosis);
bool gp_diagnosis_status_is(const struct gp_diagnosis *diagnosis, enum gp_status status);

/* Reports why the probe failed. The fix is left out where an earlier check has a better one. */
void gp_diagnosis_report_status(struct gp_diagnosis *diagnosis, bool with_fix);

void gp_find_installed(const char *root, struct gp_installed *copy);
/* Of the libcuda that was loaded, else of the installed one. NULL if it is not known. */
const char *gp_diagnosis_library_version(const struct gp_diagnosis *diagnosis);

/* True if the driver's branch or flavour cannot serve the GPU. */
struct gp_cause;
bool gp_find_wrong_branch(const struct gp_diagnosis *diagnosis, const gpuprobe_record *device,
                          struct gp_cause *cause);
/* For a GPU that NVIDIA's driver does not hold: which to install, where that is not just any. */
struct gp_advice gp_driver_for(const gpuprobe_record *device, char branch[16]);

/* A whole diagnosis, of which the second is the part for NVIDIA's GPUs. */
int gp_diagnose_vendors(const gpuprobe_options *options, const gpuprobe_scan *scan,
                        gpuprobe_findings **findings);
int gp_diagnose_cuda(const gpuprobe_options *options, const gpuprobe_scan *scan,
                     gpuprobe_findings **findings);

/* Sets exam->evidence, which is to be freed whatever the status. It may run a kernel. */
int gp_gather_evidence(struct gp_diagnosis *diagnosis);
void gp_evidence_free(struct gp_evidence *evidence);

/* The checks, from the hardware up. */
void gp_diagnose_hardware(struct gp_diagnosis *diagnosis);
void gp_diagnose_library(struct gp_diagnosis *diagnosis);
void gp_diagnose_initialisation(struct gp_diagnosis *diagnosis);
void gp_diagnose_toolkit(struct gp_diagnosis *diagnosis);
void gp_diagnose_kernel(struct gp_diagnosis *diagnosis);
/* With no scan, it is the active environment that is examined. */
void gp_diagnose_code(struct gp_diagnosis *diagnosis, const gpuprobe_scan *scan);
void gp_diagnose_rocm_code(struct gp_diagnosis *diagnosis, const gpuprobe_scan *scan,
                           const gpuprobe_snapshot *machine);

/* On Windows these take the place of all but the first of the hardware's, and of the library's. */
void gp_diagnose_windows_driver(struct gp_diagnosis *diagnosis);
void gp_diagnose_windows_library(struct gp_diagnosis *diagnosis);

#endif
