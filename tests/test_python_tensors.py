"""PyTorch's tensors and CuPy's arrays are allocations of their own, named by shape and line."""

import os
import re

import numpy
import pytest

from gpu_support import IS_REAL
from python_support import debug_script, needs, on_both_devices, run_script
from support import line, place

CUPY, TORCH, TRAINING = "python/cupy_arrays.py", "python/torch_tensors.py", "python/torch_training.py"
NUMBA, IN_PLACE = "python/numba_arrays.py", "python/triton_in_place.py"
MEMCHECK = ("--tool", "memcheck")


def errors_of(result):
    return [text for text in (result.stdout + result.stderr).splitlines() if ": error: " in text]


def only_error(script, case, device, options=()):
    result = run_script("check", script, case, device=device, options=options)
    assert len(errors_of(result)) == 1 and result.returncode == 1, result
    return errors_of(result)[0]


def assert_checks_clean(script, *arguments, device, **settings):
    """Under `run` nothing is followed, so that gives the library's own answers."""
    plain = run_script("run", script, *arguments, device=device, **settings)
    checked = run_script("check", script, *arguments, device=device, **settings)
    assert (plain.returncode, checked.returncode) == (0, 0), (plain, checked)
    assert "not as warpstep knows it" not in checked.stderr
    return plain.stdout, checked.stdout


# CuPy

@needs("cupy")
@on_both_devices
@pytest.mark.parametrize("options", [(), MEMCHECK])
def test_an_overrun_towards_the_next_array_names_its_own(device, options):
    error = only_error(CUPY, "overrun", device, options)
    assert f"0 bytes past the end of the array float32[4, 32] allocated at {place(CUPY, 'overrun')};" in error
    assert f"launched at {place(CUPY, 'fill')}" in error


@needs("cupy")
@pytest.mark.parametrize("case, device, words", [
    ("underrun", "gpu", "4 bytes before the start of the array float32[100]"),
    ("own_pool", "cpu", "0 bytes past the end of the array float32[3]"),
    ("long_copy", "gpu", "over the end of, the array float32[100]"),
])
def test_other_ways_out_of_an_array(case, device, words):
    assert f"{words} allocated at {place(CUPY, case)}" in only_error(CUPY, case, device)


@needs("cupy")
@on_both_devices
def test_a_freed_array_is_not_replaced_by_the_next(device):
    error = only_error(CUPY, "use_after_free", device, MEMCHECK)
    assert f"the array float32[128] allocated at {place(CUPY, 'old')} and freed at {place(CUPY, 'del')}" in error
    assert error.endswith("[use-after-free]")


@needs("cupy")
@on_both_devices
def test_an_empty_array_is_unwritten_though_its_memory_has_been_used(device):
    error = only_error(CUPY, "read_of_empty", device)
    assert f"508 bytes into the array float32[128] allocated at {place(CUPY, 'empty')}" in error
    assert error.endswith("[uninitialized]")


@needs("cupy")
@on_both_devices
def test_correct_arrays_are_clean_and_their_pool_counts_as_it_would_alone(device):
    plain, checked = assert_checks_clean(CUPY, "correct", device=device)
    assert checked == plain


@needs("cupy")
@on_both_devices
def test_the_debugger_shows_a_pointers_array_and_stops_at_its_overrun(device, tmp_path):
    session = debug_script(CUPY, "tbreak fill_indices", "run", "print out + 2", "print out + 128",
                           f"dump npy {tmp_path}/out.npy out + 28", "view out 16 16", "print *out@129", "continue",
                           device=device, arguments=["overrun"])
    assert [re.sub(r".*0x\w+ ", "", value) for value in session.values] == [
        "<array float32[4, 32]+8>", "<array float32[4, 32]+512, past its end>", "{0 <repeats 128 times>, <unreadable>}"]
    assert numpy.array_equal(numpy.load(tmp_path / "out.npy"), numpy.zeros(100))
    assert session["view"] == "out has only 128 numbers, not 256."
    assert f"past the end of the array float32[4, 32] allocated at {place(CUPY, 'overrun')}" in session["continue"]


# Numba

@needs("numba")
@on_both_devices
def test_numbas_arrays_are_named_too(device):
    error = only_error(NUMBA, "", device)
    assert f"0 bytes past the end of the array int16[5, 3] allocated at {place(NUMBA, 'allocate')}" in error


# Triton

@needs("triton", "cupy")
def test_updating_a_small_tile_in_place_is_no_race_but_reversing_it_is():
    result = run_script("check", IN_PLACE, device="gpu" if IS_REAL else "cpu")
    lines = [set(map(int, re.findall(r"in_place.py:(\d+)", error)[:3])) for error in errors_of(result)]
    assert len(lines) == 2, result
    assert line(IN_PLACE, "reverse") in lines[0] and line(IN_PLACE, "read_back") in lines[1]


# PyTorch

@needs("torch", "triton")
def test_bugs_are_named_by_their_tensors():
    # PyTorch does not start on the stand-in for a GPU, which cannot load its machine code.
    device = "gpu" if IS_REAL else "cpu"
    result = run_script("check", TORCH, "overrun", "resized", "use_after_free", "read_of_empty", device=device)
    overrun, resized, stale, unwritten = errors_of(result)
    assert f"0 bytes past the end of the tensor bfloat16[4, 32] allocated at {place(TORCH, 'overrun')}" in overrun
    assert f"0 bytes past the end of the tensor int32[2, 64] allocated at {place(TORCH, 'resized')}" in resized
    assert f"the tensor float32[128] allocated at {place(TORCH, 'old')} and freed at {place(TORCH, 'del')}" in stale
    assert f"508 bytes into the tensor float32[128] allocated at {place(TORCH, 'empty')}" in unwritten
    assert "neighbour 0.0\nnew 0.0\n" in result.stdout


@needs("torch", "triton")
def test_correct_tensors_are_clean_and_their_allocator_counts_as_it_would_alone():
    # A graph needs one of PyTorch's own kernels, which have PTX for the newest GPU at most.
    settings = {"device": "gpu"} if IS_REAL else {"device": "cpu", "options": ("--arch", "sm_120")}
    plain, checked = assert_checks_clean(TORCH, "correct", **settings)
    assert checked == plain


@needs("torch", "triton")
@pytest.mark.skipif(not IS_REAL, reason="it takes minutes without a GPU")
@pytest.mark.parametrize("mode, allocator", [("default", "expandable_segments:True"), ("reduce-overhead", "")])
def test_a_compiled_training_loop_is_clean(mode, allocator):
    environment = {**os.environ, "PYTORCH_CUDA_ALLOC_CONF": allocator}
    plain, checked = assert_checks_clean(TRAINING, 30, mode, device="gpu", env=environment)
    assert numpy.allclose(numpy.loadtxt(checked.splitlines()), numpy.loadtxt(plain.splitlines()), atol=0.05)


@needs("torch")
@pytest.mark.skipif(not IS_REAL, reason="it needs NVIDIA's libraries")
def test_the_kernels_of_nvidias_libraries_are_clean(tmp_path):
    (tmp_path / "solve.py").write_text("import torch\n"
                                       "matrix = torch.eye(200, device='cuda').flip(0) * 2\n"
                                       "print(torch.linalg.solve(matrix, torch.ones(200, device='cuda')).sum().item())")
    assert assert_checks_clean(tmp_path / "solve.py", device="gpu") == ("100.0\n", "100.0\n")
