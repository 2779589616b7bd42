"""Lists the options that compute-sanitizer's help has, each with its default value. It needs no GPU."""

import json
import pathlib
import re
import subprocess

RECORDING = pathlib.Path(__file__).with_suffix(".json")
OPTION = re.compile(r"^  (?:-\w \[ )?--([\w-]+)(?: \])?( arg)?(?: \(=(\S*)\))?", re.M)


def record() -> None:
    """An option that takes no value gets null, and one that has no default gets the empty string."""
    text = subprocess.run(["compute-sanitizer", "--help"], capture_output=True, text=True, check=True).stdout
    options = json.loads(RECORDING.read_text()) if RECORDING.exists() else {}
    for name, takes_value, default in OPTION.findall(text):
        options[name] = default if takes_value else None
    RECORDING.write_text(json.dumps(options, indent=0, sort_keys=True) + "\n")


if __name__ == "__main__":
    record()
