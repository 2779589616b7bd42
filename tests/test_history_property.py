"""Random trips into the past of a random run show the memory that was there, and leave the run as it was.

The answers come from the program's own model on the host, and from fresh runs that keep no history and only go
forwards. WARPSTEP_HISTORY_SEEDS=100-199 tries other seeds."""

import array
import collections
import contextlib
import os
import random
import re
import shutil
import subprocess
import threading

import pytest

from gpu_support import STAND_IN
from support import TIMEOUT, WARPSTEP, build, line

PROGRAM = "history/random_run.cu"
FIRST_SEED, LAST_SEED = map(int, os.environ.get("WARPSTEP_HISTORY_SEEDS", "1-1").split("-"))
LAUNCHES, STOPS, TRIPS = 80, 3, 8
THREADS = 64
SOME_THREAD, THROUGH_HOST = 0xffff, 1 << 31

# The first keeps everything, the second must thin the history out, and the third must forget its oldest part.
BUDGETS = {"whole": "1G", "thinned": "1600K", "forgotten": "1M"}

Buffer = collections.namedtuple("Buffer", "address allocation values writers")
Launch = collections.namedtuple("Launch", "kernel to source before after")
Point = collections.namedtuple("Point", "launch block thread line")


def read_model(path):
    """Gives the launches that the program has submitted, by number, and its buffers after them all."""
    launches, buffers = {}, {}
    with open(path, "rb") as records:
        while (heading := records.readline()).endswith(b"\n"):
            kind, *words = heading.decode().split()
            if kind == "launch":
                names, before = words, dict(buffers)
            elif kind == "end":
                launches[len(launches) + 1] = Launch(*names, before, dict(buffers))
            else:
                name, address, count, allocation = words
                data = records.read(8 * int(count))
                if len(data) < 8 * int(count):  # The program is still writing it.
                    break
                both = array.array("I", data)
                buffers[name] = Buffer(int(address, 16), allocation, both[:int(count)], both[int(count):])
    return launches, buffers


class Run:
    """The program under warpstep, which is given one command at a time."""

    END_OF_REPLY = "<<next>>\n"

    def __init__(self, device, seed, folder):
        folder.mkdir()
        self.folder = folder
        self.arguments = f"{seed} {LAUNCHES} {'all' if device == 'cpu' else 'portable'} model > output"
        command = [WARPSTEP, *(STAND_IN if device == "gpu" else ()), "-q", "--device", device, build(PROGRAM)]
        self.process = subprocess.Popen(command, cwd=folder, text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                        stderr=subprocess.STDOUT)
        self.watchdog = threading.Timer(TIMEOUT, self.process.kill)
        self.watchdog.start()
        self.has_started = False

    def close(self):
        farewell, _ = self.process.communicate("quit\n")
        self.watchdog.cancel()
        assert not re.search("Sanitizer|runtime error:", farewell), farewell

    def ask(self, command):
        self.process.stdin.write(f"{command}\necho {self.END_OF_REPLY.strip()}\\n\n")
        self.process.stdin.flush()

        reply = ""
        while not reply.endswith(self.END_OF_REPLY):
            more = self.process.stdout.readline()
            assert more, f"warpstep ended in `{command}`: {reply}"
            reply += more

        reply = re.sub(r"\(warpstep[^)]*\) ", "", reply.removesuffix(self.END_OF_REPLY))
        if not command.startswith("dump") or reply:
            print(f"> {command}\n{reply}", end="")  # pytest shows this if the test fails.
        return reply

    def go_on(self):
        reply = self.ask("continue" if self.has_started else f"run {self.arguments}")
        self.has_started = True
        return reply

    def finish(self):
        self.ask("delete")
        assert "exited normally" in self.go_on()
        return (self.folder / "output").read_text()

    def model(self):
        return read_model(self.folder / "model")

    def launch(self):
        return int(re.search(r"^\* (\d+) ", self.ask("info cuda kernels"), re.M)[1])

    def point(self):
        block, thread = self.ask(r'printf "%d %d\n", blockIdx.x, threadIdx.x').split()
        source_line = re.search(r"^(\d+)\t", self.ask("frame"), re.M)[1]
        return Point(self.launch(), int(block), int(thread), int(source_line))

    def memory(self, buffers, may_be_unknown=()):
        contents = {}
        for name, buffer in buffers.items():
            end = buffer.address + 4 * len(buffer.values)
            if self.ask(f"dump binary memory dumped {buffer.address:#x} {end:#x}"):
                assert name in may_be_unknown
            else:
                contents[name] = array.array("I", (self.folder / "dumped").read_bytes())
        return contents

    def past_memory(self, launch):
        """Memory that the host may write directly need be known only to the launches that use it."""
        used = set() if launch.kernel == "parent" else {launch.to, launch.source}
        return self.memory(launch.before, may_be_unknown={"managed", "pinned", "registered"} - used)

    def run_to_launch(self, number, now):
        """`now` is the launch that it is stopped in, or zero."""
        self.ask("delete")
        self.ask(f"catch launch {number - now}")
        self.go_on()
        self.ask("delete")

    def run_to_point(self, point):
        self.ask(f"tbreak random_run.cu:{point.line} if blockIdx.x == {point.block} && threadIdx.x == {point.thread}")
        self.go_on()
        assert self.point() == point


def differences(words, expected):
    if words == expected:
        return []
    assert len(words) == len(expected)
    return [index for index, word in enumerate(words) if word != expected[index]]


def assert_memory_is(memory, buffers):
    for name, words in memory.items():
        assert not differences(words, buffers[name].values)[:8], name


def assert_memory_is_within(memory, launch):
    """Each word is as the launch found it or as it left it, unless atomics are still adding to it."""
    for name, words in memory.items():
        before, after = launch.before[name], launch.after[name]
        for index in differences(words, before.values):
            is_added_to = launch.kernel == "tally" and after.values[index] != before.values[index]
            assert is_added_to or words[index] == after.values[index], (name, index)


def word_at(buffer, index):
    return f"*(unsigned *){buffer.address + 4 * index:#x}"


class Traveller:
    """Makes trips from one stop. `seen` gets the memory at each point within a launch, for a fresh run to confirm."""

    def __init__(self, run, chance, seen, last):
        self.run, self.chance, self.seen = run, chance, seen
        self.launches, _ = run.model()

        oldest = re.search(r"oldest launch that can be entered is number (\d+)", run.ask("info history"))
        self.first = int(oldest[1]) if oldest else 1
        self.numbers = range(self.first, last + 1)

    def make_trip(self):
        number = self.chance.choice(self.numbers)
        self.run.ask(f"goto launch {number}")
        assert self.run.launch() == number
        assert_memory_is(self.run.past_memory(self.launches[number]), self.launches[number].before)

        if self.launches[number].kernel != "parent":
            moves = [self.step_about, self.go_to_breakpoint, self.go_to_watchpoint, self.go_to_write]
            self.chance.choice(moves)(number)
        self.run.ask("delete")

    def look(self, number, is_at_line=True):
        """Checks all of memory at a stop within a launch. A fresh run can find the stop only if it starts a line."""
        point = self.run.point()
        assert point.launch == number

        memory = self.run.past_memory(self.launches[number])
        assert_memory_is_within(memory, self.launches[number])
        if is_at_line:
            known = self.seen.setdefault(point, {})
            assert not [name for name, words in memory.items() if known.setdefault(name, words) != words]
        return point

    def changed_words(self, number):
        launch = self.launches[number]
        return differences(launch.after[launch.to].values, launch.before[launch.to].values)

    def step_about(self, number):
        launch = self.launches[number]
        writer = launch.after[launch.to].writers[self.chance.choice(self.changed_words(number))] & SOME_THREAD
        block, thread = (0, self.chance.randrange(1, THREADS)) if writer == SOME_THREAD else divmod(writer, THREADS)
        store = Point(number, block, thread, line(PROGRAM, launch.kernel))
        self.run.run_to_point(store)
        self.look(number)

        there, back = self.chance.choice([("next", "reverse-next"), ("reverse-step", "step")])
        self.run.ask(there)
        assert self.look(number) != store
        self.run.ask(back)
        assert self.look(number) == store

    def go_to_breakpoint(self, number):
        kernel = self.chance.choice(["mix", "mirror", "tally"])
        hits = [other for other in self.numbers if self.launches[other].kernel == kernel]
        thread = self.chance.randrange(THREADS)
        self.run.ask(f"break random_run.cu:{line(PROGRAM, kernel)} if blockIdx.x == 0 && threadIdx.x == {thread}")
        for expected in self.follow(hits, number):
            assert self.look(expected) == (expected, 0, thread, line(PROGRAM, kernel))

    def go_to_watchpoint(self, number):
        name = self.launches[number].to
        buffer, index = self.launches[number].before[name], self.chance.choice(self.changed_words(number))

        # A real GPU may give a freed buffer's address to another, so this stays within the life of one.
        life = [other for other in self.numbers if self.launches[other].before[name].allocation == buffer.allocation]
        hits = [other for other in life if self.launches[other].to == name and index in self.changed_words(other)]
        if any(self.launches[other].kernel == "tally" for other in hits):  # Many of its warps change each word.
            return

        self.run.ask(f"watch {word_at(buffer, index)}")
        for expected in self.follow(hits, number):
            launch = self.launches[expected]
            point = self.look(expected, is_at_line=False)
            assert point.block * THREADS + point.thread == launch.after[name].writers[index] & SOME_THREAD

            # Going forwards stops after the write, and going back stops before it.
            shown = launch.after if expected >= number else launch.before
            assert int(self.run.ask(f"output {word_at(buffer, index)}")) == shown[name].values[index]

    def follow(self, hits, start):
        """Moves one way from the start of a launch, and gives the launch that each stop should be in."""
        earlier = [hit for hit in reversed(hits) if hit < start]
        later = [hit for hit in hits if hit >= start]
        command, expected = ("reverse-continue/all", earlier) if self.chance.random() < 0.5 else ("continue", later)
        for number in expected[:2]:
            self.run.ask(command)
            yield number

    def go_to_write(self, number):
        name = self.chance.choice(sorted(self.run.past_memory(self.launches[number])))
        buffer = self.launches[number].before[name]
        index = self.chance.choices(range(len(buffer.values)), [50 if writer else 1 for writer in buffer.writers])[0]
        launch, thread = divmod(buffer.writers[index] & ~THROUGH_HOST, 1 << 16)
        must_be_found = launch >= self.first and not buffer.writers[index] & THROUGH_HOST

        start = self.run.point()
        explanation = self.run.ask(f"why {word_at(buffer, index)}")
        assert str(buffer.values[index]) in explanation and self.run.point() == start
        assert not must_be_found or re.search(rf"launch {launch}\b", explanation)

        self.run.ask(f"origin/all {word_at(buffer, index)}")
        if not must_be_found and self.run.point() == start:
            return

        point = self.look(launch, is_at_line=False)
        assert point.line == line(PROGRAM, self.launches[launch].kernel)
        assert thread in (SOME_THREAD, point.block * THREADS + point.thread)


def stop_near(run, chance, number):
    """From a launch's first line, stays or goes on to a stop of another kind."""
    launch = run.model()[0][number]
    kind = chance.choice(["start", "middle", "end"])
    if kind == "middle" and launch.kernel != "parent":
        run.run_to_point(Point(number, 0, THREADS - 1, line(PROGRAM, launch.kernel)))
    elif kind == "end" and launch.kernel != "parent":
        run.ask("catch launch end")
        run.go_on()
        run.ask("delete")
        assert_memory_is(run.memory(launch.after), launch.after)


def travel(run, chance, seen, buffers, last):
    """Makes trips from a stop to the launches up to `last`, and comes back. Gives what `info history` then says."""
    present = run.memory(buffers)
    traveller = Traveller(run, chance, seen, last)
    for _ in range(TRIPS if traveller.numbers else 0):
        traveller.make_trip()
        allowed, used = re.search(r"budget is ([\d.]+) MiB, of which ([\d.]+) MiB", run.ask("info history")).groups()
        assert float(used) <= float(allowed)

    run.ask("goto present")
    assert run.memory(buffers) == present
    return run.ask("info history")


def confirm_in_fresh_run(run, points, seen):
    """The points are in different launches, in order."""
    run.ask("set history run off")
    now = 0
    for point in points:
        run.run_to_launch(point.launch, now)
        now = point.launch
        if run.point() != point:
            run.run_to_point(point)

        fresh = run.memory(run.model()[0][point.launch].before)
        assert not [name for name, words in seen[point].items() if words != fresh[name]], point
    return run.finish()


@pytest.mark.parametrize("seed", range(FIRST_SEED, LAST_SEED + 1))
@pytest.mark.parametrize("budget", BUDGETS)
@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_random_trips_show_what_a_fresh_run_shows_and_change_nothing(device, budget, seed, tmp_path):
    chance = random.Random(f"{device} {budget} {seed}")
    program_seed = chance.randrange(1 << 30)
    seen = {}

    with contextlib.closing(Run(device, program_seed, tmp_path / "travelled")) as run:
        run.ask("set history run on")
        run.ask(f"set history-budget {BUDGETS[budget]}")

        now = 0
        for number in *sorted(chance.sample(range(2, LAUNCHES), STOPS - 1)), LAUNCHES:
            run.run_to_launch(number, now)
            assert run.launch() == number
            now = number
            stop_near(run, chance, number)
            status = travel(run, chance, seen, run.model()[0][number].before, number - 1)

        is_thinned, is_forgotten = "running launches again" in status, "the run's last" in status
        assert {"whole": not is_thinned and not is_forgotten, "thinned": is_thinned, "forgotten": is_forgotten}[budget]

        if budget == "whole" and shutil.which("gdb"):
            run.ask(f"break random_run.cu:{line(PROGRAM, 'finished')}")
            assert "main" in run.go_on()
            run.ask("delete")
            launches, buffers = run.model()
            travel(run, chance, seen, buffers, len(launches))

        output = run.finish()
    assert "agrees" in output and "differs" not in output

    by_launch = collections.defaultdict(list)
    for point in sorted(seen):
        by_launch[point.launch].append(point)

    for turn in range(max(map(len, by_launch.values()))):
        with contextlib.closing(Run(device, program_seed, tmp_path / f"fresh {turn}")) as run:
            points = [points[turn] for points in by_launch.values() if turn < len(points)]
            assert confirm_in_fresh_run(run, points, seen) == output
