/* A scan: the files with GPU code under some paths, and the packages that they belong to. */
#ifndef GP_SCAN_SCAN_H
#define GP_SCAN_SCAN_H

#include "scan/names.h"

/* The fields of gpuprobe_scan_text(). */
enum gp_scan_field {
    GP_SCAN_PATH,
    GP_SCAN_MEMBER,
    GP_SCAN_PACKAGE,
    GP_SCAN_TARGETS,
    GP_SCAN_TOOLKIT,
    GP_SCAN_DRIVER,
    GP_SCAN_JIT_DRIVER,
    GP_SCAN_ERROR,
    GP_SCAN_FIELD_COUNT
};

extern const char *const gp_scan_field_names[];

struct gp_scanned {
    char *field[GP_SCAN_FIELD_COUNT]; /* NULL for none; valid UTF-8 once the scan is finished */
    char *raw_path;                   /* only where the path is not valid UTF-8 */
    char *displaced; /* another package that lists the file, whose own copy may be gone */
    struct gp_contents contents;
    uint64_t size, identity[2]; /* of a file on disk */
    size_t origin;              /* which of the paths led to it */
    size_t position;            /* in the walk */
    size_t unit;
    /* How much of its path names its environment, and the folder with pip's lists. Zero: none. */
    size_t environment_length, site_length;
    int status;     /* that goes with the error */
    bool is_listed; /* else it is a library with no GPU code, which a diagnosis may need */
    bool is_main;   /* its package's main library, or a build of it for another chip */
    bool is_entry;  /* named as a main library is, and with no kernels of its own */
    bool is_condas;
    bool has_listed_size; /* the size that its package's list gives */
};

/* These two are for a scan that is finished. The name has no folder. */
const char *gp_path_on_disk(const struct gp_scanned *file);
const char *gp_file_name(const struct gp_scanned *file);

/* What gets one verdict. Only a file that was named is one by itself. */
enum gp_unit_kind {
    GP_NAMED_FILE,
    GP_PACKAGE,
    GP_LOOSE_FILES, /* the rest of a folder */
};

struct gp_scan_unit {
    const char *name;
    enum gp_unit_kind kind;
    size_t origin;
    struct gp_scanned **files; /* the listed ones first */
    size_t count, listed;
    size_t first_neighbour, end_neighbour; /* the units of its environment */
    char project[64];                      /* in lower case, with hyphens */
    char version[32];
    const struct gp_framework *framework;
    bool is_framework; /* a known one, that is no extension of another */
    bool is_often_on_cpu;
    bool has_known_main; /* by the table of frameworks, and not by a guess */
    bool is_cuda_library;
    bool is_optional;
};

bool gp_unit_has_kernels(const struct gp_scan_unit *unit);
/* What built its main library, or else the newest. Zero if that is not known. */
unsigned gp_unit_toolkit(const struct gp_scan_unit *unit);

/* A folder rocblas/library, from which rocBLAS reads its kernels for matrix products. */
struct gp_blas_folder {
    char *parent; /* the path up to "rocblas"; a zip counts as a folder */
    size_t origin;
    /* The chips that have an index under a name that rocBLAS tries, and under some other name. */
    struct gp_gfx_code indexed[GP_MOST_TARGETS], doubtful[GP_MOST_TARGETS];
    unsigned indexed_count, doubtful_count;
    bool has_common_index; /* for every chip that the library was built for */
    bool is_overridden;    /* ROCBLAS_TENSILE_LIBPATH is set */
    struct gp_blas_folder *next;
};

struct gpuprobe_scan {
    uint32_t flags;
    char **paths; /* valid UTF-8 */
    bool *holds_many;
    size_t path_count;
    struct gp_scanned *files; /* in the walk's order; once finished, the listed ones come first */
    size_t count;             /* of those that are listed */
    size_t total;
    struct gp_scanned **files_by_unit;
    struct gp_scan_unit *units; /* by origin, and then by environment */
    size_t unit_count;
    struct gp_blas_folder *blas_folders;
};

int gp_make_units(gpuprobe_scan *scan);
/* Or of the next origin that has any, or else the count. */
size_t gp_first_unit_of(const gpuprobe_scan *scan, size_t origin);

/* The state of a scan that is under way. */
struct gp_walk {
    gpuprobe_scan *scan;
    size_t origin;
    int status; /* only what ends the scan: no memory, or a stop */
    gpuprobe_progress progress;
    void *data;
    const char *name; /* of what is being read */
    double done;
    double share; /* of the whole scan that it stands for */
    struct gp_identities *seen;
    const char *top;           /* the folder that was named, with every link followed */
    size_t environment_length; /* as in gp_scanned */
    enum gp_context context;
};

/* Where a file is. `member` and `package` may be NULL. */
struct gp_whereabouts {
    const char *path;
    const char *member;
    const char *package;
};

/* Reports progress, and is false once the scan must end. */
bool gp_walk_goes_on(void *walk);

/* A file on disk, of any format. */
void gp_walk_file(struct gp_walk *walk, const char *path);

/*
 * Takes the contents over, and lists the file if it has GPU code or a fault, or was named. A
 * library is kept in any case. The reading can then go on to another member.
 */
void gp_walk_record(struct gp_walk *walk, struct gp_whereabouts where, struct gp_reading *reading,
                    struct gp_contents *contents, bool is_named);

/* These are not in the core. */
void gp_walk_folder(struct gp_walk *walk, const char *path);
void gp_walk_zip(struct gp_walk *walk, const struct gp_bytes *bytes, const char *path);
/* Takes note of a file or a folder if it is, or is within, rocblas/library. */
void gp_note_blas_file(struct gp_walk *walk, struct gp_whereabouts where);
void gp_find_role(struct gp_scan_unit *unit);
/* Whether pip's or conda's packages are installed in the folder, which has these names in it. */
bool gp_holds_packages(const char *folder, char *const *names, size_t count);
/* Gives the files from `first` on, which lie in the folder, to the packages that it records. */
void gp_claim_files(struct gp_walk *walk, const char *folder, char *const *names, size_t count,
                    size_t first);

#endif
