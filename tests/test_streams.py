"""What the checks and the debugger see of work that is neither a kernel nor a copy: cuBLAS calls, and waits for words.

The results and errors of those calls are compared with a GPU's in test_programs.py.
"""

import pytest

from support import Session, build, nvcc_version, place, warpstep

LIBRARY = "checks/library_calls.cu"
needs_cuda_13 = pytest.mark.skipif(nvcc_version() < (13, 0), reason="it is written for the headers of CUDA 13")


def test_cublas_calls_that_are_ordered_give_no_finding():
    result = warpstep("check", build(LIBRARY))
    assert (result.stdout, result.returncode) == ("32 1024\n", 0), result.stderr


@pytest.mark.parametrize("bug, words, mark", [
    ("early_call", "a read by a cuBLAS call", "multiplies"),
    ("early_kernel", "races with a write by a cuBLAS call", "multiplies"),
    ("early_host", "that a cuBLAS call may still be writing", "copies"),
    ("unwritten_sum", "uninitiali", "counts"),
    ("too_long", "cublasScopy_v2 was given 1025 elements", "copies"),
])
def test_a_bug_around_a_cublas_call_is_found(bug, words, mark):
    result = warpstep("check", build(LIBRARY), bug)
    assert words in result.stderr and place(LIBRARY, mark) in result.stderr
    assert result.returncode != 0


def test_origin_names_a_cublas_call():
    session = Session(build(LIBRARY), f"break {place(LIBRARY, 'counts')}", "run", "origin values[3]")
    assert "a cuBLAS call" in session["origin"] and place(LIBRARY, "multiplies") in session["origin"]


@needs_cuda_13
def test_a_word_orders_two_streams():
    result = warpstep("check", build("features/flags_between_streams.cu"))
    assert (result.stdout, result.returncode) == ("passed\n", 0), result.stderr


@needs_cuda_13
def test_a_graph_is_queried_and_runs_its_waits_last():
    result = warpstep("run", build("scenarios/graph_queries.cu", "-arch=sm_90"))
    assert (result.stdout, result.returncode) == (f"{5 + 3 * 7}\n", 0), result.stderr
