/* gpuprobe-helper, the other end of isolated.c. */
#include <errno.h>
#include <gpuprobe.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "probe/helper.h"

static void answer(const char *first, const char *second)
{
    if (ftruncate(GP_HELPER_ANSWER, 0) == 0 && lseek(GP_HELPER_ANSWER, 0, SEEK_SET) == 0)
        dprintf(GP_HELPER_ANSWER, "%s%s", first, second);
}

static _Noreturn void work(char **arguments)
{
    gpuprobe_options *options = NULL;
    gpuprobe_snapshot *snapshot = NULL;
    char *text = NULL;
    int status = gpuprobe_options_new(&options);

    if (status == GPUPROBE_OK)
        status = gpuprobe_options_set(options, "backend", arguments[GP_HELPER_BACKEND]);
    if (status == GPUPROBE_OK && *arguments[GP_HELPER_SYSROOT])
        status = gpuprobe_options_set(options, "sysroot", arguments[GP_HELPER_SYSROOT]);
    for (char **key = arguments + GP_HELPER_FIRST_KEY; *key && status == GPUPROBE_OK; key++)
        status = gpuprobe_options_want(options, *key);
    if (status == GPUPROBE_OK)
        status = gpuprobe_probe(options, &snapshot);
    if (status == GPUPROBE_OK)
        status = gpuprobe_snapshot_format(snapshot, GPUPROBE_FORMAT_JSON_LINES, 0, &text);
    if (status == GPUPROBE_OK)
        answer(text, "");
    else
        answer(GP_HELPER_FAILED, gpuprobe_last_message());
    _exit(EXIT_SUCCESS);
}

static bool ends_within(pid_t worker, double seconds, const sigset_t *child, int *status)
{
    double whole = floor(fmin(seconds, 1e9));
    struct timespec limit = {(time_t)whole, (long)(fmod(seconds, 1) * 1e9)};

    while (sigtimedwait(child, NULL, &limit) < 0 && errno == EINTR)
        continue;
    return waitpid(worker, status, WNOHANG) == worker;
}

int main(int count, char **arguments)
{
    const struct sigaction on_exit_only = {.sa_handler = SIG_DFL, .sa_flags = SA_NOCLDSTOP};
    char number[16];
    sigset_t child;
    pid_t worker;
    int status;

    if (count <= GP_HELPER_FIRST_KEY) {
        fputs("gpuprobe-helper is run by libgpuprobe. Try gpuprobe-info --probe=isolated.\n",
              stderr);
        return 2;
    }
#ifdef SYS_close_range
    syscall(SYS_close_range, GP_HELPER_ANSWER + 1U, ~0U, 0U);
#endif
    /* An ignored SIGCHLD and a signal mask are inherited. */
    sigaction(SIGCHLD, &on_exit_only, NULL);
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    sigprocmask(SIG_SETMASK, &child, NULL);

    worker = fork();
    if (worker == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        sigprocmask(SIG_UNBLOCK, &child, NULL);
        work(arguments);
    }
    if (worker < 0) {
        answer(GP_HELPER_FAILED, strerror(errno));
    } else if (!ends_within(worker, strtod(arguments[GP_HELPER_SECONDS], NULL), &child, &status)) {
        /* One that is stuck in the kernel does not die, and is left to init. */
        kill(worker, SIGKILL);
        ends_within(worker, 0.25, &child, &status);
        answer(GP_HELPER_TIMEOUT, "");
    } else if (WIFSIGNALED(status)) {
        answer(strsignal(WTERMSIG(status)), "");
    } else if (WEXITSTATUS(status) != 0) {
        snprintf(number, sizeof number, "%d", WEXITSTATUS(status));
        answer("exit status ", number);
    }
    return EXIT_SUCCESS;
}
