/* What to probe, and how. */
#ifndef GP_PROBE_OPTIONS_H
#define GP_PROBE_OPTIONS_H

#include "backends/backend.h"
#include "model/selector.h"

/* Library code may take a shallow copy and change it, but frees only what it allocated. */
struct gpuprobe_options {
    enum gp_level level;
    const struct gp_backend *backend; /* NULL: the default, or whatever a saved snapshot holds */
    struct gp_selector device;
    char *from;
    /* What was read from there, for one who probes twice: a pipe can be read only once. */
    const struct gp_saved_text *saved_text;
    char *sysroot;
    double timeout;   /* seconds */
    double since;     /* seconds from 1970, before which the kernel log does not count; or zero */
    uint32_t sources; /* zero asks for every key */
    bool context;     /* may make one, for what cannot be learnt without */
    bool redact;
    bool is_test;            /* of this machine, which GPUPROBE_SNAPSHOT must not stand in for */
    bool is_backend_auto;    /* as with no back end, but a saved snapshot must suit it */
    bool wants_every_vendor; /* a requirement names the vendor, the target or an API */
    bool must_spare_caller;  /* the driver is not to be called here, even if it has been started */
};

extern const char *const gp_level_names[];

/* `options`, or the defaults for NULL. */
const gpuprobe_options *gp_options_or_default(const gpuprobe_options *options);

/* The chosen one, or the default. */
const struct gp_backend *gp_options_backend(const gpuprobe_options *options);

/* The same, but all of them where none was chosen and the caller wants every vendor. */
const struct gp_backend *gp_options_wanted_backend(const gpuprobe_options *options);

/* The seconds in which a loader's drivers are asked one by one, after it has failed. */
double gp_options_second_try(const gpuprobe_options *options);

/* Whether the key has a value only on GPUs that CUDA or KFD lists. */
bool gp_is_native_key(enum gp_key key);

/* What to put before an absolute path: "" on the machine itself. */
const char *gp_options_root(const gpuprobe_options *options);

/* The saved snapshot that stands in for the machine, or NULL. */
const char *gp_options_saved(const gpuprobe_options *options);

#endif
