/* Whether a rate is what this board, at its power mode and with its neighbours, should give. */
#include <math.h>

#include "base/words.h"
#include "facts/boards.h"
#include "verdict/rule.h"

/* No power limit that a board is sold with holds its clock below this share of the rated one. */
#define LOWEST_CAPPED_CLOCK 0.3
/* A check leaves less than this behind, though a health test or a burn leaves more. */
#define BUSY_UTILIZATION 0.5
/* Below this share of its rated clock, a slow chip is a throttled one. */
#define LOWEST_CLOCK 0.8
/* In a smaller buffer, the start and the end of a launch cost a share of the rate. */
#define LEAST_TELLING_BYTES (INT64_C(512) << 20)
/* For the benchmarks that a check runs only if they are named. The host sets a pageable pace. */
#define OTHER_FLOOR 0.1
#define PAGEABLE_FLOOR 0.02

/*
 * The floors sit well below what healthy boards reach, ECC on GDDR included. Falling short is a
 * failure only where the peak is the same on every board of a chip.
 */
static const struct expectation {
    enum gp_bench_id id;
    enum gp_weight when_slow;
    double floor; /* share of peak */
    bool follows_memory_clock;
} expectations[] = {
    {GP_BENCH_MEMORY_READ, GP_WEIGHT_FAULT, 0.7, true},
    {GP_BENCH_MEMORY_COPY, GP_WEIGHT_FAULT, 0.6, true},
    {GP_BENCH_TRANSFER_H2D, GP_WEIGHT_WARNING, 0.5, false},
    {GP_BENCH_PEAK_FP32, GP_WEIGHT_FAULT, 0.7, false},
    {GP_BENCH_GEMM_FP32, GP_WEIGHT_WARNING, 0.3, false},
    {GP_BENCH_GEMM_BF16, GP_WEIGHT_WARNING, 0.2, false},
};

static const struct expectation *find_expectation(enum gp_bench_id id)
{
    for (size_t i = 0; i < GP_COUNT(expectations); i++)
        if (expectations[i].id == id)
            return &expectations[i];
    return NULL;
}

static struct expectation expectation_of(enum gp_bench_id id)
{
    const struct expectation *listed = find_expectation(id);
    const bool is_pageable =
        id == GP_BENCH_TRANSFER_H2D_PAGEABLE || id == GP_BENCH_TRANSFER_D2H_PAGEABLE;

    return listed ? *listed
                  : (struct expectation){id, GP_WEIGHT_WARNING,
                                         is_pageable ? PAGEABLE_FLOOR : OTHER_FLOOR, false};
}

bool gp_is_checked_by_default(enum gp_bench_id id)
{
    return find_expectation(id) != NULL;
}

double gp_speed_floor(enum gp_bench_id id)
{
    return expectation_of(id).floor;
}

/*
 * Closer floors for the chips that have been measured, where the tuned kernels reach 95% to 97% of
 * the pins, and 98% of the lanes at the clock they get. Returns zero for any other.
 */
static double floor_of_model(const gpuprobe_record *device, enum gp_bench_id id, double *share)
{
    const double rated = gp_number(device, GP_KEY_CLOCK_SM, 0);
    const double clock = gp_number(device, gp_bench_key(id, GP_RESULT_CLOCK), rated);

    if (gp_cc(device) != 90 ||
        !gp_same_word(gp_string(device, gp_bench_key(id, GP_RESULT_KERNEL), ""), "tuned"))
        return 0;
    if (id == GP_BENCH_PEAK_FP32) {
        *share *= fmax(rated / clock, 1);
        return 0.88;
    }
    /* All boards of the chip have the same SMs, but other memory. A low SM clock holds it back. */
    return id == GP_BENCH_MEMORY_READ && clock >= 0.9 * rated &&
                   gp_matches_any((const char *const[]){"*H100 80GB HBM3", "* H200", NULL},
                                  gp_string(device, GP_KEY_NAME, ""))
               ? 0.82
               : 0;
}

struct slowness {
    enum gp_weight weight;
    bool is_excused; /* the kernel or the size may be to blame */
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
static void blame_clock(const gpuprobe_record *device, double ratio, struct slowness *slowness)
{
    const uint64_t reasons = gp_choice_bits(device, GP_KEY_LOAD_THROTTLE_REASONS);
    const bool is_flagship = gp_is_flagship(gp_cc(device));
    const bool limit_is_lowered = gp_number(device, GP_KEY_POWER_LIMIT, INFINITY) <
                                  gp_number(device, GP_KEY_POWER_DEFAULT_LIMIT, 0);
    const bool is_capped = (reasons & GP_THROTTLE_POWER_CAP) && ratio >= LOWEST_CAPPED_CLOCK &&
                           (!is_flagship || limit_is_lowered);

    if (gp_is_jetson(gp_cc(device))) {
        slowness->weight = GP_WEIGHT_NOTE;
        slowness->advice = GP_ADVICE(CHOOSE_POWER_MODE);
    } else if (reasons & (GP_THROTTLE_BY_HARDWARE | GP_THROTTLE_SOFTWARE_THERMAL)) {
        if (!(reasons & GP_THROTTLE_BY_HARDWARE) && !is_flagship)
            slowness->weight = GP_WEIGHT_WARNING;
        slowness->advice = GP_ADVICE(CHECK_COOLING);
    } else if ((is_capped && !gp_bool(device, GP_KEY_INTEGRATED, false)) ||
               (reasons & GP_THROTTLE_APPLICATION_CLOCKS)) {
        slowness->weight = GP_WEIGHT_NOTE;
        slowness->advice = GP_ADVICE(NONE);
    } else if (!is_flagship) {
        /* A laptop on its battery looks the same. */
        slowness->weight = GP_WEIGHT_DOUBT;
    }
}

/* The portable kernels are tuned for no chip, and a note says that the kernel is the limit. */
static bool kernel_may_be_slow(const gpuprobe_record *device, enum gp_bench_id id)
{
    return gp_known(device, gp_bench_key(id, GP_RESULT_NOTE)) ||
           gp_starts_with_word(gp_string(device, gp_bench_key(id, GP_RESULT_KERNEL), ""),
                               "portable");
}

static struct slowness explain_slowness(const struct gp_case *c, struct expectation expected,
                                        double share)
{
    const gpuprobe_record *device = c->record;
    const bool by_memory = expected.follows_memory_clock &&
                           gp_number(device, GP_KEY_LOAD_CLOCK_MEMORY, INFINITY) <
                               LOWEST_CLOCK * gp_number(device, GP_KEY_CLOCK_MEMORY, 0);
    const double clock = gp_number(
        device, by_memory ? GP_KEY_LOAD_CLOCK_MEMORY : gp_bench_key(expected.id, GP_RESULT_CLOCK),
        0);
    const double ratio =
        clock / gp_number(device, by_memory ? GP_KEY_CLOCK_MEMORY : GP_KEY_CLOCK_SM, INFINITY);
    struct slowness slowness = {expected.when_slow, false, c->advice, ""};
    const char *others = sign_of_others(device);
    char hertz[GP_QUANTITY_SIZE];

    if (others) {
        slowness = (struct slowness){GP_WEIGHT_DOUBT, false, GP_ADVICE(CHECK_WHEN_FREE), ""};
        gp_format(slowness.cause, sizeof slowness.cause, "; %s", others);
        return slowness;
    }
    gp_quantity_format(hertz, clock, GP_UNIT_HERTZ);
    if (ratio > 0 && ratio < LOWEST_CLOCK) {
        gp_format(slowness.cause, sizeof slowness.cause, "; the %sclock was only %s",
                  by_memory ? "memory " : "", hertz);
        slowness.advice = GP_ADVICE(CHECK_CLOCKS);
    }
    if (ratio > 0 && share / ratio >= expected.floor)
        blame_clock(device, ratio, &slowness);
    if (slowness.weight == GP_WEIGHT_NOTE) {
        gp_format(slowness.cause, sizeof slowness.cause,
                  "%.0f%% of peak at the %s that its %s allows", 100 * share / ratio, hertz,
                  gp_is_jetson(gp_cc(device)) ? "power mode" : "power limit or clock setting");
    } else if (kernel_may_be_slow(device, expected.id)) {
        slowness.weight = GP_WEIGHT_WARNING;
        slowness.is_excused = true;
    }
    return slowness;
}

/* For a result that is right. Returns false if its speed says nothing of the device. */
static bool check_speed(struct gp_case *c, enum gp_bench_id id, const char *figure)
{
    const struct expectation expected = expectation_of(id);
    const double share = gp_number(c->record, gp_bench_key(id, GP_RESULT_OF_PEAK), 0);
    double at_its_clock = share;
    const double closer_floor = floor_of_model(c->record, id, &at_its_clock);
    const bool is_above_peak = gp_bool(c->record, gp_bench_key(id, GP_RESULT_ABOVE_PEAK), false);
    const bool is_cached =
        share > 0 && gp_starts_with_word(gp_string(c->record, gp_bench_key(id, GP_RESULT_NOTE), ""),
                                         GP_NOTE_CACHED);
    struct slowness slowness = {0};

    if (share > 0 && share < expected.floor)
        slowness = explain_slowness(c, expected, share);
    if (share == 0)
        gp_note(c, "correct, %s; no peak is known to judge that by", figure);
    else if (is_above_peak)
        gp_report_as(c, GP_WEIGHT_WARNING, GP_ADVICE(NONE),
                     "correct, but %s is %.0f%% of the physical limit, so its speed was not judged",
                     figure, 100 * share);
    else if (share >= expected.floor && is_cached)
        gp_note(c, "correct, %s; its speed was not judged, since %s", figure, GP_NOTE_CACHED);
    else if (share >= expected.floor && at_its_clock < closer_floor &&
             !gp_bool(c->record, GP_KEY_LOAD_SHARED, false))
        gp_report_as(c, GP_WEIGHT_WARNING, c->advice,
                     "correct but slow: %s is %.0f%% of peak at its clock, and this model reaches "
                     "over %.0f%%",
                     figure, 100 * at_its_clock, 100 * closer_floor);
    else if (share >= expected.floor)
        gp_note(c, "correct, %s, %.0f%% of peak", figure, 100 * share);
    else if (slowness.weight == GP_WEIGHT_NOTE)
        gp_report_as(c, slowness.weight, slowness.advice, "correct, %s, %s", figure,
                     slowness.cause);
    else
        gp_report_as(c, slowness.weight, slowness.advice,
                     "correct but slow: %s is %.0f%% of peak, and at least %.0f%% is expected%s",
                     figure, 100 * share, 100 * expected.floor, slowness.cause);
    return !slowness.is_excused && !is_above_peak && !is_cached;
}

/* Outside a check, the user may have chosen a size, a shape or a kernel that is bound to be slow.
 */
static bool has_a_floor(const struct gp_case *c, enum gp_bench_id id)
{
    const enum gp_key size = gp_bench_key(id, GP_RESULT_SIZE);

    if (c->question == GP_ASK_SPEED || gp_was_under_test(c->record))
        return true;
    return expectation_of(id).when_slow == GP_WEIGHT_FAULT && !kernel_may_be_slow(c->record, id) &&
           !gp_bool(c->record, gp_bench_key(id, GP_RESULT_ABOVE_PEAK), false) &&
           (size == GP_KEY_COUNT || gp_integer(c->record, size, 0) >= LEAST_TELLING_BYTES);
}

void gp_check_speeds(struct gp_case *c)
{
    bool has_judged_a_kernel = false, has_judged_a_tuned_one = false, has_excused_a_fault = false;

    gp_each_bench(id) {
        const enum gp_key key = gp_bench_figure(id);
        char figure[GP_QUANTITY_SIZE];

        if (gp_choice(c->record, gp_bench_key(id, GP_RESULT_STATUS)) != GP_OUTCOME_OK ||
            !gp_bool(c->record, gp_bench_key(id, GP_RESULT_VERIFIED), false))
            continue;
        c->subject = gp_benchmark_subject(c, id);
        gp_quantity_format(figure, gp_number(c->record, key, 0), gp_keys[key].unit);
        if (c->question == GP_ASK_KERNEL) {
            gp_note(c, "it ran, and its result is right");
        } else if (!has_a_floor(c, id)) {
            gp_note(c, "correct, %s", figure);
        } else if (!check_speed(c, id, figure)) {
            has_excused_a_fault |= expectation_of(id).when_slow == GP_WEIGHT_FAULT;
        } else if (!gp_same_word(gp_string(c->record, gp_bench_key(id, GP_RESULT_KERNEL), ""),
                                 "driver")) {
            has_judged_a_kernel = true;
            has_judged_a_tuned_one |= !kernel_may_be_slow(c->record, id);
        }
    }
    /* One portable kernel that reaches its floor does not outweigh another that misses it. */
    if (has_excused_a_fault && !has_judged_a_tuned_one)
        has_judged_a_kernel = false;
    c->subject = "kernel";
    if (c->question == GP_ASK_SPEED && !has_judged_a_kernel && gp_known(c->record, GP_KEY_INDEX) &&
        !gp_known(c->record, GP_KEY_HEALTH_FAILURE) && !gp_has_fault_or_doubt(c))
        gp_report_as(c, GP_WEIGHT_DOUBT, GP_ADVICE(NONE),
                     "no kernel ran in a way that the GPU's speed could be judged by");
}
