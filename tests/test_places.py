"""A breakpoint binds on every line that runs, on the side that runs it, and stops once each time."""

import json
import re

import pytest

from support import Session, build, line, needs_gdb, place, warpstep

INLINED, LAMBDAS = "scenarios/inlined.cu", "scenarios/lambdas.cu"
NO_PTX = "-gencode arch=compute_90,code=sm_90"
BUILDS = ["-O3 -lineinfo -arch=sm_90", "-O3 -lineinfo -arch=sm_120", f"-O3 -lineinfo {NO_PTX}",
          f"-O3 -lineinfo {NO_PTX} -rdc=true", "-G -arch=sm_90", f"-G {NO_PTX}"]

# How often the source runs each line in its one warp.
RUNS = {"computes": 1, "branches": 1, "bare": 1, "meet": 1, "lap-computes": 7, "lap-branches": 7, "twice": 8,
        "forward": 8, "partly-unrolled-computes": 7, "partly-unrolled-meets": 7}


def device_frames(backtrace):
    return [(name, int(number)) for name, number in re.findall(r"^#\d+ +(\w+) \(.* at \S+:(\d+)$", backtrace, re.M)]


def doctor_place(program, where):
    return json.loads(warpstep("doctor", "--json", program, where).stdout)["place"]


@pytest.mark.parametrize("flags", BUILDS)
def test_a_line_that_only_calls_is_reached_once_each_time_it_runs(flags):
    runs = dict(RUNS)
    if "-G" in flags or NO_PTX not in flags:  # The assembler's own line table mixes these two up.
        runs.update({"unrolled-first": 3, "unrolled-second": 3})

    logs = [f'dprintf {place(INLINED, mark)} if threadIdx.x == 0, "at {mark}\\n"' for mark in runs]
    session = Session(build(INLINED, flags), *logs, "run")
    assert "no code" not in session.text
    assert {mark: session["run"].count(f"at {mark}\n") for mark in runs} == runs


@pytest.mark.parametrize("flags", BUILDS)
def test_a_stop_at_a_call_is_in_the_caller_and_step_enters_it(flags):
    session = Session(build(INLINED, flags), f"break {place(INLINED, 'branches')}", "run", "backtrace", "step", "step",
                      "backtrace")
    caller = ("calls", line(INLINED, "branches"))
    assert device_frames(session.first("backtrace")) == [caller]
    assert device_frames(session.last("backtrace")) == [("put", line(INLINED, "put")),
                                                        ("forward", line(INLINED, "forward")), caller]


@pytest.mark.parametrize("flags", BUILDS)
def test_until_and_advance_stop_before_a_call(flags):
    session = Session(build(INLINED, flags), f"break {place(INLINED, 'load')}", "run",
                      f"until {line(INLINED, 'bare')}", "backtrace", f"advance {line(INLINED, 'forward')}", "backtrace")
    assert device_frames(session.first("backtrace")) == [("calls", line(INLINED, "bare"))]
    assert device_frames(session.last("backtrace")) == [("forward", line(INLINED, "forward")),
                                                        ("calls", line(INLINED, "lap-branches"))]


@pytest.mark.parametrize("flags", BUILDS)
def test_the_doctor_finds_a_line_that_only_calls(flags):
    found = doctor_place(build(INLINED, flags), place(INLINED, "bare"))
    assert (found["binds"], found["bound_line"], found["function"]) == ("device", line(INLINED, "bare"), "calls")


# The lines of lambdas.cu in the order that they run, each with the side that runs it.
LAMBDA_STOPS = [("before", "host"), ("namesake", "host"), ("kernel", "device"), ("launch", "host"), ("body", "device"),
                ("between", "host"), ("template-launch", "host"), ("template-body", "device"), ("both", "device"),
                ("both", "host"), ("after", "host")]
LAMBDA_BUILDS = ["-g -G -arch=sm_90", "-g -lineinfo -arch=sm_90", f"-g -G {NO_PTX}"]


@needs_gdb
@pytest.mark.parametrize("flags", LAMBDA_BUILDS)
def test_a_host_function_that_holds_device_lambdas_stops_on_each_side(flags):
    breaks = [f"break {place(LAMBDAS, mark)}" for mark in dict(LAMBDA_STOPS)]
    session = Session(build(LAMBDAS, flags), *breaks, "run", *["continue"] * len(LAMBDA_STOPS))

    *stops, end = [session["run"], *session.each("continue")]
    seen = [(int(re.search(r"^(\d+)\t", stop, re.M)[1]), "device" if "block (" in stop else "host") for stop in stops]
    assert seen == [(line(LAMBDAS, mark), side) for mark, side in LAMBDA_STOPS], session.text
    assert "416" in end


@pytest.mark.parametrize("flags", LAMBDA_BUILDS)
def test_the_doctor_knows_which_side_a_line_beside_a_lambda_is_on(flags):
    sides = dict(reversed(LAMBDA_STOPS))
    found = {mark: doctor_place(build(LAMBDAS, flags), place(LAMBDAS, mark)) for mark in sides}
    assert {mark: (each["binds"], each["bound_line"]) for mark, each in found.items()} == {
        mark: (side, line(LAMBDAS, mark)) for mark, side in sides.items()}
