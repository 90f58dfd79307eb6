/* What glibc's loader would do with a library, worked out from the files. Nothing is loaded. */
#ifndef GP_DOCTOR_ENVIRONMENT_LOADER_H
#define GP_DOCTOR_ENVIRONMENT_LOADER_H

#include "doctor/environment/inventory.h"
#include "scan/frameworks.h"

/* When a package's own code loads a library from the environment, by its full path. */
enum gp_preloading {
    GP_PRELOADS_NOTHING,
    GP_PRELOADS_IF_NOT_FOUND, /* by the file's own paths, or by LD_LIBRARY_PATH */
    GP_PRELOADS_FIRST,
};

/* PyTorch and all that it needs are some fifty. */
#define GP_MOST_OBJECTS 512

/* One imagined process. */
struct gp_loader {
    const char *root; /* of the machine's own libraries */
    const struct gp_inventory *inventory;
    bool *out_of_memory;
    bool is_for_rocm;          /* its libraries then take the place of CUDA's */
    struct gp_object *program; /* the environment's Python, or NULL */
    struct gp_object *objects[GP_MOST_OBJECTS];
    size_t count;
    /* The caller sets these before each load. */
    const struct gp_scan_unit *unit;
    enum gp_preloading preloading;
    const struct gp_framework *host; /* that is loaded, and whose symbols an extension takes */
};

#define GP_MOST_MISSING 16

/* It starts as zeros, and several loads may add to it. */
struct gp_load_result {
    char missing[GP_MOST_MISSING][64]; /* the vendor's, in order of name */
    size_t missing_count;
    const struct gp_lost_library *lost; /* the first other one that is needed, and is gone */
    bool was_preloaded;                 /* one was found only because the package loads it itself */
    /* The first symbol that is lacking. These point into objects that are still loaded. */
    const char *symbol;
    const struct gp_object *user;
    const struct gp_object *provider; /* NULL for the host */
};

void gp_loader_start(struct gp_loader *loader);
void gp_loader_end(struct gp_loader *loader);
/* Forgets all but the first `count` objects. */
void gp_loader_unload(struct gp_loader *loader, size_t count);

/* As dlopen with RTLD_NOW, which is how Python loads. NULL if it is no ELF file. */
const struct gp_object *gp_loader_load(struct gp_loader *loader, const char *path,
                                       struct gp_load_result *result);
/* The same for a name, which `opener` gives to dlopen. */
void gp_loader_open(struct gp_loader *loader, const struct gp_object *opener, const char *name,
                    struct gp_load_result *result);
/* Whether that would find a file. */
bool gp_loader_can_open(struct gp_loader *loader, const struct gp_object *opener, const char *name);
/* NULL if the file is not loaded. */
const struct gp_object *gp_loader_find(const struct gp_loader *loader,
                                       const struct gp_scanned *file);

static inline bool gp_load_has_failed(const struct gp_load_result *result)
{
    return result->missing_count > 0 || result->lost || result->symbol;
}

#endif
