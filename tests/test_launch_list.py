"""`info launches` and `catch launch end`."""

import re
import shutil

import pytest

from gpu_support import GpuSession
from python_support import debug_script, needs
from support import Session, build, line, needs_gdb, place, source
from test_windows_host_lines import MAIN as WINDOWS_MAIN, program as windows_program
from windows_support import needs_wine

LOOPS = "history/launch_loops.cu"


def session(mode, *commands, kind=Session):
    return kind(build(LOOPS), *commands, arguments=mode.split())


def rows(listing):
    """(depth, first launch, last launch, host line, words) for each row of a table that has no optional column."""
    title, *lines = listing[listing.index("  Launch"):].splitlines()
    site_at, what_at = title.index("Host line"), title.index("What")
    found = []
    for text in lines:
        if text[0] not in " *":
            break
        numbers = [int(number) for number in re.findall(r"\d+", text[:site_at])] or [0]
        what = text[what_at:]
        depth = (len(what) - len(what.lstrip())) // 2
        found.append((depth, numbers[0], numbers[-1], text[site_at:what_at].strip(), what.strip()))
    return found


def unfold(table):
    """Each launch's kernel by its number, worked out from the folds as a reader would."""
    kernels = {}
    offsets = [[0]]
    for depth, first, last, _, what in table:
        del offsets[depth + 1:]
        loop = re.match(r"(\d+) rounds of (\d+) launch", what)
        if loop:
            rounds, launches = map(int, loop.groups())
            offsets.append([outer + launches * turn for outer in offsets[depth] for turn in range(rounds)])
        elif first:
            name = what.split(" <<<")[0]
            kernels.update({offset + number: name for offset in offsets[depth] for number in range(first, last + 1)})
    return kernels


def made(run):
    """The same, as the program has printed it."""
    return dict(enumerate(re.findall(r"^made (.*)$", run.text, re.M), 1))


def test_nested_loops_fold_into_rows_that_give_every_number():
    run = session("nested 700", "run", "info launches", "info launches scale", "info launches 14-16",
                  "info launches scale<1> 10490-", "goto launch 5000", "info launches")
    table = rows(run.first("info launches"))
    assert unfold(table) == made(run) and len(made(run)) == 10501

    allocation = f"the allocation at {place(LOOPS, 'allocate')}"
    assert [(site, what) for *_, site, what in table] == [
        (place(LOOPS, "clear"), f"fill 1024 bytes of {allocation}"),
        ("", "700 rounds of 15 launches:"),
        ("", "3 rounds of 5 launches:"),
        (place(LOOPS, "sweep"), "smooth <<<2 to 8, 32>>>, 4 times"),
        (f"launch_loops.cu:{line(LOOPS, 'sweep') + 1}", "scale<1> <<<1, 32>>>"),
        (place(LOOPS, "fetch"), f"copy 64 bytes from {allocation} to the host"),
        (place(LOOPS, "check"), "check <<<1, 32>>>; it faulted (the present)"),
    ]
    assert re.search(r"^\* 10501 ", run.first("info launches"), re.M)

    scales = {number: name for number, name in made(run).items() if name == "scale<1>"}
    assert unfold(rows(run["info launches scale"])) == scales
    assert [first for _, first, *_ in rows(run["info launches 14-16"])] == [14, 15, 0, 16]
    assert "smooth <<<8, 32>>>" in rows(run["info launches 14-16"])[-1]
    assert [first for _, first, *_ in rows(run["info launches scale<1> 10490-"])] == [10490, 10495, 10500]

    assert re.findall(r"^\*.*  (\S.*)", run.last("info launches"), re.M) == [
        "scale<1> <<<1, 32>>> (you are in launch 5000)"]


def test_rounds_that_differ_fold_too():
    run = session("growing", "catch launch end scale 30", "run", "info launches")
    assert [what for *_, what in rows(run["info launches"])][1:] == [
        "29 rounds of 2 to 30 launches:", "smooth <<<1, 32>>>, 1 to 29 times", "scale<1> <<<1, 32>>>",
        "smooth <<<1, 32>>>, 30 times", "scale<1> <<<1, 32>>> (the present)"]


def test_a_list_with_no_loops_is_cut_short_around_the_session():
    run = session("patternless", "catch launch 290", "run", "goto launch 150", "info launches")
    table = rows(run["info launches"])
    gaps = [(first, last) for _, first, last, _, what in table if "left out" in what]
    assert gaps == [(50, 149), (151, 240)]
    assert unfold([row for row in table if "left out" not in row[-1]]).items() <= made(run).items()
    assert re.search(r"^\* 150 ", run["info launches"], re.M)


def test_graphs_streams_and_variables_are_named():
    listing = session("graph", "catch launch 10", "run", "info launches")["info launches"]
    assert re.search(rf"{place(LOOPS, 'symbol')} +default +copy 32 bytes from the host to table$", listing, re.M)
    assert "4 rounds of 2 launches" in listing
    node = f"node 0 of graph 1, made at {place(LOOPS, 'node')}"
    assert re.search(rf"^ +1 +{place(LOOPS, 'graph')} +1 +smooth <<<1, 32>>>; {node}$", listing, re.M)


def test_forgotten_launches_and_bad_arguments():
    mistakes = {"0": "counted from 1", "9-2": "ends before it starts", "1..4": "Give a launch or a range",
                "99999": "the latest is 4501", "1 2": "one range", "blur": 'kernel named "blur"',
                "1-3": "have been forgotten"}
    run = session("nested 300", "info launches", "set history-budget 300K", "run", "info launches",
                  *(f"info launches {argument}" for argument in mistakes), "info l")
    assert "not being run" in run.first("info launches")
    assert "have been forgotten" in run.last("info launches")
    assert unfold(rows(run.last("info launches"))).items() <= made(run).items()
    for argument, words in mistakes.items():
        assert words in run[f"info launches {argument}"]
    assert "Launch" not in run["info l"] and "mbiguous" not in run["info l"]


@pytest.mark.parametrize("kind", [Session, GpuSession])
def test_the_end_of_a_launch_shows_its_writes_and_can_be_gone_back_from(kind):
    run = session("steps", "set history run on", "catch launch end smooth", "ignore 1 1", "run",
                  "print out[255]", "print step", "next", "set var out[0] = 9",
                  "origin out[40]", "print out[255]", "continue", "print out[255]",
                  "reverse-step", "print out[224]", "continue",
                  "reverse-continue/all", "print out[5]", "continue", "print out[5]",
                  "continue", "print out[5]", "continue", kind=kind)

    assert re.findall(r"Catchpoint 1 \(end of launch (\d)\)", run.text) == ["2", "2", "2", "1", "3"]
    assert run.values == ["3", "2", "1", "3", "1", "1", "3", "6"]
    assert "launch has finished" in run["next"] and "launch has finished" in run["set var"]
    assert "block (1,0,0), thread (8,0,0)" in run["origin"]
    assert "Back in the present" in run.each("continue")[2]
    assert "ended with 12 and 6" in run.last("continue")
    if kind is GpuSession:
        assert run.blocks == (25, 0)


@needs_gdb
def test_the_host_is_above_the_end_of_a_launch():
    run = session("steps", "tcatch launch end scale", "run", "bt", "up", "next", "print data[5]", "reverse-continue",
                  "catch launch end 1", "continue")
    assert "[host] three_steps" in run["bt"]
    assert run["next"].startswith(f"{line(LOOPS, 'after_steps')}\t")
    assert run.values == ["12"]
    assert "(end of launch 4)" in run["continue"]


def test_a_kernel_named_end_keeps_its_catchpoint(tmp_path):
    saved = tmp_path / "saved"
    catchpoints = ["catch launch end", "catch launch end *", "tcatch launch end end", "catch launch ::end"]
    run = Session(build("history/kernel_named_end.cu"), *catchpoints, f"save breakpoints {saved}", "info breakpoints",
                  "run", "continue", "continue", "print *out")
    assert re.findall(r"Catchpoint (\d) \((.*?)\)", run.text) == [
        ("2", "end of launch 1"), ("1", "kernel launch"), ("2", "end of launch 2")]
    assert run.values == ["2"]
    assert "the end of a launch of end" in run["info breakpoints"]
    assert saved.read_text().splitlines() == catchpoints


def test_a_launch_that_the_gpu_runs_alone_still_has_arguments_at_its_end():
    run = GpuSession(build("history/surface_launch.cu"), "set history run on", "catch launch end", "run",
                     "print out[1]", "why out[1]", "reverse-continue", "print out[0]", "continue")
    assert "shown at its first line" in run["run"]
    assert run.values == ["4", "4"]
    assert "this launch ran on the GPU alone" in run["why"]
    assert "exited normally" in run["continue"]


@needs("numba")
def test_python_lines_and_the_end_of_a_numba_launch(tmp_path):
    script = shutil.copy(source("python/numba_kernels.py"), tmp_path)
    run = debug_script(script, "catch launch end", "run", "print sums[3]", "info launches")
    assert run.values == ["-42"]

    *_, site, what = rows(run["info launches"])[-1]
    text = source("python/numba_kernels.py").read_text().splitlines()
    assert text[int(site.split(":")[1]) - 1].startswith("sum_rows[1, 8]") and "sum_rows <<<1, 8>>>" in what


@needs_wine
def test_a_windows_programs_launch_has_its_host_line():
    run = Session(windows_program(), "catch launch end fill", "run", "info launches", arguments=["overrun"])
    assert rows(run["info launches"])[-1][3] == place(WINDOWS_MAIN, "launch")
