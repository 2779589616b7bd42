"""Prints what the history of a whole run costs, and how quickly it answers. The argument is the build folder."""

import pathlib
import random
import re
import statistics
import time

from debugging import Prompt
from measure import REPEATS, WARPSTEP, build, kernel_times, output

LAUNCHES = 10000
TRIPS = 200


def peak_mebibytes(prompt: Prompt) -> float:
    found = re.search(r"VmHWM:\s*(\d+)", pathlib.Path(f"/proc/{prompt.process.pid}/status").read_text())
    assert found
    return int(found[1]) / 1024


def run_to_last_launch(program: str, name: str, history: str) -> tuple[Prompt, float]:
    prompt = Prompt(program, name)
    prompt.milliseconds(f"set history run {history}", "")
    prompt.milliseconds("break finish", "Breakpoint")
    return prompt, prompt.milliseconds("run", "finish")


def measure_reach(program: str, name: str) -> None:
    plain, plain_time = run_to_last_launch(program, name, "off")
    plain_peak = peak_mebibytes(plain)
    plain.close()

    # Memory is fetched as it is used, so a trip includes reading some.
    prompt, run_time = run_to_last_launch(program, name, "on")
    numbers = [1, LAUNCHES - 1, *random.Random(1).sample(range(2, LAUNCHES - 1), TRIPS - 2)]
    times = [prompt.milliseconds(f"goto launch {number}", "advance") + prompt.milliseconds("print *from", "x = ")
             for number in numbers]

    prompt.send("info history")
    print(f"{LAUNCHES:,} launches, {name}: the run takes {run_time / 1000:.1f} s, {run_time / plain_time:.2f} times "
          f"as long as with no history")
    print(f"  `goto launch`: {statistics.median(times):.1f} ms, and at most {max(times):.1f} ms, which is "
          f"{max(times) / run_time:.2%} of the run")
    print(f"  {prompt.answer().splitlines()[0]} Peak memory grows by {peak_mebibytes(prompt) - plain_peak:.0f} MiB.")
    prompt.close()


def debugging_command(history: str, *program: str) -> list[str]:
    return [WARPSTEP, "--batch", "-ex", f"set history run {history}", "-ex", "run", *program]


def run_seconds(history: str, *program: str) -> float:
    start = time.perf_counter()
    text = output(*debugging_command(history, *program))
    assert "exited normally" in text, text
    return time.perf_counter() - start


def measure_cost(program: str) -> None:
    print("The debugging run with history, over the same with `set history run off`")
    for title, command in (("100,000 tiny launches", [build("bench/launches.cu")]),
                           ("copies of 4 MiB around each launch", [program, "copies"]),
                           ("32 MiB of managed memory that the host writes", [program, "managed"])):
        ratios = [run_seconds("on", *command) / run_seconds("off", *command) for _ in range(REPEATS)]
        print(f"  {title}: {statistics.median(ratios):.2f}")

    kept, plain = (kernel_times(*debugging_command(history, build("bench/kernels.cu"))) for history in ("on", "off"))
    by_kernel = {name: kept[name][0] / plain[name][0] for name in kept}
    print(f"  kernels.cu: {statistics.geometric_mean(by_kernel.values()):.2f}, from "
          + ", ".join(f"{name} {ratio:.2f}" for name, ratio in by_kernel.items()))


def measure_why(program: str) -> None:
    prompt, run_time = run_to_last_launch(program, "product", "on")
    times = [prompt.milliseconds(f"why result[{index}]", "sum") for index in (256 * 256 - 1, 0, 256 * 128 + 77)]
    print(f"`why` on an element of a 256 by 256 product: at most {max(times):.0f} ms, {max(times) / run_time:.2f} "
          f"times the run")
    prompt.close()


def main() -> None:
    program = build("bench/history.cu")
    for name in "small", "large", "scattered":
        measure_reach(program, name)
    measure_cost(program)
    measure_why(program)


if __name__ == "__main__":
    main()
