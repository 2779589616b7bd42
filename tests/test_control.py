"""The rules of breakpoints, stepping and focus."""

import re

import pytest

from support import Session, build, line, place, warpstep

VARIABLES, FIRST = "scenarios/variables.cu", "scenarios/first_stop.cu"
LANGUAGE, STOPS = "scenarios/language.cu", "scenarios/stops.cu"


def test_once_for_each_warp_with_the_focus_on_the_first_match():
    session = Session(build(VARIABLES), "break variables.cu:38 if blockIdx.x >= 2 && i % 8 == 7", "run",
                      *["continue"] * 4, "info breakpoints")
    assert session.stops == [(1, 2, 7), (1, 2, 39), (1, 3, 7), (1, 3, 39)]
    assert session.last("continue") == "sum 42912.00\n[The program exited normally]"
    assert "already hit 4 times" in session["info breakpoints"]


def test_a_name_matches_every_instance():
    session = Session(build(LANGUAGE), "break larger", "break Shape::doubled", "break larger<int>", "disable 2 3",
                      "run", "continue")
    assert session["break larger"].endswith("(2 locations).")
    assert "locations" not in session["break Shape::doubled"] + session["break larger<int>"]
    assert "larger<float> (a=-8, b=2.5)" in session["run"]
    assert "larger<int> (a=0, b=1)" in session["continue"]


def test_a_line_without_code_moves_only_within_its_function():
    session = Session(build(VARIABLES), "break variables.cu:36", "break variables.cu:23", "break variables.cu:52",
                      "break main", "info breakpoints")
    assert session["break variables.cu:36"].startswith(
        "Breakpoint 1 at variables.cu:37 in advance<64>.\nLine 36 has no code")
    assert "is in no device function" in session["break variables.cu:23"]
    assert "host code" in session["break variables.cu:52"]
    assert "host code" in session["break main"]
    assert (len(session["info breakpoints"].splitlines()), session.status) == (4, 1)


def test_a_bad_condition_is_refused_at_once():
    session = Session(build(VARIABLES), "break variables.cu:21 if blokIdx.x == 2", "break variables.cu:21 if i == 1",
                      "break fall", "condition 1 dt >", "run")
    assert session["break variables.cu:21 if blokIdx.x"] == 'No symbol "blokIdx" in fall. Did you mean "blockIdx"?'
    assert session["break variables.cu:21 if i"] == 'No symbol "i" in fall.'
    assert (session.stops, session.status) == ([(1, 0, 0)], 1)


def test_a_condition_that_cannot_be_tested_stops():
    session = Session(build(FIRST), "break 8 if in[i + 1] == 99", "run")
    assert "could not be tested. Cannot access memory" in session["run"]
    assert session.stops == [(1, 0, 4)]


def test_one_that_never_binds_is_named_at_exit():
    session = Session(build(FIRST), "break frist_stop.cu:7", "break scale_and_shft", "run")
    assert "pending" in session["break frist_stop.cu:7"]
    assert "Did you mean first_stop.cu?" in session["break frist_stop.cu:7"]
    assert "Breakpoint 1 (frist_stop.cu:7) never bound" in session["run"]
    assert 'Breakpoint 2 (scale_and_shft) never bound' in session["run"]
    assert '"scale_and_shift"?' in session["run"]


def test_ignore_temporary_delete_and_run_again():
    session = Session(build(VARIABLES), "break 38", "ignore 1 3", "tbreak 32", "run", "continue", "continue 2", "run",
                      "delete", "continue")
    assert session.stops == [(2, 0, 0), (1, 1, 32), (1, 2, 32), (1, 0, 0)]
    assert "exited normally" in session.last("continue")


@pytest.mark.parametrize("thread, branch", [(5, 35), (36, 37)])
def test_next_follows_one_thread_across_a_barrier_and_a_branch(thread, branch):
    session = Session(build(VARIABLES), f"tbreak 31 if @blockIdx(1) && @threadIdx({thread})", "run", *["next"] * 6,
                      "print threadIdx.x", "next", "next", "cuda thread 63", "continue")
    assert session.lines[:7] == [31, 32, 33, 34, branch, 38, 39]
    assert session.values == [str(thread)]
    *_, finishing, _ = session.each("next")
    assert finishing.startswith(f"The thread finished: block (1,0,0), thread ({thread},0,0).")
    assert "has finished" in session.last("next")
    assert "Switching focus" in session["cuda thread 63"]
    assert "sum 42912.00" in session["continue"]


def test_hits_by_other_warps_during_a_step_are_kept_with_their_values():
    session = Session(build(STOPS), f"break {place(STOPS, 'before_barrier')}", "run", "next", "next", "next", "cuda",
                      "print data[40]", "continue", "print data[40]", "continue", arguments=["p"])
    assert session.stops == [(1, 0, 0), (1, 0, 32)]
    _, over_the_barrier, _ = session.each("next")
    assert "Other threads reached a breakpoint" in over_the_barrier
    assert "thread (0,0,0)" in session["cuda"]
    assert session.values == ["41", "0"]
    assert session.text.count("warp 1 before") == 1
    assert "result 1041" in session.last("continue")


def test_a_kept_hit_goes_with_its_breakpoint():
    session = Session(build(STOPS), f"break {place(STOPS, 'before_barrier')}", "run", "next 2", "delete", "continue",
                      arguments=["p"])
    assert session.stops == [(1, 0, 0)]
    assert "result 1041" in session["continue"]


def test_a_breakpoint_in_a_call_ends_next():
    session = Session(build(VARIABLES), "tbreak 31", "run", "break 12", "next")
    assert session.stops == [(1, 0, 0), (2, 0, 0)] and session.lines == [31, 12]


def test_step_and_finish():
    session = Session(build(LANGUAGE), f"tbreak {place(LANGUAGE, 'calls')} if t == 2", "run", "step", "finish", "step",
                      "finish", "next", "step", "finish")
    into_twice, into_doubled, _ = session.each("step")
    _, out_of_doubled, out_of_swapped = session.each("finish")
    assert into_twice.startswith("twice (v=2)") and into_doubled.startswith("Shape::doubled (this=0x")
    assert out_of_doubled.endswith("Value returned is $1 = 8")
    assert out_of_swapped.endswith("Value returned is $2 = {first = -8, second = 1.5}")


def test_finish_shows_a_class_that_is_returned_by_address():
    results = "cpp/results.cu"
    computed = warpstep("run", build(results)).stdout.splitlines()

    session = Session(build(results), f"tbreak {place(results, 'first')} if t == 3", "run",
                      *(command for function in ("around", "widened", "halves", "ignore")
                        for command in (f"advance {function}", "finish")))
    *classes, nothing = session.each("finish")
    assert [re.search(r"Value returned is \$\d = (.*)", reply)[1] for reply in classes] == computed
    assert "Value returned" not in nothing


def test_a_stop_shows_all_that_was_printed_around_a_null_byte(tmp_path):
    program = build("null_byte.cu")
    stop = f"break {place('null_byte.cu', 'end')}"
    printed = "a\0b0\na\0b1\n"
    assert printed in Session(program, stop, "run")["run"]

    Session(program, stop, f"run > {tmp_path}/out")
    assert (tmp_path / "out").read_text() == printed


def test_until_and_advance():
    body, after = line(LANGUAGE, "body"), line(LANGUAGE, "after_loop")
    session = Session(build(LANGUAGE), f"tbreak {body}", "run", "next", "next", "print i", "until", "advance swapped",
                      f"advance {line(LANGUAGE, 'all')}", f"until {line(LANGUAGE, 'all')}")
    assert session.values == ["1"]
    assert session.lines == [body, body - 1, body, after, line(LANGUAGE, "swap"), line(LANGUAGE, "struct_call"),
                             line(LANGUAGE, "all")]


def test_focus_moves_within_the_block():
    session = Session(build(VARIABLES), "tbreak 35 if @blockIdx(2)", "run", "cuda thread (6,0,0)", "print i",
                      "cuda warp 1 lane 3", "print i", "next", "info cuda threads", "cuda thread 64")
    assert "diverged" in session["cuda thread (6,0,0)"]
    assert session.lines == [35, 37, 34, 35]
    assert session.values == ["134", "163"]
    assert [row[1:].split()[4:6] for row in session["info cuda threads"].splitlines()[1:]] == [
        ["128", "finished"], ["32", "finished"], ["16", "diverged"], ["16", "active"], ["64", "not"]]
    assert session["cuda thread 64"].startswith("There is no thread (64,0,0)")


def test_a_kernel_that_waits_for_another_stream():
    stepping = Session(build(STOPS), "tbreak await", "run", "next", "print *flag", "continue", arguments=["two"])
    assert stepping.lines == [line(STOPS, "await"), line(STOPS, "woken")] and stepping.values == ["41"]
    stopping = Session(build(STOPS), f"break {place(STOPS, 'release')}", "run", "continue", arguments=["two"])
    assert stopping.stops == [(1, 0, 0)] and "result 42" in stepping["continue"] and "result 42" in stopping["continue"]


def test_list():
    session = Session(build(VARIABLES), "list fall", "list", "list 5,6", "list 500")
    assert session.lines == [*range(13, 33), 5, 6]
    assert "out of range" in session["list 500"]
