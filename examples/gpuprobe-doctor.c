#include <stddef.h>

#include "cli.h"

static const char help[] =
    "Usage: gpuprobe-doctor [OPTION]...\n"
    "Check CUDA from the hardware up, and say why it does not work and what to do.\n"
    "Nothing is changed. Start with the first failure: later ones may follow from it.\n"
    "\n"
    "      --format NAME     text (default), json or json-lines\n" CLI_OUTPUT_HELP CLI_PROBE_HELP
        CLI_BASIC_HELP "\n"
    "If the driver hangs or crashes, --probe=isolated still gives the checklist.\n"
    "Exit status: 0 no check failed; 1 a check failed; 2 bad usage; 3 cannot tell.\n";

int main(int count, char **arguments)
{
    static const struct option options[] = {
        CLI_OUTPUT_OPTIONS,
        CLI_PROBE_OPTIONS,
        CLI_BASIC_OPTIONS,
        {0},
    };
    gpuprobe_findings *findings;
    char *text;
    bool failed;
    int status;

    cli_start("gpuprobe-doctor");
    /* Every option is a shared one, so one call takes them all. */
    cli_next_option(count, arguments, "h", options, help, NULL);
    if (optind < count)
        cli_usage_error("unexpected argument \"%s\"", arguments[optind]);

    cli_watch();
    cli_check(gpuprobe_diagnose(cli.options, &findings));
    cli_stop_watching();
    failed = gpuprobe_findings_worst(findings) == GPUPROBE_SEVERITY_FAILED;
    status = gpuprobe_findings_format(findings, cli.format, cli_color_flag(), &text);
    gpuprobe_findings_free(findings);
    cli_check(status);
    cli_write(text);
    gpuprobe_free(text);
    return cli_finish(failed ? CLI_NO : CLI_YES);
}
