/* What the number of an Xid error means, after NVIDIA's catalog. */
#ifndef GP_FACTS_XIDS_H
#define GP_FACTS_XIDS_H

#include "model/fixes.h"

#define GP_XID_FALLEN_OFF 79
#define GP_XID_SWITCH_TIMEOUT 109
#define GP_XID_FIRST_NVLINK5 144
#define GP_XID_LAST_NVLINK5 150
#define GP_XID_RECOVERY_CHANGED 154

enum gp_blame {
    GP_BLAME_HARDWARE,
    GP_BLAME_SUSPECT,
    GP_BLAME_APPLICATION,
    GP_BLAME_COUNT
};

struct gp_xid {
    unsigned first, last;
    enum gp_blame blame;
    enum gp_fix fix;
    const char *meaning;
};

/* A number that the table lacks is suspect. */
struct gp_xid gp_xid(unsigned number);
/* The table's rows, whose numbers rise and leave no gap. NULL past the last. */
const struct gp_xid *gp_xid_at(size_t position);

/* An NVSwitch error that is fatal whatever its line says. The line of any other says if it is. */
bool gp_sxid_is_always_fatal(unsigned number);

#endif
