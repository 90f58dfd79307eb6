#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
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

static void advise(struct gp_nodes *nodes, const char *root)
{
    const mode_t group_access = S_IRGRP | S_IWGRP;
    char path[PATH_MAX];
    struct stat node;

    gp_format(path, sizeof path, "%s%s", root, nodes->denied);
    if (nodes->error == EPERM)
        gp_format(nodes->fix, sizeof nodes->fix,
                  "restart the container, whose device rules forbid the node");
    else if (nodes->tegra)
        gp_format(nodes->fix, sizeof nodes->fix,
                  "join the video group with \"sudo usermod -aG video $USER\", and log in again");
    /* Nobody should be told to join root's group. */
    else if (stat(path, &node) == 0 && node.st_gid != 0 &&
             (node.st_mode & group_access) == group_access)
        gp_format(nodes->fix, sizeof nodes->fix,
                  "join its group with \"sudo usermod -aG %ju $USER\", and log in again",
                  (uintmax_t)node.st_gid);
    else
        gp_format(nodes->fix, sizeof nodes->fix, "run \"sudo chmod a+rw %s\"", nodes->denied);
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
        if (!look_at(&one, root, node))
            continue;
        nodes->gpu = true;
        one_usable = !one.error;
        if (!gpus.error)
            gpus = one;
    }
    if (!nodes->error && !one_usable) {
        nodes->error = gpus.error;
        gp_format(nodes->denied, sizeof nodes->denied, "%s", gpus.denied);
    }
    if (nodes->error)
        advise(nodes, root);
}
