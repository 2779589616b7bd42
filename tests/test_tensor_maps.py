"""Tensor maps and the copies that use them, compared with what a Hopper GPU gave."""

import json
import re
import sys

import pytest

from support import ROOT, Session, build, line, place, warpstep

ORACLE = ROOT / "tests" / "oracle" / "tensor_oracle.py"
RECORDING = json.loads(ORACLE.with_name("tensor_recording.json").read_text())
MAPS = "hopper/tensor_maps.cu"
HOPPER = "-gencode arch=compute_90a,code=compute_90a"


def debug_build():
    return build(MAPS, f"-g -G {HOPPER}")


def test_maps_and_copies_match_the_gpu():
    result = warpstep("run", sys.executable, ORACLE, "check")
    count = len(RECORDING["checksums"])
    assert result.stdout == f"{count} of {count} groups are as on the GPU\n", result.stdout + result.stderr


@pytest.mark.parametrize("words", RECORDING["faults"])
def test_a_bad_copy_faults_as_on_the_gpu_and_says_why(words):
    result = warpstep("run", sys.executable, ORACLE, "fault", words)
    assert words in result.stderr
    assert RECORDING["faults"][words] in result.stderr


@pytest.mark.parametrize("flags", ["-g -G", "-O3 -lineinfo"])
def test_maps_in_every_space_work_and_check_clean(flags):
    result = warpstep("check", build(MAPS, f"{flags} {HOPPER}"))
    assert result.stdout == "0 wrong\n"
    assert "no findings in 4 launches" in result.stderr


def test_reductions_of_blocks_on_several_threads_all_count():
    assert warpstep("run", "--threads", 8, debug_build()).stdout == "0 wrong\n"


def test_a_map_that_is_larger_than_its_allocation_is_reported():
    result = warpstep("run", debug_build(), "overrun")
    assert re.search(r"read of \d+ bytes at \w+, 0 bytes past the end of 512 bytes allocated", result.stderr)
    assert "in share, block (1,0,0), thread (0,0,0)" in result.stderr


def test_a_copy_is_watched_and_undone():
    session = Session(debug_build(), f"tbreak {place(MAPS, 'load')}", "run", "watch tile[1][2]", "continue",
                      "print tile[1][2]", "delete", f"break {place(MAPS, 'ready')}", "reverse-continue",
                      "print tile[1][2]")
    assert "New value = 1002" in session["continue"]
    assert line(MAPS, "ready") in session.lines
    assert session.values[0] == "1002" != session.values[1]


def test_a_reduction_that_is_watched_is_made_once():
    session = Session(debug_build(), f"tbreak {place(MAPS, 'add')} if @blockIdx(2)", "run", "watch totals[5]",
                      "continue", "delete", "continue")
    assert "Old value = 33" in session.first("continue")
    assert "New value = 40" in session.first("continue")
    assert "0 wrong" in session.last("continue")


def test_what_blackwell_adds():
    program = build("blackwell/tensor_copies.cu", "-lineinfo -gencode arch=compute_100a,code=compute_100a")
    result = warpstep("check", program)
    assert result.stdout.splitlines() == [
        f"{what}: cudaSuccess, 0 wrong"
        for what in ("four rows", "atoms of 32 bytes", "elements of 4 bits", "padded elements")]
    assert "Not supported: a tensor copy with the swizzle that flips 8 bytes" in result.stderr
    assert "no findings in 5 launches" in result.stderr
