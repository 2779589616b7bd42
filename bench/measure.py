"""Prints the virtual GPU's speed, each figure beside a baseline from the same run. The argument is the build folder."""

import math
import os
import pathlib
import re
import shutil
import signal
import statistics
import subprocess
import sys
import time

ROOT = pathlib.Path(__file__).resolve().parent.parent
BUILD = pathlib.Path(sys.argv[1]).resolve()
WARPSTEP = str(BUILD / "bin" / "warpstep")
REPEATS = 5


def build(source: str, flags: str = "-g -G") -> str:
    """Host code is left unoptimised either way, since it is the baseline."""
    program = BUILD / (pathlib.Path(source).stem + flags.replace(" ", ""))
    if not program.exists() or program.stat().st_mtime < (ROOT / source).stat().st_mtime:
        subprocess.run(["nvcc", *flags.split(), "-std=c++17", "-arch=sm_90", ROOT / source, "-o", program], check=True)
    return str(program)


def output(*command: str) -> str:
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout


def seconds(*arguments: str) -> float:
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        output(WARPSTEP, *arguments)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def peak_megabytes(*arguments: str) -> float:
    """Of warpstep's own process, which holds the device's memory."""
    peak = 0
    with subprocess.Popen([WARPSTEP, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            found = re.search(r"VmHWM:\s*(\d+)", pathlib.Path(f"/proc/{process.pid}/status").read_text())
            peak = int(found[1]) if found else peak
            time.sleep(0.002)
    return peak / 1024


def kernel_times(*command: str, repeats: int = REPEATS) -> dict[str, tuple[float, float]]:
    """The device's and the host's milliseconds, by kernel."""
    rows = [row.split() for _ in range(repeats) for row in output(*command).splitlines() if row.endswith(" ok")]
    return {name: (statistics.median(float(row[1]) for row in rows if row[0] == name),
                   statistics.median(float(row[2]) for row in rows if row[0] == name)) for name, *_ in rows}


def compare_with_host(source: str) -> None:
    program = build(source)
    plain, checked = (kernel_times(WARPSTEP, mode, program) for mode in ("run", "check"))
    single = kernel_times(WARPSTEP, "run", "--threads", "1", program)
    optimized = kernel_times(WARPSTEP, "run", build(source, "-lineinfo"))
    print(f"\n{source:18} device ms  host ms  ratio  optimised  1 thread/all  check/run")
    table = []
    for name, (device, host) in plain.items():
        table.append([device / host, optimized[name][0] / optimized[name][1], single[name][0] / device,
                      checked[name][0] / device])
        print("{:18} {:9.1f} {:8.1f} {:6.2f} {:10.2f} {:13.2f} {:10.2f}".format(name, device, host, *table[-1]))
    means = [math.prod(column) ** (1 / len(table)) for column in zip(*table)]
    print("{:37} {:6.2f} {:10.2f} {:13.2f} {:10.2f}".format("geometric mean", *means))


def compare_with_peers() -> None:
    program = str(BUILD / "peers")
    if subprocess.run(["cc", ROOT / "bench" / "peers.c", "-lOpenCL", "-o", program], capture_output=True).returncode:
        print("\nFor the peers, install ocl-icd-opencl-dev, pocl-opencl-icd and oclgrind.")
        return
    print("\nThe matrix product in OpenCL, over the host's time")
    for name, command in ("PoCL", (program, "512")), ("Oclgrind", ("oclgrind", program, "64")):
        if shutil.which(command[0]):
            device, host = kernel_times(*command, repeats=3)["matmul"]
            print(f"  {name}: {device / host:.2f}")


def launch_milliseconds(*arguments: str) -> float:
    texts = [output(WARPSTEP, *arguments) for _ in range(REPEATS)]
    return statistics.median(float(row.split()[1]) for text in texts for row in text.splitlines()
                             if row.startswith("launch "))


def compare_modes() -> None:
    needle = build("bench/needle.cu")
    plain = launch_milliseconds("run", needle, "512")
    print(f"\nneedle 256's launch: {launch_milliseconds('run', needle, '256'):.0f} ms; needle 512's: {plain:.0f} ms")
    for title, arguments in (
        ("on one thread", ("run", "--threads", "1")),
        ("under the debugger", ("--batch", "-ex", "run")),
        ("with an inner-loop condition that never holds", ("--batch", "-ex", "break 19 if sum < -1e9", "-ex", "run")),
        ("with one that needs arithmetic", ("--batch", "-ex", "break 19 if k + base > n", "-ex", "run")),
        ("with one that reads memory", ("--batch", "-ex", "break 19 if a_tile[y][k] > 1e9", "-ex", "run")),
        ("under `check`", ("check",)),
    ):
        print(f"  {title}: {launch_milliseconds(*arguments, needle, '512') / plain:.2f} times that")


def measure_growth() -> None:
    load, kernels = build("tests/programs/scenarios/load.cu"), build("bench/kernels.cu")
    few, many = (("run", load, "blocks", count) for count in ("50000", "500000"))
    print(f"\nTen times the blocks: {seconds(*many) / seconds(*few):.1f} times the time, "
          f"and {peak_megabytes(*few):.0f} MB becomes {peak_megabytes(*many):.0f} MB")
    print(f"Peak memory on kernels.cu, which has 128 MB of device memory: {peak_megabytes('check', kernels):.0f} MB "
          f"under `check`, {peak_megabytes('run', kernels):.0f} MB under `run`")
    print(f"Tiny launches: {1e8 / launch_milliseconds('run', build('bench/launches.cu')):,.0f} a second")


def interrupt_milliseconds(program: str) -> float:
    with subprocess.Popen([WARPSTEP, "--batch", "-ex", "set check all off", "-ex", "run", program, "f"],
                          stdout=subprocess.PIPE) as session:
        assert session.stdout
        time.sleep(0.5)
        start = time.perf_counter()
        session.send_signal(signal.SIGINT)
        while not session.stdout.readline().startswith(b"Interrupted") and session.poll() is None:
            pass
        elapsed = time.perf_counter() - start
        session.stdout.read()
    return elapsed * 1000


def measure_waits() -> None:
    first_stop, sorting = build("tests/programs/scenarios/first_stop.cu"), build("bench/sorting.cu")
    stop = seconds("--batch", "-ex", "break first_stop.cu:7", "-ex", "run", first_stop)
    print(f"\nStart to first stop and exit: {stop:.3f} s; the whole run: {seconds('run', first_stop):.3f} s")
    megabytes = os.path.getsize(build("bench/sorting.cu", "-G -ptx")) / 1e6
    stop = seconds("--batch", "-ex", "break sorting.cu:10", "-ex", "run", sorting)
    print(f"  in a Thrust program with {megabytes:.0f} MB of PTX: {stop:.3f} s")
    endless = build("tests/programs/scenarios/stops.cu")
    print(f"From Ctrl-C to the stop: {max(interrupt_milliseconds(endless) for _ in range(REPEATS)):.1f} ms at most")


def main() -> None:
    compare_with_host("bench/kernels.cu")
    compare_with_host("bench/styles.cu")
    compare_with_peers()
    compare_modes()
    measure_growth()
    measure_waits()


if __name__ == "__main__":
    main()
