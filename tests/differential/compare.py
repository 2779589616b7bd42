"""Compares what warpstep shows in random kernels with what the same code does on the host.

    python3 tests/differential/compare.py [--first SEED] [--count N] [--build NAME]...

Each kernel is watched in three ways: by a breakpoint on every line for all its threads, by `next` in one thread, and by
`step` in another. The lines that these visit are compared, and so is every variable at each of them."""

import argparse
import collections
import concurrent.futures
import dataclasses
import itertools
import math
import os
import pathlib
import re
import subprocess
import sys
import tempfile

from generate import THREADS, Program

WARPSTEP = os.environ.get("WARPSTEP", str(pathlib.Path(__file__).resolve().parents[2] / "build/bin/warpstep"))
KERNELS_PER_FILE = 10
MOST_MARKED = 0.05
BUILDS = {
    "sm_75": "-arch=sm_75",
    "sm_90": "-arch=sm_90",
    "sm_120": "-arch=sm_120",
    "no-ptx": "-gencode arch=compute_75,code=sm_75",
}


@dataclasses.dataclass
class Visit:
    """A thread's coming to a line, with the values of some expressions. The host's are numbers, and warpstep's text."""
    line: int
    values: dict
    is_required: bool = False


@dataclasses.dataclass
class Tally:
    kernels: int = 0
    stops: int = 0
    right: int = 0
    marked: list = dataclasses.field(default_factory=list)
    wrong_values: list = dataclasses.field(default_factory=list)
    wrong_stops: list = dataclasses.field(default_factory=list)

    def __add__(self, other):
        return Tally(*(mine + theirs for mine, theirs in zip(vars(self).values(), vars(other).values())))

    @property
    def values(self):
        return self.right + len(self.marked) + len(self.wrong_values)

    @property
    def marked_share(self):
        return len(self.marked) / self.values


def run(*command, **options):
    return subprocess.run(list(map(str, command)), stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, text=True, **options).stdout


# The host's answers

def trace_on_host(program, folder):
    """Gives the points that each thread passes, with their values, by (seed, thread)."""
    (folder / "twin.cpp").write_text(program.host_source())
    run("c++", "-w", "-std=c++17", "-fwrapv", folder / "twin.cpp", "-o", folder / "twin", check=True)

    traces = collections.defaultdict(list)
    for text in run(folder / "twin", check=True).splitlines():
        number, thread, *values = text.split()
        point = program.points[int(number)]
        traces[point.kernel, int(thread)].append((point, dict(zip(point.expressions, map(float, values)))))
    return traces


def visits_of_steps(trace, lines_with_code):
    """A step stops only where the line changes."""
    visits = []
    for line, group in itertools.groupby(trace, key=lambda passed: passed[0].line):
        points, values = zip(*group)
        is_required = any(point.is_required or (point.is_start and line in lines_with_code) for point in points)
        visits.append(Visit(line, values[0], is_required))
    return visits


def visits_of_breakpoints(trace, lines_with_code):
    return [Visit(point.line, values, True) for point, values in trace
            if point.is_start and (point.is_required or point.line in lines_with_code)]


# warpstep's answers

def debug(executable, seed, commands):
    script = [word for command in commands for word in ("-ex", command)]
    text = run(WARPSTEP, "-q", "--batch", "--device", "cpu", *script, executable, seed)
    assert not re.search("Sanitizer|runtime error:", text), text
    return text


def find_lines_with_code(executable, seed, points):
    text = debug(executable, seed, [f"break kernels.cu:{point.line}" for point in points])
    bound = {int(line) for line in re.findall(r"^Breakpoint \d+ at kernels.cu:(\d+)", text, re.M)}
    return bound & {point.line for point in points}


def watch_with_breakpoints(executable, seed, points):
    """Gives each thread's visits. Every expression has its own dprintf, so that a refusal costs only that one."""
    commands = []
    for point in points:
        commands.append(f'dprintf kernels.cu:{point.line}, "@%d {point.line}\\n", threadIdx.x')
        commands += [f'dprintf kernels.cu:{point.line}, "@%d {expression} %V\\n", threadIdx.x, {expression}'
                     for expression in point.expressions]

    text = debug(executable, seed, [*commands, "run"])
    left_out = re.findall(r'^"(\w+)" is .*(?:left it out|does not capture)', text, re.M)
    refusals = {point.line: {expression: "<left out>" if re.match(r"\w+", expression)[0] in left_out else "refused"
                             for expression in point.expressions} for point in points}

    visits = [[] for _ in range(THREADS)]
    for thread, word, value in re.findall(r"^@(\d+) (\S+) ?(.*)", text, re.M):
        if word.isdigit():
            visits[int(thread)].append(Visit(int(word), dict(refusals[int(word)])))
        else:
            visits[int(thread)][-1].values[word] = value
    return visits


def parse_variables(text):
    """Reads `info locals`. Of several variables with one name, the first is the one that the name means."""
    values = {}
    for name, value in reversed(re.findall(r"^(\w+) = (.*)", text, re.M)):
        values[name] = value
        for member, part in re.findall(r"(\w+) = ([^,}]+)", value):
            values[f"{name}.{member}"] = part
        if re.fullmatch(r"\{[^=]*\}", value):
            values.update((f"{name}[{index}]", part) for index, part in enumerate(value[1:-1].split(", ")))
    return values


def watch_with_steps(executable, seed, thread, command, most_steps):
    look = ["info locals", "info args", "echo <<next>>"]
    start = [f"tbreak kernel{seed} if @threadIdx({thread})", "run"]
    text = debug(executable, seed, start + look + [command, *look] * most_steps)

    visits = []
    for reply in text.split("<<next>>"):
        lines = re.findall(r"^(\d+)\t", reply, re.M)
        if "The thread finished" in reply or not lines:
            break
        visits.append(Visit(int(lines[-1]), parse_variables(reply)))
    return visits


# Comparing

def is_right(text, number):
    word = text.split()[0]
    try:
        shown = float({"true": 1, "false": 0}.get(word, word))
    except ValueError:
        return False
    # A float is shown with only the digits that tell it from its neighbours.
    return shown == number or ("." in word and math.isclose(shown, number, rel_tol=2 ** -24))


def compare_values(shown, expected, where):
    tally = Tally(stops=1)
    for expression, number in expected.values.items():
        text = shown.values.get(expression)
        if text is None:
            continue

        # The host reports only variables that have been assigned.
        if re.search("<[a-z].*>", text) and "not assigned" not in text:
            tally.marked.append(f"{where}, line {shown.line}: {expression} is {text}")
        elif is_right(text, number):
            tally.right += 1
        else:
            tally.wrong_values.append(f"{where}, line {shown.line}: {expression} is {text}, not {number:.15g}")
    return tally


def compare_visits(shown_visits, expected_visits, where):
    """warpstep may pass over a visit that is not required, since nvcc leaves some lines with no code."""
    tally, position, last_line = Tally(), 0, 0
    for shown in shown_visits:
        choices = []
        for index in range(position, len(expected_visits)):
            if expected_visits[index].line == shown.line:
                choices.append((compare_values(shown, expected_visits[index], where), index))
            if expected_visits[index].is_required:
                break
        if not choices:
            return tally + Tally(wrong_stops=[f"{where}: line {shown.line} does not come after line {last_line}"])

        best, index = min(choices, key=lambda choice: len(choice[0].wrong_values))
        tally, position, last_line = tally + best, index + 1, shown.line

    missed = [visit.line for visit in expected_visits[position:] if visit.is_required]
    if missed:
        tally.wrong_stops.append(f"{where}: no stop at line {missed[0]} after line {last_line}")
    return tally


def compare_kernel(program, traces, executable, seed):
    where = f"{executable.name}, seed {seed}"
    starts = [point for point in program.points if point.kernel == seed and point.is_start]
    lines = find_lines_with_code(executable, seed, starts)
    tally = Tally(kernels=1)

    shown = watch_with_breakpoints(executable, seed, [point for point in starts if point.line in lines])
    for thread in range(THREADS):
        expected = visits_of_breakpoints(traces[seed, thread], lines)
        tally += compare_visits(shown[thread], expected, f"{where}, breakpoints in thread {thread}")

    for command, thread in (("next", seed % THREADS), ("step", (seed + 1) % THREADS)):
        trace = [(point, values) for point, values in traces[seed, thread] if point.in_kernel or command == "step"]
        expected = visits_of_steps(trace, lines)
        shown = watch_with_steps(executable, seed, thread, command, len(expected) + 1)
        tally += compare_visits(shown, expected, f"{where}, {command} in thread {thread}")
    return tally


def compare_file(seeds, builds, folder):
    """Gives a tally for each build. What the folder already has of the same source is not built again."""
    program = Program(seeds)
    source = folder / "kernels.cu"
    folder.mkdir(parents=True, exist_ok=True)
    if not source.exists() or source.read_text() != program.device_source():
        source.write_text(program.device_source())
    traces = trace_on_host(program, folder)

    tallies = {}
    for name in builds:
        executable = folder / name
        if not executable.exists() or executable.stat().st_mtime < source.stat().st_mtime:
            run("nvcc", "-w", "-std=c++17", "-g", "-G", *BUILDS[name].split(), source, "-o", executable, check=True)
        tallies[name] = sum((compare_kernel(program, traces, executable, seed) for seed in seeds), Tally())
    return tallies


def report(name, tally, shows_marked):
    for fault in tally.wrong_stops + tally.wrong_values + tally.marked * shows_marked:
        print(fault)
    print(f"{name}: {tally.kernels} kernels, {tally.stops} stops, {len(tally.wrong_stops)} wrong sequences; "
          f"{tally.values} values, {len(tally.wrong_values)} wrong, {tally.marked_share:.2%} marked")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=200, help="how many kernels")
    parser.add_argument("--build", action="append", choices=BUILDS, help="by default, all")
    parser.add_argument("--keep", type=pathlib.Path, help="a folder in which to keep the programs")
    parser.add_argument("--marked", action="store_true", help="also list the values that were marked")
    options = parser.parse_args()
    builds = options.build or list(BUILDS)
    seeds = range(options.first, options.first + options.count)

    with tempfile.TemporaryDirectory() as scratch, concurrent.futures.ProcessPoolExecutor() as pool:
        folder = options.keep or pathlib.Path(scratch)
        jobs = [pool.submit(compare_file, seeds[at:at + KERNELS_PER_FILE], builds, folder / str(seeds[at]))
                for at in range(0, len(seeds), KERNELS_PER_FILE)]
        totals = {name: sum((job.result()[name] for job in jobs), Tally()) for name in builds}

    for name, tally in totals.items():
        report(name, tally, options.marked)
    return any(tally.wrong_values or tally.wrong_stops or tally.marked_share > MOST_MARKED
               for tally in totals.values())


if __name__ == "__main__":
    sys.exit(main())
