"""A replayed launch must stop and compute as it did in its program."""

import json
import re
import shutil
import struct
import subprocess

import pytest
from gpu_support import HOPPER_DEBUG, on_gpu
from support import PROGRAMS, Session, build, line, place, source, warpstep

WORK = "gpu/shared_work.cu"
GEMM, PIPELINES = "hopper/pipelined_gemm.cu", "gpu/pipelines.cu"
FROM_GPU = PROGRAMS / "gpu" / "needle.capture"  # Of bench/needle.cu with N = 32.
HEADER_SIZE = 20


def on_cpu(command, *arguments):
    return warpstep(command, "--device", "cpu", *arguments)


both_devices = pytest.mark.parametrize("run", [on_cpu, on_gpu])


def inspect_tally(program, condition="", **options):
    return Session(program, f"break {place(WORK, 'add')} if i == 2000{condition}", "run", "print values[i]",
                   "print added", "print total", "print options.table[2]", "print mapped[39]", "print offsets",
                   **options)


@both_devices
def test_a_later_launch_is_saved_with_all_that_it_reaches(run, tmp_path):
    result = run("capture", "--kernel", "tally", "--launch", "2", "-o", tmp_path / "saved", build(WORK), "tally")
    assert result.returncode == 0 and place(WORK, "launch_tally") in result.stderr
    assert "sum 13155840" in result.stdout and [path.name for path in tmp_path.iterdir()] == ["saved"]
    live = inspect_tally(build(WORK), " && options.step == 2", arguments=["tally"], options=["--device", "cpu"])
    replayed = inspect_tally(tmp_path / "saved")
    assert replayed.values == live.values and len(live.values) == 6


def test_a_capture_from_a_real_gpu_replays():
    result = warpstep("replay", "-ex", "break needle.cu:22 if sum < 0", "-ex", "run", "-ex", "print sum",
                      "-ex", "print c[0]", "-ex", "continue", FROM_GPU)
    assert re.search(r"multiply<16><<<\(2,2,1\), \(16,16,1\)>>> at needle.cu:39 on NVIDIA H", result.stdout)
    assert "block (1,1,0), thread (11,13,0)" in result.stdout and "c[row * n + column] = sum;" in result.stdout
    assert re.findall(r"\$\d = (.*)", result.stdout) == [str(31 - 64 * 32), "32"]
    assert "exited normally" in result.stdout


@both_devices
@pytest.mark.parametrize("name, results", [("expression_tree", "values[0]@16"), ("texture_resample", "out[0]@16")])
def test_function_pointers_and_textures_are_saved(run, name, results, tmp_path):
    program = build(f"correct/{name}.cu")
    kernel = re.search(r"__global__ void (\w+)", source(f"correct/{name}.cu").read_text())[1]
    assert run("capture", "--kernel", kernel, "-o", tmp_path / "saved", program).returncode == 0
    commands = f"break {kernel} if blockIdx.x == 1", "run", f"print {results}"
    live, replayed = (Session(each, *commands) for each in (program, tmp_path / "saved"))
    assert replayed.values == live.values and "repeats" not in live.values[0]
    assert warpstep("run", tmp_path / "saved").returncode == 0


@both_devices
@pytest.mark.parametrize("job, mark, kind", [("overrun", "overrun", "out-of-bounds"),
                                             ("unwritten", "add", "uninitialized")])
def test_the_launch_with_a_finding_is_saved_from_its_start(run, job, mark, kind, tmp_path):
    assert run("capture", "--on-finding", "--only", kind, "-o", tmp_path / "saved", build(WORK), job).returncode == 0
    warpstep("check", "--json", tmp_path / "report", tmp_path / "saved")
    first = json.loads((tmp_path / "report").read_text())["findings"][0]
    assert (first["kind"], first["line"]) == (kind, line(WORK, mark))


@both_devices
def test_tensor_maps_among_the_arguments_lead_to_their_tensors(run, tmp_path):
    assert run("capture", "--kernel", "multiply", "-o", tmp_path / "saved", build(GEMM, HOPPER_DEBUG)).returncode == 0
    session = Session(tmp_path / "saved", f"tbreak {place(GEMM, 'store')}", "run", "print total[0]@4", "continue")
    assert session.values == ["{-116, 316, 173, -302}"] and "exited normally" in session.text


@both_devices
@pytest.mark.parametrize("kernel, mark, value", [("share", "sum", "row[t] + theirs"),
                                                 ("redirect", "read_back", "total")])
def test_clusters_and_tensor_maps_in_memory_are_saved(run, kernel, mark, value, tmp_path):
    program = build(PIPELINES, HOPPER_DEBUG)
    assert run("capture", "--kernel", kernel, "-o", tmp_path / "saved", program, kernel).returncode == 0
    commands = f"tbreak {place(PIPELINES, mark)} if blockIdx.x == 5 && t == 9", "run", f"print {value}", "continue"
    live, replayed = Session(program, *commands, arguments=[kernel]), Session(tmp_path / "saved", *commands)
    assert replayed.values == live.values and len(live.values) == 1 and "exited normally" in replayed.text


def test_a_capture_from_the_gpu_starts_at_the_cluster_at_fault(tmp_path):
    result = on_gpu("capture", "--on-finding", "--only", "out-of-bounds", "-o", tmp_path / "saved",
                    build(PIPELINES, HOPPER_DEBUG), "bad_copy")
    assert "after its first 4 clusters" in result.stderr
    warpstep("check", "--json", tmp_path / "report", tmp_path / "saved")
    assert json.loads((tmp_path / "report").read_text())["findings"][0]["line"] == line(PIPELINES, "copy")


def test_sources_travel_with_the_capture(tmp_path):
    shutil.copy(source("scenarios/first_stop.cu"), tmp_path / "gone.cu")
    subprocess.run(["nvcc", "-G", "-arch=sm_90", "gone.cu", "-o", "gone"], cwd=tmp_path, check=True)
    text = (tmp_path / "gone.cu").read_text()
    kernel = re.search(r"__global__ void (\w+)", text)[1]
    assert on_cpu("capture", "--kernel", kernel, "-o", tmp_path / "saved", tmp_path / "gone").returncode == 0
    (tmp_path / "gone.cu").unlink()
    (tmp_path / "gone").unlink()
    session = Session(tmp_path / "saved", f"break {kernel}", "run")
    assert text.splitlines()[session.lines[0] - 1] in session["run"]


@pytest.mark.parametrize("options, status, message", [
    (["--kernel", "tally", "--launch", "3"], 1, "there were only 2 such launches"),
    (["--kernel", "absent"], 1, "no kernel named absent"),
    (["--on-finding"], 1, "no launch had a finding"),
    ([], 2, "needs -o FILE, and --kernel NAME or --on-finding"),
])
def test_an_older_file_stays_when_nothing_is_saved(options, status, message, tmp_path):
    (tmp_path / "saved").write_text("older")
    result = on_cpu("capture", *options, "-o", tmp_path / "saved", build(WORK), "tally")
    assert result.returncode == status and message in result.stderr
    assert (tmp_path / "saved").read_text() == "older"


def test_a_path_that_cannot_be_used_is_refused_before_the_run(tmp_path):
    for path, message in (tmp_path / "absent" / "saved", "No such file"), (build(WORK), "is the program"):
        result = on_cpu("capture", "--kernel", "tally", "-o", path, build(WORK), "tally")
        assert result.returncode == 2 and message in result.stderr and not result.stdout


def test_a_damaged_file_gets_a_clear_error(tmp_path):
    good = FROM_GPU.read_bytes()
    cases = [(b"#!/bin/sh\n", "it is not a capture"), (good + b"x", "goes on past its end"),
             (good[:16] + struct.pack("<I", 2) + good[HEADER_SIZE:], "it is in format 2")]
    cases += [(good[:size], "cut short") for size in (17, HEADER_SIZE, 30, len(good) // 2, len(good) - 1)]
    cases += [(good[:at] + bytes([good[at] ^ 4]) + good[at + 1:], "damaged|cut short")
              for at in (HEADER_SIZE, HEADER_SIZE + 4, 100, len(good) // 2, len(good) - 1)]
    for contents, message in cases:
        (tmp_path / "damaged").write_bytes(contents)
        result = warpstep("replay", "--batch", "-ex", "run", tmp_path / "damaged")
        assert result.returncode == 2 and re.search(message, result.stderr), result
