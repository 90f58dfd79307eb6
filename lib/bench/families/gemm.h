/*
 * Matrix products, C = A * B. A variant's detail is a method, which offers tilings of a shape and
 * runs the one that is chosen.
 */
#ifndef GP_BENCH_FAMILIES_GEMM_H
#define GP_BENCH_FAMILIES_GEMM_H

#include "bench/families/arithmetic.h"
#include "kernels/shared/gemm_data.h"
#include "kernels/shared/gemm_mma.h"
#include "kernels/shared/gemm_simt.h"
#include "kernels/shared/gemm_tiles.h"

/* Indices of a shape or a tile. */
enum {
    GP_GEMM_M,
    GP_GEMM_N,
    GP_GEMM_K,
};

/* The detail of a gemm benchmark. C is always stored as [m][n]. */
struct gp_gemm_type {
    const char *name; /* as in the names of kernels */
    enum gp_product_type id;
    enum gp_arithmetic unit;
    struct gp_gemm_format operand, result;
    bool k_contiguous; /* A is [m][k] and B is [n][k], rather than [k][m] and [k][n] */
};

struct gp_gemm_operand {
    struct gp_buffer buffer;
    struct gp_gemm_matrix matrix;
};

struct gp_gemm_product {
    uint32_t stored[3]; /* the shape with its padding, which is zeros in A and B */
    struct gp_gemm_operand a, b, c;
    struct gp_buffer scratch;
};

/* One way to cut a product up. */
struct gp_gemm_tiling {
    double seconds;     /* as the method's model has it */
    uint32_t tile[3];   /* of a block; K is one step */
    uint32_t stored[3]; /* the least extents that it can work on */
    uint32_t parts;     /* of K, each with its own sums in the scratch buffer, unless only one */
    uint32_t cluster[2];
    bool swapped;   /* tile and cluster are of the transpose of C */
    unsigned index; /* the method's own */
    uint64_t scratch_bytes;
};

#define GP_GEMM_MOST_OFFERS 48

/* The most promising tilings, best first. */
struct gp_gemm_offers {
    uint32_t stored[3];    /* the extents unless a tiling asks for more */
    uint32_t fewest_parts; /* that keep a sum fine enough to verify */
    double nearest_miss;   /* of the tilings that did not fit: the most bytes left, below zero */
    unsigned count;
    struct gp_gemm_tiling tilings[GP_GEMM_MOST_OFFERS];
};

/* On what the order of an element's terms depends. Verification moves elements where it does not.
 */
enum gp_gemm_order {
    GP_GEMM_ORDER_FIXED,
    GP_GEMM_ORDER_BY_COLUMN,
    GP_GEMM_ORDER_UNKNOWN,
};

/* A tiling that is ready to run. */
struct gp_gemm_plan {
    struct gp_gemm_tiling tiling;
    enum gp_gemm_order order;
    struct gp_kernel kernel, parts_kernel;
    uint32_t blocks, threads;
    uint32_t wave; /* blocks that fill the device, where a trial may launch only the first few */
    struct gp_simt_job simt;
    struct gp_mma_job mma;
    struct gp_wgmma_job wgmma;
    struct gp_tensor_map maps[3];
};

struct gp_gemm_method {
    void (*offer)(struct gp_run *run, struct gp_gemm_offers *offers);
    /* Completes a plan that holds only its tiling. */
    void (*bind)(struct gp_run *run, const struct gp_gemm_product *product,
                 struct gp_gemm_plan *plan);
    void (*enqueue)(struct gp_run *run, const struct gp_gemm_product *product,
                    const struct gp_gemm_plan *plan);
    bool tensor_cores;
    /* It runs on chips that its model does not know, so even a default shape has a trial. */
    bool is_always_timed;
    /* Significant bits of a running sum, where it has fewer than fp32 or fp64. */
    unsigned accumulator_bits;
    /* Rows of zeros that it would like below A and B, where K is contiguous. */
    uint32_t spare_rows;
    const void *detail;
};

static inline const struct gp_gemm_type *gp_gemm_type_of(const struct gp_run *run)
{
    return run->benchmark->detail;
}

static inline const struct gp_gemm_method *gp_gemm_method_of(const struct gp_run *run)
{
    return run->variant->detail;
}

/* Of one of the sums that a part of K gives. */
static inline uint32_t gp_gemm_sum_bytes(const struct gp_gemm_type *type)
{
    return type->operand.bytes == sizeof(double) ? sizeof(double) : sizeof(float);
}

/* The runs repeat over the same matrices, so what fits in L2 need never leave it. */
static inline bool gp_gemm_exceeds_cache(const struct gp_run *run)
{
    return run->bytes > (double)run->specs->l2_size;
}

/* How many pieces of this size cover the extent. */
static inline uint32_t gp_gemm_pieces(uint32_t extent, uint32_t size)
{
    return extent / size + (extent % size != 0);
}

enum gp_arithmetic gp_gemm_unit(const struct gp_run *run);
/* Of the memory that the run may use, beside matrices of these extents. Negative if too little. */
double gp_gemm_bytes_left(const struct gp_run *run, const uint32_t stored[3]);

/* The best first. */
extern const struct gp_variant gp_gemm_fp64_variants[], gp_gemm_fp32_variants[],
    gp_gemm_tf32_variants[], gp_gemm_fp16_variants[], gp_gemm_bf16_variants[],
    gp_gemm_fp8_variants[], gp_gemm_int8_variants[];

#endif
