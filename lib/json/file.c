/* A file that is to hold one snapshot, in any of the forms that may hold many. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "os/os.h"
#include "json/documents.h"
#include "json/json.h"

/* For text that is not simply one snapshot, as `status` and the message say. */
static int parse_wrapped(struct gp_saved_text saved, const char *name, int status,
                         gpuprobe_snapshot **result)
{
    struct gp_documents stream = {
        .data = malloc(saved.size + 1), .size = saved.size, .ended = true};
    struct gp_document document;
    size_t sound = 0, damaged = 0;
    char complaint[1024];

    if (!stream.data)
        return gp_fail_memory();
    memcpy(stream.data, saved.data, saved.size + 1);
    gp_format(complaint, sizeof complaint, "%s", gpuprobe_last_message());
    while (!damaged && sound < 2 && gp_documents_next(&stream, &document)) {
        gpuprobe_snapshot_free(*result);
        stream.error =
            gp_snapshot_parse(document.text, document.size, name, result) == GPUPROBE_ERROR_MEMORY
                ? ENOMEM
                : 0;
        sound += *result != NULL;
        damaged += *result == NULL;
    }
    if (stream.error)
        status = gp_fail_memory();
    else if (sound > 1)
        gp_say(
            "%s: it holds several snapshots, and one is needed here; gpuprobe-compare takes many",
            name);
    else if (sound == 1 && !damaged)
        status = GPUPROBE_OK;
    else
        gp_say("%s", complaint);
    gp_documents_clear(&stream);
    return gp_snapshot_finish(*result, status, result);
}

static const char *name_of(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

int gp_saved_text_read(const char *path, struct gp_saved_text *saved)
{
    const bool is_stdin = strcmp(path, "-") == 0;
    int file = GP_OS_STANDARD_INPUT;
    int error = is_stdin ? 0 : gp_os_open(path, true, &file);

    *saved = (struct gp_saved_text){0};
    if (!error) {
        error = gp_read_all(file, GP_MOST_SNAPSHOT_BYTES, &saved->data, &saved->size);
        if (!is_stdin)
            gp_os_close(file);
    }
    if (error == ENOMEM)
        return gp_fail_memory();
    if (error == EFBIG)
        return gp_fail(GPUPROBE_ERROR_FILE, "%s: a snapshot may have at most %u MiB", name_of(path),
                       GP_MOST_SNAPSHOT_BYTES >> 20);
    return saved->data
               ? GPUPROBE_OK
               : gp_fail(GPUPROBE_ERROR_FILE, "%s: %s", name_of(path), gp_error_text(error));
}

int gp_saved_text_parse(struct gp_saved_text saved, const char *path, gpuprobe_snapshot **result)
{
    const int status = gp_snapshot_parse(saved.data, saved.size, name_of(path), result);

    return status == GPUPROBE_ERROR_SYNTAX ? parse_wrapped(saved, name_of(path), status, result)
                                           : status;
}
