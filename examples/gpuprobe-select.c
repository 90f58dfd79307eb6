#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"

#define MOST_DEVICES 1024

static const char help[] =
    "Usage: gpuprobe-select [OPTION]... [REQUIREMENT]\n"
    "Print the best GPU that meets the requirement, as a value for CUDA_VISIBLE_DEVICES.\n"
    "For an AMD GPU, the value is for ROCR_VISIBLE_DEVICES.\n"
    "\n"
    "  gpus=$(gpuprobe-select --count=2 'memory.free > 20GB') &&\n"
    "      CUDA_VISIBLE_DEVICES=$gpus ./train\n"
    "\n"
    "  -n, --count N         print the best N with commas, or nothing if there are fewer\n"
    "  -a, --all             print every GPU that meets it, best first\n"
    "      --by KEY          rank by this key, greatest first; --by=-KEY for least first\n"
    "                        (default: discrete GPUs first, then the most powerful)\n"
    "      --get KEY         print this key instead of the UUID\n"
    "  -q, --quiet           do not explain\n" CLI_PROBE_HELP CLI_BASIC_HELP "\n"
    "Exit status: 0 chosen; 1 too few devices; 2 bad usage; 3 cannot tell.\n";

enum {
    BY = CLI_OWN,
    GET
};

static size_t read_count(const char *text)
{
    char *end;
    const long count = strtol(text, &end, 10);

    if (*end || count < 1 || count > MOST_DEVICES)
        cli_usage_error("count: \"%s\" is not a whole number from 1 to %d", text, MOST_DEVICES);
    return (size_t)count;
}

/* Nothing is printed unless every value is known. */
static int print(const gpuprobe_record *const *devices, int count, const char *key)
{
    static char *values[MOST_DEVICES];
    int status = GPUPROBE_OK;

    for (int i = 0; i < count && status == GPUPROBE_OK; i++)
        status = gpuprobe_format_value(devices[i], key, &values[i]);
    for (int i = 0; i < count; i++) {
        if (status == GPUPROBE_OK)
            printf("%s%c", values[i], i + 1 < count ? ',' : '\n');
        gpuprobe_free(values[i]);
    }
    return status;
}

static bool text_is(const gpuprobe_record *device, const char *key, const char *wanted)
{
    const char *text = "";

    gpuprobe_get_text(device, key, &text);
    return strcmp(text, wanted) == 0;
}

static const char *key_for_variable(const gpuprobe_record *const *devices, int count, bool quiet)
{
    static const char *const later_masks[] = {"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"};
    const char *vendor = "";

    if (!text_is(devices[0], "probe.backend", "all") &&
        !text_is(devices[0], "probe.backend", "amd"))
        return "uuid";
    gpuprobe_get_text(devices[0], "vendor", &vendor);
    for (int i = 1; i < count; i++) {
        if (!text_is(devices[i], "vendor", vendor))
            cli_usage_error("no one variable takes GPUs of several vendors: require one, as in "
                            "'vendor == %s', or give --get",
                            vendor);
    }
    for (int i = 0; i < 2 && !quiet && strcmp(vendor, "amd") == 0; i++) {
        if (getenv(later_masks[i]))
            cli_warn("this is for ROCR_VISIBLE_DEVICES; unset %s, which HIP applies after it",
                     later_masks[i]);
    }
    return "visible_id";
}

int main(int count, char **arguments)
{
    static const struct option options[] = {
        {"count", required_argument, NULL, 'n'},
        {"all", no_argument, NULL, 'a'},
        {"by", required_argument, NULL, BY},
        {"get", required_argument, NULL, GET},
        {"quiet", no_argument, NULL, 'q'},
        CLI_PROBE_OPTIONS,
        CLI_BASIC_OPTIONS,
        {0},
    };
    static const gpuprobe_record *devices[MOST_DEVICES];
    gpuprobe_requirement *requirement = NULL;
    const char *by = NULL, *key = NULL;
    bool all = false, quiet = false;
    gpuprobe_snapshot *snapshot;
    enum cli_exit result;
    size_t wanted = 0;
    int option, status;

    cli_start("gpuprobe-select");
    /* Chosen outright, so that saved OpenCL devices cannot pass for CUDA's. */
    cli_check(gpuprobe_options_set(cli.options, "backend", "auto"));
    while ((option = cli_next_option(count, arguments, "n:aqh", options, help, NULL)) != -1) {
        all |= option == 'a';
        quiet |= option == 'q';
        wanted = option == 'n' ? read_count(optarg) : wanted;
        by = option == BY ? optarg : by;
        key = option == GET ? optarg : key;
    }
    if (all && wanted)
        cli_usage_error("give only one of --count and --all");
    if (optind + 1 < count)
        cli_usage_error("unexpected argument \"%s\": put the requirement in quotes",
                        arguments[optind + 1]);
    if (key)
        cli_check(gpuprobe_key_describe(key, NULL, NULL, NULL, NULL));
    cli_check(gpuprobe_options_want(cli.options, key ? key : "visible_id"));
    cli_check(gpuprobe_options_want(cli.options, "peak.fp32"));
    cli_check(gpuprobe_options_want(cli.options, "nvml.status"));
    cli_check(gpuprobe_options_want(cli.options, "other_gpus"));
    if (by)
        cli_check(gpuprobe_options_want(cli.options, by + (*by == '-')));
    if (optind < count) {
        cli_check(gpuprobe_requirement_compile(arguments[optind], &requirement));
        cli_check(gpuprobe_options_want_requirement(cli.options, requirement));
    } else {
        cli_check(gpuprobe_options_want(cli.options, "integrated"));
    }

    status = cli_try_probe(&snapshot);
    wanted = wanted ? wanted : 1;
    if (status == GPUPROBE_OK)
        status = gpuprobe_select_devices(snapshot, requirement, by, devices, wanted,
                                         all ? MOST_DEVICES : wanted);
    if (status > 0 && *gpuprobe_last_message() && !quiet)
        cli_warn("%s", gpuprobe_last_message());
    if (status > 0)
        status = print(devices, status, key ? key : key_for_variable(devices, status, quiet));
    result = cli_exit_status(status);
    if (result == CLI_USAGE || (result != CLI_YES && !quiet))
        cli_warn("%s%s", result == CLI_CANNOT_TELL ? "cannot tell: " : "", gpuprobe_last_message());
    gpuprobe_snapshot_free(snapshot);
    gpuprobe_requirement_free(requirement);
    return cli_finish(result);
}
