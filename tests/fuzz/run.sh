#!/usr/bin/env bash
# run.sh FUZZER SECONDS [TARGET]...: fuzzes each target, by default all, from its seeds.
set -euo pipefail
fuzzer=$(readlink -f "$1") seconds=$2
seeds=$(dirname "$(readlink -f "$0")")/seeds
shift 2
[ $# -gt 0 ] || set -- "$seeds"/*.txt
folder=$(mktemp -d)
cd "$folder"

for target; do
    target=$(basename "$target" .txt)
    mkdir "$target"
    # A seed is one line, in which \n stands for a line end.
    count=0
    while IFS= read -r line; do
        count=$((count + 1))
        printf '%b' "$line" >"$target/$count"
    done <"$seeds/$target.txt"
    if ! FUZZ_TARGET=$target "$fuzzer" -seed=1 -max_total_time="$seconds" -timeout=20 -max_len=4096 "$target" 2>log; then
        tail -n 40 log
        echo "$target failed; its input is in $folder"
        exit 1
    fi
    echo "$target: $(tail -n 1 log)"
done
rm -rf "$folder"
