"""Prints warpstep's speed figures, each beside a baseline from the same run. The argument is the build folder."""

import math
import pathlib
import signal
import statistics
import subprocess
import sys
import time

ROOT = pathlib.Path(__file__).resolve().parent.parent
BUILD = pathlib.Path(sys.argv[1]).resolve()
WARPSTEP = str(BUILD / "bin" / "warpstep")


def build(source: str) -> str:
    program = str(BUILD / pathlib.Path(source).stem)
    subprocess.run(["nvcc", "-g", "-G", "-std=c++17", "-arch=sm_90", str(ROOT / source), "-o", program], check=True)
    return program


def warpstep(*arguments: str) -> str:
    return subprocess.run([WARPSTEP, *arguments], check=True, text=True, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT).stdout


def seconds(repeats: int, *arguments: str) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        warpstep(*arguments)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def launch_milliseconds(*arguments: str) -> float:
    return statistics.median(float(warpstep(*arguments).split("launch ")[1].split()[0]) for _ in range(5))


def interrupt_milliseconds(program: str) -> float:
    command = [WARPSTEP, "--batch", "-ex", "run", program, "f"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as session:
        assert session.stdout
        time.sleep(0.5)
        start = time.perf_counter()
        session.send_signal(signal.SIGINT)
        while not session.stdout.readline().startswith(b"Interrupted") and session.poll() is None:
            pass
        elapsed = time.perf_counter() - start
        session.stdout.read()
    return elapsed * 1000


def main() -> None:
    first_stop = build("tests/programs/scenarios/first_stop.cu")
    stop = seconds(11, "--batch", "-ex", "break first_stop.cu:7", "-ex", "run", first_stop)
    print(f"Start to first stop and exit: {stop:.3f} s; the whole run: {seconds(11, 'run', first_stop):.3f} s")

    endless = build("tests/programs/scenarios/stops.cu")
    print(f"From Ctrl-C to the stop: {max(interrupt_milliseconds(endless) for _ in range(5)):.1f} ms at most")

    print("\nkernel      device ms    host ms   ratio")
    ratios = []
    for name, device, host, _ in map(str.split, warpstep("run", build("bench/kernels.cu")).splitlines()):
        ratios.append(float(device) / float(host))
        print(f"{name:10} {float(device):10.1f} {float(host):10.1f} {ratios[-1]:7.2f}")
    print(f"geometric mean {math.prod(ratios) ** (1 / len(ratios)):25.2f}")

    needle = (build("bench/needle.cu"), "256")
    plain = launch_milliseconds("run", *needle)
    print(f"\nneedle 256's launch under `run`: {plain:.1f} ms")
    for title, arguments in (
        ("on one thread", ("run", "--threads", "1")),
        ("under the debugger", ("--batch", "-ex", "run")),
        ("with an inner-loop condition that never holds", ("--batch", "-ex", "break 19 if sum < -1e9", "-ex", "run")),
    ):
        print(f"  {title}: {launch_milliseconds(*arguments, *needle) / plain:.2f} times that")

    steps = 500
    session = ("--batch", "-ex", "tbreak 19", "-ex", "break 22", "-ex", "run")
    extra = seconds(5, *session, "-ex", f"next {steps}", *needle) - seconds(5, *session, *needle)
    print(f"One `next`, with a breakpoint set: {extra / steps * 1000:.2f} ms")


if __name__ == "__main__":
    main()
