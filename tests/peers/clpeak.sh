#!/usr/bin/env bash
# Runs clpeak and gpuprobe-bench in turn on one OpenCL device, and prints the best of each.
#
#     tests/peers/clpeak.sh [ROUNDS [INDEX [PLATFORM DEVICE]]]
#
# INDEX is the device's number in gpuprobe-info; PLATFORM and DEVICE are its numbers in clpeak. Both
# programs come from PATH. The status is 1 if a figure is below 0.95 of clpeak's best vector width.
set -euo pipefail
export LC_ALL=C

rounds=${1:-3}
ours=(--backend=opencl --device="${2:-0}")
theirs=(--platform "${3:-0}" --device "${4:-0}" --global-bandwidth --compute-sp)

# best_of_clpeak HEADING: the highest figure in that part of its report.
best_of_clpeak() {
    sed -n "/$1/,/^\$/s/^ *float[0-9]* *: *//p" <<<"$report" | sort -g | tail -n 1
}

rate_of() {
    gpuprobe-info --from - --get "bench.$1.rate" <<<"$results"
}

name=$(gpuprobe-info "${ours[@]}" --get name)
figures=
echo "$name"
for ((round = 0; round < rounds; round++)); do
    report=$(clpeak "${theirs[@]}")
    if ! grep -qF "Device: $name" <<<"$report"; then
        echo "clpeak did not measure $name: give its platform and device numbers" >&2
        exit 2
    fi
    results=$(gpuprobe-bench "${ours[@]}" --time 300ms --json memory.read peak.fp32)
    figures+="memory.read GB/s $(rate_of memory.read) $(best_of_clpeak 'Global memory')"$'\n'
    figures+="peak.fp32 GFLOP/s $(rate_of peak.fp32) $(best_of_clpeak 'Single-precision')"$'\n'
done

printf %s "$figures" | awk '
    NF != 4 { print "a figure is missing: " $0 > "/dev/stderr"; status = 2; exit }
    {
        printf "%-12s %10.1f, clpeak %10.1f %s\n", $1, $3 / 1e9, $4, $2
        if ($3 / 1e9 > ours[$1]) ours[$1] = $3 / 1e9
        if ($4 > theirs[$1]) theirs[$1] = $4
    }
    END {
        if (status) exit status
        for (name in ours) {
            printf "%-12s %.3f x clpeak, best against best\n", name, ours[name] / theirs[name]
            if (ours[name] < 0.95 * theirs[name]) status = 1
        }
        exit status
    }'
