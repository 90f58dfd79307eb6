/* Expected values that are kept as tab-separated files under tests/data. */
#ifndef TEST_TABLE_H
#define TEST_TABLE_H

#include "support.h"

#define TABLE_COLUMNS 8

struct table {
    int count;
    const char *row[2048][TABLE_COLUMNS];
};

/* Without the heading. Each call replaces the table of the last. */
const struct table *read_table(const char *name);

/* The text of a file under tests/data, valid until the next call. */
char *read_data(const char *name);

/* Whether a list with spaces between its items has this one. */
bool list_has(const char *list, const char *item);

#endif
