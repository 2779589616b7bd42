"""The frames of a stopped program, and their values."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Union

from warpstep.errors import Error
from warpstep.scripting.client import Client
from warpstep.scripting.connection import Message

EXACT = {"exact": True}
OWN_SCOPES = ("Arguments", "Locals", "Shared memory")
ELEMENTS_PER_REQUEST = 1000

Result = Union[bool, int, float, "Value"]


def result_of(client: Client, description: Message) -> Result:
    if "bool" in description:
        return bool(description["bool"])
    if "integer" in description:
        return int(description["integer"])
    if "float" in description:
        return float(description["float"])
    return Value(client, description)


def list_children(client: Client, reference: int, **page: Any) -> dict[str, Result]:
    children = client.request("variables", variablesReference=reference, format=EXACT, **page)["variables"]
    return {child["name"]: result_of(client, child) for child in children}


class StopBound:
    """Something that the server knows by a number, which lasts only until the program or the focus moves."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._moves = client.moves

    def _present_client(self) -> Client:
        if self._moves != self._client.moves:
            raise Error(f"This {type(self).__name__.lower()} is from before the program or the focus moved. "
                        "Get it again.")
        return self._client


class Value(StopBound):
    """What is not one number: a pointer, a struct, an array, or a variable that has no value here.

    `value["x"]` is a member and `value[3]` an element."""

    def __init__(self, client: Client, description: Message) -> None:
        super().__init__(client)
        self.text: str = description.get("result", description.get("value", ""))
        self.type: str | None = description.get("type")

        # What a pointer points to, or else where the value is.
        self.address = int(description["memoryReference"], 16) if "memoryReference" in description else None

        self._reference: int = description["variablesReference"]
        self._length: int = description.get("indexedVariables", 0)

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<Value {self.type}: {self.text}>"

    def members(self) -> dict[str, Result]:
        if not self._reference:
            return {}
        return list_children(self._present_client(), self._reference, filter="named")

    def _elements(self, start: int, count: int) -> list[Result]:
        page = list_children(self._present_client(), self._reference, filter="indexed", start=start, count=count)
        return list(page.values())

    def __iter__(self) -> Iterator[Result]:
        if not self._length:
            raise TypeError(f"{self!r} has no elements that can be counted.")
        for start in range(0, self._length, ELEMENTS_PER_REQUEST):
            yield from self._elements(start, ELEMENTS_PER_REQUEST)

    def __getitem__(self, key: int | str) -> Result:
        if isinstance(key, str):
            return self.members()[key]
        if not 0 <= key < self._length:
            raise IndexError(f"There is no element {key}. The value has {self._length}.")
        return self._elements(int(key), 1)[0]


def evaluate(client: Client, expression: str, **frame: int) -> Result:
    return result_of(client, client.request("evaluate", expression=expression, context="watch", format=EXACT, **frame))


def list_locals(client: Client, **frame: int) -> dict[str, Result]:
    values: dict[str, Result] = {}
    for scope in client.request("scopes", **frame)["scopes"]:
        if scope["name"] in OWN_SCOPES:
            values.update(list_children(client, scope["variablesReference"]))
    return values


class Frame(StopBound):
    """One call on the stack. A kernel's frames are followed by those of the host code that launched it."""

    def __init__(self, client: Client, description: Message, index: int) -> None:
        super().__init__(client)
        source = description.get("source", {})
        self.function: str = description["name"]
        self.file: str | None = source.get("path", source.get("name"))
        self.line: int | None = description["line"] or None
        self._id: int = description["id"]
        self._index = index

    def __repr__(self) -> str:
        return f"<Frame {self.function} at {self.file}:{self.line}>"

    def evaluate(self, expression: str) -> Result:
        return evaluate(self._present_client(), expression, frameId=self._id)

    def locals(self) -> dict[str, Result]:
        """The arguments, the local variables and those in shared memory."""
        return list_locals(self._present_client(), frameId=self._id)

    def select(self) -> None:
        """Makes it the frame of the session's expressions, arrays and commands, until the program moves."""
        self._present_client().request("evaluate", expression=f"-exec frame {self._index}", context="repl")
