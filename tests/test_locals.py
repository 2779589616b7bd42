"""A local's value is right, or has a mark that says why there is none. Every kernel is launched with n = 2."""

import shutil
import subprocess

import pytest

from support import Session, build, line, place, source

LOCALS = "scenarios/locals.cu"
BUILDS = ["-arch=sm_75", "-arch=sm_90", "-arch=sm_120", "-gencode arch=compute_75,code=sm_75"]


@pytest.fixture(params=BUILDS)
def program(request):
    return build(LOCALS, f"-g -G {request.param}")


def at(mark):
    return f"tbreak {place(LOCALS, mark)}"


def test_a_loop_counter_is_of_this_lap(program):
    session = Session(program, at("lap"), "run", "print i", "print out[2]", at("lap") + " if i == 0", "continue",
                      "print sum", at("after_laps"), "continue", "print i")
    assert session.values == ["1", "1", "3", "-1"]


def test_the_test_of_a_do_loop_is_outside_its_body(program):
    session = Session(program, at("loop_test"), "run", "info locals")
    assert session["info locals"] == "limit = 177"


def test_a_dropped_assignment_leaves_no_old_value(program):
    session = Session(program, at("before_dropping"), at("after_dropping"), "run", "print best", "continue",
                      "print best", "print other")
    before, best, other = session.values
    assert before == "2"
    assert best == f"<no value here: nvcc did not keep what line {line(LOCALS, 'dropped')} assigns>"
    assert other == "4" or other.startswith("<no value here")


def test_assignments_that_macros_make(program):
    session = Session(program, at("macro_kept"), at("macro_dropped"), "run", "print total", "continue", "print total",
                      "print other")
    assert session.values[0] == "5"
    assert all(value.startswith("<no value here") for value in session.values[1:]) and len(session.values) == 3


def test_a_name_means_an_inner_variable_only_from_its_declaration(program):
    session = Session(program, at("before_inner"), at("inner"), "run", "print w", "continue", "print w")
    assert session.values == ["9", "10"]


def test_a_watchpoint_stays_with_its_variable_while_another_hides_it(program):
    session = Session(program, at("before_inner"), "run", "watch w", "continue")
    assert "Old value = 9\nNew value = 19" in session["continue"]


def test_bools(program):
    session = Session(program, at("flags"), "run", "print in_range", "print leader", "print last", "print odd")
    assert session.values == ["true", "true", "false", "false"]


def test_a_bool_that_is_assigned_twice(program):
    session = Session(program, at("first_use"), at("reused"), "run", "print reused", "continue", "print reused")
    for value, right in zip(session.values, ["true", "false"], strict=True):
        assert value == right or value.startswith("<no value here")


def test_constants_and_variables_that_nvcc_leaves_out(program):
    session = Session(program, at("constant"), "run", "print tile", "print second")
    assert session.values == ["16", "1.5"]


def test_a_breakpoint_stops_after_the_line_above(program):
    session = Session(program, at("below_store"), "run", "print out[5]", "next")
    assert session.values == ["2"]
    assert session.lines == [line(LOCALS, "below_store"), line(LOCALS, "inner_loop")]


def test_a_line_that_passes_a_struct_to_an_inlined_call_is_hit_once(program):
    session = Session(program, f"break {place(LOCALS, 'inlined_call')}", "run", "continue")
    assert "exited normally" in session["continue"]


@pytest.mark.parametrize("name, start, origin", [("at", "use_at", "at"), ("w", "after_inner", "outer_w")])
def test_origin_of_a_local_is_its_initializer(program, name, start, origin):
    session = Session(program, at(start), "run", f"origin {name}")
    assert session.lines[-1] == line(LOCALS, origin)


def test_origin_of_a_constant_blames_no_line(program):
    session = Session(program, at("constant"), "run", "origin tile")
    assert session["origin"] == "tile is a constant here, which no instruction wrote."


def test_origin_is_in_this_lap_though_the_last_gave_the_same_value(program):
    session = Session(program, at("use_same") + " if lap == 2", "run", "origin same", "print lap")
    assert session.lines[-1] == line(LOCALS, "same")
    assert session.values == ["2"]


@pytest.mark.parametrize("name", ["at", "n", "cell", "out[3]"])
def test_origin_of_what_the_user_set(name):
    session = Session(build(LOCALS), at("use_same"), "run", f"set var {name} = 1", "next", f"origin {name}")
    assert "written by you, in the debugger" in session["origin"]


def test_origin_does_not_blame_the_user_for_another_variable():
    session = Session(build(LOCALS), at("use_same"), "run", "set var n = 1", "next", "origin at")
    assert session["origin"].startswith("Nothing has written at since the start of history")


def build_copy(folder, text):
    (folder / "locals.cu").write_bytes(text)
    subprocess.run(["nvcc", "-w", "-std=c++17", "-g", "-G", "locals.cu", "-o", "locals"], cwd=folder, check=True)
    return folder / "locals"


def test_a_source_saved_on_windows_tells_as_much(tmp_path):
    program = build_copy(tmp_path, b"\xef\xbb\xbf" + source(LOCALS).read_bytes().replace(b"\n", b"\r\n"))
    session = Session(program, at("after_dropping"), at("flags"), "run", "print best", "continue", "print leader")
    assert session.values[0].startswith("<no value here: nvcc did not keep")
    assert session.values[1] == "true"


@pytest.mark.parametrize("change", ["removed", "edited"])
def test_without_its_source_a_value_that_may_be_old_is_marked(tmp_path, change):
    program = build_copy(tmp_path, source(LOCALS).read_bytes())
    if change == "removed":
        shutil.move(tmp_path / "locals.cu", tmp_path / "gone")
    else:
        (tmp_path / "locals.cu").write_text("\n" * 3 + source(LOCALS).read_text())

    session = Session(program, at("lap"), at("after_dropping"), "run", "print sum", "continue", "print best")
    assert session.values[0] == "3"
    assert session.values[1] == "2 <may be stale: no source>"
