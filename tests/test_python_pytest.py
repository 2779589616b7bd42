"""The pytest plugin fails the test whose kernel had a finding."""

import os
import re
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from gpu_support import IS_REAL, on_gpu
from python_support import PYTHON, needs, on_both_devices
from support import ROOT, TIMEOUT, WARPSTEP, build, place, source, warpstep

KERNELS = "python/suite_kernels.cu"
ORDINARY = "not fault and not late or skips"
OUTCOMES = {
    "test_clean": "passed",
    "test_overrun[8]": "failure",
    "test_overrun[16]": "failure",
    "test_clean_after_overrun": "passed",
    "test_own_stream[1]": "passed",
    "test_own_stream[2]": "passed",
    "test_set_up": "error",
    "test_tear_down": "error",
    "test_fails_anyway": "failure",
    "test_skips_too_late": "failure",
    "test_child": "failure",
    "test_unittest": "failure",
    "test_content_xfail": "skipped",
    "test_content_expected": "passed",
    "test_content_ignored": "passed",
    "test_other_kind_ignored": "failure",
    "test_expected_in_vain": "failure",
    "test_unknown_kind": "error",
}


class Suite:
    """A copy of suite.py, and the outcomes of its last run as its JUnit report has them."""

    def __init__(self, folder):
        self.folder = folder
        shutil.copy(source("python/suite.py"), folder / "test_kernels.py")
        library = build(KERNELS, "-g -G -arch=sm_90 -shared -Xcompiler -fPIC", output="kernels.so")
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
        self.environment.update(KERNELS=str(library), WARPSTEP=WARPSTEP, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")

    def arguments(self, chosen, *flags):
        return ["-m", "pytest", "-q", "--strict-markers", "-Werror", "--junitxml=junit.xml", "-k", chosen, *flags]

    def check(self, chosen, *flags, device="cpu", options=(), python=sys.executable):
        run = on_gpu if device == "gpu" else warpstep
        return run("check", *options, python, *self.arguments(chosen, *flags), cwd=self.folder, env=self.environment)

    def run_with_package(self, chosen, *flags):
        command = [sys.executable, *self.arguments(chosen, "-p", "warpstep.pytest_plugin", *flags)]
        environment = {**self.environment, "PYTHONPATH": str(ROOT / "python")}
        return subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True,
                              timeout=TIMEOUT)

    @property
    def cases(self):
        return {case.get("name"): case for case in ElementTree.parse(self.folder / "junit.xml").iter("testcase")}

    @property
    def outcomes(self):
        return {name: case[0].tag if len(case) else "passed" for name, case in self.cases.items()}

    def report(self, name):
        return self.cases[name][0].text


@pytest.fixture
def suite(tmp_path):
    return Suite(tmp_path)


def assert_each_has_its_own_report(suite):
    assert suite.outcomes == OUTCOMES

    counts = {"test_overrun[8]": 8, "test_overrun[16]": 16, "test_set_up": 10, "test_tear_down": 11,
              "test_fails_anyway": 12, "test_skips_too_late": 13, "test_child": 14, "test_unittest": 15}
    for name, count in counts.items():
        [error] = re.findall(rf"{place(KERNELS, 'fill')}: error: .*", suite.report(name))
        assert re.search(rf"\b{count * 4}[- ]byte", error) and error.endswith("[out-of-bounds]"), name
        assert f"thread ({count},0,0)" in suite.report(name)


@on_both_devices
def test_each_test_is_charged_with_its_own_findings(suite, device):
    result = suite.check(ORDINARY, device=device)
    assert_each_has_its_own_report(suite)
    assert "'own' == 'failure'" in suite.report("test_fails_anyway")
    assert "expects a finding of the kind race" in suite.report("test_expected_in_vain")
    assert "no kind of finding 'racing'" in suite.report("test_unknown_kind")

    assert result.returncode == 1
    assert "about to overrun" in result.stdout
    assert "error:" not in result.stderr and "out-of-bounds" in result.stderr


def test_workers_of_xdist_keep_their_findings_apart(suite):
    pytest.importorskip("xdist")
    assert suite.check(ORDINARY, "-p", "xdist.plugin", "-n", "2").returncode == 1
    assert_each_has_its_own_report(suite)


@needs("pytest")
def test_findings_that_tests_are_content_with_count_as_suppressed(suite):
    result = suite.check("content", python=PYTHON)
    assert result.returncode == 0, result.stdout
    assert "2 passed" in result.stdout and "1 xfailed" in result.stdout
    assert re.search(r"no findings in 3 launches, and \d suppressed", result.stderr)


def test_the_scouts_findings_fail_each_test_too(suite):
    suite.check("test_overrun or test_clean_after_overrun", device="gpu", options=["--tool", "memcheck"])
    assert list(suite.outcomes.values()) == ["failure", "failure", "passed"]


def test_a_suppressed_finding_fails_no_test(suite):
    (suite.folder / "known").write_text("out-of-bounds:fill\n")
    assert suite.check("test_overrun", options=["--suppressions", "known"]).returncode == 0
    assert list(suite.outcomes.values()) == ["passed", "passed"]


def test_a_finding_stops_the_run_under_x_and_is_in_the_log(suite):
    suite.check("test_overrun", "-x", options=["--log-file", "log"])
    assert suite.outcomes == {"test_overrun[8]": "failure"}
    assert f"{place(KERNELS, 'fill')}: error: " in (suite.folder / "log").read_text()


def test_a_launch_that_is_still_waiting_is_charged_to_its_test(suite):
    suite.check("test_late or after_late")
    assert suite.outcomes == {"test_late": "failure", "test_clean_after_late": "passed"}


def test_a_finding_outside_any_test_is_left_to_check(suite):
    suite.environment["OVERRUN_AT_IMPORT"] = "1"
    result = suite.check("test_clean_after_overrun")
    assert suite.outcomes == {"test_clean_after_overrun": "passed"}
    assert result.returncode == 1 and f"{place(KERNELS, 'fill')}: error: " in result.stderr


@on_both_devices
def test_tests_after_a_fault_are_not_blamed(suite, device):
    suite.check("test_fault or after_fault", device=device)
    assert suite.outcomes == {"test_fault": "failure", "test_after_fault": "skipped"}
    assert "[assert]" in suite.report("test_fault")
    assert "in test_kernels.py::test_fault" in suite.report("test_after_fault")


@pytest.mark.skipif(not IS_REAL, reason="only a GPU runs machine code")
def test_a_fault_in_machine_code_is_charged_to_the_test_that_did_not_wait_for_it(suite):
    flags = "-g -O3 -gencode arch=compute_90,code=sm_90 -shared -Xcompiler -fPIC"
    suite.environment["KERNELS"] = str(build(KERNELS, flags, output="kernels.so"))
    suite.check("test_fault or after_fault", device="gpu")
    assert suite.outcomes == {"test_fault": "failure", "test_after_fault": "skipped"}
    assert "[assert]" in suite.report("test_fault")


def test_a_run_that_left_tests_out_after_an_expected_fault_does_not_pass(suite):
    result = suite.check("expected_fault or after_fault")
    assert suite.outcomes == {"test_expected_fault": "passed", "test_after_fault": "skipped"}
    assert result.returncode == 3


def test_the_plugin_can_be_turned_off(suite):
    result = suite.check("test_overrun", "-p", "no:warpstep")
    assert list(suite.outcomes.values()) == ["passed", "passed"]
    assert result.returncode == 1 and "error:" in result.stderr


@pytest.mark.parametrize("chosen, options, status", [
    ("test_overrun", "", 1), ("test_overrun", "--skip out-of-bounds", 0), ("test_clean_after_late", "", 0),
    ("in_vain", "", 1), ("matches_nothing", "", 5)])
def test_the_option_starts_warpstep_and_keeps_pytests_status(suite, chosen, options, status):
    result = suite.run_with_package(chosen, "--warpstep", f"--warpstep-options={options}")
    assert result.returncode == status, result
    assert re.search("warpstep: .*finding", result.stderr)


def test_without_warpstep_a_test_that_expects_a_finding_is_skipped(suite):
    assert suite.run_with_package("content_expected").returncode == 0
    assert suite.outcomes == {"test_content_expected": "skipped"}


def test_the_option_says_when_warpstep_is_missing(suite):
    suite.environment["WARPSTEP"] = "/no/such/warpstep"
    result = suite.run_with_package("test_clean", "--warpstep")
    assert result.returncode == 4 and "WARPSTEP names /no/such/warpstep" in result.stderr
