"""What a session tells of the program, as plain data."""

from __future__ import annotations

from dataclasses import dataclass, field

Dim3 = tuple[int, int, int]


@dataclass(frozen=True)
class Finding:
    kind: str  # As in "out-of-bounds" or "race".
    message: str
    file: str | None
    line: int | None
    report: str = field(repr=False)  # As `warpstep check` prints it. It is only the message if nothing stopped there.


@dataclass(eq=False)
class Breakpoint:
    place: str
    condition: str | None = None
    hit_count: str | None = None
    pending: str | None = None  # Why it is not bound to any code yet. The session keeps this up to date.


@dataclass(frozen=True)
class Focus:
    """The GPU thread that expressions and steps are about."""

    kernel: str
    block: Dim3
    thread: Dim3
    grid_size: Dim3
    block_size: Dim3
    state: str


@dataclass(frozen=True)
class Stop:
    """Why the program is no longer running. It is false if the program has ended."""

    # "breakpoint", "step", "finding", "signal", "watchpoint", "launch", "pause" or "exited".
    reason: str
    description: str | None = None
    function: str | None = None
    file: str | None = None
    line: int | None = None
    block: Dim3 | None = None  # These two are None in host code.
    thread: Dim3 | None = None
    breakpoint: Breakpoint | None = None
    finding: Finding | None = None
    exit_code: int | None = None

    def __bool__(self) -> bool:
        return self.reason != "exited"
