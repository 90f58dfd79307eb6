/* What the checks of one environment share. A folder or a file that is no package's is one too. */
#ifndef GP_DOCTOR_ENVIRONMENT_ENVIRONMENT_H
#define GP_DOCTOR_ENVIRONMENT_ENVIRONMENT_H

#include "doctor/diagnosis.h"
#include "doctor/environment/inventory.h"
#include "gate/loads.h"
#include "scan/frameworks.h"

struct gp_package_fault {
    const struct gp_scan_unit *unit;
    enum gpuprobe_severity severity;
    bool is_doubt;
    const gpuprobe_record *device; /* NULL if it is the same for all */
    const char *cause;             /* faults with the same text here make one finding */
    struct gp_advice advice;
    char *texts; /* for faults.c: the cause, the message and the fix, one after the other */
};

struct gp_package_state {
    const char *failed_for; /* the cause, or NULL */
    bool has_warning;
    bool uses_gpu;     /* it has kernels, or needs a library of the vendor's */
    bool is_loaded;    /* by another package that uses the GPU */
    bool is_cpu_build; /* and that is no fault */
    bool needs_a_call; /* to find its libraries */
    bool were_files_checked;
    size_t lost_count;       /* of the libraries that were installed with it */
    char lost[64];           /* the first of them */
    const char *overwritten; /* a package that it shares files with, to no harm so far */
    unsigned chosen_release; /* of CUDA or ROCm, if it has a library for each */
};

struct gp_environment {
    struct gp_diagnosis *diagnosis;
    const gpuprobe_scan *scan;
    const gpuprobe_snapshot *machine;
    const struct gp_scan_unit *first, *end;
    bool only_warns;
    bool is_for_rocm;
    double deadline; /* for reading what the caller's scan does not hold */
    struct gp_inventory inventory;
    struct gp_package_state *states;
    const struct gp_scan_unit **frameworks; /* the packages that the table knows */
    size_t framework_count;
    const struct gp_scan_unit *failed_user; /* the first of those whose kernels do not run */
    struct gp_package_fault *faults;
    size_t fault_count;
    bool out_of_memory;
};

static inline struct gp_package_state *gp_state(const struct gp_environment *environment,
                                                const struct gp_scan_unit *unit)
{
    return &environment->states[unit - environment->first];
}

static inline const char *gp_platform_of(const struct gp_environment *environment)
{
    return environment->is_for_rocm ? "ROCm" : "CUDA";
}

/* Whether the file has kernels for CUDA or for ROCm, whichever the environment is judged for. */
static inline bool gp_is_own_code(const struct gp_environment *environment,
                                  const struct gp_scanned *file)
{
    return environment->is_for_rocm ? gp_contents_has_amd_code(&file->contents)
                                    : gp_contents_has_kernels(&file->contents);
}

/* The environment's folder, or else the path that was named. */
static inline const char *gp_environment_name(const struct gp_environment *environment)
{
    return *environment->inventory.prefix ? environment->inventory.prefix
                                          : environment->scan->paths[environment->first->origin];
}

/* The message follows the package's name, and so begins with a space or a colon. */
void gp_add_fault(struct gp_environment *environment, struct gp_package_fault fault,
                  const char *format, ...) GP_PRINTF(3);
/* The package fails because another does. */
void gp_share_fault(struct gp_environment *environment, const struct gp_scan_unit *unit,
                    const struct gp_scan_unit *other);
/* One finding for each cause, or else one line for all that works. It frees the faults. */
void gp_report_environment(struct gp_environment *environment, bool has_summary);

/* "torch 2.8.0" for a package that is installed, and a path as it is. */
#define GP_LABEL_OF(name) gp_package_label(name, (char[128]){0})
#define GP_PACKAGE_LABEL(unit) \
    ((unit)->kind == GP_PACKAGE ? GP_LABEL_OF((unit)->name) : (unit)->name)
const char *gp_package_label(const char *name, char label[128]);

/* The package of that framework which has its kernels, or else any. NULL if it is not installed. */
const struct gp_scan_unit *gp_find_framework(const struct gp_environment *environment,
                                             const struct gp_framework *framework);

bool gp_is_rocm_build(const struct gp_scan_unit *unit);
bool gp_has_own_code(const struct gp_environment *environment, const struct gp_scan_unit *unit);
/* Whether some program of this environment can be on the GPU. */
bool gp_has_gpu_framework(const struct gp_environment *environment);
/* Of the libraries that the package loads. */
struct gp_tally gp_package_tally(const struct gp_environment *environment,
                                 const struct gp_scan_unit *unit, const gpuprobe_record *device);
/* Whether a package has failed, or could not be judged. */
bool gp_has_failure_or_doubt(const struct gp_environment *environment);

#define GP_BUILD_ADVICE_SIZE 160

/* "a build for CUDA 12, such as jax[cuda12]", for what the driver and the GPU both take. */
bool gp_name_build(const struct gp_scan_unit *unit, const gpuprobe_record *device,
                   char text[GP_BUILD_ADVICE_SIZE]);

/* The checks. Each passes over a package that has already failed. */
void gp_check_files(struct gp_environment *environment);
void gp_check_choices(struct gp_environment *environment);
void gp_check_builds(struct gp_environment *environment);
void gp_check_owners(struct gp_environment *environment);
void gp_check_kernels(struct gp_environment *environment, bool of_cuda_libraries);
void gp_check_releases(struct gp_environment *environment);
void gp_check_libraries(struct gp_environment *environment);
/* These two take the place of gp_check_kernels. False after it has named a GPU that is left out. */
void gp_check_rocm_kernels(struct gp_environment *environment);
bool gp_check_every_gpu(struct gp_environment *environment);

/* Whether its package loads the library for another release instead. */
bool gp_is_passed_over(const struct gp_environment *environment, const struct gp_scanned *file);

/* Of every package that was built for the other vendor. */
#define GP_FOREIGN_CAUSE "vendor"
/* The cause that goes with a file that one package has written over another's. */
#define GP_OWNERS_CAUSE(file) gp_owners_cause(file, (char[256]){0})
const char *gp_owners_cause(const struct gp_scanned *file, char cause[256]);

#endif
