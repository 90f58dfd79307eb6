/* Whole uses of the library, from the first call to the last free, for the tests of faults. */
#ifndef TEST_SCENARIOS_H
#define TEST_SCENARIOS_H

#include "support.h"

struct scenario {
    const char *name;
    /* Returns the first failing status. On success *text, to be freed, is what a user would see. */
    int (*run)(char **text);
    bool varies; /* its text differs from one run to the next */
};

extern const struct scenario scenarios[];
extern const int scenario_count;

/* Loads the stand-in driver and fills root(). Returns the driver's handle. */
void *set_scene(void);

#endif
