#include "sample.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

int sample_next_option(int count, char **arguments, const struct option *options, const char *help,
                       const char **name)
{
    int option, position = 0;

    /* getopt's own messages begin with it. */
    arguments[0] = (char *)cli.name;
    while ((option = getopt_long_only(count, arguments, "h", options, &position)) ==
           CLI_PROBE_OPTION)
        cli_check(gpuprobe_options_set(cli.options, options[position].name, optarg));
    if (option == '?')
        cli_usage_error("the options were not understood");
    if (option == 'h')
        fputs(help, stdout);
    if (option == CLI_VERSION)
        printf("%s (libgpuprobe) %s\n", cli.name, gpuprobe_library_version());
    if (option == 'h' || option == CLI_VERSION)
        exit(cli_finish(CLI_YES));
    if (option == -1 && optind < count)
        cli_usage_error("\"%s\" is not an option", arguments[optind]);
    if (name)
        *name = options[position].name;
    return option;
}

uint64_t sample_number(const char *name, uint64_t largest)
{
    char *end;
    long long number = strtoll(optarg, &end, 10);

    if (*end || number < 1 || (uint64_t)number > largest)
        cli_usage_error("%s: \"%s\" is not a whole number from 1 to %" PRIu64, name, optarg,
                        largest);
    return (uint64_t)number;
}

void sample_put(const gpuprobe_record *record, const char *key)
{
    char *text = NULL;
    int status = gpuprobe_format_value(record, key, &text);

    if (status != GPUPROBE_ERROR_UNKNOWN)
        cli_check(status);
    fputs(status == GPUPROBE_OK ? text : "unknown", stdout);
    gpuprobe_free(text);
}

double sample_real(const gpuprobe_record *record, const char *key)
{
    double value = 0;

    gpuprobe_get_real(record, key, &value);
    return value;
}

static bool keep_watching(void *data, int device, const char *benchmark, double done)
{
    (void)data, (void)device, (void)benchmark, (void)done;
    cli_watch();
    return true;
}

bool sample_measure(gpuprobe_bench *bench, gpuprobe_snapshot **snapshot)
{
    int status;

    cli_check(gpuprobe_bench_set_progress(bench, keep_watching, NULL));
    fflush(stdout);
    cli_watch();
    status = gpuprobe_bench_run(bench, cli.options, snapshot);
    cli_stop_watching();
    if (status != GPUPROBE_OK)
        cli_warn("%s", gpuprobe_last_message());
    gpuprobe_bench_free(bench);
    return status == GPUPROBE_OK;
}

int sample_finish(bool passed, const char *note)
{
    printf("Result = %s\n", passed ? "PASS" : "FAIL");
    if (note)
        printf("\nNOTE: %s\n", note);
    return cli_finish(passed ? CLI_YES : CLI_NO);
}
