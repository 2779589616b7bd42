"""`warpstep core`, on dumps that a real GPU wrote. The right answers are the programs' own, or what cuda-gdb showed."""

import gzip
import json
import re
import shutil
import struct
import subprocess

import pytest

from gpu_support import IS_REAL, GpuSession, on_gpu
from python_support import debug_script, needs
from support import ROOT, Session, line, place, source, warpstep
from test_gpu_faults import CRASHES, crashing  # noqa: F401

DEEP, DUMPED = "gpu/deep_crashes.cu", "python/dumped_assertion.py"

on_stand_in = pytest.mark.skipif(IS_REAL, reason="the program writes a recorded dump")


def recorded(name):
    return ROOT / f"tests/dumps/{name}.core.gz"


def unpacked(name):
    return gzip.decompress(recorded(name).read_bytes())


class DumpSession(Session):
    """`opening` is what is said before any command. Sources are found from the working folder."""

    def __init__(self, name, *commands):
        super().__init__(recorded(name), "echo", *commands)
        self.opening = self["echo"]

    @staticmethod
    def start(*arguments):
        return warpstep("core", *arguments, stderr=subprocess.STDOUT, cwd=source(DEEP).parent)


def frames(backtrace):
    return re.findall(r"^#\d+ +(?:\[\w+\] )?(\w+).*?(?: at (\S+))?$", backtrace, re.M)


def test_an_assertion_has_its_kernel_thread_and_line():
    opening = DumpSession("lines-assert").opening
    assert "NVIDIA H200 (sm_90), by driver 580" in opening
    assert "insist<<<(4,1,1), (64,1,1)>>>" in opening
    assert f"{place(CRASHES, 'assert')}: error: failed assertion in the kernel insist" in opening
    assert "Stopped in block (2,0,0), thread (37,0,0), insist (limit=165)" in opening
    assert "!= limit); // @assert" in opening


def test_code_without_lines_still_has_its_thread_and_arguments():
    assert "block (2,0,0), thread (37,0,0), insist (param_0=165)\n" in DumpSession("bare-assert").text


def test_a_trap():
    opening = DumpSession("lines-trap").opening
    assert f"{place(CRASHES, 'trap')}: error: trap" in opening and "block (1,0,0), thread (3,0,0)" in opening


def test_a_bad_address_is_blamed_on_its_warp_and_not_on_the_first_lane():
    session = DumpSession("lines-misaligned", "backtrace", "frame 2", "print (char *)odd - (char *)usual",
                          "info registers pc errorpc R2")
    assert "misaligned address" in session.opening
    assert "one or more of the threads (32,0,0) to (63,0,0) of block (2,0,0)" in session.opening
    assert "Stopped in block (2,0,0), warp 1, put" in session.opening
    assert session.values == ["1"]
    assert re.findall(r"^\S+ +(\S+)", session["info registers"], re.M) == ["0x7fb72b7a00b0", "0x7fb72b7a0140",
                                                                           "0x23e00000"]

    # The warp had returned from the call, so the kernel's line is not known.
    assert frames(session["backtrace"]) == [("put", place(CRASHES, "store")), ("put_far", place(CRASHES, "inlined")),
                                            ("scatter", "")]


@pytest.mark.parametrize("name", ["lines-address", "lines-graph"])
def test_a_warp_that_has_exited_leaves_only_its_line(name):
    """The graph's dump holds a later launch of the same kernel, which is innocent."""
    session = DumpSession(name, "frame 2", "info args", "print threadIdx", "cuda")
    assert f"{place(CRASHES, 'store')}: error: illegal address in the kernel scatter" in session.opening
    assert "block (" not in session.opening and "<<<" not in session.opening
    assert all("had exited" in session[command] for command in ("info args", "print", "cuda"))


@pytest.mark.parametrize("name", ["deep-lines-load", "deep-whole-load"])
def test_the_stack_has_real_and_inlined_calls(name):
    session = DumpSession(name, "backtrace", "up 2", "list", "list deep_crashes.cu:1,1", "down")
    marks = {"fetch": "load", "inner": "inlined", "outer": "middle", "gather": "call"}
    assert frames(session["backtrace"]) == [(function, place(DEEP, mark)) for function, mark in marks.items()]
    assert "@middle" in session["up"] and "@middle" in session["list"] and "@inlined" in session["down"]
    assert session["list deep_crashes.cu:1,1"].startswith("1\t// Kernels that fault")


def test_an_assertion_inside_calls():
    session = DumpSession("deep-debug-assert", "backtrace")
    assert "Stopped in block (1,1,0), thread (5,2,0), inner" in session.opening
    assert [at for _, at in frames(session["backtrace"])] == ["", *(place(DEEP, mark)
                                                                    for mark in ("assert", "middle", "call"))]

    # Optimised code has dropped its return address, and the driver has made one up.
    optimised = DumpSession("deep-lines-assert", "backtrace")["backtrace"]
    assert frames(optimised) == [("inner", place(DEEP, "assert")), ("gather", "")]


def test_endless_recursion():
    session = DumpSession("deep-debug-recursion", "backtrace")
    assert "[stack-overflow]" in session.opening
    assert [name for name, _ in frames(session["backtrace"])] == ["descend"] * 17 + ["recurse"]
    assert "its stack may have overflowed" in DumpSession("deep-lines-recursion").opening


def test_arguments_and_memory():
    session = DumpSession("deep-whole-load", "frame 3", "print odd", "print scale", "print scale@entry",
                          "print table@entry.values[3]@2", "x/2fw table@entry.values", "print *(int *)8", "info dump")
    assert session.values == [str(1 << 30), "1.5", "{3.5, 4.5}"]
    assert "may have changed scale" in session["print scale"]
    assert session["x/2fw"].endswith("\t0.5\t1.5")
    assert "Cannot access memory" in session["print *(int *)8"]

    # The first kilobyte of shared memory is the system's.
    shared = re.search(r"shared +(\S+)", session["info dump"])[1]
    assert DumpSession("deep-whole-load", f"x/3dw {shared} + 1024")["x/3dw"].endswith("\t1000\t1001\t1002")


def test_other_threads_can_be_put_in_focus():
    session = DumpSession("deep-lines-load", "info cuda threads", "cuda thread (3,1,0)", "print threadIdx",
                          "print blockIdx.y * gridDim.x", "cuda block (0,0,0)")
    assert re.search(r"\(1,1,0\) +\(0,0,0\) +\(15,1,0\) +32 +active", session["info cuda threads"])
    assert f"inner at {place(DEEP, 'inlined')}" in session["cuda thread"]
    assert session.values == ["{x = 3, y = 1, z = 0}", "2"]
    assert "does not hold block (0,0,0)" in session["cuda block"]


def test_names_come_once_the_source_is_found(tmp_path):
    result = warpstep("core", "--batch", "-ex", f"directory {source(CRASHES).parent}", "-ex", "info args",
                      recorded("lines-assert"), cwd=tmp_path)
    assert result.stdout.endswith("limit = 165\n")


def test_what_needs_a_program_is_refused():
    commands = ["run", "continue", "next", "finish", "reverse-step", "break gather", "watch odd", "origin odd",
                "set var odd = 1", "lanes odd", "info accesses", "info line", "info threads"]
    session = DumpSession("deep-whole-load", "frame 3", *commands, "info locals", "print own")
    for command in commands:
        assert session[command] == "That needs a running program, and this is a core dump."
    assert "cannot be read from a core dump" in session["info locals"]
    assert '"own" cannot be read from a core dump' in session["print own"]
    assert session.status == 1


def test_json(tmp_path):
    path = tmp_path / "a dümp"
    path.write_bytes(unpacked("deep-lines-load"))
    (finding,) = json.loads(warpstep("core", "--json", path).stdout)["findings"]
    assert (finding["kernel"], finding["line"]) == ("gather", line(DEEP, "load"))
    assert (finding["block"], finding["warp"], finding["thread"]) == ([1, 1, 0], 1, None)


def test_names_in_a_dump_cannot_steer_the_terminal(tmp_path):
    path = tmp_path / "dump"
    path.write_bytes(re.sub(b"NVIDIA|insist|crashe", b"\x1b[2J%n", unpacked("lines-assert")))
    text = warpstep("core", "--batch", "-ex", "backtrace", path).stdout
    assert "\x1b" not in text and "\\033[2J%n H200" in text and "\\033[2J%ns.cu:" in text


def as_host_core(dump):
    machine_at, x86_64 = 18, 62
    return dump[:machine_at] + struct.pack("<H", x86_64) + dump[machine_at + 2:]


@pytest.mark.parametrize("spoil, cause", [
    (lambda dump: b"", "it is empty"),
    (lambda dump: dump[:20], "cut short"),
    (lambda dump: dump[:len(dump) // 2], "cut short"),
    (lambda dump: dump[:-1], "cut short"),
    (lambda dump: gzip.compress(dump)[:-100], "cut short or damaged"),
    (lambda dump: gzip.compress(b"text"), "what it holds is not a GPU core dump"),
    (lambda dump: b"Segmentation fault\n", "not an ELF file"),
    (lambda dump: dump[dump.index(b"\x7fELF", 1):], "it is a cubin"),
    (as_host_core, "a core dump of host code"),
])
def test_a_bad_file_is_refused_with_its_cause(tmp_path, spoil, cause):
    path = tmp_path / "dump"
    path.write_bytes(spoil(unpacked("lines-assert")))
    result = warpstep("core", path)
    assert result.returncode == 2 and cause in result.stderr and str(path) in result.stderr


def test_a_program_and_a_dump_are_not_mistaken_for_each_other(tmp_path):
    path = tmp_path / "dump"
    path.write_bytes(unpacked("lines-assert"))
    assert "`warpstep core FILE` opens" in warpstep(path).stderr
    assert "it is a program" in warpstep("core", shutil.which("sh")).stderr
    assert "takes one file" in warpstep("core", shutil.which("sh"), path).stderr
    assert "No such file" in warpstep("core", tmp_path / "none").stderr


def test_a_running_programs_dump_is_a_stop_that_leads_to_its_launch(crashing):  # noqa: F811
    session = GpuSession(crashing("lines-assert"), "run", "backtrace", "print threadIdx.x", "next", "up", "down",
                         "info cuda kernels", "continue", "print $1", "backtrace", arguments=["assert"])
    assert "Stopped in block (2,0,0), thread (37,0,0), insist" in session["run"]
    assert frames(session.first("backtrace"))[0][0] == "insist"
    assert frames(session.first("backtrace"))[-1] == ("main", place(CRASHES, "insist"))
    assert "only a core dump is left" in session["next"]
    assert "#0  insist" in session["down"] and "(4,1,1)  (64,1,1)  insist" in session["info cuda kernels"]
    assert "exited" in session["continue"] and "not being run" in session.last("backtrace")
    assert session.values == ["37", "37"]


@on_stand_in
def test_a_check_reports_a_dump_and_can_suppress_it(crashing, tmp_path):  # noqa: F811
    """In this mode the program never launches the dump's kernel, so only the call that waited can be named."""
    program = crashing("bare-assert")
    result = on_gpu("check", "--tool", "memcheck", "--json", tmp_path / "json", program, "sound")
    (finding,) = json.loads((tmp_path / "json").read_text())["findings"]
    assert (finding["kind"], finding["kernel"], finding["thread"]) == ("assert", "insist", [37, 0, 0])
    assert "it came to light here" in result.stderr and place(CRASHES, "wait") in result.stderr
    assert result.returncode == 1

    (tmp_path / "known").write_text("assert:insist\n")
    result = on_gpu("check", "--tool", "memcheck", "--suppressions", tmp_path / "known", program, "sound")
    assert "no findings" in result.stderr and "1 suppressed" in result.stderr


@on_stand_in
@needs("cupy")
def test_a_kernel_without_lines_is_reported_at_the_python_line_that_launched_it():
    session = debug_script(DUMPED, "run", "backtrace", "continue", arguments=[recorded("bare-assert")], device="gpu")
    assert f"{place(DUMPED, 'launch')}: error: failed assertion in the kernel insist" in session["run"]
    assert re.findall(r"\[python\].* at (.*)", session["backtrace"]) == [place(DUMPED, "launch"), place(DUMPED, "call")]
    assert "cudaErrorAssert" in session["continue"]
