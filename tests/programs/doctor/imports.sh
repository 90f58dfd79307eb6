#!/bin/bash
# What an environment's Python imports, and what its packages open as they run.
# shellcheck disable=SC2016
# shellcheck source=tests/support/environments.sh
. "$TEST_SOURCE/tests/support/environments.sh"

# cudnn VERSION [LINKER ARGUMENT]...: NVIDIA's wheel, whose front library opens its parts by name.
cudnn() {
    install "nvidia_cudnn_cu12-$1" nvidia/cudnn/lib/libcudnn.so.9 '' 'graph=libcudnn_graph.so ops=libcudnn_ops.so' \
        -Wl,-rpath,'$ORIGIN' "${@:2}"
    install "nvidia_cudnn_cu12-$1" nvidia/cudnn/lib/libcudnn_graph.so.9 '' "in_${1//./_}"
    install "nvidia_cudnn_cu12-$1" nvidia/cudnn/lib/libcudnn_ops.so.9 sm_90 "-in_${1//./_}" \
        "$site/nvidia/cudnn/lib/libcudnn_graph.so.9" -Wl,-rpath,'$ORIGIN'
    install "nvidia_cudnn_cu12-$1" nvidia/cudnn/lib/libcudnn_adv.so.9 sm_90
}

# torch [LINKER ARGUMENT]...
torch() {
    install torch-2.8.0 torch/lib/libtorch_global_deps.so
    install torch-2.8.0 torch/lib/libtorch_cuda.so 'cuda=12.8 sm_90' '' "$@"
    requires torch-2.8.0 'nvidia-cudnn-cu12==9.10.2.21; platform_system == "Linux"'
}

test_TensorFlow_finds_only_what_the_path_of_its_framework_library_has() {
    gpu 9.0
    install nvidia_cusolver_cu12-11.7 nvidia/cusolver/lib/libcusolver.so.11
    install tensorflow-2.21.0 tensorflow/libtensorflow_framework.so.2
    install tensorflow-2.21.0 tensorflow/libtensorflow_cc.so.2 sm_90 '' -Wl,-rpath,'$ORIGIN/../nvidia/cusolver/lib'
    requires tensorflow-2.21.0 'nvidia-cusolver-cu12<12.0,>=11.6; extra == "and-cuda"'
    finds failed 'needs libcusolver.so.11' "=> add $(pwd -P)/$site/nvidia/cusolver/lib to LD_LIBRARY_PATH"
    torch
    finds failed 'needs libcusolver.so.11'
    install tensorflow-2.21.0 tensorflow/libtensorflow_framework.so.2 '' '' -Wl,-rpath,'$ORIGIN/../nvidia/cusolver/lib'
    finds ok 'tensorflow 2.21.0'
}

test_the_parts_of_cuDNN_come_from_LD_LIBRARY_PATH_first() {
    local other=$PWD/other/nvidia/cudnn/lib
    gpu 9.0
    site=other cudnn 9.1.0.70
    cudnn 9.10.2.21
    torch $site/nvidia/cudnn/lib/libcudnn.so.9
    finds ok
    LD_LIBRARY_PATH+=:$other
    finds failed 'torch 2.8.0 needs cuDNN 9.10 or later, and gets 9.1' "=> take $other off LD_LIBRARY_PATH"
    mv other/nvidia_cudnn_cu12-9.{1.0.70,12.0}.dist-info
    finds ok
    rm -r other/*.dist-info
    echo >>"$other/libcudnn_graph.so.9"
    finds warning 'cannot tell' 'an unknown version'
    # A system's library has its version in its name.
    mv "$other"/libcudnn_graph.so.9{,.3.0}
    ln -s libcudnn_graph.so.9.3.0 "$other/libcudnn_graph.so.9"
    finds failed 'gets 9.3'
}

test_JAX_keeps_its_own_cuDNN_where_that_has_RPATH() {
    gpu 9.0
    site=other cudnn 9.1.0.70
    cudnn 9.29.0 -Wl,--disable-new-dtags
    install jax_cuda12_pjrt-0.10.2 jax_plugins/xla_cuda_plugin.so sm_90
    install jax_cuda12_plugin-0.10.2 jax_cuda12_plugin/_linalg.so sm_90
    requires jax_cuda12_plugin-0.10.2 'nvidia-cudnn-cu12<10.0,>=9.8; extra == "with-cuda"'
    LD_LIBRARY_PATH+=:$PWD/other/nvidia/cudnn/lib finds ok
}

test_a_package_fails_for_a_lost_library_only_if_it_needs_it() {
    gpu 9.0
    cudnn 9.10.2.21
    install torch-2.8.0 torch/lib/libgomp-a34b.so.1
    torch $site/nvidia/cudnn/lib/libcudnn.so.9 $site/torch/lib/libgomp-a34b.so.1
    rm $site/nvidia/cudnn/lib/libcudnn_adv.so.9
    finds ok 'its deleted libcudnn_adv.so.9'
    rm $site/torch/lib/libgomp-a34b.so.1
    finds failed 'torch 2.8.0 needs libgomp-a34b.so.1, which it has lost'
    shared root/usr/lib/libgomp-a34b.so.1 '' ''
    finds ok
    rm $site/nvidia/cudnn/lib/libcudnn_*
    finds failed 'needs libcudnn_graph.so.9, libcudnn_ops.so.9' "reinstall 'nvidia-cudnn-cu12==9.*'"
    cudnn 9.10.2.21
    rm $site/torch/lib/libtorch_cuda.so
    finds failed 'torch 2.8.0 has lost its libtorch_cuda.so => uninstall torch, and install it again'
}

test_uninstalling_one_of_two_owners_breaks_the_other() {
    gpu 9.0
    install onnxruntime-1.22.0 onnxruntime/onnxruntime_pybind11_state.so
    install onnxruntime_gpu-1.22.0 onnxruntime/libonnxruntime_providers_cuda.so sm_90
    install onnxruntime_gpu-1.22.0 onnxruntime/onnxruntime_pybind11_state.so '' "with_cuda=$(printf %09000d 0)"
    finds ok 'shares files with onnxruntime 1.22.0'
    rm -r $site/onnxruntime-1.22.0.dist-info $site/onnxruntime/onnxruntime_pybind11_state.so
    finds failed 'onnxruntime-gpu 1.22.0 has lost its onnxruntime_pybind11_state.so'
}

test_a_conda_package_can_lose_a_library_too() {
    gpu 9.0
    shared env/lib/libtorch_cpu.so '' ''
    mkdir env/conda-meta
    echo '{"files": ["lib/libtorch_cpu.so", "lib/libtorch_cuda.so"]}' >env/conda-meta/libtorch-2.10.0-h0_0.json
    finds failed 'libtorch 2.10.0 has lost its libtorch_cuda.so'
}

# bundled FILE SYMBOLS: as auditwheel leaves it, with a path in the extension module alone.
bundled() {
    install ctranslate2-4.6.0 "ctranslate2.libs/$1" '' "$2"
    install ctranslate2-4.6.0 ctranslate2.libs/libctranslate2-c75c.so.4 sm_90 '' "$site/ctranslate2.libs/$1"
    install ctranslate2-4.6.0 ctranslate2/_ext.so '' '' $site/ctranslate2.libs/libctranslate2-c75c.so.4 \
        -Wl,--disable-new-dtags,-rpath,'$ORIGIN/../ctranslate2.libs'
}

test_a_bundled_cuDNN_is_found_through_the_extension_and_needs_its_parts() {
    gpu 9.0
    cudnn 9.10.2.21
    torch $site/nvidia/cudnn/lib/libcudnn.so.9
    bundled libcudnn-74a4.so.9.1.0 ops=libcudnn_ops.so
    finds failed 'ctranslate2 4.6.0 needs libcudnn_ops.so.9, which' "=> add $(pwd -P)/$site/nvidia/cudnn/lib to"
    LD_LIBRARY_PATH+=:$PWD/$site/nvidia/cudnn/lib
    finds ok 'ctranslate2 4.6.0'
    bundled libcudnn-463f.so.8.9.7 ops=libcudnn_ops_infer.so.8
    finds failed 'needs libcudnn_ops_infer.so.8' 'the environment has libcudnn.so.9' '=> install a release of ctranslate2'
}

test_an_extension_must_share_a_gpu_with_its_framework() {
    gpu 8.6
    use_standin "$PWD/machine:h200"
    install torch-2.8.0 torch/lib/libc10.so
    install torch-2.8.0 torch/lib/libtorch_cuda.so sm_86
    install fast-1.0 fast/ops.so sm_90 '' $site/torch/lib/libc10.so
    doctor env
    has out 'failed fast 1.0 and torch 2.8.0 each run on a GPU here, but not on the same one'
    expect 1 gpuprobe-scan --sysroot root --pick env
}

test_bitsandbytes_needs_the_library_for_the_CUDA_release_of_torch() {
    gpu 9.0
    install bitsandbytes-0.45.0 bitsandbytes/libbitsandbytes_cuda118.so 'cuda=11.8 sm_90' '' "$(elsewhere libcudart.so.11.0)"
    install bitsandbytes-0.45.0 bitsandbytes/libbitsandbytes_cuda124.so 'cuda=12.4 sm_80'
    install bitsandbytes-0.45.0 bitsandbytes/libbitsandbytes_cuda126.so 'cuda=12.6 sm_90'
    doctor env
    has out 'warning bitsandbytes 0.45.0: cannot tell'
    lacks out 'can run here'
    torch
    finds failed 'no library for CUDA 12.8 (libbitsandbytes_cuda128)' '=> install a release of bitsandbytes'
    BNB_CUDA_VERSION=126 finds ok
    BNB_CUDA_VERSION=124 finds failed 'it does not run'
    BNB_CUDA_VERSION=118 finds failed libcudart.so.11.0
    BNB_CUDA_VERSION=121 finds failed '=> unset BNB_CUDA_VERSION'
    # From this release on it takes the nearest of the same major release.
    mv $site/bitsandbytes-0.{45,50}.0.dist-info
    finds ok
    printf '%s\n' 'debug = False' "cuda: Optional[str] = '13.0'" >$site/torch/version.py
    finds failed 'no library for CUDA 13.0'
}

test_the_packages_of_a_folder_in_a_pth_file_count() {
    local base=$PWD/base/lib/python3.12/site-packages line
    gpu 9.0
    site=$base install nvidia_cuda_runtime_cu12-12.8 nvidia/cuda_runtime/lib/libcudart.so.12
    site=$base torch
    for line in "$base" ../../../../base/lib/python3.12/site-packages "import site; site.addsitedir('$base')"; do
        printf '%s\r\n' '# a comment' "$PWD/gone" "$line" >$site/base.pth
        finds ok 'env: torch 2.8.0 can run here'
    done
    install torchaudio-2.8.0 torchaudio/_C.so sm_90 '' "$base"/nvidia/cuda_runtime/lib/*
    finds ok 'torch 2.8.0, torchaudio 2.8.0 can run here'
    # The environment's own copy is the one that is imported.
    install torch-2.9.1+cpu torch/lib/libtorch_cpu.so
    finds failed 'torch 2.9.1+cpu is a CPU build'
}

test_the_packages_of_the_base_environment_count_if_they_are_included() {
    gpu 6.1
    mkdir -p base/conda-meta base/lib/python3.12/site-packages
    shared base/lib/libtorch_cuda.so sm_90 ''
    echo '{"files": ["lib/libtorch_cuda.so"]}' >base/conda-meta/libtorch-2.10.0-h0_0.json
    printf '%s\n' "home = $PWD/base/bin" 'include-system-site-packages = false' 'version = 3.12.1' >env/pyvenv.cfg
    finds warning 'no CUDA code was found'
    sed -i s/false/true/ env/pyvenv.cfg
    finds failed 'libtorch 2.10.0: it does not run'
    VIRTUAL_ENV=$PWD/env doctor
    has out 'warning libtorch 2.10.0: it does not run'
}

test_the_packages_of_another_version_of_Python_do_not_count() {
    local old=env/lib/python3.10/site-packages
    gpu 9.0
    site=$old install torchvision-0.21.0 torchvision/_C.so sm_60
    site=$old install nvidia_cublas_cu12-12.1 nvidia/cublas/lib/libcublas.so.12
    torch
    finds warning 'cannot tell: it has packages for several versions of Python'
    echo 'version_info = 3.12.1' >>env/pyvenv.cfg
    finds ok 'env: torch 2.8.0 can run here'
    torch $old/nvidia/cublas/lib/*
    finds failed 'needs libcublas.so.12'
}

test_a_Python_stands_for_its_environment() {
    gpu 6.1
    torch
    shared usr/bin/python3.12 '' ''
    mkdir env/bin
    ln -s ../../usr/bin/python3.12 env/bin/python
    path=env/bin/python finds failed 'torch 2.8.0: it does not run'
    expect 3 gpuprobe-doctor --probe=isolated --sysroot root usr/bin/python3.12
    mv env/lib usr
    path=usr/bin/python3.12 finds failed 'torch 2.8.0: it does not run'
}

test_the_advice_has_every_step_and_none_that_is_done() {
    local nvidia
    nvidia=$(pwd -P)/$site/nvidia
    gpu 9.0
    install nvidia_cuda_nvrtc_cu12-12.9 nvidia/cuda_nvrtc/lib/libnvrtc.so.12
    install cupy_cuda12x-13.6.0 cupy/cub.so sm_90 '' "$(elsewhere libcublas.so.12)" $site/nvidia/cuda_nvrtc/lib/*
    finds failed "reinstall nvidia-cublas-cu12, and add $nvidia/cublas/lib:$nvidia/cuda_nvrtc/lib to LD_LIBRARY_PATH"
    rm -r ${site:?}/*
    gpu 8.9 11080
    install onnxruntime_gpu-1.22.0 onnxruntime/libonnxruntime_providers_cuda.so 'cuda=12.2 sm_89'
    finds failed '=> install a build for CUDA 11; or'
}

test_a_doubt_is_no_pass_and_NVIDIA_vouches_for_its_own_libraries() {
    gpu 12.0 12080
    install nvidia_cublas_cu12-12.9 nvidia/cublas/lib/libcublas.so.12 'cuda=12.9 sm_120f'
    install torch-2.8.0 torch/lib/libtorch_cuda.so 'cuda=12.8 sm_120' '' $site/nvidia/cublas/lib/*
    finds ok
    install fast-1.0 fast/_C.so 'cuda=12.9 sm_120f'
    finds warning 'fast 1.0: cannot tell'
}

run_tests
