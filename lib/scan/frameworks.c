#include "scan/frameworks.h"

#include <string.h>

#include "base/text.h"
#include "base/words.h"

#define NEVER "9999"

static const struct gp_framework frameworks[] = {
    {.name = "torch",
     .packages = "torch pytorch libtorch",
     .main_libraries = "libtorch_cuda.so libtorch_cpu.so libtorch_global_deps.so torch_cuda.dll "
                       "libtorch_hip.so torch_hip.dll",
     .vital = "libtorch.so libtorch_python.so libc10.so libc10_cuda.so libc10_hip.so libshm.so",
     .build = "torch+cu#@, from PyTorch's own index",
     .interface = "libtorch.so libtorch_c*.so libtorch_python.so libc10.so libc10_cuda.so "
                  "libtorch_hip.so libc10_hip.so",
     .symbols = "_ZN3c10* _ZNK3c10* _ZT[IV]N3c10* _ZN2at* _ZNK2at* _ZT[IV]N2at* _ZN5torch* "
                "_ZNK5torch* _ZT[IV]N5torch* _ZN6caffe2* aoti_torch_* torch_*",
     .preloads_since = "2.6",
     .preloader = "libtorch_global_deps.so",
     .ties_extensions = true},
    {.name = "torchvision",
     .packages = "torchvision",
     .build = "torchvision+cu#@, from PyTorch's own index",
     .host = "torch"},
    {.name = "bitsandbytes",
     .packages = "bitsandbytes",
     .host = "torch",
     .choice = {"libbitsandbytes_cuda", "BNB_CUDA_VERSION", "0.50"},
     .rocm_choice = {"libbitsandbytes_rocm", "BNB_ROCM_VERSION", "0.50"}},
    {.name = "jax",
     .packages = "jaxlib jax-cuda*-plugin jax-cuda*-pjrt jax-rocm*",
     .main_libraries = "xla_cuda_plugin.so xla_rocm_plugin.so",
     .vital = "libjax_common.so xla_extension.so cuda_plugin_extension.so _versions.so "
              "rocm_plugin_extension.so",
     .build = "jax[cuda#]",
     .opens = "cudart cublas cudnn cufft cusolver cusparse cupti",
     .opener = "_versions.so",
     .core = "jaxlib",
     .preloads_since = "0.6.2",
     .ties_extensions = true},
    {.name = "tensorflow",
     .packages = "tensorflow tensorflow-[cg]pu tensorflow-rocm tf-nightly* libtensorflow*",
     .main_libraries = "libtensorflow_cc.so.2 libtensorflow_cc.so.2.*",
     .vital = "libtensorflow_framework.so.2 _pywrap_tensorflow_internal.so",
     .build = "tensorflow[and-cuda]",
     .opens = "cudart cublas cudnn cufft cusolver cusparse",
     .opener = "libtensorflow_framework.so.*",
     .finds_wheels_since = NEVER,
     .is_used_alone = true,
     .ties_extensions = true},
    {.name = "onnxruntime",
     .packages = "onnxruntime onnxruntime-gpu onnxruntime-rocm onnxruntime-openvino "
                 "onnxruntime-migraphx",
     .main_libraries = "libonnxruntime_providers_cuda.so onnxruntime_providers_cuda.dll "
                       "libonnxruntime_providers_rocm.so libonnxruntime_providers_migraphx.so",
     .vital = "onnxruntime_pybind11_state.* *onnxruntime_providers_shared.*",
     .build = "onnxruntime-gpu",
     .finds_wheels_since = "1.21",
     .must_call = "onnxruntime.preload_dlls()",
     .is_often_on_cpu = true},
    {.name = "cupy",
     .packages = "cupy cupy-core cupy-cuda* cupy-rocm* amd-cupy",
     .main_libraries = "cub.*so jitify.*so nvrtc.*so cublas.*so cufft.*so curand.*so cusolver.*so "
                       "cusparse.*so",
     .build = "cupy-cuda#x",
     .opens = "nvrtc",
     .finds_wheels_since = "14"},
    {.name = "ctranslate2",
     .packages = "ctranslate2",
     .main_libraries = "libctranslate2*.so*",
     .vital = "_ext.*",
     .opens = "cublas",
     .finds_wheels_since = NEVER,
     .is_often_on_cpu = true},
    {.name = "llama.cpp",
     .packages = "llama-cpp-python llama.cpp",
     .main_libraries = "libggml-cuda.so* ggml-cuda.dll libggml-hip.so* ggml-hip.dll",
     .vital = "libllama.so* libggml.so* libggml-base.so*",
     .build = "a build with -DGGML_CUDA=on",
     .other_apis = "*ggml-vulkan.* *ggml-sycl.* *ggml-opencl.*",
     .finds_wheels_since = NEVER},
    {.name = "paddle", .packages = "paddlepaddle paddlepaddle-gpu", .build = "paddlepaddle-gpu"},
};

/* The first whose name begins a file's counts, so cusparseLt stands before cusparse. */
static const struct gp_cuda_library libraries[] = {
    {"cudart", "cuda-runtime", "cuda", false},
    {"cublas", "cublas", "cublas", false},
    {"cudnn", "cudnn", "cudnn", false},
    {"cufft", "cufft", "cufft", false},
    {"curand", "curand", "curand", false},
    {"cusolver", "cusolver", "cusolver", false},
    {"cusparseLt", "cusparselt", "cusparseLt", true},
    {"cusparse", "cusparse", "cusparse", false},
    {"nvrtc", "cuda-nvrtc", "nvrtc", false},
    {"nvJitLink", "nvjitlink", "nvJitLink", false},
    {"nccl", "nccl", "nccl", true},
    {"nvshmem", "nvshmem", "nvshmem", true},
    {"cufile", "cufile", "cuFile", true},
    {"cupti", "cuda-cupti", "cupti", true},
    {"cutensor", NULL, "cutensor", true},
    {"cudss", "cudss", "cudss", true},
    {"npp", "npp", "npp", true},
    {"nvjpeg", "nvjpeg", "nvjpeg", true},
    {"nvfatbin", "nvfatbin", "nvFatbin", true},
    {"nvToolsExt", "nvtx", "nvtx", true},
    {"nvinfer", NULL, NULL, true},
    {"nvonnxparser", NULL, NULL, true},
};

static const struct gp_companion companions[] = {
    {"jax-cuda*-plugin", "xla_cuda_plugin.so", "-pjrt"},
    {"jax-rocm*-plugin", "xla_rocm_plugin.so", "-pjrt"},
};

/* auditwheel puts a hash into the name of a library that it bundles. */
static const struct {
    const char *fronts;
    const char *parts;
} split_libraries[] = {
    {"libcudnn.so.* libcudnn-*.so.*",
     "libcudnn_graph.so libcudnn_ops.so libcudnn_ops_infer.so libcudnn_cnn_infer.so"},
};

bool gp_next_item(const char **list, char item[64])
{
    const size_t length = *list ? strcspn(*list, " ") : 0;

    if (length == 0)
        return false;
    item[length < 64 ? length : 63] = '\0';
    memcpy(item, *list, length < 64 ? length : 63);
    *list += length + ((*list)[length] == ' ');
    return true;
}

bool gp_list_matches(const char *list, const char *text)
{
    char glob[64];

    while (gp_next_item(&list, glob)) {
        /* Most differ in their first letter, which is far quicker to see. */
        if ((strchr("*[", *glob) || gp_lower(*glob) == gp_lower(*text)) && gp_os_glob(glob, text))
            return true;
    }
    return false;
}

enum column {
    PACKAGES,
    MAIN_LIBRARIES,
    INTERFACE,
};

static const struct gp_framework *find_framework(enum column column, const char *text)
{
    for (const struct gp_framework *row = frameworks; row < frameworks + GP_COUNT(frameworks);
         row++) {
        const char *const lists[] = {row->packages, row->main_libraries, row->interface};

        if (gp_list_matches(lists[column], text))
            return row;
    }
    return NULL;
}

const struct gp_framework *gp_framework_of_project(const char *project)
{
    return find_framework(PACKAGES, project);
}

const struct gp_framework *gp_framework_of_main_library(const char *file_name)
{
    return find_framework(MAIN_LIBRARIES, file_name);
}

const struct gp_framework *gp_framework_of_interface(const char *file_name)
{
    return find_framework(INTERFACE, file_name);
}

const struct gp_cuda_library *gp_cuda_library_named(const char *name)
{
    for (size_t i = 0; i < GP_COUNT(libraries); i++) {
        if (gp_starts_with_word(name, libraries[i].name))
            return &libraries[i];
    }
    return NULL;
}

const struct gp_cuda_library *gp_cuda_library_of_file(const char *file_name)
{
    return gp_starts_with_word(file_name, "lib") ? gp_cuda_library_named(file_name + 3) : NULL;
}

bool gp_is_vendors_library(bool of_rocm, const char *file_name)
{
    if (!of_rocm)
        return gp_cuda_library_of_file(file_name) != NULL;
    return gp_list_matches(
        "libamdhip64.* libamd_comgr.* libhsa-runtime64.* libhipblas*.so* "
        "libhipfft.* libhiprand.* libhiprtc.* libhipsolver.* libhipsparse*.so* "
        "librocblas.* librocfft.* librocrand.* librocsolver.* librocsparse.* "
        "librccl.* libMIOpen.* libmigraphx*.so* libroctx64.* libroctracer64.* "
        "librocprofiler*.so* librocm*.so* libamd_smi.* libhiptensor.* librocroller.* librocshmem.*",
        file_name);
}

const struct gp_companion *gp_companion_of(const char *project)
{
    for (size_t i = 0; i < GP_COUNT(companions); i++) {
        if (gp_list_matches(companions[i].project, project))
            return &companions[i];
    }
    return NULL;
}

const char *gp_parts_of(const char *file_name)
{
    for (size_t i = 0; i < GP_COUNT(split_libraries); i++) {
        if (gp_list_matches(split_libraries[i].fronts, file_name))
            return split_libraries[i].parts;
    }
    return NULL;
}

void gp_name_project(char project[64], const char *name, size_t length)
{
    gp_format(project, 64, "%.*s", (int)length, name);
    for (char *at = project; *at; at++)
        *at = (char)(*at == '_' ? '-' : gp_lower(*at));
}

/* pip, conda and a wheel's name all put the version after the first hyphen with a digit next. */
void gp_split_package_name(const char *name, char project[64], char version[32])
{
    const char *end = name;

    while (*end && !(*end == '-' && end[1] && strchr(GP_DIGITS, end[1])))
        end++;
    gp_name_project(project, name, (size_t)(end - name));
    end += *end == '-';
    gp_format(version, 32, "%.*s", (int)strcspn(end, "-"), end);
}

bool gp_has_fallback(const char *project)
{
    return gp_list_matches("comfy-kitchen", project);
}

bool gp_is_cuda_project(const char *project, bool *is_optional)
{
    const char *name = project;
    const struct gp_cuda_library *library;

    name += gp_starts_with_word(name, "nvidia-") ? strlen("nvidia-") : 0;
    name += gp_starts_with_word(name, "cuda-") ? strlen("cuda-") : 0;
    name += gp_starts_with_word(name, "lib") ? strlen("lib") : 0;
    library = gp_cuda_library_named(gp_starts_with_word(name, "runtime") ? "cudart" : name);
    /* Open MPI brings UCX and UCC along. cuBLASMp, cuDNN's front end and the headers only go with a
     * library. */
    *is_optional = library ? library->is_optional ||
                                 gp_list_matches("*mp *mp-* *-frontend *-dev* *-static", project)
                           : strcmp(project, "cudatoolkit") != 0;
    return library ||
           (gp_list_matches("nvidia-* cuda-* cudatoolkit nsight-* libnv* ucx ucc", project) &&
            !gp_os_glob("nvidia-dali*", project));
}
