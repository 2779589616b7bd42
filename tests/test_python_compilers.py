"""Kernels from NVRTC, CuPy, Numba and PyTorch's extensions have lines, variables and source, with no flag given."""

import json
import os
import pathlib
import shutil

import pytest

from gpu_support import IS_REAL, GpuSession, on_gpu
from python_support import PYTHON, debug_script, needs, on_both_devices, run_script
from support import Session, build, line, place, source, warpstep

STRINGS = "scenarios/run_time_strings.cu"
CUPY, CUBE, NUMBA, TORCH = (f"python/{name}" for name in
                            ("cupy_kernels.py", "cupy_cube.cu", "numba_kernels.py", "torch_inline.py"))

# conda's own nvcc does not work until its environment has been activated.
os.environ.setdefault("NVCC", shutil.which("nvcc") or "nvcc")


def files_under(folder):
    return {path: path.read_bytes() for path in pathlib.Path(folder).rglob("*") if path.is_file()}


# NVRTC

@on_both_devices
def test_nvrtc_strings_are_named_and_have_variables(device):
    kind = GpuSession if device == "gpu" else Session
    session = kind(build(STRINGS, "-g"), "break fill-2.cu:4 if threadIdx.x == 3", "run", "print base", "print POWER",
                   "step", "print n", "continue")
    assert session.values == ["23", "2", "23"], session.text
    assert "out[threadIdx.x] += square(base);" in session["run"]
    assert "at powers.h:4\n4\t    return n * n;" in session["step"]
    assert f"{13 * 13 + 23 * 23}\n" in session["continue"]


@on_both_devices
def test_a_finding_quotes_an_nvrtc_string(device):
    result = (on_gpu if device == "gpu" else warpstep)("check", build(STRINGS, "-g"), "overrun")
    assert "fill-2.cu:4: error: read of 4 bytes" in result.stderr
    assert "4 |     out[threadIdx.x] += square(base);" in result.stderr


def test_a_capture_keeps_an_nvrtc_string(tmp_path):
    captured = warpstep("capture", "-o", tmp_path / "fill.capture", "--kernel", "fill", build(STRINGS, "-g"))
    assert captured.returncode == 0, captured.stderr
    assert "int base = threadIdx.x + 10;" in Session(tmp_path / "fill.capture", "break fill.cu:3", "run")["run"]


# CuPy

@needs("cupy")
@on_both_devices
def test_cupy_strings_have_the_lines_of_their_script_or_file(device):
    session = debug_script(
        CUPY, f"break {place(CUPY, 'store')} if i == 2", "tbreak square",
        "tbreak add-2.cu:3", f"tbreak {place(CUBE, 'cube')} if side == 3", "run", "print doubled + OFFSET",
        "continue", "print doubled", "continue", "next", "print side - OFFSET", "continue", "print step", "continue",
        "print side", "continue", device=device, arguments=("raw", "nvcc", "template", "formatted", "file"))
    assert session.values == ["11", "4", "0", "5", "3"], session.text
    assert session["next"].startswith(f"{line(CUPY, 'square')}\t")
    assert "file [0, 1, 8, 27]" in session.text


@needs("cupy")
def test_the_kernels_that_cupy_writes():
    session = debug_script(CUPY, "tbreak halve", "tbreak norm2", "run", "list 10,20", "continue",
                           "continue", arguments=("elementwise", "reduction", "jit", "linked", "sum"))
    assert "at halve.cu:" in session["run"] and "T half = x / 2;" in session["list"]
    assert "at norm2.cu:" in session.text
    for result in ("elementwise [1.0, 1.5, 2.0, 2.5]", "reduction 14", "jit [0, 3, 6, 9]",
                   "linked [7.0, 9.0, 11.0, 13.0]", "sum 5050"):
        assert result in session.text


@needs("cupy")
def test_the_scans_of_cupy_itself_give_no_finding():
    result = run_script("check", CUPY, "scans")
    assert (result.returncode, result.stdout) == (0, "scans 76\n"), result.stderr


@needs("cupy")
def test_advice_is_in_the_terms_of_cupy():
    session = debug_script(CUPY, "break scale", "run", "print doubled", "info locals", "break nowhere",
                           arguments=("lineinfo",))
    for command in ("print doubled", "info locals", "break nowhere"):
        assert 'options=("-G",)' in session[command]
    assert "nvcc" not in session.text


@needs("cupy")
@on_both_devices
def test_a_cupy_cache_is_neither_used_nor_changed(device, tmp_path, monkeypatch):
    # An entry that CuPy would take for a plain run has the name of one that it makes with the agent switched off.
    monkeypatch.setenv("CUPY_CACHE_DIR", str(tmp_path))
    warpstep("run", "env", "-u", "WARPSTEP_AGENT", PYTHON, source(CUPY), "raw")
    before = files_under(tmp_path)
    assert before

    result = run_script("check", CUPY, "overrun", device=device)
    assert f"{place(CUPY, 'store')}: error: write of 4 bytes" in result.stderr
    assert "out[i] = doubled + OFFSET;" in result.stderr
    assert files_under(tmp_path) == before


@needs("cupy")
def test_a_script_that_deletes_its_own_folder(tmp_path):
    script = tmp_path / "gone é" / "doomed.py"
    script.parent.mkdir()
    script.write_text('import cupy, os, shutil\nkernel = cupy.RawKernel(r"""\n'
                      'extern "C" __global__ void one(int *out) {\n'
                      '    *out = 1;\n}""", "one")\nkernel.compile()\nshutil.rmtree(os.path.dirname(__file__))\n'
                      'kernel((1,), (1,), (cupy.empty(1, "i"),))\n', newline="\r\n")
    assert "at doomed.py:4\n4\t    *out = 1;" in debug_script(script, "break doomed.py:4", "run")["run"]
    assert not script.parent.exists()


@needs("cupy")
def test_a_header_of_a_cupy_kernel_is_edited_between_runs(tmp_path):
    (tmp_path / "put.cu").write_text('#include "value.h"\nextern "C" __global__ void put(int *out) { *out = VALUE; }',
                                     encoding="utf-8-sig")
    script = tmp_path / "put.py"
    script.write_text('import cupy\nout = cupy.empty(1, "i")\ncode = open("put.cu", encoding="utf-8").read()\n'
                      'cupy.RawKernel(code, "put", ("-I.",))((1,), (1,), (out,))\nprint(out.get())\n')
    for value in (3, 4):
        (tmp_path / "value.h").write_text(f"#define VALUE {value}\n")
        assert run_script("run", script, cwd=tmp_path).stdout == f"[{value}]\n"


# Numba

@pytest.fixture
def numba_script(tmp_path):
    """Numba's cache lies beside the script."""
    return pathlib.Path(shutil.copy(source(NUMBA), tmp_path))


@needs("numba")
@on_both_devices
def test_numba_variables_and_arrays(device, numba_script):
    session = debug_script(
        numba_script, "tbreak sum_rows", f"break {place(NUMBA, 'add')} if row == 2 && column == 2", "run", "print last",
        "print total", "continue", "print total", "print is_inside", "print matrix", "print matrix[row, column]",
        "print matrix[-1, 1]", "print matrix.shape", "step", "print value", "print weight", "continue", device=device)
    assert session.values == ["3", "<not assigned yet>", "-16", "true",
                              "array of 4 x 3 = {{0, 4, 8}, {1, 5, 9}, {2, 6, 10}, {3, 7, 11}}", "10", "7", "{4, 3}",
                              "10", "-2"], session.text

    # With debug=True, the division by zero in row 1 would raise an exception.
    assert "[-25.0, -30.0, -35.0, -42.0]" in session.text


@needs("numba")
@pytest.mark.skipif(IS_REAL, reason="for CI")
def test_numba_stops_after_an_if_whichever_way_a_thread_went():
    script = "python/numba_branches.py"
    session = debug_script(script, f"break {place(script, 'after')} if i == 3 || i == 5", "run", "print amount",
                           "lanes amount", "info launches", device="cpu")
    assert session.stops == [(1, 0, 3)] and session.values == ["2"]
    assert "-1000" in session["lanes"]
    assert " shift <<<1, 8>>>" in session["info launches"]


@needs("numba")
@on_both_devices
def test_numba_is_checked_from_a_cache_of_its_own(device, numba_script):
    first, second = (run_script("check", numba_script, "overrun", device=device) for _ in range(2))
    assert "compiled" in first.stdout and "from the cache" in second.stdout
    for result in (first, second):
        assert f"{place(NUMBA, 'store')}: error: write of 8 bytes" in result.stderr
    assert list(files_under(numba_script.parent)) == [numba_script]


# PyTorch

@needs("torch")
def test_an_inline_extension_has_the_lines_of_its_script(tmp_path, monkeypatch):
    monkeypatch.setenv("TORCH_EXTENSIONS_DIR", str(tmp_path))
    session = debug_script(TORCH, f"break {place(TORCH, 'ramp')} if threadIdx.x == 3", "run", "print height",
                           "continue", device="gpu" if IS_REAL else "cpu")
    assert session.values == ["1.5"], session.text
    assert "[1.0, 1.5, 2.0, 2.5]" in session["continue"]
    assert "has been stripped" not in session.text
    assert not files_under(tmp_path)


# The doctor

def test_the_doctor_lists_the_libraries_of_an_interpreter(tmp_path):
    interpreter = tmp_path / "bin" / "python3.8"
    interpreter.parent.mkdir()
    shutil.copy(shutil.which("true"), interpreter)
    for record in ("cupy_cuda13x-14.2.0", "triton-3.6.0", "torchvision-0.25.0"):
        (tmp_path / "lib" / "python3.8" / "site-packages" / f"{record}.dist-info").mkdir(parents=True)

    result = warpstep("doctor", "--json", interpreter, "train.py")
    report = json.loads(result.stdout)
    assert result.returncode == 1
    assert [problem["code"] for problem in report["problems"]] == ["python-too-old"]
    assert [note["message"].split(" finds ")[1] for note in report["notes"]] == ["Triton 3.6.0, CuPy 14.2.0."]
