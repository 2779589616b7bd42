"""Runs the scripts in tests/programs/python under warpstep, with an interpreter that has their libraries.

That is the one of `scripts/prepare.sh python`, or the tests' own on a real GPU. WARPSTEP_TEST_PYTHON names another."""

import functools
import os
import pathlib
import subprocess
import sys

import pytest

from gpu_support import IS_REAL, GpuSession, on_gpu
from support import ROOT, Session, source, warpstep

PREPARED = ROOT / "build" / "python" / "bin" / "python3"
PYTHON = os.environ.get("WARPSTEP_TEST_PYTHON", str(PREPARED) if PREPARED.exists() and not IS_REAL else sys.executable)

# What the libraries compile is kept between runs, and out of the user's own caches.
CACHES = ("CUPY_CACHE_DIR", "TRITON_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR", "TORCH_EXTENSIONS_DIR", "XDG_CACHE_HOME")
for variable in CACHES:
    os.environ[variable] = str(ROOT / "build" / "test-programs" / variable.lower())

# CuPy finds its headers by this, in an environment that has not been activated.
if (pathlib.Path(PYTHON).parent.parent / "conda-meta").exists():
    os.environ["CONDA_PREFIX"] = str(pathlib.Path(PYTHON).parent.parent)

on_both_devices = pytest.mark.parametrize("device", ["cpu", "gpu"])


@functools.cache
def has_library(name):
    finding = f"import importlib.util, sys; sys.exit(not importlib.util.find_spec({name!r}))"
    return subprocess.run([PYTHON, "-c", finding]).returncode == 0


def needs(*libraries):
    missing = [name for name in libraries if not has_library(name)]
    return pytest.mark.skipif(bool(missing), reason=f"{PYTHON} lacks {' and '.join(missing)}")


def run_script(command, script, *arguments, device="cpu", options=(), **settings):
    """`command` is "run" or "check". `script` is a name under tests/programs, or a full path."""
    if device == "gpu":
        return on_gpu(command, *options, PYTHON, source(script), *arguments, **settings)
    return warpstep(command, *options, PYTHON, source(script), *arguments, **settings)


def debug_script(script, *commands, device="cpu", arguments=(), options=()):
    kind = GpuSession if device == "gpu" else Session
    return kind(PYTHON, *commands, arguments=(source(script), *arguments), options=options)
