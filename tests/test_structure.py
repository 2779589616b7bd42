"""The lint check of the source tree's layers must itself notice what breaks them."""

import subprocess

import pytest

from support import ROOT


def check(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return subprocess.run([ROOT / "scripts/check_structure.py", folder], capture_output=True, text=True)


def test_includes_that_point_down_pass(tmp_path):
    result = check(tmp_path, {"dap/a.c": '#include "dap/a.h"\n#include "commands/b.h"\n#include <stdio.h>\n',
                              "inject/shim/a.c": '#include "protocol/b.h"\n',
                              "engine/simd/a.c": "#include <immintrin.h>\n"})
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("name, text, words", [
    ("engine/a.c", '#include "check/b.h"', 'engine may not include "check/b.h"'),
    ("dap/a.c", '#include "cli/b.h"', 'dap may not include "cli/b.h"'),
    ("inject/shim/a.c", '#include "engine/b.h"', 'inject may not include "engine/b.h"'),
    ("device/a.c", '#include "inject/b.h"', 'device may not include "inject/b.h"'),
    ("unlisted/a.c", '#include "base/b.h"', 'unlisted may not include "base/b.h"'),
    ("base/a.c", '#include "base/../cli/b.h"', "by its path from src"),
    ("device/a.c", "_mm_pause();", "intrinsics belong in engine/simd/"),
    ("base/a.c", "struct twin {}; enum twin {};", '"twin" already names a type'),
])
def test_a_broken_rule_is_named_with_its_place(tmp_path, name, text, words):
    result = check(tmp_path, {name: "\n" + text})
    assert result.returncode == 1
    assert f"{name}:2: " in result.stderr and words in result.stderr
