/* A scan's verdicts on files, on packages and on the whole. */
#include <stdlib.h>

#include "backends/vendor.h"
#include "base/version.h"
#include "gate/loads.h"
#include "gate/requirement.h"

int gp_scan_can_be_judged(const gpuprobe_scan *scan)
{
    return scan->flags & GPUPROBE_SCAN_LIST
               ? gp_fail(GPUPROBE_ERROR_ARGUMENT,
                         "a scan that only lists has not read enough for a verdict")
               : GPUPROBE_OK;
}

struct gp_tally gp_file_tally(const struct gp_scanned *file, const gpuprobe_record *device)
{
    struct gp_tally unread = {.doubt = true, .is_unread = true, .weight = GP_WEIGHT_OF_UNREAD};

    if (file->status == GPUPROBE_OK)
        return gp_contents_tally(&file->contents, device);
    gp_format(unread.reason, sizeof unread.reason, "%s", file->field[GP_SCAN_ERROR]);
    return unread;
}

/* Puts the file's name before the reason. */
static struct gp_tally blame(const char *what, const struct gp_scanned *file, struct gp_tally tally)
{
    const struct gp_tally own = tally;

    gp_format(tally.reason, sizeof tally.reason, "%s%.80s: %s", what, gp_file_name(file),
              own.reason);
    return tally;
}

/* A build brings ROCm's libraries along, and they serve more chips than it may. */
static struct gp_tally tally_for_amd(const gpuprobe_scan *scan, const struct gp_scan_unit *first,
                                     const struct gp_scan_unit *end, const gpuprobe_record *device)
{
    struct gp_tally sum = {0}, needed[GP_GFX_OTHER + 1] = {{0}};

    for (const struct gp_scan_unit *unit = first; unit < end; unit++) {
        for (size_t i = 0; i < unit->listed; i++) {
            const struct gp_scanned *file = unit->files[i];
            const enum gp_gfx_role role = gp_gfx_role_of(file);
            const struct gp_tally part = gp_file_tally(file, device), named = blame("", file, part);

            gp_tally_add(&sum, part.is_unread && unit->kind != GP_NAMED_FILE ? &named : &part);
            if (role != GP_GFX_OTHER)
                gp_tally_add(&needed[role], &named);
        }
    }
    /* Of the other files, only rocBLAS's kernels are needed. */
    if (!sum.is_foreign && gp_has_native_api(device) == GPUPROBE_YES)
        needed[GP_GFX_OTHER] = gp_blas_tally(scan, first, end, device);
    for (size_t role = 0; role < GP_COUNT(needed); role++) {
        if (gp_tally_share(&needed[role]) == GPUPROBE_SHARE_NONE)
            return gp_tally_share(&sum) == GPUPROBE_SHARE_NONE ? sum : needed[role];
    }
    for (size_t role = 0; role < GP_COUNT(needed); role++) {
        if (gp_tally_share(&needed[role]) == GPUPROBE_SHARE_UNKNOWN && (sum.native || sum.jit) &&
            !sum.is_unread)
            return needed[role];
    }
    return sum;
}

struct gp_tally gp_unit_tally(const gpuprobe_scan *scan, size_t unit, const gpuprobe_record *device)
{
    const struct gp_scan_unit *which = &scan->units[unit];
    const struct gp_scanned *main_library = NULL;
    struct gp_tally sum = {0}, of_main = {0};
    enum gpuprobe_share share;
    bool runs_in_part = false;

    if (gp_is_of(device, AMD))
        return tally_for_amd(scan, which, which + 1, device);
    for (size_t i = 0; i < which->listed; i++) {
        const struct gp_scanned *file = which->files[i];
        struct gp_tally part = gp_file_tally(file, device);

        if (part.is_unread && which->kind != GP_NAMED_FILE)
            part = blame("", file, part);
        gp_tally_add(&sum, &part);
        runs_in_part |= part.needs_driver && (part.native || part.jit);
        if (!file->is_main || part.is_foreign)
            continue;
        if (which->has_known_main && which->framework && file->status == GPUPROBE_OK)
            part = gp_framework_tally(&file->contents, device);
        main_library = part.weight > of_main.weight ? file : main_library;
        gp_tally_add(&of_main, &part);
    }
    /* Beside a library that runs, one that needs another driver is an alternative build. */
    sum.needs_driver &= runs_in_part || !(sum.native || sum.jit);
    share = gp_tally_share(&of_main);
    if (!main_library || share == gp_tally_share(&sum) ||
        (share != GPUPROBE_SHARE_NONE && share != GPUPROBE_SHARE_UNKNOWN))
        return sum;
    return blame("in its main library, ", main_library, of_main);
}

static bool runs(const struct gp_tally *tally)
{
    const enum gpuprobe_share share = gp_tally_share(tally);

    return share == GPUPROBE_SHARE_ALL || share == GPUPROBE_SHARE_SOME;
}

/* It is optional, or a library of another CUDA release, and a package that uses the GPU runs. */
static bool is_spare(const gpuprobe_scan *scan, size_t unit, const gpuprobe_record *device)
{
    const struct gp_scan_unit *which = &scan->units[unit];
    const unsigned major = GP_CUDA_MAJOR(gp_unit_toolkit(which));
    bool has_user = false;

    if (!which->is_optional && !which->is_cuda_library)
        return false;
    for (size_t i = which->first_neighbour; i < which->end_neighbour; i++) {
        const struct gp_scan_unit *user = &scan->units[i];
        struct gp_tally tally;

        if (user->kind != GP_PACKAGE || user->is_optional || user->is_cuda_library || !user->listed)
            continue;
        tally = gp_unit_tally(scan, i, device);
        if (!runs(&tally))
            continue;
        if (which->is_optional)
            return true;
        if (!major || GP_CUDA_MAJOR(gp_unit_toolkit(user)) == major)
            return false;
        has_user = true;
    }
    return has_user;
}

struct gp_build gp_build_at(const gpuprobe_scan *scan, size_t origin)
{
    return (struct gp_build){scan, scan->units + gp_first_unit_of(scan, origin),
                             scan->units + gp_first_unit_of(scan, origin + 1)};
}

struct gp_tally gp_build_tally(struct gp_build build, const gpuprobe_record *device)
{
    struct gp_tally sum = {0};

    if (gp_is_of(device, AMD))
        return tally_for_amd(build.scan, build.first, build.end, device);
    for (const struct gp_scan_unit *unit = build.first; unit < build.end; unit++) {
        const struct gp_tally part =
            gp_unit_tally(build.scan, (size_t)(unit - build.scan->units), device);

        gp_tally_add(&sum, &part);
    }
    return sum;
}

enum gpuprobe_verdict gp_tally_verdict(const gpuprobe_scan *scan, const struct gp_tally *tally)
{
    const enum gpuprobe_share share = gp_tally_share(tally);

    if (scan->flags & GPUPROBE_SCAN_STRICT && (tally->fails || tally->doubt))
        return tally->fails ? GPUPROBE_NO : GPUPROBE_CANNOT_TELL;
    if (share == GPUPROBE_SHARE_UNKNOWN)
        return GPUPROBE_CANNOT_TELL;
    return share == GPUPROBE_SHARE_NONE ? GPUPROBE_NO : GPUPROBE_YES;
}

static int goodness(enum gpuprobe_verdict verdict)
{
    return verdict == GPUPROBE_CANNOT_TELL ? 1 : 2 * (verdict == GPUPROBE_YES);
}

static bool has_amd_files(const struct gp_scan_unit *unit)
{
    for (size_t i = 0; i < unit->listed; i++) {
        if (gp_contents_has_amd_code(&unit->files[i]->contents))
            return true;
    }
    return false;
}

bool gp_scan_has_amd_code(const gpuprobe_scan *scan)
{
    for (size_t unit = 0; unit < scan->unit_count; unit++) {
        if (has_amd_files(&scan->units[unit]))
            return true;
    }
    return false;
}

static bool has_code(const struct gp_scan_unit *unit)
{
    for (size_t i = 0; i < unit->listed; i++) {
        if (unit->files[i]->status != GPUPROBE_OK)
            return true;
    }
    return gp_unit_has_kernels(unit) || has_amd_files(unit);
}

void gp_say_tally(const char *name, const struct gp_tally *tally, const gpuprobe_record *device)
{
    struct gp_text text = {0};
    char *message;

    gp_put_device_label(&text, device);
    gp_put(&text, ": ");
    gp_put_tally(&text, tally);
    if (gp_text_finish(&text, GPUPROBE_OK, &message) == GPUPROBE_OK)
        gp_say("%s: %s", name, message);
    free(message);
}

/* Stray files fail a folder only if nothing in it runs, unless they are a framework's. */
static bool is_stray(const gpuprobe_scan *scan, const struct gp_scan_unit *unit,
                     const gpuprobe_record *device)
{
    struct gp_tally all;

    if (unit->kind != GP_LOOSE_FILES || unit->has_known_main)
        return false;
    all = gp_build_tally(gp_build_at(scan, unit->origin), device);
    return all.native || all.jit || all.may_run;
}

bool gp_unit_may_fail(const gpuprobe_scan *scan, size_t unit, const gpuprobe_record *device)
{
    return !(scan->flags & GPUPROBE_SCAN_STRICT) &&
           (is_stray(scan, &scan->units[unit], device) || is_spare(scan, unit, device));
}

int gp_relevance(const struct gp_tally *tally, const gpuprobe_record *device)
{
    return tally->is_foreign ? 0 : 1 + (gp_has_native_api(device) != GPUPROBE_NO);
}

enum gpuprobe_verdict gp_doubt_the_list(const gpuprobe_snapshot *machine)
{
    gp_say("%s; there may be more GPUs: %s", gpuprobe_last_message(),
           gp_reason(&machine->system, GP_KEY_DEVICE_COUNT));
    return GPUPROBE_CANNOT_TELL;
}

/* One device is enough, unless the scan is strict. */
enum gpuprobe_verdict gp_judge_unit(const gpuprobe_scan *scan, size_t unit,
                                    const gpuprobe_snapshot *machine)
{
    const bool is_strict = scan->flags & GPUPROBE_SCAN_STRICT;
    const struct gp_scan_unit *which = &scan->units[unit];
    enum gpuprobe_verdict result = GPUPROBE_YES;
    int most_relevant = -1;

    if (!has_code(which))
        return GPUPROBE_YES;
    if (machine->count == 0)
        return gp_say_no_devices(machine);
    for (size_t i = 0; i < machine->count; i++) {
        const struct gp_tally tally = gp_unit_tally(scan, unit, machine->devices[i]);
        const int own = gp_relevance(&tally, machine->devices[i]);
        enum gpuprobe_verdict verdict = gp_tally_verdict(scan, &tally);

        if (own < most_relevant)
            continue;
        if (verdict != GPUPROBE_YES && !tally.is_unread &&
            gp_unit_may_fail(scan, unit, machine->devices[i]))
            verdict = GPUPROBE_YES;
        if (own > most_relevant || (is_strict ? goodness(verdict) < goodness(result)
                                              : goodness(verdict) > goodness(result))) {
            result = verdict;
            gp_say_tally(which->name, &tally, machine->devices[i]);
        }
        most_relevant = own;
    }
    if (result == GPUPROBE_NO && has_amd_files(which) && gp_may_miss_more_devices(machine))
        return gp_doubt_the_list(machine);
    return result;
}

int gpuprobe_scan_evaluate(const gpuprobe_scan *scan, const gpuprobe_snapshot *machine,
                           enum gpuprobe_verdict *verdict)
{
    enum gpuprobe_verdict result = GPUPROBE_YES;
    size_t worst = 0;

    if (verdict)
        *verdict = GPUPROBE_NO;
    if (!scan || !machine || !verdict)
        return gp_fail_null();
    if (gp_scan_can_be_judged(scan) != GPUPROBE_OK)
        return GPUPROBE_ERROR_ARGUMENT;
    for (size_t unit = 0; unit < scan->unit_count && result != GPUPROBE_NO; unit++) {
        const enum gpuprobe_verdict next = gp_judge_unit(scan, unit, machine);

        if (goodness(next) < goodness(result)) {
            result = next;
            worst = unit;
        }
    }
    gp_say_nothing();
    *verdict = result == GPUPROBE_YES ? result : gp_judge_unit(scan, worst, machine);
    return GPUPROBE_OK;
}

int gpuprobe_scan_runs(const gpuprobe_scan *scan, size_t position, const gpuprobe_record *device,
                       enum gpuprobe_share *share, bool *needs_jit)
{
    struct gp_tally tally;
    const char *path;
    int status;

    if (share)
        *share = GPUPROBE_SHARE_NONE;
    if (!device || !share)
        return gp_fail_null();
    status = gpuprobe_scan_text(scan, position, "path", &path);
    if (status == GPUPROBE_OK)
        status = gp_scan_can_be_judged(scan);
    if (status != GPUPROBE_OK)
        return status;
    tally = gp_file_tally(&scan->files[position], device);
    *share = gp_tally_share(&tally);
    if (needs_jit)
        *needs_jit = tally.jit;
    gp_say("%s", tally.reason);
    return GPUPROBE_OK;
}
