"""Turns the server's account of a stop into a record."""

from __future__ import annotations

from collections.abc import Mapping

from warpstep.errors import Error
from warpstep.scripting.client import Client
from warpstep.scripting.connection import Message
from warpstep.scripting.frames import Frame
from warpstep.scripting.records import Breakpoint, Finding, Focus, Stop

GPU_THREAD = 1

# Any other of the protocol's reasons is the script's too.
REASONS = {"function breakpoint": "breakpoint", "data breakpoint": "watchpoint", "entry": "launch",
           "exception": "finding"}


def focus_of(body: Message) -> Focus:
    block, thread, grid_size, block_size = (
        (body[key][0], body[key][1], body[key][2]) for key in ("block", "thread", "gridSize", "blockSize"))
    return Focus(body["kernel"], block, thread, grid_size, block_size, body["state"])


def finding_of(event: Message, report: str | None) -> Finding:
    source = event.get("source", {})
    return Finding(event["kind"], event["message"], source.get("path", source.get("name")), event.get("line"),
                   report or event["message"])


def is_played_down(frame: Message) -> bool:
    return bool(frame.get("source", {}).get("presentationHint") == "deemphasize")


def selected_frame(client: Client, thread: int) -> Frame:
    """At a finding in a library, that is the user's own frame. The whole stack is slow, since it needs gdb."""
    stack = client.request("stackTrace", threadId=thread, levels=1)["stackFrames"]
    if not stack:
        raise Error("There is no frame here.")

    if is_played_down(stack[0]):
        stack = client.request("stackTrace", threadId=thread)["stackFrames"]
    index = next((index for index, frame in enumerate(stack) if "source" in frame and not is_played_down(frame)), 0)
    return Frame(client, stack[index], index)


def find_focus(client: Client, thread: int) -> Focus | None:
    try:
        return focus_of(client.request("warpstep/focus")) if thread == GPU_THREAD else None
    except Error:
        return None


def find_frame(client: Client, thread: int) -> Frame | None:
    """Without gdb, a stop in host code has none."""
    try:
        return selected_frame(client, thread)
    except Error:
        return None


def describe_exception(client: Client, thread: int, frame: Frame | None) -> Finding | None:
    """Gives None for a signal."""
    details = client.request("exceptionInfo", threadId=thread)
    if details["exceptionId"] == "signal":
        return None

    report = details["details"]["message"]
    for event in client.findings:
        if event["message"] == details["description"]:
            return finding_of(event, report)
    return Finding(details["exceptionId"], details["description"], frame.file if frame else None,
                   frame.line if frame else None, report)


def describe_stop(client: Client, breakpoints: Mapping[int, Breakpoint]) -> Stop:
    if client.has_ended:
        return Stop("exited", exit_code=client.exit_code)

    event = client.stop_event
    assert event
    thread = event["threadId"]
    frame = find_frame(client, thread)
    focus = find_focus(client, thread)

    reason = REASONS.get(event["reason"], event["reason"])
    finding = describe_exception(client, thread, frame) if reason == "finding" else None
    if reason == "finding" and not finding:
        reason = "signal"

    hit = [breakpoints[number] for number in event.get("hitBreakpointIds", []) if number in breakpoints]
    return Stop(reason, event.get("text", event.get("description")),
                function=frame.function if frame else None,
                file=frame.file if frame else None,
                line=frame.line if frame else None,
                block=focus.block if focus else None,
                thread=focus.thread if focus else None,
                breakpoint=hit[0] if hit else None,
                finding=finding)
