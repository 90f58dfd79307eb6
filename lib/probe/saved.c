#include <stdlib.h>

#include "backends/cuda/cuda.h"
#include "backends/vendor.h"
#include "base/words.h"
#include "probe/merge.h"
#include "probe/probe.h"
#include "json/json.h"

/* A snapshot may be older than a key that follows from its own. It is saved again as it was. */
static void imply_newer_keys(gpuprobe_snapshot *snapshot)
{
    static const enum gp_key newer[] = {
        GP_KEY_CC_NUMBER, GP_KEY_VIDEO_ENCODERS, GP_KEY_VIDEO_DECODERS,
        GP_KEY_VENDOR,    GP_KEY_TARGET,         GP_KEY_FEATURE_TENSOR_FP8_FNUZ,
        GP_KEY_APIS,      GP_KEY_CUDA_INDEX,     GP_KEY_VISIBLE_ID};
    const bool is_cuda =
        gp_same_word(gp_string(&snapshot->system, GP_KEY_PROBE_BACKEND, "cuda"), "cuda");

    for (size_t i = 0; is_cuda && i < snapshot->count; i++) {
        gpuprobe_record *device = snapshot->devices[i], derived = {.system = device->system};

        if (device->values[GP_KEY_CC].state == GP_UNSET)
            continue;
        gp_record_update(&derived, device, true);
        gp_set_vendor(&derived, GP_VENDOR_NVIDIA);
        if (gp_known(device, GP_KEY_CC))
            gp_derive(&derived, GP_EVERY_SOURCE);
        gp_derive_cuda_names(&derived);
        for (const enum gp_key *key = newer; key < newer + GP_COUNT(newer); key++) {
            if (device->values[*key].state == GP_UNSET && gp_known(&derived, *key)) {
                gp_set_value(device, *key, &derived.values[*key]);
                device->values[*key].is_implied = true;
            }
        }
        device->out_of_memory |= derived.out_of_memory;
        gp_record_clear(&derived);
    }
}

int gpuprobe_snapshot_from_json(const char *text, size_t size, gpuprobe_snapshot **snapshot)
{
    int status;

    if (snapshot)
        *snapshot = NULL;
    if (!text || !snapshot)
        return gp_fail_null();
    status = gp_snapshot_parse(text, size, "snapshot", snapshot);
    if (status == GPUPROBE_OK)
        imply_newer_keys(*snapshot);
    return gp_snapshot_finish(*snapshot, status, snapshot);
}

/* Files number no device for CUDA, and some of the devices do not say how many an API has. */
static bool can_be_narrowed(const gpuprobe_snapshot *snapshot, const struct gp_backend *to)
{
    return gp_backend_of(&snapshot->system) == &gp_all_backend &&
           gp_integer(&snapshot->system, GP_KEY_DEVICE_COUNT, 0) <= (int64_t)snapshot->count &&
           (to == &gp_amd_backend ||
            (to == &gp_cuda_backend &&
             gp_choice(&snapshot->system, GP_KEY_PROBE_LEVEL) != GP_LEVEL_FILES));
}

static int read_snapshot(const gpuprobe_options *options, gpuprobe_snapshot **snapshot)
{
    const char *path = gp_options_saved(options);
    struct gp_saved_text own = {0};
    int status = options->saved_text ? GPUPROBE_OK : gp_saved_text_read(path, &own);

    *snapshot = NULL;
    if (status == GPUPROBE_OK)
        status =
            gp_saved_text_parse(options->saved_text ? *options->saved_text : own, path, snapshot);
    free(own.data);
    return status;
}

int gp_probe_saved(const gpuprobe_options *options, gpuprobe_snapshot **snapshot)
{
    const char *path = gp_options_saved(options);
    const struct gp_backend *wanted = gp_options_wanted_backend(options);
    const bool is_chosen = options->backend || options->is_backend_auto;
    int status = read_snapshot(options, snapshot);
    const char *backend;

    if (status != GPUPROBE_OK)
        return options->from ? status
                             : gp_fail(status, "GPUPROBE_SNAPSHOT: %s", gpuprobe_last_message());
    imply_newer_keys(*snapshot);
    /* The variable stands in for the machine, of which a program sees one back end's devices. */
    if ((is_chosen || !options->from) && can_be_narrowed(*snapshot, wanted))
        gp_keep_reached(*snapshot, wanted);
    backend = gp_string(&(*snapshot)->system, GP_KEY_PROBE_BACKEND, gp_backends[0]->name);
    if (!options->backend && wanted == &gp_all_backend &&
        !gp_backend_of(&(*snapshot)->system)->has_own_measures)
        return GPUPROBE_OK;
    if (is_chosen && !gp_same_word(backend, wanted->name))
        return gp_fail(GPUPROBE_ERROR_ARGUMENT, "%s holds %s devices, and the backend is %s", path,
                       backend, wanted->name);
    return GPUPROBE_OK;
}
