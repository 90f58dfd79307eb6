/* Vendor libraries, opened at run time. */
#ifndef GP_BASE_LIBRARY_H
#define GP_BASE_LIBRARY_H

#include <stdbool.h>
#include <stddef.h>

struct gp_symbol {
    const char *name;
    size_t offset; /* of the function pointer in the caller's struct */
};

/*
 * Opens a library for good, since unloading an initialised driver crashes. On failure it returns
 * NULL and gives the loader's words in `error`.
 */
void *gp_library_open(const char *name, char *error, size_t size);

/*
 * Fills the function pointers of `table` that are still NULL, so a fallback name goes after the
 * preferred one. A missing symbol leaves its pointer NULL.
 */
void gp_library_bind(void *library, const struct gp_symbol *symbols, size_t count, void *table);

/* The file that holds `address`, with links resolved. `path` has PATH_MAX bytes. */
bool gp_library_path(const void *address, char *path);

#endif
