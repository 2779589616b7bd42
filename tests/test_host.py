"""Host code, through the real gdb, at the same prompt as device code."""

import os
import re
import signal
import subprocess
import time

import pytest

from support import TIMEOUT, WARPSTEP, Session, build, line, needs_gdb, place, warpstep

FIRST, BOTH, PATIENCE = "scenarios/first_stop.cu", "scenarios/both_sides.cu", "scenarios/patience.cu"


def marks(*names):
    return [line(BOTH, name) for name in names]


@needs_gdb
def test_from_the_launch_into_the_kernel_and_out_again():
    session = Session(build(FIRST), f"break {place(FIRST, 'launch')}", f"break {place(FIRST, 'report')}", "run", "step",
                      "backtrace", "up", "print in", "continue", "print d_out[2]", "continue")
    assert session.lines == [line(FIRST, mark) for mark in ("launch", "index", "launch", "report")]
    assert session["backtrace"].endswith(f"\n#1  [host] main () at {place(FIRST, 'launch')}")
    assert (session.values, session.status) == (["{3, 1, 4, 1, 5}", "47"], 0)
    assert "37 17 47 17 57" in session.last("continue")


@needs_gdb
def test_one_line_on_both_sides_and_host_steps():
    session = Session(build(BOTH), "break square", "run", "finish", "step", "step", "next", "finish", "delete", "up",
                      f"advance {place(BOTH, 'wait')}", "finish")
    assert "in both device and host code" in session["break square"]
    assert "host thread 1, square (v=1)" in session["run"]
    assert "block (0,0,0), thread (0,0,0), square (v=0)" in session["next"]
    returned = [reply.split("Value returned is ")[-1] for reply in session.each("finish")]
    assert returned == ["$1 = 1", "$2 = 0", "$3 = 10"]
    assert session.lines == marks("both", "loop", "call", "launch", "both", "link", "launch", "wait", "call")


@needs_gdb
def test_device_memory_at_a_host_stop():
    expected = {"nodes[2].value": "34", "nodes->next->next->value + nodes[3].value": "73", "calls": "{9, 9, 9, 9}",
                "scale": "1.5", "last": "30", "/x calls[nodes->value - 30]": "0x9",  "total": "60",
                "&nodes->next->value == (int *)(nodes + 1)": "true", "$1 + 1": "35", "square(9)": "81"}
    session = Session(build(BOTH), f"break {place(BOTH, 'done')}", "run", *(f"print {text}" for text in expected),
                      "print nodes[4]", "print *nodes@2", "origin nodes[1].value", "view calls", "x/2dw calls",
                      "set var nodes->next->next->value = 5", "info frame", "continue")
    assert session.values[:-1] == list(expected.values())
    assert session["print nodes[4]"].startswith("Cannot access memory")
    assert re.findall(r"value = (\d+)", session["print *nodes@2"]) == ["30", "31"]
    assert session["x/2dw calls"].endswith("\t9\t9")
    assert session["origin nodes[1].value"].endswith(f"number 3, of link_nodes, at {place(BOTH, 'launch')}.")
    assert "1 x 4 int" in session["view calls"]
    assert "Stack level 0" in session["info frame"]
    assert "total 60, node 5" in session["continue"]


@needs_gdb
def test_a_device_variable_is_never_shown_by_its_empty_shadow():
    session = Session(build(BOTH), "start", "print scale")
    assert "no memory until" in session["print scale"]
    assert session.values == []


@needs_gdb
def test_cuda_calls_conditions_counts_logs_and_watchpoints():
    session = Session(build(BOTH), "break cudaMalloc", f'dprintf {place(BOTH, "loop")}, "i=%d %V\\n", i, total',
                      f"break {place(BOTH, 'wait')} if base > 10", "ignore 3 1", "run", "finish", "watch total",
                      "watch nodes[1].value if $new > 20", "continue", "continue", "delete 4 5", "continue",
                      "condition 3 nonsense > 1", "info breakpoints", "continue")
    assert "cudaMalloc ()\nCalled from main" in session["run"]
    assert session.lines[0] == line(BOTH, "allocate")
    host_write, device_write, second_hit, _ = session.each("continue")
    assert "Old value = 0\nNew value = 10\nStopped in host thread 1" in host_write
    assert "Old value = 11\nNew value = 21\nStopped in block (0,0,0), thread (1,0,0)" in device_write
    assert "base=30" in second_hit
    assert "nonsense" in session["condition 3 nonsense > 1"]
    assert "already hit 2 times" in session["info breakpoints"]
    assert re.findall(r"^i=.*", session.text, re.M) == ["i=1 0", "i=2 10", "i=3 30"]


@needs_gdb
def test_a_copy_into_watched_memory_and_a_breakpoint_of_gdbs_own():
    session = Session(build(FIRST), "break 18", "run", "watch d_in[2]", "catch syscall 1", "info breakpoints",
                      "break 7", "continue", "delete 3", "continue")
    assert session["catch syscall 1"] == "Breakpoint 3: catch syscall 1"
    assert "catch syscall 1" in session["info breakpoints"]
    assert "d_in[2] was written by a copy from the host, at first_stop.cu:18" in session.first("continue")
    assert "exited normally" in session.last("continue")


@needs_gdb
def test_the_thread_that_launched():
    session = Session(build(BOTH), "break link_nodes if base == 70", "run", "info threads", "up", "print base",
                      "print square(2)", "thread 1", "print total", "cuda thread 2", "print threadIdx.x", "continue",
                      arguments=["threads"])
    assert re.search(r"^\* 2 .* launch \(nodes=0x\w+, base=70\)", session["info threads"], re.M)
    assert "cannot be called" in session["print square(2)"]
    assert session.values == ["70", "60", "2"]
    assert "node 74" in session["continue"]


@needs_gdb
@pytest.mark.parametrize("first", ["echo", "tbreak main"], ids=["gdb comes late", "gdb is there"])
@pytest.mark.parametrize("job, words", [("crash", "signal SIGSEGV"), ("pointer", "[device-pointer]")])
def test_a_crash_stops_where_it_happens(first, job, words):
    commands = [first, "run", *["continue"] * (first != "echo"), "print total", "continue"]
    session = Session(build(BOTH), *commands, arguments=[job])
    crash = session["run"] if first == "echo" else session.first("continue")
    assert words in crash and session.lines[-1] == line(BOTH, job) and session.values == ["60"]
    assert "ended by signal 11" in session.last("continue")


@needs_gdb
def test_a_failed_call():
    session = Session(build(BOTH), "run", "set cuda api_failures ignore", "run", "set cuda api_failures stop", "run",
                      "next",
                      "continue", arguments=["failure"])
    warned, ignored, _ = session.each("run")
    assert warned.startswith(f"{place(BOTH, 'failure')}: warning: cudaFree failed") and "failed" not in ignored
    assert session.lines == [line(BOTH, "failure"), line(BOTH, "failure") + 1]
    assert "total 60" in session["continue"]


@needs_gdb
def test_the_program_keeps_its_input():
    result = warpstep("--batch", "-ex", f"break {place(BOTH, 'report')}", "-ex", "start", "-ex", "continue", "-ex",
                      "print total", build(BOTH), "input", input="123\n")
    assert "$1 = 123" in result.stdout


@needs_gdb
def test_a_program_behind_a_script(tmp_path):
    script = tmp_path / "start.sh"
    script.write_text(f"#!/bin/sh\nls / >/dev/null\n{build(FIRST)}\necho after\n")
    script.chmod(0o755)
    session = Session(script, "break cudaMemcpy", "break first_stop.cu:21", "break first_stop.cu:7", "run", "continue",
                      "continue", "continue", "print d_out[2]", "continue")
    assert session.lines == [18, 7, 20, 21]
    assert session.values == ["47"]
    assert "57\nafter" in session.last("continue")


def answering(pattern, answer):
    """A script that answers one of gdb's commands in this way, and agrees to all the others."""
    return f"""while read line; do case "$line" in {pattern}*) printf '%s\\n' {answer};; *) echo ^done;; esac; done"""


@pytest.mark.parametrize("script, words", [
    (None, "cannot be run"),
    (answering("-target-attach", """'^error,msg="ptrace: Operation not permitted."'"""), "may not trace"),
    (answering("-target-attach", """'^error,msg="Bad luck."'"""), "cannot attach to the program (Bad luck). Device"),
    (answering("-gdb-version", """'~"GNU gdb (GDB) 8.3.1"' ^done"""), "is version 8, and warpstep needs gdb 9"),
    ("echo 'libpython is missing' >&2", 'gdb has ended, saying "libpython is missing"'),
], ids=["missing", "forbidden", "failing", "old", "broken"])
def test_device_code_without_gdb(tmp_path, monkeypatch, script, words):
    if script:
        (tmp_path / "gdb").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "gdb").chmod(0o755)
    monkeypatch.setenv("WARPSTEP_GDB", str(tmp_path / "gdb"))
    session = Session(build(FIRST), "break 19", "break 8", "run", "backtrace", "print scaled", "up", "print count",
                      "continue")
    assert words in session["run"]
    assert "Device code still can be" in session["run"]
    assert words in session["print count"]
    assert session["backtrace"].endswith("[host] main at first_stop.cu:19")
    assert session.values == ["30"]
    assert "37 17" in session["continue"]


@needs_gdb
def test_nothing_that_gdb_says_is_coloured(monkeypatch):
    monkeypatch.setenv("TERM", "xterm-256color")
    monkeypatch.delenv("NO_COLOR", raising=False)
    session = Session(build(BOTH), f"break {place(BOTH, 'done')}", "run", "info locals", "info frame", "print &total",
                      "print *nodes", "ptype Node", "info line main", "print nonsense", "stepi")
    assert "total = 60" in session["info locals"] and not re.search(r"\x1b|\\033|[^\0-\x7f]", session.text)


@needs_gdb
def test_steps_past_the_end_of_main_end_with_the_program():
    session = Session(build(PATIENCE), f"break {place(PATIENCE, 'return')}", "set args 0", "break launch_from_threads",
                      *["run", "finish", "next 20"] * 5)
    assert [reply.splitlines()[-1] for reply in session.each("next")] == ["[The program exited normally]"] * 5
    assert "gdb" not in session.text and session.status == 0


@needs_gdb
def test_more_host_watchpoints_than_the_processor_has():
    session = Session(build(PATIENCE), "break add_up", "delete", f"break {place(PATIENCE, 'change')}", "run",
                      *(f"watch {name}" for name in "abcde"), "continue", "delete 3", "continue")
    assert re.search("Could not insert hardware watchpoint [3-7]\\.", session.first("continue"))
    assert "delete or disable a watchpoint" in session.first("continue")
    assert "Watchpoint 4: b was written" in session.last("continue")


@needs_gdb
@pytest.mark.parametrize("behind_script", [False, True])
def test_a_killed_program_does_not_run_on(tmp_path, behind_script):
    program = build(FIRST)
    if behind_script:
        program = tmp_path / "start.sh"
        program.write_text(f"#!/bin/sh\n{build(FIRST)}\necho after\n")
        program.chmod(0o755)
    session = Session(program, f"break {place(FIRST, 'report')}", *["run", "kill"] * 10, "run")
    assert session.each("kill") == ["[The program was killed]"] * 10 and session.farewell == ""


@needs_gdb
def test_a_catchpoint_outlasts_its_run():
    # The call is `write`. Some builds of gdb know no names for them.
    session = Session(build(FIRST), "catch syscall 1", "catch syscall nonsense", "run", "run", "delete",
                      "continue")
    assert all("Breakpoint 1, host thread 1" in reply for reply in session.each("run"))
    assert "cannot set breakpoint 2" in session.first("run") and "exited normally" in session["continue"]


@needs_gdb
def test_gdb_reads_no_init_file_and_names_add_no_commands(tmp_path, monkeypatch):
    for name in (".gdbinit", ".gdbearlyinit"):
        (tmp_path / name).write_text(f"shell touch {tmp_path}/read\n")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    name = 'a" -c "1\\nshell touch read\\n.c'.replace('"', '\\"')
    text = f'#line 1 "{name}"\nint main(void)\n{{\n    int x = 4;\n    x++;\n    return x - 5;\n}}\n'
    subprocess.run(["cc", "-g", "-x", "c", "-", "-o", "odd"], input=text, text=True, check=True)
    session = Session(tmp_path / "odd", "start", "break 5", "continue", "print x", "continue")
    assert session.values == ["5"] and not (tmp_path / "read").exists()


def await_end(pid):
    deadline = time.monotonic() + TIMEOUT / 10
    while subprocess.run(["ps", "-o", "stat=", str(pid)], capture_output=True).stdout[:1] not in (b"", b"Z"):
        assert time.monotonic() < deadline
        time.sleep(0.01)


@needs_gdb
@pytest.mark.parametrize("victim", ["warpstep", "gdb", "program"])
def test_no_process_is_left_when_one_dies(victim):
    with subprocess.Popen([WARPSTEP, "-q", "-ex", "break 21", "-ex", "run", "-ex", "echo ready\\n", build(FIRST)],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          text=True) as session:
        while session.stdout.readline() not in ("ready\n", ""):
            pass
        children = subprocess.run(["ps", "-o", "pid=,comm=", "--ppid", str(session.pid)], capture_output=True,
                                  text=True)
        pids = {"warpstep": session.pid,
                **{name: int(pid) for pid, name in map(str.split, children.stdout.splitlines())}}
        assert sorted(pids) == ["gdb", "program", "warpstep"]
        os.kill(pids[victim], signal.SIGKILL)
        try:
            await_end(pids["program"])
            if victim != "warpstep":
                session.stdin.write("continue\n")
                session.stdin.flush()
            await_end(pids["gdb"])
            output = session.communicate(timeout=TIMEOUT / 10)[0]
        finally:
            session.kill()
    assert victim == "warpstep" or re.search("has ended|ended by signal 9", output)
