"""Finds the warpstep program that goes with this package."""

from __future__ import annotations

import importlib.metadata
import json
import os
import shutil
import urllib.parse
from collections.abc import Iterator

from warpstep.errors import Error


def beside(package_folder: str) -> str:
    """An installation has the package in PREFIX/lib/warpstep/python, and the program in PREFIX/bin."""
    return os.path.normpath(os.path.join(package_folder, "..", "..", "..", "bin", "warpstep"))


def folder_installed_from() -> str | None:
    """pip records it, as PEP 610 describes."""
    try:
        record = importlib.metadata.distribution("warpstep").read_text("direct_url.json")
    except importlib.metadata.PackageNotFoundError:
        return None

    url = urllib.parse.urlparse(json.loads(record or "{}").get("url", ""))
    return urllib.parse.unquote(url.path) if url.scheme == "file" else None


def candidates() -> Iterator[str]:
    yield beside(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))

    origin = folder_installed_from()
    if origin:
        yield beside(origin)
    yield "warpstep"


def find_executable() -> str:
    named = os.environ.get("WARPSTEP")
    for candidate in [named] if named else candidates():
        found = shutil.which(candidate)
        if found:
            return found

    if named:
        raise Error(f"The variable WARPSTEP names {named}, which is not a program.")
    raise Error("Cannot find the warpstep program. Put it on the PATH, or name it in the variable WARPSTEP.")
