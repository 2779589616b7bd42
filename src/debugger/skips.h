// The functions and files that `step` does not enter, on either side. As in gdb, it enters nothing that they call
// either.
#pragma once

#include <regex.h>

#include "base/error.h"
#include "symbols/scope.h"

struct debugger;

// A function must match both parts. One of them may be null.
struct skip_rule {
    const char *file;
    const char *function;
    bool file_is_glob;
    bool function_is_regex;
};

struct skip {
    unsigned number;
    bool enabled;
    struct skip_rule rule;
    regex_t regex;
};

// The rule's texts are copied.
MUST_CHECK struct error *debugger_add_skip(struct debugger *debugger, struct skip_rule rule);
// In the order of their numbers. The list is valid until one is added or deleted.
struct skip *const *debugger_skips(const struct debugger *debugger, size_t *count);
void debugger_enable_skip(struct debugger *debugger, struct skip *skip, bool enabled);
void debugger_delete_skip(struct debugger *debugger, struct skip *skip);

// The rest is for debugger/ itself.

struct skips *skips_create(void);
void skips_destroy(struct skips *skips);

bool has_skips(const struct debugger *debugger);
// The name may be mangled, and the file null.
bool function_is_skipped(const struct debugger *debugger, const char *name, const char *file);
bool routine_is_skipped(const struct debugger *debugger, const struct routine *routine);
