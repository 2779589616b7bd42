"""Records, on a GPU, what compute-sanitizer says of each job of programs/checks/pools.cu."""

import concurrent.futures
import json
import pathlib
import re
import subprocess
import sys
import tempfile

HERE = pathlib.Path(__file__).resolve().parent
SOURCE = HERE.parent / "programs" / "checks" / "pools.cu"
RECORDING = HERE / "pools.json"
PARALLEL_RUNS = 12


def jobs() -> list[str]:
    return re.findall(r"JOB\((\w+)\)[,}]", SOURCE.read_text())


def sanitize(program: str, run: str) -> str:
    is_about_unwritten_values = run.startswith(("unwritten", "unmarked"))
    options = ["--tool", "initcheck"] if is_about_unwritten_values else ["--leak-check", "full"]
    command = ["compute-sanitizer", *options, program, *run.split()]
    return subprocess.run(command, capture_output=True, text=True, timeout=60).stdout


def first_complaint(said: str) -> str:
    """The first line of the first report, without its addresses. It is empty if there is none."""
    lines = re.findall(r"^========= (?!COMPUTE-SANITIZER|\w+ SUMMARY)(\S.*)", said, re.M)
    return re.sub(r"0x[0-9a-f]+", "ADDRESS", lines[0]) if lines else ""


def record(program: str) -> None:
    runs = [run for job in jobs() for run in (job, f"{job} fixed")]
    with concurrent.futures.ThreadPoolExecutor(PARALLEL_RUNS) as pool:
        complaints = pool.map(lambda run: first_complaint(sanitize(program, run)), runs)
    RECORDING.write_text(json.dumps(dict(zip(runs, complaints)), indent=2) + "\n")


def main() -> None:
    if sys.argv[1:] != ["record"]:
        sys.exit("usage: pools.py record")

    with tempfile.TemporaryDirectory() as folder:
        program = f"{folder}/pools"
        subprocess.run(["nvcc", "-w", "-g", "-G", "-std=c++17", "-arch=sm_90", SOURCE, "-o", program], check=True)
        record(program)


if __name__ == "__main__":
    main()
