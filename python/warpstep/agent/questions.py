"""Answers the debugger's questions about Python frames. It runs in the answering thread, which
src/protocol/python_questions.h describes. Each handler's docstring names the members of its question."""

from __future__ import annotations

import _thread
import ctypes
import gc
import inspect
import json
import sys
import time
from collections.abc import Callable
from types import FrameType
from typing import Any

from warpstep.agent import MAIN_THREAD, values
from warpstep.agent.arrays import find_array_anywhere
from warpstep.agent.evaluation import Refusal, evaluate

MOST_VALUES = 1 << 16  # In one answer.
MOST_FRAMES = 2000

Message = dict[str, Any]

# The values that the debugger may open at this stop, each with an expression for it. A handle is an index.
opened: list[tuple[object, str | None]] = []

# This is held from Ctrl-C until the program is to go on, and the main thread waits for it.
paused = _thread.allocate_lock()


# Frames


def frames_of(thread: int) -> list[FrameType]:
    """They are outermost first, and counted as the shim and the tap count them."""
    frames = []
    frame = sys._current_frames().get(thread)
    while frame:
        if frame.f_lineno:
            frames.append(frame)
        frame = frame.f_back
    return frames[::-1]


def find_frame(question: Message) -> FrameType:
    """A question's "frame" has "thread", "depth" and "line"."""
    wanted = question["frame"]
    frames = frames_of(wanted["thread"])
    if wanted["depth"] >= len(frames) or frames[wanted["depth"]].f_lineno != wanted["line"]:
        raise Refusal("This frame's variables are gone, because its thread has gone on.")

    frame: FrameType = frames[wanted["depth"]]
    return frame


def locals_of(frame: FrameType) -> dict[str, Any]:
    snapshot = frame.f_locals
    variables = dict(snapshot)

    # Before Python 3.13 a function's frame keeps that snapshot, which would keep a tensor alive after its `del`. It is
    # left alone if anything else refers to it, as pdb or the result of locals() does.
    is_kept = type(snapshot) is dict and frame.f_code.co_flags & inspect.CO_OPTIMIZED
    if is_kept and not frame.f_trace and sys.getrefcount(snapshot) <= 3:
        code = frame.f_code
        for name in (*code.co_varnames, *code.co_cellvars, *code.co_freevars):
            snapshot.pop(name, None)
    return variables


def parameters_of(frame: FrameType) -> tuple[str, ...]:
    code = frame.f_code
    count = code.co_argcount + code.co_kwonlyargcount
    count += bool(code.co_flags & inspect.CO_VARARGS) + bool(code.co_flags & inspect.CO_VARKEYWORDS)
    return code.co_varnames[:count]


def data_among(names: dict[str, Any]) -> dict[str, Any]:
    """Leaves out what a module has imported and defined."""
    return {name: value for name, value in names.items()
            if not str(name).startswith("__") and not values.is_a(value, values.DEFINITIONS)}


# Questions


def offer(name: str, path: str | None, value: object, **options: bool) -> Message:
    opened.append((value, path))
    return {"name": values.printable(name), "path": path and values.printable(path, len(path)),
            "handle": len(opened) - 1, **values.describe(value, **options)}


def list_variables(question: Message) -> Message:
    """ "frame", and "group": "arguments", "locals", "declared" for both, "globals", or "none"."""
    frame = find_frame(question)
    group = question["group"]
    if group == "none":
        return {}

    parameters = () if group == "globals" else parameters_of(frame)
    variables = dict(frame.f_globals) if group == "globals" else locals_of(frame)
    if group == "globals" or not frame.f_code.co_flags & inspect.CO_OPTIMIZED:
        variables = data_among(variables)

    left_out = {"arguments": False, "locals": True}.get(group)
    names = [name for name in variables if (name in parameters) != left_out][:MOST_VALUES]
    return {"values": [{**offer(name, name, variables[name]), "is_parameter": name in parameters} for name in names]}


def evaluate_in_frame(question: Message) -> Message:
    """ "frame" and "expression"."""
    frame = find_frame(question)
    expression = question["expression"]

    # With the locals among the globals, a comprehension can see them too.
    value, is_part = evaluate(expression, {**frame.f_globals, **locals_of(frame)}, question["deadline"])
    return offer(expression, expression, value, wants_numbers=True, is_part=is_part)


def locate_in_frame(question: Message) -> Message:
    """ "frame" and "expression". The answer has a "layout" if that is an array or a part of one, on either side."""
    frame = find_frame(question)
    names = {**frame.f_globals, **locals_of(frame)}
    array = find_array_anywhere(evaluate(question["expression"], names, question["deadline"], find_array_anywhere)[0])
    return {"layout": array.layout()} if array and array.is_readable() else {}


def list_children(question: Message) -> Message:
    """ "handle", "first" and "count"."""
    parent, path = opened[question["handle"]]
    if path and not path.replace(".", "_").partition("[")[0].isidentifier():
        path = f"({path})"

    parts = values.list_parts(parent, question["first"], min(question["count"], MOST_VALUES))
    return {"values": [offer(name, path and step and path + step, part, is_part=step != f".{name}")
                       for name, step, part in parts]}


@ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)  # type: ignore[misc]
def wait_in_main_thread(unused: None) -> int:
    with paused:
        return 0


def pause(question: Message) -> Message:
    """Has the main thread wait before it runs any more Python, and gives its frames."""
    paused.acquire(blocking=False)
    ctypes.pythonapi.Py_AddPendingCall(wait_in_main_thread, None)

    # It may still have a few instructions to run. If it is in a long call, it stays there.
    time.sleep(0.05)

    thread = MAIN_THREAD
    frames = []
    for depth, frame in enumerate(frames_of(thread)):
        code = frame.f_code
        if code.co_name == "wait_in_main_thread" and frame.f_globals is globals():
            break
        if not str(frame.f_globals.get("__name__")).startswith("warpstep.agent"):
            frames.append({"file": values.printable(code.co_filename), "line": frame.f_lineno, "depth": depth,
                           "function": values.printable(getattr(code, "co_qualname", code.co_name)), "thread": thread})
    return {"frames": frames[::-1][:MOST_FRAMES]}


def leave(question: Message) -> Message:
    """The program is about to move."""
    opened.clear()
    if paused.locked():
        paused.release()
    return {}


HANDLERS: dict[str, Callable[[Message], Message]] = {
    "variables": list_variables,
    "evaluate": evaluate_in_frame,
    "locate": locate_in_frame,
    "children": list_children,
    "pause": pause,
    "leave": leave,
}


def handle(question: Message) -> Message:
    # The debugger has stopped waiting, and the program may have moved since.
    if question["question"] != "leave" and time.monotonic() > question["deadline"]:
        return {"error": "Python was too busy to answer in time. Try again."}

    try:
        return HANDLERS[question["question"]](question)
    except Refusal as refusal:
        return {"error": values.printable(str(refusal))}
    except Exception as error:
        return {"error": values.printable(f"{type(error).__name__}: {error}")}


def answer(question: bytes) -> bytes:
    # A collection in this thread could finalise one of the program's objects, whose CUDA calls would be refused.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        return json.dumps(handle(json.loads(question))).encode()
    finally:
        if was_collecting:
            gc.enable()
