/* Whether the user's files and environments run here. The checks are in environment/. */
#include <stdlib.h>

#include "base/paths.h"
#include "doctor/environment/environment.h"
#include "doctor/environment/view.h"

static void run_checks(struct gp_environment *environment, bool has_summary)
{
    for (const struct gp_scan_unit *unit = environment->first; unit < environment->end; unit++) {
        gp_state(environment, unit)->uses_gpu = gp_has_own_code(environment, unit);
        if (unit->framework)
            environment->frameworks[environment->framework_count++] = unit;
    }
    gp_check_files(environment);
    gp_check_builds(environment);
    gp_check_owners(environment);
    gp_check_choices(environment);
    if (environment->is_for_rocm)
        gp_check_rocm_kernels(environment);
    else
        gp_check_kernels(environment, false);
    gp_check_releases(environment);
    if (has_summary)
        gp_check_libraries(environment);
    /* More packages are now known to use the GPU. */
    gp_check_files(environment);
    if (!environment->is_for_rocm)
        gp_check_kernels(environment, true);
    else if (has_summary)
        has_summary = gp_check_every_gpu(environment);
    gp_report_environment(environment, has_summary);
}

static void note_memory(const struct gp_environment *environment, bool is_out)
{
    if (environment->diagnosis->findings)
        environment->diagnosis->findings->out_of_memory |= is_out;
}

static void diagnose_units(struct gp_environment environment, const char *prefix, bool has_summary)
{
    const size_t count = (size_t)(environment.end - environment.first);

    environment.states = calloc(count, sizeof *environment.states);
    environment.frameworks = calloc(count, sizeof(struct gp_scan_unit *));
    if (gp_inventory_make(&environment.inventory, environment.scan, environment.first, prefix) &&
        environment.states && environment.frameworks)
        run_checks(&environment, has_summary);
    else
        environment.out_of_memory = true;
    note_memory(&environment, environment.out_of_memory);
    gp_inventory_free(&environment.inventory);
    free(environment.states);
    free(environment.frameworks);
}

static void report_no_code(const struct gp_environment *shared, const char *path)
{
    gp_diagnosis_begin(shared->diagnosis, "code");
    gp_diagnosis_report(shared->diagnosis, shared->only_warns ? GP_OK : GP_WARNING, GP_ADVICE(NONE),
                        "%s: no %s code was found", path, gp_platform_of(shared));
}

static void report_doubt(const struct gp_environment *shared, const char *path,
                         struct gp_advice advice, const char *what, const char *why)
{
    gp_diagnosis_begin(shared->diagnosis, "code");
    if (!shared->only_warns)
        gp_diagnosis_doubt(shared->diagnosis);
    gp_diagnosis_report(shared->diagnosis, GP_WARNING, advice, "%s: cannot tell: %s%s", path, what,
                        why);
}

static bool is_in_time(void *deadline, int device, const char *name, double done)
{
    (void)device;
    (void)name;
    (void)done;
    return gp_os_seconds() < *(const double *)deadline;
}

/* A slow disk must not cost the rest of the diagnosis its deadline. NULL after a finding. */
static gpuprobe_scan *scan_in_time(const struct gp_environment *shared, const char *subject,
                                   const char *const *paths, size_t count, struct gp_advice advice)
{
    double deadline = shared->deadline;
    gpuprobe_scan *scan;
    const int status = gpuprobe_scan_paths(paths, count, shared->scan ? shared->scan->flags : 0,
                                           is_in_time, &deadline, &scan);

    note_memory(shared, status == GPUPROBE_ERROR_MEMORY);
    if (!scan && status != GPUPROBE_ERROR_MEMORY)
        report_doubt(shared, subject, advice, "not all of its packages were examined: ",
                     status == GPUPROBE_ERROR_CANCELLED ? "reading them took too long"
                                                        : gpuprobe_last_message());
    gp_say_nothing();
    return scan;
}

static void diagnose_view(struct gp_environment environment, struct gp_view_source source)
{
    const char *prefix = source.sites->prefix, *paths[GP_MOST_LAYERS];
    char name[GP_PATH_SIZE], *names = name;
    gpuprobe_scan view = {.flags = environment.scan->flags,
                          .paths = &names,
                          .holds_many = &(bool){true},
                          .path_count = 1},
                  *layers;

    gp_format(name, sizeof name, "%s", prefix);
    for (size_t i = 0; i < source.sites->layer_count; i++)
        paths[i] = source.sites->layers[i];
    layers = scan_in_time(&environment, prefix, paths, source.sites->layer_count,
                          GP_ADVICE(ALLOW_MORE_TIME));
    if (!layers)
        return;
    source.layers = layers;
    view.blas_folders =
        environment.scan->blas_folders ? environment.scan->blas_folders : layers->blas_folders;
    if (!gp_view_make(&view, &source)) {
        note_memory(&environment, true);
    } else if (view.unit_count == 0) {
        report_no_code(&environment, prefix);
    } else {
        environment.scan = &view;
        environment.first = view.units;
        environment.end = view.units + view.unit_count;
        diagnose_units(environment, prefix, true);
    }
    gp_view_free(&view);
    gpuprobe_scan_free(layers);
}

/* Of the packages that its Python imports. The path is a folder, or else that Python itself. */
static void diagnose_imports(struct gp_environment environment, const char *path, bool is_python)
{
    struct gp_sites *sites = calloc(1, sizeof *sites);
    const struct gp_view_source source = {environment.first, environment.end, sites, NULL};
    unsigned other_pythons;

    note_memory(&environment, !sites);
    if (!sites)
        return;
    sites->prefix = path;
    if (is_python)
        gp_find_sites_of_python(sites, path);
    else
        gp_find_sites(sites);
    note_memory(&environment, sites->out_of_memory);
    other_pythons = gp_count_other_pythons(&source);
    if (is_python && sites->layer_count == 0)
        report_doubt(&environment, path, GP_ADVICE(NAME_THE_ENVIRONMENT),
                     "the packages of this Python were not found", "");
    else if (sites->has_more_layers)
        report_doubt(&environment, path, GP_ADVICE(NONE), "it imports from too many folders", "");
    else if (sites->python.count == 0 && other_pythons > 1)
        report_doubt(&environment, path, GP_ADVICE(NAME_THE_PACKAGES),
                     "it has packages for several versions of Python",
                     ", and does not say which it runs");
    else if (sites->layer_count > 0 || (sites->python.count > 0 && other_pythons > 0))
        diagnose_view(environment, source);
    else if (environment.first < environment.end)
        diagnose_units(environment, path, true);
    else
        report_no_code(&environment, path);
    free(sites);
}

static void diagnose_scan(struct gp_environment shared);

static void diagnose_folder(struct gp_environment shared, const char *path)
{
    gpuprobe_scan *scan = scan_in_time(&shared, path, &path, 1, GP_ADVICE(NAME_THE_ENVIRONMENT));

    shared.scan = scan;
    if (scan)
        diagnose_scan(shared);
    gpuprobe_scan_free(scan);
}

static bool is_python(const struct gp_scan_unit *unit)
{
    return unit->kind == GP_NAMED_FILE && !gp_unit_has_kernels(unit) &&
           unit->files[0]->status == GPUPROBE_OK &&
           gp_list_matches("python python[0-9] python[0-9].[0-9]* python.exe",
                           gp_file_name(unit->files[0]));
}

static void diagnose_neighbours(struct gp_environment environment, bool is_stray)
{
    const struct gp_scan_unit *first = environment.first;
    const char *path = gp_path_on_disk(first->files[0]);
    char prefix[GP_PATH_SIZE];

    if (first->kind == GP_PACKAGE && first->files[0]->environment_length > 0) {
        gp_format(prefix, sizeof prefix, "%.*s", (int)first->files[0]->environment_length, path);
        diagnose_imports(environment, prefix, false);
    } else if (!is_python(first)) {
        diagnose_units(environment, "", !is_stray);
    } else if (gp_environment_of_python(path, prefix)) {
        diagnose_folder(environment, prefix);
    } else {
        environment.end = first;
        diagnose_imports(environment, path, true);
    }
}

static void diagnose_origin(struct gp_environment shared, size_t origin)
{
    const gpuprobe_scan *scan = shared.scan;
    const struct gp_build build = gp_build_at(scan, origin);
    const struct gp_scan_unit *first = build.first, *end = build.end;
    /* An environment with no library of its own may still import some. */
    const bool is_bare = (first == end || (first + 1 == end && first->kind == GP_LOOSE_FILES &&
                                           first->listed == 0)) &&
                         gp_is_environment(scan->paths[origin]);

    shared.first = shared.end = first;
    if (is_bare)
        diagnose_imports(shared, scan->paths[origin], false);
    else if (first == end)
        report_no_code(&shared, scan->paths[origin]);
    for (; !is_bare && shared.first < end; shared.first = shared.end) {
        shared.end = scan->units + shared.first->end_neighbour;
        /* The stray files beside an environment are not another. */
        diagnose_neighbours(shared, shared.first->kind == GP_LOOSE_FILES &&
                                        shared.end == shared.first + 1 && shared.end < end);
    }
}

static void diagnose_scan(struct gp_environment shared)
{
    for (size_t origin = 0; origin < shared.scan->path_count; origin++)
        diagnose_origin(shared, origin);
}

static void diagnose_active(struct gp_environment shared)
{
    const char *variable = gp_os_variable("VIRTUAL_ENV");
    char path[GP_PATH_SIZE];
    struct gp_os_file_info info;

    variable = variable && *variable ? variable : gp_os_variable("CONDA_PREFIX");
    if (!variable || !*variable)
        return;
    gp_format(path, sizeof path, "%s", variable);
    gp_use_slashes(path);
    if (gp_os_describe(path, &info) == 0 && info.is_folder)
        diagnose_folder(shared, path);
    else
        gp_diagnosis_report(shared.diagnosis, GP_WARNING, GP_ADVICE(ACTIVATE_AGAIN),
                            "the active environment, %s, is no folder", path);
}

static void diagnose(struct gp_environment shared)
{
    shared.only_warns = !shared.scan;
    shared.deadline = gp_os_seconds() + gpuprobe_options_timeout(shared.diagnosis->options) / 2;
    gp_diagnosis_begin(shared.diagnosis, "code");
    if (shared.scan && shared.machine->count == 0)
        gp_diagnosis_report(shared.diagnosis, GP_WARNING, GP_ADVICE(NONE),
                            "there is no device to judge the files by");
    if (shared.scan)
        diagnose_scan(shared);
    else if (shared.diagnosis->root && shared.machine->count > 0)
        diagnose_active(shared);
}

void gp_diagnose_code(struct gp_diagnosis *diagnosis, const gpuprobe_scan *scan)
{
    diagnose(
        (struct gp_environment){.diagnosis = diagnosis,
                                .scan = scan,
                                .machine = diagnosis->cuda ? diagnosis->cuda : diagnosis->bus});
}

void gp_diagnose_rocm_code(struct gp_diagnosis *diagnosis, const gpuprobe_scan *scan,
                           const gpuprobe_snapshot *machine)
{
    diagnose((struct gp_environment){
        .diagnosis = diagnosis, .scan = scan, .machine = machine, .is_for_rocm = true});
}
