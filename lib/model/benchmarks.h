/* The names of the benchmarks, and the keys of their results. */
#ifndef GP_MODEL_BENCHMARKS_H
#define GP_MODEL_BENCHMARKS_H

#include "model/keys.h"

enum gp_bench_id {
#define BENCHMARK(id, ...) GP_BENCH_##id,
#include "model/benchmarks.def"
#undef BENCHMARK
    GP_BENCH_COUNT
};

#define gp_each_bench(id) for (enum gp_bench_id id = 0; (id) < GP_BENCH_COUNT; (id)++)

/* bench.NAME.rate, or .time for a latency. */
enum gp_key gp_bench_figure(enum gp_bench_id id);

/* bench.NAME.FIELD, or GP_KEY_COUNT where the benchmark has no such field. */
enum gp_key gp_bench_key(enum gp_bench_id id, const char *field);

#endif
