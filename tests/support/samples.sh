# shellcheck shell=bash
# Compares a drop-in with what NVIDIA's sample printed on an H200.
# shellcheck source=tests/support/tap.sh
. "$TEST_SOURCE/tests/support/tap.sh"

# Hides the banner, the closing note and the measured figures, but not their number of decimals.
outline() {
    sed -E 's/^[^[].* Starting\.\.\.$/BANNER/; s/^ CUDA Device Query .*/BANNER/; s/^NOTE: .*/NOTE/
        s/\t[0-9]+\.[0-9]$/\tRATE/; s/Bandwidth = [0-9]+\.[0-9] /Bandwidth = RATE /
        s/Time = [0-9]+\.[0-9]{5} s/Time = TIME s/; s/Time= [0-9]+\.[0-9]{3} msec/Time= TIME msec/
        s/= [0-9]+\.[0-9]{2} GFlop/= RATE GFlop/; s/Size= [0-9]+ threads/Size= THREADS threads/' |
        sed -E "$1"
}

# matches SAMPLE [SED]: holds the file out against it. SED hides more, on both sides.
matches() {
    diff <(outline "${2:-}" <"$TEST_SOURCE/tests/data/samples/$1-h200.txt") <(outline "${2:-}" <out)
}

# The two runs that were recorded, one after the other.
run_bandwidthtest_as_recorded() {
    expect 0 gpuprobe-bandwidthtest
    mv out first
    expect 0 gpuprobe-bandwidthtest --mode=range --start=1024 --end=4096 --increment=1024 --htod --csv
    cat out >>first
    mv first out
}
