"""The forms of wgmma that the oracle runs, and the matrices and descriptors that each is tried on."""

import dataclasses
import functools
import hashlib
import itertools
import struct

from inputs import float_edges, noise

FORMATS = {"f16": (5, 10), "bf16": (8, 7), "tf32": (8, 23), "f32": (8, 23), "e4m3": (4, 3), "e5m2": (5, 2)}
BITS = {"f16": 16, "bf16": 16, "tf32": 32, "f32": 32, "s32": 32, "e4m3": 8, "e5m2": 8, "s8": 8, "u8": 8, "b1": 1}
POOL_BYTES = 36 * 1024
PALETTE_SIZE = 1024

# The types of D, A and B. The members of a family have the same shapes.
FAMILIES = [
    [("f16", "f16", "f16")],
    [("f32", "f16", "f16")],
    [("f32", "bf16", "bf16")],
    [("f32", "tf32", "tf32")],
    list(itertools.product(("f32", "f16"), ("e4m3", "e5m2"), ("e4m3", "e5m2"))),
    list(itertools.product(("s32",), ("s8", "u8"), ("s8", "u8"))),
    [("s32", "b1", "b1")],
]

# The kinds of number in A, B and the accumulators.
MIXES = [
    ("mild", "mild", "mild"), ("wide", "wide", "wide"), ("any", "any", "any"), ("least", "mild", "least"),
    ("least", "greatest", "mild"), ("small", "small", "least"), ("large", "large", "greatest"),
    ("special", "special", "special"), ("zeros", "zeros", "zeros"), ("least", "least", "zeros"),
    ("zeros", "special", "wide"), ("mild", "mild", "large"), ("zeros", "zeros", "least"), ("zeros", "zeros", "any"),
    ("least", "zeros", "small"), ("greatest", "greatest", "greatest"),
]


@dataclasses.dataclass(frozen=True)
class Form:
    d: str
    a: str
    b: str
    n: int
    sparse: bool
    a_in_registers: bool
    variant: int  # Its bits choose the scales, the transpositions, the selector and .satfinite.
    purpose: str  # "sums", "shape" or "strides"

    @property
    def k(self):
        return (512 if self.sparse else 256) // BITS[self.a]

    @property
    def accumulators(self):
        return self.n * BITS[self.d] // 64

    def is_transposed(self, matrix):
        return BITS[self.a] == 16 and bool(self.variant >> "ab".index(matrix) & 1)

    @property
    def opcode(self):
        saturates = BITS[self.a] == 8 and self.d == "s32" and self.variant & 1
        return (f"wgmma.mma_async{'.sp' * self.sparse}.sync.aligned.m64n{self.n}k{self.k}{'.satfinite' * saturates}"
                f".{self.d}.{self.a}.{self.b}{'.and.popc' * (self.a == 'b1')}")

    @property
    def operands(self):
        """Those after the accumulators."""
        operands = ["{a0, a1, a2, a3}" if self.a_in_registers else "a_descriptor", "b_descriptor"]
        if self.sparse:
            operands += ["metadata", self.variant >> 4 & 1 if BITS[self.a] > 8 else 0]
        operands.append(self.n // 8 % 2 if self.purpose == "shape" and self.n % 24 == 0 else "accumulates")
        if self.d != "s32":
            operands += [-1 if self.variant & bit else 1 for bit in (4, 8)]
        if BITS[self.a] == 16:
            operands += [int(self.is_transposed(matrix)) for matrix in ("b" if self.a_in_registers else "ab")]
        return ", ".join(map(str, operands))

    @property
    def name(self):
        return f"{self.purpose}: {self.opcode} {self.operands}"


def storages(types):
    """Whether A is sparse, and whether it is in registers."""
    return itertools.product((False,) if "b1" in types else (False, True), (False, True))


def all_forms():
    forms = []
    for types in itertools.chain(*FAMILIES):
        for sparse, in_registers in storages(types):
            variant = noise(types, sparse, in_registers) % 32 & ~1 | in_registers
            forms.append(Form(*types, 32, sparse, in_registers, variant, "sums"))

    for family in FAMILIES:
        for n, (sparse, in_registers) in itertools.product(range(8, 257, 8), storages(family[0])):
            seed = noise(family[0], n, sparse)
            has_shape = family[0][0] != "s32" or n <= 32 or n % 16 == 0
            if has_shape and in_registers == bool(seed & 32):
                forms.append(Form(*family[seed // 64 % len(family)], n, sparse, in_registers, seed % 32, "shape"))

    for types, *_ in FAMILIES[1:]:
        for (sparse, in_registers), variant in itertools.product(storages(types), range(4)):
            forms.append(Form(*types, 48 if "s32" in types else 56, sparse, in_registers, variant, "strides"))
    return {form.name: form for form in forms}


def random_float(kind, flavor, seed):
    exponent_bits, fraction_bits = FORMATS[kind]
    bias = (1 << exponent_bits - 1) - 1
    sign = seed >> 63 << exponent_bits + fraction_bits
    if flavor == "special" and seed % 8 == 0:
        edges = float_edges(exponent_bits, fraction_bits) + [(1 << BITS[kind]) - 1]
        return edges[seed // 8 % len(edges)]
    if flavor == "zeros":
        return sign | (bias << fraction_bits if seed % 8 == 0 else 0)

    centre, spread = {
        "wide": (bias, 9), "any": (bias, bias), "least": (0, 2), "greatest": (2 * bias, 2),
        "small": (bias // 2 - bias // 16, 4), "large": (bias + bias // 2, 2),
    }.get(flavor, (bias, 2))
    exponent = min(max(centre + (seed >> 32) % (2 * spread + 1) - spread, 0), 2 * bias)
    return sign | exponent << fraction_bits | (seed >> 3) % (1 << fraction_bits)


def random_element(kind, flavor, seed):
    if kind in FORMATS:
        return random_float(kind, flavor, seed)
    if kind == "s32":  # Two in three are so near an end of the range that a sum may pass it.
        return (seed >> 8) % 100000 + (0, 0x7FFE0000, 0x80000000)[seed % 3]
    if kind == "metadata":
        pairs = {"tf32": (4, 14), "ordered": (4, 8, 9, 12, 13, 14), "any": range(16)}
        return sum(pairs[flavor][(seed >> 8 * i & 255) % len(pairs[flavor])] << 4 * i for i in range(8))
    return seed % 256


@functools.cache
def pool(kind, flavor):
    """Seeded elements, enough to fill shared memory or the registers."""
    size = max(BITS.get(kind, 32) // 8, 1)
    stream = hashlib.shake_128(f"{kind} {flavor}".encode()).digest(8 * PALETTE_SIZE + 2 * POOL_BYTES // size)
    palette = [random_element(kind, flavor, seed).to_bytes(size, "little")
               for seed in struct.unpack_from(f"<{PALETTE_SIZE}Q", stream)]
    return b"".join([palette[pick % PALETTE_SIZE] for pick in memoryview(stream[8 * PALETTE_SIZE:]).cast("H")])


def descriptor(start, leading, stride, swizzle, base_offset=0):
    mode = {16: 0, 128: 1, 64: 2, 32: 3}[swizzle]
    return start >> 4 | leading >> 4 << 16 | stride >> 4 << 32 | base_offset << 49 | mode << 62


def usual_descriptor(form, matrix, seed):
    """A layout such as CUTLASS makes."""
    lines = 64 if matrix == "a" else form.n
    line_bytes = 64 if form.sparse and matrix == "b" else 32
    swizzle = (16, 32, 64, 128)[seed % 4]
    if form.is_transposed(matrix):
        if swizzle == 16:
            return descriptor(0, 16 * lines, 128, swizzle)
        return descriptor(1024, swizzle * line_bytes // 2, 8 * swizzle, swizzle)
    if swizzle < line_bytes:
        return descriptor(0, 128, 8 * line_bytes, 16)
    return descriptor(1024 + seed // 4 * line_bytes % swizzle, 16, 8 * swizzle, swizzle)


def odd_descriptor(seed):
    """Any start, strides and base offset."""
    start, leading, stride = (16 * ((seed >> shift) % limit) for shift, limit in ((8, 64), (20, 48), (32, 48)))
    return descriptor(start, leading, stride, (16, 32, 64, 128)[seed % 4], seed >> 2 & 7)


@dataclasses.dataclass
class Trial:
    pools: list  # Of A, B, the accumulators and the metadata.
    descriptors: list  # Of A and B, without the addresses of their variables.
    accumulates: bool


def trial_of(form, mix, number):
    seeds = {matrix: noise(form.name, matrix, number) for matrix in "ab"}
    if form.purpose == "strides":
        descriptors = [odd_descriptor(seeds[matrix]) for matrix in "ab"]
    else:
        descriptors = [usual_descriptor(form, matrix, seeds[matrix]) for matrix in "ab"]

    pools = [pool(kind, flavor if kind in FORMATS else "any") for kind, flavor in zip((form.a, form.b, form.d), mix)]
    if form.purpose == "strides" and number % 2:  # PTX leaves some metadata undefined, but padding may hold it.
        pools.append(pool("metadata", "any"))
    else:
        pools.append(pool("metadata", "tf32" if form.a == "tf32" else "ordered"))
    return Trial(pools, descriptors, accumulates=number != len(MIXES))


def trials_of(form):
    mixes = {"sums": MIXES + [("wide", "wide", "special")], "shape": MIXES[1:2], "strides": MIXES[:1] * 8}
    return [trial_of(form, mix, number) for number, mix in enumerate(mixes[form.purpose])]
