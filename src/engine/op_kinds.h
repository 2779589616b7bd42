// What each kind of op does, for code that must understand an op without running it: the optimiser, control-flow
// analysis, the debugger and the checkers. None of them may tell by an op's handler, of which one kind can have many.
//
// A kind and its effects are one row of OP_KINDS, so there is no kind without effects, and a decoder cannot emit an op
// without naming its kind.
#pragma once

#include <stdbool.h>

struct op_effects {
    // It only computes its results, so it may be removed if nothing reads them, and it cannot stop the warp.
    bool is_pure;

    bool reads_memory, writes_memory;
    // It is a load, store or atomic: each lane moves its own registers to or from its own address. The args are the
    // results, the address, and then the values. An access to the frame has no address among them.
    bool is_plain_access;

    // `target` is where it goes. It tests its own guard, so the warp calls it for all of the group's lanes.
    bool jumps;
    // Unless it is guarded, it never goes on to the next op.
    bool ends_block;
    // It may leave its lanes waiting or elsewhere, so the lanes that pass its guard must first part from the rest.
    bool moves_lanes;
    // It may read its sources only after other lanes of the warp have run.
    bool reads_late;
    // `call_site` describes its arguments and results.
    bool calls;

    // It has some other effect, or reads something besides its sources, so it is neither removed nor moved.
    bool is_opaque;
};

// clang-format off
#define OP_KINDS(X) \
    /* An instruction that cannot run, one that does nothing, and a place to stop for a line that has no ops left. */ \
    X(UNSUPPORTED,           .is_opaque = true) \
    X(NOTHING,               .is_pure = true) \
    X(LINE_MARK,             .is_opaque = true) \
    /* Arithmetic, logic, comparisons and conversions, except those that the passes need to tell apart. */ \
    X(COMPUTE,               .is_pure = true) \
    X(MOVE_PREDICATE,        .is_pure = true) \
    X(MOVE_32,               .is_pure = true) \
    X(MOVE_64,               .is_pure = true) \
    X(NOT_PREDICATE,         .is_pure = true) \
    X(ADD_32,                .is_pure = true) \
    X(ADD_64,                .is_pure = true) \
    X(MUL_32,                .is_pure = true) \
    X(MUL_64,                .is_pure = true) \
    X(MUL_WIDE_U32,          .is_pure = true) \
    X(MUL_WIDE_S32,          .is_pure = true) \
    X(MAD_32,                .is_pure = true) \
    X(MAD_64,                .is_pure = true) \
    X(MAD_WIDE_U32,          .is_pure = true) \
    X(MAD_WIDE_S32,          .is_pure = true) \
    X(SHL_64,                .is_pure = true) \
    X(WIDEN_U32,             .is_pure = true) \
    X(WIDEN_S32,             .is_pure = true) \
    /* Values that come from the launch or the warp. A kernel's parameters never change, and are always there. */ \
    X(LOCAL_ADDRESS,         .is_pure = true) \
    X(INSPECT_ADDRESS,       .is_pure = true) \
    X(LOAD_PARAMETER,        .is_pure = true) \
    X(READ_SPECIAL,          .is_opaque = true) \
    X(ACTIVE_MASK,           .is_opaque = true) \
    /* Memory. */ \
    X(LOAD,                  .reads_memory = true, .is_plain_access = true) \
    X(LOAD_FRAME,            .reads_memory = true, .is_plain_access = true) \
    X(STORE,                 .writes_memory = true, .is_plain_access = true) \
    X(STORE_FRAME,           .writes_memory = true, .is_plain_access = true) \
    X(STORE_ZEROS,           .writes_memory = true) \
    X(ATOMIC,                .reads_memory = true, .writes_memory = true, .is_plain_access = true) \
    X(ALLOCA,                .is_opaque = true) \
    X(FENCE,                 .is_opaque = true) \
    X(CONTROL_DEPENDENTS,    .is_opaque = true) \
    X(MBARRIER,              .reads_memory = true, .writes_memory = true) \
    X(ASYNC_COPY,            .reads_memory = true, .writes_memory = true) \
    X(ASYNC_STORE,           .writes_memory = true) \
    X(ADVANCE_COPIES,        .is_opaque = true) \
    X(CHANGE_TENSOR_MAP,     .reads_memory = true, .writes_memory = true) \
    X(SAMPLE_TEXTURE,        .reads_memory = true) \
    X(QUERY_TEXTURE,         .is_opaque = true) \
    X(LOAD_SURFACE,          .reads_memory = true) \
    X(STORE_SURFACE,         .writes_memory = true) \
    /* Matrices, which need the whole warp. */ \
    X(LOAD_MATRIX,           .reads_memory = true) \
    X(STORE_MATRIX,          .writes_memory = true) \
    X(COMPUTE_MATRIX,        .is_opaque = true) \
    X(ASYNC_PRODUCT,         .reads_memory = true, .is_opaque = true) \
    X(TENSOR_MEMORY,         .reads_memory = true, .writes_memory = true, .is_opaque = true) \
    /* Control flow. A short branch is a forward conditional jump whose handler also runs both of its sides. */ \
    X(JUMP,                  .jumps = true, .ends_block = true) \
    X(JUMP_BACK,             .jumps = true, .ends_block = true) \
    X(CONDITIONAL_JUMP,      .jumps = true, .ends_block = true) \
    X(CONDITIONAL_JUMP_BACK, .jumps = true, .ends_block = true) \
    X(SHORT_BRANCH,          .jumps = true, .ends_block = true) \
    X(JUMP_TABLE,            .moves_lanes = true, .reads_late = true, .ends_block = true) \
    X(DIRECT_CALL,           .calls = true, .moves_lanes = true) \
    X(INDIRECT_CALL,         .calls = true, .moves_lanes = true, .reads_late = true) \
    X(BUILTIN_CALL,          .calls = true, .moves_lanes = true, .reads_memory = true, .writes_memory = true) \
    X(RETURN,                .moves_lanes = true, .ends_block = true) \
    X(EXIT,                  .moves_lanes = true, .ends_block = true) \
    X(FAULT,                 .is_opaque = true) \
    X(SLEEP,                 .is_opaque = true) \
    /* Barriers of a block or a cluster, and the collectives of a warp, which include bar.warp.sync. */ \
    X(BARRIER,               .moves_lanes = true) \
    X(SHUFFLE,               .moves_lanes = true, .reads_late = true) \
    X(WARP_COLLECTIVE,       .moves_lanes = true, .reads_late = true)

enum op_kind {
#define X(name, effect, ...) OP_##name,
    OP_KINDS(X)
#undef X
    OP_KIND_COUNT
};
// clang-format on

extern const struct op_effects op_kind_effects[OP_KIND_COUNT];
