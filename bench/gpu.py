"""Prints warpstep's figures on a real GPU, each beside its peer's from the same run.

The argument is the build folder. With --quick, the two peers that take a minute between them are left out."""

import importlib.util
import os
import pathlib
import shutil
import statistics
import subprocess
import sys
import time

ROOT = pathlib.Path(__file__).resolve().parent.parent
BUILD = pathlib.Path(sys.argv[1]).resolve()
WARPSTEP = str(BUILD / "bin" / "warpstep")
DEBUG = (WARPSTEP, "--device", "gpu", "--batch")
CHECK = (WARPSTEP, "check", "--device", "gpu")
RECORD = (*DEBUG, "-ex", "set history run on", "-ex", "run")
FIND = ("-ex", "break needle.cu:22 if sum < 0", "-ex", "run")


def build(name: str, *flags: str) -> str:
    program = str(BUILD / f"{name}{flags[-1]}")
    subprocess.run(["nvcc", *flags, "-arch=native", str(ROOT / "bench" / f"{name}.cu"), "-o", program], check=True)
    return program


def output(*command: str, cached: bool = True) -> str:
    """Without `cached`, the driver compiles each scout afresh."""
    environment = os.environ if cached else {**os.environ, "CUDA_CACHE_DISABLE": "1"}
    return subprocess.run(command, check=True, text=True, env=environment, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT).stdout


def seconds_to_stop(*command: str) -> float:
    start = time.perf_counter()
    text = output(*command, cached=False)
    assert "thread (11,13,0)" in text, text
    return time.perf_counter() - start


def launch_ms(*command: str, repeats: int = 3, cached: bool = True) -> float:
    texts = (output(*command, cached=cached) for _ in range(repeats))
    return statistics.median(float(text.split("launch ")[1].split()[0]) for text in texts)


def compare(title: str, own: float, peer_name: str, peer: float, unit: str) -> None:
    print(f"{title}: {own:.2f} {unit}; {peer_name}: {peer:.2f} {unit}; ratio {peer / own:.2f}", flush=True)


class Training:
    """A run of training.py, which trains once as it starts and then whenever it is asked."""

    def __init__(self, *command: str) -> None:
        self.process = subprocess.Popen([*command, sys.executable, str(ROOT / "bench" / "training.py")], text=True,
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.first_ms = self.read_ms()

    def read_ms(self) -> float:
        assert self.process.stdout
        report = next(line for line in self.process.stdout if line.startswith("loss "))
        return float(report.split("loop ")[1].split()[0])

    def train_ms(self) -> float:
        print(file=self.process.stdin, flush=True)
        return self.read_ms()


def compare_training() -> None:
    # The first run fills torch.compile's cache.
    filling, own, alone = Training(), Training(*DEBUG, "-ex", "run"), Training()
    compare("the first 30 training steps with torch.compile, with no breakpoint", own.first_ms, "alone",
            alone.first_ms, "ms")

    # A step takes milliseconds and the machine's speed drifts, so the two take turns.
    pairs = [(own.train_ms(), alone.train_ms()) for _ in range(40)]
    own_ms, alone_ms = (statistics.median(pair[side] for pair in pairs) for side in (0, 1))
    compare("30 later steps", own_ms, "alone", alone_ms, "ms")

    for training in filling, own, alone:
        training.process.communicate()


def compare_history(debug: str, optimised: str, launches: str) -> None:
    for title, program in (("needle 4096 -G", (debug, "4096")), ("needle 4096 -O3", (optimised, "4096")),
                           ("10,000 launches", (launches, "10000"))):
        compare(f"{title}, keeping the run's history", launch_ms(*RECORD, *program), "without",
                launch_ms(*DEBUG, "-ex", "run", *program), "ms")
    if not importlib.util.find_spec("torch"):
        return

    own, without = Training(*RECORD), Training(*DEBUG, "-ex", "run")
    compare("30 later training steps, keeping the run's history", own.train_ms(), "without", without.train_ms(), "ms")
    for training in own, without:
        training.process.communicate()


def main() -> None:
    thorough = "--quick" not in sys.argv
    debug, optimised = build("needle", "-g", "-G"), build("needle", "-O3", "-lineinfo")
    launches = build("launches", "-O3", "-lineinfo")
    print(output("nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader").strip(), end=", ")
    print(f"{len(os.sched_getaffinity(0))} cores")

    print(f"needle 4096, from start to stop and exit: {seconds_to_stop(*DEBUG, *FIND, debug, '4096'):.2f} s")
    whole = output(*DEBUG, *FIND, "-ex", "print sum", "-ex", "continue", debug, "4096")
    assert "block (255,255,0)" in whole and "$1 = -258049" in whole and "negative 1, c[n-3][n-5] -258049" in whole
    if thorough and shutil.which("cuda-gdb"):
        # It knows a kernel's variables only once the kernel has been launched.
        commands = ("set cuda break_on_launch application", "run", FIND[1], "continue")
        peer = seconds_to_stop("cuda-gdb", "--batch", *(f"-ex={each}" for each in commands), "--args", debug, "256")
        compare("needle 256, the same", seconds_to_stop(*DEBUG, *FIND, debug, "256"), "cuda-gdb", peer, "s")

    for title, repeats, program in (("needle 4096 -G", 3, (debug, "4096")), ("needle 4096 -O3", 3, (optimised, "4096")),
                                    ("100,000 launches", 9, (launches,))):
        pairs = [(launch_ms(*DEBUG, "-ex", "run", *program, repeats=1), launch_ms(*program, repeats=1))
                 for _ in range(repeats)]
        own, alone = (statistics.median(pair[side] for pair in pairs) for side in (0, 1))
        compare(f"{title} with no breakpoint", own, "alone", alone, "ms")

    if importlib.util.find_spec("torch"):
        compare_training()
    compare_history(debug, optimised, launches)

    if not shutil.which("compute-sanitizer"):
        return
    memcheck = launch_ms("compute-sanitizer", debug, "1024")
    for cached, title in (False, "compiling its scout"), (True, "with its scout in the driver's cache"):
        compare(f"needle 1024 -G, address checks, {title}",
                launch_ms(*CHECK, "--tool", "memcheck", debug, "1024", cached=cached), "memcheck", memcheck, "ms")
    everything = launch_ms(*CHECK, optimised, "1024")
    if thorough:
        compare("needle 1024 -O3, all checks", everything, "racecheck",
                launch_ms("compute-sanitizer", "--tool", "racecheck", optimised, "1024", repeats=1), "ms")
    else:
        print(f"needle 1024 -O3, all checks: {everything:.2f} ms")


if __name__ == "__main__":
    main()
