"""Watchpoints, going backwards, and changing the course of a launch."""

import random
import re

import pytest

from support import Session, build, line, place

VARIABLES, FIRST, LANGUAGE = "scenarios/variables.cu", "scenarios/first_stop.cu", "scenarios/language.cu"
TIMELINE, ORDER = "scenarios/timeline.cu", "scenarios/order.cu"


def at(mark, condition="1"):
    return f"tbreak {place(TIMELINE, mark)} if {condition}"


def changes(session):
    return re.findall(r"Old value = (.*)\nNew value = (.*)\nStopped in block \((\d+),0,0\), thread \((\d+),",
                      session.text)


def test_origin_follows_a_value_through_threads_and_calls():
    session = Session(build(VARIABLES), f"tbreak {place(VARIABLES, 'odd')} if @blockIdx(2) && @threadIdx(5)", "run",
                      "origin tile[6]", "print speed", "origin speed", "origin before", "origin dt", "origin dt",
                      "continue")
    assert "block (2,0,0), thread (6,0,0)" in session["origin tile[6]"]
    assert session.values == ["162.75"]
    assert session.lines == [line(VARIABLES, mark) for mark in ("odd", "publish", "fall_update", "fall_entry", "call")]
    assert session.last("origin dt") == "dt has not changed since the kernel was launched at variables.cu:52."
    assert session["continue"].startswith("sum 42912.00")


def test_origin_in_another_block_an_earlier_launch_and_a_copy():
    session = Session(build(TIMELINE), at("order", "@blockIdx(5)"), "run", "origin input[2]", "origin input[63]",
                      "origin input[64]", "origin ledger->order[383]", "print ticket", "origin ledger->order[70]",
                      "print ticket")
    assert session["origin input[2]"].endswith(
        f"earlier launch: number 1, of prepare, at {place(TIMELINE, 'prepare')}.")
    assert session["origin input[63]"].endswith(f"a copy from the host, at {place(TIMELINE, 'copy')}.")
    assert "No kernel or copy" in session["origin input[64]"]
    assert session["origin ledger->order[383]"].endswith(f"a memset, at {place(TIMELINE, 'clear')}.")
    assert int(session.values[0]) >= 320
    assert session.values[1] == "70"
    assert "block (1,0,0)" in session["origin ledger->order[70]"]


def test_watchpoints_on_each_kind_of_memory_in_both_directions():
    session = Session(build(VARIABLES), "tbreak 30 if @blockIdx(1) && @threadIdx(3)", "run", "watch tile[40]",
                      "watch speeds[200]", "rwatch tile[4]", "watch speed if $new > 70", *["continue"] * 4, "delete 5",
                      "continue", *["reverse-continue"] * 4)
    forward = [("67", "79", "1", "3"), ("0", "125.25", "1", "40"), ("79", "159.25", "1", "3"),
               ("200", "44.25", "3", "8")]
    assert changes(session) == [*forward, forward[3], forward[1]]

    _, _, read_going_forward, _, _ = session.each("continue")
    _, read_going_back, _, _ = session.each("reverse-continue")
    for read in (read_going_forward, read_going_back):
        assert "read at variables.cu:35.\nValue = 80.25" in read and "thread (3,0,0)" in read
    assert "this is the start of the launch" in session.last("reverse-continue")


def test_a_watchpoint_on_a_variable_in_registers():
    session = Session(build(TIMELINE), at("halve", "@blockIdx(0) && @threadIdx(0)"), "run", "watch n", "continue",
                      "continue", "continue", "reverse-continue", "reverse-continue", "print n", "condition 2 n < 3",
                      "continue", "continue", "continue", "info breakpoints")
    assert [change[:2] for change in changes(session)] == [
        ("3", "10"), ("10", "5"), ("5", "16"), ("5", "16"), ("10", "5"), ("4", "2"), ("2", "1")]
    assert session.values == ["10"]
    assert "out of scope" in session.last("continue")
    assert session["info breakpoints"] == "No breakpoints."


def test_many_watchpoints_and_one_that_another_thread_hits_during_a_step():
    watches = [f"watch ledger->order[{i}]" for i in range(300, 340)]
    session = Session(build(TIMELINE), at("count", "@threadIdx(0)"), "run", *watches, "watch steps[35]", "next", "next",
                      "cuda", "continue", "continue")
    assert "Other threads reached" in session.last("next")
    assert "thread (0,0,0)" in session["cuda"]
    assert session.first("continue").startswith("Watchpoint 42: steps[35]")
    assert "thread (35,0,0)" in session.first("continue")
    assert "block (4,0,0)" in session.last("continue")
    assert "ledger->order[300] was written" in session.last("continue")


def test_reverse_steps_retrace_forward_ones():
    start = f"tbreak {place(LANGUAGE, 'after_loop')} if t == 2"
    for forward, count in ("next", 13), ("step", 34):
        session = Session(build(LANGUAGE), start, "run", f"{forward} {count}", f"reverse-{forward} {count}")
        assert len(session.lines) == 2 * count + 1 and session.lines == session.lines[::-1]
    session = Session(build(LANGUAGE), f"tbreak {place(LANGUAGE, 'base')}", "run", "reverse-finish", "print n", "up 2",
                      "reverse-finish", "next", f"break {place(LANGUAGE, 'base')}", "reverse-next")
    assert session.values == ["2"]
    assert session.lines[-3:] == [line(LANGUAGE, mark) for mark in ("factorial", "all", "base")]


def test_reverse_continue_crosses_blocks_and_output_does_not_repeat():
    session = Session(build(TIMELINE), f"break {place(TIMELINE, 'end')} if t == 40", "run", "continue 5",
                      *["reverse-continue", "print ledger->tickets / 64"] * 4, "delete", "continue")
    assert [block for _, block, _ in session.stops] == [0, 5, 4, 3, 2, 1] and session.values == ["5", "4", "3", "2"]
    assert re.findall(r"^block (\d)$", session.text, re.M) == list("012345")
    assert session["continue"].splitlines()[-2:] == Session(build(TIMELINE), "run")["run"].splitlines()[-2:]


def test_going_back_from_a_fault_and_mending_it():
    session = Session(build("faulty/missing_guard.cu"), "run", "reverse-next", "reverse-next", "continue",
                      "reverse-next",
                      "set var i = 0", "continue")
    assert "out-of-bounds" in session["run"]
    assert "out-of-bounds" in session.first("continue")
    assert "exited normally" in session.text
    assert session.lines == [7, 7, 6, 7, 7]


def test_a_change_starts_a_new_history():
    session = Session(build(FIRST), "break 7", "run", "next", "cuda thread 2", "set var scaled += 5",
                      "print shift = 100",
                      "set var *(int *)&in[4] = 9", "reverse-continue", "print scaled", "info history", "continue")
    assert session.values == ["100", "30"]
    assert "starts partway" in session["reverse-continue"]
    assert session["continue"].startswith("37 17 145 17 57")


def test_history_stays_within_its_budget():
    last = at("grind", "@blockIdx(511) && lap == 63")
    whole, cut = (Session(build(TIMELINE), setting, last, "run", "info history", "reverse-next", "origin cells[5]",
                          arguments=["long"]) for setting in ("info history", "set history-budget 4M"))
    assert "1024.0 MiB" in whole.first("info history")
    assert "to its start" in whole.last("info history")
    assert "block (0,0,0), thread (5,0,0)" in whole["origin cells[5]"]
    assert float(re.search(r"which ([\d.]+) MiB", whole.last("info history"))[1]) > 8
    assert float(re.search(r"which ([\d.]+) MiB", cut["info history"])[1]) < 8
    assert cut["reverse-next"] == whole["reverse-next"]
    assert "before the start of history, by this launch of grind" in cut["origin cells[5]"]


# For each program: a kernel, the size of its grid and its blocks, and the words of each part of its memory.
SUBJECTS = [
    (VARIABLES, "advance", 4, 64, {"speeds": 256, "particles": 1280, "tile": 64}),
    (TIMELINE, "mix", 6, 64, {"ledger": 386, "input": 64, "steps": 64}),
    (LANGUAGE, "values", 1, 4, {"out": 8, "scratch": 4}),
    (ORDER, "chain", 600, 32, {"cells": 19232}),
]
RACES_ALLOWED = "set check race off"  # Those of ORDER are on purpose.


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name, kernel, blocks, threads, memory", SUBJECTS, ids=[subject[1] for subject in SUBJECTS])
def test_steps_forward_and_back_restore_every_register_and_byte(name, kernel, blocks, threads, memory, seed):
    chance = random.Random(f"{kernel}{seed}")
    own, motion = chance.randrange(threads), chance.choice(["stepi", "step"]) if seed else "stepi"
    start = [RACES_ALLOWED, f"tbreak {kernel} if @blockIdx({chance.randrange(blocks)}) && @threadIdx({own})", "run"]
    start += [f"print &{array}[0]" for array in memory]
    life = len(Session(build(name), *start, f"{motion} 400").lines) - 1
    first = chance.randrange(life // 2)
    count = chance.randrange(life // 4 + 1, life - first + 1)
    stack = "x/64xw 0x120000010000"  # As much of it as there is.
    dump = [text for thread in range(threads) for text in (f"cuda thread {thread}", "info registers", stack)]
    dump += [f"cuda thread {own}", *(f"x/{words}xw ${i}" for i, words in enumerate(memory.values(), 1))]
    session = Session(build(name), *start, f"{motion} {first}", *dump, f"{motion} {count}", *dump,
                      f"reverse-{motion} {count}", *dump)
    before, moved, after = (session.replies[len(start) + 1 + i * (len(dump) + 1):][:len(dump)] for i in range(3))
    assert after == before and moved != before and "%r" in "".join(before)
    assert [reply.count("\t") for reply in before[-len(memory):]] == list(memory.values())


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name, kernel, blocks, threads, memory", SUBJECTS, ids=[subject[1] for subject in SUBJECTS])
def test_stops_and_looks_change_no_result(name, kernel, blocks, threads, memory, seed):
    chance = random.Random(f"{kernel}{seed}")
    choices = [
        lambda: f"{chance.choice(['next', 'step', 'stepi', 'next warp'])} {chance.randrange(1, 5)}",
        lambda: f"reverse-{chance.choice(['next', 'step', 'stepi'])} {chance.randrange(1, 5)}",
        lambda: f"cuda block {chance.randrange(blocks)} thread {chance.randrange(threads)}",
        lambda: f"cuda thread {chance.randrange(threads)}",
        lambda: f"{chance.choice(['watch', 'awatch', 'origin'])} {chance.choice(list(memory))}[0]",
        lambda: chance.choice(["reverse-continue", "finish", "reverse-finish", "info cuda threads", "lanes threadIdx"]),
    ]
    commands = [chance.choice(choices)() for _ in range(30)]
    options = ["--threads", chance.choice([1, 2, 8])]
    plain = Session(build(name), RACES_ALLOWED, "run").text.splitlines()
    session = Session(build(name), RACES_ALLOWED, f"break {kernel} if @blockIdx({chance.randrange(blocks)})", "run",
                      *commands, "delete", "continue", options=options)
    assert session.stops and [text for text in session.text.splitlines() if text in plain] == plain


def test_atomics_give_the_same_values_on_any_number_of_threads():
    commands = [RACES_ALLOWED, "tbreak tickets if @blockIdx(590)", "run", "print/x *sum", "print *cells@200",
                "reverse-continue", "tbreak tickets if @blockIdx(300)", "continue", "print/x *sum", "print *counter",
                "continue"]
    sessions = [Session(build(ORDER), *commands, options=["--threads", count]) for count in (1, 2, 8)]
    assert sessions[0].values[3] == "300" and all(session.values == sessions[0].values for session in sessions)
    assert all(session.last("continue").startswith("in order") for session in sessions)
    outputs = {Session(build(TIMELINE), "run", options=["--threads", count]).text for count in (1, 2, 8)}
    assert len(outputs) == 1 and "384 tickets" in outputs.pop()
