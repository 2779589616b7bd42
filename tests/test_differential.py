"""Random kernels show the values, and stop at the lines, that the same code has on the host."""

import subprocess
import sys

import pytest

from support import ROOT, TIMEOUT, nvcc_version


@pytest.mark.parametrize("name", ["sm_75", "sm_90", "sm_120", "no-ptx"])
def test_random_kernels(name):
    if name == "sm_120" and nvcc_version() < (12, 8):
        pytest.skip("this CUDA toolkit cannot build for sm_120")

    kept = ROOT / "build" / "test-programs" / f"differential-{name}"
    result = subprocess.run([sys.executable, ROOT / "tests/differential/compare.py", "--count", "20", "--build", name,
                             "--keep", kept], capture_output=True, text=True, timeout=3 * TIMEOUT)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "20 kernels" in result.stdout
