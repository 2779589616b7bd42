"""Spells instructions with their types and modifiers combined freely, for test_forms.py.

A slot is a list of words, of which a spelling has one. It may have none if the list ends with "|". In an operand list,
T stands for a register of the spelling's first type, S for one of its last, and W for one twice as wide as T. V is a
vector of T if the spelling has .v2, .v4 or .v8.
"""

import re
from itertools import product

INTEGERS = "u8|s8|u16|s16|u32|s32|u64|s64"
BITS = "b8|b16|b32|b64"
FLOATS = "f16|bf16|f32|f64"
PACKED = "u16x2|s16x2|u8x4|s8x4|f16x2|bf16x2|f32x2"
NARROW_PAIRS = "e4m3x2|e5m2x2|e2m3x2|e3m2x2|e2m1x2|ue8m0x2|s2f6x2"
ANY = f"pred|{BITS}|{INTEGERS}|{FLOATS}|{PACKED}|tf32|e4m3|e4m3x2|u4"
ROUNDING = "rn|rz|rm|rp|"
COMPARISON = "eq|ne|lt|le|gt|ge|lo|ls|hi|hs|equ|neu|ltu|leu|gtu|geu|num|nan|"
SPACE = "global|shared|shared::cta|shared::cluster|local|const|"
SCOPE = "cta|cluster|gpu|sys|"
WORDS = "u32|s32|b32|u16"


def bits_of(word):
    """The width of the register that holds a type, or None if the word is no type."""
    if word == "pred":
        return 1
    if narrow := re.fullmatch(r"(u?e\dm\d|s2f6)(?:x(\d))?", word):
        return max((4 if narrow[1] == "e2m1" else 8) * int(narrow[2] or 1), 8)
    if plain := re.fullmatch(r"(?:[bsuf]|bf|tf)(\d+)(?:x(\d))?", word):
        return max(int(plain[1]) * int(plain[2] or 1), 8)
    return None


def register(bits):
    return "p" if bits == 1 else f"r{min(bits, 128)}"


def vector(count, element="r32"):
    return "{" + ", ".join([element] * count) + "}"


def spell(*slots, operands=""):
    for choice in product(*(slot.split("|") for slot in slots)):
        opcode = ".".join(filter(None, choice))
        widths = [bits for word in opcode.split(".") if (bits := bits_of(word))] or [32]
        first, length = register(widths[0]), re.search(r"\.v(\d)", opcode)
        names = {"T": first, "S": register(widths[-1]), "W": register(max(2 * widths[0], 16)),
                 "V": vector(int(length[1]), first) if length else first}
        policy = ", r64" if "cache_hint" in opcode else ""
        yield f"{opcode} {re.sub('[TSWV]', lambda letter: names[letter[0]], operands)}{policy};"


def arithmetic():
    yield from spell("add|sub|addc|subc", "cc|", "sat|", "relu|", ANY, operands="T, T, T")
    yield from spell("mul|mul24", "lo|hi|", "sat|", ANY, operands="T, T, T")
    yield from spell("mad|madc|mad24", "lo|hi|", "cc|", "sat|", ANY, operands="T, T, T, T")
    yield from spell("mul|mul24", "wide", ANY, operands="W, T, T")
    yield from spell("mad|madc|mad24", "wide", "cc|", "sat|", ANY, operands="W, T, T, W")
    yield from spell("div|rem|copysign", ANY, operands="T, T, T")
    yield from spell("sad", ANY, operands="T, T, T, T")
    yield from spell("abs|neg", "ftz|", "sat|", ANY, operands="T, T")
    yield from spell("dp4a|dp2a", "lo|hi|", WORDS, WORDS, operands="r32, r32, r32, r32")
    for operands in ("T, T, T", "T, T, T, T"):
        yield from spell("min|max", "relu|ftz|", "NaN|", "xorsign|", "abs|", ANY, operands=operands)

    floats = f"{FLOATS}|f16x2|bf16x2|f32x2|tf32|e4m3x2"
    yield from spell("add|sub|mul|div", ROUNDING + "|rna|approx|full", "ftz|", "sat|relu|", floats, operands="T, T, T")
    yield from spell("fma|mad", ROUNDING, "ftz|", "sat|", "relu|", "oob|", floats, operands="T, T, T, T")
    yield from spell("sqrt|rcp|rsqrt|sin|cos|lg2|ex2|tanh", ROUNDING + "|approx|full", "ftz|", floats, operands="T, T")
    yield from spell("add|sub|mul", ROUNDING, "ftz|", "sat|", "f32|f64", FLOATS, operands="T, S, T")
    yield from spell("fma|mad", ROUNDING, "ftz|", "sat|", "f32|f64", FLOATS, operands="T, S, S, T")
    yield from spell("testp", "finite|infinite|number|notanumber|normal|subnormal|", ANY, operands="p, T")


def logic():
    yield from spell("and|or|xor", ANY, operands="T, T, T")
    yield from spell("not|cnot|brev|mov", ANY, operands="T, T")
    yield from spell("popc|clz|bfind", "shiftamt|", ANY, operands="r32, T")
    yield from spell("shl|shr|szext|bmsk", "clamp|wrap|", ANY, operands="T, T, r32")
    yield from spell("shf", "l|r|", "clamp|wrap|", ANY, operands="T, T, T, r32")
    yield from spell("bfe|fns", ANY, operands="T, T, r32, r32")
    yield from spell("bfi", ANY, operands="T, T, T, r32, r32")
    yield from spell("prmt", ANY, "f4e|b4e|rc8|ecl|ecr|rc16|", operands="T, T, T, T")
    yield from spell("lop3", ANY, operands="T, T, T, T, 1")
    yield from spell("lop3", "and|or|xor|", ANY, operands="T|p, T, T, T, 1, p")
    yield from spell("mov", "v2|v4|v8", ANY, operands="V, V")
    yield from spell("mov.b128", operands="T, T")


def comparisons():
    yield from spell("setp", COMPARISON, "ftz|", ANY, operands="p, T, T")
    yield from spell("setp", COMPARISON, "ftz|", ANY, operands="p|p, T, T")
    yield from spell("setp", "eq", "and|or|xor", ANY, operands="p, T, T, p")
    yield from spell("set", "eq|lt|lo|ltu|", "ftz|", ANY, ANY, operands="T, S, S")
    yield from spell("selp", ANY, operands="T, T, T, p")
    yield from spell("slct", "ftz|", ANY, ANY, operands="T, T, T, S")


def conversions():
    plain, roundings = f"{INTEGERS}|{FLOATS}|b32|tf32", ROUNDING + "|rna|rni|rzi|rmi|rpi"
    pairs = f"{NARROW_PAIRS}|f16x2|bf16x2|f32x2|s16x2"
    yield from spell("cvt", roundings, "ftz|", "sat|", plain, plain, operands="T, S")
    yield from spell("cvt", ROUNDING + "|rna|rni", "ftz|sat|", "relu|satfinite|relu.satfinite", f"{FLOATS}|tf32|s32",
                     f"{FLOATS}|s32", operands="T, S")
    clamps = "ftz|sat|relu|satfinite|relu.satfinite|"
    yield from spell("cvt", ROUNDING + "|rna", clamps, pairs, pairs, operands="T, S")
    yield from spell("cvt", ROUNDING + "|rna", clamps, pairs, FLOATS, operands="T, S, S")
    yield from spell("cvt.rn|cvt.rz", clamps, "scaled::n2::ue8m0", "f16x2|bf16x2", pairs, operands="T, S, r16")
    yield from spell("cvt.rs", clamps, pairs, "f32", operands="T, S, S, r32")
    yield from spell("cvt.rs", clamps, "e4m3x4|e5m2x4|e2m3x4|e3m2x4|e2m1x4", "f32", operands="T, {S, S, S, S}, r32")
    packed = "u2|s2|u4|s4|u8|s8|u16|s16|u32|f16"
    yield from spell("cvt.pack", "sat|", packed, WORDS, operands="r32, r32, r32")
    yield from spell("cvt.pack", "sat|", packed, WORDS, "b32|u32", operands="r32, r32, r32, r32")


def accesses():
    orders = "weak|volatile|relaxed|acquire|release|acq_rel|mmio|mmio.relaxed|"
    hints = ("ca|cg|cs|lu|cv|wb|wt|L1::evict_normal|L1::evict_unchanged|L1::evict_first|L1::evict_last|L1::no_allocate|"
             "L2::evict_normal|L2::evict_first|L2::evict_last|L2::evict_unchanged|L2::cache_hint|L2::64B|L2::128B|"
             "L2::256B|")
    for mnemonic, operands in (("ld|ldu", "V, [a]"), ("st", "[a], V")):
        yield from spell(mnemonic, "global|shared|", "v2|v4|v8|", ANY + "|b128", operands=operands)
        yield from spell(mnemonic, orders, SCOPE, SPACE, "nc|", "u32", operands=operands)
        yield from spell(mnemonic, "volatile|relaxed.gpu|nc|", "global", hints, "u32|v8.u32", operands=operands)
    yield from spell("st.bulk", "weak|relaxed.cta|", SPACE, operands="[a], r64, 0")

    operations = "add|and|or|xor|inc|dec|min|max|exch"
    for mnemonic, operands in (("atom", "V, [a], V"), ("red", "[a], V")):
        yield from spell(mnemonic, "global", operations, "noftz|", "v2|v4|v8|", ANY + "|b128", operands=operands)
        yield from spell(mnemonic, orders, SCOPE, SPACE, "add.u32", operands=operands)
        yield from spell(mnemonic, "global.add", hints, "u32", operands=operands)
    yield from spell("atom.global.cas", "v2|", ANY + "|b128", operands="V, [a], V, V")

    yield from spell("st.async", "mmio|", "release|relaxed|", SCOPE, "global|", ANY, operands="[a], T")
    yield from spell("red.async", "mmio|", "release|relaxed", SCOPE, "global|", "add|min", ANY, operands="[a], T")
    signals = "shared::cluster.mbarrier::complete_tx::bytes"
    yield from spell("st.async", "weak|cluster|", signals, "v2|v4|", ANY + "|b128", operands="[a], V, [a]")
    yield from spell("red.async.relaxed.cluster", signals, operations, ANY, operands="[a], T, [a]")

    yield from spell("cvta", "to|", SPACE + "|param|param::entry", ANY, operands="T, T")
    yield from spell("isspacep", SPACE + "|param|param::entry", operands="p, a")
    yield from spell("mapa", SPACE, ANY, operands="T, T, r32")
    yield from spell("getctarank", SPACE, ANY, operands="r32, T")
    yield from spell("alloca", ANY, operands="T, T")
    yield from spell("stacksave|stackrestore|nanosleep|activemask", ANY, operands="T")


def fences_and_hints():
    orders = "sc|acq_rel|acquire|release|relaxed|"
    proxies = "proxy.alias|proxy.async|proxy.tensormap::generic|proxy.async::generic|mbarrier_init|"
    restrictions = "sync_restrict::shared::cta|sync_restrict::shared::cluster|global|shared::cta|shared::cluster|"
    yield from spell("fence|membar", proxies, orders, restrictions, SCOPE + "|gl")
    yield from spell("fence.proxy.tensormap::generic", orders, SCOPE, operands="[a], 128")

    priorities = "L2::evict_last|L2::evict_normal|L2::evict_first|L2::evict_unchanged|"
    yield from spell("prefetch|prefetchu", SPACE + "|param", priorities + "|L1|L2|tensormap", operands="[a]")
    yield from spell("applypriority|discard", SPACE, priorities + "|L1|L2", operands="[a], 128")
    yield from spell("createpolicy.fractional", priorities, priorities, "b64|b32", operands="T")
    yield from spell("createpolicy.fractional", priorities, priorities, "b64", operands="T, 0.5")
    yield from spell("createpolicy.range", "global|", priorities, priorities, "b64", operands="T, [a], r32, r32")
    yield from spell("createpolicy.cvt", "L1|L2|", "b64|b32", operands="T, T")
    yield from spell("griddepcontrol", "launch_dependents|wait|sync|")
    yield from spell("setmaxnreg", "inc|dec|", "sync|", "aligned|", WORDS, operands="64")
    yield from spell("pmevent", "mask|sync|", operands="1")


def collectives():
    yield from spell("shfl.sync", "up|down|bfly|idx|", ANY, operands="T, T, r32, r32, -1")
    yield from spell("vote.sync", "all|any|uni|ballot|", ANY, operands="T, p, -1")
    yield from spell("match.sync", "all|any|", ANY, operands="r32, T, -1")
    yield from spell("redux.sync", "add|min|max|and|or|xor|inc|exch", "abs|", "NaN|", ANY, operands="T, T, -1")
    yield from spell("elect", "sync|", operands="r32|p, -1")


def barriers():
    yield from spell("bar|barrier", "cta|warp|", "sync|arrive|", "aligned|", operands="0")
    yield from spell("bar|barrier", "cta|", "sync|arrive|", "aligned|", operands="0, 32")
    yield from spell("bar|barrier", "cta|", "red", "popc|and|or|", "aligned|", "pred|" + WORDS, operands="T, 0, p")
    yield from spell("bar|barrier", "cluster", "arrive|wait|", "release|acquire|relaxed|", "aligned|")

    ending = ("release|acquire|relaxed|", "cta|cluster|gpu|", SPACE, "b64|b32")
    yield from spell("mbarrier", "init|expect_tx|complete_tx|", *ending, operands="[a], r32")
    yield from spell("mbarrier.inval", *ending, operands="[a]")
    yield from spell("mbarrier", "arrive|arrive_drop", "expect_tx|noComplete|parity|", *ending, operands="_, [a], r32")
    yield from spell("mbarrier", "test_wait|try_wait", "noComplete|", *ending, operands="p, [a], r64")
    yield from spell("mbarrier", "test_wait|try_wait", "parity", *ending, operands="p, [a], r32")
    yield from spell("mbarrier.pending_count", "b64|b32", operands="r32, r64")


def copies():
    hints = "L2::cache_hint|L2::128B|L2::evict_last|L1::no_allocate|"
    yield from spell("cp.async", "ca|cg|", SPACE, SPACE, hints, operands="[a], [a], 16")
    yield from spell("cp.async", "bulk|", "commit_group|wait_all", "read|")
    yield from spell("cp.async", "bulk|", "wait_group", "read|", operands="0")
    yield from spell("cp.async.mbarrier.arrive", "noinc|", SPACE, "b64|b32", operands="[a]")
    yield from spell("cp.async.bulk.prefetch", "L2|", SPACE, hints, operands="[a], 16")

    operations = "add|and|or|xor|inc|dec|min|max|exch"
    for completion, operands in (("bulk_group", "[a], [a], 16"), ("mbarrier::complete_tx::bytes", "[a], [a], 16, [a]")):
        yield from spell("cp.async.bulk", SPACE, SPACE, completion, hints, operands=operands)
        yield from spell("cp.reduce.async.bulk", "global|shared::cluster", "shared::cta", completion, operations,
                         "noftz|", ANY, operands=operands)
    yield from spell("cp.async.bulk", SPACE, SPACE, "mbarrier::complete_tx::bytes.multicast::cluster",
                     operands="[a], [a], 16, [a], r16")
    yield from spell("cp.async.bulk", SPACE, "global.mbarrier::complete_tx::bytes.ignore_oob",
                     operands="[a], [a], 16, 1, 1, [a]")
    yield from spell("cp.async.bulk.global.shared::cta.bulk_group.cp_mask", operands="[a], [a], 16, r16")


def tensor_copies():
    box, policy = f"[a, {vector(3)}]", "L2::cache_hint|L2::128B|"
    modes = (("tile|im2col_no_offs|", ""), ("im2col", ", {r16}"), ("im2col::w|im2col::w::128", ", {r16, r16}"))
    for mode, offsets in modes:
        yield from spell("cp.async.bulk.tensor.3d", "shared::cta|shared::cluster", "global", mode,
                         "mbarrier::complete_tx::bytes", "cta_group::1|cta_group::2|", policy,
                         operands=f"[a], {box}, [a]{offsets}")
        yield from spell("cp.async.bulk.prefetch.tensor.3d.L2.global", mode, policy, operands=box + offsets)
    yield from spell("cp.async.bulk|cp.reduce.async.bulk", "tensor.3d.global.shared::cta", "add|inc|xor|exch|",
                     "tile|im2col|im2col_no_offs|", "bulk_group", policy, operands=f"{box}, [a]")

    ending = (SPACE, "b1024|", "b32|b64|u32")
    yield from spell("tensormap.replace", "tile|", "global_address|rank", *ending, operands="[a], 1")
    yield from spell("tensormap.replace.tile", "box_dim|global_dim|global_stride|element_stride", *ending,
                     operands="[a], 0, 16")
    yield from spell("tensormap.replace.tile", "elemtype|interleave_layout|swizzle_mode|swizzle_atomicity|fill_mode",
                     *ending, operands="[a], 0")
    yield from spell("tensormap.cp_fenceproxy.global.shared::cta", "tensormap::generic|", "release|acquire", SCOPE,
                     "sync.aligned", operands="[a], [a], 128")


def textures():
    for geometry, count in (("1d", 1), ("2d|a1d", 2), ("3d|a2d|cube|acube|2dms", 4)):
        place = f"[a, {vector(count)}]"
        yield from spell("tex|tld4", "base|r|", geometry, "v4", f"{WORDS}|f16|f32", "s32|f32|u32",
                         operands=f"{{T, T, T, T}}, {place}")
        access = ("b|p", geometry, "cg|wb|", "v2|v4|", BITS + "|u32", "trap|zero|")
        yield from spell("suld", *access, operands=f"V, {place}")
        yield from spell("sust", *access, operands=f"{place}, V")
    yield from spell("txq|suq", "width|depth|num_mipmap_levels|array_size|", WORDS, operands="T, [a]")


def video():
    three, comparison = (WORDS, WORDS, "u32|s32"), "eq|ge|lo|"
    for operands, second in (("r32, r32, r32", ""), ("r32, r32, r32, r32", "add|min")):
        yield from spell("vadd|vmin|vshl", *three, "sat|", "clamp|", second, operands=operands)
        yield from spell("vset", WORDS, WORDS, comparison, "sat|", second, operands=operands)
    yield from spell("vmad", *three, "po|", "sat|", "shr7|", operands="r32, r32, r32, r32")
    yield from spell("vadd2|vavrg4", *three, "sat|", "add|min|", operands="r32, r32, r32, r32")
    yield from spell("vset2|vset4", WORDS, WORDS, comparison, "sat|", "add|", operands="r32, r32, r32, r32")


def tiles():
    shapes, types = "m8n8|m16n16|m8n16|m16n8", "b16|b8|b8x16.b6x16_p32|b8x16.b4x16_p64"
    for count in (1, 2, 4):
        form = (shapes, "x1|x2|x4", "trans|", "shared|global|", types)
        yield from spell("ldmatrix.sync.aligned", *form, operands=f"{vector(count)}, [a]")
        yield from spell("stmatrix.sync.aligned", *form, operands=f"[a], {vector(count)}")
    yield from spell("movmatrix.sync.aligned", shapes, "trans|", "b16|b8", operands="r32, r32")


def product_operands(shape, sums, factors, is_sparse, factor_bits):
    m, n, k = map(int, re.findall(r"\d+", shape))
    element = "r64" if factors == "f64" else "r32"
    bits_of_warp = 32 * int(element[1:])
    counts = [m * n * bits_of(sums), m * k * factor_bits // (1 + is_sparse), n * k * factor_bits]
    c, a, b = (vector(max(count // bits_of_warp, 1), element) for count in counts)
    return f"{c}, {a}, {b}, {c}" + (", r32, 0" if is_sparse else "")


def products():
    shapes = [f"m{m}n8k{k}" for m in (8, 16) for k in (4, 8, 16, 32, 64, 128, 256)]
    factor_bits = {"f16": 16, "bf16": 16, "tf32": 32, "f64": 64, "e4m3": 8, "e5m2": 8, "s8": 8, "u4": 4, "b1": 1}
    for shape, sums, factors, sparsity in product(shapes, ("f16", "f32", "f64", "s32"), factor_bits, ("", ".sp")):
        operands = product_operands(shape, sums, factors, bool(sparsity), factor_bits[factors])
        yield from spell(f"mma{sparsity}.sync.aligned.{shape}", "row.col|col.row", "satfinite|rn|rz|xor.popc|and.popc|",
                         f"{sums}.{factors}.{factors}.{sums}", operands=operands)

    narrow = "e4m3|e5m2|e3m2|e2m3|e2m1"
    for (k, bits), sums, sparsity in product(((32, 8), (64, 4)), ("f16", "f32"), ("", ".sp::ordered_metadata")):
        shape = f"m16n8k{2 * k if sparsity else k}"
        opcode = f"mma{sparsity}.sync.aligned.{shape}.row.col"
        operands = product_operands(shape, sums, "", bool(sparsity), bits)
        yield from spell(opcode, "kind::f8f6f4|", sums, narrow, narrow, sums, operands=operands)
        yield from spell(opcode, "kind::mxf8f6f4|kind::mxf4|kind::mxf4nvf4", "block_scale",
                         "scale_vec::1X|scale_vec::2X|scale_vec::4X|", sums, "e4m3|e2m1", "e3m2|e2m1", sums,
                         "ue8m0|ue4m3", operands=operands + ", r32, {0, 0}, r32, {0, 0}")


def all_spellings():
    families = (arithmetic, logic, comparisons, conversions, accesses, fences_and_hints, collectives, barriers,
                copies, tensor_copies, textures, video, tiles, products)
    return list(dict.fromkeys(spelling for family in families for spelling in family()))
