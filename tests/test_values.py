"""What the debugger shows at a stop. The figures for variables.cu are those that cuda-gdb shows on an H200."""

import pytest

from support import Session, build, line, needs_gdb, place, source

VARIABLES, FIRST, LANGUAGE = "scenarios/variables.cu", "scenarios/first_stop.cu", "scenarios/language.cu"
THREAD = "blockIdx.x == 2 && threadIdx.x == 5"
PARTICLE = "{position = {x = 1, y = 2, z = 33.25}, id = 1133, phase = Phase::Liquid}"


def values_at(name, mark, condition, *expressions):
    session = Session(build(name), f"break {place(name, mark)} if {condition}", "run",
                      *(f"print {expression}" for expression in expressions))
    assert session.lines == [line(name, mark)] and session.status == 0, session.text
    return session.values


@needs_gdb
def test_the_first_session():
    session = Session(build(VARIABLES), f"break variables.cu:21 if {THREAD}", "run", "print p", "bt", "next")
    assert session["run"].splitlines() == [
        "Breakpoint 1, block (2,0,0), thread (5,0,0), fall (speed=133, p=..., dt=0.5) at variables.cu:21",
        "21\t    speed = before + gravity * dt + p.height();     // @fall_update",
    ]
    assert session["print p"] == f"$1 = {PARTICLE}"
    assert session["bt"].splitlines()[1].startswith("#1  advance<64> (speeds=0x")
    assert session["bt"].endswith("dt=0.5) at variables.cu:31\n#2  [host] main () at variables.cu:52")
    assert (session["next"], session.status) == ("22\t}", 0)


@pytest.mark.parametrize("mark, expected", [
    ("member", {"this->id": "1133", "position.z": "33.25", "*this": PARTICLE}),
    ("fall_entry", {"speed": "133", "dt": "0.5", "before": "<not assigned yet>"}),
    ("fall_update", {"before": "133", "gravity": "-9.5", "p.phase == Phase::Liquid": "true"}),
    ("call", {"i": "133", "neighbours": "{132, 134}", "p": PARTICLE, "particles[i + 1].id": "1134"}),
    ("publish", {"speed": "161.5", "speeds[i]@3": "{133, 134, 135}"}),
    ("barrier", {"tile[5]": "161.5", "blockIdx": "{x = 2, y = 0, z = 0}", "gridDim.x * blockDim.x": "256"}),
    ("branch", {"tile[63]": "234", "p.id % 2": "1"}),
    ("odd", {"tile[(threadIdx.x + 1) % 64]": "162.75"}),
    ("result", {"speed": "324.25", "tile[0]": "155.25"}),
])
def test_variables_on_each_line(mark, expected):
    assert values_at(VARIABLES, mark, THREAD, *expected) == list(expected.values())


def test_the_other_branch():
    assert values_at(VARIABLES, "even", "i == 132", "speed", "neighbours[1]") == ["160.25", "133"]


@pytest.mark.parametrize("mark, expected", [
    ("index", {"shift": "7", "*in@5": "{3, 1, 4, 1, 5}", "i": "<not assigned yet>"}),
    ("scale", {"i": "2", "in[i]": "4"}),
    ("store", {"scaled": "40", "scaled + shift": "47"}),
])
def test_first_stop(mark, expected):
    assert values_at(FIRST, mark, "@threadIdx(2,0,0)", *expected) == list(expected.values())


def test_expressions_agree_with_the_compiler_on_a_gpu():
    recorded = source(LANGUAGE).with_suffix(".expected").read_text().splitlines()
    expected = dict(text.split(" => ") for text in recorded if " => " in text)
    assert len(expected) == 20
    assert values_at(LANGUAGE, "all", "t == 2", *expected) == list(expected.values())


def test_how_values_look():
    expected = {
        "flags": "{small = -3, wide = 1500, on = true}",
        "board": "{<Shape> = {sides = 4}, <Tagged> = {weight = 0.1}, cells = {{0, 2, 4}, {6, 8, 10}}, "
                 "{bits = 1065353216, real = 1}}",
        "factors": "{0.1, 2.5, -1e+20}",
        "letter": "99 'c'",
        "*text@3": '"a\\tb"',
        "mode": "units::Fast",
        "(units::Mode)-1": "units::Slow",
        "small": "0.333",
        "given": "{first = 1.5, second = -8}",
        "scratch[0]@4": "{40, 41, 42, 43}",
        "1.0f / 3": "0.33333334",
        "1.0 / 3": "0.3333333333333333",
        "/x flags.wide": "0x5dc",
        "/t low": "11",
        "$2.cells[1][2]": "10",
        "isnan(0.0 / 0) && !isinf(most)": "true",
    }
    assert values_at(LANGUAGE, "all", "t == 2", *expected) == list(expected.values())


def test_types():
    session = Session(build(LANGUAGE), f"break {place(LANGUAGE, 'all')}", "run", "whatis &board.cells[0]",
                      "ptype Flags", "whatis text", "whatis t + low")
    assert session["whatis &board.cells[0]"] == "type = short (*)[3]"
    assert session["ptype Flags"] == (
        "type = struct Flags {\n    int small : 3;\n    unsigned int wide : 11;\n    bool on : 1;\n}")
    assert session["whatis text"] == "type = const char *"
    assert session["whatis t + low"] == "type = unsigned int"


def test_a_lambda_sees_what_it_captured():
    assert values_at(LANGUAGE, "lambda", "t == 3", "t", "extra") == ["3", "24"]


def test_a_variable_that_moves_between_registers_is_never_stale():
    # `values` leaves out[t] = 3t + 32.
    assert values_at(LANGUAGE, "untouched", "threadIdx.x == 2", "x") == ["38"]
    session = Session(build(LANGUAGE), f"break {place(LANGUAGE, 'lap')} if threadIdx.x == 0",
                      f"break {place(LANGUAGE, 'joined')}", "run", *["print x", "print laps", "continue"] * 3,
                      "print x", "cuda thread 1", "print x", "print laps")
    assert session.values == ["32", "0", "62", "1", "92", "2", "122", "101", "1"]


@needs_gdb
def test_frames_inlined_and_recursive():
    session = Session(build(LANGUAGE), "tbreak twice if v == 3", f"break {place(LANGUAGE, 'base')}", "run", "bt", "up",
                      "print t", "continue", "bt", "frame 2", "info args", "down", "print n")
    assert session.first("bt").splitlines()[0] == f"#0  twice (v=3) at {place(LANGUAGE, 'inlined')}"
    assert session.first("bt").splitlines()[1].endswith(place(LANGUAGE, "calls"))
    assert [text.split(" at ")[0] for text in session.last("bt").splitlines()[:4]] == [
        f"#{i}  factorial (n={i + 1})" for i in range(4)]
    assert (session["info args"], session.values) == ("n = 3", ["3", "2"])


@pytest.mark.parametrize("expression, complaint", [
    ("lettr", 'No symbol "lettr" in values. Did you mean "letter"?'),
    ("board.wieght", 'There is no member named wieght in Board. Did you mean "weight"?'),
    ("*(int *)8", "Cannot access memory at address 0x8."),
    ("t / (low - 3)", "Division by zero."),
    ("(t = 1) + 1", "An assignment cannot be part of an expression. To compare, write ==."),
    ("twice(1)", 'No device function named "twice" can be called here.'),
    ("factorial(1, 2)", "No factorial in the kernel's module takes such arguments."),
    ("flags + 1", "A value of type Flags is not a number or a pointer, and the kernel's module has no operator+"),
    ("&low", "The value is not in memory"),
    ("t +", "The expression ends too soon."),
    ("(" * 500 + "1" + ")" * 500, "The expression is nested more than 100 deep."),
], ids=lambda text: text[:20])
def test_bad_expressions(expression, complaint):
    session = Session(build(LANGUAGE), f"break {place(LANGUAGE, 'all')}", "run", f"print {expression}", "print t")
    assert session.first("print").startswith(complaint)
    assert (session.values, session.status) == (["0"], 1)


@pytest.mark.parametrize("flags", ["-arch=sm_90", "-gencode arch=compute_90,code=sm_90"])
def test_each_member_of_a_pack_has_its_own_name_and_value(flags):
    name = "scenarios/arguments.cu"
    session = Session(build(name, f"-g -G {flags}"), f"break {place(name, 'pack')} if rest#1 == 9", "run", "info args",
                      "set var rest#1 = 4", "continue")
    assert session["info args"].splitlines() == ["first = 7", "rest#0 = 8", "rest#1 = 9", "rest#2 = 2.5"]
    assert session["continue"].startswith("7 8 4 2.5\n")


BASES = "scenarios/bases.cu"


def test_a_virtual_base_is_found_through_the_table():
    assert values_at(BASES, "all", "right->shared == 77", "left->shared", "right->shared", "diamond.shared",
                     "alone.shared", "(Top *)right == top", "(Top *)&diamond == top", "((Right *)&diamond)->own",
                     "twice.shared + twice.other", "(Padded *)&tail == padded") == [
        "77", "77", "77", "5", "true", "true", "3", "10", "true"]
    assert values_at(BASES, "member", "1", "shared") == ["77"]


@pytest.mark.parametrize("expression", ["two->shared + 0", "hidden->shared", "(Top *)two"])
def test_a_virtual_base_that_cannot_be_found_says_so(expression):
    session = Session(build(BASES), f"break {place(BASES, 'all')}", "run", f"print {expression}")
    assert "a virtual base, whose place is not known" in session["print"]


def test_integers_of_128_bits():
    most = 2**128 - 1
    assert values_at(BASES, "all", "1", "negative", "most", "/x most") == [str(-5 << 100), str(most), hex(most)]


NAMES = "scenarios/names.cu"


def test_a_name_that_fits_two_things_is_not_guessed():
    assert values_at(NAMES, "all", "1", "level", "low::level", "high::level", "First", "high::First + 0") == [
        "<ambiguous; say low::level or high::level>", "1", "2", "<ambiguous; say low::First or high::First>", "11"]
    assert values_at(NAMES, "inside", "1", "level") == ["2"]


def test_enumerations_in_bit_fields():
    assert values_at(NAMES, "all", "fields.colour == Blue", "fields") == ["{colour = Blue, way = Back}"]


@pytest.mark.parametrize("flags", ["-arch=sm_90", "-gencode arch=compute_90,code=sm_90"])
def test_the_last_line_of_an_inlined_function_stops_once_a_call(flags):
    session = Session(build(NAMES, f"-g -G {flags}"), f"break {place(NAMES, 'inlined')}", "run",
                      *["print value", "continue"] * 2)
    assert session.values == ["6", "-8"]
    assert "exited normally" in session.last("continue")
