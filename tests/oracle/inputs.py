"""The values that each operand takes: every pair of edge cases, and then seeded random ones."""

import functools
import hashlib
import struct

THREADS = 1024
EDGE_COUNT = 24
NANS = (0x7FF7, 0xFFF7, 0x7FFF, 0x7FF6, 0x7FE7)  # A tensor copy fills with the first what lies out of bounds.
FORMATS = {"f16": (5, 10), "bf16": (8, 7), "f32": (8, 23), "tf32": (8, 23), "f64": (11, 52)}


def bits_of(kind):
    """The width of the register that holds an operand of this kind."""
    if kind in ("pred", "votes"):
        return 1
    if kind.endswith("64"):
        return 64
    return 16 if kind.endswith(("8", "16", "m3x2", "m2x2")) else 32


def noise(*key):
    return int.from_bytes(hashlib.blake2b(repr(key).encode(), digest_size=8).digest(), "little")


def float_edges(exponent_bits, fraction_bits):
    unit, bias = 1 << fraction_bits, (1 << (exponent_bits - 1)) - 1
    one, infinity, sign = bias * unit, (2 * bias + 1) * unit, 1 << (exponent_bits + fraction_bits)
    signed = [0, 1, unit - 1, unit, one, one + unit + unit // 4, infinity - 1, infinity]
    others = [one - 1, one + 1, one - unit, one + unit // 2, min(bias + 31, 2 * bias) * unit, unit + 1]
    return signed + [sign | value for value in signed] + others + [infinity + unit // 2 + 1, sign | infinity + 1]


def integer_edges(bits):
    top = 1 << (bits - 1)
    small = [0, 1, 2, 3, 7, 31, 32, 127, 128, 255, 256, 0x7FFF, 0x8000, 0xFFFF, 0x800000, 0x1000001]
    return [value % (2 * top) for value in small + [-1, -2, -128, -129, top - 1, top, top + 1, top >> 1]]


def random_float(exponent_bits, fraction_bits, seed, spread):
    bias = (1 << (exponent_bits - 1)) - 1
    exponent = min(max(bias + noise(seed, "exponent") % (2 * spread + 1) - spread, 0), 2 * bias)
    return (seed >> 63 << exponent_bits | exponent) << fraction_bits | seed % (1 << fraction_bits)


def general_value(kind, position, thread, seed):
    edge = (thread // EDGE_COUNT, thread, thread * 7 + thread // EDGE_COUNT, thread * 5 + 3)[position % 4] % EDGE_COUNT
    if kind in FORMATS:
        if thread < EDGE_COUNT**2:
            return float_edges(*FORMATS[kind])[edge]
        value = random_float(*FORMATS[kind], seed, (2, 9, 30, 140)[thread % 4])
        return value >> 12 << 12 if kind == "f32" and thread % 3 == 0 else value  # Ties when it is narrowed.
    bits = bits_of(kind)
    return integer_edges(bits)[edge] if thread < EDGE_COUNT**2 else seed % (1 << bits) >> (thread % 3 * bits // 3)


def value(kind, position, thread):
    seed = noise(kind, position, thread)
    if kind.endswith("f16x2"):
        return value(kind[:-2], position, thread) | value(kind[:-2], position, (thread * 5 + 601) % THREADS) << 16
    if kind.startswith("filled_"):
        return NANS[seed // 4 % len(NANS)] if seed % 4 == 0 else value(kind.removeprefix("filled_"), position, thread)
    if kind.removeprefix("mild_") in FORMATS and kind.startswith("mild_"):
        return random_float(*FORMATS[kind.removeprefix("mild_")], seed, 3)
    special = {
        "pred": seed & 1,
        "votes": (0, 1, seed & 1, thread >> 4 & 1)[thread // 32 % 4],
        "count": (0, 32, 64, 255, 256, 0xFFFFFFFF)[seed % 6] if thread % 4 == 0 else seed % 70,
        "byte": seed % 70,
        "lane": seed % 32,
        "offset": (seed % 17 - 8) % (1 << 32),
        "segments": (0x1F, 0, 0x181F, 0x1800, 0x100F, 0x1C02)[thread // 32 % 6],
        "angle": struct.unpack("<I", struct.pack("<f", (thread - 512) / 163))[0],
        "kept": sum((4, 8, 9, 12, 13, 14)[(seed >> 8 * i) % 6] << 4 * i for i in range(8)),
        "kept_pairs": 0x44444444 | (seed & 0x11111111) * 10,
        "mild_e4m3": seed & 0xBFBFBFBF | 0x20202020,
        "mild_s32": (seed % 100000 + (0, 0x7FFE0000, 0x80000000)[thread % 3]),
    }
    return special[kind] if kind in special else general_value(kind, position, thread, seed)


@functools.cache
def column(kind, position):
    return struct.pack(f"<{THREADS}Q", *(value(kind, position, thread) for thread in range(THREADS)))
