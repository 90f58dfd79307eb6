/* From a snapshot to findings, and from findings to a verdict. Nothing here reads the machine. */
#ifndef GP_VERDICT_VERDICT_H
#define GP_VERDICT_VERDICT_H

#include "model/benchmarks.h"
#include "model/findings.h"
#include "model/health_words.h"
#include "model/snapshot.h"

/* A fault is one whatever the question. The question decides only what must have been gathered. */
enum gp_question {
    GP_ASK_HEALTH,     /* the state, and the tests of health.level */
    GP_ASK_SPEED,      /* a rate of a kernel, on a GPU that was alone */
    GP_ASK_KERNEL,     /* that a kernel ran */
    GP_ASK_SNAPSHOT,   /* nothing */
    GP_ASK_COMPARISON, /* nothing; and a warning is a doubt, and notes are left out */
};

/* Applies the rules to one device, or to the node if `record` is the snapshot's system. */
void gp_apply_rules(const gpuprobe_snapshot *snapshot, const gpuprobe_record *record,
                    enum gp_question question, gpuprobe_findings *findings);
/* The same for each device, and then the node. */
void gp_apply_all_rules(const gpuprobe_snapshot *snapshot, enum gp_question question,
                        gpuprobe_findings *findings);

/* What the findings from position `first` on come to. */
enum gp_health_verdict gp_verdict_of(const gpuprobe_findings *findings, size_t first);
/* The status for all of them, with its message. With `is_strict`, a warning fails. */
int gp_verdict_status(const gpuprobe_findings *findings, bool is_strict);

bool gp_is_checked_by_default(enum gp_bench_id id);
/* The least share of its peak. */
double gp_speed_floor(enum gp_bench_id id);

#endif
