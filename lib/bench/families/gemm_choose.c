/*
 * Chooses how a product is cut up. A method's model ranks its tilings. The best few are then
 * timed, unless the shape is the default and the model can be trusted.
 */
#include "bench/families/gemm_methods.h"

#include <math.h>
#include <string.h>

/* The models are not so far out that a tiling this much slower than the first could win. */
#define WIDEST_FIELD 1.5
/* No longer than a burst, so that the rest before the timed runs makes up for it. */
#define TRIAL_SECONDS 0.012
/* Of a long product, a trial runs whole waves of blocks for about this long. */
#define SAMPLE_SECONDS 0.3e-3
#define FEWEST_WAVES 2
/* Less than this is noise, and leaves the choice to the model. */
#define CLEAR_GAIN 0.01

static void widen(uint32_t stored[3], const uint32_t least[3], const struct gp_gemm_tiling *tiling)
{
    for (int axis = GP_GEMM_M; axis <= GP_GEMM_K; axis++)
        stored[axis] = least[axis] > tiling->stored[axis] ? least[axis] : tiling->stored[axis];
}

static double scratch_bytes(const struct gp_run *run, const uint32_t stored[3],
                            const struct gp_gemm_tiling *tiling)
{
    if (tiling->parts == 1)
        return (double)tiling->scratch_bytes;
    return (double)tiling->parts * stored[GP_GEMM_M] * stored[GP_GEMM_N] *
           gp_gemm_sum_bytes(gp_gemm_type_of(run));
}

void gp_gemm_offer(const struct gp_run *run, struct gp_gemm_offers *offers,
                   struct gp_gemm_tiling tiling)
{
    struct gp_gemm_tiling *const list = offers->tilings;
    unsigned place = offers->count;
    uint32_t stored[3];

    while (place > 0 && tiling.seconds < list[place - 1].seconds)
        place--;
    widen(stored, offers->stored, &tiling);
    if (place == GP_GEMM_MOST_OFFERS || tiling.parts < offers->fewest_parts)
        return;

    const double left = gp_gemm_bytes_left(run, stored) - scratch_bytes(run, stored, &tiling);

    if (left < 0) {
        offers->nearest_miss = fmax(offers->nearest_miss, left);
        return;
    }
    offers->count += offers->count < GP_GEMM_MOST_OFFERS;
    memmove(list + place + 1, list + place, (offers->count - 1 - place) * sizeof *list);
    list[place] = tiling;
}

uint64_t gp_gemm_settle(const struct gp_run *run, struct gp_gemm_offers *offers,
                        struct gp_gemm_product *product)
{
    const bool is_given = run->request.size || run->request.shape[GP_GEMM_M];
    const struct gp_gemm_tiling first = offers->tilings[0];
    const unsigned count = is_given || gp_gemm_method_of(run)->is_always_timed ? offers->count : 1;
    double most = 0;

    widen(product->stored, offers->stored, &first);
    offers->count = 0;
    for (unsigned i = 0; i < count; i++) {
        const struct gp_gemm_tiling tiling = offers->tilings[i];
        const double bytes = scratch_bytes(run, product->stored, &tiling);
        uint32_t stored[3];

        widen(stored, product->stored, &tiling);
        if (tiling.seconds > WIDEST_FIELD * first.seconds ||
            bytes > gp_gemm_bytes_left(run, product->stored) ||
            memcmp(stored, product->stored, sizeof stored) != 0)
            continue;
        offers->tilings[offers->count++] = tiling;
        most = fmax(most, bytes);
    }
    return (uint64_t)most;
}

static void adopt(struct gp_run *run, const struct gp_gemm_tiling *tiling,
                  const struct gp_gemm_product *product, struct gp_gemm_plan *plan)
{
    *plan = (struct gp_gemm_plan){.tiling = *tiling};
    gp_gemm_method_of(run)->bind(run, product, plan);
}

/* Cuts a long product's plan down to its first waves. Gives their share of its time. */
static double shorten(const struct gp_run *run, struct gp_gemm_plan *plan)
{
    const uint32_t sms = run->specs->sm_count, all = plan->blocks;

    if (plan->wave == 0 || plan->tiling.parts > 1)
        return 1;

    const double waves = ceil(SAMPLE_SECONDS / plan->tiling.seconds * all / plan->wave);

    plan->blocks = (uint32_t)fmin(fmax(waves, FEWEST_WAVES) * plan->wave, all);
    /* The busiest SM sets the time. */
    return (double)gp_gemm_pieces(plan->blocks, sms) / gp_gemm_pieces(all, sms);
}

void gp_gemm_choose(struct gp_run *run, const struct gp_gemm_offers *offers,
                    const struct gp_gemm_product *product, struct gp_gemm_plan *plan)
{
    double fastest = INFINITY, spent = 0;
    unsigned best = 0;

    for (unsigned i = 0; offers->count > 1 && i < offers->count && spent < TRIAL_SECONDS; i++) {
        adopt(run, &offers->tilings[i], product, plan);

        const double share = shorten(run, plan);

        if (share * plan->tiling.seconds < TRIAL_SECONDS / 4) {
            const double seconds = gp_run_trial(run, &spent) / share;

            if (seconds < fastest * (1 - CLEAR_GAIN)) {
                fastest = seconds;
                best = i;
            }
        } else if (i == 0) {
            /* Without the model's choice there is nothing to compare with. */
            break;
        }
    }
    adopt(run, &offers->tilings[best], product, plan);
}
