"""NVTX's memory annotations are honoured on both devices, and agree with what compute-sanitizer said on a GPU."""

import json
import os

import pytest
from gpu_support import IS_REAL, GpuSession, on_gpu
from support import ROOT, Session, build, line, nvcc_version, place, warpstep

pytestmark = pytest.mark.skipif(nvcc_version() < (12, 9), reason="this CUDA toolkit's NVTX has no memory annotations")

POOLS = "checks/pools.cu"
SANITIZER_SAID = json.loads((ROOT / "tests/oracle/pools.json").read_text())
REGISTERED = f"registered at {place(POOLS, 'add_regions')}"
PERMITTED = f"under the permissions set at {place(POOLS, 'permit')}"
BOUNDS, FREED, UNWRITTEN, WRONG = "out-of-bounds", "use-after-free", "uninitialized", "api-error"

# For each faulty job: the kind of its one finding, the mark of its line, and some of its words.
FAULTY = {
    "overrun": (BOUNDS, "fill", f'write to values[50], 0 bytes past the end of the region "weights" (200 bytes) '
                                f'{REGISTERED}'),
    "read_overrun": (BOUNDS, "look", "read of values[50], 0 bytes past the end of a region of 200 bytes"),
    "partial_overrun": (BOUNDS, "fill", "196 bytes into, and over the end of, a region of 198 bytes"),
    "overrun_in_large_grid": (BOUNDS, "fill_in_turn", "write to values[50]"),
    "overrun_into_neighbour": (BOUNDS, "fill", "write to values[64], 0 bytes past the end of a region of 256 bytes"),
    "never_registered": (BOUNDS, "fill", "4096 bytes into a pool of 4194304 bytes"),
    "after_release": (FREED, "fill", f"{REGISTERED} and unregistered at {place(POOLS, 'release')}"),
    "after_release_by_handle": (FREED, "fill", "0 bytes into a region of 200 bytes"),
    "after_reset": (FREED, "fill", "0 bytes into a region of 200 bytes"),
    "after_end_of_pool": (FREED, "fill", "256 bytes into a pool of 4194304 bytes"),
    "after_shrinking": (BOUNDS, "fill", "write to values[25], 0 bytes past the end of a region of 100 bytes"),
    "nested_overrun": (BOUNDS, "fill", "0 bytes past the end of a region of 200 bytes"),
    "many_regions": (BOUNDS, "fill", "write to values[4], 0 bytes past the end of a region of 16 bytes"),
    "copy_overrun": (BOUNDS, "copy_overrun", "a copy writes 204 bytes"),
    "copy_after_release": (FREED, "copy_after_release", "a copy reads 200 bytes"),
    "memset_overrun": (BOUNDS, "memset_overrun", "a memset writes 204 bytes"),
    "unwritten_again": (UNWRITTEN, "look", "values[0], 0 bytes into a region of 200 bytes"),
    "unwritten_growth": (UNWRITTEN, "look", "values[50], 200 bytes into a region of 400 bytes"),
    "unmarked": (UNWRITTEN, "look", "values[49]"),
    "unmarked_allocation": (UNWRITTEN, "look", "values[49]"),
    "read_only": (BOUNDS, "fill", f"which this launch may only read {PERMITTED}"),
    "read_only_allocation": (BOUNDS, "fill_in_turn", '"table", 4194304 bytes allocated'),
    "write_only": (BOUNDS, "look", "may only write"),
    "no_atomics": (BOUNDS, "tally", "may not use with atomics"),
    "read_only_on_device": (BOUNDS, "fill", "may only read"),
    "read_only_for_peers": (BOUNDS, "fill", "may only read"),
    "bound": (BOUNDS, "fill", "may only read"),
    "bound_until_destroyed": (BOUNDS, "fill", "may only read"),
    "bound_to_one_stream": (BOUNDS, "fill", "may only read"),
    "bound_in_one_thread": (BOUNDS, "fill", "may only read"),
    "excluded_on_creation": (BOUNDS, "fill", "may not write"),
    "excluded_on_binding": (BOUNDS, "fill", "may not write"),
    "overlapping_regions": (WRONG, "add_regions", "which overlaps a region of 200 bytes"),
    "region_outside_pool": (WRONG, "add_regions", "which does not lie within a pool of 1024 bytes"),
    "released_twice": (FREED, "release", "where none is registered"),
    "grown_into_neighbour": (WRONG, "resize", "which overlaps a region of 200 bytes"),
    "pool_beyond_allocation": (WRONG, "add_pool", "which does not lie within 4194304 bytes allocated"),
}
CORRECT = ["memset_of_two_regions", "memset_of_pool", "offsets_from_pool", "reuse", "copy_to_read_only", "layout",
           "pool_of_host_memory", "release_while_queued"]

# compute-sanitizer passes these, although NVTX's headers or its own manual forbid them.
BEYOND_SANITIZER = {"overrun_into_neighbour", "copy_overrun", "copy_after_release", "memset_overrun",
                    "excluded_on_creation", "excluded_on_binding", "overlapping_regions", "region_outside_pool",
                    "grown_into_neighbour"}

# On a GPU a region keeps what it held, and the scout does not know which region a pointer came from.
MISSED_ON_GPU = {"unwritten_again"}
MISSED_BY_SCOUT = {"overrun_into_neighbour"} | {job for job, (kind, _, _) in FAULTY.items() if kind == UNWRITTEN}

# The stand-in's runtime fills memory without a call of the driver. To save time, it gets only one job of each sort.
GPU_JOBS = sorted(FAULTY.keys() - MISSED_ON_GPU) if IS_REAL else [
    "overrun", "overrun_in_large_grid", "after_release", "many_regions", "copy_overrun", "unmarked", "read_only",
    "write_only", "no_atomics", "bound_to_one_stream", "released_twice"]


def findings(*arguments, options=(), run=warpstep, **more):
    result = run("check", "--json", "-", *options, build(POOLS), *arguments, **more)
    assert "did not stop on the CPU" not in result.stderr
    report = json.loads(result.stdout)
    assert report["exit_code"] == (1 if report["findings"] else 0)
    return report["findings"]


def assert_only_the_faulty_twin_is_found(job, **how):
    kind, mark, words = FAULTY[job]
    found = findings(job, **how)
    assert [(finding["kind"], finding["line"]) for finding in found] == [(kind, line(POOLS, mark))]
    assert words in found[0]["message"]
    assert findings(job, "fixed", **how) == []


@pytest.mark.parametrize("job", FAULTY)
def test_a_faulty_job_and_its_repaired_twin(job):
    assert_only_the_faulty_twin_is_found(job)


@pytest.mark.parametrize("job", CORRECT)
def test_a_correct_job_is_clean(job):
    assert findings(job, options=["--leaks"]) == []


def test_the_expected_findings_are_those_of_compute_sanitizer():
    # It only warns of what it does not support, such as nested pools.
    reported = {run for run, said in SANITIZER_SAID.items() if said and not said.startswith("Warning")}
    warned_of = {run for run, said in SANITIZER_SAID.items() if said.startswith("Warning")}
    assert reported == (FAULTY.keys() | {"leak"}) - BEYOND_SANITIZER - warned_of
    assert {run.split()[0] for run in SANITIZER_SAID} == {*FAULTY, *CORRECT, "leak"}


def test_a_region_that_is_never_unregistered_is_a_leak():
    region, pool = findings("leak", options=["--leaks"])
    assert region["message"] == f'nothing unregisters the region "forgotten" (200 bytes) {REGISTERED}'
    assert (region["kind"], pool["kind"], pool["line"]) == ("leak", "leak", line(POOLS, "allocation"))
    assert findings("leak") == [] and findings("leak", "fixed", options=["--leaks"]) == []


def test_overruns_of_two_regions_by_one_line_are_two_findings():
    assert [(found["line"], found["count"]) for found in findings("two_overruns")] == [(line(POOLS, "fill"), 1)] * 2
    assert findings("two_overruns", "fixed") == []


def test_a_kind_that_is_skipped_is_not_reported():
    assert findings("after_release", options=["--skip", FREED]) == []
    assert len(findings("after_release", options=["--only", FREED])) == 1


def test_annotations_at_random_give_findings_and_no_crash():
    result = warpstep("check", "--leaks", build(POOLS), "nonsense")
    assert (result.returncode, result.stdout) == (1, "done\n")
    assert '[31mred"' in result.stderr and "\033" not in result.stderr


def test_the_users_own_nvtx_tool_is_left_in_place():
    environment = {**os.environ, "NVTX_INJECTION64_PATH": "libm.so.6"}
    shown = warpstep("check", "printenv", "NVTX_INJECTION64_PATH", env=environment)
    assert shown.stdout == "libm.so.6\n" and "NVTX_INJECTION64_PATH is set" in shown.stderr
    assert findings("overrun", env=environment) == []


def test_a_plain_run_has_no_nvtx_tool():
    assert warpstep("run", "printenv", "NVTX_INJECTION64_PATH").stdout == ""


def test_the_debugger_stops_at_an_overrun_and_names_the_region():
    session = Session(build(POOLS), "run", "print values + 3", "continue", arguments=["overrun"])
    assert "Stopped in block (0,0,0), thread (50,0,0)" in session["run"]
    assert session["print"].endswith(' <"weights"+12>')
    assert "exited normally" in session["continue"]


def test_the_debugger_checks_the_blocks_that_it_otherwise_skips():
    session = Session(build(POOLS), "run", arguments=["overrun_in_large_grid"])
    assert "Stopped in block (100,0,0)" in session["run"]


@pytest.mark.parametrize("job", GPU_JOBS)
def test_gpu_path_finds_the_same(job):
    assert_only_the_faulty_twin_is_found(job, run=on_gpu)


@pytest.mark.parametrize("job", [job for job in GPU_JOBS if job not in MISSED_BY_SCOUT])
def test_gpu_scout_finds_the_same(job):
    assert_only_the_faulty_twin_is_found(job, run=on_gpu, options=["--tool", "memcheck"])


@pytest.mark.parametrize("job", CORRECT if IS_REAL else ["offsets_from_pool", "reuse"])
def test_gpu_scout_passes_a_correct_job(job):
    assert findings(job, run=on_gpu, options=["--tool", "memcheck", "--leaks"]) == []


def test_gpu_runs_all_but_the_block_that_leaves_its_region():
    session = GpuSession(build(POOLS), "run", "continue", arguments=["overrun_in_large_grid"], options=["--scout-all"])
    assert "Stopped in block (100,0,0)" in session["run"]
    assert session.blocks == (200, 1)
