"""`origin/all`, which goes to a value's write in whichever launch made it."""

import re

from gpu_support import GpuSession
from python_support import debug_script, needs
from support import Session, build, line, needs_gdb, place

EARLIER = "history/earlier_launch.cu"
TRAILS = "history/trails.cu"


def at(mark):
    return place(TRAILS, mark)


def landing(reply):
    """The launch, block, thread and line that a command has gone to."""
    launch = re.search(r"written by launch (\d+)", reply)
    block, thread = re.search(r"block \((\d+),0,0\), thread \((\d+),0,0\)", reply).groups()
    written = re.search(r"is about to be written at (\S+)\.", reply)[1]
    return launch and int(launch[1]), int(block), int(thread), written


def host_lines(reply):
    return re.findall(r"was written by .* at (\S+)\.$", reply, re.M)


def trace_each(expressions, *first_commands):
    commands = [command for expression in expressions for command in (f"origin/all {expression}", "goto present")]
    session = Session(build(TRAILS), *first_commands, *commands, "continue")
    assert "1040 1040\n[The program exited normally]" in session["continue"]
    return {expression: session[f"origin/all {expression}"] for expression in expressions}


def test_each_time_it_is_said_it_goes_to_the_launch_before():
    session = Session(build(EARLIER), "run", "origin in[i]", "origin/all in[i]", "print step", "origin p[i]",
                      *["origin/all p[i]"] * 6, "print step", "origin/al p[i]", "origin/all", "origin/all i")
    assert "`origin/all in[i]`" in session["origin in[i]"] and "number 6, of relax" in session["origin in[i]"]
    assert landing(session["origin/all in[i]"]) == (6, 0, 17, place(EARLIER, "relax"))
    assert "Old value = -996\nNew value = -995" in session["origin/all in[i]"]
    assert "number 5, of relax" in session["origin p[i]"]

    *launches, fill = session.each("origin/all p[i]")
    assert [landing(reply)[0] for reply in launches] == [5, 4, 3, 2, 1]
    assert fill == f"p[i] was written by a memset at {place(EARLIER, 'clear')}."
    assert session.values == ["5", "0"]
    assert "It takes /all" in session["origin/al p[i]"] and session["origin/all"] == "Say which value to trace."
    assert session.lines[-1] == line(EARLIER, "relax") - 1


def test_from_a_kernel():
    replies = trace_each(["copied[40]", "copied[5]", "copied[127]", "tile[9]", "tile[11]", "box[10]", "returned[4]",
                          "returned[3]", "reused[10]", "managed[33]", "managed[1]", "managed[100]", "partial[0]",
                          "partial[1]", "limits[1]"], f"tbreak {at('consume')}", "run")
    assert landing(replies["copied[40]"]) == (1, 1, 8, at("number"))
    assert host_lines(replies["copied[40]"]) == [at("copy"), at("launch_number")]
    assert landing(replies["copied[5]"]) == (2, 0, 9, at("store"))
    assert landing(replies["copied[127]"]) == (42, 0, 9, at("store"))

    assert landing(replies["tile[9]"]) == (1, 1, 3, at("number"))
    assert host_lines(replies["tile[9]"]) == [at("pitched"), at("copy"), at("launch_number")]
    assert replies["tile[11]"] == f"tile[11] was written by a memset at {at('clear')}."
    assert landing(replies["box[10]"]) == (1, 2, 19, at("number"))

    assert landing(replies["returned[4]"]) == (1, 0, 4, at("number"))
    assert host_lines(replies["returned[4]"]) == [at("back"), at("out"), at("copy"), at("launch_number")]
    assert replies["returned[3]"] == f"returned[3] was written by a copy from the host at {at('back')}."
    assert replies["reused[10]"] == f"reused[10] was written by a copy from the host at {at('reuse')}."

    assert landing(replies["managed[33]"]) == (43, 1, 1, at("number"))
    assert replies["managed[1]"].startswith("Host code has changed managed[1] since it was written by launch 43")
    assert replies["managed[100]"].startswith("No kernel or copy has written managed[100]")

    assert landing(replies["partial[0]"]) == (44, 2, 31, at("tally"))
    assert replies["partial[1]"] == f"Nothing has written partial[1] since it was allocated at {at('allocate')}."
    assert "the initial value of limits" in replies["limits[1]"]


@needs_gdb
def test_from_host_code():
    replies = trace_each(["copied[70]", "host[70]", "host[4]", "scratch[10]", "managed[3]", "managed[2]", "volume.kind",
                          "partial[100]"], f"tbreak {at('end')}", "run")
    assert landing(replies["copied[70]"]) == landing(replies["host[70]"]) == (1, 2, 6, at("number"))
    assert host_lines(replies["host[70]"]) == [at("out"), at("copy"), at("launch_number")]
    assert replies["host[4]"] == ("Host code has changed host[4] since it was written by a copy to the host "
                                  f"at {at('out')}.")
    assert replies["scratch[10]"].startswith("Host code has probably rewritten scratch[10]")
    assert landing(replies["managed[3]"]) == (43, 0, 3, at("number"))
    assert replies["managed[2]"].startswith("Host code has changed managed[2]")
    assert replies["volume.kind"].startswith("No copy from the device has written volume.kind")
    assert landing(replies["partial[100]"]) == (46, 0, 4, at("consume"))


def test_within_the_launch_and_after_a_change():
    session = Session(build(TRAILS), f"break {at('consume')}", "run", "origin/all seen[6]", "continue",
                      "origin/all partial[70]", "continue", "set var tile[0] = 1", "origin/all tile[0]",
                      "origin/all partial[71]", "origin/all tile[1]")
    assert landing(session["origin/all seen[6]"]) == (None, 0, 6, at("share"))
    assert landing(session["origin/all partial[70]"]) == (None, 0, 6, at("own"))
    assert session["origin/all tile[0]"] == "tile[0] was written by you, in the debugger."
    assert f"thread (7,0,0), at {at('own')}, before the start" in session["origin/all partial[71]"]
    assert landing(session["origin/all tile[1]"]) == (1, 0, 3, at("number"))


def test_on_a_gpu_with_no_history_of_the_run_it_reaches_the_blocks_of_the_launch():
    session = GpuSession(build(TRAILS), f"tbreak {at('number')} if i == 100", "run", "origin/all out[120]",
                         "origin/all out[40]")
    assert "`origin/rerun out[120]`" in session["origin/all out[120]"]
    assert landing(session["origin/all out[40]"]) == (None, 1, 8, at("number"))


def test_on_a_gpu_a_zero_that_was_stored_over_zero_is_found():
    session = GpuSession(build(TRAILS), "set history run on", f"tbreak {at('consume')}", "run", "origin/all partial[2]",
                         "goto present", "origin/all returned[4]")
    assert landing(session["origin/all partial[2]"]) == (45, 0, 9, at("store"))
    assert landing(session["origin/all returned[4]"]) == (1, 0, 4, at("number"))


def test_in_the_past_a_copy_is_named_for_that_moment():
    session = Session(build(TRAILS), f"tbreak {at('consume')}", "run", "print copied", "goto launch 42", "origin $1[9]",
                      "watch -l $1[9]", "break number", "continue")
    assert session["origin"].endswith(f"Nothing has written $1[9] since it was allocated at {at('allocate')}.")
    assert f"outside any kernel. $1[9] was written by a copy within the device at {at('copy')}." in session["continue"]


@needs("cupy")
def test_from_python():
    script = "history/copied_array.py"
    session = debug_script(script, "tbreak finish", "run", "up", "origin/all on_host[0, 1]", "origin/all on_device",
                           "origin/all on_device[1, 2]", "goto present", "up", "origin/all on_host[2][3]")
    assert session["origin/all on_host[0, 1]"].startswith("Host code has changed on_host[0, 1]")
    assert "is not one element" in session["origin/all on_device"]
    assert landing(session["origin/all on_device[1, 2]"]) == (1, 0, 10, place(script, "square"))
    assert landing(session["origin/all on_host[2][3]"]) == (1, 0, 19, place(script, "square"))
    assert host_lines(session["origin/all on_host[2][3]"])[0] == place(script, "get")
