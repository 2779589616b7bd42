"""Finds where the C++ that a script compiles from a string was written, so that its lines are the ones that the user
has in an editor."""

from __future__ import annotations

import ast
import functools
import glob
import linecache
import os
import sys
import sysconfig
from collections.abc import Iterator
from types import FrameType
from typing import NamedTuple

from warpstep.agent import supplies

STANDARD_LIBRARY = sysconfig.get_path("stdlib") + os.sep
PACKAGE_FOLDER = os.path.dirname(os.path.dirname(__file__)) + os.sep

# Where a script's kernels are looked for, from its own folder.
KERNEL_FOLDERS = ("", "kernels", "cuda", "csrc", "src")


class Home(NamedTuple):
    path: str
    first_line: int

    def place(self, text: str) -> str:
        """Adds the line that tells a compiler that the text lies here. A byte order mark cannot follow that."""
        quoted = self.path.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
        return f'#line {self.first_line} "{quoted}"\n' + text.removeprefix("\ufeff")


def is_users_file(path: str) -> bool:
    return not path.startswith((STANDARD_LIBRARY, PACKAGE_FOLDER, "<")) and "-packages/" not in path


def calling_files() -> Iterator[str]:
    """The files of this thread's frames outside the agent, innermost first."""
    frame: FrameType | None = sys._getframe()
    while frame:
        if not frame.f_code.co_filename.startswith(PACKAGE_FOLDER):
            yield frame.f_code.co_filename
        frame = frame.f_back


def users_scripts() -> list[str]:
    # Asking a module for an attribute could set off a lazy import.
    modules = [module for module in list(sys.modules.values()) if type(module) is type(sys)]
    paths = [*calling_files(), *(vars(module).get("__file__") for module in modules)]
    scripts = (path for path in paths if isinstance(path, str) and path.endswith(".py") and is_users_file(path))
    return list(dict.fromkeys(os.path.abspath(script) for script in scripts))


@functools.cache
def literals_of(script: str) -> list[ast.Constant]:
    try:
        tree = ast.parse("".join(linecache.getlines(script)))
    except (SyntaxError, ValueError, RecursionError):
        return []
    return [node for node in ast.walk(tree) if isinstance(node, ast.Constant) and isinstance(node.value, str)]


def lies_at(text: str, written_lines: list[str], first_line: int) -> bool:
    """Whether each line of the text is on the script's line of the same rank. Only escapes may tell them apart."""
    lines = text.rstrip().split("\n")
    written = written_lines[first_line - 1:first_line - 1 + len(lines)]
    return len(written) == len(lines) and all(
        line.replace("\\", "") in original.replace("\\", "") for line, original in zip(lines, written))


def homes_in_script(text: str, script: str) -> Iterator[Home]:
    # Most scripts can be ruled out without parsing them.
    lines = linecache.getlines(script)
    if max(text.replace("\\", " ").split(), key=len, default="") not in "".join(lines):
        return

    for literal in literals_of(script):
        if literal.value != text:
            continue

        # A backslash after the opening quotes makes the text begin on the next line.
        first_line = literal.lineno
        if lines[first_line - 1].rstrip().endswith(('"\\', "'\\")):
            first_line += 1
        if lies_at(text, lines, first_line):
            yield Home(script, first_line)


def file_has_text(path: str, text: str) -> bool:
    try:
        # A line may end in two bytes, and a character may take four.
        if not len(text) <= os.path.getsize(path) <= 4 * len(text):
            return False
        with open(path, encoding="utf-8") as file:
            return file.read() == text
    except (OSError, UnicodeError):
        return False


def homes_in_files(text: str, scripts: list[str]) -> Iterator[Home]:
    for folder in dict.fromkeys(os.path.dirname(script) for script in scripts):
        for subfolder in KERNEL_FOLDERS:
            for path in sorted(glob.glob(os.path.join(glob.escape(folder), subfolder, "*.cu*"))):
                if file_has_text(path, text):
                    yield Home(path, 1)


def find_written_home(text: str) -> Home | None:
    """Gives None unless the text is just one literal of the user's scripts, line for line, or a file beside them.
    Supplies warpstep with the source."""
    scripts = users_scripts()
    homes = [home for script in scripts for home in homes_in_script(text, script)]
    if len(homes) == 1:
        supplies.supply_source(homes[0].path, "".join(linecache.getlines(homes[0].path)))
        supplies.supply_excerpt(homes[0].path, homes[0].first_line, text)
        return homes[0]

    home = next(homes_in_files(text, scripts), None)
    if home:
        supplies.supply_source(home.path, text)
    return home


def invent_home(text: str, library: str) -> Home:
    """Names the text after its first kernel, in a folder that does not exist. Supplies warpstep with the source."""
    home = Home(f"/<{library}>/{supplies.name_source(text)}", 1)
    supplies.supply_source(home.path, text)
    return home
