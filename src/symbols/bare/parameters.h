// The parameters of a bare kernel. What can be read of one is always its value at launch.
#pragma once

#include "symbols/bare/assignments.h"
#include "symbols/bare/host_side.h"
#include "symbols/variables.h"

// After a parameter's name, this stands for its value at launch, as in gdb.
#define ENTRY_SUFFIX "@entry"

struct bare_parameter {
    struct variable numbered; // As param_0 or the like, which is all that some can be called.
    struct variable named;    // Its name is null if that is not known.
    const char *entry_name;   // That name with ENTRY_SUFFIX.
    struct first_change change;
    bool is_const;
};

// It lives as long as the symbols.
struct bare_kernel {
    const struct bare_parameter *parameters; // One for each of the PTX function's.
    struct host_kernel host;
    const char *file;       // Null unless the source has the kernel's definition.
    struct line_span lines; // Of that.
};

// The scope's function must be a kernel.
const struct bare_kernel *bare_kernel_of(struct scope scope);

// Whether the routine is the kernel, or a lambda within it.
bool scope_sees_parameters(struct scope scope);

// Whether the parameter is sure to have its value from the launch at the scope's instruction.
bool is_as_launched(struct scope scope, const struct bare_parameter *parameter);

// Whether a local variable has the parameter's name at the scope.
bool is_parameter_hidden(struct scope scope, const struct bare_parameter *parameter);

// Appends the kernel's parameters. One that may have changed has ENTRY_SUFFIX after its name.
void collect_bare_parameters(struct scope scope, variable_list *variables);

// Says where a kernel's stub is, by its address in a binary that need not be the executable.
void symbols_note_stub(struct symbols *symbols, const struct ptx_function *kernel, const char *path, uint64_t address);

// Whether the kernel has a lambda among its template's arguments, and its stub has not been noted. The host calls such
// a kernel by another name, so more may be known of its parameters later.
bool scope_awaits_stub(struct scope scope);
