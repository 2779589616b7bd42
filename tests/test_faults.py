"""A kernel that goes wrong is a stop with its line and thread; what is not supported fails by name."""

import pytest

from support import Session, build, line, place, source, warpstep

STOPS = "scenarios/stops.cu"


@pytest.mark.parametrize("which, mark, thread, words, error", [
    ("a", "assert", 37, "assertion `t != 37` failed", "cudaErrorAssert"),
    ("n", "null", 3, "through a null pointer", "cudaErrorIllegalAddress"),
    ("m", "misaligned", 0, "misaligned read of 4 bytes", "cudaErrorMisalignedAddress"),
    ("c", "constant", 4, "0 bytes past the end of the __constant__ variable limits", "cudaErrorIllegalAddress"),
    ("d", "dynamic", 10, "past the end of the 40 bytes of dynamic shared memory", "cudaErrorIllegalAddress"),
    ("h", "heap", 8, "0 bytes past the end of 8 bytes of the device heap", "cudaErrorIllegalAddress"),
    ("b", "deadlock", 0, "thread (0,0,0) and 31 more are waiting at a barrier", "cudaErrorLaunchTimeout"),
])
def test_a_fault_stops_and_then_reaches_the_program(which, mark, thread, words, error):
    session = Session(build(STOPS), "run", "print t", "continue", arguments=[which])
    assert words in session["run"]
    assert f"launched at {place(STOPS, 'launch')}" in session["run"]
    assert (session.lines, session.values) == ([line(STOPS, mark)], [str(thread)])
    assert session["continue"].startswith(error)
    result = warpstep("run", build(STOPS), which)
    assert words in result.stderr and f"thread ({thread},0,0)" in result.stderr and place(STOPS, mark) in result.stderr
    assert result.stdout.startswith(error)


@pytest.mark.parametrize("name, words", [
    ("missing_guard", "0 bytes past the end of 4092 bytes allocated at missing_guard.cu:13"),
    ("use_after_free", "allocated at use_after_free.cu:8 and freed at use_after_free.cu:11"),
    ("shared_overrun", "0 bytes past the end of the __shared__ variable counts (40 bytes)"),
    ("shallow_copy", "which is host memory"),
])
def test_a_bad_address_is_explained(name, words):
    path = f"faulty/{name}.cu"
    marked = next(number for number, text in enumerate(source(path).read_text().splitlines(), 1) if "// BUG" in text)
    session = Session(build(path), "run", "backtrace")
    assert words in session["run"]
    assert f"{name}.cu:{marked}\n#" in session["backtrace"]


def test_endless_recursion():
    session = Session(build(STOPS), "run", "backtrace -2", arguments=["r"])
    assert "stack overflow" in session["run"]
    assert "misbehave" in session["backtrace -2"]


def test_a_breakpoint_instruction_can_be_passed():
    session = Session(build(STOPS), "run", "continue", arguments=["k"])
    assert "breakpoint instruction" in session["run"]
    assert session["continue"].startswith("cudaSuccess")


@pytest.mark.parametrize("which, mark, name", [("u", "unsupported", "multimem.st"),
                                               ("api", "api", "cudaGraphicsMapResources")])
def test_what_is_not_supported_is_named_with_its_line(which, mark, name):
    result = warpstep("run", build(STOPS), which)
    assert name in result.stderr and place(STOPS, mark) in result.stderr
    assert (result.stdout, result.returncode) == ("", 2)
