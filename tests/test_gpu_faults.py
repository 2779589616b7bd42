"""A fault that happens on the GPU itself is traced, through the driver's core dump, to the launch that caused it.

The stand-in for a GPU writes no dumps, so there the program supplies one that was recorded."""

import gzip
import os
import re

import pytest

from gpu_support import IS_REAL, GpuSession, on_gpu
from python_support import debug_script, needs, run_script
from support import ROOT, build, place

CRASHES, LATE, BAD_INDEX = "gpu/crashes.cu", "gpu/late_fault.cu", "python/bad_index.py"
MACHINE_CODE = "-g -O3 -gencode arch=compute_90,code=sm_90"

needs_real_gpu = pytest.mark.skipif(not IS_REAL, reason="only a GPU runs machine code")


@pytest.fixture
def crashing(tmp_path, monkeypatch):
    """Gives the program, which on the stand-in will write the dump of this name."""
    def prepare(recording):
        if IS_REAL:
            return build(CRASHES, MACHINE_CODE)
        (tmp_path / "dump").write_bytes(gzip.decompress((ROOT / f"tests/dumps/{recording}.core.gz").read_bytes()))
        monkeypatch.setenv("RECORDED_DUMP", str(tmp_path / "dump"))
        return build(f"{CRASHES} gpu/dumping_driver.cu", "-g -O3 -arch=sm_90")
    return prepare


def launches_blamed(text):
    return re.findall(r"\w+\.\w+:\d+", re.search(r"in the kernel .*launched at ([^\n]*)", text)[1])


def test_an_assertion_is_traced_to_its_launch_and_the_program_gets_its_error(crashing):
    session = GpuSession(crashing("lines-assert"), "run", "continue", arguments=["assert"])
    assert launches_blamed(session["run"]) == [place(CRASHES, "insist")]
    assert "in insist, block (2,0,0), thread (37,0,0)" in session["run"]
    assert "wait: cudaErrorAssert\nagain: cudaErrorAssert\ncopy: cudaErrorAssert" in session["continue"]


def test_a_dump_that_has_only_the_kernel_blames_each_launch_that_was_under_way(crashing):
    session = GpuSession(crashing("lines-address"), "run", "continue", arguments=["address"])
    blamed = launches_blamed(session["run"])
    assert place(CRASHES, "launch") in blamed
    assert (place(CRASHES, "first") in blamed) == ("had exited" in session["run"])
    assert "wait: cudaErrorIllegalAddress" in session["continue"]


def test_a_dump_that_cannot_be_read_still_fails_the_program(crashing):
    if IS_REAL:
        pytest.skip("a driver's dumps can be read")
    program = crashing("lines-address")
    os.truncate(os.environ["RECORDED_DUMP"], 1000)
    text = GpuSession(program, "run", arguments=["sound"])["run"]
    assert "as a GPU core dump" in text and "A kernel has faulted on the GPU" in text
    assert "wait: cudaErrorLaunchFailure" in text


@needs_real_gpu
@pytest.mark.parametrize("mode, mark, error", [("address", "launch", "IllegalAddress"), ("assert", "insist", "Assert"),
                                               ("misaligned", "launch", "MisalignedAddress")])
def test_a_check_blames_one_launch(mode, mark, error):
    result = on_gpu("check", build(CRASHES, MACHINE_CODE), mode)
    assert launches_blamed(result.stderr) == [place(CRASHES, mark)]
    assert f"wait: cudaError{error}" in result.stdout
    assert result.returncode == 1 and "1 finding" in result.stderr


@needs_real_gpu
def test_a_fault_in_a_graph_is_traced_to_where_it_was_captured():
    text = on_gpu("check", build(CRASHES, MACHINE_CODE), "graph").stderr
    assert launches_blamed(text)[0] == place(CRASHES, "captured")
    assert " or " not in re.search("launched at .*", text)[0]
    assert place(CRASHES, "graph") in text


@needs_real_gpu
@pytest.mark.parametrize("way", ["device", "stream", "event", "copy"])
def test_a_fault_that_comes_after_its_launch_has_ended_still_fails_the_wait(way):
    session = GpuSession(build(LATE, MACHINE_CODE), "run", "continue", arguments=[way])
    assert launches_blamed(session["run"]) == [place(LATE, "launch")]
    assert "wait: cudaErrorIllegalAddress" in session["continue"]


@needs_real_gpu
def test_a_program_that_asks_for_its_own_dumps_gets_them(tmp_path):
    environment = {**os.environ, "CUDA_ENABLE_COREDUMP_ON_EXCEPTION": "1", "CUDA_COREDUMP_FILE": str(tmp_path / "own"),
                   "CUDA_COREDUMP_GENERATION_FLAGS": "skip_global_memory"}
    on_gpu("check", build(CRASHES, MACHINE_CODE), "assert", env=environment)
    assert (tmp_path / "own").read_bytes().startswith(b"\x7fELF")


@needs_real_gpu
@needs("torch")
@pytest.mark.parametrize("arguments, outer", [((), "embed"), (("graph",), "replay")])
def test_an_assertion_in_pytorch_is_traced_to_its_python_line(arguments, outer):
    result = run_script("check", BAD_INDEX, *arguments, device="gpu")
    assert launches_blamed(result.stderr)[0] == place(BAD_INDEX, "lookup")
    assert "indexSelect" in result.stderr or "gather" in result.stderr
    assert "device-side assert triggered" in result.stderr
    assert "warpstep check" not in result.stderr
    if arguments:
        assert place(BAD_INDEX, outer) in result.stderr


@needs_real_gpu
@needs("torch")
def test_an_assertion_in_pytorch_is_a_stop():
    session = debug_script(BAD_INDEX, "run", "backtrace", device="gpu")
    assert launches_blamed(session["run"]) == [place(BAD_INDEX, "lookup")]
    assert re.search(f"{place(BAD_INDEX, 'lookup')}\n.*{place(BAD_INDEX, 'embed')}", session["backtrace"])
