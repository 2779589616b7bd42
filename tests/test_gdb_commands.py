"""Commands that are gdb's by name, and that must cover device code and hide warpstep's own."""

import re

from support import Session, build, line, needs_gdb, place, warpstep

PROGRAM, BOTH = "scenarios/containers.cu", "scenarios/both_sides.cu"


def without_numbers_and_hits(listing):
    return re.sub(r"^\d+ +|\n\tbreakpoint already hit.*", "", listing, flags=re.M)


@needs_gdb
def test_saved_breakpoints_come_back_in_a_new_session(tmp_path):
    saved = tmp_path / "my breakpoints"
    first = Session(build(PROGRAM), f"break {line(PROGRAM, 'store')} if t == 2", "tbreak scale_once", "disable 2",
                    f"break {place(PROGRAM, 'lap')}", "ignore 3 2", "catch launch scale_all 2", "catch throw",
                    f'dprintf {place(PROGRAM, "store")} if t > 2, "\\"%3d%%\\" %V\\n", t, point', "catch nan",
                    "info breakpoints", f"save breakpoints {saved}")
    second = Session(build(PROGRAM), "break main", "delete", f"source {saved}", "info breakpoints", "run", "continue",
                     "print lap", "disable 4", "continue", "info findings")
    assert (first.status, second.status) == (0, 0)
    assert without_numbers_and_hits(second["info breakpoints"]) == without_numbers_and_hits(first["info breakpoints"])
    assert second.stops == [(2, 0, 2)] and '"  3%" {x = 4, y = 2}' in second.text
    assert second.values == ["2"] and second.lines[-1] == line(PROGRAM, "throw")
    assert "a NaN or an infinity" in second["source"]


@needs_gdb
def test_saved_watchpoints_come_back_at_a_stop(tmp_path):
    saved = tmp_path / "saved"
    session = Session(build(PROGRAM), f"tbreak {place(PROGRAM, 'launch')}", "run", "watch d[1] if $new == 14",
                      "awatch i", "disable 3", "info breakpoints", f"save breakpoints {saved}", "kill", "delete",
                      "break main", f"source {saved}", "info breakpoints", "delete",
                      f"tbreak {place(PROGRAM, 'launch')}", "run", f"source {saved}", "info breakpoints", "continue")
    before, without_stop, after = map(without_numbers_and_hits, session.each("info breakpoints"))
    assert after == before and "New value = 14" in session["continue"]
    assert "$bpnum stands for none" in session.first("source") and without_stop.endswith("keep y   main in host code")


@needs_gdb
def test_rbreak_binds_functions_of_both_sides_and_no_stub():
    session = Session(build(PROGRAM), "rbreak scale", "rbreak containers.cu:^Buffer::", "rbreak stub", "rbreak [",
                      "disable 4 5 6 7", "run", "continue", "continue", "print v")
    both_sides, members, stubs, malformed = session.each("rbreak")
    assert re.findall(r"scale_\w+", both_sides) == ["scale_all", "scale_inlined", "scale_on_host", "scale_once"]
    assert re.findall(r"Buffer::\w+", members) == ["Buffer::at", "Buffer::data", "Buffer::view"]
    assert "No function" in stubs and "not a regular expression" in malformed
    assert [number for number, _, _ in session.stops] == [1, 2] and session.values == ["0"]
    assert "Breakpoint 3, host thread 1, scale_on_host" in session.last("continue")


def test_the_shell():
    session = Session(build(BOTH), "shell echo hi", "!printf 'no new line' >&2", "pipe print 6 * 7 | tr 4 5",
                      "| -d XX print 1 | 2 XX cat", "shell")
    assert session.replies[:4] == ["hi", "no new line", "$1 = 52", "$2 = 3"]
    assert "Give the shell a command" in session["shell"]
    assert "$1 = 2" in warpstep("-q", build(BOTH), input="shell cat\nprint 2\n").stdout


def test_the_old_abbreviations_keep_their_meanings():
    words = {"o": "origin", "prin": "print", "du": "dump", "fini": "finish", "se": "set", "e": None, "tb": "tbreak",
             "thr": "thread", "do": "down", "he": "help", "ad": "advance", "rw": "rwatch", "ma": "make"}
    session = Session(build(BOTH), *(f"help {word}" for word in words), "info f")
    assert [reply.split()[0] for reply in session.each("help")] == [name or "Ambiguous" for name in words.values()]
    assert "checks" in session["info f"].lower()


@needs_gdb
def test_no_listing_of_frames_shows_warpsteps_own():
    session = Session(build(BOTH), "break link_nodes if base == 70", "run", "backtrace full 2", "thread apply all bt",
                      "print base + threadIdx.x", "info frame 1", "up-silently", "info frame", "info stack", "bt",
                      "bt -past-main", "select-frame 0", "print threadIdx.y", "thread apply 1 -q print total",
                      arguments=["threads"])
    assert not re.search("libwarpstep|__device_stub|cudaLaunch|transport", session.text)
    assert re.match(r"#0  link_nodes .*\n +t = .*\n#1  \[host\] launch .*\n +No locals.\n", session["backtrace"])
    assert re.findall(r"Thread \d:|main \(count", session["thread apply all"]) == ["Thread 2:", "Thread 1:",
                                                                                   "main (count"]
    assert session["info frame"] == session["info frame 1"] and "caller of" not in session["info frame"]
    assert re.match(r"Stack level 1, .*\n.* in launch", session["info frame"])
    assert session["info stack"] == session["bt"] and "not supported here" in session["bt -past-main"]
    assert session.values == ["70", "0", "60"]


def test_commands_that_run_commands_cannot_nest_for_ever():
    command = "echo"
    for depth in range(100):
        command = f"pipe -d <{depth}> {command} <{depth}> cat"
    assert "nest too deeply" in Session(build(BOTH), command).text
