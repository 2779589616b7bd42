"""The prompt's commands at a stop in a Triton kernel. test_python_tiles.py checks the tiles of larger kernels."""

import re
import subprocess

import numpy
import pytest

from python_support import PYTHON, debug_script, needs, on_both_devices, run_script
from support import line, place, source

ROWS, LOOPS = "python/triton_rows.py", "python/triton_loops.py"
needs_triton = needs("triton")

# What the kernel of triton_loops.py computes.
NUMBERS = (numpy.arange(4 * 3 * 16 * 32) % 251).reshape(4, 3, 16, 32)
TOTALS = (2 * NUMBERS * numpy.arange(1, 4)[:, None, None]).cumsum(1)


def programs(session):
    """(breakpoint, program) for each breakpoint that was reported."""
    return [(int(number), int(x)) for number, x in re.findall(r"reakpoint (\d+), program \((\d+),0,0\)", session.text)]


def value(reply):
    return re.fullmatch(r"\$\d+ = (.*)", reply).group(1)


@needs_triton
@on_both_devices
def test_a_stop_shows_the_arguments_and_tiles_of_one_program(device):
    session = debug_script(ROWS, f"break {place(ROWS, 'shares')} if row == 3 and MASKED", "run", "print row",
                           "print top", "print values", "print values.shape", "print x[305]", "whatis values",
                           "info locals", "info args", "view values", "next", "print shares[99]", "continue",
                           device=device)

    assert programs(session) == [(1, 3)]
    assert re.search(r"softmax \(out=0x.*, x=0x.*, width=100, BLOCK=256, MASKED=True\) at", session["run"])
    elements = ", ".join(map(str, range(100)))
    assert session.values[:5] == ["3", "99", f"float32[256] = {{{elements}, -inf <repeats 156 times>}}", "(256,)", "5"]
    assert session["whatis"] == "type = float32[256]"
    assert "\ncolumns = int32[256] = {0, 1, 2, 3, 4, 5, 6, 7...}\n" in session["info locals"]
    assert session["info args"].endswith("\nwidth = 100\nBLOCK = 256\nMASKED = True")
    assert "1 x 256 float, from 0 to 99; 156 infinite" in session["view"]

    assert float(session.values[5]) == pytest.approx(1 / numpy.exp(-numpy.arange(100)).sum())
    assert "close True" in session["continue"]
    if device == "gpu":
        assert session.blocks == (7, 1)


@needs_triton
@on_both_devices
def test_breakpoints_are_hit_once_for_each_program(device):
    session = debug_script(LOOPS, "break panels", "ignore 1 3",
                           f'dprintf {place(LOOPS, "store")},"total %d %d %.0f\\n", shift + 7, k, total[0, 1]',
                           "break doubled if tl.program_id(0) == tl.num_programs(0) - 3 and tile[0, 1] > 100",
                           f"break {place(LOOPS, 'not-compiled')}", "run", "print tile[0, 1]", "continue",
                           "info breakpoints", "continue", device=device)

    assert programs(session) == [(3, 1), (1, 3)]
    assert session.values == [str(NUMBERS[1, 2, 0, 1] * 3)]
    assert re.findall(r"^total (.*)$", session.text, re.M) == [
        f"{program} {k} {TOTALS[program, k, 0, 1]}" for program in range(4) for k in range(3)]
    assert "already hit 4 times" in session["info breakpoints"] and "locations" not in session.text
    assert "correct True" in session.text
    assert f"Breakpoint 4 ({place(LOOPS, 'not-compiled')}) never bound" in session.text


@needs_triton
@on_both_devices
def test_steps_move_the_whole_program_by_one_line(device):
    route = [("next", "add"), ("step", "scaled"), ("next", "mode"), ("step", "call-doubled"), ("step", "twice"),
             ("backtrace 3", None), ("up", "call-doubled"), ("print weight", None), ("finish", "store"),
             ("print total[15, 31]", None), ("reverse-step", "weighted"), ("reverse-finish", "add"),
             ("print total[15, 31]", None), ("reverse-next", "load"), ("reverse-next", "for"), ("next", "load"),
             (f"advance {line(LOOPS, 'store')}", "store"), ("until", "after"), ("print total[15, 31]", None),
             ("next", "eighths"), ("next", "last"), ("next", None), ("reverse-next", "last"),
             ("cuda program 3", "first"), (f"until {line(LOOPS, 'continued')}", "offsets"), ("print shift", None),
             ("cuda program 0", "last"), ("print total[15, 31]", None)]
    session = debug_script(LOOPS, f"tbreak {place(LOOPS, 'load')} if shift == -5 and k == 1", "run",
                           *(command for command, _ in route), device=device)

    assert session.lines == [line(LOOPS, "load")] + [line(LOOPS, mark) for _, mark in route if mark]
    assert re.findall(r"^#\d +(\w+) ", session["backtrace"], re.M) == ["doubled", "weighted", "panels"]
    assert "weighted (tile=..., weight=2, MODE='double')" in session["backtrace"]
    assert "The instance finished: program (2,0,0)." in session.text

    corner = TOTALS[:, :, 15, 31]
    assert session.values == [str(number) for number in (2, corner[2, 1], corner[2, 0], corner[2, 2], -4, corner[0, 2])]


@pytest.fixture(scope="module")
def at_the_end(tmp_path_factory):
    """One run, which is asked everything in EXPRESSIONS and REFUSALS."""
    folder = tmp_path_factory.mktemp("tiles")
    dumps = [f"dump npy {folder / name}.npy {name}" for name in ("total", "is_odd", "pointers", "eighths")]
    session = debug_script(LOOPS, f"break {place(LOOPS, 'last')} if shift == -5", "run", "set $half = shift // 2",
                           "set var out[shift // -2] = 7 // 2", *(f"print {text}" for text in EXPRESSIONS), *REFUSALS,
                           *dumps, "view total", "print/d x")
    return session, folder


# `shift` is -5. Between constants, the answers are Python's own.
EXPRESSIONS = {
    **{text: str(eval(text)) for text in ("-5 // 2", "-5 % 3", "7 / 2", "1 < 16 < 8", "not 1 == 2", "6 & 3 == 2",
                                          "1 + 2 << 1", "~5", "False or not True", "65536 * 65536")},
    "shift // 2": "-2", "shift % 3": "-2", "shift / 2": "-2.5", "$half": "-2", "out[2]": "3",
    'MODE == "double"': "True", "MODE": "'double'", "bias is None": "True", "x is not None": "True",
    "offsets[2, 5]": "69", "offsets[2][5]": "69", "offsets[-1, shift + 6]": "481", "pair[1][1, 2]": "34",
    "pair[0]": "-5", "total.shape": "(16, 32)", "total.shape[1]": "32", "eighths.dtype == tl.float8e5": "True",
    "is_odd[0, 1]": "True", "~is_odd[0, 1]": "False", "x - x@entry": str(2 * 3 * 16 * 32),
    "tl.load(pointers[1, 1] + 1)": str(NUMBERS[2, 0, 1, 2]), 'total[0, 0] > -float("inf")': "True",
    "KIND == tl.float32": "True", "total.dtype is KIND": "True", "(half) - 1": "3",
    "offsets[1]": f"int32[32] = {{{', '.join(map(str, range(32, 64)))}}}",
}

REFUSALS = {
    "set var shift = 1": "Cannot change shift: a Triton variable is shown from a copy",
    "set var count = 1": "Cannot change count:",
    "print total[0, 0] = 1": "Cannot change total[0, 0]:",
    "watch shift": "Cannot watch shift",
    "condition 1 total > 0": "Use one element, as in total[0, 0].",
    "condition 1 is_odd": "Use one element, as in is_odd[0, 0].",
    "print offsets[16]": "Index 16 is outside a dimension of 16.",
    "print offsets[shift, 0]": "outside the range from 0 to 15",
    "print offsets[:, 1]": "A slice is not supported.",
    "print shift ** 2": "** is not supported",
    "print tl.sum(total)": "tl.sum is not supported",
    "print pair": "such as pair[0], pair[1].",
    "print panel": f"It has one at the start of line {line(LOOPS, 'add')}.",
    "print shfit": 'Did you mean "shift"?',
}


@needs_triton
def test_expressions_mean_what_they_do_in_the_kernel(at_the_end):
    session, _ = at_the_end
    assert {text: value(session[f"print {text}"]) for text in EXPRESSIONS} == EXPRESSIONS


@needs_triton
def test_what_cannot_be_done_is_refused_by_name(at_the_end):
    session, _ = at_the_end
    assert {command: session[command] for command, part in REFUSALS.items() if part not in session[command]} == {}


@needs_triton
def test_tiles_of_each_type_are_saved_and_drawn(at_the_end):
    session, folder = at_the_end
    offsets = numpy.arange(16 * 32).reshape(16, 32)

    assert numpy.array_equal(numpy.load(folder / "total.npy"), TOTALS[2, 2])
    assert numpy.array_equal(numpy.load(folder / "is_odd.npy"), offsets % 2 == 1)
    assert numpy.array_equal(numpy.load(folder / "eighths.npy"), offsets % 8)
    assert numpy.array_equal(numpy.load(folder / "pointers.npy"), int(value(session["print/d x"])) + 2 * offsets)
    assert f"16 x 32 float, from {TOTALS[2, 2].min()} to {TOTALS[2, 2].max()}" in session["view total"]


@needs_triton
def test_a_finding_names_the_argument_and_its_stop_has_the_statements_values():
    session = debug_script(LOOPS, "run", "print k", "print offsets[15, 31]", "reverse-next", arguments=["bug"])
    assert re.search(rf"{place(LOOPS, 'store')}: error: write to out\[6144(:\d+)?\]", session["run"])
    assert "Stopped in program (3,0,0), panels" in session["run"]
    assert session.values == ["3", "511"] and session.lines[-1] == line(LOOPS, "store")

    checked = run_script("check", ROWS, "bug", options=["--tool", "memcheck"])
    assert f"{place(ROWS, 'store')}: error: write to out[800]" in checked.stderr + checked.stdout


# A kernel whose marks and description were written by hand

DESCRIBED = source("python/described.ptx")


def debug_described(*commands, path=DESCRIBED):
    return debug_script("python/described.py", *commands, arguments=[path])


def test_an_element_that_no_thread_holds_is_unavailable():
    session = debug_described("break described.py:4", "run", "print half[0, 63]", "print half[1, 0]", "print half[1]",
                              "view half", "print pair[1]", "info args")

    assert value(session["print half[0, 63]"]) == "63"
    assert session["print half[1, 0]"] == "Element 64 of half is unavailable: no thread holds it now."
    assert value(session["print half[1]"]) == f"int32[64] = {{{', '.join(['<unavailable>'] * 64)}}}"
    assert "Element 64 of half is unavailable" in session["view half"]
    assert value(session["print pair[1]"]) == "<no reason>"
    assert session["info args"].endswith("\nNAME = 'a\\x1b[0m'\nLIMIT = -inf")


def test_between_marks_no_value_of_the_next_turn_is_shown():
    steps = ["stepi", "print pair[0]", "print counts[0]", "print counts[63]"] * 12
    session = debug_described("break described.py:4 if pair[0] == 5", "run", "delete", *steps)

    # The turn's number is the same in all three wherever it can be had, though the two warps are not in step.
    shown = [[value(reply) for reply in replies if re.fullmatch(r"\$\d+ = \d+", reply)]
             for replies in zip(*map(session.each, steps[1:4]))]
    assert all(len(set(numbers)) <= 1 for numbers in shown)
    assert ["5"] * 3 in shown and ["6"] * 3 in shown and [] in shown
    assert "<unavailable between statements, until `next`>" in session.values


def test_a_watchpoint_stops_within_a_statement():
    session = debug_described("tbreak count", "run", "watch out[40] if $new == 3", "continue", "print counts[40]",
                              "print counts", "next", "print counts")

    assert "Old value = 2\nNew value = 3\nStopped in program (0,0,0), count" in session["continue"]
    assert session.values[0] == "2" and "3" not in re.findall(r"[{ ](\d+)[,} ]", session.values[1].split("=")[1])
    assert session.values[2] == "int32[64] = {3 <repeats 64 times>}"


def test_a_plain_kernel_has_its_arguments_and_says_how_to_see_more(tmp_path):
    plain = tmp_path / "plain.ptx"
    plain.write_text(re.sub(r', "values": .*', "}", DESCRIBED.read_text()).replace("false", "true"))
    session = debug_described("break count", "run", "print counts", "info locals", "print out", "whatis out@entry",
                              path=plain)

    assert re.search(r"count \(out@entry=0x\w+, NAME=", session["run"])
    for command in "print counts", "info locals":
        assert "set a breakpoint in the kernel before the launch" in session[command]
    assert "out@entry is its value at launch" in session["print out"]
    assert session["whatis"] == "type = pointer<int32>" and "nvcc" not in session.text


@needs_triton
def test_tritons_own_variables_are_never_shown(tmp_path):
    script, ptx = "python/triton_own_variables.py", tmp_path / "own.ptx"
    subprocess.run([PYTHON, source(script), ptx], check=True)
    assert "DW_TAG_variable" in ptx.read_text()

    session = debug_described(f"tbreak {place(script, 'store')}", "run", "info locals", "print offsets", path=ptx)
    assert "count (param_0=" in session["run"] and "offsets =" not in session["info locals"]
    assert "Triton's own variables are wrong for tiles" in session["print offsets"]


@pytest.mark.parametrize("old, new, problem", [
    ('"values": [', '"values": [[', "it is not valid JSON"),
    ("[2, 64]", "[2048, 2048]", "a tile must have from 1 to 1048576 elements"),
    ('"parameter": 0', '"parameter": 1', "the kernel has no parameter 1"),
    ('"i32", "shape": [64]', '"i64", "shape": [64]', "a register has the wrong size"),
    ('"1": 3}', '"1": 4}', "a variable names no value"),
    ('"caller": null}]', '"caller": 1}]', "a statement's caller must come before it"),
])
def test_a_bad_description_is_refused_and_the_kernel_still_runs(tmp_path, old, new, problem):
    damaged = tmp_path / "damaged.ptx"
    damaged.write_text(DESCRIBED.read_text().replace(old, new))
    session = debug_described("tbreak count", "run", "print out", "continue", path=damaged)

    assert f"The description of this Triton kernel cannot be used: {problem}" in session["print out"]
    assert "exited normally" in session["continue"]
