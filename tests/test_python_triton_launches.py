"""How Triton's kernels reach warpstep: its caches, its autotuner, and the choice of the kernel that shows tiles."""

import os
import re
import shutil

import pytest

from python_support import debug_script, needs, on_both_devices, run_script
from support import line, place, source

pytestmark = needs("triton")

TWO_KERNELS = "python/triton_two_kernels.py"
AUTOTUNED = "python/triton_autotuned.py"


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def edited_copy(folder, old, new):
    shutil.copy(source("python/device_arrays.py"), folder)
    text = source(TWO_KERNELS).read_text()
    assert old in text

    script = folder / "edited.py"
    script.write_text(text.replace(old, new))
    return script


@on_both_devices
def test_a_breakpoint_that_is_set_at_a_stop_shows_the_tiles_of_a_kernel_that_has_run(device):
    session = debug_script(TWO_KERNELS, f"tbreak {place(TWO_KERNELS, 'negate')}", "run",
                           f"tbreak {place(TWO_KERNELS, 'helper')}", "continue", "print factor", "print scaled[5]",
                           "continue", device=device)

    assert session.lines == [line(TWO_KERNELS, "negate"), line(TWO_KERNELS, "helper")]
    assert session.values == ["3", "15"]
    assert "correct True" in session.text


@pytest.mark.parametrize("command", ["tbreak str*ch", "tbreak affine", "tcatch launch stretch"])
def test_a_gpu_compiles_again_only_the_kernels_that_could_stop(command, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    session = debug_script(TWO_KERNELS, command, "run", "continue", device="gpu")

    assert len(session.lines) == 1 and "correct True" in session.text
    assert [path.name for path in tmp_path.rglob("warpstep/triton/*/*.cubin")] == ["stretch.cubin"]


def test_a_cache_without_lines_from_a_script_that_has_moved_and_gone_does_not_matter(tmp_path, monkeypatch):
    cache = tmp_path / "cache"
    monkeypatch.setenv("TRITON_CACHE_DIR", str(cache))
    monkeypatch.setenv("TRITON_DISABLE_LINE_INFO", "1")
    assert "correct True" in run_script("run", TWO_KERNELS, device="gpu").stdout
    filled = files_in(cache)
    assert any(path.name == "negate.cubin" for path in filled)

    for device in ("cpu", "gpu"):
        folder = tmp_path / "résumé of runs"
        folder.mkdir()
        script = edited_copy(folder, "numbers = ", f"__import__('shutil').rmtree({str(folder)!r})\nnumbers = ")
        session = debug_script(script, f"tbreak edited.py:{line(TWO_KERNELS, 'negate')}", "run", "print negated[2]",
                               "continue", device=device)

        assert "tl.store(data + offsets, negated)" in session["run"]
        assert session.values == ["-5"]
        assert not folder.exists() and files_in(cache) == filled


def test_a_kernel_that_cannot_be_marked_still_stops(tmp_path):
    refusal = "import warpstep.agent.triton_marks as marks\nmarks.compile_marked = None\nnumbers = "
    script = edited_copy(tmp_path, "numbers = ", refusal)
    session = debug_script(script, f"tbreak edited.py:{line(TWO_KERNELS, 'negate')}", "run", "print BLOCK", "continue",
                           device="gpu")

    assert session.text.count("negate runs as Triton optimised it") == 1
    assert session.values == ["64"]
    assert "correct True" in session.text


@on_both_devices
def test_an_autotuned_kernel_stops_only_in_the_launches_that_the_program_makes(device, tmp_path, monkeypatch):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    session = debug_script(AUTOTUNED, f"break {place(AUTOTUNED, 'add')} if blockIdx.x == 0", "run", "print BLOCK",
                           "continue", "continue", arguments=["bench"], device=device)

    assert session.lines == [line(AUTOTUNED, "add")] * 2
    assert re.search(f"^total 8128.0 block {session.values[0]}$", session.text, re.M)
    assert "timed True" in session.text and "exited normally" in session.text
    assert not list(tmp_path.rglob("*.autotune.json"))


@on_both_devices
def test_check_tries_each_configuration(device, tmp_path):
    environment = {**os.environ, "TRITON_CACHE_DIR": str(tmp_path)}
    clean = run_script("check", AUTOTUNED, device=device, env=environment)
    assert clean.returncode == 0 and "total 8128.0 block 32" in clean.stdout, clean

    faulty = run_script("check", AUTOTUNED, "bug", device=device, env=environment)
    assert faulty.returncode != 0 and place(AUTOTUNED, "load") in faulty.stderr, faulty
    assert not files_in(tmp_path)


def test_an_unknown_triton_is_left_alone(tmp_path):
    (tmp_path / "triton.py").write_text("__version__ = '9.0'\n")
    (tmp_path / "main.py").write_text("import triton\nprint(sorted(set(dir(triton)) - set(dir(type(triton)))))\n")
    result = run_script("run", tmp_path / "main.py")

    assert result.returncode == 0 and "compile" not in result.stdout
    assert result.stderr.count("triton 9.0 is not as warpstep knows it") == 1
