#!/usr/bin/env bash
# gpuprobe-doctor as a program. The diagnoses themselves are in test_doctor.c.
# shellcheck source=tests/support/tap.sh
. "$TEST_SOURCE/tests/support/tap.sh"

make_root() {
    mkdir -p root/dev
    touch root/dev/{nvidiactl,nvidia0,nvidia-uvm}
    use_standin h200
}

test_warnings_pass_and_a_failure_is_status_1() {
    make_root
    expect 0 gpuprobe-doctor --sysroot root
    has out "0: kernel: "
    is err ""
    expect 0 gpuprobe-doctor --sysroot root --probe=files
    has out "warning  cuInit"
    CUDA_VISIBLE_DEVICES=-1 expect 1 gpuprobe-doctor --sysroot root
    has out 'fix: run "unset CUDA_VISIBLE_DEVICES"'
}

test_json_keeps_cause_and_fix_apart() {
    needs jq
    make_root
    STANDIN_INIT=999 expect 1 gpuprobe-doctor --sysroot root --json --output report.json
    is out ""
    jq -r '.severity, (.findings[] | select(.severity == "failed") | .subject, .fix)' \
        report.json >fields
    is fields 'failed
cuInit
run "sudo rmmod nvidia_uvm && sudo modprobe nvidia_uvm"'
}

test_a_failure_saved_elsewhere_is_diagnosed_from_a_pipe() {
    make_root
    STANDIN_INIT=802 gpuprobe-info --sysroot root --json --redact >saved.json
    expect 1 gpuprobe-doctor --from - <saved.json
    has out "failed   cuInit: the system is not ready"
    has out "fix: try again shortly"
    STANDIN_INIT=802 gpuprobe-info --sysroot root --backend=all --json >saved.json
    expect 1 gpuprobe-doctor --backend=all --from <(cat saved.json)
    has out "the system is not ready"
}

test_a_mask_cannot_write_to_the_terminal() {
    make_root
    CUDA_VISIBLE_DEVICES=$'0,\e[2J\nok' expect 0 gpuprobe-doctor --sysroot root
    has out '"0,\x1b[2J\x0aok"'
}

test_bad_usage_is_status_2() {
    make_root
    for arguments in --nonsense --backend=metal --format=csv --from=missing; do
        expect 2 gpuprobe-doctor --sysroot root "$arguments"
        is out ""
        has err gpuprobe-doctor
    done
    expect 2 gpuprobe-doctor --sysroot root missing
    has err 'missing: No such file'
}

test_nothing_is_spawned_or_written() {
    needs strace
    strace -o /dev/null true || skip "tracing is not permitted here"
    make_root
    # Past libtool's wrapper script, and without the leak checker, which cannot run under a tracer.
    ASAN_OPTIONS=detect_leaks=0 expect 0 "$TEST_BUILD/libtool" --mode=execute \
        strace -f -o trace -e trace=%file "$TEST_BUILD/gpuprobe-doctor" --sysroot root
    [ "$(grep -c execve trace)" = 1 ] || fail "$(grep execve trace)"
    grep -v '\.gcda' trace >calls
    expect 1 grep -E 'O_WRONLY|O_RDWR|O_CREAT|mknod|chmod|unlink' calls
}

test_a_saved_profile_does_not_say_that_a_kernel_ran() {
    expect 0 gpuprobe-doctor --from "$TEST_SOURCE/tests/data/h200-profile.json"
    has out 'a saved machine cannot run one'
    lacks out 'it ran'
}

run_tests
