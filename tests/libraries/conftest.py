"""These tests build programs with large libraries, so only `make test-libraries` runs them."""

import os
import pathlib
import sys

import pytest

TESTS = pathlib.Path(__file__).resolve().parent.parent
sys.path.insert(0, str(TESTS))  # For support.py.


@pytest.fixture(scope="session")
def cutlass_flags():
    """nvcc's flags for a program that uses CUTLASS."""
    folder = pathlib.Path(os.environ.get("CUTLASS_INCLUDE", TESTS.parent / "build/cutlass/include"))
    assert (folder / "cute").is_dir(), "run scripts/prepare.sh cutlass"
    return f"-g -G -arch=sm_90 --expt-relaxed-constexpr -I{folder}"
