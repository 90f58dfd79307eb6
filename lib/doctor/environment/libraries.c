/* Whether each package loads: which of its libraries count, and what is loaded before them. */
#include <string.h>

#include "base/words.h"
#include "doctor/environment/cudnn.h"
#include "doctor/environment/load_faults.h"
#include "doctor/environment/metadata.h"
#include "doctor/environment/opened.h"
#include "doctor/environment/rocm.h"

/* That are tried as the way to one library. */
#define MOST_MODULES 64

struct check {
    struct gp_environment *environment;
    struct gp_loader loader;
    /* The framework that has extensions, which stays loaded beneath them. */
    const struct gp_scan_unit *host;
};

/* A package of which nothing is known is taken to find the environment's libraries. */
static enum gp_preloading preloading_of(const struct check *check, const struct gp_scan_unit *unit)
{
    const struct gp_framework *framework = unit->framework;
    char path[GP_PATH_SIZE];

    if (check->loader.is_for_rocm)
        return GP_PRELOADS_IF_NOT_FOUND;
    if (framework && framework->preloads_since && gp_is_at_least(unit, framework->preloads_since) &&
        !unit->files[0]->is_condas &&
        (!framework->preloader ||
         gp_inventory_find(check->loader.inventory, framework->preloader, unit, path)))
        return GP_PRELOADS_FIRST;
    if (framework && framework->finds_wheels_since &&
        !gp_is_at_least(unit, framework->finds_wheels_since))
        return GP_PRELOADS_NOTHING;
    return GP_PRELOADS_IF_NOT_FOUND;
}

/* Of a package's libraries, those of the highest importance count, and its entries too. */
enum importance {
    NO_LIBRARY,
    FOREIGN, /* all its code is for the other vendor */
    ANY_LIBRARY,
    ENTRY,
    HAS_KERNELS,
    MAIN,
};

static enum importance importance(const struct check *check, const struct gp_scanned *file)
{
    const bool is_own = gp_is_own_code(check->environment, file),
               for_rocm = check->loader.is_for_rocm;

    if (!file->contents.is_linked || *file->field[GP_SCAN_MEMBER])
        return NO_LIBRARY;
    /* AMD's code objects are linked too, but it is HIP that loads them. */
    if (for_rocm && is_own && gp_list_matches("*.hsaco *.co", gp_file_name(file)))
        return NO_LIBRARY;
    if (!is_own &&
        (gp_contents_has_kernels(&file->contents) || gp_contents_has_amd_code(&file->contents)))
        return FOREIGN;
    if (file->is_main || file->is_entry)
        return file->is_main ? MAIN : ENTRY;
    return is_own && (!for_rocm || gp_gfx_role_of(file) == GP_GFX_OWN) ? HAS_KERNELS : ANY_LIBRARY;
}

static enum importance highest_importance(const struct check *check,
                                          const struct gp_scan_unit *unit)
{
    enum importance highest = ANY_LIBRARY;

    for (size_t i = 0; i < unit->count; i++) {
        const enum importance own = importance(check, unit->files[i]);

        highest = own > highest ? own : highest;
    }
    return highest;
}

/* A build that loads is of no use if it is for another GPU, or its package chooses another. */
static bool is_unused(const struct gp_environment *environment, const struct gp_scanned *file)
{
    if (gp_is_passed_over(environment, file))
        return true;
    for (size_t i = 0; i < environment->machine->count; i++) {
        const struct gp_tally tally = gp_file_tally(file, environment->machine->devices[i]);

        if (gp_tally_share(&tally) != GPUPROBE_SHARE_NONE)
            return false;
    }
    return environment->machine->count > 0;
}

/* Notes which of the vendor's libraries are in use, and whether the package is one that uses any.
 */
static void note_loaded(struct check *check, size_t first)
{
    struct gp_environment *environment = check->environment;
    const struct gp_scan_unit *unit = check->loader.unit;

    for (size_t i = first; i < check->loader.count && !unit->is_cuda_library; i++) {
        const struct gp_object *object = check->loader.objects[i];

        if (!gp_is_vendors_library(environment->is_for_rocm, object->name))
            continue;
        gp_state(environment, unit)->uses_gpu = true;
        if (object->scanned && gp_has_own_code(environment, unit))
            gp_state(environment, &environment->scan->units[object->scanned->unit])->is_loaded =
                true;
    }
}

static bool is_module(const struct check *check, const struct gp_scanned *file)
{
    return importance(check, file) > FOREIGN && !gp_starts_with_word(gp_file_name(file), "lib");
}

/*
 * Python reaches a library through an extension module, whose RPATH the library inherits. Most load
 * without it, and so are spared the search for that module.
 */
static const struct gp_object *load_file(struct check *check, const struct gp_scanned *file,
                                         struct gp_load_result *result)
{
    struct gp_loader *loader = &check->loader;
    const struct gp_scan_unit *unit = loader->unit;
    const struct gp_load_result before = *result;
    const size_t first = loader->count;
    const struct gp_object *object = gp_loader_load(loader, gp_path_on_disk(file), result);

    if (!object || object->runpath || is_module(check, file) || !gp_load_has_failed(result))
        return object;
    for (size_t i = 0, tried = 0; i < unit->count && tried < MOST_MODULES; i++) {
        if (!is_module(check, unit->files[i]))
            continue;
        tried++;
        gp_loader_unload(loader, first);
        *result = before;
        gp_loader_load(loader, gp_path_on_disk(unit->files[i]), result);
        if ((object = gp_loader_find(loader, file)))
            return object;
    }
    gp_loader_unload(loader, first);
    *result = before;
    return gp_loader_load(loader, gp_path_on_disk(file), result);
}

/* Loads one file, or with NULL every main library. It stays loaded. */
static struct gp_load_result load(struct check *check, const struct gp_scanned *file)
{
    const struct gp_scan_unit *unit = check->loader.unit;
    const size_t first = check->loader.count;
    const struct gp_object *library = NULL;
    struct gp_load_result result = {0};

    for (size_t i = 0; i < unit->count && !file; i++) {
        if (importance(check, unit->files[i]) == MAIN)
            library = load_file(check, unit->files[i], &result);
    }
    if (file)
        library = load_file(check, file, &result);
    if (library && !check->loader.is_for_rocm)
        gp_open_for_framework(&check->loader, library, &result);
    gp_open_parts(&check->loader, first, &result);
    return result;
}

/* Of alternatives, the first that loads; or else the last, which is most often the newest. */
static struct gp_load_result load_any(struct check *check, enum importance wanted)
{
    const struct gp_scan_unit *unit = check->loader.unit;
    const size_t first = check->loader.count;
    struct gp_load_result result = {0};

    for (size_t i = 0; i < unit->count; i++) {
        if (importance(check, unit->files[i]) != wanted ||
            is_unused(check->environment, unit->files[i]))
            continue;
        gp_loader_unload(&check->loader, first);
        result = load(check, unit->files[i]);
        if (!gp_load_has_failed(&result))
            break;
    }
    return result;
}

static bool differ_only_in_digits(const struct gp_scanned *first, const struct gp_scanned *second)
{
    const char *one = gp_file_name(first), *other = gp_file_name(second);

    for (;; one++, other++) {
        one += strspn(one, GP_DIGITS);
        other += strspn(other, GP_DIGITS);
        if (!*one || *one != *other)
            return *one == *other;
    }
}

static bool lacks_symbol_of_host(struct check *check, const struct gp_scanned *file, size_t first,
                                 struct gp_load_result *result)
{
    gp_loader_unload(&check->loader, first);
    *result = load(check, file);
    return result->symbol && !result->provider;
}

/*
 * Any library with kernels shows that its package is for another release of the host, unless the
 * package has a build of it for each release.
 */
static struct gp_load_result load_extensions(struct check *check)
{
    const struct gp_scan_unit *unit = check->loader.unit;
    const size_t first = check->loader.count;
    struct gp_load_result result;

    for (size_t i = 0; i < unit->listed; i++) {
        const struct gp_scanned *file = unit->files[i];
        bool fails = importance(check, file) >= HAS_KERNELS &&
                     !is_unused(check->environment, file) &&
                     lacks_symbol_of_host(check, file, first, &result);

        for (size_t n = 0; fails && n < unit->listed; n++) {
            if (n != i && differ_only_in_digits(file, unit->files[n]))
                fails = lacks_symbol_of_host(check, unit->files[n], first, &result);
        }
        if (fails)
            return result;
    }
    gp_loader_unload(&check->loader, first);
    return (struct gp_load_result){0};
}

static struct gp_load_result load_package(struct check *check)
{
    const enum importance highest = highest_importance(check, check->loader.unit);
    struct gp_load_result result = {0};

    if (check->loader.unit->has_known_main && highest == MAIN)
        return load(check, NULL);
    if (check->loader.host && !check->loader.unit->is_cuda_library)
        result = load_extensions(check);
    if (highest > ENTRY && !gp_load_has_failed(&result))
        result = load_any(check, ENTRY);
    return gp_load_has_failed(&result) ? result : load_any(check, highest);
}

static bool host_works(const struct check *check)
{
    return check->host && gp_has_own_code(check->environment, check->host) &&
           !gp_state(check->environment, check->host)->failed_for;
}

/* What the libraries from `first` on need besides one another. */
static void check_loaded(struct check *check, size_t first)
{
    const struct gp_loader *loader = &check->loader;
    const struct gp_scan_unit *unit = loader->unit;

    if (loader->is_for_rocm) {
        gp_check_loaded_rocblas(check->environment, loader, first);
        return;
    }
    gp_check_loaded_cudnn(check->environment, loader, first);
    if (!unit->is_cuda_library && !gp_unit_has_kernels(unit))
        gp_check_runtime(check->environment, loader, first);
}

/* What it loads stays loaded. */
static void check_package(struct check *check, const struct gp_scan_unit *unit,
                          enum gp_preloading preloading)
{
    struct gp_package_state *state = gp_state(check->environment, unit);
    const size_t first = check->loader.count;
    struct gp_load_result result;

    check->loader.unit = unit;
    check->loader.preloading = preloading;
    result = load_package(check);
    /* A program that imports the host first gets its libraries. */
    if (result.missing_count > 0 && preloading == GP_PRELOADS_NOTHING && host_works(check) &&
        !(unit->framework && unit->framework->is_used_alone) &&
        GP_CUDA_MAJOR(gp_unit_toolkit(check->host)) == GP_CUDA_MAJOR(gp_unit_toolkit(unit))) {
        gp_loader_unload(&check->loader, first);
        check->loader.preloading = GP_PRELOADS_IF_NOT_FOUND;
        result = load_package(check);
        /* The advice must hold without the host. */
        if (result.missing_count > 0) {
            gp_loader_unload(&check->loader, first);
            check->loader.preloading = GP_PRELOADS_NOTHING;
            result = load_package(check);
        }
    }
    if (!gp_load_has_failed(&result)) {
        state->needs_a_call = result.was_preloaded && unit->framework &&
                              !check->loader.is_for_rocm &&
                              (unit->framework->must_call || preloading == GP_PRELOADS_NOTHING);
        note_loaded(check, first);
        check_loaded(check, first);
    } else if (state->uses_gpu || result.provider || result.missing_count > 0) {
        gp_add_load_fault(check->environment, &check->loader, &result);
    }
}

/* Whether a library that counts links the host. */
static bool is_extension(const struct check *check, const struct gp_scan_unit *unit)
{
    const struct gp_framework *host = check->host->framework;
    const enum importance wanted = highest_importance(check, unit);
    bool links = unit->framework && (unit->framework == host || unit->framework->host != NULL);

    for (size_t i = 0; !links && i < unit->count; i++) {
        const struct gp_scanned *file = unit->files[i];
        const enum importance own = importance(check, file);
        struct gp_object *object =
            own == wanted || own == ENTRY || own == FOREIGN
                ? gp_object_open(gp_path_on_disk(file), check->loader.out_of_memory)
                : NULL;

        for (size_t n = 0; object && n < object->needed_count; n++)
            links |= gp_list_matches(host->interface, object->needed[n]);
        gp_object_free(object);
    }
    return links;
}

static bool is_judged(const struct check *check, const struct gp_scan_unit *unit)
{
    const struct gp_environment *environment = check->environment;
    const struct gp_package_state *state = gp_state(environment, unit);

    return !state->failed_for && !state->is_loaded &&
           (environment->machine->count == 0 || unit->kind != GP_PACKAGE ||
            !gp_unit_may_fail(environment->scan, (size_t)(unit - environment->scan->units),
                              environment->machine->devices[0]));
}

/* All that its extensions may link. They are loaded after it, into the same process. */
static void load_host(struct check *check)
{
    const struct gp_scan_unit *host = check->host;
    const struct gp_inventory *inventory = check->loader.inventory;

    if (!gp_state(check->environment, host)->failed_for)
        check_package(check, host, preloading_of(check, host));
    for (size_t i = 0; i < inventory->count; i++) {
        const struct gp_scanned *file = inventory->files[i];

        if (inventory->scan->units[file->unit].framework == host->framework &&
            gp_list_matches(host->framework->interface, gp_file_name(file)))
            gp_loader_load(&check->loader, gp_path_on_disk(file), &(struct gp_load_result){0});
    }
}

/* Each may run on one of the machine's GPUs, and yet no GPU run both. */
static bool shares_a_gpu_with_host(const struct check *check, const struct gp_scan_unit *unit)
{
    const gpuprobe_snapshot *machine = check->environment->machine;

    for (size_t i = 0; i < machine->count; i++) {
        const struct gp_tally own = gp_package_tally(check->environment, unit, machine->devices[i]),
                              hosts = gp_package_tally(check->environment, check->host,
                                                       machine->devices[i]);

        if (gp_tally_share(&own) != GPUPROBE_SHARE_NONE &&
            gp_tally_share(&hosts) != GPUPROBE_SHARE_NONE)
            return true;
    }
    return false;
}

static void check_above_host(struct check *check, const struct gp_scan_unit *unit)
{
    struct gp_environment *environment = check->environment;
    const size_t first = check->loader.count;

    if (!unit->is_cuda_library && gp_state(environment, check->host)->failed_for) {
        if (gp_state(environment, unit)->uses_gpu)
            gp_share_fault(environment, unit, check->host);
        return;
    }
    if (!unit->is_cuda_library && unit->listed > 0 && environment->machine->count > 1 &&
        !shares_a_gpu_with_host(check, unit)) {
        const char *host = GP_PACKAGE_LABEL(check->host);

        gp_add_fault(environment,
                     (struct gp_package_fault){.unit = unit,
                                               .severity = GP_FAILED,
                                               .cause = "another GPU",
                                               .advice = GP_ADVICE_ON(MATCH_GPUS, host)},
                     " and %s each run on a GPU here, but not on the same one", host);
        return;
    }
    check->loader.host = check->host->framework;
    check_package(check, unit, preloading_of(check, check->host));
    check->loader.host = NULL;
    gp_loader_unload(&check->loader, first);
}

/*
 * A framework for ROCm carries ROCm's libraries under other file names than the ones that packages
 * ask for. Those that are imported after it get them all the same.
 */
static bool may_borrow_from_host(const struct check *check, const struct gp_scan_unit *unit)
{
    return check->loader.is_for_rocm && host_works(check) && !unit->is_framework;
}

static void check_apart(struct check *check, const struct gp_scan_unit *unit)
{
    const size_t first = check->loader.count;

    check_package(check, unit, preloading_of(check, unit));
    gp_loader_unload(&check->loader, first);
}

void gp_check_libraries(struct gp_environment *environment)
{
    struct check alone = {.environment = environment,
                          .loader = {.root = environment->diagnosis->root
                                                 ? environment->diagnosis->root
                                                 : "",
                                     .inventory = &environment->inventory,
                                     .out_of_memory = &environment->out_of_memory,
                                     .is_for_rocm = environment->is_for_rocm}},
                 hosted;

    for (size_t i = 0; i < environment->framework_count && !alone.host; i++) {
        if (environment->frameworks[i]->framework->interface)
            alone.host = gp_find_framework(environment, environment->frameworks[i]->framework);
    }
    hosted = alone;
    gp_loader_start(&alone.loader);
    gp_loader_start(&hosted.loader);
    if (hosted.host)
        load_host(&hosted);
    /* NVIDIA's libraries come last, when it is known which of them others have loaded. */
    for (int last = 0; last <= !environment->is_for_rocm; last++) {
        for (const struct gp_scan_unit *unit = environment->first; unit < environment->end;
             unit++) {
            if (unit->is_cuda_library != last || unit == alone.host || !is_judged(&alone, unit))
                continue;
            if (hosted.host && (last ? host_works(&hosted) : is_extension(&hosted, unit)))
                check_above_host(&hosted, unit);
            else
                check_apart(may_borrow_from_host(&hosted, unit) ? &hosted : &alone, unit);
        }
    }
    gp_loader_end(&alone.loader);
    gp_loader_end(&hosted.loader);
}
