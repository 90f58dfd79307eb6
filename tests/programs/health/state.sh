#!/bin/bash
# What gpuprobe-health makes of the driver's counters and of the kernel's log.
# shellcheck source=tests/support/health.sh
. "$TEST_SOURCE/tests/support/health.sh"

state() {
    health "$1" --level state "${@:2}"
}

# judged ANSWERS VERDICT TEXT: the first GPU, with these answers of NVML.
judged() {
    local -A statuses=([healthy]=0 [degraded]=0 [faulty]=1 [unknown]=3)
    STANDIN_NVML=$1 state "${statuses[$2]}"
    verdicts "$2"
    has out "$3"
}

xid() {
    echo "[ 1234.567890] NVRM: Xid (PCI:0000:${2:-00}:06): $1"
}

test_a_sound_gpu_is_healthy_beside_a_job_and_gets_no_context() {
    use_small_gpus 1
    STANDIN_LOG=calls judged 'ComputeRunningProcesses=4711 UtilizationRates=100 CurrentClocksEventReasons=4' \
        healthy 'read ECC errors, remapped rows, recovery action, PCIe, temperature, slowdowns, kernel log'
    lacks out warning
    has calls nvmlRemappedRows
    expect 1 grep -E 'cuCtxCreate|PrimaryCtxRetain' calls
}

test_memory_errors_are_told_from_their_history() {
    use_small_gpus 1
    judged 'TotalEccErrors11=9 TotalEccErrors00=70 RemappedRows=3,2,0,0 Field29=30 Field30=2' healthy ECC
    judged TotalEccErrors10=1 faulty '1 uncorrected ECC error'
    judged RemappedRows=0,1,1,0 faulty 'which completes the repair'
    judged RemappedRows=0,9,0,1 faulty 'field diagnostic'
    judged RemappedRows=0,512,0,0 faulty '512 rows'
    judged Field31=1 faulty 'waiting to be retired'
    judged 'Field29=60 Field30=3' faulty '63 pages'
    judged SramEccErrorStatus=1 faulty 'on-chip memory'
}

test_a_recovery_action_fails_with_its_remedy() {
    use_small_gpus 1
    judged Field230=1 faulty 'nvidia-smi -r'
    judged Field230=2 faulty 'Drain the machine'
    judged Field230=5 faulty nvidia-imex
    judged Field230=77 faulty 'action: other'
}

test_an_answer_that_is_withheld_is_no_fault_and_one_that_fails_is_no_pass() {
    use_small_gpus 1
    judged 'Fields=!13 RemappedRows=!3 SramEccErrorStatus=!4 TotalEccErrors10=!3 GpuFabricInfoV=!25' \
        healthy 'read temperature, slowdowns, kernel log'
    judged 'TotalEccErrors10=!999' unknown 'ecc.uncorrected: could not be learnt'
    judged 'TotalEccErrors10=!3 CurrentClocksEventReasons=!3' unknown 'only tests can tell'
    judged 'Init=!18' unknown 'version mismatch'
    judged 'RemappedRows=!14' unknown InfoROM
    judged 'RemappedRows=!16' faulty 'needs a reset'
    judged 'Handle=!8' faulty 'power cable'
    judged 'Handle=!15' faulty 'fallen off the bus'
}

test_heat_and_slowdowns_are_judged_by_the_kind_of_board() {
    use_small_gpus 1
    judged Temperature0=89 faulty 'the chip reached 89 C'
    judged 'Temperature0=70 TemperatureThreshold1=2' healthy temperature
    judged Field82=95 degraded 'the memory reached 95 C'
    judged CurrentClocksEventReasons=0x88 faulty hw_power_brake
    judged CurrentClocksEventReasons=8 healthy hw_slowdown
    judged 'CurrentClocksEventReasons=8 UtilizationRates=99' degraded hw_slowdown
    judged 'CurrentClocksEventReasons=0x20 UtilizationRates=99' degraded sw_thermal
    judged CurrentClocksEventReasons=0x24 healthy slowdowns
    judged 'CurrPcieLinkWidth=4 CurrPcieLinkGeneration=1 MaxPcieLinkGeneration=5' healthy 'an idle link'
    judged PersistenceMode=0 healthy slowdowns
    use_small_gpus 1 'name NVIDIA GeForce RTX 4070 Laptop GPU'
    judged 'CurrentClocksEventReasons=0x20 UtilizationRates=99' healthy sw_thermal
    judged CurrentClocksEventReasons=0x88 degraded hw_power_brake
}

test_a_game_that_timed_out_does_not_fail_a_geforce() {
    use_small_gpus 1 'name NVIDIA GeForce RTX 4060 Laptop GPU'
    xid '109, pid=4711, name=game.exe, errorString CTX SWITCH TIMEOUT' >log
    expect 0 gpuprobe-health --level state --kernel-log log
    has out ': degraded'
    use_small_gpus 1
    expect 1 gpuprobe-health --level state --kernel-log log
}

test_a_link_is_missed_only_where_a_fabric_or_a_sibling_has_it() {
    use_small_gpus 1
    judged 'Field91=18 NvLinkState=0' healthy PCIe
    judged 'Field91=18 NvLinkState=0xfff' healthy NVLink
    judged 'Field91=18 NvLinkState=0x3ffff GpuFabricInfoV=3,0,2' healthy NVLink
    judged 'Field91=18 NvLinkState=0 GpuFabricInfoV=3,0,2' faulty '0 of 18 NVLink'
    judged GpuFabricInfoV=3,0,1 degraded low_bandwidth
    judged GpuFabricInfoV=2,0,0 degraded 'not yet joined'
    judged GpuFabricInfoV=3,23,0 faulty fabricmanager
    use_small_gpus 3 'name NVIDIA A100 80GB PCIe'
    STANDIN_NVML='Field91=12 NvLinkState=0xfff a1:NvLinkState=0xff a2:NvLinkState=0' state 1
    verdicts healthy faulty healthy
    has out '8 of 12'
}

test_an_xid_is_blamed_on_the_right_gpu_and_on_hardware_or_a_program() {
    use_small_gpus 3
    {
        xid '31, pid=4711, name=train, MMU Fault' 00
        xid '48, pid=4711, name=train, An uncorrectable double bit error' 01
        xid '149, NETIR_LINK_EVT Nonfatal XC0 i0 Link 03' 02
        xid "79, pid='<unknown>', name=<unknown>, GPU has fallen off the bus." 3b
    } >log
    state 1 --kernel-log log
    verdicts healthy faulty degraded
    has out 'device 1: xid.hardware: Xid 48: an uncorrected memory error'
    has out 'GPUs that were not examined: 0000:3b:06.0'
    state 0 --kernel-log log --device 0
    has out "Xid 31: a page fault; as a rule, no fault of the GPU"
}

test_every_shape_of_line_is_read() {
    local line
    use_small_gpus 1
    while IFS= read -r line; do
        printf '%b' "$line" >log
        state 1 --kernel-log log --json
        holds 'xid.faults == 1'
    done <<'END'
NVRM: Xid (0000:00:06): 62, text\n
NVRM: Xid (PCI:0000:00:06 GPU-I:03 GPU-CI:00): 95, pid=4711, name=train, text\n
NVRM: GPU 0000:00:06.0: GPU has fallen off the bus.\n
NVRM: GPU at 0000:00:06.0 has fallen off the bus.\n
[Sat Dec 26 09:00:00 2026] NVRM: Xid (PCI:0000:00:06): 119, pid=1, name=x, Timeout\r\n
\xef\xbb\xbfDec 26 09:00:00 node1 kernel: NVRM: Xid (PCI:0000:00:06): 79, no end of line
\e[32m[  1.5] \e[0m\e[33mNVRM: \e[0m\e[31mXid (PCI:0000:00:06): 79, colours\e[0m\n
NVRM:\xc2\xa0Xid\xc2\xa0(PCI:0000:00:06):\xc2\xa079, pasted\n
{"_TRANSPORT":"kernel","MESSAGE":"NVRM: Xid (PCI:0000:00:06): 64, text"}\n
NVRM: Xid (PCI:0000:00:06): 154, GPU recovery action changed from 0x0 (None) to 0x1 (GPU Reset Required)\n
END
    { printf '\xff\xfe' && xid '79, UTF-16' | sed 's/./&\x00/g'; } | state 1 --kernel-log -
}

test_a_fault_from_before_a_restart_is_history() {
    local restart
    use_small_gpus 1
    for restart in '-- Boot 4f2c --' $'[    0.000000] Linux version 6.8.0\n[    0.000001] Command line: ro' \
        'NVRM: loading NVIDIA UNIX Open Kernel Module' \
        "$(xid '154, GPU recovery action changed from 0x1 (GPU Reset Required) to 0x0 (None)')"; do
        printf '%s\n' "$(xid '119, Timeout')" "$restart" >log
        state 0 --kernel-log log
        verdicts healthy
        has out 'xid.earlier: Xid 119'
        xid '120, GSP Error' >>log
        state 1 --kernel-log log
    done
}

test_a_programs_name_cannot_forge_or_erase_a_fault() {
    use_small_gpus 1
    xid '13, pid=1, name=NVRM: Xid (PCI:0000:00:06): 79, x' >log
    state 0 --kernel-log log
    { xid '79, gone' && xid '13, pid=1, name=] Linux version , x' && echo '[ 9.1] Linux version 6[7]: segfault'; } >log
    state 1 --kernel-log log
}

test_a_log_that_cannot_be_read_is_named() {
    use_small_gpus 1
    rm root/dev/kmsg
    judged '' healthy 'not checked: /dev/kmsg: No such file'
    : >log
    state 2 --kernel-log log
    has err 'is empty'
    echo 'dmesg: read kernel buffer failed: Operation not permitted' >log
    state 2 --kernel-log log
    has err 'was taken without permission'
    state 2 --kernel-log absent
    has err 'kernel-log: absent: No such file'
    state 2 --kernel-log .
    seq 2000 | gzip >log
    state 2 --kernel-log log
    has err 'is not text'
    for bus in {10..80}; do xid '13, x' "$bus"; done >log
    state 3 --kernel-log log
    has out 'more than 64 GPUs'
}

test_gates_prometheus_and_comparisons_see_the_state() {
    use_small_gpus 1
    state 0 --json --output good.json
    expect 0 gpuprobe-require --sysroot root 'xid.faults == 0 && !remapped_rows.pending && recovery_action == none'
    put /dev/kmsg "4,9,77,-;$(xid '95, uncontained')"
    export STANDIN_NVML='RemappedRows=0,1,1,0 Field94=12'
    expect 1 gpuprobe-require --sysroot root 'xid.faults == 0'
    state 1 --format prometheus
    has out 'gpuprobe_health_verdict{device="0",verdict="faulty"} 1'
    has out 'gpuprobe_pcie_replays{device="0"} 12'
    has out 'gpuprobe_xid_faults{device="0"} 1'
    state 1 --json --output bad.json
    has bad.json '"message": "Xid 95: a memory error that was not contained'
    expect 1 gpuprobe-compare --baseline good.json bad.json
    has out 'remapped_rows.pending: changed from false to true'
    has out 'health.verdict: faulty'
    expect 1 gpuprobe-compare --outliers good.json bad.json
    has out 'Xid 95'
    expect 1 gpuprobe-health --from bad.json
    has out 'Xid 95'
    expect 0 gpuprobe-info --from bad.json --json
    has out '"findings"'
}

put_second_gpu() {
    put_healthy_machine
    cp -a root/sys/bus/pci/devices/0000:0{0,1}:06.0
}

test_a_gpu_that_has_fallen_off_the_bus_is_still_reported() {
    use_small_gpus 1
    put_second_gpu
    STANDIN_NVML_GPUS='a0 a1' STANDIN_NVML='a1:Index=!15' state 1
    verdicts healthy faulty
    has out 'device 0000:01:06.0: nvml.status: the GPU has fallen off the bus'
    xid '79, gone' 01 >log
    # As in a container, which was not given that GPU.
    state 0 --kernel-log log
    verdicts healthy
    put /dev/nvidia1
    state 1
    verdicts healthy faulty
    STANDIN_NVML='Count=!999' state 3
    verdicts healthy unknown
    state 1 --kernel-log log --device 01:06.0
    verdicts faulty
    CUDA_VISIBLE_DEVICES=0 state 0 --kernel-log log
    rm -r root/sys
    state 1 --kernel-log log
    STANDIN_NVML_GPUS='a0 a1' STANDIN_NVML='a1:Index=!15' state 1
    has out 'device without an address'
}

test_a_gpu_that_cuda_cannot_open_has_its_state_read() {
    use_small_gpus 1
    STANDIN_INIT=802 judged '' unknown 'Fabric Manager'
    has out 'device 0000:00:06.0, NVML-GPU'
    STANDIN_INIT=999 STANDIN_NVML=Field230=1 health 1
    verdicts faulty
    CUDA_VISIBLE_DEVICES='' state 3
    verdicts ''
    has out CUDA_VISIBLE_DEVICES
    STANDIN_NVML_GPUS='a0 a1' STANDIN_NVML=a1:MigMode=1,1 state 0
    verdicts healthy healthy
}

test_a_driver_that_hangs_at_its_start_leaves_what_files_say() {
    use_small_gpus 1
    put_healthy_machine
    STANDIN_INIT=hang state 1 --timeout 0.3 --json
    has out 'the driver did not answer'
    holds 'health.hung && cuda.status == timeout'
    put /dev/kmsg "$(xid '119, Timeout')"
    STANDIN_INIT=hang state 1 --timeout 0.3 --device 0
    verdicts ''
    STANDIN_INIT=hang health 1 --timeout 0.3
    verdicts faulty
    STANDIN_INIT=crash state 1 --probe isolated
    has out crashed
    state 1 --probe files
}

test_redaction_reaches_the_findings() {
    use_small_gpus 1
    state 0 --json --redact
    lacks out GPU-a0
    lacks out "\"$(uname -n)\""
    has out '"subject": "state"'
}

test_bad_usage_names_its_cause() {
    local words
    use_small_gpus 1
    gpuprobe-info --json >saved
    while IFS='|' read -r words cause; do
        # shellcheck disable=SC2086
        health 2 $words
        has err "$cause"
    done <<'END'
--level deep|is not state, quick or burn
--level quick --duration 5|only the level burn
--duration 0|not above zero
--duration 9000h|too large
--seed -1|not a whole number
--seed 4294967296|not a whole number
--kernel-log=|the path is empty
--probe isolated|probe level isolated forbids
--from saved --level quick|judged, but not tested
--from - --kernel-log -|standard input cannot be both
--format markdown|gpuprobe-compare
extra|unexpected argument
END
    health 1 --device 7
    has err 'no device 7'
}

run_tests
