#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "base/text.h"
#include "sources/sources.h"

/* The kernel's access check covers a container's device rules too, which fail with EPERM. */
static bool look_at(struct gp_nodes *nodes, const char *root, const char *node)
{
    char path[PATH_MAX];

    gp_format(path, sizeof path, "%s%s", root, node);
    if (faccessat(AT_FDCWD, path, R_OK | W_OK, AT_EACCESS) == 0)
        return true;
    if (errno != EACCES && errno != EPERM)
        return false;
    if (!nodes->error) {
        nodes->error = errno;
        gp_format(nodes->denied, sizeof nodes->denied, "%s", node);
    }
    return true;
}

void gp_read_nodes(struct gp_nodes *nodes, const char *root)
{
    struct gp_nodes gpus = {0};
    bool one_usable = false;
    char node[32];

    *nodes = (struct gp_nodes){0};
    nodes->control = look_at(nodes, root, "/dev/nvidiactl");
    nodes->uvm = look_at(nodes, root, "/dev/nvidia-uvm");
    nodes->wsl = look_at(nodes, root, "/dev/dxg");
    nodes->tegra = look_at(nodes, root, "/dev/nvmap");
    nodes->tegra |= look_at(nodes, root, "/dev/nvhost-ctrl-gpu");
    nodes->tegra |= look_at(nodes, root, "/dev/nvgpu/igpu0/ctrl");

    /* A scheduler denies the GPUs of other jobs, so one usable GPU is enough. */
    for (unsigned minor = 0; minor < 32 && !one_usable; minor++) {
        struct gp_nodes one = {0};

        gp_format(node, sizeof node, "/dev/nvidia%u", minor);
        one_usable = look_at(&one, root, node) && !one.error;
        if (!gpus.error)
            gpus = one;
    }
    if (!nodes->error && !one_usable) {
        nodes->error = gpus.error;
        gp_format(nodes->denied, sizeof nodes->denied, "%s", gpus.denied);
    }
}
