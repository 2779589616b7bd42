"""Launches from a few calls deep. The second argument says who has the GIL meanwhile."""

import dataclasses
import functools
import sys
import threading
import time
import weakref

from frames_extension import load

extension = load(holds_gil=sys.argv[2] != "nobody")
RATE = 0.25


@dataclasses.dataclass
class Settings:
    name: str
    sizes: list


class Loud:
    def __repr__(self):
        raise SystemExit("repr was called")


def spin():
    while True:
        pass


def step(number, settings, *extra):
    memory = extension.allocate(32)
    table = {"größe": [1, 2.5, None], "loud": Loud(), "escape": "\x1b[2J"}
    table["self"] = table
    many = list(range(100_000))
    doomed = Loud()
    watcher = weakref.ref(doomed)
    status = extension.launch(memory, 32)  # @launch

    del doomed
    print("status", status, "value", extension.fetch(memory, 5), "freed", watcher() is None, len(many))


def keep_calling():
    memory = extension.allocate(1)
    while True:
        extension.fetch(memory, 0)


def main():
    if sys.argv[2] == "both":
        threading.Thread(target=keep_calling, daemon=True).start()
        time.sleep(0.1)

    for epoch in range(2):
        functools.partial(step, epoch + 7)(Settings("small", [3, 4]))  # @step


main()  # @main
