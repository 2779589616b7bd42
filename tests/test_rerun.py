"""Running the program again to a write, on a real GPU whose run kept no history."""

import re

import pexpect
import pytest

from gpu_support import IS_REAL, STAND_IN, GpuSession
from support import TIMEOUT, WARPSTEP, build, line, needs_gdb, place
from test_gpu_faults import crashing  # noqa: F401

RERUN = "history/rerun.cu"
IN_LOOP = f"break {place(RERUN, 'add')} if i == 69 && k == 1"


def is_at_the_write(reply, value=-1000):
    arrival = rf"New value = {value}\nStopped in block \(2,0,0\), thread \(6,0,0\), relax .*step=2.*\n"
    return re.search(arrival + rf"{line(RERUN, 'spoil')}\t", reply)


def test_a_script_is_told_the_command_which_comes_to_the_same_stop():
    run = GpuSession(build(RERUN), "break relax if i == 0", 'dprintf total if i == 0, "logged\\n"', IN_LOOP, "run",
                     "continue 5", "origin sum", "origin/rerun sum", "delete 1", "continue",
                     "info launches", "goto launch 3", "why cells[i + k]", "compare cells[0]@4 sums[0]@4",
                     "origin/all cells[i + k]",
                     "origin/rerun cells[i + k]", "goto present", "print k", "info breakpoints")

    assert "This is launch 6, of total" in run["info launches"]
    for command in "info launches", "goto launch", "why", "compare":
        assert "`rerun`" in run[command]
    assert "`origin/rerun cells[i + k]`" in run["origin/all"]

    reply = run["origin/rerun cells[i + k]"]
    assert run.text.count("started") == 2 and "started" in reply
    assert "effects happen again" in reply and is_at_the_write(reply)
    assert not re.search("Breakpoint|logged|not the same", reply)

    assert "block (2,0,0), thread (5,0,0), total" in run["goto present"] and run.values == ["1"]
    assert re.findall(r"^(\d+) +keep (.)", run["info breakpoints"], re.M) == [("2", "y"), ("3", "y")]


def test_rerun_comes_back_to_a_fault_and_to_the_end_of_a_launch():
    run = GpuSession(build(RERUN), "catch launch end relax 4", "run", "rerun", "goto launch 3", "goto present",
                     f"break {place(RERUN, 'assert')} if i == 70", "continue", "continue", "set history run off",
                     "origin/rerun cells[i]", "goto present", "info launches")
    assert re.search(r"block \(3,0,0\).*step=3", run["rerun"])
    assert "In the past: launch 3" in run["goto launch"]
    assert is_at_the_write(run["origin/rerun"])
    assert "it faulted (the present)" in run["info launches"]


@needs_gdb
def test_a_host_buffer_is_found_again_though_its_value_differs(tmp_path):
    run = GpuSession(build(RERUN), f"tbreak {place(RERUN, 'count')} if i == 69", "run", "next 2",
                     "origin/rerun host[i]", "goto present", "print i", arguments=[tmp_path / "runs"])
    assert "host[i] is not the same this time: it was -1000, and is -1001." in run["origin/rerun"]
    assert is_at_the_write(run["origin/rerun"], -1001)
    assert run.values == ["70"]


def test_a_run_that_goes_another_way_is_reported(tmp_path):
    run = GpuSession(build(RERUN), IN_LOOP, "run", "origin/rerun cells[i + k]", arguments=[tmp_path / "runs", "fewer"])
    assert "went another way" in run["origin/rerun"] and "New value" not in run["origin/rerun"]
    assert run.status == 1


def test_a_terminal_is_asked(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    monkeypatch.setenv("NO_COLOR", "1")
    command = [*STAND_IN, "--device", "gpu", "-ex", IN_LOOP, "-ex", "run", str(build(RERUN))]
    with pexpect.spawn(WARPSTEP, command, encoding="utf-8", timeout=TIMEOUT) as terminal:
        terminal.expect_exact("(warpstep) ")
        for answer in "n", "y":
            terminal.sendline("origin/all cells[70]")
            terminal.expect_exact("(y or n) ")
            terminal.sendline(answer)
            terminal.expect(r"\(warpstep[^)]*\) ")
            assert ("started" in terminal.before) == ("New value = -1000" in terminal.before) == (answer == "y")
        terminal.sendline("quit")
        terminal.expect(pexpect.EOF)


@pytest.mark.skipif(IS_REAL, reason="there the program has no PTX")
def test_a_core_dump_leads_to_a_fault_that_has_history(crashing):  # noqa: F811
    run = GpuSession(crashing("lines-assert"), "run", "origin/all param_0", "origin/rerun nonsense", "rerun",
                     "info launches", arguments=["assert"])
    assert "`origin/rerun param_0`" in run["origin/all"]
    assert "nonsense" in run["origin/rerun"] and "Running the program again" not in run["origin/rerun"]
    assert "block (2,0,0), thread (37,0,0)" in run["rerun"]
    assert "insist <<<4, 64>>>; it faulted (the present)" in run["info launches"]
