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

enum gp_result_field {
    GP_RESULT_STATUS,
    GP_RESULT_FIGURE, /* .rate, or .time for a latency */
    GP_RESULT_SPREAD,
    GP_RESULT_OF_PEAK,
    GP_RESULT_ABOVE_PEAK,
    GP_RESULT_VERIFIED,
    GP_RESULT_KERNEL,
    GP_RESULT_THREADS,
    GP_RESULT_CLOCK,
    GP_RESULT_NOTE,
    GP_RESULT_FIRST,
    GP_RESULT_LAST,
    GP_RESULT_CHECKS,
    GP_RESULT_SIZE,
    GP_RESULT_SHAPE,
    GP_RESULT_TILING,
    GP_RESULT_OF_ROOFLINE,
    GP_RESULT_SWEEP,
    GP_RESULT_PAIRS,
    GP_RESULT_COUNT
};

/* bench.NAME.FIELD, or GP_KEY_COUNT where the benchmark has no such field. */
enum gp_key gp_bench_key(enum gp_bench_id id, enum gp_result_field field);
#define gp_bench_figure(id) gp_bench_key(id, GP_RESULT_FIGURE)

/* How the note of a result begins whose rate says little of the device's memory. */
#define GP_NOTE_CACHED "the buffers fit wholly or partly in the L2 cache"

#endif
