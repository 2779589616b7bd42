"""Library types in host frames, against what the program itself prints."""

import re

from support import Session, build, needs_gdb, place, source

PROGRAM = "cpp/host_values.cu"
ELEMENTS = "0.5, 1.5, 2.5, 3.5, 4.5, 5.5"
MATRIX = "mdspan of 2 x 3 = {{0.5, 1.5, 2.5}, {3.5, 4.5, 5.5}}"
SPAN = "span of 4 = {7, 14, 21, 28}"

pytestmark = needs_gdb


def at(mark, *commands):
    return Session(build(PROGRAM), f"tbreak {place(PROGRAM, mark)}", "run", *commands)


def value(reply):
    return re.fullmatch(r"\$\d+ = (.*)", reply, re.S)[1]


def test_accessors_give_what_the_program_computes_while_a_kernel_is_stopped():
    expressions = re.findall(r"^    SHOW\((.*)\);$", source(PROGRAM).read_text(), re.M)
    session = at("kernel", "up", *(f"print {text}" for text in expressions))
    expected = dict(re.findall(r"^(.*) => (.*)$", session["run"], re.M))
    shown = {text: value(session[f"print {text}"]).replace("true", "1") for text in expressions}
    assert shown == expected and len(expected) > 10


def test_variables_are_shown_by_their_presenters_and_the_rest_by_gdb():
    session = at("ready", "info locals", "backtrace full", "print *to_span", "output *on_device_halves@3",
                 "print/r span", "print/x span", "display matrix", "set print elements 2", "print on_device")
    shown = dict(re.findall(r"^(\w+) = (.*)$", session["info locals"], re.M))
    expected = {"on_host": f"vector of 6 = {{{ELEMENTS}}}", "on_device": f"vector of 6 = {{{ELEMENTS}}}",
                "matrix": MATRIX, "mirror": MATRIX, "span": SPAN, "alias": SPAN, "half": "1.5",
                "halves": "{0.25, 0.5, 0.75}", "weights": "std::vector of length 2 = {1, 2.5}",
                "local": "{weight = 6, pair = {x = 1, y = 2}}", "hidden": "{bias = 3}"}
    assert {name: shown[name] for name in expected} == expected

    # gdb shows a std::string in the same way inside a struct that warpstep shows, whether or not it has Python.
    assert f"scale = 0.5, sizes = {SPAN}, steps = " in shown["layer"] and shown["layer"].endswith(' "first"}')
    assert shown["layer"].startswith('{name = "dense"') == ('name = "plain"' in shown["plain"])

    assert f"matrix = {MATRIX}" in session["backtrace full"] and session["display"] == f"1: matrix = {MATRIX}"
    assert (value(session["print *to_span"]), session["output"]) == (SPAN, "{0.25, 0.5, 0.75}")
    assert value(session["print/r"]).startswith("{__data") and session["print/x"].endswith("{0x7, 0xe, 0x15, 0x1c}")
    assert value(session["print on_device"]) == "vector of 6 = {0.5, 1.5...}"


def test_assignments_reach_the_program_and_happen_once():
    session = at("ready", "print half", "set var matrix(total++ - 70, 0) = 10", "print on_device[5] += 1",
                 "set var span[1] = 15", "set var half += halves[0]", "print weights[0] = 3", "print total", "print $1",
                 "print on_device_halves[1] = half * 2", "print *on_device_halves@3", "continue")
    assert session.values == ["1.5", "6.5", "3", "71", "1.5", "3.5", "{0.25, 3.5, 0.75}"]
    assert "result 20 13 15 1.75 3" in session["continue"]


def test_conditions_arguments_results_and_watchpoints():
    condition = "(float)half > 1 && span[i] == 7 * get<0>(tuple) && !(no_span && no_span->size())"
    session = Session(build(PROGRAM), f"break {place(PROGRAM, 'loop')} if {condition}", "break make_triple", "run",
                      "print i", "continue", "info args", "finish", "print $[2]", "watch mirror(0, 1)", "continue")
    assert "could not be tested" not in session.text and session.values == ["2", "9"]
    assert f"sizes = {SPAN}" in session["info args"] and session["info args"].endswith("\ngain = 1.5")
    assert session["finish"].endswith("Value returned is $2 = {7, 8, 9}")
    assert "Old value = 1.5\nNew value = 3" in session.last("continue")


def test_a_class_is_not_taken_for_another_of_its_name():
    session = at("namesake", "print inner", "print outer", "print outer.pair")
    inner, outer, pair = session.values
    assert (inner, pair) == ("{pair = {x = 3, y = 4}, weight = 5}", "{x = 1, y = 2}") and "{weight = 6, " in outer


def test_mistakes_are_named():
    expected = {"matrix(1)": "needs an index for each dimension", "matrix(missing, 1)": 'No symbol "missing"',
                "no_span->size()": "Cannot access memory", "on_device[1000]": "Cannot access memory",
                "total && (half = 1)": "Give two commands"}
    session = at("ready", *(f"print {text}" for text in expected), "print total > 99 && on_device[1000]")
    assert all(reason in session[f"print {text}"] for text, reason in expected.items())
    assert session.values == ["false"]
