/* All that is known of particular frameworks, and of the vendors' libraries. */
#ifndef GP_SCAN_FRAMEWORKS_H
#define GP_SCAN_FRAMEWORKS_H

#include <stdbool.h>
#include <stddef.h>

/* For a package with a library for each release of CUDA or ROCm, which loads its host's. */
struct gp_choice {
    const char *start;         /* of their names, which go on as in "124" for CUDA 12.4 */
    const char *variable;      /* that names another release in the same way */
    const char *nearest_since; /* from this release on, one of the same major release will do */
};

/* A list is globs with a space between them. Any text but the first two may be NULL. */
struct gp_framework {
    const char *name;
    const char *packages;       /* its projects on PyPI and conda-forge */
    const char *main_libraries; /* it works only if each that is there does */
    const char *vital;          /* other libraries that it does not start without */
    const char *build;          /* what to install, with # and @ for CUDA's major and minor */
    const char *opens;          /* the CUDA libraries that it opens as it runs */
    const char *opener;         /* the library that opens them, whose search path counts */
    const char *interface;      /* the libraries that its extensions link */
    const char *symbols;        /* and what they take from them */
    const char *host;           /* the framework whose CUDA release it must share */
    const char *core;           /* the package whose version all of its others must have */
    /* Before this release it does not find NVIDIA's wheels by itself. */
    const char *finds_wheels_since;
    const char *must_call; /* for it to find them */
    /* From this release on it loads them before the loader looks, if it has any `preloader`. */
    const char *preloads_since;
    const char *preloader;
    const char *other_apis; /* the libraries of its builds for Vulkan and the like */
    struct gp_choice choice, rocm_choice;
    bool is_used_alone;   /* its programs do not import another framework first */
    bool ties_extensions; /* to the releases that they require, as an interface in C++ does */
    bool is_often_on_cpu; /* other packages bring its CPU build along */
};

struct gp_cuda_library {
    const char *name;    /* as in libcublas.so.12, and in the names of its packages */
    const char *project; /* its name on PyPI, between "nvidia-" and "-cu12" */
    const char *symbols; /* how they begin, after any underscores */
    bool is_optional;    /* a framework works though this has no code for the GPU */
};

/* A package that is of no use without a library of another. */
struct gp_companion {
    const char *project;
    const char *library;
    const char *suffix; /* that takes the place of the project's last word in the other's name */
};

/* Each is NULL for none. A project's name is in lower case, with hyphens. */
const struct gp_framework *gp_framework_of_project(const char *project);
const struct gp_framework *gp_framework_of_main_library(const char *file_name);
const struct gp_framework *gp_framework_of_interface(const char *file_name);
const struct gp_cuda_library *gp_cuda_library_of_file(const char *file_name);
const struct gp_cuda_library *gp_cuda_library_named(const char *name);
const struct gp_companion *gp_companion_of(const char *project);
/* A list of the libraries that this one may open by name, and cannot work without. */
const char *gp_parts_of(const char *file_name);

/* Whether it is one of ROCm's libraries, or else one of CUDA's. */
bool gp_is_vendors_library(bool of_rocm, const char *file_name);

/* Spells the first `length` bytes of a name as a project's is compared. */
void gp_name_project(char project[64], const char *name, size_t length);
/* Of a name such as "nvidia_nccl_cu12-2.21.5". The version may be "". */
void gp_split_package_name(const char *name, char project[64], char version[32]);

/* Whether it uses its framework's kernels wherever its own do not run. */
bool gp_has_fallback(const char *project);
/* Whether it is a part of NVIDIA's toolkit or libraries, and if so whether it is optional. */
bool gp_is_cuda_project(const char *project, bool *is_optional);

/* Copies the next item of a list, and moves past it. False at the end, and for NULL. */
bool gp_next_item(const char **list, char item[64]);
bool gp_list_matches(const char *list, const char *text);

#endif
