#!/usr/bin/env python3
"""Checks the rules of the source tree that a compiler does not. docs/architecture.md gives their reasons."""

import pathlib
import re
import sys
from collections.abc import Iterator

# The folders of src, from the top down. A file may include from its own folder, and from those on later rows.
LAYERS = [
    {"main.c"},
    {"cli", "dap"},
    {"commands"},
    {"debugger"},
    {"eval"},
    {"doctor"},
    {"device"},
    {"scout"},
    {"dataflow"},
    {"check"},
    {"engine"},
    {"dump"},
    {"symbols"},
    {"ptx"},
    {"binary"},
    {"capture"},
    {"protocol"},
    {"cuda"},
    {"base"},
]

# This folder is loaded into the user's program, so it stands beside the layers and nothing else includes it.
INJECTED = "inject"
INJECTED_MAY_INCLUDE = {"protocol", "cuda", "base"}

# This folder is a program of its own, which stands for a Windows program. It connects to warpstep as the shim does.
BRIDGE = "bridge"
BRIDGE_MAY_INCLUDE = {INJECTED, "binary", "protocol", "cuda", "base"}

INTRINSICS_FOLDER = "engine/simd/"

INCLUDE = re.compile(r'\s*#\s*include\s*"([^"]*)"')
INTRINSIC = re.compile(r"intrin\.h>|\b_mm\d*_\w+\(|\b__builtin_ia32_")
TAG_DEFINITION = re.compile(r"\b(?:struct|union|enum) (\w+) \{")


def allowed_folders(folder: str) -> set[str]:
    """The other folders that a folder's files may include. An unknown folder may include none."""
    if folder == INJECTED:
        return INJECTED_MAY_INCLUDE
    if folder == BRIDGE:
        return BRIDGE_MAY_INCLUDE

    for row, layer in enumerate(LAYERS):
        if folder in layer:
            return {name for lower in LAYERS[row + 1:] for name in lower}
    return set()


def include_problem(path: str, included: str) -> str | None:
    if "/" not in included or ".." in included:
        return f'name "{included}" by its path from src, so that its layer can be checked'

    folder = path.split("/")[0]
    included_folder = included.split("/")[0]
    if included_folder == folder or included_folder in allowed_folders(folder):
        return None
    return f'{folder} may not include "{included}": includes point down the layers in {pathlib.Path(__file__).name}'


def find_problems(root: pathlib.Path) -> Iterator[str]:
    tag_places: dict[str, str] = {}

    for file in sorted(root.rglob("*.[ch]")):
        path = file.relative_to(root).as_posix()
        for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), 1):
            place = f"{file}:{number}"
            code = line.split("//")[0]

            include = INCLUDE.match(code)
            problem = include_problem(path, include[1]) if include else None
            if problem:
                yield f"{place}: {problem}"

            if INTRINSIC.search(code) and not path.startswith(INTRINSICS_FOLDER):
                yield f"{place}: x86 intrinsics belong in {INTRINSICS_FOLDER}"

            for tag in TAG_DEFINITION.findall(code):
                if tag in tag_places:
                    yield f'{place}: "{tag}" already names a type at {tag_places[tag]}; give each its own name'
                tag_places.setdefault(tag, place)


def main() -> int:
    problems = list(find_problems(pathlib.Path(sys.argv[1])))
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
