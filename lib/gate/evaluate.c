/* Three-valued logic: what is unknown stays unknown, unless another term settles the matter. */
#include <stdlib.h>
#include <string.h>

#include "backends/backend.h"
#include "backends/vendor.h"
#include "base/text.h"
#include "base/words.h"
#include "gate/requirement.h"
#include "model/selector.h"
#include "os/os.h"

static enum gpuprobe_verdict yes_or_no(bool truth)
{
    return truth ? GPUPROBE_YES : GPUPROBE_NO;
}

/* `decisive` is the verdict that settles a list: a yes for "any", a no for "all". */
static enum gpuprobe_verdict combine(enum gpuprobe_verdict so_far, enum gpuprobe_verdict next,
                                     enum gpuprobe_verdict decisive)
{
    return so_far != decisive && (next == decisive || next == GPUPROBE_CANNOT_TELL) ? next : so_far;
}

static enum gpuprobe_verdict opposite(enum gpuprobe_verdict verdict)
{
    return verdict == GPUPROBE_CANNOT_TELL ? verdict : yes_or_no(verdict == GPUPROBE_NO);
}

static bool any_item_matches(const char *pattern, const char *list)
{
    while (*(list += strspn(list, " "))) {
        size_t length = strcspn(list, " ");
        char item[256];

        gp_format(item, sizeof item, "%.*s", (int)length, list);
        if (gp_os_glob(pattern, item))
            return true;
        list += length;
    }
    return false;
}

/* Every driver for 64-bit Arm is numbered in the hundreds, and every L4T release below. */
static bool compares_l4t_with_desktop(const struct gp_term *term, const gpuprobe_record *record)
{
    struct gp_version version;

    return term->key == GP_KEY_DRIVER_VERSION && term->op < GP_LIKE &&
           term->version.part[0] >= 100 && gp_get_version(record, term->key, &version) &&
           version.part[0] < 100 &&
           (strcmp(gp_string(record, GP_KEY_DRIVER_ARCH, ""), "aarch64") == 0 ||
            gp_known(record, GP_KEY_TEGRA_VERSION));
}

/* Negative, zero or positive, as the record's value is below, at or above the term's. */
static int order(const struct gp_term *term, const gpuprobe_record *record)
{
    struct gp_version version;
    double number;

    switch (gp_keys[term->key].type) {
    case GPUPROBE_TYPE_BOOL:
        return gp_bool(record, term->key, false) != term->boolean;
    case GPUPROBE_TYPE_TEXT:
        return !gp_same_word(gp_string(record, term->key, ""), term->text);
    case GPUPROBE_TYPE_VERSION:
        gp_get_version(record, term->key, &version);
        return gp_version_compare(&version, &term->version);
    default:
        number = gp_number(record, term->key, 0);
        return GP_ORDER(number, term->number);
    }
}

static struct gp_term with_value_of_other_key(struct gp_term term, const gpuprobe_record *record)
{
    switch (gp_keys[term.other].type) {
    case GPUPROBE_TYPE_BOOL:
        term.boolean = gp_bool(record, term.other, false);
        break;
    case GPUPROBE_TYPE_TEXT:
        term.text = (char *)gp_string(record, term.other, "");
        break;
    case GPUPROBE_TYPE_VERSION:
        gp_get_version(record, term.other, &term.version);
        break;
    default:
        term.number = gp_number(record, term.other, 0);
    }
    return term;
}

/* `apis` leaves out an API that was not asked, or that did not answer. */
static enum gpuprobe_verdict has_api(const char *pattern, const gpuprobe_record *record)
{
    const char *const *apis = gp_choices(GP_KEY_APIS);
    enum gpuprobe_verdict verdict = GPUPROBE_NO;

    for (size_t api = 0; apis[api]; api++) {
        if (gp_os_glob(pattern, apis[api]))
            verdict = combine(verdict, gp_is_reached(record, gp_index_key_of(api)), GPUPROBE_YES);
    }
    return verdict;
}

/* As cc on a Radeon, or hip.index on a GeForce. */
static bool is_for_other_gpus(const gpuprobe_record *record, enum gp_key key)
{
    return gp_does_not_apply(record, key) &&
           ((gp_known(record, GP_KEY_VENDOR) && !gp_is_of(record, NVIDIA)) ||
            key == GP_KEY_CUDA_INDEX || (gp_keys[key].sources & gp_all_backend.own_sources));
}

/* Even a target that is unknown is not another vendor's. */
static bool names_other_vendors_target(const struct gp_term *term, const gpuprobe_record *record)
{
    return term->key == GP_KEY_TARGET && !term->compares_keys &&
           gp_native_index_key(record) != GP_KEY_COUNT &&
           gp_starts_with_word(term->text, gp_is_of(record, AMD) ? "sm_" : "gfx");
}

static enum gpuprobe_verdict compare(const struct gp_term *term, const gpuprobe_record *record)
{
    struct gp_term resolved;
    bool holds;

    if (term->complaint)
        return GPUPROBE_CANNOT_TELL;
    if (term->key == GP_KEY_APIS)
        return term->op == GP_LIKE ? has_api(term->text, record)
                                   : opposite(has_api(term->text, record));
    if (is_for_other_gpus(record, term->key) ||
        (term->compares_keys && is_for_other_gpus(record, term->other)))
        return GPUPROBE_NO;
    /* The values of a GPU that was found by itself, after Vulkan as a whole had failed. */
    if ((gp_keys[term->key].sources & GP_SOURCE_VULKAN) && !gp_known(record, GP_KEY_VULKAN_INDEX))
        return GPUPROBE_CANNOT_TELL;
    if (names_other_vendors_target(term, record))
        return yes_or_no(term->op & 1U);
    if (term->compares_keys && !gp_known(record, term->other))
        return GPUPROBE_CANNOT_TELL;
    if (term->compares_keys) {
        resolved = with_value_of_other_key(*term, record);
        term = &resolved;
    }
    if (!gp_known(record, term->key) || compares_l4t_with_desktop(term, record))
        return GPUPROBE_CANNOT_TELL;
    switch (term->op & ~1U) {
    case GP_EQUAL:
        holds = order(term, record) == 0;
        break;
    case GP_LESS:
        holds = order(term, record) < 0;
        break;
    case GP_GREATER:
        holds = order(term, record) > 0;
        break;
    default:
        holds = gp_keys[term->key].type == GPUPROBE_TYPE_LIST
                    ? any_item_matches(term->text, gp_string(record, term->key, ""))
                    : gp_os_glob(term->text, gp_string(record, term->key, ""));
    }
    return yes_or_no(holds != ((term->op & 1U) != 0));
}

/* A file in which no kernel was found may keep them in a form of its own. */
static enum gpuprobe_verdict loads(const struct gp_term *term, const gpuprobe_record *record)
{
    const struct gp_tally tally = gp_contents_tally(&term->contents, record);
    const enum gpuprobe_share share = gp_tally_share(&tally);

    return share == GPUPROBE_SHARE_UNKNOWN || share == GPUPROBE_SHARE_NO_CODE
               ? GPUPROBE_CANNOT_TELL
               : yes_or_no(share != GPUPROBE_SHARE_NONE);
}

enum gpuprobe_verdict gp_evaluate_term(const struct gp_term *term, const gpuprobe_record *record)
{
    enum gpuprobe_verdict decisive = yes_or_no(term->kind == GP_TERM_ANY);
    enum gpuprobe_verdict verdict = opposite(decisive);
    char reason[GP_FIT_REASON_SIZE];
    enum gpuprobe_fit fit;

    switch (term->kind) {
    case GP_TERM_COMPARE:
        return compare(term, record);
    case GP_TERM_RUNS:
        fit = gp_targets_fit(term->targets, record, reason);
        return fit == GPUPROBE_FIT_UNKNOWN ? GPUPROBE_CANNOT_TELL
                                           : yes_or_no(fit != GPUPROBE_FIT_NO);
    case GP_TERM_LOADS:
        return loads(term, record);
    case GP_TERM_NOT:
        return opposite(gp_evaluate(term->first, record));
    default:
        for (term = term->first; term && verdict != decisive; term = term->next)
            verdict = combine(verdict, gp_evaluate(term, record), decisive);
        return verdict;
    }
}

/* The target of a GPU that its vendor's API lacks helps to no yes, negated or not. */
enum gpuprobe_verdict gp_evaluate(const struct gp_term *term, const gpuprobe_record *record)
{
    const enum gpuprobe_verdict verdict = gp_evaluate_term(term, record),
                                hinders = yes_or_no(term->is_negated);

    if (term->kind != GP_TERM_COMPARE || !gp_term_is_about_target(term) || verdict == hinders ||
        term->complaint || gp_does_not_apply(record, term->key) ||
        gp_has_native_api(record) == GPUPROBE_YES)
        return verdict;
    return gp_has_native_api(record) == GPUPROBE_NO ? hinders : GPUPROBE_CANNOT_TELL;
}

static bool is_out_of_reach(const gpuprobe_requirement *requirement,
                            const gpuprobe_snapshot *snapshot, const gpuprobe_record *device)
{
    if (requirement->needs_native_api && gp_native_index_key(device) == GP_KEY_COUNT &&
        gp_is_counted(requirement, snapshot, device) == GPUPROBE_NO)
        return true;
    return !requirement->names_api &&
           gp_is_usable(requirement, device, (char[GP_FIT_REASON_SIZE]){0}) == GPUPROBE_NO;
}

enum gpuprobe_verdict gp_evaluate_device(const gpuprobe_requirement *requirement,
                                         const gpuprobe_record *device)
{
    char reason[GP_FIT_REASON_SIZE];

    return combine(requirement ? gp_evaluate(requirement->root, device) : GPUPROBE_YES,
                   gp_is_usable(requirement, device, reason), GPUPROBE_NO);
}

int gp_check_words(const struct gp_term *term, const gpuprobe_record *record)
{
    int status = GPUPROBE_OK;

    if (gp_evaluate(term, record) != GPUPROBE_CANNOT_TELL)
        return GPUPROBE_OK;
    if (term->complaint)
        return gp_fail(GPUPROBE_ERROR_SYNTAX, "%s", term->complaint);
    for (term = term->first; term && status == GPUPROBE_OK; term = term->next)
        status = gp_check_words(term, record);
    return status;
}

/* Explains each record that has the verdict, in the thread's message. */
static int evaluate_records(const gpuprobe_requirement *requirement,
                            const gpuprobe_record *const *records, size_t count, bool any,
                            enum gpuprobe_verdict *verdict)
{
    enum gpuprobe_verdict result = yes_or_no(!any);
    const char *separator = "";
    struct gp_text text = {0};
    char *message;

    for (size_t i = 0; i < count; i++)
        result = combine(result, gp_evaluate_device(requirement, records[i]), yes_or_no(any));
    *verdict = result;
    gp_say_nothing();
    if (result == GPUPROBE_YES)
        return GPUPROBE_OK;
    for (size_t i = 0; i < count && result == GPUPROBE_CANNOT_TELL; i++) {
        if (gp_check_words(requirement->root, records[i]) != GPUPROBE_OK)
            return GPUPROBE_ERROR_SYNTAX;
    }

    for (size_t i = 0; i < count; i++) {
        if (gp_evaluate_device(requirement, records[i]) != result)
            continue;
        gp_put(&text, separator);
        separator = "; ";
        if (records[i]->system) {
            gp_put_device_label(&text, records[i]);
            gp_put(&text, ": ");
        }
        gp_explain_device(&text, requirement, records[i]);
    }
    if (gp_text_finish(&text, GPUPROBE_OK, &message) != GPUPROBE_OK)
        return GPUPROBE_ERROR_MEMORY;
    gp_say("%s", message);
    free(message);
    return GPUPROBE_OK;
}

enum gpuprobe_verdict gp_say_no_devices(const gpuprobe_snapshot *snapshot)
{
    const bool is_sure = !gp_snapshot_may_miss_devices(snapshot);
    const char *others = gp_string(&snapshot->system, GP_KEY_OTHER_GPUS, "");

    gp_say("%s: %s%s%s", is_sure ? "no usable device" : "the devices are unknown",
           gp_snapshot_why_empty(snapshot), *others ? "; --backend=all also has " : "", others);
    return is_sure ? GPUPROBE_NO : GPUPROBE_CANNOT_TELL;
}

bool gp_may_miss_more_devices(const gpuprobe_snapshot *snapshot)
{
    return !snapshot->is_narrowed && !gp_backend_of(&snapshot->system)->probe_files &&
           snapshot->system.values[GP_KEY_DEVICE_COUNT].state == GP_UNKNOWN;
}

/* Whoever adds a vendor to "device_count == 8" does not mean the GPUs of other jobs. */
static bool counts_unusable_devices(const gpuprobe_requirement *requirement,
                                    const gpuprobe_snapshot *snapshot)
{
    char reason[GP_FIT_REASON_SIZE];
    bool counts = false;

    for (size_t i = 0;
         requirement->counts_devices && requirement->wants_every_vendor && i < snapshot->count; i++)
        counts |= gp_is_counted(requirement, snapshot, snapshot->devices[i]) != GPUPROBE_NO &&
                  gp_is_usable(requirement->names_api ? NULL : requirement, snapshot->devices[i],
                               reason) != GPUPROBE_YES;
    return counts;
}

/* CUDA's list cannot say no for a GPU that it only names. */
static bool leaves_out_candidates(const gpuprobe_requirement *requirement,
                                  const gpuprobe_snapshot *snapshot)
{
    return requirement->wants_every_vendor && !requirement->needs_nvidia &&
           !snapshot->is_narrowed && gp_backend_of(&snapshot->system) == &gp_cuda_backend &&
           *gp_string(&snapshot->system, GP_KEY_OTHER_GPUS, "");
}

static enum gpuprobe_verdict say_left_out(const gpuprobe_snapshot *snapshot)
{
    gp_say("the snapshot has only CUDA's devices, and leaves out %s; take it with --backend=all",
           gp_string(&snapshot->system, GP_KEY_OTHER_GPUS, ""));
    return GPUPROBE_CANNOT_TELL;
}

int gp_evaluate_devices(const gpuprobe_requirement *requirement, const gpuprobe_snapshot *snapshot,
                        int which, enum gpuprobe_verdict *verdict)
{
    const int64_t found = gp_integer(&snapshot->system, GP_KEY_DEVICE_COUNT, 0);
    const bool any = which == GPUPROBE_ANY_DEVICE;
    const gpuprobe_record *devices[GP_MOST_DEVICES];
    size_t count = 0;
    int status;

    if (snapshot->count == 0) {
        *verdict = leaves_out_candidates(requirement, snapshot) ? say_left_out(snapshot)
                                                                : gp_say_no_devices(snapshot);
        return GPUPROBE_OK;
    }
    /* "All" leaves out the GPUs of other jobs, as CUDA's own list does, unless none is left. */
    for (int takes_any = any || snapshot->is_narrowed; count == 0; takes_any = true) {
        for (size_t i = 0; i < snapshot->count && count < GP_MOST_DEVICES; i++) {
            if (takes_any || !is_out_of_reach(requirement, snapshot, snapshot->devices[i]))
                devices[count++] = snapshot->devices[i];
        }
    }
    status = evaluate_records(requirement, devices, count, any, verdict);
    if (status == GPUPROBE_OK && *verdict == yes_or_no(!any) &&
        gp_may_miss_more_devices(snapshot)) {
        *verdict = GPUPROBE_CANNOT_TELL;
        gp_say("%s%sthere may be more GPUs: %s", gpuprobe_last_message(), any ? "; " : "",
               gp_reason(&snapshot->system, GP_KEY_DEVICE_COUNT));
    }
    if (status == GPUPROBE_OK && any && *verdict == GPUPROBE_NO &&
        leaves_out_candidates(requirement, snapshot))
        *verdict = say_left_out(snapshot);
    if (*verdict == GPUPROBE_YES && counts_unusable_devices(requirement, snapshot)) {
        *verdict = GPUPROBE_CANNOT_TELL;
        gp_say("device_count includes GPUs that this process cannot use; to count one API's, "
               "choose its backend");
    }
    if (!any && *verdict == GPUPROBE_YES && !snapshot->is_narrowed &&
        found > (int64_t)snapshot->count) {
        *verdict = GPUPROBE_CANNOT_TELL;
        gp_say("the snapshot holds only %zu of the machine's %lld devices", snapshot->count,
               (long long)found);
    }
    return status;
}

static int evaluate_snapshot(const gpuprobe_requirement *requirement,
                             const gpuprobe_snapshot *snapshot, int device,
                             enum gpuprobe_verdict *verdict)
{
    const gpuprobe_record *record = &snapshot->system;
    int status = GPUPROBE_OK;

    if (device < 0 && requirement->needs_device)
        return gp_evaluate_devices(requirement, snapshot, device, verdict);
    if (device >= 0)
        status = gp_snapshot_find_ordinal(snapshot, device, &record);
    if (status == GPUPROBE_OK)
        return evaluate_records(requirement, &record, 1, true, verdict);
    *verdict = status == GPUPROBE_ERROR_NO_DEVICE ? GPUPROBE_NO : GPUPROBE_CANNOT_TELL;
    return GPUPROBE_OK;
}

int gpuprobe_requirement_evaluate(const gpuprobe_requirement *requirement,
                                  const gpuprobe_snapshot *snapshot, int device,
                                  enum gpuprobe_verdict *verdict)
{
    void *copy;
    int status;

    if (verdict)
        *verdict = GPUPROBE_NO;
    if (!requirement || !snapshot || !verdict)
        return gp_fail_null();
    if (device < GPUPROBE_ALL_DEVICES)
        return gp_fail(GPUPROBE_ERROR_ARGUMENT,
                       "%d is not an ordinal, GPUPROBE_ANY_DEVICE or GPUPROBE_ALL_DEVICES", device);
    snapshot = gp_recount(requirement, snapshot, &copy);
    status =
        snapshot ? evaluate_snapshot(requirement, snapshot, device, verdict) : gp_fail_memory();
    free(copy);
    return status;
}
