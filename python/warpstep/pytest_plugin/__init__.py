"""The pytest plugin, which fails the test whose kernel had a finding. docs/python-api.md describes it.

This module has the options and the markers. It is loaded in every run of pytest once the package is installed, and so
does nothing else unless the run is under `warpstep check`.
"""

from __future__ import annotations

import os
import shlex
import sys
from collections.abc import Iterator

import pytest

from warpstep.errors import Error
from warpstep.executable import find_executable

MARKERS = [
    "warpstep_expect(*kinds): the test must have a finding of each of these kinds, or of any if none is named",
    "warpstep_ignore(*kinds): findings of these kinds, or of any if none is named, do not fail the test",
]

# With these, pytest's own exit status is passed on unless there is a finding, even if no kernel ran.
KEEP_PYTESTS_STATUS = ["--check-exit-code", "no", "--require-cuda-init", "no"]


def is_checked() -> bool:
    return "warpstep.agent" in sys.modules and os.environ.get("WARPSTEP_PURPOSE") == "check"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("warpstep")
    group.addoption("--warpstep", action="store_true", help="Check CUDA kernels, and fail the tests that have findings")
    group.addoption("--warpstep-options", default="", metavar="OPTIONS",
                    help="Options of `warpstep check`, as in --warpstep-options='--device cpu --skip race'")


def own_command() -> list[str]:
    """The interpreter's whole command line. Python 3.9 does not keep its own options."""
    if hasattr(sys, "orig_argv"):
        return [sys.executable, *sys.orig_argv[1:]]
    if sys.argv[0].endswith(os.path.join("pytest", "__main__.py")):
        return [sys.executable, "-m", "pytest", *sys.argv[1:]]
    return [sys.executable, *sys.argv]


def start_again_under_warpstep(config: pytest.Config) -> None:
    if list(config.invocation_params.args) != sys.argv[1:]:
        raise pytest.UsageError("--warpstep starts the interpreter again, which a call of pytest.main() does not "
                                "allow. Leave it out, and run this program with `warpstep check`.")

    try:
        executable = find_executable()
        options = shlex.split(config.known_args_namespace.warpstep_options)
        sys.stdout.flush()
        os.execv(executable, [executable, "check", *KEEP_PYTESTS_STATUS, *options, "--", *own_command()])
    except (Error, OSError, ValueError) as error:
        raise pytest.UsageError(f"--warpstep: {error}") from None


# This comes before pytest has captured the standard streams, and before any conftest.py has used CUDA.
@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Iterator[None]:
    is_wanted = early_config.known_args_namespace.warpstep
    if is_wanted and "warpstep.agent" not in sys.modules:
        if "WARPSTEP_AGENT" in os.environ:
            raise pytest.UsageError("--warpstep: warpstep cannot get into this interpreter, so it can check nothing")
        start_again_under_warpstep(early_config)
    yield


def pytest_configure(config: pytest.Config) -> None:
    for marker in MARKERS:
        config.addinivalue_line("markers", marker)

    if is_checked() and not config.pluginmanager.is_blocked("warpstep"):
        from warpstep.pytest_plugin.charging import FindingCharger
        config.pluginmanager.register(FindingCharger(), "warpstep")


# Such a test has a bug on purpose, which could spoil other tests' memory if nothing caught it.
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    if config.pluginmanager.has_plugin("warpstep"):
        return

    for item in items:
        if item.get_closest_marker("warpstep_expect"):
            item.add_marker(pytest.mark.skip(reason="it expects a finding, and so needs `warpstep check`"))
