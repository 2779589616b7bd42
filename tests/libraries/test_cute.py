"""CuTe's and CUTLASS's types, against what CuTe itself prints of them."""

import os
import re

import numpy
import pytest

from support import Session, build, line, place, source, warpstep

TENSORS = "cpp/cute_tensors.cu"
MARKS = ["layouts", "tiles", "numbers"]


@pytest.fixture(scope="module")
def program(cutlass_flags):
    return build(TENSORS, cutlass_flags)


def printed(text, sign):
    return dict(re.findall(rf"^(\S.*) {sign} (.*)$", text, re.M))


def elements(text, name):
    return [float(word) for word in printed(text, ":>")[name].split()]


def stop_at(mark):
    return f"break {place(TENSORS, mark)}", "run"


def expressions_before(mark):
    """The arguments of SHOW and SHOW_NUMBER in the kernel that ends at the mark."""
    kernel = "\n".join(source(TENSORS).read_text().splitlines()[:line(TENSORS, mark)]).split("__global__")[-1]
    return re.findall(r"SHOW(?:_NUMBER)?\((.*?)\)(?=, SHOW|;)", kernel)


@pytest.mark.parametrize("mark", MARKS)
def test_each_expression_is_what_the_program_prints(program, mark):
    expressions = expressions_before(mark)
    session = Session(program, *stop_at(mark), *(f"print {text}" for text in expressions), "delete", "continue")
    output = warpstep("run", program).stdout

    assert len(expressions) >= 7
    for text in expressions:
        shown = re.sub(r"^\$\d+ = ", "", session[f"print {text}"]).split(" = ")[0]
        if f"\n{text} ~> " in "\n" + output:
            assert numpy.float32(shown.replace("true", "1")) == numpy.float32(printed(output, "~>")[text]), text
        else:
            assert f"\n{text} => {shown}\n" in "\n" + session.text, text


def test_tensors_are_printed_viewed_and_written_in_logical_order(program, tmp_path):
    names = ["matrix", "registers", "whole", "places"]
    session = Session(program, *stop_at("layouts"), *(f"dump npy {tmp_path}/{name}.npy {name}" for name in names),
                      "print registers", "print $1(1, 2)", "view matrix", "print/r layout", "info locals",
                      'printf "%d %g", size(registers), registers(1, 2)', "x/fw whole.data()",
                      "set print repeats 2", "print places", "continue")
    arrays = {name: numpy.load(tmp_path / f"{name}.npy") for name in names}
    assert [array.shape for array in arrays.values()] == [(3, 8), (2, 3), (6, 4, 2), (3, 8, 2)]
    assert arrays["places"][2, 5].tolist() == [2, 5]
    for name in ("matrix", "registers"):
        assert arrays[name].flatten().tolist() == elements(session.text, name)

    registers = elements(session.text, "registers")
    assert session["print registers"].endswith(" = {{%g, %g, %g}, {%g, %g, %g}}" % tuple(registers))
    assert session["print $1(1, 2)"] == f"$2 = {registers[5]:g}"
    assert session["view matrix"].startswith(f"3 x 8 float, from 0.5 to {arrays['matrix'].max():g}.")
    assert session["printf"] == f"6 {registers[5]:g}" and session["x/fw"].endswith("\t0.5")
    assert " = {{(0,0), (0,1), " in session["print places"]
    assert "first_" in session["print/r layout"]
    assert f"\nlayout = {printed(session['run'] + session['continue'], '=>')['layout']}\n" in session["info locals"]


def test_a_swizzled_tile_is_in_logical_order_and_its_unwritten_half_is_marked(program, tmp_path):
    tensors = {"first": "sA(_, _, 0)", "second": "sB", "global": "gA"}
    session = Session(program, *stop_at("tiles"), *(f"dump npy {tmp_path}/{k}.npy {v}" for k, v in tensors.items()),
                      "view sA", "view sA(_, _, 1)", "view data 16 64", "continue")
    for name in tensors:
        tile = numpy.load(tmp_path / f"{name}.npy")
        assert (tile.dtype.name, tile.shape) == ("float16", (16, 64))
        assert tile.flatten().tolist() == elements(session.text, "gA")

    assert session["view sA"].startswith("16 x 128 __half, from 0 to 1023; 1024 unwritten (?).")
    assert session["view sA(_, _, 1)"].startswith("16 x 64 __half; 1024 unwritten (?).")
    assert session["view data 16 64"].startswith("16 x 64 __half, from 0 to 1023.")


def test_an_element_works_in_a_condition_a_watchpoint_origin_and_an_assignment(program):
    condition = "matrix(threadIdx.x, i) == 10.5 && size<1>(matrix) > 7"
    session = Session(program, f"tbreak {place(TENSORS, 'fill')} if {condition}",
                      "run", "print i", "watch matrix(1, 7)", "continue", "delete", "origin registers(1, 2)",
                      f"tbreak {place(TENSORS, 'store')}", "continue", "set var matrix(0, 1) = 99", "print data[1]")
    assert session.stops[0] == (1, 0, 1) and session["print i"] == "$1 = 2"
    assert "15.5" in session.first("continue") and "18.5" in session.first("continue")
    assert f":{line(TENSORS, 'fill')}" in session["origin"]
    assert session["print data[1]"] == "$2 = 99"


def test_mistakes_are_named(program):
    mistakes = {
        "print whole(1, 2)": "2 coordinates were given for a shape of rank 3",
        "print whole(1.5)": "A coordinate must be an integer",
        "print size<3>(whole)": "There is no mode 3",
        "print stride(swizzled)": "Only a plain layout has a stride",
        "print nested[0]": "Use get<0>(t)",
        "print column(1 << 30)": "Cannot access memory",
    }
    session = Session(program, *stop_at("layouts"), *mistakes)
    for command, complaint in mistakes.items():
        assert complaint in session[command]


def test_cutlass_arrays_and_numbers(program, tmp_path):
    session = Session(program, *stop_at("numbers"), "print nibbles", "print complex_number", "print problem",
                      f"dump npy {tmp_path}/packed.npy packed", "view halves", "print/r half", "set var half = 1.5",
                      "set var nibbles[8] = -7", "set var halves[1] = 4", "print half + nibbles[8] + halves[1]",
                      "continue")
    assert session.values[:3] == ["{-5, -4, -3, -2, -1, 0, 1, 2, 3, 4}", "-2.7183 + 2i", "{4, 5, 2}"]
    assert numpy.load(tmp_path / "packed.npy").flatten().tolist() == elements(session.text, "packed")
    assert session["view halves"].startswith("1 x 4 __half")
    assert "{storage = " in session["print/r half"]
    assert session.values[-1] == "-1.5"


@pytest.mark.skipif("WARPSTEP_SGEMM_SM80" not in os.environ, reason="WARPSTEP_SGEMM_SM80 is not set")
def test_the_shared_tile_of_the_sgemm_sm80_tutorial_equals_the_global_one(tmp_path):
    """The variable names CUTLASS's examples/cute/tutorial/sgemm_sm80.cu, built with -g -G. Its source must be there."""
    program, options = os.environ["WARPSTEP_SGEMM_SM80"], {"arguments": ["128", "128", "256", "T", "N"]}
    listing = Session(program, "catch launch", "run", "list sgemm_sm80.cu:200,260", **options)["list"]
    barrier = re.search(r"^(\d+)\s+__syncthreads\(\);", listing, re.M)[1]

    session = Session(program, f"break sgemm_sm80.cu:{int(barrier) + 1}", "run", "print sA",
                      f"dump npy {tmp_path}/shared.npy sA", f"dump npy {tmp_path}/global.npy gA",
                      f"dump npy {tmp_path}/raw.npy smem.A", f"dump npy {tmp_path}/A.npy A 128 256", **options)
    on_host = Session(program, "catch launch", "run", "up", "print size(sA)", **options)
    shared, tile, raw, whole = (numpy.load(tmp_path / f"{name}.npy") for name in ("shared", "global", "raw", "A"))
    assert on_host.values == [f"_{shared.size}"]
    assert "Sw<3,3,3>" in session["print sA"] and shared.shape == (128, 64, 3)
    assert (shared[:, :, 0] == tile[:, :, 0]).all() and (shared[:, :, 0] == whole[:, :64]).all()
    assert len(numpy.unique(shared[:, :, 0])) > 1000 and (raw[:128 * 64] != shared[:, :, 0].flatten()).any()
