#!/usr/bin/env bash
# Builds and runs runtime.cu, which prints its own TAP.
set -eu

if [ -z "$NVCC" ]; then
    echo '1..0 # SKIP nvcc is not installed'
elif ! "$TEST_BUILD/gpuprobe-require" --quiet 'cuda.status == ok'; then
    echo '1..0 # SKIP there is no GPU'
else
    "$MAKE" -C "$TEST_BUILD" tests/hardware/runtime >&2
    "$TEST_BUILD/tests/hardware/runtime"
fi
