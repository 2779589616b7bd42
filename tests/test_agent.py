"""The agent gets into an interpreter however that is started, and leaves the program as it found it."""

import os
import sys

import pytest

from gpu_support import on_gpu
from support import warpstep

SURROUNDINGS = "import sys; print(sorted(globals()), sys.path, sys.argv)"
HAS_AGENT = "import sys; print('warpstep.agent' in sys.modules)"


@pytest.mark.parametrize("flags", [(), ("-I",), ("-S", "-E")])
def test_the_agent_starts_whatever_the_interpreters_flags(flags):
    assert warpstep("run", sys.executable, *flags, "-c", HAS_AGENT).stdout == "True\n"


def test_the_agent_starts_below_a_script_that_sets_its_own_path():
    assert warpstep("run", "env", "PYTHONPATH=.", sys.executable, "-c", HAS_AGENT).stdout == "True\n"


def test_the_agent_leaves_no_name_or_path_behind():
    alone = os.popen(f"{sys.executable} -c '{SURROUNDINGS}'").read()
    assert warpstep("run", sys.executable, "-c", SURROUNDINGS).stdout == alone


@pytest.mark.parametrize("run", [warpstep, on_gpu])
def test_the_agent_reaches_warpstep(run):
    result = run("run", sys.executable, "-c", "from warpstep.agent import link; link.notice('é'); link.ask('nothing')")
    assert "warpstep: é\n" in result.stderr
    assert "LinkError: there is no such request" in result.stderr
