"""Runs every instruction form, and records the results or compares them with those that a GPU gave.

    python3 tests/oracle/oracle.py record             on a GPU: remakes recording.json.gz
    warpstep run python3 tests/oracle/oracle.py check
    python3 tests/oracle/oracle.py dump FILE          every result, to find out which input differs

An exact form is recorded as a checksum, and an approximate one as its values.
"""

import gzip
import json
import lzma
import math
import pathlib
import re
import struct
import sys
import zlib

import driver
from forms import all_forms
from inputs import FORMATS, THREADS, bits_of, column

RECORDING = pathlib.Path(__file__).with_name("recording.json.gz")
ROW = THREADS * 8

KERNEL = """.version 8.7
.target sm_90
.address_size 64
.visible .entry kernel(.param .u64 inputs, .param .u64 results)
{{
.shared .align 16 .b8 cells[{cells}];
.reg .b64 in, out, own, word, index;
.reg .b32 thread, cell, half;
.reg .pred upper;
mov.u32 thread, %tid.x; mul.wide.u32 index, thread, 8;
ld.param.u64 in, [inputs]; add.u64 in, in, index;
ld.param.u64 out, [results]; add.u64 out, out, index; mov.b64 own, out;
mov.u32 cell, cells; mad.lo.u32 cell, thread, 16, cell;
and.b32 half, thread, 16; setp.ne.u32 upper, half, 0; selp.b32 half, 0xffff0000, 0xffff, upper;
{body}
ret;
}}
"""


def kernel_of(form):
    kinds, count = form.results + form.sources, len(form.results)
    lines = [f".reg .{'pred' if bits_of(kind) == 1 else f'b{bits_of(kind)}'} v{i};" for i, kind in enumerate(kinds)]
    for i, kind in enumerate(form.sources):
        lines.append(f"ld.global.u64 word, [in+{i * ROW}];")
        bits = bits_of(kind)
        lines.append(f"setp.ne.u64 v{count + i}, word, 0;" if bits == 1 else f"cvt.u{bits}.u64 v{count + i}, word;")
    lines.append(re.sub(r"\$(\d+)", r"v\1", form.text))
    for i, kind in enumerate(form.results):
        bits = bits_of(kind)
        lines.append(f"selp.u64 word, 1, 0, v{i};" if bits == 1 else f"cvt.u64.u{bits} word, v{i};")
        lines.append(f"st.global.u64 [out+{i * ROW}], word;")
    return KERNEL.format(cells=THREADS * 16, body="\n".join(lines))


def run(form):
    data = b"".join(column(kind, position) for position, kind in enumerate(form.sources))
    return driver.run(kernel_of(form), THREADS, data or bytes(8), len(form.results) * ROW)


def words(raw):
    return [word for (word,) in struct.iter_unpack("<Q", raw)]


def decode(kind, bits):
    """The one or two numbers in a register."""
    if kind.endswith("x2"):
        return decode(kind[:-2], bits & 0xFFFF) + decode(kind[:-2], bits >> 16)
    code, size = {"f16": ("e", 2), "bf16": ("f", 4), "f32": ("f", 4), "f64": ("d", 8)}[kind]
    return list(struct.unpack("<" + code, (bits << 16 if kind == "bf16" else bits).to_bytes(size, "little")))


def is_approximate(form):
    return ".approx" in form.text or ".full" in form.text


def allowed_error(form, expected):
    """The PTX ISA's bound for the instruction, plus half a unit for the engine's own correctly rounded result."""
    kind = form.results[0].removesuffix("x2")
    exponent_bits, fraction_bits = FORMATS[kind]
    unit = max(abs(expected), 2.0 ** (2 - 2 ** (exponent_bits - 1))) * 2.0**-fraction_bits
    if form.text.startswith(("sin", "cos")):
        return 2**-20.5 + unit / 2
    if form.text.startswith("lg2"):
        return 2**-22 * max(abs(expected), 1) + unit / 2
    if form.text.startswith("tanh") and kind == "f32":
        return abs(expected) * 2**-11 + unit / 2
    return unit * (2**32 if kind == "f64" and ".ftz" in form.text else 1) * 2.5


def is_close(form, expected, actual):
    if math.isnan(expected) or math.isinf(expected):
        return math.isnan(actual) if math.isnan(expected) else actual == expected
    return abs(actual - expected) <= allowed_error(form, expected)


def summarize(form, raw):
    if is_approximate(form):
        return words(raw)
    if form.results[-1] == "f64" and not form.text.startswith(("selp", "slct", "copysign")):
        # PTX does not say which NaN a double-precision operation gives.
        raw = struct.pack(f"<{len(raw) // 8}Q", *(min(w % 2**63, 0x7FF << 52 | 1) if w % 2**63 > 0x7FF << 52 else w
                                                  for w in words(raw)))
    return zlib.crc32(raw)


def matches(form, expected, actual):
    if not is_approximate(form):
        return expected == actual
    kind = form.results[0]
    return all(is_close(form, x, y) for a, b in zip(expected, actual) for x, y in zip(decode(kind, a), decode(kind, b)))


def results(forms):
    return ((name, form, raw) for name, form in forms.items() if (raw := run(form)) is not None)


def main():
    gpu, forms = driver.start(), all_forms()
    if sys.argv[1] == "record":
        recording = {"gpu": gpu, "forms": {name: summarize(form, raw) for name, form, raw in results(forms)}}
        RECORDING.write_bytes(gzip.compress(json.dumps(recording, indent=0).encode(), mtime=0))
    elif sys.argv[1] == "dump":
        dump = {name: raw.hex() for name, _, raw in results(forms)}
        pathlib.Path(sys.argv[2]).write_bytes(lzma.compress(json.dumps(dump).encode(), preset=1))
    else:
        recorded = json.loads(gzip.decompress(RECORDING.read_bytes()))["forms"]
        wrong = [name for name, expected in recorded.items()
                 if not matches(forms[name], expected, summarize(forms[name], run(forms[name])))]
        print("".join(f"differs: {name}\n" for name in wrong) + f"{len(recorded) - len(wrong)} forms match")
        sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
