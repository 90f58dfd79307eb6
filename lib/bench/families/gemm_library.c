/* Products by the vendor's own library, whose algorithms stand in for tilings. */
#include "bench/families/gemm_methods.h"

#include <math.h>
#include <string.h>

/* What cuBLASLt's manual recommends from Hopper on. */
#define SCRATCH_BYTES (32 << 20)
/* The fast kernels of the tensor types want N and K in whole pieces of this size. */
#define ALIGNMENT 16

static const struct gp_product_library *library_of(const struct gp_run *run)
{
    return run->session->compute->product_library;
}

static void offer(struct gp_run *run, struct gp_gemm_offers *offers)
{
    const struct gp_gemm_type *type = gp_gemm_type_of(run);
    const uint32_t unit = type->k_contiguous ? ALIGNMENT / type->operand.bytes : 1;
    struct gp_library_product product = {
        .type = type->id,
        .k_contiguous = type->k_contiguous,
        .fast_sums = gp_gemm_method_of(run)->accumulator_bits != 0,
        .shape = {run->shape[GP_GEMM_M], gp_gemm_pieces(run->shape[GP_GEMM_N], unit) * unit,
                  gp_gemm_pieces(run->shape[GP_GEMM_K], unit) * unit},
        .scratch_bytes = (uint64_t)fmin(gp_gemm_bytes_left(run, offers->stored), SCRATCH_BYTES),
    };
    unsigned count = 0;

    memcpy(product.stored, offers->stored, sizeof product.stored);
    library_of(run)->prepare(run->session, &product, &count);
    for (unsigned i = 0; i < count; i++)
        gp_gemm_offer(run, offers,
                      (struct gp_gemm_tiling){
                          .parts = 1, .index = i, .scratch_bytes = product.scratch_bytes});
}

static void bind(struct gp_run *run, const struct gp_gemm_product *product,
                 struct gp_gemm_plan *plan)
{
    (void)product;
    plan->order = GP_GEMM_ORDER_UNKNOWN;
    library_of(run)->describe(run->session, plan->tiling.index, run->tiling, sizeof run->tiling);
}

static void enqueue(struct gp_run *run, const struct gp_gemm_product *product,
                    const struct gp_gemm_plan *plan)
{
    if (gp_run_ok(run))
        library_of(run)->multiply(run->session, plan->tiling.index, product->a.buffer,
                                  product->b.buffer, product->c.buffer, product->scratch);
}

const struct gp_gemm_method gp_gemm_library = {offer, bind, enqueue, .tensor_cores = false};
const struct gp_gemm_method gp_gemm_library_tensor = {offer, bind, enqueue, .tensor_cores = true};
const struct gp_gemm_method gp_gemm_library_fp8 = {offer, bind, enqueue, .tensor_cores = true,
                                                   .accumulator_bits = GP_FP8_ACCUMULATOR_BITS};
