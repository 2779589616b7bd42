"""Each format of `print` and `x` shows device values as gdb shows the same values in host code."""

import re
import subprocess

import pytest

from support import TIMEOUT, Session, build, needs_gdb, place, source

FORMATS = "scenarios/formats.cu"
LETTERS = "xduotcfazs"

pytestmark = needs_gdb


def elements():
    arrays = re.findall(r"(\w+s)\[(\d+)\] = \{", source(FORMATS).read_text())
    return [f"{name}[{i}]" for name, count in arrays for i in range(int(count))] + ["field", "unsigned_field"]


def without_addresses(reply):
    reply = re.sub(r" <[^>\s]+>", "", reply.strip())
    return re.sub(r"^(\$\d+ = |0x[0-9a-f]+:\s+)", "", reply, flags=re.M)


def ask_gdb(commands):
    script = [word for command in commands for word in ("-ex", command, "-ex", "echo <<next>>")]
    result = subprocess.run(["gdb", "-nx", "-batch", *script, build(FORMATS)], stdout=subprocess.PIPE,
                            stderr=subprocess.STDOUT, text=True, timeout=TIMEOUT)
    return [without_addresses(reply) for reply in result.stdout.split("<<next>>")[:-1]]


def differences(commands):
    """In each command, VALUES stands for the struct."""
    wanted = ask_gdb([command.replace("VALUES", "on_host") for command in commands])
    session = Session(build(FORMATS), f"break {place(FORMATS, 'look')}", "run",
                      *[command.replace("VALUES", "on_device") for command in commands])
    shown = [without_addresses(reply) for reply in session.replies[2:]]
    assert len(wanted) == len(shown) == len(commands)
    return {command: (ours, gdbs) for command, ours, gdbs in zip(commands, shown, wanted) if ours != gdbs}


@pytest.fixture(autouse=True)
def modern_gdb():
    version = subprocess.run(["gdb", "--version"], capture_output=True, text=True).stdout.splitlines()[0]
    if int(re.search(r"(\d+)\.\d", version.split(")")[-1])[1]) < 12:
        pytest.skip("gdb before 12 converts a float where later ones show its bits")


# What is left out of the comparison, by letter. gdb refuses some letters for 128 bits, or takes them for an x87 float.
# Between integers and floats, it may show the bits where warpstep converts. The rest differ only in spelling: a NaN's
# payload, a wide character's glyph, and a string's trailing zeros.
LEFT_OUT = {"c": r"wides", "a": r"wides", "d": r"^floats|^doubles", "u": r"^floats|^doubles",
            "f": r"^(?!floats|doubles)|^floats\[8", "s": r"^floats\[8|^utf|^wide_chars|^text"}


@pytest.mark.parametrize("letter", LETTERS)
def test_print(letter):
    names = elements() + ["ints", "unsigned_chars", "text", "doubles"]
    compared = [name for name in names if letter not in LEFT_OUT or not re.search(LEFT_OUT[letter], name)]
    assert differences([f"print/{letter} VALUES.{name}" for name in compared]) == {}


def test_f_reads_an_integers_bits_and_d_gives_a_floats_whole_part():
    session = Session(build(FORMATS), "print/f 0xc0000000u", "print/f 0x3ff8000000000000", "print/f (short)-3",
                      "print/f (unsigned char)200", "print/d 1.5f", "print/d -2.75", "print/u 3e9")
    assert session.values == ["-2", "1.5", "-3", "200", "1", "-2", "3000000000"]


@pytest.mark.parametrize("letter", "xduotcaz")
def test_x(letter):
    counts = {"b": 32, "h": 16, "w": 8, "g": 4}
    assert differences([f"x/{count}{letter}{unit} VALUES.patterns" for unit, count in counts.items()]) == {}


def test_x_of_floats_and_strings():
    assert differences(["x/8fw VALUES.floats", "x/7fg VALUES.doubles", "x/2s VALUES.text"]) == {}
