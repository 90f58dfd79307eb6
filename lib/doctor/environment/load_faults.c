#include "doctor/environment/load_faults.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/paths.h"
#include "base/version.h"
#include "base/words.h"
#include "doctor/environment/rocm.h"
#include "doctor/environment/system.h"

#define LIST_SIZE 2048

static void append(char list[LIST_SIZE], const char *separator, const char *item)
{
    const size_t used = strlen(list);

    if (!strstr(list, item))
        gp_format(list + used, LIST_SIZE - used, "%s%s", used ? separator : "", item);
}

/* Zero where the library's number is not CUDA's, as cuFFT's and cuDNN's are not. */
static unsigned major_in_name(const char *name)
{
    return gp_list_matches("libcudart.so.* libcublas*.so.* libnvrtc.so.* libnvJitLink.so.*", name)
               ? (unsigned)strtoul(strstr(name, ".so.") ? strstr(name, ".so.") + 4 : "", NULL, 10)
               : 0;
}

/* Where the library is installed after all. */
static bool find_folder(const struct gp_loader *loader, const char *name, char folder[GP_PATH_SIZE])
{
    char path[GP_PATH_SIZE];

    if (!gp_inventory_find(loader->inventory, name, loader->unit, path))
        return gp_find_in_toolkits(loader->root, name, folder);
    gp_go_up(path, 1);
    return gp_os_resolve(path, folder) == 0;
}

struct remedy {
    char wheels[LIST_SIZE];  /* to install */
    char folders[LIST_SIZE]; /* to put on the loader's path */
    bool is_partial;
};

/* From CUDA 13 on, only the libraries that are released apart from it have it in their names. */
static void add_wheel(struct remedy *remedy, const struct gp_loader *loader, const char *name,
                      unsigned major)
{
    const struct gp_scanned *file = loader->unit->files[0];
    const char *project = gp_cuda_library_of_file(name)->project, *number = strstr(name, ".so.");
    char wheel[64], site[GP_PATH_SIZE], path[GP_PATH_SIZE], folder[32];
    bool is_apart;

    gp_format(path, sizeof path, "%.*s", (int)file->site_length, gp_path_on_disk(file));
    if (!project || major < 11 || gp_os_resolve(path, site) != 0) {
        remedy->is_partial = true;
        return;
    }
    is_apart = major < 13 || gp_list_has("cudnn nccl cusparselt nvshmem cudss", project);
    /* One project has every major version of cuDNN. */
    if (strcmp(project, "cudnn") == 0 && number)
        gp_format(wheel, sizeof wheel, "'nvidia-cudnn-cu%u==%lu.*'", major,
                  strtoul(number + 4, NULL, 10));
    else
        gp_format(wheel, sizeof wheel, is_apart ? "nvidia-%s-cu%u" : "nvidia-%s", project, major);
    append(remedy->wheels, " ", wheel);
    if (loader->preloading != GP_PRELOADS_NOTHING)
        return;
    gp_format(folder, sizeof folder, "cu%u", major);
    if (is_apart)
        gp_format(folder, sizeof folder, "%s", project);
    if (strchr(folder, '-'))
        *strchr(folder, '-') = '_';
    gp_format(path, sizeof path, "%s/nvidia/%s/lib", site, folder);
    append(remedy->folders, ":", path);
}

/* Every step at once, so that a second run has nothing to add. */
static struct gp_advice advise(const struct gp_loader *loader, const struct gp_load_result *result,
                               unsigned major, const char *other, char text[GP_PATH_SIZE])
{
    struct remedy remedy = {0};
    char folder[GP_PATH_SIZE];

    for (size_t i = 0; i < result->missing_count; i++) {
        if (find_folder(loader, result->missing[i], folder))
            append(remedy.folders, ":", folder);
        else
            add_wheel(&remedy, loader, result->missing[i], major);
    }
    /* A package that finds wheels needs no toolkit's folder besides. */
    if (*remedy.wheels && loader->preloading != GP_PRELOADS_NOTHING) {
        remedy = (struct remedy){0};
        for (size_t i = 0; i < result->missing_count; i++)
            add_wheel(&remedy, loader, result->missing[i], major);
    }
    if (remedy.is_partial || strlen(remedy.folders) == LIST_SIZE - 1)
        return GP_ADVICE(INSTALL_CUDA_LIBRARIES);
    if (!*remedy.wheels) {
        gp_format(text, GP_PATH_SIZE, "%s", remedy.folders);
        return GP_ADVICE_ON(ADD_TO_LIBRARY_PATH, text);
    }
    /* The two cannot both be installed, and the other is there for another package. */
    if (other && gp_os_glob("libcudnn*", other) && *loader->unit->project)
        return GP_ADVICE_ON(MATCH_CUDNN, loader->unit->project);
    gp_format(text, GP_PATH_SIZE, *remedy.folders ? "%s, and add %s to LD_LIBRARY_PATH" : "%s",
              remedy.wheels, remedy.folders);
    return other ? GP_ADVICE_ON(MATCH_LIBRARIES, text) : GP_ADVICE_ON(INSTALL_OR_REINSTALL, text);
}

/* cuDNN's parts have other names in each major version, so its front library stands for them. */
static const char *other_version(const struct gp_loader *loader, const char *name)
{
    char path[GP_PATH_SIZE], front[64];

    if (gp_inventory_find(loader->inventory, name, loader->unit, path))
        return NULL;
    if (!gp_os_glob("libcudnn_*.so.*", name))
        return gp_inventory_other_version(loader->inventory, name);
    gp_format(front, sizeof front, "libcudnn%s", strchr(name, '.'));
    return gp_inventory_other_version(loader->inventory, front);
}

static void add_missing(struct gp_environment *environment, const struct gp_loader *loader,
                        const struct gp_load_result *result)
{
    const struct gp_scan_unit *unit = loader->unit;
    char names[LIST_SIZE] = "", fix[GP_PATH_SIZE], cause[96];
    /* A saved machine may have libraries that this one lacks. */
    const bool is_saved = !environment->diagnosis->root;
    struct gp_package_fault fault = {
        .unit = unit, .severity = is_saved ? GP_WARNING : GP_FAILED, .cause = cause};
    unsigned major = GP_CUDA_MAJOR(gp_unit_toolkit(unit));
    const char *other = NULL;

    if (!major && strstr(unit->project, "-cu1"))
        major = (unsigned)strtoul(strstr(unit->project, "-cu1") + strlen("-cu"), NULL, 10);
    for (size_t i = 0; i < result->missing_count; i++) {
        append(names, ", ", result->missing[i]);
        major = major_in_name(result->missing[i]) ? major_in_name(result->missing[i]) : major;
        other = other ? other : other_version(loader, result->missing[i]);
    }
    gp_format(cause, sizeof cause, "missing %s", result->missing[0]);
    fault.advice = advise(loader, result, major, other, fix);
    gp_add_fault(environment, fault, " needs %s, which the loader does not find%s%s%s", names,
                 is_saved ? " on this machine" : "", other ? "; the environment has " : "",
                 other ? other : "");
}

static void add_lost(struct gp_environment *environment, const struct gp_scan_unit *unit,
                     const struct gp_lost_library *lost)
{
    char cause[160];

    gp_format(cause, sizeof cause, "lost %s", lost->owner->name);
    gp_add_fault(
        environment,
        (struct gp_package_fault){.unit = unit,
                                  .severity = GP_FAILED,
                                  .cause = cause,
                                  .advice = GP_ADVICE_ON(REINSTALL_PACKAGE, lost->owner->project)},
        " needs %s, which %s has lost", lost->name,
        lost->owner == unit ? "it" : GP_PACKAGE_LABEL(lost->owner));
}

static void add_lacking_symbol(struct gp_environment *environment, const struct gp_loader *loader,
                               const struct gp_load_result *result)
{
    const struct gp_object *provider = result->provider;
    const struct gp_scanned *file = provider->scanned;
    char cause[GP_PATH_SIZE], whose[GP_PATH_SIZE], folder[GP_PATH_SIZE];
    struct gp_package_fault fault = {.unit = loader->unit,
                                     .severity = GP_FAILED,
                                     .cause = cause,
                                     .advice = GP_ADVICE_ON(UPGRADE_LIBRARY, provider->name)};

    gp_format(cause, sizeof cause, "symbol %s", provider->path);
    gp_format(whose, sizeof whose, "%s", provider->path);
    gp_format(folder, sizeof folder, "%s", provider->path);
    gp_go_up(folder, 1);
    if (file && file->displaced) {
        gp_owners_cause(file, cause);
        gp_format(whose, sizeof whose, "the %s that both %s and %s own", provider->name,
                  GP_LABEL_OF(file->field[GP_SCAN_PACKAGE]), GP_LABEL_OF(file->displaced));
        fault.advice = GP_ADVICE(KEEP_ONE_PACKAGE);
    } else if (file && *file->field[GP_SCAN_PACKAGE]) {
        const struct gp_scan_unit *owner = &environment->scan->units[file->unit];

        gp_format(whose, sizeof whose, "the %s of %s", provider->name, GP_PACKAGE_LABEL(owner));
        fault.advice = GP_ADVICE_ON(UPGRADE_LIBRARY, owner->project);
    } else if (provider->is_from_variable) {
        gp_format(whose, sizeof whose, "%s, which LD_LIBRARY_PATH puts first,", provider->path);
        fault.advice = GP_ADVICE_ON(TAKE_OFF_LIBRARY_PATH, folder);
    }
    gp_add_fault(environment, fault, " does not load: %s lacks the symbol %.200s, which %s needs",
                 whose, result->symbol, result->user->name);
}

void gp_add_load_fault(struct gp_environment *environment, const struct gp_loader *loader,
                       const struct gp_load_result *result)
{
    const struct gp_scan_unit *host;
    char cause[96];

    if (result->missing_count > 0) {
        (loader->is_for_rocm ? gp_add_missing_of_rocm : add_missing)(environment, loader, result);
        return;
    }
    if (result->lost) {
        add_lost(environment, loader->unit, result->lost);
        return;
    }
    if (result->provider) {
        add_lacking_symbol(environment, loader, result);
        return;
    }
    host = gp_find_framework(environment, loader->host);
    gp_format(cause, sizeof cause, "release %s", loader->host->name);
    gp_add_fault(
        environment,
        (struct gp_package_fault){.unit = loader->unit,
                                  .severity = GP_FAILED,
                                  .cause = cause,
                                  .advice = GP_ADVICE_ON(MATCH_RELEASES, GP_PACKAGE_LABEL(host))},
        " was built for another release of %s: %s lacks the symbol %.200s, which %s needs",
        loader->host->name, GP_PACKAGE_LABEL(host), result->symbol, result->user->name);
}

void gp_check_runtime(struct gp_environment *environment, const struct gp_loader *loader,
                      size_t first)
{
    const unsigned driver =
        gp_cuda_version(environment->diagnosis->system, GP_KEY_CUDA_DRIVER_VERSION);
    char build[GP_BUILD_ADVICE_SIZE];

    for (size_t i = first; driver && environment->machine->count > 0 && i < loader->count; i++) {
        const struct gp_object *object = loader->objects[i];
        const unsigned major = major_in_name(object->name);

        if (major <= GP_CUDA_MAJOR(driver) ||
            !gp_list_matches("libcudart.* libcublas*", object->name))
            continue;
        gp_name_build(loader->unit, environment->machine->devices[0], build);
        gp_add_fault(
            environment,
            (struct gp_package_fault){.unit = loader->unit,
                                      .severity = GP_FAILED,
                                      .device = environment->machine->devices[0],
                                      .cause = "driver 0",
                                      .advice = GP_ADVICE_ON(INSTALL_BUILD_OR_DRIVER, build)},
            ": it does not run: its %s does not start on a driver of CUDA %s", object->name,
            GP_RELEASE(driver));
        return;
    }
}
