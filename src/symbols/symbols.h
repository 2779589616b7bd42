// What a PTX module says about its source: lines, inlined calls, variables and types. Everything is read on first
// use, and lives as long as the symbols do. Not thread-safe.
#pragma once

#include "ptx/ptx.h"
#include "symbols/types.h"

struct symbols;
struct Elf;

struct symbols *symbols_create(struct ptx_module *module); // Takes over the module.
// From the PTX text inside a cubin built with -G or -lineinfo. A linked one has a part for each input. Gives
// null, and no error, if it has no such part.
MUST_CHECK struct error *symbols_recover(struct Elf *cubin, size_t part, struct symbols **result);
void symbols_destroy(struct symbols *symbols);
struct ptx_module *symbols_module(const struct symbols *symbols);

// The caller frees these. A name that is not mangled stays as it is.
char *demangle(const char *name);
char *demangle_briefly(const char *name); // Without the parameters and the result's type.
// Whether what a user typed, such as "f", "ns::f", "f<8>" or "f(int)", names the function.
bool name_matches(const char *typed, const char *mangled);

struct source_position {
    const char *file; // Null where there is no line information.
    unsigned line;
};

// One activation in the source: a real function, which has no caller here, or a call inlined into one.
struct routine {
    const struct routine *caller;
    const char *name;
    struct source_position called_at, declared_at;
    unsigned depth;
    uint64_t entry; // Of its debug information, or zero.
};

// A place in a function whose body has been parsed, as one of the routines there sees it.
struct scope {
    struct symbols *symbols;
    const struct ptx_function *function;
    uint32_t instruction;
    const struct routine *routine;
};

struct scope symbols_scope(struct symbols *symbols, const struct ptx_function *function,
                           uint32_t instruction); // The innermost.
struct source_position scope_position(struct scope scope);
// The first instruction after the arguments have been put in their places.
uint32_t function_body_start(const struct ptx_function *function);
bool routine_is_within(const struct routine *inner, const struct routine *outer);
const struct type *scope_result_type(struct scope scope); // Null if unknown.

enum location_kind { LOCATION_REGISTER, LOCATION_MEMORY, LOCATION_CONSTANT, LOCATION_ABSENT };

struct location {
    enum location_kind kind;
    uint32_t reg;
    const struct ptx_variable *variable;
    uint64_t value;     // An offset into the variable, or the constant.
    const char *reason; // Why it is absent.
};

struct variable {
    const char *name;
    const struct type *type;
    struct location location;
    bool is_parameter;
};

typedef VEC(struct variable) variable_list;

// Appends the routine's variables that are in scope, innermost first. Parameters come last, in their order.
void scope_variables(struct scope scope, variable_list *variables);
// Counts the routine's parameters, named or not, and gives the types of those that there is room for.
size_t scope_parameter_types(struct scope scope, const struct type **types, size_t room, bool *first_is_this);
// Appends every variable that the function keeps on the stack, whatever its scope.
void symbols_stack_variables(struct symbols *symbols, const struct ptx_function *function, variable_list *variables);
void scope_globals(struct scope scope, variable_list *variables);
// A qualified name may leave out leading qualifiers.
bool scope_find_global(struct scope scope, const char *name, struct variable *variable);
bool symbols_find_enumerator(struct symbols *symbols, const char *name, struct variable *variable);
const struct type *symbols_find_type(struct symbols *symbols, const char *name);
// Whether the debug information has this text anywhere, which is a quick way to rule a name out.
bool symbols_mentions(struct symbols *symbols, const char *text, size_t length);
// Marks the registers that hold variables, or all of them if the module does not say which do.
void symbols_mark_registers(struct symbols *symbols, const struct ptx_function *function, bool *registers);
