#!/usr/bin/env bash
# Runs gpu-burn on tensor cores and gpuprobe-health in turn on the first GPU, and prints their power.
#
#     tests/peers/burn.sh [ROUNDS [SECONDS]]
#
# Both programs come from PATH. The status is 1 if the median of our turns is below gpu-burn's.
set -euo pipefail
export LC_ALL=C

rounds=${1:-3} seconds=${2:-30}
CUDA_VISIBLE_DEVICES=$(nvidia-smi --id=0 --query-gpu=uuid --format=csv,noheader)
export CUDA_VISIBLE_DEVICES
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

median() {
    sort -g | awk '/^[0-9]/ { value[++count] = $1 }
        END { print (count ? (value[int((count + 1) / 2)] + value[int(count / 2) + 1]) / 2 : "unknown") }'
}

# From the first sample within 5% of the highest to the last, so without the start and the end.
under_load() {
    awk -F ', ' -v column="$1" '$1 + 0 > 0 && NF == 4 { power[++count] = $1; value[count] = $column }
        $1 + 0 > highest { highest = $1 }
        END {
            for (first = 1; first < count && power[first] < 0.95 * highest; first++);
            for (last = count; last > first && power[last] < 0.95 * highest; last--);
            for (i = first; i <= last; i++) print value[i]
        }' "$scratch/samples" | median
}

# turn PROOF PROGRAM [ARGUMENT]...: PROOF is in the output of a run that went well.
turn() {
    local proof=$1 sampler
    shift
    nvidia-smi --id=0 --format=csv,noheader,nounits --loop-ms=100 \
        --query-gpu=power.draw,clocks.sm,temperature.gpu,temperature.memory >"$scratch/samples" &
    sampler=$!
    "$@" >"$scratch/output" 2>&1 || true
    kill $sampler
    wait $sampler || true
    if ! grep -q "$proof" "$scratch/output" || [ "$(under_load 1)" = unknown ]; then
        sed '/^ok /d' "$scratch/output" | tail -n 40 >&2
        echo "$1 did not pass, or nvidia-smi gave no power" >&2
        exit 2
    fi
    under_load 1 >>"$scratch/$1"
    printf '%-16s %s W at %s MHz; chip %s C, memory %s C\n' "$1" \
        "$(under_load 1)" "$(under_load 2)" "$(under_load 3)" "$(under_load 4)"
}

nvidia-smi --id=0 --query-gpu=name,power.limit --format=csv,noheader
for ((round = 0; round < rounds; round++)); do
    turn 'GPU 0: OK' gpu-burn -tc -stts 1 "$seconds"
    turn ': healthy$' gpuprobe-health --duration "$seconds"
done
awk -v ours="$(median <"$scratch/gpuprobe-health")" -v theirs="$(median <"$scratch/gpu-burn")" \
    'BEGIN { printf "%.1f W, gpu-burn %.1f W\n", ours, theirs; exit ours < theirs }'
