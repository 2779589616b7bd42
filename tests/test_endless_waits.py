"""`warpstep check` ends, with a finding, where the program would wait for ever."""

import json

import pytest
from support import build, line, warpstep

PROGRAM = "checks/endless_waits.cu"


def check(*arguments):
    result = warpstep("check", "--require-cuda-init", "no", "--json", "-", build(PROGRAM), *arguments)
    return json.loads(result.stdout)


@pytest.mark.parametrize("scenario, kind, mark, words", [
    ("barrier", "out-of-bounds", "meet", "cannot reach that kind of memory"),
    ("value", "deadlock", "await", "to equal 2; it is 1,"),
])
def test_a_wait_that_cannot_end_and_its_repaired_twin(scenario, kind, mark, words):
    finding, = check(scenario)["findings"]
    assert (finding["kind"], finding["line"]) == (kind, line(PROGRAM, mark)) and words in finding["message"]
    assert check(scenario, "fixed")["exit_code"] == 0


@pytest.mark.parametrize("scenario", ["thread", "chain"])
def test_a_value_that_comes_late_is_no_deadlock(scenario):
    assert check(scenario)["exit_code"] == 0
