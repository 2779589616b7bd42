"""Runs `warpstep dap`, and exchanges the Debug Adapter Protocol's messages with it."""

from __future__ import annotations

import contextlib
import json
import os
import selectors
import signal
import subprocess
import time
import weakref
from typing import Any

from warpstep.errors import Error, Timeout

Message = dict[str, Any]

HEADER_START = b"Content-Length:"
HEADER_END = b"\r\n\r\n"
READ_SIZE = 1 << 16
SECONDS_TO_END = 10


def deadline_after(seconds: float | None) -> float | None:
    return None if seconds is None else time.monotonic() + seconds


def end_server(server: subprocess.Popen[bytes], owner: int) -> None:
    """At the end of its input, the server ends the program and all that the program has started."""
    if os.getpid() != owner:
        return

    try:
        server.communicate(timeout=SECONDS_TO_END)
    except subprocess.TimeoutExpired:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()


class Connection:
    def __init__(self, executable: str) -> None:
        # In a session of its own, the server does not get the Ctrl-C that is meant for the script.
        try:
            self.server = subprocess.Popen([executable, "dap"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                           start_new_session=True)
        except OSError as error:
            raise Error(f"Cannot run {executable}: {error.strerror}.") from None

        self.close = weakref.finalize(self, end_server, self.server, os.getpid())
        self.received = bytearray()
        self.last_number = 0

    def require_open(self) -> None:
        if not self.close.alive:
            raise Error("The session has been closed.")

    def lost(self) -> Error:
        self.close()
        return Error(f"warpstep has ended unexpectedly, with status {self.server.returncode}.")

    def send(self, command: str, arguments: Message) -> int:
        """Gives the number that the response will have."""
        self.require_open()
        self.last_number += 1
        request = {"seq": self.last_number, "type": "request", "command": command, "arguments": arguments}
        body = json.dumps(request).encode()

        assert self.server.stdin
        try:
            self.server.stdin.write(b"%s %d%s%s" % (HEADER_START, len(body), HEADER_END, body))
            self.server.stdin.flush()
        except BrokenPipeError:
            raise self.lost() from None
        return self.last_number

    def take_whole_message(self) -> Message | None:
        header_length = self.received.find(HEADER_END)
        if header_length < 0:
            return None
        if not self.received.startswith(HEADER_START):
            self.close()
            raise Error(f"{self.server.args!r} does not answer as warpstep does.")

        start = header_length + len(HEADER_END)
        end = start + int(self.received[len(HEADER_START):header_length])
        if len(self.received) < end:
            return None

        message: Message = json.loads(self.received[start:end])
        del self.received[:end]
        return message

    def read_more(self, deadline: float | None) -> None:
        assert self.server.stdout
        seconds = None if deadline is None else deadline - time.monotonic()
        with selectors.DefaultSelector() as selector:
            selector.register(self.server.stdout, selectors.EVENT_READ)

            # The time is tested apart, because a program that keeps printing always leaves something to read.
            if (seconds is not None and seconds <= 0) or not selector.select(seconds):
                raise Timeout("warpstep has not answered in time.")

        data = os.read(self.server.stdout.fileno(), READ_SIZE)
        if not data:
            raise self.lost()
        self.received += data

    def receive(self, deadline: float | None) -> Message:
        self.require_open()
        while (message := self.take_whole_message()) is None:
            self.read_more(deadline)
        return message
