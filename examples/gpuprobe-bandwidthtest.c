/* Measures and prints what NVIDIA's bandwidthTest does. Scripts match these lines. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "sample.h"

#define QUICK_SIZE 32000000
#define LARGEST_SIZE (UINT64_C(1) << 50)
#define MOST_SIZES 100000

static const char help[] =
    "Usage: gpuprobe-bandwidthtest [OPTION]...\n"
    "Measure copies to, from and within a GPU, in the format of NVIDIA's bandwidthTest.\n\n"
    "      --device ID       an ordinal (default 0), UUID or PCI address; all adds them up\n"
    "      --memory KIND     pinned (default) or pageable host memory\n"
    "      --mode MODE       quick (default), range or shmoo\n"
    "      --start BYTES, --end BYTES, --increment BYTES\n"
    "                        the sizes of range mode\n"
    "      --htod, --dtoh, --dtod\n"
    "                        host to device, device to host, within the device (default: all)\n"
    "      --wc              make pinned memory write-combined\n"
    "      --cputiming       time with the host's clock\n"
    "      --csv             a line for each figure\n" SAMPLE_HELP;

enum mode {
    QUICK,
    RANGE,
    SHMOO
};
enum {
    START,
    END,
    INCREMENT
};
enum {
    HTOD,
    DTOH,
    DTOD,
    DIRECTIONS
};
enum {
    DEVICE = CLI_OWN,
    MEMORY,
    MODE,
    BOUND,
    FLAG = BOUND + 3,
    DIRECTION = FLAG + 3
};
enum {
    WRITE_COMBINED,
    CPU_TIMING,
    CSV
};

static const char *const modes[] = {"Quick", "Range", "Shmoo", NULL};

static const struct direction {
    const char *title;
    const char *tag;
    const char *benchmark[2]; /* pinned, pageable */
} directions[DIRECTIONS] = {
    {"Host to Device", "H2D", {"transfer.h2d", "transfer.h2d_pageable"}},
    {"Device to Host", "D2H", {"transfer.d2h", "transfer.d2h_pageable"}},
    {"Device to Device", "D2D", {"transfer.d2d", "transfer.d2d"}},
};

static struct {
    const char *device;
    enum mode mode;
    bool pageable;
    bool flags[3];
    bool wanted[DIRECTIONS];
    uint64_t bounds[3];
    size_t count;
    uint64_t sizes[MOST_SIZES];
} test;

static unsigned choose(const char *name, const char *const *words, const char *choices)
{
    for (unsigned i = 0; words[i]; i++) {
        if (strcasecmp(optarg, words[i]) == 0)
            return i;
    }
    cli_usage_error("%s: \"%s\" is not %s", name, optarg, choices);
}

static void read_options(int count, char **arguments)
{
    static const struct option options[] = {
        {"device", required_argument, NULL, DEVICE},
        {"memory", required_argument, NULL, MEMORY},
        {"mode", required_argument, NULL, MODE},
        {"start", required_argument, NULL, BOUND + START},
        {"end", required_argument, NULL, BOUND + END},
        {"increment", required_argument, NULL, BOUND + INCREMENT},
        {"wc", no_argument, NULL, FLAG + WRITE_COMBINED},
        {"cputiming", no_argument, NULL, FLAG + CPU_TIMING},
        {"csv", no_argument, NULL, FLAG + CSV},
        {"htod", no_argument, NULL, DIRECTION + HTOD},
        {"dtoh", no_argument, NULL, DIRECTION + DTOH},
        {"dtod", no_argument, NULL, DIRECTION + DTOD},
        SAMPLE_OPTIONS,
        {0},
    };
    static const char *const kinds[] = {"pinned", "pageable", NULL};
    const char *name;
    int option;

    test.device = "0";
    while ((option = sample_next_option(count, arguments, options, help, &name)) != -1) {
        if (option == DEVICE)
            test.device = strcasecmp(optarg, "all") == 0 ? NULL : optarg;
        else if (option == MEMORY)
            test.pageable = choose(name, kinds, "pinned or pageable");
        else if (option == MODE)
            test.mode = choose(name, modes, "quick, range or shmoo");
        else if (option >= DIRECTION)
            test.wanted[option - DIRECTION] = true;
        else if (option >= FLAG)
            test.flags[option - FLAG] = true;
        else
            test.bounds[option - BOUND] = sample_number(name, LARGEST_SIZE);
    }
    if (!test.wanted[HTOD] && !test.wanted[DTOH] && !test.wanted[DTOD])
        test.wanted[HTOD] = test.wanted[DTOH] = test.wanted[DTOD] = true;
    if (test.pageable && test.flags[WRITE_COMBINED]) {
        cli_warn("--wc is ignored: only pinned memory can be write-combined");
        test.flags[WRITE_COMBINED] = false;
    }
    if (test.device)
        cli_check(gpuprobe_options_set(cli.options, "device", test.device));
}

static void add_sizes(uint64_t start, uint64_t end, uint64_t increment)
{
    for (uint64_t size = start; size <= end; size += increment) {
        if (test.count == MOST_SIZES)
            cli_usage_error("the range has more than %d sizes", MOST_SIZES);
        test.sizes[test.count++] = size;
    }
}

static void list_sizes(void)
{
    /* The last size and the increment of each stretch, in thousands of bytes. */
    static const uint64_t shmoo[][2] = {{20, 1},       {50, 2},       {100, 10},    {1000, 100},
                                        {16000, 1000}, {32000, 2000}, {68000, 4000}};
    const uint64_t *bounds = test.bounds;

    if (test.mode != RANGE && (bounds[START] || bounds[END] || bounds[INCREMENT]))
        cli_warn("--start, --end and --increment are ignored without --mode=range");
    if (test.mode == QUICK) {
        add_sizes(QUICK_SIZE, QUICK_SIZE, 1);
    } else if (test.mode == SHMOO) {
        for (size_t i = 0; i < SAMPLE_COUNT(shmoo); i++)
            add_sizes(1000 * ((i ? shmoo[i - 1][0] : 0) + shmoo[i][1]), 1000 * shmoo[i][0],
                      1000 * shmoo[i][1]);
    } else if (!bounds[START] || !bounds[END] || !bounds[INCREMENT]) {
        cli_usage_error("range mode needs --start, --end and --increment");
    } else if (bounds[START] > bounds[END]) {
        cli_usage_error("--start is greater than --end");
    } else {
        add_sizes(bounds[START], bounds[END], bounds[INCREMENT]);
    }
}

static gpuprobe_bench *make_bench(void)
{
    static char list[MOST_SIZES * sizeof ",1125899906842624"];
    gpuprobe_bench *bench;
    char *end = list;

    for (size_t i = 0; i < test.count; i++)
        end += sprintf(end, ",%" PRIu64, test.sizes[i]);
    cli_check(gpuprobe_bench_new(&bench));
    cli_check(gpuprobe_bench_set(bench, "sizes", list + 1));
    if (test.mode == QUICK)
        cli_check(gpuprobe_bench_set(bench, "time", "30ms"));
    if (test.flags[WRITE_COMBINED])
        cli_check(gpuprobe_bench_set(bench, "write-combined", "true"));
    if (test.flags[CPU_TIMING])
        cli_check(gpuprobe_bench_set(bench, "host-timing", "true"));
    for (size_t i = 0; i < DIRECTIONS; i++) {
        if (test.wanted[i])
            cli_check(gpuprobe_bench_add(bench, directions[i].benchmark[test.pageable]));
    }
    return bench;
}

static void put_table(const struct direction *direction, const double *rates, size_t devices)
{
    printf(" %s Bandwidth, %zu Device(s)\n %s Memory Transfers\n", direction->title, devices,
           test.pageable ? "PAGEABLE" : "PINNED");
    /* The original does not end this line. */
    if (test.flags[WRITE_COMBINED])
        fputs(" Write-Combined Memory Writes are Enabled", stdout);
    puts("   Transfer Size (Bytes)\tBandwidth(GB/s)");
    for (size_t i = 0; i < test.count; i++)
        printf("   %" PRIu64 "\t\t\t%s%.1f\n", test.sizes[i], test.sizes[i] < 10000 ? "\t" : "",
               rates[i] / 1e9);
    putchar('\n');
}

static void put_rows(const struct direction *direction, const double *rates, size_t devices)
{
    const char *kind = test.flags[WRITE_COMBINED] ? "-Pinned-WriteCombined" : "-Pinned";

    if (direction == &directions[DTOD])
        kind = "";
    else if (test.pageable)
        kind = "-Paged";
    for (size_t i = 0; i < test.count; i++)
        printf("bandwidthTest-%s%s, Bandwidth = %.1f GB/s, Time = %.5f s, Size = %" PRIu64
               " bytes, NumDevsUsed = %zu\n",
               direction->tag, kind, rates[i] / 1e9, (double)test.sizes[i] / rates[i],
               test.sizes[i], devices);
}

static void warn_of_cache(const gpuprobe_record *device)
{
    size_t fitting = 0;

    while (fitting < test.count &&
           (double)test.sizes[fitting] <= sample_real(device, "cache.l2_size"))
        fitting++;
    if (fitting)
        cli_warn("device %.0f: a buffer of %" PRIu64 " bytes or less fits in the L2 cache, so its "
                 "device-to-device figure is the cache's, not the memory's",
                 sample_real(device, "index"), test.sizes[fitting - 1]);
}

/* Adds up the devices that gave a figure for every size. True if all of them did. */
static bool report(const gpuprobe_snapshot *snapshot, const struct direction *direction)
{
    static double rates[MOST_SIZES];
    const gpuprobe_record *device;
    size_t used = 0, count;
    const double *points;
    char key[64];

    snprintf(key, sizeof key, "bench.%s.sweep", direction->benchmark[test.pageable]);
    for (size_t position = 0; (device = gpuprobe_snapshot_device(snapshot, position)); position++) {
        if (gpuprobe_get_series(device, key, &points, &count) != GPUPROBE_OK ||
            count != test.count) {
            cli_warn("device %.0f gave no %s figure", sample_real(device, "index"), direction->tag);
            continue;
        }
        for (size_t i = 0; i < count; i++)
            rates[i] = (used ? rates[i] : 0) + points[2 * i + 1];
        used++;
        if (direction == &directions[DTOD])
            warn_of_cache(device);
    }
    /* The original's row of progress dots, which scripts count lines past. */
    for (size_t i = 1; test.mode == SHMOO && i <= used * test.count; i++)
        fputs(i < used * test.count ? "." : ".\n", stdout);
    if (used)
        (test.flags[CSV] ? put_rows : put_table)(direction, rates, used);
    return used == gpuprobe_snapshot_device_count(snapshot);
}

static void put_heading(const gpuprobe_snapshot *snapshot)
{
    const gpuprobe_record *device;

    if (!test.device)
        puts("\n!!!!!Cumulative Bandwidth to be computed from all the devices !!!!!!\n");
    puts("Running on...\n");
    for (size_t i = 0; (device = gpuprobe_snapshot_device(snapshot, i)); i++) {
        printf(" Device %.0f: ", sample_real(device, "index"));
        sample_put(device, "name");
        putchar('\n');
    }
    printf(" %s Mode\n\n", modes[test.mode]);
}

int main(int count, char **arguments)
{
    gpuprobe_snapshot *snapshot;
    bool passed;

    cli_start("gpuprobe-bandwidthtest");
    read_options(count, arguments);
    list_sizes();
    cli_check(gpuprobe_options_want(cli.options, "name"));
    puts("[CUDA Bandwidth Test] - Starting...");
    passed = sample_measure(make_bench(), &snapshot);
    if (snapshot)
        put_heading(snapshot);
    for (size_t i = 0; snapshot && i < DIRECTIONS; i++) {
        if (test.wanted[i])
            passed &= report(snapshot, &directions[i]);
    }
    gpuprobe_snapshot_free(snapshot);
    return sample_finish(passed, "Each figure is a median of verified copies. gpuprobe-bench "
                                 "measures more, and gives the spread.");
}
