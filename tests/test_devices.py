"""Which GPUs a program sees, and which form of a driver call it gets."""

import collections
import ctypes
import os
import re
import uuid

import pytest

from support import SHIM, build, nvcc_version, toolkit_header, warpstep

pytestmark = pytest.mark.skipif(nvcc_version() < (13, 0), reason="the programs are written for the headers of CUDA 13")

SEVERAL = "features/several_gpus.cu"
NEWEST_VERSION = 13020
FOUND, TOO_OLD = 0, 2


def visible_gpus(value):
    """The UUIDs that the program lists, or its error, and what warpstep says."""
    environment = {name: text for name, text in os.environ.items() if name != "CUDA_VISIBLE_DEVICES"}
    if value is not None:
        environment["CUDA_VISIBLE_DEVICES"] = value

    result = warpstep("run", "--gpus", 3, build(SEVERAL, "-arch=sm_90"), "list", env=environment)
    assert result.returncode == 0, result.stderr
    return result.stdout.split(), result.stderr


def test_contexts_pools_and_advice_on_two_gpus():
    result = warpstep("run", "--gpus", 2, build(SEVERAL, "-arch=sm_90"))
    assert (result.stdout, result.returncode) == ("passed\n", 0), result.stderr


@pytest.mark.parametrize("value, chosen", [("2,0", [2, 0]), ("1", [1]), ("0,2,-1,1", [0, 2]), ("1,7,0", [1]),
                                           ("{2},{1}", [2, 1]), ("{1},GPU-nonsense,{0}", [1])])
def test_the_environment_chooses_and_orders_the_gpus(value, chosen):
    every_gpu, _ = visible_gpus(None)
    assert len(set(every_gpu)) == 3

    names = [f"GPU-{uuid.UUID(digits)}" for digits in every_gpu]
    assert visible_gpus(value.format(*names)) == ([every_gpu[index] for index in chosen], "")


@pytest.mark.parametrize("value, error", [("", "NoDevice"), ("-1", "NoDevice"), ("3,0", "NoDevice"),
                                          ("GPU-", "NoDevice"), ("0,1,0", "InvalidDevice")])
def test_the_environment_leaves_no_gpu(value, error):
    output, said = visible_gpus(value)
    assert output == [f"cudaError{error}"]
    assert (f"CUDA_VISIBLE_DEVICES={value} leaves the program no GPU" in said) == bool(value)


def test_the_calls_of_later_toolkits():
    result = warpstep("run", build("features/later_calls.cu", "-arch=sm_90"))
    assert (result.stdout, result.returncode) == ("passed\n", 0), result.stderr


def test_each_form_of_a_call_is_found_from_its_own_version_on():
    header = toolkit_header("cudaTypedefs.h")
    versions = collections.defaultdict(set)
    for name, version in re.findall(r"\*PFN_(cu[A-Za-z0-9]+)_v(\d+)\)", header.read_text()):
        if int(version) <= NEWEST_VERSION:
            versions[name].add(int(version))
    assert len(versions) > 400

    shim = ctypes.CDLL(str(SHIM))

    def look_up(name, version):
        function, outcome = ctypes.c_void_p(), ctypes.c_int()
        assert shim.cuGetProcAddress_v2(name.encode(), ctypes.byref(function), version, ctypes.c_uint64(0),
                                        ctypes.byref(outcome)) == 0
        return function.value, outcome.value

    for name, introduced in versions.items():
        assert look_up(name, min(introduced) - 10) == (None, TOO_OLD), name
        for number, version in enumerate(sorted(introduced), 1):
            symbol = getattr(shim, name if number == 1 else f"{name}_v{number}")
            assert look_up(name, version) == (ctypes.cast(symbol, ctypes.c_void_p).value, FOUND), (name, version)
            assert look_up(name, version - 10) != look_up(name, version), (name, version)
