#!/usr/bin/env bash
# Remakes, on a machine with a Hopper GPU, every answer that the tests take from real hardware.
set -euo pipefail
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

record() {
    local program="$work/${1##*/}.out"
    # shellcheck disable=SC2046 # The flags are separate words.
    nvcc -w -g -G -std=c++17 -arch=sm_90 "$1" -o "$program" -L"$(dirname "$(command -v nvcc)")/../lib64/stubs" $(sed -n 's|^// nvcc: ||p' "$1")
    if grep -q 'It checks itself' "$1"; then
        timeout 60 "$program" >/dev/null
    else
        timeout 60 "$program" >"${1%.cu}.expected"
    fi
}

jobs=()
for source in programs/{correct,features}/*.cu programs/scenarios/{first_stop,variables,language}.cu; do
    [[ $source == */cuda_11.cu ]] && continue # It needs that toolkit.
    [[ $source == */later_calls.cu ]] && continue # It needs the driver of CUDA 13.2.
    [[ $source == */several_gpus.cu ]] && continue # It needs two GPUs.
    record "$source" &
    jobs+=($!)
done
python3 oracle/oracle.py record
python3 oracle/tensor_oracle.py record
python3 oracle/wgmma.py record
python3 oracle/sanitizer_options.py
python3 oracle/pools.py record
for job in "${jobs[@]}"; do wait "$job"; done
