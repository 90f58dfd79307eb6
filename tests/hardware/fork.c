/* Probes at the level given, forks, and prints the child's diagnosis. Fails if a check failed. */
#include <gpuprobe.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void require(int status)
{
    if (status != GPUPROBE_OK) {
        fprintf(stderr, "%s\n", gpuprobe_last_message());
        exit(2);
    }
}

static int diagnose(void)
{
    gpuprobe_findings *findings;
    bool failed;
    char *text;

    require(gpuprobe_diagnose(NULL, &findings));
    require(gpuprobe_findings_format(findings, GPUPROBE_FORMAT_TEXT, 0, &text));
    fputs(text, stdout);
    failed = gpuprobe_findings_worst(findings) == GPUPROBE_SEVERITY_FAILED;
    gpuprobe_free(text);
    gpuprobe_findings_free(findings);
    return failed;
}

int main(int count, char **arguments)
{
    gpuprobe_snapshot *snapshot;
    gpuprobe_options *options;
    pid_t child;
    int status;

    require(gpuprobe_options_new(&options));
    require(gpuprobe_options_set(options, "probe", count > 1 ? arguments[1] : "driver"));
    /* A caller may leave the folder from which it loaded the library. */
    if (chdir("/") != 0)
        return 2;
    require(gpuprobe_probe(options, &snapshot));
    fprintf(stderr, "the parent sees %zu\n", gpuprobe_snapshot_device_count(snapshot));
    gpuprobe_snapshot_free(snapshot);
    gpuprobe_options_free(options);

    child = fork();
    if (child == 0)
        return diagnose();
    return waitpid(child, &status, 0) == child && WIFEXITED(status) ? WEXITSTATUS(status) : 2;
}
