/* Gathers the evidence for a diagnosis, and runs the checks over it. */
#include <stdlib.h>

#include "base/text.h"
#include "doctor/diagnosis.h"
#include "gate/loads.h"
#include "json/json.h"

#define SOURCES \
    (GP_EVERY_SOURCE & \
     ~(uint32_t)(GP_SOURCE_BUS | GP_SOURCE_PEERS | GP_SOURCE_CONDITION | GP_SOURCE_KERNEL_LOG))

/* The driver goes first, since cuInit may load the modules and make the nodes. */
static int gather(const gpuprobe_options *options, gpuprobe_snapshot **bus,
                  gpuprobe_snapshot **cuda)
{
    gpuprobe_options whole = *options;
    int status;

    whole.backend = gp_options_backend(options);
    whole.device.count = 0;
    /* Where no kernel runs, this probe is the only one, and the rules need the GPUs' condition. */
    whole.sources = SOURCES | (GP_WINDOWS ? GP_SOURCE_CONDITION : 0);
    whole.redact = false;
    status = gpuprobe_probe(&whole, bus);
    if (status != GPUPROBE_OK || !gp_known(&(*bus)->system, GP_KEY_CUDA_STATUS))
        return status;
    *cuda = *bus;
    if (gp_options_saved(options))
        return GPUPROBE_OK;
    whole.level = GP_LEVEL_FILES;
    /* A hung driver would hang the reader of its files for each GPU too. */
    if ((*cuda)->count == 0)
        whole.sources &= ~(uint32_t)GP_SOURCE_IDENTITY;
    return gpuprobe_probe(&whole, bus);
}

/* The bus knows no ordinals. */
static void name_by_address(struct gp_selector *selector, const gpuprobe_snapshot *cuda)
{
    struct gp_selector addresses = {0};

    for (; addresses.count < cuda->count && addresses.count < GP_MOST_NAMED; addresses.count++) {
        struct gp_device_name *name = &addresses.names[addresses.count];

        name->key = GP_KEY_PCI_ADDRESS;
        if (!gp_pci_address_normalize(gp_string(cuda->devices[addresses.count], name->key, ""),
                                      name->text))
            return;
    }
    *selector = addresses;
}

/* A device that CUDA does not list may still be on the bus, where the checks can tell why. */
static int choose_device(struct gp_diagnosis *diagnosis, gpuprobe_snapshot *bus,
                         gpuprobe_snapshot *cuda)
{
    struct gp_selector selector = diagnosis->options->device;
    int status;

    if (!cuda)
        return gpuprobe_snapshot_device_count(bus) ? gp_selector_apply(&selector, bus)
                                                   : GPUPROBE_OK;
    status = gp_selector_apply(&selector, cuda);
    if (status == GPUPROBE_ERROR_ARGUMENT)
        return status;
    diagnosis->works = status == GPUPROBE_OK && cuda->count > 0;
    if (!diagnosis->works && cuda->count > 0)
        gp_format(diagnosis->missing, sizeof diagnosis->missing, "%s", gpuprobe_last_message());
    if (diagnosis->works && selector.count > 0)
        name_by_address(&selector, cuda);
    /* With no match, the whole bus is examined. */
    gp_selector_apply(&selector, bus);
    return GPUPROBE_OK;
}

int gpuprobe_diagnose(const gpuprobe_options *options, gpuprobe_findings **findings)
{
    return findings ? gpuprobe_diagnose_scan(options, NULL, findings) : gp_fail_null();
}

struct request {
    gpuprobe_options options;
    const gpuprobe_scan *scan;
    gpuprobe_findings **findings;
    int status;
    char message[GP_MESSAGE_SIZE];
};

static void diagnose(void *data)
{
    struct request *request = data;
    gpuprobe_options options = request->options;
    struct gp_saved_text saved = {0};

    if (gp_options_saved(&options)) {
        request->status = gp_saved_text_read(gp_options_saved(&options), &saved);
        options.saved_text = &saved;
    }
    if (request->status == GPUPROBE_OK)
        request->status = gp_diagnose_vendors(&options, request->scan, request->findings);
    free(saved.data);
    gp_format(request->message, sizeof request->message, "%s", gpuprobe_last_message());
}

int gpuprobe_diagnose_scan(const gpuprobe_options *options, const gpuprobe_scan *scan,
                           gpuprobe_findings **findings)
{
    struct request request = {
        .options = *gp_options_or_default(options), .scan = scan, .findings = findings};

    if (!findings)
        return gp_fail_null();
    *findings = NULL;
    request.options.is_test = true;
    if (scan && gp_scan_can_be_judged(scan) != GPUPROBE_OK)
        return GPUPROBE_ERROR_ARGUMENT;
    /* The checks hold many paths at once: more than fit in one of musl's threads. */
    if (gp_os_work_with_room(diagnose, &request) != 0)
        return gp_fail(GPUPROBE_ERROR_MEMORY, "out of memory or threads");
    gp_say("%s", request.message);
    return request.status;
}

int gp_diagnose_cuda(const gpuprobe_options *options, const gpuprobe_scan *scan,
                     gpuprobe_findings **findings)
{
    struct gp_diagnosis diagnosis = {.options = options};
    gpuprobe_snapshot *bus = NULL, *cuda = NULL;
    int status = gather(options, &bus, &cuda);

    if (status == GPUPROBE_OK)
        status = choose_device(&diagnosis, bus, cuda);
    if (status == GPUPROBE_OK) {
        diagnosis.findings = gp_findings_new();
        diagnosis.root =
            gp_options_saved(diagnosis.options) ? NULL : gp_options_root(diagnosis.options);
        diagnosis.bus = bus;
        diagnosis.cuda = cuda;
        diagnosis.system = cuda ? &cuda->system : &bus->system;
        if (diagnosis.root && !GP_WINDOWS)
            gp_find_installed(diagnosis.root, &diagnosis.installed);
        status = gp_gather_evidence(&diagnosis);
    }
    if (status == GPUPROBE_OK) {
        gp_diagnose_hardware(&diagnosis);
        gp_diagnose_library(&diagnosis);
        gp_diagnose_initialisation(&diagnosis);
        gp_diagnose_toolkit(&diagnosis);
        gp_diagnose_kernel(&diagnosis);
        gp_diagnose_code(&diagnosis, scan);
    }
    gp_evidence_free(diagnosis.evidence);
    if (bus != cuda)
        gpuprobe_snapshot_free(bus);
    gpuprobe_snapshot_free(cuda);
    return gp_findings_finish(diagnosis.findings, status, findings);
}
