"""The types of libcu++ and Thrust are shown as values, and their accessors work without having been compiled."""

import pytest
from expected import assert_shown, expectations
from support import Session, build, needs_gdb, place

NAME = "cpp/library_types.cu"
EXAMINED = f"break {place(NAME, 'examined')}"


@pytest.fixture(scope="module")
def program():
    return build(NAME)


def test_in_a_kernel(program):
    assert_shown(program, [EXAMINED, "run"], expectations(program)[""])


def test_a_device_pointer_in_a_kernel(program):
    assert_shown(program, [f"break {place(NAME, 'kernel')}", "run"], expectations(program)["In both:"])


@needs_gdb
def test_on_the_host(program):
    assert_shown(program, [EXAMINED, "run", "continue"], expectations(program)[""])


@needs_gdb
@pytest.mark.parametrize("commands", [[f"break {place(NAME, 'launch')}", "run"], [EXAMINED, "run", "up 2"]])
def test_thrust_on_the_host(program, commands):
    expected = expectations(program)
    assert_shown(program, commands, expected["In main:"] | expected["In both:"])


def test_accessors_work_in_a_condition_and_an_assignment(program):
    session = Session(program, f"{EXAMINED} if array[2] == rows.extent(1) && span[0] == rows(0, 1)", "run",
                      "set var strided(1, 1) = 4", "print data[9]", "print rows(1)")
    assert session.stops == [(1, 0, 3)]
    assert session.values == ["4"]
    assert "has a rank of 2" in session["print rows(1)"]


def test_the_raw_form_and_the_history(program):
    session = Session(program, EXAMINED, "run", "print/r complex", "print/x array", "print array", "print $3[1]")
    assert session.values == ["{__re_ = 1, __im_ = -2}", "{0x7, 0x8, 0x0}", "{7, 8, 0}", "8"]
