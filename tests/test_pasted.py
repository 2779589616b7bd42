"""Expressions that are pasted from a source line give what the program itself computes for them."""
import functools
import math
import re
import struct

import pytest

from support import Session, build, place, warpstep

PASTED = "cpp/pasted.cu"
FULL = "-g -G -arch=sm_90"
BARE = FULL + " -DBARE"


@functools.lru_cache(maxsize=None)
def printed():
    """The rows of each part of the program: the kind, the size, the value and the text of an expression."""
    output = warpstep("run", build(PASTED, FULL)).stdout
    names_and_rows = re.split(r"^part (\w+)\n", output, flags=re.M)[1:]
    return {name: [row.split("|", 3) for row in rows.splitlines()]
            for name, rows in zip(names_and_rows[::2], names_and_rows[1::2])}


def value_of(text):
    return next(value for rows in printed().values() for _, _, value, other in rows if other == text)


def agrees(reply, expected, size, tolerance):
    shown = re.fullmatch(r"\$\d+ = (\S+)( '.*')?", reply)
    if not shown:
        return False
    number = {"true": "1", "false": "0"}.get(shown[1], shown[1])
    if re.fullmatch(r"-?\d+", expected):
        return number == expected

    actual = float(number) if size == "8" else struct.unpack("f", struct.pack("f", float(number)))[0]
    return math.isclose(actual, float(expected), rel_tol=tolerance)


@pytest.mark.parametrize("flags", [FULL, BARE], ids=["compiled in", "not compiled in"])
def test_every_expression_has_the_programs_value_and_size(flags):
    commands, checks = [], []
    for part, rows in printed().items():
        commands += [f"tbreak {place(PASTED, part)}", "continue" if commands else "run"]
        for kind, size, value, text in rows:
            if kind == "own" and flags == BARE:
                continue

            # A half is printed with too few digits to be read back as a float.
            pasted = f"print (float)({text})" if size == "2" and "e" in value else f"print {text}"
            tolerance = 1e-6 if kind == "near" and flags == BARE else 0
            checks.append((len(commands), text, size, value, tolerance))
            commands += [pasted, f"print sizeof({text})"]

    replies = Session(build(PASTED, flags), *commands).replies
    wrong = [(text, value, size, replies[at], replies[at + 1]) for at, text, size, value, tolerance in checks
             if not agrees(replies[at], value, size, tolerance) or not replies[at + 1].endswith(f"= {size}")]
    assert len(checks) > 200
    assert not wrong, "\n".join(map(str, wrong))


def test_groups_print_as_values_and_answer_for_each_lane_in_a_condition():
    condition = " && ".join(f"{text} == {value_of(text)}" for text in [
        "grid.block_rank()", "tile.meta_group_rank()", "active.thread_rank()", "block.group_index().y", "%laneid"])
    session = Session(build(PASTED, BARE), f"break {place(PASTED, 'all active')} if {condition}", "run", "print tile",
                      "print block", "print active", "info locals", "print tile.shfl(1, 0)", "print/r warp", "continue")

    assert "block (3,1,0), thread (13,5,0)" in session["run"]
    answers = ", ".join(f"{name} = {value_of(f'tile.{name}()')}"
                        for name in ["thread_rank", "size", "meta_group_rank", "meta_group_size"])
    assert session["print tile"] == f"$1 = thread_block_tile<8> {{{answers}}}"
    assert session["print block"] == (f"$2 = thread_block {{thread_rank = {value_of('block.thread_rank()')}, "
                                      "size = 128, group_index = {x = 3, y = 1, z = 0}}")
    assert session["print active"].endswith(f"size = {value_of('active.size()')}, mask = 0x24922492}}")
    for name in ["grid = grid_group", "cluster = cluster_group", "large = thread_block_tile<64>",
                 "some = thread_group"]:
        assert f"{name} {{thread_rank = " in session["info locals"]
    assert "shfl needs the group's other threads" in session["print tile.shfl(1, 0)"]
    assert "metaGroupRank" in session["print/r warp"]
    assert "exited normally" in session["continue"]


def test_a_register_is_tested_traced_and_changed_through_another_type():
    as_float = value_of("*(float *)&u")
    condition = f"*(float *)&bits == {as_float} && max(sqrtf(x), y) > 1 && ((char *)&bits)[i + 5] == 0x41"
    session = Session(build(PASTED, BARE), f"break {place(PASTED, 'calls')} if {condition}", "run", "print/f bits",
                      "print &bits", "print ((float *)&bits)[1]", "print ((char *)&bits)[i]",
                      "origin ((float *)&wide)[1]", "continue", "set var ((__half2 *)&bits)->x = 2",
                      "set var ((char *)&bits)[i + 8] = 0x7f", "print/x bits", "set var bits = 0x7f800001",
                      "print/x __float_as_uint(*(float *)&bits)")

    assert "thread (13,5,0)" in session["run"]
    assert agrees(session["print/f bits"], as_float, "4", 0)
    assert session["print &bits"] == "The value is not in memory, so it has no address."
    assert "out of range" in session["print ((float *)&bits)[1]"]
    assert "out of range" in session["print ((char *)&bits)[i]"]
    assert place(PASTED, "wide") in session["origin"]
    assert session.values[-2:] == ["0x7f214000", "0x7f800001"]


def test_origin_looks_through_a_conversion_that_keeps_the_value():
    session = Session(build(PASTED, BARE), f"break {place(PASTED, 'calls')}", "run", "origin data[1]",
                      "origin (double)__ldg(data + 1)")
    assert session.first("origin").replace("data[1]", "(double)__ldg(data + 1)") == session.last("origin")
    assert place(PASTED, "upload") in session.last("origin")


def test_a_statements_end_is_ignored_and_what_cannot_be_computed_is_refused_by_name():
    refusals = {
        "__shfl_down_sync(~0u, x, 1)": "__shfl_down_sync needs the other threads",
        "Triple{1, 2, 3}": "needs a constructor of Triple",
        "cuda::std::bit_cast<double>(u)": "two types of one size",
        "reinterpret_cast<int>(x)": "cannot convert a float",
        "triple.items[i++]": "An assignment cannot be part of an expression",
        "%laneids": 'No PTX register named "%laneids"',
        "sqrtf(x, x)": "sqrtf",
        "1.5q": 'Invalid number "1.5q"',
    }
    session = Session(build(PASTED, BARE), f"break {place(PASTED, 'grammar')}", "run", "print i + 1; // i = 9",
                      "print i /* = 3 */ * 2;", "print Int<4>{} * _2{} + i",
                      *(f"print {text}" for text in refusals))

    assert session.values == ["-4", "-10", "3"]
    for text, reason in refusals.items():
        assert reason in session[f"print {text}"]
