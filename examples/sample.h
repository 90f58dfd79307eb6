/* What the replacements for NVIDIA's samples share. */
#ifndef SAMPLE_H
#define SAMPLE_H

#include "cli.h"

#define SAMPLE_COUNT(array) (sizeof(array) / sizeof((array)[0]))

// clang-format off
#define SAMPLE_OPTIONS \
    {"timeout", required_argument, NULL, CLI_PROBE_OPTION}, \
    CLI_BASIC_OPTIONS
// clang-format on
#define SAMPLE_HELP \
    "      --timeout SECONDS give up on a driver that does not answer (default " \
    "30)\n" CLI_BASIC_HELP

/* As cli_next_option, but one dash does as well as two, and an operand is an error. */
int sample_next_option(int count, char **arguments, const struct option *options, const char *help,
                       const char **name);

/* optarg as a whole number from 1 to `largest`, or a usage error. */
uint64_t sample_number(const char *name, uint64_t largest);

/* Prints the value, or "unknown". */
void sample_put(const gpuprobe_record *record, const char *key);
/* Zero if the value is unknown. */
double sample_real(const gpuprobe_record *record, const char *key);

/* Runs under the deadline and frees `bench`. A failure goes to stderr, and may leave a snapshot. */
bool sample_measure(gpuprobe_bench *bench, gpuprobe_snapshot **snapshot);

/* Prints the verdict that scripts look for, and gives the exit status. */
int sample_finish(bool passed, const char *note);

#endif
