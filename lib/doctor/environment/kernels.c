/* Whether each package has kernels for the GPU that this driver can load. */
#include <string.h>

#include "base/version.h"
#include "doctor/environment/environment.h"
#include "facts/architectures.h"

/* The oldest release of each major for which the frameworks still publish builds. */
static unsigned release_to_install(const gpuprobe_record *device)
{
    const struct gp_architecture *chip = gp_architecture(gp_cc(device));
    unsigned major = GP_CUDA_MAJOR(gp_cuda_version(device, GP_KEY_CUDA_DRIVER_VERSION)), release;

    if (chip && chip->last_toolkit && GP_CUDA_MAJOR(chip->last_toolkit) < major)
        major = GP_CUDA_MAJOR(chip->last_toolkit);
    if (!chip || chip->stands_apart || major < 11 || major < GP_CUDA_MAJOR(chip->first_toolkit))
        return 0;
    release = major == 11 ? 11080 : (major == 12 ? 12060 : major * 1000);
    return release > chip->first_toolkit ? release : chip->first_toolkit;
}

/* Empty if the table names no build. */
static void name_example(const struct gp_scan_unit *unit, unsigned release, char text[96])
{
    const char *pattern = unit->framework && unit->framework->build ? unit->framework->build : "";

    if (*pattern && unit->files[0]->is_condas)
        pattern = "conda-forge's, with cuda-version=#";
    /* A name that is the same for every release of CUDA is the one that is installed. */
    else if (!strchr(pattern, '#') && gp_unit_has_kernels(unit))
        pattern = "";
    gp_format(text, 96, "%s", *pattern ? ", such as " : "");
    for (; *pattern; pattern++) {
        const size_t used = strlen(text);

        if (*pattern == '#' || *pattern == '@')
            gp_format(text + used, 96 - used, "%u",
                      *pattern == '#' ? GP_CUDA_MAJOR(release) : GP_CUDA_MINOR(release));
        else
            gp_format(text + used, 96 - used, "%c", *pattern);
    }
}

bool gp_name_build(const struct gp_scan_unit *unit, const gpuprobe_record *device,
                   char text[GP_BUILD_ADVICE_SIZE])
{
    const unsigned release = release_to_install(device);
    char example[96];

    name_example(unit, release, example);
    if (release)
        gp_format(text, GP_BUILD_ADVICE_SIZE, "a build for CUDA %u%s", GP_CUDA_MAJOR(release),
                  example);
    else
        gp_format(text, GP_BUILD_ADVICE_SIZE, "a build for CUDA");
    return release != 0;
}

/* The reason for a no ends with its remedy, which moves to the finding's fix. */
static const char *cut_remedy(char *reason)
{
    char *at = strstr(reason, ": get a build");

    at = at ? at : strrchr(reason, ';');
    if (!at)
        return "";
    *at = '\0';
    return at + 2;
}

/* Another build needs no root, and so comes before another driver. */
static struct gp_advice advise(const struct gp_scan_unit *unit, const gpuprobe_record *device,
                               bool needs_driver, const char *remedy, char text[512])
{
    const unsigned driver = gp_cuda_version(device, GP_KEY_CUDA_DRIVER_VERSION),
                   toolkit = gp_unit_toolkit(unit), release = release_to_install(device);
    char build[GP_BUILD_ADVICE_SIZE] = "";

    if (!needs_driver && unit->is_cuda_library) {
        gp_format(text, 512, "a release of %s that has code for this GPU", unit->project);
        return GP_ADVICE_ON(INSTALL_PACKAGE, text);
    }
    if (!needs_driver) {
        if (release && release != toolkit && unit->framework && unit->framework->build &&
            strchr(unit->framework->build, '@'))
            name_example(unit, release, build);
        gp_format(text, 512, "%s%s", remedy, build);
        return GP_ADVICE_ON(AS_SAVED, text);
    }
    if (toolkit <= driver)
        return GP_ADVICE_ON(AS_SAVED, remedy);
    if (GP_CUDA_MAJOR(toolkit) == GP_CUDA_MAJOR(driver) || !gp_name_build(unit, device, build))
        gp_format(build, sizeof build, "a build for CUDA %s or older", GP_RELEASE(driver));
    gp_format(text, 512, "%s; or %s", build, remedy);
    return GP_ADVICE_ON(INSTALL_PACKAGE, text);
}

static bool is_excused(const struct gp_environment *environment, const struct gp_scan_unit *unit,
                       const gpuprobe_record *device)
{
    return !(gp_state(environment, unit)->is_loaded && !unit->is_optional) &&
           gp_unit_may_fail(environment->scan, (size_t)(unit - environment->scan->units), device);
}

/* NVIDIA supports its libraries on any driver of their major release that knows the GPU. */
static bool is_supported(const struct gp_scan_unit *unit, const gpuprobe_record *device)
{
    const struct gp_architecture *chip = gp_architecture(gp_cc(device));
    const unsigned driver = gp_cuda_version(device, GP_KEY_CUDA_DRIVER_VERSION),
                   toolkit = gp_unit_toolkit(unit);

    return unit->is_cuda_library && chip && !chip->stands_apart && driver >= chip->first_toolkit &&
           GP_CUDA_MAJOR(toolkit) == GP_CUDA_MAJOR(driver) && toolkit > driver &&
           GP_CUDA_MINOR(driver) > 0;
}

struct gp_tally gp_package_tally(const struct gp_environment *environment,
                                 const struct gp_scan_unit *unit, const gpuprobe_record *device)
{
    struct gp_tally sum = {0};

    for (size_t i = 0; gp_state(environment, unit)->chosen_release && i < unit->listed; i++) {
        const struct gp_tally part = gp_file_tally(unit->files[i], device);

        if (!gp_is_passed_over(environment, unit->files[i]))
            gp_tally_add(&sum, &part);
    }
    return gp_state(environment, unit)->chosen_release
               ? sum
               : gp_unit_tally(environment->scan, (size_t)(unit - environment->scan->units),
                               device);
}

static void check_on(struct gp_environment *environment, const struct gp_scan_unit *unit,
                     size_t position, bool is_fatal)
{
    const gpuprobe_record *device = environment->machine->devices[position];
    struct gp_tally tally = gp_package_tally(environment, unit, device);
    const enum gpuprobe_share share = gp_tally_share(&tally);
    char cause[32], fix[512];
    struct gp_package_fault fault = {
        .unit = unit, .severity = GP_WARNING, .device = device, .cause = cause};

    if ((share != GPUPROBE_SHARE_NONE && share != GPUPROBE_SHARE_UNKNOWN) ||
        (!tally.is_unread && is_excused(environment, unit, device)))
        return;
    if (share == GPUPROBE_SHARE_UNKNOWN && !tally.is_unread && is_supported(unit, device))
        return;
    /* Another build of that package brings other libraries along. */
    if (unit->is_cuda_library && environment->failed_user && !tally.is_unread) {
        gp_share_fault(environment, unit, environment->failed_user);
        return;
    }
    if (share == GPUPROBE_SHARE_UNKNOWN) {
        gp_format(cause, sizeof cause, "%s %zu", tally.is_unread ? "unread" : "doubt", position);
        fault.is_doubt = true;
        gp_add_fault(environment, fault, ": cannot tell: %s", tally.reason);
        return;
    }
    gp_format(cause, sizeof cause, "%s %zu", tally.needs_driver ? "driver" : "target", position);
    fault.severity = is_fatal ? GP_FAILED : GP_WARNING;
    fault.advice = advise(unit, device, tally.needs_driver, cut_remedy(tally.reason), fix);
    gp_add_fault(environment, fault, ": %s: %s",
                 unit->kind == GP_PACKAGE ? "it does not run" : "none of it runs", tally.reason);
}

/* One device is enough, unless the scan is strict. */
static bool runs_nowhere(const struct gp_environment *environment, const struct gp_scan_unit *unit)
{
    for (size_t i = 0; i < environment->machine->count; i++) {
        const struct gp_tally tally =
            gp_package_tally(environment, unit, environment->machine->devices[i]);

        if (gp_tally_share(&tally) != GPUPROBE_SHARE_NONE)
            return environment->scan->flags & GPUPROBE_SCAN_STRICT;
    }
    return true;
}

void gp_check_kernels(struct gp_environment *environment, bool of_cuda_libraries)
{
    const gpuprobe_snapshot *machine = environment->machine;

    for (const struct gp_scan_unit *unit = environment->first; unit < environment->end; unit++) {
        bool is_fatal;

        if (unit->is_cuda_library != of_cuda_libraries || unit->listed == 0 ||
            gp_state(environment, unit)->failed_for)
            continue;
        is_fatal = runs_nowhere(environment, unit);
        for (size_t i = 0; i < machine->count; i++) {
            size_t first = 0;

            /* One capability on one machine has one answer. */
            while (gp_cc(machine->devices[first]) != gp_cc(machine->devices[i]))
                first++;
            if (first == i)
                check_on(environment, unit, i, is_fatal);
        }
        if (unit->framework && gp_state(environment, unit)->failed_for && !environment->failed_user)
            environment->failed_user = unit;
    }
}
