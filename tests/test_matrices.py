"""wmma fragments as the whole warp's matrix, and `dump npy`."""

import re

import numpy
import pytest

from support import Session, build, needs_gdb, place

MATRICES = "cpp/matrices.cu"
FRAGMENT_COUNT = 29
SHAPES = [(16, 16, 16), (32, 8, 16), (8, 32, 16)]


def printed(session, name):
    """The numbers of each line that the program printed under that name."""
    lines = re.findall(rf"^{name} :> (.*)$", session.text, re.M)
    return [[float(word) for word in line.split()] for line in lines]


def test_every_kind_of_fragment_is_the_matrix_that_was_loaded(tmp_path):
    commands = [f"break {place(MATRICES, mark)}" for mark in ("factor", "sum", "packed")] + ["run"]
    for i in range(FRAGMENT_COUNT):
        commands += [f"dump npy {tmp_path}/{i}.npy part", "print/d part(3, 2)", "continue"]
    session = Session(build(MATRICES), *commands)

    expected = printed(session, "matrix")
    matrices = [numpy.load(tmp_path / f"{i}.npy") for i in range(FRAGMENT_COUNT)]
    assert [matrix.flatten().tolist() for matrix in matrices] == expected
    assert [float(value) for value in session.values] == [matrix[3, 2] for matrix in matrices]

    shapes = [shape for m, n, k in SHAPES for shape in [(m, k), (k, n)] * 2 + [(m, n)] * 2]
    assert [matrix.shape for matrix in matrices[:len(shapes)]] == shapes


def test_a_fragment_is_printed_viewed_and_tested_only_while_the_warp_is_whole():
    session = Session(build(MATRICES), f"tbreak {place(MATRICES, 'sum')} if part(threadIdx.x % 8, 2) == 82", "run",
                      "print part", "view part", "print part.x", "print/r part", "print $1", "print part(16, 0)",
                      "print part(1)", f"break {place(MATRICES, 'diverged')}", "continue", "print last", "view last",
                      "continue")
    matrix = printed(session, "matrix")[4]
    assert matrix[5 * 16 + 2] == 82 and session.stops[0] == (1, 0, 5)

    first_row = ", ".join(f"{number:g}" for number in matrix[:16])
    assert session["print part"].startswith(f"$1 = accumulator 16 x 16 = {{{{{first_row}}}, {{16, ")
    assert session["view part"].startswith("16 x 16 float, from 0 to 126.")
    own = session["print part.x"].split(" = ")[1]
    assert own.count(",") == 7 and f"x = {own}" in session["print/r part"]
    assert "only one lane's part" in session["print $1"]
    assert "outside the range from 0 to 15" in session["print part(16, 0)"]
    assert "Give a row and a column" in session["print part(1)"]

    assert "needs the whole warp" in session["print last"] and "1.5, 1.5" in session["print last"]
    assert "needs the whole warp" in session["view last"]


@pytest.mark.parametrize("mark, whole", [("arrays", "arrays->"), pytest.param("host", "own.", marks=needs_gdb)])
def test_dump_npy_gives_each_type_its_dtype(tmp_path, mark, whole):
    names = ["cube", "flags", "halves", "brains", "eights", "vectors", "complexes", "wide"]
    session = Session(build(MATRICES), f"break {place(MATRICES, mark)}", "run",
                      *(f"dump npy {tmp_path}/{name}.npy {whole}{name}" for name in names),
                      f"dump npy {tmp_path}/part.npy &{whole}cube[1][0][0] 2 3",
                      f"dump npy {tmp_path}/run.npy {whole}complexes + 1 3")
    arrays = {path.stem: numpy.load(path) for path in tmp_path.glob("*.npy")}
    assert {name: (array.dtype.name, array.shape) for name, array in arrays.items()} == {
        "cube": ("int16", (2, 3, 4)), "flags": ("bool", (5,)), "halves": ("float16", (5,)),
        "brains": ("float32", (5,)), "eights": ("float32", (5,)), "vectors": ("float32", (5, 4)),
        "complexes": ("complex128", (5,)), "wide": ("uint64", (5,)), "part": ("int16", (2, 3)),
        "run": ("complex128", (3,)),
    }, session.text

    for name in ("halves", "brains", "eights"):
        assert arrays[name].tolist() == numpy.float32(printed(session, name)).flatten().tolist()
    reals = numpy.array(printed(session, "reals")).flatten()
    assert (arrays["complexes"] == reals + 1j * numpy.arange(5)).all()
    assert (arrays["run"] == arrays["complexes"][1:4]).all()
    assert (arrays["vectors"][:, 0] == reals).all()
    assert (arrays["cube"].flatten() == numpy.arange(24) - 5).all()
    assert (arrays["part"].flatten() == numpy.arange(7, 13)).all()
    assert arrays["flags"].tolist() == [False, True, False, True, False]
    assert arrays["wide"].tolist() == [2**64 - 1 - i for i in range(5)]


def test_dump_npy_says_what_is_wrong_and_leaves_the_file(tmp_path):
    dump = f"dump npy {tmp_path}/a.npy"
    mistakes = {
        dump: "Say what to write",
        f"{dump} partly_written": "Give the number of rows and of columns",
        f"{dump} partly_written 7": "Only 6 elements can be read",
        f"{dump} partly_written 4000000000 4000000000": "more than the",
        f"{dump} arrays->wide 2 3": "has only 5 numbers",
        f"{dump} *arrays": "is not an array or a vector of numbers",
        f"{dump} nothing": 'No symbol "nothing"',
        f"dump npy {tmp_path}/no/a.npy arrays->wide": "No such file or directory",
        f"append npy {tmp_path}/a.npy arrays->wide": "holds one array",
    }
    session = Session(build(MATRICES), f"break {place(MATRICES, 'arrays')}", "run", f"{dump} partly_written 2 3",
                      *mistakes)
    assert session[f"{dump} partly_written 2 3"].endswith("shape (2, 3). The program has not written 5 of the numbers.")
    for command, complaint in mistakes.items():
        assert complaint in session[command]
    assert numpy.load(tmp_path / "a.npy")[0, 1] == 7
