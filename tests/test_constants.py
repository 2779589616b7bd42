"""Macros, constants and aliases, which are taken from the source. The programs print what each should give."""

import os
import re
import shutil

import pytest

from support import Session, build, needs_gdb, place, source, warpstep

FOLDER = source("cpp/constants")
MACROS = "cpp/constants/macros.cu"
CONSTANTS = "cpp/constants/constants.cu"
DEBUG = "-g -G"
OPTIMISED = "-g -O2 -lineinfo"


def program(name, flags=DEBUG):
    built = build(name, f"{flags} -arch=sm_90 -I{FOLDER}/include -DTILE=8 -DUSE_DOUBLE -DUSE_FAST")
    if any(header.stat().st_mtime > built.stat().st_mtime for header in FOLDER.rglob("*.h")):
        built.touch()
    return built


def pasted(built):
    """(expression, the program's value, the reply) for each SHOW, when it is pasted in that frame."""
    shown = re.findall(r"^(.*) => (.*)$", warpstep("run", built).stdout, re.M)
    commands = [f"break {place('cpp/constants/show.h', 'show')}", "run"]
    for expression, _ in shown:
        commands += ["up", f"print (double)({expression})", "continue"]

    replies = Session(built, *commands).each("print")
    return [(expression, float(value), reply) for (expression, value), reply in zip(shown, replies, strict=True)]


def mismatches(results):
    def number(reply):
        return float(reply.split(" = ")[1]) if reply.startswith("$") else None

    return [(expression, value, reply) for expression, value, reply in results if number(reply) != value]


def test_macros_give_what_the_compiler_made_of_them():
    results = pasted(program(MACROS))
    assert len(results) == source(MACROS).read_text().count("    SHOW(")
    assert mismatches(results) == []


def test_a_macro_that_a_flag_decides_is_refused_until_the_user_says():
    session = Session(program(MACROS), f"break {place(MACROS, 'flags')} if i == CEIL_DIV(5, COLUMNS)", "run", "print i",
                      "print TILE", "print sizeof(REAL)", "macro define TILE 8", "macro define USE_DOUBLE 1", "next",
                      "print data[IDX(2, 0)] - 2", "print TILE + sizeof(REAL)", "macro list", "macro undef TILE",
                      "print (TILE)", "origin data[IDX(2, 0)]")
    assert session["print i"] == "$1 = 2"
    assert re.search(r"`16` \(config.h:\d+, under #ifndef TILE\).*`macro define TILE VALUE`", session["print TILE"])
    assert re.search(r"`float`.*`double`.*macro undef USE_DOUBLE", session["print sizeof(REAL)"])
    assert session.values[1] == session.values[2]
    assert session["macro list"] == "macro define TILE 8\nmacro define USE_DOUBLE 1"
    assert session["print (TILE)"].endswith(" = 16")
    assert place(MACROS, "flags") in session["origin"]


def test_the_macro_commands_and_their_errors():
    session = Session(program(MACROS), "macro define TWICE(x) (2 * (x))", "print TWICE(4)", "macro define",
                      "macro define F(", "macro undef A B", "macro frobnicate",
                      f"break {place(MACROS, 'flags')}", "run",
                      "macro expand IDX(i, 1)", "info macro CEIL_DIV", "info macro NOTHING", "print IDX(1)",
                      "print IDX(1, 2", "macro define D(x) x + x + x + x", "print " + "D(" * 30 + "1" + ")" * 30)
    assert session["print TWICE(4)"] == "$1 = 8"
    assert "Give a name" in session["macro define"] and "Give a name" in session["macro define F("]
    assert "Give one name" in session["macro undef"]
    assert "`macro expand`" in session["macro frobnicate"]
    assert session["macro expand"] == "expands to: ((i) * 4 + (1))"
    assert re.fullmatch(r"Defined at .*/config.h:\d+\n#define CEIL_DIV\(a, b\) .*", session["info macro CEIL_DIV"])
    assert "has no definition" in session["info macro NOTHING"]
    assert session["print IDX(1)"] == "The macro IDX takes 2 arguments, and was given 1."
    assert "not closed" in session["print IDX(1, 2"]
    assert "too long" in session.last("print")


@needs_gdb
def test_host_code_has_its_own_macros():
    session = Session(program(MACROS), f"break {place(MACROS, 'host')} if STEP == 3", "run",
                      "print values[IDX(STEP, MOST_BLOCKS)]",
                      "print TILE", "continue")
    assert f"host: {session.values[0]}\n" in session.text
    assert "depends on the build's flags" in session["print TILE"]


def older_copy(built, folder):
    """Stands for a program whose source has been edited since."""
    copy = shutil.copy(built, folder)
    os.utime(copy, (0, 0))
    return copy


def test_a_source_that_is_newer_than_the_program_gives_no_macro(tmp_path):
    session = Session(older_copy(program(MACROS), tmp_path), f"break {place(MACROS, 'flags')}", "run", "print COLUMNS",
                      "print n", "macro trust", "print (COLUMNS)")
    assert "macros.cu is newer than program" in session["print COLUMNS"]
    assert session.values == ["16", "4"]


@pytest.mark.parametrize("flags", [DEBUG, OPTIMISED])
def test_constants_and_aliases_give_what_the_compiler_made_of_them(flags):
    results = pasted(program(CONSTANTS, flags))
    assert len(results) == 2 * source(CONSTANTS).read_text().count("    SHOW(")

    # Optimised code has no local objects.
    if flags == OPTIMISED:
        results = [result for result in results if not result[0].startswith("kernel.")]
    assert mismatches(results) == []


@pytest.mark.parametrize("flags", [DEBUG, OPTIMISED])
def test_a_constant_that_takes_a_compiler_or_a_flag_is_refused(flags):
    session = Session(program(CONSTANTS, flags), f"break {place(CONSTANTS, 'refusals')}", "run", "print kLooped",
                      "print HasM<Tile>::value", "print kFromFlag", "print kSize", "print kTile", "macro define TILE 8",
                      "print (kFromFlag)", "print Mode::Split", "print $",
                      "print offsets", "whatis Traits<T>::Acc", "info locals")
    assert re.search(r"sum_to \(constants.cu:\d+\) is not a constexpr function with just one", session["print kLooped"])
    assert re.search(r"specialization at constants.cu:\d+, or from constants.cu", session["print HasM<Tile>::value"])
    assert "`macro define TILE VALUE`" in session["print kFromFlag"]
    assert not session["print kSize"].endswith("100"), "A local variable hides the constant."
    assert session.values[-5:] == ["64", "9", "Mode::Split", "Mode::Split", "{1, 12, 9}"]
    assert session["whatis"] == "type = float"
    assert {"rows = 12", "columns = 112"} <= set(session["info locals"].splitlines())


def test_the_hosts_debug_information_gives_what_the_source_cannot():
    results = pasted(program("cpp/constants/recorded.cu"))
    assert len(results) == 2
    assert mismatches(results) == []


def test_a_source_that_is_newer_than_the_program_gives_no_constant(tmp_path):
    session = Session(older_copy(program(CONSTANTS), tmp_path), f"break {place(CONSTANTS, 'refusals')}", "run",
                      "print kTile", "print Traits<T>::kVector")
    assert all("constants.cu is newer than program" in reply for reply in session.each("print"))
