// What a Triton kernel's PTX says of its source. Triton's own variable information is wrong for tiles, so the Python
// agent puts a comment of its own before the kernel, as one line of JSON:
//
//     // warpstep.triton {"kernel": "softmax", "function": "softmax", "file": "/a/b.py", "line": 5, "marked": true,
//         "arguments": [{"name": "out", "type": "*fp32", "parameter": 0, "reassigned": false},
//                       {"name": "BLOCK", "constant": 256}],
//         "values": [{"type": "fp32", "shape": [256], "registers": [["%ws_v0_0", "%ws_i0_0"], ...]},
//                    {"type": "i32", "shape": [], "registers": [["%ws_v1_0", null]]},
//                    {"constant": 3.5}, {"text": "float16"}, {"unavailable": "why"}, {"parts": {"0": 1, "1": 2}}],
//         "statements": [{"mark": "%ws_s0", "file": "/a/b.py", "line": 11, "last_line": 12, "function": "softmax",
//                         "def_line": 4, "parameters": ["out"], "variables": {"values": 0, "row": 1}, "caller": null}]}
//
// A *plain* kernel is the one that the user would get without warpstep, and only its arguments are described. A
// *marked* kernel also has values and statements.
//
// A *value* is assigned in one place. Each thread copies the elements that it holds into registers that nothing reads,
// each beside its row-major index. A tile is the union of what the block's threads hold, and a scalar is in them all.
// A tuple has earlier values as its parts, and each of those becomes a variable with a name such as "pair[0]".
//
// A *statement* is one source statement in one inlined call. `caller` numbers the earlier statement that made the call.
// Its code is:
//
//     copies of the values that have just come into sight; barrier; mov MARK, 0; barrier; the statement itself
//
// So when a thread is at a *mark*, the whole block has finished the earlier statements, and none has begun this one.
#pragma once

#include "symbols/scope.h"
#include "symbols/types.h"

enum { TRITON_HIGHEST_RANK = 16 };

enum triton_value_kind { TRITON_IN_REGISTERS, TRITON_IN_PARAMETER, TRITON_CONSTANT, TRITON_UNAVAILABLE };

// Two registers. A scalar has no index.
struct triton_holder {
    uint32_t element, index;
};

struct triton_value {
    enum triton_value_kind kind;
    const struct type *type;             // A tile's is an array, with a level for each dimension.
    const struct triton_holder *holders; // TRITON_IN_REGISTERS: there is at least one.
    size_t holder_count;
    const struct ptx_variable *parameter; // TRITON_IN_PARAMETER
    uint64_t constant;                    // TRITON_CONSTANT: its bytes.
    const char *reason;                   // TRITON_UNAVAILABLE
};

struct triton_variable {
    const char *name;
    const struct triton_value *value;
    bool is_parameter;
    bool is_reassigned;  // Of an argument: the kernel assigns to its name somewhere.
    bool is_overwritten; // Of a statement's variable: its registers may get a later value before the next mark.
};

struct triton_statement {
    const struct triton_statement *caller; // Null in the kernel's own function.
    const char *function;
    struct source_position position;
    unsigned last_line, def_line;
    uint32_t mark; // A register, if the statement has code.
    bool has_code;
    struct triton_variable *variables; // Parameters come first, in their order.
    size_t variable_count;
    const struct routine *routine; // statements.h sets this.
};

// It lives as long as its symbols.
struct triton_kernel {
    const char *name;                   // The Python function's. Null if there is no description.
    const char *problem;                // A sentence that says why the description was refused, or null.
    struct source_position declared_at; // Its file is null if there is no description.

    struct triton_variable *arguments;
    struct triton_value *values;
    struct triton_statement *statements; // There are none unless the kernel is marked.
    size_t argument_count, value_count, statement_count;
    struct triton_place *places; // By instruction, in a marked kernel. statements.h sets these.
};

// Whether Triton compiled the module. This is quick after the first time.
bool symbols_are_tritons(struct symbols *symbols);

// Whether it also has a description, and so was compiled under warpstep.
bool triton_is_described(struct symbols *symbols);

// Null unless Triton compiled the function, whose body has been parsed. With no description, it has no arguments.
struct triton_kernel *triton_kernel_of(struct symbols *symbols, const struct ptx_function *function);

// The same for a scope, which may have no function.
static inline const struct triton_kernel *scope_triton_kernel(struct scope scope)
{
    return scope.function ? triton_kernel_of(scope.symbols, scope.function) : NULL;
}

// Whether it is in a Triton kernel that has no marks.
static inline bool scope_is_plain_triton(struct scope scope)
{
    const struct triton_kernel *kernel = scope_triton_kernel(scope);
    return kernel && !kernel->statement_count;
}

static inline bool scope_is_marked(struct scope scope)
{
    const struct triton_kernel *kernel = scope_triton_kernel(scope);
    return kernel && kernel->statement_count;
}
