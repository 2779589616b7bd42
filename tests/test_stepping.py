"""Steps that stay in the user's code, `skip`, source paths and the `info` commands about symbols."""

import re
import shutil
import subprocess

import pytest

from support import Session, build, line, needs_gdb, place, source

PROGRAM = "cpp/stepping.cu"
LIBRARY = "cpp/third_party/tiles/tiles.cuh"
OPTIMISED = "-lineinfo -arch=sm_90"


def debug(*commands):
    return Session(build(PROGRAM), *commands)


def at(mark, *commands):
    return debug(f"tbreak {place(PROGRAM, mark)}", "run", *commands)


def marks(session, *commands):
    """The mark of the line that each of these commands stopped at. A line without one is "", and no line is None."""
    found = []
    for command, reply in zip(session.commands, session.replies):
        if command in commands:
            shown = re.search(r"^\d+\t.*?(?:// @(\w+))?$", reply, re.M)
            found.append(shown and (shown[1] or ""))
    return found


def gdb(program, *commands):
    script = [word for command in commands for word in ("-ex", command)]
    return subprocess.run(["gdb", "-nx", "-batch", *script, program], text=True, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT).stdout


# On the device

THROUGH_THE_KERNEL = ["kernel_sum", "body_first", "body_last", "body_first", "body_last", "kernel_after",
                      "kernel_area", "area", "square", "kernel_last"]


def test_steps_pass_through_a_library_to_each_call_of_a_lambda_in_both_directions():
    count = len(THROUGH_THE_KERNEL)
    session = at("kernel_first", *["step"] * count, *["reverse-step"] * count)
    assert marks(session, "step") == THROUGH_THE_KERNEL
    assert marks(session, "reverse-step") == ["square", "area", "kernel_area", "kernel_after", "body_last",
                                              "body_first", "body_last", "body_first", "kernel_sum", "kernel_first"]


def test_inlined_libraries_are_passed_through_too():
    session = Session(build(PROGRAM, OPTIMISED), "tbreak mix", "run", *["step"] * 6, *["reverse-step"] * 3,
                      "catch launch", "run", "continue")
    assert marks(session, "step") == THROUGH_THE_KERNEL[:6]
    assert marks(session, "reverse-step") == ["body_last", "body_first", "body_last"]
    assert marks(session, "continue") == ["lambda"]


@pytest.mark.parametrize("command", ["next", "step warp", "next block"])
def test_a_step_off_the_end_of_a_lambda_goes_to_its_next_call_and_then_out(command):
    session = at("body_last", *[command] * 3)
    assert marks(session, command) == ["body_first", "body_last", "kernel_after"]


def test_finish_leaves_the_library_too():
    session = at("body_first", "reverse-finish", "step", "finish", "print out[128] + 7")
    assert marks(session, "reverse-finish") == ["kernel_sum"]
    assert re.match(r"(.*\n)?mix \(", session["finish"])
    assert f"Value returned is $1 = {session.values[0]}" in session["finish"]


def test_a_library_is_stepped_from_a_breakpoint_in_it_until_the_step_is_back():
    session = at("kernel_first", "tbreak tiles::twice", "continue", *["step"] * 4)
    assert marks(session, "step") == ["clamp", "twice_end", "kernel_sum", "body_first"]


def test_a_setting_lets_steps_enter_libraries():
    session = at("kernel_first", "set just-my-code off", "show just-my-code", "step", "step")
    assert marks(session, "step") == ["twice", "clamp"]
    assert session["show just-my-code"].endswith("is off.")


def test_catch_launch_stops_at_the_users_code_if_the_kernel_runs_any():
    session = debug("catch launch", "run", "step", "continue", "continue", "continue", "continue", "continue")
    assert marks(session, "run", "step") == ["fill_first", "twice"]
    assert marks(session, "continue") == ["lambda", "functor", "functor", "each_first", "thrust_lambda"]
    assert "thread (1,0,0)" in session.each("continue")[2]


# On the host

@needs_gdb
def test_a_step_on_a_librarys_launch_arrives_in_the_users_device_code():
    stops = [f"tbreak {place(PROGRAM, mark)}" for mark in ("for_functor", "for_no_threads", "thrust")]
    session = at("fill", *stops, "step", "step", "continue", "step", "continue", "step", "step", "backtrace",
                 "info frame 2", "continue")
    assert marks(session, "step") == ["for_each", "lambda", "functor", "thrust", "thrust_lambda"]

    names = re.findall(r"^#\d+ +\[host\] (.*?) \(", session["backtrace"], re.M)
    assert any("<...>" in name for name in names) and max(map(len, names)) < 150
    assert re.search(r"Its full name is .*for_each.*<[^.]", session["info frame"])


@needs_gdb
def test_a_line_with_an_extended_lambda_stops_once():
    session = debug(f"break {place(PROGRAM, 'for_each')}", "run", "next", "continue")
    assert marks(session, "run", "next") == ["for_each", "for_functor"]
    assert "exited normally" in session["continue"]


@needs_gdb
def test_host_steps_reach_a_lambda_through_the_standard_library():
    session = at("host_twice", "step", "step", "next", "next", "finish", "print total", "continue")
    assert marks(session, "step", "next")[:4] == ["host_each", "host_lambda", "host_lambda_end", "host_lambda"]
    assert "main ()" in session["finish"]
    assert f"total {int(session.values[0]) ** 2 + int(session.values[0]) + 1}\n" in session["continue"]


# skip

@needs_gdb
def test_skip_has_gdbs_words():
    commands = ["info skip", "skip", "skip area", "skip function ns::f(int)", "skip file a.cu", "skip -fi a -fu b",
                "skip -gfi *.h -rfu ^std::", "skip -x", "skip -fi", "skip -fi a -gfi b", "skip -fu a b",
                "skip disable 2-3", "skip enable 3", "skip delete 1 4", "info skip", "info skip 5", "skip delete 9",
                "skip delete", "info skip"]
    assert debug(*commands).text == gdb(build(PROGRAM), *commands)


@pytest.mark.parametrize("rule, entered", [
    ("square", ["area"]), ("area", []), ("-rfu ^squ.*e\\(int", ["area"]), ("-gfi cpp/*.cu -fu square", ["area"]),
    ("-fi other.cu -fu square", ["area", "square"]), ("file stepping.cu", [])])
def test_a_skipped_device_function_is_not_entered_nor_what_it_calls(rule, entered):
    steps = len(entered) + 1
    session = at("kernel_area", f"skip {rule}", *["step"] * steps, *["reverse-step"] * steps)
    assert marks(session, "step") == [*entered, "kernel_last"]
    assert marks(session, "reverse-step") == [*reversed(entered), "kernel_area"]


@needs_gdb
def test_skips_that_are_set_before_a_run_hold_on_the_host_and_at_a_launch():
    session = debug("skip square", "skip -rfu ^std::for_each", "skip mix", f"tbreak {place(PROGRAM, 'launch')}", "run",
                    *["step"] * 6)
    assert marks(session, "step") == ["", "host_twice", "host_each", "host_area", "area", ""]


# Symbols

@needs_gdb
def test_symbols_of_both_sides_are_described_before_a_run_and_in_every_frame():
    in_square = f"info line {place(PROGRAM, 'square')}"
    questions = [in_square, "info functions ^square\\|^mix$", "info address bias", "info symbol &bias",
                 "info symbol &rounds"]
    session = debug(*questions, "info variables ^bias$", "info sources tiles", "list main", "tbreak mix", "run",
                    *questions, "print &bias", "info line", "info symbol $pc", "up", *questions, "info source")

    assert gdb(build(PROGRAM), in_square).strip() in session.first(in_square)
    for reply in session.each(in_square):
        device, host = reply.splitlines()
        assert device.endswith("in device code.") and device.split(" starts")[0] == host.split(" starts")[0]
    for reply in session.each("info functions"):
        declarations = re.findall(r"^\d+:\t(.*);", reply, re.M)
        assert declarations == ["__global__ mix(int*, int)", "__device__ square(int)", "int square(int)"]
    assert set(session.each("info symbol &bias")) == {"bias in the device's global memory"}
    assert all(reply.startswith("rounds in section .data") for reply in session.each("info symbol &rounds"))

    address = re.search("0x[0-9a-f]+", session.values[0])[0]
    assert [address in reply for reply in session.each("info address")] == [False, True, True]
    assert session["info variables"].count("bias;") == 1 and "__device__ int bias;" in session["info variables"]
    assert session["info sources"].count(str(source(LIBRARY))) >= 2
    assert "int main()" in session["list main"]
    assert session["info line"].startswith(f"Line {line(PROGRAM, 'kernel_first')} of")
    assert session["info symbol $pc"].startswith("mix + ")
    assert f"Contains {len(source(PROGRAM).read_text().splitlines())} lines." in session["info source"]


# Source paths

@needs_gdb
def test_source_paths_have_gdbs_words(tmp_path):
    commands = ["set substitute-path /a /b", "set substitute-path /c/ /d", "set substitute-path /a /e",
                "show substitute-path /c/x", "unset substitute-path /z", "set substitute-path /a",
                "unset substitute-path /c", "show substitute-path", "show directories",
                f"set directories {tmp_path}:/usr", "show directories"]
    assert debug(*commands).text == gdb(build(PROGRAM), *commands)


@needs_gdb
def test_everything_that_reads_source_follows_the_paths(tmp_path):
    built, moved = source(PROGRAM).parent, tmp_path / "moved here"
    shutil.copytree(built / "third_party", moved / "third_party")
    (moved / "stepping.cu").write_text(source(PROGRAM).read_text().replace("// @", "// moved @"))
    shutil.copystat(source(PROGRAM), moved / "stepping.cu")

    questions = ["frame", "print count", "print BIAS"]
    session = at("kernel_after", f"set substitute-path {built} /nowhere", *questions, f"directory '{moved}'",
                 *questions, "print bias", "directory", f"set substitute-path {built} '{moved}'", "set listsize 1",
                 "list", f"tbreak '{moved}/stepping.cu':{line(PROGRAM, 'host_area')}", "continue",
                 "disassemble /s $pc,+1", "unset substitute-path", "frame")
    missing, found, original = session.each("frame")
    assert missing.endswith(f"in {source(PROGRAM)}") and "moved @kernel_after" in found
    assert original.endswith("// @host_area")
    doubtful, certain, macro, variable = session.values
    assert doubtful == f"{certain} <may be stale: no source>" and macro == variable
    assert session["list"].count("\n") == 0 and "moved @kernel_after" in session["list"]
    assert "moved @host_area" in session["continue"] and "moved @host_area" in session["disassemble"]
