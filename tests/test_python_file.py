"""A .py file may be named as the program."""

import os
import sys

import pytest

from support import Session, warpstep

SCRIPT = "import sys\nprint(sys.argv[1:], 'warpstep.agent' in sys.modules)\n"


@pytest.mark.parametrize("mode", [0o644, 0o755])
def test_a_file_with_no_interpreter_line_is_run_by_python3(tmp_path, mode):
    script = tmp_path / "my träin.py"
    script.write_text(SCRIPT)
    script.chmod(mode)
    assert warpstep("run", script.name, "-x", "a b", cwd=tmp_path).stdout == "['-x', 'a b'] True\n"
    assert "['new'] True" in Session(script, "run new", arguments=["old"])["run"]


def test_an_executable_file_keeps_its_own_interpreter(tmp_path):
    script = tmp_path / "train.py"
    script.write_text(f"#!{sys.executable} -O\nprint(__debug__)\n")
    script.chmod(0o755)
    assert warpstep("run", script).stdout == "False\n"


def test_a_missing_python3_is_named(tmp_path):
    (tmp_path / "train.py").write_text(SCRIPT)
    result = warpstep("run", tmp_path / "train.py", env={**os.environ, "PATH": str(tmp_path)})
    assert result.returncode == 127 and "python3" in result.stderr
