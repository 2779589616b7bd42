"""A script drives a debugging run through the package."""

import gc
import os
import re
import subprocess
import sys
import time

import numpy as np
import pytest

from gpu_support import IS_REAL
from python_support import PYTHON, needs
from support import ROOT, TIMEOUT, WARPSTEP, build, line, needs_gdb, place, source
from support import warpstep as run_warpstep

sys.path.insert(0, str(ROOT / "python"))
import warpstep  # noqa: E402

PROGRAM = "python/scripted.cu"
DEVICE = "gpu" if IS_REAL else "cpu"
TENTH = np.float32(0.1)


@pytest.fixture(autouse=True)
def use_this_build(monkeypatch):
    monkeypatch.setenv("WARPSTEP", WARPSTEP)


def debug(*arguments, **settings):
    return warpstep.Session(build(PROGRAM), arguments, timeout=TIMEOUT, device=DEVICE, **settings)


@pytest.fixture
def at_store():
    with debug() as session:
        session.break_at(place(PROGRAM, "store"), "blockIdx.x == 1 && t == 3")
        session.run()
        yield session


def test_a_run_from_a_breakpoint_to_the_end():
    with debug() as session:
        call = session.break_at(place(PROGRAM, "call"), "t == 5")
        stop = session.run()
        assert (stop.reason, stop.breakpoint, stop.block, stop.thread) == ("breakpoint", call, (0, 0, 0), (5, 0, 0))
        assert (stop.function, stop.file, stop.line) == ("mix", str(source(PROGRAM)), line(PROGRAM, "call"))
        assert call.pending is None

        assert session.step().line == line(PROGRAM, "halve")
        inner, outer, *_ = session.frames()
        assert (inner.function, inner.evaluate("x"), outer.evaluate("t")) == ("halve", TENTH * np.float32(5), 5)
        assert session.next().line == line(PROGRAM, "halve") + 1
        assert session.reverse_step().line == line(PROGRAM, "halve")
        assert session.finish().line == line(PROGRAM, "store")
        with pytest.raises(warpstep.Error, match="from before the program"):
            inner.locals()

        assert session.reverse_next().line == line(PROGRAM, "call")
        assert session.reverse_next().line == line(PROGRAM, "call") - 1
        session.command("next")
        assert session.stop.line == line(PROGRAM, "call")

        assert session.resume().block == (1, 0, 0)
        assert session.reverse_resume().block == (0, 0, 0)
        session.delete(call)
        end = session.resume()
        assert not end and (end.reason, end.exit_code, session.exit_code) == ("exited", 7, 7)
        assert session.output == "done é 0.1\n"
        with pytest.raises(warpstep.ProgramEnded):
            session.next()


def test_numbers_are_exact_and_other_values_open(at_store):
    values = at_store.locals()
    assert values["tenth"] == float(TENTH * np.float32(3)) and values["most"] == 2**64 - 4
    assert values["is_odd"] is True and values["count"] == 0
    assert values["particle"].members() == {"id": 3, "mass": values["tenth"]}
    assert list(values["triple"]) == [3, -2, 3] and values["tile"][1][2] == 101
    assert values["wide"].address == at_store.evaluate("(unsigned long)wide")

    assert at_store.evaluate("-wide[3]") == -2**62 - 3
    assert at_store.evaluate("halves[1]") == float(np.float16(0.1))
    assert np.isnan(at_store.evaluate("0.0f / 0.0f")) and at_store.evaluate("-1.0 / 0.0") == -np.inf
    with pytest.raises(warpstep.Error, match="missing"):
        at_store.evaluate("missing")


def test_arrays_have_exact_values_and_shapes(at_store):
    def assert_same(got, wanted):
        assert got.dtype == wanted.dtype and np.array_equal(got, wanted)

    tenths = np.arange(6, dtype=np.float32) * TENTH
    assert_same(at_store.array("tile"), (np.arange(32, dtype=np.int32)**2 + 1).reshape(4, 8))
    assert_same(at_store.array("tile", (2, 16)), (np.arange(32, dtype=np.int32)**2 + 1).reshape(2, 16))
    assert_same(at_store.array("triple"), np.array([3, -2, 3], np.int16))
    assert_same(at_store.array("wide", (64, 64, 64)), 2**62 + np.arange(2**18).reshape(64, 64, 64))
    assert_same(at_store.array("halves + 1", 5), tenths[1:].astype(np.float16))
    assert_same(at_store.array("brains", 6), (tenths.view(np.uint32) & np.uint32(0xffff0000)).view(np.float32))

    with pytest.raises(warpstep.Error, match="Give a count or a shape"):
        at_store.array("out")
    with pytest.raises(ValueError):
        at_store.array("out", (0, 4))


@pytest.mark.skipif(IS_REAL, reason="only the virtual GPU knows this of every byte")
def test_an_array_with_unwritten_elements_warns(at_store):
    with pytest.warns(warpstep.UnwrittenWarning, match="not written 32 "):
        at_store.array("out", 64)


def test_the_focus_moves_by_a_call_or_a_command(at_store):
    focus = at_store.focus(thread=9)
    assert (focus.kernel, focus.block, focus.thread, focus.grid_size) == ("mix", (1, 0, 0), (9, 0, 0), (2, 1, 1))
    assert at_store.evaluate("t") == 9

    at_store.command("cuda thread 4")
    assert at_store.locals()["t"] == 4 and at_store.stop.thread == (3, 0, 0)
    assert at_store.command("print t * 2") == "$1 = 8"


@needs_gdb
def test_host_values():
    with debug() as session:
        session.break_at(place(PROGRAM, "launch"))
        stop = session.run()
        assert (stop.function, stop.line, stop.block) == ("main", line(PROGRAM, "launch"), None)
        assert session.evaluate("scale") == float(TENTH) and session.locals()["argc"] == 1
        assert session.evaluate("-wide[5]") == -2**62 - 5 and session.evaluate("shift == 0") is True
        assert np.array_equal(session.array("wide"), 2**62 + np.arange(2**18))


@needs("triton", "cupy")
def test_a_triton_tile_and_the_python_frame_above_it():
    script = "python/triton_rows.py"
    with warpstep.Session(source(script), python=PYTHON, timeout=TIMEOUT, device=DEVICE) as session:
        shares = session.break_at(place(script, "shares"), "row == 3")
        assert shares.pending
        stop = session.run()
        assert (stop.function, stop.line, stop.block) == ("softmax", line(script, "shares"), (3, 0, 0))
        assert shares.pending is None

        values = session.locals()
        assert (values["row"], values["top"], values["BLOCK"], values["values"][7]) == (3, 99.0, 256, 7.0)
        assert np.array_equal(session.array("values"), np.r_[np.arange(100), [-np.inf] * 156])
        assert session.next().line == line(script, "store")
        weights = np.exp(np.arange(100.0) - 99)
        assert np.allclose(session.array("shares")[:100], weights / weights.sum())

        [launcher] = [frame for frame in session.frames() if frame.line == line(script, "launch")]
        launcher.select()
        assert session.locals()["numbers"].type == "numpy.ndarray"
        assert [session.evaluate(text) for text in ("out.shape[1]", "numpy.pi", "numpy.little_endian")] == [
            100, np.pi, True]
        assert not session.resume() and session.output == "close True\n"


@needs("cupy")
def test_a_python_frames_array(tmp_path):
    (tmp_path / "scale.py").write_text("""import cupy, numpy
scale = cupy.RawKernel('extern "C" __global__ void scale(float *a) { a[threadIdx.x] *= 2; }', "scale")
grid = cupy.asarray(numpy.arange(12, dtype="float32").reshape(3, 4) / 10).T
scale((1,), (12,), (grid,))
""")
    with warpstep.Session(tmp_path / "scale.py", python=PYTHON, timeout=TIMEOUT, device=DEVICE) as session:
        session.break_at("scale")
        session.run()
        session.frames()[-1].select()
        wanted = (np.arange(12, dtype="float32").reshape(3, 4) / np.float32(10)).T
        assert np.array_equal(session.array("grid"), wanted) and session.evaluate("grid[1, 2]") == float(wanted[1, 2])


def test_a_finding_is_a_stop():
    with debug("overrun", options=["--scout-all"]) as session:
        stop = session.run()
        assert (stop.reason, stop.block, stop.thread) == ("finding", (1, 0, 0), (31, 0, 0))
        assert (stop.finding.kind, stop.finding.line) == ("out-of-bounds", line(PROGRAM, "store"))
        assert stop.finding.report.startswith(f"{place(PROGRAM, 'store')}: error: ")
        assert session.findings == [stop.finding] and session.output == ""


def test_a_capture(tmp_path):
    run_warpstep("capture", "--device", "cpu", "--kernel", "mix", "-o", tmp_path / "launch", build(PROGRAM))
    with warpstep.Session(tmp_path / "launch", timeout=TIMEOUT) as session:
        session.break_at("halve", hit_count=2)
        assert session.run().block == (1, 0, 0)


def test_mistakes_are_explained():
    with pytest.raises(warpstep.Error, match="cannot run /no/such/program"):
        warpstep.Session("/no/such/program")

    with debug() as session:
        with pytest.raises(warpstep.Error, match=r"Call run\(\) first"):
            session.next()
        with pytest.raises(warpstep.Error, match="Cannot break at .*nothing"):
            session.break_at(place(PROGRAM, "store"), "nothing == 1")
        assert not session.run()
        with pytest.raises(warpstep.Error, match="started already"):
            session.run()

    with pytest.raises(warpstep.Error, match="closed"):
        session.evaluate("1")


def test_a_program_that_takes_too_long_is_paused():
    with debug("spin") as session:
        with pytest.raises(warpstep.Timeout, match="has been paused"):
            session.run(timeout=0.5)
        assert session.stop.reason == "pause"


def has_ended(pid):
    deadline = time.monotonic() + TIMEOUT
    while os.path.exists(f"/proc/{pid}") and time.monotonic() < deadline:
        time.sleep(0.05)
    return not os.path.exists(f"/proc/{pid}")


def test_a_session_that_is_dropped_leaves_no_process(tmp_path):
    script = tmp_path / "a script.py"
    script.write_text("import os, subprocess, time\n"
                      "print(os.getppid(), os.getpid(), subprocess.Popen(['sleep', '1000']).pid, flush=True)\n"
                      "time.sleep(1000)\n")
    session = warpstep.Session(script, device="cpu")
    move = session.run
    while not session.output:
        with pytest.raises(warpstep.Timeout):
            move(timeout=1)
        move = session.resume

    pids = session.output.split()
    del session, move
    gc.collect()
    assert len(pids) == 3 and all(map(has_ended, pids))


def test_the_package_imports_nothing_until_a_name_is_used():
    script = "import sys; known = set(sys.modules); import warpstep; print(set(sys.modules) - known)"
    assert subprocess.check_output([sys.executable, "-c", script], cwd=ROOT / "python", text=True) == "{'warpstep'}\n"


def test_the_manuals_example_prints_what_it_says():
    manual = (ROOT / "docs" / "python-api.md").read_text()
    script, printed = re.search(r"```python\n(import warpstep\n.*?)```\n\n```\n(.*?)```", manual, re.S).groups()
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "python")}
    output = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT / "examples", env=environment, text=True,
                                     timeout=TIMEOUT)
    assert output == printed
