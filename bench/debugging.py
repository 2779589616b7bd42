"""Prints how quickly the prompt answers. The argument is the build folder."""

import os
import pathlib
import random
import re
import signal
import statistics
import subprocess
import sys
import time

ROOT = pathlib.Path(__file__).resolve().parent.parent
BUILD = pathlib.Path(sys.argv[1]).resolve()
PROMPT = re.compile(rb"\(warpstep[^)]*\) \Z")  # It says more in the past.
LONG_LAUNCH_SECONDS = 10


def build(source: str) -> str:
    program = str(BUILD / pathlib.Path(source).stem)
    subprocess.run(["nvcc", "-g", "-G", "-std=c++17", "-arch=sm_90", str(ROOT / source), "-o", program], check=True)
    return program


class Prompt:
    def __init__(self, *program: str) -> None:
        self.process = subprocess.Popen([str(BUILD / "bin" / "warpstep"), "-q", "--device", "cpu", *program],
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.answer()

    def send(self, command: str) -> None:
        assert self.process.stdin
        os.write(self.process.stdin.fileno(), command.encode() + b"\n")

    def answer(self) -> str:
        assert self.process.stdout
        text = b""
        while not PROMPT.search(text):
            more = os.read(self.process.stdout.fileno(), 1 << 16)
            assert more, text
            text += more
        return text.decode()

    def milliseconds(self, command: str, expected: str = "\t") -> float:
        start = time.perf_counter()
        self.send(command)
        text = self.answer()
        assert expected in text, text
        return (time.perf_counter() - start) * 1000

    def report(self, title: str, command: str, repeats: int = 1, expected: str = "\t") -> None:
        times = [self.milliseconds(command, expected) for _ in range(repeats)]
        worst = f", at most {max(times):.1f}" if repeats > 1 else ""
        print(f"  {title}: {statistics.median(times):.2f} ms{worst}", flush=True)

    def close(self) -> None:
        self.process.communicate(b"quit\n")


def write_long_kernel(statements: int) -> pathlib.Path:
    """It has a variable for every ten statements, and each stays in use to the end."""
    names = [f"v{number}" for number in range(statements // 10)]
    chance = random.Random(1)
    lines = ["__global__ void long_kernel(int *out) {", "int t = threadIdx.x;"]
    lines += [f"int {name} = t + {number};" for number, name in enumerate(names)]
    for number in range(statements):
        test, target, other = chance.choices(names, k=3)
        lines.append(f"if ({test} & 1) " * (number % 4 == 0) + f"{target} += {other} & 7;")
    lines += [f"out[t] = {' + '.join(names)};", "}",
              "int main() { int *d; cudaMalloc(&d, 1024); long_kernel<<<1, 256>>>(d); cudaDeviceSynchronize(); }"]

    path = BUILD / f"long_kernel_{statements}.cu"
    path.write_text("\n".join(lines) + "\n")
    return path


def report_lookups() -> None:
    times = []
    for statements in 400, 1600:
        path = write_long_kernel(statements)
        last_line = len(path.read_text().splitlines()) - 2
        prompt = Prompt(build(str(path)))
        prompt.milliseconds(f"break {last_line - 1}", "Breakpoint")
        prompt.milliseconds("run")
        prompt.milliseconds("next block")

        print(f"a kernel of {statements} statements")
        times.append(prompt.milliseconds("lanes/block v3", "Thread"))
        print(f"  the first `lanes/block` of a variable: {times[-1]:.2f} ms")
        prompt.close()
    print(f"  `lanes/block`, four times the kernel: {times[1] / times[0]:.1f} times the time")


def main() -> None:
    report_lookups()
    first_stop, needle = build("tests/programs/scenarios/first_stop.cu"), build("bench/needle.cu")
    print("first_stop.cu")
    for side, place in ("a kernel", 7), ("host code, which starts gdb", 19):
        prompt = Prompt(first_stop)
        prompt.milliseconds(f"break {place}", "Breakpoint")
        prompt.report(f"`run` to a stop in {side}", "run")
        prompt.report("`next` there", "next")
        prompt.close()

    print(f"needle 4096, interrupted after {LONG_LAUNCH_SECONDS} s")
    prompt = Prompt(needle, "4096")
    prompt.milliseconds("tbreak 19", "breakpoint")
    prompt.milliseconds("run")
    prompt.send("continue")
    time.sleep(LONG_LAUNCH_SECONDS)
    prompt.process.send_signal(signal.SIGINT)
    assert "Interrupted" in prompt.answer()
    prompt.milliseconds("tbreak 19 if base == 2048", "breakpoint")
    prompt.milliseconds("continue")
    prompt.report("`next`", "next", 200)
    prompt.report("`reverse-next`", "reverse-next", 100)
    prompt.report("`reverse-step`", "reverse-step", 100)
    prompt.report("`origin` of a shared value", "origin a_tile[3][3]")
    prompt.report("a look at the first block, long finished", "cuda block (0,0,0)")
    prompt.send("info history")
    print("  " + prompt.answer().splitlines()[0])
    prompt.close()


if __name__ == "__main__":
    main()
