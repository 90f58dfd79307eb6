#include <errno.h>
#include <jansson.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "sources/sources.h"

/* cuda.h is over a megabyte, and defines its version in the first few hundred lines. */
#define START_BYTES 65536

/* Each of these gives the release as 1000 * major + 10 * minor, or zero. */

static unsigned leading_release(const char *text)
{
    struct gp_version version;

    if (!text || !gp_version_scan(text + strspn(text, " \t"), &version) || version.count < 2)
        return 0;
    return gp_version_to_cuda(&version);
}

static unsigned from_json(const char *text)
{
    json_t *document = json_loads(text, 0, NULL);
    unsigned release = leading_release(
        json_string_value(json_object_get(json_object_get(document, "cuda"), "version")));

    json_decref(document);
    return release;
}

static const char *after(const char *text, const char *marker)
{
    const char *found = strstr(text, marker);

    return found ? found + strlen(marker) : NULL;
}

static unsigned from_text(const char *text)
{
    return leading_release(after(text, "CUDA Version"));
}

static unsigned from_header(const char *text)
{
    const char *number = after(text, "#define CUDA_VERSION");
    unsigned long release = number ? strtoul(number, NULL, 10) : 0;

    return release >= 1000 && release < 100000 ? (unsigned)release : 0;
}

static unsigned release_in(const char *folder, char *text, bool *out_of_memory)
{
    static const struct {
        const char *path;
        unsigned (*read)(const char *text);
    } files[] = {
        {"/version.json", from_json},
        {"/version.txt", from_text},
        {"/include/cuda.h", from_header},
    };
    unsigned release = 0;

    for (size_t i = 0; i < GP_COUNT(files) && !release; i++) {
        if (gp_read_start(folder, files[i].path, text, START_BYTES) != 0)
            continue;
        /* Jansson may carry on after a failed allocation, with a digit missing. */
        errno = 0;
        release = files[i].read(text);
        *out_of_memory |= errno == ENOMEM;
    }
    return release;
}

void gp_read_toolkit(gpuprobe_record *system, const char *root)
{
    const char *places[] = {secure_getenv("CUDA_HOME"),
                            secure_getenv("CUDA_PATH"),
                            "/usr/local/cuda",
                            "/opt/cuda",
                            "/usr/lib/cuda",
                            "/usr"};
    char *text = malloc(START_BYTES);
    char folder[PATH_MAX];
    unsigned release = 0;

    system->out_of_memory |= !text;
    for (size_t i = 0; text && i < GP_COUNT(places) && !release; i++) {
        if (!places[i] || !*places[i])
            continue;
        gp_format(folder, sizeof folder, "%s%s", root, places[i]);
        release = release_in(folder, text, &system->out_of_memory);
        if (release) {
            gp_set_cuda_version(system, GP_KEY_TOOLKIT_VERSION, release);
            gp_set_text(system, GP_KEY_TOOLKIT_PATH, places[i]);
        }
    }
    free(text);
    gp_explain_unset(system, GP_SOURCE_TOOLKIT,
                     "no toolkit in $CUDA_HOME, $CUDA_PATH, /usr/local/cuda, /opt/cuda or /usr");
}
