"""warpstep takes compute-sanitizer's place, on its command line and under CTest."""

import json
import os
import pathlib
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from support import ROOT, TIMEOUT, WARPSTEP, build, line, warpstep

SUITE = "checks/ctest_suite.cu"
STAND_IN = str(pathlib.Path(WARPSTEP).with_name("warpstep-compute-sanitizer"))
CTEST = shutil.which(os.environ.get("CTEST", "ctest"))


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT, **options)


def check(options, *jobs):
    result = warpstep("check", "--json", "-", *options, build(SUITE), *jobs)
    return json.loads(result.stdout), result.stderr


def kinds(report):
    return [finding["kind"] for finding in report["findings"]]


# CTest

PROJECT = """
cmake_minimum_required(VERSION 3.19)
project(suite NONE)
include(CTest)
add_test(clean ${PROGRAM} clean)
add_test(overrun ${PROGRAM} overrun)
add_test(several ${PROGRAM} race overrun bad-call leak)
add_test(no_kernel ${PROGRAM})
add_test(skipped ${PROGRAM} skip)
set_tests_properties(skipped PROPERTIES SKIP_RETURN_CODE 77)
"""
OF_MEMCHECK = {"Out-of-bounds": 1, "Api-error": 1, "Leak": 1}
AS_SANITIZER = "-DMEMORYCHECK_TYPE=CudaSanitizer"


@pytest.mark.skipif(not CTEST, reason="CTest is not installed")
@pytest.mark.parametrize("command, settings, several", [
    (STAND_IN, [], OF_MEMCHECK),
    (STAND_IN, ["-DMEMORYCHECK_COMMAND_OPTIONS=check --leaks"], {**OF_MEMCHECK, "Race": 1}),
    (WARPSTEP, [AS_SANITIZER], OF_MEMCHECK),
    (WARPSTEP, [AS_SANITIZER, "-DMEMORYCHECK_COMMAND_OPTIONS=check --leaks"], {**OF_MEMCHECK, "Race": 1}),
    (WARPSTEP, [AS_SANITIZER, "-DMEMORYCHECK_COMMAND_OPTIONS=--tool memcheck --leak-check=full -q"], OF_MEMCHECK),
])
def test_ctest_lists_the_defects(tmp_path, command, settings, several):
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    run(pathlib.Path(CTEST).with_name("cmake"), ".", f"-DPROGRAM={build(SUITE)}", f"-DMEMORYCHECK_COMMAND={command}",
        *settings, cwd=tmp_path, check=True)
    said = run(CTEST, "-T", "memcheck", "--no-compress-output", cwd=tmp_path).stdout

    outcomes = dict(re.findall(r"MemCheck +#\d: (\w+) \.+\W+(\w+)", said))
    assert outcomes == {"clean": "Passed", "overrun": "Failed", "several": "Failed", "no_kernel": "Passed",
                        "skipped": "Skipped"}
    totals = {name: int(count) for name, count in re.findall(r"^(\S+) - (\d+)$", said, re.M)}
    assert totals == {**several, "Out-of-bounds": 2}

    analysis = ElementTree.parse(next(tmp_path.glob("Testing/*/DynamicAnalysis.xml")))
    tests = {test.findtext("Name"): test for test in analysis.findall("DynamicAnalysis/Test")}
    defects = {name: {defect.get("type"): int(defect.text) for defect in test.iter("Defect")}
               for name, test in tests.items()}
    assert {name: found for name, found in defects.items() if found} == {"overrun": {"Out-of-bounds": 1},
                                                                         "several": several}
    assert "error: write to values[32]" in tests["overrun"].findtext("Log")


@pytest.mark.parametrize("arguments, status, ending", [
    (["clean"], 0, "0 errors"),
    (["overrun"], 1, "1 error"),
    (["--error-exitcode", "0", "overrun", "skip"], 77, "1 error"),
    (["--check-exit-code", "no", "skip"], 77, "0 errors"),
])
def test_a_script_gets_the_summary_and_the_status_that_it_expects(arguments, status, ending):
    options, jobs = (arguments[:2], arguments[2:]) if arguments[0].startswith("--") else ([], arguments)
    result = run(STAND_IN, *options, build(SUITE), *jobs)
    assert (result.returncode, result.stdout.splitlines()[-1]) == (status, f"========= ERROR SUMMARY: {ending}")


def test_what_was_not_checked_is_said():
    assert "not looked for: uninitialized, race, barrier" in run(WARPSTEP, "--tool", "memcheck", build(SUITE)).stdout
    assert run(STAND_IN, "-q", build(SUITE), "clean").stdout == ""
    assert run(STAND_IN, "true").returncode == 2
    assert "========= Incomplete check\n" in run(STAND_IN, "/no/such/program").stdout


# Options

REFUSED = {"check-cache-control", "check-optix", "check-optix-leaks", "detect-missing-module-unload",
           "generate-coredump", "read", "save", "target-processes-filter", "track-unused-memory", "xml"}


def test_every_option_of_compute_sanitizer_is_known():
    options = json.loads((ROOT / "tests/oracle/sanitizer_options.json").read_text())
    manual = (ROOT / "docs/compute-sanitizer.md").read_text()
    refused = set()
    for name, default in options.items():
        value = [] if default is None else [default or ("/dev/null" if name == "suppressions" else "1")]
        result = warpstep("check", f"--{name}", *value, "--version")
        if result.returncode:
            assert f"--{name} is not supported: " in result.stderr
            refused.add(name)
        assert re.search(f"--{name}[ `]", manual), name
    assert refused == REFUSED


@pytest.mark.parametrize("options, words", [
    ("--nvtx off", "--nvtx no is not supported: "),
    ("--language=fortran", "count from 0"),
    ("--launch-timeout soon", "takes a number"),
    ("--print-level debug", "takes one of info|warn|error|fatal"),
    ("--force-blocking-launches no", "leave both out"),
    ("--kernel-name kns=fill,collide", "needs a KEY= of its own"),
    ("--kernel-name regex=^(?!fill)", "use --kernel-name-exclude"),
    ("--kernel-name regex=[fill\\", "is not supported between brackets"),
])
def test_what_cannot_be_honoured_is_refused(options, words):
    result = warpstep("check", *options.split(), "true")
    assert result.returncode == 2 and words in result.stderr


@pytest.mark.parametrize("options, found, launches", [
    (["--kernel-name", "regex=fil{1,2}ILi1"], ["out-of-bounds"], 1),
    (["--kernel-name", r"regex=^_Z\d(?:co)l+?ide,kns=ILi1ELi1"], ["out-of-bounds", "race"], 2),
    (["--kernel-name-exclude", r"regex=Z[\d\-]collide"], ["out-of-bounds"], 2),
    (["--kernel-name=kne=fill<1, 1>,kne=collide"], ["out-of-bounds", "race"], 2),
    (["--kernel-name", "regex=fill<1, ?1>"], ["out-of-bounds"], 1),
    (["--force-blocking-launches", "yes", "-s1", "-c", "1"], ["out-of-bounds"], 1),
    (["-s1", "-c", "1", "--report-api-errors", "extended", "--force-blocking-launches"], ["out-of-bounds"], 1),
])
def test_launches_are_chosen(options, found, launches):
    report, _ = check(options, "clean", "overrun", "race")
    assert (kinds(report), report["launches"]) == (found, launches)


@pytest.mark.parametrize("options, found", [
    ("--tool memcheck --track-stream-ordered-races all", ["early_use", "early_free"]),
    ("--tool memcheck --track-stream-ordered-races use-before-alloc", ["early_use"]),
    ("--tool memcheck --track-stream-ordered-races use-after-free", ["early_free"]),
    ("--track-stream-ordered-races no", ["collide"]),
])
def test_races_with_stream_ordered_memory_are_chosen(options, found):
    report, _ = check(options.split(), "race", "stream-ordered")
    assert [finding["line"] for finding in report["findings"]] == [line(SUITE, mark) for mark in found]


def test_options_change_what_is_printed():
    assert "the kernel is _Z4fillILi1ELi1EEvPi\n" in check(["--demangle", "no"], "overrun")[1]
    assert "the kernel is void fill<1, 1>(int*)\n" in check(["--demangle=full"], "overrun")[1]
    assert check(["--prefix", "gpu:"], "race")[1].startswith("gpu: WARPSTEP\ngpu: Race\ngpu:     ctest_suite.cu:")

    report, said = check(["--print-level", "fatal"], "overrun")
    assert report["exit_code"] == 1 and said.startswith("warpstep: 1 finding")


def test_a_status_that_is_not_checked_is_passed_on():
    """So does compute-sanitizer 13.0 on an H200."""
    assert check([], "clean", "skip")[0]["exit_code"] == 3
    report, said = check(["--check-exit-code=false"], "clean", "skip")
    assert report["exit_code"] == 77 and "77" not in said


def test_libraries_are_preloaded():
    result = warpstep("check", "--preload-library", "libm.so.6,libdl.so.2", "cat", "/proc/self/maps")
    assert "/libdl" in result.stdout


@pytest.mark.parametrize("status", ["0", "1", "2"])
def test_whether_a_run_was_complete_does_not_depend_on_the_exit_code(status):
    def is_successful(*program):
        result = warpstep("check", "--error-exitcode", status, "--sarif", "-", *program)
        return json.loads(result.stdout[result.stdout.index("{"):])["runs"][0]["invocations"][0]["executionSuccessful"]

    assert is_successful(build(SUITE), "overrun")
    assert not is_successful("true")
    assert not is_successful("sh", "-c", f"{build(SUITE)} overrun; {build('scenarios/stops.cu')} api")
