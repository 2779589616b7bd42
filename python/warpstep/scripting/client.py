"""Makes requests of the server, and keeps what its events say about the program."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

from warpstep.errors import Error, ProgramEnded, Timeout
from warpstep.scripting.connection import Connection, Message, deadline_after

SECONDS_TO_PAUSE = 20


class Client:
    def __init__(self, executable: str, timeout: float | None) -> None:
        self.connection = Connection(executable)
        self.timeout = timeout

        self.is_running = False
        self.has_ended = False
        self.exit_code: int | None = None
        self.stop_event: Message | None = None
        self.moves = 0  # Counts stops and changes of focus, each of which makes the server forget its frames.

        self.output: list[str] = []
        self.messages: list[str] = []
        self.last_alert = ""
        self.findings: list[Message] = []
        self.breakpoints: dict[int, Message] = {}

    def note_output(self, body: Message) -> None:
        category = body.get("category")
        is_programs = category in ("stdout", "stderr") and not body.get("isFromWarpstep")
        (self.output if is_programs else self.messages).append(body["output"])
        if category == "important":
            self.last_alert = body["output"].strip()

    def note_event(self, name: str, body: Message) -> None:
        if name == "output":
            self.note_output(body)
        elif name == "warpstep/finding":
            self.findings.append(body)
        elif name == "breakpoint":
            self.breakpoints[body["breakpoint"]["id"]] = {**body["breakpoint"], "removed": body["reason"] == "removed"}
        elif name == "exited":
            self.exit_code = body["exitCode"]
        elif name == "continued":
            self.is_running = True
            self.has_ended = False
            self.exit_code = None
        elif name in ("stopped", "terminated"):
            self.is_running = False
            self.has_ended = name == "terminated"
            self.moves += 1
            if body.get("reason") != "goto":
                self.stop_event = body

    def receive(self, deadline: float | None) -> Message:
        message = self.connection.receive(deadline)
        if message["type"] == "event":
            self.note_event(message["event"], message.get("body") or {})
        return message

    def exchange(self, command: str, arguments: Message, deadline: float | None) -> Message:
        number = self.connection.send(command, arguments)
        while True:
            message = self.receive(deadline)
            if message["type"] == "response" and message["request_seq"] == number:
                return message

    def catch_up(self, deadline: float | None) -> None:
        """Waits for the program to stop, and for the events that follow the last answer."""
        while True:
            # The server sends those before it takes another request, so any that changes nothing will do.
            self.exchange("warpstep/focus", {}, deadline)
            if not self.is_running:
                return
            while self.is_running:
                self.receive(deadline)

    def pause(self) -> bool:
        """Gives false, and closes the connection, if warpstep does not answer."""
        # A request to pause does nothing if it comes just before the program starts to move, so it is repeated.
        for _ in range(SECONDS_TO_PAUSE):
            self.connection.send("pause", {"threadId": 1})
            with contextlib.suppress(Timeout):
                self.catch_up(deadline_after(1))
                return True

        self.connection.close()
        return False

    @contextlib.contextmanager
    def time_limit(self, timeout: float | None) -> Iterator[float | None]:
        """Gives the deadline. If that passes or the user interrupts, the program is paused."""
        seconds = self.timeout if timeout is None else timeout
        try:
            yield deadline_after(seconds)
        except Timeout:
            outcome = "The program has been paused" if self.pause() else "The session has been closed"
            raise Timeout(f"warpstep was still busy after {seconds} s. {outcome}.") from None
        except KeyboardInterrupt:
            self.pause()
            raise

    def body_of(self, response: Message) -> Message:
        if response["success"]:
            return response.get("body") or {}

        reason = response["body"]["error"]["format"]
        if self.has_ended:
            raise ProgramEnded(f"The program has ended. {reason}")
        raise Error(reason)

    def request(self, command: str, **arguments: Any) -> Message:
        """For a request that only looks."""
        with self.time_limit(None) as deadline:
            return self.body_of(self.exchange(command, arguments, deadline))

    def act(self, command: str, arguments: Message, timeout: float | None = None, moves: bool = False) -> Message:
        """For a request that may move the program or the focus. `moves` says that it will, if it succeeds."""
        with self.time_limit(timeout) as deadline:
            moves_before = self.moves
            response = self.exchange(command, arguments, deadline)
            if moves and response["success"] and self.moves == moves_before:
                self.is_running = True
            self.catch_up(deadline)
        return self.body_of(response)
