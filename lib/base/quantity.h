/* Numbers with units, as people type and read them. */
#ifndef GP_BASE_QUANTITY_H
#define GP_BASE_QUANTITY_H

#include <stddef.h>

enum gp_unit {
    GP_UNIT_NONE,
    GP_UNIT_BYTES,
    GP_UNIT_BYTES_PER_SECOND,
    GP_UNIT_BITS,
    GP_UNIT_HERTZ,
    GP_UNIT_SECONDS,
    GP_UNIT_FLOPS,
    GP_UNIT_OPERATIONS, /* per second */
    GP_UNIT_WATTS,
    GP_UNIT_CELSIUS,
    GP_UNIT_FRACTION, /* typed and shown as a percentage */
};

/* "B/s", or "" for no unit. */
const char *gp_unit_symbol(enum gp_unit unit);

/* The whole of `text`, such as "16GiB" or "1.5 GHz", in base units. A failure sets the message. */
int gp_quantity_parse(const char *text, enum gp_unit unit, double *value);

#define GP_QUANTITY_SIZE 48

/* Rounded for reading, such as "139.8 GiB". Returns `buffer`. */
const char *gp_quantity_format(char buffer[GP_QUANTITY_SIZE], double value, enum gp_unit unit);

#endif
