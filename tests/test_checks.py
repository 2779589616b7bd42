"""`warpstep check` finds each bug on its marked line, and nothing in correct code."""

import json
import os
import re
import shutil
import subprocess

import pexpect
import pytest

from support import PROGRAMS, TIMEOUT, WARPSTEP, Session, build, line, place, source, warpstep

BUGS = "checks/bugs.cu"
OPTIMIZED = "-g -O3 -lineinfo -arch=sm_90"


def check(program, *arguments, options=(), **more):
    result = warpstep("check", "--json", "-", *options, program, *arguments, **more)
    report = json.loads(result.stdout[result.stdout.index('{\n  "version"'):])
    assert report["exit_code"] == result.returncode and report["version"] == 1
    return report, result.stderr


def summary(report):
    return [(finding["kind"], finding["line"]) for finding in report["findings"]]


# For each faulty program: what its message says, and the edit that repairs it.
FAULTY = {
    "divergent_barrier": ("thread (96,0,0) skips this barrier",
                          "        __syncthreads();  // BUG: barrier", "}\n__syncthreads();\nif (t < n) {"),
    "global_race": ("read of total[0]", "*total += inBlock", "atomicAdd(total, inBlock)"),
    "local_overrun": ("write to digits[6], 0 bytes past the end of the local variable digits (24 bytes)",
                      "int digits[MAX_DIGITS]", "int digits[MAX_DIGITS + 1]"),
    "missing_guard": ("write to table[1023], 0 bytes past the end of 4092 bytes allocated at missing_guard.cu:13; "
                      "launched at missing_guard.cu:14", "table[i] =", "if (i < n) table[i] ="),
    "missing_syncthreads": ("write to tile[0] races with a read at missing_syncthreads.cu:13",
                            "point));  // BUG: race", "point));\n__syncthreads();"),
    "oversized_block": ("a block has 2048 threads, and the limit is 1024", "<<<1, n>>>", "<<<2, n / 2>>>"),
    "shallow_copy": ("read of p->coefficients[3], which is host memory", "    cudaMemcpy(dPolynomial,",
                     "cudaMalloc(&polynomial.coefficients, 16);\n"
                     "cudaMemcpy((void *)polynomial.coefficients, coefficients.data(), 16, cudaMemcpyDefault);\n"
                     "cudaMemcpy(dPolynomial,"),
    "shared_overrun": ("atomic operation on counts[10]", "scores[t] / 10]", "min(scores[t] / 10, 9)]"),
    "uninit_shared": ("arithmetic on products[94], which was never written",
                      "if (i < n) products[t] = a[i] * b[i]", "products[t] = i < n ? a[i] * b[i] : 0"),
    "use_after_free": ("allocated at use_after_free.cu:8 and freed at use_after_free.cu:11",
                       "    DeviceBuffer buffer(table)", "static DeviceBuffer buffer(table)"),
}


@pytest.mark.parametrize("name", FAULTY)
def test_a_faulty_program_and_its_repaired_twin(name):
    words, fault, repair = FAULTY[name]
    text = source(f"faulty/{name}.cu").read_text()
    marked = [(match[1], number) for number, row in enumerate(text.splitlines(), 1)
              if (match := re.search(r"// BUG: (\S+)", row))]
    report, said = check(build(f"faulty/{name}.cu"))
    assert summary(report) == marked[:1] and report["exit_code"] == 1
    assert words in report["findings"][0]["message"] and report["findings"][0]["file"] == f"{name}.cu"
    assert f"{name}.cu:{marked[0][1]}: error: " in said and text.splitlines()[marked[0][1] - 1] in said

    twin = build(f"faulty/{name}.cu").parent / "twin.cu"
    assert fault in text
    twin.write_text(text.replace(fault, repair))
    report, _ = check(build(str(twin)))
    assert (report["findings"], report["exit_code"]) == ([], 0)


# Each bug's kind and words, and whether the optimiser leaves it in the code for a checker to see.
BUG_LIST = [
    ("local_neighbour", "out-of-bounds", "values[4], 0 bytes past the end of the local variable second", False),
    ("member_overrun", "out-of-bounds", "write to particles[64].cells[1], 12 bytes past the end of 1024 bytes", True),
    ("before_start", "out-of-bounds", "read of data[-1], 4 bytes before the start of", True),
    ("constant_overrun", "out-of-bounds", "read of limits[4]", True),
    ("misaligned", "misaligned", "must be a multiple of 4", True),
    ("null_pointer", "null-pointer", "write to missing[3], through a null pointer", False),
    ("heap_after_free", "use-after-free", "read of cell[0], 0 bytes into 4 bytes of the device heap", True),
    ("heap_double_free", "use-after-free", "since freed", True),
    ("unwritten_global", "uninitialized", "arithmetic on data[200]", False),
    ("unwritten_counter", "uninitialized", "an atomic operation uses data[200]", True),
    ("unwritten_local", "uninitialized", "arithmetic on bins[7]", True),
    ("unwritten_copied", "uninitialized", "staged[63].mass, which was never written", False),
    ("unassigned_variable", "uninitialized", "sum, which has not been given a value", False),
    ("race_of_lanes", "race", "read of cells[1] races with a write", True),
    ("race_reading_early", "race", "write to cells[32] races with a read", True),
    ("race_despite_volatile", "race", "write to cells[16] races with a read", True),
    ("race_of_values", "race", "write to data[0]", True),
    ("race_with_atomic", "race", "read of count races with a write", True),
    ("race_without_fence", "race", "by block (0,0,0), thread (0,0,0)", True),
    ("race_with_narrow_fence", "race", "by block (0,0,0), thread (0,0,0)", True),
    ("race_far_apart", "race", "by block (40,0,0), thread (0,0,0)", True),
    ("race_of_streams", "race", "a write by the kernel produce", True),
    ("race_with_copy", "race", "in another stream", True),
    ("outside_mask", "barrier", "lane 16 takes part in a warp-wide call whose mask, 0x0000ffff, leaves it out", True),
    ("copy_in_flight", "race", "comes before the wait for an asynchronous copy at bugs.cu:", True),
    ("wait_after_barrier", "race", "races with a write", True),
    ("barrier_in_loop", "barrier", "thread (32,0,0) skips this barrier and runs the code after it", True),
    ("barrier_skipped_first", "barrier", "thread (0,0,0) skips this barrier and waits at another", True),
    ("absent_lane", "barrier", "lane 8's shuffle reads lane 16", True),
    ("crossed_barriers", "deadlock", "thread (32,0,0) and 31 more are waiting at a barrier at bugs.cu:", True),
    ("endless_wait", "deadlock", "thread (0,0,0) and 63 more are spinning", True),
    ("failed_assertion", "assert", "assertion `fixed || threadIdx.x != 37` failed", True),
    ("trapped", "trap", "executed a trap", True),
    ("deep_recursion", "stack-overflow", "more than the 1024 bytes that cudaLimitStackSize allows", False),
    ("not_a_number", "nan", "makes a NaN", True),
    ("infinite", "nan", "makes an infinity", True),
    ("long_copy", "out-of-bounds", "it writes 1028 bytes", True),
    ("swapped_copy", "api-error", "which is not device memory", True),
    ("no_such_device", "api-error", "cudaErrorInvalidDevice: there is 1 virtual GPU, and --gpus N gives more", True),
    ("read_too_soon", "race", "that the kernel produce may still be writing", True),
    ("reuse_too_soon", "race", "that a copy may still be reading", True),
    ("free_too_soon", "race", "a free, 0 bytes into 256 bytes", True),
    ("device_pointer", "device-pointer", "the host reads device memory", True),
    ("double_free", "use-after-free", "a second free of 40 bytes", True),
    ("leak", "leak", "nothing frees 40 bytes", True),
]


@pytest.mark.parametrize("name, kind, words, survives_optimizer", BUG_LIST)
def test_a_bug_is_found_until_it_is_fixed(name, kind, words, survives_optimizer):
    options = {"nan": ["--nan"], "leak": ["--leaks"]}.get(kind, [])
    report, _ = check(build(BUGS), name, options=options)
    assert summary(report) == [(kind, line(BUGS, name))] and words in report["findings"][0]["message"]
    if survives_optimizer:
        assert summary(check(build(BUGS, OPTIMIZED), name, options=options)[0]) == summary(report)
    for program in build(BUGS), build(BUGS, OPTIMIZED):
        assert check(program, name, "fixed", options=options)[0]["exit_code"] == 0


@pytest.mark.parametrize("flags", ["-g -G -arch=sm_90", OPTIMIZED])
@pytest.mark.parametrize("seed", [0, 1, 2])
def test_correct_code_that_looks_suspect(flags, seed):
    report, said = check(build("checks/sound.cu", flags), options=["--seed", seed])
    assert (report["findings"], report["launches"], report["exit_code"]) == ([], 18, 0), said


@pytest.mark.parametrize("flags", ["-g -G -arch=sm_90", "-O3 -lineinfo -arch=sm_90"])
@pytest.mark.parametrize("path", sorted((PROGRAMS / "correct").glob("*.cu")), ids=lambda path: path.stem)
def test_a_correct_program_is_clean(path, flags):
    result = warpstep("check", build(f"correct/{path.name}", flags))
    assert (result.stdout, result.returncode) == (path.with_suffix(".expected").read_text(), 0), result.stderr


def test_thrust_is_clean_and_its_frames_stay_out_of_the_way():
    name = "checks/thrust.cu"
    finding, = check(build(name))[0]["findings"]
    assert (finding["line"], finding["function"]) == (line(name, "lookup"), "Lookup::operator()")
    assert finding["message"] == (f"read of table[7000], 0 bytes past the end of 28000 bytes allocated at "
                                  f"{place(name, 'table')}; launched at {place(name, 'transform')}")
    assert "CUB_" not in finding["kernel"]


def test_a_race_shows_both_accesses_on_any_number_of_threads():
    reports = [check(build(BUGS), "race_far_apart", options=["--threads", count])[0] for count in (1, 2, 8)]
    finding = reports[0]["findings"][0]
    assert reports[1:] == reports[:-1]
    assert (finding["block"], finding["thread"], finding["count"]) == ([90, 0, 0], [0, 0, 0], 1)
    assert [(other["role"], other["line"], other["block"]) for other in finding["related"]] == [
        ("allocated", line(BUGS, "allocation"), None), ("other-access", line(BUGS, "race_far_apart"), [40, 0, 0]),
        ("launched", line(BUGS, "launch"), None)]


def test_one_run_goes_on_past_a_bad_access_and_counts_threads():
    report, _ = check(build(BUGS), "constant_overrun,race_of_lanes,absent_lane")
    assert [(finding["kind"], finding["count"]) for finding in report["findings"]] == [
        ("out-of-bounds", 12), ("race", 64), ("barrier", 8)]


def test_writes_of_one_value_are_a_race_only_on_request():
    assert summary(check(build(BUGS), "race_of_values", "fixed", options=["--strict-writes"])[0]) == [
        ("race", line(BUGS, "race_of_values"))]


def test_a_seed_varies_the_schedule():
    threads = {tuple(check(build(BUGS), "race_with_atomic", options=["--seed", seed])[0]["findings"][0]["thread"])
               for seed in range(6)}
    assert len(threads) > 1


THREE = "constant_overrun,race_of_lanes,absent_lane"


@pytest.mark.parametrize("options, kinds, launches, status", [
    ("--tool racecheck --kernel-name-exclude kns=constant", ["race"], 3, 1),
    ("--tool=synccheck --kernel-name regex=abs.*lane --error-exitcode 9", ["barrier"], 1, 9),
    ("--tool memcheck --leak-check full --target-processes all --error-exitcode 0", ["out-of-bounds"], 4, 0),
    ("--skip race,barrier", ["out-of-bounds"], 4, 1),
    ("--launch-count 1 --kernel produce --kernel constant_overrun --launch-skip 1", ["out-of-bounds"], 1, 1),
])
def test_options_choose_what_is_checked(options, kinds, launches, status):
    bugs = THREE if "memcheck" in options or "skip" in options else "race_of_lanes,absent_lane"
    report, _ = check(build(BUGS), bugs, options=options.split())
    assert ([finding["kind"] for finding in report["findings"]], report["launches"]) == (kinds, launches)
    assert report["exit_code"] == status


def test_exit_statuses():
    assert check(build(BUGS), "fail")[0]["exit_code"] == 3
    assert check(build(BUGS), "none", options=["--kernel", "absent"])[0]["exit_code"] == 2
    report, said = check("true")
    assert report["exit_code"] == 2 and "No kernel ran" in said
    report, said = check(build("scenarios/stops.cu"), "api")
    assert report["exit_code"] == 2 and "not supported" in said
    for options, words in ((["--only", "racy"], "The kinds are"), (["--json", "/no/such/x"], "cannot write"),
                           (["--suppressions", "/no/such"], "cannot read"), (["--kernel-name", "a=b"], "KEY=VALUE")):
        result = warpstep("check", *options, build(BUGS), "none")
        assert result.returncode == 2 and words in result.stderr


def test_suppressions_as_people_save_them(tmp_path):
    rules = tmp_path / "known issués.txt"
    rules.write_bytes(f"\ufeff# Known\r\n\r\n race : {place(BUGS, 'race_of_lanes')}  # why\r\n*:absent_*\r\n".encode())
    report, _ = check(build(BUGS), THREE, options=["--suppressions", rules])
    assert (summary(report), report["suppressed"]) == ([("out-of-bounds", line(BUGS, "constant_overrun"))], 2)
    rules.write_text("race:bugs.cu\nraces\n")
    result = warpstep("check", "--suppressions", rules, build(BUGS), "none")
    assert result.returncode == 2 and f"{rules}:2: a suppression is" in result.stderr


def test_sarif_and_a_log_file(tmp_path):
    result = warpstep("check", "--sarif", tmp_path / "r.sarif", "--log-file", tmp_path / "log-%q{JOB}", build(BUGS),
                      "race_of_lanes", cwd=PROGRAMS, env={**os.environ, "JOB": "7"})
    assert result.stderr == "" and "[race]" in (tmp_path / "log-7").read_text()
    run, = json.loads((tmp_path / "r.sarif").read_text())["runs"]
    found, = run["results"]
    assert run["tool"]["driver"]["rules"][found["ruleIndex"]]["id"] == found["ruleId"] == "race"
    assert found["locations"][0]["physicalLocation"] == {"artifactLocation": {"uri": BUGS},
                                                         "region": {"startLine": line(BUGS, "race_of_lanes")}}


def test_child_processes_are_followed():
    report, _ = check("sh", "-c", f"{build(BUGS)} race_of_lanes; {build(BUGS)} race_of_lanes,trapped")
    assert [(finding["kind"], finding["count"]) for finding in report["findings"]] == [("race", 128), ("trap", 1)]


@pytest.mark.skipif(not shutil.which("mpirun"), reason="Open MPI is not installed")
@pytest.mark.parametrize("inside", [True, False])
def test_each_mpi_rank_writes_its_own_report(tmp_path, inside):
    mpirun = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "2"]
    checker = [WARPSTEP, "check", "--error-exitcode", "0", "--json", tmp_path / "rank-%r.json"]
    ranks = ["sh", "-c", f"{build(BUGS)} race_of_lanes $(test $OMPI_COMM_WORLD_RANK = 0 && echo fixed)"]
    subprocess.run([*(mpirun + checker if inside else checker + mpirun), *ranks], check=True, timeout=TIMEOUT,
                   stdin=subprocess.DEVNULL, capture_output=True)
    assert [summary(json.loads((tmp_path / f"rank-{rank}.json").read_text())) for rank in range(2)] == [
        [], [("race", line(BUGS, "race_of_lanes"))]]


def test_a_terminal_shows_progress():
    with pexpect.spawn(WARPSTEP, ["check", str(build("scenarios/stops.cu")), "f"], timeout=TIMEOUT) as terminal:
        assert terminal.expect(r"Checking launch 1, misbehave: block \d+ of 64") == 0


def test_the_debugger_checks_every_block_once_asked():
    """The race is between blocks 40 and 90 of 100."""
    session = Session(build(BUGS), "run", "set check race on", "run", "print blockIdx.x", arguments=["race_far_apart"])
    assert "exited normally" in session.first("run")
    assert "races with a write" in session.last("run")
    assert session.values == ["90"]


def test_a_variable_keeps_its_value_when_its_register_is_reused():
    session = Session(build(BUGS), "run", "print missing", "print data != 0", arguments=["null_pointer"])
    assert session.values == ["(int *) 0x0", "true"]


def test_run_explains_a_device_pointer_on_the_host():
    result = warpstep("run", build(BUGS), "device_pointer")
    assert f"{place(BUGS, 'device_pointer')}: error: the host reads device memory" in result.stderr
    assert result.returncode == 128 + 11
