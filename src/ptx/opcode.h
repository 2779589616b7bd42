// An opcode, such as "ld.volatile.shared::cta.v2.f32", as data. This is the only code that takes an opcode's text
// apart. The parser does it once for each distinct opcode of a module, and the result never changes.
#pragma once

#include "base/map.h"
#include "base/memory.h"
#include "ptx/mnemonics.h"
#include "ptx/types.h"

// The modifiers that code outside the engine's decoders asks about. To ask about another, add it here.
// A modifier matches with or without a "::qualifier". The qualifier is no modifier itself, so ".shared::cta" is the
// shared space and does not have the scope PTX_MOD_CTA.
// clang-format off
#define PTX_MODIFIERS(X) \
    X(VOLATILE, "volatile") X(RELAXED, "relaxed") X(ACQUIRE, "acquire") X(RELEASE, "release") X(ACQ_REL, "acq_rel") \
    X(CTA, "cta") X(CLUSTER, "cluster") \
    X(CG, "cg") X(CV, "cv") X(CACHE_HINT, "L2::cache_hint") X(ENTRY_PARAM, "param::entry") \
    X(CAS, "cas") X(EXCH, "exch") \
    X(ALIGNED, "aligned") X(ARRIVE, "arrive") X(RED, "red") X(DEALLOC, "dealloc") \
    X(ASYNC, "async") X(BULK, "bulk") X(TENSOR, "tensor") X(PROXY, "proxy") \
    X(GLOBAL, "global") X(CLUSTER_SHARED, "shared::cluster") X(MBARRIER, "mbarrier") X(MULTICAST, "multicast") \
    X(TEST_WAIT, "test_wait") X(TRY_WAIT, "try_wait") X(REDUCE, "reduce") X(PREFETCH, "prefetch") \
    X(TENSORMAP, "tensormap") X(IM2COL, "im2col") X(IM2COL_NO_OFFS, "im2col_no_offs") X(GATHER4, "tile::gather4") \
    X(SCATTER4, "tile::scatter4") X(INIT, "init") X(INVAL, "inval") X(LD, "ld") X(ST, "st") X(CP, "cp") \
    X(RN, "rn") X(RZ, "rz") X(RM, "rm") X(RP, "rp") X(APPROX, "approx") X(FULL, "full") \
    X(MMA, "mma") X(A, "a") X(B, "b") X(ROW, "row") X(X4, "x4") X(FENCE, "fence")

enum ptx_modifier {
#define X(name, spelling) PTX_MOD_##name,
    PTX_MODIFIERS(X)
#undef X
    PTX_MODIFIER_COUNT
};
// clang-format on

// The sizes in a matrix instruction's ".m16n8k8". Those that it does not give are zero.
struct ptx_shape {
    unsigned m, n, k;
};

// One of the dotted words after the mnemonic.
struct ptx_word {
    const char *text; // Without the dot.
    size_t length;
    enum ptx_type type;     // PTX_NO_TYPE unless the word is a type.
    struct ptx_shape shape; // Zero unless the word is a shape.
};

struct ptx_opcode {
    const char *text; // For messages, and for writing PTX out again.
    enum ptx_mnemonic mnemonic;
    uint32_t traits;    // enum ptx_trait. An unknown mnemonic has none.
    uint64_t modifiers; // A bit for each enum ptx_modifier that it has.

    enum ptx_space space;                // The first that it names, or else PTX_GENERIC.
    enum ptx_type first_type, last_type; // In "cvt.f32.s32", the result's and the source's. Or PTX_NO_TYPE.
    unsigned vector_length;              // 1 unless it has .v2, .v4 or .v8.
    struct ptx_shape shape;              // The first that it names.

    // The engine's decoders go through these, because they must account for every one.
    const struct ptx_word *words;
    size_t word_count;
};

// Any text gives an opcode, which lives as long as the arena.
const struct ptx_opcode *ptx_opcode_parse(struct arena *arena, const char *text, size_t length);
// The same, but it parses only a text that is not yet in `known`, and then adds it.
const struct ptx_opcode *ptx_opcode_intern(struct name_map *known, struct arena *arena, const char *text,
                                           size_t length);

static inline bool ptx_has_modifier(const struct ptx_opcode *opcode, enum ptx_modifier modifier)
{
    return opcode->modifiers >> modifier & 1;
}

// Whether it has any of the traits.
static inline bool ptx_has_trait(const struct ptx_opcode *opcode, uint32_t traits)
{
    return opcode->traits & traits;
}

// Whether a register that is the first operand, or part of it, is a result.
bool ptx_writes_first_operand(const struct ptx_opcode *opcode);
// Whether it names one of the roundings .rn, .rz, .rm and .rp.
bool ptx_names_rounding(const struct ptx_opcode *opcode);
