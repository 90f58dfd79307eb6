/* What the kernel's log and the driver's recovery action say. */
#include <stdlib.h>
#include <string.h>

#include "facts/xids.h"
#include "verdict/rule.h"

/* The catalog is of data-centre GPUs. On a GeForce a game often causes this, and the GPU goes on.
 */
static bool is_a_crashed_game(const gpuprobe_record *device, unsigned number)
{
    return number == GP_XID_SWITCH_TIMEOUT && gp_known(device, GP_KEY_INDEX) &&
           strstr(gp_string(device, GP_KEY_NAME, ""), "GeForce");
}

static void report_xids(struct gp_case *c, enum gp_key key, enum gp_weight usual,
                        const char *remark)
{
    c->subject = gp_keys[key].name;
    for (const char *next = gp_string(c->record, key, ""); *next; next += strspn(next, " ")) {
        const int length = (int)strcspn(next, " ");
        const unsigned number = (unsigned)strtoul(next, NULL, 10);
        const struct gp_xid xid = gp_xid(number);
        const enum gp_weight weight =
            usual == GP_WEIGHT_FAULT && is_a_crashed_game(c->record, number) ? GP_WEIGHT_WARNING
                                                                             : usual;
        const bool is_lesser = weight == GP_WEIGHT_WARNING && xid.blame == GP_BLAME_HARDWARE;
        const struct gp_advice advice = {is_lesser ? GP_FIX_TEST_IF_REPEATED : xid.fix, NULL};

        gp_report_as(c, weight, weight == GP_WEIGHT_NOTE ? GP_ADVICE(NONE) : advice,
                     "Xid %.*s: %s%s", length, next, xid.meaning, remark);
        next += length;
    }
}

void gp_check_hardware_xids(struct gp_case *c)
{
    /* A reset leaves no line in the log. */
    report_xids(c, GP_KEY_XID_HARDWARE, c->weight,
                gp_choice(c->record, GP_KEY_RECOVERY_ACTION) == GP_RECOVERY_NONE
                    ? "; if the GPU has been reset since, give that time with --since"
                    : "");
}

void gp_check_other_xids(struct gp_case *c)
{
    report_xids(c, GP_KEY_XID_SUSPECT, c->weight, "");
    report_xids(c, GP_KEY_XID_APPLICATION, GP_WEIGHT_NOTE, "; as a rule, no fault of the GPU");
    report_xids(c, GP_KEY_XID_EARLIER, GP_WEIGHT_NOTE, "; it is from before a restart or --since");
}

void gp_check_logged_fault(struct gp_case *c)
{
    const char *fault = gp_string(c->record, GP_KEY_KERNEL_LOG_FAULT, "");

    /* The driver tries again at each use, and logs no success. */
    if (*fault && gp_known(c->record, GP_KEY_INDEX) && !strstr(fault, "PCIe error"))
        gp_report_as(c, GP_WEIGHT_WARNING, GP_ADVICE(TEST_IF_REPEATED),
                     "it works now, but earlier %s", fault);
    else if (*fault)
        gp_report(c, "%s", fault);
}

void gp_check_recovery(struct gp_case *c)
{
    const int action = gp_choice(c->record, GP_KEY_RECOVERY_ACTION);

    if (action == GP_RECOVERY_REBOOT || action == GP_RECOVERY_REBOOT_SYSTEM ||
        action == GP_RECOVERY_RESET_BUS)
        c->advice = GP_ADVICE(REBOOT_OR_REPORT);
    else if (action == GP_RECOVERY_RECOVER_IMEX)
        c->advice = GP_ADVICE(RECOVER_IMEX);
    if (gp_known(c->record, GP_KEY_RECOVERY_ACTION) && action != GP_RECOVERY_NONE)
        gp_report(c, "the driver asks for a recovery action: %s",
                  gp_string(c->record, GP_KEY_RECOVERY_ACTION, ""));
}

void gp_check_switches(struct gp_case *c)
{
    const char *errors = gp_string(c->record, GP_KEY_SXID_FATAL, "");

    if (*errors)
        gp_report(c, "an NVSwitch has logged fatal errors (SXid@address): %s", errors);
}

void gp_check_other_gpus(struct gp_case *c)
{
    const char *others = gp_string(c->record, GP_KEY_XID_OTHER_GPUS, "");

    if (*others)
        gp_report(c, "the kernel log has faults of GPUs that were not examined: %s", others);
}
