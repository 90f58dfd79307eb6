#include "doctor/environment/inventory.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/paths.h"
#include "base/words.h"
#include "scan/frameworks.h"

#define MOST_LOST 1024

static const char *name_of(const struct gp_scanned *file)
{
    return gp_base_name(gp_path_on_disk(file));
}

static int by_name(const void *left, const void *right)
{
    const struct gp_scanned *first = *(const struct gp_scanned *const *)left,
                            *second = *(const struct gp_scanned *const *)right;
    const int order = strcmp(name_of(first), name_of(second));

    return order ? order : GP_ORDER(first->position, second->position);
}

static int by_identity(const void *left, const void *right)
{
    const struct gp_scanned *first = *(const struct gp_scanned *const *)left,
                            *second = *(const struct gp_scanned *const *)right;

    return memcmp(first->identity, second->identity, sizeof first->identity);
}

static void add_site(struct gp_inventory *inventory, const char *folder, size_t length)
{
    const size_t used = strlen(inventory->outer_sites);

    gp_format(inventory->outer_sites + used, sizeof inventory->outer_sites - used,
              "%.*s:", (int)length, folder);
}

static void find_sites(struct gp_inventory *inventory, const struct gp_scanned *file)
{
    const char *variable = gp_os_variable("PYTHONPATH"), *end;
    char path[GP_PATH_SIZE];

    /* One file or one package was named, and its neighbours were not scanned. */
    if (file->environment_length == 0 && gp_os_resolve(gp_path_on_disk(file), path) == 0 &&
        (end = strstr(path, "-packages/")))
        add_site(inventory, path, (size_t)(end - path) + strlen("-packages"));
    if (variable)
        add_site(inventory, variable, strlen(variable));
}

bool gp_inventory_make(struct gp_inventory *inventory, const gpuprobe_scan *scan,
                       const struct gp_scan_unit *first, const char *prefix)
{
    const struct gp_scan_unit *end = &scan->units[first->end_neighbour];
    size_t count = 0;

    *inventory = (struct gp_inventory){.scan = scan};
    gp_format(inventory->prefix, sizeof inventory->prefix, "%s", prefix);
    find_sites(inventory, first->files[0]);
    for (const struct gp_scan_unit *at = first; at < end; at++)
        count += at->count;
    inventory->files = calloc(2 * count + 1, sizeof(struct gp_scanned *));
    if (!inventory->files)
        return false;
    for (const struct gp_scan_unit *at = first; at < end; at++) {
        for (size_t i = 0; i < at->count; i++) {
            /* A toolkit's stubs are for the linker. */
            if (at->files[i]->contents.is_linked && !*at->files[i]->field[GP_SCAN_MEMBER] &&
                !strstr(gp_path_on_disk(at->files[i]), "/stubs/"))
                inventory->files[inventory->count++] = at->files[i];
        }
    }
    qsort(inventory->files, inventory->count, sizeof(struct gp_scanned *), by_name);
    inventory->by_identity = memcpy(inventory->files + count, inventory->files,
                                    inventory->count * sizeof(struct gp_scanned *));
    qsort(inventory->by_identity, inventory->count, sizeof(struct gp_scanned *), by_identity);
    return true;
}

void gp_inventory_free(struct gp_inventory *inventory)
{
    free(inventory->files);
    free(inventory->lost);
}

bool gp_inventory_lose(struct gp_inventory *inventory, const struct gp_scan_unit *owner,
                       const char *name)
{
    if (!inventory->lost)
        inventory->lost = calloc(MOST_LOST, sizeof *inventory->lost);
    if (inventory->lost && inventory->lost_count < MOST_LOST) {
        struct gp_lost_library *lost = &inventory->lost[inventory->lost_count++];

        lost->owner = owner;
        gp_format(lost->name, sizeof lost->name, "%s", name);
    }
    return inventory->lost != NULL;
}

const struct gp_lost_library *gp_inventory_lost(const struct gp_inventory *inventory,
                                                const char *name)
{
    for (size_t i = 0; i < inventory->lost_count; i++) {
        if (strcmp(inventory->lost[i].name, name) == 0)
            return &inventory->lost[i];
    }
    return NULL;
}

/* Steps through the files whose names begin with `start`. *position begins as SIZE_MAX. */
static const struct gp_scanned *next_like(const struct gp_inventory *inventory, const char *start,
                                          size_t length, size_t *position)
{
    if (++*position == 0) {
        for (size_t high = inventory->count; *position < high;) {
            const size_t middle = *position + (high - *position) / 2;

            if (strncmp(name_of(inventory->files[middle]), start, length) < 0)
                *position = middle + 1;
            else
                high = middle;
        }
    }
    return *position < inventory->count &&
                   strncmp(name_of(inventory->files[*position]), start, length) == 0
               ? inventory->files[*position]
               : NULL;
}

static bool find_outside(const struct gp_inventory *inventory, const char *name,
                         char path[GP_PATH_SIZE])
{
    const struct gp_framework *framework = gp_framework_of_interface(name);
    const char *sites = inventory->outer_sites;
    char site[GP_PATH_SIZE], pattern[GP_PATH_SIZE];

    if (!framework && !gp_cuda_library_of_file(name))
        return false;
    gp_format(pattern, sizeof pattern, "/%s/lib/%s", framework ? framework->name : "nvidia/*",
              name);
    while (gp_next_folder(&sites, site)) {
        if (gp_find_newest("", site, pattern, path))
            return true;
    }
    return false;
}

/* No package looks for a vendor's library among those that another carries for itself. */
static bool is_shared(const struct gp_scan_unit *owner, const char *name)
{
    return owner->is_cuda_library || owner->framework || owner->kind != GP_PACKAGE ||
           gp_list_matches("nvidia rocm* -rocm-sdk*", owner->project) ||
           !(gp_is_vendors_library(false, name) || gp_is_vendors_library(true, name));
}

bool gp_inventory_find(const struct gp_inventory *inventory, const char *name,
                       const struct gp_scan_unit *user, char path[GP_PATH_SIZE])
{
    const struct gp_scanned *file;
    size_t position = SIZE_MAX;

    /* libcublas.so.12 may be a link to libcublas.so.12.9.1.4. */
    while ((file = next_like(inventory, name, strlen(name), &position))) {
        const struct gp_scan_unit *owner = &inventory->scan->units[file->unit];
        const char *own = gp_path_on_disk(file);

        if (owner != user && !is_shared(owner, name))
            continue;
        gp_format(path, GP_PATH_SIZE, "%.*s%s", (int)(gp_base_name(own) - own), own, name);
        if (gp_os_access(path, GP_OS_FIND) == 0)
            return true;
    }
    return find_outside(inventory, name, path);
}

const char *gp_inventory_other_version(const struct gp_inventory *inventory, const char *name)
{
    const char *suffix = strstr(name, ".so.");
    size_t position = SIZE_MAX;
    const struct gp_scanned *file;

    while (suffix && (file = next_like(inventory, name, (size_t)(suffix - name) + 4, &position))) {
        if (!gp_starts_with_word(name_of(file), name) &&
            is_shared(&inventory->scan->units[file->unit], name))
            return name_of(file);
    }
    return NULL;
}

const struct gp_scanned *gp_inventory_identify(const struct gp_inventory *inventory,
                                               const struct gp_object *object)
{
    const struct gp_scanned wanted = {.identity = {object->identity[0], object->identity[1]}},
                            *key = &wanted;
    const struct gp_scanned *const *found = bsearch(&key, inventory->by_identity, inventory->count,
                                                    sizeof(struct gp_scanned *), by_identity);

    return found ? *found : NULL;
}
