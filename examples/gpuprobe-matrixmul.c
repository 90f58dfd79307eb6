/* Multiplies two matrices, and prints what NVIDIA's matrixMul does. Scripts match these lines. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "sample.h"

#define LARGEST_SIDE (UINT64_C(1) << 30)

static const char help[] =
    "Usage: gpuprobe-matrixmul [OPTION]...\n"
    "Multiply two FP32 matrices on a GPU, and report in the format of NVIDIA's matrixMul.\n\n"
    "      -device=ID        an ordinal, a UUID or a PCI address (default: the fastest)\n"
    "      -wA=N -hA=N       width and height of A (default 320 and 320)\n"
    "      -wB=N -hB=N       width and height of B (default 640 and 320)\n" SAMPLE_HELP;

enum {
    WIDTH_A,
    HEIGHT_A,
    WIDTH_B,
    HEIGHT_B,
    SIDES
};
enum {
    DEVICE = CLI_OWN,
    SIDE
};

/* Without a usable device it picks device 0, whose benchmark then says what is wrong. */
static void choose_fastest(void)
{
    gpuprobe_snapshot *snapshot = cli_probe();
    const gpuprobe_record *device;
    char ordinal[32] = "0";
    double best = -1;

    for (size_t i = 0; (device = gpuprobe_snapshot_device(snapshot, i)); i++) {
        const char *mode = "";

        gpuprobe_get_text(device, "compute_mode", &mode);
        if (strcmp(mode, "prohibited") != 0 && sample_real(device, "peak.fp32") > best) {
            best = sample_real(device, "peak.fp32");
            snprintf(ordinal, sizeof ordinal, "%zu", i);
        }
    }
    gpuprobe_snapshot_free(snapshot);
    cli_check(gpuprobe_options_set(cli.options, "device", ordinal));
}

static bool report(const gpuprobe_record *device, const uint64_t *sides)
{
    double operations =
        2 * (double)sides[HEIGHT_A] * (double)sides[WIDTH_B] * (double)sides[WIDTH_A];
    double rate;

    printf("GPU Device %.0f: \"", sample_real(device, "index"));
    sample_put(device, "family");
    fputs("\" with compute capability ", stdout);
    sample_put(device, "cc");
    printf("\n\nMatrixA(%" PRIu64 ",%" PRIu64 "), MatrixB(%" PRIu64 ",%" PRIu64 ")\n",
           sides[WIDTH_A], sides[HEIGHT_A], sides[WIDTH_B], sides[HEIGHT_B]);
    puts("Computing result using CUDA Kernel...");
    /* Only a product that was verified has a rate. */
    if (gpuprobe_get_real(device, "bench.gemm.fp32.rate", &rate) != GPUPROBE_OK)
        return false;
    printf("done\nPerformance= %.2f GFlop/s, Time= %.3f msec, Size= %.0f Ops, "
           "WorkgroupSize= %.0f threads/block\n",
           rate / 1e9, 1e3 * operations / rate, operations,
           sample_real(device, "bench.gemm.fp32.threads"));
    fputs("Checking computed result for correctness: ", stdout);
    return true;
}

int main(int count, char **arguments)
{
    static const struct option options[] = {
        {"device", required_argument, NULL, DEVICE},
        {"wA", required_argument, NULL, SIDE + WIDTH_A},
        {"hA", required_argument, NULL, SIDE + HEIGHT_A},
        {"wB", required_argument, NULL, SIDE + WIDTH_B},
        {"hB", required_argument, NULL, SIDE + HEIGHT_B},
        SAMPLE_OPTIONS,
        {0},
    };
    uint64_t sides[SIDES] = {320, 320, 640, 320};
    const char *name, *device = NULL;
    gpuprobe_snapshot *snapshot;
    gpuprobe_bench *bench;
    char shape[64];
    bool passed;
    int option;

    cli_start("gpuprobe-matrixmul");
    while ((option = sample_next_option(count, arguments, options, help, &name)) != -1) {
        if (option == DEVICE)
            device = optarg;
        else
            sides[option - SIDE] = sample_number(name, LARGEST_SIDE);
    }
    if (sides[WIDTH_A] != sides[HEIGHT_B])
        cli_usage_error("the width of A (%" PRIu64 ") must equal the height of B (%" PRIu64 ")",
                        sides[WIDTH_A], sides[HEIGHT_B]);
    cli_check(gpuprobe_options_want(cli.options, "peak.fp32"));
    if (device)
        cli_check(gpuprobe_options_set(cli.options, "device", device));
    else
        choose_fastest();

    snprintf(shape, sizeof shape, "%" PRIu64 "x%" PRIu64 "x%" PRIu64, sides[HEIGHT_A],
             sides[WIDTH_B], sides[WIDTH_A]);
    cli_check(gpuprobe_bench_new(&bench));
    cli_check(gpuprobe_bench_add(bench, "gemm.fp32"));
    cli_check(gpuprobe_bench_set(bench, "shape", shape));
    puts("[Matrix Multiply Using CUDA] - Starting...");
    passed = sample_measure(bench, &snapshot);
    /* A device that no kernel suits is not a failure to the library, and is one here. */
    if (snapshot && !report(gpuprobe_snapshot_device(snapshot, 0), sides) && passed) {
        cli_warn("%s", gpuprobe_last_message());
        passed = false;
    }
    gpuprobe_snapshot_free(snapshot);
    return sample_finish(passed, "A small product leaves most of a large GPU idle. "
                                 "\"gpuprobe-bench gemm\" shows what it can do.");
}
