/* The gemm benchmarks: their types, their default sizes and their matrices. */
#include "bench/families/gemm_methods.h"
#include "bench/families/gemm_verify.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* A default product is the largest that would take this long at the chip's peak, in seconds. */
#define DEFAULT_TIME 3e-3
#define QUICK_TIME 0.5e-3
#define LARGEST_DEFAULT_SIDE 8192
/* Smaller products leave most of a GPU idle, so only a lack of memory or time goes below this. */
#define SMALLEST_USUAL_SIDE 1024
#define SMALLEST_SIDE 64
/* Beyond this, a result of all zeros might pass. */
#define LOOSEST_TOLERANCE 0.5

struct state {
    struct gp_gemm_product product;
    struct gp_gemm_plan plan;
    struct gp_gemm_reference reference;
};

/* In floating point, because a shape that a caller asks for can overflow 64 bits. */
static double matrix_bytes(const struct gp_run *run, const uint32_t extents[3])
{
    const struct gp_gemm_type *type = gp_gemm_type_of(run);
    const double m = extents[GP_GEMM_M], n = extents[GP_GEMM_N], k = extents[GP_GEMM_K];

    return (m + n) * k * type->operand.bytes + m * n * type->result.bytes;
}

/* A few rows get few more, since all that is stored may be read. */
static uint32_t spare_rows(const struct gp_run *run, int axis)
{
    const uint32_t wanted = gp_gemm_method_of(run)->spare_rows, most = run->shape[axis] / 4;

    return wanted < most ? wanted : most;
}

static double bytes_needed(const struct gp_run *run, const uint32_t stored[3])
{
    const double spare = (double)(spare_rows(run, GP_GEMM_M) + spare_rows(run, GP_GEMM_N)) *
                         stored[GP_GEMM_K] * gp_gemm_type_of(run)->operand.bytes;

    return matrix_bytes(run, stored) + spare + (double)gp_gemm_reference_bytes(run->shape);
}

double gp_gemm_bytes_left(const struct gp_run *run, const uint32_t stored[3])
{
    return (double)run->memory_limit - (double)run->allocated - bytes_needed(run, stored);
}

enum gp_arithmetic gp_gemm_unit(const struct gp_run *run)
{
    const enum gp_arithmetic unit = gp_gemm_type_of(run)->unit;

    return unit == GP_ARITHMETIC_FP64 && gp_gemm_method_of(run)->tensor_cores
               ? GP_ARITHMETIC_FP64_TENSOR
               : unit;
}

static double square_work(uint32_t side)
{
    return 2.0 * side * side * side;
}

static void set_square(struct gp_run *run, uint32_t side)
{
    run->size = side;
    run->shape[GP_GEMM_M] = run->shape[GP_GEMM_N] = run->shape[GP_GEMM_K] = side;
}

static void set_default_shape(struct gp_run *run)
{
    const double peak =
        gp_arithmetic_likely_per_clock(run->specs, gp_gemm_unit(run)) * run->specs->clock;
    const double affordable = peak * (run->request.quick ? QUICK_TIME : DEFAULT_TIME);
    uint32_t side = LARGEST_DEFAULT_SIDE;

    while (side > SMALLEST_USUAL_SIDE && square_work(side) > affordable)
        side /= 2;

    const double most_work = square_work(side) * run->scale;

    set_square(run, side);
    while (side > SMALLEST_SIDE &&
           (square_work(side) > most_work || gp_gemm_bytes_left(run, run->shape) < 0))
        set_square(run, side /= 2);
}

static void set_shape(struct gp_run *run)
{
    const struct gp_request *request = &run->request;

    if (request->shape[GP_GEMM_M])
        memcpy(run->shape, request->shape, sizeof(run->shape));
    else if (request->size > UINT32_MAX)
        gp_run_fail(run, GP_OUTCOME_NO_MEMORY,
                    "a product of side %" PRIu64
                    " fits no device; for gemm, a size is not in bytes",
                    request->size);
    else if (request->size)
        set_square(run, (uint32_t)request->size);
    else
        set_default_shape(run);
}

static struct gp_gemm_operand allocate(struct gp_run *run, struct gp_gemm_format format, int down,
                                       int across)
{
    const uint32_t *stored = ((const struct state *)run->state)->product.stored;
    const uint32_t rows = stored[down] + (across == GP_GEMM_K ? spare_rows(run, down) : 0);
    const uint64_t size = (uint64_t)rows * stored[across] * format.bytes;
    const bool is_result = down != GP_GEMM_K && across != GP_GEMM_K;

    return (struct gp_gemm_operand){
        .buffer = is_result ? gp_run_output(run, size) : gp_run_allocate(run, size),
        .matrix = {.format = format,
                   .rows = run->shape[down],
                   .columns = run->shape[across],
                   .stored_rows = rows,
                   .stored_columns = stored[across]},
    };
}

static struct gp_gemm_operand allocate_operand(struct gp_run *run, int outer)
{
    const struct gp_gemm_type *type = gp_gemm_type_of(run);

    return type->k_contiguous ? allocate(run, type->operand, outer, GP_GEMM_K)
                              : allocate(run, type->operand, GP_GEMM_K, outer);
}

static bool fits(struct gp_run *run, double bytes_left)
{
    const uint32_t *shape = run->shape;

    return bytes_left >= 0 ||
           gp_run_fail(run, GP_OUTCOME_NO_MEMORY,
                       "a product of %" PRIu32 " x %" PRIu32 " x %" PRIu32
                       " needs %.0f MiB, and %" PRIu64 " MiB may be used",
                       shape[GP_GEMM_M], shape[GP_GEMM_N], shape[GP_GEMM_K],
                       ceil(((double)run->memory_limit - bytes_left) / (1 << 20)),
                       run->memory_limit >> 20);
}

static bool gather_offers(struct gp_run *run, struct gp_gemm_offers *offers)
{
    const struct gp_gemm_type *type = gp_gemm_type_of(run);
    const int along_a = type->k_contiguous ? GP_GEMM_K : GP_GEMM_M;

    *offers = (struct gp_gemm_offers){.fewest_parts = 1, .nearest_miss = -INFINITY};
    memcpy(offers->stored, run->shape, sizeof offers->stored);
    offers->stored[along_a] = gp_gemm_pitch(type->operand, run->shape[along_a]);
    offers->stored[GP_GEMM_N] = gp_gemm_pitch(type->result, run->shape[GP_GEMM_N]);
    /* The shape itself comes first, since the padding of an absurd one may overflow. */
    if (!fits(run, gp_gemm_bytes_left(run, run->shape)) ||
        !fits(run, gp_gemm_bytes_left(run, offers->stored)))
        return false;
    while (gp_gemm_tolerance(run, offers->fewest_parts) > LOOSEST_TOLERANCE)
        offers->fewest_parts *= 2;
    gp_gemm_method_of(run)->offer(run, offers);
    if (offers->count == 0 && isfinite(offers->nearest_miss))
        return fits(run, offers->nearest_miss);
    if (offers->count == 0)
        gp_run_fail(run, GP_OUTCOME_UNSUPPORTED,
                    "with K = %" PRIu32 " the %s kernel's sums are too coarse to verify",
                    run->shape[GP_GEMM_K], run->variant->name);
    return gp_run_ok(run);
}

static void prepare(struct gp_run *run)
{
    struct state *state = run->state;
    struct gp_gemm_product *product = &state->product;
    struct gp_gemm_offers offers;

    if (gp_arithmetic_require(run, gp_gemm_unit(run)))
        set_shape(run);
    if (!gp_run_ok(run))
        return;
    /* Set before the first launch, since it tells the engine how long one may take. */
    run->work = 2.0 * run->shape[GP_GEMM_M] * run->shape[GP_GEMM_N] * run->shape[GP_GEMM_K];
    run->bytes = matrix_bytes(run, run->shape);
    run->may_replay = true;
    if (!gather_offers(run, &offers))
        return;

    const uint64_t scratch_bytes = gp_gemm_settle(run, &offers, product);

    product->a = allocate_operand(run, GP_GEMM_M);
    product->b = allocate_operand(run, GP_GEMM_N);
    product->c = allocate(run, gp_gemm_type_of(run)->result, GP_GEMM_M, GP_GEMM_N);
    if (scratch_bytes > 0)
        product->scratch = gp_run_output(run, scratch_bytes);
    gp_gemm_set_up(run, product, &state->reference);
    gp_gemm_choose(run, &offers, product, &state->plan);
    gp_gemm_learn_bits(run, product, &state->plan, &state->reference);
    run->threads_per_block = state->plan.threads;
    run->peak_per_clock = gp_arithmetic_peak_per_clock(run->specs, gp_gemm_unit(run));
}

static void enqueue(struct gp_run *run)
{
    const struct state *state = run->state;

    gp_gemm_method_of(run)->enqueue(run, &state->product, &state->plan);
}

static void verify(struct gp_run *run)
{
    const struct state *state = run->state;

    gp_gemm_verify(run, &state->product, &state->reference);
}

#define BENCHMARK(ID, type, its_measure, RESULT, k_contiguous) \
    { \
        .id = GP_BENCH_GEMM_##ID, .measure = GP_MEASURE_##its_measure, \
        .variants = gp_gemm_##type##_variants, \
        .detail = &(const struct gp_gemm_type){#type,        GP_PRODUCT_##ID,  GP_ARITHMETIC_##ID, \
                                               GP_GEMM_##ID, GP_GEMM_##RESULT, k_contiguous}, \
        .state_size = sizeof(struct state), .sweep_first = 256, .sweep_last = 8192, \
        .prepare = prepare, .enqueue = enqueue, .verify = verify, \
    }

const struct gp_benchmark gp_gemm_benchmarks[] = {
    BENCHMARK(FP64, fp64, FLOPS, FP64, false),
    BENCHMARK(FP32, fp32, FLOPS, FP32, false),
    BENCHMARK(TF32, tf32, FLOPS, FP32, true),
    BENCHMARK(FP16, fp16, FLOPS, FP16, true),
    BENCHMARK(BF16, bf16, FLOPS, BF16, true),
    BENCHMARK(FP8, fp8, FLOPS, BF16, true),
    BENCHMARK(INT8, int8, INTEGER_OPERATIONS, INT32, true),
    {0},
};
