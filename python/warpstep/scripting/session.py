"""One debugging run of a program."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Union

from warpstep.errors import Error, ProgramEnded
from warpstep.executable import find_executable
from warpstep.scripting import frames
from warpstep.scripting.arrays import read_array
from warpstep.scripting.client import Client
from warpstep.scripting.connection import Message
from warpstep.scripting.frames import Frame, Result
from warpstep.scripting.records import Breakpoint, Finding, Focus, Stop
from warpstep.scripting.stops import describe_stop, finding_of, focus_of

if TYPE_CHECKING:
    from numpy.typing import NDArray

Path = Union[str, "os.PathLike[str]"]
Coordinates = Union[int, Sequence[int]]


def as_dim3(coordinates: Coordinates) -> list[int]:
    given = [int(each) for each in coordinates] if isinstance(coordinates, Sequence) else [int(coordinates)]
    return given + [0] * (3 - len(given))


class Session:
    """Debugs an executable, a .cu file, a .py file or a capture. Nothing runs until `run`.

    `timeout` limits each call, in seconds. Any other keyword is a launch key of docs/editors.md, such as `cwd`,
    `device`, `options` or `python`. Leaving a `with` block ends the program and all that it has started."""

    def __init__(self, program: Path, args: Sequence[Path] = (), *, env: Mapping[str, str | None] | None = None,
                 timeout: float | None = None, **launch_keys: Any) -> None:
        if isinstance(args, str):
            raise TypeError("`args` is a list of strings, and not one string.")

        launch = {"program": program, "args": [os.fspath(word) for word in args], "env": dict(env or {}),
                  "python": sys.executable, **launch_keys}
        launch = {key: os.fspath(value) if isinstance(value, os.PathLike) else value
                  for key, value in launch.items() if value is not None}

        self._client = Client(find_executable(), timeout)
        self._breakpoints: dict[int, Breakpoint] = {}  # By the server's ids, in the order that they were made.
        self._stop: Stop | None = None
        self._stop_event: Message | None = None  # The one that `_stop` describes.
        self._reports: dict[str, str] = {}  # By the findings' messages.
        try:
            self._client.request("initialize", adapterID="warpstep", clientID="warpstep-python")
            self._client.request("launch", **launch)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._client.connection.close()

    def __enter__(self) -> Session:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    # Breakpoints

    def _send_breakpoints(self, breakpoints: list[Breakpoint]) -> list[Message]:
        # The server takes any place that `break` does for a function's name.
        requests = []
        for each in breakpoints:
            members = {"name": each.place, "condition": each.condition, "hitCondition": each.hit_count}
            requests.append({key: value for key, value in members.items() if value})

        answers: list[Message] = self._client.request("setFunctionBreakpoints", breakpoints=requests)["breakpoints"]
        self._breakpoints = {answer["id"]: each for answer, each in zip(answers, breakpoints)}
        self._client.breakpoints = {answer["id"]: answer for answer in answers}
        self._follow_breakpoints()
        return answers

    def _follow_breakpoints(self) -> None:
        for number, state in self._client.breakpoints.items():
            if state.get("removed"):
                self._breakpoints.pop(number, None)
            elif number in self._breakpoints:
                self._breakpoints[number].pending = None if state["verified"] else state["message"]

    def break_at(self, place: str, condition: str | None = None, hit_count: int | str | None = None) -> Breakpoint:
        """`place` is "FILE:LINE" or a function. `hit_count` is the first hit to stop at, or as in "==5" or "%5"."""
        new = Breakpoint(place, condition, None if hit_count is None else str(hit_count))
        answer = self._send_breakpoints([*self._breakpoints.values(), new])[-1]
        if answer.get("reason") == "failed":
            self.delete(new)
            raise Error(f"Cannot break at {place}. {answer['message']}")
        return new

    def delete(self, breakpoint: Breakpoint) -> None:
        self._send_breakpoints([each for each in self._breakpoints.values() if each is not breakpoint])

    # Moving. Each of these waits for the next stop, or for the program's end.

    def _act(self, command: str, arguments: Message, timeout: float | None = None, moves: bool = False) -> Message:
        self._client.last_alert = ""
        body = self._client.act(command, arguments, timeout, moves)
        self._follow_stop()
        return body

    def _follow_stop(self) -> None:
        self._follow_breakpoints()
        if self._client.stop_event is self._stop_event:
            return

        self._stop_event = self._client.stop_event
        self._stop = describe_stop(self._client, self._breakpoints)
        if self._stop.finding:
            self._reports[self._stop.finding.message] = self._stop.finding.report

    def _move(self, command: str, timeout: float | None) -> Stop:
        self._act(command, {"threadId": self._thread()}, timeout, moves=True)
        return self._require_stop()

    def _require_stop(self) -> Stop:
        """The program may have ended without exiting, because it could not be started or could not go on."""
        if self._client.has_ended and self._client.exit_code is None:
            raise ProgramEnded(self._client.last_alert or "The program has been ended.")
        assert self._stop is not None
        return self._stop

    def _require_live_program(self) -> Message:
        """Gives the event of the present stop."""
        if self._client.has_ended:
            raise ProgramEnded("The program has ended.")
        if not self._client.stop_event:
            raise Error("The program has not been started. Call run() first.")
        return self._client.stop_event

    def _thread(self) -> int:
        return int(self._require_live_program()["threadId"])

    def run(self, timeout: float | None = None) -> Stop:
        """Starts the program."""
        if self._client.stop_event is not None:
            raise Error("The program has been started already. Call resume() to go on, or make a new Session.")
        self._act("configurationDone", {}, timeout, moves=True)
        return self._require_stop()

    def resume(self, timeout: float | None = None) -> Stop:
        """As `continue`, which is one of Python's own words."""
        return self._move("continue", timeout)

    def step(self, timeout: float | None = None) -> Stop:
        """Goes to the next line, into calls."""
        return self._move("stepIn", timeout)

    def next(self, timeout: float | None = None) -> Stop:
        """Goes to the next line, over calls."""
        return self._move("next", timeout)

    def finish(self, timeout: float | None = None) -> Stop:
        """Goes out of the function."""
        return self._move("stepOut", timeout)

    def reverse_next(self, timeout: float | None = None) -> Stop:
        return self._move("stepBack", timeout)

    def reverse_step(self, timeout: float | None = None) -> Stop:
        self.command("reverse-step", timeout)
        return self._require_stop()

    def reverse_resume(self, timeout: float | None = None) -> Stop:
        return self._move("reverseContinue", timeout)

    def command(self, line: str, timeout: float | None = None) -> str:
        """Runs any command of the prompt, and gives what it printed."""
        return str(self._act("evaluate", {"expression": f"-exec {line}", "context": "repl"}, timeout)["result"])

    # Looking

    @property
    def stop(self) -> Stop | None:
        """The latest stop, whatever led to it."""
        self._follow_stop()
        return self._stop

    def focus(self, block: Coordinates | None = None, thread: Coordinates | None = None) -> Focus:
        """Gives the thread in focus, after moving the focus if a block or a thread is named."""
        wanted = {key: as_dim3(given) for key, given in (("block", block), ("thread", thread)) if given is not None}
        return focus_of(self._act("warpstep/focus", wanted))

    def frames(self) -> list[Frame]:
        """The stack, innermost first."""
        stack = self._client.request("stackTrace", threadId=self._thread())["stackFrames"]
        return [Frame(self._client, each, index) for index, each in enumerate(stack)]

    def evaluate(self, expression: str) -> Result:
        """Gives a bool, an int or a float with the exact value, or else a Value."""
        return frames.evaluate(self._client, expression)

    def locals(self) -> dict[str, Result]:
        """The selected frame's arguments, local variables and those in shared memory."""
        self._require_live_program()
        return frames.list_locals(self._client)

    def array(self, expression: str, shape: int | Sequence[int] | None = None) -> NDArray[Any]:
        """Copies an array, a container, a tensor or a tile. A pointer needs a count or a shape."""
        return read_array(self.command, expression, shape)

    @property
    def findings(self) -> list[Finding]:
        """All that the checks have found so far."""
        return [finding_of(event, self._reports.get(event["message"])) for event in self._client.findings]

    @property
    def output(self) -> str:
        """What the program has written so far, to its standard output and its standard error."""
        return "".join(self._client.output)

    @property
    def messages(self) -> str:
        """What warpstep has said so far, such as why a breakpoint is not bound."""
        return "".join(self._client.messages)

    @property
    def exit_code(self) -> int | None:
        return self._client.exit_code
