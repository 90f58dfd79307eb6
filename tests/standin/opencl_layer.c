/*
 * A layer for the ICD loader (OPENCL_LAYERS), between the library and a real OpenCL driver. When
 * the process ends it prints how many objects are still held, and how many calls it failed.
 *
 *   LAYER_GROUP    the device claims to be a GPU with work-groups of this size and no extensions
 *   LAYER_VERSION  its version
 *   LAYER_OPTIONS  more options for the compiler
 *   LAYER_FAIL     NAME:N makes the Nth call of that function fail
 *   LAYER_FLIP     after each run of this kernel, a bit flips in the output that was last poisoned
 */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))

static cl_icd_dispatch real, layer;
static int held, failures;
static cl_mem poisoned;

__attribute__((destructor)) static void report(void)
{
    fprintf(stderr, "layer: %d held, %d failed\n", held, failures);
}

static bool fails(const char *name, cl_int *status)
{
    static long calls;
    const char *wanted = getenv("LAYER_FAIL");
    const size_t length = strlen(name);

    if (!wanted || strncmp(wanted, name, length) != 0 || wanted[length] != ':' ||
        ++calls != strtol(wanted + length + 1, NULL, 10))
        return false;
    failures++;
    *status = CL_OUT_OF_RESOURCES;
    return true;
}

static void *counted(void *object)
{
    held += object != NULL;
    return object;
}

#define CREATE(name, ...) (fails(#name, status) ? NULL : counted(real.name(__VA_ARGS__, status)))
#define CALL(name, ...) (fails(#name, &(cl_int){0}) ? CL_OUT_OF_RESOURCES : real.name(__VA_ARGS__))
#define RELEASE(Kind, type) \
    static cl_int release_##Kind(type object) \
    { \
        held--; \
        return real.clRelease##Kind(object); \
    }

RELEASE(Context, cl_context)
RELEASE(CommandQueue, cl_command_queue)
RELEASE(MemObject, cl_mem)
RELEASE(Program, cl_program)
RELEASE(Kernel, cl_kernel)
RELEASE(Event, cl_event)

static cl_int claim(const void *answer, size_t size, void *value, size_t *written)
{
    if (value)
        memcpy(value, answer, size);
    if (written)
        *written = size;
    return CL_SUCCESS;
}

static cl_int get_device_info(cl_device_id device, cl_device_info query, size_t size, void *value,
                              size_t *written)
{
    const char *group = getenv("LAYER_GROUP"), *version = getenv("LAYER_VERSION");

    if (group && query == CL_DEVICE_TYPE)
        return claim(&(cl_device_type){CL_DEVICE_TYPE_GPU}, sizeof(cl_device_type), value, written);
    if (group && query == CL_DEVICE_MAX_WORK_GROUP_SIZE)
        return claim(&(size_t){strtoul(group, NULL, 10)}, sizeof(size_t), value, written);
    if (group && query == CL_DEVICE_EXTENSIONS)
        return claim("", 1, value, written);
    if (version && query == CL_DEVICE_VERSION)
        return claim(version, strlen(version) + 1, value, written);
    return real.clGetDeviceInfo(device, query, size, value, written);
}

static cl_context create_context(const cl_context_properties *properties, cl_uint count,
                                 const cl_device_id *devices,
                                 void (*notify)(const char *, const void *, size_t, void *),
                                 void *data, cl_int *status)
{
    return CREATE(clCreateContext, properties, count, devices, notify, data);
}

static cl_command_queue create_queue(cl_context context, cl_device_id device,
                                     cl_command_queue_properties properties, cl_int *status)
{
    return CREATE(clCreateCommandQueue, context, device, properties);
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                            cl_int *status)
{
    return CREATE(clCreateBuffer, context, flags, size, host);
}

static cl_program create_program(cl_context context, cl_uint count, const char **texts,
                                 const size_t *lengths, cl_int *status)
{
    return CREATE(clCreateProgramWithSource, context, count, texts, lengths);
}

static cl_kernel create_kernel(cl_program program, const char *name, cl_int *status)
{
    return CREATE(clCreateKernel, program, name);
}

static cl_int build(cl_program program, cl_uint count, const cl_device_id *devices,
                    const char *options, void (*notify)(cl_program, void *), void *data)
{
    const char *more = getenv("LAYER_OPTIONS");
    char all[512];

    snprintf(all, sizeof all, "%s %s", options, more ? more : "");
    return CALL(clBuildProgram, program, count, devices, all, notify, data);
}

static cl_int enqueue_marker(cl_command_queue queue, cl_event *event)
{
    const cl_int status = CALL(clEnqueueMarker, queue, event);

    held += status == CL_SUCCESS;
    return status;
}

static void *map(cl_command_queue queue, cl_mem buffer, cl_bool wait, cl_map_flags flags,
                 size_t offset, size_t size, cl_uint count, const cl_event *after, cl_event *event,
                 cl_int *status)
{
    return CREATE(clEnqueueMapBuffer, queue, buffer, wait, flags, offset, size, count, after,
                  event);
}

static cl_int unmap(cl_command_queue queue, cl_mem buffer, void *data, cl_uint count,
                    const cl_event *after, cl_event *event)
{
    held--;
    return real.clEnqueueUnmapMemObject(queue, buffer, data, count, after, event);
}

static cl_int write_buffer(cl_command_queue queue, cl_mem buffer, cl_bool wait, size_t offset,
                           size_t size, const void *data, cl_uint count, const cl_event *after,
                           cl_event *event)
{
    if (size >= 4 && memcmp(data, "\xff\xff\xff\xff", 4) == 0)
        poisoned = buffer;
    return CALL(clEnqueueWriteBuffer, queue, buffer, wait, offset, size, data, count, after, event);
}

/* The lowest bit of a number a third of the way in, which no tolerance would notice. */
static void flip(cl_command_queue queue)
{
    size_t size = 0;
    unsigned char byte = 0;

    real.clGetMemObjectInfo(poisoned, CL_MEM_SIZE, sizeof size, &size, NULL);
    real.clEnqueueReadBuffer(queue, poisoned, true, size / 24 * 8, 1, &byte, 0, NULL, NULL);
    byte ^= 1;
    real.clEnqueueWriteBuffer(queue, poisoned, true, size / 24 * 8, 1, &byte, 0, NULL, NULL);
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint rank, const size_t *offset,
                     const size_t *items, const size_t *group, cl_uint count, const cl_event *after,
                     cl_event *event)
{
    const cl_int status = CALL(clEnqueueNDRangeKernel, queue, kernel, rank, offset, items, group,
                               count, after, event);
    const char *victim = getenv("LAYER_FLIP");
    char name[64] = "";

    real.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
    if (victim && poisoned && strcmp(name, victim) == 0)
        flip(queue);
    return status;
}

EXPORTED cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void *param_value,
                               size_t *param_value_size_ret)
{
    const cl_layer_api_version version = CL_LAYER_API_VERSION_100;

    if (param_name != CL_LAYER_API_VERSION || (param_value && param_value_size < sizeof version))
        return CL_INVALID_VALUE;
    return claim(&version, sizeof version, param_value, param_value_size_ret);
}

/* The loader fills the entries that are left NULL. */
EXPORTED cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                            cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret)
{
    const size_t offered = num_entries * sizeof(void *);

    memcpy(&real, target_dispatch, offered < sizeof real ? offered : sizeof real);
    layer = (cl_icd_dispatch){
        .clGetDeviceInfo = get_device_info,
        .clCreateContext = create_context,
        .clCreateCommandQueue = create_queue,
        .clCreateBuffer = create_buffer,
        .clCreateProgramWithSource = create_program,
        .clCreateKernel = create_kernel,
        .clBuildProgram = build,
        .clEnqueueMarker = enqueue_marker,
        .clEnqueueMapBuffer = map,
        .clEnqueueUnmapMemObject = unmap,
        .clEnqueueWriteBuffer = write_buffer,
        .clEnqueueNDRangeKernel = launch,
        .clReleaseContext = release_Context,
        .clReleaseCommandQueue = release_CommandQueue,
        .clReleaseMemObject = release_MemObject,
        .clReleaseProgram = release_Program,
        .clReleaseKernel = release_Kernel,
        .clReleaseEvent = release_Event,
    };
    *num_entries_ret = sizeof layer / sizeof(void *);
    *layer_dispatch_ret = &layer;
    return CL_SUCCESS;
}
