"""Correct kernels check clean, and `check` finds each of their mutants that is a bug, but for those in missed.txt."""

import os
import subprocess
import sys

import pytest

from support import ROOT, TIMEOUT, WARPSTEP, nvcc_version


def test_mutants_of_correct_kernels():
    if nvcc_version() != (13, 0):
        pytest.skip("the lists name the mutants of nvcc 13.0's PTX")

    result = subprocess.run([sys.executable, ROOT / "tests/mutation/measure.py", "--jobs", "2"], text=True,
                            capture_output=True, env={**os.environ, "WARPSTEP": WARPSTEP}, timeout=3 * TIMEOUT)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "| All | 531 |" in result.stdout
