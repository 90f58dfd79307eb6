/*
 * Each source fills the keys that it knows, and gives a reason for those that it cannot. `root`
 * goes before every path, and `wanted` is a mask of gp_source.
 */
#ifndef GP_SOURCES_SOURCES_H
#define GP_SOURCES_SOURCES_H

#include "model/snapshot.h"

/* The reason for a value that an old driver lacks, as against one whose query failed. */
#define GP_NOT_REPORTED "this driver does not report it"

void gp_read_host(gpuprobe_record *system);
void gp_read_driver_version(gpuprobe_record *system, const char *root);
void gp_read_toolkit(gpuprobe_record *system, const char *root);
void gp_read_tegra(gpuprobe_record *system, const char *root);

/* A cudart older than 12.0 initialises CUDA when it is asked for its version. */
void gp_read_cudart(gpuprobe_record *system, bool may_initialise);

/* Leaves cuda.status to the caller, who has cuda.error_code and this to go by. */
struct gp_cuda_attempt {
    bool loaded;
    bool inherited; /* libcuda was in the process before this process first opened it */
    char problem[512];
};
void gp_read_cuda(gpuprobe_snapshot *snapshot, uint32_t wanted, struct gp_cuda_attempt *attempt);

/* Adds to the devices that CUDA listed. */
void gp_read_nvml(gpuprobe_snapshot *snapshot, const char *root);

/* Adds every platform's devices, and sets device_count and probe.message. */
void gp_read_opencl(gpuprobe_snapshot *snapshot);

/* These add devices from files alone. The first two return zero or an errno value. */
int gp_list_pci_gpus(gpuprobe_snapshot *snapshot, const char *root);
int gp_list_procfs_gpus(gpuprobe_snapshot *snapshot, const char *root);
void gp_list_tegra_gpu(gpuprobe_snapshot *snapshot, const char *root);

/* These go by the device's pci.address. */
void gp_read_pci_device(gpuprobe_record *device, const char *root);
void gp_read_gpu_information(gpuprobe_record *device, const char *root);

/* What /dev shows, learnt without opening anything there. */
struct gp_nodes {
    bool control; /* /dev/nvidiactl */
    bool gpu;     /* some /dev/nvidiaN */
    bool uvm;
    bool tegra;
    bool wsl;
    char denied[32]; /* the first node that this process may not use, or "" */
    int error;       /* why not */
    char fix[160];
};
void gp_read_nodes(struct gp_nodes *nodes, const char *root);

#endif
