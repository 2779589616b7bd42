"""A kernel that reads the clock while it waits is deadlocked only if no time would end its wait."""

import pytest

from support import Session, build, place, warpstep

WAITS = "features/timed_waits.cu"
DEBUG, OPTIMISED = "-g -G -arch=sm_90", "-O3 -lineinfo -arch=sm_90"
in_both_builds = pytest.mark.parametrize("flags", [DEBUG, OPTIMISED])


@in_both_builds
@pytest.mark.parametrize("seed", [[], ["--seed", 3]])
@pytest.mark.parametrize("kernel", ["barrier_stuck", "flag_stuck", "semaphore_stuck", "second_wait_stuck"])
def test_a_wait_of_the_library_that_never_ends_is_a_deadlock(kernel, seed, flags):
    result = warpstep("check", *seed, build(WAITS, flags), kernel)
    assert result.stderr.startswith(f"{place(WAITS, kernel)}: error: deadlock"), result.stderr
    assert result.stdout.endswith("cudaErrorLaunchTimeout 0\n")


@in_both_builds
@pytest.mark.parametrize("kernel", ["gives_up", "tries_again", "uses_short_clock", "waits_for_host"])
def test_a_wait_that_will_end_is_left_to_do_so(kernel, flags):
    assert warpstep("run", build(WAITS, flags), kernel).stdout == "cudaSuccess 1\n"


@in_both_builds
def test_what_follows_a_timeout_happens_once(flags):
    assert warpstep("run", build(WAITS, flags), "is_freed_late").stdout == "timed out\ncudaSuccess 1\n"


def test_the_stop_names_the_barrier_and_can_be_left_backwards():
    waiting = place(WAITS, "barrier_stuck")
    session = Session(build(WAITS, DEBUG), "run", f"break {waiting}", "reverse-continue", arguments=["barrier_stuck"])
    assert f"met still expects 1 of its 65 arrivals (phase 0, awaited by threads 0-63 at {waiting})" in session["run"]
    assert "Breakpoint 1" in session["reverse-continue"]
