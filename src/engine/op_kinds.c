// The table of effects, made from OP_KINDS. A row that names no effect does not compile.
#include "engine/op_kinds.h"

const struct op_effects op_kind_effects[OP_KIND_COUNT] = {
#define X(name, effect, ...) [OP_##name] = {effect, __VA_ARGS__},
    OP_KINDS(X)
#undef X
};
