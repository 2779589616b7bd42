"""Any thread of the grid, many at once, and what else there is to look at."""

import re
import struct
import zlib

from support import Session, build, line, place

VARIABLES, LANGUAGE, TIMELINE = "scenarios/variables.cu", "scenarios/language.cu", "scenarios/timeline.cu"


def rows(reply):
    return [row[1:].split() for row in reply.splitlines()[1:]]


def at_numbers(*commands):
    return Session(build(TIMELINE), f"tbreak {place(TIMELINE, 'numbers')}", "run", *commands, arguments=["numbers"])


def test_blocks_that_have_finished_or_not_started():
    session = Session(build(VARIABLES), "break 32 if @blockIdx(2) && @threadIdx(0)", "run", "cuda block 0 thread 7",
                      "print speed", "print tile[3]", "set var speed = 1", "cuda block 3", "print dt", "print i",
                      "cuda block 2", "print speeds[192]", "cuda block 3", "next", "print i", "cuda block 1",
                      "reverse-next", "print speeds[i]", "delete", "continue")
    assert "copy at its last line" in session["cuda block 0 thread 7"]
    assert "copy at its first line" in session.first("cuda block 3")
    assert "only a copy" in session["set var speed = 1"]
    # Thread 7 adds tile[8] to its own, and each is 1.25 i - 4.75.
    assert session.values == ["9.25", "-1", "0.5", "<not assigned yet>", "192", "199", "71"]
    assert session.lines == [32, 39, 27, 32, 27, 28, 39, 38]
    assert session["continue"].startswith("sum 42912.00")


def test_a_finished_block_that_used_the_heap():
    session = Session(build(TIMELINE), f"tbreak {place(TIMELINE, 'order')} if @blockIdx(5)", "run",
                      "cuda block 4 thread 1",
                      "print own != 0", "print ticket / 64", "continue")
    assert session.values == ["true", "4"]
    assert session["continue"].endswith(Session(build(TIMELINE), "run")["run"][-60:])


def test_listings_stay_short_for_a_billion_threads():
    session = Session(build(TIMELINE), f"tbreak {place(TIMELINE, 'grind')} if @blockIdx(3) && @threadIdx(64)", "run",
                      *(f"info cuda {what}" for what in "threads blocks warps lanes kernels devices".split()),
                      "cuda block 1048575 thread 1023", "print blockIdx.x * blockDim.x + threadIdx.x",
                      arguments=["huge"])
    assert sum(int(row[4]) for row in rows(session["info cuda threads"])) == 1 << 30
    assert len(rows(session["info cuda threads"])) == 5
    assert [row[2:4] for row in rows(session["info cuda blocks"])] == [
        ["3", "finished"], ["1", "running"], ["1048572", "not"]]
    assert [row[0] for row in rows(session["info cuda warps"])] == ["0-1", "2", "3-31"]
    assert rows(session["info cuda lanes"])[0][0] == "0-31"
    assert rows(session["info cuda kernels"])[0][2:5] == ["grind", "(1048576,1,1)", "(1024,1,1)"]
    assert "sm_90" in session["info cuda devices"]
    assert session.values == [str((1 << 30) - 1)]


def test_lanes_and_steps_of_a_warp():
    session = Session(build(VARIABLES), "tbreak 34 if @blockIdx(1)", "run", "next warp", "lanes i p.id", "next warp",
                      "next warp", "lanes/block i * 2, tile[threadIdx.x]", "lanes nonsense")
    assert session.lines == [34, 35, 37, 38]
    assert "thread (1,0,0)" in session.first("next warp")
    assert [row[2:] for row in rows(session["lanes i p.id"])] == [
        [str(64 + lane), str(1064 + lane),
         *("(inactive: at line 37)".split() if lane % 2 == 0 else [])] for lane in range(32)]
    assert [(int(row[2]), float(row[3])) for row in rows(session["lanes/block"])] == [
        (2 * i, 1.25 * i - 4.75) for i in range(64, 128)]
    assert session["lanes nonsense"].startswith('No symbol "nonsense"')


def test_steps_of_a_block_and_frozen_warps():
    session = Session(build(VARIABLES), "tbreak 31", "run", "next block", "info cuda warps", "next block 2",
                      "info cuda warps", "freeze", "next", "continue", "print speeds[0]", "print speeds[32]", "thaw",
                      "freeze 2", "continue")
    assert [(row[0], row[-1]) for reply in session.each("info cuda warps") for row in rows(reply)] == [
        ("0-1", "variables.cu:32"), ("0-1", "variables.cu:34")]
    assert "is frozen" in session["next"]
    assert "Only frozen warps" in session.first("continue")
    assert session.values == ["0", "2.25"]
    assert "no such warp" in session["freeze 2"]
    assert session.last("continue").startswith("sum 42912.00")


def test_small_floats_and_vectors():
    expected = {"brain": "3.5", "pair": "{x = 0.25, y = -2}", "small": "1.8", "(float)small": "1.75",
                "wide + 0": "-384",
                "both": "{0.5, 3}", "quad": "{x = 1, y = 2, z = 3, w = 4.5}"}
    assert at_numbers(*(f"print {expression}" for expression in expected)).values == list(expected.values())


def test_calls_have_no_lasting_effect():
    session = at_numbers("print z * square", "print (z * z)[1]", "print bump(counter)", "print bump(counter)",
                         "print *counter", "print collatz(27)", "print bump(0)", "continue")
    assert session.values == ["{re = -11, im = -2}", "4", "5", "5", "0", "111"]
    assert session.first("print bump(counter)").startswith("bumped\n")
    assert "bad memory access" in session["print bump(0)"]
    assert "0 tickets" in session["continue"]
    session = Session(build(LANGUAGE), f"break {place(LANGUAGE, 'all')} if factorial(t) == 6", "run",
                      "print board.doubled()",
                      "print plus_t(4)", "print larger(1.5f, 7.0f)", "print swapped(given)")
    assert session.values == ["8", "7", "7", "{first = -8, second = 1.5}"]


def test_virtual_calls():
    assert at_numbers("print shape->corners()", "print shape->Shape::corners()", "print shape->area(2)").values == [
        "4", "0", "18"]


def read_png(path):
    data = path.read_bytes()
    width, height = struct.unpack(">II", data[16:24])
    packed, at = b"", 8
    while at < len(data):
        size, kind = struct.unpack(">I4s", data[at:at + 8])
        packed += data[at + 8:at + 8 + size] if kind == b"IDAT" else b""
        at += size + 12
    raw, stride = zlib.decompress(packed), width * 3 + 1
    picture = [bytearray(stride + 2)]
    for y in range(height):
        row, above = bytearray(3) + raw[y * stride + 1:(y + 1) * stride], picture[-1]
        for x in range(3, len(row)) if raw[y * stride] else ():
            a, b, c = row[x - 3], above[x], above[x - 3]
            guesses = [0, a, b, (a + b) // 2, min((a, b, c), key=lambda near: abs(a + b - c - near))]
            row[x] = (row[x] + guesses[raw[y * stride]]) % 256
        picture.append(row)
    return lambda x, y: tuple(picture[1 + int(y * height)][3 + 3 * int(x * width):][:3])


def test_view(tmp_path):
    session = at_numbers("view field 4 8", f"view field 1 32 {tmp_path}/field.png", "view field 100 100", "view field",
                         f"view field 1 32 {tmp_path}/missing/field.png", "view partial")
    assert session["view field 4 8"].splitlines()[0] == (
        "4 x 8 float, from -3 to 26; 2 unwritten (?); 1 NaN (N), the first at row 1, column 1.")
    assert session["view field 4 8"].splitlines()[2][4:6] == "NN"
    assert session["view field 4 8"].splitlines()[4].endswith("@@????")
    pixel = read_png(tmp_path / "field.png")
    assert (pixel(9.5 / 32, 0.5), pixel(31.5 / 32, 0.5)) == ((255, 0, 0), (128, 128, 128))
    assert sum(pixel(0.5 / 32, 0.5)) < sum(pixel(15.5 / 32, 0.5)) < sum(pixel(29.5 / 32, 0.5))
    assert "Only 128 elements" in session["view field 100 100"]
    assert "number of rows" in session["view field"]
    assert "Cannot write" in session.last("view field 1")
    assert session["view partial"].startswith("1 x 8 float, from 1 to 4; 4 unwritten")


def test_memory_code_and_displays():
    session = Session(build(LANGUAGE), f"tbreak {place(LANGUAGE, 'calls')} if t == 2", "run", "x/4dw scratch",
                      "x/s text",
                      "x/2fg factors", "x/2xb &flags", "x/i $pc", "disassemble swapped", "display/x t + 14", "next")
    shown = [session[command].split("\t", 1)[1] for command in ("x/4dw", "x/s", "x/2fg", "x/2xb")]
    assert shown == ["40\t41\t42\t43", '"a\\tb"', "0.1\t2.5", "0xe5\t0x6e"]
    assert session["x/i $pc"].startswith("=> 0x")
    assert session["next"].endswith("1: /x t + 14 = 0x10")
    address = re.search(rf"^{line(LANGUAGE, 'swap')}\t.*\n +(0x\w+):", session["disassemble swapped"], re.M)[1]
    assert "swapped (p=" in Session(build(LANGUAGE), f"break *{address}", "run")["run"]


def test_dprintf_prints_once_for_each_thread():
    session = Session(build(VARIABLES), 'dprintf 38 if i % 100 < 2, "%03d %.1f %V\\n", i, speed, p.phase',
                      "break 39 if i == 201",
                      'dprintf 38, "%d"', "run", "reverse-next 2", "next 2", "continue")
    assert re.findall(r"^\d{3} .*", session.text, re.M) == [
        "000 -5.8 Phase::Solid", "001 -5.8 Phase::Liquid", "100 19.2 Phase::Liquid", "101 244.2 Phase::Gas",
        "200 44.2 Phase::Gas", "201 494.2 Phase::Solid"]
    assert "more conversions" in session["dprintf 38,"]


def test_catching_launches():
    session = Session(build(TIMELINE), "set cuda break_on_launch application", "run", "continue",
                      "set cuda break_on_launch none", "catch launch 2", "catch launch mxi", "run", "continue")
    assert "prepare (input" in session.first("run")
    assert "mix (ledger" in session.first("continue")
    assert "mix (ledger" in session.last("run")
    assert session.lines[1:] == [line(TIMELINE, "start")] * 2
    assert '(mxi) never bound. No kernel named "mxi"' in session.last("continue")


def test_a_finding_is_a_stop_to_go_on_from():
    session = Session(build(TIMELINE), "run", "info findings", "next", "continue", "set check race off", "run",
                      "set check rcae on", arguments=["race"])
    assert "[race]" in session.first("run")
    assert "[race]" in session["info findings"]
    assert "0 tickets" in session["continue"]
    assert "0 tickets" in session.last("run")
    assert session.lines == [line(TIMELINE, "collide"), line(TIMELINE, "after_collision")]
    assert "Write a kind" in session["set check rcae on"]
    session = Session(build(TIMELINE), "catch nan", "run", "print t", arguments=["numbers"])
    assert "[nan]" in session["run"]
    assert (session.lines, session.values) == ([line(TIMELINE, "divide")], ["9"])
