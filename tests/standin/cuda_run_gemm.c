/*
 * Products and their checks, on the CPU. STANDIN_GEMM_FAULT makes every product wrong in the same
 * way, which no comparison of one run with the next could notice:
 *  - stuck: the lowest bit of one place in C is flipped;
 *  - short: the first term of each sum is left out;
 *  - coarse: results keep under a quarter of their fraction;
 *  - row: one row of A is misread;
 *  - blank: the operands are never filled;
 *  - unsummed, unchecked: the kernel for the rows' sums, or for the checksum, does nothing.
 */
#include "cuda_run_gemm.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Columns summed together, which the compiler vectorises. */
#define STRIP 16

static void *zeros(size_t size)
{
    return memset(standin_resize(NULL, size), 0, size);
}

static bool fault_is(const char *name)
{
    const char *fault = getenv("STANDIN_GEMM_FAULT");

    return fault && strcmp(fault, name) == 0;
}

static int stored_fraction_bits(struct gp_gemm_format format)
{
    return (int)(8 * format.bytes - 1 - format.exponent_bits);
}

static int exponent_bias(struct gp_gemm_format format)
{
    return (1 << (format.exponent_bits - 1)) - 1;
}

static uint64_t bits_at(struct gp_gemm_format format, const uint8_t *data, uint64_t index)
{
    uint64_t encoding = 0;

    memcpy(&encoding, data + index * format.bytes, format.bytes);
    return encoding;
}

static double load(struct gp_gemm_format format, const uint8_t *data, uint64_t index)
{
    return gp_gemm_decode(format, bits_at(format, data, index));
}

/* Rounds to nearest by arithmetic, so that it is a check on gp_gemm_decode and not its mirror. */
static uint64_t encode(struct gp_gemm_format format, double value)
{
    if (format.exponent_bits == 0)
        return (uint64_t)(int64_t)value;

    const int fraction_bits = stored_fraction_bits(format), lowest = 1 - exponent_bias(format);
    const int exponent = fabs(value) < ldexp(1, lowest) ? lowest : ilogb(value);
    const uint64_t significand = (uint64_t)llrint(ldexp(fabs(value), fraction_bits - exponent));

    return (significand + ((uint64_t)(exponent - lowest) << fraction_bits)) |
           (uint64_t)(value < 0) << (8 * format.bytes - 1);
}

/* The bits of a finished element that are kept. */
static uint64_t result_mask(struct gp_gemm_format format)
{
    return ~(uint64_t)0 << (fault_is("coarse") ? stored_fraction_bits(format) * 3 / 4 + 1 : 0);
}

static void store(struct gp_gemm_format format, uint8_t *data, uint64_t index, uint64_t encoding)
{
    memcpy(data + index * format.bytes, &encoding, format.bytes);
}

static size_t span(struct standin_matrix matrix, uint64_t rows, uint64_t columns)
{
    return (size_t)((rows - 1) * matrix.down + (columns - 1) * matrix.across + 1);
}

/* An operand as doubles, in [k][outer] order, and then a strip of zeros. */
static double *unpack(const struct standin_product *product, struct standin_matrix matrix,
                      const uint8_t *data, uint64_t outer)
{
    double *values = zeros((size_t)(outer * product->depth + STRIP) * sizeof(*values));

    for (size_t k = 0; k < product->depth; k++) {
        for (size_t i = 0; i < outer; i++)
            values[k * outer + i] =
                load(product->operand, data, i * matrix.down + k * matrix.across);
    }
    return values;
}

/* Leaves encodings in [m][n] order. */
static void multiply_part(const struct standin_product *product, const double *a, const double *b,
                          size_t part, uint64_t *results)
{
    const uint64_t m = product->m, n = product->n, start = part * product->part_depth;
    const uint64_t first = start + (part == 0 && fault_is("short"));
    const uint64_t end = part + 1 < product->parts ? start + product->part_depth : product->depth;
    const uint64_t misread_row = fault_is("row") ? 1 : UINT64_MAX;
    const uint64_t mask = product->parts == 1 ? result_mask(product->result) : UINT64_MAX;

    for (uint64_t column = 0; column < n; column += STRIP) {
        for (uint64_t row = 0; row < m; row++) {
            const double *factors = a + row + (row == misread_row);
            double sums[STRIP] = {0};

            for (uint64_t k = first; k < end; k++) {
                for (uint64_t i = 0; i < STRIP; i++)
                    sums[i] += factors[k * m] * b[k * n + column + i];
            }
            for (uint64_t i = 0; i < STRIP && column + i < n; i++)
                results[row * n + column + i] = encode(product->result, sums[i]) & mask;
        }
    }
}

/* The timed runs repeat one product, so its operands and results are kept. Launches hold a lock. */
static struct {
    struct standin_product product;
    uint8_t *a, *b;
    uint64_t *results;
} last;

__attribute__((destructor)) static void forget_product(void)
{
    free(last.a);
    free(last.b);
    free(last.results);
}

static void recall_or_multiply(const struct standin_product *product)
{
    const size_t a_size = span(product->a, product->m, product->depth) * product->operand.bytes;
    const size_t b_size = span(product->b, product->n, product->depth) * product->operand.bytes;
    const uint8_t *a = standin_memory(product->a.address, a_size);
    const uint8_t *b = standin_memory(product->b.address, b_size);

    assert(a_size > 0 && b_size > 0);
    if (memcmp(&last.product, product, sizeof *product) == 0 && memcmp(last.a, a, a_size) == 0 &&
        memcmp(last.b, b, b_size) == 0)
        return;
    forget_product();
    last.product = *product;
    last.a = zeros(a_size);
    last.b = zeros(b_size);
    last.results = zeros((size_t)(product->parts * product->m * product->n) * sizeof *last.results);

    double *a_values = unpack(product, product->a, memcpy(last.a, a, a_size), product->m);
    double *b_values = unpack(product, product->b, memcpy(last.b, b, b_size), product->n);

    for (size_t part = 0; part < product->parts; part++)
        multiply_part(product, a_values, b_values, part,
                      last.results + part * product->m * product->n);
    free(a_values);
    free(b_values);
}

void standin_multiply(const struct standin_product *product)
{
    const struct standin_matrix c = product->c;
    const uint64_t count =
        (product->parts - 1) * product->part_stride + span(c, product->m, product->n);
    uint8_t *data = standin_memory(c.address, count * product->result.bytes);

    standin_require((product->parts - 1) * product->part_depth < product->depth,
                    "a part of K is empty");
    recall_or_multiply(product);
    for (size_t part = 0, i = 0; part < product->parts; part++) {
        for (size_t row = 0; row < product->m; row++) {
            for (size_t column = 0; column < product->n; column++)
                store(product->result, data,
                      part * product->part_stride + row * c.down + column * c.across,
                      last.results[i++]);
        }
    }
    data[0] ^= product->parts == 1 && fault_is("stuck");
    standin_keep_busy(standin_setting("STANDIN_SLOW_GEMM", 0));
}

void standin_add_parts(struct gp_gemm_format result, uint64_t c, struct gp_gemm_format sum,
                       uint64_t sums, uint64_t parts, uint64_t stride, uint64_t count)
{
    const uint8_t *from = standin_memory(sums, ((parts - 1) * stride + count) * sum.bytes);
    const uint64_t mask = result_mask(result);
    uint8_t *to = standin_memory(c, count * result.bytes);

    for (size_t i = 0; i < count; i++) {
        double total = 0;

        for (size_t part = 0; part < parts; part++)
            total += load(sum, from, part * stride + i);
        /* The padding was never written. */
        store(result, to, i, fabs(total) < 0x1p31 ? encode(result, total) & mask : 0);
    }
    to[0] ^= fault_is("stuck");
}

int standin_queue_product(const struct standin_product *product, void *stream)
{
    STANDIN_LOCK();
    if (standin_find(STANDIN_STREAM, stream)->owner)
        return standin_leave(900);
    standin_multiply(product);
    standin_advance(stream);
    return standin_leave(0);
}

static uint8_t *matrix_data(const struct standin_launch *launch, int index,
                            struct gp_gemm_matrix matrix)
{
    return STANDIN_BUFFER(
        launch, index, (uint64_t)matrix.stored_rows * matrix.stored_columns * matrix.format.bytes);
}

static void fill(const struct standin_launch *launch)
{
    const struct gp_gemm_matrix matrix = STANDIN_ARGUMENT(launch, 1, struct gp_gemm_matrix);
    const uint32_t seed = STANDIN_ARGUMENT(launch, 2, uint32_t);
    const uint32_t rows = fault_is("blank") ? 0 : matrix.rows;
    uint8_t *data = matrix_data(launch, 0, matrix);

    for (uint32_t y = 0; y < matrix.stored_rows; y++) {
        for (uint32_t x = 0; x < matrix.stored_columns; x++, data += matrix.format.bytes) {
            const uint64_t row = (y + matrix.row_shift) % matrix.rows;
            const uint64_t column = (x + matrix.column_shift) % matrix.columns;
            uint64_t encoding = 0;

            if (y < rows && x < matrix.columns)
                encoding = gp_gemm_random(matrix.format, seed, row * matrix.columns + column);
            memcpy(data, &encoding, matrix.format.bytes);
        }
    }
}

static void project(const struct standin_launch *launch)
{
    const struct gp_gemm_matrix matrix = STANDIN_ARGUMENT(launch, 2, struct gp_gemm_matrix);
    const bool transposed = STANDIN_ARGUMENT(launch, 3, uint32_t);
    const size_t count = transposed ? matrix.columns : matrix.rows;
    const size_t terms = transposed ? matrix.rows : matrix.columns;
    double *sums = STANDIN_BUFFER(launch, 0, count * sizeof(double));
    const uint8_t *data = matrix_data(launch, 1, matrix);
    const double *weights = STANDIN_BUFFER(launch, 4, terms * sizeof(double));

    if (fault_is("unsummed"))
        return;
    memset(sums, 0, count * sizeof(double));
    for (size_t row = 0; row < matrix.rows; row++) {
        for (size_t column = 0; column < matrix.columns; column++)
            sums[transposed ? column : row] +=
                load(matrix.format, data, row * matrix.stored_columns + column) *
                weights[transposed ? row : column];
    }
}

static void checksum(const struct standin_launch *launch)
{
    const struct gp_gemm_matrix matrix = STANDIN_ARGUMENT(launch, 2, struct gp_gemm_matrix);
    uint64_t *sums = STANDIN_BUFFER(launch, 0, launch->grid[0] * sizeof(uint64_t));
    const uint8_t *data = matrix_data(launch, 1, matrix);

    if (fault_is("unchecked"))
        return;
    memset(sums, 0, launch->grid[0] * sizeof(uint64_t));
    for (size_t y = 0; y < matrix.rows; y++) {
        const size_t row = (y + matrix.row_shift) % matrix.rows;

        for (size_t x = 0; x < matrix.columns; x++)
            sums[y % launch->grid[0]] += gp_gemm_checksum_term(
                bits_at(matrix.format, data, y * matrix.stored_columns + x),
                row * matrix.columns + (x + matrix.column_shift) % matrix.columns);
    }
}

const struct standin_kernel standin_gemm_kernels[] = {
    {"gemm_fill", fill, NULL},
    {"gemm_project", project, NULL},
    {"gemm_checksum", checksum, NULL},
    {0},
};
