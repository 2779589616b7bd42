#!/usr/bin/env bash
# Finds the bug in average.cu. The arguments are warpstep and the built program.
set -euo pipefail
echo "== The program gives a wrong answer:"
"$1" run "$2"
echo
echo "== Stop in the reduction's last round, and look at what is left to add:"
commands=('break average.cu:14 if half == 1' run 'print partial[0]@4' 'advance 18' 'print partial[0]@3')
arguments=()
for command in "${commands[@]}"; do
    arguments+=(-ex "echo (warpstep) $command\n" -ex "$command")
done
"$1" --batch "${arguments[@]}" "$2"
echo
echo "== Three sums of 48 were left, and the last round added only two: halving 3 gives 1, so partial[2] is lost."
echo "   The loop is right only when THREADS is a power of two."
