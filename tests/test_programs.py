"""Programs give the output that was recorded on a GPU (tests/record.sh)."""

import os
import re
import sys

import pytest

from support import PROGRAMS, ROOT, Session, build, nvcc_version, source, warpstep


def names(folder, of_rules=False):
    """The programs without a recording check themselves, in other tests."""
    return sorted(f"{folder}/{path.stem}.cu" for path in (PROGRAMS / folder).glob("*.expected")
                  if path.stem.endswith("_rules") == of_rules)


def expected(name):
    return source(name).with_suffix(".expected").read_text()


@pytest.mark.parametrize("flags", ["-g -G", "-O3 -lineinfo"])
@pytest.mark.parametrize("name", names("correct") + names("features"))
def test_output_matches_the_gpu(name, flags):
    oldest_cuda = 13 if re.search("api_errors|block_size|graph|rare", name) else 12
    if name.startswith("features") and nvcc_version() < (oldest_cuda, 0):
        pytest.skip("its output was recorded with a later CUDA")
    if "api_errors" in name:
        flags = flags.replace("-O3 -lineinfo", "-G")  # Optimised, its hungry kernel needs too few registers to fail.
    program = build(name, f"{flags} -arch=sm_90")
    result = warpstep("run", program)
    assert (result.stdout, result.returncode) == (expected(name), 0), result.stderr
    # The debugger runs blocks in order, on code that keeps the user's variables.
    wrong_on_purpose = ("-ex", "set check all off") if "api_errors" in name else ()
    debugged = warpstep("--batch", *wrong_on_purpose, "-ex", "run", "-ex", "continue", program)
    assert debugged.stdout.count("[The program exited norm") == 1
    assert warpstep("run", "--seed", 1, "--threads", 3, program).stdout == expected(name)


@pytest.mark.skipif(nvcc_version() < (13, 0), reason="they are written for the headers of CUDA 13")
@pytest.mark.parametrize("name", names("features", of_rules=True))
def test_calls_follow_the_gpus_rules(name):
    """These programs are nearly all host code, so one build is enough. Many of their calls fail on purpose."""
    result = warpstep("run", build(name, "-arch=sm_90"))
    assert (result.stdout, result.returncode) == (expected(name), 0), result.stderr


@pytest.mark.parametrize("name", names("correct"))
def test_debugging_leaves_the_output_alone(name):
    program = build(name)
    kernels = re.findall(r"__global__ void (\w+)", source(name).read_text())
    session = Session(program, *(f"tbreak {kernel}" for kernel in kernels), "run",
                      *["next 3", "info locals", "continue"] * len(kernels))
    assert len(session.stops) == len(kernels)
    assert [text for text in session.text.splitlines() if text in expected(name).splitlines()] == \
        expected(name).splitlines()


@pytest.mark.parametrize("instruction_set", ["portable", "avx2", "avx512"])
def test_instructions_match_the_gpu(instruction_set):
    result = warpstep("run", sys.executable, ROOT / "tests/oracle/oracle.py", "check",
                      env={**os.environ, "WARPSTEP_SIMD": instruction_set})
    assert re.fullmatch(r"\d{4} forms match\n", result.stdout), result.stdout + result.stderr


@pytest.mark.parametrize("threads", [1, 2, 8])
def test_blocks_take_effect_in_order(threads):
    program = build("scenarios/order.cu")
    assert warpstep("run", "--seed", 1, "--threads", threads, program).stdout == "in order\n"
    session = Session(program, "break chain if blockIdx.x % 250 == 249", "run", "continue", "continue",
                      options=("--threads", threads, "-ex", "set check all off"))  # Its blocks race on purpose.
    assert session.stops == [(1, 249, 0), (1, 499, 0)]
    assert "in order" in session.last("continue")


def test_the_manual_lists_what_the_code_supports():
    assert warpstep("--supported").stdout == (ROOT / "docs/supported.md").read_text()
