/* Finds descriptors by name. */
#include "bench/bench.h"

#include <string.h>

#include "base/text.h"

static const struct gp_benchmark *const families[] = {
    gp_memory_benchmarks,   gp_latency_benchmarks, gp_cache_benchmarks,
    gp_transfer_benchmarks, gp_peak_benchmarks,    gp_gemm_benchmarks,
};

const struct gp_benchmark *gp_benchmark_of(enum gp_bench_id id)
{
    for (size_t i = 0; i < GP_COUNT(families); i++)
        for (const struct gp_benchmark *benchmark = families[i]; benchmark->name; benchmark++)
            if (strcmp(benchmark->name, gpuprobe_bench_name(id)) == 0)
                return benchmark;
    return NULL;
}

int gp_kernel_name_check(const char *kernel)
{
    char known[256] = "";

    gp_each_bench(id)
    {
        const struct gp_benchmark *benchmark = gp_benchmark_of(id);

        for (size_t i = 0; benchmark && benchmark->variants[i].name; i++) {
            const struct gp_variant *variant = &benchmark->variants[i];
            char word[32];

            if (gp_variant_matches(variant, kernel))
                return GPUPROBE_OK;
            gp_format(word, sizeof word, ", %.*s", (int)strcspn(variant->name, "-"), variant->name);
            if (!strstr(known, word))
                gp_format(known + strlen(known), sizeof known - strlen(known), "%s", word);
        }
    }
    return gp_fail(GPUPROBE_ERROR_ARGUMENT, "kernel: \"%.80s\" is none of %s", kernel, known + 2);
}
