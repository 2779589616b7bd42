// Every PTX mnemonic that warpstep knows, and what any form of it may do.
//
// A new instruction starts with a row here. The engine's decoders name mnemonics only by this table's constants, so
// nothing can run without a row, and the passes that read PTX (liveness, the scout, the checkers) read its traits. An
// opcode with no row is PTX_UNKNOWN_MNEMONIC, which the engine refuses by name. A row does not mean that the engine
// runs the instruction: `warpstep --supported` lists those that it does.
#pragma once

enum ptx_trait {
    PTX_ONLY_COMPUTES = 1 << 0, // Each thread's results depend only on its own operands.
    PTX_MOVES_BITS = 1 << 1,    // It copies, selects or masks bits, and does no arithmetic on them.
    PTX_COMPARES = 1 << 2,      // Its result is a truth value, whatever type it names.
    PTX_READS_MEMORY = 1 << 3,  // This and the next include what a call does in the driver's functions.
    PTX_WRITES_MEMORY = 1 << 4,
    PTX_USES_STACK = 1 << 5, // It reads or moves the top of the thread's stack.
    PTX_USES_TEXTURE = 1 << 6,
    PTX_USES_SURFACE = 1 << 7,
    PTX_SYNCHRONIZES = 1 << 8,        // It is a barrier or a fence.
    PTX_CROSSES_LANES = 1 << 9,       // The lanes of a warp do it together.
    PTX_JUMPS = 1 << 10,              // Its last operand is a label, or a list of labels.
    PTX_ENDS_BLOCK = 1 << 11,         // Unless it is guarded, the next instruction does not follow it.
    PTX_STOPS = 1 << 12,              // It hands the thread to the debugger, or aborts the launch.
    PTX_HINT = 1 << 13,               // It changes only how fast a program runs.
    PTX_READS_FIRST_OPERAND = 1 << 14 // A register in first place is a source, unless the form is a reduction.
};

// clang-format off
#define PTX_MNEMONICS(X) \
    /* Arithmetic. */ \
    X(ADD,            "add",            PTX_ONLY_COMPUTES) \
    X(ADDC,           "addc",           PTX_ONLY_COMPUTES) \
    X(SUB,            "sub",            PTX_ONLY_COMPUTES) \
    X(SUBC,           "subc",           PTX_ONLY_COMPUTES) \
    X(MUL,            "mul",            PTX_ONLY_COMPUTES) \
    X(MUL24,          "mul24",          PTX_ONLY_COMPUTES) \
    X(MAD,            "mad",            PTX_ONLY_COMPUTES) \
    X(MADC,           "madc",           PTX_ONLY_COMPUTES) \
    X(MAD24,          "mad24",          PTX_ONLY_COMPUTES) \
    X(DIV,            "div",            PTX_ONLY_COMPUTES) \
    X(REM,            "rem",            PTX_ONLY_COMPUTES) \
    X(MIN,            "min",            PTX_ONLY_COMPUTES) \
    X(MAX,            "max",            PTX_ONLY_COMPUTES) \
    X(ABS,            "abs",            PTX_ONLY_COMPUTES) \
    X(NEG,            "neg",            PTX_ONLY_COMPUTES) \
    X(SAD,            "sad",            PTX_ONLY_COMPUTES) \
    X(DP4A,           "dp4a",           PTX_ONLY_COMPUTES) \
    X(DP2A,           "dp2a",           PTX_ONLY_COMPUTES) \
    X(FMA,            "fma",            PTX_ONLY_COMPUTES) \
    X(SQRT,           "sqrt",           PTX_ONLY_COMPUTES) \
    X(RCP,            "rcp",            PTX_ONLY_COMPUTES) \
    X(RSQRT,          "rsqrt",          PTX_ONLY_COMPUTES) \
    X(SIN,            "sin",            PTX_ONLY_COMPUTES) \
    X(COS,            "cos",            PTX_ONLY_COMPUTES) \
    X(LG2,            "lg2",            PTX_ONLY_COMPUTES) \
    X(EX2,            "ex2",            PTX_ONLY_COMPUTES) \
    X(TANH,           "tanh",           PTX_ONLY_COMPUTES) \
    X(COPYSIGN,       "copysign",       PTX_ONLY_COMPUTES) \
    /* Logic and bit fields. */ \
    X(AND,            "and",            PTX_ONLY_COMPUTES | PTX_MOVES_BITS) \
    X(OR,             "or",             PTX_ONLY_COMPUTES | PTX_MOVES_BITS) \
    X(XOR,            "xor",            PTX_ONLY_COMPUTES | PTX_MOVES_BITS) \
    X(NOT,            "not",            PTX_ONLY_COMPUTES | PTX_MOVES_BITS) \
    X(LOP3,           "lop3",           PTX_ONLY_COMPUTES | PTX_MOVES_BITS) \
    X(SHL,            "shl",            PTX_ONLY_COMPUTES | PTX_MOVES_BITS) \
    X(SHR,            "shr",            PTX_ONLY_COMPUTES | PTX_MOVES_BITS) \
    X(SHF,            "shf",            PTX_ONLY_COMPUTES | PTX_MOVES_BITS) \
    X(BFE,            "bfe",            PTX_ONLY_COMPUTES | PTX_MOVES_BITS) \
    X(BFI,            "bfi",            PTX_ONLY_COMPUTES | PTX_MOVES_BITS) \
    X(PRMT,           "prmt",           PTX_ONLY_COMPUTES | PTX_MOVES_BITS) \
    X(CNOT,           "cnot",           PTX_ONLY_COMPUTES) \
    X(POPC,           "popc",           PTX_ONLY_COMPUTES) \
    X(CLZ,            "clz",            PTX_ONLY_COMPUTES) \
    X(BFIND,          "bfind",          PTX_ONLY_COMPUTES) \
    X(BREV,           "brev",           PTX_ONLY_COMPUTES) \
    X(FNS,            "fns",            PTX_ONLY_COMPUTES) \
    X(SZEXT,          "szext",          PTX_ONLY_COMPUTES) \
    X(BMSK,           "bmsk",           PTX_ONLY_COMPUTES) \
    /* Comparison and selection. */ \
    X(SETP,           "setp",           PTX_ONLY_COMPUTES | PTX_COMPARES) \
    X(SET,            "set",            PTX_ONLY_COMPUTES | PTX_COMPARES) \
    X(TESTP,          "testp",          PTX_ONLY_COMPUTES | PTX_COMPARES) \
    X(SELP,           "selp",           PTX_ONLY_COMPUTES | PTX_MOVES_BITS) \
    X(SLCT,           "slct",           PTX_ONLY_COMPUTES) \
    /* Moves, conversions and addresses. */ \
    X(MOV,            "mov",            PTX_ONLY_COMPUTES | PTX_MOVES_BITS) \
    X(CVT,            "cvt",            PTX_ONLY_COMPUTES | PTX_MOVES_BITS) \
    X(CVTA,           "cvta",           PTX_ONLY_COMPUTES | PTX_MOVES_BITS) \
    X(ISSPACEP,       "isspacep",       PTX_ONLY_COMPUTES) \
    X(MAPA,           "mapa",           PTX_ONLY_COMPUTES) \
    X(GETCTARANK,     "getctarank",     PTX_ONLY_COMPUTES) \
    X(ALLOCA,         "alloca",         PTX_USES_STACK) \
    X(STACKSAVE,      "stacksave",      PTX_USES_STACK) \
    X(STACKRESTORE,   "stackrestore",   PTX_USES_STACK) \
    /* Memory. */ \
    X(LD,             "ld",             PTX_READS_MEMORY | PTX_MOVES_BITS) \
    X(LDU,            "ldu",            PTX_READS_MEMORY) \
    X(ST,             "st",             PTX_WRITES_MEMORY | PTX_MOVES_BITS) \
    X(ATOM,           "atom",           PTX_READS_MEMORY | PTX_WRITES_MEMORY) \
    X(RED,            "red",            PTX_READS_MEMORY | PTX_WRITES_MEMORY) \
    X(CP,             "cp",             PTX_READS_MEMORY | PTX_WRITES_MEMORY) \
    X(MBARRIER,       "mbarrier",       PTX_READS_MEMORY | PTX_WRITES_MEMORY | PTX_SYNCHRONIZES) \
    X(FENCE,          "fence",          PTX_SYNCHRONIZES) \
    X(MEMBAR,         "membar",         PTX_SYNCHRONIZES) \
    /* Hints. */ \
    X(PREFETCH,       "prefetch",       PTX_HINT) \
    X(PREFETCHU,      "prefetchu",      PTX_HINT) \
    X(APPLYPRIORITY,  "applypriority",  PTX_HINT) \
    X(DISCARD,        "discard",        PTX_HINT) \
    X(CREATEPOLICY,   "createpolicy",   PTX_HINT) \
    X(GRIDDEPCONTROL, "griddepcontrol", PTX_HINT) \
    X(SETMAXNREG,     "setmaxnreg",     PTX_HINT) \
    X(PMEVENT,        "pmevent",        PTX_HINT) \
    /* Control flow. */ \
    X(BRA,            "bra",            PTX_JUMPS | PTX_ENDS_BLOCK) \
    X(BRX,            "brx",            PTX_JUMPS | PTX_ENDS_BLOCK | PTX_READS_FIRST_OPERAND) \
    X(CALL,           "call",           PTX_READS_MEMORY | PTX_WRITES_MEMORY | PTX_MOVES_BITS) \
    X(RET,            "ret",            PTX_ENDS_BLOCK) \
    X(EXIT,           "exit",           PTX_ENDS_BLOCK) \
    X(TRAP,           "trap",           PTX_STOPS | PTX_ENDS_BLOCK) \
    X(BRKPT,          "brkpt",          PTX_STOPS) \
    X(NANOSLEEP,      "nanosleep",      PTX_HINT | PTX_READS_FIRST_OPERAND) \
    /* Barriers and warp collectives. */ \
    X(BAR,            "bar",            PTX_SYNCHRONIZES | PTX_READS_FIRST_OPERAND) \
    X(BARRIER,        "barrier",        PTX_SYNCHRONIZES | PTX_READS_FIRST_OPERAND) \
    X(SHFL,           "shfl",           PTX_CROSSES_LANES | PTX_MOVES_BITS) \
    X(VOTE,           "vote",           PTX_CROSSES_LANES) \
    X(MATCH,          "match",          PTX_CROSSES_LANES) \
    X(REDUX,          "redux",          PTX_CROSSES_LANES) \
    X(ELECT,          "elect",          PTX_CROSSES_LANES) \
    X(ACTIVEMASK,     "activemask",     PTX_CROSSES_LANES) \
    /* Matrices. */ \
    X(WMMA,           "wmma",           PTX_READS_MEMORY | PTX_WRITES_MEMORY | PTX_CROSSES_LANES) \
    X(LDMATRIX,       "ldmatrix",       PTX_READS_MEMORY | PTX_CROSSES_LANES) \
    X(STMATRIX,       "stmatrix",       PTX_WRITES_MEMORY | PTX_CROSSES_LANES) \
    X(MMA,            "mma",            PTX_CROSSES_LANES) \
    X(WGMMA,          "wgmma",          PTX_READS_MEMORY | PTX_CROSSES_LANES) \
    X(TCGEN05,        "tcgen05",        PTX_READS_MEMORY | PTX_WRITES_MEMORY | PTX_CROSSES_LANES) \
    X(CLUSTERLAUNCHCONTROL, "clusterlaunchcontrol", PTX_WRITES_MEMORY) \
    X(MOVMATRIX,      "movmatrix",      PTX_CROSSES_LANES) \
    /* Textures and surfaces. */ \
    X(TEX,            "tex",            PTX_READS_MEMORY | PTX_USES_TEXTURE) \
    X(TLD4,           "tld4",           PTX_READS_MEMORY | PTX_USES_TEXTURE) \
    X(TXQ,            "txq",            PTX_USES_TEXTURE) \
    X(SULD,           "suld",           PTX_READS_MEMORY | PTX_USES_SURFACE) \
    X(SUST,           "sust",           PTX_WRITES_MEMORY | PTX_USES_SURFACE) \
    X(SURED,          "sured",          PTX_READS_MEMORY | PTX_WRITES_MEMORY | PTX_USES_SURFACE) \
    X(SUQ,            "suq",            PTX_USES_SURFACE) \
    X(TENSORMAP,      "tensormap",      PTX_READS_MEMORY | PTX_WRITES_MEMORY) \
    /* Video. */ \
    X(VADD,           "vadd",           PTX_ONLY_COMPUTES) \
    X(VSUB,           "vsub",           PTX_ONLY_COMPUTES) \
    X(VABSDIFF,       "vabsdiff",       PTX_ONLY_COMPUTES) \
    X(VMIN,           "vmin",           PTX_ONLY_COMPUTES) \
    X(VMAX,           "vmax",           PTX_ONLY_COMPUTES) \
    X(VSHL,           "vshl",           PTX_ONLY_COMPUTES) \
    X(VSHR,           "vshr",           PTX_ONLY_COMPUTES) \
    X(VMAD,           "vmad",           PTX_ONLY_COMPUTES) \
    X(VSET,           "vset",           PTX_ONLY_COMPUTES) \
    X(VADD2,          "vadd2",          PTX_ONLY_COMPUTES) \
    X(VADD4,          "vadd4",          PTX_ONLY_COMPUTES) \
    X(VSUB2,          "vsub2",          PTX_ONLY_COMPUTES) \
    X(VSUB4,          "vsub4",          PTX_ONLY_COMPUTES) \
    X(VAVRG2,         "vavrg2",         PTX_ONLY_COMPUTES) \
    X(VAVRG4,         "vavrg4",         PTX_ONLY_COMPUTES) \
    X(VABSDIFF2,      "vabsdiff2",      PTX_ONLY_COMPUTES) \
    X(VABSDIFF4,      "vabsdiff4",      PTX_ONLY_COMPUTES) \
    X(VMIN2,          "vmin2",          PTX_ONLY_COMPUTES) \
    X(VMIN4,          "vmin4",          PTX_ONLY_COMPUTES) \
    X(VMAX2,          "vmax2",          PTX_ONLY_COMPUTES) \
    X(VMAX4,          "vmax4",          PTX_ONLY_COMPUTES) \
    X(VSET2,          "vset2",          PTX_ONLY_COMPUTES) \
    X(VSET4,          "vset4",          PTX_ONLY_COMPUTES)

enum ptx_mnemonic {
    PTX_UNKNOWN_MNEMONIC,
#define X(name, spelling, traits) PTX_##name,
    PTX_MNEMONICS(X)
#undef X
    PTX_MNEMONIC_COUNT
};
// clang-format on

const char *ptx_mnemonic_name(enum ptx_mnemonic mnemonic);
