/* The public object that holds a choice of benchmarks and their options. */
#include "bench/bench.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/option.h"
#include "base/text.h"
#include "base/words.h"
#include "verdict/verdict.h"

#define CHECK_TIME 0.015

/* Bounds that keep the arithmetic exact, far beyond any device. */
#define LARGEST_SIZE 0x1p50
#define LARGEST_SIDE 0x1p30
#define MOST_SIZES 100000

int gpuprobe_bench_new(gpuprobe_bench **bench)
{
    if (!bench)
        return gp_fail_null();
    *bench = calloc(1, sizeof **bench);
    return *bench ? GPUPROBE_OK : gp_fail_memory();
}

void gpuprobe_bench_free(gpuprobe_bench *bench)
{
    if (bench)
        free(bench->sizes);
    free(bench);
}

bool gp_bench_has_choice(const gpuprobe_bench *bench)
{
    return memchr(bench->chosen, true, sizeof bench->chosen) != NULL;
}

int gpuprobe_bench_add(gpuprobe_bench *bench, const char *name)
{
    bool found = false;

    if (!bench || !name)
        return gp_fail_null();
    /* A whole name wins, so that peak.fp64 does not bring peak.fp64_tensor. */
    gp_each_bench(id) {
        if (gp_same_word(gpuprobe_bench_name(id), name)) {
            bench->chosen[id] = true;
            return GPUPROBE_OK;
        }
    }
    gp_each_bench(id) {
        if (*name && gp_starts_with_word(gpuprobe_bench_name(id), name))
            found = bench->chosen[id] = true;
    }
    if (!found)
        return gp_fail(GPUPROBE_ERROR_ARGUMENT,
                       "no benchmark is named \"%.80s\" or begins so; gpuprobe-bench --list "
                       "names them",
                       name);
    return GPUPROBE_OK;
}

int gpuprobe_bench_set_progress(gpuprobe_bench *bench, gpuprobe_progress progress, void *data)
{
    if (!bench)
        return gp_fail_null();
    bench->progress = progress;
    bench->progress_data = data;
    return GPUPROBE_OK;
}

static size_t count_items(const char *list, const char *separators)
{
    size_t count = 1;

    for (; *list; list++)
        count += strchr(separators, *list) != NULL;
    return count;
}

/* `numbers` has room for every item. */
static int parse_whole_numbers(const char *name, const char *list, const char *separators,
                               enum gp_unit unit, uint64_t *numbers)
{
    const double largest = unit == GP_UNIT_BYTES ? LARGEST_SIZE : LARGEST_SIDE;
    char *copy = gp_duplicate(list), *rest = copy;
    int status = copy ? GPUPROBE_OK : gp_fail_memory();

    while (rest && status == GPUPROBE_OK) {
        const char *item = rest;
        double number = 0;

        rest = strpbrk(rest, separators);
        if (rest)
            *rest++ = '\0';
        status = gp_option_bounded(name, item, unit, largest, &number);
        /* 1.1GiB is a fair way to ask for a size, and half a row is not. */
        if (status == GPUPROBE_OK && number != floor(number) &&
            (unit == GP_UNIT_NONE || number < 1024))
            status =
                gp_fail(GPUPROBE_ERROR_ARGUMENT, "%s: %.80s is not a whole number", name, item);
        *numbers++ = (uint64_t)number;
    }
    free(copy);
    return status;
}

static int set_size(gpuprobe_bench *bench, const char *value)
{
    uint64_t size;
    const int status = parse_whole_numbers("size", value, "", GP_UNIT_BYTES, &size);

    if (status == GPUPROBE_OK)
        bench->request.size = size;
    return status;
}

static int set_shape(gpuprobe_bench *bench, const char *value)
{
    uint64_t sides[3] = {0};
    int status;

    if (count_items(value, "xX,") != GP_COUNT(sides))
        return gp_fail(GPUPROBE_ERROR_ARGUMENT, "shape: \"%.80s\" is not MxNxK, such as 512x256x64",
                       value);
    status = parse_whole_numbers("shape", value, "xX,", GP_UNIT_NONE, sides);
    for (size_t i = 0; status == GPUPROBE_OK && i < GP_COUNT(sides); i++)
        bench->request.shape[i] = (uint32_t)sides[i];
    return status;
}

static int set_sizes(gpuprobe_bench *bench, const char *value)
{
    const size_t count = count_items(value, ",");
    uint64_t *sizes;
    int status;

    if (count > MOST_SIZES)
        return gp_fail(GPUPROBE_ERROR_ARGUMENT, "sizes: there are more than %d", MOST_SIZES);
    sizes = calloc(count, sizeof *sizes);
    status =
        sizes ? parse_whole_numbers("sizes", value, ",", GP_UNIT_BYTES, sizes) : gp_fail_memory();
    if (status != GPUPROBE_OK) {
        free(sizes);
        return status;
    }
    free(bench->sizes);
    bench->sizes = sizes;
    bench->size_count = count;
    bench->sweep = true;
    return GPUPROBE_OK;
}

int gpuprobe_bench_set(gpuprobe_bench *bench, const char *name, const char *value)
{
    enum {
        SIZE,
        SHAPE,
        SIZES,
        SWEEP,
        TIME,
        DURATION,
        KERNEL,
        WRITE_COMBINED,
        HOST_TIMING
    };
    static const char *const names[] = {"size",        "shape",    "sizes",  "sweep",
                                        "time",        "duration", "kernel", "write-combined",
                                        "host-timing", NULL};
    int option, status;

    if (!bench || !name || !value)
        return gp_fail_null();
    status = gp_option_choice("option", name, names, &option);
    if (status != GPUPROBE_OK)
        return status;
    switch (option) {
    case SIZE:
        return set_size(bench, value);
    case SHAPE:
        return set_shape(bench, value);
    case SIZES:
        return set_sizes(bench, value);
    case SWEEP:
        return gp_option_bool(name, value, &bench->sweep);
    case TIME:
        return gp_option_bounded(name, value, GP_UNIT_SECONDS, GP_LONGEST_TIME, &bench->time);
    case DURATION:
        return gp_option_bounded(name, value, GP_UNIT_SECONDS, GP_LONGEST_TIME, &bench->duration);
    case KERNEL:
        status = gp_kernel_name_check(value);
        if (status == GPUPROBE_OK)
            gp_format(bench->kernel, sizeof bench->kernel, "%s", value);
        return status;
    case WRITE_COMBINED:
        return gp_option_bool(name, value, &bench->request.write_combined);
    default:
        return gp_option_bool(name, value, &bench->host_timing);
    }
}

void gp_bench_shorten(gpuprobe_bench *bench)
{
    const bool has_choice = gp_bench_has_choice(bench);

    bench->request.quick = true;
    if (bench->time == 0 && bench->duration == 0)
        bench->time = CHECK_TIME;
    gp_each_bench(id)
        bench->chosen[id] |= !has_choice && gp_is_checked_by_default(id);
}
