"""Compares Blackwell's arithmetic with sequences of older instructions that the PTX ISA makes equal to it.

    warpstep run python3 tests/oracle/equivalents.py

No Blackwell GPU has been recorded, but the older instructions are checked against a Hopper.
"""

from itertools import product

import driver
from forms import FTZ, ROUNDINGS, SAT, Form, plain
from oracle import run

SCRATCH = ".reg .b16 h<4>; .reg .b32 w<8>; .reg .b64 wide<4>;"


def integers():
    for name, (t, width), sat in product(("add", "sub", "min", "max"), (("8x4", 4), ("16x2", 2)), SAT):
        if sat and name != "add" and (name, width) != ("sub", 4):
            continue
        for sign in "us":
            video = f"v{name}{width}.{sign}32.{sign}32.{sign}32{sat} $0, $1, $2, $1;"
            yield plain(f"{name}{sat}.{sign}{t}", "b32", "b32", "b32"), video

    yield plain("neg.s8x4", "b32", "b32"), "mov.b32 w0, 0; vsub4.s32.s32.s32 $0, w0, $1, w0;"
    yield (plain("min.relu.s8x4", "b32", "b32", "b32"),
           "mov.b32 w0, 0; vmin4.s32.s32.s32 w1, $1, $2, w0; vmax4.s32.s32.s32 $0, w1, w0, w0;")
    yield (plain("add.sat.u32", "u32", "u32", "u32"),
           "cvt.u64.u32 wide0, $1; mad.wide.u32 wide0, $2, 1, wide0; cvt.sat.u32.u64 $0, wide0;")


def pairs_of_floats():
    for (name, count), rounding, ftz in product((("add", 2), ("sub", 2), ("mul", 2), ("fma", 3)), ROUNDINGS[1:], FTZ):
        opcode = name + rounding + ftz
        lows, highs = ([f"${2 + half * count + i}" for i in range(count)] for half in (0, 1))
        packing = " ".join(f"mov.b64 wide{i}, {{{lows[i]}, {highs[i]}}};" for i in range(count))
        sources = ", ".join(f"wide{i}" for i in range(count))
        text = f"{packing} {opcode}.f32x2 wide3, {sources}; mov.b64 {{$0, $1}}, wide3;"
        yield (Form(text, ("f32",) * 2, ("f32",) * 2 * count),
               f"{opcode}.f32 $0, {', '.join(lows)}; {opcode}.f32 $1, {', '.join(highs)};")


def mixed_precision():
    for t, rounding, sat in product(("f16", "bf16"), ROUNDINGS[1:], SAT):
        for name in ("add", "sub"):
            yield (plain(f"{name}{rounding}{sat}.f32.{t}", "f32", t, "f32"),
                   f"cvt.f32.{t} w0, $1; {name}{rounding}{sat}.f32 $0, w0, $2;")
        yield (plain(f"fma{rounding}{sat}.f32.{t}", "f32", t, t, "f32"),
               f"cvt.f32.{t} w0, $1; cvt.f32.{t} w1, $2; fma{rounding}{sat}.f32 $0, w0, w1, $3;")


def extremes():
    for name, nan, magnitudes in product(("min", "max"), ("", ".NaN"), ("", ".abs")):
        copy = "abs.f32" if magnitudes else "mov.f32"
        for ftz in FTZ:
            two = f"{name}{ftz}{nan}.f32"
            yield (plain(f"{name}{ftz}{nan}{magnitudes}.f32", "f32", "f32", "f32", "f32"),
                   f"{copy} w0, $1; {copy} w1, $2; {copy} w2, $3; {two} w0, w0, w1; {two} $0, w0, w2;")

        for members, steps in (("-1", 5), ("half", 4)):
            tree = " ".join(f"shfl.sync.bfly.b32 w0, $0, {1 << i}, 31, -1; {name}{nan}.f32 $0, $0, w0;"
                            for i in range(steps))
            reduction = plain(f"redux.sync.{name}{magnitudes}{nan}.f32", "f32", "f32", extra=f", {members}")
            yield reduction, f"{copy} $0, $1; {tree}"


def conversions():
    for small, relu in product(("e4m3x2", "e5m2x2"), ("", ".relu")):
        yield (plain(f"cvt.rn.satfinite{relu}.{small}.bf16x2", small, "bf16x2"),
               f"mov.b32 {{h0, h1}}, $1; cvt.f32.bf16 w0, h0; cvt.f32.bf16 w1, h1; "
               f"cvt.rn.satfinite{relu}.{small}.f32 $0, w1, w0;")

        widening = f"cvt.rn.f16x2.{small} w0, $1; mov.b32 {{h0, h1}}, w0; cvt.f32.f16 w0, h0; cvt.f32.f16 w1, h1;"
        scales = ("cvt.rn.bf16x2.ue8m0x2 w2, $2; mov.b32 {h0, h1}, w2; cvt.f32.bf16 w2, h0; cvt.f32.bf16 w3, h1; "
                  "mul.rn.f32 w0, w0, w2; mul.rn.f32 w1, w1, w3;")
        for finite in ("", ".satfinite"):
            opcode, narrowing = f"cvt.rn{relu}{finite}", f"cvt.rn{relu}{finite}.bf16x2.f32 $0, w1, w0;"
            yield plain(f"{opcode}.bf16x2.{small}", "bf16x2", small), f"{widening} {narrowing}"
            yield (plain(f"{opcode}.scaled::n2::ue8m0.bf16x2.{small}", "bf16x2", small, "b16"),
                   f"{widening} {scales} {narrowing}")

    # Where the result is normal, the random bits are added to the source's last ones, and the sum is cut short.
    for pair, bits in (("f16x2", 13), ("bf16x2", 16)):
        yield (plain(f"cvt.rs.{pair}.f32", pair, "mild_f32", "mild_f32", "b32"),
               f"bfe.u32 w0, $3, 16, {bits}; bfe.u32 w1, $3, 0, {bits}; add.u32 w0, w0, $1; add.u32 w1, w1, $2; "
               f"cvt.rz.{pair}.f32 $0, w0, w1;")


def memory():
    yield (Form("st.shared.v2.b64 [cell], {$2, $3}; st.bulk.weak.shared::cta [cell+8], 8, 0; "
                "ld.shared.v2.b64 {$0, $1}, [cell];", ("b64",) * 2, ("b64",) * 2), "mov.b64 $0, $2; mov.b64 $1, 0;")
    yield (Form("st.async.release.gpu.global.u32 [own], $1; red.async.release.gpu.global.add.u32 [own], $2; "
                "ld.global.u32 $0, [own];", ("u32",), ("u32",) * 2), "add.u32 $0, $1, $2;")

    # With no sources the inputs have only eight bytes, so this copy would fault if it read what it should ignore.
    copy = (".shared .b64 barriers[1024]; mov.u32 w0, barriers; mad.lo.u32 w0, thread, 8, w0; "
            "ld.param.u64 wide0, [inputs]; st.global.u32 [wide0+4], 7; "
            "mbarrier.init.shared.b64 [w0], 1; mbarrier.arrive.expect_tx.shared.b64 _, [w0], 16; "
            "cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes.ignore_oob [cell], [wide0], 16, 4, 8, [w0]; "
            "wait: mbarrier.try_wait.parity.shared.b64 upper, [w0], 0; @!upper bra wait; ld.shared.u32 $0, [cell+4];")
    yield Form(copy, ("u32",), ()), "mov.u32 $0, 7;"


def main():
    driver.start()
    families = (integers, pairs_of_floats, mixed_precision, extremes, conversions, memory)
    pairs = [pair for family in families for pair in family()]
    for form, older in pairs:
        results = [run(form._replace(text=f"{SCRATCH} {text}")) for text in (form.text, older)]
        if results[0] is None or results[0] != results[1]:
            print(f"differs: {form.text}")
    print(f"{len(pairs)} forms compared")


if __name__ == "__main__":
    main()
