"""The fixtures that several files of tests share, and the choice of fewer cases."""

import collections
import os

import pytest

from windows_support import require_wine, warm_wine


@pytest.fixture(scope="session")
def wine():
    """The folder of the tests' Wine prefix. `@needs_wine` asks for this."""
    require_wine()
    with warm_wine() as prefix:
        yield prefix


@pytest.fixture
def no_gdb(tmp_path, monkeypatch):
    """Puts a program in gdb's place, and fails the test if it was started."""
    gdb = tmp_path / "gdb"
    gdb.write_text('#!/bin/sh\ntouch "$0.started"\n')
    gdb.chmod(0o755)
    monkeypatch.setenv("WARPSTEP_GDB", str(gdb))
    yield
    assert not (tmp_path / "gdb.started").exists()


# These spend their time in compilers, in Python, or in the parts of warpstep that no sanitizer is built into.
MOSTLY_OTHER_PROGRAMS = {f"test_{topic}" for topic in (
    "agent", "builds", "cuda_abi", "differential", "forms", "mutation", "python_api", "python_compilers",
    "python_pytest", "python_torch_compile", "python_triton_launches", "structure", "windows_process",
    "windows_programs", "windows_takeover")}


def pytest_collection_modifyitems(config, items):
    """With FEWER_CASES set, those files are left out, and a test that has many cases keeps its first and its last."""
    if not os.environ.get("FEWER_CASES"):
        return

    cases = collections.defaultdict(list)
    for item in items:
        cases[item.path, item.originalname].append(item)

    left_out = {item for each in cases.values() for item in each[1:-1]}
    left_out |= {item for item in items if item.path.stem in MOSTLY_OTHER_PROGRAMS}
    config.hook.pytest_deselected(items=list(left_out))
    items[:] = [item for item in items if item not in left_out]
