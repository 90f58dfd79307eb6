/* The property table: every key, declared once, in the .def files beside this one. */
#ifndef GP_MODEL_KEYS_H
#define GP_MODEL_KEYS_H

#include <gpuprobe.h>

#include "base/quantity.h"

/* What a probe must open to learn a key. A derived key names all that it is made from. */
enum gp_source {
    GP_SOURCE_HOST = 1 << 0, /* always read */
    GP_SOURCE_PROCFS = 1 << 1,
    GP_SOURCE_TEGRA = 1 << 2,
    GP_SOURCE_TOOLKIT = 1 << 3,
    GP_SOURCE_LIBCUDA = 1 << 4, /* loads the driver, without cuInit */
    GP_SOURCE_CUDART = 1 << 5,
    GP_SOURCE_DEVICES = 1 << 6,  /* the list of devices, and what is cheap to ask of each */
    GP_SOURCE_IDENTITY = 1 << 7, /* name and UUID, which take a slow file at the files level */
    GP_SOURCE_CLOCKS = 1 << 8,   /* half a millisecond each */
    GP_SOURCE_PEERS = 1 << 9,
    GP_SOURCE_SYSFS = 1 << 10,
    GP_SOURCE_NVML = 1 << 11,
    GP_SOURCE_OPENCL = 1 << 12,
    GP_SOURCE_BENCH = 1 << 13,
};

#define GP_EVERY_SOURCE (GP_SOURCE_BENCH - 1U)

enum gp_key_flag {
    GP_SYSTEM = 1 << 0,   /* of the machine; the rest are of a device */
    GP_VOLATILE = 1 << 1, /* changes from one probe to the next */
    GP_PRIVATE = 1 << 2,  /* identifies a machine, so it is redacted */
    GP_PLACE = 1 << 3,    /* says where a device is, so it differs between equal devices */
};

enum gp_key {
#define KEY(id, ...) GP_KEY_##id,
#include "model/keys.def"
#undef KEY
    GP_KEY_COUNT
};

struct gp_key_info {
    const char *name;
    const char *meaning;
    enum gpuprobe_type type;
    enum gp_unit unit;
    uint32_t sources;
    uint32_t flags;
};

extern const struct gp_key_info gp_keys[GP_KEY_COUNT];

#define gp_each_key(key) for (enum gp_key key = 0; (key) < GP_KEY_COUNT; (key)++)

/* By exact name, without a message. GP_KEY_COUNT if there is none. */
enum gp_key gp_key_exact(const char *name);

/* Ignores case. A failure's message offers the nearest key. */
int gp_key_find(const char *name, enum gp_key *key);

const char *gp_type_name(enum gpuprobe_type type);

#endif
