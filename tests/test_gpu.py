"""The GPU's path must give what the virtual GPU gives, which the other tests hold to real hardware."""

import json
import os
import random
import re
import subprocess
import sys

import pytest
from gpu_support import HOPPER_DEBUG, HOPPER_OPTIMISED, IS_REAL, GpuSession, on_gpu
from support import PROGRAMS, Session, build, line, needs_gdb, place, source, warpstep

WORK = "gpu/shared_work.cu"
BLOCKS = 40
TALLY_END = "cudaSuccess: sum 13155840, total 13155845, marks 80"  # As an H200 prints it.
CORRECT = sorted(path.stem for path in (PROGRAMS / "correct").glob("*.cu"))
FAULTY = sorted(path.name for path in (PROGRAMS / "faulty").glob("*.cu"))
needs_real_gpu = pytest.mark.skipif(not IS_REAL, reason="it needs a real GPU")


def debug(job, *commands):
    return GpuSession(build(WORK), *commands, arguments=[job])


def agree(job, *commands, program=None):
    """Runs the commands on both devices, and gives the GPU's session once they have said the same."""
    program = program or build(WORK)
    on_cpu = Session(program, *commands, arguments=[job], options=["--device", "cpu", "-ex", "set history run off"])
    session = GpuSession(program, *commands, arguments=[job])
    own_words = r"0x[0-9a-f]+|^block \d+\n+|^(Earlier blocks are run again|A condition in|\w+ has approximate).*\n"
    replies = [[re.sub(own_words, "", reply, flags=re.M).strip() for reply in each.replies]
               for each in (session, on_cpu)]
    assert replies[0] == replies[1]
    return session


def test_a_launch_that_cannot_stop_passes_through():
    result = on_gpu("run", "--stats", build(WORK), "tally")
    assert result.stdout.splitlines()[-1] == TALLY_END
    assert "in 2 launches, 80 blocks ran on the GPU and 0 on the CPU" in result.stderr
    assert debug("tally", f"break {place(WORK, 'ticket')}", "run").blocks == (2 * BLOCKS, 0)


def test_only_the_blocks_that_stop_run_on_the_cpu_and_each_takes_effect_once():
    session = agree("tally", f"break {place(WORK, 'add')} if i == 700 || i == 1921", "run", "info locals",
                    "print total", "print mapped[9]@2", "next", "reverse-next", "print values[i]",
                    *["continue"] * 4)
    assert [stop[1:] for stop in session.stops[1:]] == [(10, 60), (30, 1)] * 2  # Going back met the first again.
    assert session.blocks == (2 * BLOCKS - 4, 4)
    assert TALLY_END in session.text
    assert re.findall(r"^block (\d+)", session.text, re.M).count("10") == 2
    assert len(re.findall(r"^block \d+", session.text, re.M)) == 8


@pytest.mark.parametrize("mark, condition", [
    ("add", "small == -37 && ratio > 200.5 && (unsigned char)small > 200"),
    ("add", "history[0] / 7 == 300 && history[0] % 7 == 2 && (i >> 3 & 1) == 0"),
    ("add", "options.table[i & 3] == 4 && tile[threadIdx.x] > 2000 && options.weight * offsets[2] == 8"),
    ("add", "options.step == 2 && (int)(ratio * -3) == -750"),
    ("add", "@blockIdx(33,0,0) && (i ? i << 1 : 0) == 4230"),
    ("weighed", "weighed > 4000 && options.step == 2 && &options != 0"),
])
def test_conditions_are_tested_on_the_gpu(mark, condition):
    session = agree("tally", f"tbreak {place(WORK, mark)} if {condition}", "run", "continue")
    assert len(session.stops) == 1 and session.blocks == (2 * BLOCKS - 1, 1)


def test_a_condition_that_fails_stops_as_on_the_cpu():
    session = agree("tally", f"tbreak {place(WORK, 'add')} if 1 / (i - 999) > 5", "run", "continue")
    assert "Division by zero" in session["run"]
    assert session.blocks[1] == 1


def test_what_the_user_changes_is_kept():
    session = agree("tally", f"tbreak {place(WORK, 'add')} if i == 1000", "run", "set var added = 0",
                    "set var values[2559] = 1000000", "set var offsets[0] = 100", "set var mapped[39] = 7", "continue")
    assert TALLY_END not in session.text and "marks 87" in session.text


def test_a_watchpoint_stops_in_a_later_block_and_launch():
    session = agree("tally", f"tbreak {place(WORK, 'add')} if i == 0", "run", "watch -l values[2000]", "continue",
                    "continue", "continue")
    assert session.text.count("New value") == 2 and session.blocks[1] == 3


def test_hits_are_counted_in_every_block_and_any_block_can_be_stepped():
    agree("tally", f"break {place(WORK, 'add')}", "ignore 1 50", "run", "delete", "cuda block (35,0,0)", "next",
          "print i", "continue")


def retrace(*commands):
    session = agree("tally", *commands)
    assert "atomics may come in another order" in session.text
    return session


def printed_blocks(session):
    return sorted(map(int, re.findall(r"^block (\d+)", session.text, re.M)))


def test_a_block_that_the_gpu_ran_can_be_looked_at_and_stepped_back_in():
    session = retrace(f"tbreak {place(WORK, 'add')} if i == 1921", "run", "cuda block (10,0,0) thread (3,0,0)",
                      "print i", "print tile[5]", "print values[1919]@2", "cuda block (30,0,0) thread (1,0,0)",
                      "info locals", "cuda block (20,0,0) thread (0,0,0)", *["reverse-next"] * 6, "print added",
                      "print values[1279]@2", "print total", "print mapped[19]@2", "continue")
    assert session.values[0] == "643" and TALLY_END in session.text
    assert printed_blocks(session) == [0, 0, 10, 10, 20, 20, 30, 30] and session.blocks == (2 * BLOCKS - 1, 1)


@pytest.mark.parametrize("condition", ["i == 2 || i == 700 || i == 1300", "weigh(i, options) % 1400 == 4"])
def test_reverse_continue_finds_breakpoints_in_blocks_that_the_gpu_ran(condition):
    there_and_back = ["print i", "print total", "reverse-continue"] * 4 + ["continue", "print total"] * 4
    session = retrace(f"break {place(WORK, 'add')} if i == 1280 || i == 1984", "run", "continue", "next",
                      f"break {place(WORK, 'add')} if {condition}", *there_and_back, *["reverse-continue"] * 6,
                      "print total", "delete", "continue")
    assert "this is the start of the launch" in session.text and TALLY_END in session.text
    assert printed_blocks(session) == [0, 0, 10, 10, 20, 20, 30, 30]


def test_origin_and_watchpoints_reach_blocks_that_the_gpu_ran():
    session = retrace(f"tbreak {place(WORK, 'add')} if i == 1921", "run", "origin values[700]", "print i",
                      "watch -l mapped[3]", "reverse-continue", "continue", "delete", "continue")
    assert session.values == ["700"] and TALLY_END in session.text
    session = debug("tally", f"tbreak {place(WORK, 'add')} if i == 1921", "run", "origin values[2500]", "print i",
                    "continue")
    assert "This launch has not written values[2500]" in session["origin values[2500]"]
    assert session.values == ["1921"]
    assert TALLY_END in session.text


def test_a_change_in_a_block_that_the_gpu_ran_undoes_the_later_ones():
    session = retrace(f"tbreak {place(WORK, 'add')} if i == 1921", "run", f"tbreak {place(WORK, 'add')} if i == 900",
                      "reverse-continue", "set var offsets[0] = 100", "set var added = 0", "continue")
    assert TALLY_END not in session.text and "marks 80" in session.text


@pytest.mark.parametrize("seed", range(6))
def test_random_moves_through_time_and_the_grid(seed):
    choose = random.Random(seed)
    add = place(WORK, "add")
    moves = ["cuda block ({block},0,0)", "next", "step", "reverse-next", "reverse-step", "reverse-continue", "delete",
             "origin tile[3]", "watch -l values[{i}]", f"break {add} if i == {{i}}",
             f"tbreak {add} if i == 2558;continue"]
    commands = [f"tbreak {add} if i == {choose.randrange(2560)}", "run"]
    for move in choose.choices(moves, k=25):
        commands += move.format(block=choose.randrange(BLOCKS), i=choose.randrange(2560)).split(";")
        commands += ["print total", f"print values[{choose.randrange(2560)}]"]
    agree("tally", *commands, "delete", "continue")


@needs_gdb
def test_host_frames_and_breakpoints_work_beside_a_held_launch():
    launch = line(WORK, "launch_tally")
    session = debug("tally", f"tbreak {place(WORK, 'launch_tally')}", "run", f"tbreak {place(WORK, 'add')} if i == 900",
                    "continue", "backtrace", "up", "print step", "down", "print total", "print mapped[13]@2",
                    "continue")
    assert re.search(rf"#1 .*main .*shared_work.cu:{launch}$", session["backtrace"], re.M)
    assert session.values[::2] == ["1", "{1, 0}"] and TALLY_END in session.text


@needs_gdb
def test_device_memory_is_read_and_changed_at_a_host_stop():
    session = agree("tally", f"break {place(WORK, 'launch_tally')}", "run", "print table[2]", "print offsets",
                    "print total", "continue", "print values[2559]", "print *values@3", "print total", "x/2dw table",
                    "print (long)*table * 2", "print (long)&table[1] - (long)table",
                    "print mapped[7]", "set var values[9] = 1000000", "print values[9]", "watch -l values[700]",
                    "continue", "delete", "continue")
    assert session.values[:3] == ["4", "{3, 1, 4, 1}", "5"] and session.values[6:8] == ["6", "4"]
    assert "New value" in session.text
    assert TALLY_END not in session.text and "marks 80" in session.text


@needs_gdb
@pytest.mark.parametrize("job, reason", [("capture", "a stream is being captured"), ("busy", "still at work")])
def test_device_memory_that_cannot_be_had_says_why(job, reason):
    session = debug(job, f"break {place(WORK, job)}", f"break {place(WORK, 'results')}", "run", "print table[2]",
                    "continue", "print table[2]", "continue")
    assert reason in session.first("print table[2]")
    assert session.values == ["4"]
    assert "cudaSuccess: sum 2560," in session.text


def test_an_atomic_ticket_is_never_missed_in_silence():
    session = debug("tickets", f"break {place(WORK, 'ticket')} if ticket == 1500", "run", "print ticket", "continue")
    assert session.values == ["1500"] or "order of atomics" in session.text
    assert "sum 2560" in session.text


def test_a_bad_access_is_caught_before_it_kills_the_context():
    session = debug("overrun", f"break {place(WORK, 'overrun')} if i < 0", "run", "print values[0]", "continue")
    assert "7936 bytes past the end of 10240 bytes" in session["run"]
    assert session.values == ["3"]
    assert "block (31,0,0), thread (0,0,0)" in session["run"]
    assert "cudaErrorIllegalAddress" in session["continue"]


def test_a_launch_with_no_breakpoint_is_checked_only_if_asked():
    program = build("faulty/shallow_copy.cu")
    assert "which is host memory" in GpuSession(program, "run", options=["--scout-all"])["run"]
    if not IS_REAL:  # A GPU that shares the host's address space would allow the access.
        assert "A kernel has faulted on the GPU" in GpuSession(program, "run")["run"]


def test_a_loop_that_never_ends_does_not_hold_the_gpu():
    session = debug("for_ever", f"break {place(WORK, 'round')} if round == 9000", "run", "print round")
    assert session.values == ["9000"] and session.blocks == (0, 1)


@pytest.mark.parametrize("job, stop, reason, total", [
    ("cooperative", "opposite", "the launch is cooperative", 65280),
    ("heap", "keep", "it uses the device heap", 42),
    ("meet", "met", "its blocks wait for later ones", 16),
])
def test_blocks_that_need_each_other_run_on_the_cpu(job, stop, reason, total):
    session = debug(job, f"tbreak {place(WORK, stop)}", "run", "continue")
    assert len(session.stops) == 1 and f"because {reason}" in session.text
    assert f"cudaSuccess: sum {total}," in session.text


def test_a_block_that_does_not_stop_after_all_is_reported():
    session = debug("device", f"break {place(WORK, 'launch')} if launch > 1", "run")
    assert "Block (0,0,0) of depend_on_device was chosen on the GPU, but did not stop on the CPU" in session.text


def test_verify_shows_the_first_element_that_differs():
    same = on_gpu("run", "--verify", build(WORK), "tally")
    assert same.stdout.count("block 0") == 2 and TALLY_END in same.stdout
    assert "2 launches ran on both the GPU and the CPU; none differed" in same.stderr
    other = on_gpu("run", "--verify", build(WORK), "device").stderr
    assert re.search(r"depend_on_device differs in \d+ bytes. First, values\[(768|800)\] is -?\d+ on the GPU", other)


def assemble_scouts(folder, architecture):
    """The stand-in is more forgiving than NVIDIA's assembler."""
    for scout in folder.glob("*.ptx"):
        subprocess.run(["ptxas", "-O0", f"-arch={architecture}", scout, "-o", os.devnull], check=True)


@pytest.mark.parametrize("flags", ["-g -G -arch=sm_90",
                                   pytest.param("-O3 -lineinfo -arch=sm_90", marks=needs_real_gpu)])
@pytest.mark.parametrize("name", CORRECT)
def test_programs_keep_their_output_with_a_stop_in_each_kernel(name, flags, tmp_path, monkeypatch):
    monkeypatch.setenv("WARPSTEP_KEEP_SCOUTS", str(tmp_path))
    path = source(f"correct/{name}.cu")
    kernels = re.findall(r"__global__ void (\w+)", path.read_text())
    stops = [f"tbreak {kernel} if blockIdx.x == gridDim.x / 2" for kernel in kernels]
    session = GpuSession(build(f"correct/{name}.cu", flags), *stops, "run", *["continue"] * len(kernels))
    expected = path.with_suffix(".expected").read_text().splitlines()
    assert len(session.stops) == len(kernels), session.text
    assert [text for text in session.text.splitlines() if text in expected] == expected
    assert session.blocks[1] == len(kernels) or name == "expression_tree"
    assemble_scouts(tmp_path, "sm_90")


@needs_real_gpu
@pytest.mark.parametrize("command", [("check",), ("check", "--tool", "memcheck"), ("run", "--verify")])
@pytest.mark.parametrize("name", ["blas", "captured_streams", "cooperation", "device_runtime", "graphs_and_mappings",
                                  "textures", "wmma_shapes"])
def test_features_keep_their_output(name, command):
    program = build(f"features/{name}.cu")
    result = on_gpu(*command, program)
    assert result.stdout == subprocess.run([program], capture_output=True, text=True).stdout, result.stderr
    assert result.returncode == 0 or (name == "blas" and "launches of kernels with no PTX" in result.stderr)


@needs_real_gpu
@pytest.mark.parametrize("flags", ["-rdc=true -arch=sm_90", "-gencode arch=compute_90,code=sm_90", "-arch=sm_75",
                                   "-arch=sm_90 -cudart shared", "-arch=sm_90 --default-stream per-thread"])
def test_other_builds_stop_too(flags):
    session = GpuSession(build(WORK, f"-g -G {flags}"), f"tbreak {place(WORK, 'add')} if i == 1999", "run", "print i",
                         "continue", arguments=["tally"])
    assert session.values == ["1999"] and TALLY_END in session.text and session.blocks[1] == 1


@needs_real_gpu
@pytest.mark.parametrize("job", ["contexts", "full", "graph", "threads"])
def test_contexts_threads_changed_graphs_and_a_full_gpu(job):
    program = build("gpu/surroundings.cu")
    session = GpuSession(program, f"break {place('gpu/surroundings.cu', 'add')} if i == 5000", "run",
                         *["print amount", "continue"] * 3, arguments=[job])
    assert sorted(session.values) == ["1", "10", "100"] and session.blocks[1] == 3
    assert "every element is right" in session.text


def findings(run, tmp_path, *arguments):
    result = run("--json", tmp_path / "report.json", *arguments)
    report = json.loads((tmp_path / "report.json").read_text())
    return result.returncode, [(found["kind"], found["line"]) for found in report["findings"]]


@pytest.mark.parametrize("checks", [(), ("--tool", "memcheck")])
@pytest.mark.parametrize("name", FAULTY)
def test_check_finds_what_it_finds_on_the_cpu(name, checks, tmp_path):
    program = build(f"faulty/{name}")
    expected = findings(lambda *rest: warpstep("check", "--device", "cpu", *rest), tmp_path, *checks, program)
    assert checks or expected[1]
    assert findings(lambda *rest: on_gpu("check", *rest), tmp_path, *checks, program) == expected


def test_check_says_what_covered_each_launch():
    addresses = on_gpu("check", "--tool", "memcheck", "--stats", build(WORK), "overrun").stderr
    assert "1 launch checked on the GPU for out-of-bounds" in addresses
    assert "39 blocks ran on the GPU and 1" in addresses
    everything = on_gpu("check", build(WORK), "unwritten").stderr
    assert re.search(r"2 launches checked on the CPU for .*race", everything)
    assert re.search(rf"uninitialized +{place(WORK, 'add')}", everything)


def test_check_sees_a_copy_into_the_margin_and_leaks():
    report = on_gpu("check", "--leaks", build(WORK), "long_copy").stderr
    assert re.search(rf"out-of-bounds +{place(WORK, 'copy')}", report) and "nothing frees 10240 bytes" in report


@pytest.mark.skipif("WARPSTEP_DEVICE" in os.environ, reason="it needs a machine with no GPU")
def test_without_a_gpu_auto_is_the_cpu_and_gpu_is_an_error():
    assert "ran on the virtual GPU" in warpstep("run", "--stats", build(WORK), "tally").stderr
    for options, message in [(["--device", "gpu"], "no GPU can be used"), (["--verify"], "no GPU can be used"),
                             (["--device", "gpu", "--gpus", "2"], "are for the virtual one")]:
        result = warpstep("run", *options, build(WORK), "tally")
        assert result.returncode == 2 and message in result.stderr and not result.stdout


@needs_real_gpu
def test_a_stripped_program_stops_and_one_without_ptx_runs(tmp_path):
    subprocess.run(["strip", "-o", tmp_path / "stripped", build(WORK)], check=True)
    session = GpuSession(tmp_path / "stripped", f"tbreak {place(WORK, 'add')} if i == 99", "run", "print i", "continue",
                         arguments=["tally"])
    assert session.values == ["99"] and TALLY_END in session.text
    session = GpuSession(build(WORK, "-gencode arch=compute_90,code=sm_90"), "break tally", "run", arguments=["tally"])
    assert "machine code" in session["break tally"]
    assert TALLY_END in session.text


def debug_python(name, *commands):
    return GpuSession(sys.executable, *commands, arguments=[source(name)])


@needs_real_gpu
def test_a_cupy_kernel_stops_with_its_variables():
    stop = line("gpu/with_cupy.py", "scale")
    session = debug_python("gpu/with_cupy.py", f"break with_cupy.py:{stop} if i == 200000", "run", "print value",
                           "print factor", "continue")
    assert session.values == ["200128", "2"] and session.blocks[1] == 1
    assert "scaled 400256 68786323456 product 32768" in session.text


def line_of_store(name):
    return 1 + source(name).read_text().split("# @store")[0].count("\n")


@needs_real_gpu
def test_a_triton_product_with_its_own_descriptors_stops():
    stop = line_of_store("gpu/with_descriptors.py")
    session = debug_python("gpu/with_descriptors.py", f"tbreak with_descriptors.py:{stop} if @blockIdx(2,1,0)", "run",
                           "continue")
    assert session.lines == [stop] and session.blocks[1] == 1 and "same True" in session.text


@needs_real_gpu
def test_a_triton_kernel_stops_by_line():
    stop = line_of_store("gpu/with_triton.py")
    session = debug_python("gpu/with_triton.py", f"tbreak with_triton.py:{stop} if blockIdx.x == 200", "run",
                           "continue")
    assert "program (200,0,0)" in session["run"] and session.lines == [stop] and session.blocks[1] == 1
    assert "total 31375000 product 31375" in session.text


def test_a_launch_with_a_configuration_stops():
    name = "gpu/configured.cu"
    session = GpuSession(build(name), f"break {place(name, 'store')} if i == 300", "run", "print offset", "continue")
    assert (len(session.stops), session.values, session.blocks) == (1, ["7"], (7, 1))
    assert "last 1540" in session.text


UNMODELLED = "gpu/unmodelled.cu"
REFUSAL = f"{place(UNMODELLED, 'refused')}, %sthe PTX instruction 'vadd.u32.u32.u32.sat' cannot run"
SATURATE = ["saturate"] if IS_REAL else []


def test_a_kernel_that_cannot_be_modelled_runs_natively_and_its_breakpoints_say_so():
    store, index, fill = (f"tbreak {place(UNMODELLED, mark)}" for mark in ("store", "index", "fill"))
    session = GpuSession(build(UNMODELLED), store, index, "delete 2", fill, "run", "continue", arguments=SATURATE)
    for reply in session[store], session[index]:
        assert "add_seven will run on the GPU alone" in reply and REFUSAL % "" in reply
    assert "alone" not in session[fill]
    assert [stop[0] for stop in session.stops] == [3] and session.blocks == (7, 1)
    assert REFUSAL % "" in session["continue"] and "cudaSuccess: last 262" in session["continue"]


@pytest.mark.parametrize("command", [("check",), ("check", "--tool", "memcheck"), ("run", "--verify")])
def test_checks_leave_a_kernel_that_cannot_be_modelled_alone(command):
    result = on_gpu(*command, build(UNMODELLED), *SATURATE)
    assert result.stdout == "cudaSuccess: last 262\n"
    assert REFUSAL % "" in result.stderr and "1 launch that only the GPU can run" in result.stderr


def test_without_a_gpu_a_breakpoint_says_where_the_launch_will_stop():
    session = Session(build(UNMODELLED), f"break {place(UNMODELLED, 'store')}", "run", arguments=["saturate"])
    assert "A launch of add_seven will stop if it gets to " + REFUSAL % "where " in session["break"]
    assert "vadd.u32.u32.u32.sat" in session["run"] and not session.stops


def test_the_doctor_names_the_instruction_that_cannot_be_modelled(tmp_path):
    subprocess.run(["cc", "-shared", "-fPIC", source("doctor/driver.c"), "-o", tmp_path / "libcuda.so.1"], check=True)

    def examine(*arguments, driver="13000 0 90"):
        environment = {**os.environ, "LD_LIBRARY_PATH": str(tmp_path), "MOCK_DRIVER": driver}
        return warpstep("doctor", *arguments, env=environment).stdout

    report = json.loads(examine("--json", build(UNMODELLED), place(UNMODELLED, "store")))
    [problem] = report["problems"]
    assert problem["code"] == "unsupported-kernel" and report["place"]["caveat"] == problem["message"]
    assert "add_seven will run on the GPU alone" in problem["message"] and REFUSAL % "" in problem["message"]
    assert problem["message"] in examine(build(UNMODELLED))
    assert json.loads(examine("--json", build(UNMODELLED), place(UNMODELLED, "fill")))["place"]["caveat"] is None
    assert REFUSAL % "where " in examine(build(UNMODELLED), driver="13000 100 0")

    with_tensor_maps = build("blackwell/tensor_copies.cu", "-lineinfo -gencode arch=compute_100a,code=compute_100a")
    assert "tensor maps, whose layout is known only for Hopper" in examine(with_tensor_maps, driver="13000 0 100")


GEMM, PIPELINES = "hopper/pipelined_gemm.cu", "gpu/pipelines.cu"
# As an H200 prints them.
PIPELINE_ENDS = {"share": "cudaSuccess: sum 2571648", "redirect": "cudaSuccess: sum 18895800",
                 "relay": "cudaSuccess: sum 5712512"}
hopper_builds = pytest.mark.parametrize("flags", [HOPPER_DEBUG, pytest.param(HOPPER_OPTIMISED, marks=needs_real_gpu)])


@hopper_builds
@pytest.mark.parametrize("block", ["0,0,0", "1,1,0"])
def test_a_pipelined_product_stops_with_its_other_blocks_on_the_gpu(block, flags, tmp_path, monkeypatch):
    monkeypatch.setenv("WARPSTEP_KEEP_SCOUTS", str(tmp_path))
    session = GpuSession(build(GEMM, flags), f"tbreak {place(GEMM, 'store')} if @blockIdx({block})", "run",
                         "print total[0]@4", "continue")
    assert f"block ({block}), thread (0,0,0)" in session["run"] and session.blocks == (5, 1)
    assert source(GEMM).with_suffix(".expected").read_text() in session["continue"]
    if flags == HOPPER_DEBUG and block == "0,0,0":
        assert session.values == ["{-116, 316, 173, -302}"]
    assemble_scouts(tmp_path, "sm_90a")


def test_going_back_reaches_products_that_the_gpu_ran():
    store = place(GEMM, "store")
    session = agree("", f"tbreak {store} if @blockIdx(2,1,0)", "run",
                    f"tbreak {store} if @blockIdx(0,0,0) && threadIdx.x == 0", "reverse-continue", "print total[0]@4",
                    "continue", program=build(GEMM, HOPPER_DEBUG))
    assert session.values == ["{-116, 316, 173, -302}"] and "0 wrong" in session.text


@hopper_builds
@pytest.mark.parametrize("job, mark, block, on_cpu", [("share", "sum", "3,1,0", 4), ("relay", "relay", "11,0,0", 2),
                                                      ("redirect", "read_back", "9,0,0", 1)])
def test_clusters_and_tensor_maps_take_effect_once(job, mark, block, on_cpu, flags, tmp_path, monkeypatch):
    monkeypatch.setenv("WARPSTEP_KEEP_SCOUTS", str(tmp_path))
    session = GpuSession(build(PIPELINES, flags), f"tbreak {place(PIPELINES, mark)} if @blockIdx({block})", "run",
                         "continue", arguments=[job])
    assert f"block ({block})" in session["run"] and session.blocks == (24 - on_cpu, on_cpu)
    assert session["continue"].startswith(PIPELINE_ENDS[job])
    assemble_scouts(tmp_path, "sm_90a")


def debug_pipeline(job, *commands):
    session = agree(job, *commands, "delete", "continue", program=build(PIPELINES, HOPPER_DEBUG))
    assert PIPELINE_ENDS[job] in session.text
    return session


def test_a_dry_run_reads_what_its_tensor_copies_wrote():
    # The element starts as its own index, and thread 5 of block 20 adds 20005 to it.
    session = debug_pipeline("redirect", f"break {place(PIPELINES, 'read_back')} if total == 1285 + 20005", "run")
    assert session.stops == [(1, 20, 5)] and session.blocks == (23, 1)


def test_clusters_that_the_gpu_ran_can_be_looked_at_and_gone_back_to():
    add = place(PIPELINES, "sum")
    session = debug_pipeline("share", f"break {add} if theirs == 16 * 63 && t == 63", "run", "print block",
                             "cuda block (3,0,0) thread (2,0,0)", "print sums[2]", "cuda block (5,3,0) thread (63,0,0)",
                             f"break {add} if block == 7 && t == 1", "reverse-continue", "print totals[0]@2",
                             "print totals[128]", "continue", "print totals[128]")
    assert session.values[0] == "23" and session.blocks == (20, 4)


def test_a_watchpoint_sees_a_bulk_reduction_in_a_later_cluster():
    session = debug_pipeline("share", f"tbreak {place(PIPELINES, 'sum')}", "run", "watch -l totals[1000]", "continue")
    assert "Old value = 1000" in session.text and session.blocks == (16, 8)


@hopper_builds
@pytest.mark.parametrize("job, mark", [("bad_load", "load"), ("bad_copy", "copy"), ("bad_peer", "peer"),
                                       ("bad_map", "add")])
def test_a_bad_address_in_a_pipeline_neither_hangs_nor_faults_the_gpu(job, mark, flags, tmp_path):
    options = "--tool", "memcheck", "--stats", "--json", tmp_path / "report.json"
    result = on_gpu("check", *options, build(PIPELINES, flags), job)
    assert json.loads((tmp_path / "report.json").read_text())["findings"][0]["line"] == line(PIPELINES, mark)
    assert int(re.search(r"(\d+) blocks ran on the GPU", result.stderr)[1]) >= 16


@pytest.mark.skipif(IS_REAL, reason="the kernel never ends")
def test_a_search_in_a_pipeline_that_is_stuck_ends_at_that_cluster():
    session = GpuSession(build(PIPELINES, HOPPER_DEBUG), f"break {place(PIPELINES, 'sum')} if t < 0", "run",
                         arguments=["stuck"])
    assert "The search in share takes long" in session["run"] and session.blocks == (16, 4)
    assert "arrived still expects 256 bytes" in session["run"]


@pytest.mark.skipif(IS_REAL, reason="the kernel never ends")
def test_a_wait_at_the_librarys_barrier_that_never_ends_is_a_deadlock():
    result = on_gpu("check", build("features/timed_waits.cu", "-O3 -lineinfo -arch=sm_90"), "barrier_stuck")
    assert "deadlock: its threads wait for each other" in result.stderr
    assert "met still expects 1 of its 65 arrivals" in result.stderr


SURPRISES = "gpu/surprises.cu"


@needs_real_gpu
def test_a_launch_that_is_refused_late_is_left_to_the_gpu():
    session = GpuSession(build(SURPRISES), f"break {place(SURPRISES, 'pointer')} if i == 250", "run",
                         arguments=["pointer"])
    assert re.search("runs on the GPU alone.*because the virtual GPU has refused it part of the way", session["run"])
    assert "cudaSuccess: sum 65280" in session["run"] and session.blocks[1] == 0


@needs_real_gpu
def test_a_kernel_whose_scout_the_driver_turns_down_stops_on_the_cpu():
    session = GpuSession(build(SURPRISES), f"break {place(SURPRISES, 'clash')} if i == 250", "run", "print i",
                         "continue", arguments=["clash"])
    assert re.search("runs on the CPU.*because the driver does not load its scout", session["run"])
    assert session.values == ["250"] and "cudaSuccess: sum 65280" in session["continue"]


@pytest.mark.parametrize("start", [Session, pytest.param(GpuSession, marks=needs_real_gpu)])
def test_a_grid_constant_in_packed_arguments_is_read_in_the_layout_of_the_driver(start):
    session = start(build(SURPRISES), f"break {place(SURPRISES, 'packed')} if i == 200", "run",
                    "print factor.value", "continue", arguments=["packed"])
    assert session.values == ["2"] and "cudaSuccess: sum 65280" in session.text
