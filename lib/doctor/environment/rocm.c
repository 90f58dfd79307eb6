/* What is particular to an environment on a machine whose GPUs are AMD's. */
#include "doctor/environment/rocm.h"

#include <stdlib.h>
#include <string.h>

#include "base/paths.h"
#include "base/words.h"

static bool has_cuda_device(const gpuprobe_snapshot *machine)
{
    for (size_t i = 0; i < machine->count; i++) {
        if (gp_known(machine->devices[i], GP_KEY_CUDA_INDEX))
            return true;
    }
    return false;
}

/* A package that chooses one of its libraries is judged as if it had no other. */
static enum gpuprobe_verdict judge(const struct gp_environment *environment,
                                   const struct gp_scan_unit *unit)
{
    for (size_t i = 0; gp_state(environment, unit)->chosen_release && i < unit->listed; i++) {
        struct gp_scan_unit chosen = {.name = unit->name,
                                      .kind = unit->kind,
                                      .files = unit->files + i,
                                      .count = 1,
                                      .listed = 1};
        const gpuprobe_scan alone = {
            .flags = environment->scan->flags, .units = &chosen, .unit_count = 1};

        if (!gp_is_passed_over(environment, unit->files[i]))
            return gp_judge_unit(&alone, 0, environment->machine);
    }
    return gp_judge_unit(environment->scan, (size_t)(unit - environment->scan->units),
                         environment->machine);
}

static void check_kernels(struct gp_environment *environment, const struct gp_scan_unit *unit)
{
    const enum gpuprobe_verdict verdict = judge(environment, unit);
    const char *message = gpuprobe_last_message();
    const bool is_cuda = !gp_is_rocm_build(unit) && !has_cuda_device(environment->machine);
    struct gp_package_fault fault = {.unit = unit, .severity = GP_FAILED, .cause = "target"};

    if (gp_starts_with_word(message, unit->name))
        message += strlen(unit->name);
    if (verdict == GPUPROBE_CANNOT_TELL) {
        fault = (struct gp_package_fault){
            .unit = unit, .severity = GP_WARNING, .is_doubt = true, .cause = "doubt"};
    } else if (is_cuda) {
        /* NVIDIA's libraries are often left behind, and harm no ROCm build. */
        if (unit->is_cuda_library && gp_has_gpu_framework(environment))
            return;
        fault.cause = GP_FOREIGN_CAUSE;
    }
    if (verdict != GPUPROBE_YES)
        gp_add_fault(environment, fault, "%s", message);
}

void gp_check_rocm_kernels(struct gp_environment *environment)
{
    for (const struct gp_scan_unit *unit = environment->first; unit < environment->end; unit++) {
        if (!gp_state(environment, unit)->failed_for)
            check_kernels(environment, unit);
    }
    gp_say_nothing();
}

bool gp_check_every_gpu(struct gp_environment *environment)
{
    struct gp_diagnosis *diagnosis = environment->diagnosis;
    struct gp_text unserved = {0}, setting = {0};

    if (gp_has_failure_or_doubt(environment))
        return true;
    gp_put_unserved(&unserved, &setting,
                    (struct gp_build){environment->scan, environment->first, environment->end},
                    environment->machine, diagnosis->options->redact);
    environment->out_of_memory |= unserved.failed || setting.failed;
    gp_diagnosis_begin(diagnosis, "code");
    if (unserved.size && !environment->out_of_memory)
        gp_diagnosis_report(diagnosis, GP_WARNING,
                            setting.size ? GP_ADVICE_ON(HIDE_OTHER_GPUS, setting.data)
                                         : GP_ADVICE(NONE),
                            "%s: %s", gp_environment_name(environment), unserved.data);
    free(unserved.data);
    free(setting.data);
    return unserved.size == 0;
}

/* Where ROCm has the library off the loader's path, the program's launcher may well add it. */
void gp_add_missing_of_rocm(struct gp_environment *environment, const struct gp_loader *loader,
                            const struct gp_load_result *result)
{
    const struct gp_lost_library *lost = gp_inventory_lost(loader->inventory, result->missing[0]);
    struct gp_package_fault fault = {.unit = loader->unit,
                                     .severity =
                                         environment->diagnosis->root ? GP_FAILED : GP_WARNING,
                                     .cause = result->missing[0],
                                     .advice = GP_ADVICE(INSTALL_ROCM)};
    char pattern[96], folder[GP_PATH_SIZE];

    gp_format(pattern, sizeof pattern, "/rocm*/lib/%s", result->missing[0]);
    if (lost) {
        fault.advice = GP_ADVICE_ON(REINSTALL_PACKAGE, lost->owner->project);
    } else if (gp_find_newest(loader->root, "/opt", pattern, folder)) {
        gp_go_up(folder, 1);
        fault.severity = GP_WARNING;
        fault.advice = GP_ADVICE_ON(ADD_TO_LIBRARY_PATH, folder);
    }
    gp_add_fault(environment, fault, " needs %s%s, which the loader does not find%s",
                 result->missing[0], result->missing_count > 1 ? " and others" : "",
                 environment->diagnosis->root ? "" : " on this machine");
}

/* rocBLAS looks beside the name that it was loaded by. Older releases have no folder "rocblas". */
static bool has_kernels_beside(const char *library)
{
    static const char *const names[] = {"rocblas", "library"};
    char folder[GP_PATH_SIZE], path[GP_PATH_SIZE];

    gp_format(folder, sizeof folder, "%s", library);
    gp_go_up(folder, 1);
    for (size_t i = 0; i < GP_COUNT(names); i++) {
        gp_format(path, sizeof path, "%s/%s", folder, names[i]);
        if (gp_os_access(path, GP_OS_FIND) == 0)
            return true;
    }
    return false;
}

void gp_check_loaded_rocblas(struct gp_environment *environment, const struct gp_loader *loader,
                             size_t first)
{
    for (size_t i = first; i < loader->count && !gp_os_variable("ROCBLAS_TENSILE_LIBPATH"); i++) {
        const struct gp_object *object = loader->objects[i];
        /* Another program may set the variable as it starts. */
        const bool is_sure = loader->unit->is_framework;

        if (object->scanned && gp_gfx_role_of(object->scanned) == GP_GFX_BLAS &&
            !has_kernels_beside(object->path))
            gp_add_fault(environment,
                         (struct gp_package_fault){.unit = loader->unit,
                                                   .severity = is_sure ? GP_FAILED : GP_WARNING,
                                                   .is_doubt = !is_sure,
                                                   .cause = "rocblas",
                                                   .advice = GP_ADVICE(RESTORE_ROCBLAS)},
                         ": %sits %s has no folder rocblas/library beside it, without which "
                         "rocBLAS aborts",
                         is_sure ? "" : "cannot tell: ", object->name);
    }
}
