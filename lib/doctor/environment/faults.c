/* Gathers the faults of an environment's packages, and makes one finding of each cause. */
#include <stdlib.h>
#include <string.h>

#include "base/words.h"
#include "doctor/environment/environment.h"

#define MOST_NAMED 16
#define MOST_WORKING_NAMED 6

const char *gp_package_label(const char *name, char label[128])
{
    char project[64], version[32];

    gp_split_package_name(name, project, version);
    if (strchr(name, '/') || gp_os_glob("*.whl", name) || !*version)
        return name;
    gp_format(label, 128, "%s %s", project, version);
    return label;
}

void gp_add_fault(struct gp_environment *environment, struct gp_package_fault fault,
                  const char *format, ...)
{
    struct gp_package_state *state = gp_state(environment, fault.unit);
    struct gp_package_fault *faults = environment->faults;
    struct gp_text texts = {0};
    char message[1024], fix[GP_PATH_SIZE];
    va_list arguments;

    va_start(arguments, format);
    gp_os_vformat(message, sizeof message, format, arguments);
    va_end(arguments);
    gp_advice_format(fix, sizeof fix, fault.advice);
    gp_put_bytes(&texts, fault.cause, strlen(fault.cause) + 1);
    gp_put_bytes(&texts, message, strlen(message) + 1);
    gp_put(&texts, fix);
    /* Doubles at each power of two. */
    if ((environment->fault_count & (environment->fault_count - 1)) == 0)
        faults = realloc(faults, (2 * environment->fault_count + 1) * sizeof *faults);
    environment->faults = faults ? faults : environment->faults;
    if (gp_text_finish(&texts, faults ? GPUPROBE_OK : GPUPROBE_ERROR_MEMORY, &fault.texts) !=
            GPUPROBE_OK ||
        !faults) {
        environment->out_of_memory = true;
        return;
    }
    fault.cause = fault.texts;
    faults[environment->fault_count++] = fault;
    state->has_warning = true;
    if (fault.severity == GP_FAILED && !state->failed_for)
        state->failed_for = fault.cause;
}

void gp_share_fault(struct gp_environment *environment, const struct gp_scan_unit *unit,
                    const struct gp_scan_unit *other)
{
    gp_add_fault(environment,
                 (struct gp_package_fault){.unit = unit,
                                           .severity = GP_FAILED,
                                           .cause = gp_state(environment, other)->failed_for},
                 "%s", "");
}

static const char *message_of(const struct gp_package_fault *fault)
{
    return fault->texts + strlen(fault->texts) + 1;
}

/* Frameworks come first, and NVIDIA's libraries last. */
static int rank(const struct gp_scan_unit *unit)
{
    if (unit->framework)
        return unit->framework->host || gp_starts_with_word(unit->project, "lib") ? 1 : 0;
    return unit->is_cuda_library ? 4 : 2 + unit->is_optional;
}

static int by_importance(const struct gp_package_fault *first,
                         const struct gp_package_fault *second)
{
    int order = GP_ORDER(!*message_of(first), !*message_of(second));

    order = order ? order : GP_ORDER(second->severity, first->severity);
    order = order ? order : GP_ORDER(rank(first->unit), rank(second->unit));
    return order ? order : GP_ORDER(first->unit, second->unit);
}

static int by_cause(const void *left, const void *right)
{
    const struct gp_package_fault *first = left, *second = right;
    const int order = strcmp(first->cause, second->cause);

    return order ? order : by_importance(first, second);
}

static int by_leader(const void *left, const void *right)
{
    const struct gp_package_fault *first = *(const struct gp_package_fault *const *)left,
                                  *second = *(const struct gp_package_fault *const *)right;
    const int order = by_importance(first, second);

    return order ? order : GP_ORDER(first, second);
}

static void report(struct gp_environment *environment, enum gpuprobe_severity severity,
                   bool is_doubt, const gpuprobe_record *device, struct gp_advice advice,
                   struct gp_text *text)
{
    char *message;

    gp_diagnosis_begin(environment->diagnosis, "code");
    if (is_doubt && !environment->only_warns)
        gp_diagnosis_doubt(environment->diagnosis);
    if (device)
        gp_diagnosis_focus(environment->diagnosis, device);
    if (gp_text_finish(text, GPUPROBE_OK, &message) == GPUPROBE_OK)
        gp_diagnosis_report(environment->diagnosis,
                            severity == GP_FAILED && environment->only_warns ? GP_WARNING
                                                                             : severity,
                            advice, "%s", message);
    else
        environment->out_of_memory = true;
    free(message);
}

static bool works(const struct gp_environment *environment, const struct gp_scan_unit *unit)
{
    return gp_state(environment, unit)->uses_gpu && !gp_state(environment, unit)->has_warning;
}

static void report_cause(struct gp_environment *environment, const struct gp_package_fault *leader)
{
    const struct gp_package_fault *end = environment->faults + environment->fault_count;
    const char *message = message_of(leader);
    struct gp_text text = {0};
    size_t others = 0;

    for (size_t i = 0; leader->unit->is_cuda_library && leader->device &&
                       i < environment->framework_count && text.size == 0;
         i++) {
        if (works(environment, environment->frameworks[i]))
            gp_putf(&text, "%s uses ", GP_PACKAGE_LABEL(environment->frameworks[i]));
    }
    gp_putf(&text, "%s%s", GP_PACKAGE_LABEL(leader->unit), message);
    for (const struct gp_package_fault *at = leader + 1;
         at < end && strcmp(at->cause, leader->cause) == 0; at++) {
        if (at->unit != leader->unit && at->unit != at[-1].unit && others++ < MOST_NAMED)
            gp_putf(&text, "%s%s", others == 1 ? "; also affected: " : ", ",
                    *at->unit->project ? at->unit->project : at->unit->name);
    }
    if (others > MOST_NAMED)
        gp_putf(&text, " and %zu more", others - MOST_NAMED);
    report(environment, leader->severity, leader->is_doubt, leader->device,
           GP_ADVICE_ON(AS_SAVED, message + strlen(message) + 1), &text);
}

static void report_faults(struct gp_environment *environment)
{
    const struct gp_package_fault **leaders =
        calloc(environment->fault_count, sizeof(struct gp_package_fault *));
    const struct gp_package_fault *faults = environment->faults;
    size_t count = 0;

    if (!leaders) {
        environment->out_of_memory = true;
        return;
    }
    qsort(environment->faults, environment->fault_count, sizeof *faults, by_cause);
    for (size_t i = 0; i < environment->fault_count; i++) {
        if (i == 0 || strcmp(faults[i].cause, faults[i - 1].cause) != 0)
            leaders[count++] = &faults[i];
    }
    qsort(leaders, count, sizeof(struct gp_package_fault *), by_leader);
    for (size_t i = 0; i < count; i++)
        report_cause(environment, leaders[i]);
    free(leaders);
}

/* NVIDIA's libraries are named only where nothing uses them. Returns how many work. */
static size_t put_working(struct gp_text *text, const struct gp_environment *environment)
{
    size_t count = 0;

    for (int wanted = 0; wanted <= 4 && (wanted <= 2 || count + environment->fault_count == 0);
         wanted++) {
        for (const struct gp_scan_unit *unit = environment->first; unit < environment->end;
             unit++) {
            if (rank(unit) == wanted && works(environment, unit) && count++ < MOST_WORKING_NAMED)
                gp_putf(text, "%s%s", count > 1 ? ", " : "",
                        unit->kind == GP_PACKAGE ? GP_PACKAGE_LABEL(unit) : "its code");
        }
    }
    if (count > MOST_WORKING_NAMED)
        gp_putf(text, " and %zu more", count - MOST_WORKING_NAMED);
    return count;
}

static void put_remarks(struct gp_text *text, const struct gp_environment *environment)
{
    for (size_t i = 0; i < environment->framework_count; i++) {
        const struct gp_scan_unit *unit = environment->frameworks[i];
        const char *call = unit->framework->must_call;

        if (gp_state(environment, unit)->is_cpu_build)
            gp_putf(text, "; %s is a CPU build", GP_PACKAGE_LABEL(unit));
        if (gp_state(environment, unit)->needs_a_call)
            gp_putf(text, "; %s finds CUDA's libraries only after %s", unit->project,
                    call ? call : "torch is imported");
    }
    for (const struct gp_scan_unit *unit = environment->first; unit < environment->end; unit++) {
        const struct gp_package_state *state = gp_state(environment, unit);

        if (!works(environment, unit))
            continue;
        if (state->overwritten)
            gp_putf(text, "; %s shares files with %s, so uninstalling either breaks the other",
                    unit->project, GP_LABEL_OF(state->overwritten));
        if (state->lost_count > 0)
            gp_putf(text, "; %s works only where it does not need its deleted %s", unit->project,
                    state->lost);
        if (state->lost_count > 1)
            gp_putf(text, " and %zu more", state->lost_count - 1);
    }
}

static void report_summary(struct gp_environment *environment)
{
    enum gpuprobe_severity severity = GP_OK;
    struct gp_text text = {0};

    gp_putf(&text, "%s: ", gp_environment_name(environment));
    if (put_working(&text, environment) > 0) {
        gp_put(&text, " can run here");
    } else if (environment->fault_count > 0) {
        free(text.data);
        return;
    } else {
        gp_putf(&text, "no %s code was found", gp_platform_of(environment));
        severity = environment->only_warns ? GP_OK : GP_WARNING;
    }
    put_remarks(&text, environment);
    report(environment, severity, false, NULL, GP_ADVICE(NONE), &text);
}

bool gp_has_failure_or_doubt(const struct gp_environment *environment)
{
    for (size_t i = 0; i < environment->fault_count; i++) {
        if (environment->faults[i].severity == GP_FAILED || environment->faults[i].is_doubt)
            return true;
    }
    return false;
}

void gp_report_environment(struct gp_environment *environment, bool has_summary)
{
    has_summary &= environment->machine->count > 0 && !gp_has_failure_or_doubt(environment);
    if (environment->fault_count > 0)
        report_faults(environment);
    if (has_summary)
        report_summary(environment);
    for (size_t i = 0; i < environment->fault_count; i++)
        free(environment->faults[i].texts);
    free(environment->faults);
}
