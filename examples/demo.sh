#!/usr/bin/env bash
# Finds the bug in photo.cu. The arguments are warpstep and the built program.
set -euo pipefail
arguments=()

# step TITLE COMMAND...: adds commands to the session, and shows each as if it were typed.
step() {
    arguments+=(-ex "echo \n== $1\n")
    shift
    for command in "$@"; do
        arguments+=(-ex "echo (warpstep) $command\n" -ex "$command")
    done
}

echo "== The program gives a wrong answer:"
"$1" run "$2"

step 'Stop after the last launch, and see which pixels are wrong:' 'break photo.cu:52' run 'compare result expected'
step 'Ask where one of them came from:' 'why result[0][15]'
step 'Both halves of the blur are in[15]. Go back to the first launch, and the line that chose the right half:' \
    'goto node 6' 'print x' 'print threadIdx.x + 1 < blockDim.x'
"$1" --batch "${arguments[@]}" "$2"

echo
echo "== blur takes the edge of each block for the edge of the picture. Its test should be x + 1 < WIDTH."
