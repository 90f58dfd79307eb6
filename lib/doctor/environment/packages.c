/* Whether the right packages are installed: their builds, their files and their releases. */
#include <stdlib.h>
#include <string.h>

#include "base/words.h"
#include "doctor/environment/cudnn.h"
#include "doctor/environment/metadata.h"

const struct gp_scan_unit *gp_find_framework(const struct gp_environment *environment,
                                             const struct gp_framework *framework)
{
    const struct gp_scan_unit *found = NULL;

    for (size_t i = 0; i < environment->framework_count; i++) {
        const struct gp_scan_unit *unit = environment->frameworks[i];

        if (unit->framework == framework && (!found || (gp_has_own_code(environment, unit) &&
                                                        !gp_has_own_code(environment, found))))
            found = unit;
    }
    return found;
}

bool gp_is_rocm_build(const struct gp_scan_unit *unit)
{
    for (size_t i = 0; i < unit->listed; i++) {
        const struct gp_contents *contents = &unit->files[i]->contents;

        for (size_t n = 0; n < contents->other_count; n++) {
            if (gp_list_matches("gfx* amdgcn*", contents->others[n]))
                return true;
        }
    }
    return unit->framework &&
           (gp_list_matches("*rocm* *migraphx*", unit->project) || strstr(unit->version, "rocm"));
}

bool gp_has_own_code(const struct gp_environment *environment, const struct gp_scan_unit *unit)
{
    return environment->is_for_rocm ? gp_is_rocm_build(unit) : gp_unit_has_kernels(unit);
}

static bool has_unread_files(const struct gp_scan_unit *unit)
{
    for (size_t i = 0; i < unit->listed; i++) {
        if (unit->files[i]->status != GPUPROBE_OK)
            return true;
    }
    return false;
}

/* Of any of the framework's packages, or of the one package if it is no framework's. */
static bool any_of_framework(const struct gp_environment *environment,
                             const struct gp_scan_unit *unit,
                             bool (*holds)(const struct gp_scan_unit *unit))
{
    for (size_t i = 0; unit->framework && i < environment->framework_count; i++) {
        if (environment->frameworks[i]->framework == unit->framework &&
            holds(environment->frameworks[i]))
            return true;
    }
    return holds(unit);
}

static bool may_be_for_cuda(const struct gp_scan_unit *unit)
{
    return gp_unit_has_kernels(unit) || gp_list_matches("*-cuda* *-gpu", unit->project);
}

bool gp_has_gpu_framework(const struct gp_environment *environment)
{
    for (size_t i = 0; i < environment->framework_count; i++) {
        if (environment->frameworks[i]->is_framework &&
            gp_has_own_code(environment, environment->frameworks[i]))
            return true;
    }
    return false;
}

/* A framework that has lost its library only looks like a CPU build. */
static bool any_has_lost(const struct gp_environment *environment, const struct gp_scan_unit *unit)
{
    for (size_t i = 0; i < environment->framework_count; i++) {
        const struct gp_package_state *state = gp_state(environment, environment->frameworks[i]);

        if (environment->frameworks[i]->framework == unit->framework && state->failed_for &&
            state->lost_count > 0)
            return true;
    }
    return false;
}

/* Vulkan's shaders are compiled as the program runs, so its files do not show where they will. */
static bool doubt_other_api(struct gp_environment *environment, const struct gp_scan_unit *unit)
{
    for (size_t i = 0; i < unit->count; i++) {
        const char *name = gp_file_name(unit->files[i]);

        if (!gp_list_matches(unit->framework->other_apis, name))
            continue;
        gp_add_fault(environment,
                     (struct gp_package_fault){
                         .unit = unit, .severity = GP_WARNING, .is_doubt = true, .cause = name},
                     ": cannot tell: it has no %s code, and reaches a GPU through its %s",
                     gp_platform_of(environment), name);
        return true;
    }
    return false;
}

static void check_build(struct gp_environment *environment, const struct gp_scan_unit *unit,
                        bool has_other)
{
    const struct gp_framework *framework = unit->framework;
    const bool for_rocm = environment->is_for_rocm,
               is_foreign = any_of_framework(environment, unit,
                                             for_rocm ? gp_unit_has_kernels : gp_is_rocm_build);
    char build[GP_BUILD_ADVICE_SIZE] = "a build for ROCm", cause[96];
    const struct gp_package_fault fault = {.unit = unit,
                                           .severity =
                                               has_other && !is_foreign ? GP_WARNING : GP_FAILED,
                                           .cause = cause,
                                           .advice = GP_ADVICE_ON(REPLACE_BUILD, build)};

    /* Under ROCm, another package for CUDA may have a GPU of NVIDIA's to run on. */
    if ((!framework && (!is_foreign || for_rocm)) || any_has_lost(environment, unit) ||
        any_of_framework(environment, unit, for_rocm ? gp_is_rocm_build : may_be_for_cuda) ||
        any_of_framework(environment, unit, has_unread_files) ||
        (framework && doubt_other_api(environment, unit)))
        return;
    if (!is_foreign && has_other && unit->is_often_on_cpu) {
        gp_state(environment, unit)->is_cpu_build = true;
        return;
    }
    if (!for_rocm)
        gp_name_build(unit, environment->machine->devices[0], build);
    if (is_foreign)
        gp_format(cause, sizeof cause, "%s", GP_FOREIGN_CAUSE);
    else
        gp_format(cause, sizeof cause, "CPU %s",
                  framework->host ? framework->host : framework->name);
    gp_add_fault(environment, fault, " is a %s, with no %s",
                 !is_foreign ? "CPU build"
                             : (for_rocm ? "CUDA build" : "ROCm build, for AMD's GPUs"),
                 for_rocm ? "code for AMD's GPUs" : "CUDA code");
}

void gp_check_builds(struct gp_environment *environment)
{
    const bool has_other = gp_has_gpu_framework(environment);

    for (const struct gp_scan_unit *unit = environment->first;
         unit < environment->end && environment->machine->count > 0; unit++)
        check_build(environment, unit, has_other);
}

const char *gp_owners_cause(const struct gp_scanned *file, char cause[256])
{
    const char *owner = file->field[GP_SCAN_PACKAGE];
    const bool is_first = strcmp(owner, file->displaced) < 0;

    gp_format(cause, 256, "owners %s %s", is_first ? owner : file->displaced,
              is_first ? file->displaced : owner);
    return cause;
}

static bool has_kernels_by_name(const struct gp_environment *environment, const char *name)
{
    for (const struct gp_scan_unit *unit = environment->first; unit < environment->end; unit++) {
        if (unit->listed > 0 && strcmp(unit->name, name) == 0)
            return gp_has_own_code(environment, unit);
    }
    return false;
}

/* A GPU build that was written over a CPU build works, and one library over another may. */
static void check_owner(struct gp_environment *environment, const struct gp_scan_unit *unit,
                        const struct gp_scanned *file, bool is_gpu_library)
{
    const char *name = gp_file_name(file);
    const bool has_lost_code =
        !is_gpu_library && !gp_has_own_code(environment, unit) &&
        (gp_list_matches(environment->is_for_rocm ? "*[-_]rocm* *[-_]migraphx*"
                                                  : "*[-_]gpu-* *[-_]cuda*",
                         file->displaced) ||
         has_kernels_by_name(environment, file->displaced));
    const struct gp_package_fault fault = {.unit = unit,
                                           .severity = has_lost_code ? GP_FAILED : GP_WARNING,
                                           .cause = GP_OWNERS_CAUSE(file),
                                           .advice = GP_ADVICE(KEEP_ONE_PACKAGE)};

    if (file->has_listed_size && (is_gpu_library || has_lost_code))
        gp_add_fault(environment, fault, " has written its %s over that of %s%s%s%s", name,
                     GP_LABEL_OF(file->displaced), has_lost_code ? ", and has no " : "",
                     has_lost_code ? gp_platform_of(environment) : "",
                     has_lost_code ? " code" : "");
    else if (is_gpu_library || has_lost_code ||
             (!file->has_listed_size && gp_has_own_code(environment, unit)))
        gp_add_fault(environment, fault, " and %s both own %s, so one has written over the other",
                     GP_LABEL_OF(file->displaced), name);
    else
        gp_state(environment, unit)->overwritten = file->displaced;
}

void gp_check_owners(struct gp_environment *environment)
{
    for (const struct gp_scan_unit *unit = environment->first; unit < environment->end; unit++) {
        const struct gp_scanned *shared = NULL;
        bool is_gpu_library = false;

        for (size_t i = 0; i < unit->count && !is_gpu_library; i++) {
            const struct gp_scanned *file = unit->files[i];

            if (!file->displaced || !file->contents.is_linked)
                continue;
            is_gpu_library = gp_is_own_code(environment, file) ||
                             gp_is_vendors_library(environment->is_for_rocm, gp_file_name(file));
            shared = is_gpu_library || !shared ? file : shared;
        }
        if (shared)
            check_owner(environment, unit, shared, is_gpu_library);
    }
}

static void add_mismatch(struct gp_environment *environment, const struct gp_scan_unit *unit,
                         const struct gp_scan_unit *host, const char *built_for)
{
    char cause[96];

    gp_format(cause, sizeof cause, "release %s", host->framework->name);
    gp_add_fault(
        environment,
        (struct gp_package_fault){.unit = unit,
                                  .severity = GP_FAILED,
                                  .cause = cause,
                                  .advice = GP_ADVICE_ON(MATCH_RELEASES, GP_PACKAGE_LABEL(host))},
        " was built for %s, and %s is installed", built_for, GP_PACKAGE_LABEL(host));
}

static void check_dependencies(struct gp_environment *environment, const struct gp_scan_unit *unit)
{
    char *metadata = gp_read_metadata(unit, &environment->out_of_memory), built_for[160];
    struct gp_dependency dependency;

    for (const char *at = metadata;
         !gp_state(environment, unit)->failed_for && gp_next_dependency(&at, &dependency);) {
        gp_format(built_for, sizeof built_for, "%s%s", dependency.project, dependency.versions);
        for (size_t i = 0; !dependency.is_conditional && i < environment->framework_count; i++) {
            const struct gp_scan_unit *host = environment->frameworks[i];

            if (host->framework->ties_extensions &&
                strcmp(host->project, dependency.project) == 0 &&
                !gp_dependency_allows(&dependency, host->version))
                add_mismatch(environment, unit, host, built_for);
        }
    }
    free(metadata);
}

static void check_framework(struct gp_environment *environment, const struct gp_scan_unit *unit)
{
    const struct gp_framework *framework = unit->framework;
    const struct gp_scan_unit *host =
        framework->host ? gp_find_framework(environment, gp_framework_of_project(framework->host))
                        : NULL;
    const unsigned own = GP_CUDA_MAJOR(gp_unit_toolkit(unit)),
                   hosts = host ? GP_CUDA_MAJOR(gp_unit_toolkit(host)) : 0;
    struct gp_version version, other;
    char built_for[128];

    if (own && hosts && own != hosts && !framework->choice.start) {
        gp_format(built_for, sizeof built_for, "%s on CUDA %u, not %u", framework->host, own,
                  hosts);
        add_mismatch(environment, unit, host, built_for);
    }
    for (size_t i = 0; framework->core && i < environment->framework_count; i++) {
        host = environment->frameworks[i];
        if (strcmp(host->project, framework->core) == 0 &&
            gp_version_scan(unit->version, &version) && gp_version_scan(host->version, &other) &&
            gp_version_compare(&version, &other) != 0) {
            gp_format(built_for, sizeof built_for, "%s %s", host->project, unit->version);
            add_mismatch(environment, unit, host, built_for);
        }
    }
}

void gp_check_releases(struct gp_environment *environment)
{
    for (const struct gp_scan_unit *unit = environment->first; unit < environment->end; unit++) {
        const struct gp_package_state *state = gp_state(environment, unit);

        if (unit->is_cuda_library || *unit->files[0]->field[GP_SCAN_MEMBER])
            continue;
        if (!state->failed_for && (state->uses_gpu || unit->framework))
            check_dependencies(environment, unit);
        if (!state->failed_for)
            gp_check_installed_cudnn(environment, unit);
        if (!state->failed_for && unit->framework)
            check_framework(environment, unit);
    }
}
