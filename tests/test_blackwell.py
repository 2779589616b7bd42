"""Tensor memory and tcgen05. No Blackwell GPU has been compared, so each program checks its own results."""

import pytest

from support import Session, build, line, place, warpstep

PRODUCTS, MOVES, SUMS = "blackwell/products.cu", "blackwell/moves.cu", "blackwell/sums.cu"
TARGET = "-gencode arch=compute_100a,code=compute_100a"


def optimised(name):
    return build(name, f"-lineinfo {TARGET}")


def debuggable(name):
    return build(name, f"-g -G {TARGET}")


def cells(reply):
    """The rows of a table, without its titles."""
    return [row.split() for row in reply.splitlines()[1:]]


@pytest.mark.parametrize("command", ["run", "check"])
@pytest.mark.parametrize("program, output", [
    (lambda: optimised(PRODUCTS), "32 of 32 products are right\n"),
    (lambda: optimised(MOVES), "cudaSuccess: 0 of 32024 values are wrong\n"),
    (lambda: debuggable(SUMS), "compute capability 10.0\ncudaSuccess, 0 wrong\n"),
], ids=["products", "moves", "sums"])
def test_a_correct_program_passes_its_own_check(command, program, output):
    result = warpstep(command, program())
    assert (result.returncode, result.stdout) == (0, output), result.stderr


def test_code_for_the_very_gpu_is_preferred():
    assert warpstep("run", build("blackwell/specific.cu", "-arch=sm_100a")).stdout == "sm_100a\n"


@pytest.mark.parametrize("mistake, mark, words", [
    ("leak", "end", "the block ends with columns 0 to 31 of tensor memory still allocated"),
    ("unallocated", "load", "columns 28 to 35 of tensor memory, but the block has not allocated column 32"),
    ("other_lanes", "load", "reaches lanes 64 to 95 of tensor memory, but warp"),
    ("odd_count", "allocate", "tcgen05.alloc is given 48 columns"),
    ("after_permit", "allocate", "comes after the block's tcgen05.relinquish_alloc_permit"),
    ("freed_twice", "free", "the address 0x0, where no allocation of tensor memory starts"),
    ("no_room", "no_room", "deadlock"),
    ("one_thread", "allocate", "needs all 32 threads of the warp, but has only 1"),
    ("too_wide", "multiply", "tcgen05.mma has D in columns 0 to 63"),
    ("bad_shape", "multiply", "has M = 96 and N = 8"),
    ("hopper_descriptor", "multiply", "needs bits 46 to 48 to be 1 in the descriptor of A"),
    ("absolute_address", "multiply", "Not supported: tcgen05.mma has an absolute leading address"),
    ("overrun", "multiply", "past the end of the __shared__ variable b"),
    ("shift", "shift", "the modifier .shift is not modelled"),
])
def test_a_mistake_is_a_fault_that_says_why(mistake, mark, words):
    result = warpstep("run", debuggable(SUMS), mistake)
    assert words in result.stderr and place(SUMS, mark) in result.stderr
    assert result.returncode != 0


@pytest.mark.parametrize("built", [optimised, debuggable])
@pytest.mark.parametrize("how", ["set", "flip"])
def test_naming_the_odd_block_by_its_bit_is_refused(how, built):
    result = warpstep("run", built(MOVES), how)
    assert "odd block by bit 24 of a shared address. Use mapa" in result.stderr
    assert place(MOVES, "odd_block") in result.stderr and result.returncode != 0


def test_tensor_memory_is_shown_and_goes_back_in_time():
    """After each lap, block 9 has added 8 * (lane + 9) * column."""
    show = "info tensor-memory 1-2 2-3"
    session = Session(debuggable(SUMS), f"break {place(SUMS, 'multiply')} if @blockIdx(9) && lap > 0", "run", show,
                      "continue", show, "reverse-continue", show, "info tensor-memory", "info tensor-memory /x 1 1")
    one_lap, two_laps = [["1", "160", "240"], ["2", "176", "264"]], [["1", "320", "480"], ["2", "352", "528"]]
    assert [cells(reply) for reply in session.each(show)] == [one_lap, two_laps, one_lap]
    assert session.lines == [line(SUMS, "multiply")] * 3
    assert cells(session["info tensor-memory"]) == [["0x0", "0-31", place(SUMS, "allocate")]]
    assert cells(session["info tensor-memory /x"]) == [["1", "0x42a00000"]]


def test_tensor_memory_that_cannot_be_shown():
    session = Session(debuggable(SUMS), f"break {place(SUMS, 'allocate')}", "run", "info tensor-memory",
                      "info tensor-memory 0 0", "info tensor-memory 128 0", "info tensor-memory 3-1 0",
                      "info tensor-memory /s 0 0")
    assert session["info tensor-memory"] == "The block has no tensor memory allocated."
    assert "Not all of those columns are allocated" in session["info tensor-memory 0"]
    assert "Give lanes from 0 to 127" in session["info tensor-memory 128"]
    assert "Give lanes from 0 to 127" in session["info tensor-memory 3-1"]
    assert "/f, /d or /x" in session["info tensor-memory /s"]
