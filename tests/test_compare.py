"""`compare`. The references are made by NumPy, which is also the judge of how many numbers differ."""

import os
import re

import numpy
import pexpect
import pytest

from gpu_support import GpuSession
from python_support import debug_script, needs
from support import TIMEOUT, WARPSTEP, Session, build, needs_gdb, place

PROGRAM = "history/compared.cu"
N = 64
CELLS = (numpy.arange(N * N) ** 2 % 8191 + 1).astype(numpy.float32).reshape(N, N)
ROW, COLUMN = numpy.indices((N, N))
POSITION = ROW * N + COLUMN


def in_kernel(*commands):
    return Session(build(PROGRAM), f"tbreak {place(PROGRAM, 'look')}", "run", *commands)


def compare_with_files(folder, references, expression="right"):
    """Gives the reply for each reference."""
    commands = []
    for number, reference in enumerate(references):
        numpy.save(folder / f"{number}.npy", reference)
        commands.append(f"compare {expression} {folder}/{number}.npy")
    return in_kernel(*commands).each("compare")


def findings(reply, label):
    return re.findall(rf"^{label}: (.*)\.$", reply, re.M)


def picture(reply):
    return [row.split()[1] for row in reply.splitlines() if re.fullmatch(r" *\d+ [.+#?NI]+", row)]


def chance(seed, share):
    return numpy.random.default_rng(seed).random((N, N)) < share


def test_where_the_differences_lie(tmp_path):
    tile = (ROW // 16 == 1) & (COLUMN // 16 == 2)
    areas = [
        (ROW == 63, "the last row (63)"),
        (COLUMN >= 60, "the last 4 columns (60 to 63)"),
        ((ROW >= 3) & (ROW <= 9), "rows 3 to 9"),
        (numpy.isin(COLUMN, (0, 5, 6, 40)), "columns 0, 5 to 6 and 40"),
        (COLUMN % 32 == 31, "every 32nd column (31 and 63)"),
        (COLUMN % 16 == 15, "every 16th column (15, 31, 47 and 63)"),
        (ROW % 3 == 1, "every 3rd row (1, 4, ... up to 61)"),
        (COLUMN % 8 >= 4, "4 of every 8 columns (4 to 7, 12 to 15, ... up to 63)"),
        (POSITION % 11 == 2, "every 11th element (2, 13, ... up to 4094) in row-major order"),
        (POSITION >= 4000, "the last 96 elements (4000 to 4095) in row-major order"),
        (tile, "one 16 x 16 tile, at rows 16 to 31, columns 32 to 47"),
        (ROW // 16 == COLUMN // 16,
         "4 of the 16 tiles of 16 x 16, at (row, column) (0, 0), (16, 16), (32, 32) and (48, 48)"),
        ((ROW % 63 == 0) | (COLUMN % 63 == 0), "the border, 1 element wide"),
        ((ROW == 63) | (COLUMN >= 62), "the last row and the last 2 columns"),
        ((ROW == 37) | (COLUMN == 63), "row 37, and the last column (63)"),
        (ROW < COLUMN, "the triangle above the diagonal"),
        (ROW >= COLUMN, "the lower triangle, with the diagonal"),
        (ROW == COLUMN, "the diagonal"),
        (ROW >= 0, "the whole array"),
        (chance(1, 0.02), "scattered, in no pattern of rows, columns or tiles"),
        (chance(2, 0.5), "scattered, in no pattern of rows, columns or tiles"),
        # What is only nearly so is given with its figure.
        ((ROW == 63) | (POSITION == 100) | (POSITION == 777), "96% of them are in the last row (63)"),
        (tile & (POSITION % 101 > 0),
         "one 16 x 16 tile, at rows 16 to 31, columns 32 to 47, where 98% of the numbers differ"),
        (POSITION != 2000, "the whole array, where 99% of the numbers differ"),
    ]
    noise = numpy.random.default_rng(0).uniform(10000, 90000, (N, N))
    replies = compare_with_files(tmp_path, [CELLS + noise * mask for mask, _ in areas])

    assert [findings(reply, "Where") for reply in replies] == [[words] for _, words in areas]
    for (mask, _), reply in zip(areas, replies):
        first, worst = numpy.argmax(mask), numpy.argmax(noise * mask)
        assert reply.startswith(f"{mask.sum()} of 4096 numbers differ (64 x 64 float against double,")
        assert f"First: right[{first}] (row {first // N}, column {first % N}) is {CELLS.flat[first]:g}," in reply
        assert first == worst or f"Worst: right[{worst}] " in reply
        assert not findings(reply, "Values")

        cells = mask.reshape(16, 4, N).sum(axis=1)
        assert picture(reply) == ["".join(".+++#"[count] for count in row) for row in cells]


def test_how_the_values_are_wrong(tmp_path):
    relations = [
        (CELLS.T, "all are the reference transposed"),
        (CELLS.reshape(32, 128).T.copy(), "all are the reference transposed, taking that as 128 x 32"),
        (numpy.roll(CELLS, 3), "all are the reference shifted by 3, so that [i] has its [i + 3]"),
        (numpy.roll(CELLS, -N), "all are the reference shifted by 64, so that [i] has its [i - 64]"),
        (CELLS / 1.5, "all are the reference times 1.5"),
        (numpy.where(ROW < 60, -CELLS, 0.5), "93% of them are the reference times -1"),
        (CELLS + 100, "all are the reference minus 100"),
        (CELLS * 1.00005, "all are close enough to be only rounding, which atol=1 would allow"),
        (numpy.where(ROW < 32, CELLS * 1.00005, 0),
         "50% of them are close enough to be only rounding, which atol=1 would allow"),
    ]
    replies = compare_with_files(tmp_path, [reference for reference, _ in relations])
    assert [findings(reply, "Values") for reply in replies] == [[words] for _, words in relations]


def test_every_layout_and_type_that_numpy_writes_gives_the_same_answer(tmp_path):
    cells = CELLS.ravel()[:12].reshape(2, 3, 2).copy()
    cells[1, 0, 1] = 3
    commands = []
    for code in "i1 u1 <i2 >i2 <u2 <i4 >u4 <i8 >i8 <u8 <f2 >f2 <f4 >f4 <f8 >f8".split():
        for order, version in ("C", (1, 0)), ("F", (2, 0)), ("F", (3, 0)):
            with open(tmp_path / f"{len(commands)}.npy", "wb") as file:
                numpy.lib.format.write_array(file, cells.astype(code, order=order), version)
            commands.append(f"compare right {file.name}")

    numpy.save(tmp_path / "bool.npy", [True, False])
    numpy.save(tmp_path / "complex.npy", numpy.array([[1 + 2j, 5 + 10j], [17 + 26j, 37]], ">c8", order="F"))
    *replies, bools, pairs = in_kernel(*commands, f"compare right {tmp_path}/bool.npy",
                                       f"compare right {tmp_path}/complex.npy").each("compare")
    for reply in replies:
        assert reply.startswith("1 of 12 numbers differs (2 x 3 x 2 float")
        assert findings(reply, "First") == ["right[7] is 50, and should be 3, a difference of 47"]
    assert findings(bools, "First") == ["right[1] is 2, and should be 0, a difference of 2"]
    assert findings(pairs, "First") == ["right[7] (component 1) is 50, and should be 0, a difference of 50"]


def test_a_file_that_cannot_be_used_is_refused_with_the_cause(tmp_path):
    numpy.save(tmp_path / "good.npy", CELLS)
    good = (tmp_path / "good.npy").read_bytes()
    numpy.savez(tmp_path / "archive.npz", CELLS)
    (tmp_path / "folder.npy").mkdir()
    arrays = {"records": numpy.zeros(2, "i4,f4"), "text": ["a"], "objects": [None], "none": [],
              "long": numpy.zeros(2, numpy.longdouble), "axes": numpy.zeros([1] * 17)}
    for name, array in arrays.items():
        numpy.save(tmp_path / f"{name}.npy", array)
    contents = {"empty": b"", "csv": b"1,2,3\n", "cut": good[:-4], "header": good[:50],
                "version": good[:6] + b"\4" + good[7:], "damaged": good.replace(b"shape", b"shapy"),
                "huge": good.replace(b"(64, 64), }     ", b"(9999999, 64), }")}
    for name, content in contents.items():
        (tmp_path / f"{name}.npy").write_bytes(content)

    causes = {
        "archive.npz": "an .npz archive", "folder.npy": "not an ordinary file", "missing.npy": "No such file",
        "records.npy": "are records", "text.npy": "the type '<U1'", "objects.npy": "the type '|O'",
        "none.npy": "array is empty", "long.npy": "the type '<f16'", "axes.npy": "more than 16 axes",
        "empty.npy": "it is empty", "csv.npy": "not a .npy file", "cut.npy": "16380 of the 16384 bytes",
        "header.npy": "within its header", "version.npy": "version 4.0", "damaged.npy": "header is damaged",
        "huge.npy": "more than 67108864 numbers"}
    session = in_kernel(*(f"compare right {tmp_path}/{name}" for name in causes), "print $_differences")
    for (name, cause), reply in zip(causes.items(), session.each("compare")):
        assert reply.startswith(f"Cannot read {tmp_path}/{name}: ") and cause in reply
    assert session.values == ["void"]


def test_the_ways_to_write_the_arguments(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    numpy.save("two words.npy", CELLS)
    numpy.save("ref.npy", CELLS)
    spellings = {
        "lanes right": (128, "lanes[31]"),
        "lanes right 64": (2, "lanes[31]"),
        "lanes, right, 2, 32": (2, "lanes[31]"),
        "lanes 2 32 right": (2, "lanes[31]"),
        "lanes right blockDim.x * 2": (2, "lanes[31]"),
        "*lanes@64 *right@64": (2, "lanes[31]"),
        "lanes[40]@32 right + 40": (1, "lanes[63]"),
        "lanes + 40 &right[40] 32": (1, "(lanes + 40)[23]"),
        "(float *) lanes right 32": (1, "((float *) lanes)[31]"),
        "staged right": (1, "staged[3][7]"),
        "lanes ref.npy": (128, "lanes[31]"),
        "lanes 64 64 ref.npy atol=1 rtol=0": (128, "lanes[31]"),
        "lanes ref.npy 4096": (128, "lanes[31]"),
        "lanes 'two words.npy'": (128, "lanes[31]"),
        "lanes ~/two words.npy": (128, "lanes[31]"),
    }
    mistakes = {
        "": "Name an array and its reference",
        "lanes": "Name an array and its reference",
        "lanes right 1 2 3": "Name an array and its reference",
        "lanes right 0": "0 is not a positive integer",
        "lanes right atol=-1": "atol takes a number",
        "lanes right 5000": "Only 4096 elements can be read",
        "lanes right 99999 99999": "more than the 67108864 numbers",
        "lanes right+1": "Give the number of elements",
        "staged right 33": "staged has only 32 numbers",
        "staged ref.npy": "staged is 4 x 8, and ref.npy is 64 x 64",
        "lanes ref.npy 32 64": "the one given is 32 x 64, and ref.npy is 64 x 64",
        "ref.npy lanes": "the program's array first",
    }
    commands = [command for words, (_, name) in spellings.items()
                for command in (f"compare {words}", "print $_differences", f"print {name}")]
    session = in_kernel(*commands, *(f"compare {words}" for words in mistakes), "compare lanes right atol=3")

    for number, (words, (count, name)) in enumerate(spellings.items()):
        reply = session[f"compare {words}"]
        assert reply.endswith(f"`why {name}`.")
        assert session.values[2 * number] == str(count)
        assert f" is {session.values[2 * number + 1]}, " in findings(reply, "First")[0]
    for words, advice in mistakes.items():
        assert advice in session[f"compare {words}"]
    assert "The arrays agree" in session.last("compare")
    assert findings(session.last("compare"), "Close") == ["128 numbers are not equal, by at most 3"]


@pytest.fixture(scope="module")
def on_host(tmp_path_factory):
    """One session with gdb, which stops in the last kernel and then at the end."""
    folder = tmp_path_factory.mktemp("references")
    files = {
        "big": numpy.array([2 ** 63 - 2, -2 ** 63, 7]),
        "unsigned": numpy.array([2 ** 63 - 1, 2 ** 63, 7], numpy.uint64),
        "halves": numpy.array([0.1, 0.2, 0.3, 100.2]),
        "special": [numpy.nan, numpy.inf, numpy.inf, numpy.nan],
        "points": [[1, 2, 3, 4], [5, 6, 0, 8]],
    }
    for name, array in files.items():
        numpy.save(folder / f"{name}.npy", array)

    return in_kernel(
        f"cd {folder}", "next", "frame", "compare lanes expected", "compare result right", "frame",
        f"break {place(PROGRAM, 'end')}", "continue", "compare tail expected", "compare tiled expected",
        "compare spoilt expected", "compare result expected", "compare uploaded tiled 64 64", "compare big big.npy",
        "compare host_big unsigned.npy", "compare halves halves.npy", "compare special special.npy",
        "compare points points.npy", "compare expected[2] expected[3]", "continue")


def writers(reply):
    return re.findall(r"^  +(\S.*[a-z\d)]\.)$", reply.partition("Last written by:")[2], re.M)


def written(mark, launch):
    return f"{place(PROGRAM, mark)} in {launch}"


@needs_gdb
def test_the_writers_of_wrong_numbers_are_set_against_the_others(on_host):
    tiles = written("tiles", "tiles<<<(4,4,1), (16,16,1)>>>, launch 4")
    download = f"a copy to the host at {place(PROGRAM, 'download')}"
    half_a_block = "Those that differ are all from block (2,1,0); warps 4 to 7. None that agrees is."
    expected = {
        "lanes expected": [f"128 that differ and 3968 that agree: {written('fill', 'fill<<<16, 256>>>, launch 2')}.",
                           "Those that differ are all from lane 31. None that agrees is."],
        "tiled expected": [f"128 that differ and 3968 that agree: {tiles}.", half_a_block],
        "tail expected": ["256 that differ: nothing.",
                          f"3840 that agree: {written('fill', 'fill<<<15, 256>>>, launch 3')}."],
        "spoilt expected": [f"64 that differ: {written('spoil', 'spoil_last_row<<<1, 64>>>, launch 6')}.",
                            f"4032 that agree: {written('fill', 'fill<<<16, 256>>>, launch 5')}."],
        "result expected": [
            f"128 that differ and 3967 that agree: {tiles}, through {download}.", half_a_block,
            "1 that differs: host code."],
        "uploaded tiled": [f"128 that differ and 3968 that agree: a copy from the host at {place(PROGRAM, 'upload')}."],
    }
    assert {words: writers(on_host[f"compare {words}"]) for words in expected} == expected
    assert findings(on_host["compare spoilt expected"], "Values") == ["all are 0"]
    assert picture(on_host["compare tail expected"])[-2:] == ["." * N, "?" * N]


@needs_gdb
def test_an_array_of_the_launching_function_is_used_without_moving(on_host):
    assert on_host["compare lanes expected"].startswith("expected is taken from frame 1, in main.")
    assert on_host["compare result right"].endswith("`frame 1` and then `why result[5]`.")
    assert findings(on_host["compare result right"], "Where") == [
        "taking it as 64 x 64, 99% of them are in one 8 x 16 tile, at rows 24 to 31, columns 32 to 47"]
    assert on_host.first("frame") == on_host.last("frame")
    assert on_host.last("continue") == "[The program exited normally]"


@needs_gdb
def test_numbers_of_different_types_are_compared_by_value(on_host):
    firsts = {
        "big": f"big[0] is {2 ** 63 - 1}, and should be {2 ** 63 - 2}, a difference of 1",
        "host_big": f"host_big[1] is {-2 ** 63}, and should be {2 ** 63}, a difference of {2 ** 64}",
        "halves": "halves[3] is 100, and should be 100.2, a difference of 0.2",
        "special": "special[2] is -inf, and should be inf",
        "points": "points[1].z (component 2) is 7, and should be 0, a difference of 7",
        "expected[2]": "expected[2][0] is 3, and should be 4101",
    }
    assert {name: findings(on_host[f"compare {name}"], "First")[0] for name in firsts} == firsts
    assert findings(on_host["compare special"], "NaN") == ["1 in special, and 2 in special.npy"]
    assert picture(on_host["compare special"]) == ["..IN"]


def test_the_launch_under_way_is_searched_and_left_where_it_was(tmp_path):
    numpy.save(tmp_path / "start.npy", CELLS[:16])
    looks = ("backtrace 1", "print i", "print out[i - 1]", "print out[i]")
    session = Session(build(PROGRAM), f"tbreak {place(PROGRAM, 'fill')} if bad_lane > 0 && i == 512", "run",
                      *looks, f"compare out {tmp_path}/start.npy", *looks, "continue")
    assert writers(session["compare"]) == [
        "512 that differ: nothing.",
        f"16 that differ and 496 that agree: {written('fill', 'fill<<<16, 256>>>, launch 2')}.",
        "Those that differ are all from lane 31. None that agrees is."]
    assert session.first("backtrace") == session.last("backtrace") and session.values[:3] == session.values[3:]
    assert session["continue"] == "[The program exited normally]"


@needs("cupy")
def test_python_arrays_on_either_side(no_gdb):
    script = "history/compared.py"
    session = debug_script(script, "break twice if in == out", "run", "compare out numbers", "frame 1",
                           "compare out.T expected.T", "compare result numbers * 2", "why result[0, 31]")
    assert "The arrays are equal (8 x 32" in session["compare out numbers"]
    assert findings(session["compare out.T"], "Where") == ["the last row (31)"]
    assert session["compare out.T"].endswith("`why out.T[31, 0]`.")

    by_kernel, lanes, by_host = writers(session["compare result"])
    assert by_kernel.startswith(f"8 that differ and 247 that agree: {place(script, 'store')} in twice<<<8, 32>>>")
    assert "all from threadIdx.x 31." in lanes and by_host == "1 that differs: host code."
    assert place(script, "store") in session["why"]


def test_what_the_prompt_suggests_leads_to_the_write():
    session = in_kernel("compare lanes right", "why lanes[31]")
    assert session["compare"].endswith("`why lanes[31]`.")
    assert place(PROGRAM, "fill") in session["why"] and "thread (31,0,0)" in session["why"]


def test_one_wrong_number_shows_in_colour_on_a_narrow_terminal(tmp_path):
    numpy.save(tmp_path / "ref.npy", CELLS + (POSITION == 2000))
    commands = (f"tbreak {place(PROGRAM, 'look')}", "run", f"compare right {tmp_path}/ref.npy", "kill", "quit")
    arguments = [word for command in commands for word in ("-ex", command)] + [str(build(PROGRAM))]
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": ""}
    with pexpect.spawn(WARPSTEP, arguments, env=environment, dimensions=(24, 40), encoding="utf-8",
                       timeout=TIMEOUT) as terminal:
        terminal.expect("some differ")
        cells = re.findall(r"48;5;(\d+)m(.)", terminal.before)[:-2]  # The last two are the legend's.

    assert len(cells) == 16 * 16 and len(set(cells)) == 2
    assert [index for index, (_, mark) in enumerate(cells) if mark == "+"] == [2000 // N // 4 * 16 + 2000 % N // 4]


def test_without_history_the_rest_of_the_answer_comes():
    session = GpuSession(build(PROGRAM), f"tbreak {place(PROGRAM, 'look')}", "run", "compare lanes right")
    assert findings(session["compare"], "Where") == ["every 32nd element (31, 63, ... up to 4095)"]
    assert "The writers are not known, because the history of the run is not kept" in session["compare"]


def test_com_is_still_short_for_commands():
    assert Session(build(PROGRAM), "help com")["help"].startswith("commands")
