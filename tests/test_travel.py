"""Going to the run's earlier launches, and coming back."""

import re

import pytest

from gpu_support import GpuSession
from support import Session, build, line, needs_gdb, place, warpstep

TRAVEL = "history/travel.cu"
MIX, LAST = place(TRAVEL, "mix"), place(TRAVEL, "last")


def before_launch(number, index, copies=False):
    """What an element holds as that launch of `mix` starts."""
    if copies:
        return number * index
    value = 0
    for round_number in range(1, number):
        value = (value * 3 + index + round_number) % 2**32
    return value


ENDING = f"ends with {before_launch(61, 0)} {before_launch(61, 16383)}\n[The program exited normally]"


def from_last(*commands, kind="rounds", first=()):
    return Session(build(TRAVEL), *first, f"tbreak {LAST}", "run", *commands, arguments=[kind])


def test_a_past_launch_has_its_memory_and_its_host_line_and_the_program_ends_as_it_would():
    session = from_last("goto launch 20", "print data[9000]", "print round", "backtrace", "cuda block 35 thread 40",
                        "next", "next", "print data[9000]", "reverse-next", "print data[9000]", "continue", "continue")
    then, after = before_launch(20, 9000), before_launch(21, 9000)
    assert session.values == [str(then), "20", str(after), str(then)]
    assert f"[In the past: launch 20, of mix, at {place(TRAVEL, 'launch_mix')}]" in session["goto"]
    assert f"run_rounds at {place(TRAVEL, 'launch_mix')}" in session["backtrace"]
    assert "Back in the present" in session.first("continue") and LAST in session.first("continue")
    assert session.last("continue") == ENDING


def test_the_past_is_read_only():
    changes = ["print data[0] = 1", "set var round = 2", "freeze", "up", "next", "print round", "info threads"]
    session = from_last("goto launch 3", *changes, "goto present", "continue")
    for command in "print data[0] = 1", "set var", "freeze", "next":
        assert "The past is read-only" in session[command]
    assert "The host cannot go back" in session["print round"]
    assert "in the present" in session["info threads"]
    assert session["continue"] == ENDING


def test_the_prompt_says_when_it_is_in_the_past():
    script = f"tbreak {LAST}\nrun\ngoto launch 3\ngoto present\n"
    prompts = re.findall(r"\(warpstep.*?\) ", warpstep(build(TRAVEL), input=script).stdout)
    assert prompts[-3:] == ["(warpstep) ", "(warpstep, past launch 3) ", "(warpstep) "]


def test_breakpoints_stop_in_both_directions_across_launches():
    session = from_last(f"break {MIX} if i == 300 && round % 25 == 0", "reverse-continue", "reverse-continue",
                        "reverse-continue/all", "print round", "reverse-continue/all", "print round",
                        "reverse-continue/all", "continue", "print round", "continue", "print round", "continue")
    first, second = session.each("reverse-continue")
    assert "this is the start of the launch" in first and "In the past" not in first
    assert "launch 60" in second and "this is the start of the launch" in second
    assert session.values == ["50", "25", "25", "50"]
    assert "launch 1," in session.last("reverse-continue/all")
    assert "Back in the present" in session.last("continue")


def test_going_back_through_launches_stops_at_the_start_of_one_that_is_caught():
    session = from_last("catch launch mix", "reverse-continue/all", "reverse-continue/all")
    assert re.findall(r"In the past: launch (\d+)", session.text) == ["60", "59"]


def test_a_watchpoint_stops_in_both_directions_across_launches():
    session = from_last("watch data[300]", "reverse-continue/all", "reverse-continue/all", "continue", "continue")
    changes = [tuple(map(int, pair)) for pair in re.findall(r"Old value = (\d+)\nNew value = (\d+)", session.text)]
    assert changes == [(before_launch(n, 300), before_launch(n + 1, 300)) for n in (60, 59, 59, 60)]


@pytest.mark.parametrize("kind", [Session, GpuSession])
def test_a_breakpoint_in_the_present_launch_stops_on_the_way_back(kind):
    session = kind(build(TRAVEL), "set history run on", f"tbreak {MIX} if round == 4 && i == 5000", "run",
                   "goto launch 2", f"break {MIX} if round == 4 && i == 9000", "continue", "print i", "goto launch 2",
                   f"break {MIX} if round == 4 && i == 600", "continue", "print data[5000]", "delete", "continue")
    assert all("Back in the present" in reply for reply in session.each("continue")[:2])
    assert session.stops[-1] == (3, 2, 88)
    assert session.values == ["5000", str(before_launch(4, 5000))]
    assert session.last("continue") == ENDING


@pytest.mark.parametrize("kind", ["rounds", "copies"])
def test_history_stays_within_a_small_budget(kind):
    launches = [58, 2, 37, 36, 59]
    trips = [command for n in launches for command in (f"goto launch {n}", "print data[16001]")]
    session = from_last("info history", *trips, kind=kind, first=["set history-budget 1M"])
    assert float(re.search(r"of which ([\d.]+) MiB", session["info history"])[1]) <= 1

    if kind == "rounds":
        assert "running launches again" in session["info history"]
        assert session.values == [str(before_launch(n, 16001)) for n in launches]
    else:
        assert "its memory has been forgotten" in session["goto launch 2"]
        assert session.values == [str(before_launch(n, 16001, copies=True)) for n in (58, 58, 58, 58, 59)]


def test_a_long_run_stores_only_some_launches_even_within_its_budget():
    launches = [600, 599, 590, 595, 3]
    trips = [command for n in launches for command in (f"goto launch {n}", "print data[16001]")]
    session = from_last("info history", "origin/all data[5]", *trips, kind="long")
    assert "running launches again" in session["info history"]
    assert f"Old value = {before_launch(600, 5)}" in session["origin/all"]
    assert session.values == [str(before_launch(n, 16001)) for n in launches]


def test_launches_outlast_a_reset():
    session = from_last("goto launch 9", "print data[77]", "continue", "print data[77]", kind="reset")
    assert session.values == [str(before_launch(9, 77)), "0"]


def test_a_launch_that_the_user_changed_is_known_up_to_the_change():
    first = [f"tbreak {MIX} if round == 5 && i == 600", "run", "set var data[600] = 1", f"tbreak {LAST}", "continue"]
    session = Session(build(TRAVEL), *first, "goto launch 5", "print data[600]", "tcatch launch", "continue",
                      "print data[600]")
    assert "The rest of launch 5 is passed over, because you changed a value." in session.last("continue")
    assert session.values == [str(before_launch(5, 600)), str(3 + 600 + 5)]


def test_a_launch_that_waited_for_another_is_known_up_to_the_wait():
    session = from_last("goto launch 1", "next", "print data[0]", "catch launch mix", "continue", "print data[0]@2",
                        kind="wait")
    assert "The rest of launch 1 is passed over, because it waited while other work ran." in session["continue"]
    assert session.values == ["5", "{5, 6}"]


def test_managed_memory_that_was_not_looked_at_is_refused_and_output_is_not_repeated():
    session = from_last("goto launch 2", "print data[7]", "print data[(1 << 28) - 1]", f"break {LAST}", "next", "next",
                        "continue", kind="managed")
    assert session.values == ["20"]
    assert "was not recorded" in session["print data[(1 << 28) - 1]"]
    assert session.text.count("touched 21") == 1


@needs_gdb
def test_a_trip_from_a_host_breakpoint():
    session = Session(build(TRAVEL), f"break {place(TRAVEL, 'end')}", "run", "reverse-continue", "reverse-continue",
                      "print data[5]", "continue", "print data[5]", "print argc", "next")
    assert "launch 61, of last" in session.first("reverse-continue")
    assert session.values == [str(before_launch(60, 5)), str(before_launch(61, 5)), "1"]
    assert session.lines[-2:] == [line(TRAVEL, "end"), line(TRAVEL, "end") + 1]


def test_bad_destinations_are_named():
    session = Session(build(TRAVEL), "goto launch 1", f"tbreak {LAST}", "run", "goto launch 62", "goto launch",
                      "goto 3", "continue", "goto launch 2")
    assert "not being run" in session["goto launch 1"]
    assert "the latest is 61" in session["goto launch 62"]
    assert "Say which launch" in session["goto launch"]
    assert "goto launch 3" in session["goto 3"]
    assert "History ends with the program" in session["goto launch 2"]


def test_origin_names_the_launch_where_many_have_each_changed_a_little_of_a_page():
    elements = [1, 20, 41, 60]
    session = from_last(*(f"origin data[{index}]" for index in elements), "origin data[61]", kind="scatter")
    assert re.findall(r"an earlier launch: number (\d+)", session.text) == list(map(str, elements))
    assert "a memset" in session["origin data[61]"]
