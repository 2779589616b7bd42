"""The history of a whole run on a real GPU, or on the stand-in. The program's host code says what memory held."""

import re

import pytest

from gpu_support import IS_REAL, GpuSession, on_gpu
from python_support import debug_script, needs
from support import Session, build, line, place
from test_gpu_faults import crashing  # noqa: F401

PROGRAM = "history/on_gpu.cu"
KEEP = "set history run on"
TO_THE_END = ("break finish", "run")

needs_real_gpu = pytest.mark.skipif(not IS_REAL, reason="only a real GPU can run this")


def debug(part, *commands):
    return GpuSession(build(PROGRAM), *commands, arguments=part.split())


def expectations(text):
    """What the host knew the word to hold at each launch of `look`, by that launch's number."""
    return dict(re.findall(r"^launch (\d+) sees (\d+)", text, re.M))


def test_each_launch_shows_the_memory_that_it_had():
    alone = on_gpu("run", build(PROGRAM), "everything").stdout
    expected = expectations(alone)
    assert len(expected) == 20 and " is not " not in alone

    visits = [command for number in expected for command in (f"goto launch {number}", "print *word")]
    session = debug("everything", KEEP, *TO_THE_END, *visits, "goto present", "continue")
    assert session.values == list(expected.values())
    assert expectations(session.text) == expected and " is not " not in session.text
    assert "the first word is 42, and the status 0" in session["continue"]
    assert session.blocks[1] == 1


def test_a_past_launch_has_its_variables_and_textures():
    session = debug("everything", KEEP, *TO_THE_END, "goto launch 9", "print table", "print offset", "next",
                    "print table[1]", "goto launch 11", "break look", "continue", "print *word")
    assert session.values == ["{1, 2, 3, 4}", "40", "42", "43"]
    assert place(PROGRAM, "launch_variables") in session["goto launch 9"]
    assert "other values" not in session.text


def test_origin_names_each_kind_of_work_with_its_host_line():
    def origin_in(number, expression):
        return f"goto launch {number}", f"origin/all {expression}"

    session = debug("everything", KEEP, *TO_THE_END, *origin_in(1, "*word"), *origin_in(4, "*word"),
                    *origin_in(7, "*word"), *origin_in(9, "offset"), *origin_in(3, "*word"), *origin_in(26, "*word"),
                    *origin_in(8, "*word"), *origin_in(16, "*word"))
    *placed, unseen, by_host = session.each("origin/all")
    for reply, mark in zip(placed, ("copy_in", "memset", "copy_rows", "to_symbol", "add", "graph"), strict=True):
        assert place(PROGRAM, mark) in reply
    assert "work that warpstep did not see" in unseen
    assert "Host code has changed" in by_host


def test_launches_that_stopped_are_recorded_with_what_the_user_changed():
    session = debug("rounds", KEEP, f"break {place(PROGRAM, 'add')} if @blockIdx(40) && @threadIdx(3)", "run",
                    "continue", "goto launch 1", "continue", "print words[0]", "print words[2047]", "goto present",
                    "set var words[2047] = 10", "delete", "break finish", "continue", "goto launch 2", "print *word",
                    "goto launch 3", "goto launch 4", "print *word", "goto launch 6", "print *word")
    assert session.values == ["1", "0", "1", "11", "12"]
    assert "cannot be entered, because you changed a value" in session["goto launch 3"]


def test_history_is_off_until_it_is_asked_for_and_then_starts_there():
    session = debug("rounds", "show history run", f"break {place(PROGRAM, 'add')} if @blockIdx(0) && @threadIdx(0)",
                    "ignore 1 1", "run", "info cuda kernels", "goto launch 1", KEEP, "show history run", "delete",
                    "break finish", "continue", "goto launch 3", "goto launch 4", "print *word", "set history run off",
                    "goto present", "set history run off", "goto launch 5", "continue")
    assert session.first("show").endswith("is off.") and session.last("show").endswith("is on.")
    assert re.search(r"^\* 3 ", session["info cuda kernels"], re.M)
    assert KEEP in session["goto launch 1"]
    assert "before the start of history" in session["goto launch 3"]
    assert session.values == ["2"]
    assert "The past is read-only" in session.first("set history run off")
    assert KEEP in session["goto launch 5"]
    assert "the first word is 3" in session.last("continue")


def test_history_can_be_turned_off_on_the_virtual_gpu():
    session = Session(build(PROGRAM), "show history run", "set history run off", "break look", "run", "continue",
                      "goto launch 1", KEEP, "delete", "break finish", "continue", "goto launch 6", "print *word",
                      "set history run sometimes", arguments=["rounds"])
    assert session["show"].endswith("is on.")
    assert KEEP in session["goto launch 1"]
    assert session.values == ["3"]
    assert re.search(r"\bon\b.*\boff\b", session["set history run sometimes"])


def test_a_kernel_that_waits_for_the_host_does_not_hang_the_program():
    most_polls = 10**7 if IS_REAL else 10**12
    session = debug(f"waiting {most_polls}", KEEP, *TO_THE_END, "goto launch 1", "print *word", "goto launch 2",
                    "goto launch 3", "goto launch 4", "print *word")
    assert "may be waiting for the program" in session["run"]
    assert session.values == ["0", "51"]
    for number in 2, 3:
        assert "cannot be entered, because the program went on" in session[f"goto launch {number}"]


@needs_real_gpu
def test_the_past_outlasts_a_fault():
    session = debug("fault", KEEP, "run", "goto launch 4", "print *word", "goto launch 7", "continue")
    assert session.values == ["2"]
    assert "null pointer" in session["continue"]


@pytest.mark.skipif(IS_REAL, reason="there the program has no PTX")
def test_a_question_at_a_core_dump_is_answered_at_the_same_fault_in_the_past(crashing):  # noqa: F811
    session = GpuSession(crashing("lines-assert"), KEEP, "run", "why blockIdx.x", "print threadIdx.x", "goto present",
                         "continue", arguments=["assert"])
    assert "run again to its fault, in block (2,0,0), thread (37,0,0)" in session["why"]
    assert session.values == ["37"]
    assert "wait: cudaErrorAssert" in session["continue"]


@needs_real_gpu
def test_an_assertion_that_failed_on_the_gpu_is_traced_to_an_earlier_launch():
    name = "history/earlier_launch.cu"
    session = GpuSession(build(name), KEEP, "run", "why in[i]", "goto present", "origin/all in[i]")
    assert "core dump" in session["run"]
    assert "-1000" in session["why"] and "launch 4" in session["why"]
    assert "launch 6" in session["origin/all"] and f"{line(name, 'relax')}\t" in session["origin/all"]


@needs_real_gpu
def test_a_kernel_with_no_ptx_is_named_and_passed_over():
    name = "history/closed_between.cu"
    session = GpuSession(build(name), KEEP, "break use", "run", "continue", "print c[0]", "goto launch 2",
                         "reverse-continue/all", "print c[0]", "print c[65535]", "origin/all c[7]", "goto launch 1",
                         "print a[5] == 2")
    assert re.search(r"Launch 2, of .*gemm.*, cannot be entered, because its kernel has no PTX", session.text)
    assert session.values == ["1026", "1024", "1024", "false"]
    assert re.search(rf"changed by launch \d+ .* at {place(name, 'product')}", session["origin/all"])


@needs_real_gpu
@needs("torch", "triton")
def test_a_triton_kernel_between_pytorchs_own_shows_its_past_tiles():
    script = "history/between_libraries.py"
    session = debug_script(script, KEEP, f"break {place(script, 'store')} if factor == 4", "run", "print values[0]",
                           "delete", f"break {place(script, 'store')}", "goto launch 1", "reverse-continue/all",
                           "print factor", "print values[0]", "delete", "goto present", "continue", device="gpu")
    assert "its kernel has no PTX" in session["goto launch 1"]
    assert session.values == ["384", "3", "128"]
    assert "the result is 24.0" in session["continue"]
