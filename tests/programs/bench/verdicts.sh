#!/bin/bash
# A GPU is judged by its own board and power mode, and not beside another process.
# shellcheck source=tests/support/tap.sh
. "$TEST_SOURCE/tests/support/tap.sh"
# shellcheck source=tests/support/roots.sh
. "$TEST_SOURCE/tests/support/roots.sh"

# use_gpu NAME MAJOR MINOR [LINE]...: two SMs at 1 GHz, and as many lanes as an H200 has in each.
use_gpu() {
    [ -s "$TEST_BUILD/kernels/peak_fma.fatbin" ] || skip 'this build has no tuned kernels'
    use_h200_with "name $1" "attribute 75 $2" "attribute 76 $3" 'attribute 16 2' 'attribute 13 1000000' "${@:4}"
}

# check_at STATUS MEGAHERTZ: a check's launch is a million cycles of work, done at that clock.
check_at() {
    STANDIN_STEP=$(awk "BEGIN { print 1.02 / $2 }") STANDIN_SM_CLOCK=$2e6 expect "$1" gpuprobe-bench --check peak.fp32
}

result() {
    gpuprobe-info --from out --get "$1"
}

test_a_jetson_passes_in_a_stock_power_mode() {
    use_gpu Orin 8 7 'attribute 18 1'
    check_at 0 470
    has out '98% of peak at the 470 MHz that its power mode allows'
    has out nvpmodel
    STANDIN_STEP=0.005 STANDIN_SM_CLOCK=470e6 expect 1 gpuprobe-bench --check peak.fp32
}

test_a_low_clock_is_judged_by_its_cause() {
    use_gpu 'NVIDIA L4' 8 9
    STANDIN_NVML=CurrentClocksEventReasons=4 check_at 0 500
    lacks out warning
    STANDIN_NVML=CurrentClocksEventReasons=4 check_at 3 150
    STANDIN_NVML=CurrentClocksEventReasons=0 check_at 3 500
    STANDIN_NVML=CurrentClocksEventReasons=0x48 check_at 1 500
    has out 'Check the cooling'
    use_gpu 'NVIDIA H200' 9 0
    STANDIN_NVML=CurrentClocksEventReasons=4 check_at 1 500
    STANDIN_NVML=CurrentClocksEventReasons=2 check_at 0 500
    STANDIN_NVML='CurrentClocksEventReasons=4 EnforcedPowerLimit=200000' check_at 0 500
}

test_one_portable_kernel_that_is_fast_enough_does_not_outweigh_slow_memory() {
    [ -s "$TEST_BUILD/kernels/memory.ptx" ] || skip 'this build has no portable kernels'
    use_gpu 'NVIDIA A100' 8 0 'cuda 10020' 'attribute 16 4' 'attribute 13 250000'
    expect 0 gpuprobe-bench --check gemm.fp32
    expect 3 gpuprobe-bench --check gemm.fp32 memory.read gemm.bf16
    has out 'most likely the driver is older than the compiler'
}

test_every_benchmark_with_a_peak_has_a_floor() {
    local name
    use_gpu 'NVIDIA H200' 9 0
    for name in gemm.fp64 peak.fp64 peak.fp16 cache.shared memory.write transfer.d2h; do
        STANDIN_STEP=0.05 STANDIN_BANDWIDTH=1e7 gpuprobe-bench --check --time 1ms $name >out || [ $? = 3 ]
        has out "$name: correct but slow"
    done
}

test_a_rate_of_the_cache_or_above_the_peak_is_no_pass() {
    use_gpu 'NVIDIA L4' 8 9 'attribute 36 1000' 'attribute 37 64'
    expect 3 gpuprobe-bench --check memory.read
    has out 'its speed was not judged'
    STANDIN_STEP=0.0001 STANDIN_SM_CLOCK=1000e6 expect 3 gpuprobe-bench --check peak.fp32
    has out 'of the physical limit'
}

test_a_power_cap_that_is_left_over_is_no_warning() {
    use_gpu 'NVIDIA H200' 9 0
    STANDIN_NVML='CurrentClocksEventReasons=4 UtilizationRates=80' check_at 0 1000
    lacks out warning
}

test_a_cut_down_board_has_no_peak_that_it_cannot_reach() {
    local name
    for name in H20 H20-3e H800 'Graphics Device'; do
        use_gpu "NVIDIA $name" 9 0
        expect 3 gpuprobe-info --get peak.fp64
        has err 'not known to have the full rate'
        expect 0 gpuprobe-bench --json peak.bf16
        mv out "$name.json"
    done
    expect 3 gpuprobe-info --from H20.json --get bench.peak.bf16.of_peak
    expect 0 gpuprobe-info --from H800.json --get bench.peak.bf16.of_peak
    use_gpu 'NVIDIA H800' 9 0 'attribute 87 64'
    expect 0 gpuprobe-info --get peak.fp64
    is out 8000000000
    use_gpu 'NVIDIA CMP 170HX' 8 0
    expect 3 gpuprobe-info --get peak.fp32
}

test_a_shared_gpu_is_noted_in_every_result_and_cannot_be_judged() {
    local sign
    use_gpu 'NVIDIA H200' 9 0
    for sign in STANDIN_SHARED=0.5 'STANDIN_NVML=ComputeRunningProcesses=4711,0 UtilizationRates=99'; do
        expect 0 env "$sign" gpuprobe-bench --json --size 4KiB transfer.h2d peak.fp32
        [ "$(result load.shared)" = true ]
        [[ $(result bench.transfer.h2d.note) == *shared* && $(result bench.peak.fp32.note) == *shared* ]]
        (
            export "${sign?}"
            check_at 3 1000
            has err 'another process is using it'
            STANDIN_STEP=0.005 expect 3 gpuprobe-bench --check peak.fp32
            lacks out failed
            STANDIN_FLIP=0 check_at 1 1000
        )
    done
    expect 0 gpuprobe-bench --json peak.fp32
    [ "$(result load.shared)" = false ]
}

test_an_idle_neighbour_spoils_no_pass_and_excuses_a_slow_result() {
    use_gpu 'NVIDIA H200' 9 0
    export STANDIN_NVML=ComputeRunningProcesses=4711,0
    check_at 0 1000
    STANDIN_STEP=0.005 expect 3 gpuprobe-bench --check peak.fp32
    has out 'another process has the GPU open'
}

test_a_load_that_has_ended_is_not_blamed_on_a_neighbour() {
    use_gpu 'NVIDIA H200' 9 0
    STANDIN_NVML='ComputeRunningProcesses=0 UtilizationRates=99' STANDIN_STEP=0.005 \
        expect 3 gpuprobe-bench --check peak.fp32
    has out 'the GPU was busy a moment before'
    lacks out 'another process'
}

# A measurement of 1 ms takes about 2 ms in all, and the crowd leaves a third of 54 GB/s.
test_a_link_is_slow_only_if_it_stays_slow() {
    use_gpu 'NVIDIA H200' 9 0
    export STANDIN_STEP=1e-9 STANDIN_BANDWIDTH=54e9 STANDIN_CROWDED=0.004
    expect 0 gpuprobe-bench --time 1ms transfer.h2d
    has out '18 GB/s'
    expect 0 gpuprobe-bench --check --time 1ms transfer.h2d launch.latency
    has out 'transfer.h2d: correct, 54 GB/s'
    STANDIN_CROWDED=1000 expect 0 gpuprobe-bench --check --time 1ms transfer.h2d launch.latency
    has out 'transfer.h2d: correct but slow: 18 GB/s'
    STANDIN_FLIP=0 STANDIN_FLIP_ROUND=2 expect 1 gpuprobe-bench --check --time 1ms transfer.h2d
    has out 'transfer.h2d: wrong result'
}

test_our_own_process_is_no_neighbour() {
    use_gpu 'NVIDIA H200' 9 0
    STANDIN_NVML='ComputeRunningProcesses=0 UtilizationRates=99' check_at 0 1000
}

test_uncorrected_memory_errors_fail_the_check() {
    use_gpu 'NVIDIA H200' 9 0
    STANDIN_NVML=TotalEccErrors10=57 check_at 1 1000
    has out 'failed   '"$(uname -n)"': device 0: ecc.uncorrected: 57 uncorrected'
}

test_the_sensors_are_read_under_load() {
    use_h200_with
    export STANDIN_LOG=calls STANDIN_NVML='PowerUsage=690000 Temperature0=59'
    expect 0 gpuprobe-bench --json --size 4KiB transfer.h2d
    [ "$(result load.power) $(result load.temperature) $(result load.clock_sm)" = '690 59 345000000' ]
    sed -n '/^cuMemcpyHtoD/,$p' calls >after
    has after nvmlPowerUsage
    expect 0 gpuprobe-bench --format=prometheus --size 4KiB transfer.h2d
    has out 'gpuprobe_load_power_watts{device="0"} 690'
}

test_a_long_launch_is_no_hang() {
    use_gpu 'NVIDIA H200' 9 0
    STANDIN_SLOW_GEMM=2.5 expect 0 gpuprobe-bench --timeout 2 --time 1ms --shape 512x512x256 gemm.fp32
}

test_a_stopped_job_is_no_hang() {
    local status=0
    use_h200_with
    gpuprobe-bench --timeout 1 --duration 1s --size 4KiB transfer.h2d >out 2>err &
    sleep 0.5
    kill -STOP $!
    sleep 2
    kill -CONT $!
    wait $! || status=$?
    [ $status = 0 ] || fail "$(cat err)"
}

test_a_size_that_fits_once_is_said_to_be_needed_twice() {
    use_gpu 'NVIDIA H200' 9 0
    expect 1 gpuprobe-bench --size 6MiB memory.copy
    has err 'it takes two buffers'
}

test_a_load_that_never_ran_is_no_success() {
    use_gpu 'Tesla V100' 7 0
    expect 3 gpuprobe-bench --duration 1s gemm.fp8
    has out unsupported
    has err 'the load never ran'
}

test_an_output_that_cannot_be_written_is_refused_before_measuring() {
    local path
    use_h200_with
    for path in nodir/x . machine/x ''; do
        STANDIN_LOG=calls expect 2 gpuprobe-bench --duration 3s launch --output "$path"
        has err 'cannot write'
        [ ! -e calls ]
    done
}

test_a_limit_on_the_size_of_files_leaves_nothing_behind() {
    use_h200_with
    mkdir folder
    expect 2 bash -c 'ulimit -f 4 && gpuprobe-info --json --output folder/out.json'
    has err 'cannot write folder/out.json'
    rmdir folder
}

test_a_device_has_one_spelling_in_every_finding() {
    needs jq
    use_h200_with
    put_healthy_machine
    gpuprobe-info --json >clean.json
    export STANDIN_NVML=TotalEccErrors10=57
    gpuprobe-info --json >bad.json
    for command in 'doctor --sysroot root' 'bench --check transfer.h2d' 'compare --baseline clean.json bad.json'; do
        # shellcheck disable=SC2086
        expect 1 gpuprobe-$command --json
        jq -r '[.findings[] | select(.device != "") | .device_id] | unique[]' out >spellings
        is spellings 0000:00:06.0
    done
}

run_tests
