#!/usr/bin/env bash
# The doctor and the probe levels on a real GPU. Outside make check it tests the programs on PATH,
# which then needs tests/hardware/fork too.
: "${TEST_SOURCE:=$(cd "$(dirname "$0")/../.." && pwd)}" "${TEST_BUILD:=/nonexistent}"
# shellcheck source=tests/support/tap.sh
. "$TEST_SOURCE/tests/support/tap.sh"
PATH=$TEST_BUILD/tests/hardware:$PATH
[ -x "$GPUPROBE_HELPER" ] || unset GPUPROBE_HELPER

needs_a_gpu() {
    nvidia-smi -L 2>/dev/null | grep -q '^GPU' || skip "there is no NVIDIA GPU"
}

first_failure() {
    grep -m 1 -A 1 '^failed' out >first
}

test_a_healthy_machine_passes_and_runs_a_kernel() {
    needs_a_gpu
    expect 0 gpuprobe-doctor
    has out "ok       0: kernel: it ran"
    has out "kernel_driver: nvidia holds"
    has out "ok       device_nodes"
}

test_the_files_level_agrees_with_nvidia_smi() {
    needs_a_gpu
    nvidia-smi --query-gpu=name,uuid,compute_cap --format=csv,noheader -i 0 >wanted
    for key in name uuid cc; do
        gpuprobe-info --probe=files --get "$key" --device "$(cut -d , -f 2 wanted)"
    done | paste -s -d , | sed 's/,/, /g' >found
    is found "$(cat wanted)"
}

test_the_toolkits_stub_is_found_out() {
    local stub=${CUDA_HOME:-/usr/local/cuda}/lib64/stubs/libcuda.so
    needs_a_gpu
    [ -f "$stub" ] || skip "the toolkit's stub is not installed"
    ln -s "$stub" libcuda.so.1
    LD_LIBRARY_PATH=$PWD${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
    export LD_LIBRARY_PATH
    expect 1 gpuprobe-doctor
    first_failure
    has first "stubs/libcuda.so shadows the driver's own"
    eval "$(sed -n 's/.*fix: run "\(export .*\)"$/\1/p' first)"
    expect 0 gpuprobe-doctor --probe=isolated
}

test_hidden_devices_are_blamed_on_the_mask() {
    needs_a_gpu
    for mask in "" -1 0,0; do
        CUDA_VISIBLE_DEVICES=$mask expect 1 gpuprobe-doctor
        first_failure
        has first "failed   CUDA_VISIBLE_DEVICES"
        has first "unset CUDA_VISIBLE_DEVICES"
    done
}

test_a_child_forked_after_a_probe_in_process_is_told_why_it_fails() {
    needs_a_gpu
    expect 1 fork driver
    first_failure
    has first "cuInit: CUDA was initialised before this process forked"
}

test_a_child_forked_after_an_isolated_probe_runs_a_kernel() {
    needs_a_gpu
    expect 0 fork isolated
    lacks err "the parent sees 0"
    has out "ok       0: kernel: it ran"
}

run_tests
