"""Counts how many mutants of correct kernels `warpstep check` finds.

    python3 tests/mutation/measure.py                      all the kernels in kernels/, by family
    python3 tests/mutation/measure.py --show 'ring/*'      what each of these mutants changes, and what warpstep says
    python3 tests/mutation/measure.py --run './app 256'    the mutants of any other program

It fails if an unchanged kernel or a mutant in harmless.txt has a finding, or if the misses differ from missed.txt."""

import argparse
import collections
import dataclasses
import fnmatch
import hashlib
import json
import multiprocessing
import os
import pathlib
import re
import shlex
import subprocess
import sys
import tempfile

from mutants import Mutant, mutants_of
from ptx import Module

HERE = pathlib.Path(__file__).resolve().parent
BUILD = HERE.parents[1] / "build"
WARPSTEP = os.environ.get("WARPSTEP", str(BUILD / "bin" / "warpstep"))
TIMEOUT = 120  # Only so that a hang ends.
CLEAN, FINDINGS = 0, 1


@dataclasses.dataclass
class Trial:
    """A mutant, and the command that runs it once its file has taken the place of the module's."""
    mutant: Mutant
    module: Module
    command: list

    @property
    def source(self):
        file, line, _ = self.mutant.site.location.chain[0]
        return pathlib.Path(self.module.files.get(file, self.mutant.function)), line


@dataclasses.dataclass
class Outcome:
    status: "int | None"  # None if warpstep hung or failed.
    kinds: set
    text: str


def check(command):
    with tempfile.NamedTemporaryFile("r") as report:
        try:
            result = subprocess.run([WARPSTEP, "check", "--device", "cpu", "--json", report.name, *command], text=True,
                                    stdin=subprocess.DEVNULL, capture_output=True, timeout=TIMEOUT)
        except subprocess.TimeoutExpired:
            return Outcome(None, set(), "It did not end.\n")
        findings = json.loads(report.read() or "{}").get("findings", [])

    # A sanitizer that stops warpstep itself gives the same status as a finding.
    text = result.stdout + result.stderr
    if re.search("Sanitizer|runtime error:", text) or (result.returncode == FINDINGS and not findings):
        return Outcome(None, set(), text)
    return Outcome(result.returncode, {finding["kind"] for finding in findings}, text)


def write_mutant(trial, folder):
    """Returns the command that runs it."""
    path = folder / (trial.mutant.name.replace("/", "+")[-200:] + trial.module.path.suffix)
    path.write_bytes(trial.module.file_with(trial.module.edited(trial.mutant.edits)))
    path.chmod(0o755)
    return [path if pathlib.Path(word) == trial.module.path else word for word in trial.command]


def run_all(trials, options):
    """The trials reach the workers by the fork, since they are large."""
    global run_one

    def run_one(index):
        with tempfile.TemporaryDirectory() as folder:
            return check(write_mutant(trials[index], options.keep or pathlib.Path(folder)))

    with multiprocessing.get_context("fork").Pool(options.jobs) as pool:
        return pool.map(run_one, range(len(trials)), chunksize=1)


def build(source):
    """The PTX is left uncompressed, so that a copy of the program can be given other PTX with no compiler."""
    architecture = source.stem.replace("sm_", "compute_")
    command = ["nvcc", "-w", "-std=c++17", "-lineinfo", "-Xfatbin", "-compress=false", "-gencode",
               f"arch={architecture},code={architecture}", str(source)]
    inputs = [command, subprocess.check_output(["nvcc", "--version"])]
    inputs += [path.read_text() for path in sorted(source.parent.iterdir())]

    program = BUILD / "test-programs" / hashlib.sha256(repr(inputs).encode()).hexdigest()[:16] / source.stem
    if not program.exists():
        program.parent.mkdir(parents=True, exist_ok=True)
        subprocess.run([*command, "-o", program.with_name("partial")], check=True)
        program.with_name("partial").rename(program)
    return program


def require_clean(command):
    outcome = check(command)
    if outcome.status != CLEAN or ": wrong" in outcome.text:
        sys.exit(f"{outcome.text}The unchanged program must be right and check clean.")


def own_trials():
    trials = []
    for source in sorted(HERE.glob("kernels/*.cu")):
        module = Module(build(source))
        require_clean([module.path, *module.functions])
        trials += [Trial(mutant, module, [module.path, mutant.function]) for mutant in mutants_of(module)]
    return trials


def other_trials(command):
    """The PTX is in the first argument that is a .ptx file, or else in the program. Options of `check` may lead."""
    files = [word for word in command if word.endswith(".ptx")] or list(filter(os.path.isfile, command))
    if not files:
        sys.exit("Give the program by its path.")

    module = Module(pathlib.Path(files[0]))
    require_clean(command)
    return [Trial(mutant, module, command) for mutant in mutants_of(module)]


def listed(name):
    """A list has its mutants indented, under their reasons."""
    return {line.strip() for line in (HERE / name).read_text().splitlines() if line.startswith(" ")}


def record_misses(new, gone):
    path = HERE / "missed.txt"
    text = "".join(line for line in path.read_text().splitlines(True) if line.strip() not in gone)
    heading, *groups = text.strip().split("\n\n")
    groups = [group for group in groups if "\n " in group]
    if new:
        groups.append("\n    ".join(["Not yet explained.", *sorted(new)]))
    path.write_text("\n\n".join([heading, *groups]) + "\n")


def print_table(results, harmless):
    columns = ["Bugs", "Found", "As a race", "Harmless", "False alarms"]
    families = collections.defaultdict(collections.Counter)
    for trial, outcome in results:
        counts = families[trial.source[0].stem.replace("_", " ")]
        reported = int(outcome.status == FINDINGS)
        if trial.mutant.name in harmless:
            counts.update({"Harmless": 1, "False alarms": reported})
        else:
            counts.update({"Bugs": 1, "Found": reported, "As a race": int("race" in outcome.kinds)})

    print("| Family |", " | ".join(columns), "|\n" + "|---" * (len(columns) + 1) + "|")
    for family, counts in [*sorted(families.items()), ("All", sum(families.values(), collections.Counter()))]:
        print("|", family, "|", " | ".join(str(counts[column]) for column in columns), "|")


def verdict(name, outcome, harmless):
    if outcome.status not in (CLEAN, FINDINGS):
        return "not checked"
    if name in harmless:
        return "false alarm" if outcome.status == FINDINGS else "harmless"
    return "found" if outcome.status == FINDINGS else "missed"


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("patterns", nargs="*", default=["*"], help="run only the mutants whose names match")
    parser.add_argument("--run", type=shlex.split, metavar="COMMAND",
                        help="a program built with -lineinfo -Xfatbin -compress=false, or given a .ptx file")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="run only one mutant in N")
    parser.add_argument("--show", action="store_true", help="print what warpstep says of each")
    parser.add_argument("--keep", type=pathlib.Path, metavar="FOLDER", help="leave the mutants' programs there")
    parser.add_argument("--record", action="store_true", help="bring missed.txt up to date")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    return parser.parse_args()


def main():
    options = parse_options()
    if options.keep:
        options.keep.mkdir(parents=True, exist_ok=True)

    if options.run:
        trials, harmless, known = other_trials(options.run), set(), set()
    else:
        trials, harmless, known = own_trials(), listed("harmless.txt"), listed("missed.txt")
    if unknown := (harmless | known) - {trial.mutant.name for trial in trials}:
        sys.exit("These are listed, but are not mutants: " + " ".join(sorted(unknown)))

    trials = [trial for trial in trials if any(fnmatch.fnmatch(trial.mutant.name, each) for each in options.patterns)]
    trials = trials[::options.every]
    results = list(zip(trials, run_all(trials, options)))

    names = collections.defaultdict(set)
    for trial, outcome in results:
        mutant, (file, line) = trial.mutant, trial.source
        word = verdict(mutant.name, outcome, harmless)
        names[word].add(mutant.name)
        if options.show or word not in ("found", "harmless"):
            print(f"{word}: {mutant.name}, {mutant.site.opcode} at {file.name}:{line} {mutant.description}")
        if options.show or word in ("false alarm", "not checked"):
            print(outcome.text)
    print_table(results, harmless)

    new, gone = names["missed"] - known, names["found"] & known
    if options.record:
        record_misses(new, gone)
    elif (new or gone) and not options.run:
        sys.exit(f"missed.txt lacks {sorted(new)}, and should not have {sorted(gone)}. --record updates it.")
    if names["false alarm"] or names["not checked"]:
        sys.exit("There were false alarms, or mutants that could not be checked.")


if __name__ == "__main__":
    main()
