/* memory.read, .write, .copy and .triad. */
#include "bench/families/memory.h"
#include "kernels/shared/memory.h"
#include "kernels/shared/support.h"

#include <inttypes.h>
#include <string.h>

#define GIB (UINT64_C(1) << 30)
/* A slow device gets buffers that it can cross in about this many seconds. */
#define LONGEST_PASS 0.01

struct stream {
    enum gp_stream kind;
    const char *kernel;
    unsigned inputs;
    unsigned buffers; /* read or written in full */
    uint32_t threads;
    uint32_t depth;
};

struct memory_state {
    struct gp_kernel kernel;
    struct gp_buffer inputs[2];
    struct gp_buffer output;
    uint64_t count;   /* vectors in a buffer */
    uint64_t results; /* vectors, or sums for read */
};

const struct gp_variant gp_memory_variants[] = {
    {.name = "tuned", .image = "memory.fatbin", .minimum_cc = 75},
    {.name = "portable", .image = "memory.ptx", .minimum_cc = 20},
    GP_FROM_SOURCE("memory", NULL),
    {0},
};

static uint64_t blocks_for(uint64_t count, uint64_t chunk)
{
    return (count + chunk - 1) / chunk;
}

static void write_pattern(struct gp_run *run, struct gp_kernel write, struct gp_buffer buffer,
                          uint32_t seed)
{
    const uint64_t count = buffer.size / GP_VECTOR_BYTES;
    struct gp_launch launch = {.kernel = write,
                               .block = {GP_WRITE_THREADS},
                               .arguments = {GP_BUFFER(buffer), GP_U64(count), GP_U32(seed)}};

    gp_launch_set_grid(&launch, blocks_for(count, (uint64_t)GP_WRITE_THREADS * GP_WRITE_DEPTH));
    gp_run_launch(run, &launch);
}

/* Large buffers make the start and the end of a launch, a few microseconds, negligible. */
static uint64_t preferred_size(const struct gp_run *run, unsigned buffers)
{
    const double reach = run->specs->memory_bandwidth * LONGEST_PASS / buffers;
    const uint64_t largest = run->request.quick ? GIB : 4 * GIB;
    uint64_t size =
        reach > 0 ? (uint64_t)reach : GIB / 4 + run->specs->sm_count * (GIB / 64) / buffers;

    if (size < 8 * run->specs->l2_size)
        size = 8 * run->specs->l2_size;
    return size < largest ? size : largest;
}

static void prepare(struct gp_run *run)
{
    const struct stream *stream = run->benchmark->detail;
    struct memory_state *state = run->state;
    const uint64_t size =
        gp_run_size(run, preferred_size(run, stream->buffers), stream->buffers, GP_VECTOR_BYTES);

    state->kernel = gp_run_kernel(run, stream->kernel, 0);
    state->count = size / GP_VECTOR_BYTES;
    for (unsigned i = 0; i < stream->inputs; i++) {
        state->inputs[i] = gp_run_allocate(run, size);
        write_pattern(run, gp_run_kernel(run, "memory_write", 0), state->inputs[i],
                      i == 0 ? GP_FIRST_SEED : GP_SECOND_SEED);
    }
    if (stream->kind == GP_STREAM_READ) {
        state->results = blocks_for(state->count, (uint64_t)stream->threads * stream->depth);
        state->output = gp_run_output(run, state->results * sizeof(uint32_t));
    } else {
        state->results = state->count;
        state->output = gp_run_output(run, size);
    }
    run->work = (double)size * stream->buffers;
    run->peak = run->specs->memory_bandwidth;
    run->threads_per_block = stream->threads;
    gp_memory_note_cache(run, run->work);
}

void gp_memory_note_cache(struct gp_run *run, double bytes)
{
    if (bytes < 4 * (double)run->specs->l2_size)
        run->note = GP_NOTE_CACHED ", so the figure is in part the cache's";
}

static void enqueue(struct gp_run *run)
{
    const struct stream *stream = run->benchmark->detail;
    const struct memory_state *state = run->state;
    struct gp_launch launch = {.kernel = state->kernel,
                               .block = {stream->threads},
                               .arguments = {GP_BUFFER(state->output), GP_U64(state->count),
                                             GP_BUFFER(state->inputs[0]),
                                             GP_BUFFER(state->inputs[1])}};

    if (stream->kind == GP_STREAM_WRITE) {
        write_pattern(run, state->kernel, state->output, GP_FIRST_SEED);
        return;
    }
    launch.arguments[2 + stream->inputs].value = NULL;
    gp_launch_set_grid(&launch,
                       blocks_for(state->count, (uint64_t)stream->threads * stream->depth));
    gp_run_launch(run, &launch);
}

/* Ties the device's check to the host's arithmetic. */
static bool last_result_is_right(struct gp_run *run)
{
    const struct stream *stream = run->benchmark->detail;
    const struct memory_state *state = run->state;
    const size_t size = stream->kind == GP_STREAM_READ ? sizeof(uint32_t) : GP_VECTOR_BYTES;
    union gp_vector found = {{0}}, expected = {{0}};

    if (stream->kind == GP_STREAM_READ)
        expected.words[0] = gp_read_result(state->results - 1, state->count);
    else
        expected = gp_stream_result(stream->kind, state->results - 1);
    gp_run_download(run, &found, state->output, state->output.size - size, size);
    return memcmp(found.words, expected.words, size) == 0;
}

static void verify(struct gp_run *run)
{
    const struct stream *stream = run->benchmark->detail;
    const struct memory_state *state = run->state;
    const uint64_t needed = blocks_for(state->results, GP_SUPPORT_THREADS);
    const uint32_t blocks = needed < GP_SUPPORT_BLOCKS ? (uint32_t)needed : GP_SUPPORT_BLOCKS;
    uint32_t tallies[GP_SUPPORT_BLOCKS] = {0};
    uint64_t right = 0;

    gp_run_set(run, run->scratch, 0);
    gp_run_launch(
        run, &(struct gp_launch){
                 .kernel = gp_run_kernel(run, "memory_check", 0),
                 .grid = {blocks},
                 .block = {GP_SUPPORT_THREADS},
                 .arguments = {GP_BUFFER(run->scratch), GP_BUFFER(state->output),
                               GP_U64(state->results), GP_U64(state->count), GP_U32(stream->kind)},
             });
    gp_run_download(run, tallies, run->scratch, 0, blocks * sizeof(tallies[0]));
    for (uint32_t i = 0; i < blocks; i++)
        right += tallies[i];
    if (right != state->results)
        gp_run_fail(run, GP_OUTCOME_WRONG, "only %" PRIu64 " of %" PRIu64 " results are right",
                    right, state->results);
    else if (!last_result_is_right(run))
        gp_run_fail(run, GP_OUTCOME_WRONG, "the device and the host disagree on the last result");
}

#define STREAM(benchmark, KIND, inputs, buffers) \
    { \
        .id = GP_BENCH_MEMORY_##KIND, .measure = GP_MEASURE_BYTES, .variants = gp_memory_variants, \
        .detail = \
            &(const struct stream){GP_STREAM_##KIND, "memory_" benchmark, inputs, \
                                   buffers,          GP_##KIND##_THREADS, GP_##KIND##_DEPTH}, \
        .state_size = sizeof(struct memory_state), .sweep_first = 64 << 10, .sweep_last = 2 * GIB, \
        .prepare = prepare, .enqueue = enqueue, .verify = verify, \
    }

const struct gp_benchmark gp_memory_benchmarks[] = {
    STREAM("read", READ, 1, 1),
    STREAM("write", WRITE, 0, 1),
    STREAM("copy", COPY, 1, 2),
    STREAM("triad", TRIAD, 2, 3),
    {0},
};
