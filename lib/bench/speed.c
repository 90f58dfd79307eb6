/* Whether a rate is what this board, at its power mode and with its neighbours, should give. */
#include <math.h>

#include "base/text.h"
#include "base/words.h"
#include "bench/verdicts.h"
#include "facts/boards.h"
#include "model/choices.h"

/* No power limit that a board is sold with holds its clock below this share of the rated one. */
#define LOWEST_CAPPED_CLOCK 0.3
/* A check leaves less than this behind, though a health test or a burn leaves more. */
#define BUSY_UTILIZATION 0.5
/* Below this share of its rated clock, a slow chip is a throttled one. */
#define LOWEST_CLOCK 0.8

/*
 * The floors sit well below what healthy boards reach, ECC on GDDR included. Falling short is a
 * failure only where the peak is the same on every board of a chip.
 */
static const struct expectation {
    enum gp_bench_id id;
    enum gpuprobe_severity when_slow;
    double floor; /* share of peak */
    bool follows_memory_clock;
} expectations[] = {
    {GP_BENCH_MEMORY_READ, GPUPROBE_SEVERITY_FAILED, 0.7, true},
    {GP_BENCH_MEMORY_COPY, GPUPROBE_SEVERITY_FAILED, 0.6, true},
    {GP_BENCH_TRANSFER_H2D, GPUPROBE_SEVERITY_WARNING, 0.5, false},
    {GP_BENCH_PEAK_FP32, GPUPROBE_SEVERITY_FAILED, 0.7, false},
    {GP_BENCH_GEMM_FP32, GPUPROBE_SEVERITY_WARNING, 0.3, false},
    {GP_BENCH_GEMM_BF16, GPUPROBE_SEVERITY_WARNING, 0.2, false},
};

static struct expectation expectation_of(enum gp_bench_id id)
{
    for (size_t i = 0; i < GP_COUNT(expectations); i++)
        if (expectations[i].id == id)
            return expectations[i];
    return (struct expectation){.id = id};
}

double gp_speed_floor(enum gp_bench_id id)
{
    return expectation_of(id).floor;
}

bool gp_is_slow(const gpuprobe_record *device, enum gp_bench_id id)
{
    const double share = gp_number(device, gp_bench_key(id, GP_RESULT_OF_PEAK), 0);

    return share > 0 && share < gp_speed_floor(id);
}

struct slowness {
    enum gpuprobe_severity severity;
    enum gp_speed speed;
    struct gp_advice advice;
    char cause[160];
};

/* NULL if there is none. */
static const char *sign_of_others(const gpuprobe_record *device)
{
    if (gp_bool(device, GP_KEY_LOAD_SHARED, false))
        return "another process has been using the GPU";
    if (gp_integer(device, GP_KEY_OTHER_PROCESSES, 0) > 0)
        return "another process has the GPU open";
    if (gp_number(device, GP_KEY_UTILIZATION, 0) >= BUSY_UTILIZATION)
        return "the GPU was busy a moment before, perhaps with an earlier test";
    return NULL;
}

/* For a rate that is as it should be at a clock which is `ratio` of the rated one. */
static void blame_clock(const gpuprobe_record *device, double ratio, struct slowness *verdict)
{
    const uint64_t reasons = gp_choice_bits(device, GP_KEY_LOAD_THROTTLE_REASONS);
    const bool is_flagship = gp_is_flagship(gp_cc(device));
    const bool is_capped = (reasons & GP_THROTTLE_POWER_CAP) && ratio >= LOWEST_CAPPED_CLOCK &&
                           (!is_flagship || gp_power_limit_is_lowered(device));

    if (gp_bool(device, GP_KEY_INTEGRATED, false)) {
        verdict->severity = GPUPROBE_SEVERITY_OK;
        verdict->advice = GP_ADVICE(CHOOSE_POWER_MODE);
    } else if (reasons & (GP_THROTTLE_BY_HARDWARE | GP_THROTTLE_SOFTWARE_THERMAL)) {
        if (!(reasons & GP_THROTTLE_BY_HARDWARE) && !is_flagship)
            verdict->severity = GPUPROBE_SEVERITY_WARNING;
        verdict->advice = GP_ADVICE(CHECK_COOLING);
    } else if (is_capped || (reasons & GP_THROTTLE_APPLICATION_CLOCKS)) {
        verdict->severity = GPUPROBE_SEVERITY_OK;
        verdict->advice = GP_ADVICE(NONE);
    } else if (!is_flagship) {
        /* A laptop on its battery looks the same. */
        verdict->severity = GPUPROBE_SEVERITY_WARNING;
        verdict->speed = GP_SPEED_DOUBTFUL;
    }
}

static struct slowness explain_slowness(const gpuprobe_record *device, struct expectation expected,
                                        double share)
{
    const bool by_memory = expected.follows_memory_clock &&
                           gp_number(device, GP_KEY_LOAD_CLOCK_MEMORY, INFINITY) <
                               LOWEST_CLOCK * gp_number(device, GP_KEY_CLOCK_MEMORY, 0);
    const double clock = gp_number(
        device, by_memory ? GP_KEY_LOAD_CLOCK_MEMORY : gp_bench_key(expected.id, GP_RESULT_CLOCK),
        0);
    const double ratio =
        clock / gp_number(device, by_memory ? GP_KEY_CLOCK_MEMORY : GP_KEY_CLOCK_SM, INFINITY);
    struct slowness verdict = {expected.when_slow, GP_SPEED_JUDGED, GP_ADVICE(CHECK_ALONE), ""};
    const char *others = sign_of_others(device);
    char hertz[GP_QUANTITY_SIZE];

    if (others) {
        verdict = (struct slowness){GPUPROBE_SEVERITY_WARNING, GP_SPEED_DOUBTFUL,
                                    GP_ADVICE(CHECK_WHEN_FREE), ""};
        gp_format(verdict.cause, sizeof verdict.cause, "; %s", others);
        return verdict;
    }
    if (ratio > 0 && ratio < LOWEST_CLOCK) {
        gp_format(verdict.cause, sizeof verdict.cause, "; the %sclock was only %s",
                  by_memory ? "memory " : "", gp_quantity_format(hertz, clock, GP_UNIT_HERTZ));
        verdict.advice = GP_ADVICE(CHECK_CLOCKS);
    }
    if (ratio > 0 && share / ratio >= expected.floor)
        blame_clock(device, ratio, &verdict);
    if (verdict.severity == GPUPROBE_SEVERITY_OK) {
        gp_format(verdict.cause, sizeof verdict.cause,
                  "%.0f%% of peak at the %s that its %s allows", 100 * share / ratio,
                  gp_quantity_format(hertz, clock, GP_UNIT_HERTZ),
                  gp_bool(device, GP_KEY_INTEGRATED, false) ? "power mode"
                                                            : "power limit or clock setting");
    } else if (gp_known(device, gp_bench_key(expected.id, GP_RESULT_NOTE)) ||
               gp_starts_with_word(
                   gp_string(device, gp_bench_key(expected.id, GP_RESULT_KERNEL), ""),
                   "portable")) {
        /* The portable kernels are tuned for no chip, and a note says that the kernel is the limit.
         */
        verdict.severity = GPUPROBE_SEVERITY_WARNING;
        verdict.speed = GP_SPEED_EXCUSED;
    }
    return verdict;
}

enum gp_speed gp_judge_speed(gpuprobe_findings *findings, const gpuprobe_record *device,
                             struct gp_finding place, enum gp_bench_id id)
{
    const struct expectation expected = expectation_of(id);
    const double share = gp_number(device, gp_bench_key(id, GP_RESULT_OF_PEAK), 0);
    struct slowness verdict = {0};
    char figure[GP_QUANTITY_SIZE];

    gp_quantity_format(figure, gp_number(device, gp_bench_figure(id), 0),
                       gp_keys[gp_bench_figure(id)].unit);
    if (gp_is_slow(device, id))
        verdict = explain_slowness(device, expected, share);
    place.severity = verdict.severity;
    place.advice = verdict.advice;
    if (share == 0) {
        gp_findings_add(findings, place, "correct, %s; no peak is known to judge that by", figure);
    } else if (gp_bool(device, gp_bench_key(id, GP_RESULT_ABOVE_PEAK), false)) {
        place.severity = GPUPROBE_SEVERITY_WARNING;
        gp_findings_add(
            findings, place,
            "correct, but %s is %.0f%% of the physical limit, so its speed was not judged", figure,
            100 * share);
    } else if (share >= expected.floor) {
        gp_findings_add(findings, place, "correct, %s, %.0f%% of peak", figure, 100 * share);
    } else if (verdict.severity == GPUPROBE_SEVERITY_OK) {
        gp_findings_add(findings, place, "correct, %s, %s", figure, verdict.cause);
    } else {
        gp_findings_add(findings, place,
                        "correct but slow: %s is %.0f%% of peak, and at least %.0f%% is expected%s",
                        figure, 100 * share, 100 * expected.floor, verdict.cause);
    }
    return verdict.speed;
}
