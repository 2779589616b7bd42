"""warpstep under load, past its limits, and when one of its processes dies."""

import os
import pathlib
import re
import resource
import signal
import struct
import subprocess
import sys
import termios
import time

import pexpect
import pytest

from support import TIMEOUT, WARPSTEP, Session, build, needs_gdb, place, source, warpstep

LOAD = "scenarios/load.cu"
STOPS = "scenarios/stops.cu"
PATIENCE = "scenarios/patience.cu"
SANITIZED = b"__asan_init" in pathlib.Path(WARPSTEP).read_bytes()


def output_and_peak_memory(*arguments):
    with subprocess.Popen([WARPSTEP, *map(str, arguments)], stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        return output, os.wait4(process.pid, 0)[2].ru_maxrss * 1024


@pytest.mark.skipif(SANITIZED, reason="the sanitizer holds freed memory back")
@pytest.mark.parametrize("mode", [["run"], ["check"], ["--batch", "-ex", "set history-budget 8M", "-ex", "run"]],
                         ids=lambda mode: mode[0])
@pytest.mark.parametrize("what, result", [("launches", "100000 0"), ("threads", "100010 0"), ("blocks", "0 30")])
def test_memory_does_not_grow_with_the_work(mode, what, result):
    _, little = output_and_peak_memory(*mode, build(LOAD), what, 10000)
    output, much = output_and_peak_memory(*mode, build(LOAD), what, 100000)
    assert f"cudaSuccess {result}" in output and much < little + 4e6


def test_many_host_threads():
    assert warpstep("run", build(LOAD), "threads", 3200).stdout == "cudaSuccess 3210 0\n"


def limited(kind, soft, hard):
    return lambda: resource.setrlimit(kind, (soft, hard))


@pytest.mark.parametrize("mode", [["run"], ["--batch", "-ex", "run"]], ids=lambda mode: mode[0])
def test_more_threads_than_the_limit_on_descriptors(mode):
    result = warpstep(*mode, build(PATIENCE), 200, preexec_fn=limited(resource.RLIMIT_NOFILE, 100, 1000))
    assert "200 launches, opened, limit 100" in result.stdout

    result = warpstep(*mode, build(PATIENCE), 200, preexec_fn=limited(resource.RLIMIT_NOFILE, 100, 100))
    assert "raise `ulimit -n`" in result.stderr


@needs_gdb
@pytest.mark.skipif(SANITIZED, reason="the sanitizer needs descriptors of its own")
@pytest.mark.parametrize("limit", [*range(6, 14), 31, 32])
def test_a_session_with_hardly_any_descriptors(limit):
    result = warpstep("--batch", "-ex", "break launch_from_threads", "-ex", "run", "-ex", "continue", build(PATIENCE),
                      2, stderr=subprocess.STDOUT, preexec_fn=limited(resource.RLIMIT_NOFILE, limit, limit))
    has_worked = "Breakpoint 1, " in result.stdout and "2 launches" in result.stdout
    assert has_worked or "raise `ulimit -n`" in result.stdout


def test_a_limit_on_the_size_of_files(tmp_path):
    result = warpstep("run", build(PATIENCE), 1, preexec_fn=limited(resource.RLIMIT_FSIZE, 1 << 30, 1 << 30))
    assert result.returncode == 2 and "`ulimit -f` does not allow" in result.stderr

    soft = limited(resource.RLIMIT_FSIZE, 10, resource.RLIM_INFINITY)
    assert warpstep("run", build(PATIENCE), 1, preexec_fn=soft).stdout.startswith("1 launches")
    result = warpstep("check", "--json", tmp_path / "report", build(PATIENCE), 1, preexec_fn=soft)
    assert result.returncode == 2 and "raise `ulimit -f`" in result.stderr

    # The program meets the limit as it would without warpstep.
    result = warpstep("run", "sh", "-c", f"echo more than ten bytes >{tmp_path}/file; echo again >>{tmp_path}/file",
                      preexec_fn=soft)
    assert result.returncode == 128 + signal.SIGXFSZ


def test_absurd_requests():
    assert warpstep("run", build(LOAD), "allocation", 62).stdout == "cudaErrorMemoryAllocation 0 0\n"
    assert re.match("cudaErrorInvalid(Value|Configuration) 0", warpstep("run", build(LOAD), "grid", 65536).stdout)
    session = Session(build(LOAD), f"break {place(LOAD, 'count')} if blockIdx.x == 3", "run", "print *total",
                      arguments=["grid", 65535])
    assert session.values == [str(3 * 1024)]


def test_a_decompression_bomb(tmp_path):
    """The fatbin's entries claim a terabyte each."""
    program = bytearray(build("scenarios/first_stop.cu").read_bytes())
    for match in re.finditer(struct.pack("<IHH", 0xba55ed50, 1, 16), bytes(program)):
        at, end = match.start() + 16, match.start() + 16 + struct.unpack_from("<Q", program, match.end())[0]
        while at < end < len(program):
            header, size = struct.unpack_from("<IQ", program, at + 4)
            struct.pack_into("<Q", program, at + 40, struct.unpack_from("<Q", program, at + 40)[0] | 0x8000)
            struct.pack_into("<Q", program, at + 56, 1 << 40)
            at += header + size
    (tmp_path / "bomb").write_bytes(program)
    (tmp_path / "bomb").chmod(0o755)
    result = warpstep("run", tmp_path / "bomb")
    assert result.returncode == 2 and "the limit is 1 GiB" in result.stderr


def test_an_expression_that_nests_too_deeply():
    session = Session(build(STOPS), "print " + "(" * 3000 + "1" + ")" * 3000, "print " + "~" * 3000 + "1", "print 2")
    too_long, too_deep, _ = session.each("print")
    assert "longer than" in too_long and "nested more than" in too_deep and session.values == ["2"]


@pytest.mark.parametrize("option", ["--json", "--sarif", "--log-file"])
def test_a_full_disk(option):
    result = warpstep("check", option, "/dev/full", build(LOAD), "launches", 1)
    assert result.returncode == 2 and "cannot write /dev/full: No space left" in result.stderr


def descendants(pid):
    found = []
    for task in pathlib.Path(f"/proc/{pid}/task").iterdir():
        for child in (task / "children").read_text().split():
            found += [int(child), *descendants(child)]
    return found


def is_alive(pid):
    try:
        return pathlib.Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def wait_for_end(pids):
    deadline = time.monotonic() + TIMEOUT
    while any(map(is_alive, pids)) and time.monotonic() < deadline:
        time.sleep(0.01)
    return not any(map(is_alive, pids))


MOMENTS = {
    "in a kernel": ([f"break {place(STOPS, 'launch')}", "run", "continue"], "f", "Breakpoint 1,"),
    "at a device stop": (["break main", f"break {place(STOPS, 'barrier')}", "run", "continue"], "p", "Breakpoint 2,"),
    "at a host stop": (["break main", "run"], "p", "Breakpoint 1,"),
}


@needs_gdb
@pytest.mark.parametrize("moment", MOMENTS)
@pytest.mark.parametrize("victim, number", [("warpstep", signal.SIGKILL), ("warpstep", signal.SIGTERM),
                                            ("program", signal.SIGKILL), ("gdb", signal.SIGKILL)])
def test_the_death_of_one_leaves_no_other_behind(tmp_path, moment, victim, number):
    commands, argument, sign = MOMENTS[moment]
    script = [word for command in commands for word in ("-ex", command)]
    with pexpect.spawn(WARPSTEP, [*script, str(build(STOPS)), argument], timeout=TIMEOUT, cwd=tmp_path,
                       env={**os.environ, "TERM": "dumb", "TMPDIR": str(tmp_path)}) as terminal:
        terminal.expect(sign)
        if moment != "in a kernel":
            terminal.expect_exact("(warpstep) ")
        family = {pathlib.Path(f"/proc/{pid}/comm").read_text().strip(): pid for pid in descendants(terminal.pid)}
        os.kill({**family, "warpstep": terminal.pid}[victim], number)
        if victim != "warpstep":
            assert wait_for_end([family[victim]])
            if moment == "in a kernel":
                terminal.sendintr() if victim == "gdb" else None
                terminal.expect_exact("(warpstep) ")
            terminal.sendline("info locals")  # This may be when it is noticed.
            terminal.sendline("print 6 * 7")
            terminal.expect("= 42")
            terminal.sendline("kill")
            terminal.sendline("quit")
        terminal.expect(pexpect.EOF)
        assert b"Sanitizer" not in terminal.before
        modes = termios.tcgetattr(terminal.child_fd)[3]
        assert (victim, number) == ("warpstep", signal.SIGKILL) or (modes & termios.ECHO and modes & termios.ICANON)
    assert wait_for_end(family.values()) and not list(tmp_path.iterdir())


def test_a_program_that_is_killed_in_a_kernel_ends_the_run():
    with subprocess.Popen([WARPSTEP, "run", "sh", "-c", f"exec {build(STOPS)} f"]) as process:
        while len(list(pathlib.Path(f"/proc/{process.pid}/task").iterdir())) < 2 and os.cpu_count() > 1:
            time.sleep(0.01)
        os.kill(descendants(process.pid)[0], signal.SIGKILL)
        ended = wait_for_end([process.pid])
        process.kill()
    assert ended and process.returncode == 128 + signal.SIGKILL


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
def test_another_user_is_turned_away():
    visitor = """if 1:
        import os, socket
        address = "\\0" + os.environ["WARPSTEP_SOCKET"]
        os.setuid(65534)
        line = socket.socket(socket.AF_UNIX)
        line.connect(address)
        print("answer:", line.recv(1))"""
    assert warpstep("run", sys.executable, "-c", visitor).stdout == "answer: b''\n"


@needs_gdb
def test_nothing_in_the_working_folder_is_run(tmp_path):
    for name in ".gdbinit", ".warpstepinit", ".editrc", "program-gdb.gdb":
        (tmp_path / name).write_text("shell touch ran\n")
    (tmp_path / "program").write_bytes(build(STOPS).read_bytes())
    (tmp_path / "program").chmod(0o755)
    result = warpstep("--batch", "-ex", "break main", "-ex", "run", "./program", "p", cwd=tmp_path,
                      env={**os.environ, "HOME": str(tmp_path)})
    assert "Breakpoint 1, " in result.stdout and not (tmp_path / "ran").exists()


def test_a_report_does_not_obey_escapes_in_the_source(tmp_path):
    (tmp_path / "a\x1b[2J.cu").write_text(source("faulty/missing_guard.cu").read_text().replace("BUG", "\x1b]0;x\x07"))
    subprocess.run(["nvcc", "-G", "a\x1b[2J.cu", "-o", "program"], cwd=tmp_path, check=True)
    said = warpstep("check", tmp_path / "program").stderr
    assert "\\033]0;x\\007" in said and "a\\033[2J.cu:7" in said and "\x1b" not in said
