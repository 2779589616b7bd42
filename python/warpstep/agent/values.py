"""Words a Python object for the debugger, and lists its parts.

The repr of a tensor, or of anything that holds one, would run kernels. So only the reprs of known plain types are
called, and no other code of the object's own.
"""

from __future__ import annotations

import collections
import enum
import itertools
import math
import types
from collections.abc import Iterable, Iterator
from typing import Any

from warpstep.agent.arrays import find_array, is_instance, located_on_host

DEEPEST = 3
MOST_PARTS = 20  # Of one container, in its text.
LONGEST_STRING = 200
LONGEST_TEXT = 1000
LONGEST_BRIEF = 40
MOST_HOST_NUMBERS = 200  # A larger array on the host is shown by its shape alone.

PLAIN_TYPES = (type(None), type(...), bool, float, complex, range)
PLAIN_LIBRARY_TYPES = [("torch", "dtype"), ("torch", "device"), ("torch", "Size"), ("numpy", "dtype"),
                       ("numpy", "number"), ("numpy", "bool_"), ("pathlib", "PurePath")]
DEFINITIONS = (types.ModuleType, types.FunctionType, types.BuiltinFunctionType, types.MethodType, type)
COLLECTIONS = (list, tuple, set, frozenset, collections.deque)
BRACKETS: dict[type, str] = {list: "[]", tuple: "()", set: "{}", dict: "{}"}

# A part's name, what follows its parent in an expression for it (or None), and the part.
Part = tuple[str, "str | None", object]


def is_a(value: object, kinds: type | tuple[type, ...]) -> bool:
    """isinstance would ask a proxy for its __class__."""
    return issubclass(type(value), kinds)


def printable(text: str, longest: int = LONGEST_TEXT) -> str:
    shown = "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text[:longest])
    return shown + "..." if len(text) > longest else shown


def type_name(value: object) -> str:
    module, name = type(value).__module__, type(value).__name__
    return name if module in ("builtins", "__main__") else f"{module}.{name}"


# Parts


def attributes_of(value: object) -> dict[str, object]:
    try:
        found = dict(object.__getattribute__(value, "__dict__"))
    except AttributeError:
        found = {}

    for kind in type(value).__mro__:
        for name, slot in vars(kind).items():
            if is_a(slot, types.MemberDescriptorType) and "__slots__" in vars(kind):
                try:
                    found[name] = slot.__get__(value)
                except AttributeError:
                    pass

    # A module keeps its weights and layers in tables, among many others that are its own business.
    if is_instance(value, "torch.nn", "Module"):
        tables: list[Any] = [found.get(table, {}) for table in ("_parameters", "_buffers", "_modules")]
        settings = {name: member for name, member in found.items() if not name.startswith("_")}
        found = {**tables[0], **tables[1], **tables[2], **settings}
    return {name: member for name, member in found.items() if type(name) is str and not name.startswith("__")}


def collection_type(value: object) -> Any:
    return next((kind for kind in COLLECTIONS if is_a(value, kind)), None)


def is_simple(value: object) -> bool:
    if type(value) in PLAIN_TYPES or is_a(value, (int, str, bytes, bytearray, enum.Enum, *DEFINITIONS)):
        return True
    return any(is_instance(value, module, name) for module, name in PLAIN_LIBRARY_TYPES)


def count_parts(value: Any) -> tuple[int, int]:
    """Gives how many named members and how many numbered elements it has."""
    array = find_array(value)
    if array:
        can_open = array.shape and (array.is_readable() or array.device == "cpu")
        return 0, array.shape[0] if can_open else 0
    if is_simple(value):
        return 0, 0
    if collection_type(value):
        return 0, collection_type(value).__len__(value)
    return dict.__len__(value) if is_a(value, dict) else len(attributes_of(value)), 0


def list_parts(value: Any, first: int, count: int) -> Iterator[Part]:
    array = find_array(value)
    if array:
        for index in range(array.shape[0])[first:first + count]:
            yield f"[{index}]", f"[{index}]", array.part(index) if array.is_readable() else value[index]
    elif collection_type(value):
        elements = enumerate(collection_type(value).__iter__(value))
        for index, element in itertools.islice(elements, first, first + count):
            yield f"[{index}]", None if is_a(value, (set, frozenset)) else f"[{index}]", element
    elif is_a(value, dict):
        # An OrderedDict keeps its order apart from the dict beneath it.
        kind: Any = collections.OrderedDict if is_a(value, collections.OrderedDict) else dict
        for key, member in list(itertools.islice(kind.items(value), first, first + count)):
            name = summarize(key, DEEPEST - 1)
            yield name, f"[{key!r}]" if type(key) in (int, str) else None, member
    else:
        for name, member in itertools.islice(attributes_of(value).items(), first, first + count):
            yield name, f".{name}" if name.isidentifier() else None, member


# Text


def summarize_simple(value: Any) -> str:
    if is_a(value, enum.Enum):
        return f"{type(value).__name__}.{value._name_}"
    if is_a(value, DEFINITIONS):
        noun = "class" if is_a(value, type) else "module" if is_a(value, types.ModuleType) else "function"
        return f"<{noun} {value.__name__}>"
    if is_a(value, int) and type(value) is not bool:
        bits = int.bit_length(value)
        return int.__repr__(value) if bits < 3 * LONGEST_STRING else f"<int of {bits} bits>"

    strings: list[Any] = [str, bytes, bytearray]
    for kind in strings:
        if is_a(value, kind):
            start = repr(kind.__getitem__(value, slice(LONGEST_STRING)))
            return start + "..." if kind.__len__(value) > LONGEST_STRING else start
    return str(value) if is_instance(value, "numpy", "generic") else repr(value)


def join_parts(texts: Iterable[str], count: int) -> str:
    shown = []
    length = 0
    for text in texts:
        shown.append(text)
        length += len(text)
        if length > LONGEST_TEXT // 2:
            break

    if len(shown) < count:
        shown.append(f"... ({count} in all)" if shown else "...")
    return ", ".join(shown)


def summarize(value: object, depth: int = 0) -> str:
    array = find_array(value)
    if array:
        return str(array)
    if is_simple(value):
        return summarize_simple(value)

    count = sum(count_parts(value))
    parts = list_parts(value, 0, MOST_PARTS if depth < DEEPEST else 0)
    if collection_type(value):
        inside = join_parts((summarize(part, depth + 1) for _, _, part in parts), count)
        inside += "," if type(value) is tuple and count == 1 else ""
    elif is_a(value, dict):
        inside = join_parts((f"{name}: {summarize(part, depth + 1)}" for name, _, part in parts), count)
    elif count and (not callable(value) or is_instance(value, "torch.nn", "Module")):
        # An object's members may lead to the whole program, so they are followed less far. Those of a kernel or
        # of another callable say little, unless it is a model.
        members = (f"{name}={summarize(part, max(depth + 1, DEEPEST - 1))}" for name, _, part in parts)
        inside = join_parts(members, count)
    else:
        return f"<{type_name(value)} object>"

    brackets = BRACKETS.get(type(value))
    if brackets and (count or type(value) is not set):
        return brackets[0] + inside + brackets[1]
    return f"{type(value).__name__}({inside})"


def describe_array(value: Any, wants_numbers: bool, is_part: bool) -> dict[str, Any]:
    array = find_array(value)
    if not array:
        return {}

    # One element of a tensor is shown as a number, and nothing more.
    is_element = is_part and not array.shape
    description: dict[str, Any] = {"brief": array.brief(), "type": array.kind if value is array else type_name(value)}
    if array.is_readable():
        description.update(layout=array.layout(), wants_numbers=wants_numbers or is_element)
        if is_element:
            description.update(text="", type=array.dtype)
    elif array.device == "cpu" and (wants_numbers or is_element) and math.prod(array.shape) <= MOST_HOST_NUMBERS:
        numbers = summarize(value.tolist())
        description["text"] = printable(numbers if is_element else f"{array} = {numbers}")

    on_host = located_on_host(value, array)
    if on_host:
        description["host_layout"] = on_host.layout()
    return description


def describe(value: Any, wants_numbers: bool = False, is_part: bool = False) -> dict[str, Any]:
    """Gives the members that src/debugger/python/value.c reads. A small array that `wants_numbers` shows them."""
    try:
        text = printable(summarize(value))
        members, elements = count_parts(value)
        description = {"text": text, "type": printable(type_name(value)), "members": members, "elements": elements,
                       "brief": text if is_simple(value) and len(text) <= LONGEST_BRIEF else "...",
                       **describe_array(value, wants_numbers, is_part)}
    except Exception as error:
        return {"text": printable(f"<{type(value).__name__} that cannot be shown: {error}>")}

    if type(value) is int and -2**63 <= value < 2**63:
        description["integer"] = value
    return description
