"""CUDA calls work or are refused by name. The programs here check their own results."""

import ctypes
import re

import pytest

from support import SHIM, build, nvcc_version, place, toolkit_header, warpstep

DRIVER, DESCRIPTORS = "features/driver_calls.cu", "features/blas_descriptors.cu"
needs_cuda_13 = pytest.mark.skipif(nvcc_version() < (13, 0), reason="it is written for the headers of CUDA 13")


def check_passes(program):
    result = warpstep("run", program)
    assert (result.stdout, result.returncode) == ("passed\n", 0), result.stderr


@needs_cuda_13
@pytest.mark.parametrize("flags", ["-g", "-g --default-stream per-thread"])
def test_graphs_copies_and_queries_through_the_driver(flags):
    check_passes(build(DRIVER, flags))


@needs_cuda_13
@pytest.mark.parametrize("how", ["linked", "looked_up"])
def test_an_unsupported_driver_call_is_named_with_its_line(how):
    result = warpstep("run", build(DRIVER, "-g"), how)
    assert "cuMulticastAddDevice is not supported" in result.stderr and place(DRIVER, how) in result.stderr
    assert (result.stdout, result.returncode) == ("", 2)


@pytest.mark.skipif(nvcc_version() > (13, 2), reason="the shim stands in for the driver of CUDA 13.2")
def test_every_call_in_the_drivers_header_is_exported():
    names = set(re.findall(r"CUresult CUDAAPI (cu\w+)\(", toolkit_header("cuda.h").read_text()))
    shim = ctypes.CDLL(str(SHIM))
    assert len(names) > 300 and sorted(name for name in names if not hasattr(shim, name)) == []


def test_an_epilogue_of_cublaslt_that_is_not_modelled_is_named():
    program = build(DESCRIPTORS, "-g")
    check_passes(program)
    result = warpstep("run", program, "multiply")
    assert re.search("cublasLtMatmulAlgoGetHeuristic with the epilogue 256 is not supported", result.stderr)
    assert result.returncode == 2


def test_a_stream_is_destroyed_during_a_capture():
    check_passes(build("features/captured_streams.cu", "-g"))


@needs_cuda_13
def test_a_kernel_copies_and_describes_errors():
    check_passes(build("features/device_copies.cu", "-g -G"))


@needs_cuda_13
def test_ptx_is_linked_into_machine_code_at_run_time():
    check_passes(build("features/linked_at_run_time.cu", "-g -arch=sm_90"))


def test_every_kind_of_wait_gives_way():
    program = build("features/waits.cu")
    assert warpstep("run", "--threads", 1, program).stdout == "passed\n"
    assert "passed" in warpstep("--batch", "-ex", "run", program).stdout
