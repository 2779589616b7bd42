// Finds the brackets that a name is declared in, and the temporary that is declared on their line.
#include "symbols/structured_bindings.h"

#include "symbols/outlines.h"

bool is_compiler_temporary(const char *name)
{
    if (!name || !starts_with(name, "__T"))
        return false;

    const char *digits = name + strlen("__T");
    return *digits && !digits[strspn(digits, "0123456789")];
}

// The opening bracket of the list that the variable is declared in, or null.
static const struct source_token *find_list(const struct source_token *tokens, const struct variable *variable,
                                            struct structured_binding *binding)
{
    for (const struct source_token *open = tokens + 1; open->kind != SOURCE_END && open->line <= variable->line;
         open++) {
        const struct source_token *close = tokens + open->partner;
        if (close->line < variable->line || !token_is(open, "[") || !token_is_one_of(open - 1, "auto|const|&|&&"))
            continue;

        for (const struct source_token *name = open + 1; name < close; name += 2) {
            if (name->line == variable->line && token_is(name, variable->name)) {
                binding->index = (size_t)(name - open) / 2;
                binding->count = (size_t)(close - open) / 2;
                return open;
            }
        }
    }
    return NULL;
}

// A type that is taken apart by get<> has a variable for each name that is used.
static bool is_described_sibling(const struct variable *variable, const struct source_token *open, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct source_token *name = open + 1 + 2 * i;
        if (!variable->is_left_out && name->line == variable->line && token_is(name, variable->name))
            return true;
    }
    return false;
}

bool scope_find_binding(struct scope scope, const struct variable *variable, struct structured_binding *binding)
{
    const char *file = scope.routine ? scope.routine->declared_at.file : NULL;
    const struct source_token *tokens = file ? tokens_of_file(scope.symbols, file) : NULL;
    const struct source_token *open = tokens ? find_list(tokens, variable, binding) : NULL;
    if (!open)
        return false;

    variable_list variables = {0};
    scope_variables(scope, &variables);
    size_t holders = 0;
    bool uses_get = false;
    VEC_EACH(each, variables) {
        uses_get |= is_described_sibling(each, open, binding->count);
        if (is_compiler_temporary(each->name) && each->line == open->line) {
            binding->holder = *each;
            holders++;
        }
    }
    VEC_FREE(variables);
    return holders == 1 && !uses_get;
}
