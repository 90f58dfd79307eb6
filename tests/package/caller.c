/* A user's program, valid as C99 and as C++. It runs with GPUPROBE_SNAPSHOT set to schema-1.json.
 */
#include <gpuprobe.h>
#include <string.h>

int main(void)
{
    gpuprobe_snapshot *snapshot;
    int64_t memory = 0;

    if (gpuprobe_probe(NULL, &snapshot) != GPUPROBE_OK)
        return 1;
    gpuprobe_get_integer(gpuprobe_snapshot_device(snapshot, 0), "memory.total", &memory);
    gpuprobe_snapshot_free(snapshot);
    return !(memory > INT64_C(1) << 36 && gpuprobe_supports(GPUPROBE_ANY_DEVICE, "cc >= 8.0") &&
             !gpuprobe_supports(0, "cc < 8.0") && gpuprobe_bench_name(0) &&
             strcmp(gpuprobe_library_version(), GPUPROBE_VERSION) == 0);
}
