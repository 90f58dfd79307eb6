# shellcheck shell=bash
# Python environments on a machine with a Radeon.
# shellcheck source=tests/support/vendors.sh
. "$TEST_SOURCE/tests/support/vendors.sh"
# shellcheck source=tests/support/environments.sh
. "$TEST_SOURCE/tests/support/environments.sh"

radeon() {
    needs python3
    mkdir -p $site
    echo 'home = /usr/bin' >env/pyvenv.cfg
    put_amd 1 110000 03
}

# for_rocm NAME-VERSION FILE TARGET [LINKER ARGUMENT]...
for_rocm() {
    bundle "$3" >hip
    printf '.section .hip_fatbin, "a"\n.incbin "hip"\n.section .note.GNU-stack, "", %%progbits\n' >hip.s
    install "$1" "$2" '' '' hip.s "${@:4}"
}

# says STATUS SEVERITY TEXT [ARGUMENT]...: as the one finding about code, under both back ends.
says() {
    local backend
    for backend in amd all; do
        expect "$1" gpuprobe-doctor --backend=$backend --sysroot root --json "${@:4}"
        jq -r '.findings[] | select(.subject == "code") | "\(.severity) \(.message) => \(.fix)"' out >code
        [ "$(cut -d ' ' -f 1 code)" = "$2" ] || fail "not one line of \"$2\": $(cat code)"
        has code "$3"
    done
}

test_a_cuda_build_is_named_before_nvidias_libraries() {
    radeon
    install nvidia_cublas_cu12-12.8.4 nvidia/cublas/lib/libcublas.so.12 sm_80
    install torch-2.8.0 torch/lib/libtorch_cuda.so sm_80
    says 1 failed "torch 2.8.0 is a CUDA build, with no code for AMD's GPUs; also affected: nvidia-cublas" env
    VIRTUAL_ENV=$PWD/env says 0 warning 'torch 2.8.0 is a CUDA build'
}

test_a_cpu_build_fails() {
    radeon
    install torch-2.8.0 torch/lib/libtorch_cpu.so
    says 1 failed "is a CPU build, with no code for AMD's GPUs => replace it with a build for ROCm" env
}

test_a_rocm_build_needs_code_for_the_chip_and_nothing_of_nvidias() {
    radeon
    install nvidia_cublas_cu12-12.8.4 nvidia/cublas/lib/libcublas.so.12 sm_80
    install onnxruntime-1.22.0 onnxruntime/capi/libonnxruntime_providers_shared.so
    install torch-2.8.0 torch/lib/libamdhip64.so
    for_rocm torch-2.8.0 torch/lib/libtorch_hip.so gfx1100 $site/torch/lib/libamdhip64.so
    says 0 ok 'env: torch 2.8.0 can run here; onnxruntime 1.22.0 is a CPU build' env
    VIRTUAL_ENV=$PWD/env says 0 ok 'torch 2.8.0 can run here'
    rm -r root
    put_amd 1 100301 03
    says 1 failed 'torch 2.8.0: device 0' env
    has code 'no code for gfx1031'
}

test_rocms_libraries_must_be_found() {
    radeon
    for_rocm cupy_rocm_7_0-14.0.0 cupy/cuda/thrust.so gfx1100 "$(elsewhere libamdhip64.so.7)"
    says 1 failed 'needs libamdhip64.so.7, which the loader does not find => install the release of ROCm' env
    shared root/opt/rocm-7.0.0/lib/libamdhip64.so.7 '' ''
    says 0 warning 'opt/rocm-7.0.0/lib to LD_LIBRARY_PATH' env
    LD_LIBRARY_PATH+=:$PWD/root/opt/rocm-7.0.0/lib says 0 ok 'can run here' env
}

test_one_build_of_several_is_enough() {
    radeon
    shared root/usr/lib/libamdhip64.so.6 '' ''
    for_rocm fast-1.0 fast/libfast_rocm64.so gfx1100 "$(elsewhere libamdhip64.so.6)"
    for_rocm fast-1.0 fast/libfast_rocm70.so gfx1100 "$(elsewhere libamdhip64.so.7)"
    says 0 ok 'fast 1.0 can run here' env
}

test_a_package_for_both_vendors_leaves_an_environment_to_cuda() {
    radeon
    put_nvidia
    install torch-2.8.0 torch/lib/libtorch_cuda.so sm_90 '' "$(elsewhere libcublas.so.12)"
    for_rocm fast-1.0 fast/libfast_rocm.so gfx1100
    install fast-1.0 fast/libfast_cuda.so sm_90
    doctor --backend=all env
    has out 'failed torch 2.8.0 needs libcublas.so.12'
}

# torch_for TARGET [LINKER ARGUMENT]...
torch_for() {
    install torch-2.8.0+rocm6.4 torch/lib/libtorch_cpu.so
    install torch-2.8.0+rocm6.4 torch/lib/libc10.so '' _ZN3c103newEv
    for_rocm torch-2.8.0+rocm6.4 torch/lib/libtorch_hip.so "$@"
    printf '%s\n' 'debug = False' 'cuda: Optional[str] = None' "hip: Optional[str] = '6.4.43482-0f2d'" \
        >$site/torch/version.py
}

test_a_lost_library_fails() {
    radeon
    install torch-2.8.0+rocm6.4 torch/lib/libnuma.so
    torch_for gfx1100 $site/torch/lib/libnuma.so
    rm $site/torch/lib/libnuma.so
    says 1 failed 'needs libnuma.so, which it has lost' env
    rm $site/torch/lib/libtorch_hip.so
    says 1 failed 'has lost its libtorch_hip.so => uninstall torch' env
    expect 1 gpuprobe-doctor --sysroot root env
    has out 'has lost its libtorch_hip.so'
}

test_every_library_of_a_framework_must_load() {
    radeon
    torch_for gfx1100
    install torch-2.8.0+rocm6.4 torch/lib/libtorch_global_deps.so '' '' "$(elsewhere libroctx64.so.4)"
    says 1 failed 'needs libroctx64.so.4' env
    install triton-3.4.0 triton/backends/amd/lib/libroctx64.so.4
    says 1 failed 'needs libroctx64.so.4' env
    install rocm_sdk_core-7.9.0 _rocm_sdk_core/lib/libroctx64.so.4
    says 0 ok 'can run here' env
}

test_a_bundled_rocblas_needs_its_kernels() {
    radeon
    for_rocm torch-2.8.0+rocm6.4 torch/lib/librocblas.so gfx1100
    torch_for gfx1100 $site/torch/lib/librocblas.so
    says 1 failed 'librocblas.so has no folder rocblas/library' env
    ROCBLAS_TENSILE_LIBPATH=/opt/kernels says 0 ok 'can run here' env
    mkdir -p $site/torch/lib/rocblas/library
    echo data >$site/torch/lib/rocblas/library/TensileLibrary_lazy_gfx1100.dat
    says 0 ok 'can run here' env
}

test_an_extension_gets_the_libraries_and_symbols_of_its_framework() {
    radeon
    install torch-2.8.0+rocm6.4 torch/lib/libhipblas.so '' '' -Wl,-soname,libhipblas.so.2
    torch_for gfx1100 "$(elsewhere libhipblas.so)"
    for_rocm fast-1.0 fast/ops.so gfx1100 "$(elsewhere libhipblas.so.2)" $site/torch/lib/libc10.so
    says 0 ok 'torch 2.8.0+rocm6.4, fast 1.0 can run here' env
    install fast-1.0 fast/_C.so '' -_ZN3c103oldEv $site/torch/lib/libc10.so
    says 1 failed 'fast 1.0 was built for another release of torch' env
}

test_packages_must_run_on_the_same_gpu() {
    radeon
    put_amd 2 110003 04
    torch_for gfx1100
    for_rocm fast-1.0 fast/ops.so gfx1103
    says 0 warning 'env: it does not run on device 0' env
    expect 1 gpuprobe-scan --sysroot root --pick env
    for_rocm fast-1.0 fast/ops.so gfx1103 $site/torch/lib/libc10.so
    says 1 failed 'fast 1.0 and torch 2.8.0+rocm6.4 each run on a GPU here, but not on the same one' env
}

test_an_extension_for_cuda_fails_though_its_gpu_is_there() {
    radeon
    put_nvidia
    torch_for gfx1100
    mv env sound
    cp -r sound env
    install xformers-0.0.33 xformers/_C.so sm_90 '' $site/torch/lib/libc10.so
    doctor --backend=all env
    has out 'failed xformers 0.0.33 and torch 2.8.0+rocm6.4 each run on a GPU here, but not on the same one'
    expect 0 gpuprobe-scan --sysroot root --pick env sound
    is out sound
}

test_a_package_that_only_imports_its_framework_gets_rocm_from_it() {
    radeon
    install torch-2.8.0+rocm6.4 torch/lib/libamdhip64.so '' '' -Wl,-soname,libamdhip64.so.7
    torch_for gfx1100 "$(elsewhere libamdhip64.so)"
    for_rocm fast-1.0 fast/ops.so gfx1100 "$(elsewhere libamdhip64.so.7)"
    says 0 ok 'fast 1.0 can run here' env
}

test_a_package_that_falls_back_on_its_framework_fails_nothing() {
    radeon
    torch_for gfx1100
    install comfy_kitchen-0.2.7 comfy_kitchen/backends/cuda/_C.abi3.so sm_90
    says 0 ok 'env: torch 2.8.0+rocm6.4 can run here' env
    expect 0 gpuprobe-scan --sysroot root --pick env
}

test_an_active_environment_is_judged_for_each_gpu_and_with_no_option() {
    radeon
    torch_for gfx1100
    export VIRTUAL_ENV=$PWD/env
    expect 1 gpuprobe-doctor --sysroot root
    has out 'torch 2.8.0+rocm6.4 can run here'
    put_amd 2 110003 04
    says 0 warning '=> set ROCR_VISIBLE_DEVICES=0'
}

# bitsandbytes RELEASE TARGET
bitsandbytes() {
    for_rocm bitsandbytes-0.51.0 "bitsandbytes/libbitsandbytes_rocm$1.so" "$2"
}

test_bitsandbytes_is_judged_by_the_library_that_it_chooses() {
    radeon
    torch_for gfx1100
    bitsandbytes 714 gfx1100
    says 1 failed 'no library for ROCm 6.4 (libbitsandbytes_rocm64)' env
    bitsandbytes 62 gfx1030
    says 1 failed 'no code for gfx1100' env
    BNB_ROCM_VERSION=714 says 0 ok 'bitsandbytes 0.51.0 can run here' env
    bitsandbytes 64 gfx1100
    says 0 ok 'bitsandbytes 0.51.0 can run here' env
}

test_a_package_for_both_vendors_does_not_save_a_framework() {
    local build
    radeon
    for build in cpu cuda rocm; do
        mkdir -p $site
        bitsandbytes 64 gfx1100
        install bitsandbytes-0.51.0 bitsandbytes/libbitsandbytes_cuda128.so sm_90
        case $build in
        cpu) install torch-2.8.0 torch/lib/libtorch_cpu.so ;;
        cuda) install torch-2.8.0 torch/lib/libtorch_cuda.so sm_90 ;;
        rocm) torch_for gfx1100 ;;
        esac
        mv env $build
    done
    expect 0 gpuprobe-scan --sysroot root --pick cpu cuda rocm
    is out rocm
    expect 1 gpuprobe-scan --sysroot root --pick cpu
    has err 'its torch was not built for'
    rm -r root
    put_nvidia
    expect 0 gpuprobe-scan --sysroot root --pick cpu rocm cuda
    is out cuda
    doctor --backend=all cpu
    has out 'failed torch 2.8.0 is a CPU build'
}

test_a_build_for_vulkan_is_no_cpu_build() {
    radeon
    install llama_cpp_python-0.3.16 llama_cpp/lib/libllama.so
    install llama_cpp_python-0.3.16 llama_cpp/lib/libggml-vulkan.so
    says 3 warning 'cannot tell: it has no ROCm code, and reaches a GPU through its libggml-vulkan.so' env
    put_nvidia
    finds warning 'cannot tell: it has no CUDA code'
}

test_a_cpu_build_that_was_written_over_a_rocm_build_fails() {
    radeon
    install onnxruntime_rocm-1.22.0 onnxruntime/capi/onnxruntime_pybind11_state.so '' 'a b c'
    for_rocm onnxruntime_rocm-1.22.0 onnxruntime/capi/libonnxruntime_providers_rocm.so gfx1100
    install onnxruntime-1.22.0 onnxruntime/capi/onnxruntime_pybind11_state.so
    says 1 failed 'over that of onnxruntime-rocm 1.22.0, and has no ROCm code' env
}

test_a_snapshot_of_a_radeon_is_judged_as_the_machine_is() {
    radeon
    torch_for gfx1100
    expect 0 gpuprobe-info --sysroot root --backend=all --json
    mv out radeon.json
    expect 0 gpuprobe-doctor --from radeon.json --backend=all env
    has out 'can run here'
    expect 0 gpuprobe-doctor --from radeon.json env
    has out 'can run here'
    lacks out libcuda
    expect 0 gpuprobe-info --sysroot root --backend=amd --json
    mv out radeon.json
    expect 0 gpuprobe-doctor --from radeon.json env
    has out 'can run here'
}

run_tests
