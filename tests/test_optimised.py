"""Builds with -O3 -lineinfo: arguments, static variables, and what a line loads and stores."""

import functools
import re
import shutil
import subprocess

import pytest
from support import Session, build, line, place, source, warpstep

PROGRAM = "cpp/optimised.cu"
WITH_HOST_TYPES = "-g -O3 -lineinfo -arch=sm_90"
BARE_CUBIN = "-O3 -lineinfo -gencode arch=compute_90,code=sm_90"
both_builds = pytest.mark.parametrize("flags", [WITH_HOST_TYPES, BARE_CUBIN])


@functools.cache
def output():
    return warpstep("run", build(PROGRAM, WITH_HOST_TYPES)).stdout


def said(expression):
    """What the program prints as the expression's value."""
    return re.search(rf"^{re.escape(expression)}: (.*)$", output(), re.M)[1]


def stop_at(mark, thread):
    return f"tbreak {place(PROGRAM, mark)} if threadIdx.x == {thread}"


def value(session, expression):
    return session.last(f"print {expression}").split(" = ", 1)[1]


def accesses(reply):
    return re.findall(r"^  (\S.*)$", reply, re.M)


@both_builds
def test_arguments_and_static_variables(flags):
    known = ["skipped", "shift.y", "source@entry[29]", "tile[1][5]", "halves[13]", "generation"]
    session = Session(build(PROGRAM, flags), f"tbreak {place(PROGRAM, 'before')} if skipped == {said('skipped')}",
                      stop_at("store", 13), "run", "print source[29]", "continue", *(f"print {each}" for each in known),
                      "print source", "print param_0", "whatis tile", "print weights", "print ::level", "print level",
                      "print ends", "print problem@entry", "info locals", "view tile", "origin tile[1][5]")

    assert f"(skipped={said('skipped')}, source=0x" in session["run"]
    assert value(session, "source[29]") == said("source@entry[29]")
    assert ", source@entry=0x" in session["continue"]
    assert {each: value(session, each) for each in known} == {each: said(each) for each in known}
    assert f"Line {line(PROGRAM, 'before') + 1} may change \"source\"" in session["print source"]
    assert value(session, "param_0") == said("skipped")

    assert session["whatis tile"] in ("type = float [4][9]", "type = T [4][9]")
    assert value(session, "weights") == "{{0.5, 1.5}, {2.5, 3.5}}"
    assert value(session, "::level") == "0.25"
    assert f"\"level\" is declared on line {line(PROGRAM, 'gather')}" in session["print level"]
    assert "Here you can print skipped, source@entry, shift, problem" in session["print level"]
    assert "has split \"ends\"" in session["print ends"]
    assert re.search(r"^tile = \{\{", session["info locals"], re.M)
    assert re.search(r"4\D+9", session["view tile"])
    assert "thread (13,0,0)" in session["origin tile[1][5]"]
    assert f"New value = {said('tile[1][5]')}" in session["origin tile[1][5]"]

    if flags == WITH_HOST_TYPES:
        assert value(session, "problem@entry").startswith(f"{{rows = {said('problem.rows')}, alpha = 1.5, in = 0x")
    else:
        assert value(session, "problem@entry").startswith("<unknown type: build with -g to see its members> {0x7,")


def test_a_stop_lists_the_accesses_of_its_line_and_changes_nothing():
    marks = [("fill", 13), ("inlined", 13), ("store", 13), ("count", 5)]
    session = Session(build(PROGRAM, WITH_HOST_TYPES), *(stop_at(*mark) for mark in marks), "run", "print tile[1][5]",
                      "continue", "continue", "continue", "print lab::visits", "continue")
    inlined, store, count, end = session.each("continue")

    assert accesses(session["run"]) == [f"reads source@entry[29] = {said('source@entry[29]')}",
                                        f"writes tile[1][5] = 0 -> {said('tile[1][5]')}"]
    assert value(session, "tile[1][5]") == "0"
    assert f"reads source@entry[113] = {said('problem.in[113]')}" in accesses(inlined)
    assert accesses(store)[-1] == f"writes problem.out[13] = -1 -> {said('problem.out[13]')}"
    assert accesses(count)[-1] == f"updates lab::visits = -40 -> {said('lab::visits')}"
    assert value(session, "lab::visits") == "-40"
    assert end.startswith(output())


@both_builds
def test_accesses_follow_the_thread(flags):
    session = Session(build(PROGRAM, flags), f"break {place(PROGRAM, 'loop')} if threadIdx.x == 3", "run", "continue",
                      "delete", stop_at("guarded", 3), stop_at("vector", 3), stop_at("barrier", 3),
                      stop_at("prints", 0), "continue", "cuda thread 2", "info accesses", "continue", "continue",
                      "set print accesses off", "continue", "info accesses", "continue")
    second_lap, guarded, vector, barrier, prints, end = session.each("continue")

    assert re.search(r"sum_rows \(in=0x\w+, out=0x\w+, count=3, scale=1.5, negates=false\)", session["run"])
    assert accesses(session["run"]) == [f"reads in[9] = {said('in[9]')}"]
    assert accesses(second_lap) == [f"reads in[10] = {said('in[10]')}"]
    assert re.fullmatch(rf"writes out\[3\] = \S+ -> {said('out[3]')}", *accesses(guarded))
    assert "loads and stores nothing" in session.first("info accesses")
    assert accesses(vector) == [f"reads in[12]@4 = {said('in[12]@4')}"]
    assert accesses(barrier)[0].startswith("writes out[35] = -1 -> ")
    assert accesses(barrier)[1:] == ["(What follows depends on other warps.)"]
    assert accesses(prints) == []
    assert "reads in[7] = 7.5" in session.last("info accesses")
    assert session.text.count("said once 7.5") == end.count("said once 7.5") == 1


def test_an_argument_that_may_have_changed_is_marked():
    session = Session(build(PROGRAM, WITH_HOST_TYPES), stop_at("unchanged", 1), stop_at("changed", 1), "run",
                      "continue", "info args")
    assert "(by_reference=1, read=2, copied=3, by_address=4, in_loop=5, member=..., out=" in session["run"]
    assert [row.split(" = ")[0] for row in session["info args"].splitlines()] == [
        "by_reference@entry", "read", "copied", "by_address@entry", "in_loop@entry", "member@entry", "out"]


def test_captures_and_members_in_inlined_code():
    session = Session(build(PROGRAM, WITH_HOST_TYPES), f"tbreak {place(PROGRAM, 'lambda')} if threadIdx.x == first - 2",
                      stop_at("functor", 1), "run",
                      "print gain", "print first", "print count", "up", "print count", "continue", "print amount")
    assert session.values == [said("gain"), said("first"), "8", said("amount")]
    assert accesses(session["run"])[0] == "reads in[5] = 5.5"
    assert "The kernel has an argument of that name" in session.first("print count")
    assert accesses(session["continue"])[0].startswith("reads values[1] = ")


def test_a_debug_build_has_the_same_accesses_when_asked():
    session = Session(build(PROGRAM), stop_at("fill", 13), "run", "info accesses", "print source - source@entry")
    assert accesses(session["run"]) == []
    assert accesses(session["info accesses"])[0] == f"reads source[13] = {said('source@entry[29]')}"
    assert accesses(session["info accesses"])[-1] == f"writes tile[1][5] = 0 -> {said('tile[1][5]')}"
    assert session.values == [said("skipped")]


def test_an_edited_source_gives_no_names_or_types(tmp_path):
    copy = tmp_path / "optimised.cu"
    shutil.copy(source(PROGRAM), copy)
    subprocess.run(["nvcc", "-w", "--extended-lambda", *BARE_CUBIN.split(), copy, "-o", "program"], cwd=tmp_path,
                   check=True)
    text = copy.read_text().replace("(int skipped, const T", "(const T")
    copy.write_text(text.replace("tile[ROWS][COLUMNS + PAD]", "tile[3][5]"))

    session = Session(tmp_path / "program", stop_at("store", 13), "run", "print tile", "print tile[1]",
                      "print (*(float *)&tile@36)[14]")
    assert f"(param_0={said('skipped')}, param_1=0x" in session["run"]
    assert "<unknown type: cast it, as in *(float *)&tile@36>" in session["print tile"]
    assert "cannot be told apart" in session["print tile[1]"]
    assert session.values[-1] == said("tile[1][5]")
