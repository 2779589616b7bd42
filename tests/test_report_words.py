"""A report names only what its line used, and gives advice that mends the bug."""

import pytest

from support import build, line, warpstep
from test_checks import OPTIMIZED, check, summary

NAMES, HOST_OBJECTS = "checks/names.cu", "checks/host_objects.cu"

# How each kernel's report begins. Where no variable can be vouched for, the access is given by its address.
BEGINNINGS = {
    "member_alias": "write to out[32],",
    "through_member": "write to alias.q[32],",
    "plain_alias": "write to out[32],",
    "through_alias": "write to alias[32],",
    "written_of_two": "write to a[32],",
    "read_of_two": "read of b[32],",
    "second_member": "write to pair.to[32],",
    "inner_pointer": "write to half[16],",
    "by_reference": "write to beyond,",
    "beside_reference": "write to out[32],",
    "member_array": "write to record->tail[30],",
    "cast": "write to quads[8],",
    "stepped": "write to p[0],",
    "accessor": "write of 4 bytes at 0x",
    "atomic": "atomic operation on out[32],",
    "carved": "misaligned write to values[0],",
    "carved_race": "write to counts[0] races",
    "carved_unwritten": "arithmetic on weights[0], which was never written",
    "shared_alias": "write to tile[32],",
    "two_nulls": "write to second[2], through a null pointer",
    "other_unassigned": "arithmetic on a variable that has not been given a value",
}


@pytest.mark.parametrize("flags", ["-arch=sm_90", "-arch=sm_120", "-gencode arch=compute_90,code=sm_90"])
def test_a_report_names_what_the_access_went_through(flags):
    program = build(NAMES, f"-g -G {flags}")
    expected = dict(BEGINNINGS)
    if "sm_120" in flags:  # Its compiler leaves no trace of these kernels' own pointers.
        del expected["inner_pointer"], expected["stepped"]

    found = {kernel: check(program, kernel)[0]["findings"][0] for kernel in expected}
    assert {kernel: finding["line"] for kernel, finding in found.items()} == {
        kernel: line(NAMES, kernel) for kernel in expected}
    assert {kernel: found[kernel]["message"][:len(words)] for kernel, words in expected.items()} == expected


@pytest.mark.parametrize("flags", ["-g -G -arch=sm_90", OPTIMIZED, "-G -arch=sm_90 -cudart shared -Xlinker -s"])
@pytest.mark.parametrize("case", ["copied", "managed", "by_value"])
def test_an_object_that_the_host_constructed_has_the_hosts_vtable(case, flags):
    report, said = check(build(HOST_OBJECTS, flags), case)
    assert summary(report) == [("host-pointer", line(HOST_OBJECTS, "virtual"))]
    assert "vtable is the host's" in said and "construct the object on the device" in said
    assert "cudaMemcpy" not in said and "support" not in said and report["exit_code"] == 1


def test_a_polymorphic_object_in_host_memory_is_not_to_be_copied():
    report, said = check(build(HOST_OBJECTS), "on_host")
    assert summary(report) == [("host-pointer", line(HOST_OBJECTS, "virtual"))]
    assert "construct the object on the device" in said and "cudaMemcpy" not in said


@pytest.mark.parametrize("flags", ["-g -G -arch=sm_90", OPTIMIZED])
def test_a_host_function_that_a_kernel_calls_is_named(flags):
    report, said = check(build(HOST_OBJECTS, flags), "function")
    assert summary(report) == [("host-pointer", line(HOST_OBJECTS, "function"))]
    assert "the host's code for halve" in said and "cudaMemcpyFromSymbol" in said


@pytest.mark.parametrize("case", ["copied", "function"])
def test_the_advice_mends_the_bug(case):
    result = warpstep("check", build(HOST_OBJECTS), case, "fixed")
    assert (result.returncode, result.stdout) == (0, "result 4\n")


def test_a_pointer_that_could_not_be_read_is_not_then_reported_as_null():
    report, said = check(build(HOST_OBJECTS), "table")
    assert summary(report) == [("host-pointer", line(HOST_OBJECTS, "table"))]
    assert "read of table->values, which is host memory; copy it with cudaMemcpy" in said
