#include "model/benchmarks.h"

#include "base/text.h"

static const struct {
    const char *name;
    enum gp_key figure;
} benchmarks[] = {
#define BENCHMARK(id, name, ...) {name, GP_KEY_BENCH_##id##_FIGURE},
#include "model/benchmarks.def"
#undef BENCHMARK
};

const char *gpuprobe_bench_name(size_t position)
{
    return position < GP_BENCH_COUNT ? benchmarks[position].name : NULL;
}

enum gp_key gp_bench_figure(enum gp_bench_id id)
{
    return benchmarks[id].figure;
}

enum gp_key gp_bench_key(enum gp_bench_id id, const char *field)
{
    char name[80];

    gp_format(name, sizeof name, "bench.%s.%s", benchmarks[id].name, field);
    return gp_key_exact(name);
}
