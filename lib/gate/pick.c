/* The choice among builds, and the GPUs that a build leaves out. */
#include <stdlib.h>
#include <string.h>

#include "backends/vendor.h"
#include "base/words.h"
#include "gate/loads.h"
#include "gate/requirement.h"

/* Zero if it will not do. All through the JIT is slow to start, but some may fail. */
static size_t merit(const gpuprobe_scan *scan, const struct gp_tally *tally)
{
    const enum gpuprobe_share share = gp_tally_share(tally);

    if (share == GPUPROBE_SHARE_ALL)
        return tally->native && !tally->jit ? 4 : 3;
    if (share != GPUPROBE_SHARE_SOME || scan->flags & GPUPROBE_SCAN_STRICT)
        return 0;
    return tally->native ? 2 : 1;
}

/* A narrow probe does not ask CUDA, whose integrated GPUs have no other beside them. */
static enum gp_gpu_kind kind_for_builds(const gpuprobe_record *device)
{
    return gp_kind_of(device) == GP_KIND_UNKNOWN && !gp_is_of(device, AMD) ? GP_DISCRETE
                                                                           : gp_kind_of(device);
}

static bool is_obstacle(const struct gp_scan_unit *unit, const struct gp_tally *tally,
                        enum gpuprobe_verdict verdict)
{
    /* Another vendor's framework and its libraries serve other programs than this build's. */
    if (tally->is_foreign)
        return unit->kind == GP_PACKAGE && !unit->is_framework && !unit->is_cuda_library;
    /* NVIDIA's libraries run on more drivers than their files show. */
    return verdict == GPUPROBE_NO || (verdict != GPUPROBE_YES && !unit->is_cuda_library);
}

/*
 * What keeps the build from the GPU, or else all its code. One package that fails is enough, as it
 * is for the verdict on a scan. So is a framework that was not built for the GPU, since a package
 * such as bitsandbytes brings code for every vendor along.
 */
static struct gp_tally tally_of(struct gp_build build, const gpuprobe_record *device)
{
    const gpuprobe_scan *scan = build.scan;
    struct gp_tally sum = gp_build_tally(build, device);
    const struct gp_scan_unit *misfit = NULL;
    bool has_framework = false;

    if (gp_tally_verdict(scan, &sum) != GPUPROBE_YES || !(sum.native || sum.jit))
        return sum;
    for (const struct gp_scan_unit *unit = build.first; unit < build.end; unit++) {
        const size_t position = (size_t)(unit - scan->units);
        const struct gp_tally own = gp_unit_tally(scan, position, device);
        const enum gpuprobe_verdict verdict = gp_tally_verdict(scan, &own);

        if (is_obstacle(unit, &own, verdict) && !gp_unit_may_fail(scan, position, device))
            return own;
        if (unit->is_framework && (own.native || own.jit))
            has_framework = true;
        else if (unit->is_framework && !unit->is_often_on_cpu && !misfit)
            misfit = unit;
    }
    if (misfit && !has_framework) {
        sum = (struct gp_tally){.fails = true, .weight = 1};
        gp_format(sum.reason, sizeof sum.reason, "its %s was not built for this vendor's GPUs",
                  misfit->project);
    }
    return sum;
}

/* First by how many discrete GPUs it serves, then by how many in all, then by how well. */
static uint64_t score(const gpuprobe_scan *scan, size_t origin, const gpuprobe_snapshot *machine,
                      bool *in_doubt, int *most_relevant)
{
    const size_t one_gpu = 4 * machine->count, step = machine->count + 1;
    const uint64_t weights[] = {[GP_INTEGRATED] = one_gpu,
                                [GP_KIND_UNKNOWN] = (uint64_t)one_gpu * step,
                                [GP_DISCRETE] = (uint64_t)one_gpu * step * step};
    uint64_t sum = 0;

    for (size_t i = 0; i < machine->count; i++) {
        const struct gp_tally tally = tally_of(gp_build_at(scan, origin), machine->devices[i]);
        const size_t own = merit(scan, &tally);
        const int weight = gp_relevance(&tally, machine->devices[i]);

        if (own > 0)
            sum += own + weights[kind_for_builds(machine->devices[i])];
        if (own == 0 && (tally.doubt || (tally.fails && !*in_doubt && weight >= *most_relevant))) {
            gp_say_tally(scan->paths[origin], &tally, machine->devices[i]);
            *most_relevant = weight;
        }
        *in_doubt |= own == 0 && gp_tally_verdict(scan, &tally) == GPUPROBE_CANNOT_TELL;
    }
    return sum;
}

/* What a path is to one GPU. */
struct service {
    const gpuprobe_record *device;
    bool is_meant; /* it has code of the GPU's vendor, and that vendor's API has the GPU */
    bool runs;
    struct gp_tally tally;
};

static struct service service_of(struct gp_build build, const gpuprobe_record *device)
{
    struct service result = {.device = device, .tally = tally_of(build, device)};

    result.is_meant = !result.tally.is_foreign && gp_has_native_api(device) == GPUPROBE_YES &&
                      gp_tally_share(&result.tally) != GPUPROBE_SHARE_NO_CODE;
    result.runs = result.is_meant && gp_tally_verdict(build.scan, &result.tally) == GPUPROBE_YES;
    return result;
}

/* False if it runs on none, and the kind is then integrated. */
static bool find_best_served(struct gp_build build, const gpuprobe_snapshot *machine,
                             enum gp_gpu_kind *best)
{
    bool serves = false;

    *best = GP_INTEGRATED;
    for (size_t i = 0; i < machine->count; i++) {
        const enum gp_gpu_kind kind = kind_for_builds(machine->devices[i]);

        if ((!serves || kind > *best) && service_of(build, machine->devices[i]).runs) {
            *best = kind;
            serves = true;
        }
    }
    return serves;
}

static void put_failure(struct gp_text *out, const struct service *service)
{
    gp_putf(out, "%s%s not run on ", out->size ? "; " : "",
            service->tally.doubt ? "it may" : "it does");
    gp_put_device_label(out, service->device);
    gp_putf(out, " (%s)", service->tally.reason);
}

/* ROCR_VISIBLE_DEVICES counts in the whole list, and HIP applies one of two more after it. */
static void put_setting(struct gp_text *out, enum gp_key api, const char *ids)
{
    static const char *const later_masks[] = {"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"};

    gp_putf(out, "%s%s_VISIBLE_DEVICES%s%s", out->size ? " and " : "",
            api == GP_KEY_HIP_INDEX ? "ROCR" : "CUDA", ids ? "=" : " to the GPUs that it runs on",
            ids ? ids : "");
    for (size_t i = 0; api == GP_KEY_HIP_INDEX && i < GP_COUNT(later_masks); i++) {
        if (gp_os_variable(later_masks[i]))
            gp_putf(out, ", with %s unset", later_masks[i]);
    }
}

/*
 * A program takes device 0 or all devices, whatever it has code for. HIP even stops loading code
 * at the first device that has none, so the GPUs after that one fail too.
 */
void gp_put_unserved(struct gp_text *out, struct gp_text *setting, struct gp_build build,
                     const gpuprobe_snapshot *machine, bool hides_uuids)
{
    static const enum gp_key apis[] = {GP_KEY_CUDA_INDEX, GP_KEY_HIP_INDEX};
    enum gp_gpu_kind best;
    const bool serves_any = find_best_served(build, machine, &best);

    for (const enum gp_key *api = apis; api < apis + GP_COUNT(apis); api++) {
        const size_t before = out->size;
        struct gp_text ids = {0};
        bool serves = false, has_ids = true;

        for (size_t i = 0; i < machine->count; i++) {
            const gpuprobe_record *device = machine->devices[i];
            const char *id = gp_string(device, GP_KEY_VISIBLE_ID, "");

            if (gp_native_index_key(device) != *api || !service_of(build, device).runs)
                continue;
            gp_putf(&ids, "%s%s", serves ? "," : "", id);
            serves = true;
            has_ids &= *id && !(hides_uuids && id[strspn(id, GP_DIGITS)]);
        }
        for (size_t i = 0; i < machine->count; i++) {
            const struct service service = service_of(build, machine->devices[i]);

            if (gp_native_index_key(service.device) == *api && service.is_meant && !service.runs &&
                (serves || !serves_any || kind_for_builds(service.device) > best))
                put_failure(out, &service);
        }
        if (serves && out->size > before)
            put_setting(setting, *api, has_ids && !ids.failed ? ids.data : NULL);
        out->failed |= ids.failed;
        free(ids.data);
    }
}

/* For a GPU that the chosen build is not meant for: why a build that is was not taken. */
static void put_missed(struct gp_text *out, const gpuprobe_scan *scan, size_t chosen,
                       const gpuprobe_snapshot *machine)
{
    const struct gp_build build = gp_build_at(scan, chosen);
    enum gp_gpu_kind best;

    find_best_served(build, machine, &best);
    for (size_t i = 0; i < machine->count; i++) {
        const gpuprobe_record *device = machine->devices[i];
        const bool is_missed =
            gp_has_native_api(device) == GPUPROBE_YES
                ? kind_for_builds(device) > best && !service_of(build, device).is_meant
                : gp_is_missed(machine, device, best);

        for (size_t origin = 0; is_missed && origin < scan->path_count; origin++) {
            const struct gp_tally tally = tally_of(gp_build_at(scan, origin), device);
            char why[sizeof tally.reason + 128];

            if (tally.is_foreign || !(tally.fails || tally.doubt))
                continue;
            gp_format(why, sizeof why, "%.120s: %s", scan->paths[origin], tally.reason);
            gp_put_passed_over(out, device, why);
            break;
        }
    }
}

static int explain_pick(const gpuprobe_scan *scan, size_t chosen, const gpuprobe_snapshot *machine)
{
    struct gp_text unserved = {0}, setting = {0}, text = {0};
    char *message;

    gp_put_unserved(&unserved, &setting, gp_build_at(scan, chosen), machine, false);
    text.failed = unserved.failed || setting.failed;
    /* The remedy goes first, since a message may be cut. */
    if (unserved.size && !text.failed)
        gp_putf(&text, "%s: %s%s%s%s", scan->paths[chosen], setting.size ? "set " : "",
                setting.size ? setting.data : "", setting.size ? ", since " : "", unserved.data);
    put_missed(&text, scan, chosen, machine);
    free(unserved.data);
    free(setting.data);
    if (gp_text_finish(&text, GPUPROBE_OK, &message) != GPUPROBE_OK)
        return GPUPROBE_ERROR_MEMORY;
    gp_say("%s", message);
    free(message);
    return GPUPROBE_OK;
}

int gpuprobe_scan_pick(const gpuprobe_scan *scan, const gpuprobe_snapshot *machine)
{
    uint64_t best_score = 0;
    size_t best = 0;
    bool in_doubt = false;
    int most_relevant = 0;

    if (!scan || !machine)
        return gp_fail_null();
    if (gp_scan_can_be_judged(scan) != GPUPROBE_OK)
        return GPUPROBE_ERROR_ARGUMENT;
    if (machine->count == 0)
        return gp_say_no_devices(machine) == GPUPROBE_NO ? GPUPROBE_ERROR_NO_DEVICE
                                                         : GPUPROBE_ERROR_UNKNOWN;
    gp_say("none holds a CUDA kernel");
    for (size_t origin = 0; origin < scan->path_count; origin++) {
        const uint64_t own = score(scan, origin, machine, &in_doubt, &most_relevant);

        if (own > best_score) {
            best = origin;
            best_score = own;
        }
    }
    if (best_score == 0 && gp_scan_has_amd_code(scan) && gp_may_miss_more_devices(machine))
        in_doubt = gp_doubt_the_list(machine) == GPUPROBE_CANNOT_TELL;
    if (best_score == 0)
        return gp_fail(in_doubt ? GPUPROBE_ERROR_UNKNOWN : GPUPROBE_ERROR_NO_DEVICE,
                       "no build is sure to run here; %s", gpuprobe_last_message());
    return explain_pick(scan, best, machine) == GPUPROBE_OK ? (int)best : GPUPROBE_ERROR_MEMORY;
}
