/*
 * Three checks, none of which costs a second product in higher precision:
 *  - a few elements, against the host's long double, which owes nothing to the device;
 *  - every row of C * signs, against A * (B * signs) in fp64, to which every element contributes;
 *  - a checksum of every bit, against a run in which each element was computed somewhere else.
 */
#include "bench/families/gemm_verify.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

#define SIGN_SEED 107
#define CHECK_LAUNCH(which) \
    .kernel = (which), .grid = {GP_GEMM_CHECK_BLOCKS}, .block = {GP_GEMM_CHECK_THREADS}

/*
 * Rounding errors add like a random walk, but tensor cores truncate, which drifts with each
 * instruction's 32 bytes of K. The factor allows for the largest element and the unluckiest row.
 */
double gp_gemm_tolerance(const struct gp_run *run, uint32_t parts)
{
    const struct gp_gemm_type *type = gp_gemm_type_of(run);
    const struct gp_gemm_method *method = gp_gemm_method_of(run);
    const double k = gp_gemm_pieces(run->shape[GP_GEMM_K], parts);
    const int usual_bits = type->operand.bytes == sizeof(double) ? DBL_MANT_DIG : FLT_MANT_DIG;
    const int sum_bits = method->accumulator_bits ? (int)method->accumulator_bits : usual_bits;
    const double drift = method->tensor_cores ? k * type->operand.bytes / 32 : 0;
    const double in_sum = ldexp(sqrt(k) + drift, -sum_bits) + ldexp(sqrt(parts - 1), -usual_bits);
    const double in_result = ldexp(1, -(int)type->result.fraction_bits - 1);
    const double in_reference = ldexp(sqrt(run->shape[GP_GEMM_N]) + 4, -DBL_MANT_DIG);

    /* Integers are exact on both sides: no sum that fits in memory comes near 2^53. */
    return type->operand.exponent_bits == 0 ? 0 : 6 * (in_sum + in_result + in_reference);
}

/* The operands have a variance of a third. */
static double allowed_error(const struct gp_run *run, const struct gp_gemm_reference *reference,
                            uint32_t elements)
{
    return reference->tolerance * sqrt((double)run->shape[GP_GEMM_K] * elements) / 3;
}

/* Half way round, into another block, and off by an odd number, into another lane. */
static uint32_t shift_of(uint32_t extent)
{
    return extent > 1 ? 1 + (extent / 2 + 36) % (extent - 1) : 0;
}

static void fill(struct gp_run *run, const struct gp_gemm_reference *reference,
                 struct gp_gemm_operand operand, uint32_t seed)
{
    gp_run_launch(run, &(struct gp_launch){CHECK_LAUNCH(reference->fill),
                                           .arguments = {GP_BUFFER(operand.buffer),
                                                         GP_STRUCT(operand.matrix), GP_U32(seed)}});
}

static void project(struct gp_run *run, const struct gp_gemm_reference *reference,
                    struct gp_buffer sums, const struct gp_gemm_operand *operand, bool transposed,
                    struct gp_buffer weights)
{
    /* A check that does nothing must not leave an earlier answer standing. */
    gp_run_set(run, sums, GP_POISON);
    gp_run_launch(run,
                  &(struct gp_launch){CHECK_LAUNCH(reference->project),
                                      .arguments = {GP_BUFFER(sums), GP_BUFFER(operand->buffer),
                                                    GP_STRUCT(operand->matrix), GP_U32(transposed),
                                                    GP_BUFFER(weights)}});
}

static uint64_t checksum(struct gp_run *run, const struct gp_gemm_reference *reference,
                         struct gp_gemm_operand c)
{
    uint64_t partial[GP_GEMM_CHECK_BLOCKS] = {0};
    uint64_t sum = 0;

    gp_run_set(run, reference->partial_checksums, GP_POISON);
    gp_run_launch(run,
                  &(struct gp_launch){CHECK_LAUNCH(reference->checksum),
                                      .arguments = {GP_BUFFER(reference->partial_checksums),
                                                    GP_BUFFER(c.buffer), GP_STRUCT(c.matrix)}});
    gp_run_download(run, partial, reference->partial_checksums, 0, sizeof(partial));
    for (unsigned i = 0; i < GP_GEMM_CHECK_BLOCKS; i++) {
        if (partial[i] == UINT64_MAX)
            gp_run_fail(run, GP_OUTCOME_WRONG, "the kernel that checks the product wrote nothing");
        sum += partial[i];
    }
    return sum;
}

static void fill_rotated(struct gp_run *run, const struct gp_gemm_reference *reference,
                         struct gp_gemm_operand operand, uint32_t seed, uint32_t shift)
{
    if (gp_gemm_type_of(run)->k_contiguous)
        operand.matrix.row_shift = shift;
    else
        operand.matrix.column_shift = shift;
    fill(run, reference, operand, seed);
}

static void fill_operands(struct gp_run *run, const struct gp_gemm_reference *reference,
                          const struct gp_gemm_product *product)
{
    fill_rotated(run, reference, product->a, GP_GEMM_SEED_A, product->c.matrix.row_shift);
    fill_rotated(run, reference, product->b, GP_GEMM_SEED_B, product->c.matrix.column_shift);
}

/* Multiplies with A and B rotated, which moves the elements of C as far as `order` allows. */
static uint64_t moved_checksum(struct gp_run *run, const struct gp_gemm_reference *reference,
                               struct gp_gemm_product product, enum gp_gemm_order order)
{
    struct gp_gemm_matrix *c = &product.c.matrix;

    c->row_shift = order == GP_GEMM_ORDER_UNKNOWN ? 0 : shift_of(c->rows);
    c->column_shift = order == GP_GEMM_ORDER_FIXED ? shift_of(c->columns) : 0;
    fill_operands(run, reference, &product);
    run->benchmark->enqueue(run);
    return checksum(run, reference, product.c);
}

void gp_gemm_learn_bits(struct gp_run *run, const struct gp_gemm_product *product,
                        const struct gp_gemm_plan *plan, struct gp_gemm_reference *reference)
{
    /* Where nothing may move, the test of places is made with 1 and -1, which suit any order. */
    if (plan->order == GP_GEMM_ORDER_UNKNOWN) {
        struct gp_gemm_product exact = *product;

        exact.a.matrix.format.fraction_bits = exact.b.matrix.format.fraction_bits = 0;
        reference->place_matters = moved_checksum(run, reference, exact, GP_GEMM_ORDER_FIXED) !=
                                   moved_checksum(run, reference, exact, GP_GEMM_ORDER_UNKNOWN);
    }
    reference->tolerance = gp_gemm_tolerance(run, plan->tiling.parts);
    reference->expected_checksum = moved_checksum(run, reference, *product, plan->order);
    fill_operands(run, reference, product);
}

/* The samples lie along the diagonal, from the first element to the last. */
static uint32_t sample_index(unsigned sample, uint32_t extent)
{
    return (uint32_t)((uint64_t)(extent - 1) * sample / (GP_GEMM_SAMPLES - 1));
}

static double operand_value(const struct gp_run *run, const struct gp_gemm_matrix *matrix,
                            uint32_t seed, uint64_t outer, uint64_t k)
{
    const uint64_t index = gp_gemm_type_of(run)->k_contiguous ? outer * matrix->columns + k
                                                              : k * matrix->columns + outer;

    return gp_gemm_decode(matrix->format, gp_gemm_random(matrix->format, seed, index));
}

static long double host_sample(const struct gp_run *run, const struct gp_gemm_product *product,
                               unsigned sample)
{
    const uint32_t row = sample_index(sample, product->c.matrix.rows);
    const uint32_t column = sample_index(sample, product->c.matrix.columns);
    long double sum = 0;

    for (uint32_t k = 0; k < run->shape[GP_GEMM_K]; k++)
        sum += (long double)operand_value(run, &product->a.matrix, GP_GEMM_SEED_A, row, k) *
               operand_value(run, &product->b.matrix, GP_GEMM_SEED_B, column, k);
    return sum;
}

uint64_t gp_gemm_reference_bytes(const uint32_t shape[3])
{
    return ((uint64_t)shape[GP_GEMM_M] + shape[GP_GEMM_N] + shape[GP_GEMM_K]) * sizeof(double) +
           GP_GEMM_CHECK_BLOCKS * sizeof(uint64_t);
}

void gp_gemm_set_up(struct gp_run *run, const struct gp_gemm_product *product,
                    struct gp_gemm_reference *reference)
{
    const uint64_t m = product->c.matrix.rows, n = product->c.matrix.columns;
    const bool k_contiguous = gp_gemm_type_of(run)->k_contiguous;
    const struct gp_buffer b_sums =
        gp_run_allocate(run, (uint64_t)run->shape[GP_GEMM_K] * sizeof(double));
    double *signs = gp_run_host(run, n * sizeof(double), GP_HOST_PAGEABLE);

    reference->fill = gp_run_kernel_from(run, "gemm_check", "gemm_fill");
    reference->project = gp_run_kernel_from(run, "gemm_check", "gemm_project");
    reference->checksum = gp_run_kernel_from(run, "gemm_check", "gemm_checksum");
    reference->signs = gp_run_allocate(run, n * sizeof(double));
    reference->row_sums = gp_run_allocate(run, m * sizeof(double));
    reference->partial_checksums = gp_run_allocate(run, GP_GEMM_CHECK_BLOCKS * sizeof(uint64_t));
    reference->expected_sums = gp_run_host(run, m * sizeof(double), GP_HOST_PAGEABLE);
    reference->found_sums = gp_run_host(run, m * sizeof(double), GP_HOST_PAGEABLE);
    if (!gp_run_ok(run))
        return;

    fill_operands(run, reference, product);
    for (unsigned i = 0; i < GP_GEMM_SAMPLES; i++)
        reference->samples[i] = host_sample(run, product, i);

    for (uint64_t i = 0; i < n; i++)
        signs[i] = gp_random_bits(SIGN_SEED, i) & 1 ? 1 : -1;
    gp_run_upload(run, reference->signs, 0, signs, (size_t)reference->signs.size);
    project(run, reference, b_sums, &product->b, k_contiguous, reference->signs);
    project(run, reference, reference->row_sums, &product->a, !k_contiguous, b_sums);
    gp_run_download(run, reference->expected_sums, reference->row_sums, 0,
                    (size_t)reference->row_sums.size);
}

/* The comparisons are written so that a NaN fails them. */
static void verify_samples(struct gp_run *run, const struct gp_gemm_product *product,
                           const struct gp_gemm_reference *reference)
{
    const struct gp_gemm_matrix *c = &product->c.matrix;

    for (unsigned i = 0; i < GP_GEMM_SAMPLES; i++) {
        const uint32_t row = sample_index(i, c->rows), column = sample_index(i, c->columns);
        const uint64_t index = (uint64_t)row * c->stored_columns + column;
        uint64_t encoding = 0;

        gp_run_download(run, &encoding, product->c.buffer, index * c->format.bytes,
                        c->format.bytes);

        const double found = gp_gemm_decode(c->format, encoding);

        if (!(fabsl(found - reference->samples[i]) <= allowed_error(run, reference, 1)))
            gp_run_fail(run, GP_OUTCOME_WRONG,
                        "row %" PRIu32 ", column %" PRIu32 " of the product is wrong", row, column);
    }
}

static void verify_rows(struct gp_run *run, const struct gp_gemm_product *product,
                        const struct gp_gemm_reference *reference)
{
    const double allowed = allowed_error(run, reference, product->c.matrix.columns);

    project(run, reference, reference->row_sums, &product->c, false, reference->signs);
    gp_run_download(run, reference->found_sums, reference->row_sums, 0,
                    (size_t)reference->row_sums.size);
    for (uint32_t row = 0; row < product->c.matrix.rows && gp_run_ok(run); row++) {
        if (!(fabs(reference->found_sums[row] - reference->expected_sums[row]) <= allowed))
            gp_run_fail(run, GP_OUTCOME_WRONG,
                        "row %" PRIu32 " of the product differs from the fp64 reference", row);
    }
}

void gp_gemm_verify(struct gp_run *run, const struct gp_gemm_product *product,
                    const struct gp_gemm_reference *reference)
{
    verify_samples(run, product, reference);
    verify_rows(run, product, reference);
    if (reference->place_matters ||
        checksum(run, reference, product->c) != reference->expected_checksum)
        gp_run_fail(run, GP_OUTCOME_WRONG, "two runs of the same product gave different bits");
}
