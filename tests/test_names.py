"""Template parameters, types, captures and qualified names mean in an expression what they mean in the source."""
import functools
import itertools
import re

from support import Session, build, place, warpstep

NAMES = "cpp/names.cu"
OPTIMISED = "-O3 -lineinfo -arch=sm_90"


@functools.cache
def printed():
    """Each part's mark, with the texts and values that the program prints before it, in the order that they run."""
    rows = [line.split("|") for line in warpstep("run", build(NAMES)).stdout.splitlines()]
    stops = []
    for mark, part in itertools.groupby(rows, lambda row: row[0]):
        for _, text, value in part:
            if not stops or stops[-1][0] != mark or text in stops[-1][1]:
                stops.append((mark, {}))
            stops[-1][1][text] = value
    return stops


def wrong_values(program, stops):
    commands = [f"break {place(NAMES, mark)}" for mark in dict(stops)]
    expected = {}
    for number, (_, values) in enumerate(stops):
        commands.append("continue" if number else "run")
        for text, value in values.items():
            expected[len(commands)] = value
            commands.append(f"print (long)({text})")

    replies = Session(program, *commands).replies
    return [(commands[at], value, replies[at]) for at, value in expected.items()
            if not replies[at].endswith(f" = {value}")]


def test_every_name_has_the_programs_value():
    assert len(printed()) == 12
    assert not wrong_values(build(NAMES), printed())


def test_template_parameters_need_only_line_information():
    marks = ["kernel", "inlined", "out of line", "specialised", "lambda"]
    assert not wrong_values(build(NAMES, OPTIMISED), [stop for stop in printed() if stop[0] in marks])


def test_a_condition_holds_for_one_instance_and_a_frame_lists_its_arguments():
    session = Session(build(NAMES), f"break {place(NAMES, 'kernel')} if BN == 8", f"break {place(NAMES, 'inlined')}",
                      "run", "whatis T", "print T", "whatis Mask", "print Leter", "continue", "info frame",
                      "print Rest", "whatis Rest#1", "print BN", "up", "print N")

    assert "scale<8, float" in session["run"]
    assert session["whatis T"] == "type = float"
    assert session["print T"] == "T is the type float, and not a value."
    assert session["whatis Mask"] == "type = unsigned int"
    assert 'Did you mean "Letter"?' in session["print Leter"]
    assert session["info frame"].splitlines()[-5:] == [
        "  T = float", "  N = 8", "  Transposed = true", "  M = (Mode)1", "  Rest = {int, double, char}"]
    assert "Rest is a pack of 3" in session["print Rest"]
    assert session["whatis Rest#1"] == "type = double"

    # A frame has only its own parameters.
    assert session["print BN"].startswith('No symbol "BN"')
    assert session["print N"].startswith('No symbol "N"')


def test_what_is_ambiguous_or_not_described_is_refused():
    deep = "Box<" * 300 + "1" + ">+1" * 300
    refused = ["sizeof(Box<float, 5>)", "sizeof(Box<Params>)", "sizeof(audio::Box<float>)", f"sizeof({deep})", "Box<"]
    session = Session(build(NAMES), f"break {place(NAMES, 'types')}", f"break {place(NAMES, 'members')}", "run",
                      "whatis Params", *(f"print {text}" for text in refused), "continue", "print id")

    assert re.search(r'"Params" is ambiguous', session["whatis Params"])
    assert session.values == ["<ambiguous; name the base class, as in Base::member>"]


def test_locals_have_captures_and_bindings_but_no_temporaries():
    session = Session(build(NAMES), *(f"tbreak {place(NAMES, mark)}" for mark in ["bindings", "nested", "extended"]),
                      "run", "info locals", "continue", "info locals", "up 2", "print outer", "continue", "info locals")
    bindings, nested, extended = (dict(line.split(" = ", 1) for line in reply.splitlines())
                                  for reply in session.each("info locals"))

    assert (bindings["width"], bindings["second"]) == ("3", "2")
    assert not [name for name in bindings if name.startswith("__")]
    assert nested == {"n": "2", "total": "4", "twice": "5", "i": "4", "this": nested["this"]}
    assert session["print outer"] == f"$1 = {{this = {nested['this']}, n = 2, total = 4, twice = 5}}"
    assert extended == {"*this": "{depth = 3}", "base": "40", "cells": extended["cells"]}


def test_a_captured_this_that_points_to_the_host_is_named():
    session = Session(build(NAMES), f"break {place(NAMES, 'host this')}", "run", "print depth", "print this->depth",
                      arguments=["by pointer"])
    assert session.values == ["<not on the device: the captured this points to host memory>"] * 2

    report = warpstep("check", build(NAMES), "by pointer").stderr
    assert "read of this->depth, which is host memory; the lambda captured the pointer this" in report
