/* A package that has a library for each release of CUDA or ROCm, and loads its host's. */
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/words.h"
#include "doctor/environment/environment.h"
#include "doctor/environment/metadata.h"

static const struct gp_choice *choice_of(const struct gp_environment *environment,
                                         const struct gp_scan_unit *unit)
{
    return environment->is_for_rocm ? &unit->framework->rocm_choice : &unit->framework->choice;
}

/*
 * The release that a name is for: 12040 for libx_cuda124.so, and 7140 for libx_rocm714.so. Zero for
 * any other name.
 */
static unsigned release_in(const struct gp_environment *environment, const char *name,
                           const char *start)
{
    const unsigned long number =
        gp_starts_with_word(name, start) ? strtoul(name + strlen(start), NULL, 10) : 0;
    const unsigned minors = environment->is_for_rocm && number >= 100 ? 100 : 10;

    return number < 1000 ? (unsigned)(number / minors * 1000 + number % minors * 10) : 0;
}

static unsigned release_of(const struct gp_environment *environment, const struct gp_scanned *file)
{
    return release_in(environment, gp_file_name(file),
                      choice_of(environment, &environment->scan->units[file->unit])->start);
}

bool gp_is_passed_over(const struct gp_environment *environment, const struct gp_scanned *file)
{
    const struct gp_scan_unit *unit = &environment->scan->units[file->unit];
    const unsigned chosen = gp_state(environment, unit)->chosen_release;

    return chosen && release_of(environment, file) != chosen;
}

/* By its version.py, since a fatbin may not name the minor release. */
static unsigned release_of_host(const struct gp_environment *environment,
                                const struct gp_scan_unit *host)
{
    const struct gp_scanned *file = host->files[0];
    char path[GP_PATH_SIZE], text[2048];
    struct gp_version version;
    const char *line;

    gp_format(path, sizeof path, "%.*s/%s/version.py", (int)file->site_length,
              gp_path_on_disk(file), host->framework->name);
    if (file->site_length == 0 || gp_read_start("", path, text, sizeof text) != 0 ||
        !(line = strstr(text, environment->is_for_rocm ? "\nhip" : "\ncuda")) ||
        !gp_version_scan(line + 1 + strcspn(line + 1, GP_DIGITS "\n"), &version))
        return gp_unit_toolkit(host);
    return gp_version_to_cuda(&version);
}

/* Of the same major release, the newest that is no newer, or else the oldest. Zero for none. */
static unsigned nearest_release(const struct gp_environment *environment,
                                const struct gp_scan_unit *unit, unsigned wanted)
{
    unsigned below = 0, above = 0;

    for (size_t i = 0; i < unit->count; i++) {
        const unsigned release = release_of(environment, unit->files[i]);

        if (GP_CUDA_MAJOR(release) != GP_CUDA_MAJOR(wanted))
            continue;
        if (release <= wanted && release > below)
            below = release;
        if (release > wanted && (!above || release < above))
            above = release;
    }
    return below ? below : above;
}

static void choose(struct gp_environment *environment, const struct gp_scan_unit *unit,
                   const struct gp_scan_unit *host)
{
    const struct gp_choice *choice = choice_of(environment, unit);
    const char *variable = gp_os_variable(choice->variable);
    const unsigned forced = variable ? release_in(environment, variable, "") : 0,
                   wanted = forced ? forced : release_of_host(environment, host),
                   nearest = nearest_release(environment, unit, wanted);

    if (nearest && (nearest == wanted || (!forced && gp_is_at_least(unit, choice->nearest_since))))
        gp_state(environment, unit)->chosen_release = nearest;
    else if (wanted)
        gp_add_fault(environment,
                     (struct gp_package_fault){
                         .unit = unit,
                         .severity = GP_FAILED,
                         .cause = choice->start,
                         .advice = forced ? GP_ADVICE_ON(UNSET_CHOICE, choice->variable)
                                          : GP_ADVICE_ON(MATCH_CHOICE, unit->project)},
                     " has no library for %s %s (%s%u%u), which it loads because of %s",
                     gp_platform_of(environment), GP_RELEASE(wanted), choice->start,
                     GP_CUDA_MAJOR(wanted), GP_CUDA_MINOR(wanted),
                     forced ? choice->variable : GP_PACKAGE_LABEL(host));
}

void gp_check_choices(struct gp_environment *environment)
{
    for (size_t i = 0; i < environment->framework_count; i++) {
        const struct gp_scan_unit *unit = environment->frameworks[i], *host;
        struct gp_package_state *state = gp_state(environment, unit);

        /* A wheel by itself has no host. */
        if (!choice_of(environment, unit)->start || state->failed_for || !state->uses_gpu ||
            !*environment->inventory.prefix)
            continue;
        host = gp_find_framework(environment, gp_framework_of_project(unit->framework->host));
        if (host && gp_state(environment, host)->failed_for)
            gp_share_fault(environment, unit, host);
        else if (host && gp_has_own_code(environment, host))
            choose(environment, unit, host);
        if (!state->failed_for && !state->chosen_release)
            gp_add_fault(environment,
                         (struct gp_package_fault){.unit = unit,
                                                   .severity = GP_WARNING,
                                                   .is_doubt = true,
                                                   .cause = choice_of(environment, unit)->start},
                         ": cannot tell: it chooses its library by the %s release of %s, and "
                         "none was found",
                         gp_platform_of(environment), unit->framework->host);
    }
}
