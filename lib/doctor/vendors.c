/* Which vendors' checks a diagnosis runs, and what it says of the GPUs that CUDA does not use. */
#include <string.h>

#include "backends/cuda/libcuda.h"
#include "backends/vendor.h"
#include "base/file.h"
#include "base/words.h"
#include "doctor/environment/environment.h"
#include "doctor/vendors.h"
#include "gate/loads.h"
#include "probe/probe.h"

bool gp_diagnosis_is_for(const struct gp_diagnosis *diagnosis, const char *backend)
{
    return gp_same_word(gp_options_backend(diagnosis->options)->name, backend);
}

size_t gp_count_with(const gpuprobe_snapshot *gpus, enum gp_key key, int choice)
{
    size_t count = 0;

    for (size_t i = 0; i < gpus->count; i++)
        count += gp_choice(gpus->devices[i], key) == choice;
    return count;
}

void gp_report_unchecked(struct gp_diagnosis *diagnosis, const char *why)
{
    gp_diagnosis_doubt(diagnosis);
    gp_diagnosis_report(diagnosis, GP_WARNING, GP_ADVICE(NONE), "not checked: %s", why);
}

static void name_gpus(struct gp_diagnosis *diagnosis)
{
    gp_diagnosis_begin(diagnosis, "gpu");
    for (size_t i = 0; i < diagnosis->bus->count; i++) {
        const gpuprobe_record *gpu = diagnosis->bus->devices[i];

        if (gp_is_of(gpu, NVIDIA) || gp_integer(gpu, GP_KEY_PARTITION_INDEX, 0) > 0)
            continue;
        gp_diagnosis_focus(diagnosis, gpu);
        gp_diagnosis_report(
            diagnosis, GP_OK, GP_ADVICE(NONE), "%s%s%s%s", gp_string(gpu, GP_KEY_NAME, "a GPU"),
            gp_known(gpu, GP_KEY_TARGET) ? ", target " : "", gp_string(gpu, GP_KEY_TARGET, ""),
            gp_diagnosis_is_for(diagnosis, "cuda") ? ", which CUDA does not use" : "");
    }
}

static void report_no_nvidia(struct gp_diagnosis *diagnosis)
{
    const gpuprobe_record *gpu = diagnosis->bus->devices[0];

    for (size_t i = diagnosis->bus->count; i-- > 0;)
        gpu = gp_is_of(diagnosis->bus->devices[i], AMD) ? diagnosis->bus->devices[i] : gpu;
    gp_diagnosis_begin(diagnosis, "gpu");
    gp_diagnosis_report(
        diagnosis, GP_FAILED,
        GP_ADVICE_ON(USE_OTHER_BUILD, gp_is_of(gpu, AMD) ? "ROCm or Vulkan" : "Vulkan or OpenCL"),
        "there is no NVIDIA GPU on the PCI bus, and CUDA cannot use the GPU here, %s",
        gp_string(gpu, GP_KEY_NAME, "which is another vendor's"));
}

/* CUDA's diagnosis begins so where it has found no GPU of NVIDIA's. */
static bool found_no_nvidia(const gpuprobe_findings *findings)
{
    return findings && findings->count > 0 && findings->items[0].severity == GP_FAILED &&
           strcmp(findings->items[0].field[GP_FIELD_SUBJECT], "gpu") == 0;
}

/* WSL's bus shows no vendor, but Windows brings NVIDIA's libraries along with NVIDIA's GPU. */
static bool is_wsl_without_nvidia(const struct gp_diagnosis *diagnosis,
                                  const gpuprobe_snapshot *listed)
{
    static const char *const signs[] = {GP_WSL_FOLDER "/nvidia-smi",
                                        GP_WSL_FOLDER "/libnvidia-ml.so.1"};
    struct gp_installed libcuda = {.lacks_link = false};

    if (!diagnosis->root || GP_WINDOWS || !diagnosis->findings ||
        gp_access(diagnosis->root, "/dev/dxg", GP_OS_FIND) != 0 ||
        (listed && gp_count_with(listed, GP_KEY_VENDOR, GP_VENDOR_NVIDIA) > 0))
        return false;
    for (size_t i = 0; i < GP_COUNT(signs); i++) {
        if (gp_access(diagnosis->root, signs[i], GP_OS_FIND) == 0)
            return false;
    }
    gp_find_installed(diagnosis->root, &libcuda);
    for (size_t i = 0; !*libcuda.folder && i < diagnosis->findings->count; i++) {
        if (diagnosis->findings->items[i].severity != GP_OK &&
            strcmp(diagnosis->findings->items[i].field[GP_FIELD_SUBJECT], "libcuda") == 0)
            return true;
    }
    return false;
}

/* NVIDIA's driver beside nothing but an integrated GPU suggests a GPU that is switched off. */
static bool is_meant_for_another_vendor(const struct gp_diagnosis *diagnosis,
                                        const gpuprobe_snapshot *gpus)
{
    struct gp_installed libcuda = {.lacks_link = false};
    const char *message = diagnosis->findings->items[0].field[GP_FIELD_MESSAGE];
    bool has_discrete = false;

    /* Any other message says why NVIDIA's GPU is gone. */
    if (!message || !gp_os_glob("there is no *", message))
        return false;
    for (size_t i = 0; i < gpus->count; i++)
        has_discrete |= !gp_bool(gpus->devices[i], GP_KEY_INTEGRATED, true);
    if (diagnosis->root && !GP_WINDOWS)
        gp_find_installed(diagnosis->root, &libcuda);
    return has_discrete || (gpus->count > 0 && !*libcuda.folder);
}

/* A package such as bitsandbytes brings AMD's code into an environment for CUDA. */
static bool is_for_rocm(const gpuprobe_scan *scan)
{
    bool has_rocm_build = false;

    for (size_t i = 0; scan && i < scan->unit_count; i++) {
        const struct gp_scan_unit *unit = &scan->units[i];

        if (!gp_unit_has_kernels(unit))
            has_rocm_build |= gp_is_rocm_build(unit);
        else if (unit->is_framework)
            return false;
    }
    return has_rocm_build;
}

static int diagnose_nvidia(struct gp_diagnosis *diagnosis, const gpuprobe_scan *scan)
{
    gpuprobe_options options = *diagnosis->options;

    if (!gp_diagnosis_is_for(diagnosis, "cuda") && !gp_diagnosis_is_for(diagnosis, "all"))
        return GPUPROBE_OK;
    if (gp_diagnosis_is_for(diagnosis, "all")) {
        options.device.count = 0;
        scan = is_for_rocm(scan) ? NULL : scan;
    }
    options.backend = &gp_cuda_backend;
    return gp_diagnose_cuda(&options, scan, &diagnosis->findings);
}

/* The back end that a snapshot was saved with, if it shows that no GPU is NVIDIA's. Else NULL. */
static const struct gp_backend *saved_without_nvidia(const gpuprobe_options *options)
{
    gpuprobe_snapshot *saved = NULL;
    const struct gp_backend *backend = NULL;

    if (gp_options_saved(options) && (!options->backend || options->backend == &gp_all_backend) &&
        gp_probe_saved(options, &saved) == GPUPROBE_OK && saved->count > 0 &&
        gp_count_with(saved, GP_KEY_VENDOR, GP_VENDOR_NVIDIA) == 0)
        backend = gp_backend_of(&saved->system);
    gpuprobe_snapshot_free(saved);
    return backend == &gp_all_backend || backend == &gp_amd_backend ? backend : NULL;
}

static int list_gpus(const struct gp_diagnosis *diagnosis, gpuprobe_snapshot **gpus,
                     gpuprobe_snapshot **listed)
{
    gpuprobe_options options = *diagnosis->options;
    int status = GPUPROBE_OK;

    options.sources = 0;
    options.redact = false;
    if (!gp_diagnosis_is_for(diagnosis, "cuda"))
        status = gpuprobe_probe(&options, listed);
    if (status != GPUPROBE_OK)
        return status;
    if (diagnosis->root) {
        *gpus = gp_snapshot_new();
        if (*gpus)
            gp_list_without_drivers(*gpus, diagnosis->root);
        return gp_snapshot_finish(*gpus, GPUPROBE_OK, gpus);
    }
    *gpus = *listed;
    return GPUPROBE_OK;
}

int gp_diagnose_vendors(const gpuprobe_options *options, const gpuprobe_scan *scan,
                        gpuprobe_findings **findings)
{
    struct gp_diagnosis diagnosis = {
        .options = options, .root = gp_options_saved(options) ? NULL : gp_options_root(options)};
    gpuprobe_snapshot *gpus = NULL, *listed = NULL;
    const struct gp_backend *saved = saved_without_nvidia(options);
    gpuprobe_options for_others = *options;
    int status = saved ? GPUPROBE_OK : diagnose_nvidia(&diagnosis, scan);

    /* Whoever gives such a snapshot, or a ROCm build where CUDA has no GPU, asks of another API. */
    for_others.backend = saved ? saved : &gp_amd_backend;
    if (saved)
        diagnosis.options = &for_others;
    if (status == GPUPROBE_OK && !options->backend && diagnosis.root && scan &&
        (gp_scan_has_amd_code(scan) || is_for_rocm(scan)) &&
        (found_no_nvidia(diagnosis.findings) || is_wsl_without_nvidia(&diagnosis, NULL)))
        diagnosis.options = &for_others;
    if (status == GPUPROBE_OK)
        status = list_gpus(&diagnosis, &gpus, &listed);
    if (status == GPUPROBE_OK && gpus) {
        const bool lacks_nvidia = !diagnosis.findings ||
                                  (listed && is_wsl_without_nvidia(&diagnosis, listed)) ||
                                  (found_no_nvidia(diagnosis.findings) &&
                                   (listed || is_meant_for_another_vendor(&diagnosis, gpus)));

        diagnosis.bus = gpus;
        diagnosis.system = &gpus->system;
        if (lacks_nvidia) {
            gpuprobe_findings_free(diagnosis.findings);
            diagnosis.findings = gp_findings_new();
        }
        if (lacks_nvidia && !listed)
            report_no_nvidia(&diagnosis);
        name_gpus(&diagnosis);
        if (listed)
            gp_check_backend(&diagnosis, listed);
        else
            gp_check_hip(&diagnosis);
        if (listed && (lacks_nvidia || is_for_rocm(scan)))
            gp_check_rocm_code(&diagnosis, scan, listed);
        else if (lacks_nvidia && !scan)
            gp_check_rocm_code(&diagnosis, NULL, gpus);
    }
    if (gpus != listed)
        gpuprobe_snapshot_free(gpus);
    gpuprobe_snapshot_free(listed);
    return gp_findings_finish(diagnosis.findings, status, findings);
}
