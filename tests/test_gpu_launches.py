"""Launches that CUDA turns down, and arguments that the host and the device lay out differently, on both devices."""

import json

import pytest

from gpu_support import IS_REAL, on_gpu
from support import ROOT, build, line, warpstep

LAUNCHES = "checks/launches.cu"

REJECTED = {
    "wide_block": "a block has 2048 threads, and the limit is 1024",
    "empty_grid": "its grid is empty",
    "tall_grid": "its grid is (1,70000,1)",
    "much_shared": "the launch of store failed with cudaErrorInvalidValue: it asks for 100000 bytes of dynamic shared",
    "past_bounds": "a block has 128 threads, and its launch bounds",
    "configured": "a block has 2048 threads",
    "no_kernel": "cudaLaunchKernel failed with cudaErrorInvalidDeviceFunction",
    "attribute": "cudaFuncSetAttribute failed with cudaErrorInvalidValue",
    "packed": "CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES: it passes 16 bytes of arguments, and the kernel takes 12",
}

BAD_ARGUMENTS = {
    "aligned": "argument 2 of fall, settings, has 20 bytes on the host and 32 on the device: its member gravity is at "
               "offset 4 on the host and 16 on the device",
    "reordered": "but not the same layout: its member last is at offset 0 on the host and 4 on the device",
    "retyped": "its member factor has 8 bytes on the host and 4 on the device",
    "extended": "has 8 bytes on the host and 4 on the device",
    "packed": "the launch of store passes 8 bytes of arguments, and the kernel takes 12",
}


def findings_on_both(program, name):
    """The virtual GPU's findings, as lines and messages. The real one must give the very same."""
    found = []
    for result in warpstep("check", "--json", "-", program, name), on_gpu("check", "--json", "-", program, name):
        findings = json.loads(result.stdout)["findings"]
        assert all(finding["kind"] == "api-error" for finding in findings), result.stderr
        found.append([(finding["line"], finding["message"]) for finding in findings])

    assert found[0] == found[1]
    return found[0]


def assert_found(findings, expected):
    assert [number for number, _ in findings] == [line(LAUNCHES, mark) for mark in expected]
    for (_, message), words in zip(findings, expected.values()):
        assert words in message


def test_a_launch_that_is_turned_down():
    assert_found(findings_on_both(build(LAUNCHES), "rejected"), REJECTED)


def test_a_launch_that_the_runtime_of_cuda_12_turns_down_by_itself():
    nvcc = ROOT / "build/cuda12/bin/nvcc"
    if not IS_REAL or not nvcc.exists():
        pytest.skip("it needs a GPU, and `scripts/prepare.sh cuda12`")
    program = build(LAUNCHES, "-g -G -ccbin g++ -arch=sm_90", nvcc=str(nvcc))
    assert_found(findings_on_both(program, "rejected"), REJECTED)


def test_arguments_whose_layouts_differ():
    assert_found(findings_on_both(build(LAUNCHES), "arguments"), BAD_ARGUMENTS)


def test_an_optimised_build_still_has_the_sizes():
    findings = findings_on_both(build(LAUNCHES, "-g -O2 -arch=sm_90"), "arguments")
    assert [number for number, _ in findings] == [line(LAUNCHES, mark) for mark in ("aligned", "extended", "packed")]
    assert "20 bytes on the host and 32 on the device" in findings[0][1]


def test_lambdas_and_odd_types_are_sound():
    assert findings_on_both(build(LAUNCHES), "sound") == []
