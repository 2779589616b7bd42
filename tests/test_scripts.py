"""gdb's scripts: blocks, the user's own commands, convenience variables, settings, and how a run starts."""

import os
import re
import subprocess

import pexpect

from support import TIMEOUT, WARPSTEP, build, needs_gdb, place, source, warpstep

PROGRAM = "cpp/scripted.cu"
SCRIPT = source("cpp/scripted.gdb")
GDB = os.environ.get("WARPSTEP_GDB", "gdb")
IN_KERNEL = f"tbreak {place(PROGRAM, 'fill')} if index == 70\nrun\n"


def run_script(folder, script, *options):
    """The output and the errors of a file of commands, and the exit status."""
    (folder / "script").write_text(script)
    result = warpstep("--batch", "-x", "script", *options, build(PROGRAM), stderr=subprocess.STDOUT, cwd=folder)
    return result.stdout, result.returncode


def run_gdb(folder, script):
    (folder / "for gdb").write_text(script)
    command = [GDB, "-nx", "--batch", "-x", "for gdb", build(PROGRAM)]
    return subprocess.run(command, capture_output=True, text=True, cwd=folder, timeout=TIMEOUT).stdout


def values(text):
    return re.findall(r"^\$\d+ = (.*)$", text, re.M)


def marked(text):
    """What was printed between each "<<" and its ">>", without the numbers of values."""
    return [re.sub(r"^\$\d+ =", "$ =", part, flags=re.M) for part in re.findall(r"<<\n(.*?)>>", text, re.S)]


@needs_gdb
def test_a_script_prints_what_gdb_does_on_both_sides(tmp_path):
    # The device's copy is as an editor on Windows saves it.
    (tmp_path / "windows").write_bytes(b"\xef\xbb\xbf" + SCRIPT.read_bytes().replace(b"\n", b"\r\n"))
    start = f"break {place(PROGRAM, 'ready')}\nrun\n"
    on_host = f"{start}echo <<\\n\nsource {SCRIPT}\necho >>\\n\n"
    expected = marked(run_gdb(tmp_path, on_host))
    assert "3628800" in expected[0]

    for script in on_host, f"{start}continue\necho <<\\n\nsource windows\necho >>\\n\n":
        text, status = run_script(tmp_path, script)
        assert (marked(text), status) == (expected, 0)


@needs_gdb
def test_breakpoint_commands_run_on_both_sides_as_in_gdb(tmp_path):
    script = f"""
        set $visits = 0
        define hook-stop
          set $stops++
        end
        set $stops = 0
        break {place(PROGRAM, 'visit')} if x != $passed_over
        commands
          silent
          printf "visit %d: %d + %d\\n", ++$visits, total, x
          continue
          echo never\\n
        end
        tbreak {place(PROGRAM, 'report')}
        break {place(PROGRAM, 'report')}
        commands 2-3
          printf "visit ends with %d, after %d stops\\n", total, $stops
        end
        """
    script = "set $passed_over = 2\n" + script + "run\n"
    expected = re.findall(r"^visit.*", run_gdb(tmp_path, script), re.M)
    assert len(expected) == 5

    again = "set $visits = 0, $stops = 0\ncontinue\ninfo breakpoints\nsave breakpoints saved\ndelete\n"
    text, status = run_script(tmp_path, f"{script}{again}source saved\ninfo breakpoints\n")
    assert (re.findall(r"^visit.*", text, re.M), status) == (expected + expected[:-1], 0)
    assert "Breakpoint 1, " not in text and text.count("\n        silent\n        printf") == 2


def test_commands_go_on_for_any_number_of_hits_of_any_kind(tmp_path):
    text, status = run_script(tmp_path, """
        set $launches = 0, $warps = 0, $sum = 0
        catch launch walk_on_device
        commands
          set $launches++
          continue
        end
        rbreak ^fil
        commands
          silent
          set $warps++
          if blockIdx.x == 0
            watch cells[5]
            commands
              print cells[5]
              continue
            end
          end
          continue
        end
        run
        print $launches
        print $warps
        print $_exitcode
        quit $_exitcode + 1
        """)
    assert (values(text), status) == (["15", "1", "64", "3"], 4)


def test_a_device_condition_reads_the_present_value_and_changes_none(tmp_path):
    text, _ = run_script(tmp_path, f"""
        set $wanted = 37
        break {place(PROGRAM, 'fill')} if index == 32 * $wanted + 3
        run
        set $wanted += 10
        continue
        set $wanted = 5
        reverse-continue
        cuda thread $wanted
        x/2dw cells
        print $_ == cells + 1 && $__ == cells[1] && $_hit_bpnum == $bpnum && threadIdx.x == 5
        condition $bpnum $wanted++ > 3
        condition 1 index == $unknown
        print sizeof($wanted++)
        print $wanted
        clear {place(PROGRAM, 'fill')}
        info breakpoints
        """)
    assert re.findall(r"Breakpoint 1, block \((\d+),0,0\), thread \(3,", text) == ["37", "47", "5"]
    assert values(text) == ["true", "5"]
    assert "$wanted cannot be changed here" in text and "$unknown has no value" in text
    assert text.endswith("Deleted breakpoint 1\nNo breakpoints.\n")


@needs_gdb
def test_values_cross_between_the_sides_and_outlast_the_run(tmp_path):
    text, _ = run_script(tmp_path, f"""
        set print elements 2
        set $_hits = 0
        break {place(PROGRAM, 'visit')} if x == 2
        run
        set $host_node = *node, $wide = (long double)2
        print squares
        continue
        print $host_node.point.y == node->point.y
        print $wide
        set $pointer = &node->next->point, $copy = *node, $word = "list"
        print $_streq(name, $word) + $_strlen($word)
        frame 2
        print *$pointer
        print $copy.point.y
        set $third = device_nodes + 2
        frame 0
        print $third == node->next
        delete
        break link_nodes if ++$_hits == 2
        run
        print home != nodes
        kill
        print $_hits
        show convenience
        """)
    assert values(text) == ["{0, 1...}", "true", "5", "{x = 3, y = 2.5}", "1.5", "true", "true", "2"]
    assert "$wide has the type long double, which only host code knows" in text and "\n$_hits = 2\n" in text


def test_what_is_refused_takes_its_body_with_it(tmp_path):
    blocks = {"python\nif x:": "`python` block is not supported", "guile": "`guile` block",
              "compile code -raw": "`compile` block", "actions\nwhile-stepping 3\nend": "`actions` block",
              "define two words": "cannot name a command", "define while": "cannot be defined anew",
              "document nothing": "not a user-defined command", "commands 7": "No breakpoint number 7",
              "commands": "needs a number", "if nothing\nelse": 'No symbol "nothing"', "while": "need a condition",
              "if 1\nelse if 1": "must be alone", "if 1\n" * 70 + "end\n" * 69: "nest 64 deep",
              "if 1\n" + "echo wrong\n" * 100_000: "up to 1048576 bytes"}
    lines = {"end": "no block to finish", "loop_break": "inside a `while`", "tui enable": '"tui" is not supported',
             "jump 3": "unless a host frame", "info signals": "unless a host frame", "source a.py": "in Python",
             "define again\nagain\nend\nagain": "more than 1024 deep", "again 1\n": "more than 1024 deep",
             "define one\necho $arg1\necho wrong\nend\none 1": "Missing argument 1", "set $dx = 1": "of the host's",
             "run | cat": "pipes", "run 3> file": "streams 0, 1 and 2", "run < missing": "Cannot open missing",
             "while 1\necho wrong": "has no `end`"}
    script = "".join(f"{block}\necho wrong\nend\n" for block in blocks) + "\n".join(lines)
    text, status = run_script(tmp_path, script)
    assert status == 1 and "wrong" not in text
    for reply, words in zip(text.splitlines(), [*blocks.values(), *lines.values()], strict=True):
        assert words in reply


def test_blocks_come_from_a_pipe_and_from_the_command_line():
    lines = ["set $i = 0", "alias minus = print 0 -", "while $i > -2", "", "minus $i--", "end"]
    piped = warpstep("-q", build(PROGRAM), input="\r\n".join([*lines, "if 1", ""]))
    assert ">>>$1 = 0\n$2 = 1\n" in piped.stdout and "`if 1` has no `end`" in piped.stderr

    given = warpstep("--batch", *(word for line in [*lines, "define f"] for word in ("-ex", line)), build(PROGRAM))
    assert (values(given.stdout), given.returncode) == (["0", "1"], 1)


def test_control_c_ends_a_loop_and_abandons_a_block(tmp_path):
    environment = {**os.environ, "TERM": "xterm", "XDG_STATE_HOME": str(tmp_path), "NO_COLOR": "1"}
    with pexpect.spawn(WARPSTEP, ["-q", str(build(PROGRAM))], env=environment, encoding="utf-8",
                       timeout=TIMEOUT / 5) as child:
        child.expect_exact("(warpstep) ")
        for line in "define spin", 'printf "%s\\n", "sp" ', "while 1", "end", "end":
            child.sendline(line)
            child.expect(r"\n(>|\(warpstep\) )")
        child.send("spi\t\r")
        child.expect_exact("\nsp\r\n")
        child.sendintr()
        child.expect_exact("Interrupted.\r\n")
        child.expect_exact("(warpstep) ")

        child.sendline("if 1")
        child.expect_exact("\n>")
        child.send("x")
        child.expect_exact("x")
        while child.expect_exact(["has no `end`", pexpect.TIMEOUT], timeout=0.2):
            child.sendintr()


def test_the_log(tmp_path):
    (tmp_path / "log").write_text("old\n")
    text, _ = run_script(tmp_path, f"""
        set logging file log
        set logging on
        print 1
        set logging off
        shell cp log first
        set logging overwrite on
        set logging redirect on
        set logging enabled on
        dprintf {place(PROGRAM, 'fill')} if index == 70, "cell %d\\n", index
        run
        set logging enabled off
        print 2
        """)
    assert (tmp_path / "first").read_text() == "old\n$1 = 1\n"
    assert "cell 70\n[The program exited with status 3]" in (tmp_path / "log").read_text()
    assert "old" not in (tmp_path / "log").read_text() and "cell" not in text and values(text) == ["1", "2"]


def test_a_run_starts_as_a_shell_would_start_it(tmp_path):
    (tmp_path / "inner").mkdir()
    (tmp_path / "inner/in put").write_text("a line\n")
    text, status = run_script(tmp_path, f"""
        set environment GREETING = good day
        cd inner
        run one 'two > 2' < "in put" >out 2> errors
        set args >> out 2>&1
        unset environment GREETING
        {IN_KERNEL}
        continue
        run
        set cwd ..
        run &> both
        run 2>&1 >/dev/null
        """)
    totals = "list: total 40\n" * 2
    first = "argument one\nargument two > 2\ninput a line\ngreeting good day\n" + totals
    assert (tmp_path / "inner/out").read_text() == first + 2 * ("to standard error\n" + totals)
    assert (tmp_path / "inner/errors").read_text() == "to standard error\n"
    assert (tmp_path / "both").read_text() == "to standard error\n" + totals
    assert (status, text.count("to standard error"), "total" in text) == (0, 1, False)
