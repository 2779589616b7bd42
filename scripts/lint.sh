#!/usr/bin/env bash
# Checks the layout and lints all C, Python and shell. The argument is a configured build folder.
set -euo pipefail
mapfile -t c_files < <(find src tests bench -name '*.[ch]' | sort)
clang-format-14 --dry-run --Werror "${c_files[@]}"
scripts/check_structure.py src
/usr/bin/flake8 --max-line-length 120 python tests bench scripts
/usr/bin/mypy --strict --cache-dir "$1/mypy" bench scripts
/usr/bin/mypy --config-file python/pyproject.toml --cache-dir "$1/mypy-package" python/warpstep
/usr/bin/shellcheck -x -s bash .ci/run scripts/*.sh tests/*.sh examples/*.sh packaging/*.bash packaging/prerm
# Given here and not read from the build, so that the vector handlers are linted once and not for each instruction set.
printf '%s\n' "${c_files[@]}" | grep '\.c$' | xargs -P "$(nproc)" -I {} clang-tidy-14 --quiet {} -- \
    -std=gnu11 -Isrc -I"$1/generated" -D_GNU_SOURCE -DROWS_TARGET=portable -DWARPSTEP_VERSION='"0"' \
    -fno-caret-diagnostics -Xclang -analyzer-config -Xclang max-nodes=20000 # The default takes several times as long.
echo "Lint passed."
