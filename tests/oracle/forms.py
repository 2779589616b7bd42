"""The instruction forms that the oracle tries.

Modifiers are combined freely; the recording keeps the forms that a GPU's driver accepts. In a form's text, $0, $1...
are its results and then its sources. A source's kind is a PTX type or one of the input sets in inputs.py.
"""

from collections import namedtuple
from itertools import product

Form = namedtuple("Form", "text results sources")

INTEGERS = "u16 s16 u32 s32 u64 s64".split()
BITS = "b16 b32 b64".split()
FLOATS = "f16 f16x2 bf16 bf16x2 f32 f64".split()
ROUNDINGS = ["", ".rn", ".rz", ".rm", ".rp"]
VECTORS_OF_64_BITS = [("f32", 2), ("f16x2", 2), ("bf16x2", 2), ("f16", 4), ("bf16", 4)]
FTZ, SAT = ["", ".ftz"], ["", ".sat"]


def plain(opcode, result, *sources, extra=""):
    operands = ", ".join(f"${i}" for i in range(len(sources) + 1))
    return Form(f"{opcode} {operands}{extra};", (result,), sources)


def integer_forms():
    for t in INTEGERS + ["u16x2", "s16x2"]:
        for name in "add sub add.sat sub.sat div rem min max min.relu max.relu mul.lo mul.hi mul24.lo mul24.hi".split():
            yield plain(f"{name}.{t}", t, t, t)
        for name in "mad.lo mad.hi mad.hi.sat mad24.lo mad24.hi mad24.hi.sat sad".split():
            yield plain(f"{name}.{t}", t, t, t, t)
        for name in ("abs", "neg"):
            yield plain(f"{name}.{t}", t, t)
        for name in ("bfind", "bfind.shiftamt"):
            yield plain(f"{name}.{t}", "u32", t)
        yield plain(f"shr.{t}", t, t, "count")
        yield plain(f"bfe.{t}", t, t, "byte", "byte")
        for mode in ("clamp", "wrap"):
            yield plain(f"szext.{mode}.{t}", t, t, "count")
        for first, second in (("add.cc", "addc"), ("sub.cc", "subc")):
            text = f"{first}.{t} $0, $3, $4; {second}.cc.{t} $1, $4, $5; {second}.{t} $2, 0, 0;"
            yield Form(text, (t, t, t), (t, t, t))
        text = f"mad.lo.cc.{t} $0, $3, $4, $5; madc.hi.cc.{t} $1, $3, $4, $5; addc.{t} $2, 0, 0;"
        yield Form(text, (t, t, t), (t, t, t))
    for t, name in product(("u16", "s16"), ("addc", "subc", "madc.lo")):
        operands = "$2, $3, $2" if "mad" in name else "$2, $3"
        yield Form(f"add.cc.u32 $1, $4, $5; {name}.{t} $0, {operands};", (t, "u32"), (t, t, "u32", "u32"))
    for narrow, wide in zip(INTEGERS, INTEGERS[2:]):
        yield plain(f"mul.wide.{narrow}", wide, narrow, narrow)
        yield plain(f"mad.wide.{narrow}", wide, narrow, narrow, wide)
    for name, a, b in product(("dp4a", "dp2a.lo", "dp2a.hi"), ("u32", "s32"), ("u32", "s32")):
        yield plain(f"{name}.{a}.{b}", "u32", a, b, "u32")


def bit_forms():
    for t in BITS + ["pred"]:
        for name in ("and", "or", "xor"):
            yield plain(f"{name}.{t}", t, t, t)
        for name in ("not", "cnot", "brev", "mov"):
            yield plain(f"{name}.{t}", t, t)
        for name in ("popc", "clz"):
            yield plain(f"{name}.{t}", "u32", t)
        for name in ("shl", "shr"):
            yield plain(f"{name}.{t}", t, t, "count")
        yield plain(f"bfi.{t}", t, t, t, "byte", "byte")
    for mode in ("clamp", "wrap"):
        yield plain(f"bmsk.{mode}.b32", "b32", "count", "count")
        for side in "lr":
            yield plain(f"shf.{side}.{mode}.b32", "b32", "b32", "b32", "count")
    for mode in ("", ".f4e", ".b4e", ".rc8", ".ecl", ".ecr", ".rc16"):
        yield plain(f"prmt.b32{mode}", "b32", "b32", "b32", "b32")
    for table in (0x1A, 0x80, 0x96, 0xE8, 0xFE):
        yield plain("lop3.b32", "b32", "b32", "b32", "b32", extra=f", {table}")
    for logic, table, result in product(("and", "or"), (0x80, 0x1A), ("$0", "_")):
        text = f"mov.b32 $0, 0; lop3.{logic}.b32 {result}|$1, $2, $3, $4, {table}, $5;"
        yield Form(text, ("b32", "pred"), ("b32", "b32", "b32", "pred"))
    yield plain("fns.b32", "b32", "b32", "lane", "offset")
    yield Form("mov.b64 $0, {$1, $2};", ("b64",), ("b32", "b32"))
    yield Form("mov.b64 {$0, $1, $2, $3}, $4;", ("b16",) * 4, ("b64",))
    yield Form("mov.b32 {$0, _}, $1;", ("b16",), ("b32",))
    yield Form("mov.v2.b32 {$0, $1}, {$2, $3};", ("b32",) * 2, ("b32",) * 2)
    yield Form("mov.b32 $0, $2; mov.b32 $1, $3; mov.v2.b32 {$0, $1}, {$1, $0};", ("b32",) * 2, ("b32",) * 2)
    for name in ("tid", "ntid", "nctaid", "cluster_nctaid"):
        yield Form(f"mov.v4.u32 {{$0, $1, $2, $3}}, %{name};", ("u32",) * 4, ())


def float_forms():
    for t, rounding, ftz in product(FLOATS, ROUNDINGS, FTZ):
        for name, sat in product(("add", "sub", "mul", "div"), SAT):
            yield plain(f"{name}{rounding}{ftz}{sat}.{t}", t, t, t)
        for name, clamp in product(("fma", "mad"), SAT + [".relu"]):
            if "16" not in t or rounding == ".rn":  # The driver accepts others for bf16, but PTX defines none.
                yield plain(f"{name}{rounding}{ftz}{clamp}.{t}", t, t, t, t)
        for name in ("sqrt", "rcp"):
            yield plain(f"{name}{rounding}{ftz}.{t}", t, t)
    for t, ftz in product(FLOATS, FTZ):
        for name in ("abs", "neg"):
            yield plain(f"{name}{ftz}.{t}", t, t)
        for name, nan, sign in product(("min", "max"), ("", ".NaN"), ("", ".xorsign.abs")):
            yield plain(f"{name}{ftz}{nan}{sign}.{t}", t, t, t)
        for name in ("sqrt", "rcp", "rsqrt", "lg2", "ex2", "tanh"):
            yield plain(f"{name}.approx{ftz}.{t}", t, t)
        for name in ("div.approx", "div.full"):
            yield plain(f"{name}{ftz}.{t}", t, t, t)
    for t, clamp in product(FLOATS[:4], SAT + [".relu"]):
        yield plain(f"fma.rn.oob{clamp}.{t}", t, *[f"filled_{t}"] * 3)
    for name, ftz in product(("sin", "cos"), FTZ):
        yield plain(f"{name}.approx{ftz}.f32", "f32", "angle")
    for t in ("f32", "f64"):
        yield plain(f"copysign.{t}", t, t, t)
        for test in "finite infinite number notanumber normal subnormal".split():
            yield plain(f"testp.{test}.{t}", "pred", t)


def comparison_forms():
    tests = "eq ne lt le gt ge lo ls hi hs equ neu ltu leu gtu geu num nan".split()
    for t, test, ftz in product(INTEGERS + BITS + FLOATS, tests, FTZ):
        if t.endswith("x2"):
            yield Form(f"setp.{test}{ftz}.{t} $0|$1, $2, $3;", ("pred", "pred"), (t, t))
        else:
            yield plain(f"setp.{test}{ftz}.{t}", "pred", t, t)
    for t, logic in product(("s32", "f32"), ("and", "or", "xor")):
        yield Form(f"setp.lt.{logic}.{t} $0|$1, $2, $3, !$4;", ("pred", "pred"), (t, t, "pred"))
        yield plain(f"set.ge.{logic}.u32.{t}", "u32", t, t, "pred")
    for result, t, test in product(["u16", "u32", "s32"] + FLOATS, ["s32", "u64"] + FLOATS, ("eq", "ltu", "gt")):
        yield plain(f"set.{test}.{result}.{t}", result, t, t)
    for result, t, test in product(["u16", "s16", "u32"] + FLOATS, ["b16", "u16", "s64"], ("ne", "le", "hs")):
        yield plain(f"set.{test}.{result}.{t}", result, t, t)
    for result, t, ftz in product(["s16", "u32"] + FLOATS, FLOATS, FTZ):
        yield plain(f"set.geu.xor{ftz}.{result}.{t}", result, t, t, "pred")
    for t in ("f16x2", "bf16x2"):
        yield plain(f"setp.lt.{t}", "pred", t, t)
        yield Form(f"setp.le.or.{t} $0|$1, $2, $3, $4;", ("pred", "pred"), (t, t, "pred"))
    for t in INTEGERS + BITS + ["f32", "f64"]:
        yield plain(f"selp.{t}", t, t, t, "pred")
        for by, ftz in product(("s32", "f32"), FTZ):
            yield plain(f"slct{ftz}.{t}.{by}", t, t, t, by)


def conversion_forms():
    integers, floats = ["u8", "s8"] + INTEGERS, ["f16", "bf16", "f32", "f64"]
    for to, source, sat in product(integers, integers, SAT):
        yield plain(f"cvt{sat}.{to}.{source}", to, source)
    for to, source, rounding in product(floats, integers, ROUNDINGS[1:]):
        yield plain(f"cvt{rounding}.{to}.{source}", to, source)
    for to, source, rounding, ftz in product(integers, floats, ROUNDINGS[1:], FTZ):
        yield plain(f"cvt{rounding}i{ftz}.{to}.{source}", to, source)
    for to, source, mode in product(floats, ("s8", "u32", "s64"), (".ftz", ".sat", ".ftz.sat")):
        yield plain(f"cvt.rm{mode}.{to}.{source}", to, source)
    for to, source, ftz in product(("u8", "s32", "u64"), floats, FTZ):
        yield plain(f"cvt.rpi{ftz}.sat.{to}.{source}", to, source)
    whole = [rounding + "i" for rounding in ROUNDINGS[1:]]
    for to, source, rounding, ftz, sat in product(floats, floats, ROUNDINGS + whole, FTZ, SAT):
        yield plain(f"cvt{rounding}{ftz}{sat}.{to}.{source}", to, source)
    for rounding, relu, finite in product((".rn", ".rz", ".rna"), ("", ".relu"), ("", ".satfinite")):
        for to in ("f16", "bf16", "tf32"):
            yield plain(f"cvt{rounding}{relu}{finite}.{to}.f32", to, "f32")
        for to in ("f16x2", "bf16x2", "e4m3x2", "e5m2x2"):
            yield plain(f"cvt{rounding}{relu}{finite}.{to}.f32", to, "f32", "f32")
        for small in ("e4m3x2", "e5m2x2"):
            yield plain(f"cvt{rounding}{relu}{finite}.{small}.f16x2", small, "f16x2")
            yield plain(f"cvt{rounding}{relu}{finite}.f16x2.{small}", "f16x2", small)
    for to in ("u16", "s16"):
        yield plain(f"cvt.pack.sat.{to}.s32", "u32", "s32", "s32")
    for to in ("u8", "s8", "u4", "s4", "u2", "s2"):
        yield plain(f"cvt.pack.sat.{to}.s32.b32", "u32", "s32", "s32", "b32")


def video_forms():
    for width, types in product("24", ("u32.u32.u32", "s32.s32.s32", "u32.s32.u32")):
        for name, mode in product("vadd vsub vavrg vabsdiff vmin vmax".split(), ("", ".sat", ".add")):
            yield plain(f"{name}{width}.{types}{mode}", "b32", "b32", "b32", "b32")
        for test, mode in product(("eq", "lt", "ge"), ("", ".add")):
            yield plain(f"vset{width}.{types[4:]}.{test}{mode}", "b32", "b32", "b32", "b32")
    yield Form("vadd4.u32.u32.u32 $0.b20, $1.b7104, $2.b2256, $3;", ("b32",), ("b32",) * 3)
    yield Form("vsub2.s32.s32.s32.sat $0.h1, $1.h03, $2.h12, $3;", ("b32",), ("b32",) * 3)


def scalar_video_forms():
    def form(opcode, operands):
        return Form(f"{opcode} {operands};", ("b32",), ("b32", "count" if "vsh" in opcode else "b32", "b32"))

    endings = [("", "$0, $1, $2"), ("", "$0, $1.b1, $2.h0"), ("", "$0.b2, $1, $2, $3"), (".add", "$0, $1, $2, $3")]
    signs = ("u32", "s32")
    for (d, a, b), sat, (second, operands) in product(product(signs, repeat=3), SAT, endings):
        if sat and "$0.b" in operands:
            continue  # Refused, since the GPU departs from the PTX ISA; as is a sum saturated to u32.
        for name in ["vmin", "vmax"] + ([] if sat and d == "u32" else ["vadd", "vsub", "vabsdiff"]):
            yield form(f"{name}.{d}.{a}.{b}{sat}{second}", operands)
        for name, mode in product(("vshl", "vshr"), ("clamp", "wrap")):
            yield form(f"{name}.{d}.{a}.u32{sat}.{mode}{second}", operands)
        for test in ("ne", "lt", "ge"):
            yield form(f"vset.{a}.{b}.{test}{second}", operands)
    for (d, a, b), sat, scale in product(product(signs, repeat=3), SAT, ("", ".shr7", ".shr15")):
        for operands in ("$0, $1, $2, $3", "$0, $1.h1, $2.b2, $3", "$0, -$1, $2.h0, $3", "$0, $1.b0, $2, -$3"):
            yield form(f"vmad.{d}.{a}.{b}{sat}{scale}", operands)
        yield form(f"vmad.{d}.{a}.{b}.po{sat}{scale}", "$0, $1.h0, $2.h1, $3")


def wide_forms():
    pairs = ".reg .b128 x, y, z; mov.b128 x, {$4, $5}; mov.b128 y, {$5, $4}; st.shared.b128 [cell], x;"
    ending = "mov.b128 {$0, $1}, z; ld.shared.b128 y, [cell]; mov.b128 {$2, $3}, y;"
    for middle in ("mov.b128 z, y;", "atom.shared.exch.b128 z, [cell], y;", "atom.shared.cas.b128 z, [cell], x, y;",
                   "mov.b128 z, {$4, $4}; atom.shared.cas.b128 z, [cell], z, y;"):
        yield Form(f"{pairs} {middle} {ending}", ("b64",) * 4, ("b64",) * 2)
    yield Form(".reg .b128 x; mov.b128 x, {$2, $3, $4, $5}; mov.b128 {$0, $1}, x;", ("b64",) * 2, ("b32",) * 4)
    yield Form(".reg .b128 x; mov.b128 x, {$4, $5}; mov.b128 {$0, $1, $2, $3}, x;", ("b32",) * 4, ("b64",) * 2)


def warp_forms():
    for mode in ("up", "down", "bfly", "idx"):
        yield Form(f"shfl.sync.{mode}.b32 $0|$1, $2, $3, $4, -1;", ("b32", "pred"), ("b32", "lane", "segments"))
    for members in ("-1", "half"):
        for mode in ("all", "any", "uni"):
            yield plain(f"vote.sync.{mode}.pred", "pred", "votes", extra=f", {members}")
        yield plain("vote.sync.ballot.b32", "b32", "votes", extra=f", {members}")
        for t in ("b32", "b64"):
            yield plain(f"match.any.sync.{t}", "b32", t, extra=f", {members}")
            yield Form(f"match.all.sync.{t} $0|$1, $2, {members};", ("b32", "pred"), (t,))
        for name, t in product("add min max and or xor".split(), ("u32", "s32", "b32")):
            yield plain(f"redux.sync.{name}.{t}", t, t, extra=f", {members}")
    for name, t in (("popc", "u32"), ("and", "pred"), ("or", "pred")):
        yield Form(f"bar.red.{name}.{t} $0, 1, $1;", (t,), ("votes",))
    for name in "laneid lanemask_eq lanemask_lt lanemask_le lanemask_gt lanemask_ge".split():
        yield Form(f"mov.u32 $0, %{name};", ("u32",), ())
    yield Form("mov.b32 $0, 0; @$1 activemask.b32 $0;", ("b32",), ("votes",))
    yield plain("movmatrix.sync.aligned.m8n8.trans.b16", "b32", "b32")


def memory_forms():
    names = "add add.noftz and or xor exch inc dec min max cas".split()
    for (space, cell), name, t in product((("global", "own"), ("shared", "cell")), names, INTEGERS + BITS + FLOATS):
        if space == "shared" and t.endswith("x2"):
            continue  # Driver 580 compiles this form to add only the low half, against the PTX ISA.
        word = "b64" if t.endswith("64") else "b16" if t.endswith("16") else "b32"
        operands = "$3, $4" if name == "cas" else "$3"
        text = f"st.{space}.{word} [{cell}], $2; atom.{space}.{name}.{t} $0, [{cell}], {operands}; "
        yield Form(text + f"ld.{space}.{word} $1, [{cell}];", (t, t), (t, t, t))
    for name, (t, count) in product(("add", "add.noftz", "min.noftz", "max.noftz"), VECTORS_OF_64_BITS):
        old, given = (", ".join(f"${first + i}" for i in range(count)) for first in (0, 3 * count))
        new, stored = (", ".join(f"${first + i}" for i in range(count)) for first in (count, 2 * count))
        vector = f"v{count}.b{64 // count}"
        text = f"st.global.{vector} [own], {{{stored}}}; atom.global.{name}.v{count}.{t} {{{old}}}, [own], {{{given}}};"
        yield Form(f"{text} ld.global.{vector} {{{new}}}, [own];", (t,) * 2 * count, (t,) * 2 * count)
    for stored, loaded in product(("b8", "b16", "b32"), "u8 s8 u16 s16 u32 s32".split()):
        for into in ("b32", "b64"):
            text = f"st.shared.b64 [cell], $1; st.shared.{stored} [cell], $1; ld.shared.{loaded} $0, [cell];"
            yield Form(text, (into,), ("b64",))
    for count, turn in product((1, 2, 4), ("", ".trans")):
        tiles, shape = ", ".join(f"${i}" for i in range(count)), f"sync.aligned.m8n8.x{count}{turn}.shared.b16"
        fill = f"st.shared.v2.b64 [cell], {{${count}, ${count + 1}}}; bar.sync 0;"
        yield Form(f"{fill} ldmatrix.{shape} {{{tiles}}}, [cell];", ("b32",) * count, ("b64", "b64"))
        tiles = ", ".join(f"${i + 2}" for i in range(count))
        text = f"st.shared.v2.b64 [cell], {{0, 0}}; bar.sync 0; stmatrix.{shape} [cell], {{{tiles}}}; bar.sync 0; "
        yield Form(text + "ld.shared.v2.b64 {$0, $1}, [cell];", ("b64", "b64"), ("b32",) * count)


def matrix_product(opcode, accumulator, factor, counts):
    starts = [sum(counts[:i]) for i in range(4)]
    groups = ("{" + ", ".join(f"${start + i}" for i in range(n)) + "}" for start, n in zip(starts, counts))
    sources = (factor,) * (counts[1] + counts[2]) + (accumulator,) * counts[3]
    return Form(f"{opcode} {', '.join(groups)};", (accumulator,) * counts[0], sources)


def matrix_forms():
    for shape, types, accumulator, factor, counts in (
        ("m16n8k8", "f32.f16.f16.f32", "mild_f32", "mild_f16x2", (4, 2, 1, 4)),
        ("m16n8k16", "f32.f16.f16.f32", "mild_f32", "mild_f16x2", (4, 4, 2, 4)),
        ("m16n8k16", "f16.f16.f16.f16", "mild_f16x2", "mild_f16x2", (2, 4, 2, 2)),
        ("m16n8k8", "f32.bf16.bf16.f32", "mild_f32", "mild_bf16x2", (4, 2, 1, 4)),
        ("m16n8k16", "f32.bf16.bf16.f32", "mild_f32", "mild_bf16x2", (4, 4, 2, 4)),
        ("m16n8k4", "f32.tf32.tf32.f32", "mild_f32", "mild_f32", (4, 2, 1, 4)),
        ("m16n8k8", "f32.tf32.tf32.f32", "mild_f32", "mild_f32", (4, 4, 2, 4)),
        ("m16n8k32", "f32.e4m3.e4m3.f32", "mild_f32", "mild_e4m3", (4, 4, 2, 4)),
        ("m16n8k8", "f16.f16.f16.f16", "mild_f16x2", "mild_f16x2", (2, 2, 1, 2)),
        ("m16n8k32", "f32.e5m2.e4m3.f32", "mild_f32", "mild_e4m3", (4, 4, 2, 4)),
        ("m16n8k32", "f16.e4m3.e5m2.f16", "mild_f16x2", "mild_e4m3", (2, 4, 2, 2)),
        ("m16n8k16", "f32.e4m3.e4m3.f32", "mild_f32", "mild_e4m3", (4, 2, 1, 4)),
        ("m16n8k16", "f16.e4m3.e4m3.f16", "mild_f16x2", "mild_e4m3", (2, 2, 1, 2)),
        ("m8n8k4", "rz.f64.f64.f64.f64", "mild_f64", "mild_f64", (2, 1, 1, 2)),
        ("m16n8k4", "rm.f64.f64.f64.f64", "mild_f64", "mild_f64", (4, 2, 1, 4)),
        ("m16n8k16", "rp.f64.f64.f64.f64", "mild_f64", "mild_f64", (4, 8, 4, 4)),
        ("m16n8k16", "f64.f64.f64.f64", "mild_f64", "mild_f64", (4, 8, 4, 4)),
        ("m16n8k32", "satfinite.s32.u4.s4.s32", "mild_s32", "b32", (4, 2, 1, 4)),
        ("m16n8k64", "satfinite.s32.s4.s4.s32", "mild_s32", "b32", (4, 4, 2, 4)),
        ("m16n8k32", "satfinite.s32.s8.s8.s32", "mild_s32", "b32", (4, 4, 2, 4)),
        ("m16n8k128", "s32.b1.b1.s32.xor.popc", "s32", "b32", (4, 2, 1, 4)),
        ("m8n8k4", "f64.f64.f64.f64", "mild_f64", "mild_f64", (2, 1, 1, 2)),
        ("m16n8k8", "f64.f64.f64.f64", "mild_f64", "mild_f64", (4, 4, 2, 4)),
        ("m8n8k16", "s32.s8.u8.s32", "s32", "b32", (2, 1, 1, 2)),
        ("m16n8k16", "satfinite.s32.s8.s8.s32", "mild_s32", "b32", (4, 2, 1, 4)),
        ("m16n8k32", "s32.u8.s8.s32", "s32", "b32", (4, 4, 2, 4)),
        ("m8n8k32", "s32.s4.u4.s32", "s32", "b32", (2, 1, 1, 2)),
        ("m16n8k64", "s32.s4.s4.s32", "s32", "b32", (4, 4, 2, 4)),
        ("m16n8k256", "s32.b1.b1.s32.and.popc", "s32", "b32", (4, 4, 2, 4)),
        ("m8n8k128", "s32.b1.b1.s32.xor.popc", "s32", "b32", (2, 1, 1, 2)),
    ):
        yield matrix_product(f"mma.sync.aligned.{shape}.row.col.{types}", accumulator, factor, counts)


def quad_forms():
    for a, b, (t, kind, count) in product(("row", "col"), ("row", "col"), (("f32", "f32", 8), ("f16", "f16x2", 4))):
        opcode = f"mma.sync.aligned.m8n8k4.{a}.{b}.{t}.f16.f16.{t}"
        yield matrix_product(opcode, f"mild_{kind}", "mild_f16x2", (count, 2, 2, count))
    opcode = "mma.sync.aligned.m8n8k4.row.col.f32.f16.f16.f16"
    yield matrix_product(opcode, "mild_f16x2", "mild_f16x2", (8, 2, 2, 4))._replace(results=("f32",) * 8)


def sparse_forms():
    for k, types, accumulator, factor, counts in (
        (16, "f32.f16.f16.f32", "mild_f32", "mild_f16x2", (4, 2, 2, 4)),
        (32, "f32.f16.f16.f32", "mild_f32", "mild_f16x2", (4, 4, 4, 4)),
        (32, "f16.f16.f16.f16", "mild_f16x2", "mild_f16x2", (2, 4, 4, 2)),
        (16, "f16.f16.f16.f16", "mild_f16x2", "mild_f16x2", (2, 2, 2, 2)),
        (16, "f32.bf16.bf16.f32", "mild_f32", "mild_bf16x2", (4, 2, 2, 4)),
        (64, "f32.e5m2.e4m3.f32", "mild_f32", "mild_e4m3", (4, 4, 4, 4)),
        (32, "f32.bf16.bf16.f32", "mild_f32", "mild_bf16x2", (4, 4, 4, 4)),
        (8, "f32.tf32.tf32.f32", "mild_f32", "mild_f32", (4, 2, 2, 4)),
        (16, "f32.tf32.tf32.f32", "mild_f32", "mild_f32", (4, 4, 4, 4)),
        (64, "f32.e4m3.e4m3.f32", "mild_f32", "mild_e4m3", (4, 4, 4, 4)),
        (32, "s32.s8.u8.s32", "s32", "b32", (4, 2, 2, 4)),
        (64, "satfinite.s32.s8.s8.s32", "mild_s32", "b32", (4, 4, 4, 4)),
        (64, "s32.s4.u4.s32", "s32", "b32", (4, 2, 2, 4)),
        (128, "s32.s4.s4.s32", "s32", "b32", (4, 4, 4, 4)),
    ):
        for variant, selector in (("sp", 0), ("sp::ordered_metadata", 1)):
            if selector and counts[1] == 4 and k > 32:
                continue  # All four lanes say where these elements belong, so there is nothing to select.
            dense = matrix_product(f"mma.{variant}.sync.aligned.m16n8k{k}.row.col.{types}", accumulator, factor, counts)
            yield Form(f"{dense.text[:-1]}, ${sum(counts)}, {selector};", dense.results,
                       (*dense.sources, "kept_pairs" if "tf32" in types else "kept"))


def all_forms():
    families = (integer_forms, bit_forms, float_forms, comparison_forms, conversion_forms, video_forms, warp_forms,
                memory_forms, matrix_forms, scalar_video_forms, wide_forms, quad_forms, sparse_forms)
    return {f"{form.text} {' '.join(form.results)}": form for family in families for form in family()}
