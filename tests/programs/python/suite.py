"""A user's tests of the kernels in suite_kernels.cu, many of which have bugs. KERNELS names that library."""

import ctypes
import os
import subprocess
import sys
import time
import unittest

import pytest

kernels = ctypes.CDLL(os.environ["KERNELS"])
DELAY = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda data: time.sleep(1.5))

if os.environ.get("OVERRUN_AT_IMPORT"):
    kernels.run_fill(5, 5)


@pytest.fixture
def bad_start():
    kernels.run_fill(10, 10)


@pytest.fixture
def bad_end():
    yield
    kernels.run_fill(11, 11)


def test_clean():
    kernels.run_fill(8, 7)


@pytest.mark.parametrize("count", [8, 16])
def test_overrun(count):
    print("about to overrun")
    kernels.run_fill(count, count)


def test_clean_after_overrun():
    kernels.run_fill(8, 7)


@pytest.mark.parametrize("turn", [1, 2])
def test_own_stream(turn):
    kernels.run_in_new_stream()


def test_set_up(bad_start):
    pass


def test_tear_down(bad_end):
    pass


def test_fails_anyway():
    kernels.run_fill(12, 12)
    assert "own" == "failure"


def test_skips_too_late():
    kernels.run_fill(13, 13)
    pytest.skip("after the bug")


def test_child():
    script = "import ctypes, os; ctypes.CDLL(os.environ['KERNELS']).run_fill(14, 14)"
    subprocess.run([sys.executable, "-c", script], check=True)


class Case(unittest.TestCase):
    def test_unittest(self):
        kernels.run_fill(15, 15)


@pytest.mark.xfail(strict=True)
def test_content_xfail():
    kernels.run_fill(8, 8)


@pytest.mark.warpstep_expect("race")
def test_content_expected():
    kernels.run_race()


@pytest.mark.warpstep_ignore("out-of-bounds")
def test_content_ignored():
    kernels.run_fill(8, 8)


@pytest.mark.warpstep_ignore("race")
def test_other_kind_ignored():
    kernels.run_fill(8, 8)


@pytest.mark.warpstep_expect("race")
def test_expected_in_vain():
    kernels.run_fill(8, 7)


@pytest.mark.warpstep_ignore("racing")
def test_unknown_kind():
    pass


def test_late():
    kernels.run_late_overrun(DELAY)


def test_clean_after_late():
    pass


@pytest.mark.warpstep_expect("assert")
def test_expected_fault():
    kernels.run_insist(0)


def test_fault():
    kernels.run_insist(0)


def test_after_fault():
    kernels.run_fill(8, 7)
