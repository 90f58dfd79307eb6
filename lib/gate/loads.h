/* How much of the GPU code in a file, or in several, runs on a device. */
#ifndef GP_GATE_LOADS_H
#define GP_GATE_LOADS_H

#include "gate/targets.h"
#include "model/snapshot.h"
#include "scan/scan.h"

/* Each is true if it holds for some of the code. It starts as zeros, which is no code at all. */
struct gp_tally {
    bool native;
    bool jit;
    bool fails;
    bool doubt;
    bool may_run;      /* loads, but may be only a stub */
    bool is_unread;    /* then no share of the rest is a pass */
    bool needs_driver; /* some code for this GPU fails for the driver's sake */
    bool is_foreign; /* it is all for another vendor's GPUs, which counts only if nothing else does
                      */
    size_t fatbins, failing_fatbins;
    size_t weight;                         /* of the reason */
    char reason[GP_FIT_REASON_SIZE + 192]; /* for what fails, else for what is in doubt */
};

#define GP_WEIGHT_OF_UNREAD SIZE_MAX

void gp_tally_add(struct gp_tally *sum, const struct gp_tally *part);
enum gpuprobe_share gp_tally_share(const struct gp_tally *tally);
/* "all of it runs, natively", and the reason for what does not. */
void gp_put_tally(struct gp_text *out, const struct gp_tally *tally);

struct gp_tally gp_contents_tally(const struct gp_contents *contents,
                                  const gpuprobe_record *device);

/* The same for a framework's main library, which a few fatbins that run do not save. */
struct gp_tally gp_framework_tally(const struct gp_contents *contents,
                                   const gpuprobe_record *device);

/* In loads_gfx.c. The device is AMD's. */
struct gp_tally gp_gfx_tally(const struct gp_contents *contents, const gpuprobe_record *device);

/* What a file is to a package that is built for ROCm. */
enum gp_gfx_role {
    GP_GFX_OWN,
    GP_GFX_BLAS, /* rocBLAS, without which next to no program works */
    GP_GFX_OTHER,
};
enum gp_gfx_role gp_gfx_role_of(const struct gp_scanned *file);

/*
 * Of the folders of rocBLAS's kernels that lie beside the units' files. It fails if none has the
 * chip, and is no code at all if one has it or there is none.
 */
struct gp_tally gp_blas_tally(const gpuprobe_scan *scan, const struct gp_scan_unit *first,
                              const struct gp_scan_unit *end, const gpuprobe_record *device);

/* The verdicts of a scan, in scan_verdicts.c */

struct gp_tally gp_file_tally(const struct gp_scanned *file, const gpuprobe_record *device);
/* Where its main library has nothing that runs, that is the whole unit's answer. */
struct gp_tally gp_unit_tally(const gpuprobe_scan *scan, size_t unit,
                              const gpuprobe_record *device);

/* The units that one program uses: those of a path, or of an environment within it. */
struct gp_build {
    const gpuprobe_scan *scan;
    const struct gp_scan_unit *first, *end;
};

struct gp_build gp_build_at(const gpuprobe_scan *scan, size_t origin);
/* Of all its code together. */
struct gp_tally gp_build_tally(struct gp_build build, const gpuprobe_record *device);
enum gpuprobe_verdict gp_tally_verdict(const gpuprobe_scan *scan, const struct gp_tally *tally);
/* A GPU of the code's own vendor says more than another, and one that can be used says most. */
int gp_relevance(const struct gp_tally *tally, const gpuprobe_record *device);
/* These two set the message, or add to it. */
void gp_say_tally(const char *name, const struct gp_tally *tally, const gpuprobe_record *device);
enum gpuprobe_verdict gp_doubt_the_list(const gpuprobe_snapshot *machine);

/* Whether its folder or its environment works though none of the unit's code runs. */
bool gp_unit_may_fail(const gpuprobe_scan *scan, size_t unit, const gpuprobe_record *device);

/* Short of a yes, the message says why. */
enum gpuprobe_verdict gp_judge_unit(const gpuprobe_scan *scan, size_t unit,
                                    const gpuprobe_snapshot *machine);

/*
 * In pick.c, for a build whose every package runs on some GPU. Names the GPUs that its runtime will
 * see and on which it does not run, and any better GPU that it cannot use. `setting` gets the
 * visibility variables that leave those out, or nothing.
 */
void gp_put_unserved(struct gp_text *out, struct gp_text *setting, struct gp_build build,
                     const gpuprobe_snapshot *machine, bool hides_uuids);

bool gp_scan_has_amd_code(const gpuprobe_scan *scan);

/* Fails for a scan that only lists. */
int gp_scan_can_be_judged(const gpuprobe_scan *scan);

#endif
