/* Writers of snapshots. They run in the C locale, between gp_text_begin and gp_text_end. */
#ifndef GP_REPORT_REPORT_H
#define GP_REPORT_REPORT_H

#include "model/snapshot.h"

#define GP_BOLD "\033[1m"
#define GP_DIM "\033[2m"
#define GP_RED "\033[31m"
#define GP_GREEN "\033[32m"
#define GP_YELLOW "\033[33m"
#define GP_PLAIN "\033[0m"

/* The code, or nothing without GPUPROBE_SHOW_COLOR. */
#define GP_COLOR(flags, code) (((flags)&GPUPROBE_SHOW_COLOR) ? (code) : "")

void gp_report_summary(FILE *out, const gpuprobe_snapshot *snapshot, uint32_t flags);
void gp_report_results(FILE *out, const gpuprobe_snapshot *snapshot, uint32_t flags);
void gp_report_all_keys(FILE *out, const gpuprobe_snapshot *snapshot, uint32_t flags);
void gp_report_csv(FILE *out, const gpuprobe_snapshot *snapshot);
void gp_report_results_csv(FILE *out, const gpuprobe_snapshot *snapshot);
void gp_report_prometheus(FILE *out, const gpuprobe_snapshot *snapshot, uint32_t flags);

#endif
